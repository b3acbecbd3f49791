//! The tokens that N-Triples and Turtle share: IRIs, quoted strings, language tags and blank-node labels.
//!
//! Each reader takes the text after the token's opening mark and returns the text after the token.

use wikimill_model::{Graph, Term, TermId, simd};

/// Why text is not a token.
pub type Reason = &'static str;

/// Reads tokens, reusing its buffers for those that have escapes.
#[derive(Default)]
pub struct Lexer {
    /// Follow the W3C grammar, rather than accept what dumps really hold.
    pub strict: bool,
    text: String,
    datatype: String,
}

impl Lexer {
    pub fn new(strict: bool) -> Self {
        Self { strict, ..Self::default() }
    }

    /// An absolute IRI, after its `<`.
    #[inline(always)]
    pub fn iri<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Result<(TermId, &'a str), Reason> {
        let (raw, rest) = split_iri(text)?;
        // An IRI that is recognised has only valid characters, so only the others are checked and unescaped.
        let mut other = Term::Iri(raw);
        let inline = graph.namespaces().with_term(
            raw,
            #[inline(always)]
            |term| match term {
                Term::Vocab(vocab) => Some(TermId::vocab(vocab)),
                Term::Entity(id) => Some(TermId::entity(id)),
                Term::Property(family, number) => Some(TermId::property(family, number)),
                _ => {
                    other = term;
                    None
                }
            },
        );
        let id = match (inline, &other) {
            (Some(id), _) => id,
            (None, Term::Iri(_)) => self.other_iri(raw, graph)?,
            (None, _) => graph.intern(other),
        };
        Ok((id, rest))
    }

    fn other_iri(&mut self, raw: &str, graph: &mut Graph) -> Result<TermId, Reason> {
        let iri = unescape_iri(raw, self.strict, &mut self.text)?;
        Ok(if iri.len() == raw.len() { graph.intern(Term::Iri(iri)) } else { graph.iri(iri) })
    }

    /// A one-line literal with its tag or `^^<datatype>`, after its opening `"`.
    #[inline]
    pub fn literal<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Result<(TermId, &'a str), Reason> {
        let (value, rest) = unquote(text, self.strict, &mut self.text)?;
        let (term, rest) = if let Some(rest) = rest.strip_prefix('@') {
            let (tag, rest) = language_tag(rest, self.strict)?;
            (Term::Tagged(value, tag), rest)
        } else if let Some(rest) = rest.strip_prefix("^^") {
            let (raw, rest) = split_iri(rest.strip_prefix('<').ok_or("expected <datatype> after ^^")?)?;
            match Term::typed(value, raw) {
                Term::Typed(..) => (Term::typed(value, unescape_iri(raw, self.strict, &mut self.datatype)?), rest),
                inline => (inline, rest),
            }
        } else {
            (Term::Text(value), rest)
        };
        Ok((graph.intern(term), rest))
    }
}

/// An IRI as written, and the text after its `>`.
#[inline(always)]
pub fn split_iri(text: &str) -> Result<(&str, &str), Reason> {
    match simd::find_any([b'>', b'\n'], text.as_bytes()) {
        Some(end) if text.as_bytes()[end] == b'>' => Ok((&text[..end], &text[end + 1..])),
        _ => Err("an IRI has no closing >"),
    }
}

#[inline(always)]
fn is_special_in_iri(byte: u8) -> bool {
    (byte <= b' ') | matches!(byte, b'<' | b'"' | b'{' | b'}' | b'|' | b'^' | b'`' | b'\\')
}

/// Whether an IRI as written has neither an escape nor a character that should have one.
#[inline]
pub fn is_plain_iri(raw: &str) -> bool {
    // A fold without an early exit is vectorised, and nearly all IRIs are clean.
    !raw.bytes().fold(false, |found, byte| found | is_special_in_iri(byte))
}

