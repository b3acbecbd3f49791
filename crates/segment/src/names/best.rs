//! The bearers of some ranges of names, the most popular first, without reading the others.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use wikimill_disk::ArrayCursor;

use super::{Bearer, FAN_OUT, NameIndex};
use crate::Result;

/// Some places that lie under one peak, or at level 0 one bearer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subtree {
    /// None of its bearers is more popular.
    peak: u8,
    start: Reverse<u64>,
    end: u64,
    level: u32,
    ordinal: u32,
}

/// Gives the place of each bearer with the bearer. Those that are equally popular come in order of place.
pub struct BestBearers<'a, F> {
    index: &'a NameIndex,
    bearers: ArrayCursor<'a>,
    peaks: ArrayCursor<'a>,
    waiting: BinaryHeap<Subtree>,
    is_wanted: F,
}

impl NameIndex {
    /// Of the names with these numbers, the bearers whose ordinals are wanted.
    pub fn best_bearers<F: FnMut(u32) -> Result<bool>>(
        &self,
        numbers: &[Range<u64>],
        is_wanted: F,
    ) -> Result<BestBearers<'_, F>> {
        let (bearers, peaks) = (self.bearers.cursor(), self.peaks.cursor());
        let mut best = BestBearers { index: self, bearers, peaks, waiting: BinaryHeap::new(), is_wanted };
        for numbers in numbers {
            let places = self.places(numbers.clone())?;
            let level = places.end.saturating_sub(places.start).max(1).ilog(FAN_OUT);
            best.add(places, level.min(self.levels.len() as u32))?;
        }
        Ok(best)
    }
}

impl<F: FnMut(u32) -> Result<bool>> BestBearers<'_, F> {
    /// Queues these places, in as many subtrees of this level as they touch.
    fn add(&mut self, places: Range<u64>, level: u32) -> Result<()> {
        let Some(below) = level.checked_sub(1) else {
            for place in places {
                let Bearer { ordinal, popularity } = Bearer::unpack(self.bearers.get(place)?);
                if (self.is_wanted)(ordinal)? {
                    self.waiting.push(Subtree { peak: popularity, start: Reverse(place), end: place, level, ordinal });
                }
            }
            return Ok(());
        };
        let width = FAN_OUT.pow(level);
        for index in places.start / width..places.end.div_ceil(width) {
            let peak = self.peaks.get(self.index.levels[below as usize] + index)? as u8;
            let (start, end) = (places.start.max(index * width), places.end.min((index + 1) * width));
            self.waiting.push(Subtree { peak, start: Reverse(start), end, level, ordinal: 0 });
        }
        Ok(())
    }
}

impl<F: FnMut(u32) -> Result<bool>> Iterator for BestBearers<'_, F> {
    type Item = Result<(u64, Bearer)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Subtree { peak, start: Reverse(start), end, level, ordinal } = self.waiting.pop()?;
            let Some(below) = level.checked_sub(1) else {
                return Some(Ok((start, Bearer { ordinal, popularity: peak })));
            };
            if let Err(error) = self.add(start..end, below) {
                return Some(Err(error));
            }
        }
    }
}
