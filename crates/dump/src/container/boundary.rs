//! Checks that chunks which were decoded separately cover the whole input, with no gap or overlap.

use serde::{Deserialize, Serialize};

use super::bzip2::StreamCrcs;
use super::error::{Error, Fault};

/// The range of the input that one or more consecutive chunks decoded. Positions are in bits, because a bzip2 block can
/// start at any bit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Span {
    /// Where the first block or gzip member starts. `None` if none starts in the range.
    pub start_bit: Option<u64>,
    /// Where the next block or member must start.
    pub end_bit: u64,
    /// The end of the assigned byte range. Every block that starts before it is decoded, even if it ends later.
    pub covered: u64,
    /// Whether the input's proper end was reached.
    pub complete: bool,
    pub crcs: StreamCrcs,
    /// Block markers before `start_bit` that failed to decode. If the previous span ends at one of them, the block is
    /// damaged. Otherwise the bits only looked like a marker.
    pub passed_over: Vec<(u64, Fault)>,
}

impl Span {
    pub fn bytes(start: u64, end: u64, complete: bool) -> Self {
        Self { start_bit: Some(start * 8), end_bit: end * 8, covered: end, complete, ..Self::default() }
    }

    fn before_input() -> Self {
        Self { crcs: StreamCrcs::stream_end(0, 0), ..Self::bytes(0, 0, false) }
    }

    fn append(&mut self, mut next: Self) -> Result<(), Fault> {
        if self.start_bit.is_none() {
            self.passed_over.append(&mut next.passed_over);
            *self = Self { passed_over: std::mem::take(&mut self.passed_over), ..next };
            return Ok(());
        }
        match next.start_bit {
            Some(start) if start == self.end_bit => {
                self.crcs.append(next.crcs)?;
                (self.end_bit, self.complete) = (next.end_bit, next.complete);
            }
            None if self.complete || self.end_bit >= next.covered * 8 => {}
            _ => {
                let damaged = next.passed_over.into_iter().find(|(bit, _)| *bit == self.end_bit);
                let misaligned = || Fault::corrupt(self.end_bit / 8, "its blocks do not follow one another");
                return Err(damaged.map_or_else(misaligned, |(_, fault)| fault));
            }
        }
        self.covered = self.covered.max(next.covered);
        Ok(())
    }

    fn check_complete(&self) -> Result<(), Fault> {
        if self.complete { Ok(()) } else { Err(Fault::Truncated { offset: self.covered }) }
    }
}

/// Where a chunk really started and ended, and whether reading it failed. Pass it to [`BoundaryChecker::accept`].
#[derive(Clone, Debug, Default)]
#[must_use = "a chunk's text is unchecked until its boundary is accepted"]
pub struct ChunkBoundary {
    pub(super) span: Span,
    pub(super) fault: Option<Fault>,
    /// Whether a splitter can start afresh at `span.covered`.
    pub(super) resumable: bool,
    /// The sink asked to stop.
    pub(super) abandoned: bool,
    /// Of the text of an uncompressed chunk, if a checksum was asked for.
    pub(super) hash_and_length: Option<(u128, u64)>,
}

/// A place between two chunks from which [`Input::resume`](super::Input::resume) can go on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint(pub(super) Span);

/// As [`ChunkBoundary`], for a whole part of an input. Pass those of all parts to [`join_parts`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartBoundary {
    span: Span,
    fault: Option<Fault>,
}

/// Takes the boundaries of an input's chunks in order, and checks that each chunk starts where the last one ended.
pub struct BoundaryChecker {
    name: String,
    span: Span,
    /// Whether this is one part of several, which need not reach the end.
    partial: bool,
    resumable: bool,
    abandoned: bool,
    fault: Option<Fault>,
}

impl BoundaryChecker {
    pub(super) fn new(name: String, so_far: Option<Span>, first_byte: u64, partial: bool) -> Self {
        let fresh =
            || if first_byte == 0 { Span::before_input() } else { Span { covered: first_byte, ..Span::default() } };
        let resumable = so_far.is_some();
        Self { name, span: so_far.unwrap_or_else(fresh), partial, resumable, abandoned: false, fault: None }
    }

    /// Takes the next chunk's boundary. If the sink stopped that chunk, nothing more is checked and `finish` fails.
    pub fn accept(&mut self, boundary: ChunkBoundary) -> Result<(), Error> {
        self.abandoned |= boundary.abandoned;
        if self.fault.is_none() && !self.abandoned {
            self.resumable = boundary.resumable;
            self.fault = self.span.append(boundary.span).err().or(boundary.fault);
        }
        self.fault.clone().map_or(Ok(()), |fault| Err(fault.named(&self.name)))
    }

    /// The offset in the input that the accepted chunks reach.
    pub fn position(&self) -> u64 {
        self.span.covered
    }

    /// The place after the last accepted chunk, unless reading cannot start there.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        (self.resumable && !self.abandoned && self.fault.is_none()).then(|| Checkpoint(self.span.clone()))
    }

    /// Fails unless the input, or this part of it, was read to its end.
    pub fn finish(self) -> Result<(), Error> {
        let PartBoundary { span, fault } = self.part();
        let outcome = fault.map_or_else(|| if self.partial { Ok(()) } else { span.check_complete() }, Err);
        outcome.map_err(|fault| fault.named(&self.name))
    }

    /// The boundary of this part, after its last chunk was accepted. It includes any failure, such as truncation.
    pub fn part(&self) -> PartBoundary {
        let abandoned = self.abandoned.then(|| Fault::Refused("reading was stopped before the end".into()));
        PartBoundary { span: self.span.clone(), fault: self.fault.clone().or(abandoned) }
    }
}

/// Checks that `parts`, in order, make up the whole input called `name`. Also checks the CRCs of bzip2 streams that
/// span several parts.
pub fn join_parts<'a>(name: &str, parts: impl IntoIterator<Item = &'a PartBoundary>) -> Result<(), Error> {
    let mut boundaries = BoundaryChecker::new(name.to_owned(), None, 0, false);
    for PartBoundary { span, fault } in parts {
        boundaries.accept(ChunkBoundary { span: span.clone(), fault: fault.clone(), ..ChunkBoundary::default() })?;
    }
    boundaries.finish()
}
