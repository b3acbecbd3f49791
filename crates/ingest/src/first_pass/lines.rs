//! Parses one chunk of text. A chunk can begin and end in the middle of a line, so the text at its two edges is
//! returned unparsed, to be joined with its neighbours.

use std::mem::{replace, take};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};

use memchr::{memchr, memrchr};
use wikimill_dump::json::Brackets;
use wikimill_dump::syntax::{Context, Scanner, Syntax};
use wikimill_model::Graph;

use crate::first_pass::rejects::Rejected;
use crate::first_pass::{ChunkEncoder, EncodedChunk, IndexEntries, LogWriter};
use crate::{Options, Result};

/// The limit on a line, and on a statement or JSON value that must be read in one go. On its way to the disk a line is
/// in several buffers at once, so less memory than the default allows less.
pub fn max_line_bytes(options: &Options) -> usize {
    (options.resources.memory / 32).clamp(8 << 20, 64 << 20)
}

/// The encoder gets a chance to finish a page after this much text, which keeps pages near their intended size.
const SLICE_BYTES: usize = 64 << 10;

/// The longest pattern by which a syntax recognises a line where parsing can start. It may span two slices.
const MARK_BYTES: usize = 4;

/// Where in its text a parser begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Begin {
    /// After skipping this many bytes. The prefixes and other context there are known.
    After(usize),
    /// At the first line that seems to start a statement or an entity. The context there is a guess.
    AtFirstStart,
}

/// A parsed chunk: an unparsed head, an encoded body and an unparsed tail.
pub struct Parsed {
    /// The text before the first line where parsing could start. It continues the previous chunk's `tail`.
    pub head: Vec<u8>,
    /// Whether parsing started at all. If not, `head` is all the text, or empty if that was `overlong`.
    pub has_body: bool,
    /// The text that cannot be parsed without the next chunk: a partial line, and perhaps earlier lines of its
    /// statement.
    pub tail: Vec<u8>,
    /// The context at the start of `tail`.
    pub context: Context,
    /// The lines between `head` and `tail`.
    pub encoded: EncodedChunk,
    pub logged: IndexEntries,
    pub brackets: Brackets,
    /// The subject of the last line of N-Triples, kept or not.
    pub last_subject: Option<String>,
    pub lines: u64,
    pub rejected: Rejected,
    pub text_bytes: u64,
    /// The line after `lines` is too long, and reading stopped there.
    pub overlong: bool,
    /// The input ends in the middle of a line, a statement or a JSON value.
    pub cut: bool,
}

/// One thread's parser, reused from chunk to chunk.
pub struct LineParser {
    syntax: Syntax,
    scanner: Scanner,
    builder: ChunkEncoder,
    strict: bool,
    pub max_line_bytes: usize,
    scratch: PathBuf,
    begin: Begin,
    head: Vec<u8>,
    /// Text that is not parsed yet.
    open: Vec<u8>,
    /// An unfinished statement is parsed again only once `open` has grown to this length. Trying after every slice
    /// would take quadratic time.
    retry_at: usize,
    last_subject: Option<String>,
    lines: u64,
    text_bytes: u64,
    rejected: Rejected,
    failure: Option<crate::Error>,
    overlong: bool,
    cut: bool,
}

impl LineParser {
    pub fn new(options: &Options, syntax: Syntax, input: u16, scratch: &Path, log: LogWriter) -> Self {
        let graph = Graph::new(&options.namespaces, &options.filter, input).with_blank_scope(options.blank_scope);
        Self {
            syntax,
            scanner: Scanner::new(syntax, options.strict).rejecting_whole_entities(options.whole_entities),
            builder: ChunkEncoder::new(graph, options.page_triples, log),
            strict: options.strict,
            max_line_bytes: max_line_bytes(options),
            scratch: scratch.to_owned(),
            begin: Begin::AtFirstStart,
            head: Vec::new(),
            open: Vec::new(),
            retry_at: 0,
            last_subject: None,
            lines: 0,
            text_bytes: 0,
            rejected: Rejected::new(scratch),
            failure: None,
            overlong: false,
            cut: false,
        }
    }

    /// Starts on text that continues `open`. `number` differs for each call within an input, and makes the labels of
    /// anonymous nodes unique.
    pub fn start(&mut self, begin: Begin, open: Vec<u8>, context: Context, number: u128) {
        self.scanner.start(context, number);
        (self.begin, self.open, self.retry_at) = (begin, open, 0);
    }

    pub fn feed(&mut self, piece: &[u8]) -> ControlFlow<()> {
        self.text_bytes += piece.len() as u64;
        piece.chunks(SLICE_BYTES).try_for_each(|slice| {
            let slice = self.skip_head(slice)?;
            let Some(first_end) = memchr(b'\n', slice) else { return self.hold(slice) };
            let last_end = memrchr(b'\n', slice).unwrap_or(first_end);
            self.hold(&slice[..=first_end])?;
            self.scan_open(false)?;
            let lines = &slice[first_end + 1..=last_end];
            let done = if self.open.is_empty() { self.scan(lines, false)? } else { 0 };
            self.hold(&slice[first_end + 1 + done..])
        })
    }

