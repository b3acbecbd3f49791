//! File locks that exclude other threads and other processes. The system releases them if the process dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use crate::{IoContext, Result};

/// Held until it is dropped.
pub struct FileLock(File);

impl FileLock {
    fn open(path: &Path) -> Result<Self> {
        File::options().append(true).create(true).open(path).map(Self).at(path)
    }

    fn wait(path: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self> {
        let opened = Self::open(path)?;
        loop {
            match lock(&opened.0) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.map(|()| opened).at(path),
            }
        }
    }

    pub fn exclusive(path: &Path) -> Result<Self> {
        Self::wait(path, File::lock)
    }

    pub fn shared(path: &Path) -> Result<Self> {
        Self::wait(path, File::lock_shared)
    }

    /// Waits for a lock on a directory itself. `None` where the file system has no such locks.
    pub fn on_directory(path: &Path) -> Option<Self> {
        File::open(path).ok().filter(|directory| directory.lock().is_ok()).map(Self)
    }

    /// `None` if someone else holds it.
    pub fn try_exclusive(path: &Path) -> Result<Option<Self>> {
        let opened = Self::open(path)?;
        match opened.0.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            outcome => outcome.map(|()| Some(opened)).map_err(io::Error::from).at(path),
        }
    }
}

/// Unlocks explicitly. Closing the file would not release the lock while a forked child still has it open.
impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