/// Checks an IRI as written and resolves its escapes, into `buffer` if it has any.
pub fn unescape_iri<'a>(raw: &'a str, strict: bool, buffer: &'a mut String) -> Result<&'a str, Reason> {
    let mut iri = raw;
    if !is_plain_iri(raw) {
        buffer.clear();
        let mut rest = raw;
        while let Some(at) = rest.bytes().position(is_special_in_iri) {
            buffer.push_str(&rest[..at]);
            let character;
            (character, rest) = match rest.as_bytes()[at..] {
                [b'\\', b'u' | b'U', ..] if strict => code_point(&rest[at + 1..], strict)?,
                [b'\\', b'u' | b'U', ..] => code_point(&rest[at + 1..], strict).unwrap_or(('\\', &rest[at + 1..])),
                // A space or `<` usually means that a line was cut and the next one follows, so even lenient mode
                // refuses them.
                [b' ' | b'<', ..] => return Err("an IRI holds a space or a <"),
                _ if strict => return Err("an IRI holds a character that must be escaped"),
                _ => (char::from(rest.as_bytes()[at]), &rest[at + 1..]),
            };
            buffer.push(character);
        }
        buffer.push_str(rest);
        iri = buffer;
    }
    if strict && !has_scheme(iri) { Err("an IRI is relative") } else { Ok(iri) }
}

pub fn has_scheme(iri: &str) -> bool {
    let scheme = iri.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    iri.starts_with(|first: char| first.is_ascii_alphabetic()) && iri[scheme..].starts_with(':')
}

/// The value of a one-line string after its opening `"`, in `buffer` if it has escapes.
#[inline(always)]
pub fn unquote<'a: 'b, 'b>(text: &'a str, strict: bool, buffer: &'b mut String) -> Result<(&'b str, &'a str), Reason> {
    let mut rest = text;
    buffer.clear();
    loop {
        let at = simd::find_any([b'"', b'\\', b'\n'], rest.as_bytes()).ok_or("a literal has no closing quote")?;
        let (plain, marked) = rest.split_at(at);
        if marked.starts_with('\n') || strict && plain.contains('\r') {
            return Err("a literal has no closing quote");
        }
        if rest.len() == text.len()
            && let Some(after) = marked.strip_prefix('"')
        {
            return Ok((plain, after));
        }
        buffer.push_str(plain);
        rest = marked;
        // Decode consecutive escapes in a tight loop, since N-Triples escapes every character of non-Latin text.
        while let Some(escape) = rest.strip_prefix('\\') {
            let character;
            (character, rest) = string_escape(escape, strict)?;
            buffer.push(character);
        }
        if let Some(after) = rest.strip_prefix('"') {
            return Ok((buffer, after));
        }
    }
}

/// As [`unquote`], for Turtle's other `quotes`: `'`, and the triple ones, which may span lines. The error is the text
/// that could not be read.
pub fn unquote_until<'a, 'b>(
    quotes: &str,
    mut text: &'a str,
    strict: bool,
    buffer: &'b mut String,
) -> Result<(&'b str, &'a str), &'a str> {
    buffer.clear();
    loop {
        let at = simd::find_any([quotes.as_bytes()[0], b'\\'], text.as_bytes()).unwrap_or(text.len());
        let (plain, marked) = text.split_at(at);
        if quotes.len() == 1 && memchr::memchr2(b'\n', b'\r', plain.as_bytes()).is_some() {
            return Err(text);
        }
        buffer.push_str(plain);
        if let Some(rest) = marked.strip_prefix(quotes) {
            return Ok((buffer, rest));
        }
        let character;
        (character, text) = match marked.strip_prefix('\\') {
            Some(escape) => string_escape(escape, strict).map_err(|_| marked)?,
            None => (marked.chars().next().ok_or(marked)?, &marked[1..]),
        };
        buffer.push(character);
    }
}

#[inline]
fn string_escape(text: &str, strict: bool) -> Result<(char, &str), Reason> {
    let character = match text.as_bytes().first() {
        Some(b'u' | b'U') => return code_point(text, strict),
        Some(b't') => '\t',
        Some(b'b') => '\u{8}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b'f') => '\u{c}',
        Some(&same @ (b'"' | b'\'' | b'\\')) => char::from(same),
        _ => return Err("a literal has an unknown escape"),
    };
    Ok((character, &text[1..]))
}

