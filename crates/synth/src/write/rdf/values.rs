//! Snaks, and the value nodes that they point to.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use wikimill_model::title::URL_ESCAPED;
use wikimill_model::value::calendar::days_in_month;

use super::{RdfWriter, date_time};
use crate::entity::{Coordinate, Datatype, Decimal, Entity, Guid, Id, Quantity, Snak, Time, Value};
use crate::world::items::{EARTH, standard_unit};
use crate::write::escape::{Escapes, escape};
use crate::write::names::Md5Hash;
use crate::write::scalars::Push;
use crate::write::terms::*;
use crate::write::triples::Triples;

const FILE_NAME_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const NO_UNIT: u32 = 199;
const ARCSECOND: &str = "0.00027777777777778";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SnakRole {
    Truthy,
    Main,
    Qualifier,
    Reference,
}

#[derive(Clone, Copy)]
pub struct Node {
    name: Md5Hash,
    value: Value,
    /// A quantity in standard units.
    normalised: Option<(Md5Hash, Quantity)>,
}

/// The first eight bytes of a node's name, which are enough to identify it.
pub fn key<const N: usize>(name: &[u8; N]) -> u64 {
    name[..8].iter().fold(0, |key, &byte| key << 8 | u64::from(byte))
}

/// A time as RDF writes it.
struct SimpleTime(Time);

impl Spell for SimpleTime {
    fn spell<const TURTLE: bool>(self, out: &mut Vec<u8>) {
        let Self(time) = self;
        if time.year == 0 {
            // Wikibase cannot convert it, and leaves it as an untyped string.
            out.str("\"").stored_time(time).str("\"");
            return;
        }
        // 1 BCE is year 0, an unknown month or day is 1, and a day that the month lacks is its last.
        let (year, month) = (time.year + i64::from(time.year < 0 && time.precision() >= 9), time.month.max(1));
        let day = time.day.clamp(1, days_in_month(year, month as u8).into());
        date_time(Time { year, month, day }, 0).spell::<TURTLE>(out);
    }
}

fn simple_amount(amount: Decimal) -> impl Spell {
    Typed(With(move |out| out.amount(amount)), XSD, "decimal")
}

fn item_in_full(number: u32) -> impl Spell {
    Iri(With(move |out| out.item_iri(number)))
}

fn encoded_iri(prefix: &str, text: &str, escaped: &'static AsciiSet) -> impl Spell {
    Iri(With(move |out| utf8_percent_encode(text, escaped).fold(out.str(prefix), |out, piece| out.str(piece))))
}

