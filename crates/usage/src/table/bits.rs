//! Bit strings, least significant bit first, and the exponential Golomb code.

use wikimill_disk::Malformed;

/// The most bits read at once. An unaligned 64-bit load always holds this many.
const MAX_WIDTH: u32 = 56;

pub struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, count: 0 }
    }

    /// `value` must fit `width` bits.
    #[inline]
    pub fn put(&mut self, value: u64, width: u32) {
        self.pending |= value << self.count;
        self.count += width;
        if self.count >= 64 {
            self.out.extend_from_slice(&self.pending.to_le_bytes());
            self.count -= 64;
            self.pending = value >> (width - self.count);
        }
    }

    /// Writes an exponential Golomb code. It takes `order + 1` bits for a value below `2^order`, and two more for each
    /// doubling.
    #[inline]
    pub fn golomb(&mut self, value: u64, order: u32) {
        let shifted = value + (1 << order);
        let width = shifted.ilog2();
        self.put(1 << (width - order), width - order + 1);
        self.put(shifted - (1 << width), width);
    }

    pub fn finish(self) {
        let length = self.out.len() + self.count.div_ceil(8) as usize;
        self.out.extend_from_slice(&self.pending.to_le_bytes());
        self.out.truncate(length);
    }
}

/// Reads zeros past the end of its bytes. Those are no valid Golomb code, so truncated input gives an error.
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    #[inline]
    fn window(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match (rest.first_chunk(), self.bytes.last_chunk()) {
            (Some(word), _) => u64::from_le_bytes(*word),
            (None, Some(last)) => u64::from_le_bytes(*last).unbounded_shr(64 - 8 * rest.len() as u32),
            (None, None) => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline]
    pub fn take(&mut self, width: u32) -> u64 {
        let value = self.window() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline]
    pub fn golomb(&mut self, order: u32) -> Result<u64, Malformed> {
        let window = self.window();
        let zeros = window.trailing_zeros();
        let width = zeros + order;
        if width > MAX_WIDTH {
            return Err(Malformed);
        }
        self.position += zeros as usize + 1;
        let low = if zeros + width < MAX_WIDTH {
            self.position += width as usize;
            window >> (zeros + 1) & ((1 << width) - 1)
        } else {
            self.take(width)
        };
        Ok((1 << width | low) - (1 << order))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_mix_of_fields_reads_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..300 {
            let fields: Vec<_> =
                (0..count % 20).map(|_| (random.u64(..) >> random.u32(9..64), random.u32(..33))).collect();
            let mut bytes = Vec::new();
            let mut writer = BitWriter::new(&mut bytes);
            for &(value, order) in &fields {
                writer.golomb(value, order);
                writer.put(value & ((1 << order) - 1), order);
            }
            writer.finish();
            let mut reader = BitReader::new(&bytes);
            for (value, order) in fields {
                assert_eq!((reader.golomb(order), reader.take(order)), (Ok(value), value & ((1 << order) - 1)));
            }
            assert_eq!(reader.golomb(0), Err(Malformed));
        }
    }
}
