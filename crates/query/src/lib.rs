//! Questions to a store: tables, [look-ups](lookup), and the [differences](diff) between two stores.
//!
//! A [`Request`] is what the user typed, parsed. It becomes a [`Table`] on a store, which has a [schema](Field) and
//! streams [`Batch`]es of rows to whatever writes them. A table is made of two parts that also work alone:
//! [`Selection::rows`] gives a set of entities, and a [`Plan`] evaluates columns for any entities in any order.
//!
//! `docs/columns.md` defines the language.

mod affected;
mod articles;
mod batch;
mod check;
mod context;
pub mod describe;
pub mod diff;
mod error;
mod evaluate;
mod kinds;
mod languages;
mod long;
pub mod lookup;
mod needs;
mod plan;
mod ranks;
mod request;
mod run;
pub mod scalar;
mod seen;
mod select;
pub mod spec;
pub mod syntax;
mod table;
mod value;

pub use affected::affected_rows;
pub use batch::{Batch, Cell, Read, Records, Tally};
pub use context::Context;
pub use error::{Error, Expected, Fragment, MisplacedName, QueryError, Result};
pub use evaluate::Evaluator;
pub use kinds::require;
pub use languages::Languages;
pub use long::{Long, LongKind};
pub use needs::Needs;
pub use plan::{Field, Plan};
pub use ranks::Ranks;
pub use request::Request;
pub use run::{Control, Progress};
pub use select::{Class, Closure, IdSet, Rows, Selection, read_ids};
pub use table::{ListedRows, Summary, Table};
pub use value::{Type, Value};
