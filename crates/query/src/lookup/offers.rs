//! The ids that someone may have meant who typed a name in place of one.

use std::cmp::Reverse;

use wikimill_disk::Resources;
use wikimill_model::name::folded;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{INSTANCE_OF, Lookup, NamePattern, RankScope, SUBCLASS_OF, Store, TermKind};

use super::matcher::MOST_CANDIDATES;
use super::names::can_search_names;
use super::terms::terms_of;
use crate::error::{Expected, MisplacedName};
use crate::{Languages, Result};

/// How many bearers of a name are looked at.
const MOST_BEARERS: usize = 1000;

/// An entity that has the typed name, with its English terms.
#[derive(Clone, Debug)]
pub struct Offer {
    pub id: EntityId,
    pub label: Option<String>,
    pub description: Option<String>,
}

/// The likeliest few entities, best first. They are those of the longest reading of the name that has any.
pub fn offers(store: &Store, name: &MisplacedName) -> Result<Vec<Offer>> {
    let mut ids = Vec::new();
    for reading in &name.readings {
        ids = match name.expected {
            Expected::Property => properties(store, reading)?,
            Expected::Class => classes(store, reading)?,
            Expected::Item => named(store, reading, EntityKind::Item)?,
        };
        if !ids.is_empty() {
            break;
        }
    }
    ids.truncate(MOST_CANDIDATES);
    let terms = |kind| terms_of(store, ids.iter().copied(), kind, &Languages::default());
    let (mut labels, mut descriptions) = (terms(TermKind::Label)?, terms(TermKind::Description)?);
    Ok(ids.iter().map(|&id| Offer { id, label: labels.remove(&id), description: descriptions.remove(&id) }).collect())
}

/// Whether it has an instance or a subclass.
pub fn is_class(store: &Store, id: EntityId) -> Result<bool> {
    let users = |property| store.estimate(&Lookup::Items { property, items: vec![id], scope: RankScope::Best });
    Ok(users(INSTANCE_OF)?.rows > 0 || users(SUBCLASS_OF)?.rows > 0)
}

/// The items of this name that are classes, or all of them if none is.
fn classes(store: &Store, name: &str) -> Result<Vec<EntityId>> {
    let (items, mut classes) = (named(store, name, EntityKind::Item)?, Vec::new());
    for &id in &items {
        classes.extend(is_class(store, id)?.then_some(id));
    }
    Ok(if classes.is_empty() { items } else { classes })
}

/// Those that have the name, and then those whose English label has its words in any case, as `IMDb ID` has `imdb`.
/// Properties have no sitelinks, so within each group the most used comes first.
fn properties(store: &Store, name: &str) -> Result<Vec<EntityId>> {
    let words = |text: &str| format!(" {} ", text.to_lowercase());
    let (exact, wanted) = (named(store, name, EntityKind::Property)?, words(name));
    let in_use = store.properties_in_use()?.into_iter().map(EntityId::property);
    let labels = terms_of(store, in_use, TermKind::Label, &Languages::default())?;
    let similar = labels.iter().filter(|(id, label)| !exact.contains(id) && words(label).contains(&wanted));
    let found = exact.iter().map(|&id| (false, id)).chain(similar.map(|(&id, label)| (words(label) != wanted, id)));
    let ranked =
        found.map(|(is_part, id)| Ok((is_part, Reverse(store.estimate(&Lookup::Property(id.number()))?.rows), id)));
    let mut ranked = ranked.collect::<Result<Vec<_>>>()?;
    ranked.sort_unstable();
    Ok(ranked.into_iter().map(|(.., id)| id).collect())
}

/// The best-linked entities of one kind that have the name, however it is spelled.
fn named(store: &Store, name: &str, kind: EntityKind) -> Result<Vec<EntityId>> {
    if !can_search_names(store) {
        return Ok(Vec::new());
    }
    let (resources, kinds) = (Resources::default(), [kind]);
    let mut names = store.names(&resources);
    names.kinds = &kinds;
    names.bearers(NamePattern::Whole(&folded(name), 0))?.take(MOST_BEARERS).map(|bearer| Ok(bearer?.id)).collect()
}
