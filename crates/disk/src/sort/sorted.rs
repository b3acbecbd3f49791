//! Reading a sorter's records in order, while other threads merge the ranges ahead.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::Records;
use super::ranges::{KeyRange, Ranges};
use crate::parallel::{Task, run_with_chores};
use crate::{Error, Result, lock};

/// A range that the first thread to need it merges.
enum Merging {
    Waiting(KeyRange),
    Done(Records),
}

type SharedRange = Arc<Mutex<Merging>>;

/// Passes the merged records to `then`. After an error the range still waits, so its reader gets that error too.
fn merge(range: &SharedRange, then: impl FnOnce(&mut Records)) -> Result<()> {
    let mut range = lock(range);
    if let Merging::Waiting(waiting) = &*range {
        *range = Merging::Done(waiting.merge()?);
    }
    if let Merging::Done(records) = &mut *range {
        then(records);
    }
    Ok(())
}

/// The least that a batch holds, unless it is the last.
#[derive(Clone, Copy)]
pub enum BatchSize {
    Records(usize),
    Bytes(usize),
}

/// Distinct records in ascending order.
pub struct Sorted {
    ranges: Ranges,
    /// The ranges after `current` that have been handed to threads.
    ahead: VecDeque<SharedRange>,
    most_ahead: usize,
    current: Records,
    /// The next record's index in `current`. It is past the end only if no record is left.
    at: usize,
}

impl Sorted {
    pub(super) fn new(ranges: Ranges, most_ahead: usize) -> Result<Self> {
        let mut sorted = Self { ranges, ahead: VecDeque::new(), most_ahead, current: Records::default(), at: 0 };
        sorted.skip(0).map(|()| sorted)
    }

    fn next_range(&mut self) -> Result<Option<SharedRange>> {
        Ok(self.ranges.next()?.map(|range| Arc::new(Mutex::new(Merging::Waiting(range)))))
    }

    /// The current record, which is the smallest that is left.
    #[inline]
    pub fn peek(&self) -> Option<&[u8]> {
        (self.at < self.current.len()).then(|| self.current.get(self.at))
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.skip(1)
    }

    #[inline]
    fn skip(&mut self, records: usize) -> Result<()> {
        self.at += records;
        if self.at < self.current.len() { Ok(()) } else { self.enter_next_range() }
    }

    #[cold]
    fn enter_next_range(&mut self) -> Result<()> {
        (self.current, self.at) = Default::default();
        while self.current.is_empty()
            && let Some(range) = self.ahead.pop_front().map_or_else(|| self.next_range(), |range| Ok(Some(range)))?
        {
            merge(&range, |records| self.current = std::mem::take(records))?;
        }
        Ok(())
    }

    /// Takes `size` of records, and then more until `may_end(batch, next_record)`. A batch is never empty, and `None`
    /// is the end.
    pub fn next_batch(
        &mut self,
        size: BatchSize,
        mut may_end: impl FnMut(&Records, &[u8]) -> bool,
    ) -> Result<Option<Records>> {
        let mut batch = Records::default();
        while let Some(record) = self.peek() {
            let end = match size {
                BatchSize::Records(count) if batch.len() < count => {
                    self.current.len().min(self.at + count - batch.len())
                }
                BatchSize::Bytes(bytes) if batch.bytes() < bytes => {
                    self.current.count_to_reach(self.current.start_of(self.at) + bytes - batch.bytes())
                }
                _ if !batch.is_empty() && may_end(&batch, record) => break,
                _ => self.at + 1,
            };
            batch.extend_from(&self.current, self.at..end);
            self.skip(end - self.at)?;
        }
        Ok((!batch.is_empty()).then_some(batch))
    }

    /// As [`run_ordered`](crate::run_ordered), for jobs that are cut from these records. The same threads merge the runs between jobs.
    pub fn run_ordered<J, S, R: Send, E: From<Error> + Send>(
        mut self,
        threads: usize,
        mut next_job: impl FnMut(&mut Self) -> Result<Option<J>, E> + Send,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, J) -> Result<R, E> + Sync,
        commit: impl FnMut(R) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let next_task = || {
            if self.ahead.len() < self.most_ahead
                && let Some(range) = self.next_range()?
            {
                self.ahead.push_back(range.clone());
                return Ok(Some(Task::Chore(Box::new(move || _ = merge(&range, |_| ())))));
            }
            Ok(next_job(&mut self)?.map(Task::Job))
        };
        run_with_chores(threads, next_task, new_state, work, commit)
    }
}
