//! Tells a key that is unknown from one that only a table which was never imported could answer.
//!
//! These checks run when a key has found no answer, so a table is required only by the keys that need it.

use wikimill_model::Kind;
use wikimill_usage::Wiki;

use super::key::capitalised;
use super::site::SitePages;
use crate::kinds::require;
use crate::{Error, Result};

pub fn missing_tables(wiki: &str, tables: &str) -> Error {
    Error::unanswerable(format!(
        "this needs {wiki}'s {tables} dump; load it with `wikimill import WIKIS FILE` and pass --wikis WIKIS"
    ))
}

impl SitePages<'_> {
    pub fn lacks(&self, tables: &str) -> Error {
        missing_tables(&self.site.id, tables)
    }

    /// Whether a store says which pages have an item, as `page_props` otherwise must.
    pub fn has_sitelinks(&self) -> bool {
        self.sources.store.is_some_and(|store| require(store, Kind::Sitelinks).is_ok())
    }

    /// Whether any of `page`, `page_props` and `redirect` was imported.
    pub fn has_imported_tables(&self) -> bool {
        self.wiki.is_some_and(|wiki| wiki.has_page_table() || wiki.has_page_props() || wiki.has_redirect_table())
    }

    /// Fails if the sources can know none of this site's pages.
    pub fn checked(self) -> Result<Self> {
        match (self.wiki, self.sources.store) {
            (Some(wiki), _) if wiki.has_live_pages() || self.has_sitelinks() => {}
            (Some(wiki), _) if !wiki.has_page_table() => return Err(self.lacks("page")),
            (Some(wiki), _) if !wiki.has_page_props() => return Err(self.lacks("page_props")),
            (Some(_), _) => {}
            (None, Some(store)) => require(store, Kind::Sitelinks)?,
            (None, None) => return Err(self.lacks("page, page_props and redirect")),
        }
        Ok(self)
    }

    /// For a title that names no known page.
    pub fn check_unknown_title(&self, typed: &str, is_in_url: bool) -> Result<()> {
        match self.wiki {
            // A site without an id is no wiki whose tables could be imported.
            _ if self.sources.wikis.is_none() || self.site.id.is_empty() => Ok(()),
            Some(wiki) if wiki.has_page_table() => self.check_prefix(wiki, typed, is_in_url),
            Some(wiki) if wiki.has_redirect_table() => Err(self.lacks("page")),
            _ => Err(self.lacks("page and redirect")),
        }
    }

    /// Fails if the title's prefix may be the name of a namespace that has such a page.
    pub fn check_prefix(&self, wiki: Wiki<'_>, typed: &str, is_in_url: bool) -> Result<()> {
        if wiki.has_namespaces() || !typed.contains([':', '%', '&']) {
            return Ok(());
        }
        let find = |title: &str| {
            let Some((prefix, name)) = title.split_once(':') else { return Ok(None) };
            let mut pages = wiki.pages_in_unnamed_namespaces(title)?;
            let name = capitalised(name.trim_start(), &self.site.language);
            pages.extend(wiki.pages_in_unnamed_namespaces(&format!("{prefix}:{name}"))?);
            Ok(pages.pop())
        };
        self.first_reading(typed, is_in_url, find)?.map_or(Ok(()), |_| Err(wiki.missing_namespaces().into()))
    }

    /// For a page id with neither an item nor a redirect's target.
    pub fn check_page_without_item(&self, wiki: Wiki<'_>, page: u32) -> Result<()> {
        if !wiki.has_page(page)? {
            return if wiki.has_page_table() || wiki.is_deleted(page)? { Ok(()) } else { Err(self.lacks("page")) };
        }
        if !wiki.has_redirect_table() && wiki.is_redirect(page)? {
            return Err(self.lacks("redirect"));
        }
        if wiki.has_page_table() && !wiki.has_page_props() {
            // Only the store can give the page an item, and only by its title.
            self.check_item_without_page()?;
            if wiki.lacks_namespace_name(page)? {
                return Err(wiki.missing_namespaces().into());
            }
        }
        Ok(())
    }

    /// For an item with neither a sitelink nor a connected page.
    pub fn check_item_without_page(&self) -> Result<()> {
        match self.wiki {
            Some(wiki) if !wiki.has_page_props() && !self.has_sitelinks() => Err(self.lacks("page_props")),
            _ => Ok(()),
        }
    }
}
