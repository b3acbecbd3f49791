//! Removes temporary files when Ctrl-C or `kill` ends the process, which runs no destructors.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While it lives, an interruption removes a file or directory.
pub struct RemoveOnInterrupt(PathBuf);

impl RemoveOnInterrupt {
    pub fn new(path: &Path) -> Self {
        #[cfg(unix)]
        watch();
        paths().push(path.to_owned());
        Self(path.to_owned())
    }
}

impl Drop for RemoveOnInterrupt {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

#[cfg(unix)]
fn watch() {
    use std::fs;

    use signal_hook::consts::{SIGINT, SIGTERM};

    /// Workers go on making files while their directory is being removed.
    const ATTEMPTS: usize = 100;
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
        std::thread::spawn(move || {
            let Some(signal) = signals.forever().next() else { return };
            // Holding the lock keeps the command from reporting the missing files as a failure.
            let paths = paths();
            for path in paths.iter() {
                for _ in (0..ATTEMPTS).take_while(|_| path.exists()) {
                    let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
                }
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        });
    });
}
