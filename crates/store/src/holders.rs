//! Reads a property backwards: from values to their *holders*, the entities that have them.

use std::sync::OnceLock;

use itertools::Itertools;
use wikimill_model::EntityId;
use wikimill_model::value::DataValue;
use wikimill_segment::columns::reverse::item_key;
use wikimill_segment::{Access, Facts, MAX_VALUES, Projection, RankScope, Result, StatementsWanted, Wanted};

use crate::layer_index::LayerIndex;
use crate::{EntitySet, Lookup, Reader, Store};

/// What to read of the statements that point at some entities. Threads can share it.
pub struct Holders {
    pub wanted: StatementsWanted,
    /// Whether the indexes answer for items.
    is_indexed: bool,
    /// Whether the property is known to hold nothing else.
    holds_items: bool,
    /// Each value that no index has, with a holder. One pass finds them when the first is asked for.
    unindexed: OnceLock<Vec<(EntityId, EntityId)>>,
}

impl Holders {
    pub fn new(store: &Store, wanted: StatementsWanted) -> Result<Self> {
        let StatementsWanted { property, scope, .. } = wanted;
        let lookup = Lookup::Items { property, items: vec![EntityId::item(1)], scope };
        let is_indexed = scope != RankScope::Any && store.can_look_up(&lookup)?;
        Ok(Self { wanted, is_indexed, holds_items: store.holds_items(property)?, unindexed: OnceLock::new() })
    }

    /// How many entities must be read, and their values kept in memory, for want of an index.
    pub fn unindexed_entities(&self, store: &Store) -> Result<u64> {
        Ok(if self.is_indexed { 0 } else { self.possible_holders(store)?.len() })
    }

    fn possible_holders(&self, store: &Store) -> Result<EntitySet> {
        // Deprecated statements are in no bitmap.
        if self.wanted.scope == RankScope::Any {
            store.entities().cloned()
        } else {
            store.with_property(self.wanted.property)
        }
    }

    fn is_in_index(&self, value: EntityId) -> bool {
        self.is_indexed && (self.holds_items || item_key(self.wanted.property, value, true).is_some())
    }

    /// Each of `values` that no index has, by its index and with each of its holders.
    fn unindexed_pairs(
        &self,
        reader: &Reader<'_>,
        values: &[EntityId],
    ) -> Result<impl Iterator<Item = (usize, &[(EntityId, EntityId)])>> {
        let rows = Vec::from_iter(values.iter().copied().enumerate().filter(|&(_, value)| !self.is_in_index(value)));
        let all: &[_] = match self.unindexed.get() {
            _ if rows.is_empty() => &[],
            Some(all) => all,
            None => self.scan(reader).map(|all| self.unindexed.get_or_init(|| all))?,
        };
        Ok(rows.into_iter().map(move |(row, value)| {
            (row, &all[all.partition_point(|pair| pair.0 < value)..all.partition_point(|pair| pair.0 <= value)])
        }))
    }

    fn scan(&self, reader: &Reader<'_>) -> Result<Vec<(EntityId, EntityId)>> {
        const AT_ONCE: u64 = 1 << 16;
        let (mut left, mut pairs) = (self.possible_holders(reader.store())?, Vec::new());
        let wanted =
            StatementsWanted { property: self.wanted.property, scope: self.wanted.scope, ..Default::default() };
        let projection = vec![Wanted::Statements(wanted)].into();
        while !left.is_empty() {
            let ids = reader.store().ids(&left.take_first(AT_ONCE)).collect::<Result<Vec<_>>>()?;
            reader.read_in_pieces(&ids, &projection, Access::Sequential, |ids, facts| {
                for (&holder, values) in ids.iter().zip(facts[0].values.iter()) {
                    let values = values.iter().filter_map(|value| value.entity());
                    pairs.extend(values.filter(|&value| !self.is_in_index(value)).map(|value| (value, holder)));
                }
            })?;
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok(pairs)
    }
}

impl Reader<'_> {
    /// Fills `facts` with the statements whose value is one of `ids`, a row for each. A statement's holder stands in
    /// place of its value. Returns `false` if they pass [`MAX_VALUES`].
    pub fn read_holders(&self, ids: &[EntityId], holders: &Holders, facts: &mut Facts) -> Result<bool> {
        facts.clear(ids.len());
        let Some(pairs) = self.holder_pairs(ids, holders)? else { return Ok(false) };
        if holders.wanted.needs_statements() {
            return self.read_held_statements(ids, &pairs, &holders.wanted, facts);
        }
        for own in pairs.chunk_by(|a, b| a.0 == b.0) {
            facts.values.members.extend(own.iter().map(|&(_, holder)| DataValue::Entity(holder)));
            facts.values.end_list_at(own[0].0);
        }
        Ok(true)
    }

