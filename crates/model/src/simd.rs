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
                let mut other = marked.clone();
                other[at] = b'y';
                assert!(!starts_with::<4>(&marked, &other));
            }
        }
    }
}
