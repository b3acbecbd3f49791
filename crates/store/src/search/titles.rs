//! Titles by their beginning, with typos forgiven, the best-linked first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use hashbrown::HashSet;
use unicode_normalization::char::decompose_canonical;
use wikimill_disk::PackedArray;
use wikimill_model::EntityId;
use wikimill_segment::Result;

use super::typos::{Automaton, typos_for};
use super::walk::Walk;
use crate::sitelinks::{SiteIndex, Sitelink};

/// The letter without case and accents. Beyond the European scripts, marks make different letters and are kept.
///
/// Titles are stored as they are spelled, so unlike a name, one must fold letter by letter.
#[inline]
fn folded(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    let mut base = None;
    if letter < '\u{2000}' && !('\u{530}'..'\u{1e00}').contains(&letter) {
        decompose_canonical(letter, |part| _ = base.get_or_insert(part));
    }
    base.unwrap_or(letter).to_lowercase().next().map_or(letter, |lower| match lower {
        // Unicode does not take these apart.
        'ς' => 'σ',
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ı' => 'i',
        other => other,
    })
}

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
        let mut found: Vec<TitleHit<'s>> = Vec::new();
        for typos in 0..=typos_for(query.chars().count()) as u16 {
            if found.len() == limit {
                break;
            }
            let (automaton, mut best) = (&Automaton::new(query.chars().map(folded), typos.into(), false), Vec::new());
            for (layer, segment) in self.store.layers.segments() {
                let Some(site) = self.number_in(layer) else { continue };
                let walk = Walk { scope: &site.to_be_bytes(), automaton, is_whole: false, fold: Some(folded) };
                let ranges = walk.ranges(segment.sitelinks().titles())?;
                // Where two items claim a title, an update can leave it to the one whose rank is not stored.
                let live_rank = |title, stored| match self.store.layers.are_several() {
                    true => Ok(self.hit(layer, title, typos)?.map(|hit| hit.sitelinks)),
                    false => Ok(Some(stored)),
                };
                for title in best_linked(segment.title_ranks()?, ranges, limit, live_rank)? {
                    best.extend(self.hit(layer, title, typos)?);
                }
            }
            best.sort_by(|a, b| (b.sitelinks, a.sitelink.title()).cmp(&(a.sitelinks, b.sitelink.title())));
            let known = HashSet::<_>::from_iter(found.iter().map(TitleHit::place));
            found.extend(best.into_iter().filter(|hit| !known.contains(&hit.place())).take(limit - known.len()));
        }
        let exact = exact.iter().find_map(|title| self.exact_hit(title).transpose()).transpose()?;
        if let Some(exact) = exact.filter(|exact| limit > 0 && found.iter().all(|hit| hit.place() != exact.place())) {
            found.truncate(limit - 1);
            found.insert(found.partition_point(|hit| hit.typos == 0), exact);
        }
        Ok(found)
    }

    fn exact_hit(self, title: &str) -> Result<Option<TitleHit<'s>>> {
        for (layer, segment) in self.store.layers.segments() {
            let number = self.number_in(layer).map_or(Ok(None), |site| segment.sitelinks().find(site, title))?;
            if let hit @ Some(_) = number.map_or(Ok(None), |number| self.hit(layer, number, 0))? {
                return Ok(hit);
            }
        }
        Ok(None)
    }

    /// `None` unless the item that has this title now has it in this layer.
    fn hit(self, layer: usize, title: u64, typos: u16) -> Result<Option<TitleHit<'s>>> {
        let sitelink = Sitelink(self.store.layers.segment(layer).sitelinks().sitelink(title)?, layer);
        let item = self.store.item_of(&sitelink)?;
        if self.store.layers.layer_of(item)? != Some(layer) {
            return Ok(None);
        }
        Ok(Some(TitleHit {
            item: self.store.resolve(item)?,
            sitelink,
            sitelinks: self.store.sitelink_count(item)? as u64,
            typos,
        }))
    }
}

impl TitleHit<'_> {
    /// Its layer, and its title's number there.
    fn place(&self) -> (usize, u64) {
        (self.sitelink.1, self.sitelink.0.number)
    }
}

/// The `limit` live titles with the highest ranks, in that order, and among equals in their own. `ranges` ascend.
fn best_linked(
    ranks: &PackedArray,
    ranges: Vec<Range<u64>>,
    limit: usize,
    live_rank: impl Fn(u64, u64) -> Result<Option<u64>>,
) -> Result<Vec<u64>> {
    let (mut best, mut least, mut outcome) = (BinaryHeap::new(), 0, Ok(()));
    for range in ranges {
        ranks.visit_at_least(range, least, |title, rank| {
            match live_rank(title, rank) {
                Ok(rank) => best.extend(rank.map(|rank| (Reverse(rank), title))),
                Err(error) => outcome = Err(error),
            }
            if best.len() > limit {
                best.pop();
            }
            least = best.peek().filter(|_| best.len() == limit).map_or(0, |(Reverse(worst), _)| worst + 1);
            least
        })?;
    }
    outcome.map(|()| best.into_sorted_vec().into_iter().map(|(_, title)| title).collect())
}
