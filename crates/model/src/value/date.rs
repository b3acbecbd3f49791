//! Dates as ISO 8601 writes them, in which year 0 is 1 BCE.

use std::fmt;

/// A year, a month or a day. A coarse date sorts before the finer ones within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    pub year: i64,
    /// 0 in a date that is only a year.
    pub month: u8,
    /// 0 in a date that is only a year or a month.
    pub day: u8,
}

/// Wikibase's longest year. Arithmetic on such years cannot overflow.
const MAX_YEAR_DIGITS: usize = 16;

impl Date {
    pub const fn year(year: i64) -> Self {
        Self { year, month: 0, day: 0 }
    }

    /// Accepts `1952`, `1952-03` and `1952-03-11`, with a sign, and ignores a time after `T`.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        // Nearly every timestamp has this shape.
        if let [a, b, c, d, b'-', e, f, b'-', g, h, b'T', ..] = *text.as_bytes() {
            let digits = u64::from_le_bytes([a, b, c, d, e, f, g, h]) ^ u64::from_le_bytes([b'0'; 8]);
            if (digits | digits.wrapping_add(u64::from_le_bytes([6; 8]))) & u64::from_le_bytes([0xf0; 8]) == 0 {
                let [century, _, year, _, month, _, day, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
                let year = i64::from(century) * 100 + i64::from(year);
                return (month <= 12 && day <= 31).then_some(Self { year, month, day });
            }
        }
        Self::parse_any(text)
    }

    /// The day of a timestamp, and its clock from `T` on.
    pub fn parse_with_clock(text: &str) -> Option<(Self, &str)> {
        Some((Self::parse(text)?, &text[text.find('T')?..]))
    }

    fn parse_any(text: &str) -> Option<Self> {
        let sign = usize::from(text.starts_with(['+', '-']));
        let digits = text[sign..].bytes().take(MAX_YEAR_DIGITS).take_while(u8::is_ascii_digit).count();
        let (year, rest) = text.split_at(sign + digits);
        let field = |tens: u8, ones: u8, most: u8| {
            let is_number = tens.is_ascii_digit() && ones.is_ascii_digit();
            is_number.then(|| (tens - b'0') * 10 + (ones - b'0')).filter(|&number| number <= most)
        };
        let (month, day) = match *rest.as_bytes() {
            [] => (0, 0),
            [b'-', a, b] => (field(a, b, 12)?, 0),
            [b'-', a, b, b'-', c, d] | [b'-', a, b, b'-', c, d, b'T', ..] => (field(a, b, 12)?, field(c, d, 31)?),
            _ => return None,
        };
        Some(Self { year: year.parse().ok()?, month, day })
    }

    /// The first day of a year or a month.
    #[inline]
    pub fn first_day(self) -> Self {
        Self { month: self.month.max(1), day: self.day.max(1), ..self }
    }

    /// Cuts this date to the precision of `other`: `1952-03-11` with `2000` gives `1952`.
    #[inline]
    pub fn as_coarse_as(self, other: Self) -> Self {
        Self { month: self.month * u8::from(other.month > 0), day: self.day * u8::from(other.day > 0), ..self }
    }

    #[inline]
    pub fn write(self, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let year = buffer.format(self.year.unsigned_abs());
        if self.year < 1000 {
            out.push_str(&"-0000"[usize::from(self.year >= 0)..1 + 4usize.saturating_sub(year.len())]);
        }
        out.push_str(year);
        for number in [self.month, self.day].into_iter().take_while(|&number| number > 0) {
            out.push('-');
            out.push(char::from((b'0' + number / 10) & 0x7f));
            out.push(char::from((b'0' + number % 10) & 0x7f));
        }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        formatter.pad(&text)
    }
}
