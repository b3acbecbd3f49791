//! Vectorised search for bzip2's 48-bit markers, which may start at any bit.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

pub const MAGIC_BITS: u64 = 48;
/// The input is searched in windows of this size, for all eight bit shifts, so that a near match ends the search early.
const SWEEP_BYTES: usize = 8 << 10;

pub static BLOCK: LazyLock<Magic> = LazyLock::new(|| Magic::new(0x3141_5926_5359));
pub static END: LazyLock<Magic> = LazyLock::new(|| Magic::new(0x1772_4538_5090));

pub struct Magic {
    pub value: u64,
    /// For each shift, the five whole bytes that follow the byte in which the magic starts.
    middles: [Finder<'static>; 8],
}

impl Magic {
    fn new(value: u64) -> Self {
        let middle = |shift: usize| Finder::new(&(value << (16 - shift)).to_be_bytes()[1..6]).into_owned();
        Self { value, middles: std::array::from_fn(middle) }
    }

    /// The first position in the range `bits` at which the marker starts.
    pub fn find(&self, bytes: &[u8], bits: Range<u64>) -> Option<u64> {
        let end = (bits.end.div_ceil(8) as usize).min(bytes.len());
        (bits.start as usize / 8..end).step_by(SWEEP_BYTES).find_map(|start| {
            let sweep = &bytes[start + 1..((start + SWEEP_BYTES).min(end) + 5).min(bytes.len())];
            let first_at_shift = |(finder, shift): (&Finder, u64)| {
                let mut starts = finder.find_iter(sweep).map(|at| (start + at) as u64 * 8 + shift);
                starts.find(|bit| bits.contains(bit) && bits_at(bytes, *bit, MAGIC_BITS) == Some(self.value))
            };
            self.middles.iter().zip(0..).filter_map(first_at_shift).min()
        })
    }
}

/// Reads `count` bits, at most 56, with the most significant first. `None` if `bytes` ends too early.
pub fn bits_at(bytes: &[u8], bit: u64, count: u64) -> Option<u64> {
    let end = bit + count;
    let word =
        bytes.get(bit as usize / 8..end.div_ceil(8) as usize)?.iter().fold(0, |word, &b| word << 8 | u64::from(b));
    Some(word >> (end.next_multiple_of(8) - end) & ((1 << count) - 1))
}
