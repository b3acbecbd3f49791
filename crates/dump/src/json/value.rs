//! Parses the data values of snaks.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use wikimill_model::{EntityId, Term, Vocab};

use super::tape::Json;
use super::time::{Time, Timestamp, bare_time};
use crate::lexical::{Reason, language_tag};

/// The default globe and unit. Every Wikibase uses Wikidata's items for these.
const EARTH: &str = "http://www.wikidata.org/entity/Q2";
pub(super) const NO_UNIT: &str = "http://www.wikidata.org/entity/Q199";

pub(super) enum Value<'j> {
    Term(Term<'j>),
    Url(&'j str),
    CommonsFile(&'j str),
    CommonsData(&'j str),
    Time(Time<'j>),
    Quantity(Quantity<'j>),
    Coordinate(Coordinate<'j>),
    /// The literal and datatype of a time, quantity or coordinate that lacks what its value node would hold, as in the
    /// JSON of a truthy dump. It gets no node, so that nothing is made up.
    Bare(String, Vocab),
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
pub(super) struct PhpFloat(pub f64);

impl Display for PhpFloat {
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

impl PhpFloat {
    /// As it displays, unless that loses digits.
    fn unrounded(self) -> String {
        Some(self.to_string()).filter(|text| text.parse() == Ok(self.0)).unwrap_or_else(|| self.0.to_string())
    }
}

pub(super) fn write_point(globe: &str, longitude: impl Display, latitude: impl Display, out: &mut String) {
    if globe != EARTH {
        out.extend(["<", globe, "> "]);
    }
    let _ = write!(out, "Point({longitude} {latitude})");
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
            "time" => match Time::parse(value)? {
                Timestamp::Full(time) => Self::Time(time),
                Timestamp::Bare(stamp) => {
                    bare_time(stamp)?.map_or(Self::Term(Term::Text(stamp)), |text| Self::Bare(text, Vocab::XsdDateTime))
                }
            },
            "quantity" => {
                let [amount, unit, upper, lower] = value.pick(["amount", "unit", "upperBound", "lowerBound"]);
                let bounds =
                    if upper.exists() || lower.exists() { Some([decimal(upper)?, decimal(lower)?]) } else { None };
                if !unit.exists() && bounds.is_none() {
                    return Ok(Self::Bare(decimal(amount)?.into(), Vocab::XsdDecimal));
                }
                Self::Quantity(Quantity { amount: decimal(amount)?, bounds, unit: unit.text().unwrap_or("1") })
            }
            "globecoordinate" => {
                let [latitude, longitude, precision, globe] =
                    value.pick(["latitude", "longitude", "precision", "globe"]);
                let degrees = |json: Json| json.float().map(PhpFloat).ok_or("a coordinate that is no number");
                let (latitude, longitude, globe) =
                    (degrees(latitude)?, degrees(longitude)?, globe.text().unwrap_or(EARTH));
                // Wikibase itself writes null for a precision that was not given.
                if !precision.exists() && !precision.is_null() {
                    let mut point = String::new();
                    write_point(globe, longitude.unrounded(), latitude.unrounded(), &mut point);
                    return Ok(Self::Bare(point, Vocab::WktLiteral));
                }
                let precision = precision.exists().then(|| degrees(precision)).transpose()?;
                Self::Coordinate(Coordinate { latitude, longitude, precision, globe })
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

pub(super) fn entity_id(json: Json) -> Option<EntityId> {
    EntityId::parse_ignoring_case(json.text()?.as_bytes())
}

pub(super) fn tagged<'j>(text: Json<'j>, language: Option<&'j str>) -> Result<Term<'j>, Reason> {
    let Some(Ok((tag, ""))) = language.map(|tag| language_tag(tag, false)) else {
        return Err("no valid language code");
    };
    Ok(Term::Tagged(text.text().ok_or("no text")?, tag))
}
