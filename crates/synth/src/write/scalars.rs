//! Numbers, ids, dates and hashes as text.

use crate::entity::{Decimal, Guid, Id, Time};

pub const ENTITY: &str = "http://www.wikidata.org/entity/";

/// Appending to a buffer, in a chain.
pub trait Push {
    fn str(&mut self, text: &str) -> &mut Self;
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self;
    fn padded(&mut self, number: u64, width: u32) -> &mut Self;
    fn hex<const N: usize>(&mut self, bytes: &[u8; N]) -> &mut Self;
    fn decimal(&mut self, decimal: Decimal) -> &mut Self;
    /// With a sign even if it is positive.
    fn amount(&mut self, decimal: Decimal) -> &mut Self;
    fn item_iri(&mut self, number: u32) -> &mut Self;
    fn timestamp(&mut self, date: Time, second_of_day: u32) -> &mut Self;
    /// As JSON has it: signed, and with zeros for what is unknown.
    fn stored_time(&mut self, time: Time) -> &mut Self;
    fn statement_id(&mut self, entity: Id, separator: &str, guid: Guid) -> &mut Self;
}

impl Push for Vec<u8> {
    #[inline(always)]
    fn str(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.str(itoa::Buffer::new().format(number))
    }

    fn padded(&mut self, number: u64, width: u32) -> &mut Self {
        (number.max(1).ilog10() + 1..width).for_each(|_| self.push(b'0'));
        self.number(number)
    }

    #[inline]
    fn hex<const N: usize>(&mut self, bytes: &[u8; N]) -> &mut Self {
        self.extend_from_slice(hex_digits(bytes, b'a').as_flattened());
        self
    }

    fn decimal(&mut self, Decimal { digits, scale }: Decimal) -> &mut Self {
        let (size, one) = (digits.unsigned_abs(), 10u64.pow(scale));
        self.str(if digits < 0 { "-" } else { "" }).number(size / one);
        if scale > 0 { self.str(".").padded(size % one, scale) } else { self }
    }

    fn amount(&mut self, decimal: Decimal) -> &mut Self {
        self.str(if decimal.digits < 0 { "" } else { "+" }).decimal(decimal)
    }

    fn item_iri(&mut self, number: u32) -> &mut Self {
        self.str(ENTITY).str("Q").number(number)
    }

    fn timestamp(&mut self, Time { year, month, day }: Time, second: u32) -> &mut Self {
        self.str(if year < 0 { "-" } else { "" }).padded(year.unsigned_abs(), 4);
        for (before, part) in
            [(b'-', month), (b'-', day), (b'T', second / 3600), (b':', second / 60 % 60), (b':', second % 60)]
        {
            self.extend_from_slice(&[before, b'0' + (part / 10) as u8, b'0' + (part % 10) as u8]);
        }
        self.str("Z")
    }

    fn stored_time(&mut self, time: Time) -> &mut Self {
        self.str(if time.year < 0 { "" } else { "+" }).timestamp(time, 0)
    }

    fn statement_id(&mut self, entity: Id, separator: &str, guid: Guid) -> &mut Self {
        let start = self.len();
        push_id(entity, self);
        if guid.lower_case_entity {
            self[start].make_ascii_lowercase();
        }
        self.str(separator);
        let digits = hex_digits(&guid.uuid.to_be_bytes(), if guid.upper_case_uuid { b'A' } else { b'a' });
        let mut uuid = [b'-'; 36];
        for (dashes, group) in [0..8, 8..12, 12..16, 16..20, 20..32].into_iter().enumerate() {
            uuid[group.start + dashes..group.end + dashes].copy_from_slice(&digits.as_flattened()[group]);
        }
        self.extend_from_slice(&uuid);
        self
    }
}

#[inline]
pub fn hex_digits<const N: usize>(bytes: &[u8; N], ten: u8) -> [[u8; 2]; N] {
    let mut digits = [[0; 2]; N];
    for (pair, byte) in digits.iter_mut().zip(bytes) {
        *pair = [byte >> 4, byte & 15].map(|nibble| nibble + if nibble < 10 { b'0' } else { ten - 10 });
    }
    digits
}

#[inline]
pub fn push_id(id: Id, out: &mut Vec<u8>) {
    match id {
        Id::Item(number) => out.str("Q").number(number),
        Id::Property(number) => out.str("P").number(number),
        _ => push_lexical_id(id, out),
    };
}

#[cold]
fn push_lexical_id(id: Id, out: &mut Vec<u8>) -> &mut Vec<u8> {
    out.str("L").number(id.number());
    match id {
        Id::Form(_, form) => out.str("-F").number(form),
        Id::Sense(_, sense) => out.str("-S").number(sense),
        _ => out,
    }
}
