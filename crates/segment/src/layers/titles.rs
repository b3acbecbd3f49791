//! Which item has an article, when the layers may disagree.

use std::cmp::Reverse;

use wikimill_model::{EntityId, Term, Vocab};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::header::StoredHeader;
use super::{Layers, lazily, united};
use crate::{Result, Segment};

pub fn title_hash(host: &str, title: &str) -> u32 {
    xxh3_64_with_seed(title.as_bytes(), xxh3_64(host.as_bytes())) as u32
}

impl Layers {
    /// The item of exactly this title, spelled with spaces. If several link to it, the one with the newest revision.
    pub fn item_of(&self, host: &str, title: &str) -> Result<Option<EntityId>> {
        self.item_on(host, self.base().sitelinks().site(host), title)
    }

    /// As [`Self::item_of`], for a caller who knows the site's number in the base.
    pub fn item_on(&self, host: &str, in_base: Option<u16>, title: &str) -> Result<Option<EntityId>> {
        if !self.is_contested(host, title)? {
            let mut has_lost_winner = false;
            for (layer, segment) in self.segments() {
                let site = if layer == 0 { in_base } else { segment.sitelinks().site(host) };
                let Some(site) = site else { continue };
                let Some(number) = segment.sitelinks().find(site, title)? else { continue };
                let item = segment.sitelinks().item_of(number)?;
                if self.layer_of(item)? == Some(layer) {
                    return Ok(Some(item));
                }
                has_lost_winner |= segment.manifest().counts.sitelink_conflicts > 0;
            }
            if !has_lost_winner {
                return Ok(None);
            }
        }
        let (reader, mut newest) = (self.reader(), None);
        for item in self.items_linking(host, title)? {
            let revision = reader.entity(item)?.map_or(Ok(None), |entity| entity.revision())?;
            newest = newest.max(Some((revision, Reverse(item))));
        }
        Ok(newest.map(|(_, Reverse(item))| item))
    }

    /// Whether items of different layers may link to the title.
    #[inline]
    pub(crate) fn is_contested(&self, host: &str, title: &str) -> Result<bool> {
        let contested = lazily(&self.contested, || united(self.headers(0).map(StoredHeader::contested)))?;
        Ok(!contested.is_empty() && contested.contains(title_hash(host, title)))
    }

    /// Every item that links to the title.
    pub fn items_linking(&self, host: &str, title: &str) -> Result<Vec<EntityId>> {
        let mut live = Vec::new();
        for (layer, segment) in self.segments() {
            let Some(number) = find(segment, host, title)? else { continue };
            let (link, mut items) = (segment.sitelinks().sitelink(number)?, vec![segment.sitelinks().item_of(number)?]);
            // The items that lost the title within this layer are named by the article's node.
            if segment.manifest().counts.sitelink_conflicts > 0 && link.is_described()? {
                let node = segment.reader().node(Term::Iri(&link.url()))?;
                let pairs = node.pairs()?.into_iter().filter(|pair| pair.0.vocab() == Some(Vocab::About));
                items.extend(pairs.filter_map(|pair| pair.1.entity()));
            }
            for item in items {
                live.extend((self.layer_of(item)? == Some(layer)).then_some(item));
            }
        }
        Ok(live)
    }
}

fn find(segment: &Segment, host: &str, title: &str) -> Result<Option<u64>> {
    segment.sitelinks().site(host).map_or(Ok(None), |site| segment.sitelinks().find(site, title))
}
