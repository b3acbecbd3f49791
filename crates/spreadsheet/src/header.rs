//! Finds a table's header, which may stand below a title, and the column of keys in it.

use std::borrow::Cow;

use wikimill_model::text::shortened;

use crate::error::{Error, Result};
use crate::rows::Rows;

/// How many rows are searched for the header.
pub const SEARCHED_ROWS: usize = 100;

/// The row that names the columns.
#[derive(Clone, Debug)]
pub struct Header {
    /// Of its line or row, from 1.
    pub number: u64,
    pub names: Vec<String>,
    /// How many rows with text stand above it.
    pub rows_above: usize,
    /// The columns that `--by` names. Exactly one, once it has been [checked](Self::checked). Further columns
    /// may then follow it.
    key_columns: Vec<usize>,
    /// How well `--by` fits: 0 exactly, 1 but for case and spaces, 2 as a position.
    pub(crate) looseness: usize,
    /// The user's columns. A sheet may have more of them than names.
    pub(crate) width: usize,
    /// The file is TSV, and its header is not quoted. Quotes around a key may then be part of it.
    pub(crate) keeps_quotes: bool,
    pub(crate) is_quoted: bool,
}

/// What a row is to the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is blank or stands above the header, and gets no added cells.
    Outside,
    Header,
    Data,
}

impl Header {
    /// The most likely of the rows that name the column `by`.
    ///
    /// A name counts whatever its case and the spaces around it, unless the row also has it exactly. A number that is no
    /// name of the first row is a position in that row, or in the next if the first is a title set off by a blank row.
    pub(crate) fn find(rows: &Rows, by: &str) -> Option<Self> {
        let filled = (0..rows.len().min(SEARCHED_ROWS)).filter(|&row| rows.values(row).any(|it| !it.trim().is_empty()));
        let position = by.parse::<usize>().ok();
        let width = |row: usize| rows.values(row).filter(|it| !it.trim().is_empty()).count();
        let width_above = |row: usize| row.checked_sub(1).map_or(0, width);
        let header_at = |(rows_above, row): (usize, usize)| {
            // Below a row that is as wide, this one is data.
            if width_above(row) > 1 && width_above(row) >= width(row) || position.is_some() && width_above(row) > 0 {
                return None;
            }
            let names = Vec::from_iter(rows.values(row).map(Cow::into_owned));
            let (looseness, key_columns) = columns_named(&names, by)?;
            let is_quoted = rows.cells.get(row)[key_columns[0]].is_quoted;
            let (number, width) = (rows.lines[row].number, names.len());
            Some(Self { number, names, rows_above, key_columns, looseness, width, keeps_quotes: false, is_quoted })
        };
        let searched = if position.is_some() { 2 } else { SEARCHED_ROWS };
        filled.enumerate().take(searched).filter_map(header_at).min_by_key(Self::unlikelihood)
    }

    /// Orders rows that name the column. Among equals, one that names only that may be the table's title.
    pub(crate) fn unlikelihood(&self) -> impl Ord + use<> {
        let named = self.names.iter().filter(|name| !name.trim().is_empty()).count();
        (self.looseness, named == 1, self.number, std::cmp::Reverse(self.names.len()))
    }

    /// Refuses a header in which several columns have the name.
    pub(crate) fn checked(self, file: &str, by: &str) -> Result<Self> {
        let [first, second, ..] = self.key_columns[..] else { return Ok(self) };
        let (first, second) = (first + 1, second + 1);
        Err(Error::Request(format!(
            "{file} has several columns named {by:?}; choose one by its number, as in --by {first} or --by {second}"
        )))
    }

    /// The error for a table in whose first `rows` no header was found.
    pub(crate) fn missing(file: &str, rows: &Rows, by: &str) -> Error {
        let filled = |row: &usize| rows.values(*row).filter(|name| !name.trim().is_empty()).count();
        // `max_by_key` takes the last of equals, and the first is wanted.
        let Some(widest) = (0..rows.len().min(SEARCHED_ROWS)).rev().max_by_key(filled).filter(|row| filled(row) > 0)
        else {
            return Error::Input(format!("{file} is empty; it needs a header, and keys below that"));
        };
        no_such_column(file, by, rows.lines[widest].number, rows.values(widest))
    }

    /// The index of the column with the keys.
    pub fn key_column(&self) -> usize {
        self.key_columns[0]
    }

    #[inline]
    pub(crate) fn role(&self, rows: &Rows, row: usize) -> Role {
        match rows.lines[row].number {
            number if number == self.number => Role::Header,
            number if number < self.number || rows.cells.range(row).is_empty() => Role::Outside,
            _ => Role::Data,
        }
    }

    /// The index of each row of data, with the number of its line.
    pub fn data_rows(&self, rows: &Rows) -> impl Iterator<Item = (usize, u64)> {
        (0..rows.len()).filter(|&row| self.role(rows, row) == Role::Data).map(|row| (row, rows.lines[row].number))
    }

    /// Makes [`Self::keys`] give the cell of this column too.
    pub(crate) fn add_column(&mut self, file: &str, name: &str) -> Result<()> {
        match columns_named(&self.names, name).map(|(_, columns)| columns).as_deref() {
            Some(&[column]) => {
                self.key_columns.push(column);
                Ok(())
            }
            Some([first, ..]) => Err(Error::Request(format!(
                "{file} has several columns named {name:?}; choose one by its number, such as {}",
                first + 1
            ))),
            _ => Err(no_such_column(file, name, self.number, self.names.iter())),
        }
    }

    /// The key of each row of data, followed by its cells of any [further columns](crate::Sheet::add_column).
    pub fn keys<'r>(&self, rows: &'r Rows) -> Vec<Cow<'r, str>> {
        let mut keys = Vec::with_capacity(rows.len() * self.key_columns.len());
        for (row, _) in self.data_rows(rows) {
            keys.extend(self.key_columns.iter().map(|&column| match rows.cells.get(row).get(column) {
                Some(cell) if self.keeps_quotes => rows.slice(cell.start, cell.end).into(),
                Some(&cell) => rows.value(cell),
                None => Cow::default(),
            }));
        }
        keys
    }
}

/// The columns that a name fits best, and how [loosely](Header::looseness).
fn columns_named(names: &[String], wanted: &str) -> Option<(usize, Vec<usize>)> {
    let (position, folded) = (wanted.parse::<usize>().ok(), wanted.trim().to_lowercase());
    let columns = |is_it: &dyn Fn(&str) -> bool| Vec::from_iter((0..names.len()).filter(|&at| is_it(&names[at])));
    let by_looseness = [
        columns(&|name| name == wanted),
        columns(&|name| name.trim().to_lowercase() == folded),
        Vec::from_iter(position.filter(|at| (1..=names.len()).contains(at)).map(|at| at - 1)),
    ];
    by_looseness.into_iter().enumerate().find(|(_, columns)| !columns.is_empty())
}

fn no_such_column(file: &str, wanted: &str, row: u64, names: impl Iterator<Item = impl std::fmt::Debug>) -> Error {
    let names = Vec::from_iter(names.map(|name| format!("{name:?}"))).join(", ");
    Error::Request(format!("{file} has no column named {wanted:?}; its row {row} has {}", shortened(&names, 500)))
}
