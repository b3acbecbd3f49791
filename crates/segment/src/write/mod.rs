//! Encodes the triples of entities as records, and records as pages.

pub mod page;
pub mod record;
