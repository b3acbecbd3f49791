//! The one place where outcomes become exit codes.

use std::io;

use wikimill_operations::ErrorKind;

/// How a command ended, short of failing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// Done, but some input was rejected and kept aside.
    Rejected,
}

/// A request that is wrong whatever the data.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongUsage(pub String);

/// Prints a failure and returns the exit code.
pub fn code(result: anyhow::Result<Outcome>) -> u8 {
    match result {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Rejected) => 3,
        Err(error) if super::output::reader_left() || is_closed_pipe(&error) => 0,
        Err(error) => {
            say!("error: {error:#}");
            if is_wrong_usage(&error) { 2 } else { 1 }
        }
    }
}

fn is_wrong_usage(error: &anyhow::Error) -> bool {
    error.is::<WrongUsage>() || error.chain().any(|cause| ErrorKind::of(cause) == ErrorKind::Request)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
