//! What lies between the terms of Turtle: white space, comments and punctuation.
//!
//! Each reader first tries the spacing that Wikibase writes, and then any other.

use memchr::{memchr_iter, memchr2};
use wide::u8x16;

use super::context::Expect;
use super::names::window;

/// Skips white space and comments.
#[inline(always)]
pub(super) fn skip_space(text: &str) -> &str {
    // After a branch that is predicted, the CPU can go on without waiting for a count.
    match text.as_bytes() {
        [b'\n', b'\t', b'$'..=0x7f, ..] | [b'\n', b'\n', b'$'..=0x7f, ..] => &text[2..],
        _ => skip_any_space(text),
    }
}

#[inline(always)]
fn skip_any_space(mut text: &str) -> &str {
    loop {
        let (bytes, all) = (u8x16::from_array(window(text.as_bytes())), u8x16::splat);
        let is = |space| bytes.simd_eq(all(space));
        text = &text[(is(b' ') | is(b'\t') | is(b'\n') | is(b'\r')).to_bitmask().trailing_ones() as usize..];
        match text.as_bytes() {
            [b'$'..=0xff, ..] => return text,
            [b'#', ..] => text = skip_comment(text),
            [b' ' | b'\t' | b'\n' | b'\r', ..] => {}
            _ => return text,
        }
    }
}

#[inline(never)]
fn skip_comment(text: &str) -> &str {
    &text[memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())..]
}

/// Skips the space between two terms. `None` if there is none, since the last term may not have ended.
#[inline(always)]
pub(super) fn after_gap(text: &str) -> Option<&str> {
    match text.as_bytes() {
        [b' ', b'"' | b'$'..=0x7f, ..] => Some(&text[1..]),
        _ => Some(skip_any_space(text)).filter(|rest| rest.len() < text.len()),
    }
}

/// Reads the `;`, `,` or `.` after an object. The error is the text that stands in its place.
#[inline(always)]
pub(super) fn terminator(text: &str) -> Result<(Expect, &str), &str> {
    match text.as_bytes() {
        [b' ', b';', ..] => return Ok((Expect::Predicate, &text[2..])),
        [b',', ..] => return Ok((Expect::Object, &text[1..])),
        [b' ', b'.', b'\n', ..] => return Ok((Expect::Statement, &text[2..])),
        _ => {}
    }
    let text = skip_any_space(text);
    let expect = match text.as_bytes() {
        [b';', ..] => Expect::Predicate,
        [b',', ..] => Expect::Object,
        // Anything else after the dot might be more of a name or number.
        [b'.'] | [b'.', b'\n' | b'\r' | b' ' | b'\t' | b'#', ..] => Expect::Statement,
        _ => return Err(text),
    };
    Ok((expect, &text[1..]))
}

/// The offset of the first line of `text` that follows a line ending in a dot, and so probably starts a statement.
pub fn first_start(text: &[u8]) -> Option<usize> {
    let mut start = 0;
    memchr_iter(b'\n', text).map(|end| end + 1).find(|&next| {
        let line = &text[std::mem::replace(&mut start, next)..next];
        let comment = memchr_iter(b'#', line).find(|&at| line[..at].last().is_none_or(u8::is_ascii_whitespace));
        match line[..comment.unwrap_or(line.len())].trim_ascii_end() {
            [.., b' ', b'.'] => true,
            // This may also be a sentence, in a long string or in a comment whose `#` precedes the text.
            [.., b'.'] => !matches!(text.get(next), Some(b' ' | b'\t')),
            _ => false,
        }
    })
}
