//! The triples of a data value: its simple form as an IRI or literal, and its value node.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use wikimill_model::Vocab::{self, *};
use wikimill_model::title::URL_ESCAPED;
use wikimill_model::{Term, TermId};

use super::entity::Mapper;
use super::value::{Coordinate, NO_UNIT, PhpFloat, Quantity, Value, write_point};

const FILE_NAME_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[inline]
pub(super) fn is_escaped_in_url(byte: u8) -> bool {
    matches!(byte, b' ' | b'"' | b'<' | b'>' | b'\\' | b'`' | b'^' | b'|' | b'{' | b'}')
}

impl Mapper<'_, '_> {
    pub(super) fn simple_value(&mut self, value: &Value) -> TermId {
        let (text, graph) = (&mut self.cache.text, &mut *self.graph);
        text.clear();
        match value {
            Value::Term(term) => return graph.intern(*term),
            Value::Bare(literal, datatype) => return graph.intern(Term::typed(literal, datatype.iri())),
            Value::Quantity(quantity) => return graph.intern(Term::typed(&quantity.amount, XsdDecimal.iri())),
            Value::Time(time) if time.write_xsd(text) => return graph.intern(Term::typed(text, XsdDateTime.iri())),
            Value::Time(time) => {
                time.write_stored(text);
                return graph.intern(Term::Text(text));
            }
            Value::Coordinate(Coordinate { latitude, longitude, globe, .. }) => {
                write_point(globe, longitude, latitude, text);
                return graph.intern(Term::typed(text, WktLiteral.iri()));
            }
            Value::Url(url) => {
                let mut rest = *url;
                while let Some(at) = rest.bytes().position(is_escaped_in_url) {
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
    /// coordinates have a node. `simple` is the result of [`Self::simple_value`]. Returns the node.
    pub(super) fn value_node(
        &mut self,
        subject: TermId,
        predicate: TermId,
        value: &Value,
        simple: TermId,
    ) -> Option<TermId> {
        let names = &mut self.cache.names;
        let hash = match value {
            Value::Time(time) => names.time(time),
            Value::Quantity(quantity) => names.quantity(quantity),
            Value::Coordinate(coordinate) => names.coordinate(coordinate),
            _ => return None,
        };
        let node = self.graph.intern(Term::Value(hash));
        self.graph.push(subject, predicate, node);
        if !self.cache.is_new(&hash) {
            return Some(node);
        }
        match value {
            Value::Time(time) => {
                self.add(node, Type, TimeValueNode);
                self.add_id(node, TimeValue, simple);
                self.integer(node, TimePrecision, time.precision);
                self.integer(node, TimeTimezone, time.timezone);
                self.iri(node, TimeCalendarModel, time.calendar);
            }
            Value::Quantity(Quantity { bounds, unit, .. }) => {
                self.add(node, Type, QuantityValueNode);
                self.add_id(node, QuantityAmount, simple);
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
        Some(node)
    }

    fn iri(&mut self, subject: TermId, predicate: Vocab, iri: &str) {
        let object = self.graph.iri(iri);
        self.add_id(subject, predicate, object);
    }
}
