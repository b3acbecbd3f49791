//! Triples that cannot go straight into a page, as records that sort to where they belong.
//!
//! An entity's triples are loose when they are not all in one place. Subjects that no entity owns always are.

use wikimill_disk::Malformed;
use wikimill_disk::bytes::Cursor;
use wikimill_model::{EntityId, Family, Graph, StoredKind, Tag, Term, TermId, Triple, Vocab};

use wikimill_segment::format::key::put_term_key;
use wikimill_segment::format::term::{put_loose, take_loose};

/// Where in the inputs a triple stands.
///
/// A *block* runs from one `data:X a schema:Dataset` line, its *opening*, to the next. The first pass numbers blocks
/// within each page, and linking renumbers them through all inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub input: u16,
    pub block: u32,
}

const ORIGIN_BYTES: usize = 6;

/// An entity's triple ends with its *place*: the number of its frame in the logs, and its index in that frame. Sorting
/// by place restores the input's order.
const PLACE_BYTES: usize = 8;

impl Origin {
    /// The block number of a triple that is in another entity's block, or whose block does not matter. Repeats of such
    /// a triple are equal, so sorting removes them.
    pub const OUTSIDE: u32 = u32::MAX;

    pub fn whole_input(self) -> Self {
        Self { block: Self::OUTSIDE, ..self }
    }

    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        out.extend(self.input.to_be_bytes());
        out.extend(self.block.to_be_bytes());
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

/// Appends a record of [`put_entity_triple`] from the frame with this number, renumbered to follow `earlier` blocks.
#[inline]
pub fn put_placed(out: &mut Vec<u8>, record: &[u8], earlier: u32, frame: u32) {
    let (triple, place) = record.split_at(record.len().saturating_sub(PLACE_BYTES));
    put_renumbered(out, triple, earlier);
    // Outside its entity's block, as all through a shuffled file, a triple's place means nothing.
    let is_outside = out.ends_with(&Origin::OUTSIDE.to_be_bytes());
    let index = place.last_chunk().map_or(0, |index| u32::from_be_bytes(*index));
    out.extend(if is_outside { 0 } else { u64::from(frame) << 32 | u64::from(index) }.to_be_bytes());
}

/// The order of an entity's loose triples. Those that decide a merge come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    /// The opening, revision and counts of `data:X`.
    Header,
    /// The entity's type, or its redirect.
    Identity,
    /// A note and not a triple. It holds the revision of a redirect's target, if the redirect was in the target's
    /// block.
    TargetRevision,
    Data,
    Entity,
    /// The statement's name follows, then one of the two marks below.
    Statement,
}

/// An entity's `p:` link sorts next to its statement, so that both end up in the same page.
const LINK: u8 = 0;
const ABOUT_STATEMENT: u8 = 1;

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

/// Appends the note that `redirect` stood in the block of its target, which had this revision.
pub fn put_target_revision(out: &mut Vec<u8>, graph: &Graph, redirect: EntityId, revision: TermId) {
    out.extend(redirect.to_bits().to_be_bytes());
    out.push(Section::TargetRevision as u8);
    put_loose(out, graph, TermId::vocab(Vocab::Version));
    put_loose(out, graph, revision);
    Origin { input: graph.input(), block: Origin::OUTSIDE }.put(out);
    out.extend([0; PLACE_BYTES]);
}

/// Appends owner, section, triple, origin and place.
pub fn put_entity_triple(
    out: &mut Vec<u8>,
    graph: &Graph,
    owner: EntityId,
    triple: Triple,
    (origin, place): (Origin, u64),
) {
    let Triple { subject, predicate, object } = triple;
    out.extend(owner.to_bits().to_be_bytes());
    let is_link = subject.tag() == Tag::Entity
        && matches!(predicate.as_property(), Some((Family::P, _)))
        && object.tag() == Tag::Statement;
    if is_link || subject.tag() == Tag::Statement {
        out.push(Section::Statement as u8);
        put_loose(out, graph, if is_link { object } else { subject });
        out.push(if is_link { LINK } else { ABOUT_STATEMENT });
    } else if subject.tag() == Tag::Data {
        use Vocab::{About, SitelinkCount, StatementCount, Version};
        let decides = is_opening(triple)
            || matches!(predicate.as_vocab(), Some(About | Version | StatementCount | SitelinkCount));
        out.push(if decides { Section::Header } else { Section::Data } as u8);
    } else {
        let is_redirect = predicate == TermId::vocab(Vocab::SameAs) && object.tag() == Tag::Entity;
        out.push(if is_redirect || is_entity_type(triple) { Section::Identity } else { Section::Entity } as u8);
    }
    put_loose(out, graph, predicate);
    if !is_link {
        put_loose(out, graph, object);
    }
    origin.put(out);
    out.extend(place.to_be_bytes());
}

