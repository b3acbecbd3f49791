//! Puts a linked store in place, so that readers see all of the old one or all of the new one.

use std::fs;
use std::path::Path;

use wikimill_disk::IoContext;
use wikimill_disk::publish::{copy_permissions, parent_of, sync_directory};

use crate::{Error, Result};
use wikimill_segment::manifest::{FORMAT, MANIFEST_FILE};
use wikimill_segment::{Manifest, Segment, Table};

/// Fails unless a store may be written at `path`: nothing is there, or an empty directory, or a store and `replace`.
pub fn check_destination(path: &Path, replace: bool) -> Result<()> {
    if Segment::is_at(path) {
        return if replace { Ok(()) } else { Err(Error::Exists(path.to_owned())) };
    }
    let is_free =
        fs::symlink_metadata(path).is_err() || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    if is_free { Ok(()) } else { Err(Error::Occupied(path.to_owned())) }
}

/// Moves what [`link`](super::link) wrote in `staging` to `path`, which is on the same file system.
pub fn publish(manifest: &Manifest, staging: &Path, path: &Path, replace: bool) -> Result<()> {
    check_destination(path, replace)?;
    if !Segment::is_at(path) {
        // This also makes the names of the other files durable.
        FORMAT.write_manifest(&staging.join(MANIFEST_FILE), manifest)?;
        copy_permissions(path, staging);
        fs::rename(staging, path).at(path)?;
        return Ok(sync_directory(parent_of(path))?);
    }
    let files: Vec<_> = manifest
        .tables
        .iter()
        .map(|(table, &digest)| [staging, path].map(|directory| table.path(directory, digest)))
        .collect();
    // Indexing keeps the store's other files.
    for [from, to] in files.iter().filter(|[from, to]| from.exists() || !to.exists()) {
        copy_permissions(&path.join(MANIFEST_FILE), from);
        fs::rename(from, to).at(to)?;
    }
    commit(manifest, path)
}

/// Replaces the manifest of the store at `path`, whose other files must be durable, and removes what it does not name.
pub fn commit(manifest: &Manifest, path: &Path) -> Result<()> {
    sync_directory(path)?;
    FORMAT.write_manifest(&path.join(MANIFEST_FILE), manifest)?;
    remove_unnamed(manifest, path)
}

pub fn remove_unnamed(manifest: &Manifest, path: &Path) -> Result<()> {
    let named = manifest.files(path);
    for entry in fs::read_dir(path).at(path)? {
        let file = entry.at(path)?.path();
        if Table::names(&file) && !named.contains(&file) {
            fs::remove_file(&file).at(&file)?;
        }
    }
    Ok(())
}
