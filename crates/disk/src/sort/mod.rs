//! Sorts byte strings in bounded memory, with any number of producing threads.
//!
//! Records compare as plain bytes, so callers put big-endian keys first. Equal records collapse into one.

mod merge;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use merge::Sorted;
use run::{Buffer, Run};

use crate::parallel::lock;
use crate::{Error, Result, run_ordered};

/// The most runs merged at once. Each takes an open file and about 100 KiB.
const FAN_IN: usize = 64;

/// Entries hold 32-bit offsets, and larger buffers sort no faster.
const MAX_BUFFER_BYTES: usize = 256 << 20;

#[derive(Default)]
struct Collected {
    runs: Vec<Run>,
    bytes_in_memory: usize,
    /// The error of a writer that failed while being dropped. [`Sorter::finish`] returns it.
    failure: Option<Error>,
}

/// Collects records from [`SortWriter`]s.
pub struct Sorter {
    scratch: PathBuf,
    memory: usize,
    threads: usize,
    collected: Mutex<Collected>,
}

impl Sorter {
    /// Holds at most `memory` bytes with `threads` writers at a time, and spills into the directory `scratch`.
    pub fn new(scratch: &Path, memory: usize, threads: usize) -> Self {
        Self { scratch: scratch.to_owned(), memory, threads: threads.max(1), collected: Mutex::default() }
    }

    /// A writer for one thread. Dropping it sorts its records on that thread and hands them over.
    pub fn writer(&self) -> SortWriter<'_> {
        // Half the memory is for finished runs, and a growing vector may be half empty.
        let limit = (self.memory / 4 / self.threads).min(MAX_BUFFER_BYTES);
        SortWriter { sorter: self, buffer: Buffer::default(), limit }
    }

    /// The distinct records in ascending order.
    pub fn finish(self) -> Result<Sorted> {
        let Collected { mut runs, failure, .. } = std::mem::take(&mut *lock(&self.collected));
        failure.map_or(Ok(()), Err)?;
        while runs.len() > FAN_IN {
            // Merge just enough runs to leave `FAN_IN` for the final merge.
            let (mut excess, mut merged) = (runs.len() - FAN_IN, Vec::new());
            let next_group = || {
                let size = (excess + 1).min(FAN_IN).min(runs.len());
                excess -= size.saturating_sub(1);
                Ok((size > 1).then(|| runs.drain(..size).collect()))
            };
            let merge = |(): &mut (), group| Sorted::new(group)?.spill(&self.scratch);
            run_ordered(
                self.threads.min(4),
                next_group,
                || (),
                merge,
                |run| {
                    merged.push(run);
                    Ok(())
                },
            )?;
            runs.append(&mut merged);
        }
        Sorted::new(runs)
    }
}

/// Buffers one thread's records for a [`Sorter`].
pub struct SortWriter<'a> {
    sorter: &'a Sorter,
    buffer: Buffer,
    limit: usize,
}

impl SortWriter<'_> {
    #[inline]
    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.push_with(|out| out.extend_from_slice(record))
    }

    /// Adds the record that `write` appends, without copying it.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.buffer.push_with(write);
        if self.buffer.bytes() > self.limit { self.spill() } else { Ok(()) }
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        let run = self.buffer.spill(&self.sorter.scratch)?;
        lock(&self.sorter.collected).runs.push(run);
        Ok(())
    }
}

impl Drop for SortWriter<'_> {
    fn drop(&mut self) {
        let bytes = self.buffer.bytes();
        if bytes == 0 {
            return;
        }
        let mut collected = lock(&self.sorter.collected);
        let fits = collected.bytes_in_memory + bytes <= self.sorter.memory / 2;
        collected.bytes_in_memory += if fits { bytes } else { 0 };
        drop(collected);
        if fits {
            let run = std::mem::take(&mut self.buffer).into_run();
            lock(&self.sorter.collected).runs.push(run);
        } else if let Err(error) = self.spill() {
            lock(&self.sorter.collected).failure = Some(error);
        }
    }
}

/// Byte strings in one allocation: a batch to hand to a worker.
#[derive(Clone, Default)]
pub struct Records {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Records {
    #[inline]
    pub fn push(&mut self, record: &[u8]) {
        self.bytes.extend_from_slice(record);
        self.ends.push(self.bytes.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// All records end to end.
    pub fn joined(&self) -> &[u8] {
        &self.bytes
    }

    /// The length of all records together.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[if index == 0 { 0 } else { self.ends[index - 1] }..self.ends[index]]
    }

    #[inline]
    pub fn last(&self) -> Option<&[u8]> {
        self.len().checked_sub(1).map(|index| self.get(index))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }
}
