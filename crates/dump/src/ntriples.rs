//! The N-Triples scanner: whole lines in, interned triples out, with no allocation per triple.
//!
//! UTF-8 validation and long searches use the widest vectors that the CPU has. Most of the speed comes from not
//! reading a term twice: a dump's subject is usually the last line's subject or object, and a label is written thrice.

use std::ops::ControlFlow;

use memchr::{memchr, memrchr};
use wikimill_model::{Family, Graph, Kind, TermId, Vocab, simd};

use crate::lexical::{Lexer, Reason, blank_label};

/// A line that is not a valid triple.
#[derive(Debug)]
pub struct BadLine<'a> {
    /// How many line feeds of the scanned text precede it.
    pub index: u64,
    /// The line without its end.
    pub bytes: &'a [u8],
    pub reason: Reason,
}

#[derive(Default)]
pub struct Scanner {
    lexer: Lexer,
}

/// A cached term of the previous line. Its text includes the space after it.
#[derive(Clone, Copy, Default)]
struct Recent<'a> {
    spelling: &'a str,
    /// `None` if the filter drops every triple with this subject.
    id: Option<TermId>,
}

impl<'a> Recent<'a> {
    /// Caches the term that lies between the start of `text` and `rest`. It is cached only if a space follows, because
    /// it could otherwise match the start of a longer term.
    #[inline]
    fn between(text: &'a str, rest: &'a str, id: Option<TermId>) -> Self {
        Self { spelling: if rest.starts_with(' ') { &text[..=text.len() - rest.len()] } else { "" }, id }
    }

    #[inline(always)]
    fn strip_from(&self, text: &'a str) -> Option<&'a str> {
        // Comparing the ends first settles nearly every mismatch.
        let candidate = text.as_bytes().get(..self.spelling.len())?;
        let matches = candidate.last_chunk::<8>()? == self.spelling.as_bytes().last_chunk()?
            && simd::starts_with::<6>(candidate, self.spelling.as_bytes());
        matches.then(|| &text[candidate.len() - 1..])
    }
}

#[derive(Default)]
struct LastLine<'a> {
    subject: Recent<'a>,
    object: Recent<'a>,
}

impl Scanner {
    pub fn new(strict: bool) -> Self {
        Self { lexer: Lexer::new(strict) }
    }

