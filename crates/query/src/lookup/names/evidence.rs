//! Whether what else is known of a name, such as a year of birth, agrees with an entity.

use wikimill_disk::Resources;
use wikimill_model::name::folded;
use wikimill_model::value::{Date, Point};
use wikimill_model::{EntityId, Kind};
use wikimill_store::{EntitySet, Store};

use crate::syntax::{PathStep, Step, View, parse_columns};
use crate::{Fragment, Languages, Plan, Ranks, Result, Type, Value};

/// Places this near are the same, and those within a city's reach may be.
const SAME_PLACE_KM: f64 = 1.0;
const NEARBY_KM: f64 = 50.0;

/// Amounts such as populations that differ by at most this share may be of different years.
const SIMILAR_AMOUNTS: f64 = 0.1;

/// The best of what any given value says about any of the entity's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Contradicts,
    /// The entity has no value, or one that is only similar.
    Open,
    Agrees,
}

impl Agreement {
    /// From 0 to 100.
    pub fn score(self) -> f64 {
        50.0 * f64::from(self as u8)
    }

    fn of(agrees: bool, is_similar: bool) -> Self {
        if agrees {
            Self::Agrees
        } else if is_similar {
            Self::Open
        } else {
            Self::Contradicts
        }
    }
}

/// A path whose values can be compared with given ones.
pub struct Evidence {
    plan: Plan,
    /// The property, if it holds external ids. Those find an entity whatever its name.
    pub identifier: Option<u32>,
}

impl Evidence {
    pub fn new(store: &Store, path: &str, languages: &Languages) -> Result<Self> {
        let columns = parse_columns(path)?;
        let [column] = &columns[..] else {
            return Err(Fragment::new(path).error("evidence is compared with one path, such as P569").into());
        };
        let is_backwards = |step: &PathStep| matches!(&step.step, Step::Property(property, _) if property.is_reversed);
        if column.path.steps.iter().any(is_backwards) {
            return Err(Fragment::new(path)
                .error("evidence takes no step backwards, which may lead to millions")
                .into());
        }
        // A former country or an older count is evidence too.
        let ranks = if store.manifest().kinds().contains(Kind::Statements) { Ranks::All } else { Ranks::Usual };
        let identifier = match column.path.only_step() {
            Some(Step::Property(property, view)) if property.is_direct() && *view == View::default() => {
                let is_identifier = store.datatype_of(property.number)?.as_deref() == Some("ExternalId");
                (is_identifier && store.finds_holders(property.number)?).then_some(property.number)
            }
            _ => None,
        };
        // A truthy dump has dates only as literals.
        let literals = || Plan::new(store, &parse_columns(&format!("{path}.raw"))?, languages, ranks);
        let plan = Plan::new(store, &columns, languages, ranks).or_else(|error| literals().or(Err(error)))?;
        Ok(Self { plan, identifier })
    }

    /// How each of `ids` agrees with the given values.
    pub fn weigh(
        &self,
        store: &Store,
        resources: &Resources,
        ids: &[EntityId],
        given: &[&str],
    ) -> Result<Vec<Agreement>> {
        let (batch, mut agreements) = (self.plan.evaluator(store).evaluate(ids)?, Vec::with_capacity(ids.len()));
        let mut meant: Vec<Option<EntitySet>> = vec![None; given.len()];
        for cell in batch.column(0) {
            let mut best = None;
            for value in cell {
                for (typed, meant) in given.iter().zip(&mut meant) {
                    best = best.max(Some(match value {
                        Value::Entity(id) => {
                            if meant.is_none() {
                                *meant = Some(store.names(resources).named(typed)?);
                            }
                            let is_named = meant.as_ref().map_or(Ok(false), |meant| store.contains(meant, id))?;
                            match typed.parse::<EntityId>() {
                                Ok(other) => Agreement::of(is_named || store.resolve(other)? == id, false),
                                // "British" is nothing's name, and an excerpt may not say what an entity is called.
                                Err(_) => Agreement::of(
                                    is_named,
                                    meant.as_ref().is_some_and(EntitySet::is_empty) || !store.knows(id)?,
                                ),
                            }
                        }
                        _ => self.compare(value, typed),
                    }));
                }
            }
            agreements.push(best.unwrap_or(Agreement::Open));
        }
        Ok(agreements)
    }

    fn compare(&self, value: Value<&str>, typed: &str) -> Agreement {
        let (field, own) = (&self.plan.fields()[0], value.text().unwrap_or_default());
        let compared = match value {
            _ if own == typed.strip_suffix(".0").filter(|_| self.identifier.is_some()).unwrap_or(typed) => {
                Some(Agreement::Agrees)
            }
            Value::Date(_) => compare_dates(own, typed),
            // Without its precision, the first of a month or a year may stand for all of it.
            Value::Literal(_) if let Some((day, _)) = own.split_once('T') => {
                compare_dates(day.trim_end_matches("-01"), typed)
            }
            Value::Number(_) | Value::Literal(_) => compare_numbers(own, typed, field.value_type == Type::Integer),
            _ if let Some(point) = Point::parse(own) => compare_places(&point, typed),
            // Ids differ by their case and their punctuation.
            _ => Some(Agreement::of(self.identifier.is_none() && folded(own) == folded(typed), false)),
        };
        compared.unwrap_or(Agreement::Open)
    }
}

