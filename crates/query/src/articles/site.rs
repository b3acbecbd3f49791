//! One wiki's pages, as the store's sitelinks and the wiki's own tables know them together.

use std::borrow::Cow;
use std::ops::ControlFlow;

use wikimill_model::site::Site;
use wikimill_model::{EntityId, RedirectChains};
use wikimill_store::{SiteIndex, Sitelink};
use wikimill_usage::{Namespaces, Wiki};

use super::Sources;
use super::key::{capitalised, cleaned, without_query};
use crate::{Error, Result};

/// Besides the Wiktionaries, the wikis whose titles may start with a small letter.
const CASE_SENSITIVE: [&str; 5] = ["jbowiki", "pwnwiki", "szywiki", "taywiki", "tokwiki"];

/// The item that a title or a page leads to.
#[derive(Clone, Copy)]
pub struct Found {
    pub item: EntityId,
    /// It is the item of another page, to which this one redirects.
    pub is_redirect: bool,
}

impl Found {
    fn own(item: EntityId) -> Self {
        Self { item, is_redirect: false }
    }

    fn redirected(item: EntityId) -> Self {
        Self { item, is_redirect: true }
    }
}

pub struct SitePages<'a> {
    pub site: Site,
    pub links: Option<SiteIndex<'a>>,
    pub wiki: Option<Wiki<'a>>,
    pub sources: Sources<'a>,
    redirects: RedirectChains<u32, Option<Found>>,
}

/// The site that an id or a host names. A wiki outside Wikimedia is known only from the data.
pub fn site_named(sources: Sources<'_>, name: &str) -> Result<Site> {
    let name = name.trim().to_ascii_lowercase();
    let site = if name.contains('.') { Site::from_host(&name) } else { Site::from_id(&name) };
    let other =
        |host: &str| Site { id: name.clone(), host: host.into(), group: String::new(), language: String::new() };
    let in_store = || sources.store?.site(&name).map(|_| other(&name));
    let in_wikis = || sources.wikis?.find_wiki(&name).map(|_| other(""));
    let unknown = || Error::invalid(format!("{name:?} is no site; name one like enwiki, dewiktionary or commonswiki"));
    site.or_else(in_store).or_else(in_wikis).ok_or_else(unknown)
}

impl<'a> SitePages<'a> {
    pub fn of(sources: Sources<'a>, site: Site) -> Self {
        let links = sources.store.and_then(|store| store.site(&site.host));
        let wiki = sources.wikis.and_then(|wikis| wikis.find_wiki(&site.id));
        Self { site, links, wiki, sources, redirects: RedirectChains::default() }
    }

    /// The first answer of `find` among the titles that `typed` may mean, the most literal first.
    #[inline]
    pub fn first_reading<T>(
        &self,
        typed: &str,
        is_in_url: bool,
        find: impl Fn(&str) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        // Hardly any title holds an underscore or a percent sign, so a key with one is taken literally only last.
        let spaced: Cow<'_, str> = if typed.contains('_') { typed.replace('_', " ").into() } else { typed.into() };
        let tried = (!typed.contains('%')).then_some(&*spaced);
        if let found @ Some(_) = tried.map(&find).transpose()?.flatten() {
            return Ok(found);
        }
        for reading in [Some(typed), without_query(typed, is_in_url)].into_iter().flatten() {
            let title = cleaned(reading);
            if tried != Some(&title)
                && let found @ Some(_) = find(&title)?
            {
                return Ok(found);
            }
            let normal = self.normalised(&title)?;
            if normal != title
                && let found @ Some(_) = find(&normal)?
            {
                return Ok(found);
            }
        }
        if tried == Some(typed) { Ok(None) } else { find(typed) }
    }

    /// With the namespace's own name, and the first letter by the wiki's rule.
    fn normalised(&self, title: &str) -> Result<String> {
        let namespaces = self.wiki.map_or(Ok(Namespaces::canonical()), |wiki| wiki.namespaces())?;
        let (number, name) = namespaces.split(self.without_own_prefix(title, namespaces));
        let namespace = namespaces.by_number.get(&number);
        let by_rule = || self.site.group == "wiktionary" || CASE_SENSITIVE.contains(&self.site.id.as_str());
        let name = match namespace.and_then(|namespace| namespace.case_sensitive).unwrap_or_else(by_rule) {
            true => Cow::from(name),
            false => capitalised(name, &self.site.language).into(),
        };
        Ok(match namespace {
            _ if number == 0 => name.into_owned(),
            Some(namespace) => format!("{}:{name}", namespace.name),
            None => title.to_owned(),
        })
    }

