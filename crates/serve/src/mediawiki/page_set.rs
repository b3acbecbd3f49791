//! The pages that a call is about: named by title or id or generated, and then with redirects followed.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use wikimill_usage::Redirect;

use super::call::{Call, Result, integer};

/// Characters that MediaWiki allows in no title.
const ILLEGAL: [char; 7] = ['<', '>', '[', ']', '{', '}', '|'];

#[derive(Default)]
pub struct PageSet {
    pub pages: Vec<u32>,
    /// For each page that does not exist, its key and its entry in `query.pages`.
    pub absent: Vec<(String, Value)>,
    absent_titles: usize,
    /// `normalized`, `redirects` and `interwiki`, as they go into `query`.
    pub lists: Map<String, Value>,
}

impl PageSet {
    pub fn of(pages: Vec<u32>) -> Self {
        Self { pages, ..Self::default() }
    }

    /// The pages in `titles` and `pageids`.
    pub fn named(call: &Call<'_>) -> Result<Self> {
        let (wiki, mut set) = (call.wiki()?, Self::default());
        for id in call.values("pageids")? {
            let page = integer("pageids", id)?;
            if wiki.has_page(page)? || !wiki.usages(page)?.is_empty() {
                set.pages.push(page);
            } else {
                set.absent.push((page.to_string(), json!({"pageid": page, "missing": call.yes()})));
            }
        }
        for typed in call.values("titles")? {
            match wikimill_query::lookup::find_page(wiki, typed)? {
                Some(page) => {
                    set.pages.push(page);
                    if let Some(title) = wiki.title(page)?.filter(|title| title.prefixed != typed) {
                        set.list("normalized", json!({"from": typed, "to": title.prefixed}));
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
        let wiki = call.wiki()?;
        if !wiki.has_page_table() {
            call.warn(
                "query",
                format!("The page table of {} was not imported, so missing pages may exist.", wiki.name()),
            );
        }
        self.add_absent(json!({"ns": wiki.namespaces()?.split(title).0, "title": title, "missing": call.yes()}));
        Ok(())
    }

    /// Replaces each redirect with the end of its chain. A loop ends at the page where it closes.
    pub fn follow_redirects(&mut self, call: &Call<'_>) -> Result<()> {
        let (wiki, mut followed) = (call.wiki()?, HashSet::new());
        if !wiki.has_redirect_table() {
            let name = wiki.name();
            call.warn("query", format!("The redirect table of {name} was not imported, so no redirect was followed."));
        }
        for start in std::mem::take(&mut self.pages) {
            let (mut next, mut chain) = (Some(start), HashSet::new());
            while let Some(page) = next.take() {
                match wiki.redirect(page)?.filter(|_| chain.insert(page)) {
                    None => self.pages.push(page),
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
        if found.is_none() {
            self.add_missing(call, &to)?;
        }
        Ok(found)
    }
}
