//! Names and creates the files of a new generation.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wikimill_disk::{BlobTable, BlobWriter, Error, FileDigest, Resources, Result};

/// A finished table file, as the catalog names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableFile {
    pub name: String,
    #[serde(flatten)]
    pub digest: FileDigest,
}

impl TableFile {
    pub fn open(&self, directory: &Path) -> Result<BlobTable> {
        if self.name.contains(['/', '\\']) {
            return Err(Error::damaged(directory, "its catalog names a file elsewhere"));
        }
        BlobTable::open(&directory.join(&self.name), self.digest)
    }
}

/// Where and within what limits tables are built.
pub struct WorkDirectory {
    pub directory: PathBuf,
    pub resources: Resources,
    scratch: TempDir,
    generation: u64,
    files: AtomicU32,
}

impl WorkDirectory {
    pub fn new(directory: PathBuf, generation: u64, resources: &Resources) -> Result<Self> {
        // A worker holds up to two chunks of input or batches of rows, and what it made of them.
        let resources = Resources { threads: resources.threads_within(32 << 20), ..resources.clone() };
        Ok(Self { scratch: resources.scratch(&directory)?, directory, resources, generation, files: 0.into() })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Creates a file, lets `fill` write it, and makes it durable.
    pub fn write(&self, kind: &str, fill: impl FnOnce(&mut BlobWriter) -> Result<()>) -> Result<TableFile> {
        let name = format!("{}-{}.{kind}", self.generation, self.files.fetch_add(1, Relaxed));
        let path = self.directory.join(&name);
        let mut writer = BlobWriter::create(&path)?;
        fill(&mut writer)?;
        let digest = writer.finish()?;
        wikimill_disk::publish::sync_file(&path)?;
        Ok(TableFile { name, digest })
    }
}
