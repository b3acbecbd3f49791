//! Whether one value passes a check.

use std::cmp::Ordering;

use wikimill_model::value::{DataValue, Date, Number, When};
use wikimill_model::{EntityId, EntityKind, Rank};
use wikimill_store::Store;

use crate::articles::key::capitalised;
use crate::error::{Error, Expected, Result};
use crate::syntax::{Check, EntityField, Operand, Operator, Path, Step, ValuePart};
use crate::value::{Type, Value};

pub enum Test {
    /// Any statement passes, even one of "no value". It is the test of a path that ends in a filter.
    Statement,
    Present,
    Unknown,
    NoValue,
    Compare(Comparison),
    /// A time such as `2026-01-05T12:00:00Z` is cut to the length of each operand, and compared as text.
    Timestamp(Operator, Vec<String>),
}

/// The operands, read in every way that they can be, and sorted.
pub struct Comparison {
    pub operator: Operator,
    pub entities: Vec<EntityId>,
    texts: Vec<String>,
    numbers: Vec<String>,
    dates: Vec<When>,
    /// The path gives dates. One that XML Schema cannot express, as in year 0, is stored as text.
    is_of_dates: bool,
}

impl Test {
    pub fn new(store: &Store, path: &Path, check: &Check, value_type: Type) -> Result<Self> {
        let ends_in_filter = path.last_step().property().is_some_and(|property| property.filter.is_some());
        Ok(match check {
            Check::Present if ends_in_filter && path.last_step().view() == Some(Default::default()) => Self::Statement,
            Check::Present => Self::Present,
            Check::Unknown => Self::Unknown,
            Check::NoValue => Self::NoValue,
            Check::Class(_) => unreachable!("a class is planned as a path"),
            Check::Compare(operator, operands) if *path.last_step() == Step::Field(EntityField::Modified) => {
                Self::Timestamp(*operator, operands.iter().map(timestamp).collect::<Result<_>>()?)
            }
            Check::Compare(operator, operands) => {
                operands.iter().try_for_each(|operand| check_operand(operand, path, value_type))?;
                Self::Compare(Comparison::new(store, *operator, operands, spelling_in(path), value_type)?)
            }
        })
    }

    pub fn compares(&self) -> bool {
        matches!(self, Self::Compare(_))
    }

    pub fn passes_count(&self, count: usize) -> bool {
        self.passes(DataValue::Text(""), ValuePart::Value, Some(Value::Number(itoa::Buffer::new().format(count))))
    }

    /// `shown` is the part of `value` that the path asks for, if it has that part.
    #[inline]
    pub fn passes(&self, value: DataValue<&str>, part: ValuePart, shown: Option<Value<&str>>) -> bool {
        match (self, value) {
            (Self::Statement, _) | (Self::Unknown, DataValue::Unknown) | (Self::NoValue, DataValue::NoValue) => true,
            (Self::Unknown | Self::NoValue, _) => false,
            (Self::Present, DataValue::Unknown)
                if matches!(part, ValuePart::Value | ValuePart::Raw | ValuePart::Gregorian) =>
            {
                true
            }
            (Self::Present, _) => shown.is_some(),
            (Self::Timestamp(operator, operands), _) => shown.and_then(Value::text).is_some_and(|time| {
                operands.iter().any(|operand| operator.accepts(time.get(..operand.len()).unwrap_or(time).cmp(operand)))
            }),
            // Equality goes by the date that the table shows, and order by the instant. They differ for a Julian day.
            (Self::Compare(comparison), DataValue::Time(time)) if part == ValuePart::Value => {
                comparison.passes_date(if comparison.operator.is_range() { time.instant() } else { time.stated() })
            }
            (Self::Compare(comparison), _) => shown.is_some_and(|member| comparison.passes(member)),
        }
    }
}

/// How the path's members would spell an operand.
fn spelling_in(path: &Path) -> fn(&str) -> String {
    match path.last_step() {
        _ if path.part() == Some(ValuePart::Rank) => str::to_lowercase,
        // Wikibase's JSON has `external-id` for the ontology's `ExternalId`.
        Step::Field(EntityField::Datatype) => |name| name.split('-').map(|word| capitalised(word, "en")).collect(),
        _ => str::to_owned,
    }
}

fn timestamp(Operand { text, place }: &Operand) -> Result<String> {
    const PATTERN: &str = "0000-00-00T00:00:00Z";
    let fits = |(typed, wanted): (u8, u8)| if wanted == b'0' { typed.is_ascii_digit() } else { typed == wanted };
    if [4, 7, 10, 13, 16, 19, 20].contains(&text.len())
        && text.bytes().zip(PATTERN.bytes()).all(fits)
        && Date::parse(text).is_some()
    {
        return Ok(text.clone());
    }
    Err(place.error("modified is a time in UTC; write one like 2026, 2026-01-05 or 2026-01-05T12:00").into())
}

