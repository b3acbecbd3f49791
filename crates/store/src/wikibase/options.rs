//! What to write of an entity.

use wikimill_model::{Kind, Rank};
use wikimill_segment::Manifest;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// That of the Action API, `Special:EntityData` and the dumps.
    #[default]
    Action,
    Rest,
}

/// A member of an entity that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Labels,
    Descriptions,
    Aliases,
    Claims,
    Sitelinks,
}

impl Section {
    pub const ALL: [Self; 5] = [Self::Labels, Self::Descriptions, Self::Aliases, Self::Claims, Self::Sitelinks];

    pub fn name(self, dialect: Dialect) -> &'static str {
        let claims = if dialect == Dialect::Rest { "statements" } else { "claims" };
        ["labels", "descriptions", "aliases", claims, "sitelinks"][self as usize]
    }

    /// Whether the store has such data at all. If not, an empty member would say what may be false.
    pub fn is_in(self, manifest: &Manifest) -> bool {
        let has = |kind| manifest.kinds().contains(kind);
        match self {
            Self::Claims => has(Kind::Claims) || has(Kind::Statements),
            Self::Sitelinks => has(Kind::Sitelinks),
            _ => has(Kind::Terms),
        }
    }
}

/// The default passes every statement.
#[derive(Clone, Debug, Default)]
pub struct StatementFilter {
    pub property: Option<u32>,
    pub rank: Option<Rank>,
    /// Compared without regard to case.
    pub id: Option<String>,
}

/// The default is all that `Special:EntityData` gives.
#[derive(Clone, Debug)]
pub struct JsonOptions {
    pub dialect: Dialect,
    /// `pageid`, `ns`, `title`, `lastrevid` and `modified`.
    pub with_info: bool,
    /// In the REST dialect, `type` and `data_type`.
    pub with_type: bool,
    pub with_datatype: bool,
    pub sections: Vec<Section>,
    pub with_qualifiers: bool,
    pub with_references: bool,
    pub with_urls: bool,
    /// Of labels, descriptions and aliases, in lower case. `None` is all.
    pub languages: Option<Vec<String>>,
    /// A missing label or description is taken from the language's fallback chain.
    pub falls_back: bool,
    /// The hosts of the wanted sitelinks. `None` is all.
    pub hosts: Option<Vec<String>>,
    pub statements: StatementFilter,
}

impl Default for JsonOptions {
    fn default() -> Self {
        Self {
            dialect: Dialect::Action,
            with_info: true,
            with_type: true,
            with_datatype: true,
            sections: Section::ALL.into(),
            with_qualifiers: true,
            with_references: true,
            with_urls: true,
            languages: None,
            falls_back: false,
            hosts: None,
            statements: StatementFilter::default(),
        }
    }
}
