//! Which qualifiers each property usually has, in a sample of entities.

use std::cmp::Reverse;

use hashbrown::HashMap;
use wikimill_disk::run_ordered;
use wikimill_model::{Arena, EntityId, Rank};
use wikimill_store::{EntitySet, Reader, Store};

use super::Qualifier;
use crate::{Control, Result};

/// A reader's pages, and the bitmap of a property that most entities have.
pub const BYTES_PER_THREAD: usize = 128 << 20;

/// A qualifier is usual if at least one statement in so many has it.
const ONE_IN: u64 = 10;
const MOST_SHOWN: usize = 5;

const ENTITIES_PER_JOB: usize = 128;

/// For each property, how many statements have each qualifier. Under `None` is the number of all its statements.
type Counts = HashMap<(u32, Option<u32>), u64>;

/// The usual qualifiers of each property that has any, without labels. Deprecated statements do not count.
pub fn usual(store: &Store, sample: &EntitySet, control: &Control<'_>) -> Result<HashMap<u32, Vec<Qualifier>>> {
    let ids = store.ids(sample).collect::<Result<Vec<_>, _>>()?;
    let (mut jobs, mut counts, mut done) = (ids.chunks(ENTITIES_PER_JOB), Counts::new(), 0);
    let threads = control.resources.threads_within(BYTES_PER_THREAD).min(jobs.len());
    let add = |(entities, some): (usize, Counts)| {
        some.into_iter().for_each(|(key, count)| *counts.entry(key).or_default() += count);
        done += entities as u64;
        control.report("qualifiers", done, sample.len())
    };
    let count_some = |reader: &mut Reader<'_>, ids: &[EntityId]| Ok((ids.len(), count(reader, ids)?));
    run_ordered(threads, || Ok(jobs.next()), || store.reader(), count_some, add)?;

    let ranked =
        counts.iter().filter_map(|(&(property, qualifier), &count)| Some((Reverse(count), qualifier?, property)));
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_unstable();
    let mut usual = HashMap::<u32, Vec<Qualifier>>::new();
    for (Reverse(count), qualifier, property) in ranked {
        let (statements, shown) = (counts[&(property, None)], usual.entry(property).or_default());
        if count * ONE_IN >= statements && shown.len() < MOST_SHOWN {
            shown.push(Qualifier {
                id: EntityId::property(qualifier),
                label: None,
                share: count as f64 / statements as f64,
            });
        }
    }
    Ok(usual)
}

fn count(reader: &Reader<'_>, ids: &[EntityId]) -> Result<Counts> {
    let (mut counts, mut text) = (Counts::new(), Arena::default());
    let mut decoder = reader.decoder(&mut text);
    reader.visit(ids, |entity| {
        entity.statements(|statement| {
            if statement.rank() != Rank::Deprecated {
                decoder.text.clear();
                let mut qualifiers =
                    Vec::from_iter(statement.qualifiers(&mut decoder)?.iter().map(|snak| snak.property));
                qualifiers.sort_unstable();
                qualifiers.dedup();
                let keys = qualifiers.into_iter().map(Some).chain([None]);
                keys.for_each(|qualifier| *counts.entry((statement.property(), qualifier)).or_default() += 1);
            }
            Ok(())
        })
    })?;
    Ok(counts)
}
