//! Spells entities in each syntax.

mod escape;
pub mod json;
pub mod names;
pub mod rdf;
mod scalars;
mod terms;
mod triples;

use std::collections::HashSet;
use std::ops::Range;

use crate::entity::{Entity, Id, Page};

/// Consecutive entities of one batch, as text.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The ranges of `bytes` that describe a shared node, which a batch writes only once. Each has the node's hash.
    pub shared: Vec<(u64, Range<usize>)>,
    pub hashes: HashSet<u64>,
    pub entities: u64,
}

impl Chunk {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.shared.clear();
        self.hashes.clear();
        self.entities = 0;
    }
}

/// Appends to a [`Chunk`] in one syntax.
pub trait Writer {
    /// Opens the `number`th batch of the dump.
    fn batch_header(&mut self, number: u32);
    fn entity(&mut self, page: Page, entity: &Entity);
    fn redirect(&mut self, page: Page, target: Id);
}
