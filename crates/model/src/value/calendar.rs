//! Days of the Julian and the Gregorian calendar. In both, year 0 is 1 BCE.
//!
//! A day's number counts from 1 March of Gregorian year 0. Years are taken to start in March, which puts the leap day
//! at their end.

use std::ops::RangeInclusive;

use super::Date;
use crate::EntityId;

pub const GREGORIAN: EntityId = EntityId::item(1_985_727);
pub const JULIAN: EntityId = EntityId::item(1_985_786);

/// The years in which Wikibase converts a Julian day for its RDF. Outside them it writes the day unchanged.
pub const CONVERTED_YEARS: RangeInclusive<i64> = -4712..=1_465_072;

const DAYS_IN_4_YEARS: i64 = 1461;
const DAYS_IN_400_YEARS: i64 = 146_097;
/// Julian 1 March of year 0 is two days before the Gregorian one.
const JULIAN_OFFSET: i64 = 2;
const UNIX_EPOCH: i64 = 719_468;

pub fn julian_to_gregorian(day: Date) -> Date {
    gregorian_day(days_with_julian_leaps(day) - JULIAN_OFFSET)
}

pub fn gregorian_to_julian(day: Date) -> Date {
    day_with_julian_leaps(gregorian_number(day) + JULIAN_OFFSET, 0)
}

/// Days since 1 January 1970, for a Gregorian day.
pub fn days_since_1970(day: Date) -> i64 {
    gregorian_number(day) - UNIX_EPOCH
}

/// The Gregorian day that is this many days after 1 January 1970.
pub fn day_after_1970(days: i64) -> Date {
    gregorian_day(days + UNIX_EPOCH)
}

/// The length of a month in the Gregorian calendar.
pub fn days_in_month(year: i64, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn year_from_march(day: Date) -> i64 {
    day.year - i64::from(day.month <= 2)
}

fn days_with_julian_leaps(day: Date) -> i64 {
    let (year, months_since_march) = (year_from_march(day), (i64::from(day.month) + 9) % 12);
    365 * year + year.div_euclid(4) + (153 * months_since_march + 2) / 5 + i64::from(day.day) - 1
}

fn gregorian_number(day: Date) -> i64 {
    let year = year_from_march(day);
    days_with_julian_leaps(day) - year.div_euclid(100) + year.div_euclid(400)
}

fn gregorian_day(number: i64) -> Date {
    let quarters = 4 * number + 3;
    day_with_julian_leaps(quarters.rem_euclid(DAYS_IN_400_YEARS) / 4, 100 * quarters.div_euclid(DAYS_IN_400_YEARS))
}

/// The day that is `days` after 1 March of `first_year`, if every fourth year is a leap year.
fn day_with_julian_leaps(days: i64, first_year: i64) -> Date {
    let quarters = 4 * days + 3;
    let (year, day_of_year) = (quarters.div_euclid(DAYS_IN_4_YEARS), quarters.rem_euclid(DAYS_IN_4_YEARS) / 4);
    let (month, day) = (((5 * day_of_year + 2) / 153 + 2) % 12 + 1, (5 * day_of_year + 2) % 153 / 5 + 1);
    Date { year: first_year + year + i64::from(month <= 2), month: month as u8, day: day as u8 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(text: &str) -> Date {
        Date::parse(text).unwrap()
    }

    #[test]
    fn known_days_convert_both_ways() {
        for (julian, gregorian) in [
            ("1582-10-05", "1582-10-15"),
            ("1473-02-19", "1473-02-28"),
            ("1500-02-29", "1500-03-10"),
            ("1917-12-25", "1918-01-07"),
            ("-0043-03-15", "-0043-03-13"),
            ("-4712-01-01", "-4713-11-24"),
        ] {
            assert_eq!(julian_to_gregorian(day(julian)), day(gregorian));
            assert_eq!(gregorian_to_julian(day(gregorian)), day(julian));
        }
    }

    #[test]
    fn days_count_up_through_the_calendar() {
        let mut number = days_since_1970(day("-0401-01-01"));
        for (year, month) in (-401..=2001).flat_map(|year| (1..=12).map(move |month| (year, month))) {
            for day in (1..=days_in_month(year, month)).map(|day| Date { year, month, day }) {
                assert_eq!((days_since_1970(day), day_after_1970(number)), (number, day));
                assert_eq!(julian_to_gregorian(gregorian_to_julian(day)), day);
                number += 1;
            }
        }
        assert_eq!(days_since_1970(day("1970-01-01")), 0);
    }
}
