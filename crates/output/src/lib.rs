//! Every format that a table can be written in, and its quality [`report`].
//!
//! Wikidata's values outgrow every column type: a date may be only a century, and a number may have 54 digits. So each
//! typed format first reads the numbers and dates of a [`Table`](wikimill_query::Table), and gives a column its proper type
//! only if every value fits exactly. Otherwise the column is text, and a note says why. `docs/outputs.md` has the rules.

#[cfg(feature = "arrow")]
pub mod arrow;
mod databases;
mod error;
mod filler;
mod format;
pub mod geojson;
mod layout;
mod metadata;
#[cfg(feature = "parquet")]
pub mod parquet;
mod parts;
pub mod postgres;
pub mod report;
#[cfg(any(feature = "parquet", feature = "sqlite"))]
mod rows;
mod sql;
#[cfg(feature = "sqlite")]
pub mod sqlite;
pub mod text;
mod written;

pub use databases::Databases;
pub use error::{Error, Result};
pub use format::{FORMATS, Format, Style};
pub use layout::{Layout, Storage, Target};
pub use metadata::metadata;
pub use parts::Parts;
pub use written::Written;
