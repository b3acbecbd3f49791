//! File locks that exclude other threads and other processes. The system releases them if the process dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use same_file::Handle;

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

    /// `None` if someone else holds it, or has just removed the file before letting go of it.
    pub fn try_exclusive(path: &Path) -> Result<Option<Self>> {
        Self::open(path)?.try_lock(path)
    }

    /// As [`Self::try_exclusive`], but it creates no file.
    pub fn try_existing(path: &Path) -> Result<Option<Self>> {
        match File::options().append(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => Self(opened.at(path)?).try_lock(path),
        }
    }

    fn try_lock(self, path: &Path) -> Result<Option<Self>> {
        match self.0.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            outcome => outcome.map_err(io::Error::from).at(path)?,
        }
        let locked = self.0.try_clone().and_then(Handle::from_file).at(path)?;
        Ok(Handle::from_path(path).is_ok_and(|named| named == locked).then_some(self))
    }
}

/// Unlocks explicitly. Closing the file would not release the lock while a forked child still has it open.
impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_its_holder_removed_is_neither_locked_nor_made_again() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        let holder = FileLock::exclusive(&path).unwrap();
        assert!(FileLock::try_existing(&path).unwrap().is_none());
        let [late, later] = [(); 2].map(|()| FileLock::open(&path).unwrap());
        std::fs::remove_file(&path).unwrap();
        drop(holder);
        assert!(late.try_lock(&path).unwrap().is_none());
        assert!(FileLock::try_existing(&path).unwrap().is_none() && !path.exists());
        File::create(&path).unwrap();
        assert!(later.try_lock(&path).unwrap().is_none());
        assert!(FileLock::try_existing(&path).unwrap().is_some());
    }
}
