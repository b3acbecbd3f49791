//! RDF terms, parsed into ids and numbers wherever the original text can be written back exactly.

use std::borrow::Cow;

use crate::{DateTime, Decimal, EntityId, Family, Vocab};

/// An RDF term.
///
/// Each term has exactly one representation, so `==` compares terms. To keep it so, make terms with
/// [`Namespaces::term`](crate::Namespaces::term) and [`Term::typed`] and not by picking a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term<'a> {
    /// `wd:Q42`
    Entity(EntityId),
    /// `data:Q42`
    Data(EntityId),
    /// A property's IRI in one of its namespaces, such as `wdt:P31` or `pq:P580`.
    Property(Family, u32),
    Vocab(Vocab),
    /// A `wikibase:` term in the namespace of old dumps.
    BetaVocab(Vocab),
    /// `wds:Q42-…`
    Statement(StatementId<'a>),
    /// `wdref:…`
    Reference([u8; 20]),
    /// `wdv:…`
    Value([u8; 16]),
    /// Any other IRI.
    Iri(&'a str),
    /// A blank node: the number of its input file, and its label in that file.
    Blank(u16, &'a str),
    /// A reference, value, other IRI or blank node that was read from a store. The store's dictionary has its text.
    Stored(StoredId),
    /// An `xsd:integer` without sign or leading zeros.
    Integer(u64),
    Decimal(Decimal),
    DateTime(DateTime),
    /// A plain literal, which RDF does not tell from an `xsd:string`.
    Text(&'a str),
    /// Text and language tag.
    Tagged(&'a str, &'a str),
    /// Text and datatype IRI of any other literal.
    Typed(&'a str, &'a str),
}

/// The name of a statement node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StatementId<'a> {
    pub owner: EntityId,
    /// Whether the owner is written in lower case, as in old statements: `q42-…`.
    pub lower_case_owner: bool,
    pub name: StatementName<'a>,
}

/// The part of a statement's name after the owner and the hyphen, usually a UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StatementName<'a> {
    LowerUuid([u8; 16]),
    UpperUuid([u8; 16]),
    Text(&'a str),
}

/// A term's place in a store's dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StoredId {
    pub kind: StoredKind,
    pub ordinal: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StoredKind {
    Reference,
    Value,
    Iri,
    Blank,
}

impl StoredKind {
    pub const ALL: [Self; 4] = [Self::Reference, Self::Value, Self::Iri, Self::Blank];
}

impl<'a> Term<'a> {
    /// `self == other`, without a call in the common cases. The derived comparison is too large to be inlined.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Entity(one), Self::Entity(other)) => one == other,
            (Self::Statement(one), Self::Statement(other)) => one == other,
            (Self::Stored(one), Self::Stored(other)) => one == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self == other,
        }
    }

    /// The literal with this text and datatype IRI.
    #[inline]
    pub fn typed(text: &'a str, datatype: &'a str) -> Self {
        let inline = match Vocab::from_iri(datatype) {
            Some(Vocab::XsdString) => Some(Self::Text(text)),
            Some(Vocab::XsdInteger) => crate::literal::parse_integer(text.as_bytes()).map(Self::Integer),
            Some(Vocab::XsdDecimal) => Decimal::parse(text.as_bytes()).map(Self::Decimal),
            Some(Vocab::XsdDateTime) => DateTime::parse(text.as_bytes()).map(Self::DateTime),
            _ => None,
        };
        inline.unwrap_or(Self::Typed(text, datatype))
    }

    /// The vocabulary term that this is, in today's namespace or the old one.
    #[inline]
    pub fn vocab(self) -> Option<Vocab> {
        match self {
            Self::Vocab(vocab) | Self::BetaVocab(vocab) => Some(vocab),
            _ => None,
        }
    }

    /// Whether it is the predicate of a [note](crate::note).
    #[inline(always)]
    pub fn is_note(&self) -> bool {
        matches!(self, Self::Vocab(vocab) if vocab.is_note())
    }

    #[inline]
    pub fn entity(self) -> Option<EntityId> {
        if let Self::Entity(id) = self { Some(id) } else { None }
    }

    /// The entity whose record holds the triples with this subject.
    #[inline]
    pub fn owner(self) -> Option<EntityId> {
        match self {
            Self::Entity(id) | Self::Data(id) | Self::Statement(StatementId { owner: id, .. }) => Some(id),
            _ => None,
        }
    }

    /// Whether this is a blank node, as "unknown value" is.
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Blank(..) | Self::Stored(StoredId { kind: StoredKind::Blank, .. }))
    }

    /// A literal's text as the dump has it.
    pub fn lexical(self) -> Option<Cow<'a, str>> {
        let mut text = Vec::new();
        match self {
            Self::Text(text) | Self::Tagged(text, _) | Self::Typed(text, _) => return Some(text.into()),
            Self::Integer(value) => return Some(value.to_string().into()),
            Self::Decimal(value) => value.write(&mut text),
            Self::DateTime(value) => value.write(&mut text),
            _ => return None,
        }
        String::from_utf8(text).ok().map(Cow::Owned)
    }

    /// The datatype IRI of a literal that is neither plain nor tagged.
    pub fn datatype(self) -> Option<&'a str> {
        match self {
            Self::Integer(_) => Some(Vocab::XsdInteger.iri()),
            Self::Decimal(_) => Some(Vocab::XsdDecimal.iri()),
            Self::DateTime(_) => Some(Vocab::XsdDateTime.iri()),
            Self::Typed(_, datatype) => Some(datatype),
            _ => None,
        }
    }
}

impl From<Vocab> for Term<'_> {
    fn from(vocab: Vocab) -> Self {
        Self::Vocab(vocab)
    }
}
