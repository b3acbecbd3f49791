//! Titles to items and items to titles, without decompressing anything.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use wikimill_disk::{IoContext, KeyTable, Malformed, PackedArray};
use wikimill_model::EntityId;
use wikimill_model::title::{title_in_url, write_article_url};

use crate::format::posting::title_flags::{DESCRIBED, IMPLIED, LANGUAGE_SHIFT};
use crate::read::Files;
use crate::{Manifest, Result, Table};

/// Sites are numbered in the order of their hosts, and titles in the order of site, then text.
pub struct Sitelinks {
    manifest: Arc<Manifest>,
    has_irregular_urls: bool,
    pub(super) titles: KeyTable,
    pub(super) title_items: PackedArray,
    pub(super) title_flags: PackedArray,
    pub(super) link_items: PackedArray,
    link_starts: PackedArray,
    pub(super) link_titles: PackedArray,
}

/// An article.
#[derive(Clone, Debug)]
pub struct Sitelink<'s> {
    links: &'s Sitelinks,
    /// The title's number.
    pub number: u64,
    pub site: u16,
    pub host: &'s str,
    /// The title, and after a NUL the URL if that does not follow from it.
    key: String,
    title_bytes: usize,
}

impl std::fmt::Debug for Sitelinks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Sitelinks").finish_non_exhaustive()
    }
}

impl Sitelinks {
    pub(super) fn open(files: &Files) -> Result<Self> {
        let manifest = &files.manifest;
        let column = |table| files.array(table);
        Ok(Self {
            manifest: manifest.clone(),
            has_irregular_urls: manifest.counts.irregular_urls > 0,
            titles: files.keys(Table::Titles)?,
            title_items: column(Table::TitleItems)?,
            title_flags: column(Table::TitleFlags)?,
            link_items: column(Table::LinkItems)?,
            link_starts: column(Table::LinkStarts)?,
            link_titles: column(Table::LinkTitles)?,
        })
    }

    /// The number of the site whose articles are `schema:isPartOf` this host, if the store has any.
    pub fn site(&self, host: &str) -> Option<u16> {
        self.manifest.sites.binary_search_by(|site| site.host.as_str().cmp(host)).ok().map(|site| site as u16)
    }

    /// The titles themselves, for searching. A key is the site's number in two big-endian bytes, then the title with spaces,
    /// then, only if the URL is irregular, a NUL and the URL.
    pub fn titles(&self) -> &KeyTable {
        &self.titles
    }

    /// The numbers of a site's titles.
    pub fn titles_of_site(&self, site: u16) -> Range<u64> {
        let start = |site: usize| self.manifest.sites.get(site).map_or(self.titles.count(), |site| site.first_title);
        start(site.into())..start(usize::from(site) + 1)
    }

    /// The number of exactly this title, spelled with spaces.
    pub fn find(&self, site: u16, title: &str) -> Result<Option<u64>> {
        // No real title is longer, and allocating would take a tenth of the look-up.
        let (mut short, mut long, length) = ([0; 320], Vec::new(), 2 + title.len() + 1);
        let key = short.get_mut(..length).unwrap_or_else(|| {
            long.resize(length, 0);
            &mut long
        });
        key[..2].copy_from_slice(&site.to_be_bytes());
        key[2..length - 1].copy_from_slice(title.as_bytes());
        match self.titles.ordinal_near(&key[..length - 1], |title| self.title_items.prefetch(title))? {
            None if self.has_irregular_urls => Ok(self.titles.first_with(key)?),
            found => Ok(found),
        }
    }

    /// The number of the title with exactly this regular URL.
    pub(super) fn find_url(&self, url: &str) -> Result<Option<u64>> {
        let site = url.strip_prefix("https://").and_then(|rest| self.site(rest.split_once('/')?.0));
        let (Some(site), Some(title)) = (site, title_in_url(url)) else { return Ok(None) };
        let Some(number) = self.find(site, &title)? else { return Ok(None) };
        Ok((self.sitelink(number)?.url() == url).then_some(number))
    }

