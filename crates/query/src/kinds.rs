//! Refuses what needs a kind of data that the store lacks, and says how to get it.

use wikimill_model::Kind;
use wikimill_store::Store;

use crate::error::{Error, Fragment, Result};

pub const FULL_DUMP: &str = "the full dump (latest-all.ttl.bz2, .nt.bz2 or .json.bz2)";

/// Fails unless the store holds `kind`, in which `wanted` is. `instead` is a further way out.
pub(crate) fn need(store: &Store, kind: Kind, wanted: &str, instead: &str, place: &Fragment) -> Result<()> {
    let (manifest, name) = (store.manifest(), kind.name());
    let message = if manifest.kinds().contains(kind) {
        return Ok(());
    } else if manifest.is_subset && manifest.counts.entities == 0 {
        format!("this store has no {wanted}: it is a subset for which no entity was chosen")
    } else if manifest.input_kinds().contains(kind) {
        format!(
            "this store has no {wanted}: it was converted without {name}; {instead}convert again with {name} in --only"
        )
    } else if manifest.flavour() == "truthy" && kind != Kind::Terms {
        format!("a truthy dump has no {wanted}; {instead}use {FULL_DUMP}")
    } else {
        format!("the input has no {wanted}; {instead}use {FULL_DUMP}")
    };
    Err(place.unanswerable(message))
}

/// Fails, saying how to get it, unless the store holds `kind`.
pub fn require(store: &Store, kind: Kind) -> Result<()> {
    let (manifest, name) = (store.manifest(), kind.name());
    let remedy = match (manifest.filter.kinds.contains(kind), manifest.flavour()) {
        _ if manifest.kinds().contains(kind) => return Ok(()),
        (false, _) => format!("convert again with {name} in --only"),
        (true, "truthy") => "it is from a truthy dump; convert the full one, latest-all".into(),
        (true, _) => "its input had none".into(),
    };
    Err(Error::unanswerable(format!("the store holds no {name}: {remedy}")))
}
