//! What Wikibase never writes but other tools do: bare numbers and booleans, other quotes, `[ ]` and lists.

use wikimill_model::{Graph, Term, TermId, Vocab};

use super::context::Expect;
use super::regular::{Regular, Stop};
use super::spacing::{after_gap, skip_space, terminator};
use crate::lexical::unquote_until;

const XSD_BOOLEAN: &str = "http://www.w3.org/2001/XMLSchema#boolean";
const LIST_IRIS: [&str; 3] = [
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#first",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#rest",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#nil",
];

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
            [b'(', ..] if depth < MAX_DEPTH => self.list(text, owner, depth, graph),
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

    /// Reads a whole statement whose subject is `[ ]` or a list, since no later step could spell that.
    #[inline(never)]
    pub(super) fn anonymous_statement<'a>(&mut self, text: &'a str, graph: &mut Graph) -> Result<&'a str, Stop> {
        self.all_or_nothing(graph, |this, graph| {
            let (subject, rest) = this.shorthand(text, ["", ""], 0, graph)?;
            let may_stand_alone = text.starts_with('[') && !this.nested.is_empty();
            match terminator(rest) {
                Ok((Expect::Statement, rest)) if may_stand_alone => return Ok(rest),
                Ok(_) => return Err(Stop::Irregular),
                Err(_) => {}
            }
            let rest = this.properties(subject, skip_space(rest), ["", ""], 0, graph)?;
            match terminator(rest).map_err(Stop::at)? {
                (Expect::Statement, rest) => Ok(rest),
                _ => Err(Stop::Irregular),
            }
        })
    }

    /// Adds the [nested](Self::nested) triples if `read` succeeds. If it fails, it has used no label.
    pub(super) fn all_or_nothing<T>(
        &mut self,
        graph: &mut Graph,
        read: impl FnOnce(&mut Self, &mut Graph) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let unused_labels = self.anonymous;
        self.nested.clear();
        let read = read(self, graph).inspect_err(|_| self.anonymous = unused_labels)?;
        self.nested.iter().for_each(|&[subject, predicate, object]| graph.push(subject, predicate, object));
        Ok(read)
    }

    fn nest(&mut self, triple: [TermId; 3]) -> Result<(), Stop> {
        self.nested.push(triple);
        if self.nested.len() > MAX_NESTED_TRIPLES { Err(Stop::Irregular) } else { Ok(()) }
    }

    /// A node for what starts at `text`.
    fn new_node(&mut self, text: &str, owner: [&str; 2], graph: &mut Graph) -> TermId {
        let line = text.bytes().take(256).take_while(|&byte| byte != b'\n').count();
        graph.blank(&self.anonymous.next(&[owner[0].as_bytes(), owner[1].as_bytes(), &text.as_bytes()[..line]]))
    }

    fn any_object<'a>(&mut self, text: &'a str, owner: [&str; 2], depth: usize, graph: &mut Graph) -> Read<'a> {
        self.object(text, graph).map_or_else(|| self.shorthand(text, owner, depth + 1, graph), Ok)
    }

    fn brackets<'a>(&mut self, text: &'a str, owner: [&str; 2], depth: usize, graph: &mut Graph) -> Read<'a> {
        let (node, mut rest) = (self.new_node(text, owner, graph), skip_space(&text[1..]));
        if !rest.starts_with(']') {
            rest = skip_space(self.properties(node, rest, owner, depth, graph)?);
        }
        Ok((node, rest.strip_prefix(']').ok_or(Stop::at(rest))?))
    }

    /// Reads one or more predicates of `node` with their objects, and any `;` after the last.
    fn properties<'a>(
        &mut self,
        node: TermId,
        mut text: &'a str,
        owner: [&str; 2],
        depth: usize,
        graph: &mut Graph,
    ) -> Result<&'a str, Stop> {
        loop {
            let (predicate, rest) = self.verb(text, graph).ok_or(Stop::at(text))?;
            text = after_gap(rest).ok_or(Stop::Irregular)?;
            loop {
                let (object, rest) = self.any_object(text, owner, depth, graph)?;
                self.nest([node, predicate, object])?;
                let Ok((expect @ (Expect::Predicate | Expect::Object), rest)) = terminator(rest) else {
                    return Ok(rest);
                };
                text = skip_space(rest);
                match expect {
                    Expect::Predicate if text.starts_with([']', '.']) => return Ok(text),
                    Expect::Predicate => break,
                    _ => {}
                }
            }
        }
    }

    fn list<'a>(&mut self, mut text: &'a str, owner: [&str; 2], depth: usize, graph: &mut Graph) -> Read<'a> {
        let [first, next, nil] = LIST_IRIS.map(|iri| graph.iri(iri));
        let (start, mut head, mut last) = (text, None, None);
        text = skip_space(&text[1..]);
        loop {
            let after = text.strip_prefix(')');
            let node = if after.is_some() { nil } else { self.new_node(start, owner, graph) };
            let head = *head.get_or_insert(node);
            last.replace(node).map_or(Ok(()), |last| self.nest([last, next, node]))?;
            if let Some(after) = after {
                return Ok((head, after));
            }
            let (member, rest) = self.any_object(text, owner, depth, graph)?;
            self.nest([node, first, member])?;
            text = if rest.starts_with(')') { rest } else { after_gap(rest).ok_or(Stop::Irregular)? };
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
