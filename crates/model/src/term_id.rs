//! Terms as tagged 64-bit numbers.

use crate::{EntityId, Family, Vocab};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Triple {
    pub subject: TermId,
    pub predicate: TermId,
    pub object: TermId,
}

/// What the top bits of a [`TermId`] say it is. The variants mirror [`Term`](crate::Term).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Vocab,
    BetaVocab,
    Property,
    Entity,
    Data,
    Statement,
    Reference,
    Value,
    Iri,
    Blank,
    Integer,
    Decimal,
    DateTime,
    Text,
    Tagged,
    Typed,
}

const PAYLOAD_BITS: u32 = 60;

/// A term within one [`Graph`](crate::Graph): the term itself where it fits, else an index into the graph's tables.
///
/// Two ids of one graph are equal exactly if their terms are. Ids of a property's IRIs sort next to each other,
/// and tagged literals sort by language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u64);

impl TermId {
    #[inline]
    pub(crate) const fn new(tag: Tag, payload: u64) -> Self {
        Self((tag as u64) << PAYLOAD_BITS | payload)
    }

    #[inline]
    pub const fn vocab(vocab: Vocab) -> Self {
        Self::new(Tag::Vocab, vocab as u64)
    }

    #[inline]
    pub const fn entity(id: EntityId) -> Self {
        Self::new(Tag::Entity, id.to_bits())
    }

    #[inline]
    pub const fn data(id: EntityId) -> Self {
        Self::new(Tag::Data, id.to_bits())
    }

    #[inline]
    pub const fn property(family: Family, number: u32) -> Self {
        Self::new(Tag::Property, (number as u64) << 4 | family as u64)
    }

    #[inline]
    pub const fn tag(self) -> Tag {
        use Tag::*;
        [
            Vocab, BetaVocab, Property, Entity, Data, Statement, Reference, Value, Iri, Blank, Integer, Decimal,
            DateTime, Text, Tagged, Typed,
        ][(self.0 >> PAYLOAD_BITS) as usize]
    }

    #[inline]
    pub(crate) const fn payload(self) -> u64 {
        self.0 & ((1 << PAYLOAD_BITS) - 1)
    }

    /// The term's index in the graph's table for its tag. All kinds of text share one table. It has no meaning for a
    /// term that fits in the id itself.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as u32 as usize
    }

    /// The vocabulary term that this is, in today's namespace or the old one.
    #[inline]
    pub fn as_vocab(self) -> Option<Vocab> {
        matches!(self.tag(), Tag::Vocab | Tag::BetaVocab).then(|| Vocab::ALL[self.index()])
    }

    /// Whether it is the predicate of a [note](crate::note).
    #[inline]
    pub fn is_note(self) -> bool {
        (Self::vocab(Vocab::PageId)..Self::new(Tag::BetaVocab, 0)).contains(&self)
    }

    /// A number that the tagged literals of one language share, and by which they sort.
    #[inline]
    pub const fn language_key(self) -> u64 {
        self.0 >> 32
    }

    #[inline]
    pub fn as_entity(self) -> Option<EntityId> {
        if self.tag() == Tag::Entity { EntityId::from_bits(self.payload()) } else { None }
    }

    #[inline]
    pub fn as_property(self) -> Option<(Family, u32)> {
        (self.tag() == Tag::Property).then(|| (Family::ALL[self.0 as usize & 15], (self.0 >> 4) as u32))
    }
}
