//! Tables from a store: which rows, which columns, and their values.
//!
//! A [`Request`] is what the user typed, parsed. It becomes a [`Table`] on a store, which has a [schema](Field) and
//! streams [`Batch`]es of rows to a sink such as [`text::write`]. A table is made of two parts that also work alone:
//! [`Selection::rows`] gives a bitmap of entities, and a [`Plan`] evaluates columns for any entities in any order.
//!
//! `docs/columns.md` defines the language.

mod batch;
mod check;
pub mod dump;
mod error;
mod evaluate;
mod plan;
mod request;
mod run;
mod select;
pub mod spec;
pub mod syntax;
mod table;
pub mod text;
mod value;

pub use batch::{Batch, Cell, Read, Tally};
pub use error::{Error, Mistake, Place, Result};
pub use evaluate::Evaluator;
pub use plan::{Field, Plan};
pub use request::{Languages, Ranks, Request};
pub use run::{Control, Progress};
pub use select::{Class, Closure, Rows, Selection, read_ids};
pub use table::{Summary, Table};
pub use value::{Type, Value};
