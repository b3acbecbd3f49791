//! The k-way merge of sorted runs.

use std::path::Path;

use zstd::bulk::Decompressor;

use super::Records;
use super::run::{Run, RunReader, RunWriter, prefix_of};
use crate::{IoContext, Result};

/// Distinct records in ascending order.
pub struct Sorted {
    readers: Vec<Option<RunReader>>,
    /// A min-heap with an entry for each unfinished reader: the prefix of its current record, and its index.
    heap: Vec<(u128, usize)>,
    previous: Vec<u8>,
    decompressor: Decompressor<'static>,
}

impl Sorted {
    pub(super) fn new(runs: Vec<Run>) -> Result<Self> {
        let mut sorted =
            Self { readers: Vec::new(), heap: Vec::new(), previous: Vec::new(), decompressor: Decompressor::default() };
        for run in runs {
            let mut reader = RunReader::open(run)?;
            if reader.advance(&mut sorted.decompressor)? {
                sorted.heap.push((prefix_of(reader.record()), sorted.readers.len()));
                sorted.readers.push(Some(reader));
            }
        }
        (0..sorted.heap.len()).rev().for_each(|at| sorted.sift_down(at));
        Ok(sorted)
    }

    #[inline]
    /// Writes the merged records to a file in `scratch`, as one run.
    pub(super) fn spill(mut self, scratch: &Path) -> Result<Run> {
        let mut file = RunWriter::create(scratch).at(scratch)?;
        while let Some(record) = self.peek() {
            file.push(record).at(scratch)?;
            self.advance()?;
        }
        file.finish().at(scratch)
    }

    fn record_at(&self, at: usize) -> Option<&[u8]> {
        self.readers[self.heap.get(at)?.1].as_ref().map(RunReader::record)
    }

    #[inline]
    fn is_less(&self, a: usize, b: usize) -> bool {
        let (left, right) = (self.heap[a].0, self.heap[b].0);
        if left == right { self.record_at(a) < self.record_at(b) } else { left < right }
    }

    #[inline]
    fn sift_down(&mut self, mut at: usize) {
        while 2 * at + 1 < self.heap.len() {
            let left = 2 * at + 1;
            let child = left + usize::from(left + 1 < self.heap.len() && self.is_less(left + 1, left));
            if !self.is_less(child, at) {
                break;
            }
            self.heap.swap(at, child);
            at = child;
        }
    }

    /// The current record, which is the smallest that is left.
    #[inline]
    pub fn peek(&self) -> Option<&[u8]> {
        self.record_at(0)
    }

    /// Moves past the current record and any duplicates of it.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let Some(&(prefix, index)) = self.heap.first() else { return Ok(()) };
        self.previous.clear();
        self.previous.extend_from_slice(self.readers[index].as_ref().map_or(&[], RunReader::record));
        loop {
            let index = self.heap[0].1;
            if let Some(reader) = &mut self.readers[index]
                && reader.advance(&mut self.decompressor)?
            {
                self.heap[0].0 = prefix_of(reader.record());
            } else {
                // Frees the run's memory or file now rather than at the end.
                self.readers[index] = None;
                self.heap.swap_remove(0);
            }
            self.sift_down(0);
            if self.heap.first().is_none_or(|top| top.0 != prefix) || self.peek() != Some(&self.previous) {
                return Ok(());
            }
        }
    }

    /// Takes records until `is_full(batch, next_record)` is true. A batch is never empty, and `None` is the end.
    pub fn next_batch(&mut self, is_full: impl FnMut(&Records, &[u8]) -> bool) -> Result<Option<Records>> {
        self.next_batch_without(|_, _| false, is_full)
    }

    /// As [`Self::next_batch`], but skips a record that `is_repeat` of the batch's last.
    pub fn next_batch_without(
        &mut self,
        is_repeat: impl Fn(&[u8], &[u8]) -> bool,
        mut is_full: impl FnMut(&Records, &[u8]) -> bool,
    ) -> Result<Option<Records>> {
        let mut batch = Records::default();
        while let Some(record) = self.peek() {
            match batch.last() {
                Some(last) if is_repeat(last, record) => {}
                Some(_) if is_full(&batch, record) => break,
                _ => batch.push(record),
            }
            self.advance()?;
        }
        Ok((!batch.is_empty()).then_some(batch))
    }
}
