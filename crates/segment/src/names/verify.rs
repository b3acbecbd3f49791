//! Checks the index of names against the pages and the titles, by the sum of a hash of each name with each bearer.

use std::num::Wrapping;
use std::ops::{ControlFlow, Range};

use wikimill_disk::{IoContext, ranges, sum_in_parallel};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Bearer, FAN_OUT, NameIndex, level_lengths};
use crate::Result;
use crate::read::Segment;

const PEAKS_PER_JOB: u64 = 1 << 16;

impl Bearer {
    #[inline]
    pub(crate) fn hash_with(self, key: &[u8]) -> u64 {
        xxh3_64_with_seed(key, self.packed())
    }
}

impl Segment {
    /// `expected` is the sum that the pages give.
    pub(crate) fn verify_names(&self, expected: Wrapping<u64>, threads: usize) -> Result<()> {
        let Some(index) = self.stored_names() else { return Ok(()) };
        let sum = sum_in_parallel(threads, 0..index.keys.blobs().count(), |shard| index.sum_of_shard(shard))?;
        self.expect(sum == expected, "its index of names differs from its pages")?;
        let levels = level_lengths(index.bearers.count()).enumerate();
        let jobs = levels.flat_map(|(level, length)| ranges(length, PEAKS_PER_JOB).map(move |peaks| (level, peaks)));
        let wrong = sum_in_parallel(threads, jobs, |(level, peaks)| index.count_wrong_peaks(level, peaks))?;
        self.expect(wrong == 0, "its index of names misjudges which are the most popular")
    }
}

impl NameIndex {
    fn sum_of_shard(&self, shard: u64) -> Result<Wrapping<u64>> {
        let ((first, keys), mut bearers, mut sum) = (self.keys.shard(shard)?, self.bearers.cursor(), Wrapping(0));
        let mut add = |key: &[u8], number: u64| {
            for place in self.places(number..number.wrapping_add(1))? {
                sum += Bearer::unpack(bearers.get(place)?).hash_with(key);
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

    fn count_wrong_peaks(&self, level: usize, peaks: Range<u64>) -> Result<u64> {
        let (mut below, places) = match level.checked_sub(1) {
            None => (self.bearers.cursor(), 0..self.bearers.count()),
            Some(lower) => (self.peaks.cursor(), self.levels[lower]..self.levels[level]),
        };
        let mut wrong = 0;
        for index in peaks {
            let mut under = (places.start + index * FAN_OUT..places.end).take(FAN_OUT as usize);
            // A bearer's popularity is its lowest byte.
            let peak = under.try_fold(0, |peak, place| below.get(place).map(|value| peak.max(value as u8)))?;
            wrong += u64::from(self.peaks.get(self.levels[level] + index)? != u64::from(peak));
        }
        Ok(wrong)
    }
}
