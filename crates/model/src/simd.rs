//! Comparing and searching strings the length of an IRI.
//!
//! At that length a call to `memcmp` or `memchr` costs more than the work, so these are inlined, use the 16-byte
//! vectors that every supported CPU has, and do not branch on the exact length.

use wide::u8x16;

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(bytes[at..].first_chunk().copied().unwrap_or_default())
}

/// Whether `text` starts with `prefix`. It is quickest for a prefix of 16 to `16 * VECTORS` bytes.
#[inline(always)]
pub fn starts_with<const VECTORS: usize>(text: &[u8], prefix: &[u8]) -> bool {
    let Some(start) = text.get(..prefix.len()) else { return false };
    if !(16..=16 * VECTORS).contains(&prefix.len()) {
        return start == prefix;
    }
    let same = (0..VECTORS)
        .map(|vector| (16 * vector).min(prefix.len() - 16))
        .map(|at| load(start, at).simd_eq(load(prefix, at)));
    same.fold(u8x16::splat(0xff), |all, same| all & same).to_bitmask() == 0xffff
}

/// The index of the first byte of `text` that is one of the two or three `wanted` bytes.
#[inline(always)]
pub fn find_any<const N: usize>(wanted: [u8; N], text: &[u8]) -> Option<usize> {
    const { assert!(N == 2 || N == 3) };
    let (windows, _) = text.as_chunks::<64>();
    let mut searched = 0;
    for window in windows.iter().take(2) {
        let found = (0..4).fold(0, |found, vector| {
            let bytes = load(window, 16 * vector);
            let same = wanted.iter().fold(u8x16::ZERO, |same, &byte| same | bytes.simd_eq(u8x16::splat(byte)));
            found | u64::from(same.to_bitmask()) << (16 * vector)
        });
        if found != 0 {
            return Some(searched + found.trailing_zeros() as usize);
        }
        searched += 64;
    }
    memchr::memchr3(wanted[0], wanted[1], wanted[N - 1], &text[searched..]).map(|at| searched + at)
}

/// The index of each `wanted` byte in a text that has many. `memchr` would start anew after each.
pub struct Positions<'a> {
    wanted: u8,
    text: &'a [u8],
    /// Where the window ends whose remaining matches are the bits of `found`.
    end: usize,
    found: u64,
}

impl<'a> Positions<'a> {
    #[inline]
    pub fn of(wanted: u8, text: &'a [u8]) -> Self {
        Self { wanted, text, end: 0, found: 0 }
    }

    #[inline(always)]
    fn matches_in(&self, window: &[u8; 64]) -> u64 {
        let matches = |vector: usize| load(window, 16 * vector).simd_eq(u8x16::splat(self.wanted)).to_bitmask();
        (0..4).fold(0, |found, vector| found | u64::from(matches(vector)) << (16 * vector))
    }
}

impl Iterator for Positions<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let rest = self.text.get(self.end..).filter(|rest| !rest.is_empty())?;
            self.found = match (rest.first_chunk(), self.text.last_chunk()) {
                (Some(window), _) => self.matches_in(window),
                (None, Some(last)) => self.matches_in(last) >> (64 - rest.len()),
                _ => rest.iter().rev().fold(0, |found, &byte| found << 1 | u64::from(byte == self.wanted)),
            };
            self.end += 64;
        }
        let at = self.end - 64 + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for length in 0..200 {
            let plain = vec![b'x'; length];
            assert!(starts_with::<4>(&plain, &plain) && find_any([b'>', b'\n'], &plain).is_none());
            assert!(!starts_with::<4>(&plain, &vec![b'x'; length + 1]));
            for at in 0..length {
                let mut marked = plain.clone();
                marked[length - 1] = b'>';
                marked[at] = b'\n';
                assert_eq!(find_any([b'>', b'\n'], &marked), Some(at));
                marked[at / 2] = b'\n';
                assert!(Positions::of(b'\n', &marked).eq((0..length).filter(|&at| marked[at] == b'\n')));
                let mut other = marked.clone();
                other[at] = b'y';
                assert!(!starts_with::<4>(&marked, &other));
            }
        }
    }
}
