//! A look at a table before it is written: its columns, its first rows, its size and its notes.

mod grid;
mod points;

use std::sync::Arc;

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

/// How much of a table is read for its preview.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Only the first entities are selected. The whole table may have further columns of units.
    First,
    /// All are selected, and as many are read as takes about a second.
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
    // One more than is shown tells whether there are more.
    let first = SHOWN_ROWS as u64 + 1;
    let mut table =
        if extent == Extent::First { limited(first)? } else { Table::new(store.clone(), request, control)? };
    let selected = table.rows().entities.len();
    let entities = (extent != Extent::First || selected < first).then_some(selected);

    // A long table has dozens of rows for an entity, and reads pages.
    let most = if request.long.is_some() { 10_000 } else { 200_000 };
    let is_cut = extent == Extent::Some && selected > most;
    match request.long {
        Some(_) if is_cut => table = limited(most)?,
        None if is_cut => table.keep_first(most),
        _ => {}
    }
    let is_complete = entities.is_some() && !is_cut;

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
        read: if is_cut { most } else { selected },
        is_complete,
        points,
        captions: captions(store, grid.ids.iter().copied(), &request.languages, false)?,
        notes: notes(&table, &Written { summary, notes: Vec::new() }),
        grid,
    })
}
