//! From keys to entities, and from those to a column.

mod answers;
mod merged;
mod target;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

pub use answers::Answers;
use merged::MergedIds;
use target::Target;
use unicode_normalization::UnicodeNormalization;
use wikimill_disk::run_ordered;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_store::Store;

use crate::articles::Sources;
use crate::articles::key::{Page, Url, is_direction_mark};
use crate::articles::site::{Found, SitePages, site_named};
use crate::batch::ABSENT_ENTITY;
use crate::kinds::require;
use crate::{Error, Expected, Fragment, MisplacedName, QueryError, Result};

/// Enough to pay for handing them to a thread.
const KEYS_PER_JOB: usize = 4096;

/// What keys are and what to answer. By default a key is an entity id or an article's URL, and the answer is the id.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// Every key is a title or URL on this site, such as `enwiki`.
    pub site: Option<&'a str>,
    /// Every key is a page id on `site` instead.
    pub page_ids: bool,
    /// Every key is a value of this indexed property, such as `P345`.
    pub property: Option<&'a str>,
    /// A column, such as `dewiki.title` or `P17.label`.
    pub to: Option<&'a str>,
    /// The fallback chain of the column's labels; `en` if empty.
    pub languages: &'a [&'a str],
}

impl Query<'_> {
    /// Whether an answer in `column` takes microseconds, because no page of entities has to be decompressed.
    pub fn is_quick_column(column: &str) -> bool {
        column == "id" || Site::from_id(target::page_column(column).0).is_some()
    }
}