    /// How many entities have each of `ids` as a best value. It keeps none of them, so there is no limit.
    pub fn count_holders(&self, ids: &[EntityId], holders: &Holders) -> Result<Vec<u64>> {
        let (store, property, mut counts) = (self.store(), holders.wanted.property, vec![0; ids.len()]);
        if holders.is_indexed {
            let names = store.with_all_merged_ids(ids)?;
            for (layer, segment) in store.layers.segments() {
                let (index, replaced) = (LayerIndex(segment), store.layers.replaced(layer)?);
                let places = index.places_of(property, &names[..ids.len()], RankScope::Best)?;
                for &(posting, row) in &places.postings {
                    let stale = if replaced.is_empty() { 0 } else { segment.posting_among(posting, replaced)?.len() };
                    counts[row] += segment.posting_len(posting)? - stale;
                }
                index.visit_keys(places.keys, |row, ordinal| counts[row] += u64::from(!replaced.contains(ordinal)))?;
            }
            // An entity may have a value under two of its ids.
            for row in names[ids.len()..].iter().map(|&(_, row)| row).dedup() {
                counts[row] = store.with_items(property, &ids[row..=row], RankScope::Best)?.len();
            }
        }
        holders.unindexed_pairs(self, ids)?.for_each(|(row, pairs)| counts[row] = pairs.len() as u64);
        Ok(counts)
    }

    /// The entities that have `id` as a best value, however many they are.
    pub fn all_holders(&self, id: EntityId, holders: &Holders) -> Result<EntitySet> {
        match holders.unindexed_pairs(self, &[id])?.next() {
            Some((_, pairs)) => self.store().set_of(pairs.iter().map(|&(_, holder)| holder), drop),
            None => self.store().with_items(holders.wanted.property, &[id], RankScope::Best),
        }
    }

    /// Each row with each of its holders, ascending. `None` if they are too many.
    fn holder_pairs(&self, ids: &[EntityId], holders: &Holders) -> Result<Option<Vec<(usize, EntityId)>>> {
        let (indexed, wanted) = (if holders.is_indexed { ids } else { &[] }, &holders.wanted);
        let Some(mut pairs) = self.store().pairs_of(wanted.property, indexed, wanted.scope, MAX_VALUES)? else {
            return Ok(None);
        };
        let mut count = pairs.len();
        for (row, own) in holders.unindexed_pairs(self, ids)? {
            count += own.len();
            pairs.extend(own.iter().take_while(|_| count <= MAX_VALUES).map(|&(_, holder)| (row, holder)));
        }
        pairs.sort_unstable();
        pairs.dedup();
        Ok((count <= MAX_VALUES).then_some(pairs))
    }

    /// Reads the holders forwards, and keeps the statements that point at each row.
    fn read_held_statements(
        &self,
        ids: &[EntityId],
        pairs: &[(usize, EntityId)],
        wanted: &StatementsWanted,
        facts: &mut Facts,
    ) -> Result<bool> {
        let (mut holders, mut read) = (Vec::from_iter(pairs.iter().map(|pair| pair.1)), Vec::new());
        holders.sort_unstable();
        holders.dedup();
        if !self.read(
            &holders,
            &Projection::from(vec![Wanted::Statements(wanted.clone())]),
            Access::Random,
            &mut read,
        )? {
            return Ok(false);
        }
        let (forward, mut kept) = (&mut read[0], Vec::new());
        for own in pairs.chunk_by(|a, b| a.0 == b.0) {
            let target = DataValue::Entity(ids[own[0].0]);
            for &(_, holder) in own {
                let statements = forward.values.range(holders.partition_point(|&other| other < holder));
                kept.extend(statements.filter(|&statement| forward.values.members[statement] == target));
                facts.values.members.resize(kept.len(), DataValue::Entity(holder));
            }
            facts.values.end_list_at(own[0].0);
        }
        facts.standings.extend(kept.iter().filter_map(|&statement| forward.standings.get(statement)));
        facts.periods.extend(kept.iter().filter_map(|&statement| forward.periods.get(statement)));
        facts.statement_ids.extend(kept.iter().filter_map(|&statement| forward.statement_ids.get(statement)));
        forward.qualifiers.iter_mut().for_each(|lists| lists.rearrange(kept.iter().copied()));
        std::mem::swap(&mut facts.qualifiers, &mut forward.qualifiers);
        std::mem::swap(&mut facts.text, &mut forward.text);
        Ok(true)
    }
}
