//! The language of `--columns` and `--where`, parsed without a look at any store.

mod column;
mod parse;
mod same_statement;
mod tree;
mod words;

pub use column::{Column, parse_columns};
pub(crate) use same_statement::bind_to_statements;
pub use tree::{Check, Condition, Operand, Operator, Path, PathStep, Pick, Property, Step, ValuePart, View};
pub use wikimill_store::SitelinkPart;
pub(crate) use words::{language_tag, suggest};
