//! The pages that a call is about: named by title or id or generated, and then with redirects followed.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use wikimill_model::EntityId;
use wikimill_query::lookup::{Sources, find_article, find_page};
use wikimill_store::wikibase::page_of;
use wikimill_usage::Redirect;

use super::call::{Call, Result, integer};
use super::page_props::Page;
use crate::wikibase::parse_id;

/// Characters that MediaWiki allows in no title.
const ILLEGAL: [char; 7] = ['<', '>', '[', ']', '{', '}', '|'];

#[derive(Default)]
pub struct PageSet {
    pub pages: Vec<Page>,
    /// For each page that does not exist, its key and its entry in `query.pages`.
    pub absent: Vec<(String, Value)>,
    absent_titles: usize,
    /// `normalized`, `redirects` and `interwiki`, as they go into `query`.
    pub lists: Map<String, Value>,
}

impl PageSet {
    pub fn of(pages: Vec<Page>) -> Self {
        Self { pages, ..Self::default() }
    }

    /// The pages in `titles` and `pageids`. Usage is only that of pages that the wikis directory has.
    pub fn named(call: &Call<'_>, for_usage: bool) -> Result<Self> {
        let mut set = Self::default();
        if for_usage || call.store.is_none() {
            call.wiki()?;
        }
        for id in call.values("pageids")? {
            let (wiki, page) = (call.wiki()?, integer("pageids", id)?);
            if wiki.has_page(page)? || !wiki.usages(page)?.is_empty() {
                set.pages.push(Page::Wiki(page));
            } else {
                set.absent.push((page.to_string(), json!({"pageid": page, "missing": call.yes()})));
            }
        }
        for typed in call.values("titles")? {
            match find(call, typed, for_usage)? {
                Some((page, title)) => {
                    set.pages.push(page);
                    if let Some(title) = title.filter(|title| title != typed) {
                        set.list("normalized", json!({"from": typed, "to": title}));
                    }
                }
                None if typed.trim().is_empty()
                    || typed.split('#').next().is_some_and(|title| title.contains(ILLEGAL)) =>
                {
                    let reason = "The requested page title is empty or contains invalid characters.";
                    set.add_absent(json!({"title": typed, "invalidreason": reason, "invalid": call.yes()}));
                }
                None => set.add_missing(call, typed)?,
            }
        }
        Ok(set)
    }

    fn list(&mut self, name: &str, entry: Value) {
        if let Value::Array(entries) = self.lists.entry(name).or_insert_with(|| json!([])) {
            entries.push(entry);
        }
    }

    fn add_absent(&mut self, entry: Value) {
        if !self.absent.iter().any(|(_, known)| *known == entry) {
            self.absent_titles += 1;
            self.absent.push((format!("-{}", self.absent_titles), entry));
        }
    }

    fn add_missing(&mut self, call: &Call<'_>, title: &str) -> Result<()> {
        let entity = entity_titled(call, title);
        if entity.is_none() && call.is_client() && call.wiki.is_none_or(|wiki| !wiki.has_page_table()) {
            let name = call.wiki_id();
            call.warn("query", format!("The page table of {name} was not imported, so missing pages may exist."));
        }
        let namespace = entity.map_or(i64::from(call.namespaces()?.split(title).0), |id| page_of(id).0.into());
        self.add_absent(json!({"ns": namespace, "title": title, "missing": call.yes()}));
        Ok(())
    }

    /// Replaces each redirect with the end of its chain. A loop ends at the page where it closes.
    pub fn follow_redirects(&mut self, call: &Call<'_>) -> Result<()> {
        let (name, mut followed) = (call.wiki_id(), HashSet::new());
        let is_about_entities = self.absent.is_empty() && self.pages.iter().all(|page| matches!(page, Page::Entity(_)));
        if call.is_client() && !is_about_entities && call.wiki.is_none_or(|wiki| !wiki.has_redirect_table()) {
            call.warn("query", format!("The redirect table of {name} was not imported, so no redirect was followed."));
        }
        for page in std::mem::take(&mut self.pages) {
            let (wiki, start) = match page {
                Page::Wiki(start) => (call.wiki()?, start),
                Page::Entity(id)
                    if let target = call.store()?.resolve(id)?
                        && target != id =>
                {
                    self.list("redirects", json!({"from": page_of(id).1, "to": page_of(target).1}));
                    self.pages.push(Page::Entity(target));
                    continue;
                }
                _ => {
                    self.pages.push(page);
                    continue;
                }
            };
            let (mut next, mut chain) = (Some(start), HashSet::new());
            while let Some(page) = next.take() {
                match wiki.redirect(page)?.filter(|_| chain.insert(page)) {
                    None => self.pages.push(Page::Wiki(page)),
                    Some(redirect) if followed.insert(page) => next = self.follow(call, page, &redirect)?,
                    // Another page led here, and its chain was followed to the end.
                    Some(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Lists one redirect, and returns its target if that is a page of this wiki.
    fn follow(&mut self, call: &Call<'_>, page: u32, redirect: &Redirect<'_>) -> Result<Option<u32>> {
        let (wiki, Redirect { target, interwiki, fragment }) = (call.wiki()?, redirect);
        let to =
            if interwiki.is_empty() { target.prefixed.to_string() } else { format!("{interwiki}:{}", target.prefixed) };
        let mut entry = json!({"from": wiki.title(page)?.map(|title| title.prefixed), "to": to});
        for (name, value) in [("tofragment", fragment), ("tointerwiki", interwiki)] {
            if !value.is_empty() {
                entry[name] = json!(value);
            }
        }
        self.list("redirects", entry);
        if !interwiki.is_empty() {
            self.list("interwiki", json!({"title": to, "iw": interwiki}));
            return Ok(None);
        }
        let found = wiki.page_id(&to)?;
        match call.links().filter(|_| found.is_none()).map(|links| links.item_of(&to)).transpose()?.flatten() {
            Some(item) => self.pages.push(Page::Linked(to, item)),
            None if found.is_none() => self.add_missing(call, &to)?,
            None => {}
        }
        Ok(found)
    }
}

/// The entity whose page in the repository has this title, whether or not that exists.
fn entity_titled(call: &Call<'_>, title: &str) -> Option<EntityId> {
    let id = parse_id(title.trim().rsplit(':').next()?).filter(|_| call.is_repository())?;
    page_of(id).1.eq_ignore_ascii_case(title.trim()).then_some(id)
}

/// The page that a typed title means, and its own title.
fn find(call: &Call<'_>, typed: &str, for_usage: bool) -> Result<Option<(Page, Option<String>)>> {
    if let Some(id) = entity_titled(call, typed).filter(|_| !for_usage) {
        let exists = call.store()?.knows(id)? && !call.store()?.is_stub(id)?;
        return Ok(exists.then(|| (Page::Entity(id), Some(page_of(id).1))));
    }
    if let Some(wiki) = call.wiki
        && let Some(page) = find_page(wiki, typed)?
    {
        return Ok(Some((Page::Wiki(page), wiki.title(page)?.map(|title| title.prefixed.into()))));
    }
    let Some(site) = call.site.clone().filter(|_| !for_usage) else { return Ok(None) };
    let found = find_article(Sources { store: call.store, wikis: call.snapshot }, site, typed)?;
    if found.is_some() {
        let name = call.wiki_id();
        call.warn(
            "query",
            format!("A page of {name} that only a sitelink tells of has no pageid; import its page table."),
        );
    }
    Ok(found.map(|(title, item)| (Page::Linked(title.clone(), item), Some(title))))
}
