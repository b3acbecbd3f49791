//! The changes of a commit, from just before it until they are printed. A kill can thus repeat them, but loses none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wikimill_disk::publish::copy_permissions;
use wikimill_disk::{FileLock, IoContext};

use crate::error::Result;

/// The number of the commit follows it.
const PREFIX: &str = "unprinted.";

/// A file in the store's directory. Its lock keeps other updaters from printing it too.
pub struct Unprinted {
    path: PathBuf,
    _lock: FileLock,
}

impl Unprinted {
    /// Those that earlier runs left in a store which has had so many `commits`, the oldest first. The caller must be
    /// its writer.
    pub fn left_in(store: &Path, commits: u64) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for entry in fs::read_dir(store).at(store)? {
            let path = entry.at(store)?.path();
            let number = path.file_name().and_then(|name| name.to_str()?.strip_prefix(PREFIX)?.parse::<u64>().ok());
            match number {
                // That commit was never made.
                Some(number) if number > commits => fs::remove_file(&path).at(&path)?,
                // An earlier writer may still be printing it, and then removes it.
                Some(number) => {
                    found.extend(FileLock::try_existing(&path)?.map(|_lock| (number, Self { path, _lock })))
                }
                None => {}
            }
        }
        found.sort_unstable_by_key(|each| each.0);
        Ok(found.into_iter().map(|each| each.1).collect())
    }

    /// Keeps what `write` writes for the commit with this number, which then makes the file's name durable.
    pub fn keep(store: &Path, commit: u64, write: impl FnOnce(&mut File) -> Result<()>) -> Result<Self> {
        let path = store.join(format!("{PREFIX}{commit}"));
        let (mut file, _lock) = (File::create(&path).at(&path)?, FileLock::exclusive(&path)?);
        copy_permissions(&store.join("manifest"), &path);
        write(&mut file)?;
        file.sync_data().at(&path)?;
        Ok(Self { path, _lock })
    }

    pub fn copy_to(&self, out: &mut (impl Write + ?Sized)) -> Result<()> {
        Ok(io::copy(&mut File::open(&self.path).at(&self.path)?, out).map(drop)?)
    }
}

/// Changes that were written to an [`Updater`](super::Updater)'s `out`. The next update writes them again, unless they
/// are acknowledged.
#[must_use]
pub struct Printed(pub(super) Vec<Unprinted>);

impl Printed {
    pub fn acknowledge(self) {
        // One that stays is only printed again.
        self.0.iter().for_each(|changes| _ = fs::remove_file(&changes.path));
    }
}
