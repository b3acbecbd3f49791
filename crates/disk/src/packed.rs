//! A few numbers, each stored as its distance from the least in as few bits as the greatest needs.

use crate::bytes::{Cursor, put_varint};
use crate::error::Malformed;

/// Appends width, shift and bits, and returns the least value, which the reader must be given too.
pub(crate) fn pack(values: &[u64], out: &mut Vec<u8>) -> u64 {
    let base = values.iter().copied().min().unwrap_or(0);
    let bits = values.iter().fold(0, |bits, value| bits | (value - base));
    let shift = bits.trailing_zeros() % 64;
    let width = 64 - (bits >> shift).leading_zeros();
    out.extend([width as u8, shift as u8]);
    let (mut pending, mut pending_bits) = (0u128, 0);
    for value in if width == 0 { &[] } else { values } {
        pending |= u128::from((value - base) >> shift) << pending_bits;
        pending_bits += width;
        if pending_bits >= 64 {
            out.extend_from_slice(&(pending as u64).to_le_bytes());
            pending >>= 64;
            pending_bits -= 64;
        }
    }
    out.extend_from_slice(&pending.to_le_bytes()[..pending_bits.div_ceil(8) as usize]);
    base
}

/// Appends numbers as [`Packed::take`] reads them. Their count is not written.
pub fn put_packed(out: &mut Vec<u8>, values: &[u64]) {
    put_varint(out, values.iter().copied().min().unwrap_or(0));
    pack(values, out);
}

/// Packed numbers, any of which can be read in constant time.
#[derive(Clone, Copy, Default)]
pub struct Packed<'a> {
    pub(crate) base: u64,
    pub(crate) width: usize,
    pub(crate) shift: u8,
    mask: u64,
    /// The numbers' bits, and whatever follows them, which saves padding the last ones.
    pub(crate) bits: &'a [u8],
}

impl<'a> Packed<'a> {
    #[inline]
    pub(crate) fn parse(base: u64, bytes: &'a [u8]) -> Result<Self, Malformed> {
        match bytes {
            [width @ 0..=64, shift @ 0..64, bits @ ..] => {
                // Reading a constant then never takes the slow way for the last bytes.
                let bits = if *width == 0 { &[0; 8] } else { bits };
                Ok(Self { base, width: usize::from(*width), shift: *shift, mask: ((1u128 << width) - 1) as u64, bits })
            }
            _ => Err(Malformed),
        }
    }

    /// Reads `count` numbers that [`put_packed`] wrote.
    #[inline]
    pub fn take(bytes: &mut Cursor<'a>, count: usize) -> Result<Self, Malformed> {
        let packed = Self::parse(bytes.varint()?, bytes.0)?;
        bytes.take(2 + count.checked_mul(packed.width).ok_or(Malformed)?.div_ceil(8))?;
        Ok(packed)
    }

    /// The one value that all its numbers have, if they are equal.
    #[inline]
    pub fn constant(&self) -> Option<u64> {
        (self.width == 0).then_some(self.base)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        self.base.wrapping_add((self.window(index * self.width) & self.mask) << self.shift)
    }

    /// The bits from `bit` on: at least 56, and at least a number's.
    #[inline(always)]
    fn window(&self, bit: usize) -> u64 {
        match self.bits.get(bit / 8..).and_then(<[u8]>::first_chunk) {
            Some(&window) if self.width <= 56 => u64::from_le_bytes(window) >> (bit % 8),
            _ => self.wide_or_last(bit),
        }
    }

    fn wide_or_last(&self, bit: usize) -> u64 {
        let (rest, mut window) = (self.bits.get(bit / 8..).unwrap_or_default(), [0; 16]);
        let length = rest.len().min(16);
        window[..length].copy_from_slice(&rest[..length]);
        (u128::from_le_bytes(window) >> (bit % 8)) as u64
    }

    /// Replaces `sums` by `start` and the running totals after it, one for each of the first `count` numbers.
    #[inline]
    pub fn running_totals(&self, count: usize, start: u32, sums: &mut Vec<u32>) {
        if let Some(step) = self.constant() {
            sums.clear();
            return sums.extend((0..count as u32 + 1).map(|index| start.wrapping_add(index.wrapping_mul(step as u32))));
        }
        if self.width <= 8 && self.shift == 0 {
            sums.resize(count.next_multiple_of(8) + 1, 0);
            sums[0] = start;
            let add_up = [
                Self::add_up::<1>,
                Self::add_up::<2>,
                Self::add_up::<3>,
                Self::add_up::<4>,
                Self::add_up::<5>,
                Self::add_up::<6>,
                Self::add_up::<7>,
                Self::add_up::<8>,
            ];
            add_up[self.width - 1](self, start, sums[1..].as_chunks_mut().0);
            return sums.truncate(count + 1);
        }
        sums.resize(count + 1, 0);
        sums[0] = start;
        // One load yields several narrow numbers.
        let (mut total, at_once) = (start, (56 / self.width).max(1));
        for (index, sums) in sums[1..].chunks_mut(at_once).enumerate() {
            let bit = index * at_once * self.width;
            let mut window = self.window(bit);
            for sum in sums {
                total = total.wrapping_add(self.base.wrapping_add((window & self.mask) << self.shift) as u32);
                (*sum, window) = (total, window.wrapping_shr(self.width as u32));
            }
        }
    }

    /// Eight numbers take whole bytes, and with a constant width they take no loop.
    fn add_up<const WIDTH: usize>(&self, mut total: u32, sums: &mut [[u32; 8]]) {
        for (index, sums) in sums.iter_mut().enumerate() {
            let window = self.window(index * 8 * WIDTH);
            for (at, sum) in sums.iter_mut().enumerate() {
                let number = (window >> (at * WIDTH)) as u32 & ((1 << WIDTH) - 1);
                total = total.wrapping_add(number.wrapping_add(self.base as u32));
                *sum = total;
            }
        }
    }
}
