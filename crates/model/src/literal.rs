//! Numbers and dates that fit in a term id.
//!
//! A literal is parsed only if writing it back gives the same text. So `+1.50` is accepted, and `+01.5` stays text.

/// Fifteen digits fit in 50 bits.
const MAX_DIGITS: usize = 15;

#[inline]
fn digits_value(digits: &[u8], start: u64) -> Option<u64> {
    digits.iter().try_fold(start, |value, digit| digit.is_ascii_digit().then(|| value * 10 + u64::from(digit - b'0')))
}

#[inline]
pub(crate) fn parse_integer(text: &[u8]) -> Option<u64> {
    if matches!(text, [] | [b'0', _, ..]) || text.len() > MAX_DIGITS { None } else { digits_value(text, 0) }
}

/// An `xsd:decimal` as Wikibase writes it, such as `+123.40`: signed, with its digits kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal {
    pub negative: bool,
    /// All digits as one number.
    pub digits: u64,
    /// How many of the digits follow the decimal point.
    pub scale: u8,
}

impl Decimal {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let [sign @ (b'+' | b'-'), number @ ..] = text else { return None };
        let (whole, fraction) = match number.iter().position(|&byte| byte == b'.') {
            Some(point) if point + 1 < number.len() => (&number[..point], &number[point + 1..]),
            _ => (number, &[][..]),
        };
        if whole.len() + fraction.len() > MAX_DIGITS {
            return None;
        }
        let digits = digits_value(fraction, parse_integer(whole)?)?;
        Some(Self { negative: *sign == b'-', digits, scale: fraction.len() as u8 })
    }

    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        self.spell(|piece| out.extend_from_slice(piece.as_bytes()));
    }

    #[inline]
    pub fn write_text(self, out: &mut String) {
        self.spell(|piece| out.push_str(piece));
    }

    #[inline(always)]
    fn spell(self, mut push: impl FnMut(&str)) {
        let (mut buffer, scale) = (itoa::Buffer::new(), usize::from(self.scale & 15));
        let digits = buffer.format(self.digits);
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        push(if self.negative { "-" } else { "+" });
        push(if whole.is_empty() { "0" } else { whole });
        if scale > 0 {
            push(&".000000000000000"[..=scale - fraction.len()]);
            push(fraction);
        }
    }

    /// Digits, scale and sign in 55 bits.
    pub fn to_bits(self) -> u64 {
        self.digits << 5 | u64::from(self.scale) << 1 | u64::from(self.negative)
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { negative: bits & 1 == 1, digits: bits >> 5, scale: (bits >> 1) as u8 & 15 }
    }
}

/// An `xsd:dateTime` in UTC with a four-digit year, such as `1952-03-11T00:00:00Z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime {
    pub year: i16,
    pub month: u8,
    pub day: u8,
    /// Seconds since midnight.
    pub second: u32,
}

impl DateTime {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _, b'Z'] = unsigned else {
            return None;
        };
        let field = |at: usize, limit: u64| digits_value(&unsigned[at..at + 2], 0).filter(|&value| value < limit);
        let year = digits_value(&unsigned[..4], 0)? as i16;
        let year = if unsigned.len() == text.len() { year } else { (year != 0).then_some(-year)? };
        let second = (field(11, 24)? * 60 + field(14, 60)?) * 60 + field(17, 60)?;
        Some(Self { year, month: field(5, 13)? as u8, day: field(8, 32)? as u8, second: second as u32 })
    }

    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        if self.year < 0 {
            out.push(b'-');
        }
        out.extend_from_slice(&self.unsigned_text());
    }

    #[inline]
    pub fn write_text(self, out: &mut String) {
        if self.year < 0 {
            out.push('-');
        }
        let text = self.unsigned_text();
        // SAFETY: the text is ASCII. Each of its bytes is a sign of the pattern, or `0` plus a number below 10.
        #[allow(unsafe_code)]
        out.push_str(unsafe { str::from_utf8_unchecked(&text) });
    }

    #[inline(always)]
    fn unsigned_text(self) -> [u8; 20] {
        let year = u32::from(self.year.unsigned_abs());
        let mut text = *b"0000-00-00T00:00:00Z";
        let (month, day, second) = (u32::from(self.month), u32::from(self.day), self.second);
        let mut put = |at: usize, value: u32| {
            text[at] += (value / 10 % 10) as u8;
            text[at + 1] += (value % 10) as u8;
        };
        put(0, year / 100);
        put(2, year);
        put(5, month);
        put(8, day);
        if second > 0 {
            put(11, second / 3600);
            put(14, second / 60 % 60);
            put(17, second % 60);
        }
        text
    }

    /// Year, month, day and second in 42 bits.
    pub fn to_bits(self) -> u64 {
        u64::from(self.year as u16) << 26
            | u64::from(self.month) << 22
            | u64::from(self.day) << 17
            | u64::from(self.second)
    }

    pub fn from_bits(bits: u64) -> Self {
        let second = bits as u32 & 0x1ffff;
        Self { year: (bits >> 26) as i16, month: (bits >> 22) as u8 & 15, day: (bits >> 17) as u8 & 31, second }
    }
}
