//! Goes on after a panic, so that one run finds every fault and not only the shallowest.

use std::panic::{self, PanicHookInfo};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use wikimill_disk::lock;

/// A panic may come on any thread, and the server catches its own.
static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

static DIRECTORY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let directory = PathBuf::from(env::var_os("FUZZ_FINDINGS")?);
    panic::set_hook(Box::new(keep_input));
    Some(directory)
});

/// Runs `check`. If `FUZZ_FINDINGS` names a directory, that gets the shortest input for each line that panics.
/// Otherwise libFuzzer stops at the first.
pub fn record_panics(input: &[u8], check: fn(&[u8])) {
    if DIRECTORY.is_none() {
        return check(input);
    }
    input.clone_into(&mut lock(&INPUT));
    _ = panic::catch_unwind(|| check(input));
}

fn keep_input(panic: &PanicHookInfo<'_>) {
    let (Some(directory), Some(place), input) = (&*DIRECTORY, panic.location(), lock(&INPUT)) else { return };
    let file = Path::new(place.file()).file_stem().unwrap_or_default().to_string_lossy();
    let path = directory.join(format!("panic-{file}-{}", place.line()));
    if path.metadata().is_ok_and(|kept| kept.len() <= input.len() as u64) {
        return;
    }
    eprintln!("{}: {panic}", path.display());
    fs::write(path, &*input).expect("FUZZ_FINDINGS is a directory");
}
