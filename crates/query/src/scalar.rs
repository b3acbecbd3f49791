//! Exact conversions of members to machine types. Each gives `None` rather than round.

use wikimill_model::value::calendar::{days_in_month, days_since_1970};
use wikimill_model::value::{Date, Number};

use crate::Value;

/// The most digits in a 128-bit decimal, the widest that DuckDB, Polars and Spark read.
pub const DECIMAL_DIGITS: u8 = 38;

/// A number as `digits` times a power of ten, without zeros that carry nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exact {
    digits: i128,
    power: i64,
}

impl Exact {
    /// `None` for anything but a number of at most [`DECIMAL_DIGITS`] significant digits.
    #[inline]
    pub fn of(value: Value<&str>) -> Option<Self> {
        let Value::Number(text) = value else { return None };
        if let Ok(whole) = text.parse::<i64>() {
            return Some(Self { digits: whole.into(), power: 0 });
        }
        let Number { negative, whole, fraction, exponent } = Number::parse(text)?;
        let fraction = fraction.trim_end_matches('0');
        let head = if fraction.is_empty() { whole.trim_end_matches('0') } else { whole };
        let append = |digits: i128, digit: u8| digits.checked_mul(10)?.checked_add((digit - b'0').into());
        let digits = head.bytes().chain(fraction.bytes()).try_fold(0, append)?;
        let power = i64::from(exponent) + (whole.len() - head.len()) as i64 - fraction.len() as i64;
        Some(Self { digits: if negative { -digits } else { digits }, power: if digits == 0 { 0 } else { power } })
    }

    /// How many digits it needs before the point.
    pub fn whole_digits(self) -> i64 {
        self.digits.unsigned_abs().checked_ilog10().map_or(0, |log| (i64::from(log) + 1 + self.power).max(0))
    }

    /// How many digits it needs after the point.
    pub fn scale(self) -> i64 {
        (-self.power).max(0)
    }

    /// The number times ten to the `scale`, if that is whole.
    #[inline]
    pub fn scaled(self, scale: u8) -> Option<i128> {
        self.digits.checked_mul(10i128.checked_pow((self.power + i64::from(scale)).try_into().ok()?)?)
    }
}

#[inline]
pub fn integer(value: Value<&str>) -> Option<i64> {
    Exact::of(value)?.scaled(0)?.try_into().ok()
}

/// The nearest float, for what the dump holds as one.
#[inline]
pub fn float(value: Value<&str>) -> Option<f64> {
    let Value::Number(text) = value else { return None };
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether a float gives this decimal back when printed.
pub fn survives_as_float(value: Value<&str>) -> bool {
    let Value::Number(text) = value else { return false };
    let is_short = text.len() <= f64::DIGITS as usize && !text.contains(['e', 'E']);
    is_short || float(value).is_some_and(|float| Number::parse(&format!("{float:e}")) == Number::parse(text))
}

/// Days since 1970, for a day of the years 1 to 9999: Python and most drivers know no others.
pub fn day(value: Value<&str>) -> Option<i32> {
    let Value::Date(text) = value else { return None };
    let date @ Date { year: year @ 1..=9999, month: month @ 1.., day: day @ 1.. } = Date::parse(text)? else {
        return None;
    };
    (day <= days_in_month(year, month)).then(|| days_since_1970(date) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_value() {
        let parts =
            |text| Exact::of(Value::Number(text)).map(|exact| (exact.whole_digits(), exact.scale(), exact.scaled(3)));
        assert_eq!(parts("-12.50"), Some((2, 1, Some(-12_500))));
        assert_eq!(parts("1200"), Some((4, 0, Some(1_200_000))));
        assert_eq!(parts("100.0"), Some((3, 0, Some(100_000))));
        assert_eq!(parts("-0.00"), Some((0, 0, Some(0))));
        assert_eq!(parts("1.0E-5"), Some((0, 5, None)));
        assert_eq!(parts("1e2000000000"), Some((2_000_000_001, 0, None)));
        assert_eq!(parts("123456789012345678901234567890123456789012"), None);
        assert_eq!(integer(Value::Number("9223372036854775807")), Some(i64::MAX));
        assert_eq!(integer(Value::Number("9223372036854775808")), None);
        assert_eq!(integer(Value::Text("7")), None);
        for (text, survives) in
            [("0.1", true), ("0.30000000000000004", true), ("9007199254740993", false), ("1e999", false)]
        {
            assert_eq!(survives_as_float(Value::Number(text)), survives, "{text}");
        }
    }

    #[test]
    fn days_count_up_through_the_calendar() {
        let dates =
            (1599..=2001).flat_map(|year| (1..=12).flat_map(move |month| (1..=31).map(move |day| (year, month, day))));
        let days: Vec<i32> = dates.filter_map(|(y, m, d)| day(Value::Date(&format!("{y}-{m:02}-{d:02}")))).collect();
        assert!(days.into_iter().eq(-135_505..=11_687));
        for text in ["1952", "1952-03", "1900-02-29", "0000-01-01", "-0043-03-13", "10000-01-01"] {
            assert_eq!(day(Value::Date(text)), None, "{text}");
        }
    }
}
