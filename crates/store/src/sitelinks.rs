//! From items to their articles and back.

use wikimill_model::EntityId;
use wikimill_segment::{Result, Sitelinks};

use crate::reader::Reader;
use crate::store::Store;

/// An article.
#[derive(Clone, Debug)]
pub struct Sitelink<'s>(pub(crate) wikimill_segment::Sitelink<'s>);

/// The links to one site.
#[derive(Clone, Copy)]
pub struct SiteIndex<'s> {
    pub(crate) store: &'s Store,
    pub(crate) site: u16,
}

impl Store {
    /// Absent if nothing links to the site of this host.
    pub fn site(&self, host: &str) -> Option<SiteIndex<'_>> {
        Some(SiteIndex { store: self, site: self.segment.sitelinks().site(host)? })
    }

    /// How many articles an item has. It reads none of them.
    pub fn sitelink_count(&self, item: EntityId) -> Result<usize> {
        Ok(self.segment.sitelinks().titles_of(item)?.len())
    }

    /// An item's articles, in the order of their hosts.
    pub fn sitelinks_of(&self, item: EntityId) -> Result<impl Iterator<Item = Result<Sitelink<'_>>>> {
        self.sitelinks_among(item, None)
    }

    /// As [`Self::sitelinks_of`], but only on these sites if any are given. The other titles are not read.
    pub fn sitelinks_among<'s>(
        &'s self,
        item: EntityId,
        sites: Option<Vec<SiteIndex<'s>>>,
    ) -> Result<impl Iterator<Item = Result<Sitelink<'s>>>> {
        let links = self.segment.sitelinks();
        let is_wanted = move |title: &Result<u64>| match (&sites, title) {
            (Some(sites), Ok(title)) => sites.iter().any(|on| links.titles_of_site(on.site).contains(title)),
            _ => true,
        };
        Ok(links.titles_of(item)?.filter(is_wanted).map(|title| links.sitelink(title?).map(Sitelink)))
    }

    /// The item of an article. If several link to it, the one with the newest revision.
    pub fn item_of(&self, article: &Sitelink<'_>) -> Result<EntityId> {
        self.segment.sitelinks().item_of(article.0.number)
    }
}

impl<'s> SiteIndex<'s> {
    #[inline]
    pub(crate) fn tables(self) -> &'s Sitelinks {
        self.store.segment.sitelinks()
    }

    pub fn article_count(self) -> u64 {
        let titles = self.tables().titles_of_site(self.site);
        titles.end - titles.start
    }

    /// The item of exactly this title, spelled with spaces. If several link to it, the one with the newest revision.
    #[inline]
    pub fn item_of(self, title: &str) -> Result<Option<EntityId>> {
        self.tables().find(self.site, title)?.map(|title| self.tables().item_of(title)).transpose()
    }

    /// The item's article; the first, if the dump gives it several.
    #[inline]
    pub fn sitelink_of(self, item: EntityId) -> Result<Option<Sitelink<'s>>> {
        self.tables().title_on(item, self.site)?.map(|title| self.tables().sitelink(title).map(Sitelink)).transpose()
    }

    /// Whether the item has an article here, and no item with a newer revision has the same one.
    pub fn is_own_link(self, item: EntityId) -> Result<bool> {
        let title = self.tables().title_on(item, self.site)?;
        Ok(title.map(|title| self.tables().item_of(title)).transpose()? == Some(item))
    }
}

impl<'s> Sitelink<'s> {
    pub fn host(&self) -> &'s str {
        self.0.host
    }

    /// With spaces and any namespace prefix.
    #[inline]
    pub fn title(&self) -> &str {
        self.0.title()
    }

    /// Exactly as the dump spells it.
    pub fn url(&self) -> String {
        self.0.url()
    }

    /// Appends [`Self::url`].
    #[inline]
    pub fn write_url(&self, out: &mut Vec<u8>) {
        self.0.write_url(out)
    }

    /// In ascending order.
    pub fn badges(&self, reader: &Reader<'_>) -> Result<Vec<EntityId>> {
        self.0.badges(&reader.segment)
    }
}
