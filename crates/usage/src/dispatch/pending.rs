//! The changes of an update, from just before the store's commit until they are dispatched.
//!
//! A kill can thus repeat an update's messages, or queue some for changes that were not committed, but loses none.

use std::fs::{self, File};
use std::path::PathBuf;

use wikimill_disk::{FileLock, IoContext, publish};

use crate::{Error, Result, Wikis};

pub(crate) const PENDING_FILE: &str = "outbox/pending";

/// One updater of a wikis directory has it at a time.
pub struct Pending {
    path: PathBuf,
    _lock: FileLock,
}

impl Pending {
    pub fn wait_for(wikis: &Wikis) -> Result<Self> {
        let path = wikis.directory().join(PENDING_FILE);
        if !publish::parent_of(&path).exists() {
            fs::create_dir_all(publish::parent_of(&path)).at(&path)?;
            publish::sync_directory(wikis.directory())?;
        }
        Ok(Self { _lock: FileLock::exclusive(&path.with_extension("lock"))?, path })
    }

    /// The file of JSON lines, if there is one.
    pub fn changes(&self) -> Option<&PathBuf> {
        Some(&self.path).filter(|path| path.exists())
    }

    /// Durably keeps what `write` writes.
    pub fn keep<T, E: From<Error>>(&self, write: impl FnOnce(&mut File) -> Result<T, E>) -> Result<T, E> {
        let mut draft = publish::draft(&self.path).map_err(Error::from)?;
        let outcome = write(draft.as_file_mut())?;
        publish::commit(draft, &self.path).map_err(Error::from)?;
        Ok(outcome)
    }

    /// Call it once the changes are dispatched.
    pub fn remove(&self) -> Result<()> {
        Ok(fs::remove_file(&self.path).at(&self.path)?)
    }
}
