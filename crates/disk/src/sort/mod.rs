//! Sorts byte strings in bounded memory, on any number of threads.
//!
//! Records compare as plain bytes, so callers put big-endian keys first. Equal records collapse into one. Each thread
//! sorts its `buffer` into a `run`. The runs are split into `ranges` of keys, which `sorted` merges and reads in order.

mod buffer;
mod ranges;
mod records;
mod run;
mod sorted;

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use buffer::Buffer;
use ranges::{KeyRange, Ranges};
pub use records::Records;
pub(crate) use records::word_of;
use run::{Run, RunWriter};
pub use sorted::{BatchSize, Sorted};

use crate::{Error, KeptTable, Result, ScratchTable, lock, run_ordered};

/// Larger blocks compress a little better, and a merge holds one of each run.
const MAX_BLOCK_BYTES: usize = 32 << 10;

/// The most runs merged at once. Each is a mapping, of which a process may have some 65,000.
const MAX_FAN_IN: usize = 2048;

/// Entries hold 32-bit offsets, and larger buffers sort no faster.
const MAX_BUFFER_BYTES: usize = 128 << 20;

#[derive(Default)]
struct Collected {
    runs: Vec<Run>,
    /// How many of the first runs are in files that a checkpoint keeps.
    kept: usize,
    bytes_in_memory: usize,
    /// The error of a writer that failed while being dropped.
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

    fn block_bytes(&self) -> usize {
        (self.memory / 512).clamp(64, MAX_BLOCK_BYTES)
    }

    /// Each range costs a search in each run, so more runs take larger ranges.
    fn range_bytes(&self, runs: usize) -> usize {
        self.block_bytes() * (runs / 8).max(16)
    }

    fn take_runs(&self) -> Result<Vec<Run>> {
        let Collected { runs, failure, .. } = take(&mut *lock(&self.collected));
        failure.map_or(Ok(runs), Err)
    }

    /// Puts all records so far into files, which then outlast the sorter. No writer may be open.
    ///
    /// It expects to be called `times` times in all, and adds so few files each time that one merge can take them all.
    /// Merging some of them later would need room for a second copy.
    pub fn keep(&self, times: usize) -> Result<Vec<KeptTable>> {
        let before = lock(&self.collected).kept;
        let mut runs = self.take_runs()?;
        let new = self.merged_down_to(runs.split_off(before), (self.fan_in() / times).max(1))?;
        runs.extend(new);
        let (mut runs, mut kept) = (runs.into_iter(), Vec::new());
        let spill = |(): &mut (), run| match run {
            Run::Memory(blocks) => run::spill(blocks, &self.scratch),
            Run::File(file) => Ok(file),
        };
        run_ordered(
            self.threads.min(runs.len()),
            || Ok(runs.next()),
            || (),
            spill,
            |mut file| {
                kept.push(file.keep());
                self.add_kept(file);
                Ok(())
            },
        )?;
        Ok(kept)
    }

    /// Adds the records that another sorter [kept](Self::keep) in the same directory, before any others.
    pub fn restore(&self, kept: &[KeptTable]) -> Result<()> {
        kept.iter().try_for_each(|file| file.table(&self.scratch).map(|file| self.add_kept(file)))
    }

    fn add_kept(&self, file: ScratchTable) {
        let mut collected = lock(&self.collected);
        collected.runs.push(Run::File(file));
        collected.kept += 1;
    }

    fn fan_in(&self) -> usize {
        (self.memory / 4 / self.block_bytes()).clamp(2, MAX_FAN_IN)
    }

    /// Merges just enough runs to leave `most`.
    fn merged_down_to(&self, mut runs: Vec<Run>, most: usize) -> Result<Vec<Run>> {
        while runs.len() > most {
            let group = runs.drain(..self.fan_in().min(runs.len() - most + 1)).collect();
            runs.push(self.merge_into_one(group)?);
        }
        Ok(runs)
    }

    /// Takes the distinct records in ascending order, which leaves the sorter empty. No writer may be open.
    pub fn finish(&self) -> Result<Sorted> {
        let runs = self.merged_down_to(self.take_runs()?, self.fan_in())?;
        let range_bytes = self.range_bytes(runs.len());
        // A batch may take several ranges, which should all be merged by the time that it is cut.
        let ahead = (self.threads + 6).min(self.memory / 4 / range_bytes).max(1);
        Sorted::new(Ranges::new(runs, range_bytes)?, ahead)
    }

    fn merge_into_one(&self, runs: Vec<Run>) -> Result<Run> {
        let range_bytes = self.range_bytes(runs.len());
        let (mut ranges, mut writer) = (Ranges::new(runs, range_bytes)?, RunWriter::create(&self.scratch)?);
        let pack = |(): &mut (), range: KeyRange| {
            let merged = range.merge()?;
            let mut blocks = Vec::from_iter(run::cut(merged.iter(), self.block_bytes()).map(run::Fenced::pack));
            // Only the range knows what is above the records before it.
            blocks.iter_mut().take(1).for_each(|first| first.fence.clone_from(&range.start));
            Ok(blocks)
        };
        let commit = |blocks: Vec<_>| blocks.into_iter().try_for_each(|block| writer.push(block));
        run_ordered(self.threads.min(self.memory / 8 / range_bytes), || ranges.next(), || (), pack, commit)?;
        writer.finish().map(Run::File)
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
        if self.buffer.bytes() > self.limit { self.hand_over() } else { Ok(()) }
    }

    /// Sorts the buffer into a run, which stays in memory while there is room.
    #[cold]
    fn hand_over(&mut self) -> Result<()> {
        let (sorter, bytes) = (self.sorter, self.buffer.bytes());
        let mut collected = lock(&sorter.collected);
        let fits = collected.bytes_in_memory + bytes <= sorter.memory / 2;
        collected.bytes_in_memory += if fits { bytes } else { 0 };
        drop(collected);
        let blocks = run::cut(self.buffer.sorted(), sorter.block_bytes());
        let run = if fits { Run::Memory(blocks.collect()) } else { Run::File(run::spill(blocks, &sorter.scratch)?) };
        self.buffer.clear();
        lock(&sorter.collected).runs.push(run);
        Ok(())
    }
}

impl Drop for SortWriter<'_> {
    fn drop(&mut self) {
        if self.buffer.bytes() > 0
            && let Err(error) = self.hand_over()
        {
            lock(&self.sorter.collected).failure = Some(error);
        }
    }
}
