//! A point in time with its precision and calendar.

use super::Date;
use super::calendar::{CONVERTED_YEARS, JULIAN, gregorian_to_julian};
use crate::EntityId;

// Wikibase's numbers for precisions. Each step below a year is ten times as coarse.
const MILLENNIUM: u8 = 6;
const CENTURY: u8 = 7;
const DECADE: u8 = 8;
const YEAR: u8 = 9;
const MONTH: u8 = 10;
const DAY: u8 = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time<T> {
    /// The timestamp as the RDF has it: always a full day, and converted to the Gregorian calendar.
    pub literal: T,
    /// Absent, like the calendar, if the input has only the timestamp.
    pub precision: Option<u8>,
    pub calendar: Option<EntityId>,
}

/// A date, or a span of years if the precision is coarser than a year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    On(Date),
    /// Some time in these years, both included.
    Between(i64, i64),
}

impl Time<&str> {
    #[inline]
    fn timestamp(self) -> Date {
        Date::parse(self.literal).unwrap_or_default()
    }

    /// Whether the precision is stated or can be inferred. Dumps write a year or a month as its first day, so any later
    /// day of a month must have day precision.
    #[inline]
    pub fn has_precision(self) -> bool {
        self.precision.is_some() || self.timestamp().day > 1
    }

    /// The timestamp, cut to its precision. A decade or a century gives the year that Wikidata stores for it.
    #[inline]
    pub fn gregorian(self) -> Date {
        let date = self.timestamp();
        match self.precision.unwrap_or(DAY) {
            ..MONTH => Date::year(date.year),
            MONTH => Date { day: 0, ..date },
            DAY.. => date,
        }
    }

    /// The time in the Gregorian calendar, in which all times can be compared.
    #[inline]
    pub fn instant(self) -> When {
        match self.precision {
            Some(precision @ ..YEAR) => years_around(self.timestamp().year, precision),
            _ => When::On(self.gregorian()),
        }
    }

    /// The time in its own calendar, as Wikidata shows it.
    #[inline]
    pub fn stated(self) -> When {
        match self.instant() {
            When::On(day @ Date { day: 1.., .. }) if self.calendar == Some(JULIAN) => {
                let is_near = day.year.abs() <= 2 * CONVERTED_YEARS.end();
                let julian = is_near.then(|| gregorian_to_julian(day));
                When::On(julian.filter(|julian| CONVERTED_YEARS.contains(&julian.year)).unwrap_or(day))
            }
            other => other,
        }
    }
}

/// The span of years that a date coarser than a year stands for. Unlike in finer dates, `stored` has no year 0, so -500
/// is 500 BCE.
fn years_around(stored: i64, precision: u8) -> When {
    let (year, length) = (stored.abs().max(1), 10i64.pow((YEAR - precision).into()));
    let first = match precision {
        // The 1500s are 1500 to 1509, but the 13th century is 1201 to 1300.
        DECADE => year / length * length,
        CENTURY | MILLENNIUM => (year - 1) / length * length + 1,
        // Wikidata rounds longer times to the nearest unit.
        _ => (year + length / 2) / length * length - length / 2,
    };
    let (first, last) = (first.max(1), first + length - 1);
    if stored < 0 { When::Between(1 - last, 1 - first) } else { When::Between(first, last) }
}

impl When {
    /// Accepts what [`Self::write`] writes.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((first, last)) = text.split_once('/') else { return Date::parse(text).map(Self::On) };
        let year = |text| Date::parse(text).filter(|date| date.month == 0).map(|date| date.year);
        let (first, last) = (year(first)?, year(last)?);
        (first <= last).then_some(Self::Between(first, last))
    }

    #[inline]
    pub fn first_day(self) -> Date {
        match self {
            Self::On(date) => date.first_day(),
            Self::Between(first, _) => Date::year(first).first_day(),
        }
    }

    /// For comparing: a month's is its 31st, whether or not it has one.
    pub fn last_day(self) -> Date {
        let Date { year, month, day } = match self {
            Self::On(date) => date,
            Self::Between(_, last) => Date::year(last),
        };
        Date { year, month: if month == 0 { 12 } else { month }, day: if day == 0 { 31 } else { day } }
    }

    /// `1952`, `1952-03`, `1952-03-11`, or a span such as `1201/1300`.
    #[inline]
    pub fn write(self, out: &mut String) {
        match self {
            Self::On(date) => date.write(out),
            Self::Between(first, last) => {
                Date::year(first).write(out);
                out.push('/');
                Date::year(last).write(out);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_stated_as_wikidata_shows_them() {
        for (day, precision, calendar, expected) in [
            ("1300-01-01", 7, None, "1201/1300"),
            ("1201-01-01", 7, None, "1201/1300"),
            ("1505-01-01", 8, None, "1500/1509"),
            ("0005-01-01", 8, None, "0001/0009"),
            ("2000-01-01", 6, None, "1001/2000"),
            ("-0500-01-01", 7, None, "-0499/-0400"),
            ("-0040-01-01", 8, None, "-0048/-0039"),
            ("-0001-01-01", 7, None, "-0099/0000"),
            ("-13798000000-01-01", 3, None, "-13798499998/-13797499999"),
            ("1300-01-01", 9, Some(JULIAN), "1300"),
            ("1300-02-01", 10, Some(JULIAN), "1300-02"),
            ("1473-02-28", 11, Some(JULIAN), "1473-02-19"),
            ("1473-02-28", 11, None, "1473-02-28"),
            ("-9000-02-28", 11, Some(JULIAN), "-9000-02-28"),
        ] {
            let (literal, mut text) = (format!("{day}T00:00:00Z"), String::new());
            let stated = Time { literal: &*literal, precision: Some(precision), calendar }.stated();
            stated.write(&mut text);
            assert_eq!(text, expected);
            assert_eq!(When::parse(&text), Some(stated));
        }
    }
}
