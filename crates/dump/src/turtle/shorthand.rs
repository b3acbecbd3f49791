//! The objects that Wikibase never writes but other tools do: bare numbers and booleans, other quotes, and `[ ]`.

use wikimill_model::{Graph, Term, TermId, Vocab};

use super::context::Expect;
use super::regular::{Regular, Stop};
use super::spacing::{after_gap, skip_space, terminator};
use crate::lexical::unquote_until;

const XSD_BOOLEAN: &str = "http://www.w3.org/2001/XMLSchema#boolean";

/// Deeper brackets are left to the general parser, which does not recurse.
const MAX_DEPTH: usize = 8;

/// Larger brackets are left to the general parser, which has the limit on a statement's size.
const MAX_NESTED_TRIPLES: usize = 10_000;

type Read<'a> = Result<(TermId, &'a str), Stop>;

impl Regular {
    /// Reads such an object within `depth` brackets. The triples inside it are added to [`Self::nested`].
    ///
    /// `owner` spells the subject and predicate of the statement.
    pub(super) fn shorthand<'a>(
        &mut self,
        text: &'a str,
        owner: [&str; 2],
        depth: usize,
        graph: &mut Graph,
    ) -> Read<'a> {
        match text.as_bytes() {
            [b'[', ..] if depth < MAX_DEPTH => self.brackets(text, owner, depth, graph),
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => self.quoted(text.split_at(3), graph),
            [b'\'', ..] => self.quoted(text.split_at(1), graph),
            _ => {
                let (length, datatype) = number(text.as_bytes()).or_else(|| boolean(text)).ok_or(Stop::at(text))?;
                Ok((graph.intern(Term::typed(&text[..length], datatype)), &text[length..]))
            }
        }
    }

    fn quoted<'a>(&mut self, (quotes, text): (&str, &'a str), graph: &mut Graph) -> Read<'a> {
        let (value, rest) = unquote_until(quotes, text, self.lexer.strict, &mut self.value).map_err(Stop::at)?;
        self.names.literal(value, rest, self.lexer.strict, &mut self.context, graph).ok_or(Stop::Irregular)
    }

    fn brackets<'a>(&mut self, text: &'a str, owner: [&str; 2], depth: usize, graph: &mut Graph) -> Read<'a> {
        let line = text.bytes().take(256).take_while(|&byte| byte != b'\n').count();
        let node =
            graph.blank(&self.anonymous.next(&[owner[0].as_bytes(), owner[1].as_bytes(), &text.as_bytes()[..line]]));
        let mut text = skip_space(&text[1..]);
        loop {
            if let Some(rest) = text.strip_prefix(']') {
                return Ok((node, rest));
            }
            let (predicate, rest) = self.verb(text, graph).ok_or(Stop::at(text))?;
            text = after_gap(rest).ok_or(Stop::Irregular)?;
            loop {
                let plain = self.object(text, graph);
                let (object, rest) = plain.map_or_else(|| self.shorthand(text, owner, depth + 1, graph), Ok)?;
                if self.nested.len() == MAX_NESTED_TRIPLES {
                    return Err(Stop::Irregular);
                }
                self.nested.push([node, predicate, object]);
                let expect;
                (expect, text) = match terminator(rest) {
                    Ok((Expect::Statement, _)) => return Err(Stop::Irregular),
                    Ok((expect, rest)) => (expect, skip_space(rest)),
                    Err(rest) if rest.starts_with(']') => (Expect::Predicate, rest),
                    Err(rest) => return Err(Stop::at(rest)),
                };
                if expect == Expect::Predicate {
                    break;
                }
            }
        }
    }
}

/// The length and datatype of the number that `text` starts with.
fn number(text: &[u8]) -> Option<(usize, &'static str)> {
    let after_sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let after_digits = |at: usize| {
        Some(at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > at)
    };
    let (mut end, mut datatype) = (after_digits(after_sign(0))?, Vocab::XsdInteger);
    if let [b'.', b'0'..=b'9', ..] = text[end..] {
        (end, datatype) = (after_digits(end + 1)?, Vocab::XsdDecimal);
    }
    if let [b'e' | b'E', ..] = text[end..] {
        (end, datatype) = (after_digits(after_sign(end + 1))?, Vocab::XsdDouble);
    }
    Some((end, datatype.iri()))
}

fn boolean(text: &str) -> Option<(usize, &'static str)> {
    ["true", "false"].into_iter().find(|word| text.starts_with(word)).map(|word| (word.len(), XSD_BOOLEAN))
}
