//! Questions that read all of a wiki's usage: what is used at all, and what most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use hashbrown::HashMap;
use roaring::RoaringBitmap;
use serde::Serialize;
use wikimill_disk::IoContext;
use wikimill_model::EntityId;

use crate::table::{entity_key, entity_of_key};
use crate::{Aspect, Error, Result, Snapshot, Wiki};

/// How much an entity is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Popularity {
    pub entity: EntityId,
    pub pages: u64,
    pub wikis: u32,
}

/// Each entity's key, in ascending order, with its number of pages.
type PageCounts<'a> = Box<dyn Iterator<Item = Result<(u64, u64)>> + 'a>;

/// How much an aspect is used, on any entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AspectPopularity {
    pub aspect: Aspect,
    pub pages: u64,
    pub wikis: u32,
}

impl Wiki<'_> {
    /// The pages that hold each aspect, of whichever entity. Aspects are counted as `key` gives them, or not at all.
    pub fn pages_by_key(&self, key: impl Fn(Aspect) -> Option<Aspect>) -> Result<HashMap<Aspect, RoaringBitmap>> {
        let mut all = HashMap::<Aspect, RoaringBitmap>::new();
        if let Some(table) = self.tables.usage()? {
            let keys = Vec::from_iter(table.aspects().iter().map(|&aspect| key(aspect)));
            let mut by_rank = vec![RoaringBitmap::new(); keys.len()];
            table.for_each_page(|page, rows| {
                rows.iter().filter(|row| keys[row.1].is_some()).for_each(|row| _ = by_rank[row.1].try_push(page));
                Ok::<_, Error>(())
            })?;
            for (key, mut pages) in keys.into_iter().zip(by_rank).filter_map(|(key, pages)| Some((key?, pages))) {
                self.changed.iter().for_each(|changed| pages -= &changed.pages);
                *all.entry(key).or_default() |= pages;
            }
        }
        for page in self.changed.into_iter().flat_map(|changed| &changed.pages) {
            let keys = self.usages(page)?.into_iter().filter_map(|usage| key(usage.aspect));
            keys.for_each(|key| _ = all.entry(key).or_default().insert(page));
        }
        all.retain(|_, pages| !pages.is_empty());
        Ok(all)
    }

    /// The entities that some page uses. One may come twice.
    pub fn used_entities(&self) -> Result<impl Iterator<Item = Result<EntityId>>> {
        let used = self.page_counts()?.into_iter().flatten().filter(|entry| !matches!(entry, Ok((_, 0))));
        Ok(used.map(|entry| Ok(entity_of_key(entry?.0).at(&self.snapshot.generation.directory)?)))
    }

    /// The page counts in two streams: one from the table, and one from the journal.
    fn page_counts(&self) -> Result<[PageCounts<'_>; 2]> {
        let mut journaled = BTreeMap::new();
        for page in self.changed.into_iter().flat_map(|changed| &changed.pages) {
            for usages in self.usages(page)?.chunk_by(|a, b| a.entity == b.entity) {
                *journaled.entry(entity_key(usages[0].entity)).or_default() += 1;
            }
        }
        let built = self.tables.usage()?.into_iter().flat_map(|table| table.pages_by_entity()).map(|entry| {
            let (key, pages) = entry?;
            Ok((key, self.changed.map_or(pages.len(), |changed| pages.difference_len(&changed.pages))))
        });
        Ok([Box::new(built), Box::new(journaled.into_iter().map(Ok))])
    }
}

impl Snapshot {
    /// The `limit` entities that the most pages of these wikis use. Ties go to the lower id. It reads the whole usage
    /// tables.
    pub fn top(&self, wikis: &[Wiki], limit: usize) -> Result<Vec<Popularity>> {
        let mut streams = Vec::new();
        for wiki in wikis {
            streams.extend(wiki.page_counts()?);
        }
        let mut heads = BinaryHeap::new();
        let mut advance = |heads: &mut BinaryHeap<_>, stream: usize| -> Result<()> {
            heads.extend(streams[stream].next().transpose()?.map(|(key, pages)| Reverse((key, stream, pages))));
            Ok(())
        };
        (0..2 * wikis.len()).try_for_each(|stream| advance(&mut heads, stream))?;
        let mut best = BinaryHeap::new();
        while let Some(&Reverse((key, ..))) = heads.peek() {
            let (mut total, mut wiki_count, mut last_wiki) = (0, 0, None);
            while let Some(&Reverse((same, stream, pages))) = heads.peek()
                && same == key
            {
                heads.pop();
                total += pages;
                wiki_count += u32::from(pages > 0 && last_wiki.replace(stream / 2) != Some(stream / 2));
                advance(&mut heads, stream)?;
            }
            let entry = (Reverse(total), entity_of_key(key).at(&self.generation.directory)?, wiki_count);
            if total > 0 && (best.len() < limit || best.peek().is_some_and(|worst| entry < *worst)) {
                best.push(entry);
                if best.len() > limit {
                    best.pop();
                }
            }
        }
        let popularity = |(Reverse(pages), entity, wikis)| Popularity { entity, pages, wikis };
        Ok(best.into_sorted_vec().into_iter().map(popularity).collect())
    }

    /// As [`Self::top`], for aspects as [`Wiki::pages_by_key`] counts them.
    pub fn top_aspects(
        &self,
        wikis: &[Wiki],
        key: impl Fn(Aspect) -> Option<Aspect>,
        limit: usize,
    ) -> Result<Vec<AspectPopularity>> {
        let mut all = HashMap::new();
        for wiki in wikis {
            for (aspect, pages) in wiki.pages_by_key(&key)? {
                let total = all.entry(aspect).or_insert(AspectPopularity { aspect, pages: 0, wikis: 0 });
                (total.pages, total.wikis) = (total.pages + pages.len(), total.wikis + 1);
            }
        }
        let mut best = Vec::from_iter(all.into_values());
        best.sort_unstable_by_key(|total| (Reverse(total.pages), total.aspect));
        best.truncate(limit);
        Ok(best)
    }
}
