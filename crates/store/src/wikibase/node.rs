//! References and value nodes. They lie in the order of their hashes, so each is a read of its own, and is cached.

use std::borrow::Cow;
use std::sync::Arc;

use md5::{Digest, Md5};
use wikimill_model::value::calendar::{CONVERTED_YEARS, JULIAN, gregorian_to_julian};
use wikimill_model::value::{Date, UNITLESS};
use wikimill_model::{Term, Vocab, php};
use wikimill_segment::{Dictionary, Pair, Result};

use super::JsonWriter;
use super::cache::{MAX_CACHED_BYTES, Nodes, Reference};
use super::snak::{Role, Source};
use super::value::{Coordinate, Quantity, Time, Value, Window, signed, stamp};
use crate::json::Json;

const YEAR_PRECISION: i64 = 9;
const MONTH_PRECISION: i64 = 10;

fn cached<T>(
    nodes: &Nodes<T>,
    source: Source<'_, '_>,
    name: Term<'_>,
    make: impl FnOnce(&[Pair<'_>], Term<'_>) -> Result<(T, bool)>,
) -> Result<Arc<T>> {
    let read = || {
        let mut spelling = Vec::new();
        make(&source.reader.node(name)?.pairs()?, source.reader.store().dictionary().spell(name, &mut spelling)?)
    };
    match name {
        Term::Stored(id) => nodes.get((source.layer as u64) << 56 | (id.kind as u64) << 54 | id.ordinal, read),
        _ => read().map(|(made, _)| Arc::new(made)),
    }
}

impl<'a, 's> JsonWriter<'a, 's> {
    pub(super) fn reference(&mut self, source: Source<'a, 's>, name: Term<'_>) -> Result<Arc<Reference>> {
        cached(&self.store().json_caches().references[self.options.dialect as usize], source, name, |pairs, name| {
            let mut text = Vec::with_capacity(1024);
            let groups = self.snak_groups(source, pairs, Role::Reference, &mut Json(&mut text))?;
            let (hash, is_small) =
                (if let Term::Reference(hash) = name { Some(hash) } else { None }, text.capacity() <= MAX_CACHED_BYTES);
            Ok((Reference { hash, groups, text }, is_small))
        })
    }

    /// `None` if the store lacks the node, or part of it.
    pub(super) fn value_node(&self, source: Source<'a, 's>, name: Term<'_>) -> Result<Arc<Option<Value<'static>>>> {
        cached(&self.store().json_caches().values, source, name, |pairs, name| {
            let hash = if let Term::Value(hash) = name { Some(hash) } else { None };
            let node = Node { pairs, hash, dictionary: source.reader.store().dictionary() };
            let is_small = pairs.iter().all(|pair| !matches!(pair.1, Term::Typed(text, _) if text.len() > 200));
            Ok((node.value()?, is_small))
        })
    }
}

struct Node<'n> {
    pairs: &'n [Pair<'n>],
    /// Its name: the MD5 of the value as it was entered, by which a guess at that can be checked.
    hash: Option<[u8; 16]>,
    dictionary: &'n Dictionary,
}