    /// The item of a title. If several link to it, the one with the newest revision.
    #[inline]
    pub fn item_of(&self, title: u64) -> Result<EntityId> {
        Ok(EntityId::item(self.title_items.get(title)? as u32))
    }

    /// The numbers of an item's titles on all sites, ascending.
    pub fn titles_of(&self, item: EntityId) -> Result<Vec<u64>> {
        let (links, mut titles) = (self.sitelinks_of(item)?, self.link_titles.cursor());
        let mut numbers = Vec::with_capacity((links.end - links.start).min(1024) as usize);
        links.into_iter().try_for_each(|link| titles.get(link).map(|title| numbers.push(title)))?;
        Ok(numbers)
    }

    /// How many articles an item has.
    pub fn count_of(&self, item: EntityId) -> Result<usize> {
        self.sitelinks_of(item).map(|links| (links.end - links.start) as usize)
    }

    fn sitelinks_of(&self, item: EntityId) -> Result<Range<u64>> {
        if item != EntityId::item(item.number()) {
            return Ok(0..0);
        }
        self.link_items.position(item.number().into())?.map_or(Ok(0..0), |index| self.links_at(index))
    }

    /// Where `sitelink-titles` has the titles of the item at `index` of `sitelink-items`.
    #[inline]
    pub(super) fn links_at(&self, index: u64) -> Result<Range<u64>> {
        let start = self.link_starts.get(index)?;
        Ok(start..self.link_starts.get(index + 1)?.max(start))
    }

    /// The number of an item's title on one site; the first, if the dump gives it several.
    pub fn title_on(&self, item: EntityId, site: u16) -> Result<Option<u64>> {
        let (on_site, links) = (self.titles_of_site(site), self.sitelinks_of(item)?);
        Ok(self.link_titles.first_at_least(links, on_site.start)?.filter(|title| on_site.contains(title)))
    }

    /// The items with so many articles, ascending. Those with none are never among them.
    pub fn items_with(&self, counts: &RangeInclusive<f64>) -> Result<Vec<EntityId>> {
        let [mut linked, mut starts] = [&self.link_items, &self.link_starts].map(PackedArray::cursor);
        let (mut items, mut start) = (Vec::new(), 0);
        for place in 0..self.link_items.count() {
            let end = starts.get(place + 1)?;
            if counts.contains(&(end.abs_diff(std::mem::replace(&mut start, end)) as f64)) {
                items.push(EntityId::item(linked.get(place)? as u32));
            }
        }
        Ok(items)
    }

    /// For each of these titles, how many articles its item has.
    pub fn ranks_of(&self, titles: Range<u64>) -> Result<Vec<u64>> {
        let mut title_items = self.title_items.cursor();
        let with_index = |(title, index)| Ok((title_items.get(title)? as u32, index));
        // In order of item, the look-ups pass through the tables once.
        let mut items = titles.zip(0u32..).map(with_index).collect::<Result<Vec<_>>>()?;
        items.sort_unstable_by_key(|item| item.0);
        let (ids, mut ranks) = (Vec::from_iter(items.iter().map(|item| EntityId::item(item.0))), vec![0; items.len()]);
        self.visit_counts(&ids, |at, count| ranks[items[at].1 as usize] = count).map(|()| ranks)
    }

    /// Visits the index of each of `items` with its number of articles.
    pub(crate) fn visit_counts(&self, items: &[EntityId], mut visit: impl FnMut(usize, u64)) -> Result<()> {
        let [mut linked, mut starts] = [&self.link_items, &self.link_starts].map(PackedArray::cursor);
        for (index, &item) in items.iter().enumerate() {
            let is_item = item == EntityId::item(item.number());
            visit(
                index,
                match if is_item { linked.position(item.number().into())? } else { None } {
                    Some(place) => starts.get(place)?.abs_diff(starts.get(place + 1)?),
                    None => 0,
                },
            );
        }
        Ok(())
    }

