//! A sorted multimap from 64-bit keys to short byte strings, many to a blob.

use std::ops::Range;
use std::path::Path;

use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};
use wikimill_disk::{BlobTable, BlobWriter, IoContext, Malformed, Result};

use super::rows::RowSorter;
use super::{TableFile, WorkDirectory};

/// A trade-off: a look-up scans half a block on average, and each block costs 16 bytes in the directory.
const BLOCK_BYTES: usize = 256;

/// Entries encoded in memory, so that every core can encode its own range of keys.
#[derive(Default)]
pub struct BlockBuffer {
    bytes: Vec<u8>,
    /// The first key and the offset of each block.
    starts: Vec<(u64, usize)>,
    previous: u64,
}

impl BlockBuffer {
    /// Keys must not descend.
    #[inline]
    pub fn push(&mut self, key: u64, value: &[u8]) {
        if self.starts.last().is_none_or(|&(_, start)| self.bytes.len() - start + value.len() > BLOCK_BYTES) {
            self.starts.push((key, self.bytes.len()));
            self.previous = key;
        }
        put_varint(&mut self.bytes, key - self.previous);
        put_prefixed(&mut self.bytes, value);
        self.previous = key;
    }

    pub fn write_to(&self, writer: &mut BlobWriter) -> Result<()> {
        let ends = self.starts.iter().skip(1).map(|&(_, start)| start).chain([self.bytes.len()]);
        self.starts.iter().zip(ends).try_for_each(|(&(key, start), end)| writer.push(key, &self.bytes[start..end]))
    }
}

pub struct Blocks(pub BlobTable);

impl Blocks {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Visits every value of `key`.
    #[inline]
    pub fn find<'a>(&'a self, key: u64, mut visit: impl FnMut(&'a [u8]) -> Result<(), Malformed>) -> Result<()> {
        for index in self.0.lower_bound(key)?.saturating_sub(1)..self.0.count() {
            let mut current = self.0.key(index)?;
            if current > key {
                break;
            }
            let mut block = Cursor(self.0.get(index)?);
            while !block.is_empty() {
                let value = next_entry(&mut block, &mut current).at(self.path())?;
                if current > key {
                    return Ok(());
                } else if current == key {
                    visit(value).at(self.path())?;
                }
            }
        }
        Ok(())
    }

    /// Visits the keys within `range` in ascending order, each once for every value.
    pub fn keys_in(&self, range: Range<u64>, mut visit: impl FnMut(u64) -> Result<()>) -> Result<()> {
        let mut entries = Entries { next_block: self.0.lower_bound(range.start)?.saturating_sub(1), ..self.entries() };
        while let Some((key, _)) = entries.next()?.filter(|(key, _)| *key < range.end) {
            if key >= range.start {
                visit(key)?;
            }
        }
        Ok(())
    }

    pub fn last_key(&self) -> Result<Option<u64>> {
        let (mut entries, mut last) =
            (Entries { next_block: self.0.count().saturating_sub(1), ..self.entries() }, None);
        while let Some((key, _)) = entries.next()? {
            last = Some(key);
        }
        Ok(last)
    }

    /// Every entry, in order.
    pub fn entries(&self) -> Entries<'_> {
        Entries { blobs: &self.0, next_block: 0, block: Cursor(&[]), key: 0 }
    }
}

#[inline(always)]
fn next_entry<'a>(block: &mut Cursor<'a>, key: &mut u64) -> Result<&'a [u8], Malformed> {
    // The fast path for a key delta of one or two bytes and a length of one byte. It has no branch on the delta's size,
    // which is unpredictable.
    if let Some(&start) = block.0.first_chunk() {
        let word = u32::from_le_bytes(start);
        let is_long = word >> 7 & 1;
        let last_two = word >> (8 * is_long);
        if last_two & 0x8080 == 0 {
            *key = key.wrapping_add(u64::from(word & 0x7f | ((word >> 1 & 0x3f80) * is_long)));
            block.take(2 + is_long as usize)?;
            return block.take(last_two as usize >> 8 & 0x7f);
        }
    }
    *key = key.wrapping_add(block.varint()?);
    block.prefixed()
}

pub struct Entries<'a> {
    blobs: &'a BlobTable,
    next_block: u64,
    block: Cursor<'a>,
    key: u64,
}

impl<'a> Entries<'a> {
    pub fn next(&mut self) -> Result<Option<(u64, &'a [u8])>> {
        while self.block.is_empty() {
            if self.next_block == self.blobs.count() {
                return Ok(None);
            }
            (self.key, self.block) = (self.blobs.key(self.next_block)?, Cursor(self.blobs.get(self.next_block)?));
            self.next_block += 1;
        }
        let value = next_entry(&mut self.block, &mut self.key).at(self.blobs.path())?;
        Ok(Some((self.key, value)))
    }
}

/// Blocks whose values are 32-bit numbers: pages by title or item, and wikis by entity.
pub struct Lookup(pub Blocks);

impl Lookup {
    pub fn open(directory: &Path, file: &TableFile) -> Result<Self> {
        Ok(Self(Blocks(file.open(directory)?)))
    }

    /// Visits the numbers of `key` in ascending order.
    #[inline]
    pub fn find(&self, key: u64, mut visit: impl FnMut(u32)) -> Result<()> {
        self.0.find(key, |value| Cursor(value).number().map(&mut visit))
    }
}

/// Takes the pairs of a [`Lookup`] in any order.
pub struct LookupBuilder<'a>(RowSorter<'a>, &'a WorkDirectory);

impl<'a> LookupBuilder<'a> {
    pub fn new(work_directory: &'a WorkDirectory) -> Self {
        Self(RowSorter::new(work_directory, work_directory.resources.memory / 4, None), work_directory)
    }

    pub fn push(&mut self, key: u64, number: u32) -> Result<()> {
        self.0.extend(&[u128::from(key) << 64 | u128::from(number)])
    }

    pub fn finish(mut self, kind: &str) -> Result<TableFile> {
        let encode = |rows: &[u128]| {
            let (mut blocks, mut value) = (BlockBuffer::default(), Vec::new());
            for &row in rows {
                value.clear();
                put_varint(&mut value, row as u64);
                blocks.push((row >> 64) as u64, &value);
            }
            blocks
        };
        self.1.write(kind, |writer| self.0.next_pass(encode, |blocks| blocks.write_to(writer)))
    }
}
