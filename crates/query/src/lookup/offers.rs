//! The ids that someone may have meant who typed a name in place of one.

use std::cmp::Reverse;

use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{INSTANCE_OF, Lookup, RankScope, SUBCLASS_OF, Store, TermKind};

use super::names::{MOST_CANDIDATES, Names, sort_best_first, spellings};
use super::terms::terms_of;
use crate::error::{Expected, MisplacedName};
use crate::{Control, Languages, Result};

/// A store without an index of names is read through for an offer only if that takes about a second.
const MOST_SCANNED: u64 = 100_000;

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
            Expected::Class => match items(store, reading, |id| is_class(store, id))? {
                classes if classes.is_empty() => items(store, reading, |_| Ok(true))?,
                classes => classes,
            },
            Expected::Item => items(store, reading, |_| Ok(true))?,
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

fn is_class(store: &Store, id: EntityId) -> Result<bool> {
    let users = |property| store.estimate(&Lookup::Items { property, items: vec![id], scope: RankScope::Best });
    Ok(users(INSTANCE_OF)?.rows > 0 || users(SUBCLASS_OF)?.rows > 0)
}

/// Best-linked first.
fn items(store: &Store, name: &str, is_eligible: impl Fn(EntityId) -> Result<bool> + Sync) -> Result<Vec<EntityId>> {
    let mut ids = named(store, name, |id| Ok(id.kind() == EntityKind::Item && is_eligible(id)?))?;
    sort_best_first(store, &mut ids)?;
    Ok(ids)
}

/// Those that have the name, and then those whose English label has its words in any case, as `IMDb ID` has `imdb`.
/// Properties have no sitelinks, so within each group the most used comes first.
fn properties(store: &Store, name: &str) -> Result<Vec<EntityId>> {
    let words = |text: &str| format!(" {} ", text.to_lowercase());
    let (exact, wanted) = (named(store, name, |id| Ok(id.kind() == EntityKind::Property))?, words(name));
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

/// Some entities that have the name as a label or alias in any language, with its first letter in either case.
fn named(store: &Store, name: &str, is_eligible: impl Fn(EntityId) -> Result<bool> + Sync) -> Result<Vec<EntityId>> {
    let (first, rest) = name.split_at(name.chars().next().map_or(0, char::len_utf8));
    let cases = [first.to_lowercase() + rest, first.to_uppercase() + rest];
    let wanted = hashbrown::HashSet::from_iter(cases.iter().flat_map(|name| spellings(name)).map(String::from));
    let names = Names::new(store, None);
    let bearers = if names.has_index()? {
        names.look_up(&Vec::from_iter(wanted.iter().map(String::as_str)), is_eligible)?
    } else if store.manifest().counts.entities <= MOST_SCANNED {
        names.scan(&wanted, store.entities()?, is_eligible, &Control::default())?
    } else {
        return Ok(Vec::new());
    };
    let mut ids = Vec::from_iter(bearers.into_values().flatten());
    ids.sort_unstable();
    ids.dedup();
    Ok(ids)
}
