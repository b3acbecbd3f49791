//! A user's own table, read for the keys in one of its columns and written back with more columns.
//!
//! A [`Sheet`] is a CSV or TSV file, or one sheet of a workbook. It gives its [`Rows`] in batches. An [`Encoder`] joins
//! a batch with its added cells on any thread, and a [`Writer`] takes the results in order.
//!
//! What the user wrote is copied and not rewritten, wherever the output has the input's format.

mod delimited;
mod error;
mod header;
mod input;
mod rows;
mod sheet;
mod write;
mod xlsx;

pub use error::{Error, Result};
pub use header::Header;
pub use input::Input;
pub use rows::{RowSource, Rows};
pub use sheet::Sheet;
pub use write::{Encoded, Encoder, Format, Style, Writer};
