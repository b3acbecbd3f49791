//! Terms as N-Triples text.

use crate::{Namespaces, Term, Vocab, hex};

impl Namespaces {
    /// Appends `term` in N-Triples syntax, with non-ASCII text as UTF-8.
    ///
    /// # Panics
    /// On [`Term::Stored`], which only its store can spell.
    #[inline]
    pub fn write_ntriples(&self, term: Term<'_>, out: &mut Vec<u8>) {
        match term {
            Term::Iri(iri) => write_iri(iri, out),
            Term::Blank(input, label) => {
                out.extend_from_slice(b"_:");
                // Labels from the second input on get a prefix such as `file1-`, to keep them distinct. A label from
                // the first input gets one only if it could be mistaken for a prefixed label.
                if input > 0 || label.starts_with("file") {
                    out.extend_from_slice(format!("file{input}-").as_bytes());
                }
                out.extend_from_slice(label.as_bytes());
            }
            Term::Text(text) => write_quoted(text, out),
            Term::Tagged(text, language) => {
                write_quoted(text, out);
                out.push(b'@');
                out.extend_from_slice(language.as_bytes());
            }
            Term::Typed(text, datatype) => {
                write_quoted(text, out);
                out.extend_from_slice(b"^^");
                write_iri(datatype, out);
            }
            Term::Integer(value) => {
                write_plain(Vocab::XsdInteger, out, |out| out.extend(itoa::Buffer::new().format(value).as_bytes()));
            }
            Term::Decimal(value) => write_plain(Vocab::XsdDecimal, out, |out| value.write(out)),
            Term::DateTime(value) => write_plain(Vocab::XsdDateTime, out, |out| value.write(out)),
            _ => {
                out.push(b'<');
                assert!(self.write_iri(term, out), "a stored id has no spelling without its store");
                out.push(b'>');
            }
        }
    }
}

/// A typed literal whose text needs no escapes.
fn write_plain(datatype: Vocab, out: &mut Vec<u8>, write_text: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write_text(out);
    out.extend_from_slice(b"\"^^<");
    out.extend_from_slice(datatype.iri().as_bytes());
    out.push(b'>');
}

fn write_iri(iri: &str, out: &mut Vec<u8>) {
    out.push(b'<');
    let needs_escape =
        |byte: u8| byte <= b' ' || matches!(byte, b'<' | b'>' | b'"' | b'{' | b'}' | b'|' | b'^' | b'`' | b'\\');
    write_escaped(iri, out, needs_escape, write_code_point);
    out.push(b'>');
}

#[inline]
fn write_quoted(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    let needs_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == 0x7f);
    write_escaped(text, out, needs_escape, |byte, out| match b"\"\\\n\r\t".iter().position(|&known| known == byte) {
        Some(at) => out.extend_from_slice(&[b'\\', b"\"\\nrt"[at]]),
        None => write_code_point(byte, out),
    });
    out.push(b'"');
}

fn write_code_point(byte: u8, out: &mut Vec<u8>) {
    out.extend_from_slice(b"\\u00");
    out.extend_from_slice(&hex::encode(&[byte], b'A')[0]);
}

#[inline]
fn write_escaped(text: &str, out: &mut Vec<u8>, needs_escape: impl Fn(u8) -> bool, escape: impl Fn(u8, &mut Vec<u8>)) {
    // A fold without an early exit is vectorised, and nearly all text is clean.
    if !text.bytes().fold(false, |found, byte| found | needs_escape(byte)) {
        return out.extend_from_slice(text.as_bytes());
    }
    text.bytes().for_each(|byte| if needs_escape(byte) { escape(byte, out) } else { out.push(byte) });
}
