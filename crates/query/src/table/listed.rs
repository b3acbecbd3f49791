//! A table whose rows come from elsewhere than a store, so that it can be written in every format too.

use wikimill_disk::run_ordered;
use wikimill_model::EntityId;

use super::Table;
use crate::{Batch, Control, Error, Field, Request, Result};

const ROWS_PER_BATCH: usize = 4096;

pub trait ListedRows: Send + Sync {
    fn count(&self) -> usize;

    /// Pushes a cell for each field. Returns an entity that the row is about.
    fn push(&self, row: usize, batch: &mut Batch) -> Result<EntityId>;
}

impl Table {
    /// The fields may hold texts, entities and integers.
    pub fn listed(fields: Vec<Field>, rows: impl ListedRows + 'static) -> Self {
        Self {
            request: Request::empty(),
            fields,
            current: None,
            earlier: None,
            long: None,
            listed: Some(Box::new(rows)),
        }
    }

    pub fn is_listed(&self) -> bool {
        self.listed.is_some()
    }
}

pub(super) fn run<T: Send, E: From<Error> + Send>(
    rows: &dyn ListedRows,
    width: usize,
    control: &Control<'_>,
    finish: impl Fn(Option<Batch>) -> Result<Option<T>, E> + Sync,
    mut commit: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let mut starts = (0..rows.count()).step_by(ROWS_PER_BATCH);
    let work = |(): &mut (), start: usize| {
        let mut batch = Batch::new(width);
        for row in start..rows.count().min(start + ROWS_PER_BATCH) {
            let id = rows.push(row, &mut batch)?;
            batch.ids.push(id);
        }
        finish(Some(batch))
    };
    let threads = control.resources.threads.min(starts.len());
    run_ordered(threads, || Ok(starts.next()), || (), work, |done| done.map_or(Ok(()), &mut commit))
}