fn check_operand(Operand { text, place }: &Operand, path: &Path, value_type: Type) -> Result<()> {
    let typed = path.place.text();
    let advice = match value_type {
        Type::Entity if text.parse::<EntityId>().is_err() => {
            let advice = format!("give an id such as Q30, or write {typed}.label={}", place.text());
            let error = place.error(format!("{typed} holds entities; {advice}"));
            return Err(Error::Unanswerable(error.expecting(Expected::Item)));
        }
        Type::Decimal | Type::Integer | Type::Float if Number::parse(text).is_none() => {
            "numbers; write one like 100000, -0.5 or 1e6".to_owned()
        }
        Type::Date if When::parse(text).is_none() => "dates; write one like 1952, 1952-03 or 1952-03-11".to_owned(),
        _ if *path.last_step() == Step::Field(EntityField::Type)
            && EntityKind::ALL.iter().all(|kind| kind.name() != text) =>
        {
            return Err(place
                .error("a type is item, property, lexeme, form or sense; for what an item is, write class Q5")
                .into());
        }
        _ if path.part() == Some(ValuePart::Rank) && Rank::from_name(&text.to_lowercase()).is_none() => {
            return Err(place.error("a rank is preferred, normal or deprecated").into());
        }
        _ => return Ok(()),
    };
    Err(place.unanswerable(format!("{typed} holds {advice}")))
}

impl Comparison {
    fn new(
        store: &Store,
        operator: Operator,
        operands: &[Operand],
        spelled: fn(&str) -> String,
        value_type: Type,
    ) -> Result<Self> {
        let mut texts = Vec::from_iter(operands.iter().map(|operand| spelled(&operand.text)));
        let entities = texts.iter().filter_map(|text| text.parse().ok()).map(|id| store.resolve(id));
        let mut entities = entities.collect::<Result<Vec<_>, _>>()?;
        let mut numbers = Vec::from_iter(texts.iter().filter(|text| Number::parse(text).is_some()).cloned());
        texts.sort_unstable();
        entities.sort_unstable();
        numbers.sort_unstable_by(|a, b| Number::parse(a).cmp(&Number::parse(b)));
        let dates = texts.iter().filter_map(|text| When::parse(text)).collect();
        Ok(Self { operator, entities, texts, numbers, dates, is_of_dates: value_type == Type::Date })
    }

    #[inline]
    fn passes(&self, member: Value<&str>) -> bool {
        let as_number = |text| {
            let number = Number::parse(text).filter(|_| !self.numbers.is_empty())?;
            Some(self.among(&self.numbers, |operand| Some(number).cmp(&Number::parse(operand))))
        };
        let as_date = |text| When::parse(text).map(|when| self.passes_date(when));
        let verdict = match member {
            Value::Entity(id) => Some(self.among(&self.entities, |operand| id.cmp(operand))),
            Value::Number(text) => as_number(text),
            Value::Date(text) => as_date(text),
            Value::Literal(text) => as_number(text).or_else(|| as_date(text)),
            Value::Text(text) if self.is_of_dates && Date::parse_with_clock(text).is_some() => as_date(text),
            Value::Text(text) => Some(self.among(&self.texts, |operand| text.cmp(operand))),
        };
        verdict.unwrap_or(self.operator == Operator::Unequal)
    }

    /// `order` compares the member with an operand. A member of another kind than the operands is only unequal.
    #[inline]
    fn among<T>(&self, sorted: &[T], order: impl Fn(&T) -> Ordering) -> bool {
        match sorted {
            [] => self.operator == Operator::Unequal,
            [only] => self.operator.accepts(order(only)),
            _ => sorted.binary_search_by(|operand| order(operand).reverse()).is_ok(),
        }
    }

    /// A span of years passes only if all of it does.
    fn passes_date(&self, member: When) -> bool {
        let orders = |operand| match member {
            // So that ranges leave no gap and do not overlap, a year or a month lies at its first day.
            When::On(date) => [order_of(if self.operator.is_range() { date.first_day() } else { date }, operand); 2],
            When::Between(..) => [member.first_day(), member.last_day()].map(|day| order_of(day, operand)),
        };
        let passes = |&operand: &When| match (self.operator, orders(operand)) {
            (Operator::Unequal, [first, last]) => first == last && first.is_ne(),
            (operator, ends) => ends.into_iter().all(|order| operator.accepts(order)),
        };
        if self.dates.is_empty() { self.operator == Operator::Unequal } else { self.dates.iter().any(passes) }
    }
}

/// A date within the operand's month, year or span equals it.
fn order_of(date: Date, operand: When) -> Ordering {
    match operand {
        When::On(operand) => date.as_coarse_as(operand).cmp(&operand),
        When::Between(first, last) => date.year.cmp(&date.year.clamp(first, last)),
    }
}
