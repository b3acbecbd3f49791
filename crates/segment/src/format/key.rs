//! Sort keys: byte strings that sort in the same order as the terms that they encode. No key is a prefix of another, so
//! a record can continue after its key.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::Cursor;
use wikimill_model::{Namespaces, StoredKind, Term};

use super::term::stored_kind;

/// Turns the text in `out[start..]` into a key: adds one to each byte, then appends 0 as the end mark. UTF-8 has no
/// byte 255, so nothing overflows.
#[inline]
fn terminate(out: &mut Vec<u8>, start: usize) {
    out[start..].iter_mut().for_each(|byte| *byte += 1);
    out.push(0);
}

#[inline]
pub fn put_text_key(out: &mut Vec<u8>, text: &[u8]) {
    let start = out.len();
    out.extend_from_slice(text);
    terminate(out, start);
}

/// Decodes a key of [`put_text_key`], and appends its text.
#[inline]
pub fn take_text_key(bytes: &mut Cursor<'_>, text: &mut Vec<u8>) -> Result<(), Malformed> {
    let length = memchr::memchr(0, bytes.0).ok_or(Malformed)?;
    text.extend(bytes.take(length + 1)?[..length].iter().map(|byte| byte - 1));
    Ok(())
}

/// Appends the dictionary key of a stored term, or of any other IRI: its kind, then its hash or text.
#[inline]
pub fn put_term_key(out: &mut Vec<u8>, term: Term<'_>, namespaces: &Namespaces) {
    out.push(stored_kind(term).unwrap_or(StoredKind::Iri) as u8);
    let start = out.len();
    match term {
        Term::Reference(hash) => return out.extend(hash),
        Term::Value(hash) => return out.extend(hash),
        Term::Blank(input, label) => out.extend_from_slice(blank_key(input, label).as_bytes()),
        _ => drop(namespaces.write_iri(term, out)),
    }
    terminate(out, start);
}

/// A blank node as the dictionary holds it.
pub fn blank_key(input: u16, label: &str) -> String {
    format!("{input}:{label}")
}

/// The term with this hash or text.
pub fn keyed_term(kind: StoredKind, key: &[u8]) -> Result<Term<'_>, Malformed> {
    let text = || simdutf8::basic::from_utf8(key).map_err(|_| Malformed);
    Ok(match kind {
        StoredKind::Reference => Term::Reference(key.try_into().map_err(|_| Malformed)?),
        StoredKind::Value => Term::Value(key.try_into().map_err(|_| Malformed)?),
        StoredKind::Iri => Term::Iri(text()?),
        StoredKind::Blank => {
            let (input, label) = text()?.split_once(':').ok_or(Malformed)?;
            Term::Blank(input.parse().map_err(|_| Malformed)?, label)
        }
    })
}

/// The size of a hash, for the kinds that are hashes.
pub const fn hash_bytes(kind: StoredKind) -> Option<usize> {
    match kind {
        StoredKind::Reference => Some(20),
        StoredKind::Value => Some(16),
        StoredKind::Iri | StoredKind::Blank => None,
    }
}

/// What [`put_term_key`] wrote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TermKey<'a> {
    pub kind: StoredKind,
    /// With the kind and the end mark.
    pub bytes: &'a [u8],
}

impl<'a> TermKey<'a> {
    #[inline]
    pub fn take(bytes: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let (&kind, rest) = bytes.0.split_first().ok_or(Malformed)?;
        let kind = *StoredKind::ALL.get(usize::from(kind)).ok_or(Malformed)?;
        let length = hash_bytes(kind).or_else(|| memchr::memchr(0, rest).map(|end| end + 1)).ok_or(Malformed)?;
        Ok(Self { kind, bytes: bytes.take(1 + length)? })
    }

    /// The hash or text, as the dictionary holds it.
    #[inline]
    pub fn plain<'b>(self, buffer: &'b mut Vec<u8>) -> Result<&'b [u8], Malformed>
    where
        'a: 'b,
    {
        if hash_bytes(self.kind).is_some() {
            return Ok(&self.bytes[1..]);
        }
        buffer.clear();
        take_text_key(&mut Cursor(&self.bytes[1..]), buffer)?;
        Ok(buffer)
    }
}

/// How many hashes share a blob.
pub const HASHES_PER_BLOB: u64 = 256;

/// A hash's first eight bytes, by which its blob is found.
pub fn hash_prefix(hash: &[u8]) -> u64 {
    hash.first_chunk().map_or(0, |start| u64::from_be_bytes(*start))
}

const KIND_SHIFT: u32 = 60;

/// A stored id as the `node-subjects` column holds it.
pub fn subject_value(kind: StoredKind, ordinal: u64) -> u64 {
    (kind as u64) << KIND_SHIFT | ordinal
}

pub fn subject_of_value(value: u64) -> Result<wikimill_model::StoredId, Malformed> {
    let kind = *StoredKind::ALL.get((value >> KIND_SHIFT) as usize).ok_or(Malformed)?;
    Ok(wikimill_model::StoredId { kind, ordinal: value & ((1 << KIND_SHIFT) - 1) })
}
