//! The rows of `--long titles`: every title that `resolve` turns into an entity.
//!
//! The store's sitelinks give the articles. A wiki's own tables add page ids, redirects, and pages that are connected to
//! an item although the store has no such link.

use std::borrow::Cow;

use hashbrown::HashSet;
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_store::{EntitySet, MAX_VALUES, Store};
use wikimill_usage::{Snapshot, Wiki};

use super::Long;
use super::links::Sites;
use super::rows::{Limit, Row};
use crate::articles::Sources;
use crate::articles::site::SitePages;
use crate::{Batch, Result, Value};

/// The wanted wikis whose `page` table was imported.
#[derive(Default)]
pub struct Imported {
    /// In order of host, each with the entities that it connects a page to.
    wikis: Vec<(Site, EntitySet)>,
    /// All those entities.
    pub connected: EntitySet,
}

impl Imported {
    pub fn new(store: &Store, snapshot: &Snapshot, long: &Long) -> Result<Self> {
        let mut wikis = Vec::new();
        for (site, wiki) in wanted(snapshot, long)?.into_iter().filter(|(_, wiki)| wiki.has_page_table()) {
            let (mut connected, mut items) = (EntitySet::default(), Vec::new());
            let mut add = |items: &mut Vec<_>| store.set_of(items.drain(..), drop).map(|set| connected |= &set);
            wiki.for_each_connected_item(|item| -> Result<()> {
                items.push(item);
                Ok(if items.len() < 1 << 16 { Ok(()) } else { add(&mut items) }?)
            })?;
            add(&mut items)?;
            wikis.push((site, connected));
        }
        wikis.sort_unstable_by(|a, b| a.0.host.cmp(&b.0.host));
        Ok(Self { connected: EntitySet::union(wikis.iter().map(|(_, connected)| connected.clone())), wikis })
    }

    /// Says which of the wanted wikis lack a table, so that their titles are incomplete.
    pub fn notices(snapshot: &Snapshot, long: &Long) -> Result<Vec<String>> {
        let (wikis, mut notices) = (wanted(snapshot, long)?, Vec::new());
        let is_absent = |site: &&Site| snapshot.find_wiki(&site.id).is_none();
        let incomplete = wikis.iter().filter(|(_, wiki)| !wiki.has_page_table() || !wiki.has_redirect_table());
        let ids = Vec::from_iter(
            incomplete.map(|(site, _)| site).chain(long.sites.iter().filter(is_absent)).map(|site| &*site.id),
        );
        if !ids.is_empty() {
            let (first, more) = (ids[..ids.len().min(5)].join(", "), if ids.len() > 5 { ", ..." } else { "" });
            notices.push(format!("no redirects for {first}{more}: import the wiki's page and redirect dumps"));
        }
        Ok(notices)
    }
}

fn wanted<'a>(snapshot: &'a Snapshot, long: &Long) -> Result<Vec<(Site, Wiki<'a>)>> {
    let wikis = snapshot.wikis(&[])?.into_iter().filter_map(|wiki| Some((Site::from_id(wiki.name())?, wiki)));
    Ok(wikis.filter(|(site, _)| long.sites.is_empty() || long.sites.contains(site)).collect())
}

struct Title<'a> {
    title: Cow<'a, str>,
    page: Option<u32>,
    /// Where its chain of redirects reaches a page of the entity. If it is such a page itself, where that redirects.
    redirect_to: Option<Cow<'a, str>>,
}

