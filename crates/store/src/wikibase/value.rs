//! A snak's value as Wikibase holds it, with its JSON and the text from which its hash is taken.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::percent_decode_str;
use wikimill_model::php::{self, JsonFloat};
use wikimill_model::value::{Date, Number, Point};
use wikimill_model::{EntityId, EntityKind, Term, Vocab};
use wikimill_segment::{Dictionary, Result};

use crate::json::Json;

const COMMONS_FILE: &str = "http://commons.wikimedia.org/wiki/Special:FilePath/";
const COMMONS_DATA: &str = "http://commons.wikimedia.org/data/main/";
const EARTH: &str = "http://www.wikidata.org/entity/Q2";

/// A part that is `None` in a time, quantity or coordinate is not known, as in a truthy dump.
#[derive(Clone)]
pub enum Value<'v> {
    Entity(EntityId),
    /// How Wikibase hashes an entity schema is not known, so only a JSON input gives its snak a hash.
    Schema {
        id: EntityId,
        hash: Option<&'v str>,
    },
    /// With the datatype that its spelling in RDF shows.
    String(Cow<'v, str>, Option<&'static str>),
    Monolingual {
        text: &'v str,
        language: &'v str,
    },
    Time(Time),
    Quantity(Quantity),
    Coordinate(Coordinate),
}

#[derive(Clone)]
pub struct Time {
    pub stamp: String,
    pub window: Option<Window>,
}

#[derive(Clone)]
pub struct Window {
    pub timezone: i64,
    pub before: i64,
    pub after: i64,
    pub precision: i64,
    pub calendar: String,
}

#[derive(Clone)]
pub struct Quantity {
    pub amount: String,
    pub unit: Option<String>,
    /// Upper, then lower.
    pub bounds: Option<[String; 2]>,
}

impl Quantity {
    pub fn bounds(&self) -> Option<[&str; 2]> {
        self.bounds.as_ref().map(|[upper, lower]| [&**upper, lower])
    }
}

#[derive(Clone)]
pub struct Coordinate {
    pub latitude: f64,
    pub longitude: f64,
    /// `Some(None)` is Wikibase's null.
    pub precision: Option<Option<f64>>,
    pub globe: String,
}

pub fn signed(amount: &str) -> String {
    [if amount.starts_with(['+', '-']) { "" } else { "+" }, amount].concat()
}

/// Appends a date in which year -1 is 1 BCE, and the `clock` that starts with `T`.
pub fn stamp(Date { year, month, day }: Date, clock: &str, out: &mut String) {
    out.push(if year < 0 { '-' } else { '+' });
    Date::year(year.abs()).write(out);
    for number in [month, day] {
        out.extend([b'-', b'0' + number / 10, b'0' + number % 10].map(char::from));
    }
    out.push_str(clock);
}

/// The TeX from which MathML was rendered, in the normal form that the renderer gave it.
fn tex_in(markup: &str) -> Option<String> {
    let annotation = markup.split_once("application/x-tex\">")?.1.split_once("</annotation>")?.0;
    let tex = annotation.strip_prefix("{\\displaystyle ").and_then(|tex| tex.strip_suffix('}')).unwrap_or(annotation);
    Some(html_escape::decode_html_entities(tex).into_owned())
}

impl<'v> Value<'v> {
    /// What the object of a triple says without a value node. `None` is an unknown value.
    #[inline]
    pub fn of_term(term: Term<'v>, datatype: Option<&str>, dictionary: &Dictionary) -> Result<Option<Self>> {
        Ok(Some(match term {
            Term::Entity(id) if datatype != Some("url") => match id.kind() {
                EntityKind::Schema => Self::Schema { id, hash: None },
                _ => Self::Entity(id),
            },
            Term::Text(text) if datatype == Some("time") && Date::parse_with_clock(text).is_some() => {
                Self::Time(Time { stamp: text.into(), window: None })
            }
            Term::Text(text) => Self::String(text.into(), None),
            Term::Tagged(text, language) => Self::Monolingual { text, language },
            _ if let Some(text) = term.lexical() => Self::of_literal(text, term.datatype().and_then(Vocab::from_iri)),
            _ => match dictionary.iri(term)? {
                Some(iri) if !iri.contains("/.well-known/genid/") => Self::of_iri(iri, datatype),
                _ => return Ok(None),
            },
        }))
    }

