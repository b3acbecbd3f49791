//! The fast path: the subset of Turtle that Wikibase writes, one object at a time.
//!
//! Nothing here reports an error. Whatever is not plainly regular is left untouched for the general parser.

use wikimill_model::{Graph, Term, TermId, Vocab};

use super::context::{Context, Expect, OpenStatement};
use super::names::{Names, split_name};
use crate::lexical::{Lexer, blank_label, has_scheme, language_tag, split_iri, unescape_iri, unquote};

/// A term and its spelling.
type Spelled<'a> = (TermId, &'a str);

#[derive(Default)]
pub(super) struct Regular {
    pub context: Context,
    pub names: Names,
    pub lexer: Lexer,
    value: String,
    datatype: String,
}

/// The statement being read. If the fast path gives up, this holds the terms read up to that point.
struct Statement<'a> {
    expect: Expect,
    subject: Option<Spelled<'a>>,
    predicate: Option<Spelled<'a>>,
    object: Option<Spelled<'a>>,
}

impl Regular {
    /// Reads as far as `text` is regular, updates the context, and returns the rest.
    pub fn run<'a>(&mut self, mut text: &'a str, graph: &mut Graph) -> &'a str {
        // The graph may have been cleared since the last run, so terms are carried over as text.
        let open = std::mem::take(&mut self.context.open);
        let subject = self.node(&open.subject, graph).map(|(id, _)| (id, &*open.subject));
        let predicate = self.verb(&open.predicate, graph).map(|(id, _)| (id, &*open.predicate));
        let mut statement = Statement { expect: open.expect, subject, predicate, object: None };
        while let Some(rest) = self.step(skip_space(text), &mut statement, graph) {
            text = &text[text.len() - rest.len()..];
        }
        let spelling = |term: Option<Spelled>| term.map_or("", |term| term.1).to_owned();
        let Statement { expect, subject, predicate, .. } = statement;
        self.context.open = OpenStatement { expect, subject: spelling(subject), predicate: spelling(predicate) };
        text
    }

    /// Reads up to and including one `;`, `,` or `.`.
    #[inline(always)]
    fn step<'a>(&mut self, mut text: &'a str, statement: &mut Statement<'a>, graph: &mut Graph) -> Option<&'a str> {
        match statement.expect {
            Expect::Statement => {
                (statement.subject, statement.predicate) = (None, None);
                if let Some(declaration) = text.strip_prefix("@prefix ") {
                    return self.prefix(declaration);
                }
                // The subject is often the previous object, because a statement node is described right after it is
                // named.
                let named = statement.object.filter(|_| !text.starts_with('"')).and_then(|last| repeated(last, text));
                let (id, rest) = named.or_else(|| self.node(text, graph))?;
                (statement.subject, text) = (Some((id, before(text, rest))), after_gap(rest)?);
            }
            Expect::Predicate => statement.predicate = None,
            Expect::Object => {}
            Expect::Resync { .. } => return None,
        }
        let subject = statement.subject?.0;
        if statement.expect != Expect::Object {
            let (id, rest) = self.verb(text, graph)?;
            (statement.predicate, text) = (Some((id, before(text, rest))), after_gap(rest)?);
        }
        let predicate = statement.predicate?.0;

        // `skos:prefLabel` and `schema:name` repeat the text of the `rdfs:label` before them.
        let repeats = predicate == TermId::vocab(Vocab::PrefLabel) || predicate == TermId::vocab(Vocab::Name);
        let (object, rest) = match statement.object.filter(|_| repeats).and_then(|last| repeated(last, text)) {
            Some(label) => label,
            None if text.starts_with('"') => self.literal(&text[1..], graph)?,
            None if text.starts_with("wikibase:") => self.names.common(text, &mut self.context, graph)?,
            None => self.node(text, graph)?,
        };
        statement.object = Some((object, before(text, rest)));
        let (expect, rest) = terminator(rest)?;
        graph.push(subject, predicate, object);
        statement.expect = expect;
        Some(rest)
    }

    fn prefix<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (name, rest) = split_name(text);
        let (raw, rest) = split_iri(self.absolute(rest.strip_prefix(':')?.trim_start_matches(' '))?).ok()?;
        let iri = unescape_iri(raw, self.lexer.strict, &mut self.value).ok()?;
        let (Expect::Statement, rest) = terminator(rest)? else { return None };
        if name.starts_with(|first: char| !first.is_ascii_alphabetic()) {
            return None;
        }
        if self.context.declare(name, iri) {
            self.names.forget();
        }
        Some(rest)
    }

    /// The text after the `<` of an absolute IRI. In strict mode, an IRI with escapes is left to the slow path, because
    /// Turtle allows fewer of them than N-Triples.
    #[inline]
    fn absolute<'a>(&self, text: &'a str) -> Option<&'a str> {
        let iri = text.strip_prefix('<').filter(|iri| iri.starts_with("https:") || has_scheme(iri))?;
        (!self.lexer.strict || !split_iri(iri).ok()?.0.contains('\\')).then_some(iri)
    }

    #[inline(always)]
    fn verb<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        match text.as_bytes() {
            [b'a'] | [b'a', b' ', ..] => Some((TermId::vocab(Vocab::Type), &text[1..])),
            [b'_', ..] => None,
            [b'<', ..] => self.node(text, graph),
            _ => self.names.common(text, &mut self.context, graph),
        }
    }

    #[inline(always)]
    fn node<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        match text.as_bytes().first()? {
            b'<' => self.lexer.iri(self.absolute(text)?, graph).ok(),
            b'_' => blank_label(text.strip_prefix("_:")?).ok().map(|(label, rest)| (graph.blank(label), rest)),
            _ => self.names.term(text, &mut self.context, graph),
        }
    }

    #[inline]
    fn literal<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        let strict = self.lexer.strict;
        let mut buffer = std::mem::take(&mut self.value);
        let (value, rest) = unquote(text, strict, &mut buffer).ok()?;
        let (term, rest) = match rest.as_bytes() {
            [b'@', ..] => language_tag(&rest[1..], strict).ok().map(|(tag, rest)| (Term::Tagged(value, tag), rest))?,
            [b'^', b'^', b'<', ..] => {
                let (raw, rest) = split_iri(self.absolute(&rest[2..])?).ok()?;
                (Term::typed(value, unescape_iri(raw, strict, &mut self.datatype).ok()?), rest)
            }
            [b'^', b'^', ..] => {
                let (datatype, rest) = self.names.iri(&rest[2..], &mut self.context, graph)?;
                (Term::typed(value, datatype), rest)
            }
            _ => (Term::Text(value), rest),
        };
        let id = graph.intern(term);
        self.value = buffer;
        Some((id, rest))
    }
}

