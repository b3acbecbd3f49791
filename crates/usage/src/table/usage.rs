//! Reads a usage table in both directions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hashbrown::HashMap;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use wikimill_disk::bytes::Cursor;
use wikimill_disk::{BlobTable, Error, IoContext, Malformed, Result};
use wikimill_model::EntityId;

use super::blocks::Blocks;
use super::usage_codec::{Pages, Widths, list_bitmaps, take_entities, take_pages};
use super::{TableFile, entity_key, entity_of_key};
use crate::{Aspect, Usage};

/// A usage table, as the catalog describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsageFiles {
    pub by_entity: TableFile,
    pub by_page: TableFile,
    pub dictionary: TableFile,
    #[serde(flatten)]
    pub widths: Widths,
    pub rows: u64,
    pub entities: u64,
    pub pages: u64,
}

pub struct UsageTable {
    by_entity: Blocks,
    by_page: Blocks,
    dictionary: BlobTable,
    widths: Widths,
    /// The aspects, the most frequent first. An aspect's index here is its rank.
    aspects: Vec<Aspect>,
}

impl UsageTable {
    pub fn open(directory: &Path, files: &UsageFiles) -> Result<Self> {
        let dictionary = files.dictionary.open(directory)?;
        let (mut names, mut aspects) = (Cursor(dictionary.get(0)?), Vec::new());
        while !names.is_empty() {
            let aspect = names.prefixed().and_then(|name| Aspect::parse(name).map_err(|_| Malformed));
            aspects.push(aspect.at(dictionary.path())?);
        }
        let (by_entity, by_page) = (Blocks(files.by_entity.open(directory)?), Blocks(files.by_page.open(directory)?));
        Ok(Self { by_entity, by_page, dictionary, widths: files.widths, aspects })
    }

    pub fn aspects(&self) -> &[Aspect] {
        &self.aspects
    }

    #[inline]
    fn aspect(&self, rank: usize) -> Result<&Aspect, Malformed> {
        self.aspects.get(rank).ok_or(Malformed)
    }

    /// Visits the entity's pages with the ranks of their aspects.
    #[inline]
    fn visit(&self, entity: EntityId, mut visit: impl FnMut(usize, Pages) -> Result<(), Malformed>) -> Result<()> {
        self.by_entity.find(entity_key(entity), |value| take_pages(value, self.widths, &mut visit))
    }

    pub fn has(&self, entity: EntityId) -> Result<bool> {
        let mut found = false;
        self.by_entity.find(entity_key(entity), |_| {
            found = true;
            Ok(())
        })?;
        Ok(found)
    }

    pub fn pages(&self, entity: EntityId, wanted: impl Fn(&Aspect) -> bool) -> Result<RoaringBitmap> {
        let mut all = RoaringBitmap::new();
        self.visit(entity, |rank, pages| if wanted(self.aspect(rank)?) { pages.add_to(&mut all) } else { Ok(()) })?;
        Ok(all)
    }

    /// Appends the pages that [`Self::pages`] gives, in ascending order. A large entity has several values in the
    /// table, and a page may end one value and start the next.
    #[inline]
    pub fn list_pages(&self, entity: EntityId, wanted: impl Fn(&Aspect) -> bool, out: &mut Vec<u32>) -> Result<()> {
        self.by_entity.find(entity_key(entity), |value| {
            let (start, mut bitmaps) = (out.len(), Vec::new());
            take_pages(value, self.widths, |rank, pages| {
                match pages {
                    _ if !wanted(self.aspect(rank)?) => {}
                    Pages::One(page) if out.last() == Some(&page) => {}
                    Pages::One(page) => out.push(page),
                    Pages::Bitmap(bytes) => bitmaps.push(bytes),
                }
                Ok(())
            })?;
            if !bitmaps.is_empty() {
                list_bitmaps(&bitmaps, out)?;
                if start > 0 && out.get(start) == out.get(start - 1) {
                    out.remove(start);
                }
            }
            Ok(())
        })
    }

    pub fn pages_by_aspect(
        &self,
        entity: EntityId,
        wanted: impl Fn(&Aspect) -> bool,
    ) -> Result<BTreeMap<Aspect, RoaringBitmap>> {
        let mut by_rank = HashMap::new();
        self.visit(entity, |rank, pages| {
            let aspect = self.aspect(rank)?;
            let slot = by_rank.entry(rank).or_insert_with(|| wanted(aspect).then(RoaringBitmap::new));
            slot.as_mut().map_or(Ok(()), |all| pages.add_to(all))
        })?;
        Ok(by_rank.into_iter().filter_map(|(rank, pages)| Some((self.aspects[rank], pages?))).collect())
    }

