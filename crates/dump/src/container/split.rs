//! Cuts an input into chunks. This is the serial step, so it does as little as the container allows.

use std::ops::Range;
use std::sync::Arc;

use super::boundary::{ChunkBoundary, Span};
use super::bzip2::Windows;
use super::chunk::{BufferPool, Chunk, Job, Text};
use super::error::{Error, Fault};
use super::frames::{FillStatus, Frames};
use super::shared_sha1::SharedSha1;
use super::source::{SharedFile, Source};
use super::{Container, Options, PipeReader, Remote, gzip};

pub(super) enum Origin {
    File(SharedFile),
    Pipe(Source),
    /// Uncompressed text from other threads.
    Handed(PipeReader),
    /// It is always bzip2. What is read is offered to the SHA-1.
    Remote(Remote, Option<Arc<SharedSha1>>),
}

enum State {
    Unstarted(Origin),
    PlainFile(SharedFile),
    PlainPipe(Source),
    Handed(PipeReader),
    Bzip2(Windows),
    /// At the start of a gzip member.
    GzipFile(SharedFile),
    /// The splitter decodes the input itself. For a gzip file, it goes back to handing out members at the first split
    /// point from offset `until` on.
    Serial {
        frames: Box<Frames>,
        file: Option<SharedFile>,
        until: u64,
    },
    Done,
}

pub struct Splitter {
    name: String,
    container: Container,
    options: Options,
    /// The byte range in which the remaining chunks start.
    left: Range<u64>,
    state: State,
    buffers: Arc<BufferPool>,
    last_number: u128,
    /// Whether each chunk hashes its text.
    pub(super) hashes_text: bool,
}