/// Dates agree as far as both are known.
fn compare_dates(own: &str, typed: &str) -> Option<Agreement> {
    let (typed, is_sure) = read_date(typed)?;
    Some(match own.split_once('/') {
        Some((first, last)) => {
            Agreement::of(false, !is_sure || (Date::parse(first)?.year..=Date::parse(last)?.year).contains(&typed.year))
        }
        None => Agreement::of(Date::parse(own)?.as_coarse_as(typed) == typed.as_coarse_as(Date::parse(own)?), !is_sure),
    })
}

/// A date as people and spreadsheets write it, and whether it rules out others, which `c. 1950` does not. Of one that
/// is not in ISO 8601, such as `11/3/1952`, only the year is read.
fn read_date(typed: &str) -> Option<(Date, bool)> {
    let typed = typed.trim_end_matches(".0");
    let iso = typed.split_once(' ').filter(|(day, _)| day.matches('-').count() >= 2).map_or(typed, |(day, _)| day);
    if let Some(date) = Date::parse(iso) {
        // Programs make a year the first of January. 0 is a gap, and a long number may be a spreadsheet's serial.
        let date = if (date.month, date.day) == (1, 1) { Date::year(date.year) } else { date };
        return (date.year != 0 && date.year.abs() < 10_000 || date.month > 0).then_some((date, true));
    }
    let numbers = Vec::from_iter(typed.split(|letter: char| !letter.is_ascii_digit()).filter(|it| !it.is_empty()));
    let era = typed.trim_start_matches(|letter: char| letter.is_ascii_digit()).replace(['.', ' '], "");
    if let ([year], "BC" | "BCE") = (&numbers[..], &*era.to_ascii_uppercase()) {
        return Some((Date::year(1 - year.parse::<i64>().ok()?), true));
    }
    let mut years = numbers.iter().filter(|digits| digits.len() == 4);
    let year = years.next().filter(|_| years.next().is_none() && !typed.to_ascii_uppercase().contains("BC"))?;
    // Only a day beside it shows that the year is no estimate.
    Some((Date::year(year.parse().ok()?), numbers.len() > 1))
}

fn compare_numbers(own: &str, typed: &str, is_count: bool) -> Option<Agreement> {
    let (own, typed) = (own.parse::<f64>().ok()?, typed.parse::<f64>().ok().filter(|number| number.is_finite())?);
    Some(Agreement::of(own == typed, !is_count && (own - typed).abs() <= SIMILAR_AMOUNTS * own.abs()))
}

/// A place is typed as `59.91,10.75`, or as a table shows it.
fn compare_places(own: &Point<'_>, typed: &str) -> Option<Agreement> {
    let (latitude, longitude) =
        Point::parse(typed).map(|point| (point.latitude, point.longitude)).or_else(|| typed.split_once(','))?;
    let kilometres = own.kilometres_from([latitude.trim().parse().ok()?, longitude.trim().parse().ok()?])?;
    Some(Agreement::of(kilometres <= SAME_PLACE_KM, kilometres <= NEARBY_KM))
}

#[cfg(test)]
mod tests {
    use super::Agreement::{Agrees, Contradicts, Open};
    use super::*;

    #[test]
    fn dates_agree_as_far_as_both_are_known() {
        for typed in ["1952", "1952.0", "1952-03", "1952-03-11", "1952-03-11 00:00:00", "11/3/1952", "11 March 1952"] {
            assert_eq!(compare_dates("1952-03-11", typed), Some(Agrees), "{typed}");
            assert_eq!(compare_dates("1952", typed), Some(Agrees), "{typed}");
            assert_eq!(compare_dates("1953-03-11", typed), Some(Contradicts), "{typed}");
            assert_eq!(compare_dates("1901/2000", typed), Some(Open), "{typed}");
        }
        assert_eq!(compare_dates("1952-03-11", "1952-03-12"), Some(Contradicts));
        for typed in ["unknown", "0", "19064", "19520311", "1950s", "c. 1950", "1950-1955", "3 May 1952 BC"] {
            assert_eq!(compare_dates("1952-03-11", typed).unwrap_or(Open), Open, "{typed}");
        }
        assert_eq!(compare_dates("1952-03-11", "1952-01-01T00:00Z"), Some(Agrees));
        assert_eq!(["-1199", "1200"].map(|own| compare_dates(own, "1200 B.C.")), [Some(Agrees), Some(Contradicts)]);
    }

    #[test]
    fn amounts_and_places_may_be_near() {
        let amounts = ["1000.0", "1050", "2000", "n/a"].map(|typed| compare_numbers("1000", typed, false));
        assert_eq!(amounts, [Some(Agrees), Some(Open), Some(Contradicts), None]);
        assert_eq!(compare_numbers("1952", "1953", true), Some(Contradicts));
        let oslo = Point::parse("Point(10.75 59.91)").unwrap();
        let places =
            ["59.912, 10.751", "Point(10.9 59.9)", "10.75,59.91", "Oslo"].map(|typed| compare_places(&oslo, typed));
        assert_eq!(places, [Some(Agrees), Some(Open), Some(Contradicts), None]);
    }
}
