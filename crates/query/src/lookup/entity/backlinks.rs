//! What links to an entity.

use std::cmp::Reverse;

use serde::Serialize;
use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_store::{EntitySet, Holders, Lookup, RankScope, StatementsWanted, Store};

use super::captions::{Captions, captions};
use crate::kinds::require;
use crate::{Languages, Result};

const EXAMPLES: usize = 5;

/// Only items are in the reverse index. For other values a property's column is read, unless it is longer than this.
const MOST_SCANNED: u64 = 200_000;

#[derive(Clone, Debug, Serialize)]
pub struct Backlinks {
    /// The property that the most entities link by comes first.
    pub links: Vec<Backlink>,
    /// For a property: how many entities have a statement of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<u64>,
    pub captions: Captions,
    pub notes: Vec<String>,
}

/// The entities that have the entity as a best value of one property.
#[derive(Clone, Debug, Serialize)]
pub struct Backlink {
    pub property: EntityId,
    pub entities: u64,
    /// Those with the lowest ids.
    pub first: Vec<EntityId>,
}

/// It takes one look into the reverse index for each property in use.
pub fn backlinks(store: &Store, id: EntityId, languages: &Languages) -> Result<Backlinks> {
    require(store, Kind::Claims)?;
    let (id, mut links, mut unsearched) = (store.resolve(id)?, Vec::new(), 0);
    for property in candidates(store, id)? {
        let Some(holders) = holders_of(store, property, id)? else {
            unsearched += 1;
            continue;
        };
        if !holders.is_empty() {
            let first = store.ids(&holders).take(EXAMPLES).collect::<Result<_, _>>()?;
            links.push(Backlink { property: EntityId::property(property), entities: holders.len(), first });
        }
    }
    links.sort_by_key(|link| (Reverse(link.entities), link.property));
    let why = match id.kind() {
        EntityKind::Item => "the store has no reverse index; `wikimill index` adds one",
        _ => "only items are indexed; a table with a condition finds the rest",
    };
    let notes = Vec::from_iter((unsearched > 0).then(|| format!("some properties were not searched: {why}")));
    let uses = (id.kind() == EntityKind::Property).then(|| store.with_property(id.number())).transpose()?;
    let shown = links.iter().flat_map(|link| link.first.iter().copied().chain([link.property]));
    let captions = captions(store, shown, languages, false)?;
    Ok(Backlinks { links, uses: uses.map(|holders| holders.len()), captions, notes })
}

/// The properties that may have `id` as a value. For an item, asking the index is quicker than reading a datatype.
fn candidates(store: &Store, id: EntityId) -> Result<Vec<u32>> {
    let (in_use, mut found) = (store.properties_in_use()?, Vec::new());
    if id.kind() == EntityKind::Item {
        return Ok(in_use);
    }
    let ending = id.kind().name().to_lowercase();
    store.reader().visit(&Vec::from_iter(in_use.into_iter().map(EntityId::property)), |property| {
        let fits = property.datatype()?.is_some_and(|datatype| datatype.to_lowercase().ends_with(&ending));
        found.extend(fits.then_some(property.id().number()));
        Ok(())
    })?;
    Ok(found)
}

/// `None` if finding them would take too long.
fn holders_of(store: &Store, property: u32, id: EntityId) -> Result<Option<EntitySet>> {
    if id.kind() == EntityKind::Item {
        let is_indexed = store.can_look_up(&Lookup::Items { property, items: vec![id], scope: RankScope::Best })?;
        return Ok(is_indexed.then(|| store.with_items(property, &[id], RankScope::Best)).transpose()?);
    }
    if store.most_with_property(property)? > MOST_SCANNED {
        return Ok(None);
    }
    let holders = Holders::new(store, StatementsWanted { property, ..Default::default() })?;
    Ok(Some(store.reader().all_holders(id, &holders)?))
}
