//! The language of `--columns` and `--where`, parsed without a look at any store.

mod column;
mod condition;
mod parse;
mod path;
mod same_statement;
mod tree;
mod words;

pub use column::{Column, parse_columns};
pub(crate) use same_statement::bind_to_statements;
pub use tree::{
    ArticlePart, Cast, Check, Closure, Condition, Operand, Operator, Path, PathStep, Pick, Place, Property, Step,
    ValuePart, View,
};
pub use wikimill_store::{EntityField, SitelinkPart};
pub(crate) use words::{class_id, language_tag, property_number, suggest};
