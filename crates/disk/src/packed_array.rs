//! A bit-packed array of numbers with constant-time access.

use std::ops::Range;
use std::path::Path;

use crate::blobs::partition_point;
use crate::bytes::prefetch;
use crate::packed::{Packed, pack};
use crate::{BlobTable, BlobWriter, Error, FileDigest, Result};

/// Each block costs 18 bytes; longer blocks span a wider range of values and need more bits for each.
const BLOCK: usize = 128;

/// Writes a [`PackedArray`] in constant memory.
pub struct PackedArrayWriter {
    blobs: BlobWriter,
    block: Vec<u64>,
    packed: Vec<u8>,
    count: u64,
}

impl PackedArrayWriter {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { blobs: BlobWriter::create(path)?, block: Vec::new(), packed: Vec::new(), count: 0 })
    }

    /// How many values were pushed.
    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    pub fn push(&mut self, value: u64) -> Result<()> {
        self.block.push(value);
        self.count += 1;
        if self.block.len() == BLOCK { self.write_block() } else { Ok(()) }
    }

    fn write_block(&mut self) -> Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        self.packed.clear();
        let base = pack(&self.block, &mut self.packed);
        self.block.clear();
        self.blobs.push(base, &self.packed)
    }

    pub fn finish(mut self) -> Result<FileDigest> {
        self.write_block()?;
        self.blobs.finish_with(self.count)
    }
}

/// A mapped array of `u64`, each stored in as few bits as its neighbours allow.
pub struct PackedArray(BlobTable);

impl Packed<'_> {
    /// The index of the first value in `range` that is at least `value`, or `range.end`. The values must ascend.
    #[inline]
    fn lower_bound(&self, range: Range<u64>, value: u64) -> Result<u64> {
        let [start, end] = [range.start, range.end].map(|index| index as usize * self.width / 8);
        prefetch(self.bits.get(start..end).unwrap_or_default());
        partition_point(range, |at| Ok(self.get(at as usize) < value))
    }
}

impl PackedArray {
    pub fn open(path: &Path, digest: FileDigest) -> Result<Self> {
        Self::of(BlobTable::open(path, digest)?)
    }

    pub fn of(blobs: BlobTable) -> Result<Self> {
        if blobs.items().div_ceil(BLOCK as u64) != blobs.count() {
            return Err(Error::damaged(blobs.path(), "its blocks do not match its length"));
        }
        Ok(Self(blobs))
    }

    /// The file underneath, for its path and for verifying it.
    pub fn blobs(&self) -> &BlobTable {
        &self.0
    }

    pub fn count(&self) -> u64 {
        self.0.items()
    }

    #[inline]
    fn block(&self, index: u64) -> Result<Packed<'_>> {
        self.0.get_keyed(index).and_then(|(base, blob)| self.parse(base, blob))
    }

    #[inline]
    fn parse<'a>(&self, base: u64, blob: &'a [u8]) -> Result<Packed<'a>> {
        Packed::parse(base, blob).map_err(|_| Error::damaged(self.0.path(), "a block has no valid width"))
    }

    /// For reading many values that lie near each other.
    pub fn cursor(&self) -> ArrayCursor<'_> {
        ArrayCursor { array: self, block: Packed::default(), indexes: 0..0, values: 0..0, next: 0 }
    }

    #[inline]
    pub fn get(&self, index: u64) -> Result<u64> {
        if index >= self.count() {
            return Err(Error::damaged(self.0.path(), "something refers to a value past its end"));
        }
        let (base, blob) = self.0.get_keyed(index / BLOCK as u64)?;
        // Estimate the value's position from the blob's length, so that it loads in parallel with the block's header.
        prefetch(
            blob.get(index as usize % BLOCK * blob.len() / BLOCK..).map_or(&[], |rest| &rest[..rest.len().min(1)]),
        );
        Ok(self.parse(base, blob)?.get(index as usize % BLOCK))
    }

    /// Starts loading the value at `index` and the next few.
    #[inline]
    pub fn prefetch(&self, index: u64) {
        if let Ok(blob) = self.0.get(index.min(self.count().saturating_sub(1)) / BLOCK as u64) {
            let rest = &blob[index as usize % BLOCK * blob.len() / BLOCK..];
            prefetch(&blob[..blob.len().min(1)]);
            prefetch(&rest[..rest.len().min(65)]);
        }
    }

    /// Calls `visit(index, value)` for each value in `range` that is at least `least`. `visit` returns the new `least`.
    /// Blocks whose bit width allows no such value are skipped.
    pub fn visit_at_least(
        &self,
        range: Range<u64>,
        mut least: u64,
        mut visit: impl FnMut(u64, u64) -> u64,
    ) -> Result<()> {
        for number in range.start / BLOCK as u64..range.end.div_ceil(BLOCK as u64) {
            let (block, first) = (self.block(number)?, number * BLOCK as u64);
            if u128::from(block.base) + (((1u128 << block.width) - 1) << block.shift) < u128::from(least) {
                continue;
            }
            for index in first.max(range.start)..range.end.min(first + BLOCK as u64) {
                let value = block.get((index - first) as usize);
                if value >= least {
                    least = visit(index, value);
                }
            }
        }
        Ok(())
    }

    /// How many values are below `value`. The array must ascend.
    pub fn lower_bound(&self, value: u64) -> Result<u64> {
        let Some(index) = self.0.lower_bound(value)?.checked_sub(1) else { return Ok(0) };
        let first = index * BLOCK as u64;
        Ok(first + self.block(index)?.lower_bound(0..(self.count() - first).min(BLOCK as u64), value)?)
    }

    /// The first value in `range` that is at least `least`. The values must ascend, and should span only a few blocks.
    #[inline]
    pub fn first_at_least(&self, range: Range<u64>, least: u64) -> Result<Option<u64>> {
        for number in range.start / BLOCK as u64..range.end.div_ceil(BLOCK as u64) {
            let (block, first) = (self.block(number)?, number * BLOCK as u64);
            let end = (range.end - first).min(BLOCK as u64);
            let index = block.lower_bound(range.start.saturating_sub(first)..end, least)?;
            if index < end {
                return Ok(Some(block.get(index as usize)));
            }
        }
        Ok(None)
    }

    /// The first index of `value`. The array must ascend.
    pub fn position(&self, value: u64) -> Result<Option<u64>> {
        let index = self.lower_bound(value)?;
        Ok((index < self.count() && self.get(index)? == value).then_some(index))
    }
}

