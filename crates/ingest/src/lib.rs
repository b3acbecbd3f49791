//! Converts dumps into a store.
//!
//! 1. [`first_pass`] parses the inputs in chunks on every core, and appends the encoded chunks to a log in
//!    `STORE.partial`.
//! 2. `link` sorts what the log holds, and writes the store's tables.
//!
//! `checkpoint` records how far the log has come, so that a run can resume. A log that is published without linking is
//! a *part*, and [`link_parts`] makes one store from all parts of a dump. `run` ties the steps together.
//!
//! `update` converts a few entities the same way, and lays them over a store.

mod checkpoint;
mod date;
mod error;
pub mod first_pass;
mod free_space;
mod index;
mod link;
mod options;
mod run;
mod update;

pub use checkpoint::parts::link_parts;
pub use date::DumpDate;
pub use error::{Error, Result};
pub use index::index;
pub use options::{Event, Observer, Options, Part, Report};
pub use run::{convert, finish_downloaded, unfinished_downloads};
#[cfg(feature = "fuzzing")]
pub use update::lines_of_incremental;
pub use update::{Compacted, Transaction, compact, merge_large_layers};
