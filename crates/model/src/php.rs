//! How PHP serialises Wikibase's values. Value nodes, snaks and unknown values are named by hashes of these texts.

use std::fmt::{self, Write};

use crate::EntityId;

/// Appends `C:LENGTH:"CLASS":LENGTH:{BODY}`.
#[inline]
pub fn object(out: &mut String, class: &str, body: impl FnOnce(&mut String)) {
    let mut digits = itoa::Buffer::new();
    out.extend(["C:", digits.format(class.len()), ":\"", class, "\"::{"]);
    let start = out.len();
    body(out);
    out.insert_str(start - 2, digits.format(out.len() - start));
    out.push('}');
}

#[inline]
pub fn string(out: &mut String, text: &str) {
    out.extend(["s:", itoa::Buffer::new().format(text.len()), ":\"", text, "\";"]);
}

#[inline]
pub fn property(out: &mut String, number: u32) {
    let (mut digits, mut length) = (itoa::Buffer::new(), itoa::Buffer::new());
    let digits = digits.format(number);
    out.extend(["s:", length.format(1 + digits.len()), ":\"P", digits, "\";"]);
}

/// Appends an IRI as `json_encode` does.
pub fn json_iri(out: &mut String, iri: &str) {
    out.push('"');
    for (index, step) in iri.split('/').enumerate() {
        out.extend([if index > 0 { "\\/" } else { "" }, step]);
    }
    out.push('"');
}

/// `numbers` are the time zone, `before`, `after` and the precision.
pub fn time(out: &mut String, stamp: impl FnOnce(&mut String), numbers: [i64; 4], calendar: &str) {
    object(out, "DataValues\\TimeValue", |out| {
        out.push_str("[\"");
        stamp(out);
        out.push_str("\",");
        for number in numbers {
            out.extend([itoa::Buffer::new().format(number), ","]);
        }
        json_iri(out, calendar);
        out.push(']');
    });
}

/// `bounds` are the upper and the lower one.
pub fn quantity(out: &mut String, amount: &str, unit: &str, bounds: Option<[&str; 2]>) {
    let decimal = |out: &mut String, key: &str, text: &str| {
        out.push_str(key);
        object(out, "DataValues\\DecimalValue", |out| string(out, text));
    };
    let class = if bounds.is_some() { "DataValues\\QuantityValue" } else { "DataValues\\UnboundedQuantityValue" };
    object(out, class, |out| {
        decimal(out, if bounds.is_some() { "a:4:{i:0;" } else { "a:2:{i:0;" }, amount);
        out.push_str("i:1;");
        string(out, unit);
        if let Some([upper, lower]) = bounds {
            decimal(out, "i:2;", upper);
            decimal(out, "i:3;", lower);
        }
        out.push('}');
    });
}

/// `kind` is `Some` for an unknown value, and `No` for none.
pub fn snak_without_value(out: &mut String, kind: &str, property: EntityId) {
    object(out, &format!("Wikibase\\DataModel\\Snak\\Property{kind}ValueSnak"), |out| _ = write!(out, "{property}"));
}

/// Displays as `json_encode` does: the shortest digits that read back the same, and exponents such as `1.0e-6`.
#[derive(Clone, Copy)]
pub struct JsonFloat(pub f64);

impl fmt::Display for JsonFloat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-4..1e15).contains(&self.0.abs()) {
            return write!(formatter, "{}", self.0);
        }
        let scientific = format!("{:e}", self.0);
        let (digits, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        let (point, sign) = (if digits.contains('.') { "" } else { ".0" }, if self.0.abs() > 1.0 { "+" } else { "" });
        write!(formatter, "{digits}{point}e{sign}{exponent}")
    }
}
