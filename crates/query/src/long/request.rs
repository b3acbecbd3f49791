//! Which long table is asked for, and its columns.

use std::fmt;
use std::str::FromStr;

use wikimill_model::site::Site;

use super::values::value_fields;
use crate::syntax::{language_tag, property_number, suggest};
use crate::{Field, Fragment, QueryError, Type};

/// The kind of fact that each row of a long table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongKind {
    Terms,
    Sitelinks,
    Claims,
    Statements,
    Redirects,
    Titles,
}

impl LongKind {
    pub const ALL: [Self; 6] =
        [Self::Terms, Self::Sitelinks, Self::Claims, Self::Statements, Self::Redirects, Self::Titles];

    pub const fn name(self) -> &'static str {
        ["terms", "sitelinks", "claims", "statements", "redirects", "titles"][self as usize]
    }

    /// Its columns, which are the same for every store and selection.
    pub fn fields(self) -> Vec<Field> {
        let (text, entity) = (|name| Field::new(name, Type::Text), |name| Field::new(name, Type::Entity));
        let mut fields = vec![entity("id")];
        match self {
            Self::Terms => fields.extend(["kind", "language", "text"].map(text)),
            Self::Sitelinks => {
                fields.extend(["site", "title", "url"].map(text));
                fields.push(Field { is_list: true, ..entity("badges") });
            }
            Self::Claims => fields.extend([entity("property"), text("type"), text("value")]),
            Self::Statements => {
                fields.extend([text("statement"), entity("property"), text("rank")]);
                fields.extend(value_fields());
                let record_fields = std::iter::once(entity("property")).chain(value_fields()).collect();
                fields.push(Field { is_list: true, record_fields, ..text("qualifiers") });
            }
            Self::Redirects => fields.push(entity("target")),
            Self::Titles => {
                fields.extend([text("site"), text("title"), Field::new("pageid", Type::Integer), text("redirect_to")]);
            }
        }
        fields
    }
}

impl FromStr for LongKind {
    type Err = QueryError;

    fn from_str(typed: &str) -> Result<Self, QueryError> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(typed.trim())).ok_or_else(|| {
            let names = Self::ALL.map(Self::name);
            let advice = suggest(typed, names, &format!("choose from {}", names.join(", ")));
            Fragment::new(typed).error(format!("{typed:?} is no long table{advice}"))
        })
    }
}

/// A table with one row for each fact. An empty list narrows nothing.
#[derive(Clone, Debug)]
pub struct Long {
    pub kind: LongKind,
    /// For terms: exactly these languages, in lower case.
    pub languages: Vec<String>,
    /// For sitelinks and titles.
    pub sites: Vec<Site>,
    /// For claims and statements.
    pub properties: Vec<u32>,
}

impl Long {
    /// Every fact of this kind.
    pub fn new(kind: LongKind) -> Self {
        Self { kind, languages: Vec::new(), sites: Vec::new(), properties: Vec::new() }
    }

    /// Adds a language as people type it, or several with commas between them.
    pub fn add_languages(&mut self, typed: &str) -> Result<(), QueryError> {
        self.require_kind("--lang", &[LongKind::Terms])?;
        add_each(&mut self.languages, typed, language_tag)
    }

    /// Adds a site by its id or its host, or several with commas between them.
    pub fn add_sites(&mut self, typed: &str) -> Result<(), QueryError> {
        self.require_kind("--site", &[LongKind::Sitelinks, LongKind::Titles])?;
        add_each(&mut self.sites, typed, |place| {
            let name = place.text().to_ascii_lowercase();
            Site::from_host(&name).map_or_else(|| Site::parse(&name), Ok).map_err(|why| place.error(why))
        })
    }

    /// Adds a property, or several with commas between them.
    pub fn add_properties(&mut self, typed: &str) -> Result<(), QueryError> {
        self.require_kind("--property", &[LongKind::Claims, LongKind::Statements])?;
        add_each(&mut self.properties, typed, property_number)
    }

    fn require_kind(&self, option: &str, kinds: &[LongKind]) -> Result<(), QueryError> {
        if kinds.contains(&self.kind) {
            return Ok(());
        }
        let (kinds, own) = (Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(" and "), self.kind.name());
        Err(QueryError::new(format!("{option} narrows {kinds}, not {own}; to choose entities, use --where")))
    }

    #[inline]
    pub(super) fn wants_property(&self, property: u32) -> bool {
        self.properties.is_empty() || self.properties.contains(&property)
    }
}

fn add_each<T: PartialEq>(
    list: &mut Vec<T>,
    typed: &str,
    parse: impl Fn(&Fragment) -> Result<T, QueryError>,
) -> Result<(), QueryError> {
    for place in Fragment::new(typed).split(',') {
        let member = parse(&place)?;
        if !list.contains(&member) {
            list.push(member);
        }
    }
    Ok(())
}

/// As options of `wikimill extract`.
impl fmt::Display for Long {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "--long {}", self.kind.name())?;
        let lists = [
            ("lang", self.languages.clone()),
            ("site", self.sites.iter().map(|site| site.id.clone()).collect()),
            ("property", self.properties.iter().map(|number| format!("P{number}")).collect()),
        ];
        let mut given = lists.iter().filter(|(_, list)| !list.is_empty());
        given.try_for_each(|(option, list)| write!(formatter, " --{option} {}", list.join(",")))
    }
}