    /// On a language edition, a link to `en:Oslo` from `en.wikipedia.org` is one to `Oslo`.
    fn without_own_prefix<'t>(&self, title: &'t str, namespaces: &Namespaces) -> &'t str {
        let is_own = |prefix: &str| {
            let subdomain = self.site.host.split('.').next().filter(|subdomain| !["", "www"].contains(subdomain));
            subdomain.is_some_and(|own| own.eq_ignore_ascii_case(prefix.trim_end()))
                && namespaces.number(prefix).is_none()
        };
        title.split_once(':').filter(|(prefix, _)| is_own(prefix)).map_or(title, |(_, rest)| rest.trim_start())
    }

    #[inline]
    fn linked_item(&self, title: &str) -> Result<Option<EntityId>> {
        Ok(self.links.map_or(Ok(None), |links| links.item_of(title))?)
    }

    fn page_titled(&self, title: &str) -> Result<Option<u32>> {
        Ok(self.wiki.map(|wiki| wiki.page_id(title)).transpose()?.flatten())
    }

    /// The item of the page that `typed` means. A page that exists ends the search, even if it has no item.
    #[inline]
    pub fn item_of_title(&self, typed: &str, is_in_url: bool) -> Result<Option<Found>> {
        let find = |title: &str| match self.linked_item(title)? {
            Some(item) => Ok(Some(Some(Found::own(item)))),
            None => self.page_titled(title)?.map(|page| self.item_of_page(page)).transpose(),
        };
        match self.first_reading(typed, is_in_url, find)? {
            Some(item) => Ok(item),
            None => self.check_unknown_title(typed, is_in_url).map(|()| None),
        }
    }

    /// The page's own item, or else that of the page it redirects to.
    pub fn item_of_page(&self, page: u32) -> Result<Option<Found>> {
        match self.wiki {
            Some(wiki) => match self.item_or_target(wiki, page)? {
                ControlFlow::Break(found) => Ok(found),
                ControlFlow::Continue(target) => {
                    let found = self.redirects.follow(target, |page| self.item_or_target(wiki, page))?;
                    Ok(found.flatten().map(|found| Found::redirected(found.item)))
                }
            },
            None if self.sources.wikis.is_none() || self.site.id.is_empty() => Ok(None),
            None => Err(self.lacks("page")),
        }
    }

    /// Ends with the page's item or with none, or goes on to the page that it redirects to.
    fn item_or_target(&self, wiki: Wiki<'_>, page: u32) -> Result<ControlFlow<Option<Found>, u32>> {
        let title = self.links.map(|_| wiki.title(page)).transpose()?.flatten();
        let linked = title.map(|title| self.linked_item(&title.prefixed)).transpose()?.flatten();
        if let item @ Some(_) = linked.map_or_else(|| wiki.item(page), |item| Ok(Some(item)))? {
            return Ok(ControlFlow::Break(item.map(Found::own)));
        }
        let target = match wiki.redirect(page)? {
            Some(redirect) if redirect.interwiki.is_empty() => redirect.target.prefixed,
            Some(_) => return Ok(ControlFlow::Break(None)),
            None => return self.check_page_without_item(wiki, page).map(|()| ControlFlow::Break(None)),
        };
        if let Some(page) = wiki.page_id(&target)? {
            return Ok(ControlFlow::Continue(page));
        }
        match self.linked_item(&target)? {
            None if !wiki.has_page_table() => Err(self.lacks("page")),
            item => Ok(ControlFlow::Break(item.map(Found::redirected))),
        }
    }

    /// The wiki's id of the page that the store links the item to, or else of the one that the wiki connects to it.
    pub fn page_id_of_item(&self, item: EntityId) -> Result<Option<u32>> {
        let Some(wiki) = self.wiki else { return Ok(None) };
        let link = self.sitelink_of_item(item)?;
        let title = match (&link, link.is_none().then(|| wiki.page_of_item(item)).transpose()?.flatten()) {
            (Some(link), _) => Cow::from(link.title()),
            (None, Some(page)) if !wiki.is_made_up(page)? => return Ok(Some(page)),
            (None, Some(made_up)) => wiki.title(made_up)?.map(|title| title.prefixed).unwrap_or_default(),
            (None, None) => return self.check_item_without_page().map(|()| None),
        };
        match wiki.real_page(item, &title)? {
            None if !wiki.has_page_table() => Err(self.lacks("page")),
            None => self.check_prefix(wiki, &title, false).map(|()| None),
            page => Ok(page),
        }
    }

    /// The id and title of each page that redirects to the item's article, straight or through other redirects.
    pub fn redirects_of_item(&self, item: EntityId) -> Result<Vec<(u32, Cow<'a, str>)>> {
        let (Some(wiki), Some(link)) = (self.wiki, self.sitelink_of_item(item)?) else { return Ok(Vec::new()) };
        let (mut pages, mut found) = (wiki.redirects_to(link.title())?, Vec::new());
        while let Some(page) = pages.pop() {
            if wiki.lacks_namespace_name(page)? {
                return Err(wiki.missing_namespaces().into());
            }
            // A page has one target, so only a cycle through the article itself could bring one back.
            if let Some(title) = wiki.title(page)?.map(|title| title.prefixed).filter(|title| title != link.title()) {
                pages.extend(wiki.redirects_to(&title)?);
                found.push((page, title));
            }
            if found.len() > wikimill_store::MAX_VALUES {
                break;
            }
        }
        Ok(found)
    }

    /// The title of the page that the wiki's own tables connect to the item.
    pub fn connected_title(&self, item: EntityId) -> Result<Option<Cow<'a, str>>> {
        let Some(wiki) = self.wiki else { return Ok(None) };
        let Some(page) = wiki.page_of_item(item)? else { return self.check_item_without_page().map(|()| None) };
        if wiki.lacks_namespace_name(page)? {
            return Err(wiki.missing_namespaces().into());
        }
        match wiki.title(page)? {
            None if !wiki.has_page_table() => Err(self.lacks("page")),
            title => Ok(title.map(|title| title.prefixed)),
        }
    }

    #[inline]
    pub fn sitelink_of_item(&self, item: EntityId) -> Result<Option<Sitelink<'a>>> {
        Ok(self.links.map_or(Ok(None), |links| links.sitelink_of(item))?)
    }
}