    fn of_literal(text: Cow<'v, str>, datatype: Option<Vocab>) -> Self {
        let typed = || match datatype? {
            Vocab::XsdDecimal | Vocab::XsdInteger if Number::parse(&text).is_some() => {
                Some(Self::Quantity(Quantity { amount: signed(&text), unit: None, bounds: None }))
            }
            Vocab::XsdDateTime => {
                let ((date, clock), mut spelled) = (Date::parse_with_clock(&text)?, String::new());
                stamp(Date { year: date.year - i64::from(date.year <= 0), ..date }, clock, &mut spelled);
                Some(Self::Time(Time { stamp: spelled, window: None }))
            }
            Vocab::WktLiteral => {
                let [latitude, longitude] = Point::parse(&text)?.degrees()?;
                let globe = text.strip_prefix('<').and_then(|rest| rest.split_once('>')).map_or(EARTH, |parts| parts.0);
                Some(Self::Coordinate(Coordinate { latitude, longitude, precision: None, globe: globe.into() }))
            }
            Vocab::MathMl => Some(Self::String(tex_in(&text)?.into(), Some("math"))),
            _ => None,
        };
        typed().unwrap_or(Self::String(text, None))
    }

    fn of_iri(iri: Cow<'v, str>, datatype: Option<&str>) -> Self {
        let decoded = |name: &str| percent_decode_str(name).decode_utf8_lossy().into_owned().into();
        match (iri.strip_prefix(COMMONS_FILE), iri.strip_prefix(COMMONS_DATA)) {
            _ if datatype == Some("url") => Self::String(iri, None),
            (Some(name), _) => Self::String(decoded(name), Some("commonsMedia")),
            (_, Some(title)) => {
                let datatype = if title.ends_with(".map") { "geo-shape" } else { "tabular-data" };
                Self::String(decoded(&title.replace('+', " ")), Some(datatype))
            }
            _ => Self::String(iri, Some("url")),
        }
    }

    /// The value as a JSON input had it, from the text of its [`Vocab::ExactValue`].
    pub fn as_noted(&self, note: &'v str) -> Option<Self> {
        let mut fields = note.split(' ');
        Some(match self.clone() {
            Self::Schema { id, .. } => Self::Schema { id, hash: Some(note) },
            Self::String(_, datatype) => Self::String(note.into(), datatype),
            Self::Time(Time { window, .. }) => {
                let (stamp, before, after) =
                    (fields.next()?, fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
                Self::Time(Time { stamp: stamp.into(), window: Some(Window { before, after, ..window? }) })
            }
            Self::Coordinate(rounded) => {
                let mut degrees = fields.map_while(|field| field.parse().ok().filter(|it: &f64| it.is_finite()));
                let (latitude, longitude) = (degrees.next()?, degrees.next()?);
                Self::Coordinate(Coordinate { latitude, longitude, precision: Some(degrees.next()), ..rounded })
            }
            _ => return None,
        })
    }

    /// The datatype that the value itself shows. A plain string shows none.
    pub fn datatype(&self) -> Option<&'static str> {
        match self {
            Self::Entity(id) => {
                ["wikibase-item", "wikibase-property", "wikibase-lexeme", "wikibase-form", "wikibase-sense"]
                    .get(id.kind() as usize)
                    .copied()
            }
            Self::Schema { .. } => Some("entity-schema"),
            Self::String(_, datatype) => *datatype,
            Self::Monolingual { .. } => Some("monolingualtext"),
            Self::Time(_) => Some("time"),
            Self::Quantity(_) => Some("quantity"),
            Self::Coordinate(_) => Some("globe-coordinate"),
        }
    }

    pub fn write_datavalue(&self, json: &mut Json<'_>) {
        self.write(true, json.open(b'{').key("value"));
        json.key("type").text(match self {
            Self::Entity(_) | Self::Schema { .. } => "wikibase-entityid",
            Self::String(..) => "string",
            Self::Monolingual { .. } => "monolingualtext",
            Self::Time(_) => "time",
            Self::Quantity(_) => "quantity",
            Self::Coordinate(_) => "globecoordinate",
        });
        json.close(b'}');
    }

    /// The shorter form of the REST routes.
    pub fn write_content(&self, json: &mut Json<'_>) {
        self.write(false, json);
    }

