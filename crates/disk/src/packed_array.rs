//! A bit-packed array of numbers with constant-time access.

use std::ops::Range;
use std::path::Path;

use crate::blobs::partition_point;
use crate::bytes::prefetch;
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
        let Some(&base) = self.block.iter().min() else { return Ok(()) };
        let bits = self.block.iter().fold(0, |bits, value| bits | (value - base));
        let shift = bits.trailing_zeros() % 64;
        let width = 64 - (bits >> shift).leading_zeros();
        self.packed.clear();
        self.packed.extend([width as u8, shift as u8]);
        let (mut pending, mut pending_bits) = (0u128, 0);
        for value in self.block.drain(..) {
            pending |= u128::from((value - base) >> shift) << pending_bits;
            pending_bits += width;
            if pending_bits >= 64 {
                self.packed.extend_from_slice(&(pending as u64).to_le_bytes());
                pending >>= 64;
                pending_bits -= 64;
            }
        }
        self.packed.extend_from_slice(&pending.to_le_bytes()[..pending_bits.div_ceil(8) as usize]);
        self.blobs.push(base, &self.packed)
    }

    pub fn finish(mut self) -> Result<FileDigest> {
        self.write_block()?;
        self.blobs.finish_with(self.count)
    }
}

/// A mapped array of `u64`, each stored in as few bits as its neighbours allow.
pub struct PackedArray(BlobTable);

struct Block<'a> {
    base: u64,
    width: usize,
    shift: u8,
    packed: &'a [u8],
}

impl Block<'_> {
    #[inline]
    fn get(&self, index: usize) -> u64 {
        let bit = index * self.width;
        let rest = self.packed.get(bit / 8..).unwrap_or_default();
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        self.base
            .wrapping_add(((u128::from_le_bytes(window) >> (bit % 8) & ((1 << self.width) - 1)) as u64) << self.shift)
    }

    /// The index of the first value in `range` that is at least `value`, or `range.end`. The values must ascend.
    #[inline]
    fn lower_bound(&self, range: Range<u64>, value: u64) -> Result<u64> {
        let [start, end] = [range.start, range.end].map(|index| index as usize * self.width / 8);
        prefetch(self.packed.get(start..end).unwrap_or_default());
        partition_point(range, |at| Ok(self.get(at as usize) < value))
    }
}

impl PackedArray {
    pub fn open(path: &Path, digest: FileDigest) -> Result<Self> {
        let blobs = BlobTable::open(path, digest)?;
        if blobs.items().div_ceil(BLOCK as u64) != blobs.count() {
            return Err(Error::damaged(path, "its blocks do not match its length"));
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
    fn block(&self, index: u64) -> Result<Block<'_>> {
        self.0.get_keyed(index).and_then(|(base, blob)| self.parse(base, blob))
    }

    #[inline]
    fn parse<'a>(&self, base: u64, blob: &'a [u8]) -> Result<Block<'a>> {
        match blob {
            [width @ 0..=64, shift @ 0..64, packed @ ..] => {
                Ok(Block { base, width: usize::from(*width), shift: *shift, packed })
            }
            _ => Err(Error::damaged(self.0.path(), "a block has no valid width")),
        }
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
