//! Runs dumps through the parsers into a store: threads, checkpoints and rejected lines.
//!
//! One pass over the inputs appends segments to a log in `STORE.partial`, and linking makes the store from that log.
//! The same log, left unlinked, is a part for [`link_parts`].

mod error;
pub mod first_pass;
mod joint;
mod lines;
mod link;
mod options;
mod parts;
mod pass;
mod rejects;
mod run;
mod sniff;
mod state;
mod workshop;

pub use error::{Error, Result};
pub use options::{Event, Observer, Options, Part, Report};
pub use parts::link_parts;
pub use run::convert;