/// The page of `wiki` that a typed title means, with no redirect followed.
pub fn find_page(wiki: Wiki<'_>, typed: &str) -> Result<Option<u32>> {
    let unnamed =
        || Site { id: wiki.name().into(), host: String::new(), group: String::new(), language: String::new() };
    let site = Site::from_id(wiki.name()).unwrap_or_else(unnamed);
    let pages = SitePages { wiki: Some(wiki), ..SitePages::of(Sources::default(), site) };
    let page = pages.first_reading(typed.trim(), false, |title| pages.page_titled(title))?;
    if page.is_none() {
        pages.check_prefix(wiki, typed.trim(), false)?;
    }
    Ok(page)
}

/// The title and the item of the sitelink that a typed title means.
pub fn find_article(sources: Sources<'_>, site: Site, typed: &str) -> Result<Option<(String, EntityId)>> {
    let pages = SitePages::of(sources, site);
    pages.first_reading(typed.trim(), false, |title| Ok(pages.linked_item(title)?.map(|item| (title.to_owned(), item))))
}

/// As [`find_page`], but an unknown title is an error.
pub fn require_page(wiki: Wiki<'_>, title: &str) -> Result<u32> {
    let name = wiki.name();
    let unknown = || match wiki.has_page_table() {
        true => format!("{name} has no page titled {title:?}; check its spelling and capitals"),
        false => {
            format!("no page of {name} is known as {title:?}; give its page id, or import the wiki's `page` table")
        }
    };
    find_page(wiki, title)?.ok_or_else(|| Error::Unknown(unknown()))
}
