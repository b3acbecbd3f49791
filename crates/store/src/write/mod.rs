//! The first pass: graphs become segments, which a log keeps until they are linked.

mod log;
pub(crate) mod loose;
pub(crate) mod page;
pub(crate) mod record;
mod segment;
mod spelling;

pub(crate) use log::{FrameKind, FrameReader};
pub use log::{LogLength, LogSpan, Segment, SegmentLog};
pub use segment::{PAGE_TRIPLES, SegmentBuilder};
pub use spelling::Misspelling;
