//! Checks a JSON value and lays it out as a [`Tape`], in one pass and without copying it.
//!
//! Dumps are nearly all short strings, so the time goes into finding where those end. A bit for each byte that can end
//! one is computed first, with vectors. A string then costs one count of zeros.

use wide::u8x16;

use super::fault::{Cause, Fault, is_separator};
use super::tape::{Kind, Node, Number, Span, Tape};
use crate::lexical::code_point;

/// Bounds the recursion here and in whatever walks the tape.
const MAX_DEPTH: usize = 1024;

/// Offsets have 32 bits, and must reach past the text into the unescaped strings.
const MAX_BYTES: usize = i32::MAX as usize;

/// An integer of up to this many characters fits in 64 bits.
const SAFE_DIGITS: usize = 18;

/// How many bits one unaligned load of the marks is sure to give.
const MARKS_AT_ONCE: usize = 56;

/// The buffers that are reused from value to value.
#[derive(Default)]
pub(super) struct Parser {
    /// A bit for each quote, backslash and control character of the text. Those past its end are set.
    marks: Vec<u8>,
    nodes: Vec<Node>,
    unescaped: String,
}

impl Parser {
    pub fn parse<'a>(&'a mut self, bytes: &'a [u8]) -> Result<Tape<'a>, Fault> {
        if bytes.len() > MAX_BYTES {
            return Err(Cause::InputTooLarge.at(0));
        }
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| Cause::InvalidUtf8.at(0).explained_by(bytes))?;
        mark(bytes, &mut self.marks);
        self.nodes.clear();
        self.unescaped.clear();
        let mut pass = Pass { text, marks: &self.marks, nodes: &mut self.nodes, unescaped: &mut self.unescaped };
        pass.document().map_err(|fault| fault.explained_by(bytes))?;
        Ok(Tape { text, nodes: &self.nodes, unescaped: &self.unescaped })
    }
}

fn mark(text: &[u8], marks: &mut Vec<u8>) {
    let marks_of = |bytes: &[u8; 16]| {
        let (bytes, all) = (u8x16::from_array(*bytes), u8x16::splat);
        // Flipping this bit moves the quote next to the control characters, and the space away from them.
        let flipped = bytes ^ all(2);
        let marked = flipped.min(all(b' ')).simd_eq(flipped) | bytes.simd_eq(all(b'\\'));
        (marked.to_bitmask() as u16).to_le_bytes()
    };
    let (whole, rest) = text.as_chunks();
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    marks.resize(2 * whole.len(), 0);
    marks.as_chunks_mut().0.iter_mut().zip(whole).for_each(|(marks, bytes)| *marks = marks_of(bytes));
    marks.extend(marks_of(&last));
    marks.extend([0xff; 8]);
}

/// Each reader takes the offset of its first byte, and returns the offset after its last.
struct Pass<'a> {
    text: &'a str,
    marks: &'a [u8],
    nodes: &'a mut Vec<Node>,
    unescaped: &'a mut String,
}