    /// Adds the triples of `lines` to `graph` and returns the number of line feeds. The last line need not end in one.
    pub fn scan(
        &mut self,
        lines: &[u8],
        graph: &mut Graph,
        reject: &mut dyn FnMut(BadLine<'_>) -> ControlFlow<()>,
    ) -> u64 {
        let (mut rest, mut index) = (lines, 0);
        loop {
            let error = match simdutf8::compat::from_utf8(rest) {
                Ok(text) => {
                    let _ = self.scan_text(text, &mut index, graph, reject);
                    return index;
                }
                Err(error) => error.valid_up_to(),
            };
            let (valid, invalid) = rest.split_at(memrchr(b'\n', &rest[..error]).map_or(0, |at| at + 1));
            let (bytes, after) = invalid.split_at(memchr(b'\n', invalid).unwrap_or(invalid.len()));
            if self.scan_text(str::from_utf8(valid).unwrap_or_default(), &mut index, graph, reject).is_break()
                || reject(BadLine { index, bytes, reason: "the line is not UTF-8" }).is_break()
            {
                return index;
            }
            rest = after;
        }
    }

    fn scan_text(
        &mut self,
        mut text: &str,
        index: &mut u64,
        graph: &mut Graph,
        reject: &mut dyn FnMut(BadLine<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut last = LastLine::default();
        while !text.is_empty() {
            let end = match self.line(text, &mut last, graph) {
                Ok(end) => end,
                Err(reason) => {
                    let end = line_end(text);
                    reject(BadLine { index: *index, bytes: &text.as_bytes()[..text.len() - end.len()], reason })?;
                    end
                }
            };
            *index += u64::from(end.starts_with('\n'));
            text = end.get(1..).unwrap_or_default();
        }
        ControlFlow::Continue(())
    }

    /// Reads one line and returns the text from its CR or LF on.
    #[inline(always)]
    fn line<'a>(&mut self, text: &'a str, last: &mut LastLine<'a>, graph: &mut Graph) -> Result<&'a str, Reason> {
        let rest = if let Some(rest) = last.subject.strip_from(text) {
            rest
        } else if let Some(rest) = last.object.strip_from(text).filter(|_| text.starts_with('<')) {
            last.subject = last.object;
            rest
        } else {
            // Files that were joined with `cat` have byte-order marks in the middle.
            let text = if text.starts_with('<') { text } else { skip_space(text.trim_start_matches('\u{feff}')) };
            if text.is_empty() || text.starts_with(['#', '\n', '\r']) {
                return Ok(line_end(text));
            }
            let (id, rest) = self.node(text, graph, "a line must start with <IRI> or _:label")?;
            last.subject = Recent::between(text, rest, Some(id));
            rest
        };
        let Some(subject) = last.subject.id else { return Ok(line_end(rest)) };

        let rest = skip_space(rest).strip_prefix('<').ok_or("expected <predicate> after the subject")?;
        let (predicate, rest) = self.lexer.iri(rest, graph)?;
        let text = skip_space(rest);
        if !graph.admits(subject, predicate) {
            return Ok(skip_object(text, predicate, last, graph));
        }
        if let Some(end) = skip_language(text, subject, predicate, graph) {
            return Ok(end);
        }

        let repeats_label = predicate == TermId::vocab(Vocab::PrefLabel) || predicate == TermId::vocab(Vocab::Name);
        let (object, rest) = if repeats_label
            && let Some(id) = last.object.id
            && let Some(rest) = last.object.strip_from(text)
        {
            (id, rest)
        } else if let Some(quoted) = text.strip_prefix('"') {
            self.lexer.literal(quoted, graph)?
        } else {
            self.node(text, graph, "expected <IRI>, _:label or \"literal\" after the predicate")?
        };
        last.object = Recent::between(text, rest, Some(object));

        let end = if rest.starts_with(" .\n") { &rest[2..] } else { unusual_end(rest)? };
        graph.push_admitted(subject, predicate, object);
        Ok(end)
    }

    #[inline(always)]
    fn node<'a>(&mut self, text: &'a str, graph: &mut Graph, otherwise: Reason) -> Result<(TermId, &'a str), Reason> {
        if let Some(iri) = text.strip_prefix('<') {
            return self.lexer.iri(iri, graph);
        }
        let (label, rest) = blank_label(text.strip_prefix("_:").ok_or(otherwise)?)?;
        Ok((graph.blank(label), rest))
    }
}

/// Skips an object that the filter drops. If it is a statement node, the following lines about it are skipped too.
#[inline]
fn skip_object<'a>(text: &'a str, predicate: TermId, last: &mut LastLine<'a>, graph: &Graph) -> &'a str {
    let end = line_end(text);
    if let Some((Family::P, _)) = predicate.as_property()
        && let Some(spelling) = text[..text.len() - end.len()].strip_suffix('.').filter(|term| term.ends_with("> "))
        && spelling.get(1 + graph.namespaces().base.len()..).is_some_and(|path| path.starts_with("entity/statement/"))
    {
        last.object = Recent { spelling, id: None };
    }
    end
}

/// Skips a label, description or alias in a language that the filter drops, without unescaping it.
#[inline]
fn skip_language<'a>(text: &'a str, subject: TermId, predicate: TermId, graph: &Graph) -> Option<&'a str> {
    let filter = graph.filter().filter(|filter| filter.languages.is_some())?;
    if Kind::of(subject.tag(), predicate) != Some(Kind::Terms) || graph.may_be_only_triple(subject) {
        return None;
    }
    // A `#` may start a comment, so such a line is read in full.
    let (line, end) = text.split_at(simd::find_any([b'\n', b'\r', b'#'], text.as_bytes()).unwrap_or(text.len()));
    let literal = line.strip_suffix(" .").filter(|_| !end.starts_with('#'))?;
    let tag_length = literal.bytes().rev().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'-').count();
    let (quoted, tag) = literal.split_at(literal.len() - tag_length);
    (quoted.ends_with("\"@") && !filter.keeps_language(tag)).then_some(end)
}

#[inline]
fn skip_space(text: &str) -> &str {
    match text.as_bytes() {
        [b' ', b'<' | b'"', ..] => &text[1..],
        _ => text.trim_start_matches([' ', '\t']),
    }
}

#[inline]
fn line_end(text: &str) -> &str {
    &text[simd::find_any([b'\n', b'\r'], text.as_bytes()).unwrap_or(text.len())..]
}

#[cold]
fn unusual_end(text: &str) -> Result<&str, Reason> {
    let rest = skip_space(skip_space(text).strip_prefix('.').ok_or("expected . after the object")?);
    if rest.is_empty() || rest.starts_with(['#', '\n', '\r']) {
        Ok(line_end(rest))
    } else {
        Err("text follows the final .")
    }
}
