//! The date of a dump, where its header does not give it.

use std::path::Path;
use std::str::FromStr;

use wikimill_dump::syntax::Syntax;
use wikimill_model::value::Date;
use wikimill_model::value::calendar::days_in_month;

/// From Wikidata's first year. Eight digits outside these are some other number.
const YEARS_IN_NAMES: std::ops::Range<i64> = 2012..2100;

/// The day on which a dump was started, parsed from `2026-01-05` or `20260105`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DumpDate(Date);

impl FromStr for DumpDate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let date = match text.len() {
            8 if text.is_ascii() => Date::parse(&[&text[..4], &text[4..6], &text[6..]].join("-")),
            10 => Date::parse(text),
            _ => None,
        };
        let exists = |date: &Date| {
            date.year > 0 && date.month > 0 && (1..=days_in_month(date.year, date.month)).contains(&date.day)
        };
        date.filter(exists).map(Self).ok_or("write a day like 2026-01-05")
    }
}

impl std::fmt::Display for DumpDate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl DumpDate {
    /// The `given` date, or else the one in the name of a JSON dump or of the file that its name links to.
    pub(crate) fn of(given: Option<Self>, path: &Path, syntax: Syntax) -> Option<String> {
        let in_name = || Self::in_name(path).or_else(|| Self::in_name(&path.canonicalize().ok()?));
        given.or_else(|| (syntax == Syntax::Json).then(in_name)?).map(Self::as_in_header)
    }

    pub(crate) fn as_in_header(self) -> String {
        format!("{}T00:00:00Z", self.0)
    }

    /// As in `wikidata-20260105-all.json.gz` or `20260105.json.gz`. A name with two dates gives none.
    fn in_name(path: &Path) -> Option<Self> {
        let words = path.file_name()?.to_str()?.split(|character: char| !character.is_alphanumeric());
        let mut dates =
            words.filter_map(|word| word.parse::<Self>().ok()).filter(|date| YEARS_IN_NAMES.contains(&date.0.year));
        dates.next().filter(|_| dates.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_real_day_in_a_files_own_name_counts() {
        let date = |name| DumpDate::of(None, Path::new(name), Syntax::Json);
        for name in ["wikidata-20260105-all.json.gz", "20250101/20260105.json.gz", "people_20260105 (1).json"] {
            assert_eq!(date(name).unwrap(), "2026-01-05T00:00:00Z", "{name}");
        }
        for name in ["20260105/all.json", "Q20260105.json", "20260230.json", "10000101.json", "20250101-20260105.json"]
        {
            assert_eq!(date(name), None, "{name}");
        }
    }
}