/// What [`put_entity_triple`] wrote.
pub struct EntityTriple<'a> {
    pub owner: EntityId,
    pub terms: [Term<'a>; 3],
    pub origin: Origin,
    pub place: u64,
    /// See [`Section::TargetRevision`].
    pub is_note: bool,
}

impl<'a> EntityTriple<'a> {
    #[inline]
    pub fn owner_of(record: &[u8]) -> Result<EntityId, Malformed> {
        EntityId::from_bits(Cursor(record).be_u64()?).ok_or(Malformed)
    }

    /// Whether the record is one of those that tell an entity's copies apart.
    pub fn decides_merge(record: &[u8]) -> bool {
        record.get(8).is_some_and(|&section| section <= Section::TargetRevision as u8)
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.terms, [Term::Data(_), Term::Vocab(Vocab::Type), Term::Vocab(Vocab::Dataset)])
    }

    pub fn target_revision(&self) -> Option<u64> {
        if let (true, Term::Integer(revision)) = (self.is_note, self.terms[2]) { Some(revision) } else { None }
    }

    /// Whether two records differ only in their places.
    #[inline]
    pub fn is_repeat(before: &[u8], after: &[u8]) -> bool {
        let length = before.len().saturating_sub(PLACE_BYTES);
        before.len() == after.len() && before[..length] == after[..length]
    }

    /// Whether a page may end between these two records. Copies of one triple must stay together. With `keep_whole`, so
    /// must the triples of a statement, and the unknown values of a property, which a merge compares.
    pub fn may_end_page(before: &'a [u8], after: &'a [u8], keep_whole: bool) -> bool {
        let without_origin = |record: &'a [u8]| &record[..record.len().saturating_sub(ORIGIN_BYTES + PLACE_BYTES)];
        let belong_together = || match (Self::parse(before), Self::parse(after)) {
            (Ok(before), Ok(after)) => {
                before.statement().is_some_and(|node| after.statement() == Some(node))
                    || before.terms[2].is_blank() && after.terms[2].is_blank()
            }
            _ => false,
        };
        without_origin(before) != without_origin(after) && !(keep_whole && belong_together())
    }

    fn statement(&self) -> Option<Term<'a>> {
        self.terms.into_iter().find(|term| matches!(term, Term::Statement(_)))
    }

    #[inline]
    pub fn parse(record: &'a [u8]) -> Result<Self, Malformed> {
        let owner = Self::owner_of(record)?;
        let mut rest = Cursor(&record[8..]);
        let section = rest.byte()?;
        let mut subject = if section == Section::Header as u8 || section == Section::Data as u8 {
            Term::Data(owner)
        } else {
            Term::Entity(owner)
        };
        let mut linked = None;
        if section == Section::Statement as u8 {
            let statement = take_loose(&mut rest)?;
            if rest.byte()? == LINK { linked = Some(statement) } else { subject = statement }
        }
        let predicate = take_loose(&mut rest)?;
        let object = linked.map_or_else(|| take_loose(&mut rest), Ok)?;
        let origin = Origin { input: u16::from_be_bytes(*rest.array()?), block: u32::from_be_bytes(*rest.array()?) };
        Ok(Self {
            owner,
            terms: [subject, predicate, object],
            origin,
            place: rest.be_u64()?,
            is_note: section == Section::TargetRevision as u8,
        })
    }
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
        put_loose(out, graph, triple.predicate);
        put_loose(out, graph, triple.object);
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
