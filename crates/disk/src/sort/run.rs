//! Sorted runs, in memory or spilled to a file of checksummed zstd blocks.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};
use zstd::bulk::{Compressor, Decompressor};

use crate::bytes::{Cursor, put_prefixed};
use crate::{IoContext, Result};

const BLOCK_BYTES: usize = 64 << 10;

/// The first 16 bytes of a record as a number, which decides most comparisons without touching the record.
#[inline]
pub(super) fn prefix_of(record: &[u8]) -> u128 {
    u128::from_be_bytes(record.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..record.len()].copy_from_slice(record);
        padded
    }))
}

#[derive(Clone, Copy)]
struct Entry {
    prefix: u64,
    start: u32,
    end: u32,
}

impl Entry {
    fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Default)]
pub(super) struct Buffer {
    arena: Vec<u8>,
    entries: Vec<Entry>,
}

impl Buffer {
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.arena.len() as u32;
        write(&mut self.arena);
        let end = u32::try_from(self.arena.len()).expect("a buffer spills long before 4 GiB");
        self.entries.push(Entry { prefix: 0, start, end });
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.arena.len() + self.entries.len() * size_of::<Entry>()
    }

    /// Sorts by eight bytes at a time, going deeper only where records tie.
    fn sort(&mut self) {
        let arena = &self.arena;
        let mut ties = vec![(0..self.entries.len(), 0)];
        while let Some((range, depth)) = ties.pop() {
            let tail = |entry: &Entry| arena[entry.span()].get(depth..).unwrap_or_default();
            let entries = &mut self.entries[range.clone()];
            entries.iter_mut().for_each(|entry| entry.prefix = (prefix_of(tail(entry)) >> 64) as u64);
            entries.sort_unstable_by_key(|entry| entry.prefix);
            let mut start = range.start;
            for tie in entries.chunk_by_mut(|a, b| a.prefix == b.prefix) {
                if tie.len() > 8 && tie.iter().all(|entry| tail(entry).len() >= 8) {
                    ties.push((start..start + tie.len(), depth + 8));
                } else if tie.len() > 1 {
                    tie.sort_unstable_by(|a, b| tail(a).cmp(tail(b)));
                }
                start += tie.len();
            }
        }
    }

    fn sort_distinct(&mut self) {
        self.sort();
        let arena = &self.arena;
        self.entries.dedup_by(|a, b| a.prefix == b.prefix && arena[a.span()] == arena[b.span()]);
    }

    /// Sorts the records and copies them into that order, so that the single merging thread reads memory in sequence.
    pub fn into_run(mut self) -> Run {
        self.sort_distinct();
        let mut block = Vec::with_capacity(self.arena.len() + 2 * self.entries.len());
        self.entries.iter().for_each(|entry| put_prefixed(&mut block, &self.arena[entry.span()]));
        Run::Memory(block)
    }

    /// Empties the buffer into a file.
    pub fn spill(&mut self, scratch: &Path) -> Result<Run> {
        self.sort_distinct();
        let arena = &self.arena;
        let mut file = RunWriter::create(scratch).at(scratch)?;
        self.entries.drain(..).try_for_each(|entry| file.push(&arena[entry.span()])).at(scratch)?;
        self.arena.clear();
        file.finish().at(scratch)
    }
}

/// Sorted records. A spilled run keeps no file open until it is merged.
pub(super) enum Run {
    Memory(Vec<u8>),
    File(TempPath),
}

pub(super) struct RunWriter {
    file: NamedTempFile,
    block: Vec<u8>,
    compressor: Compressor<'static>,
}

impl RunWriter {
    pub fn create(scratch: &Path) -> io::Result<Self> {
        let mut compressor = Compressor::new(-1)?;
        compressor.include_checksum(true)?;
        Ok(Self { file: NamedTempFile::with_prefix_in("run-", scratch)?, block: Vec::new(), compressor })
    }

    pub fn push(&mut self, record: &[u8]) -> io::Result<()> {
        put_prefixed(&mut self.block, record);
        if self.block.len() >= BLOCK_BYTES { self.write_block() } else { Ok(()) }
    }

    fn write_block(&mut self) -> io::Result<()> {
        let packed = self.compressor.compress(&self.block)?;
        self.file.write_all([packed.len() as u32, self.block.len() as u32].map(u32::to_le_bytes).as_flattened())?;
        self.block.clear();
        self.file.write_all(&packed)
    }

    /// Ends the run with an empty block, so that a truncated file is noticed.
    pub fn finish(mut self) -> io::Result<Run> {
        if !self.block.is_empty() {
            self.write_block()?;
        }
        self.write_block()?;
        Ok(Run::File(self.file.into_temp_path()))
    }
}

pub(super) struct RunReader {
    /// Where further blocks come from.
    file: Option<(File, TempPath)>,
    bytes: Vec<u8>,
    current: Range<usize>,
}

impl RunReader {
    pub fn open(run: Run) -> Result<Self> {
        let (file, bytes) = match run {
            Run::Memory(block) => (None, block),
            Run::File(path) => (Some((File::open(&path).at(&path)?, path)), Vec::new()),
        };
        Ok(Self { file, bytes, current: 0..0 })
    }

    #[inline]
    pub fn record(&self) -> &[u8] {
        &self.bytes[self.current.clone()]
    }

    /// Moves to the next record, if there is one.
    #[inline]
    pub fn advance(&mut self, decompressor: &mut Decompressor<'static>) -> Result<bool> {
        if self.current.end == self.bytes.len() {
            let Some((file, path)) = &mut self.file else { return Ok(false) };
            self.bytes = read_block(file, decompressor).at(path)?;
            self.current = 0..0;
            if self.bytes.is_empty() {
                return Ok(false);
            }
        }
        let mut rest = Cursor(&self.bytes[self.current.end..]);
        let length = rest.prefixed().expect("blocks are checksummed").len();
        let end = self.bytes.len() - rest.0.len();
        self.current = end - length..end;
        Ok(true)
    }
}

fn read_block(file: &mut File, decompressor: &mut Decompressor<'static>) -> io::Result<Vec<u8>> {
    let mut lengths = [[0; 4]; 2];
    file.read_exact(lengths.as_flattened_mut())?;
    let [packed_length, length] = lengths.map(|length| u32::from_le_bytes(length) as usize);
    let mut packed = vec![0; packed_length];
    file.read_exact(&mut packed)?;
    decompressor.decompress(&packed, length)
}
