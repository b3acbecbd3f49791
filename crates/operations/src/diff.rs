//! The changes between two stores.

use std::io::Write;

use wikimill_disk::Resources;
use wikimill_query::diff::{DiffSummary, diff};
use wikimill_store::Store;

use crate::error::Result;
use crate::messages::counted;

/// Fails for stores that hold different things, unless `force` is set. Returns why the changes might mislead.
pub fn check(old: &Store, new: &Store, force: bool) -> Result<Vec<String>> {
    if !force {
        old.check_comparable(new)?;
    }
    let mut warnings = Vec::new();
    for store in [old, new] {
        let rejected = store.manifest().inputs.iter().map(|input| input.rejected_lines).sum();
        if rejected > 0 {
            let (store, lines) = (store.path().display(), counted(rejected, "rejected line"));
            warnings.push(format!("{store} lacks {lines} of its dump, which may show as changes"));
        }
    }
    if let Some((before, after)) = old.manifest().date().zip(new.manifest().date()).filter(|(old, new)| old > new) {
        warnings.push(format!("OLD is dated {before} and NEW {after}, so the changes run backwards"));
    }
    Ok(warnings)
}

/// Writes the changes as JSON lines. `progress` gets the number of entities compared, and the total.
pub fn write(
    old: &Store,
    new: &Store,
    resources: &Resources,
    out: &mut (impl Write + Send),
    progress: impl FnMut(u64, u64) + Send,
) -> Result<DiffSummary> {
    Ok(diff(old, new, resources, out, progress)?)
}
