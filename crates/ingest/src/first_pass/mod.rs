//! The first pass: each chunk of a dump is encoded on its own, and a log keeps the result until linking.
//!
//! `sniff` checks the start of each input. `pass` then hands its chunks to the threads, where `chunk_reader` and
//! `lines` turn their text into triples, `encoder` turns those into pages, and `log` stores them. Triples that fit no
//! page are *loose*: an entity's become a `fragment`, and those of other subjects a record of `loose`.
//! Lines that do not parse go to `rejects`. When layers are merged, `from_layers` feeds the encoder instead.

pub(crate) mod chunk_reader;
mod encoder;
pub(crate) mod fragment;
mod frames;
pub(crate) mod from_layers;
pub(crate) mod lines;
mod log;
pub(crate) mod loose;
pub(crate) mod pass;
pub(crate) mod rejects;
pub(crate) mod sniff;
mod spelling;

pub use encoder::{ChunkEncoder, EncodedChunk, PAGE_TRIPLES};
pub(crate) use frames::{FrameKind, frames_in};
pub(crate) use log::Extent;
pub use log::{ChunkLog, IndexEntries, LogLength, LogSpan, LogWriter};
pub use spelling::{MAX_DOUBTFUL_VALUES, Misspelling};