    /// Visits the index in `items` and the article of each that has one on this site.
    pub(crate) fn visit_on_site(
        &self,
        items: &[EntityId],
        site: u16,
        mut visit: impl FnMut(usize, &Sitelink<'_>) -> Result<()>,
    ) -> Result<()> {
        let (on_site, mut titles) = (self.titles_of_site(site), Vec::new());
        let [mut linked, mut starts, mut links] =
            [&self.link_items, &self.link_starts, &self.link_titles].map(PackedArray::cursor);
        for (index, item) in items.iter().enumerate().filter(|&(_, &item)| item == EntityId::item(item.number())) {
            let Some(place) = linked.position(item.number().into())? else { continue };
            let title = links.first_at_least(starts.get(place)?..starts.get(place + 1)?, on_site.start)?;
            titles.extend(title.filter(|title| on_site.contains(title)).map(|title| (title, index)));
        }
        // In this order, neighbours share the pages and cache lines of the titles.
        titles.sort_unstable();
        let (mut keys, mut key) = (self.titles.keys(titles.iter().map(|(title, _)| *title)), Vec::new());
        for &(title, index) in &titles {
            key.clear();
            keys.next_into(&mut key)?;
            let sitelink = self.sitelink_with_key(title, key)?;
            visit(index, &sitelink)?;
            key = sitelink.key.into_bytes();
        }
        Ok(())
    }

    /// The articles with these title numbers.
    pub fn sitelinks(&self, numbers: Vec<u64>) -> impl Iterator<Item = Result<Sitelink<'_>>> {
        let mut keys = self.titles.keys(numbers);
        let mut next = move || {
            let mut key = Vec::with_capacity(64);
            keys.next_into(&mut key)?.map(|number| self.sitelink_with_key(number, key)).transpose()
        };
        std::iter::from_fn(move || next().transpose())
    }

    /// The article with this title number.
    pub fn sitelink(&self, number: u64) -> Result<Sitelink<'_>> {
        let mut key = Vec::with_capacity(64);
        self.titles.key_into(number, &mut key)?;
        self.sitelink_with_key(number, key)
    }

    pub(super) fn sitelink_with_key(&self, number: u64, mut key: Vec<u8>) -> Result<Sitelink<'_>> {
        let sitelink = (|| {
            let site = u16::from_be_bytes(*key.first_chunk()?);
            key.drain(..2);
            let host = &self.manifest.sites.get(usize::from(site))?.host;
            let title_bytes = memchr::memchr(0, &key).unwrap_or(key.len());
            Some(Sitelink { links: self, number, site, host, title_bytes, key: String::from_utf8(key).ok()? })
        })();
        Ok(sitelink.ok_or(Malformed).at(self.titles.blobs().path())?)
    }
}

impl<'s> Sitelink<'s> {
    /// The title with spaces and any namespace prefix.
    pub fn title(&self) -> &str {
        &self.key[..self.title_bytes]
    }

    /// Appends the URL exactly as the dump spells it.
    pub fn write_url(&self, out: &mut Vec<u8>) {
        match self.key.get(self.title_bytes + 1..) {
            Some(url) => out.extend_from_slice(url.as_bytes()),
            None => write_article_url(self.host, &self.key, out),
        }
    }

    pub fn url(&self) -> String {
        let mut url = Vec::with_capacity(128);
        self.write_url(&mut url);
        String::from_utf8(url).unwrap_or_default()
    }

    /// Whether [`Reader::node`](super::Reader::node) has triples about the URL.
    pub fn is_described(&self) -> Result<bool> {
        Ok(self.links.title_flags.get(self.number)? & DESCRIBED != 0)
    }

    /// The language of the article's five usual triples, if the link implies them.
    pub(super) fn implied_language(&self) -> Result<Option<&'s str>> {
        let flags = self.links.title_flags.get(self.number)?;
        let language = || {
            self.links
                .manifest
                .link_languages
                .get((flags >> LANGUAGE_SHIFT) as usize)
                .map(String::as_str)
                .ok_or(Malformed)
        };
        Ok((flags & IMPLIED != 0).then(language).transpose().at(self.links.title_flags.blobs().path())?)
    }
}
