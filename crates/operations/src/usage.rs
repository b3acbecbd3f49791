//! Questions to a wikis directory.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use wikimill_model::EntityId;
use wikimill_usage::dispatch::Outbox;
use wikimill_usage::{Aspect, AspectPopularity, Code, Popularity, Snapshot, Wiki, Wikis};

use crate::error::Result;

/// What [`UsageReader::top`] counts the pages of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    Entity,
    Property,
    Aspect,
}

impl std::str::FromStr for Counted {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "entity" => Ok(Self::Entity),
            "property" => Ok(Self::Property),
            "aspect" => Ok(Self::Aspect),
            _ => Err("choose from entity, property, aspect"),
        }
    }
}

/// How much an entity, a property or an aspect is used.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Used {
    pub name: String,
    pub pages: u64,
    pub wikis: u32,
}

/// Reads one snapshot, and gathers the reasons why its answers are incomplete.
pub struct UsageReader {
    pub snapshot: Arc<Snapshot>,
    warnings: RefCell<Vec<String>>,
}

impl UsageReader {
    /// Runs `ask` on the directory as it is now. Returns its answer and the warnings.
    pub fn ask<T>(wikis: &Wikis, ask: impl FnOnce(&Self) -> Result<T>) -> Result<(T, Vec<String>)> {
        let snapshot = wikis.snapshot()?;
        let warnings = Vec::from_iter(snapshot.require_usage().err().map(|cause| cause.to_string()));
        let reader = Self { snapshot, warnings: warnings.into() };
        Ok((ask(&reader)?, reader.warnings.into_inner()))
    }

    /// The named wikis, or with no names those that may use `entity`.
    pub fn wikis_to_search(&self, entity: EntityId, names: &[String]) -> Result<Vec<Wiki<'_>>> {
        Ok(if names.is_empty() { self.snapshot.candidates(entity)? } else { self.snapshot.wikis(names)? })
    }

    /// The pages that depend on one of `aspects` of `entity`, or on any if there are none. `L.en` also finds `L` and
    /// `X`, unless `is_exact`.
    pub fn pages(&self, wiki: Wiki<'_>, entity: EntityId, aspects: &[Aspect], is_exact: bool) -> Result<Vec<u32>> {
        let mut pages = Vec::new();
        wiki.list_pages(entity, |held: &Aspect| held.is_among(aspects, !is_exact), &mut pages)?;
        Ok(pages)
    }

    /// As [`Self::pages`], for every entity. It reads the wiki's whole usage.
    pub fn pages_of_any_entity(&self, wiki: Wiki<'_>, aspects: &[Aspect], is_exact: bool) -> Result<Vec<u32>> {
        let found =
            wiki.pages_by_key(|held| held.is_among(aspects, !is_exact).then_some(Aspect::bare(Code::Everything)))?;
        Ok(found.into_values().flatten().collect())
    }

    /// What the most pages of the named wikis use, or with no names those of all. It reads their whole usage.
    pub fn top(&self, names: &[String], by: Counted, limit: usize) -> Result<Vec<Used>> {
        let wikis = self.snapshot.wikis(names)?;
        if by == Counted::Entity {
            let used = |Popularity { entity, pages, wikis }| Used { name: entity.to_string(), pages, wikis };
            return Ok(self.snapshot.top(&wikis, limit)?.into_iter().map(used).collect());
        }
        let key = |held: Aspect| match held.code() {
            _ if by == Counted::Aspect => Some(held),
            Code::Claims | Code::FullClaims => Aspect::modified(Code::Claims, held.modifier()),
            _ => None,
        };
        let used = |AspectPopularity { aspect, pages, wikis }| Used {
            name: if by == Counted::Aspect { aspect.to_string() } else { aspect.modifier().into() },
            pages,
            wikis,
        };
        Ok(self.snapshot.top_aspects(&wikis, key, limit)?.into_iter().map(used).collect())
    }

    /// A page's title with its namespace, if it is known.
    pub fn title<'a>(&self, wiki: Wiki<'a>, page: u32) -> Result<Option<Cow<'a, str>>> {
        if wiki.lacks_namespace_name(page)? {
            let (warning, mut warnings) = (wiki.missing_namespaces().to_string(), self.warnings.borrow_mut());
            // Pages come wiki by wiki, so this gives one warning for each wiki.
            if warnings.last() != Some(&warning) {
                warnings.push(warning);
            }
        }
        Ok(wiki.title(page)?.map(|title| title.prefixed))
    }
}

/// The outbox, for work on one wiki's messages. A mistyped wiki is an error, not an empty outbox.
pub fn outbox_for(wikis: &Wikis, wiki: &str) -> Result<Outbox> {
    wikis.snapshot()?.wiki(wiki)?;
    Ok(Outbox::of(wikis))
}