/// Reads a [`PackedArray`], and keeps the block that it used last.
pub struct ArrayCursor<'a> {
    array: &'a PackedArray,
    block: Packed<'a>,
    indexes: Range<u64>,
    /// In an ascending array, from the block's first value to the next block's. Only [`Self::position`] sets it.
    values: Range<u64>,
    /// The place in the block after the value that was asked for last.
    next: u64,
}

impl ArrayCursor<'_> {
    fn load(&mut self, number: u64) -> Result<()> {
        let first = number.saturating_mul(BLOCK as u64);
        self.block = self.array.block(number)?;
        (self.indexes, self.values, self.next) = (first..self.array.count().min(first + BLOCK as u64), 0..0, 0);
        Ok(())
    }

    #[inline(always)]
    pub fn get(&mut self, index: u64) -> Result<u64> {
        if !self.indexes.contains(&index) {
            if index >= self.array.count() {
                return self.array.get(index);
            }
            self.load(index / BLOCK as u64)?;
        }
        Ok(self.block.get((index - self.indexes.start) as usize))
    }

    /// In a `range` that ascends, the first value that is at least `least`.
    #[inline]
    pub fn first_at_least(&mut self, range: Range<u64>, least: u64) -> Result<Option<u64>> {
        let index = partition_point(range.clone(), |index| Ok(self.get(index)? < least))?;
        (index < range.end).then(|| self.get(index)).transpose()
    }

    /// In an array that strictly ascends, the index of `value`. It is quickest for values that follow each other.
    #[inline(always)]
    pub fn position(&mut self, value: u64) -> Result<Option<u64>> {
        if !self.values.contains(&value) && !self.load_block_of(value)? {
            return Ok(None);
        }
        let length = self.indexes.end - self.indexes.start;
        let near = length.min(self.next + 6);
        let mut at = self.next;
        while at < near && self.block.get(at as usize) < value {
            at += 1;
        }
        let is_passed = |at: u64| at > 0 && self.block.get(at as usize - 1) >= value;
        if at >= near || self.block.get(at as usize) != value && is_passed(at) {
            at = partition_point(0..length, |at| Ok(self.block.get(at as usize) < value))?;
        }
        let is_there = at < length && self.block.get(at as usize) == value;
        self.next = at + u64::from(is_there);
        Ok(is_there.then_some(self.indexes.start + at))
    }

    /// Returns `false` if the array starts after `value`.
    fn load_block_of(&mut self, value: u64) -> Result<bool> {
        let blobs = &self.array.0;
        let number = if !self.values.is_empty() && value >= self.values.end && self.indexes.end < self.array.count() {
            blobs.floor_from(self.indexes.end / BLOCK as u64..blobs.count(), value)?
        } else {
            let Some(number) = blobs.floor(value)? else { return Ok(false) };
            number
        };
        self.load(number)?;
        self.values = self.block.base..if number + 1 < blobs.count() { blobs.key(number + 1)? } else { u64::MAX };
        Ok(true)
    }
}
