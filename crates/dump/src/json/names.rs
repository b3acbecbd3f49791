//! The names that Wikibase gives value nodes and blank nodes: hashes of how PHP serialises their content.

use std::fmt::{Display, Write};

use md5::{Digest, Md5};
use sha1::Sha1;
use wikimill_model::{EntityId, Family, Namespaces, php};

use super::tape::Json;
use super::time::Time;
use super::value::{Coordinate, Quantity};

#[derive(Default)]
pub(super) struct NodeNames {
    text: String,
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// A hash for a reference whose JSON has none. Equal references still share a node, but its name is not Wikibase's.
pub(super) fn reference_hash(snaks: Json) -> String {
    let mut text = String::new();
    snaks.write(&mut text);
    hex(&Sha1::digest(text))
}

impl NodeNames {
    pub fn time(&mut self, time: &Time) -> [u8; 16] {
        self.text.clear();
        let numbers = [time.timezone, time.before, time.after, time.precision];
        php::time(&mut self.text, |out| time.write_stored(out), numbers, time.calendar);
        Md5::digest(&self.text).into()
    }

    pub fn quantity(&mut self, Quantity { amount, bounds, unit }: &Quantity) -> [u8; 16] {
        self.text.clear();
        php::quantity(&mut self.text, amount, unit, bounds.as_ref().map(|[upper, lower]| [&**upper, lower]));
        Md5::digest(&self.text).into()
    }

    pub fn coordinate(&mut self, Coordinate { latitude, longitude, precision, globe }: &Coordinate) -> [u8; 16] {
        self.text.clear();
        let precision: &dyn Display = precision.as_ref().map_or(&"", |precision| precision);
        let _ = write!(self.text, "{latitude}|{longitude}|{precision}|{globe}");
        Md5::digest(&self.text).into()
    }

    pub fn unknown_value(
        &mut self,
        parent: &str,
        family: Family,
        property: EntityId,
        namespaces: &Namespaces,
    ) -> String {
        self.text.clear();
        php::snak_without_value(&mut self.text, "Some", property);
        let (base, path, snak) = (&namespaces.base, family.path(), hex(&Sha1::digest(&self.text)));
        hex(&Md5::digest(format!("{parent}-{base}prop/{path}-{base}value/-{snak}")))
    }

    /// The label of the `owl:Restriction` blank node in the definition of a property's "no value" class.
    pub fn restriction(&self, property: EntityId) -> String {
        hex(&Md5::digest(format!("owl:complementOf-wikidata-{property}")))
    }
}