    /// Skips or saves what precedes the place where parsing begins, and returns the rest of `slice`.
    fn skip_head<'a>(&mut self, slice: &'a [u8]) -> ControlFlow<(), &'a [u8]> {
        if let Begin::After(count) = &mut self.begin {
            let skipped = slice.len().min(*count);
            *count -= skipped;
            return Continue(&slice[skipped..]);
        }
        let (before, searched) = (self.head.len(), self.head.len().saturating_sub(MARK_BYTES));
        self.head.extend_from_slice(slice);
        if let Some(start) = self.syntax.first_start(&self.head[searched..]) {
            self.head.truncate(searched + start);
            self.begin = Begin::After(0);
            return Continue(&slice[searched + start - before..]);
        }
        if self.head.len() > self.max_line_bytes {
            (self.head, self.overlong) = (Vec::new(), true);
            return Break(());
        }
        Continue(&[])
    }

    fn hold(&mut self, bytes: &[u8]) -> ControlFlow<()> {
        if self.open.len() + bytes.len() > self.max_line_bytes {
            self.retry_at = 0;
            self.scan_open(false)?;
            self.overlong = self.open.len() + bytes.len() > self.max_line_bytes;
        }
        if self.overlong {
            return Break(());
        }
        self.open.extend_from_slice(bytes);
        Continue(())
    }

    /// Parses the whole lines that are held, or everything if it is the `last` of the input.
    fn scan_open(&mut self, last: bool) -> ControlFlow<()> {
        if self.open.len() < self.retry_at {
            return Continue(());
        }
        let mut open = take(&mut self.open);
        let end = if last { open.len() } else { memrchr(b'\n', &open).map_or(0, |at| at + 1) };
        let done = self.scan(&open[..end], last)?;
        open.drain(..done);
        self.retry_at = 2 * (end - done);
        open.shrink_to(self.retry_at.max(4 * SLICE_BYTES));
        self.open = open;
        Continue(())
    }

    /// Parses `lines`, and returns how many bytes were consumed. The rest is an unfinished statement.
    fn scan(&mut self, lines: &[u8], last: bool) -> ControlFlow<(), usize> {
        let Self { syntax, rejected, failure, strict, lines: before, cut, .. } = self;
        let scanned = self.scanner.scan(lines, last, self.builder.graph(), &mut |index, reject| {
            *cut |= last && syntax.shows_truncation(&reject, lines);
            *failure = rejected.push(*before + index, reject.reason, reject.bytes).err();
            if *strict || failure.is_some() { Break(()) } else { Continue(()) }
        });
        self.lines += scanned.line_feeds;
        if self.syntax == Syntax::NTriples {
            self.note_last_subject(&lines[..scanned.bytes]);
        }
        self.failure = self.failure.take().or_else(|| self.builder.drain().err().map(Into::into));
        if self.has_stopped() { Break(()) } else { Continue(scanned.bytes) }
    }

    fn note_last_subject(&mut self, lines: &[u8]) {
        let lines = lines.trim_ascii_end();
        let line = &lines[memrchr(b'\n', lines).map_or(0, |at| at + 1)..];
        if !line.is_empty() {
            let iri = line.strip_prefix(b"<").and_then(|rest| Some(&rest[..memchr(b'>', rest)?]));
            let subject = self.last_subject.get_or_insert_default();
            subject.clear();
            subject.push_str(iri.and_then(|iri| str::from_utf8(iri).ok()).unwrap_or_default());
        }
    }

    fn has_stopped(&self) -> bool {
        self.overlong || self.failure.is_some() || self.strict && self.rejected.count() > 0
    }

    /// Returns all that was parsed since [`Self::start`]. `last` says that the input ends here.
    pub fn finish(&mut self, last: bool) -> Result<Parsed> {
        self.retry_at = 0;
        if !self.has_stopped() {
            let _ = self.scan_open(last);
        }
        self.failure.take().map_or(Ok(()), Err)?;
        let (encoded, logged) = self.builder.finish()?;
        Ok(Parsed {
            head: take(&mut self.head),
            has_body: self.begin != Begin::AtFirstStart,
            tail: take(&mut self.open),
            context: self.scanner.context().clone(),
            encoded,
            logged,
            brackets: self.scanner.brackets(),
            last_subject: self.last_subject.take(),
            lines: take(&mut self.lines),
            rejected: replace(&mut self.rejected, Rejected::new(&self.scratch)),
            text_bytes: take(&mut self.text_bytes),
            overlong: take(&mut self.overlong),
            cut: take(&mut self.cut),
        })
    }
}
