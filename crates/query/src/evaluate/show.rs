//! From one value to what a column shows of it.

use wikimill_model::value::{Coordinate, DataValue, Date, EARTH, Number, Point, UNITLESS, When};
use wikimill_model::{Arena, Decimal, EntityId, Span};
use wikimill_store::Facts;

use crate::plan::Reading;
use crate::syntax::ValuePart;
use crate::value::Value;

/// Why a cell lacks a member that one might expect. Gaps travel along paths as members do, and the summary counts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Unknown,
    /// The value lacks the part asked for.
    NoPart,
    /// A step led to an entity that the store does not have.
    AbsentEntity,
    /// A statement below the best rank was left out.
    Outranked,
    /// `:one` had several values and no qualifiers to go by.
    Guessed,
}

pub type Member = Result<Value<Span>, Gap>;

/// The entity that a further step starts from.
#[inline]
pub fn entity(value: &DataValue<Span>, part: ValuePart) -> Option<EntityId> {
    match (value, part) {
        (DataValue::Entity(id), ValuePart::Value | ValuePart::Simple | ValuePart::Raw) => Some(*id),
        (DataValue::Quantity(quantity), ValuePart::Unit) => quantity.unit,
        (DataValue::Time(time), ValuePart::Calendar) => time.calendar,
        (DataValue::Coordinate(coordinate), ValuePart::Globe) => coordinate.globe,
        _ => None,
    }
}

/// Why a value that has no [`entity`] gives nothing, if that is worth counting.
pub fn gap(value: &DataValue<Span>, part: ValuePart) -> Option<Gap> {
    match value {
        DataValue::Unknown => Some(Gap::Unknown),
        DataValue::NoValue => None,
        _ => (part != ValuePart::Value).then_some(Gap::NoPart),
    }
}

/// As [`part`], with its text kept in `text`.
#[inline]
pub fn member(facts: &Facts, reading: &Reading, index: usize, buffer: &mut String, text: &mut Arena) -> Option<Member> {
    Some(part(facts, reading, index, buffer)?.map(|value| value.map(|shown| text.push(shown))))
}

/// What the reading shows of the value at `index` of its side. `None` for "no value".
#[inline(always)]
pub fn part<'a>(
    facts: &'a Facts,
    reading: &Reading,
    index: usize,
    buffer: &'a mut String,
) -> Option<Result<Value<&'a str>, Gap>> {
    let value = &side(facts, reading)[index];
    match (value, entity(value, reading.part)) {
        (_, Some(id)) => Some(Ok(Value::Entity(id))),
        _ if reading.part == ValuePart::Rank => Some(Ok(Value::Text(facts.standings[index].rank.name()))),
        _ if reading.part == ValuePart::StatementId => {
            let id = facts.text.get(facts.statement_ids[index]);
            Some(if id.is_empty() { Err(Gap::NoPart) } else { Ok(Value::Text(id)) })
        }
        (DataValue::Text(text) | DataValue::Url(text), _) if reading.part == ValuePart::Value => {
            Some(Ok(Value::Text(facts.text.get(*text))))
        }
        (DataValue::Quantity(quantity), _) if matches!(reading.part, ValuePart::Value | ValuePart::Amount) => {
            Some(number(facts.text.get(quantity.amount)).ok_or(Gap::NoPart))
        }
        (DataValue::Unknown | DataValue::NoValue, _) => gap(value, reading.part).map(Err),
        _ => Some(part_of(facts.value(*value), reading.part, buffer).ok_or(Gap::NoPart)),
    }
}

/// A known value as the text that a table shows.
pub fn shown_value(value: DataValue<&str>) -> String {
    let mut buffer = String::new();
    let shown = value.entity().map(Value::Entity).or_else(|| part_of(value, ValuePart::Value, &mut buffer));
    shown.map(|shown| shown.to_string()).unwrap_or_default()
}

/// What a column shows of a known value, unless that is an [`entity`].
pub fn part_of<'a>(value: DataValue<&'a str>, part: ValuePart, buffer: &'a mut String) -> Option<Value<&'a str>> {
    use DataValue::{Monolingual, Quantity, Text, Time};
    buffer.clear();
    let mut written = |when: When| when.write(buffer);
    match (value, part) {
        (Quantity(quantity), ValuePart::Value | ValuePart::Simple | ValuePart::Amount) => number(quantity.amount),
        (Quantity(quantity), ValuePart::Lower) => number(quantity.lower),
        (Quantity(quantity), ValuePart::Upper) => number(quantity.upper),
        (Quantity(quantity), ValuePart::Si) => {
            number(quantity.normalised).or(number(quantity.amount).filter(|_| quantity.unit == Some(UNITLESS)))
        }
        (Time(time), ValuePart::Value | ValuePart::Gregorian) if !time.has_precision() => {
            Some(Value::Literal(time.literal))
        }
        (Time(time), ValuePart::Value | ValuePart::Simple | ValuePart::Gregorian) => {
            written(if part == ValuePart::Gregorian { When::On(time.gregorian()) } else { time.stated() });
            Some(Value::Date(buffer))
        }
        (Time(time), ValuePart::Year) => match time.stated() {
            When::On(date) => integer(date.year, buffer),
            When::Between(..) => None,
        },
        // A date that XML Schema cannot express is written as text.
        (Text(text), ValuePart::Year) => integer(Date::parse(text)?.year, buffer),
        (Time(time), ValuePart::Precision) => integer(time.precision?.into(), buffer),
        (Time(_) | Quantity(_), ValuePart::Raw) => value.literal().map(Value::Literal),
        (DataValue::Coordinate(coordinate), ValuePart::Precision) => number(coordinate.precision),
        (
            DataValue::Coordinate(Coordinate { literal, globe: Some(EARTH), .. }),
            ValuePart::Latitude | ValuePart::Longitude,
        ) => {
            let point = Point::parse(literal)?;
            number(if part == ValuePart::Latitude { point.latitude } else { point.longitude })
        }
        (DataValue::Coordinate(Coordinate { literal, globe: Some(EARTH), .. }), ValuePart::Distance(place)) => {
            let metres = (Point::parse(literal)?.kilometres_from(place.degrees())? * 1000.0).round() as u64;
            Decimal { negative: false, digits: metres, scale: 3 }.write_text(buffer);
            number(buffer)
        }
        (Monolingual { language, .. }, ValuePart::Language) => Some(Value::Text(language)),
        (_, ValuePart::Value | ValuePart::Simple | ValuePart::Raw) => value.literal().map(Value::Text),
        _ => None,
    }
}

#[inline]
fn number(text: &str) -> Option<Value<&str>> {
    Number::parse(text).map(|_| Value::Number(text.strip_prefix('+').unwrap_or(text)))
}

fn integer(number: i64, buffer: &mut String) -> Option<Value<&str>> {
    buffer.push_str(itoa::Buffer::new().format(number));
    Some(Value::Number(buffer))
}

/// The main values or the values of one qualifier, whichever the reading takes.
#[inline]
pub fn side<'a>(facts: &'a Facts, reading: &Reading) -> &'a [DataValue<Span>] {
    &reading.qualifier.map_or(&facts.values, |index| &facts.qualifiers[index]).members
}