impl<const TURTLE: bool> RdfWriter<'_, TURTLE> {
    /// Writes the triples of a snak about the current subject. The label of an unknown value is made from `statement`.
    pub(super) fn snak(&mut self, entity: &Entity, snak: Snak, role: SnakRole, statement: Option<(Id, Guid)>) {
        let (simple, full, normalised) = match role {
            SnakRole::Truthy => (WDT, None, WDTN),
            SnakRole::Main => (PS, Some(PSV), PSN),
            SnakRole::Qualifier => (PQ, Some(PQV), PQN),
            SnakRole::Reference => (PR, Some(PRV), PRN),
        };
        let id = Id::Property(snak.property);
        let (predicate, out) = ((simple, id), &mut self.out);
        match snak.value {
            Value::Item(number) => out.say(predicate, (WD, Id::Item(number))),
            Value::Lexeme(number) => out.say(predicate, (WD, Id::Lexeme(number))),
            Value::Text(text) => {
                let (text, property) = (entity.str(text), self.world.properties.get(snak.property));
                match (property.datatype, &property.uri_prefix) {
                    (Datatype::Url, _) => {
                        // Only the full N-Triples dump escapes within IRIs.
                        let escapes = if TURTLE || self.truthy { Escapes::Turtle } else { Escapes::NTriples };
                        let url = With(|out| {
                            escape(text, escapes, out);
                            out
                        });
                        out.say(predicate, Iri(url))
                    }
                    (Datatype::Media, _) => {
                        let commons = "http://commons.wikimedia.org/wiki/Special:FilePath/";
                        out.say(predicate, encoded_iri(commons, text, FILE_NAME_ESCAPED))
                    }
                    (_, Some(prefix)) => out
                        .say(predicate, Literal(text, ""))
                        .say((normalised, id), encoded_iri(prefix, text, URL_ESCAPED)),
                    (_, None) => out.say(predicate, Literal(text, "")),
                }
            }
            Value::Monolingual(term) => out.say(predicate, Literal(entity.str(term.text), term.language)),
            Value::Time(time) => out.say(predicate, SimpleTime(time)),
            Value::Quantity(quantity) => out.say(predicate, simple_amount(quantity.amount)),
            Value::Coordinate(Coordinate { latitude, longitude, globe, .. }) => {
                let point = With(|out| {
                    if globe != EARTH {
                        out.str("<").item_iri(globe).str("> ");
                    }
                    out.str("Point(").decimal(longitude).str(" ").decimal(latitude).str(")")
                });
                out.say(predicate, Typed(point, GEO, "wktLiteral"))
            }
            Value::Unknown => {
                let (entity, guid) = statement.expect("references have no unknown values");
                out.say(predicate, Blank(self.namer.unknown_value(entity, guid, simple.iri, snak.property)))
            }
            Value::Absent => out.say(Type, (WDNO, id)),
        };
        if let Some(full) = full
            && let Some(node) = self.mention(snak.value)
        {
            self.out.say((full, id), (WDV, node.name));
            if let Some((name, _)) = node.normalised {
                self.out.say((normalised, id), (WDV, name));
            }
        }
    }

    /// The value's node if it has one, which [`Self::value_nodes`] will describe.
    pub(super) fn mention(&mut self, value: Value) -> Option<Node> {
        let (name, normalised) = match value {
            Value::Time(time) => (self.namer.time(time), None),
            Value::Coordinate(point) => (self.namer.coordinate(point), None),
            Value::Quantity(quantity) => {
                let normalised = quantity.unit.and_then(standard_unit).map(|(unit, factor)| {
                    let standard = quantity.converted(unit, factor);
                    (self.namer.quantity(standard), standard)
                });
                (self.namer.quantity(quantity), normalised)
            }
            _ => return None,
        };
        self.nodes.push(Node { name, value, normalised });
        self.nodes.last().copied()
    }

    pub(super) fn value_nodes(&mut self) {
        self.nodes.sort_by_key(|node| match node.value {
            Value::Coordinate(_) => 0,
            Value::Quantity(_) => 1,
            _ => 2,
        });
        for &Node { name, value, normalised } in &self.nodes {
            self.out.once_per_batch(key(&name), |out| {
                describe(out.about((WDV, name)), value);
                if normalised.is_some_and(|(standard, _)| standard == name) {
                    out.say((WIKIBASE, "quantityNormalized"), (WDV, name));
                }
            });
            if let Some((standard, quantity)) = normalised {
                self.out.once_per_batch(key(&standard), |out| {
                    describe(out.about((WDV, standard)), Value::Quantity(quantity));
                    out.say((WIKIBASE, "quantityNormalized"), (WDV, standard));
                    out.about((WDV, name)).say((WIKIBASE, "quantityNormalized"), (WDV, standard));
                });
            }
        }
    }
}

fn describe<const TURTLE: bool>(out: &mut Triples<TURTLE>, value: Value) {
    let double = |angle: Decimal| Typed(With(move |out| out.decimal(angle)), XSD, "double");
    match value {
        Value::Time(time) => out
            .say(Type, (WIKIBASE, "TimeValue"))
            .say((WIKIBASE, "timeValue"), SimpleTime(time))
            .say((WIKIBASE, "timePrecision"), integer(time.precision()))
            .say((WIKIBASE, "timeTimezone"), integer(0))
            .say((WIKIBASE, "timeCalendarModel"), item_in_full(time.calendar())),
        Value::Quantity(quantity) => {
            out.say(Type, (WIKIBASE, "QuantityValue"))
                .say((WIKIBASE, "quantityAmount"), simple_amount(quantity.amount));
            if let Some([upper, lower]) = quantity.bounds() {
                out.say((WIKIBASE, "quantityUpperBound"), simple_amount(upper));
                out.say((WIKIBASE, "quantityLowerBound"), simple_amount(lower));
            }
            out.say((WIKIBASE, "quantityUnit"), item_in_full(quantity.unit.unwrap_or(NO_UNIT)))
        }
        Value::Coordinate(point) => {
            out.say(Type, (WIKIBASE, "GlobecoordinateValue"));
            if point.precision.is_none() {
                out.say(Type, (WIKIBASE, "GeoAutoPrecision"));
            }
            out.say((WIKIBASE, "geoLatitude"), double(point.latitude))
                .say((WIKIBASE, "geoLongitude"), double(point.longitude))
                .say((WIKIBASE, "geoPrecision"), Typed(point.precision.unwrap_or(ARCSECOND), XSD, "double"))
                .say((WIKIBASE, "geoGlobe"), item_in_full(point.globe))
        }
        _ => unreachable!("no other value has a node"),
    };
}
