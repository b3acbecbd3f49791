//! Where chunks meet. Each worker guessed where to start and in what context; here, in order, the text between
//! two of them is parsed and the guess is checked. A chunk that guessed wrong is read again.

use std::mem::take;

use wikimill_dump::container::{Chunk, ChunkBoundary, Scratch};
use wikimill_dump::syntax::Context;

use crate::lines::{Begin, LineParser, Parsed};
use crate::state::{InputProgress, Lead};
use crate::{Error, Result};

/// A chunk as its worker left it.
pub struct Reading {
    pub chunk: Chunk,
    pub body: Parsed,
    pub boundary: ChunkBoundary,
}

/// Parses chunks, or the text between them.
pub struct Reader {
    parser: LineParser,
    buffers: Scratch,
}

impl Reader {
    pub fn new(parser: LineParser) -> Self {
        Self { parser, buffers: Scratch::default() }
    }

    pub fn read(&mut self, chunk: Chunk, guess: Context) -> Result<Reading> {
        self.read_from(Begin::AtFirstStart, Vec::new(), guess, chunk)
    }

    fn read_from(&mut self, begin: Begin, open: Vec<u8>, context: Context, chunk: Chunk) -> Result<Reading> {
        self.parser.start(begin, open, context, 2 * chunk.number() + 1);
        let boundary = chunk.clone().read(&mut self.buffers, &mut |piece| self.parser.feed(piece));
        Ok(Reading { chunk, body: self.parser.finish(false)?, boundary })
    }

    /// Parses what is open at `progress` and then `text`, which is where the chunk with this `number` starts.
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

    /// Moves `progress` past a chunk. Returns the text before its body, parsed, and a reading that is now certain.
    pub fn join(&mut self, progress: &mut InputProgress, mut reading: Reading) -> Result<(Option<Parsed>, Reading)> {
        let (body, number) = (&mut reading.body, reading.chunk.number());
        let between = if progress.lead.is_some() {
            Some(self.continue_with(progress, &body.head, number)?)
        } else {
            progress.extend_lead(body, number, self.parser.max_line_bytes)?;
            None
        };
        if body.has_body && progress.fits(&body.context) {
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
    /// Moves on to the context in which a run ended, if it was right to start here.
    pub fn fits(&mut self, ended_in: &Context) -> bool {
        self.open.is_empty() && self.context.advance_to(ended_in)
    }

    /// The text before a part's first start is left for `link`, which has the part before it.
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