impl<'n> Node<'n> {
    fn get(&self, predicate: Vocab) -> Option<Term<'n>> {
        self.pairs.iter().find(|pair| pair.0.vocab() == Some(predicate)).map(|pair| pair.1)
    }

    fn text(&self, predicate: Vocab) -> Option<Cow<'n, str>> {
        self.get(predicate)?.lexical()
    }

    fn number<T: std::str::FromStr>(&self, predicate: Vocab) -> Option<T> {
        self.text(predicate)?.parse().ok()
    }

    fn is_named_after(&self, serialise: impl FnOnce(&mut String)) -> bool {
        let mut text = String::with_capacity(160);
        serialise(&mut text);
        self.hash == Some(Md5::digest(text).into())
    }

    fn value(&self) -> Result<Option<Value<'static>>> {
        let iri = |predicate| -> Result<Option<String>> {
            Ok(self.get(predicate).map(|term| self.dictionary.iri(term)).transpose()?.flatten().map(String::from))
        };
        Ok(if let Some(calendar) = iri(Vocab::TimeCalendarModel)? {
            self.time(calendar).map(Value::Time)
        } else if let Some(unit) = iri(Vocab::QuantityUnit)? {
            self.quantity(unit).map(Value::Quantity)
        } else {
            iri(Vocab::GeoGlobe)?.and_then(|globe| self.coordinate(globe)).map(Value::Coordinate)
        })
    }

    fn quantity(&self, unit: String) -> Option<Quantity> {
        let decimal = |predicate| self.text(predicate).map(|text| signed(&text));
        let bounds = decimal(Vocab::QuantityUpperBound).zip(decimal(Vocab::QuantityLowerBound)).map(Into::into);
        let mut quantity = Quantity { amount: decimal(Vocab::QuantityAmount)?, unit: None, bounds };
        // RDF gives a plain number the unit Q199, which a few quantities also have in JSON.
        let is_plain = unit.parse().ok() == Some(UNITLESS)
            && unit.starts_with(wikimill_model::Namespaces::WIKIDATA)
            && !self.is_named_after(|out| php::quantity(out, &quantity.amount, &unit, quantity.bounds()));
        quantity.unit = Some(if is_plain { "1".into() } else { unit });
        Some(quantity)
    }

    fn coordinate(&self, globe: String) -> Option<Coordinate> {
        let degrees = |predicate| self.number(predicate).filter(|degrees: &f64| degrees.is_finite());
        let is_null = self.pairs.iter().any(|pair| pair.1.vocab() == Some(Vocab::GeoAutoPrecision));
        let precision = Some(degrees(Vocab::GeoPrecision).filter(|_| !is_null));
        Some(Coordinate {
            latitude: degrees(Vocab::GeoLatitude)?,
            longitude: degrees(Vocab::GeoLongitude)?,
            precision,
            globe,
        })
    }

    /// Undoes what RDF does to a date: it moves years BCE, makes a Julian day Gregorian, and resets the month and day
    /// that the precision does not cover.
    fn time(&self, calendar: String) -> Option<Time> {
        let (literal, precision) = (self.text(Vocab::TimeValue)?, self.number(Vocab::TimePrecision)?);
        let timezone = self.number(Vocab::TimeTimezone).unwrap_or(0);
        let window =
            |[before, after]: [i64; 2], calendar| Some(Window { timezone, before, after, precision, calendar });
        // A date that XML Schema cannot express is a plain literal, as it was entered.
        if let Term::Text(entered) = self.get(Vocab::TimeValue)? {
            return Some(Time { stamp: entered.into(), window: window([0, 0], calendar) });
        }
        let (mut date, clock) = Date::parse_with_clock(&literal)?;
        if precision > MONTH_PRECISION && calendar.parse().ok() == Some(JULIAN) && date.month > 0 && date.day > 0 {
            date = Some(gregorian_to_julian(date)).filter(|day| CONVERTED_YEARS.contains(&day.year)).unwrap_or(date);
        }
        date.year -= i64::from(date.year <= 0 && precision >= YEAR_PRECISION);
        let Date { month, day, .. } = date;
        let (likely, months, days) = match precision {
            ..=YEAR_PRECISION => ([(0, 0), (1, 1)], 0..=12, 0..=31),
            MONTH_PRECISION => ([(month, 0), (month, 1)], month..=month, 0..=31),
            _ => ([(month, day), (month, 0)], month * u8::from(month > 1)..=month, 0..=if day > 27 { 31 } else { 0 }),
        };
        let usual = [[0, 0], [0, 1], [1, 1], [1, 0]].into_iter().flat_map(|margins| likely.map(|day| (day, margins)));
        let others = months.flat_map(|month| days.clone().map(move |day| ((month, day), [0, 0])));
        let write = |(month, day), out: &mut String| stamp(Date { month, day, ..date }, clock, out);
        let is_right = |&(day, [before, after]): &((u8, u8), [i64; 2])| {
            self.is_named_after(|out| {
                php::time(out, |out| write(day, out), [timezone, before, after, precision], &calendar)
            })
        };
        let (day, margins) = self.hash.and_then(|_| usual.chain(others).find(is_right)).unwrap_or((likely[0], [0, 0]));
        let mut stamp = String::new();
        write(day, &mut stamp);
        Some(Time { stamp, window: window(margins, calendar) })
    }
}
