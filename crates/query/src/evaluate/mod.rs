//! Evaluates a plan for a batch of entities, a column at a time.
//!
//! A node reads its entities from the store in one call, chooses among their statements, and asks the next node for
//! the cells of the entities that those name. Later nodes keep their cells from batch to batch, because many rows lead
//! to the same few countries or classes.

mod cast;
mod cells;
mod choose;
mod closure;
mod counts;
mod finish;
mod gather;
mod lines;
mod plain;
pub(crate) mod show;
mod trace;

use std::borrow::Cow;

use cells::{Cells, Halt};
use wikimill_model::EntityId;
use wikimill_store::Store;

use crate::batch::Batch;
use crate::error::{Error, QueryError, Result};
use crate::plan::Plan;
use crate::run::{BATCH_BYTES, Batches, Control};
pub use cells::Evaluator;
pub(crate) use choose::ENDINGS;
pub(crate) use show::shown_value;

/// The most that the steps of one row may multiply to.
const ROW_BYTES: usize = 4 * BATCH_BYTES;

impl Plan {
    /// `store` must be the one that the plan was made for.
    pub fn evaluator<'a>(&'a self, store: &'a Store) -> Evaluator<'a> {
        Evaluator::new(self, store)
    }

    /// Evaluates a row for each of `ids` on all threads, in bounded memory.
    ///
    /// Each batch goes through `encode` on the thread that made it, and the results reach `write` in the order of `ids`.
    /// Batches are cut at the same rows whatever the threads and memory.
    pub fn stream<T: Send, E: From<Error> + Send>(
        &self,
        store: &Store,
        ids: &[EntityId],
        control: &Control<'_>,
        encode: impl Fn(Batch) -> Result<T, E> + Sync,
        write: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let work = |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| {
            let ids = evaluator.resolve(ids)?;
            evaluator.evaluate_bounded(&ids)?.map(&encode).transpose()
        };
        let batches = Batches::new(control, "rows", ids.len() as u64, self.batch_rows());
        batches.run(ids.iter().copied().map(Ok), || self.evaluator(store), work, write)
    }
}

impl Evaluator<'_> {
    /// A row for each of `ids`, in their order. A merged id gives its target's row, and an unknown one only its `id`.
    ///
    /// Memory follows the number of ids. For many, use [`Plan::stream`].
    pub fn evaluate(&mut self, ids: &[EntityId]) -> Result<Batch> {
        let ids = self.resolve(ids)?;
        if self.bytes() > BATCH_BYTES {
            self.forget();
        }
        let limit = ROW_BYTES.saturating_mul(ids.len().max(1)).min(i32::MAX as usize);
        self.attempt(&ids, limit)?.ok_or_else(|| too_large(ids[0]))
    }

    fn resolve<'i>(&self, ids: &'i [EntityId]) -> Result<Cow<'i, [EntityId]>> {
        let store = self.reader.store();
        if store.manifest().counts.redirects == 0 {
            return Ok(ids.into());
        }
        Ok(store.resolve_all(ids)?.into())
    }

    /// `None` if there are several ids and they are too much for a batch. That does not depend on earlier batches.
    pub(crate) fn evaluate_bounded(&mut self, ids: &[EntityId]) -> Result<Option<Batch>> {
        if let [_] = ids {
            return self.evaluate(ids).map(Some);
        }
        let was_fresh = self.bytes() == 0;
        let batch = match self.attempt(ids, BATCH_BYTES)? {
            None if !was_fresh => self.attempt(ids, BATCH_BYTES)?,
            batch => batch,
        };
        Ok(batch.filter(|batch| batch.repeated_bytes <= BATCH_BYTES))
    }

    fn attempt(&mut self, ids: &[EntityId], limit: usize) -> Result<Option<Batch>> {
        let mut cells = Cells::new(&self.plan.nodes[0]);
        self.limit = limit;
        let outcome = self.fill(0, ids, &mut cells);
        if outcome.is_err() {
            self.forget();
        }
        match outcome {
            Ok(()) => cast::apply(self.plan, finish::batch(self.plan, ids, cells)).map(Some),
            Err(Halt::TooLarge) => Ok(None),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

fn too_large(id: EntityId) -> Error {
    let message = format!(
        "the row of {id} passes {} MiB, the limit; take fewer steps, add :one, or make its members rows with --where",
        ROW_BYTES >> 20
    );
    Error::Unanswerable(QueryError::new(message))
}
