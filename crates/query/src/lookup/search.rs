//! Titles by their beginning, with typos forgiven, the best-linked first.

use serde::Serialize;
use wikimill_model::{EntityId, Kind};
use wikimill_store::{Store, TitleHit};

use crate::articles::Sources;
use crate::articles::key::{capitalised, cleaned};
use crate::articles::site::site_named;
use crate::error::{Error, Result};
use crate::kinds::require;

/// More than any title has.
pub const MAX_QUERY_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hit {
    pub id: EntityId,
    pub title: String,
    pub url: String,
    /// How many sitelinks the item has.
    pub sitelinks: u64,
    pub typos: u16,
}

pub(super) fn check_length(query: &str) -> Result<()> {
    let error = || Error::invalid(format!("a search has at most {MAX_QUERY_CHARS} characters"));
    if query.chars().count() > MAX_QUERY_CHARS { Err(error()) } else { Ok(()) }
}

/// Up to `limit` titles of `site` that begin with `query`, whatever their case and accents.
///
/// Those with fewer typos come first, then those whose item has more sitelinks. The title that is exactly the query
/// is always among them.
pub fn search(store: &Store, site: &str, query: &str, limit: usize) -> Result<Vec<Hit>> {
    let site = site_named(Sources { store: Some(store), wikis: None }, site)?;
    require(store, Kind::Sitelinks)?;
    check_length(query)?;
    let (Some(links), title) = (store.site(&site.host), cleaned(query)) else { return Ok(Vec::new()) };
    // A space at the end says that the word is complete.
    let ending = if !title.is_empty() && query.ends_with([' ', '_']) { " " } else { "" };
    let hits = links.search(&format!("{title}{ending}"), &[&title, &capitalised(&title, &site.language)], limit)?;
    let hit = |TitleHit { item, sitelink, sitelinks, typos }| Hit {
        id: item,
        title: sitelink.title().into(),
        url: sitelink.url(),
        sitelinks,
        typos,
    };
    Ok(hits.into_iter().map(hit).collect())
}