enum Keys<'a> {
    IdsOrUrls,
    Titles(SitePages<'a>),
    PageIds(SitePages<'a>),
    Values(&'a Store, u32),
}

/// A checked [`Query`], to be shared between threads. For ids and sitelinks, making one costs next to nothing.
pub struct Resolver<'a> {
    sources: Sources<'a>,
    keys: Keys<'a>,
    target: Target<'a>,
    merged: MergedIds<'a>,
    wikis_are_optional: bool,
    warnings: Mutex<BTreeSet<String>>,
}

impl<'a> Resolver<'a> {
    /// Fails if the sources cannot answer this kind of query. A single key fails if its answer needs a table that the
    /// wikis lack. So an empty answer means an unknown key, unless [`Self::take_warnings`] says otherwise.
    pub fn new(sources: Sources<'a>, query: &Query<'_>) -> Result<Self> {
        let invalid = |message: &str| Err(Error::invalid(message.into()));
        let pages = |name| SitePages::of(sources, site_named(sources, name)?).checked();
        let keys = match (query.site, query.page_ids, query.property) {
            _ if sources.store.is_none() && sources.wikis.is_none() => return invalid("give a store, wikis, or both"),
            (Some(_), _, Some(_)) => return invalid("keys belong to a site or to a property; give only one of them"),
            (None, true, _) => return invalid("page ids need the site that they belong to"),
            (Some(site), true, None) => match pages(site)? {
                pages if pages.wiki.is_none() => return Err(pages.lacks("page")),
                pages => Keys::PageIds(pages),
            },
            (Some(site), false, None) => Keys::Titles(pages(site)?),
            (None, false, Some(property)) => values_of(sources.store, property)?,
            (None, false, None) => Keys::IdsOrUrls,
        };
        let target = Target::new(sources, query.to.map_or("id", str::trim), query.languages)?;
        let merged = MergedIds::new(sources);
        Ok(Self { sources, keys, target, merged, wikis_are_optional: false, warnings: Mutex::default() })
    }

    /// For a server, whose wikis may be there only for their usage: the store alone answers for a wiki with no imported
    /// page tables, and an unknown title there gives a warning instead of an error.
    pub fn with_optional_wikis(self) -> Self {
        Self { wikis_are_optional: true, ..self }
    }

    /// What may have left keys without an answer since the last call: a wiki's tables, or entities that the store lacks.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut *self.warnings.lock().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }

    /// Whether a key can have several answers.
    pub fn gives_lists(&self) -> bool {
        matches!(self.keys, Keys::Values(..)) || self.target.is_list()
    }

    /// The answers to one key: none if it is unknown, several if entities share it or the column is a list.
    pub fn resolve(&self, key: &str) -> Result<Vec<String>> {
        if let Target::Id = self.target {
            let mut entities = Vec::with_capacity(1);
            self.entities(key, &mut entities)?;
            return Ok(entities.into_iter().map(String::from).collect());
        }
        Ok(self.resolve_here(&[key])?.get(0).map(str::to_owned).collect())
    }

    /// The answers to many keys, in their order, on up to `threads` threads.
    pub fn resolve_all<K: AsRef<str> + Sync>(&self, keys: &[K], threads: usize) -> Result<Answers> {
        if keys.len() <= KEYS_PER_JOB {
            return self.resolve_here(keys);
        }
        let mut jobs = keys.chunks(KEYS_PER_JOB);
        let (threads, mut answers) = (threads.min(jobs.len()), Answers::default());
        let append = |part| {
            answers.append(&part);
            Ok(())
        };
        run_ordered(threads, || Ok(jobs.next()), || (), |(), keys| self.resolve_here(keys), append)?;
        Ok(answers)
    }

    fn resolve_here(&self, keys: &[impl AsRef<str>]) -> Result<Answers> {
        let (mut entities, mut ends) = (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
        for key in keys {
            self.entities(key.as_ref(), &mut entities)?;
            ends.push(entities.len());
        }
        let mut answers = Answers::default();
        if self.target.answer(&entities, &ends, &mut answers)? {
            self.warn(format!("some answers are left out, as the column steps to another entity: {ABSENT_ENTITY}"));
        }
        Ok(answers)
    }

    fn warn(&self, warning: String) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning);
    }

    /// Appends the entities that `key` stands for, in ascending order. A merged id stands for its target.
    #[inline]
    pub fn entities(&self, key: &str, found: &mut Vec<EntityId>) -> Result<()> {
        self.find(key, found).map(drop)
    }

    /// As [`Self::entities`]. Returns whether the way there led through a wiki's redirect or a merged id.
    #[inline]
    pub(crate) fn find(&self, key: &str, found: &mut Vec<EntityId>) -> Result<bool> {
        let (key, before) = (trimmed(key), found.len());
        if key.is_empty() {
            return Ok(false);
        }
        let as_typed = self.find_as_typed(key, found);
        // A spreadsheet quotes a key with a comma. Some titles have quotes of their own, so that reading comes second.
        if found.len() == before
            && matches!(as_typed, Ok(_) | Err(Error::Unanswerable(_)))
            && let Some(unquoted) = unquoted(key)
        {
            return self.find_as_typed(&unquoted, found);
        }
        as_typed
    }

    fn find_as_typed(&self, key: &str, found: &mut Vec<EntityId>) -> Result<bool> {
        let page = match &self.keys {
            Keys::Values(store, property) => return holders(store, *property, key, found).map(|()| false),
            Keys::PageIds(pages) => key.parse().map_or(Ok(None), |page| pages.item_of_page(page))?,
            Keys::Titles(pages) => self.item_on_site(pages, key)?,
            Keys::IdsOrUrls => match key.parse() {
                Ok(id) => {
                    let entity = self.entity_of_id(id)?;
                    found.extend(entity);
                    return Ok(entity != Some(id));
                }
                Err(_) => self.item_of_url(key)?,
            },
        };
        let Some(Found { item, is_redirect }) = page else { return Ok(false) };
        let entity = self.merged.last_target(item)?;
        found.extend(entity);
        Ok(is_redirect || entity != Some(item))
    }

    fn entity_of_id(&self, id: EntityId) -> Result<Option<EntityId>> {
        match (self.merged.last_target(id)?, self.sources.store) {
            (Some(same), Some(store)) if same == id && !self.target.is_page() => Ok(store.knows(id)?.then_some(id)),
            (target, _) => Ok(target),
        }
    }

    #[inline]
    fn item_on_site(&self, pages: &SitePages<'_>, key: &str) -> Result<Option<Found>> {
        let item = match Url::parse(key).map(|url| (site_at(&url.host), url)) {
            Some((site, url)) if site.host == pages.site.host => item_at(pages, &url),
            Some((other_wiki, _)) if !other_wiki.id.is_empty() => Ok(None),
            _ => pages.item_of_title(key, false),
        };
        item.or_else(|error| self.tolerate(error, pages, false))
    }

    fn item_of_url(&self, key: &str) -> Result<Option<Found>> {
        let Some(url) = Url::parse(key) else { return Ok(None) };
        let pages = SitePages::of(self.sources, site_at(&url.host));
        let pages = if self.sources.wikis.is_none() { pages.checked()? } else { pages };
        // A list of URLs may name any number of sites, and nobody imports them all.
        item_at(&pages, &url).or_else(|error| self.tolerate(error, &pages, pages.wiki.is_none()))
    }

    /// Turns the lack of all of a wiki's tables into a warning, where the store has answered and they are optional.
    #[cold]
    fn tolerate(&self, error: Error, pages: &SitePages<'_>, is_optional: bool) -> Result<Option<Found>> {
        let is_optional = is_optional || self.wikis_are_optional;
        if !matches!(error, Error::Unanswerable(_))
            || !is_optional
            || !pages.has_sitelinks()
            || pages.has_imported_tables()
        {
            return Err(error);
        }
        let warning = format!(
            "redirects on {} were not followed; import its page and redirect dumps with `wikimill import`",
            pages.site.id
        );
        self.warn(warning);
        Ok(None)
    }

    /// Whether `key` is known to stand for any entity, even one that has no answer.
    pub fn knows(&self, key: &str) -> Result<bool> {
        let mut found = Vec::new();
        match self.entities(key, &mut found) {
            Ok(()) | Err(Error::Unanswerable(_)) => Ok(!found.is_empty()),
            Err(error) => Err(error),
        }
    }

    /// Whether `key` can only be a title, which this query cannot look up for want of a site.
    pub fn needs_site(&self, key: &str) -> bool {
        let key = trimmed(key);
        let is_title = || !key.is_empty() && key.parse::<EntityId>().is_err() && Url::parse(key).is_none();
        matches!(self.keys, Keys::IdsOrUrls) && is_title()
    }
}

