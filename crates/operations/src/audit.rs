//! Which of the entities that a wiki uses are gone from a store.

use wikimill_model::EntityId;
use wikimill_store::{REDIRECTS, Store};
use wikimill_usage::Wiki;

use crate::error::Result;

const IDS_AT_ONCE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    MergedInto(EntityId),
    /// Deleted, never created, or newer than the store.
    Missing,
}

/// A store that holds only a part of its repository cannot show that an entity is missing.
fn is_whole(store: &Store) -> bool {
    !store.manifest().is_subset && !store.manifest().is_partial()
}

/// What the store cannot tell.
pub fn warnings(store: &Store) -> Vec<String> {
    let of_part = "the store holds only a part of its dump, so only merged entities are listed";
    let of_json = "a JSON dump has no merged ids, so those that were merged before it are listed as missing";
    let warnings = [(!is_whole(store), of_part), (is_whole(store) && store.manifest().lacks(REDIRECTS), of_json)];
    warnings.into_iter().filter(|warning| warning.0).map(|warning| warning.1.to_owned()).collect()
}

/// In order of id. Kinds of entity that the store is not about, such as lexemes, are left out.
pub fn gone_entities(wiki: Wiki<'_>, store: &Store) -> Result<Vec<(EntityId, Fate)>> {
    let (coverage, mut used, mut gone) = (store.coverage()?, wiki.used_entities()?.peekable(), Vec::new());
    while used.peek().is_some() {
        let mut ids = used.by_ref().take(IDS_AT_ONCE).collect::<Result<Vec<_>, _>>()?;
        ids.retain(|&id| coverage.includes(id));
        for (&id, _) in ids.iter().zip(store.holds(&ids)?).filter(|(_, is_held)| !is_held) {
            match store.redirect_of(id)? {
                Some(_) => gone.push((id, Fate::MergedInto(store.resolve(id)?))),
                None => gone.extend(is_whole(store).then_some((id, Fate::Missing))),
            }
        }
    }
    gone.sort_unstable();
    gone.dedup();
    Ok(gone)
}
