//! Long tables: a row for each term, link, value, statement, merged id or title, in order of entity.
//!
//! Each batch is a range of ids. Its entities are read in the order of their pages, and their rows are then written in
//! order of id. A dump is eight shards that each ascend by id, give or take, so consecutive batches move through the
//! pages at eight places. That reads a cold store about once and in sequence, with no sort and no temporary file.

mod claims;
mod links;
mod plan;
mod request;
mod rows;
mod statements;
mod terms;
mod titles;
mod values;

pub(crate) use plan::LongPlan;
pub use request::{Long, LongKind};
