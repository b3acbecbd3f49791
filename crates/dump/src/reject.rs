//! Input that a scanner could not parse.

use std::ops::ControlFlow;

#[derive(Debug)]
pub struct Reject<'a> {
    /// Where it starts in the text that was scanned.
    pub offset: usize,
    /// The line, statement or JSON value, without its line end.
    pub bytes: &'a [u8],
    pub reason: &'a str,
}

/// Takes each reject, and may stop the scan.
pub type OnReject<'a> = dyn FnMut(Reject<'_>) -> ControlFlow<()> + 'a;