impl Pass<'_> {
    fn document(&mut self) -> Result<(), Fault> {
        let start = self.skip_space(0);
        let end = self.value(Span::default(), start, 0)?;
        match self.byte(start) {
            _ if self.skip_space(end) == self.text.len() => Ok(()),
            b'{' | b'[' => Err(Cause::InternalError.at(end - 1)),
            _ => Err(Cause::TrailingData.at(start)),
        }
    }

    /// Zero past the end.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn skip_space(&self, mut at: usize) -> usize {
        while matches!(self.byte(at), b' ' | b'\t' | b'\n' | b'\r') {
            at += 1;
        }
        at
    }

    /// The offset of the next token if it is `wanted`, and else the error is its offset.
    #[inline(always)]
    fn find(&self, wanted: u8, at: usize) -> Result<usize, usize> {
        if self.byte(at) == wanted {
            return Ok(at);
        }
        let at = self.skip_space(at);
        if self.byte(at) == wanted { Ok(at) } else { Err(at) }
    }

    #[inline(always)]
    fn push(&mut self, key: Span, kind: Kind, content: Span) {
        self.nodes.push(Node { key, kind, content, next: self.nodes.len() as u32 + 1 });
    }

    /// Reads a value, and any white space before it.
    #[inline(always)]
    fn value(&mut self, key: Span, mut at: usize, depth: usize) -> Result<usize, Fault> {
        if self.byte(at) <= b' ' {
            at = self.skip_space(at);
        }
        let first = self.byte(at);
        if first == b'{' || first == b'[' {
            if depth == MAX_DEPTH {
                return Err(Cause::DepthLimitExceeded.at(at));
            }
            let index = self.nodes.len();
            self.push(key, if first == b'{' { Kind::Object } else { Kind::Array }, Span::default());
            let end = if first == b'{' { self.object(at, depth + 1) } else { self.array(at, depth + 1) }?;
            let next = self.nodes.len();
            let node = &mut self.nodes[index];
            (node.content, node.next) = (Span::new(index + 1, next), next as u32);
            Ok(end)
        } else if first == b'"' {
            let (text, end) = self.string(at)?;
            self.push(key, Kind::Text, text);
            Ok(end)
        } else {
            self.scalar(key, at)
        }
    }

    fn object(&mut self, at: usize, depth: usize) -> Result<usize, Fault> {
        let closer = |at| self.find(b'}', at).map(|at| at + 1).map_err(|at| Cause::ExpectedObjectContent.at(at));
        let Ok(mut at) = self.find(b'"', at + 1) else { return closer(at + 1) };
        loop {
            let end = self.member(at, depth)?;
            at = match self.byte(end) {
                b',' if self.byte(end + 1) == b'"' => end + 1,
                b'}' => return Ok(end + 1),
                _ => match self.find(b',', end) {
                    Ok(comma) => self.find(b'"', comma + 1).map_err(|at| Cause::ExpectedObjectKey.at(at))?,
                    Err(at) if self.byte(at) == b'}' => return Ok(at + 1),
                    Err(at) => return Err(Cause::ExpectedObjectContent.at(at)),
                },
            };
        }
    }

    /// Reads a key and its value. Most are like `"key":"text"`, and one load of the marks finds both ends.
    #[inline(always)]
    fn member(&mut self, quote: usize, depth: usize) -> Result<usize, Fault> {
        let start = quote + 1;
        let marks = self.marks_from(start);
        let key_end = marks.trailing_zeros() as usize;
        let window = self.text.as_bytes().get(start..).and_then(<[u8]>::first_chunk::<64>);
        let Some(window) = window.filter(|window| window[key_end..key_end + 2] == *b"\":") else {
            return self.any_member(quote, depth);
        };
        let (key, text_start) = (Span::new(start, start + key_end), key_end + 3);
        let text_end = (marks & (!0 << text_start) | 1 << 63).trailing_zeros() as usize;
        if window[key_end + 2] == b'"' && window[text_end] == b'"' {
            self.push(key, Kind::Text, Span::new(start + text_start, start + text_end));
            return Ok(start + text_end + 1);
        }
        self.value(key, start + key_end + 2, depth)
    }

    #[inline(never)]
    fn any_member(&mut self, quote: usize, depth: usize) -> Result<usize, Fault> {
        let (key, end) = self.string(quote)?;
        let colon = self.find(b':', end).map_err(|at| Cause::ExpectedObjectColon.at(at))?;
        self.value(key, colon + 1, depth)
    }

    fn array(&mut self, at: usize, depth: usize) -> Result<usize, Fault> {
        let mut at = match self.find(b']', at + 1) {
            Ok(closer) => return Ok(closer + 1),
            Err(first) => first,
        };
        loop {
            let end = self.value(Span::default(), at, depth)?;
            at = match self.find(b']', end) {
                Ok(closer) => return Ok(closer + 1),
                Err(at) if self.byte(at) == b',' => at + 1,
                Err(at) => return Err(Cause::ExpectedArrayContent.at(at)),
            };
        }
    }

    /// The marks of the bytes from `at` on. Bytes too far away to tell count as marked.
    #[inline(always)]
    fn marks_from(&self, at: usize) -> u64 {
        let marks = self.marks.get(at / 8..at / 8 + 8).and_then(<[u8]>::as_array).copied();
        marks.map_or(!0, u64::from_le_bytes) >> (at % 8) | !0 << MARKS_AT_ONCE
    }

    /// The offset of the next marked byte, or of one before it if that is far away.
    #[inline(always)]
    fn toward_mark(&self, at: usize) -> usize {
        at + self.marks_from(at).trailing_zeros() as usize
    }

    #[inline(always)]
    fn string(&mut self, quote: usize) -> Result<(Span, usize), Fault> {
        let end = self.toward_mark(quote + 1);
        if self.byte(end) == b'"' {
            Ok((Span::new(quote + 1, end), end + 1))
        } else {
            self.long_or_escaped(quote + 1, end)
        }
    }

    /// Goes on at `at` with the string whose text begins at `start`.
    #[inline(never)]
    fn long_or_escaped(&mut self, start: usize, mut at: usize) -> Result<(Span, usize), Fault> {
        let (unescaped_start, mut copied) = (self.text.len() + self.unescaped.len(), start);
        loop {
            match self.byte(at) {
                b'"' if copied == start => return Ok((Span::new(start, at), at + 1)),
                b'"' => {
                    self.copy(copied, at);
                    return Ok((Span::new(unescaped_start, self.text.len() + self.unescaped.len()), at + 1));
                }
                b'\\' => {
                    self.copy(copied, at);
                    // The slash of `\/` is copied with the text after it.
                    if self.byte(at + 1) == b'/' {
                        (copied, at) = (at + 1, at + 2);
                    } else {
                        at = self.escapes(at)?;
                        copied = at;
                    }
                }
                ..b' ' => return Err(Cause::Syntax.at(0)),
                _ => {}
            }
            at = self.toward_mark(at);
        }
    }

    #[inline(always)]
    fn copy(&mut self, start: usize, end: usize) {
        match self.text.as_bytes()[start..end] {
            [] => {}
            [b' '] => self.unescaped.push(' '),
            _ => self.unescaped.push_str(&self.text[start..end]),
        }
    }

    /// Decodes a run of escapes. Dumps escape every character of non-Latin text.
    #[inline(always)]
    fn escapes(&mut self, at: usize) -> Result<usize, Fault> {
        let (mut rest, length, unescaped) = (&self.text[at..], self.text.len(), &mut *self.unescaped);
        while let Some(escape) = rest.strip_prefix('\\') {
            let character;
            (character, rest) = unescape(escape).map_err(|cause| cause.at(length - rest.len()))?;
            unescaped.push(character);
        }
        Ok(length - rest.len())
    }

    /// Reads a number, `true`, `false` or `null`.
    #[inline(always)]
    fn scalar(&mut self, key: Span, at: usize) -> Result<usize, Fault> {
        let is_number = matches!(self.byte(at), b'-' | b'0'..=b'9');
        let (kind, end) = if is_number { (Kind::Number, self.number(at)?) } else { self.word(at)? };
        self.push(key, kind, Span::new(at, end));
        Ok(end)
    }

    #[inline(never)]
    fn word(&self, at: usize) -> Result<(Kind, usize), Fault> {
        let (word, kind, cause) = match self.byte(at) {
            b't' => ("true", Kind::Boolean, Cause::ExpectedTrue),
            b'f' => ("false", Kind::Boolean, Cause::ExpectedFalse),
            b'n' => ("null", Kind::Null, Cause::ExpectedNull),
            _ => return Err(Cause::InternalError.at(at)),
        };
        let end = at + word.len();
        if self.text[at..].starts_with(word) && self.ends_scalar(end) { Ok((kind, end)) } else { Err(cause.at(at)) }
    }

    #[inline(always)]
    fn ends_scalar(&self, at: usize) -> bool {
        self.text.as_bytes().get(at).is_none_or(|&next| next == b',' || is_separator(next))
    }

    #[inline(always)]
    fn number(&self, start: usize) -> Result<usize, Fault> {
        let digits = |from: usize| {
            let mut end = from;
            while self.byte(end).is_ascii_digit() {
                end += 1;
            }
            if end > from { Ok(end) } else { Err(Cause::InvalidNumber.at(from)) }
        };
        let unsigned = start + usize::from(self.byte(start) == b'-');
        let mut end = if self.byte(unsigned) == b'0' { unsigned + 1 } else { digits(unsigned)? };
        if self.byte(end) == b'.' {
            end = digits(end + 1)?;
        }
        let has_exponent = matches!(self.byte(end), b'e' | b'E');
        if has_exponent {
            end = digits(end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-')))?;
        }
        if !self.ends_scalar(end) {
            return Err(Cause::InvalidNumber.at(end));
        }
        if has_exponent || end - start > SAFE_DIGITS {
            check_range(&self.text[start..end]).map_err(|at| Cause::InvalidNumber.at(start + at))?;
        }
        Ok(end)
    }
}

/// The error is the offset at which the number grows too large.
#[cold]
fn check_range(number: &str) -> Result<(), usize> {
    if Number::parse(number).is_some() {
        return Ok(());
    }
    let sign = usize::from(number.starts_with('-'));
    let overflows = |&at: &usize| number[sign..=at].parse::<u64>().is_err();
    Err(if Number::is_float(number) { 0 } else { (sign..number.len()).find(overflows).unwrap_or(number.len()) })
}

/// Reads what follows a backslash.
#[inline(always)]
fn unescape(text: &str) -> Result<(char, &str), Cause> {
    if text.starts_with('u') {
        code_point(text, false).map_err(|_| Cause::InvalidUnicodeCodepoint)
    } else {
        short_escape(text)
    }
}

#[inline(never)]
fn short_escape(text: &str) -> Result<(char, &str), Cause> {
    let character = match text.as_bytes().first() {
        Some(&same @ (b'/' | b'"' | b'\\')) => char::from(same),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        _ => return Err(Cause::InvalidEscape),
    };
    Ok((character, &text[1..]))
}
