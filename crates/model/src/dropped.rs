//! What a graph notes about the triples that its filter drops, so that filtering hides no fault of the input.

use serde::{Deserialize, Serialize};

use crate::{Tag, TermId, Vocab};

/// What the input had and the filter dropped.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Dropped {
    pub sitelinks: u64,
    /// Triples about a reference, a value node or a site.
    pub has_nodes: bool,
}

impl Dropped {
    pub fn append(&mut self, other: Self) {
        self.sitelinks += other.sitelinks;
        self.has_nodes |= other.has_nodes;
    }

    #[inline]
    pub(crate) fn note(&mut self, subject: TermId, predicate: TermId) {
        match subject.tag() {
            Tag::Reference | Tag::Value => self.has_nodes = true,
            Tag::Iri => {
                self.sitelinks += u64::from(predicate == TermId::vocab(Vocab::About));
                self.has_nodes |= predicate == TermId::vocab(Vocab::WikiGroup);
            }
            _ => {}
        }
    }
}
