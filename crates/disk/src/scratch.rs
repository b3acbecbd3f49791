//! Tables that last only as long as a job, or until a later checkpoint replaces the one that names them.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::blobs::ENTRY_BYTES;
use crate::checked::{CheckedWriter, drain_spool, spool_beside};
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

impl BlobWriter {
    /// Saves what [`Self::resume`] needs besides the unfinished file.
    pub fn snapshot(&mut self, scratch: &Path) -> Result<ScratchTable> {
        let mut snapshot = ScratchWriter::create(scratch)?;
        let (checksums, unwritten) = self.file.snapshot();
        for spool in [&mut self.directory, checksums] {
            // The bytes go straight into the file, and pushing ends their blob.
            drain_spool(spool, &mut snapshot.blobs.file).at(scratch)?;
            snapshot.blobs.push(0, &[])?;
        }
        snapshot.blobs.push(0, unwritten)?;
        snapshot.finish()
    }

    /// Goes on writing the file at `path` from where it was at a snapshot.
    pub fn resume(path: &Path, snapshot: &ScratchTable) -> Result<Self> {
        let (snapshot, mut directory) = (snapshot.open()?, spool_beside(path));
        let (entries, file) = (snapshot.get(0)?, CheckedWriter::resume(path, [snapshot.get(1)?, snapshot.get(2)?])?);
        directory.write_all(entries).at(path)?;
        Ok(Self { file, directory, count: entries.len() as u64 / ENTRY_BYTES })
    }
}
