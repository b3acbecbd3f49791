//! Tables that last only as long as a job, or until a later checkpoint replaces the one that names them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::{BlobTable, BlobWriter, FileDigest, IoContext, Result};

/// Writes a [`ScratchTable`].
pub struct ScratchWriter {
    pub blobs: BlobWriter,
    path: TempPath,
}

impl ScratchWriter {
    pub fn create(directory: &Path) -> Result<Self> {
        let (file, path) = NamedTempFile::with_prefix_in("table-", directory).at(directory)?.into_parts();
        Ok(Self { blobs: BlobWriter::in_file(file, &path), path })
    }

    pub fn finish(self) -> Result<ScratchTable> {
        Ok(ScratchTable { digest: self.blobs.finish()?, path: self.path })
    }
}

/// Dropping it removes its file, unless it was kept.
pub struct ScratchTable {
    path: TempPath,
    digest: FileDigest,
}

impl ScratchTable {
    pub fn open(&self) -> Result<BlobTable> {
        BlobTable::open(&self.path, self.digest)
    }

    /// Leaves removing the file to the caller.
    pub fn keep(&mut self) -> KeptTable {
        self.path.disable_cleanup(true);
        KeptTable { name: self.path.file_name().unwrap_or_default().to_string_lossy().into(), digest: self.digest }
    }
}

/// How a checkpoint names a [`ScratchTable`] within its directory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptTable {
    name: String,
    digest: FileDigest,
}

impl KeptTable {
    pub fn path(&self, directory: &Path) -> PathBuf {
        directory.join(&self.name)
    }

    pub fn table(&self, directory: &Path) -> Result<ScratchTable> {
        let mut path = TempPath::try_from_path(self.path(directory)).at(directory)?;
        path.disable_cleanup(true);
        Ok(ScratchTable { path, digest: self.digest })
    }
}
