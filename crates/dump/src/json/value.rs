//! Data values: their simple form as an IRI or literal, and their value nodes.

use std::borrow::Cow;
use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use wikimill_model::Vocab::{self, *};
use wikimill_model::title::URL_ESCAPED;
use wikimill_model::{EntityId, Term, TermId};

use super::entity::{Mapper, entity_id, tagged};
use super::tape::Json;
use super::time::Time;
use crate::lexical::Reason;

/// The default globe and unit. Every Wikibase uses Wikidata's items for these.
const EARTH: &str = "http://www.wikidata.org/entity/Q2";
const NO_UNIT: &str = "http://www.wikidata.org/entity/Q199";
const FILE_NAME_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) enum Value<'j> {
    Term(Term<'j>),
    Url(&'j str),
    CommonsFile(&'j str),
    CommonsData(&'j str),
    Time(Time<'j>),
    Quantity(Quantity<'j>),
    Coordinate(Coordinate<'j>),
}

pub(super) struct Quantity<'j> {
    pub amount: Cow<'j, str>,
    /// Upper, then lower.
    pub bounds: Option<[Cow<'j, str>; 2]>,
    pub unit: &'j str,
}

pub(super) struct Coordinate<'j> {
    pub latitude: PhpFloat,
    pub longitude: PhpFloat,
    pub precision: Option<PhpFloat>,
    pub globe: &'j str,
}

/// Displays as PHP does: 14 significant digits, and exponents such as `1.0E-5`.
#[derive(Clone, Copy)]
pub(super) struct PhpFloat(f64);

impl fmt::Display for PhpFloat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scientific = format!("{:.13e}", self.0);
        let (digits, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        match exponent.parse().map_err(|_| fmt::Error)? {
            -4..14 => write!(formatter, "{}", scientific.parse::<f64>().map_err(|_| fmt::Error)?),
            exponent => write!(
                formatter,
                "{}E{exponent:+}",
                &digits[..digits.trim_end_matches('0').len().max(digits.len() - 12)]
            ),
        }
    }
}

impl<'j> Value<'j> {
    /// Parses a `datavalue`. If the datatype is missing, as for a deleted property, the value's own type decides.
    #[inline]
    pub fn parse(json: Json<'j>, datatype: Option<&str>) -> Result<Self, Reason> {
        let [value, kind] = json.pick(["value", "type"]);
        Ok(match kind.text().ok_or("no datavalue with a type")? {
            "wikibase-entityid" => Self::Term(Term::Entity(entity(value).ok_or("no valid entity id")?)),
            "string" => {
                let text = value.text().ok_or("a string value that is no string")?;
                let trimmed = || text.trim_matches([' ', '\t', '\n', '\r', '\0', '\x0b']);
                match datatype {
                    Some("external-id") => Self::Term(Term::Text(trimmed())),
                    Some("url") => Self::Url(trimmed()),
                    Some("commonsMedia") => Self::CommonsFile(text),
                    Some("geo-shape" | "tabular-data") => Self::CommonsData(text),
                    _ => Self::Term(Term::Text(text)),
                }
            }
            "monolingualtext" => Self::Term(tagged(value.get("text"), value.get("language").text())?),
            "time" => Self::Time(Time::parse(value)?),
            "quantity" => {
                let [amount, unit, upper, lower] = value.pick(["amount", "unit", "upperBound", "lowerBound"]);
                let bounds =
                    if upper.exists() || lower.exists() { Some([decimal(upper)?, decimal(lower)?]) } else { None };
                Self::Quantity(Quantity { amount: decimal(amount)?, bounds, unit: unit.text().unwrap_or("1") })
            }
            "globecoordinate" => {
                let [latitude, longitude, precision, globe] =
                    value.pick(["latitude", "longitude", "precision", "globe"]);
                let degrees = |json: Json| json.float().map(PhpFloat).ok_or("a coordinate that is no number");
                Self::Coordinate(Coordinate {
                    latitude: degrees(latitude)?,
                    longitude: degrees(longitude)?,
                    precision: precision.exists().then(|| degrees(precision)).transpose()?,
                    globe: globe.text().unwrap_or(EARTH),
                })
            }
            _ => return Err("a value of an unknown type"),
        })
    }
}

/// Parses an entity value. Old dumps have no `id`, only a type and a number.
#[inline]
fn entity(value: Json) -> Option<EntityId> {
    let [id, kind, number] = value.pick(["id", "entity-type", "numeric-id"]);
    if id.exists() {
        return entity_id(id);
    }
    let number = u32::try_from(number.integer()?).ok().filter(|&number| number > 0)?;
    match kind.text()? {
        "item" => Some(EntityId::item(number)),
        "property" => Some(EntityId::property(number)),
        "lexeme" => EntityId::parse(format!("L{number}").as_bytes()),
        _ => None,
    }
}

/// Parses an amount, and adds the `+` that Wikibase stores if the sign is missing.
fn decimal(json: Json<'_>) -> Result<Cow<'_, str>, Reason> {
    const BAD: Reason = "an amount that is not like \"+12.5\"";
    let text = json.text().ok_or(BAD)?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.splitn(2, '.').all(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(BAD);
    }
    Ok(if unsigned.len() < text.len() { text.into() } else { format!("+{text}").into() })
}

impl Mapper<'_, '_> {
    pub(super) fn simple_value(&mut self, value: &Value) -> TermId {
        let (text, graph) = (&mut self.memory.text, &mut *self.graph);
        text.clear();
        match value {
            Value::Term(term) => return graph.intern(*term),
            Value::Quantity(quantity) => return graph.intern(Term::typed(&quantity.amount, XsdDecimal.iri())),
            Value::Time(time) if time.write_xsd(text) => return graph.intern(Term::typed(text, XsdDateTime.iri())),
            Value::Time(time) => {
                time.write_stored(text);
                return graph.intern(Term::Text(text));
            }
            Value::Coordinate(Coordinate { latitude, longitude, globe, .. }) => {
                if *globe != EARTH {
                    text.extend(["<", globe, "> "]);
                }
                let _ = write!(text, "Point({longitude} {latitude})");
                return graph.intern(Term::typed(text, WktLiteral.iri()));
            }
            Value::Url(url) => {
                let mut rest = *url;
                while let Some(at) = rest.bytes().position(|byte| b" \"<>\\`^|{}".contains(&byte)) {
                    let _ = write!(text, "{}%{:02X}", &rest[..at], rest.as_bytes()[at]);
                    rest = &rest[at + 1..];
                }
                text.push_str(rest);
            }
            Value::CommonsFile(name) => {
                text.push_str("http://commons.wikimedia.org/wiki/Special:FilePath/");
                text.extend(utf8_percent_encode(name, FILE_NAME_ESCAPED));
            }
            Value::CommonsData(title) => {
                text.push_str("http://commons.wikimedia.org/data/main/");
                text.extend(
                    utf8_percent_encode(title, URL_ESCAPED).map(|piece| if piece == "%20" { "+" } else { piece }),
                );
            }
        }
        graph.iri(text)
    }

    /// Adds the triple from `subject` to the value's node, and the node's own triples. Only times, quantities and
    /// coordinates have a node. `simple` is the result of [`Self::simple_value`].
    pub(super) fn value_node(&mut self, subject: TermId, predicate: TermId, value: &Value, simple: TermId) {
        let names = &mut self.memory.names;
        let hash = match value {
            Value::Time(time) => names.time(time),
            Value::Quantity(quantity) => names.quantity(quantity),
            Value::Coordinate(coordinate) => names.coordinate(coordinate),
            _ => return,
        };
        let node = self.graph.intern(Term::Value(hash));
        self.graph.push(subject, predicate, node);
        if !self.memory.is_new(&hash) {
            return;
        }
        match value {
            Value::Time(time) => {
                self.add(node, Type, TimeValueNode);
                self.link(node, TimeValue, simple);
                self.integer(node, TimePrecision, time.precision);
                self.integer(node, TimeTimezone, time.timezone);
                self.iri(node, TimeCalendarModel, time.calendar);
            }
            Value::Quantity(Quantity { bounds, unit, .. }) => {
                self.add(node, Type, QuantityValueNode);
                self.link(node, QuantityAmount, simple);
                for (predicate, bound) in
                    [QuantityUpperBound, QuantityLowerBound].into_iter().zip(bounds.iter().flatten())
                {
                    self.add(node, predicate, Term::typed(bound, XsdDecimal.iri()));
                }
                self.iri(node, QuantityUnit, if *unit == "1" { NO_UNIT } else { unit });
            }
            Value::Coordinate(Coordinate { latitude, longitude, precision, globe }) => {
                self.add(node, Type, GlobecoordinateValueNode);
                if precision.is_none() {
                    self.add(node, Type, GeoAutoPrecision);
                }
                let precision = precision.unwrap_or(PhpFloat(1.0 / 3600.0));
                for (predicate, degrees) in
                    [(GeoLatitude, *latitude), (GeoLongitude, *longitude), (GeoPrecision, precision)]
                {
                    self.add(node, predicate, Term::typed(&degrees.to_string(), XsdDouble.iri()));
                }
                self.iri(node, GeoGlobe, globe);
            }
            _ => {}
        }
    }

    fn iri(&mut self, subject: TermId, predicate: Vocab, iri: &str) {
        let object = self.graph.iri(iri);
        self.link(subject, predicate, object);
    }
}
