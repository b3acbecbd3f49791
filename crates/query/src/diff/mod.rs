//! The changes between two stores, as Wikibase would have reported them.

mod aspects;
mod compare;

use std::io::Write;
use std::iter::Peekable;

use compare::Comparison;
use hashbrown::DefaultHashBuilder;
use wikimill_disk::{Resources, run_ordered};
use wikimill_model::EntityId;
use wikimill_store::{EntitySet, Store};

use crate::error::{Error, Result};

/// Entities of each store that a worker compares at a time. More read each page less often, and hold more changes.
const ENTITIES_PER_JOB: usize = 4096;

/// Updated entities may lie in any order, and then each job reads all their pages. So the jobs are as large as memory
/// allows, at this much for an entity's content and its change.
const BYTES_PER_UPDATED_ENTITY: usize = 4 << 10;

/// Fewer are not worth a thread.
const LEAST_UPDATED_PER_JOB: usize = 32;

/// Two readers' caches, and the changes of two jobs.
const BYTES_PER_THREAD: usize = 96 << 20;

/// What a diff has found so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiffSummary {
    /// Ids that either store has, without those that two copies of one store are known to share.
    pub compared: u64,
    pub created: u64,
    pub updated: u64,
    pub deleted: u64,
    pub merged: u64,
}

impl std::ops::AddAssign for DiffSummary {
    fn add_assign(&mut self, other: Self) {
        self.compared += other.compared;
        self.created += other.created;
        self.updated += other.updated;
        self.deleted += other.deleted;
        self.merged += other.merged;
    }
}

/// Writes a JSON line for each entity that differs, in order of id. Call [`Store::check_comparable`] first.
///
/// `progress` gets the number of entities compared, and about how many there are.
pub fn diff(
    old: &Store,
    new: &Store,
    resources: &Resources,
    out: &mut (impl Write + Send),
    progress: impl FnMut(u64, u64) + Send,
) -> Result<DiffSummary> {
    // A store and an earlier copy of it differ only in what was updated since.
    diff_among(old, new, old.differences(new)?.as_deref(), resources, out, progress)
}

/// As [`diff`]. If there are `candidates`, which must ascend, it compares only those.
pub fn diff_among(
    old: &Store,
    new: &Store,
    candidates: Option<&[EntityId]>,
    resources: &Resources,
    out: &mut (impl Write + Send),
    mut progress: impl FnMut(u64, u64) + Send,
) -> Result<DiffSummary> {
    let (stores, hasher) = ([old, new], DefaultHashBuilder::default());
    let known = if candidates.is_some() { Default::default() } else { [old.known()?, new.known()?] };
    let expected =
        known.iter().map(EntitySet::len).chain(candidates.iter().map(|ids| ids.len() as u64)).max().unwrap_or(0);
    let ids_of = |side: usize| {
        stores[side].ids(&known[side]).chain(candidates.into_iter().flatten().copied().map(Ok)).peekable()
    };
    let (mut left, mut total) = ([0, 1].map(ids_of), DiffSummary::default());
    let threads = resources.threads_within(BYTES_PER_THREAD);
    let share = resources.memory / 2 / threads;
    let job_size = candidates.map_or(ENTITIES_PER_JOB, |ids| {
        let rounds = ids.len().div_ceil(threads * (share / BYTES_PER_UPDATED_ENTITY).max(1)).max(1);
        ids.len().div_ceil(threads * rounds).max(LEAST_UPDATED_PER_JOB)
    });
    let threads = threads.min(expected.div_ceil(job_size as u64).max(1) as usize);
    let compare =
        |(): &mut (), ids: Vec<EntityId>| Comparison::new(stores, &hasher, share / 2).of(&ids, candidates.is_some());
    run_ordered(
        threads,
        || next_job(&mut left, job_size),
        || (),
        compare,
        |(lines, found): (Vec<u8>, DiffSummary)| {
            out.write_all(&lines).map_err(Error::Output)?;
            total += found;
            progress(total.compared.min(expected), expected);
            Ok(())
        },
    )?;
    Ok(total)
}

/// Takes the next ids that either store has. A lexeme stays together with its forms and senses.
fn next_job(
    left: &mut [Peekable<impl Iterator<Item = wikimill_store::Result<EntityId>>>; 2],
    size: usize,
) -> Result<Option<Vec<EntityId>>> {
    let mut job: Vec<EntityId> = Vec::new();
    loop {
        left.iter_mut().find_map(|ids| ids.next_if(Result::is_err)).transpose()?;
        let next = left.iter_mut().filter_map(|ids| ids.peek()?.as_ref().ok().copied()).min();
        let fits = |id: &EntityId| job.len() < size || job.last().is_some_and(|last| last.number() == id.number());
        let Some(id) = next.filter(fits) else { return Ok((!job.is_empty()).then_some(job)) };
        left.iter_mut().for_each(|ids| _ = ids.next_if(|next| next.as_ref().is_ok_and(|&next| next == id)));
        job.push(id);
    }
}
