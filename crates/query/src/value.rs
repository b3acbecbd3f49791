//! The members of cells, and their types.

use std::fmt;

use wikimill_model::EntityId;

/// What a column holds. Odd data can put a [`Value::Text`] or [`Value::Literal`] in a column of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Entity,
    Text,
    /// Exact, of any length and scale.
    Decimal,
    /// Fits in 64 bits.
    Integer,
    Float,
    /// A day, a month, a year or a span of years. A year may have eleven digits.
    Date,
}

/// One member of a cell. Numbers and dates stay text, so that nothing is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value<T> {
    Entity(EntityId),
    /// Spelled as JSON spells numbers.
    Number(T),
    /// `1952-03-11`, `1952-03`, `1952` or `1901/2000`.
    Date(T),
    /// A number or a date as the dump spells it: from `.raw`, or a date whose precision is unknown.
    Literal(T),
    Text(T),
}

impl<T> Value<T> {
    #[inline(always)]
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Value<U> {
        match self {
            Self::Entity(id) => Value::Entity(id),
            Self::Number(text) => Value::Number(change(text)),
            Self::Date(text) => Value::Date(change(text)),
            Self::Literal(text) => Value::Literal(change(text)),
            Self::Text(text) => Value::Text(change(text)),
        }
    }

    #[inline]
    pub fn entity(self) -> Option<EntityId> {
        if let Self::Entity(id) = self { Some(id) } else { None }
    }

    /// The text of anything but an entity.
    #[inline]
    pub fn text(self) -> Option<T> {
        match self {
            Self::Entity(_) => None,
            Self::Number(text) | Self::Date(text) | Self::Literal(text) | Self::Text(text) => Some(text),
        }
    }
}

impl Value<&str> {
    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Entity(id) => id.write(out),
            other => out.extend_from_slice(other.text().unwrap_or_default().as_bytes()),
        }
    }
}

impl fmt::Display for Value<&str> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(id) => id.fmt(formatter),
            other => formatter.pad(other.text().unwrap_or_default()),
        }
    }
}
