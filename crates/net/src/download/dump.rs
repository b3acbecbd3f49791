//! Short names, and where a mirror keeps the files that they stand for.

use std::fmt;
use std::str::FromStr;

use chrono::{Datelike, NaiveDate};
use wikimill_model::site::Site;

const ENTITY_DUMPS: [(&str, &str); 7] = [
    ("all-ttl", "all-BETA.ttl"),
    ("all-nt", "all-BETA.nt"),
    ("all-json", "all.json"),
    ("truthy", "truthy-BETA.nt"),
    ("lexemes-ttl", "lexemes-BETA.ttl"),
    ("lexemes-nt", "lexemes-BETA.nt"),
    ("lexemes-json", "lexemes.json"),
];

/// Where entity dumps are. Wikimedia has both paths, and some mirrors have only one.
const ENTITY_DIRECTORIES: [&str; 2] = ["wikidatawiki/entities", "other/wikibase/wikidatawiki"];

/// Which copy of an entity dump. Table dumps come only as gzip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Bzip2,
    Gzip,
}

/// Files that are published together as `DIRECTORY/DATE/PROJECT-DATE-ENDING`.
#[derive(Clone, Debug)]
pub struct Dump {
    name: String,
    pub(crate) directories: Vec<String>,
    pub(crate) project: String,
    pub(crate) endings: Vec<String>,
    /// The ending of the file that names the namespaces of these tables' titles.
    pub(crate) namespaces: Option<&'static str>,
}

impl Dump {
    /// The dump with a short name such as `all-ttl` or `enwiki-usage`.
    pub fn named(name: &str, compression: Compression) -> Result<Self, String> {
        let lower = name.to_lowercase();
        let dump = |directories: &[&str], project: &str, endings| Self {
            name: lower.clone(),
            directories: directories.iter().map(|&directory| directory.into()).collect(),
            project: project.into(),
            endings,
            namespaces: None,
        };
        if let Some((_, stem)) = ENTITY_DUMPS.iter().find(|(short, _)| *short == lower) {
            let extension = if compression == Compression::Gzip { "gz" } else { "bz2" };
            return Ok(dump(&ENTITY_DIRECTORIES, "wikidata", vec![format!("{stem}.{extension}")]));
        }
        let of_wiki = lower.rsplit_once('-').and_then(|(wiki, part)| {
            let tables: &[&str] = match part {
                "usage" => &["wbc_entity_usage"],
                "pages" => &["page", "page_props", "redirect"],
                _ => return None,
            };
            let wiki = Site::from_id(wiki)?.id;
            let endings = tables.iter().map(|table| format!("{table}.sql.gz")).collect();
            let namespaces = (part == "pages").then_some("siteinfo-namespaces.json.gz");
            Some(Self { namespaces, ..dump(&[&wiki], &wiki, endings) })
        });
        of_wiki.ok_or_else(|| {
            let names = ENTITY_DUMPS.map(|(short, _)| short).join(", ");
            format!("no dump is called {name:?}; choose from {names}, WIKI-usage and WIKI-pages, as in enwiki-pages")
        })
    }

    /// The dump of entities with this short name, if there is one.
    pub fn of_entities(name: &str, compression: Compression) -> Option<Self> {
        Self::named(name, compression).ok().filter(|dump| dump.directories == ENTITY_DIRECTORIES)
    }

    /// The date in `file_name`, if that is this dump's file with `ending`.
    pub(crate) fn date_in(&self, file_name: &str, ending: &str) -> Option<Date> {
        let (date, rest) = file_name.strip_prefix(&self.project)?.strip_prefix('-')?.split_once('-')?;
        Date::from_digits(date).filter(|_| rest == ending)
    }
}

impl fmt::Display for Dump {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The day on which a dump was begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(NaiveDate);

impl Date {
    pub(crate) fn from_digits(text: &str) -> Option<Self> {
        let digits = (text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit())).then_some(text)?;
        NaiveDate::parse_from_str(digits, "%Y%m%d").ok().map(Self)
    }

    pub(crate) fn days_from(self, other: Self) -> i64 {
        (self.0 - other.0).num_days().abs()
    }

    /// This day, the next and the previous.
    pub(crate) fn with_neighbours(self) -> impl Iterator<Item = Self> {
        [Some(self.0), self.0.succ_opt(), self.0.pred_opt()].into_iter().flatten().map(Self)
    }
}

impl FromStr for Date {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::from_digits(&text.replace('-', "")).ok_or("write the date as 20250106 or 2025-01-06")
    }
}

impl fmt::Display for Date {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:04}{:02}{:02}", self.0.year(), self.0.month(), self.0.day())
    }
}
