//! The columns that show a value of any datatype: its type, the value as text, and its parts.

use wikimill_model::value::DataValue;
use wikimill_model::{Arena, Span};

use super::rows::Row;
use crate::evaluate::show;
use crate::syntax::ValuePart;
use crate::{Field, Type, Value};

/// Named as in the column language. No one numeric type holds every amount, so `amount` is the nearest float, while
/// `value` and the bounds are text with all digits.
const PARTS: [(&str, ValuePart, Type); 11] = [
    ("language", ValuePart::Language, Type::Text),
    ("amount", ValuePart::Amount, Type::Float),
    ("unit", ValuePart::Unit, Type::Entity),
    ("lower", ValuePart::Lower, Type::Text),
    ("upper", ValuePart::Upper, Type::Text),
    ("year", ValuePart::Year, Type::Integer),
    ("precision", ValuePart::Precision, Type::Float),
    ("calendar", ValuePart::Calendar, Type::Entity),
    ("lat", ValuePart::Latitude, Type::Float),
    ("lon", ValuePart::Longitude, Type::Float),
    ("globe", ValuePart::Globe, Type::Entity),
];

/// The fields that [`Speller::push_with_parts`] fills.
pub fn value_fields() -> impl Iterator<Item = Field> {
    let parts = PARTS.into_iter().map(|(name, _, value_type)| Field::new(name, value_type));
    ["type", "value"].into_iter().map(|name| Field::new(name, Type::Text)).chain(parts)
}

/// Spells values as the columns of ordinary tables do.
pub struct Speller<'a> {
    /// Holds the texts of the values.
    source: &'a Arena,
    buffer: String,
    /// How many dates had no precision, and so are shown as the dump spells them.
    pub without_precision: u64,
}

impl<'a> Speller<'a> {
    pub fn new(source: &'a Arena) -> Self {
        Self { source, buffer: String::new(), without_precision: 0 }
    }

    /// The member of the column `value`, if the value is known.
    #[inline]
    pub fn whole(&mut self, value: &DataValue<Span>) -> Option<Value<&str>> {
        if let DataValue::Time(_) = value
            && let DataValue::Time(time) = value.map(|span| self.source.get(span))
        {
            self.without_precision += u64::from(!time.has_precision());
        }
        self.part(value, ValuePart::Value, Type::Text)
    }

    #[inline]
    fn part(&mut self, value: &DataValue<Span>, part: ValuePart, column_type: Type) -> Option<Value<&str>> {
        if let Some(id) = show::entity(value, part) {
            return Some(Value::Entity(id));
        }
        let source = self.source;
        match show::part_of(value.map(|span| source.get(span)), part, &mut self.buffer)? {
            // In JSON, a column of text must not hold a number.
            Value::Number(digits) if column_type == Type::Text => Some(Value::Literal(digits)),
            shown => Some(shown),
        }
    }

    #[inline]
    pub fn push_with_parts(&mut self, value: &DataValue<Span>, row: &mut Row<'_>) {
        row.text(value.type_name()).cell(self.whole(value));
        let has_parts =
            value.is_known() && !matches!(value, DataValue::Entity(_) | DataValue::Text(_) | DataValue::Url(_));
        for (_, part, column_type) in PARTS {
            row.cell(if has_parts { self.part(value, part, column_type) } else { None });
        }
    }
}