/// `uXXXX` or `UXXXXXXXX`. Java-based tools write pairs of surrogates, which only the strict grammar refuses.
#[inline(always)]
pub(crate) fn code_point(text: &str, strict: bool) -> Result<(char, &str), Reason> {
    const BAD: Reason = "a \\u escape names no character";
    let (code, rest) = if text.starts_with('u') { hex_number::<4>(text) } else { hex_number::<8>(text) }.ok_or(BAD)?;
    if let Some(character) = char::from_u32(code) {
        return Ok((character, rest));
    }
    let escape = rest.strip_prefix('\\').filter(|escape| !strict && escape.starts_with('u'));
    let (low, rest) = escape.and_then(hex_number::<4>).ok_or(BAD)?;
    let pair = [u16::try_from(code).map_err(|_| BAD)?, low as u16];
    Ok((char::decode_utf16(pair).next().and_then(Result::ok).ok_or(BAD)?, rest))
}

/// The `N` hex digits after the first byte.
#[inline]
fn hex_number<const N: usize>(text: &str) -> Option<(u32, &str)> {
    static VALUES: [u8; 256] = {
        let mut values = [0xff; 256];
        let mut value = 0;
        while value < 16 {
            values[b"0123456789abcdef"[value] as usize] = value as u8;
            values[b"0123456789ABCDEF"[value] as usize] = value as u8;
            value += 1;
        }
        values
    };
    let digits = text.as_bytes().get(1..)?.first_chunk::<N>()?.map(|digit| VALUES[usize::from(digit)]);
    let number = digits.iter().fold(0, |number, &digit| number << 4 | u32::from(digit));
    (digits.iter().fold(0, |bits, digit| bits | digit) < 16).then(|| (number, &text[N + 1..]))
}

/// A language tag, after its `@`.
#[inline(always)]
pub fn language_tag(text: &str, strict: bool) -> Result<(&str, &str), Reason> {
    let length = text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_').count();
    let (tag, rest) = text.split_at(length);
    let follows_grammar = || {
        let primary = tag.split('-').next().unwrap_or_default();
        primary.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !tag.contains('_')
            && !tag.split('-').any(str::is_empty)
    };
    if length == 0 || strict && !follows_grammar() { Err("a language tag is malformed") } else { Ok((tag, rest)) }
}

/// A blank node's label, after its `_:`.
pub fn blank_label(text: &str) -> Result<(&str, &str), Reason> {
    let plain = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let end = text.len() - text[plain..].trim_start_matches(|next| next == '.' || is_name_character(next)).len();
    let label = text[..end].trim_end_matches('.');
    if label.starts_with(|first: char| first.is_ascii_digit() || is_name_start(first)) {
        Ok(text.split_at(label.len()))
    } else {
        Err("a blank node has no valid label")
    }
}

/// The grammar's `PN_CHARS_U`.
pub(crate) fn is_name_start(character: char) -> bool {
    matches!(character, 'A'..='Z' | 'a'..='z' | '_' | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{2ff}'
        | '\u{370}'..='\u{37d}' | '\u{37f}'..='\u{1fff}' | '\u{200c}'..='\u{200d}' | '\u{2070}'..='\u{218f}'
        | '\u{2c00}'..='\u{2fef}' | '\u{3001}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}'
        | '\u{10000}'..='\u{effff}')
}

/// The grammar's `PN_CHARS`.
pub(crate) fn is_name_character(character: char) -> bool {
    matches!(character, '0'..='9' | '-' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}'..='\u{2040}')
        || is_name_start(character)
}

/// Checks an IRI that a user typed.
pub fn absolute_iri(text: &str) -> Result<String, &'static str> {
    let advice = "write a whole IRI without spaces, such as https://example.org/data/";
    unescape_iri(text, true, &mut String::new()).map(str::to_owned).map_err(|_| advice)
}
