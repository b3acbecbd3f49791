//! The fast path: the Turtle that Wikibase and other tools write, in any layout, one object at a time.
//!
//! Nothing here reports an error. Whatever is not plainly regular is left untouched for the general parser.

use wikimill_model::{Graph, TermId, Vocab};

use super::context::{Context, Expect, OpenStatement};
use super::general::Anonymous;
use super::names::{Names, absolute, split_prefix};
use super::spacing::{after_gap, skip_space, terminator};
use crate::lexical::{Lexer, blank_label, split_iri, unescape_iri, unquote};

/// A term and its spelling.
type Spelled<'a> = (TermId, &'a str);

/// Why the fast path went no further.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Irregular,
    /// The text ended, and was regular up to there.
    OutOfText,
}

impl Stop {
    /// The reason for not reading `rest`.
    #[inline(always)]
    pub fn at(rest: &str) -> Self {
        if rest.is_empty() { Self::OutOfText } else { Self::Irregular }
    }
}

#[derive(Default)]
pub(super) struct Regular {
    pub context: Context,
    pub names: Names,
    pub lexer: Lexer,
    pub anonymous: Anonymous,
    /// The triples within the `[ ]` or `( )` that is being read. They are held back until it is known to be regular.
    pub nested: Vec<[TermId; 3]>,
    pub value: String,
}

/// The statement being read. If the fast path gives up, this holds the terms read up to that point.
struct Statement<'a> {
    expect: Expect,
    subject: Option<Spelled<'a>>,
    predicate: Option<Spelled<'a>>,
    /// The last object, if the same spelling would give the same term again.
    object: Option<Spelled<'a>>,
}

