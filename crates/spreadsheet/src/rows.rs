//! Some consecutive rows of a user's table, with their text as it stands in the file.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use wikimill_model::Lists;

use crate::error::Result;

/// Enough rows to pay for handing them to a thread, unless they fill [`BATCH_BYTES`] first.
pub const BATCH_ROWS: usize = 4096;
pub const BATCH_BYTES: usize = 1 << 20;

/// Gives a table's rows, a batch at a time.
pub trait RowSource: Send {
    fn next_rows(&mut self) -> Result<Option<Rows>>;
}

/// Where a cell lies in the text of its batch, with any quotes and the spaces around those.
#[derive(Clone, Copy)]
pub struct RawCell {
    pub start: u32,
    pub end: u32,
    pub is_quoted: bool,
}

#[derive(Clone, Copy)]
pub struct Line {
    /// Of the row's first line in a text file, or of the row in a sheet. It counts from 1.
    pub number: u64,
    /// Where the row lies in the text of its batch, and where its line end stops.
    pub start: u32,
    pub end: u32,
    pub next: u32,
}

/// A batch of rows. A blank one has no cells.
#[derive(Default)]
pub struct Rows {
    pub(crate) text: Arc<String>,
    pub(crate) lines: Vec<Line>,
    pub(crate) cells: Lists<RawCell>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Its first half and the rest.
    pub fn halves(&self) -> [Self; 2] {
        [0..self.len() / 2, self.len() / 2..self.len()].map(|rows| self.part(rows))
    }

    fn part(&self, rows: Range<usize>) -> Self {
        let mut cells = Lists::default();
        for row in rows.clone() {
            cells.members.extend_from_slice(self.cells.get(row));
            cells.end_list();
        }
        Self { text: self.text.clone(), lines: self.lines[rows].to_vec(), cells }
    }

    #[inline]
    pub(crate) fn slice(&self, start: u32, end: u32) -> &str {
        &self.text[start as usize..end as usize]
    }

    /// What a cell says, without CSV's quotes.
    #[inline]
    pub(crate) fn value(&self, cell: RawCell) -> Cow<'_, str> {
        let raw = self.slice(cell.start, cell.end);
        if !cell.is_quoted {
            return raw.into();
        }
        let quoted = raw.trim_matches(' ');
        let inner = &quoted[1..quoted.len() - 1];
        if inner.contains('"') { inner.replace("\"\"", "\"").into() } else { inner.into() }
    }

    /// The texts of a row's cells.
    pub fn values(&self, row: usize) -> impl Iterator<Item = Cow<'_, str>> {
        self.cells.get(row).iter().map(|&cell| self.value(cell))
    }
}
