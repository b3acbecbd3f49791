//! Everything that defines a table, whatever the store.

use std::fmt;
use std::str::FromStr;

use wikimill_model::site::Site;
use wikimill_store::{ALL_LANGUAGES, RankScope, TermKind};

use crate::syntax::{Column, Step, language_tag, parse_columns, suggest};
use crate::{Fragment, QueryError, Selection};

#[derive(Clone, Debug)]
pub struct Request {
    pub selection: Selection,
    pub columns: Vec<Column>,
    pub languages: Languages,
    /// The index of the column whose members each get a row.
    pub explode: Option<usize>,
}

impl Request {
    /// These columns for every entity, in English.
    pub fn new(columns: &str) -> Result<Self, QueryError> {
        let columns = parse_columns(columns)?;
        Ok(Self { selection: Selection::default(), columns, languages: Languages::default(), explode: None })
    }

    /// Makes the link to a site, such as `enwiki`, the primary key. `id` is the default.
    pub fn set_key(&mut self, key: &str) -> Result<(), QueryError> {
        let named = self.columns.iter().find(|column| column.name == key).map(|column| column.path.clone());
        self.selection.key = match named.map_or_else(|| key.parse(), Ok)?.only_step() {
            Some(Step::Id) => None,
            Some(Step::Sitelink(site, _)) => Some(Site::clone(site)),
            _ => return Err(Fragment::new(key).error("the key is id, or a site such as enwiki")),
        };
        Ok(())
    }

    /// Gives each member of one column, known by its name or its path, a row of its own.
    pub fn set_explode(&mut self, name: &str) -> Result<(), QueryError> {
        let by_name = self.columns.iter().position(|column| column.name == name);
        let path = name.parse().ok();
        let by_path = || self.columns.iter().position(|column| Some(&column.path) == path.as_ref());
        let by_text = || self.columns.iter().position(|column| column.path.place.text().eq_ignore_ascii_case(name));
        self.explode = Some(by_name.or_else(by_path).or_else(by_text).ok_or_else(|| {
            let advice = suggest(name, self.columns.iter().map(|column| &*column.name), "add it to the columns");
            Fragment::new(name).error(format!("the table has no column {name:?} to explode{advice}"))
        })?);
        Ok(())
    }
}

/// The request as options of `wikimill extract`, for outputs that record it. A list of ids shows as its length.
impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = self.columns.first().map_or("", |column| &column.path.place.whole);
        write!(formatter, "{}--columns {} --lang {}", self.selection, shell_word(list), self.languages)?;
        self.explode.map_or(Ok(()), |index| write!(formatter, " --explode {}", shell_word(&self.columns[index].name)))
    }
}

pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "=,.:/@_-".contains(character));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Which statements count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ranks {
    /// As [`Self::Best`], but an entity belongs to a class by any P31 that is not deprecated.
    #[default]
    Usual,
    /// The preferred ones, or else the normal ones.
    Best,
    /// All that are not deprecated.
    All,
}

impl Ranks {
    /// The statements that a step takes.
    pub fn scope(self) -> RankScope {
        if self == Self::All { RankScope::NotDeprecated } else { RankScope::Best }
    }

    /// The P31 statements that make an entity an instance of a class.
    pub fn of_instances(self) -> RankScope {
        if self == Self::Best { RankScope::Best } else { RankScope::NotDeprecated }
    }
}

impl FromStr for Ranks {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        match text {
            "best" => Ok(Self::Best),
            "all" => Ok(Self::All),
            _ => Err(QueryError::new("the ranks are best or all")),
        }
    }
}

/// The languages wanted for terms, in order of preference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Languages(Vec<String>);

impl Languages {
    /// The tags to try for a term, in order: `only` that language if given, else these.
    pub fn chain(&self, only: Option<&str>) -> Vec<String> {
        let mut chain = only.map_or_else(|| self.0.clone(), |tag| vec![tag.to_owned()]);
        if !chain.iter().any(|tag| tag == ALL_LANGUAGES) {
            let ends_in_fallback = matches!(&chain[..], [_, .., last] if last == "en");
            chain.insert(chain.len() - usize::from(ends_in_fallback), ALL_LANGUAGES.to_owned());
        }
        chain
    }

    /// As [`Self::chain`]. Aliases in `mul` are added to those of another language, so there it is never tried first.
    pub(crate) fn chain_for(&self, kind: TermKind, only: Option<&str>) -> Vec<String> {
        let mut chain = self.chain(only);
        chain.sort_by_key(|tag| kind == TermKind::Alias && tag == ALL_LANGUAGES);
        chain
    }
}

impl Default for Languages {
    fn default() -> Self {
        Self(vec!["en".to_owned()])
    }
}

impl FromStr for Languages {
    type Err = QueryError;

    fn from_str(list: &str) -> Result<Self, QueryError> {
        let mut tags = Vec::new();
        for place in Fragment::new(list).split(',') {
            let tag = language_tag(&place)?;
            if !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        Ok(Self(tags))
    }
}

impl fmt::Display for Languages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.join(","))
    }
}
