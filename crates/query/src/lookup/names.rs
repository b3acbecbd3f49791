//! From a label or an alias to the entities that have exactly that name.

use std::borrow::Cow;
use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;
use wikimill_model::EntityId;
use wikimill_store::{Access, Entity, EntitySet, Lookup, Reader, Store, TermKind, TextKind, Wanted};

use super::resolve::{trimmed, unquoted};
use crate::run::Batches;
use crate::{Control, Languages, Result};

/// How many entities are kept for one name.
pub const MOST_CANDIDATES: usize = 5;

/// How many entities' labels are read at a time.
const ENTITIES_PER_READ: usize = 4096;

/// The entities of some names: at most [`MOST_CANDIDATES`] each, best-linked first.
pub type Bearers = HashMap<String, Vec<EntityId>>;

/// The exact texts that a typed name may stand for. Wikidata composes its accents, and a file may keep its quotes.
pub fn spellings(typed: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let typed = trimmed(typed);
    let composed = |text: &str| (!text.is_ascii()).then(|| String::from_iter(text.nfc())).filter(|nfc| nfc != text);
    let unquoted = unquoted(typed).map(|text| composed(&text).unwrap_or(text));
    let others = composed(typed).into_iter().chain(unquoted).map(Cow::Owned);
    std::iter::once(Cow::Borrowed(typed)).chain(others).filter(|name| !name.is_empty())
}

/// Sorts by the number of sitelinks, most first, and then by id. Repeats are dropped.
pub fn sort_best_first(store: &Store, ids: &mut Vec<EntityId>) -> Result<()> {
    if ids.len() > 1 {
        let ranked = ids.iter().map(|&id| Ok((Reverse(store.sitelink_count(id)?), id)));
        let mut ranked = ranked.collect::<Result<Vec<_>>>()?;
        ranked.sort_unstable();
        ranked.dedup();
        *ids = ranked.into_iter().map(|(_, id)| id).collect();
    }
    Ok(())
}

/// Finds entities by their names in some languages.
pub struct Names<'a> {
    store: &'a Store,
    /// Absent if names in any language count.
    languages: Option<Vec<String>>,
}

impl<'a> Names<'a> {
    pub fn new(store: &'a Store, languages: Option<&Languages>) -> Self {
        Self { store, languages: languages.map(|languages| languages.chain(None)) }
    }

    /// Whether [`Self::look_up`] can answer. Otherwise it takes a [`Self::scan`].
    pub fn has_index(&self) -> Result<bool> {
        Ok(self.store.can_look_up(&Lookup::Texts(TextKind::Names, Vec::new()))?)
    }

    /// The bearers of `names` among the entities that `is_eligible` accepts, from the index.
    ///
    /// The index holds hashes, so what it finds must be confirmed. Thousands of entities share some names, so the
    /// best-linked are confirmed first, and more only while a name has too few.
    pub fn look_up(&self, names: &[&str], is_eligible: impl Fn(EntityId) -> Result<bool>) -> Result<Bearers> {
        let mut untried = Vec::new();
        for found in self.store.candidates_named(names)? {
            let eligible = found.into_iter().filter_map(|id| is_eligible(id).map(|is| is.then_some(id)).transpose());
            let mut eligible = eligible.collect::<Result<_>>()?;
            sort_best_first(self.store, &mut eligible)?;
            untried.push(eligible.into_iter());
        }
        let (reader, mut bearers) = (self.store.reader(), vec![Vec::new(); names.len()]);
        let mut at_once = MOST_CANDIDATES;
        loop {
            let mut trials = Vec::new();
            for name in (0..names.len()).filter(|&name| bearers[name].len() < MOST_CANDIDATES) {
                trials.extend(untried[name].by_ref().take(at_once).map(|id| (id, name)));
            }
            if trials.is_empty() {
                break;
            }
            let confirmed = self.confirm(&reader, trials.iter().map(|&(id, name)| (id, names[name])).collect())?;
            for (id, name) in trials {
                if bearers[name].len() < MOST_CANDIDATES && confirmed.contains(&(id, names[name])) {
                    bearers[name].push(id);
                }
            }
            at_once = at_once.saturating_mul(4);
        }
        Ok(names.iter().map(|&name| name.to_owned()).zip(bearers).collect())
    }

    /// Those pairs in which the entity has the name. The column of labels settles most without decompressing a page.
    fn confirm<'n>(
        &self,
        reader: &Reader<'_>,
        mut pairs: Vec<(EntityId, &'n str)>,
    ) -> Result<HashSet<(EntityId, &'n str)>> {
        pairs.sort_unstable();
        let languages = self.languages.clone().unwrap_or_else(|| Languages::default().chain(None));
        let (labels, mut facts) = (vec![Wanted::Terms(TermKind::Label, languages)].into(), Vec::new());
        let mut confirmed = HashSet::new();
        for pairs in pairs.chunks(ENTITIES_PER_READ) {
            let ids = Vec::from_iter(pairs.iter().map(|pair| pair.0));
            if reader.read(&ids, &labels, Access::Random, &mut facts)? {
                let is_label = |name, labels: &[_]| labels.iter().any(|&it| facts[0].value(it).literal() == Some(name));
                let with_labels = pairs.iter().zip(facts[0].values.iter());
                confirmed.extend(with_labels.filter(|(pair, labels)| is_label(pair.1, labels)).map(|(&pair, _)| pair));
            }
        }
        pairs.retain(|pair| !confirmed.contains(pair));
        let mut ids = Vec::from_iter(pairs.iter().map(|pair| pair.0));
        ids.dedup();
        reader.visit(&ids, |entity| {
            self.visit_names(entity, |name| {
                let found = pairs.binary_search_by(|pair| (pair.0, pair.1).cmp(&(entity.id(), name)));
                confirmed.extend(found.ok().map(|at| pairs[at]));
            })
        })?;
        Ok(confirmed)
    }

    /// The bearers of `names` among those of `entities` that `is_eligible` accepts, by reading all of them once.
    pub fn scan(
        &self,
        names: &HashSet<String>,
        entities: &EntitySet,
        is_eligible: impl Fn(EntityId) -> Result<bool> + Sync,
        control: &Control<'_>,
    ) -> Result<Bearers> {
        let mut bearers = Bearers::new();
        let read = |reader: &mut Reader<'_>, ids: &[EntityId]| -> Result<_> {
            let mut found = Vec::new();
            reader.visit(ids, |entity| {
                self.visit_names(entity, |name| found.extend(names.get(name).map(|name| (name, entity.id()))))
            })?;
            Ok(Some(found))
        };
        let keep = |found: Vec<(&String, EntityId)>| {
            for (name, id) in found {
                if !is_eligible(id)? {
                    continue;
                }
                let best = bearers.entry(name.clone()).or_default();
                best.push(id);
                sort_best_first(self.store, best)?;
                best.truncate(MOST_CANDIDATES);
            }
            Ok(())
        };
        let batches = Batches::new(control, "names", entities.len(), 1 << 14);
        batches.run(self.store.ids(entities), || self.store.reader(), read, keep)?;
        Ok(bearers)
    }

    fn visit_names(&self, entity: &Entity<'_, '_>, mut visit: impl FnMut(&str)) -> wikimill_store::Result<()> {
        let counts = |language: &str| {
            self.languages.as_ref().is_none_or(|tags| tags.iter().any(|tag| tag.eq_ignore_ascii_case(language)))
        };
        let mut kinds = [TermKind::Label, TermKind::Alias].into_iter();
        kinds.try_for_each(|kind| entity.terms(kind, counts, |_, text| visit(text)))
    }
}
