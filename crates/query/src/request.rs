//! Everything that defines a table, whatever the store.

use std::fmt;

use wikimill_model::site::Site;

use crate::select::shell_word;
use crate::syntax::{Column, Step, parse_columns, suggest};
use crate::{Context, Fragment, Languages, Long, QueryError, Selection};

#[derive(Clone, Debug)]
pub struct Request {
    pub selection: Selection,
    pub columns: Vec<Column>,
    pub languages: Languages,
    /// The index of the column whose members each get a row.
    pub explode: Option<usize>,
    /// A row for each fact of the selected entities. It takes the place of `columns`, which must be empty.
    pub long: Option<Long>,
}

impl Request {
    /// These columns for every entity, in English.
    pub fn new(columns: &str) -> Result<Self, QueryError> {
        Ok(Self { columns: parse_columns(columns)?, ..Self::empty() })
    }

    /// A long table of every entity.
    pub fn long(long: Long) -> Self {
        Self { long: Some(long), ..Self::empty() }
    }

    pub(crate) fn empty() -> Self {
        let (selection, languages) = (Selection::default(), Languages::default());
        Self { selection, columns: Vec::new(), languages, explode: None, long: None }
    }

    /// The names of the columns that are known without a store.
    pub fn column_names(&self) -> Vec<String> {
        match &self.long {
            Some(long) => long.kind.fields().into_iter().map(|field| field.name).collect(),
            None => self.columns.iter().map(|column| column.name.clone()).collect(),
        }
    }

    pub fn context(&self) -> Context<'_> {
        self.selection.context(&self.languages)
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
        if let Some(long) = &self.long {
            let names_languages = long.languages.is_empty() && self.languages != Languages::default();
            let languages = if names_languages { format!(" --lang {}", self.languages) } else { String::new() };
            return write!(formatter, "{}{long}{languages}", self.selection);
        }
        let list = self.columns.first().map_or("", |column| &column.path.place.whole);
        write!(formatter, "{}--columns {} --lang {}", self.selection, shell_word(list), self.languages)?;
        self.explode.map_or(Ok(()), |index| write!(formatter, " --explode {}", shell_word(&self.columns[index].name)))
    }
}