#[inline(always)]
fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    &text[..text.len() - rest.len()]
}

#[inline(always)]
fn repeated<'a>((id, spelling): Spelled, text: &'a str) -> Option<(TermId, &'a str)> {
    if text.as_bytes().get(spelling.len()) == Some(&b' ') { Some((id, text.strip_prefix(spelling)?)) } else { None }
}

/// Skips the spaces before the next term on the line. `None` if there are none, since the last term may not have ended.
#[inline(always)]
fn after_gap(text: &str) -> Option<&str> {
    match text.as_bytes() {
        [b' ', b'!'..=0xff, ..] => Some(&text[1..]),
        [b' ' | b'\t', ..] => Some(text.trim_start_matches([' ', '\t'])),
        _ => None,
    }
}

#[inline(always)]
fn terminator(text: &str) -> Option<(Expect, &str)> {
    let text = after_gap(text).unwrap_or(text);
    let expect = match text.as_bytes() {
        [b';', ..] => Expect::Predicate,
        [b',', ..] => Expect::Object,
        // Anything else after the dot might be more of a name or number.
        [b'.'] | [b'.', b'\n' | b'\r' | b' ' | b'\t', ..] => Expect::Statement,
        _ => return None,
    };
    Some((expect, &text[1..]))
}

#[inline(always)]
fn skip_space(text: &str) -> &str {
    &text[text.bytes().take_while(|byte| matches!(byte, b'\n' | b'\t' | b' ' | b'\r')).count()..]
}
