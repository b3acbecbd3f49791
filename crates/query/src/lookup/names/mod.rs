//! Entities by their names: a [search](search_names) for people who type, and a [`Scorer`] that says which entity a
//! name in a table stands for.

mod evidence;
mod likeness;
mod scorer;
mod search;
mod spelling;
mod verdict;

use std::sync::Arc;

pub use evidence::Agreement;
pub use scorer::{Candidate, Clues, Scored, Scorer};
pub use search::{NameHit, NameQuery, note_on_search, search_names};
pub use spelling::NameKind;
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

/// Fails unless a search [can start at once](can_search_names).
pub fn require_names(store: &Store) -> Result<()> {
    let error = || Error::unanswerable("the store has no index of names; `wikimill index` adds one".into());
    if can_search_names(store) { Ok(()) } else { Err(error()) }
}

/// The instances of any of these classes or of their subclasses. The store keeps the last few such sets, because a
/// person who types, and a client that reconciles, ask for the same one again and again.
pub fn instances_of(store: &Store, classes: &[EntityId]) -> Result<Arc<EntitySet>> {
    store.remembered_set(&format!("instances of {classes:?}"), || {
        let selection = Selection { classes: classes.to_vec(), are_classes_checked: true, ..Selection::default() };
        Ok(selection.rows(store, &Languages::default(), &Control::default())?.entities)
    })
}
