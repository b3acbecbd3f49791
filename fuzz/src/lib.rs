//! What the fuzz targets share.

mod findings;
mod forge;
mod request;
pub mod sample;
mod scanner;

pub use findings::record_panics;
pub use forge::{Forger, Frames};
pub use request::request;
pub use scanner::check_scanner;
use wikimill_disk::Resources;
use wikimill_query::Control;

/// Makes a function of some bytes the program's fuzz target.
#[macro_export]
macro_rules! target {
    ($check:expr) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::record_panics(input, $check));
    };
}

pub fn one_thread() -> Resources {
    Resources { memory: Resources::LEAST_MEMORY, threads: 1, temp_dir: None }
}

pub fn control() -> Control<'static> {
    Control::new(one_thread())
}

/// What stands before and after the first `mark`.
pub fn split(input: &[u8], mark: u8) -> (&[u8], &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == mark);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// Words an error, since that may slice the input and is part of the test.
pub fn shown<T>(outcome: Result<T, impl ToString>) -> Option<T> {
    outcome.map_err(|error| error.to_string()).ok()
}
