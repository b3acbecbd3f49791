//! A consistent copy of a store or a wikis directory, made while others write to it.

use std::path::Path;

use wikimill_disk::Backup;
use wikimill_store::Store;
use wikimill_usage::Wikis;

use crate::error::Result;

/// Returns the size of the copy. `started` hears where it is being made, until it gets its name.
pub fn back_up<T>(source: &Path, copy: &Path, started: impl FnOnce(&Path) -> T) -> Result<u64> {
    let wikis = if Wikis::is_at(source) { Some(Wikis::open(source)?) } else { Store::open(source).map(|_| None)? };
    let mut backup = Backup::start(source, copy)?;
    let _guard = started(backup.draft_path());
    match wikis {
        Some(wikis) => wikis.back_up(&mut backup)?,
        None => wikimill_store::back_up(source, &mut backup)?,
    }
    Ok(backup.commit()?)
}
