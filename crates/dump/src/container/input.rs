//! Opening an input, and choosing which of it to read.

use std::fs::File;
use std::io::{self, Cursor};
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::Arc;

use super::boundary::{BoundaryChecker, Checkpoint, Span};
use super::checksum::{Checksum, Checksummer};
use super::error::{Error, Fault};
use super::shared_sha1::SharedSha1;
use super::source::{SharedFile, Source};
use super::split::{Origin, Splitter};
use super::{Container, Options, PIECE_BYTES, PipeReader, Remote, Scratch, ending, gzip};

const HEAD_BYTES: usize = 1 << 20;
/// Enough input to decode the head from, even if it does not compress.
const PREFIX_BYTES: usize = HEAD_BYTES + (128 << 10);
const WHOLE: Range<u64> = 0..u64::MAX;

pub struct Input {
    name: String,
    container: Container,
    options: Options,
    origin: Origin,
    head: Vec<u8>,
    range: Range<u64>,
    hashes_text: bool,
}

impl Input {
    /// Opens a file or a pipe; `-` is standard input.
    pub fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), options);
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| Error::unopenable(&name, cause))?;
        let metadata = file.metadata().map_err(|cause| Error::unopenable(&name, cause))?;
        if metadata.is_dir() {
            Err(Fault::Refused("this is a directory; name a file".into()).named(&name))
        } else if metadata.is_file() {
            Self::new(&name, Origin::File(SharedFile::new(file, metadata.len())), options)
        } else {
            Self::from_reader(&name, file, options)
        }
    }

    /// Reads from any reader, which is treated like a pipe.
    pub fn from_reader(name: &str, reader: impl io::Read + Send + 'static, options: &Options) -> Result<Self, Error> {
        Self::new(name, Origin::Pipe(Source::new(reader)), options)
    }

    /// Reads uncompressed text that other threads write.
    pub fn from_pipe(name: &str, pipe: PipeReader, options: &Options) -> Result<Self, Error> {
        Self::new(name, Origin::Handed(pipe), options)
    }

    pub fn from_remote(remote: &Remote, options: &Options) -> Result<Self, Error> {
        let input = Self::new(&remote.name, Origin::Remote(remote.clone(), None), options)?;
        let not_bzip2 = || Fault::Refused("what the server sends is not bzip2".into()).named(&remote.name);
        if input.container == Container::Bzip2 { Ok(input) } else { Err(not_bzip2()) }
    }

    fn new(name: &str, mut origin: Origin, options: &Options) -> Result<Self, Error> {
        let mut prefix = Vec::new();
        let read = match &mut origin {
            Origin::File(file) => file.from(0).append(PREFIX_BYTES, &mut prefix),
            Origin::Pipe(pipe) => pipe.append(PREFIX_BYTES, &mut prefix),
            Origin::Remote(remote, _) => remote.from(0, None).append(PREFIX_BYTES, &mut prefix),
            Origin::Handed(pipe) => {
                prefix = pipe.peek(PREFIX_BYTES);
                Ok(true)
            }
        };
        read.map_err(|fault| fault.named(name))?;
        let container = Container::of(&prefix).map_err(|format| {
            let advice = "use bzip2, gzip or zstd, or unpack it into a pipe and give `-` as the input";
            Fault::Refused(format!("{format} files are not read; {advice}")).named(name)
        })?;
        if let Origin::Pipe(pipe) = origin {
            origin = Origin::Pipe(pipe.rewound(prefix.clone()));
        }
        let head = decode_head(prefix, container, options);
        Ok(Self {
            name: name.to_owned(),
            container,
            options: options.clone(),
            origin,
            head,
            range: WHOLE,
            hashes_text: false,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size before decompression. A pipe has none.
    pub fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::File(file) => Some(file.size),
            Origin::Remote(remote, _) => remote.size,
            Origin::Pipe(_) | Origin::Handed(_) => None,
        }
    }

    pub fn container(&self) -> Container {
        self.container
    }

    /// About the first megabyte of the whole input's text, even for a later part. It is less if the input is short or
    /// damaged.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The byte range of the input that is assigned to this part, if the size is known.
    pub fn range(&self) -> Option<Range<u64>> {
        self.size().map(|size| self.range.start.min(size)..self.range.end.min(size))
    }

    /// Fails early if the file is visibly truncated. Decoding would find that out only at the very end.
    pub fn check_ending(&self) -> Result<(), Error> {
        let Origin::File(file) = &self.origin else { return Ok(()) };
        match ending::is_truncated(file, self.container) {
            Ok(false) => Ok(()),
            Ok(true) => Err(Fault::Truncated { offset: file.size }.named(&self.name)),
            Err(fault) => Err(fault.named(&self.name)),
        }
    }

    /// The reason why this input can only be read from its start, if so. It then allows no parts or checkpoints.
    pub fn why_not_seekable(&self) -> Result<Option<&'static str>, Error> {
        Ok(match (&self.origin, self.container) {
            (Origin::Pipe(_) | Origin::Handed(_), _) => Some("a pipe can only be read from its start"),
            (_, Container::Zstd) => Some("a zstd file can only be read from its start"),
            (Origin::File(file), Container::Gzip) => {
                let split_point =
                    gzip::first_split_point(file, 1..gzip::LONGEST_MEMBER).map_err(|fault| fault.named(&self.name))?;
                split_point.is_none().then_some("it is one long gzip member, which can only be read from its start")
            }
            _ => None,
        })
    }

    /// Narrows the input to part `k` of `n`, counted from 1.
    ///
    /// Together the parts have the same chunks as the whole input, so a part of a small input may have none. Keep each
    /// part's [`BoundaryChecker::part`] for [`join_parts`](super::join_parts).
    pub fn part(mut self, k: u32, n: u32) -> Result<Self, Error> {
        let refused = |why: String| Err(Fault::Refused(why).named(&self.name));
        if !(1..=n).contains(&k) {
            return refused(format!("there is no part {k} of {n}; parts count from 1"));
        }
        if n == 1 {
            return Ok(self);
        }
        if let Some(reason) = self.why_not_seekable()? {
            let advice = "read it whole, or use a file that is plain, bzip2 or gzip with many members";
            return refused(format!("cannot be split into parts: {reason}; {advice}"));
        }
        let step = self.container.step(&self.options);
        let steps = self.size().unwrap_or(0).div_ceil(step).max(1);
        let edge = |k: u32| (u128::from(steps) * u128::from(k)).div_ceil(n.into()) as u64 * step;
        self.range = edge(k - 1)..edge(k);
        Ok(self)
    }

    /// Has a checksum taken while the chunks are read, continuing from `so_far` in a resumed run. `None` for the later
    /// parts of a compressed file, since the first part takes the SHA-1 of all of it.
    pub fn checksummer(&mut self, so_far: Option<Checksum>) -> Option<Checksummer> {
        if self.container == Container::Plain {
            self.hashes_text = true;
            return Some(Checksummer::of_blocks(self.container.step(&self.options), so_far));
        }
        let sha1 = (self.range.start == 0).then(|| match self.origin {
            Origin::Remote(..) => Arc::new(SharedSha1::with_marks(self.container.step(&self.options))),
            _ => Arc::default(),
        })?;
        let file = match &mut self.origin {
            Origin::File(file) => {
                file.sha1 = Some(Arc::clone(&sha1));
                Some(file.clone())
            }
            Origin::Pipe(pipe) => {
                *pipe = std::mem::replace(pipe, Source::new(io::empty())).offering_to(&sha1);
                None
            }
            Origin::Remote(_, offered_to) => {
                *offered_to = Some(Arc::clone(&sha1));
                None
            }
            Origin::Handed(_) => None,
        };
        Some(Checksummer::of_sha1(sha1, file, &self.name, so_far))
    }

    pub fn split(self) -> (Splitter, BoundaryChecker) {
        self.start(None)
    }

    /// Gives the chunks after `checkpoint`. The input, part and options must be those that the checkpoint was made
    /// with.
    pub fn resume(self, checkpoint: &Checkpoint) -> (Splitter, BoundaryChecker) {
        self.start(Some(checkpoint.0.clone()))
    }

    fn start(self, so_far: Option<Span>) -> (Splitter, BoundaryChecker) {
        let first = so_far.as_ref().map_or(self.range.start, |span| span.covered);
        let boundaries = BoundaryChecker::new(self.name.clone(), so_far, first, self.range != WHOLE);
        let mut splitter = Splitter::new(self.name, self.origin, self.container, self.options, first..self.range.end);
        splitter.hashes_text = self.hashes_text;
        (splitter, boundaries)
    }
}

/// Decodes the start of the input. Errors are ignored here, and reported when the input is really read.
fn decode_head(mut prefix: Vec<u8>, container: Container, options: &Options) -> Vec<u8> {
    if container == Container::Plain {
        prefix.truncate(HEAD_BYTES);
        return prefix;
    }
    // One bzip2 chunk covers the prefix, so the head never jumps over a damaged block.
    let chunk_bytes = if container == Container::Bzip2 { 16 * PREFIX_BYTES } else { HEAD_BYTES };
    let options = Options { chunk_bytes, ..options.clone() };
    let origin = Origin::Pipe(Source::new(Cursor::new(prefix)));
    let mut head = Vec::new();
    if let Ok(Some(chunk)) = Splitter::new(String::new(), origin, container, options, WHOLE).next_chunk() {
        let _ = chunk.read(&mut Scratch::default(), &mut |text| {
            head.extend_from_slice(text);
            // One full bzip2 block is near enough, and takes half as long as two.
            if head.len() > HEAD_BYTES - PIECE_BYTES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    head
}
