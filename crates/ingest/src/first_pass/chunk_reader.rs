//! Reads chunks, and joins each to the one before it.
//!
//! A worker does not have the text before its chunk, so it guesses where a statement starts and which prefixes apply.
//! Joining happens in order: it parses the text across the boundary, checks the guess, and reads the chunk again if the
//! guess was wrong.

use std::mem::take;

use wikimill_dump::container::{Chunk, ChunkBoundary, Scratch};
use wikimill_dump::syntax::Context;

use crate::checkpoint::state::{InputProgress, Lead};
use crate::first_pass::lines::{Begin, LineParser, Parsed};
use crate::{Error, Result};

/// A chunk as its worker parsed it, before the worker's guess is checked.
pub struct ParsedChunk {
    pub chunk: Chunk,
    pub body: Parsed,
    pub boundary: ChunkBoundary,
}

/// Parses chunks, or the text between them.
pub struct ChunkReader {
    parser: LineParser,
    buffers: Scratch,
}

impl ChunkReader {
    pub fn new(parser: LineParser) -> Self {
        Self { parser, buffers: Scratch::default() }
    }

    pub fn read(&mut self, chunk: Chunk, guess: Context) -> Result<ParsedChunk> {
        self.read_from(Begin::AtFirstStart, Vec::new(), guess, chunk)
    }

    fn read_from(&mut self, begin: Begin, open: Vec<u8>, context: Context, chunk: Chunk) -> Result<ParsedChunk> {
        self.parser.start(begin, open, context, 2 * chunk.number() + 1);
        let boundary = chunk.clone().read(&mut self.buffers, &mut |piece| self.parser.feed(piece));
        Ok(ParsedChunk { chunk, body: self.parser.finish(false)?, boundary })
    }

    /// Parses the unparsed text that `progress` holds, followed by `text`, the head of the chunk with this `number`.
    pub fn continue_with(&mut self, progress: &mut InputProgress, text: &[u8], number: u128) -> Result<Parsed> {
        self.parser.start(Begin::After(0), take(&mut progress.open), take(&mut progress.context), 2 * number);
        let _ = self.parser.feed(text);
        let mut parsed = self.parser.finish(false)?;
        (progress.open, progress.context) = (take(&mut parsed.tail), take(&mut parsed.context));
        Ok(parsed)
    }

    /// Parses what is still open at the end of an input.
    pub fn end(&mut self, progress: &mut InputProgress) -> Result<Parsed> {
        self.parser.start(Begin::After(0), take(&mut progress.open), take(&mut progress.context), 0);
        self.parser.finish(true)
    }

    /// Moves `progress` past a chunk. Returns the parsed text across the boundary, and the chunk with its guess
    /// confirmed or corrected.
    pub fn join(
        &mut self,
        progress: &mut InputProgress,
        mut reading: ParsedChunk,
    ) -> Result<(Option<Parsed>, ParsedChunk)> {
        let (body, number) = (&mut reading.body, reading.chunk.number());
        let between = if progress.lead.is_some() {
            Some(self.continue_with(progress, &body.head, number)?)
        } else {
            progress.extend_lead(body, number, self.parser.max_line_bytes)?;
            None
        };
        if body.has_body && progress.confirm_start(&body.context) {
            progress.open = take(&mut body.tail);
        } else if body.has_body || body.overlong {
            let begin = Begin::After(body.head.len());
            reading = self.read_from(begin, take(&mut progress.open), take(&mut progress.context), reading.chunk)?;
            (progress.open, progress.context) = (take(&mut reading.body.tail), take(&mut reading.body.context));
        }
        Ok((between, reading))
    }
}

impl InputProgress {
    /// Whether a worker was right to start parsing here. If so, takes over the context in which the worker ended.
    pub fn confirm_start(&mut self, ended_in: &Context) -> bool {
        self.open.is_empty() && self.context.advance_to(ended_in)
    }

    /// Saves the text at the start of a part, up to the first line where parsing can start. It continues the previous
    /// part, so only `link_parts` can parse it.
    fn extend_lead(&mut self, body: &Parsed, number: u128, limit: usize) -> Result<()> {
        if body.overlong && !body.has_body || self.open.len() + body.head.len() > limit {
            let why = "no triple or entity starts a line near its beginning; convert the dump whole, without --part";
            return Err(Error::Refused(format!("{}: {why}", self.info.name)));
        }
        self.open.extend_from_slice(&body.head);
        if body.has_body {
            let text = take(&mut self.open);
            self.lines = memchr::memchr_iter(b'\n', &text).count() as u64;
            self.lead = Some(Lead { lines: self.lines, text, number });
        }
        Ok(())
    }
}
