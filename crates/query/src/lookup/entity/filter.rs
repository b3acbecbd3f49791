//! Which parts and languages of an entity to show.

use std::str::FromStr;

use wikimill_model::Kind;
use wikimill_store::Store;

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

/// A choice of parts and languages that one store can answer.
#[derive(Clone, Debug)]
pub struct EntityFilter {
    parts: u8,
    languages: Vec<String>,
    /// Without statements there are only best-rank values.
    pub(super) has_statements: bool,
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
        Ok(Self { parts: bits, languages, has_statements: kinds.contains(Kind::Statements) })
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
