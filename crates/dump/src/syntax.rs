//! The three syntaxes behind one scanner, and how to tell which one an input has.

use std::ops::ControlFlow;

use memchr::{memchr, memchr_iter};
use serde::{Deserialize, Serialize};
use wikimill_model::Graph;

use crate::reject::Reject;
pub use crate::turtle::Context;
use crate::{json, ntriples, turtle};

/// Detection tries scanners on this much text.
const SAMPLE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    NTriples,
    Turtle,
    Json,
}

impl Syntax {
    /// Detects the syntax of the input called `name`, whose text starts with `head`.
    ///
    /// N-Triples is a subset of Turtle, so the content cannot always tell them apart. There the file's extension
    /// decides.
    pub fn detect(name: &str, head: &[u8], strict: bool) -> Self {
        let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        let named =
            name.rsplit('.').take(name.matches('.').count().min(3)).find_map(|extension| extension.parse().ok());
        let in_brackets = start.strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
        let is_json = start.starts_with(b"{") || in_brackets.is_some_and(|rest| rest.starts_with(b"{"));
        match named {
            Some(Self::NTriples) if strict || !is_json && !start.starts_with(b"@prefix") => Self::NTriples,
            Some(Self::Turtle) if strict || !is_json => Self::Turtle,
            _ if is_json || in_brackets.is_some_and(|rest| matches!(rest.trim_ascii_end(), b"" | b"]")) => Self::Json,
            // An excerpt may start in the middle of an entity.
            Some(Self::Json) if Self::NTriples.try_on(head).0 + Self::Turtle.try_on(head).0 == 0 => Self::Json,
            _ => {
                let (lines, turtle) = (Self::NTriples.try_on(head), Self::Turtle.try_on(head));
                if turtle.0 >= lines.0 && turtle.1 < lines.1 { Self::Turtle } else { Self::NTriples }
            }
        }
    }

    /// How many triples and how many rejects the first lines of `head` give.
    fn try_on(self, head: &[u8]) -> (usize, usize) {
        let mut graph = Graph::default();
        let (rejects, _) = self.sample(head, Context::default(), &mut graph);
        (graph.triples().len(), rejects)
    }

    /// The context after the first lines of `head`, which in a dump declare every prefix.
    pub fn context_after(self, head: &[u8], start: Context) -> Context {
        if self == Self::Turtle { self.sample(head, start, &mut Graph::default()).1 } else { start }
    }

    pub(crate) fn sample(self, head: &[u8], start: Context, graph: &mut Graph) -> (usize, Context) {
        let line_end = head.get(SAMPLE_BYTES..).and_then(|rest| memchr(b'\n', rest));
        let (mut scanner, mut rejects) = (Scanner::new(self, false), 0);
        scanner.start(start, 0);
        scanner.scan(line_end.map_or(head, |at| &head[..=SAMPLE_BYTES + at]), false, graph, &mut |_, _| {
            rejects += 1;
            ControlFlow::Continue(())
        });
        (rejects, scanner.context().clone())
    }

    /// Whether `reject` shows that the input is truncated, and not just that one line is bad. `last` is the final text
    /// of the input, in which the reject was found.
    pub fn shows_truncation(self, reject: &Reject, last: &[u8]) -> bool {
        let reaches_end = reject.offset + reject.bytes.len() >= last.trim_ascii_end().len();
        // A dot at the very end may be one within an IRI or a number.
        let is_closed = reject.bytes.ends_with(b" .") || reject.bytes.ends_with(b".") && last.ends_with(b"\n");
        match self {
            Self::NTriples => matches!(reject.bytes, [b'<' | b'_', ..]) && !is_closed,
            Self::Turtle => reaches_end && !is_closed,
            Self::Json => reaches_end && json::is_unfinished(reject.bytes),
        }
    }

    /// The offset of the first line of `text` at which a scan can probably start. The first line is skipped, since
    /// `text` may begin in mid-line.
    pub fn first_start(self, text: &[u8]) -> Option<usize> {
        match self {
            Self::NTriples => memchr(b'\n', text).map(|at| at + 1),
            Self::Turtle => turtle::first_start(text),
            Self::Json => json::first_start(text),
        }
    }
}

impl std::str::FromStr for Syntax {
    type Err = &'static str;

    /// A file name's extension, or the syntax's name.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "nt" | "ntriples" | "n-triples" => Ok(Self::NTriples),
            "ttl" | "turtle" => Ok(Self::Turtle),
            "json" | "jsonl" | "ndjson" => Ok(Self::Json),
            _ => Err("the syntaxes are nt, ttl and json"),
        }
    }
}

impl std::fmt::Display for Syntax {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(["N-Triples", "Turtle", "JSON"][*self as usize])
    }
}

/// How much text a scan consumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanned {
    pub bytes: usize,
    pub line_feeds: u64,
}

/// Takes each reject with the number of line feeds before it, and may stop the scan.
pub type OnLine<'a> = dyn FnMut(u64, Reject<'_>) -> ControlFlow<()> + 'a;

pub struct Scanner {
    syntax: Syntax,
    ntriples: ntriples::Scanner,
    turtle: turtle::Scanner,
    json: json::Scanner,
}

impl Scanner {
    pub fn new(syntax: Syntax, strict: bool) -> Self {
        let (ntriples, turtle) = (ntriples::Scanner::new(strict), turtle::Scanner::new(strict));
        Self { syntax, ntriples, turtle, json: json::Scanner::default() }
    }

    /// See [`json::Scanner::reject_whole_entities`].
    pub fn rejecting_whole_entities(mut self, whole: bool) -> Self {
        self.json.reject_whole_entities(whole);
        self
    }

    /// Resets the scanner for a new piece of text. `number` must be unique within the file, because the labels of
    /// anonymous nodes are made from it.
    pub fn start(&mut self, context: Context, number: u128) {
        self.turtle.start(context, number);
        self.json.start();
    }

    /// The Turtle context at the end of the text scanned so far.
    pub fn context(&self) -> &Context {
        self.turtle.context()
    }

    /// The brackets around the JSON entities scanned so far.
    pub fn brackets(&self) -> json::Brackets {
        self.json.brackets
    }

    /// Adds the triples of `lines`, which must be whole lines, to `graph`.
    ///
    /// What is not consumed is an incomplete statement or value: pass it again with the lines that follow. If this is
    /// the `last` text of a file, everything is consumed.
    pub fn scan(&mut self, lines: &[u8], last: bool, graph: &mut Graph, on_reject: &mut OnLine) -> Scanned {
        let (mut counted, mut line_feeds) = (0, 0);
        let mut line_feeds_before = |offset: usize| {
            line_feeds += memchr_iter(b'\n', &lines[counted.min(offset)..offset]).count() as u64;
            counted = counted.max(offset);
            line_feeds
        };
        let mut numbered = |reject: Reject| on_reject(line_feeds_before(reject.offset), reject);
        let bytes = match self.syntax {
            Syntax::Turtle => self.turtle.scan(lines, last, graph, &mut numbered),
            Syntax::Json => self.json.scan(lines, last, graph, &mut numbered),
            Syntax::NTriples => {
                let line_feeds = self.ntriples.scan(lines, graph, &mut |ntriples::BadLine { index, bytes, reason }| {
                    on_reject(index, Reject { offset: bytes.as_ptr().addr() - lines.as_ptr().addr(), bytes, reason })
                });
                return Scanned { bytes: lines.len(), line_feeds };
            }
        };
        Scanned { bytes, line_feeds: line_feeds_before(bytes) }
    }
}
