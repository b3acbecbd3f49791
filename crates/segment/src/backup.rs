//! Copies a store while others write to it.

use std::fs::{self, File};
use std::path::Path;

use wikimill_disk::{Backup, IoContext};

use crate::manifest::{FORMAT, MANIFEST_FILE};
use crate::{Layers, Manifest, Result};

/// Copies the files of one commit, byte for byte.
pub fn back_up(path: &Path, backup: &mut Backup) -> Result<()> {
    Layers::open(path, None)?;
    let manifest_path = path.join(MANIFEST_FILE);
    loop {
        let text = fs::read(&manifest_path).at(&manifest_path)?;
        backup.add(&manifest_path, &text[..])?;
        let manifest: Manifest = FORMAT.read_manifest_since(1, &backup.place_of(&manifest_path))?;
        // A file that is open can be read to its end, even if a later commit removes it.
        let open = |name: std::path::PathBuf| File::open(&name).at(&name).map(|file| (name, file));
        match manifest.files(path).into_iter().map(open).collect::<Result<Vec<_>, _>>() {
            Ok(files) => return Ok(files.into_iter().try_for_each(|(name, file)| backup.add(&name, file))?),
            Err(error) if fs::read(&manifest_path).is_ok_and(|now| now == text) => return Err(error.into()),
            Err(_) => {}
        }
    }
}
