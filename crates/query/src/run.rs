//! Work on entities in batches: on all threads, in order, in bounded memory.

use wikimill_disk::{Resources, run_ordered};
use wikimill_model::EntityId;
use wikimill_store::{EntitySet, Store};

use crate::error::{Error, Result};
use crate::{Evaluator, Plan};

/// The most that a batch of several rows may take, and an evaluator's memory of other entities too.
pub(crate) const BATCH_BYTES: usize = 8 << 20;

/// A reader's pages, an evaluator, its batch, two encoded ones, and all that again while a batch is split.
const BYTES_PER_THREAD: usize = 16 * BATCH_BYTES;

/// What a job may use, and who hears of its progress.
#[derive(Clone)]
pub struct Control<'a> {
    pub resources: Resources,
    /// Called after each batch, from any thread. Returning `false` ends the job with [`Error::Interrupted`].
    pub observe: &'a (dyn Fn(Progress) -> bool + Sync),
}

impl Control<'_> {
    /// With nobody observing.
    pub fn new(resources: Resources) -> Self {
        Self { resources, observe: &|_| true }
    }

    pub(crate) fn report(&self, phase: &'static str, done: u64, total: u64) -> Result<()> {
        if (self.observe)(Progress { phase, done, total }) { Ok(()) } else { Err(Error::Interrupted) }
    }
}

impl Default for Control<'_> {
    fn default() -> Self {
        Self::new(Resources::default())
    }
}

/// Counted in entities.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub phase: &'static str,
    pub done: u64,
    pub total: u64,
}

impl Progress {
    /// The total of a phase that reads a stream of unknown length.
    pub const UNKNOWN: u64 = u64::MAX;
}

pub(crate) struct Batches<'a> {
    control: &'a Control<'a>,
    phase: &'static str,
    total: u64,
    rows: usize,
}

impl<'a> Batches<'a> {
    /// Small tables still need enough batches for several threads.
    pub fn new(control: &'a Control<'a>, phase: &'static str, total: u64, most: usize) -> Self {
        Self { control, phase, total, rows: (total.div_ceil(8) as usize).clamp(128, most.max(128)) }
    }

    /// `work` gives `None` for several entities that are too much for one batch, and then gets fewer at a time.
    pub fn run<S, T: Send, E: From<Error> + Send>(
        &self,
        mut ids: impl Iterator<Item = wikimill_store::Result<EntityId>> + Send,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &[EntityId]) -> Result<Option<T>, E> + Sync,
        commit: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        self.run_sized(&mut ids, self.rows, &new_state, &work, &mut self.counting(commit))
    }

    /// As [`Self::run`] for the members of a set, with an evaluator of `plan` on each thread.
    pub fn evaluate<'s, T: Send, E: From<Error> + Send>(
        &self,
        (store, set): (&'s Store, &EntitySet),
        plan: &'s Plan,
        work: impl Fn(&mut Evaluator<'s>, &[EntityId]) -> Result<Option<T>, E> + Sync,
        commit: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let pieces = (store.pieces(set, self.rows), self.rows);
        let ids_of = |evaluator: &Evaluator<'s>, piece| evaluator.reader.ids_of(piece);
        self.run_jobs(pieces, ids_of, &|| plan.evaluator(store), &work, &mut self.counting(commit))
    }

    /// Reports the progress after each commit.
    fn counting<T, E: From<Error>>(
        &self,
        mut commit: impl FnMut(T) -> Result<(), E> + Send,
    ) -> impl FnMut(T, usize) -> Result<(), E> + Send {
        // glibc gives freed memory back to the kernel, to be faulted in again by the next batch, until it has seen a
        // larger block freed. This one is never touched, and saves a quarter of the time.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(BATCH_BYTES / 2)));
        let mut done = 0;
        move |result, rows| {
            commit(result)?;
            done += rows as u64;
            Ok(self.control.report(self.phase, done, self.total)?)
        }
    }

    fn run_sized<S, T: Send, E: From<Error> + Send>(
        &self,
        ids: &mut (dyn Iterator<Item = wikimill_store::Result<EntityId>> + Send),
        rows: usize,
        new_state: &(impl Fn() -> S + Sync),
        work: &(impl Fn(&mut S, &[EntityId]) -> Result<Option<T>, E> + Sync),
        commit: &mut (dyn FnMut(T, usize) -> Result<(), E> + Send),
    ) -> Result<(), E> {
        let batches = std::iter::from_fn(|| {
            let mut batch = Vec::with_capacity(rows);
            let filled = (&mut *ids).take(rows).try_for_each(|id| id.map(|id| batch.push(id)));
            filled.map(|()| (!batch.is_empty()).then_some(batch)).transpose()
        });
        self.run_jobs((batches, rows), |_, ids| Ok(ids), new_state, work, commit)
    }

    /// Each job stands for so many rows.
    fn run_jobs<J, S, T: Send, E: From<Error> + Send>(
        &self,
        (mut jobs, rows): (impl Iterator<Item = wikimill_store::Result<J>> + Send, usize),
        ids_of: impl Fn(&S, J) -> wikimill_store::Result<Vec<EntityId>> + Sync,
        new_state: &(impl Fn() -> S + Sync),
        work: &(impl Fn(&mut S, &[EntityId]) -> Result<Option<T>, E> + Sync),
        commit: &mut (dyn FnMut(T, usize) -> Result<(), E> + Send),
    ) -> Result<(), E> {
        let batches = self.total.div_ceil(rows as u64) as usize;
        run_ordered(
            self.control.resources.threads_within(BYTES_PER_THREAD).min(batches),
            || Ok(jobs.next().transpose().map_err(Error::from)?),
            new_state,
            |state, job| {
                let batch = ids_of(state, job).map_err(Error::from)?;
                Ok((work(state, &batch)?, batch))
            },
            |(result, batch)| match result {
                Some(result) => commit(result, batch.len()),
                None => self.run_sized(
                    &mut batch.iter().copied().map(Ok),
                    batch.len().div_ceil(16),
                    new_state,
                    work,
                    commit,
                ),
            },
        )
    }
}
