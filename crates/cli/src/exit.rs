//! The one place where outcomes become exit codes.

use wikimill_operations::Result;

/// How a command ended, short of failing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// Done, but some input was rejected and kept aside.
    Rejected,
}

/// Prints a failure and returns the exit code.
pub fn code(result: Result<Outcome>) -> u8 {
    match result {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Rejected) => 3,
        Err(_) if super::output::reader_left() => 0,
        Err(error) => {
            say!("error: {error}");
            error.exit_code()
        }
    }
}
