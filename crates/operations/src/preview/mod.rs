//! A look at a table before it is written: its columns, its first rows, its size and its notes.

mod grid;
mod points;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use grid::{Column, Grid};
pub use points::Points;
use serde::Serialize;
use wikimill_output::Written;
use wikimill_query::lookup::{Captions, captions};
use wikimill_query::{Batch, Control, Request, Selection, Table};
use wikimill_store::Store;

use crate::error::{Error, Result};
use crate::table::notes;

pub const SHOWN_ROWS: usize = 25;

/// [`Extent::Some`] reads so many entities, and then ever more from the start for as long as that should fit the time.
const FIRST_READ: u64 = 1000;
const GROWTH: u64 = 10;
const READING_TIME: Duration = Duration::from_millis(500);

/// How much of a table is read for its preview.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Only the first entities are selected. The whole table may have further columns of units.
    First,
    /// All are selected, and as many are read as takes about half a second.
    Some,
    All,
}

impl std::str::FromStr for Extent {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "first" => Ok(Self::First),
            "some" => Ok(Self::Some),
            "all" => Ok(Self::All),
            _ => Err("choose from first, some, all"),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Preview {
    #[serde(flatten)]
    pub grid: Grid,
    /// How many entities the table has, if all were selected.
    pub entities: Option<u64>,
    /// How many rows it has, if that is known.
    pub total: Option<u64>,
    /// How many entities the notes, the columns' counts and the points are about.
    pub read: u64,
    pub is_complete: bool,
    pub points: Option<Points>,
    pub captions: Captions,
    pub notes: Vec<String>,
}

pub fn preview(store: &Arc<Store>, request: &Request, extent: Extent, control: &Control<'_>) -> Result<Preview> {
    let limited = |most: u64| {
        let limit = Some(request.selection.limit.map_or(most, |limit| limit.min(most)));
        let selection = Selection { limit, ..request.selection.clone() };
        Table::new(store.clone(), &Request { selection, ..request.clone() }, control)
    };
    if extent == Extent::First {
        // One more than is shown tells whether there are more.
        let table = limited(SHOWN_ROWS as u64 + 1)?;
        let selected = table.rows().entities.len();
        return read(&table, (selected <= SHOWN_ROWS as u64).then_some(selected), selected, control);
    }
    let mut table = Table::new(store.clone(), request, control)?;
    let (selected, mut most) = (table.rows().entities.len(), FIRST_READ);
    // An entity takes from a microsecond, in columns, to a millisecond, in pages, so only trying tells what fits.
    while extent == Extent::Some && most < selected {
        let started = Instant::now();
        let preview = match request.long {
            Some(_) => read(&limited(most)?, Some(selected), most, control)?,
            None => table.with_first(most, |table| read(table, Some(selected), most, control))?,
        };
        if started.elapsed().mul_f64(selected.min(GROWTH * most) as f64 / most as f64) > READING_TIME {
            return Ok(preview);
        }
        most *= GROWTH;
    }
    read(&table, Some(selected), selected, control)
}

/// `table` has the first `read` of the whole table's `entities`.
fn read(table: &Table, entities: Option<u64>, read: u64, control: &Control<'_>) -> Result<Preview> {
    let (request, is_complete) = (table.request(), entities == Some(read));
    let (mut grid, mut points) = (Grid::new(table.fields()), Points::among(table.fields()));
    let keep = |batch: Batch| {
        (0..batch.len().min(SHOWN_ROWS - grid.rows.len())).for_each(|row| grid.push(&batch, row));
        points.iter_mut().for_each(|points| points.add(&batch));
        Ok::<_, Error>(())
    };
    let summary = table.stream(control, Ok, keep)?;
    for (column, tally) in grid.columns.iter_mut().zip(&summary.tallies) {
        column.is_empty = request.long.is_none() && summary.rows > 0 && tally.members == 0;
    }
    let has_a_row_each = request.long.is_none() && request.explode.is_none();
    Ok(Preview {
        entities,
        total: if is_complete { Some(summary.rows) } else { entities.filter(|_| has_a_row_each) },
        read,
        is_complete,
        points,
        captions: captions(table.store(), grid.ids.iter().copied(), &request.languages, false)?,
        notes: notes(table, &Written { summary, notes: Vec::new() }),
        grid,
    })
}
