//! Which parts and languages of an entity to show.

use std::collections::BTreeSet;
use std::str::FromStr;

use wikimill_model::Kind;
use wikimill_store::Store;
use wikimill_store::wikibase::{JsonOptions, LACKS_ORDER, Section};

use crate::kinds::require;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Labels,
    Descriptions,
    Aliases,
    Claims,
    Qualifiers,
    References,
    Sitelinks,
}

impl Part {
    const ALL: [Self; 7] = {
        use Part::*;
        [Labels, Descriptions, Aliases, Claims, Qualifiers, References, Sitelinks]
    };

    pub const fn name(self) -> &'static str {
        ["labels", "descriptions", "aliases", "claims", "qualifiers", "references", "sitelinks"][self as usize]
    }

    fn kind(self, store: &Store) -> Kind {
        match self {
            Self::Labels | Self::Descriptions | Self::Aliases => Kind::Terms,
            Self::Claims if !store.manifest().kinds().contains(Kind::Statements) => Kind::Claims,
            Self::Claims | Self::Qualifiers => Kind::Statements,
            Self::References => Kind::References,
            Self::Sitelinks => Kind::Sitelinks,
        }
    }
}

impl FromStr for Part {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown =
            || format!("{name:?} is no part of an entity; choose from {}", Self::ALL.map(Self::name).join(", "));
        Self::ALL.into_iter().find(|part| part.name() == name.trim()).ok_or_else(|| Error::invalid(unknown()))
    }
}

/// The JSON in which an entity is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EntityFormat {
    /// wikimill's own, with plain values and merged ids followed.
    #[default]
    Simple,
    /// As Wikidata's API and dumps have it.
    Wikibase,
}

impl FromStr for EntityFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "simple" => Ok(Self::Simple),
            "wikibase" => Ok(Self::Wikibase),
            _ => Err(Error::invalid(format!("{name:?} is no format of an entity; choose simple or wikibase"))),
        }
    }
}

impl EntityFormat {
    /// What to say once about writing this store's entities in this format.
    pub fn warning(self, store: &Store) -> Option<&'static str> {
        (self == Self::Wikibase && !store.manifest().has_order).then_some(LACKS_ORDER)
    }
}

/// A choice of parts and languages that one store can answer.
#[derive(Clone, Debug)]
pub struct EntityFilter {
    parts: u8,
    languages: Vec<String>,
    /// Without statements there are only best-rank values.
    pub(super) has_statements: bool,
    /// Present for [`EntityFormat::Wikibase`].
    pub(super) wikibase: Option<JsonOptions>,
}

impl EntityFilter {
    /// No parts means all that the store holds, and no languages means all. `mul` comes with any language, and claims
    /// come with qualifiers or references.
    pub fn new(store: &Store, parts: &[Part], languages: &[impl AsRef<str>]) -> Result<Self> {
        let (filter, kinds) = (&store.manifest().filter, store.manifest().kinds());
        let mut bits = 0;
        for part in Part::ALL {
            if parts.contains(&part) {
                require(store, part.kind(store))?;
            }
            if parts.contains(&part) || parts.is_empty() && kinds.contains(part.kind(store)) {
                let implied = matches!(part, Part::Qualifiers | Part::References);
                bits |= 1 << part as u8 | u8::from(implied) << Part::Claims as u8;
            }
        }
        let languages: Vec<_> = languages.iter().map(|tag| tag.as_ref().trim().to_lowercase()).collect();
        if let Some(dropped) = languages.iter().find(|tag| !filter.keeps_language(tag)) {
            return Err(Error::unanswerable(format!(
                "the store was converted without the language {dropped:?}; convert again with it in --languages"
            )));
        }
        Ok(Self { parts: bits, languages, has_statements: kinds.contains(Kind::Statements), wikibase: None })
    }

    /// The same choice, written in `format`.
    pub fn in_format(self, format: EntityFormat) -> Self {
        let parts = [Part::Labels, Part::Descriptions, Part::Aliases, Part::Claims, Part::Sitelinks];
        let sections = Section::ALL.into_iter().zip(parts).filter(|(_, part)| self.shows(*part));
        let languages = BTreeSet::from_iter(self.languages.iter().cloned().chain(["mul".into()]));
        let options = JsonOptions {
            sections: sections.map(|(section, _)| section).collect(),
            with_qualifiers: self.shows(Part::Qualifiers),
            with_references: self.shows(Part::References),
            languages: (!self.languages.is_empty()).then(|| languages.into_iter().collect()),
            ..JsonOptions::default()
        };
        Self { wikibase: (format == EntityFormat::Wikibase).then_some(options), ..self }
    }

    #[inline]
    pub(super) fn shows(&self, part: Part) -> bool {
        self.parts >> part as u8 & 1 == 1
    }

    #[inline]
    pub(super) fn shows_language(&self, tag: &str) -> bool {
        self.languages.is_empty() || tag == "mul" || self.languages.iter().any(|wanted| wanted == tag)
    }
}
