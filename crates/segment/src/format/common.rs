//! Descriptions that bots gave to many entities, stored once for all pages.
//!
//! They are a fifth of a dump's triples, and no page is long enough to compress them well on its own.

use std::sync::OnceLock;

use wikimill_disk::{BlobTable, Malformed};
use wikimill_model::simd::Positions;

use super::fault::Fault;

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
fn common_number(entry: &[u8], expected: &mut u32) -> Option<u32> {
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

/// The entries of a text frame or a blob. They are checked for UTF-8 together, which for short texts is many times
/// quicker than one by one.
pub struct Texts {
    /// With a NUL for each mark.
    text: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
enum Entry {
    Span(u32, u32),
    Common(u32),
}

impl Texts {
    pub fn parse(mut bytes: Vec<u8>) -> Result<Self, Malformed> {
        let (mut entries, mut start, mut expected) = (Vec::with_capacity(bytes.len() / 4), 0, 0);
        for text in texts(&bytes) {
            let end = start + text.len() as u32;
            entries.push(common_number(text, &mut expected).map_or(Entry::Span(start, end), Entry::Common));
            start = end + 1;
        }
        bytes.iter_mut().for_each(|byte| *byte = if *byte >= COMMON_MARK { 0 } else { *byte });
        simdutf8::basic::from_utf8(&bytes).map_err(|_| Malformed)?;
        // SAFETY: the line above has checked it. The standard library would check it again, without vectors.
        #[allow(unsafe_code)]
        let text = unsafe { String::from_utf8_unchecked(bytes) };
        Ok(Self { text, entries })
    }

    #[inline]
    pub fn get<'a>(&'a self, number: usize, common: Option<&'a CommonTexts>) -> Result<&'a str, Fault> {
        match *self.entries.get(number).ok_or(Malformed)? {
            Entry::Span(start, end) => Ok(self.text.get(start as usize..end as usize).ok_or(Malformed)?),
            Entry::Common(number) => common.ok_or(Malformed)?.get(number),
        }
    }
}

/// A store's table of them. Each blob is parsed when it is first needed, and then kept.
pub struct CommonTexts {
    pub table: BlobTable,
    parsed: OnceLock<Box<[OnceLock<Box<Texts>>]>>,
}

impl CommonTexts {
    pub fn of(table: BlobTable) -> Self {
        Self { table, parsed: OnceLock::new() }
    }

    pub fn get(&self, number: u32) -> Result<&str, Fault> {
        let (blob, blobs) = (number as usize / TEXTS_PER_BLOB, MAX_COMMON_TEXTS / TEXTS_PER_BLOB);
        let unparsed = || (0..self.table.count()).take(blobs).map(|_| OnceLock::new()).collect();
        let cell = self.parsed.get_or_init(unparsed).get(blob).ok_or(Malformed)?;
        let texts = match cell.get() {
            Some(texts) => texts,
            None => {
                let mut texts = Texts::parse(self.table.get(blob as u64)?.to_vec())?;
                texts.entries.shrink_to_fit();
                cell.get_or_init(|| texts.into())
            }
        };
        texts.get(number as usize % TEXTS_PER_BLOB, None)
    }
}
