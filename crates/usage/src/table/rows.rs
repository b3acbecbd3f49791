//! Sorts 128-bit rows in bounded memory, in one order or two.
//!
//! Rows of one width sort in place, in half the memory of `wikimill_disk::Sorter`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{IoContext, Malformed, Result, run_ordered};

use super::WorkDirectory;
use crate::frame;

/// Rows that a worker encodes at a time.
const BATCH_ROWS: usize = 1 << 17;

/// How many rows of each spilled run a merge holds in memory.
const BLOCK_ROWS: usize = 1 << 11;

/// Turns a row of the first order into one of the second.
pub type Reorder = fn(u128) -> u128;

pub struct RowSorter<'a> {
    work_directory: &'a WorkDirectory,
    rows: Vec<u128>,
    limit: usize,
    reorder: Option<Reorder>,
    /// One file holds every run, so that the number of runs is not limited by open files.
    spill: Option<File>,
    /// The byte ranges of the runs, for each order.
    runs: [Vec<Range<u64>>; 2],
    passes: usize,
}

impl<'a> RowSorter<'a> {
    pub fn new(work_directory: &'a WorkDirectory, memory: usize, reorder: Option<Reorder>) -> Self {
        let limit = (memory.min(1 << 30) / size_of::<u128>()).max(1);
        Self { work_directory, rows: Vec::new(), limit, reorder, spill: None, runs: Default::default(), passes: 0 }
    }

    #[inline]
    pub fn extend(&mut self, mut rows: &[u128]) -> Result<()> {
        // Allocate the whole buffer at once, because growing it would need the old and the new one together. The system
        // commits its pages only as they are written.
        if self.rows.len() + rows.len() > BATCH_ROWS {
            self.rows.reserve_exact(self.limit - self.rows.len());
        }
        while let Some(fitting) = rows.split_off(..self.limit - self.rows.len()) {
            self.rows.extend_from_slice(fitting);
            self.spill()?;
        }
        self.rows.extend_from_slice(rows);
        Ok(())
    }

    fn sort(&mut self, order: usize) {
        if let (1, Some(reorder)) = (order, self.reorder) {
            self.rows.iter_mut().for_each(|row| *row = reorder(*row));
        }
        sort_in_parallel(&mut self.rows, self.work_directory.resources.threads);
        if order == 0 {
            self.rows.dedup();
        }
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        let scratch = self.work_directory.scratch();
        let mut file = self.spill.take().map_or_else(|| tempfile::tempfile_in(scratch), Ok).at(scratch)?;
        for order in 0..1 + usize::from(self.reorder.is_some()) {
            self.sort(order);
            let start = file.stream_position().at(scratch)?;
            let mut batches = self.rows.chunks(BATCH_ROWS);
            let write = |bytes: Vec<u8>| file.write_all(&bytes).at(scratch);
            run_ordered(
                self.work_directory.resources.threads,
                || Ok(batches.next()),
                || (),
                |(), rows| Ok(pack(rows)),
                write,
            )?;
            self.runs[order].push(start..file.stream_position().at(scratch)?);
        }
        self.rows.clear();
        self.spill = Some(file);
        Ok(())
    }

    /// Calls `encode` on batches of the sorted, distinct rows on every core, and `commit` on the results in order. The
    /// first call uses the first sort order, and the second call the order of [`Reorder`].
    pub fn next_pass<R: Send>(
        &mut self,
        encode: impl Fn(&[u128]) -> R + Sync,
        commit: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<()> {
        let (order, threads) = (self.passes, self.work_directory.resources.threads);
        self.passes += 1;
        let work = |(): &mut (), mut rows: Cow<[u128]>| {
            if let Cow::Owned(merged) = &mut rows {
                merged.sort_unstable();
                merged.dedup();
            }
            Ok(encode(&rows))
        };
        if self.spill.is_some() && !self.rows.is_empty() {
            self.spill()?;
        }
        if let Some(file) = &self.spill {
            self.rows = Vec::new();
            let runs = self.runs[order].iter().map(|bytes| Run { unread: bytes.clone(), rows: Vec::new() }).collect();
            let mut merge = Merge { file, scratch: self.work_directory.scratch(), runs };
            return run_ordered(threads, || Ok(merge.next_batch()?.map(Cow::Owned)), || (), work, commit);
        }
        self.sort(order);
        let mut batches = self.rows.chunks(BATCH_ROWS);
        let threads = threads.min(batches.len());
        run_ordered(threads, || Ok(batches.next().map(Cow::Borrowed)), || (), work, commit)
    }
}

/// Partitions the rows around a sampled pivot, as quicksort does, and sorts each side on its share of the threads.
fn sort_in_parallel(rows: &mut [u128], threads: usize) {
    if threads < 2 || rows.len() < BATCH_ROWS {
        return rows.sort_unstable();
    }
    let mut sample: Vec<u128> = rows.iter().step_by(rows.len() / 1024).copied().collect();
    let rank = sample.len() * (threads / 2) / threads;
    let pivot = *sample.select_nth_unstable(rank).1;
    let mut below = 0;
    for at in 0..rows.len() {
        let is_below = rows[at] < pivot;
        rows.swap(at, below);
        below += usize::from(is_below);
    }
    let (low, high) = rows.split_at_mut(below);
    std::thread::scope(|scope| {
        scope.spawn(|| sort_in_parallel(low, threads / 2));
        sort_in_parallel(high, threads - threads / 2);
    });
}

/// Encodes sorted rows in frames. Each row is three varints: the delta of its upper 64 bits, and its two lower 32-bit
/// words.
fn pack(rows: &[u128]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rows.len() * 8);
    for block in rows.chunks(BLOCK_ROWS) {
        frame::put(&mut bytes, 0, |out| {
            let mut previous = 0;
            for &row in block {
                let upper = (row >> 64) as u64;
                put_varint(out, upper - previous);
                put_varint(out, row as u64 >> 32);
                put_varint(out, u64::from(row as u32));
                previous = upper;
            }
        });
    }
    bytes
}

fn unpack(mut block: Cursor, rows: &mut Vec<u128>) -> Result<(), Malformed> {
    let mut upper = 0;
    while !block.is_empty() {
        upper += block.varint()?;
        rows.push(u128::from(upper) << 64 | u128::from(block.varint()? << 32 | block.varint()?));
    }
    Ok(())
}

struct Run {
    unread: Range<u64>,
    rows: Vec<u128>,
}

struct Merge<'a> {
    file: &'a File,
    scratch: &'a Path,
    runs: Vec<Run>,
}

impl Merge<'_> {
    /// The next batch of the smallest remaining rows. It is unsorted, so that the workers share the sorting.
    fn next_batch(&mut self) -> Result<Option<Vec<u128>>> {
        let mut batch = Vec::new();
        while batch.len() < BATCH_ROWS {
            for run in self.runs.iter_mut().filter(|run| run.rows.is_empty() && !run.unread.is_empty()) {
                self.file.seek(SeekFrom::Start(run.unread.start)).at(self.scratch)?;
                let block = frame::read_next(self.file, 0, self.scratch)?;
                unpack(Cursor(&block), &mut run.rows).at(self.scratch)?;
                run.unread.start += (frame::HEADER_BYTES + block.len()) as u64;
            }
            // Every unread row is at least `bound`, the smallest of the runs' last buffered rows.
            let Some(&bound) = self.runs.iter().filter_map(|run| run.rows.last()).min() else { break };
            for run in &mut self.runs {
                batch.extend(run.rows.drain(..run.rows.partition_point(|&row| row <= bound)));
            }
        }
        Ok((!batch.is_empty()).then_some(batch))
    }
}
