//! From items to their articles and back.

use wikimill_model::EntityId;
use wikimill_segment::{Posting, Result, Sitelinks};

use crate::reader::Reader;
use crate::store::Store;

/// An article, and the layer that has it.
#[derive(Clone, Debug)]
pub struct Sitelink<'s>(pub(crate) wikimill_segment::Sitelink<'s>, pub(crate) usize);

/// The links to one site.
#[derive(Clone, Copy)]
pub struct SiteIndex<'s> {
    pub(crate) store: &'s Store,
    pub(crate) host: &'s str,
    /// Its number in the base.
    in_base: Option<u16>,
}

impl Store {
    /// Absent if nothing links to the site of this host, or ever did.
    pub fn site(&self, host: &str) -> Option<SiteIndex<'_>> {
        self.layers.segments().find_map(|(layer, segment)| {
            let site = segment.sitelinks().site(host)?;
            let host = &segment.manifest().sites[usize::from(site)].host;
            Some(SiteIndex { store: self, host, in_base: (layer == 0).then_some(site) })
        })
    }

    /// The hosts of all sites, ascending.
    pub fn hosts(&self) -> std::collections::BTreeSet<&str> {
        self.layers.segments().flat_map(|(_, segment)| &segment.manifest().sites).map(|site| &*site.host).collect()
    }

    /// The layer and the tables that have an item's links.
    #[inline]
    fn links_of(&self, item: EntityId) -> Result<Option<(usize, &Sitelinks)>> {
        Ok(self.layers.layer_of(item)?.map(|layer| (layer, self.layers.segment(layer).sitelinks())))
    }

    /// How many articles an item has. It reads none of them.
    pub fn sitelink_count(&self, item: EntityId) -> Result<usize> {
        self.links_of(item)?.map_or(Ok(0), |(_, links)| links.count_of(item))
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
        let Some((layer, links)) = self.links_of(item)? else { return Ok(None.into_iter().flatten()) };
        let mut titles = links.titles_of(item)?;
        if let Some(sites) = sites {
            let numbers = || sites.iter().filter_map(|on| on.number_in(layer));
            titles.retain(|title| numbers().any(|site| links.titles_of_site(site).contains(title)));
        }
        let sitelinks = links.sitelinks(titles).map(move |link| Ok(Sitelink(link?, layer)));
        Ok(Some(sitelinks).into_iter().flatten())
    }

    /// The item of an article. If several link to it, the one with the newest revision.
    pub fn item_of(&self, article: &Sitelink<'_>) -> Result<EntityId> {
        let within_layer = self.layers.segment(article.1).sitelinks().item_of(article.0.number)?;
        match self.layers.are_several() && self.manifest().counts.sitelink_conflicts > 0 {
            true => Ok(self.layers.item_of(article.host(), article.title())?.unwrap_or(within_layer)),
            false => Ok(within_layer),
        }
    }
}

impl<'s> SiteIndex<'s> {
    #[inline]
    pub(crate) fn number_in(self, layer: usize) -> Option<u16> {
        if layer == 0 { self.in_base } else { self.store.layers.segment(layer).sitelinks().site(self.host) }
    }

    pub fn article_count(self) -> Result<u64> {
        match (self.in_base, self.store.layers.are_several()) {
            (Some(site), false) => {
                let titles = self.store.layers.base().sitelinks().titles_of_site(site);
                Ok(titles.end - titles.start)
            }
            _ => {
                let linked = |segment: &wikimill_segment::Segment| {
                    segment
                        .sitelinks()
                        .site(self.host)
                        .map_or(Ok(Default::default()), |site| segment.posting(Posting::LinksTo(site)))
                };
                Ok(self.store.gather(linked)?.len())
            }
        }
    }

    /// The item of exactly this title, spelled with spaces. If several link to it, the one with the newest revision.
    #[inline]
    pub fn item_of(self, title: &str) -> Result<Option<EntityId>> {
        let (layers, links) = (&self.store.layers, self.store.layers.base().sitelinks());
        match self.in_base.filter(|_| !layers.are_several()) {
            Some(site) => links.find(site, title)?.map(|title| links.item_of(title)).transpose(),
            None => layers.item_on(self.host, self.in_base, title),
        }
    }

    /// The item's article; the first, if the dump gives it several.
    #[inline]
    pub fn sitelink_of(self, item: EntityId) -> Result<Option<Sitelink<'s>>> {
        let Some((layer, links)) = self.store.links_of(item)? else { return Ok(None) };
        let title = self.number_in(layer).map_or(Ok(None), |site| links.title_on(item, site))?;
        title.map(|title| Ok(Sitelink(links.sitelink(title)?, layer))).transpose()
    }

    /// Whether the item has an article here, and no item with a newer revision has the same one.
    pub fn is_own_link(self, item: EntityId) -> Result<bool> {
        let (layers, links) = (&self.store.layers, self.store.layers.base().sitelinks());
        let holder = match self.in_base.filter(|_| !layers.are_several()) {
            Some(site) => links.title_on(item, site)?.map(|title| links.item_of(title)),
            None => self.sitelink_of(item)?.map(|article| self.store.item_of(&article)),
        };
        Ok(holder.transpose()? == Some(item))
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
        self.0.badges(reader.layers.of_layer(self.1))
    }
}
