//! The entities that bear a name, from the index of names of every layer.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashSet;
use itertools::Itertools;
use roaring::RoaringBitmap;
use wikimill_disk::{KeyTable, Resources};
use wikimill_model::name::{folded, push_word};
use wikimill_model::{EntityId, EntityKind};
use wikimill_segment::names::NameIndex;
use wikimill_segment::{Result, Segment};

use super::typos::Automaton;
use super::walk::Walk;
use crate::set::EntitySet;
use crate::store::Store;

/// How many beginnings of names are tried for the orders of some words. Only repeated words come near it.
const MOST_ORDERS: usize = 4096;

/// Some [folded](wikimill_model::name::folded) names.
#[derive(Clone, Copy, Debug)]
pub enum NamePattern<'a> {
    /// Those that are this text, but for at most so many typos.
    Whole(&'a str, usize),
    /// Those that begin with it, likewise.
    Beginning(&'a str, usize),
    /// Those that are these words in any order.
    Words(&'a [String]),
}

#[derive(Clone, Debug)]
pub struct NameBearer {
    pub id: EntityId,
    /// The first of its folded names that fits the pattern.
    pub name: String,
    /// Grows with an item's number of sitelinks, and with any other entity's number of labels.
    pub popularity: u8,
}

/// Finds entities by their labels and aliases in any language, lemmas and titles.
#[derive(Clone, Copy)]
pub struct NameSearch<'a> {
    store: &'a Store,
    resources: &'a Resources,
    pub kinds: &'a [EntityKind],
    /// Only these entities are found.
    pub among: Option<&'a EntitySet>,
}

impl Store {
    /// Whether [`Self::names`] would find an index in every layer.
    pub fn has_names(&self) -> bool {
        self.layers.segments().all(|(_, segment)| segment.has_names())
    }

    /// In a store without an index of names, the first search builds a temporary one with these resources.
    pub fn names<'a>(&'a self, resources: &'a Resources) -> NameSearch<'a> {
        NameSearch { store: self, resources, kinds: &EntityKind::ALL, among: None }
    }
}

impl<'a> NameSearch<'a> {
    /// Each entity once: the most popular first, and then in order of kind, name and id. It reads no more than is taken.
    pub fn bearers(self, pattern: NamePattern<'_>) -> Result<impl Iterator<Item = Result<NameBearer>> + use<'a>> {
        let mut of_layers = Vec::new();
        for (layer, segment) in self.store.layers.segments() {
            let (index, replaced) = (segment.names(self.resources)?, self.store.layers.replaced(layer)?);
            let is_wanted = move |ordinal| match self.among {
                _ if replaced.contains(ordinal) => Ok(false),
                None => Ok(true),
                Some(among) if layer == 0 => Ok(among.known.contains(ordinal)),
                Some(among) => self.store.contains(among, segment.id_of(ordinal)?),
            };
            let (best, mut seen) = (index.best_bearers(&self.numbers(index, pattern)?, is_wanted)?, HashSet::new());
            of_layers.push(best.filter_ok(move |(_, bearer)| seen.insert(bearer.ordinal)).map(move |found| {
                let (place, bearer) = found?;
                let name = String::from_utf8_lossy(index.key_at(place)?.get(1..).unwrap_or_default()).into_owned();
                Ok(NameBearer { id: segment.id_of(bearer.ordinal)?, name, popularity: bearer.popularity })
            }));
        }
        fn order(bearer: &Result<NameBearer>) -> Option<impl Ord> {
            bearer.as_ref().ok().map(|it| (Reverse(it.popularity), it.id.kind() as u8, &it.name, it.id))
        }
        Ok(of_layers.into_iter().kmerge_by(|a, b| order(a) < order(b)))
    }

    /// All entities with a name that folds as `name` does.
    pub fn named(self, name: &str) -> Result<EntitySet> {
        let all = self.store.gather(|segment| self.ordinals_named(segment, name))?;
        Ok(self.among.into_iter().fold(all, |all, among| all & among))
    }

    pub(crate) fn ordinals_named(self, segment: &Segment, name: &str) -> Result<RoaringBitmap> {
        let (index, mut ordinals) = (segment.names(self.resources)?, RoaringBitmap::new());
        for number in self.numbers(index, NamePattern::Whole(&folded(name), 0))?.into_iter().flatten() {
            ordinals |= index.bearers_of(number)?.collect::<Result<RoaringBitmap>>()?;
        }
        Ok(ordinals)
    }

    /// How many entities of the base are [named](Self::named) so.
    pub(crate) fn estimate(self, name: &str) -> Result<u64> {
        let index = self.store.layers.base().names(self.resources)?;
        let numbers = self.numbers(index, NamePattern::Whole(&folded(name), 0))?;
        numbers.into_iter().flatten().map(|number| index.bearer_count(number)).sum()
    }

    fn numbers(self, index: &NameIndex, pattern: NamePattern<'_>) -> Result<Vec<Range<u64>>> {
        let (keys, mut numbers) = (&index.keys, Vec::new());
        for &kind in self.kinds {
            let scope = [kind as u8];
            match pattern {
                NamePattern::Whole(name, 0) => {
                    numbers.extend(keys.ordinal(&[&scope, name.as_bytes()].concat())?.map(|number| number..number + 1))
                }
                NamePattern::Whole(text, typos) | NamePattern::Beginning(text, typos) => {
                    let automaton = &Automaton::new(text.chars(), typos, true);
                    let is_whole = matches!(pattern, NamePattern::Whole(..));
                    numbers.extend(Walk { scope: &scope, automaton, is_whole, fold: None }.ranges(keys)?);
                }
                NamePattern::Words(words) => orders(keys, scope[0], words, &mut numbers)?,
            }
        }
        Ok(numbers)
    }
}

/// Adds the names that are `words` in some order. An order is given up as soon as no name begins with it.
fn orders(keys: &KeyTable, kind: u8, words: &[String], numbers: &mut Vec<Range<u64>>) -> Result<()> {
    let mut waiting = vec![(String::new(), words.iter().sorted().collect_vec())];
    for _ in 0..MOST_ORDERS {
        let Some((beginning, rest)) = waiting.pop() else { break };
        for index in (0..rest.len()).filter(|&index| index == 0 || rest[index] != rest[index - 1]) {
            let mut name = beginning.clone();
            push_word(&mut name, rest[index]);
            let key = [&[kind], name.as_bytes()].concat();
            if rest.len() == 1 {
                numbers.extend(keys.ordinal(&key)?.map(|number| number..number + 1));
            } else if keys.first_with(&key)?.is_some() {
                waiting.push((name, [&rest[..index], &rest[index + 1..]].concat()));
            }
        }
    }
    Ok(())
}
