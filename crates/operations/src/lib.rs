//! What wikimill does, each operation written once. The command, the server and the Python package only parse their
//! input, call an operation and show its result.

pub mod deliver;
pub mod derive;
pub mod dump_table;
mod error;
pub mod follow;

pub use error::ErrorKind;