    #[inline]
    fn write(&self, in_full: bool, json: &mut Json<'_>) {
        match self {
            Self::String(text, _) => {
                json.text(text);
                return;
            }
            Self::Entity(id) | Self::Schema { id, .. } if !in_full => {
                json.id(*id);
                return;
            }
            Self::Entity(id) | Self::Schema { id, .. } => {
                json.open(b'{').key("entity-type").text(id.kind().name());
                if matches!(id.kind(), EntityKind::Item | EntityKind::Property | EntityKind::Lexeme) {
                    json.key("numeric-id").number(id.number());
                }
                json.key("id").id(*id);
            }
            Self::Monolingual { text, language } => {
                _ = json.open(b'{').key("text").text(text).key("language").text(language)
            }
            Self::Time(Time { stamp, window }) => {
                json.open(b'{').key("time").text(stamp);
                if let Some(Window { timezone, before, after, precision, calendar }) = window {
                    if in_full {
                        json.key("timezone")
                            .number(*timezone)
                            .key("before")
                            .number(*before)
                            .key("after")
                            .number(*after);
                    }
                    json.key("precision").number(*precision).key("calendarmodel").text(calendar);
                }
            }
            Self::Quantity(Quantity { amount, unit, bounds }) => {
                json.open(b'{').key("amount").text(amount);
                if let Some(unit) = unit {
                    json.key("unit").text(unit);
                }
                if let Some([upper, lower]) = bounds {
                    json.key("upperBound").text(upper).key("lowerBound").text(lower);
                }
            }
            Self::Coordinate(Coordinate { latitude, longitude, precision, globe }) => {
                let float = |degrees: f64| JsonFloat(degrees).to_string();
                json.open(b'{').key("latitude").raw(float(*latitude).as_bytes());
                json.key("longitude").raw(float(*longitude).as_bytes());
                if in_full {
                    json.key("altitude").raw(b"null");
                }
                if let Some(precision) = precision {
                    json.key("precision").raw(precision.map_or("null".into(), float).as_bytes());
                }
                json.key("globe").text(globe);
            }
        }
        json.close(b'}');
    }

    /// Appends what PHP's `serialize` gives. Returns `false` if that is not known.
    pub fn serialise(&self, out: &mut String) -> bool {
        match self {
            Self::Entity(id) if id.kind() != EntityKind::MediaInfo => {
                let class = match id.kind() {
                    EntityKind::Item => "Wikibase\\DataModel\\Entity\\ItemId",
                    EntityKind::Property => "Wikibase\\DataModel\\Entity\\NumericPropertyId",
                    EntityKind::Lexeme => "Wikibase\\Lexeme\\Domain\\Model\\LexemeId",
                    EntityKind::Form => "Wikibase\\Lexeme\\Domain\\Model\\FormId",
                    _ => "Wikibase\\Lexeme\\Domain\\Model\\SenseId",
                };
                php::object(out, "Wikibase\\DataModel\\Entity\\EntityIdValue", |out| {
                    php::object(out, class, |out| id.write_text(out));
                });
            }
            Self::String(text, _) => php::object(out, "DataValues\\StringValue", |out| out.push_str(text)),
            Self::Monolingual { text, language } => php::object(out, "DataValues\\MonolingualTextValue", |out| {
                out.push_str("a:2:{i:0;");
                php::string(out, language);
                out.push_str("i:1;");
                php::string(out, text);
                out.push('}');
            }),
            Self::Time(Time { stamp, window: Some(Window { timezone, before, after, precision, calendar }) }) => {
                php::time(out, |out| out.push_str(stamp), [*timezone, *before, *after, *precision], calendar);
            }
            Self::Quantity(quantity @ Quantity { amount, unit: Some(unit), .. }) => {
                php::quantity(out, amount, unit, quantity.bounds());
            }
            Self::Coordinate(Coordinate { latitude, longitude, precision: Some(precision), globe }) => {
                php::object(out, "DataValues\\Geo\\Values\\GlobeCoordinateValue", |out| {
                    let precision = precision.map_or("null".into(), |degrees| JsonFloat(degrees).to_string());
                    let _ = write!(out, "[{},{},null,{precision},", JsonFloat(*latitude), JsonFloat(*longitude));
                    php::json_iri(out, globe);
                    out.push(']');
                });
            }
            _ => return false,
        }
        true
    }
}
