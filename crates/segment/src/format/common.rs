//! Descriptions that bots gave to many entities, stored once for all pages.
//!
//! They are a fifth of a dump's triples, and no page is long enough to compress them well on its own.

use wikimill_disk::{BlobTable, Malformed};
use wikimill_model::simd::Positions;

/// Ends each text. UTF-8 never holds it.
pub const TEXT_END: u8 = 0xff;

/// Starts a text that is only the number of a common one. UTF-8 never holds this either.
const COMMON_MARK: u8 = 0xfe;

pub const TEXTS_PER_BLOB: usize = 16;

/// A number takes three bytes of seven bits.
pub const MAX_COMMON_TEXTS: usize = 1 << 21;

/// Appends the number of a common text. Bots add descriptions in fixed sets, so it is often the `expected` one, and
/// then left out.
pub fn put_common(out: &mut Vec<u8>, number: u32, expected: &mut u32) {
    out.push(COMMON_MARK);
    if number != *expected {
        out.extend([14, 7, 0].map(|shift| (number >> shift) as u8 & 0x7f));
    }
    *expected = number + 1;
}

/// The number that an entry of a text frame refers to, if it is what [`put_common`] wrote.
#[inline]
pub fn common_number(entry: &[u8], expected: &mut u32) -> Option<u32> {
    let number = match *entry {
        [COMMON_MARK] => *expected,
        [COMMON_MARK, a, b, c] => u32::from(a) << 14 | u32::from(b) << 7 | u32::from(c),
        _ => return None,
    };
    *expected = number.wrapping_add(1);
    Some(number)
}

/// Each text of a text frame or a blob, without its end mark.
#[inline]
pub fn texts(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    Positions::of(TEXT_END, bytes).map(move |end| &bytes[std::mem::replace(&mut start, end + 1)..end])
}

pub fn common_text(table: &BlobTable, number: u32) -> Result<&[u8], super::fault::Fault> {
    let blob = table.get(u64::from(number) / TEXTS_PER_BLOB as u64)?;
    Ok(texts(blob).nth(number as usize % TEXTS_PER_BLOB).ok_or(Malformed)?)
}
