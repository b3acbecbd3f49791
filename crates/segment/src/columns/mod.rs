//! Columns and the reverse index: the statements of each property and the labels of each language in order of id, and
//! the way from a value back to its entities. They repeat what the pages hold, so that a question reads only what it
//! asks about. `formats/columns.md` specifies the bytes.
//!
//! [`extract`] turns pages into [`row`]s and reverse entries. Sorted, those become [`block`]s and [`reverse`] blocks.

pub mod block;
mod coded;
pub mod extract;
mod read;
pub mod reverse;
pub mod row;
mod scan;
pub mod table;
pub mod terms;
mod texts;
mod values;
mod verify;

pub(crate) use read::ColumnReader;
