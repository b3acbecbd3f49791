//! Usage rows a slice at a time, in the order of MediaWiki's API: page, entity id as text, aspect as text.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use wikimill_model::EntityId;

use crate::{Aspect, Invalid, Result, Snapshot, Usage, Wiki};

/// A usage row. As text it is MediaWiki's continuation value, such as `52|Q7|S`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Row {
    pub page: u32,
    pub entity: EntityId,
    pub aspect: Aspect,
}

/// `Q10` comes before `Q9`.
fn compare_as_text(a: EntityId, b: EntityId) -> Ordering {
    if a == b { Ordering::Equal } else { a.to_string().cmp(&b.to_string()) }
}

impl Ord for Row {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.page.cmp(&other.page))
            .then_with(|| compare_as_text(self.entity, other.entity))
            .then_with(|| self.aspect.cmp(&other.aspect))
    }
}

impl PartialOrd for Row {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}|{}|{}", self.page, self.entity, self.aspect)
    }
}

impl FromStr for Row {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let parse = || {
            let [page, entity, aspect] = text.splitn(4, '|').collect::<Vec<_>>().try_into().ok()?;
            Some(Self { page: page.parse().ok()?, entity: entity.parse().ok()?, aspect: aspect.parse().ok()? })
        };
        parse()
            .ok_or_else(|| Invalid(format!("{text:?} is not a continuation value; send back the one you were given")))
    }
}

/// Part of a long answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice<T> {
    pub rows: Vec<T>,
    /// The first row not returned. Pass it as `from` to go on.
    pub next: Option<T>,
}

impl<T> Slice<T> {
    fn new(mut rows: Vec<T>, limit: usize) -> Self {
        let next = rows.drain(limit.min(rows.len())..).next();
        Self { rows, next }
    }
}

fn distinct<T: Ord + Copy>(values: &[T]) -> Vec<T> {
    values.iter().copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

impl Wiki<'_> {
    /// Up to `limit` rows of these entities, starting at `from`: `list=wblistentityusage`.
    pub fn rows_of_entities(
        &self,
        entities: &[EntityId],
        wanted: impl Fn(&Aspect) -> bool,
        from: Option<Row>,
        limit: usize,
    ) -> Result<Slice<Row>> {
        // One stream of pages for each entity and aspect, in the order that rows of one page have.
        let mut entities = distinct(entities);
        entities.sort_by_cached_key(EntityId::to_string);
        let (mut streams, mut heap) = (Vec::new(), BinaryHeap::new());
        for entity in entities {
            for (aspect, mut pages) in self.pages_by_aspect(entity, &wanted)? {
                match from {
                    Some(from) if (Row { entity, aspect, ..from }) < from => pages.remove_range(..=from.page),
                    Some(from) => pages.remove_range(..from.page),
                    None => 0,
                };
                // Keep only the pages that can be in this slice, so that many large bitmaps are not in memory at once.
                let mut pages = pages.iter().take(limit.saturating_add(1)).collect::<Vec<_>>().into_iter();
                heap.extend(pages.next().map(|page| Reverse((page, streams.len()))));
                streams.push((entity, aspect, pages));
            }
        }
        let mut rows = Vec::new();
        while rows.len() <= limit
            && let Some(Reverse((page, stream))) = heap.pop()
        {
            let (entity, aspect, pages) = &mut streams[stream];
            rows.push(Row { page, entity: *entity, aspect: *aspect });
            heap.extend(pages.next().map(|page| Reverse((page, stream))));
        }
        Ok(Slice::new(rows, limit))
    }

    /// Up to `limit` rows of these pages, starting at `from`: `prop=wbentityusage`.
    pub fn rows_of_pages(
        &self,
        pages: &[u32],
        wanted: impl Fn(&Usage) -> bool,
        from: Option<Row>,
        limit: usize,
    ) -> Result<Slice<Row>> {
        let mut rows = Vec::new();
        for page in distinct(pages).into_iter().filter(|&page| from.is_none_or(|from| from.page <= page)) {
            let mut usages = self.usages(page)?;
            usages.retain(&wanted);
            usages.sort_by_cached_key(|usage| usage.entity.to_string());
            let all = usages.into_iter().map(|Usage { entity, aspect }| Row { page, entity, aspect });
            rows.extend(all.skip_while(|row| from.is_some_and(|from| *row < from)));
            if rows.len() > limit {
                break;
            }
        }
        Ok(Slice::new(rows, limit))
    }
}

impl Snapshot {
    /// Up to `limit` pairs of an entity and a wiki subscribed to it, starting at `from`: `list=wbsubscribers`.
    pub fn subscriptions(
        &self,
        entities: &[EntityId],
        from: Option<(EntityId, &str)>,
        limit: usize,
    ) -> Result<Slice<(EntityId, &str)>> {
        let (mut entities, mut rows) = (distinct(entities), Vec::new());
        entities.sort_by_cached_key(EntityId::to_string);
        for entity in entities {
            let is_reached =
                |wiki: &&str| from.is_none_or(|from| compare_as_text(entity, from.0).then(wiki.cmp(&from.1)).is_ge());
            rows.extend(self.subscribers(entity)?.into_iter().filter(is_reached).map(|wiki| (entity, wiki)));
            if rows.len() > limit {
                break;
            }
        }
        Ok(Slice::new(rows, limit))
    }
}
