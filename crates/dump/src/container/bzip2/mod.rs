//! Parallel bzip2: each worker finds and decodes the blocks that start in its range of bytes.
//!
//! A worker starts at the first block marker in its range that decodes with a good CRC, and follows the stream from
//! there. A marker that it skipped is either a chance bit pattern or a damaged block. The boundary check tells which,
//! from where the previous worker ended.

mod crcs;
mod decode;
mod magic;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

pub(super) use crcs::StreamCrcs;
pub(super) use decode::Scratch;
use decode::{Block, Failure};
use magic::{BLOCK, END, MAGIC_BITS, bits_at};

use super::Bzip2Decoder;
use super::boundary::{ChunkBoundary, Span};
use super::error::Fault;
use super::sink::{ReadError, Sink, deliver};
use super::source::Source;

/// No block is longer: 900,000 symbols of 20 bits, and the tables.
const LONGEST_BLOCK: usize = 2_400_000;
/// How far a window moves. Its last `LONGEST_BLOCK` bytes are copied each time.
const WINDOW_STRIDE: usize = 4 << 20;

/// Whether a file that ends with `tail` is truncated within a stream. Trailing junk after a whole stream does not
/// count.
pub(super) fn stops_within_a_stream(tail: &[u8]) -> bool {
    let bits = tail.len() as u64 * 8;
    let markers = std::iter::successors(END.find(tail, 0..bits), |bit| END.find(tail, bit + 1..bits));
    markers.last().is_none_or(|bit| match tail.get((bit + MAGIC_BITS + 32).div_ceil(8) as usize..) {
        Some(rest) => !rest.is_empty() && b"BZh".starts_with(&rest[..rest.len().min(3)]),
        None => true,
    })
}

/// Compressed bytes that several chunks share.
#[derive(Default)]
struct Window {
    bytes: Vec<u8>,
    offset: u64,
    reaches_end: bool,
}

impl Window {
    fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}

/// Reads the input once, in order, so that pipes work as files do.
pub(super) struct Windows {
    source: Source,
    window: Arc<Window>,
    /// Earlier windows. One that no chunk uses any more gives the next its memory, which saves the page faults.
    earlier: VecDeque<Arc<Window>>,
    resumable: bool,
}

impl Windows {
    pub fn new(source: Source, resumable: bool) -> Self {
        let window = Arc::new(Window { offset: source.offset, ..Window::default() });
        Self { window, earlier: VecDeque::new(), source, resumable }
    }

    /// The blocks that start in `range`, or `None` past the end of the input. Each range must follow the one before.
    pub fn blocks(&mut self, range: Range<u64>, decoder: Bzip2Decoder) -> Result<Option<Blocks>, Fault> {
        let needed = range.end + LONGEST_BLOCK as u64;
        if self.window.end() < needed && !self.window.reaches_end {
            let unused = self.earlier.pop_front_if(|window| Arc::strong_count(window) == 1).and_then(Arc::into_inner);
            let mut bytes = unused.unwrap_or_default().bytes;
            bytes.clear();
            bytes.extend_from_slice(&self.window.bytes[(range.start - self.window.offset) as usize..]);
            let count = ((needed - self.window.end()) as usize).max(WINDOW_STRIDE);
            let reaches_end = !self.source.append(count, &mut bytes)?;
            let window = Arc::new(Window { bytes, offset: range.start, reaches_end });
            self.earlier.push_back(std::mem::replace(&mut self.window, window));
        }
        let range = range.start..range.end.min(self.window.end());
        Ok((!range.is_empty()).then(|| Blocks {
            window: self.window.clone(),
            range,
            decoder,
            resumable: self.resumable,
        }))
    }
}

/// The blocks that start in `range`. Bit positions count from the start of the window, except those in a [`Span`].
#[derive(Clone)]
pub(super) struct Blocks {
    window: Arc<Window>,
    range: Range<u64>,
    decoder: Bzip2Decoder,
    resumable: bool,
}

