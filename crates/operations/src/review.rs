//! A look at how a user's table would be enriched, with the rows that are left to settle by hand.

use std::sync::Arc;

use serde::Serialize;
use wikimill_model::text::shortened;
use wikimill_query::lookup::{Captions, Enricher, MatchCounts, Worker, captions};
use wikimill_query::{Batch, Control};
use wikimill_spreadsheet::{Header, Rows};
use wikimill_store::Store;
use wikimill_usage::Snapshot;

use crate::enrich::{Choices, Options, Outcome, UserFile, added_cells, in_fitting_pieces, prepare, stream};
use crate::error::Result;
use crate::preview::{Grid, SHOWN_ROWS};

/// The user's cells are shown only to tell rows apart.
const CELL_BYTES: usize = 200;

/// Some rows of the user's table. Those of `added` go with them.
#[derive(Clone, Debug, Serialize)]
pub struct Excerpt {
    /// The number of each one's line in the file.
    pub lines: Vec<u64>,
    pub cells: Vec<Vec<String>>,
    pub added: Grid,
}

#[derive(Clone, Debug, Serialize)]
pub struct Review {
    /// The names of the user's columns.
    pub header: Vec<String>,
    /// The index of the one with the keys.
    pub key: usize,
    pub counts: MatchCounts,
    pub first: Excerpt,
    /// The first of the rows that are ambiguous, have no match or were settled by hand.
    pub doubtful: Excerpt,
    /// The line of the next such row.
    pub next: Option<u64>,
    pub captions: Captions,
    pub notes: Vec<String>,
}

impl Excerpt {
    fn push(&mut self, rows: &Rows, (row, line): (usize, u64), added: &Batch, index: usize) {
        self.lines.push(line);
        self.cells.push(rows.values(row).map(|cell| shortened(&cell, CELL_BYTES).into()).collect());
        self.added.push(added, index);
    }
}

/// Does all that [`enrich_file`](crate::enrich::enrich_file) does but write. Doubtful rows start at the line `from`.
pub fn review_file(
    store: &Arc<Store>,
    wikis: Option<&Arc<Snapshot>>,
    options: &Options,
    file: UserFile<'_>,
    from: u64,
    control: &Control<'_>,
) -> Result<Review> {
    let (choices, request) = (file.choices, options.request(wikis)?);
    let (mut sheet, enricher) = prepare(store, wikis, options, &request, file, control)?;
    let header = &sheet.header().clone();
    let mut first = Excerpt { lines: Vec::new(), cells: Vec::new(), added: Grid::new(enricher.fields()) };
    let (mut doubtful, mut next) = (first.clone(), None);
    let keep = |pieces: Vec<(Rows, Batch)>| {
        for (rows, added) in &pieces {
            for (index, (row, line)) in header.data_rows(rows).enumerate() {
                if first.lines.len() < SHOWN_ROWS {
                    first.push(rows, (row, line), added, index);
                }
                let has_key = || rows.values(row).nth(header.key_column()).is_some_and(|key| !key.trim().is_empty());
                if line < from || next.is_some() || Enricher::is_certain(added, index) || !has_key() {
                    continue;
                }
                match doubtful.lines.len() {
                    ..SHOWN_ROWS => doubtful.push(rows, (row, line), added, index),
                    _ => next = Some(line),
                }
            }
        }
        Ok(())
    };
    let enrich = |worker: &mut Worker<'_>, rows| in_pieces(worker, header, rows, choices);
    sheet.read(|rows| stream(rows, "rows", control, || enricher.worker(), enrich, keep))?;
    let Outcome { counts, notes } = Outcome::of(&enricher, 0, sheet.notes());
    let captions =
        captions(store, first.added.ids.iter().chain(&doubtful.added.ids).copied(), &request.languages, true)?;
    Ok(Review {
        header: header.names.clone(),
        key: header.key_column(),
        counts,
        first,
        doubtful,
        next,
        captions,
        notes,
    })
}

/// The rows with their added cells, cut where those are too much for one batch.
fn in_pieces(worker: &mut Worker<'_>, header: &Header, rows: Rows, choices: &Choices) -> Result<Vec<(Rows, Batch)>> {
    let mut pieces = Vec::new();
    let cells = |rows: &Rows| added_cells(worker, header, rows, choices);
    in_fitting_pieces(vec![rows], Rows::halves, cells, |rows, added| {
        pieces.push((rows, added));
        Ok(())
    })?;
    Ok(pieces)
}
