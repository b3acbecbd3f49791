//! The kinds of values that a property can hold.

use super::DataValue;
use crate::{Term, Vocab};

/// A property's datatype, simplified: all datatypes whose values are plain strings are `Text`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datatype {
    Entity,
    Quantity,
    Time,
    Coordinate,
    Text,
}

/// Wikibase writes a date that XML Schema cannot express as a plain literal, so such text may be a date.
fn may_be_a_date(text: &str) -> bool {
    text.ends_with("T00:00:00Z")
}

impl Datatype {
    /// From its name in Wikibase's ontology, such as `WikibaseItem`.
    pub fn named(name: &str) -> Self {
        match name {
            "Quantity" => Self::Quantity,
            "Time" => Self::Time,
            "GlobeCoordinate" => Self::Coordinate,
            _ if name.starts_with("Wikibase") => Self::Entity,
            _ => Self::Text,
        }
    }

    /// The datatype that has this value, or `None` if the value does not tell.
    pub fn of(value: DataValue<&str>) -> Option<Self> {
        match value {
            DataValue::Entity(_) => Some(Self::Entity),
            DataValue::Quantity(_) => Some(Self::Quantity),
            DataValue::Time(_) => Some(Self::Time),
            DataValue::Coordinate(_) => Some(Self::Coordinate),
            _ => value.literal().filter(|text| !may_be_a_date(text)).map(|_| Self::Text),
        }
    }

    /// As [`Self::of`], for the object of a triple.
    #[inline]
    pub fn of_term(term: Term<'_>) -> Option<Self> {
        match term {
            Term::Entity(_) => Some(Self::Entity),
            Term::Decimal(_) | Term::Integer(_) => Some(Self::Quantity),
            Term::DateTime(_) => Some(Self::Time),
            Term::Typed(_, datatype) => Some(match Vocab::from_iri(datatype) {
                Some(Vocab::XsdDecimal | Vocab::XsdInteger | Vocab::XsdDouble) => Self::Quantity,
                Some(Vocab::XsdDateTime) => Self::Time,
                Some(Vocab::WktLiteral) => Self::Coordinate,
                _ => Self::Text,
            }),
            Term::Text(text) if may_be_a_date(text) => None,
            _ => (!term.is_blank()).then_some(Self::Text),
        }
    }

    pub fn plural(self) -> &'static str {
        ["entities", "quantities", "dates", "coordinates", "text"][self as usize]
    }
}
