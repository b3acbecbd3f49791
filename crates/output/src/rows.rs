//! A table's rows for a writer that must see the values before it can choose their types.
//!
//! A small table is evaluated once and held in memory. A large one is read twice: first the columns in doubt, then all.

use wikimill_disk::run_ordered;
use wikimill_query::{Batch, Control, Summary, Table};

use crate::Result;
use crate::error::EarlyExit;

/// With more cells than this, a table is not tried. Touching that much new memory costs as much as the second read.
const MOST_HELD_CELLS: u64 = 1 << 19;

/// Long lists or texts can still make it too large.
const MOST_HELD_BYTES: usize = 32 << 20;

pub enum Rows<'t> {
    Streamed(&'t Table),
    Held(Vec<Batch>, Summary),
}

impl Rows<'_> {
    /// Evaluates a small table, and gives `unite` what `measure` finds in each batch. `None` if it is too large.
    pub fn hold<T: Send>(
        table: &Table,
        control: &Control<'_>,
        measure: impl Fn(&Batch) -> T + Sync,
        mut unite: impl FnMut(T) + Send,
    ) -> Result<Option<Self>> {
        if table.evaluated_entities().len() * table.fields().len() as u64 > MOST_HELD_CELLS {
            return Ok(None);
        }
        let (mut batches, mut bytes) = (Vec::new(), 0);
        let keep = |(found, batch): (T, Batch)| {
            unite(found);
            bytes += batch.bytes();
            batches.push(batch);
            if bytes > MOST_HELD_BYTES { Err(EarlyExit::Enough) } else { Ok(()) }
        };
        match table.stream(control, |batch| Ok((measure(&batch), batch)), keep) {
            Ok(summary) => Ok(Some(Self::Held(batches, summary))),
            Err(EarlyExit::Enough) => Ok(None),
            Err(EarlyExit::Failed(error)) => Err(error.into()),
        }
    }

    /// As [`Table::stream`].
    pub fn stream<T: Send>(
        self,
        control: &Control<'_>,
        encode: impl Fn(Batch) -> Result<T> + Sync,
        write: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<Summary> {
        match self {
            Self::Streamed(table) => table.stream(control, encode, write),
            Self::Held(batches, summary) => {
                let (threads, mut batches) = (control.resources.threads.min(batches.len()), batches.into_iter());
                run_ordered(threads, || Ok(batches.next()), || (), |(), batch| encode(batch), write).map(|()| summary)
            }
        }
    }
}
