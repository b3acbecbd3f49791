//! Where a triple that cannot go straight into a page stood, and the records of subjects that no entity owns.

use wikimill_disk::Malformed;
use wikimill_model::{Graph, StoredKind, Tag, TermId, Triple, Vocab};
use wikimill_segment::format::key::put_term_key;
use wikimill_segment::format::term::put_loose;

/// Where in the inputs a triple stands.
///
/// A *block* runs from one `data:X a schema:Dataset` line, its *opening*, to the next. The first pass numbers blocks
/// within each page, and linking renumbers them through all inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub input: u16,
    pub block: u32,
}

impl Origin {
    /// The block number of a triple that is in another entity's block, or whose block does not matter. Repeats of such
    /// a triple are equal, so sorting removes them.
    pub const OUTSIDE: u32 = u32::MAX;

    pub fn whole_input(self) -> Self {
        Self { block: Self::OUTSIDE, ..self }
    }
}

/// Appends a record that ends with a block, renumbered to follow `earlier` blocks.
#[inline]
pub fn put_renumbered(out: &mut Vec<u8>, record: &[u8], earlier: u32) {
    out.extend_from_slice(record);
    if let Some(block) = out.last_chunk_mut() {
        *block = u32::from_be_bytes(*block).saturating_add(earlier).to_be_bytes();
    }
}

#[inline]
pub fn is_opening(Triple { subject, predicate, object }: Triple) -> bool {
    predicate == TermId::vocab(Vocab::Type) && object == TermId::vocab(Vocab::Dataset) && subject.tag() == Tag::Data
}

/// Whether the triple says that its subject is an item, a property or a lexeme.
#[inline]
pub fn is_entity_type(Triple { subject, predicate, object }: Triple) -> bool {
    predicate == TermId::vocab(Vocab::Type)
        && subject.tag() == Tag::Entity
        && matches!(object.as_vocab(), Some(Vocab::Item | Vocab::Property | Vocab::Lexeme))
}

/// What follows the key in a record about a subject that no entity owns.
pub mod subject_marks {
    /// A statement that a newer revision superseded used this node.
    pub const RETIRED: u8 = 0;
    /// A triple that is kept uses this node.
    pub const USED: u8 = 1;
    /// Triples about the node follow: the input's number, the predicates and objects, and for an IRI the block.
    pub const DESCRIBED: u8 = 2;
    /// The same for a reference that a chunk's edge cut, so that its pieces sort in order: the line across the edge,
    /// which is read on its own, and what follows that.
    pub const AT_EDGE: u8 = 3;
    pub const AFTER_EDGE: u8 = 4;
}

/// Appends some triples of one such subject.
pub fn put_subject(out: &mut Vec<u8>, graph: &Graph, triples: &[Triple], block: u32) {
    let start = out.len();
    put_term_key(out, graph.term(triples[0].subject), graph.namespaces());
    out.push(
        match triples[0].subject.tag() == Tag::Reference && triples[0].object != TermId::vocab(Vocab::Reference) {
            true if graph.triples().len() == 1 => subject_marks::AT_EDGE,
            true => subject_marks::AFTER_EDGE,
            false => subject_marks::DESCRIBED,
        },
    );
    out.extend(graph.input().to_be_bytes());
    for triple in triples {
        put_loose(out, graph.term(triple.predicate));
        put_loose(out, graph.term(triple.object));
    }
    if ends_with_block(&out[start..]) {
        // Only an article needs its block. Sites and the dump's header recur often, and without one their repeats
        // collapse.
        let may_be_article =
            triples[0].subject.tag() == Tag::Iri && triples[0].predicate.as_vocab() != Some(Vocab::WikiGroup);
        out.extend(if may_be_article { block } else { Origin::OUTSIDE }.to_be_bytes());
    }
}

/// Whether a record of [`put_subject`], or its key, is about an IRI.
#[inline]
pub fn ends_with_block(record: &[u8]) -> bool {
    record.first() == Some(&(StoredKind::Iri as u8))
}

/// The origin and the pairs of a record with this key, from what follows its [`subject_marks::DESCRIBED`].
#[inline]
pub fn split_description<'a>(key: &[u8], description: &'a [u8]) -> Result<(Origin, &'a [u8]), Malformed> {
    let (input, mut pairs) = description.split_first_chunk().ok_or(Malformed)?;
    let mut origin = Origin { input: u16::from_be_bytes(*input), block: Origin::OUTSIDE };
    if ends_with_block(key) {
        let (before, block) = pairs.split_last_chunk().ok_or(Malformed)?;
        (pairs, origin.block) = (before, u32::from_be_bytes(*block));
    }
    Ok((origin, pairs))
}
