//! Where decoded text goes, and how reading can end early.

use std::ops::ControlFlow;

use super::PIECE_BYTES;
use super::error::Fault;

pub(super) type Sink<'a> = dyn FnMut(&[u8]) -> ControlFlow<()> + 'a;

/// Why reading ended early.
pub(super) enum ReadError {
    Fault(Fault),
    Abandoned,
}

impl From<Fault> for ReadError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

pub(super) fn deliver(text: &[u8], sink: &mut Sink) -> Result<(), ReadError> {
    if text.chunks(PIECE_BYTES).try_for_each(sink).is_break() { Err(ReadError::Abandoned) } else { Ok(()) }
}
