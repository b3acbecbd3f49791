//! Checks the index of names against the pages and the titles, by the sum of a hash of each name with each bearer.

use std::num::Wrapping;
use std::ops::ControlFlow;

use wikimill_disk::{IoContext, Resources, run_ordered};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::extract::extract;
use super::{Bearer, FAN_OUT, NameIndex, level_lengths};
use crate::read::Segment;
use crate::{Error, Result};

fn hash_of(key: &[u8], bearer: Bearer) -> u64 {
    xxh3_64_with_seed(key, bearer.packed())
}

impl Segment {
    pub(crate) fn verify_names(&self, resources: &Resources) -> Result<()> {
        let Some(index) = self.stored_names() else { return Ok(()) };
        let (mut jobs, mut shards) = (self.page_jobs(), 0..index.keys.blobs().count());
        let (threads, mut difference) = (resources.threads_within(64 << 20), Wrapping(0));
        let of_pages = |(): &mut (), pages| {
            let mut sum = Wrapping(0);
            extract(self, pages, |key, bearer| {
                sum += hash_of(key, bearer);
                Ok(())
            })
            .map(|()| sum)
        };
        let mut add = |sum: Wrapping<u64>| {
            difference += sum;
            Ok::<(), Error>(())
        };
        run_ordered(threads, || Ok(jobs.next()), || (), of_pages, &mut add)?;
        run_ordered(threads, || Ok(shards.next()), || (), |(), shard| Ok(-index.sum_of_shard(shard)?), &mut add)?;
        self.expect(difference.0 == 0, "its index of names differs from its pages")?;
        self.expect(index.has_true_peaks()?, "its index of names misjudges which are the most popular")
    }
}

impl NameIndex {
    fn sum_of_shard(&self, shard: u64) -> Result<Wrapping<u64>> {
        let ((first, keys), mut bearers, mut sum) = (self.keys.shard(shard)?, self.bearers.cursor(), Wrapping(0));
        let mut add = |key: &[u8], number: u64| {
            for place in self.places(number..number.wrapping_add(1))? {
                sum += hash_of(key, Bearer::unpack(bearers.get(place)?));
            }
            Ok(())
        };
        let mut outcome = Ok(());
        let scanned = keys.scan(0..usize::MAX, &mut Vec::new(), |key, index| {
            outcome = add(key, first.wrapping_add(index as u64));
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        scanned.map(drop).at(self.path())?;
        outcome.map(|()| sum)
    }

    fn has_true_peaks(&self) -> Result<bool> {
        let (mut below, mut places) = (self.bearers.cursor(), 0..self.bearers.count());
        for (&start, length) in self.levels.iter().zip(level_lengths(self.bearers.count())) {
            for (index, first) in (start..).zip(places.clone().step_by(FAN_OUT as usize)) {
                let mut under = (first..places.end).take(FAN_OUT as usize);
                // A bearer's popularity is its lowest byte.
                let peak = under.try_fold(0, |peak, place| below.get(place).map(|value| peak.max(value as u8)))?;
                if self.peaks.get(index)? != u64::from(peak) {
                    return Ok(false);
                }
            }
            (below, places) = (self.peaks.cursor(), start..start + length);
        }
        Ok(true)
    }
}
