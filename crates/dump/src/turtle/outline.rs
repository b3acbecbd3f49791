//! Finds where a statement ends, so that `oxttl` can be given one at a time. It knows tokens but no grammar.
//!
//! It also records what `oxttl` would lose, such as the case of language tags, and the errors that lenient mode misses.

use memchr::{memchr2, memchr3};

use super::names::ESCAPED_IN_NAMES;
use crate::lexical::{Reason, unescape_iri};

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub length: usize,
    /// Whether the statement ends within `length`.
    pub complete: bool,
    /// Whether a bracket or long string is still open.
    pub nested: bool,
    /// The last byte that is no space or comment.
    pub last: u8,
    pub tokens: usize,
    pub has_semicolon: bool,
    pub error: Option<Reason>,
    /// The name characters before each colon. Each ends with the name of a prefix.
    pub prefixes: Vec<&'a [u8]>,
    /// The text after each `_:`, which starts with a blank node's label.
    pub labels: Vec<&'a [u8]>,
    /// Language tags, in order and in their own case.
    pub tags: Vec<&'a [u8]>,
}

fn run(text: &[u8], also: &[u8]) -> usize {
    text.iter().take_while(|&byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || also.contains(byte)).count()
}

fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

impl<'a> Outline<'a> {
    /// Outlines `text` up to the end of its first statement, but at most `lines` lines that are not blank.
    pub fn of(text: &'a [u8], mut lines: usize, strict: bool) -> Self {
        let (mut outline, mut depth, mut tokens_above) = (Self::default(), 0usize, 0);
        // The SPARQL-style directives `PREFIX` and `BASE` have no final dot.
        let word = &text[..run(text, b"_-.:")];
        let ends_with_iri = word.eq_ignore_ascii_case(b"prefix") || word.eq_ignore_ascii_case(b"base");
        while let (rest @ &[first, ..], false) = (&text[outline.length..], outline.complete) {
            if first == b'\n' && std::mem::replace(&mut tokens_above, outline.tokens) < outline.tokens {
                lines -= 1;
                if lines == 0 {
                    break;
                }
            }
            let length = match first {
                b' ' | b'\t' | b'\r' | b'\n' | b'#' => {
                    outline.length += if first == b'#' { line_length(rest) } else { 1 };
                    continue;
                }
                b'<' => outline.iri(rest, strict),
                b'"' | b'\'' => outline.string(rest, strict),
                b'@' if matches!(outline.last, b'"' | b'\'') => {
                    let tag = &rest[1..=run(&rest[1..], b"-")];
                    outline.tags.push(tag);
                    1 + tag.len()
                }
                _ => outline.name(rest).max(1),
            };
            match first {
                b'[' | b'(' => depth += 1,
                b']' | b')' => depth = depth.saturating_sub(1),
                b';' => outline.has_semicolon = true,
                b'.' => outline.complete = !rest.get(1).is_some_and(u8::is_ascii_digit),
                b'<' => outline.complete |= ends_with_iri,
                _ => {}
            }
            outline.length += length;
            outline.tokens += 1;
            outline.last = rest[length - 1];
        }
        outline.nested |= depth > 0;
        outline
    }

    /// Handles an IRI or string that is not closed on its line: it takes the rest of the line. Returns its length.
    fn unclosed(&mut self, text: &[u8], reason: Reason) -> usize {
        let line = text[..line_length(text)].trim_ascii_end();
        self.error.get_or_insert(reason);
        self.complete = line.ends_with(b" .");
        line.len()
    }

    fn iri(&mut self, text: &[u8], strict: bool) -> usize {
        let Some(end) = memchr2(b'>', b'\n', text).filter(|&end| text[end] == b'>') else {
            return self.unclosed(text, "an IRI has no closing >");
        };
        let (raw, mut buffer) = (String::from_utf8_lossy(&text[1..end]), String::new());
        let forbidden = |character: char| character <= ' ' || "<>\"{}|^`\\".contains(character);
        let error = match unescape_iri(&raw, false, &mut buffer) {
            Ok(iri) => (strict && iri.contains(forbidden)).then_some("an IRI holds a character that Turtle forbids"),
            Err(reason) => Some(reason),
        };
        self.error = self.error.or(error);
        end + 1
    }

    fn string(&mut self, text: &[u8], strict: bool) -> usize {
        let quotes = &[text[0]; 3][..if text.starts_with(&[text[0]; 3]) { 3 } else { 1 }];
        let mut at = quotes.len();
        while let Some(found) = text.get(at..).and_then(|rest| memchr3(text[0], b'\\', b'\n', rest)) {
            at += found;
            match &text[at..] {
                rest if rest.starts_with(quotes) => {
                    if strict && quotes.len() == 1 && text[..at].contains(&b'\r') {
                        self.error.get_or_insert("a literal has no closing quote");
                    }
                    return at + quotes.len();
                }
                [b'\n', ..] if quotes.len() == 1 => break,
                [b'\\', b'u', b'd' | b'D', b'8'..=b'f', ..] if strict => {
                    self.error = Some("a \\u escape names no character")
                }
                [b'\\', b'\\' | b'"' | b'\'', ..] => at += 1,
                _ => {}
            }
            at += 1;
        }
        if quotes.len() == 1 {
            return self.unclosed(text, "a literal has no closing quote");
        }
        self.nested = true;
        text.len()
    }

    /// The length of the name, keyword or number that starts here, or 0. It may hold dots, but not at either end.
    fn name(&mut self, text: &'a [u8]) -> usize {
        if text[0] == b'.' {
            return 0;
        }
        let (mut at, mut end) = (0, 0);
        loop {
            let plain = &text[at..][..run(&text[at..], b"_-.:%")];
            end = plain.iter().rposition(|&byte| byte != b'.').map_or(end, |last| at + last + 1);
            at += plain.len();
            let [b'\\', escaped, ..] = &text[at..] else { break };
            if !ESCAPED_IN_NAMES.contains(escaped) {
                self.error.get_or_insert("a name has an unknown escape");
                break;
            }
            at += 2;
            end = at;
        }
        let name = &text[..end];
        for colon in memchr::memchr_iter(b':', name).take(2) {
            match &name[..colon] {
                [b'_'] | [.., b'.', b'_'] => self.labels.push(&name[colon + 1..]),
                before => self.prefixes.push(before),
            }
        }
        end
    }
}
