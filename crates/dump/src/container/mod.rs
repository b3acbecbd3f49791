//! Decompresses a file or pipe on every core. Plain text, bzip2, gzip and zstd are told apart by their magic bytes.
//!
//! A [`Splitter`] cuts the input into [`Chunk`]s at offsets that depend only on the input and the [`Options`]. Any
//! thread can read a chunk, and gets a [`ChunkBoundary`] back. A [`BoundaryChecker`] takes those in order, and checks
//! that every byte was decoded exactly once and that every checksum is right. A chunk's text must not be trusted until
//! its boundary is accepted.

mod boundary;
mod bzip2;
mod checksum;
mod chunk;
mod ending;
mod error;
mod frames;
mod gzip;
mod input;
mod pack;
mod pipe;
mod remote;
mod shared_sha1;
mod sink;
mod source;
mod split;
mod text;
mod user_text;

pub use boundary::{BoundaryChecker, Checkpoint, ChunkBoundary, PartBoundary, join_parts};
pub use checksum::{Checksum, Checksummer};
pub use chunk::{Chunk, Scratch};
pub use error::Error;
pub use input::Input;
pub use pipe::{PipeReader, PipeWriter, pipe};
pub use remote::Remote;
pub use split::Splitter;
pub use text::open_text;
pub use user_text::{open_user_text, read_user_text};

/// The most text given to a sink at once: it should still be in the L2 cache when the parser reads it.
const PIECE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Plain,
    Bzip2,
    Gzip,
    Zstd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bzip2Decoder {
    /// `mibz2`, several times faster.
    #[default]
    Fast,
    /// The `bzip2` crate.
    Reference,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub bzip2: Bzip2Decoder,
    /// About this much text per chunk. Smaller chunks balance the cores better, and larger ones have fewer boundaries.
    pub chunk_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { bzip2: Bzip2Decoder::Fast, chunk_bytes: 8 << 20 }
    }
}

impl Container {
    /// Detects the container from the first bytes. The error names a format that is recognised but not supported.
    fn of(bytes: &[u8]) -> Result<Self, &'static str> {
        match bytes {
            [b'B', b'Z', b'h'] | [b'B', b'Z', b'h', b'0'..=b'9', ..] => Ok(Self::Bzip2),
            [0x1f, 0x8b, ..] => Ok(Self::Gzip),
            // pzstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Ok(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Err("xz"),
            [b'P', b'K', 3, 4, ..] => Err("zip"),
            [b'7', b'z', 0xbc, 0xaf, ..] => Err("7z"),
            [0x04, 0x22, 0x4d, 0x18, ..] => Err("lz4"),
            _ => Ok(Self::Plain),
        }
    }

    /// How many bytes of input make one chunk, given the ratio at which dumps usually compress.
    fn step(self, options: &Options) -> u64 {
        let ratio = if self == Self::Plain { 1 } else { 12 };
        (options.chunk_bytes as u64 / ratio).max(1)
    }
}

impl std::fmt::Display for Container {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Plain => "plain",
            Self::Bzip2 => "bzip2",
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        })
    }
}
