//! The first pass: each chunk of a dump is encoded on its own, and a log keeps the result until linking.

mod encoder;
mod log;
pub(crate) mod loose;
mod spelling;

pub use encoder::{ChunkEncoder, PAGE_TRIPLES};
pub use log::{ChunkLog, EncodedChunk, LogLength, LogSpan};
pub(crate) use log::{FrameKind, FrameReader};
pub use spelling::{MAX_DOUBTFUL_VALUES, Misspelling};
