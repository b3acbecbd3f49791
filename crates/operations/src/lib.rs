//! What wikimill does, each operation written once. The command, the server and the Python package only parse their
//! input, call an operation and show its result.
//!
//! An operation fails with [`Error`] and prints nothing: it returns its warnings as lines of text.

pub mod audit;
pub mod backup;
pub mod convert;
pub mod deliver;
pub mod derive;
pub mod describe;
pub mod diff;
pub mod dispatch;
pub mod dump_table;
pub mod enrich;
mod error;
pub mod follow;
pub mod lookup;
pub mod messages;
mod offers;
pub mod preview;
pub mod purge;
pub mod reconcile;
pub mod review;
pub mod search;
pub mod stale;
pub mod table;
pub mod update;
pub mod usage;
pub mod using_pages;

pub use error::{Context, Error, ErrorKind, Result};