impl Splitter {
    pub(super) fn new(name: String, origin: Origin, container: Container, options: Options, left: Range<u64>) -> Self {
        Self {
            name,
            container,
            options,
            left,
            state: State::Unstarted(origin),
            buffers: Arc::default(),
            last_number: 0,
            hashes_text: false,
        }
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>, Error> {
        let job = self.next_job().map_err(|fault| fault.named(&self.name))?;
        // The high half is the chunk's end offset. The low half counts chunks that end at the same offset, which
        // happens when a few bytes expand to a lot of text.
        self.last_number = (u128::from(self.left.start) << 64).max(self.last_number + 1);
        Ok(job.map(|job| Chunk { job, number: self.last_number, hashes_text: self.hashes_text }))
    }

    /// The state is set to `Done` first, and each arm restores it unless the input has ended or failed.
    fn next_job(&mut self) -> Result<Option<Job>, Fault> {
        let start = self.left.start;
        let step = self.container.step(&self.options);
        let next_step = (start / step + 1) * step;
        let job = match std::mem::replace(&mut self.state, State::Done) {
            State::Serial { frames, file, until } => self.decode(frames, file, until),
            State::Done => return Ok(None),
            _ if self.left.is_empty() => return Ok(None),
            State::Unstarted(origin) => {
                self.state = self.begin(origin)?;
                return self.next_job();
            }
            State::PlainFile(file) => {
                self.left.start = next_step.min(file.size);
                if next_step < file.size {
                    self.state = State::PlainFile(file.clone());
                }
                Job::Plain { file, range: start..self.left.start }
            }
            State::PlainPipe(mut pipe) => {
                // The first buffer grows as needed, since clearing a whole one takes longer than reading a short input.
                let mut text = if start == 0 { Vec::new() } else { self.buffers.take(step as usize) };
                let length = match start {
                    0 => pipe.append(step as usize, &mut text).map(|_| text.len())?,
                    _ => pipe.fill(&mut text)?,
                };
                let span = Span::bytes(start, pipe.offset, length < step as usize);
                self.left.start = pipe.offset;
                if !span.complete {
                    self.state = State::PlainPipe(pipe);
                }
                self.decoded(text, length, ChunkBoundary { span, ..ChunkBoundary::default() })
            }
            State::Handed(mut pipe) => {
                let pieces = pipe.take(step as usize);
                self.left.start += pieces.iter().map(|piece| piece.len() as u64).sum::<u64>();
                if self.left.start == next_step {
                    self.state = State::Handed(pipe);
                }
                Job::Handed(pieces, Span::bytes(start, self.left.start, self.left.start < next_step))
            }
            State::Bzip2(mut windows) => {
                let Some(blocks) = windows.blocks(start..next_step, self.options.bzip2)? else { return Ok(None) };
                (self.left.start, self.state) = (next_step, State::Bzip2(windows));
                Job::Bzip2(blocks)
            }
            State::GzipFile(file) => {
                // The search reads on from there, so the SHA-1 gets all bytes in order, and the worker finds them cached.
                file.hash_up_to(next_step)?;
                match gzip::first_split_point(&file, next_step..next_step + gzip::LONGEST_MEMBER)? {
                    Some(split_point) => {
                        (self.left.start, self.state) = (split_point, State::GzipFile(file.clone()));
                        Job::Gzip { file, range: start..split_point }
                    }
                    None => {
                        self.decode(Frames::gzip(file.from(start)).into(), Some(file), next_step + gzip::LONGEST_MEMBER)
                    }
                }
            }
        };
        Ok(Some(job))
    }

    fn begin(&mut self, origin: Origin) -> Result<State, Fault> {
        let start = self.left.start;
        let serial = |frames| State::Serial { frames: Box::new(frames), file: None, until: u64::MAX };
        Ok(match (origin, self.container) {
            (Origin::File(file), _) if start > 0 && start >= file.size => State::Done,
            (Origin::File(file), Container::Plain) => State::PlainFile(file),
            (Origin::File(file), Container::Bzip2) => State::Bzip2(Windows::new(file.from(start), true)),
            (Origin::File(file), Container::Gzip) if start == 0 => State::GzipFile(file),
            (Origin::File(file), Container::Gzip) => match gzip::first_split_point(&file, self.left.clone())? {
                Some(split_point) => {
                    self.left.start = split_point;
                    State::GzipFile(file)
                }
                None => State::Done,
            },
            (Origin::Remote(remote, sha1), _) => State::Bzip2(Windows::new(remote.from(start, sha1.as_ref()), true)),
            _ if start > 0 => return Err(Fault::Refused("this input can only be read from its start".into())),
            (Origin::File(file), Container::Zstd) => serial(Frames::zstd(file.from(0))?),
            (Origin::Handed(pipe), _) => State::Handed(pipe),
            (Origin::Pipe(pipe), Container::Plain) => State::PlainPipe(pipe),
            (Origin::Pipe(pipe), Container::Bzip2) => State::Bzip2(Windows::new(pipe, false)),
            (Origin::Pipe(pipe), Container::Gzip) => serial(Frames::gzip(pipe)),
            (Origin::Pipe(pipe), Container::Zstd) => serial(Frames::zstd(pipe)?),
        })
    }

    /// Decodes one chunk on this thread. An error goes into the chunk's boundary, so that the text before a truncation
    /// is still delivered.
    fn decode(&mut self, mut frames: Box<Frames>, file: Option<SharedFile>, until: u64) -> Job {
        let (mut text, mut length) = (self.buffers.take(self.options.chunk_bytes.max(1)), 0);
        let mut fill = || loop {
            match (frames.fill(&mut text, &mut length)?, &file) {
                (FillStatus::FrameEnd, Some(file))
                    if frames.offset() >= until && gzip::is_split_point(file, frames.offset())? =>
                {
                    return Ok(FillStatus::FrameEnd);
                }
                (FillStatus::FrameEnd, _) => {}
                (status, _) => return Ok(status),
            }
        };
        let status = fill();
        let span = Span::bytes(self.left.start, frames.offset(), status == Ok(FillStatus::InputEnd));
        let resumable = file.is_some() && matches!(status, Ok(FillStatus::FrameEnd | FillStatus::InputEnd));
        self.left.start = frames.offset();
        self.state = match (&status, file) {
            (Ok(FillStatus::Full), file) => State::Serial { frames, file, until },
            (Ok(FillStatus::FrameEnd), Some(file)) => State::GzipFile(file),
            _ => State::Done,
        };
        self.decoded(text, length, ChunkBoundary { span, fault: status.err(), resumable, ..ChunkBoundary::default() })
    }

    fn decoded(&self, buffer: Vec<u8>, length: usize, boundary: ChunkBoundary) -> Job {
        Job::Decoded(Arc::new(Text { buffer, length, pool: self.buffers.clone() }), boundary)
    }
}