/// What stands between the quotes, if `key` is quoted as in CSV.
#[inline]
pub(super) fn unquoted(key: &str) -> Option<String> {
    Some(key.strip_prefix('"')?.strip_suffix('"')?.replace("\"\"", "\""))
}

#[inline]
pub(super) fn trimmed(key: &str) -> &str {
    key.trim_matches(|letter: char| letter.is_whitespace() || is_direction_mark(letter))
}

fn site_at(host: &str) -> Site {
    Site::from_host(host).unwrap_or_else(|| Site {
        id: String::new(),
        host: host.into(),
        group: String::new(),
        language: String::new(),
    })
}

fn item_at(pages: &SitePages<'_>, url: &Url<'_>) -> Result<Option<Found>> {
    match &url.page {
        Page::Title(title) => pages.item_of_title(title, true),
        Page::Id(page) => pages.item_of_page(*page),
    }
}

fn values_of<'a>(store: Option<&'a Store>, property: &str) -> Result<Keys<'a>> {
    let id = property.parse::<EntityId>().ok().filter(|id| id.kind() == EntityKind::Property);
    let id = id.ok_or_else(|| QueryError {
        name: Some(MisplacedName::at(&Fragment::new(property), Expected::Property).into()),
        ..QueryError::new(format!("{property:?} is no property; write it like P345"))
    })?;
    let store = store.ok_or_else(|| Error::unanswerable("external ids are in a store, and none was given".into()))?;
    require(store, Kind::Claims)?;
    let index = &store.manifest().index;
    let is_unused = || Ok::<_, Error>(store.properties_in_use()?.binary_search(&id.number()).is_err());
    if store.finds_holders(id.number())? || index.external_ids && is_unused()? {
        return Ok(Keys::Values(store, id.number()));
    }
    if store.manifest().has_columns() && is_unused()? {
        return Err(Error::unanswerable(format!("no entity in the store has {id}; check the property's id")));
    }
    let remedy = match store.manifest().has_columns() {
        true => format!(", which holds neither external ids nor URLs; convert again with --index {id}"),
        false => format!("; run `wikimill index` on the store, or convert again with --index {id}"),
    };
    Err(Error::unanswerable(format!("the store has no index of {id}{remedy}")))
}

/// Ids are compared exactly, but for how their accents are composed.
fn holders(store: &Store, property: u32, value: &str, found: &mut Vec<EntityId>) -> Result<()> {
    let before = found.len();
    store.holders_of(property, value, found)?;
    if found.len() == before && !value.is_ascii() {
        store.holders_of(property, &value.nfc().collect::<String>(), found)?;
    }
    Ok(())
}
