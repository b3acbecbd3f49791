//! Entities by their names: a [search](search_names) for people who type, and a [`Scorer`] that says which entity a
//! name in a table stands for.

mod evidence;
mod likeness;
mod recent;
mod scorer;
mod search;
mod spelling;
mod verdict;

use std::sync::{Arc, Mutex};

pub use evidence::Agreement;
pub use scorer::{Candidate, Clues, Scored, Scorer};
pub use search::{NameHit, NameQuery, note_on_search, search_names};
pub use spelling::NameKind;
use wikimill_disk::lock;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{EntitySet, Store};

use crate::{Control, Error, Languages, Result, Selection};

/// The kinds of entity that have names to search for.
pub const NAMED_KINDS: [EntityKind; 3] = [EntityKind::Item, EntityKind::Property, EntityKind::Lexeme];

/// Reads `item`, `property` or `lexeme`.
pub fn named_kind(typed: &str) -> Result<EntityKind> {
    let kind = NAMED_KINDS.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(typed.trim()));
    kind.ok_or_else(|| Error::invalid(format!("there is no type {typed:?}; use item, property or lexeme")))
}

/// Whether a search can start at once. For so few entities, a temporary index is built in a moment.
pub fn can_search_names(store: &Store) -> bool {
    store.has_names() || store.manifest().counts.entities <= 100_000
}

/// Fails unless a search can start at once.
pub fn require_names(store: &Store) -> Result<()> {
    let error = || Error::unanswerable("the store has no index of names; `wikimill index` adds one".into());
    if can_search_names(store) { Ok(()) } else { Err(error()) }
}

/// The instances of any of these classes or of their subclasses. The store keeps the last few such sets, because a
/// person who types, and a client that reconciles, ask for the same one again and again.
pub fn instances_of(store: &Store, classes: &[EntityId]) -> Result<Arc<EntitySet>> {
    /// A set of the whole dump's entities takes at most 15 MB.
    const KEPT: usize = 8;
    /// The last that was used comes last.
    type Kept = Mutex<Vec<(Vec<EntityId>, Arc<EntitySet>)>>;
    let kept = store.memo::<Kept>();
    let known = lock(&kept).iter().find(|known| known.0 == classes).map(|known| known.1.clone());
    let selection = || Selection { classes: classes.to_vec(), are_classes_checked: true, ..Selection::default() };
    let find =
        || selection().rows(store, &Languages::default(), &Control::default()).map(|rows| Arc::new(rows.entities));
    let (set, mut kept) = (known.map_or_else(find, Ok)?, lock(&kept));
    kept.retain(|known| known.0 != classes);
    if kept.len() == KEPT {
        kept.remove(0);
    }
    kept.push((classes.to_vec(), set.clone()));
    Ok(set)
}
