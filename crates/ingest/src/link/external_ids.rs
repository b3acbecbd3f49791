//! The index from an external id to the entities that claim it, built from the finished pages.

use std::collections::BTreeSet;

use wikimill_disk::bytes::Cursor;
use wikimill_disk::{IoContext, KeyShard, Records, SortWriter, Sorted, run_ordered};
use wikimill_model::{EntityId, Family, Term, Vocab};

use super::Linker;
use super::dictionary::fills_a_shard;
use crate::{Error, Result};
use wikimill_segment::format::key::{put_text_key, take_text_key};
use wikimill_segment::format::stream::Fault;
use wikimill_segment::{Index, Segment, Table};

const PAGES_PER_JOB: usize = 16;

/// Millions of entities can share one placeholder id, so its holders go to the workers in pieces.
const HOLDERS_PER_BATCH: usize = 1 << 16;

/// Writes the three tables, and returns what they cover.
pub fn write(linker: &Linker<'_>, store: &Segment) -> Result<Index> {
    let wanted = linker.job.index;
    let candidates = if wanted.external_ids { possible_external_ids(store)? } else { BTreeSet::new() };
    let sorter = linker.sorter();
    let push_claims = |sorter: &mut SortWriter<'_>, first: u64| {
        let reader = store.reader();
        for number in (first..store.pages.count()).take(PAGES_PER_JOB) {
            let page = store.page(number)?;
            for (slot, number) in (0..page.slots).zip(store.pages.key(number)?..) {
                let record = page.record(slot).at(store.pages.path())?;
                let mut push = |property, value: Term<'_>| {
                    let is_wanted = wanted.properties.contains(&property)
                        || matches!(value, Term::Text(_)) && candidates.contains(&property);
                    if is_wanted { push_claim(store, sorter, property, value, record.owner) } else { Ok(()) }
                };
                let stated = record.claims(|predicate, value| match predicate {
                    Term::Property(Family::Wdt, property) => push(property, value).map_err(|e| Fault::Store(e.into())),
                    _ => Ok(()),
                });
                stated.map_err(|fault| fault.at(store.pages.path()))?;
                if store.manifest().has_implied_claims
                    && let Some(entity) = reader.entity_at(number)?
                {
                    entity
                        .each_implied_claim(|(property, value)| value.map_or(Ok(()), |value| push(property, value)))?;
                }
            }
        }
        Ok::<_, Error>(())
    };
    let mut jobs = (0..store.pages.count()).step_by(PAGES_PER_JOB);
    let next_job = || linker.step("collecting external ids").map(|()| jobs.next());
    run_ordered(linker.threads, next_job, || sorter.writer(), push_claims, Ok)?;

    let mut numbering =
        TermNumbering { index: wanted.clone(), holders: 0, unsharded: Records::default(), last_key: Vec::new() };
    let (mut keys, mut starts, mut holders) = (
        linker.keys(Table::ExternalIds)?,
        linker.column(Table::ExternalIdStarts)?,
        linker.column(Table::ExternalIdHolders)?,
    );
    sorter.finish()?.run_ordered(
        linker.threads,
        |sorted| numbering.next(linker, sorted),
        || (),
        |(), batch: IdBatch| Ok((linker.sound(KeyShard::build(batch.keys.iter()))?, batch)),
        |(shard, batch)| -> Result<()> {
            keys.push(&shard)?;
            batch.starts.into_iter().try_for_each(|start| starts.push(start))?;
            Ok(batch.holders.into_iter().try_for_each(|holder| holders.push(holder))?)
        },
    )?;
    starts.push(holders.count())?;
    linker.finish_table(Table::ExternalIds, keys.finish())?;
    linker.finish_table(Table::ExternalIdStarts, starts.finish())?;
    linker.finish_table(Table::ExternalIdHolders, holders.finish())?;
    Ok(numbering.index)
}

/// The properties in use, except those that the store declares to have another datatype. A filtered dump may declare
/// none.
fn possible_external_ids(store: &Segment) -> Result<BTreeSet<u32>> {
    let (reader, mut possible) = (store.reader(), BTreeSet::new());
    for property in store.properties_in_use()? {
        let entity = reader.entity(EntityId::property(property))?;
        let datatype = entity.as_ref().map(|entity| entity.head_value(Vocab::PropertyType)).transpose()?.flatten();
        if datatype.is_none_or(|datatype| datatype.vocab() == Some(Vocab::ExternalIdType)) {
            possible.insert(property);
        }
    }
    Ok(possible)
}

fn push_claim(
    store: &Segment,
    sorter: &mut SortWriter<'_>,
    property: u32,
    value: Term<'_>,
    by: EntityId,
) -> wikimill_segment::Result<()> {
    let text = match (value, value.lexical()) {
        (Term::Entity(id), _) => Some(store.resolve(id)?.to_string().into()),
        (_, None) => store.dictionary().iri(value)?,
        (_, text) => text,
    };
    let Some(text) = text else { return Ok(()) };
    Ok(sorter.push_with(|out| {
        out.extend(property.to_be_bytes());
        put_text_key(out, text.as_bytes());
        out.extend(by.to_bits().to_be_bytes());
    })?)
}

/// Consecutive holders. The list of ids is empty until enough have gathered to fill a shard.
#[derive(Default)]
struct IdBatch {
    keys: Records,
    starts: Vec<u64>,
    holders: Vec<u64>,
}

struct TermNumbering {
    index: Index,
    holders: u64,
    unsharded: Records,
    last_key: Vec<u8>,
}

impl TermNumbering {
    fn next(&mut self, linker: &Linker<'_>, sorted: &mut Sorted) -> Result<Option<IdBatch>> {
        linker.step("indexing external ids")?;
        let (mut batch, mut key) = (IdBatch::default(), Vec::new());
        while let Some(record) = sorted.peek() {
            if batch.holders.len() == HOLDERS_PER_BATCH {
                return Ok(Some(batch));
            }
            let mut rest = Cursor(record);
            let property = *linker.sound(rest.array())?;
            key.clear();
            key.extend(property);
            let holder = linker.sound(take_text_key(&mut rest, &mut key).and_then(|()| rest.be_u64()))?;
            if key != self.last_key {
                if fills_a_shard(&self.unsharded) {
                    break;
                }
                if !self.last_key.starts_with(&property) {
                    self.index.properties.insert(u32::from_be_bytes(property));
                }
                self.unsharded.push(&key);
                batch.starts.push(self.holders);
                std::mem::swap(&mut key, &mut self.last_key);
            }
            batch.holders.push(holder);
            self.holders += 1;
            sorted.advance()?;
        }
        batch.keys = std::mem::take(&mut self.unsharded);
        Ok((!batch.keys.is_empty()).then_some(batch))
    }
}
