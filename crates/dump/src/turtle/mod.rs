//! The Turtle scanner: a fast path for what Wikibase and other tools write, and `oxttl` for every other statement.
//!
//! After a bad line, the indentation usually shows where to go on, and only that line is lost. Otherwise the rest of
//! its statement is rejected too.

mod context;
mod general;
mod names;
mod outline;
mod regular;
mod shorthand;
mod spacing;

use std::ops::ControlFlow::{self, Break, Continue};

pub use context::Context;
use context::{Expect, OpenStatement};
use memchr::{memchr2, memrchr};
use outline::Outline;
use regular::{Regular, Stop};
pub use spacing::first_start;
use wikimill_model::Graph;

use crate::lexical::Lexer;
use crate::reject::{OnReject, Reject};

const BOM: &[u8] = "\u{feff}".as_bytes();
const UNFINISHED: &str = "the statement before this point has no final .";

#[derive(Default)]
pub struct Scanner {
    regular: Regular,
    /// Whether the last scan stopped within a line.
    mid_line: bool,
}

impl Scanner {
    pub fn new(strict: bool) -> Self {
        let mut scanner = Self::default();
        scanner.regular.lexer = Lexer::new(strict);
        scanner
    }

    /// As [`crate::syntax::Scanner::start`].
    pub fn start(&mut self, context: Context, number: u128) {
        self.regular.context = context;
        self.regular.names.forget();
        (self.regular.anonymous, self.mid_line) = (general::Anonymous::new(number), false);
    }

    pub fn context(&self) -> &Context {
        &self.regular.context
    }

    /// As [`crate::syntax::Scanner::scan`]. Returns how many bytes were consumed.
    pub fn scan(&mut self, lines: &[u8], last: bool, graph: &mut Graph, reject: &mut OnReject) -> usize {
        let done = self.scan_some(lines, last, graph, reject);
        self.mid_line = !self.starts_line(lines, done);
        done
    }

    fn starts_line(&self, lines: &[u8], at: usize) -> bool {
        lines[..at].last().map_or(!self.mid_line, |&byte| byte == b'\n')
    }

    fn scan_some(&mut self, lines: &[u8], last: bool, graph: &mut Graph, reject: &mut OnReject) -> usize {
        let (mut at, mut valid, mut valid_end) = (0, "", 0);
        loop {
            if at >= valid_end {
                valid = valid_start(&lines[at..]);
                valid_end = at + valid.len();
            }
            let text = valid.get(valid.len() - (valid_end - at)..).unwrap_or_default();
            let (rest, stop) = self.regular.run(text, graph);
            at += text.len() - rest.len();

            let start = lines.len() - skip_trivia(&lines[at..]).len();
            if start == lines.len() {
                let open = &mut self.regular.context.open;
                if last && matches!(std::mem::take(open).expect, Expect::Predicate | Expect::Object) {
                    let _ = reject(Reject { offset: start, bytes: &[], reason: UNFINISHED });
                }
                return start;
            }
            let indent = &lines[at..start][memrchr(b'\n', &lines[at..start]).map_or(0, |end| end + 1)..];
            if indent.len() < start - at && !lines[at..start].trim_ascii().is_empty() || indent.ends_with(BOM) {
                // A comment or byte-order mark was skipped, so try the fast path again.
                at = start - if indent.ends_with(BOM) { 0 } else { indent.len() };
            } else if let Expect::Resync { after_comma } = self.regular.context.open.expect {
                self.regular.context.open.expect = match indent {
                    [] => Expect::Statement,
                    _ if after_comma || indent == b"\t\t" => Expect::Object,
                    _ => Expect::Predicate,
                };
            } else if stop == Stop::OutOfText && valid_end == lines.len() && !last {
                return start - indent.len();
            } else {
                match self.irregular(lines, start - indent.len()..start, last, graph, reject) {
                    Continue(end) => at = end,
                    Break(()) => return start - indent.len(),
                }
            }
        }
    }

    /// Reads or rejects the statement after `indent` on the slow path. Returns the offset at which to go on, or `Break`
    /// if the statement is incomplete.
    #[cold]
    fn irregular(
        &mut self,
        lines: &[u8],
        indent: std::ops::Range<usize>,
        last: bool,
        graph: &mut Graph,
        reject: &mut OnReject,
    ) -> ControlFlow<(), usize> {
        let (text, strict) = (&lines[indent.end..], self.regular.lexer.strict);
        let at_margin = self.starts_line(lines, indent.end);
        let Regular { context, anonymous, .. } = &mut self.regular;
        let mut set_aside = |length: usize, reason: &str| {
            let bytes = lines[indent.start..indent.end + length].trim_ascii_end();
            reject(Reject { offset: indent.start, bytes, reason })
        };

        // The first line is tried alone, so that a bad one is found without reading on.
        let line = Outline::of(text, 1, strict);
        let mut parsed = general::parse(text, &line, line.complete, context);
        if parsed.is_ok() && !line.complete && !line.nested && !matches!(line.last, b';' | b',') {
            let both = Outline::of(text, 2, strict);
            if both.length == text.len() && !both.complete && !last {
                return Break(());
            }
            parsed = general::parse(text, &both, both.complete, context);
        }
        if let (Err(reason), false) = (&parsed, line.nested && !line.complete) {
            let open = &mut context.open;
            if at_margin && open.expect != Expect::Statement {
                *open = OpenStatement::default();
                return set_aside(0, UNFINISHED).map_continue(|()| indent.end);
            }
            open.recover(&line, at_margin);
            return set_aside(line.length, reason).map_continue(|()| indent.end + line.length);
        }

        let mut statement = line;
        if !statement.complete {
            statement = Outline::of(text, usize::MAX, strict);
            if !statement.complete && !last {
                return Break(());
            }
            parsed = general::parse(text, &statement, true, context);
        }
        let outcome = parsed.map(|parsed| parsed.apply(text, &statement, anonymous, context, graph));
        context.open = OpenStatement::default();
        match outcome {
            Ok(true) => self.regular.names.forget(),
            Ok(false) => {}
            Err(reason) => set_aside(statement.length, &reason)?,
        }
        Continue(indent.end + statement.length)
    }
}

impl OpenStatement<String> {
    /// Updates the state after a rejected line. The subject and predicate are kept for the following lines only if that
    /// line cannot have changed them.
    fn recover(&mut self, line: &Outline, at_margin: bool) {
        let lacks_object = self.expect != Expect::Object && line.tokens < 3 && line.error.is_none();
        if line.has_semicolon || lacks_object {
            self.predicate.clear();
        }
        // A subject that ends its line may have been cut short.
        if line.complete || self.expect == Expect::Statement && (!at_margin || line.tokens < 2) {
            *self = Self::default();
        }
        if !line.complete {
            self.expect = Expect::Resync { after_comma: line.last == b',' };
        }
    }
}

/// The text before the first byte that is not UTF-8.
fn valid_start(bytes: &[u8]) -> &str {
    let before = |error: simdutf8::compat::Utf8Error| str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default();
    simdutf8::compat::from_utf8(bytes).unwrap_or_else(before)
}

/// Skips spaces, comments, and the byte-order marks that `cat` leaves in mid-file.
fn skip_trivia(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] => rest,
            [b'#', ..] => &text[memchr2(b'\n', b'\r', text).unwrap_or(text.len())..],
            _ => return text,
        };
    }
}