/// Fills `batch`, with each entity's titles in order of host. On one site the article comes before its redirects.
pub fn batch(
    (sites, imported): (&Sites, &Imported),
    (store, wikis): (&Store, Option<&Snapshot>),
    ids: &[EntityId],
    mut batch: Batch,
) -> Result<Option<Batch>> {
    let (limit, sources) = (Limit::new(ids, batch.width()), Sources { store: Some(store), wikis });
    let pages = Vec::from_iter(imported.wikis.iter().map(|(site, _)| SitePages::of(sources, site.clone())));
    for &id in ids {
        // The host of each site on which it has a page, and the title that the store links it to there.
        let mut own: Vec<(&str, Option<String>)> = Vec::new();
        for link in sites.links_of(store, id)? {
            let link = link?;
            // Of several items that link to one article, `resolve` gives the newest.
            own.extend((store.item_of(&link)? == id).then(|| (link.host(), Some(link.title().to_owned()))));
        }
        let names = if store.contains(&imported.connected, id)? { store.with_merged_ids(id)? } else { Vec::new() };
        if !names.is_empty() {
            for (site, connected) in &imported.wikis {
                own.extend(store.contains(connected, id)?.then_some((&*site.host, None)));
            }
            own.sort_by_key(|(host, _)| *host);
        }
        for on_site in own.chunk_by(|a, b| a.0 == b.0) {
            let (host, linked) = (on_site[0].0, on_site.iter().filter_map(|(_, title)| title.as_deref()));
            let mut titles =
                Vec::from_iter(linked.map(|title| Title { title: title.into(), page: None, redirect_to: None }));
            let site = match pages.binary_search_by(|pages| pages.site.host.as_str().cmp(host)) {
                Ok(index) => complete(&pages[index], &names, &mut titles).map(|()| &*pages[index].site.id)?,
                Err(_) => sites.id_of(host),
            };
            for Title { title, page, redirect_to } in titles {
                let mut digits = itoa::Buffer::new();
                let mut row = Row::append(&mut batch, id);
                row.entity(id).text(site).text(&title).cell(page.map(|page| Value::Number(digits.format(page))));
                row.cell(redirect_to.as_deref().map(Value::Text));
            }
            if limit.is_passed(batch.len(), &batch.text) {
                return limit.exceeded();
            }
        }
    }
    Ok(Some(batch))
}

/// Adds what a wiki's tables know to the linked `titles` of the entity that has these `names`.
fn complete<'a>(pages: &SitePages<'a>, names: &[EntityId], titles: &mut Vec<Title<'a>>) -> Result<()> {
    let Some(wiki) = pages.wiki else { return Ok(()) };
    let is_linked =
        |title: &str| -> Result<bool> { Ok(pages.links.map_or(Ok(None), |links| links.item_of(title))?.is_some()) };
    let title_of = |page| -> Result<_> {
        if wiki.lacks_namespace_name(page)? {
            return Err(wiki.missing_namespaces().into());
        }
        Ok(wiki.title(page)?.map(|title| title.prefixed))
    };
    for &name in names {
        for page in wiki.pages_of_item(name)? {
            // A title that the store links is here already, or else belongs to another item.
            if let Some(title) = title_of(page)?
                && !is_linked(&title)?
                && titles.iter().all(|known| known.title != title)
            {
                titles.push(Title { title, page: None, redirect_to: None });
            }
        }
    }
    let (mut redirects, mut seen) = (Vec::new(), HashSet::new());
    for own in &mut *titles {
        for page in wiki.pages_titled(&own.title)? {
            own.page = own.page.or((!wiki.is_made_up(page)?).then_some(page));
        }
        match own.page {
            Some(page) => {
                let redirect = wiki.redirect(page)?.filter(|redirect| redirect.interwiki.is_empty());
                own.redirect_to = redirect.map(|redirect| redirect.target.prefixed);
            }
            None => pages.check_prefix(wiki, &own.title, false)?,
        }
        let mut left = wiki.redirects_to(&own.title)?;
        while let Some(page) = left.pop().filter(|_| redirects.len() <= MAX_VALUES) {
            // A redirect that has an item of its own resolves to that one.
            if let Some(title) = title_of(page)?
                && !is_linked(&title)?
                && wiki.item(page)?.is_none()
                && seen.insert(page)
            {
                left.append(&mut wiki.redirects_to(&title)?);
                redirects.push(Title { title, page: Some(page), redirect_to: Some(own.title.clone()) });
            }
        }
    }
    redirects.sort_unstable_by(|a, b| a.title.cmp(&b.title));
    titles.append(&mut redirects);
    Ok(())
}
