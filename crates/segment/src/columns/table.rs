//! The files of the columns, and where each column is in them.

use std::ops::Range;

use wikimill_disk::BlobTable;

use super::block::MAX_ROWS;
use super::reverse::ReverseIndex;
use super::row::ColumnName;
use crate::error::Result;
use crate::manifest::Table;
use crate::read::Files;

/// Columns of terms are numbered by their place in [`Manifest::term_columns`](crate::Manifest::term_columns), and those of properties follow.
pub const MAX_LANGUAGES: u32 = 1 << 16;

/// `None` for a property whose number is too large to have a column.
pub fn property_column(property: u32) -> Option<u32> {
    property.checked_add(MAX_LANGUAGES)
}

/// A block's key in its table.
pub fn block_key(column: u32, first_ordinal: u32) -> u64 {
    u64::from(column) << 32 | u64::from(first_ordinal)
}

pub struct Columns {
    pub(crate) blocks: BlobTable,
    pub(crate) symbols: BlobTable,
    pub reverse: ReverseIndex,
    languages: Vec<String>,
}

/// How much a column holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct ColumnSize {
    pub most_rows: u64,
    pub bytes: u64,
}

impl Columns {
    /// `None` if the segment has only pages.
    pub(crate) fn open(files: &Files) -> Result<Option<Self>> {
        let manifest = &files.manifest;
        let blobs = |table| files.blobs(table);
        if !manifest.has_columns() {
            return Ok(None);
        }
        let (blocks, symbols, reverse) = (blobs(Table::Columns)?, blobs(Table::ColumnSymbols)?, blobs(Table::Reverse)?);
        Ok(Some(Self { blocks, symbols, reverse: ReverseIndex(reverse), languages: manifest.term_columns.clone() }))
    }

    pub(crate) fn name_of(&self, column: u32) -> Option<ColumnName<'_>> {
        match column.checked_sub(MAX_LANGUAGES) {
            Some(property) => Some(ColumnName::Property(property)),
            None => self.languages.get(column as usize).map(|language| ColumnName::Terms(language)),
        }
    }

    /// The column's number, and the numbers of its blocks.
    pub(crate) fn find(&self, name: ColumnName<'_>) -> Result<(u32, Range<u64>)> {
        let column = match name {
            ColumnName::Terms(tag) => {
                self.languages.binary_search_by(|other| other.as_str().cmp(tag)).ok().map(|at| at as u32)
            }
            ColumnName::Property(property) => property_column(property),
        };
        let Some(column) = column else { return Ok((0, 0..0)) };
        let end = self.blocks.floor(block_key(column, u32::MAX))?.map_or(0, |last| last + 1);
        Ok((column, self.blocks.lower_bound(block_key(column, 0))?.min(end)..end))
    }

    pub fn size_of(&self, name: ColumnName<'_>) -> Result<ColumnSize> {
        let (_, blocks) = self.find(name)?;
        Ok(ColumnSize {
            most_rows: (blocks.end - blocks.start) * MAX_ROWS as u64,
            bytes: self.blocks.bytes_of(blocks)?,
        })
    }
}
