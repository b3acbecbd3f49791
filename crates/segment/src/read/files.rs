//! Where the tables of a segment are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wikimill_disk::{BlobTable, Bundle, FileDigest, KeyTable, PackedArray};

use crate::{Manifest, Result, Table};

pub struct Files {
    /// A store's directory, or the bundle.
    pub path: PathBuf,
    pub manifest: Arc<Manifest>,
    /// Those of an update lie in one file, in the order of the manifest.
    pub bundle: Option<Bundle>,
}

impl Files {
    pub fn in_directory(path: &Path, manifest: Manifest) -> Self {
        Self { path: path.to_owned(), manifest: manifest.into(), bundle: None }
    }

    pub fn has(&self, table: Table) -> bool {
        self.manifest.tables.contains_key(&table)
    }

    pub fn blobs(&self, table: Table) -> Result<BlobTable> {
        let missing = || wikimill_disk::Error::damaged(&self.path, format!("its manifest lacks {}", table.name()));
        let (tables, digest) = (&self.manifest.tables, *self.manifest.tables.get(&table).ok_or_else(missing)?);
        let start =
            tables.range(..table).map(|(_, digest)| FileDigest::file_bytes(digest)).fold(0, u64::saturating_add);
        Ok(match &self.bundle {
            Some(bundle) => BlobTable::open_in(bundle, start, digest),
            None => BlobTable::open(&table.path(&self.path, digest), digest),
        }?)
    }

    pub fn array(&self, table: Table) -> Result<PackedArray> {
        Ok(PackedArray::of(self.blobs(table)?)?)
    }

    pub fn keys(&self, table: Table) -> Result<KeyTable> {
        self.blobs(table).map(KeyTable::of)
    }
}