impl Blocks {
    pub fn read(&self, scratch: &mut Scratch, sink: &mut Sink) -> (ChunkBoundary, Result<(), ReadError>) {
        let mut span = Span { covered: self.range.end, ..Span::default() };
        let outcome = self.follow(&mut span, scratch, sink);
        (ChunkBoundary { span, resumable: self.resumable, ..ChunkBoundary::default() }, outcome)
    }

    fn follow(&self, span: &mut Span, scratch: &mut Scratch, sink: &mut Sink) -> Result<(), ReadError> {
        let base = self.window.offset * 8;
        let (mut bit, limit) = (self.range.start * 8 - base, self.range.end * 8 - base);
        if self.range.start == 0 {
            span.start_bit = Some(0);
            bit = self.next_block(self.after_header(0)?, span)?;
        }
        while bit < limit && !span.complete {
            if span.start_bit.is_none() {
                let Some(found) = BLOCK.find(&self.window.bytes, bit..limit) else { break };
                bit = found;
            }
            match self.decode(bit, scratch) {
                Ok(block) => {
                    span.start_bit.get_or_insert(base + bit);
                    span.crcs.append(StreamCrcs::block(block.crc))?;
                    deliver(&scratch.text, sink)?;
                    bit = self.next_block(block.end_bit, span)?;
                }
                Err(fault) if span.start_bit.is_some() => return Err(fault.into()),
                Err(fault) => {
                    span.passed_over.push((base + bit, fault));
                    bit += 1;
                }
            }
        }
        Ok(())
    }

    fn decode(&self, bit: u64, scratch: &mut Scratch) -> Result<Block, Fault> {
        let bytes = &self.window.bytes;
        let bytes = &bytes[..bytes.len().min(bit as usize / 8 + LONGEST_BLOCK)];
        scratch.decode(self.decoder, bytes, bit).map_err(|failure| match failure {
            Failure::Corrupt(what) => self.corrupt(bit, &what),
            // If more input follows or the file has its end marker, the block is damaged and not truncated.
            Failure::Incomplete if bytes.len() < self.window.bytes.len() || self.ends_with_marker() => {
                self.corrupt(bit, "a block has no end")
            }
            Failure::Incomplete => self.ran_out(bit),
        })
    }

    /// Steps over stream ends and headers to the next block, or to the end of the input.
    fn next_block(&self, mut bit: u64, span: &mut Span) -> Result<u64, Fault> {
        let read = |bit, count| bits_at(&self.window.bytes, bit, count).ok_or_else(|| self.ran_out(bit));
        loop {
            span.end_bit = self.window.offset * 8 + bit;
            match read(bit, MAGIC_BITS)? {
                magic if magic == BLOCK.value => return Ok(bit),
                magic if magic == END.value => {}
                _ => return Err(self.corrupt(bit, "no block starts here")),
            }
            span.crcs.append(StreamCrcs::stream_end(read(bit + MAGIC_BITS, 32)? as u32, span.end_bit / 8))?;
            bit = (bit + MAGIC_BITS + 32).next_multiple_of(8);
            if self.window.reaches_end && bit / 8 == self.window.bytes.len() as u64 {
                (span.end_bit, span.complete) = (self.window.end() * 8, true);
                return Ok(bit);
            }
            bit = self.after_header(bit)?;
        }
    }

    fn after_header(&self, bit: u64) -> Result<u64, Fault> {
        match &self.window.bytes[bit as usize / 8..] {
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Ok(bit + 32),
            rest if b"BZh".starts_with(rest) => Err(self.ran_out(bit)),
            _ => Err(self.corrupt(bit, "no stream starts here")),
        }
    }

    fn ends_with_marker(&self) -> bool {
        let end = self.window.bytes.len() as u64 * 8;
        END.find(&self.window.bytes, end.saturating_sub(MAGIC_BITS + 39)..end.saturating_sub(MAGIC_BITS + 31)).is_some()
    }

    fn ran_out(&self, bit: u64) -> Fault {
        if self.window.reaches_end {
            Fault::Truncated { offset: self.window.end() }
        } else {
            self.corrupt(bit, "megabytes pass without a whole block")
        }
    }

    fn corrupt(&self, bit: u64, what: &str) -> Fault {
        Fault::corrupt(self.window.offset + bit / 8, format_args!("bzip2: {what}"))
    }
}
