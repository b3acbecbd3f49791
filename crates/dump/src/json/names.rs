//! The names that Wikibase gives value nodes and blank nodes: hashes of how PHP serialises their content.

use std::fmt::{Display, Write};

use md5::{Digest, Md5};
use sha1::Sha1;
use wikimill_model::{EntityId, Family, Namespaces};

use super::tape::Json;
use super::time::Time;
use super::value::{Coordinate, Quantity};

#[derive(Default)]
pub(super) struct NodeNames {
    body: String,
    outer: String,
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// Writes PHP's serialisation of an object: `C:LENGTH:"CLASS":LENGTH:{BODY}`.
fn write_object(class: &str, body: &str, out: &mut String) {
    let (mut a, mut b) = (itoa::Buffer::new(), itoa::Buffer::new());
    out.extend(["C:", a.format(class.len()), ":\"", class, "\":", b.format(body.len()), ":{", body, "}"]);
}

fn write_string(text: &str, out: &mut String) {
    out.extend(["s:", itoa::Buffer::new().format(text.len()), ":\"", text, "\";"]);
}

/// A hash for a reference whose JSON has none. Equal references still share a node, but its name is not Wikibase's.
pub(super) fn reference_hash(snaks: Json) -> String {
    let mut text = String::new();
    snaks.write(&mut text);
    hex(&Sha1::digest(text))
}

impl NodeNames {
    fn object(&mut self, class: &str) -> [u8; 16] {
        self.outer.clear();
        write_object(class, &self.body, &mut self.outer);
        Md5::digest(&self.outer).into()
    }

    pub fn time(&mut self, time: &Time) -> [u8; 16] {
        self.body.clear();
        self.body.push_str("[\"");
        time.write_stored(&mut self.body);
        self.body.push('"');
        for number in [time.timezone, time.before, time.after, time.precision] {
            self.body.extend([",", itoa::Buffer::new().format(number)]);
        }
        self.body.push_str(",\"");
        for (index, step) in time.calendar.split('/').enumerate() {
            self.body.extend([if index > 0 { "\\/" } else { "" }, step]);
        }
        self.body.push_str("\"]");
        self.object("DataValues\\TimeValue")
    }

    pub fn quantity(&mut self, quantity: &Quantity) -> [u8; 16] {
        let Self { body, outer: inner } = self;
        let mut decimal = |key: &str, text: &str, body: &mut String| {
            inner.clear();
            write_string(text, inner);
            body.push_str(key);
            write_object("DataValues\\DecimalValue", inner, body);
        };
        body.clear();
        decimal(if quantity.bounds.is_some() { "a:4:{i:0;" } else { "a:2:{i:0;" }, &quantity.amount, body);
        body.push_str("i:1;");
        write_string(quantity.unit, body);
        if let Some([upper, lower]) = &quantity.bounds {
            decimal("i:2;", upper, body);
            decimal("i:3;", lower, body);
        }
        body.push('}');
        self.object(if quantity.bounds.is_some() {
            "DataValues\\QuantityValue"
        } else {
            "DataValues\\UnboundedQuantityValue"
        })
    }

    pub fn coordinate(&mut self, Coordinate { latitude, longitude, precision, globe }: &Coordinate) -> [u8; 16] {
        self.body.clear();
        let precision: &dyn Display = precision.as_ref().map_or(&"", |precision| precision);
        let _ = write!(self.body, "{latitude}|{longitude}|{precision}|{globe}");
        Md5::digest(&self.body).into()
    }

    pub fn unknown_value(
        &mut self,
        parent: &str,
        family: Family,
        property: EntityId,
        namespaces: &Namespaces,
    ) -> String {
        self.outer.clear();
        write_object("Wikibase\\DataModel\\Snak\\PropertySomeValueSnak", &property.to_string(), &mut self.outer);
        let (base, path, snak) = (&namespaces.base, family.path(), hex(&Sha1::digest(&self.outer)));
        hex(&Md5::digest(format!("{parent}-{base}prop/{path}-{base}value/-{snak}")))
    }

    /// The label of the `owl:Restriction` blank node in the definition of a property's "no value" class.
    pub fn restriction(&self, property: EntityId) -> String {
        hex(&Md5::digest(format!("owl:complementOf-wikidata-{property}")))
    }
}
