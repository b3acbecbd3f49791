//! Gathers the pages of batches into row groups, and decides where a file ends.
//!
//! Neither depends on the resources, so the files do not.

use parquet::column::writer::ColumnCloseResult;

use super::chunk::{Chunk, LONGEST_BOUND, Pages};
use super::page::{Compressor, Page};
use super::schema::Leaf;
use crate::Result;

/// A row group ends with the batch that passes one of these. Readers share out work by groups.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_BYTES: usize = 32 << 20;

/// Each group adds to a footer that stays in memory. So after this many, the rows of a group double, up to three times.
const GROUPS_OF_ONE_SIZE: usize = 64;

/// The most that a column adds to the footer for each group, besides its name.
const CHUNK_ENTRY_BYTES: usize = 128 + 2 * LONGEST_BOUND;

pub struct Group {
    pub chunks: Vec<(Pages, ColumnCloseResult)>,
    /// The file before it is full.
    pub starts_file: bool,
}

pub struct Grouper<'a> {
    leaves: &'a [Leaf],
    compressor: Compressor,
    chunks: Vec<Chunk>,
    rows: usize,
    groups: usize,
    /// What a file may take for its groups and their entries in the footer.
    file_room: usize,
    entry_bytes: usize,
    /// How much of that the finished groups of this file take.
    file_bytes: usize,
    starts_file: bool,
}

impl<'a> Grouper<'a> {
    pub fn new(leaves: &'a [Leaf], file_room: usize) -> Result<Self> {
        Ok(Self {
            leaves,
            compressor: Compressor::new()?,
            chunks: leaves.iter().map(|_| Chunk::default()).collect(),
            rows: 0,
            groups: 0,
            file_room,
            entry_bytes: leaves.iter().map(|leaf| CHUNK_ENTRY_BYTES + leaf.column.path().string().len()).sum(),
            file_bytes: 0,
            starts_file: false,
        })
    }

    /// Takes a page for each column, and gives `write` the groups that are then complete.
    pub fn push(&mut self, rows: usize, pages: Vec<Page>, write: &mut impl FnMut(Group) -> Result<()>) -> Result<()> {
        let added = self.entry_bytes + pages.iter().map(Page::most_bytes).sum::<usize>();
        if self.file_bytes + self.open_bytes() + added > self.file_room {
            self.end_group(write)?;
            // Dictionaries shrink when their group ends, which may have left room.
            if self.file_bytes > 0 && self.file_bytes + added > self.file_room {
                (self.file_bytes, self.starts_file) = (0, true);
            }
        }
        for (chunk, page) in self.chunks.iter_mut().zip(pages) {
            chunk.push(page, &mut self.compressor)?;
        }
        self.rows += rows;
        let most_rows = GROUP_ROWS << (self.groups / GROUPS_OF_ONE_SIZE).min(3);
        if self.rows >= most_rows || self.open_bytes() >= GROUP_BYTES { self.end_group(write) } else { Ok(()) }
    }

    fn open_bytes(&self) -> usize {
        self.chunks.iter().map(Chunk::most_bytes).sum()
    }

    /// Does nothing if no rows wait.
    pub fn end_group(&mut self, write: &mut impl FnMut(Group) -> Result<()>) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        if rows == 0 {
            return Ok(());
        }
        let finish = |(chunk, leaf)| Chunk::finish(std::mem::take(chunk), leaf, rows, &mut self.compressor);
        let chunks = self.chunks.iter_mut().zip(self.leaves).map(finish).collect::<Result<Vec<_>>>()?;
        self.groups += 1;
        self.file_bytes += self.entry_bytes + chunks.iter().map(|(pages, _)| pages.bytes).sum::<usize>();
        write(Group { chunks, starts_file: std::mem::take(&mut self.starts_file) })
    }
}
