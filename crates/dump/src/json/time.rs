//! Converts dates from JSON, which has them as they were entered, to the XSD 1.1 form of the RDF.

use wikimill_model::value::Date;
use wikimill_model::value::calendar::{CONVERTED_YEARS, days_in_month, julian_to_gregorian};

use super::tape::Json;
use crate::lexical::Reason;

const GREGORIAN: &str = "http://www.wikidata.org/entity/Q1985727";
const JULIAN: &str = "http://www.wikidata.org/entity/Q1985786";
const YEAR_PRECISION: i64 = 9;
const DAY_PRECISION: i64 = 11;
const BAD: Reason = "a time that is not like +1952-03-11T00:00:00Z";

/// The literal for a timestamp that has no precision or calendar, or `None` in year 0, which stays text. It came from
/// RDF, so only its year is to be changed back.
#[cold]
pub(super) fn bare_time(stamp: &str) -> Result<Option<String>, Reason> {
    let (Date { year, .. }, clock) = Date::parse_with_clock(stamp).ok_or(BAD)?;
    let after_year = &stamp[stamp.len() - clock.len() - "-MM-DD".len()..];
    Ok((year != 0).then(|| format!("{}{after_year}", Date::year(year + i64::from(year < 0)))))
}

pub(super) enum Timestamp<'j> {
    Full(Time<'j>),
    /// See [`bare_time`].
    Bare(&'j str),
}

pub(super) struct Time<'j> {
    negative: bool,
    year: i64,
    month: i64,
    day: i64,
    /// `-MM-DDThh:mm:ssZ` as written.
    after_year: &'j str,
    pub timezone: i64,
    pub before: i64,
    pub after: i64,
    pub precision: i64,
    pub calendar: &'j str,
}

impl<'j> Time<'j> {
    pub fn parse(json: Json<'j>) -> Result<Timestamp<'j>, Reason> {
        let [time, timezone, before, after, precision, calendar] =
            json.pick(["time", "timezone", "before", "after", "precision", "calendarmodel"]);
        let time = time.text().ok_or(BAD)?;
        if !precision.exists() && !calendar.exists() {
            return Ok(Timestamp::Bare(time));
        }
        let unsigned = time.strip_prefix(['+', '-']).unwrap_or(time);
        let (year, after_year) = unsigned.split_at(unsigned.bytes().take_while(u8::is_ascii_digit).count());
        let fits = |(byte, shape): (u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == *shape };
        if year.len() > 16 || after_year.len() != 16 || !after_year.bytes().zip(b"-00-00T00:00:00Z").all(fits) {
            return Err(BAD);
        }
        let field =
            |at: usize, most: i64| after_year[at..at + 2].parse().ok().filter(|&value| value <= most).ok_or(BAD);
        field(7, 23).and(field(10, 59)).and(field(13, 61))?;
        let [timezone, before, after] = [timezone, before, after].map(|number| match number.exists() {
            true => number.integer().ok_or("a time whose timezone, before or after is no whole number"),
            false => Ok(0),
        });
        let (timezone, before, after) = (timezone?, before?, after?);
        Ok(Timestamp::Full(Self {
            negative: time.starts_with('-'),
            year: year.parse().map_err(|_| BAD)?,
            month: field(1, 12)?,
            day: field(4, 31)?,
            after_year,
            timezone,
            before,
            after,
            precision: precision.integer().filter(|value| (0..=14).contains(value)).ok_or("no valid time precision")?,
            calendar: calendar.text().unwrap_or(GREGORIAN),
        }))
    }

    /// Writes the timestamp as Wikibase stores it, without the padding to eleven digits that dumps before 2015 have.
    pub fn write_stored(&self, out: &mut String) {
        out.push(if self.negative { '-' } else { '+' });
        Date::year(self.year).write(out);
        out.push_str(self.after_year);
    }

    /// Whether a reader of the RDF finds it as it was entered at the first or second guess.
    pub fn is_plain(&self) -> bool {
        let (month, day) = (self.month, self.day);
        let is_plain_day = match self.precision {
            ..=YEAR_PRECISION => month == day && day <= 1,
            DAY_PRECISION.. => month > 0 && (1..=i64::from(days_in_month(1, month as u8))).contains(&day),
            _ => month > 0 && day <= 1,
        };
        is_plain_day && self.before == 0 && self.after == 0
    }

    /// Writes the `xsd:dateTime`, or returns `false` for a date that has none.
    pub fn write_xsd(&self, out: &mut String) -> bool {
        let has_day = self.precision >= DAY_PRECISION;
        if self.year == 0 || has_day && self.calendar != GREGORIAN && self.calendar != JULIAN {
            return false;
        }
        let historical = if self.negative { -self.year } else { self.year };
        // XSD 1.1 has a year 0, which is 1 BCE.
        let year = historical + i64::from(self.negative && self.precision >= YEAR_PRECISION);
        let month = if self.precision > YEAR_PRECISION { self.month.max(1) } else { 1 };
        let day = if has_day { self.day.max(1) } else { 1 };
        let stated = Date { year, month: month as u8, day: day as u8 };
        if has_day && self.calendar == JULIAN && CONVERTED_YEARS.contains(&year) {
            julian_to_gregorian(stated).write(out);
        } else {
            Date { day: stated.day.min(days_in_month(year, stated.month)), ..stated }.write(out);
        }
        out.push_str(&self.after_year[6..]);
        true
    }
}
