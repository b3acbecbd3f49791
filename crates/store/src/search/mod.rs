//! Titles by their beginning, with typos forgiven, the best-linked first.

mod distance;
mod walk;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use walk::Walk;
use wikimill_disk::PackedArray;
use wikimill_model::EntityId;
use wikimill_segment::Result;

use crate::sitelinks::{SiteIndex, Sitelink};

/// How many letters a query needs for none, one and two typos. With fewer, nearly every title would match.
const LETTERS_FOR_TYPOS: [usize; distance::MAX_TYPOS + 1] = [0, 4, 8];

pub struct TitleHit<'s> {
    pub item: EntityId,
    pub sitelink: Sitelink<'s>,
    /// How many sitelinks the item has.
    pub sitelinks: u64,
    pub typos: u16,
}

impl<'s> SiteIndex<'s> {
    /// Up to `limit` titles that begin with `query`, whatever their case and accents.
    ///
    /// Those with fewer typos come first, then those whose item has more sitelinks. The first of the `exact` titles
    /// that exists is always among them.
    pub fn search(self, query: &str, exact: &[&str], limit: usize) -> Result<Vec<TitleHit<'s>>> {
        let (links, ranks) = (self.tables(), self.store.segment.title_ranks()?);
        let letters: Vec<_> = query.chars().map(distance::folded).collect();
        let mut found: Vec<(u64, u16)> = Vec::new();
        for (typos, _) in (0..).zip(LETTERS_FOR_TYPOS).filter(|&(_, needed)| letters.len() >= needed) {
            if found.len() == limit {
                break;
            }
            let mut known: Vec<_> = found.iter().map(|&(title, _)| title).collect();
            known.sort_unstable();
            let best = best_linked(ranks, Walk::ranges(links.titles(), self.site, &letters, typos)?, limit)?;
            let new = best.into_iter().filter(|title| known.binary_search(title).is_err());
            found.extend(new.take(limit - known.len()).map(|title| (title, typos)));
        }
        let exact = exact.iter().find_map(|title| links.find(self.site, title).transpose()).transpose()?;
        if let Some(exact) = exact.filter(|&exact| limit > 0 && found.iter().all(|&(title, _)| title != exact)) {
            found.truncate(limit - 1);
            found.insert(found.partition_point(|&(_, typos)| typos == 0), (exact, 0));
        }
        let hit = |(title, typos)| {
            let item = self.store.resolve(links.item_of(title)?)?;
            Ok(TitleHit { item, sitelink: Sitelink(links.sitelink(title)?), sitelinks: ranks.get(title)?, typos })
        };
        found.into_iter().map(hit).collect()
    }
}

/// The `limit` titles with the highest ranks, in that order, and among equals in their own. `ranges` ascend.
fn best_linked(ranks: &PackedArray, ranges: Vec<Range<u64>>, limit: usize) -> Result<Vec<u64>> {
    let (mut best, mut least) = (BinaryHeap::new(), 0);
    for range in ranges {
        ranks.visit_at_least(range, least, |title, rank| {
            best.push((Reverse(rank), title));
            if best.len() > limit {
                best.pop();
            }
            least = best.peek().filter(|_| best.len() == limit).map_or(0, |(Reverse(worst), _)| worst + 1);
            least
        })?;
    }
    Ok(best.into_sorted_vec().into_iter().map(|(_, title)| title).collect())
}
