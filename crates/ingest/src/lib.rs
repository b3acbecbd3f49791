//! Runs dumps through the parsers into a store: threads, checkpoints and rejected lines.
//!
//! One pass over the inputs appends encoded chunks to a log in `STORE.partial`, and linking makes the store from that log.
//! The same log, left unlinked, is a part for [`link_parts`].

mod chunk_reader;
mod error;
pub mod first_pass;
mod lines;
mod link;
mod options;
mod parts;
mod pass;
mod rejects;
mod run;
mod sniff;
mod state;
mod work_directory;

pub use error::{Error, Result};
pub use options::{Event, Observer, Options, Part, Report};
pub use parts::link_parts;
pub use run::convert;
