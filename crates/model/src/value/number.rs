//! Decimal numbers of any length, compared exactly.

use std::cmp::Ordering;

/// A number such as `-12.50` or `1.0E-5`, taken apart but not converted.
#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    pub negative: bool,
    /// The digits before the point.
    pub whole: &'a str,
    pub fraction: &'a str,
    pub exponent: i32,
}

impl<'a> Number<'a> {
    /// Accepts JSON's numbers, and a leading `+`.
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        // Most are counts.
        if let Some(whole) = text.strip_prefix('+').or(Some(text))
            && let [b'1'..=b'9', rest @ ..] = whole.as_bytes()
            && rest.iter().all(u8::is_ascii_digit)
        {
            return Some(Self { negative: false, whole, fraction: "", exponent: 0 });
        }
        Self::parse_any(text)
    }

    fn parse_any(text: &'a str) -> Option<Self> {
        let digits = |text: &'a str| {
            let length = text.bytes().take_while(u8::is_ascii_digit).count();
            (length > 0).then(|| text.split_at(length))
        };
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text))?;
        let (fraction, rest) = rest.strip_prefix('.').map_or(Some(("", rest)), digits)?;
        let exponent = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse().ok()? };
        let is_padded = whole.len() > 1 && whole.starts_with('0');
        (!is_padded).then_some(Self { negative: text.starts_with('-'), whole, fraction, exponent })
    }

    /// The sign, the power of ten of the first digit that is not 0, and the digits from there on.
    fn normalised(self) -> (i8, i64, impl Iterator<Item = u8>) {
        let digits = self.whole.bytes().chain(self.fraction.bytes());
        let zeros = digits.clone().take_while(|&digit| digit == b'0').count();
        let sign = i8::from(zeros < self.whole.len() + self.fraction.len()) * if self.negative { -1 } else { 1 };
        (sign, self.whole.len() as i64 - zeros as i64 + i64::from(self.exponent), digits.skip(zeros))
    }
}

impl Ord for Number<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let is_count = |number: &Self| !number.negative && number.fraction.is_empty() && number.exponent == 0;
        if is_count(self) && is_count(other) {
            return self.whole.len().cmp(&other.whole.len()).then_with(|| self.whole.bytes().cmp(other.whole.bytes()));
        }
        self.cmp_any(other)
    }
}

impl Number<'_> {
    fn cmp_any(&self, other: &Self) -> Ordering {
        let (sign, power, digits) = self.normalised();
        let (other_sign, other_power, other_digits) = other.normalised();
        if sign != other_sign || sign == 0 {
            return sign.cmp(&other_sign);
        }
        let length = (self.whole.len() + self.fraction.len()).max(other.whole.len() + other.fraction.len());
        let zeros = std::iter::repeat(b'0');
        let (digits, other_digits) = (digits.chain(zeros.clone()).take(length), other_digits.chain(zeros).take(length));
        let size = power.cmp(&other_power).then_with(|| digits.cmp(other_digits));
        if self.negative { size.reverse() } else { size }
    }
}

impl PartialOrd for Number<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number<'_> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_is_exact_beyond_a_float() {
        let ascending = [
            &["-1e3", "-1000.0"][..],
            &["-0.5"],
            &["0", "-0.00", "+0e9"],
            &["1.0E-5", "0.00001"],
            &["9"],
            &["+10", "10.00"],
            &["100000000000000000000000001"],
            &["100000000000000000000000001.01"],
        ];
        let ranked = || ascending.iter().enumerate().flat_map(|(rank, same)| same.iter().map(move |text| (rank, text)));
        for (rank, text) in ranked() {
            for (other_rank, other) in ranked() {
                let order = Number::parse(text).unwrap().cmp(&Number::parse(other).unwrap());
                assert_eq!(order, rank.cmp(&other_rank), "{text} {other}");
            }
        }
        for text in ["", "+", "1.", ".5", "007", "1e", "1,5", "--1", "NaN"] {
            assert!(Number::parse(text).is_none(), "{text}");
        }
    }
}