    fn popular(&self) -> Result<&[[u8; 8]]> {
        Ok(self.dictionary.get(1)?.as_chunks().0)
    }

    /// In ascending order.
    pub fn usages(&self, page: u32) -> Result<Vec<Usage>> {
        let (popular, mut found) = (self.popular()?, Vec::with_capacity(32));
        self.by_page.find(page.into(), |value| {
            take_entities(value, self.widths, popular, |key, rank| {
                found.push((entity_of_key(key)?, self.aspect(rank)?));
                Ok(())
            })
        })?;
        found.sort_unstable();
        Ok(found.into_iter().map(|(entity, &aspect)| Usage { entity, aspect }).collect())
    }

    /// Visits the pages in ascending order, each with its entities and their indexes into [`Self::aspects`].
    pub fn for_each_page<E: From<Error>>(
        &self,
        mut visit: impl FnMut(u32, &[(EntityId, usize)]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (popular, path) = (self.popular()?, self.by_page.path());
        let (mut entries, mut rows) = (self.by_page.entries(), Vec::new());
        let mut next = entries.next()?;
        while let Some((page, value)) = next {
            let push = |key, rank| {
                rows.push((entity_of_key(key)?, self.aspect(rank).map(|_| rank)?));
                Ok(())
            };
            take_entities(value, self.widths, popular, push).at(path)?;
            next = entries.next()?;
            if next.is_none_or(|(following, _)| following != page) {
                visit(u32::try_from(page).map_err(|_| Malformed).at(path)?, &rows)?;
                rows.clear();
            }
        }
        Ok(())
    }

    /// Visits the keys of the entities within `range`, some more than once.
    pub fn keys_in(&self, range: Range<u64>, visit: impl FnMut(u64) -> Result<()>) -> Result<()> {
        self.by_entity.keys_in(range, visit)
    }

    /// Yields each entity's key, in ascending order, with its pages.
    pub fn pages_by_entity(&self) -> impl Iterator<Item = Result<(u64, RoaringBitmap)>> {
        let (mut entries, mut ahead) = (self.by_entity.entries(), None);
        let mut next = move || {
            let Some((key, mut value)) = ahead.take().map_or_else(|| entries.next(), |entry| Ok(Some(entry)))? else {
                return Ok(None);
            };
            let mut all = RoaringBitmap::new();
            loop {
                take_pages(value, self.widths, |_, pages| pages.add_to(&mut all)).at(self.by_entity.path())?;
                ahead = entries.next()?;
                match ahead {
                    Some((same, more)) if same == key => value = more,
                    _ => return Ok(Some((key, all))),
                }
            }
        };
        std::iter::from_fn(move || next().transpose())
    }

    /// Checks that the two directions hold the same `rows` rows.
    pub fn cross_check(&self, rows: u64) -> Result<()> {
        fn add(sum: &mut (u64, u64), key: u64, page: u32, rank: usize) {
            let hash = xxhash_rust::xxh3::xxh3_64_with_seed(&key.to_le_bytes(), u64::from(page) << 32 | rank as u64);
            *sum = (sum.0 + 1, sum.1.wrapping_add(hash));
        }
        let (mut forward, mut backward, mut entries) = ((0, 0), (0, 0), self.by_entity.entries());
        while let Some((key, value)) = entries.next()? {
            let check = |rank, pages: Pages| {
                match pages {
                    Pages::One(page) => add(&mut forward, key, page, rank),
                    Pages::Bitmap(_) => {
                        let mut all = RoaringBitmap::new();
                        pages.add_to(&mut all)?;
                        all.iter().for_each(|page| add(&mut forward, key, page, rank));
                    }
                }
                Ok(())
            };
            take_pages(value, self.widths, check).at(self.by_entity.path())?;
        }
        self.for_each_page(|page, rows| {
            rows.iter().for_each(|&(entity, rank)| add(&mut backward, entity_key(entity), page, rank));
            Ok::<_, Error>(())
        })?;
        if forward == backward && forward.0 == rows {
            return Ok(());
        }
        Err(Error::damaged(self.by_page.path(), "its rows differ from those in the other direction"))
    }
}
