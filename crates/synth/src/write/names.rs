//! The hashes that Wikibase names nodes by, so that a reader of the JSON arrives at the names in the RDF.

use md5::{Digest, Md5};
use sha1::Sha1;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use super::scalars::{Push, push_id};
use super::terms::WDV;
use crate::entity::{Coordinate, Decimal, Entity, Guid, Id, Quantity, Snak, Time, Value};
use crate::random::scramble;

pub type Md5Hash = [u8; 16];

/// Buffers for the text that is hashed.
#[derive(Default)]
pub struct Namer {
    inner: Vec<u8>,
    outer: Vec<u8>,
    array: Vec<u8>,
}

/// PHP's serialisation of an object, replacing `out`.
fn wrap(class: &str, body: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.str("C:").number(class.len()).str(":\"").str(class).str("\":").number(body.len()).str(":{");
    out.extend_from_slice(body);
    out.push(b'}');
}

/// PHP's serialisation of the string that `write` appends, replacing `out`.
fn string(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> &mut Vec<u8>) {
    out.clear();
    let length = write(out).len();
    out.str("\";");
    let head = out.len();
    out.str("s:").number(length).str(":\"");
    out.rotate_left(head);
}

impl Namer {
    pub fn time(&mut self, time: Time) -> Md5Hash {
        self.inner.clear();
        self.inner.str("[\"").stored_time(time).str("\",0,0,0,").number(time.precision());
        self.inner.str(r#","http:\/\/www.wikidata.org\/entity\/Q"#).number(time.calendar()).str("\"]");
        wrap("DataValues\\TimeValue", &self.inner, &mut self.outer);
        Md5::digest(&self.outer).into()
    }

    pub fn quantity(&mut self, quantity: Quantity) -> Md5Hash {
        let (opening, class) = match quantity.bounds() {
            Some(_) => ("a:4:{", "DataValues\\QuantityValue"),
            None => ("a:2:{", "DataValues\\UnboundedQuantityValue"),
        };
        self.array.clear();
        self.array.str(opening);
        self.decimal_member("i:0;", quantity.amount);
        string(&mut self.inner, |out| match quantity.unit {
            Some(unit) => out.item_iri(unit),
            None => out.str("1"),
        });
        self.array.str("i:1;").extend_from_slice(&self.inner);
        if let Some([upper, lower]) = quantity.bounds() {
            self.decimal_member("i:2;", upper);
            self.decimal_member("i:3;", lower);
        }
        wrap(class, self.array.str("}"), &mut self.outer);
        Md5::digest(&self.outer).into()
    }

    fn decimal_member(&mut self, key: &str, decimal: Decimal) {
        string(&mut self.inner, |out| out.amount(decimal));
        wrap("DataValues\\DecimalValue", &self.inner, &mut self.outer);
        self.array.str(key).extend_from_slice(&self.outer);
    }

    pub fn coordinate(&mut self, Coordinate { latitude, longitude, precision, globe }: Coordinate) -> Md5Hash {
        self.inner.clear();
        self.inner.decimal(latitude).str("|").decimal(longitude).str("|");
        self.inner.str(precision.unwrap_or_default()).str("|").item_iri(globe);
        Md5::digest(&self.inner).into()
    }

    /// The blank node for an unknown value of a statement, under a predicate in `namespace`.
    pub fn unknown_value(&mut self, entity: Id, guid: Guid, namespace: &str, property: u32) -> Md5Hash {
        self.inner.clear();
        wrap("Wikibase\\DataModel\\Snak\\PropertySomeValueSnak", self.inner.str("P").number(property), &mut self.outer);
        let snak: [u8; 20] = Sha1::digest(&self.outer).into();
        self.inner.clear();
        self.inner.statement_id(entity, "-", guid).str("-").str(namespace).str("-").str(WDV.iri).str("-").hex(&snak);
        Md5::digest(&self.inner).into()
    }
}

/// The blank node that a property's no-value class is the complement of.
pub fn restriction(property: u32) -> Md5Hash {
    Md5::digest(format!("owl:complementOf-wikidata-P{property}")).into()
}

/// A cheap substitute for the SHA-1 of a reference or qualifier. JSON states these hashes, so no reader computes them.
pub fn content_hash(entity: &Entity, snaks: &[Snak]) -> [u8; 20] {
    let (mut state, mut halves) = (0u64, [0u64; 2]);
    let mut add = |number: u64| {
        state = scramble(state.wrapping_add(0x9E37_79B9_7F4A_7C15) ^ number);
        halves = [halves[1].rotate_left(23) ^ number, halves[0].wrapping_add(state)];
    };
    let decimal = |decimal: Decimal| (decimal.digits as u64) << 4 | u64::from(decimal.scale);
    for snak in snaks {
        add(snak.property.into());
        match snak.value {
            Value::Item(number) | Value::Lexeme(number) => add(number.into()),
            Value::Text(text) => add(xxh3_64_with_seed(entity.str(text).as_bytes(), 0)),
            Value::Monolingual(term) => add(xxh3_64_with_seed(entity.str(term.text).as_bytes(), 1)),
            Value::Time(time) => add((time.year as u64) << 16 | u64::from(time.month << 8 | time.day)),
            Value::Quantity(quantity) => add(decimal(quantity.amount) ^ u64::from(quantity.unit.unwrap_or(0)) << 40),
            Value::Coordinate(point) => add(decimal(point.latitude) ^ scramble(decimal(point.longitude))),
            Value::Unknown => add(u64::MAX),
            Value::Absent => add(u64::MAX - 1),
        }
    }
    let mut hash = [0; 20];
    hash[..16].copy_from_slice(&xxh3_128(halves.map(u64::to_le_bytes).as_flattened()).to_le_bytes());
    hash[16..].copy_from_slice(&(state as u32).to_le_bytes());
    hash
}

/// Which of the dump's eight shards an entity is in.
pub fn shard(id: Id, buffer: &mut Vec<u8>) -> u32 {
    buffer.clear();
    push_id(id, buffer);
    u32::from(Sha1::digest(buffer)[3] % 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hex(hash: Md5Hash) -> String {
        String::from_utf8(Vec::new().hex(&hash).clone()).unwrap()
    }

    #[test]
    fn names_are_those_in_wikidata() {
        let mut namer = Namer::default();
        let decimal = |digits, scale| Decimal { digits, scale };
        assert_eq!(hex(namer.time(Time { year: 2019, month: 8, day: 25 })), "eeae7d5bc15572bf0f4e469da5373018");
        let quantity = Quantity { amount: decimal(70, 2), margin: 0, unit: None };
        assert_eq!(hex(namer.quantity(quantity)), "719d2fd113dba51c3e29f85d3851cb4b");
        let (latitude, longitude) = (decimal(27_988_055_555_556, 12), decimal(86_925_277_777_778, 12));
        let everest = Coordinate { latitude, longitude, precision: Some("0.00027777777777778"), globe: 2 };
        assert_eq!(hex(namer.coordinate(everest)), "e89f9f38540f8a5da5a23e7c5206119d");
        assert_eq!(hex(restriction(17)), "67baa1dbbc8d4f6b0b3d4a74a3ee0290");
        assert_eq!([31, 8, 23, 24, 42, 1868].map(|number| shard(Id::Item(number), &mut Vec::new())), [0; 6]);
    }
}
