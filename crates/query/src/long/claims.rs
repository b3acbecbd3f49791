//! The rows of `--long claims`.
//!
//! A page's claims give most values without its statements, which are far larger. Only dates need more: their
//! precision. Those come from a batch read, which the columns answer in order of id. So do all values if the table is
//! narrowed to some properties.

use std::collections::BTreeMap;

use wikimill_model::value::DataValue;
use wikimill_model::{Arena, EntityId, Lists, Span};
use wikimill_store::{Access, Detail, RankScope, Reader, Snak, StatementsWanted, Wanted};

use super::Long;
use super::rows::{Limit, Row, index_of};
use super::values::Speller;
use crate::{Batch, Result, Value};

fn wanted(property: u32, scope: RankScope) -> Wanted {
    Wanted::Statements(StatementsWanted { property, scope, detail: Detail::Dates, ..Default::default() })
}

/// The values of some entities, in no order.
struct Claims<'a, 's> {
    reader: &'a Reader<'s>,
    ids: &'a [EntityId],
    scope: RankScope,
    limit: Limit,
    text: Arena,
    /// A list for each entity.
    from_pages: Lists<Snak>,
    /// Each with the index of its entity.
    from_reads: Vec<(u32, Snak)>,
}

/// Fills `batch`, with each entity's values in order of property, type and value.
pub fn batch(
    (long, scope): (&Long, RankScope),
    reader: &Reader<'_>,
    ids: &[EntityId],
    batch: Batch,
) -> Result<Option<Batch>> {
    let (limit, text) = (Limit::new(ids, batch.width()), Arena::default());
    let mut claims = Claims { reader, ids, scope, limit, text, from_pages: Lists::default(), from_reads: Vec::new() };
    claims.from_pages.reset(ids.len());
    let left = if long.properties.is_empty() || !reader.store().manifest().has_columns() {
        claims.read_pages(long)?
    } else {
        long.properties.iter().map(|&property| (property, (0..ids.len() as u32).collect())).collect()
    };
    for (property, entities) in left {
        if claims.is_full() || !claims.read_property(property, &entities)? {
            return limit.exceeded();
        }
    }
    if claims.is_full() { limit.exceeded() } else { Ok(Some(claims.into_rows(batch))) }
}

impl Claims<'_, '_> {
    fn count(&self) -> usize {
        self.from_pages.members.len() + self.from_reads.len()
    }

    fn is_full(&self) -> bool {
        self.limit.is_passed(self.count(), &self.text)
    }

    /// Returns the properties for which the claims do not tell enough, each with the indexes of its entities.
    fn read_pages(&mut self, long: &Long) -> Result<BTreeMap<u32, Vec<u32>>> {
        let (mut left, mut decoder) = (BTreeMap::<u32, Vec<u32>>::new(), self.reader.decoder(&mut self.text));
        let mut own = Vec::new();
        self.reader.visit(self.ids, |entity| {
            if self.limit.is_passed(self.from_pages.members.len(), decoder.text) {
                return Ok(());
            }
            entity.best_values_into(|property| long.wants_property(property), &mut decoder, &mut own)?;
            let index = index_of(self.ids, entity.id());
            for snaks in own.chunk_by(|a, b| a.property == b.property) {
                if self.scope != RankScope::Best || snaks.iter().any(|snak| matches!(snak.value, DataValue::Time(_))) {
                    left.entry(snaks[0].property).or_default().push(index as u32);
                } else {
                    self.from_pages.members.extend_from_slice(snaks);
                }
            }
            self.from_pages.end_list_at(index);
            Ok(())
        })?;
        Ok(left)
    }

    /// Returns `false` if the values are too many.
    fn read_property(&mut self, property: u32, entities: &[u32]) -> Result<bool> {
        let (ids, mut facts) = (Vec::from_iter(entities.iter().map(|&index| self.ids[index as usize])), Vec::new());
        if !self.reader.read(&ids, &vec![wanted(property, self.scope)].into(), Access::Random, &mut facts)? {
            return Ok(false);
        }
        let moved = self.text.append(&facts[0].text);
        for (&index, values) in entities.iter().zip(facts[0].values.iter()) {
            self.from_reads.extend(values.iter().map(|value| (index, Snak { property, value: value.map(&moved) })));
        }
        Ok(true)
    }

    fn into_rows(mut self, mut batch: Batch) -> Batch {
        batch.reserve(self.count());
        self.from_reads.sort_by_key(|(index, _)| *index);
        let (mut speller, mut from_reads) = (Speller::new(&self.text), &self.from_reads[..]);
        let mut own: Vec<(u32, &str, Option<Value<Span>>)> = Vec::new();
        for (index, (&id, from_pages)) in (0..).zip(self.ids.iter().zip(self.from_pages.iter())) {
            let read;
            (read, from_reads) = from_reads.split_at(from_reads.iter().take_while(|other| other.0 == index).count());
            for Snak { property, value } in from_pages.iter().chain(read.iter().map(|(_, snak)| snak)) {
                let shown = speller.whole(value).map(|shown| shown.map(|text| batch.text.push(text)));
                own.push((*property, value.type_name(), shown));
            }
            let spelled = |shown: Option<Value<Span>>| shown.map(|shown| shown.map(|span| batch.text.get(span)));
            let order = |a: &(u32, &str, _), b: &(u32, &str, _)| {
                a.0.cmp(&b.0).then_with(|| (a.1, spelled(a.2)).cmp(&(b.1, spelled(b.2))))
            };
            own.sort_unstable_by(order);
            own.dedup_by(|a, b| order(a, b).is_eq());
            for (property, type_name, shown) in own.drain(..) {
                Row::append(&mut batch, id)
                    .entity(id)
                    .entity(EntityId::property(property))
                    .text(type_name)
                    .members(shown);
            }
        }
        batch.tallies[0].without_precision = speller.without_precision;
        batch
    }
}
