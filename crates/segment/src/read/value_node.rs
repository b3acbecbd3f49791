//! The details of a date, quantity or coordinate, which RDF keeps in a node of their own.

use wikimill_model::value::Point;
use wikimill_model::{EntityId, StoredId, Term, Vocab};

use super::{Dictionary, Pair};
use crate::Result;

/// What a literal does not say of a date, quantity or coordinate. A text that the node lacks is empty.
#[derive(Default)]
pub(crate) struct ValueNode {
    /// The amount or the time, as the simple value spells it.
    pub literal: Box<str>,
    pub latitude: Box<str>,
    pub longitude: Box<str>,
    /// The unit or the calendar.
    pub entity: Option<EntityId>,
    pub precision: Box<str>,
    pub lower: Box<str>,
    pub upper: Box<str>,
    pub normalised: Option<StoredId>,
}

impl ValueNode {
    pub fn parse(pairs: Vec<Pair<'_>>, dictionary: &Dictionary) -> Result<Self> {
        let mut node = Self::default();
        for (predicate, object) in pairs {
            let text = || object.lexical().map(Box::from).unwrap_or_default();
            match (predicate.vocab(), object) {
                (Some(Vocab::QuantityAmount | Vocab::TimeValue), _) => node.literal = text(),
                (Some(Vocab::GeoLatitude), _) => node.latitude = text(),
                (Some(Vocab::GeoLongitude), _) => node.longitude = text(),
                (Some(Vocab::TimePrecision | Vocab::GeoPrecision), _) => node.precision = text(),
                (Some(Vocab::QuantityLowerBound), _) => node.lower = text(),
                (Some(Vocab::QuantityUpperBound), _) => node.upper = text(),
                (Some(Vocab::QuantityNormalized), Term::Stored(id)) => node.normalised = Some(id),
                (Some(Vocab::QuantityUnit | Vocab::TimeCalendarModel), Term::Entity(id)) => node.entity = Some(id),
                // Other Wikibases name calendars, and the unit of a plain number, by Wikidata's IRIs.
                (Some(Vocab::QuantityUnit | Vocab::TimeCalendarModel), _) => {
                    node.entity = dictionary.iri(object)?.and_then(|iri| iri.parse().ok());
                }
                _ => {}
            }
        }
        Ok(node)
    }

    pub fn summary(&self) -> Summary {
        Summary { precision: self.precision.parse().ok(), entity: self.entity }
    }

    /// Nothing but their content ties the several values of one qualifier to their nodes.
    pub fn describes(&self, value: Term<'_>) -> bool {
        let literal = value.lexical().unwrap_or_default();
        let is_same_place = |point: Point<'_>| (point.latitude, point.longitude) == (&*self.latitude, &*self.longitude);
        !self.literal.is_empty() && *self.literal == *literal || Point::parse(&literal).is_some_and(is_same_place)
    }
}

/// What the columns hold of a value node: a date's precision and calendar, or a quantity's unit.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub precision: Option<u8>,
    pub entity: Option<EntityId>,
}

impl Summary {
    /// 0 if its entity is no item.
    pub fn to_bits(self) -> u64 {
        let number = self.entity.map_or(0, EntityId::number);
        let fits = self.entity.is_none_or(|id| id == EntityId::item(number));
        let precision = self.precision.map_or(1, |precision| u64::from(precision) + 2);
        if fits { u64::from(number) << 9 | precision } else { 0 }
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        let precision = (bits & 511).checked_sub(2).map(|precision| precision as u8);
        (bits != 0).then(|| Self { precision, entity: (bits >> 9 != 0).then(|| EntityId::item((bits >> 9) as u32)) })
    }
}
