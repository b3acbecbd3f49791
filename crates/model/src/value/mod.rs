//! What a statement or a qualifier says, decoded.

pub mod calendar;
mod datatype;
mod date;
mod number;
mod point;
mod time;

use std::cmp::Ordering;

pub use datatype::Datatype;
pub use date::Date;
pub use number::Number;
pub use point::{EARTH, GridCell, Point};
pub use time::{Time, When};

use crate::EntityId;

/// The unit of a plain number.
pub const UNITLESS: EntityId = EntityId::item(199);

/// A value whose texts are of type `T`: `&str`, or a [`Span`](crate::Span) in a batch. Numbers and dates stay as the
/// dump spells them, so that nothing is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataValue<T> {
    Entity(EntityId),
    Quantity(Quantity<T>),
    Time(Time<T>),
    Coordinate(Coordinate<T>),
    Text(T),
    /// A web address or a file on Commons.
    Url(T),
    Monolingual {
        text: T,
        language: T,
    },
    /// There is a value, but nobody knows it.
    Unknown,
    /// It is known that there is no value.
    NoValue,
}

/// An amount with its unit and bounds. A field that the input lacks is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quantity<T> {
    pub amount: T,
    pub unit: Option<EntityId>,
    pub lower: T,
    pub upper: T,
    /// The amount in standard units.
    pub normalised: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coordinate<T> {
    /// For [`Point::parse`].
    pub literal: T,
    pub globe: Option<EntityId>,
    /// In degrees; empty if the input lacks it.
    pub precision: T,
}

impl<T> DataValue<T> {
    #[inline(always)]
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> DataValue<U> {
        match self {
            Self::Entity(id) => DataValue::Entity(id),
            Self::Quantity(Quantity { amount, unit, lower, upper, normalised }) => {
                let (amount, lower, upper, normalised) =
                    (change(amount), change(lower), change(upper), change(normalised));
                DataValue::Quantity(Quantity { amount, unit, lower, upper, normalised })
            }
            Self::Time(Time { literal, precision, calendar }) => {
                DataValue::Time(Time { literal: change(literal), precision, calendar })
            }
            Self::Coordinate(Coordinate { literal, globe, precision }) => {
                DataValue::Coordinate(Coordinate { literal: change(literal), globe, precision: change(precision) })
            }
            Self::Text(text) => DataValue::Text(change(text)),
            Self::Url(url) => DataValue::Url(change(url)),
            Self::Monolingual { text, language } => {
                DataValue::Monolingual { text: change(text), language: change(language) }
            }
            Self::Unknown => DataValue::Unknown,
            Self::NoValue => DataValue::NoValue,
        }
    }

    #[inline]
    pub fn entity(&self) -> Option<EntityId> {
        if let Self::Entity(id) = self { Some(*id) } else { None }
    }

    /// The text of a known value that is no entity, as the dump spells it.
    #[inline]
    pub fn literal(self) -> Option<T> {
        match self {
            Self::Quantity(Quantity { amount: text, .. })
            | Self::Time(Time { literal: text, .. })
            | Self::Coordinate(Coordinate { literal: text, .. })
            | Self::Text(text)
            | Self::Url(text)
            | Self::Monolingual { text, .. } => Some(text),
            Self::Entity(_) | Self::Unknown | Self::NoValue => None,
        }
    }

    /// What `get` and long tables call its type.
    #[inline]
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Entity(_) => "entity",
            Self::Quantity(_) => "quantity",
            Self::Time(_) => "time",
            Self::Coordinate(_) => "coordinate",
            Self::Text(_) => "string",
            Self::Url(_) => "url",
            Self::Monolingual { .. } => "text",
            Self::Unknown => "unknown",
            Self::NoValue => "none",
        }
    }

    #[inline]
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown | Self::NoValue)
    }
}

impl DataValue<&str> {
    /// The sort order of values: entities by number, quantities by amount, dates by time, and text by code point.
    /// Unknown values come after those, and "no value" is last.
    pub fn order(self, other: Self) -> Ordering {
        let kind = |value| match value {
            Self::Entity(_) => 0,
            Self::Quantity(_) => 1,
            Self::Time(_) => 2,
            Self::Coordinate(_) | Self::Text(_) | Self::Url(_) | Self::Monolingual { .. } => 3,
            Self::Unknown => 4,
            Self::NoValue => 5,
        };
        let details = |value| match value {
            Self::Quantity(Quantity { unit, .. }) => (unit, None, ""),
            Self::Time(Time { precision, calendar, .. }) => (None, Some((precision, calendar)), ""),
            Self::Monolingual { language, .. } => (None, None, language),
            _ => (None, None, ""),
        };
        let by_meaning = match (self, other) {
            (Self::Entity(a), Self::Entity(b)) => return a.cmp(&b),
            (Self::Quantity(a), Self::Quantity(b)) => Number::parse(a.amount).cmp(&Number::parse(b.amount)),
            (Self::Time(a), Self::Time(b)) => a.instant().first_day().cmp(&b.instant().first_day()),
            _ => kind(self).cmp(&kind(other)),
        };
        by_meaning.then_with(|| (self.literal(), details(self)).cmp(&(other.literal(), details(other))))
    }
}