impl Regular {
    /// Reads as far as `text` is regular, updates the context, and returns the rest.
    pub fn run<'a>(&mut self, mut text: &'a str, graph: &mut Graph) -> (&'a str, Stop) {
        // The graph may have been cleared since the last run, so terms are carried over as text.
        let open = std::mem::take(&mut self.context.open);
        let subject = self.node(&open.subject, graph).map(|(id, _)| (id, &*open.subject));
        let predicate = self.verb(&open.predicate, graph).map(|(id, _)| (id, &*open.predicate));
        let mut statement = Statement { expect: open.expect, subject, predicate, object: None };
        let stop = loop {
            match self.step(skip_space(text), &mut statement, graph) {
                Ok(rest) => text = &text[text.len() - rest.len()..],
                Err(stop) => break stop,
            }
        };
        let spelling = |term: Option<Spelled>| term.map_or("", |term| term.1).to_owned();
        let Statement { expect, subject, predicate, .. } = statement;
        self.context.open = OpenStatement { expect, subject: spelling(subject), predicate: spelling(predicate) };
        (text, stop)
    }

    /// Reads a directive, or up to and including one `;`, `,` or `.`.
    #[inline(always)]
    fn step<'a>(
        &mut self,
        mut text: &'a str,
        statement: &mut Statement<'a>,
        graph: &mut Graph,
    ) -> Result<&'a str, Stop> {
        use Stop::Irregular;
        match statement.expect {
            Expect::Statement => {
                (statement.subject, statement.predicate) = (None, None);
                // The subject is often the previous object, because a statement node is described right after it is
                // named.
                let named = statement.object.filter(|_| !text.starts_with('"')).and_then(|last| repeated(last, text));
                let Some((id, rest)) = named.or_else(|| self.node(text, graph)) else {
                    statement.object = None;
                    return match text.as_bytes() {
                        [b'[' | b'(', ..] => self.anonymous_statement(text, graph),
                        _ => self.prefix(text).ok_or(Irregular),
                    };
                };
                (statement.subject, text) = (Some((id, before(text, rest))), after_gap(rest).ok_or(Irregular)?);
            }
            Expect::Predicate => statement.predicate = None,
            Expect::Object => {}
            Expect::Resync { .. } => return Err(Irregular),
        }
        let subject = statement.subject.ok_or(Irregular)?;
        if statement.expect != Expect::Object {
            let Some((id, rest)) = self.verb(text, graph) else { return statement.after_semicolon(text) };
            (statement.predicate, text) = (Some((id, before(text, rest))), after_gap(rest).ok_or(Irregular)?);
        }
        let predicate = statement.predicate.ok_or(Irregular)?;

        let is = |vocab| predicate.0 == TermId::vocab(vocab);
        let known = if is(Vocab::PrefLabel) || is(Vocab::Name) {
            // These repeat the text of the `rdfs:label` before them.
            statement.object.and_then(|last| repeated(last, text))
        } else if is(Vocab::Type) || is(Vocab::Rank) {
            self.names.common(text, &mut self.context, graph)
        } else {
            None
        };
        let Some((object, rest)) = known.or_else(|| self.object(text, graph)) else {
            statement.object = None;
            let rest;
            (statement.expect, rest) = self.end_with_shorthand(subject, predicate, text, graph)?;
            return Ok(rest);
        };
        statement.object = Some((object, before(text, rest)));
        let (expect, rest) = terminator(rest).map_err(Stop::at)?;
        graph.push(subject.0, predicate.0, object);
        statement.expect = expect;
        Ok(rest)
    }

    /// Ends a step whose object is a [shorthand](Self::shorthand).
    #[inline(never)]
    fn end_with_shorthand<'a>(
        &mut self,
        subject: Spelled,
        predicate: Spelled,
        text: &'a str,
        graph: &mut Graph,
    ) -> Result<(Expect, &'a str), Stop> {
        self.all_or_nothing(graph, |this, graph| {
            let (object, rest) = this.shorthand(text, [subject.1, predicate.1], 0, graph)?;
            let end = terminator(rest).map_err(Stop::at)?;
            graph.push(subject.0, predicate.0, object);
            Ok(end)
        })
    }

    /// Reads `@prefix` or `PREFIX` with an absolute IRI.
    #[cold]
    fn prefix<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let dotted = text.strip_prefix("@prefix");
        let bare = || text.split_at_checked(6).filter(|(word, _)| word.eq_ignore_ascii_case("prefix"));
        let (name, rest) = split_prefix(after_gap(dotted.or_else(|| Some(bare()?.1))?)?)?;
        let (raw, mut rest) = split_iri(absolute(skip_space(rest), self.lexer.strict)?).ok()?;
        let iri = unescape_iri(raw, self.lexer.strict, &mut self.value).ok()?;
        if dotted.is_some() {
            rest = terminator(rest).ok().filter(|end| end.0 == Expect::Statement)?.1;
        }
        if self.context.declare(name, iri) {
            self.names.forget();
        }
        Some(rest)
    }

    #[inline(always)]
    pub fn verb<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        match text.as_bytes() {
            [b'a'] | [b'a', ..=b' ' | b'#', ..] => Some((TermId::vocab(Vocab::Type), &text[1..])),
            [b'_', ..] => None,
            [b'<', ..] => self.iri(text, graph),
            _ => self.names.common(text, &mut self.context, graph),
        }
    }

    #[inline(always)]
    pub fn object<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        match text.as_bytes() {
            [b'"', b'"', b'"', ..] => None,
            [b'"', ..] => self.literal(&text[1..], graph),
            _ => self.node(text, graph),
        }
    }

    #[inline(always)]
    fn node<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        match text.as_bytes().first()? {
            b'<' => self.iri(text, graph),
            b'_' => blank_label(text.strip_prefix("_:")?).ok().map(|(label, rest)| (graph.blank(label), rest)),
            _ => self.names.term(text, &mut self.context, graph),
        }
    }

    fn iri<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        match absolute(text, self.lexer.strict) {
            Some(iri) => self.lexer.iri(iri, graph).ok(),
            None => self.names.relative(text, &mut self.context).map(|(iri, rest)| (graph.iri(iri), rest)),
        }
    }

    #[inline]
    fn literal<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Option<(TermId, &'a str)> {
        let (value, rest) = unquote(text, self.lexer.strict, &mut self.value).ok()?;
        self.names.literal(value, rest, self.lexer.strict, &mut self.context, graph)
    }
}

impl Statement<'_> {
    /// Reads the `.` or further `;` that may follow a `;` in place of a predicate.
    #[inline(always)]
    fn after_semicolon<'a>(&mut self, text: &'a str) -> Result<&'a str, Stop> {
        let (expect, rest) = terminator(text).map_err(Stop::at)?;
        if self.expect != Expect::Predicate || expect == Expect::Object {
            return Err(Stop::Irregular);
        }
        self.expect = expect;
        Ok(rest)
    }
}

#[inline(always)]
fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    &text[..text.len() - rest.len()]
}

#[inline(always)]
fn repeated<'a>((id, spelling): Spelled, text: &'a str) -> Option<(TermId, &'a str)> {
    let ends_there = matches!(text.as_bytes().get(spelling.len()), Some(b' ' | b'\n' | b'\r' | b';'));
    if ends_there { Some((id, text.strip_prefix(spelling)?)) } else { None }
}
