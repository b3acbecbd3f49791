//! A chunk: the piece of the input that one worker decodes at a time.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use bytes::Bytes;
use crossbeam::queue::SegQueue;
use twox_hash::XxHash3_128;

use super::boundary::{ChunkBoundary, Span};
use super::error::Fault;
use super::frames::{FillStatus, Frames};
use super::sink::{ReadError, Sink, deliver};
use super::source::SharedFile;
use super::{PIECE_BYTES, bzip2};

/// Reusable buffers for text that the splitter decodes itself.
#[derive(Default)]
pub(super) struct BufferPool(SegQueue<Vec<u8>>);

impl BufferPool {
    pub fn take(&self, length: usize) -> Vec<u8> {
        self.0.pop().unwrap_or_else(|| vec![0; length])
    }
}

/// Decoded text: the first `length` bytes of `buffer`. Dropping it returns the buffer to its pool.
pub(super) struct Text {
    pub buffer: Vec<u8>,
    pub length: usize,
    pub pool: Arc<BufferPool>,
}

impl Drop for Text {
    fn drop(&mut self) {
        self.pool.0.push(std::mem::take(&mut self.buffer));
    }
}

/// One worker's buffers, to be reused from chunk to chunk.
#[derive(Default)]
pub struct Scratch {
    piece: Vec<u8>,
    bzip2: bzip2::Scratch,
}

#[derive(Clone)]
pub(super) enum Job {
    Plain { file: SharedFile, range: Range<u64> },
    Gzip { file: SharedFile, range: Range<u64> },
    Bzip2(bzip2::Blocks),
    Decoded(Arc<Text>, ChunkBoundary),
    Handed(Vec<Bytes>, Span),
}

/// A piece of the input that any thread can read. A clone is cheap, and reads the same text again.
#[derive(Clone)]
pub struct Chunk {
    pub(super) job: Job,
    pub(super) number: u128,
    pub(super) hashes_text: bool,
}

impl Chunk {
    /// A number below 2^127 that is unique among the input's chunks. It is the same in a part or a resumed run.
    pub fn number(&self) -> u128 {
        self.number
    }

    /// Passes the chunk's text to `sink` in order. The pieces may end in mid-line, and a chunk may have no text.
    pub fn read(self, scratch: &mut Scratch, sink: &mut dyn FnMut(&[u8]) -> ControlFlow<()>) -> ChunkBoundary {
        if !self.hashes_text {
            return self.decode(scratch, sink);
        }
        let (mut hasher, mut length) = (XxHash3_128::new(), 0);
        let boundary = self.decode(scratch, &mut |text| {
            hasher.write(text);
            length += text.len() as u64;
            sink(text)
        });
        ChunkBoundary { hash_and_length: Some((hasher.finish_128(), length)), ..boundary }
    }

    fn decode(self, scratch: &mut Scratch, sink: &mut Sink) -> ChunkBoundary {
        let of_file = |file: &SharedFile, range: &Range<u64>| ChunkBoundary {
            span: Span::bytes(range.start, range.end, range.end == file.size),
            resumable: true,
            ..ChunkBoundary::default()
        };
        let (mut boundary, outcome) = match self.job {
            Job::Plain { file, range } => (of_file(&file, &range), read_plain(&file, range, scratch.piece(), sink)),
            Job::Gzip { file, range } => (of_file(&file, &range), read_members(&file, range, scratch.piece(), sink)),
            Job::Bzip2(blocks) => blocks.read(&mut scratch.bzip2, sink),
            Job::Decoded(text, boundary) => (boundary, deliver(&text.buffer[..text.length], sink)),
            Job::Handed(pieces, span) => (
                ChunkBoundary { span, ..ChunkBoundary::default() },
                pieces.iter().try_for_each(|piece| deliver(piece, sink)),
            ),
        };
        match outcome {
            Ok(()) => {}
            Err(ReadError::Fault(fault)) => boundary.fault = Some(fault),
            Err(ReadError::Abandoned) => boundary.abandoned = true,
        }
        boundary
    }
}

impl Scratch {
    fn piece(&mut self) -> &mut [u8] {
        self.piece.resize(PIECE_BYTES, 0);
        &mut self.piece
    }
}

fn read_plain(file: &SharedFile, range: Range<u64>, piece: &mut [u8], sink: &mut Sink) -> Result<(), ReadError> {
    let mut source = file.range(range.clone());
    while source.offset < range.end {
        let length = source.fill(piece)?;
        deliver(&piece[..length], sink)?;
    }
    Ok(())
}

/// Decodes the gzip members in `range`, which must end where a member ends.
fn read_members(file: &SharedFile, range: Range<u64>, piece: &mut [u8], sink: &mut Sink) -> Result<(), ReadError> {
    let (mut frames, mut length) = (Frames::gzip(file.range(range)), 0);
    loop {
        match frames.fill(piece, &mut length) {
            Ok(FillStatus::FrameEnd) => {}
            Ok(FillStatus::Full) => deliver(&piece[..std::mem::take(&mut length)], sink)?,
            Ok(FillStatus::InputEnd) => return deliver(&piece[..length], sink),
            Err(Fault::Truncated { offset }) => {
                return Err(Fault::corrupt(offset, "a gzip member does not end where the next one starts").into());
            }
            Err(fault) => return Err(fault.into()),
        }
    }
}
