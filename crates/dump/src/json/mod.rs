//! The JSON scanner: dumps, JSON lines and API replies, as the triples that Wikibase's RDF has for the same entities.

mod brackets;
mod entity;
mod fault;
mod names;
mod notes;
mod parser;
mod property;
mod simplified;
mod sitelink;
mod sites;
mod statement;
mod tape;
mod time;
mod value;
mod value_triples;

use std::ops::ControlFlow;

pub use brackets::Brackets;
use entity::{Mapper, MapperCache};
use fault::Fault;
use memchr::{memchr, memchr3_iter, memmem};
use parser::Parser;
pub use simplified::SIMPLIFIED;
use wikimill_model::Graph;

use crate::reject::{OnReject, Reject};

/// After an entity larger than this, the parser's buffers are freed.
const KEPT_BYTES: usize = 4 << 20;
/// Each value takes 24 bytes of tape. Wikibase's limit of 3 MB an entity allows far fewer.
const MOST_NODES: usize = 4_000_000;

#[derive(Default)]
pub struct Scanner {
    parser: Parser,
    cache: MapperCache,
    pub(crate) brackets: Brackets,
}

/// The offset of the first line of `text` that probably starts an entity. The first line is skipped, since it may be
/// partial.
pub fn first_start(text: &[u8]) -> Option<usize> {
    memmem::find(text, b"\n{").map(|at| at + 1)
}

/// Whether `text` is the start of an object that is cut off.
pub(crate) fn is_unfinished(text: &[u8]) -> bool {
    text.starts_with(b"{") && extent(text).is_none()
}

impl Scanner {
    /// Rejects all of an entity that has a bad part, and not only that part.
    pub fn reject_whole_entities(&mut self, whole: bool) {
        self.cache.rejects_whole_entities = whole;
    }

    /// Resets the scanner for text that does not follow what it scanned before.
    pub fn start(&mut self) {
        self.cache.forget_nodes();
        self.brackets = Brackets::default();
    }

    /// Adds the triples of `lines` to `graph`, and returns how many bytes were consumed.
    ///
    /// The rest is an incomplete value: pass it again with the lines that follow. If this is the `last` text of a file,
    /// everything is consumed.
    pub fn scan(&mut self, lines: &[u8], last: bool, graph: &mut Graph, reject: &mut OnReject) -> usize {
        let mut at = 0;
        loop {
            // An excerpt may lack a dump's own brackets and commas.
            let text = match &lines[at..] {
                [] => return at,
                [b' ' | b'\t' | b'\r' | b'\n' | b',', ..] => &lines[at..=at],
                text @ [b'[' | b']', ..] => {
                    self.brackets.note(text);
                    &text[..1]
                }
                text @ [0xef, 0xbb, 0xbf, ..] => &text[..3],
                text => {
                    let mut reject = |bytes: &[u8], reason: &str| reject(Reject { offset: at, bytes, reason });
                    let starts_line = at == 0 || lines[at - 1] == b'\n';
                    let ControlFlow::Continue(value) = self.value(text, starts_line, last, graph, &mut reject) else {
                        return at;
                    };
                    value
                }
            };
            at += text.len();
        }
    }

    /// Reads or rejects the value that `text` starts with, and returns its text. Returns `Break` if the value is
    /// incomplete.
    fn value<'a>(
        &mut self,
        text: &'a [u8],
        starts_line: bool,
        last: bool,
        graph: &mut Graph,
        reject: &mut dyn FnMut(&[u8], &str) -> ControlFlow<()>,
    ) -> ControlFlow<(), &'a [u8]> {
        // In a dump each line is one value, so try that before searching for the value's end.
        if starts_line {
            let line = first_line(text).trim_ascii_end();
            let line = line.strip_suffix(b",").unwrap_or(line);
            if line.starts_with(b"{")
                && line.ends_with(b"}")
                && let Ok(flow) = self.read(line, graph, reject)
            {
                return flow.map_continue(|()| line);
            }
        }
        let Some(mut value) = extent(text).or(last.then_some(text)) else { return ControlFlow::Break(()) };
        // If junk follows, a stray `}` closed the value early. Take the whole line, so that it is rejected as a whole.
        let follows = text[value.len()..].iter().find(|byte| !b" \t,".contains(byte));
        if !matches!(follows, None | Some(b'\r' | b'\n' | b'{' | b']')) {
            value = &text[..value.len() + first_line(&text[value.len()..]).len()];
        }
        let flow = self.read(value, graph, reject).unwrap_or_else(|fault| {
            let comma = usize::from(text.get(value.len()) == Some(&b','));
            reject(text[..value.len() + comma].trim_ascii_end(), &fault.describe(value))
        });
        flow.map_continue(|()| value)
    }

    fn read(
        &mut self,
        value: &[u8],
        graph: &mut Graph,
        reject: &mut dyn FnMut(&[u8], &str) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Fault> {
        if value.len() > MOST_NODES && memchr3_iter(b',', b':', b'[', value).nth(MOST_NODES).is_some() {
            return Ok(reject(
                value,
                "this value has over 4 million members, the limit; give its entities a line each",
            ));
        }
        let flow = self.parser.parse(value).map(|tape| {
            let mut mapper = Mapper::new(graph, &mut self.cache);
            mapper.document(tape.root());
            mapper.rejects.iter().try_for_each(|(part, reason)| {
                let mut text = String::new();
                if part.is_root() {
                    return reject(value, reason);
                }
                part.write(&mut text);
                reject(text.as_bytes(), reason)
            })
        });
        if value.len() > KEPT_BYTES {
            self.parser = Parser::default();
        }
        flow
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr(b'\n', text).unwrap_or(text.len())]
}

/// The text of the value that `text` starts with, or `None` if it is incomplete. A damaged value ends where the damage
/// becomes clear.
fn extent(text: &[u8]) -> Option<&[u8]> {
    if text[0] != b'{' {
        return Some(first_line(text));
    }
    let spread_out = text.starts_with(b"{\n") || text.starts_with(b"{\r");
    let (mut closers, mut in_string, mut escaped, mut previous) = (Vec::new(), false, false, 0);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'\n' if in_string => return Some(&text[..at]),
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            // A `{` at the start of a line begins the next value, unless this value is pretty-printed without
            // indentation.
            b'{' if at > 0 && text[at - 1] == b'\n' && !(spread_out && b"[,:".contains(&previous)) => {
                return Some(&text[..at - 1]);
            }
            b'{' | b'[' => closers.push(byte + 2),
            b'}' | b']' if closers.pop() != Some(byte) => return Some(&text[..at + first_line(&text[at..]).len()]),
            b'}' if closers.is_empty() => return Some(&text[..=at]),
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
    }
    None
}
