//! Splits the merge of some runs into ranges of keys, which threads merge side by side.
//!
//! Where a range ends depends on how the records fell into runs. All ranges together do not.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use itertools::Itertools;

use super::Records;
use super::records::prefix_of;
use super::run::{Block, Fenced, Run, RunReader};
use crate::Result;

/// The records from `start` up to `end`, before they are merged.
pub(super) struct KeyRange {
    pub start: Vec<u8>,
    end: Vec<u8>,
    /// The blocks that may have some, each with the number of its run.
    blocks: Vec<(usize, Arc<Block>)>,
}

impl KeyRange {
    pub fn merge(&self) -> Result<Records> {
        let mut pieces = Vec::with_capacity(self.blocks.len());
        let (mut count, mut bytes) = (0, 0);
        for (run, block) in &self.blocks {
            let records = block.records()?;
            let indexes = records.lower_bound(&self.start)..records.lower_bound(&self.end);
            count += indexes.len();
            bytes += records.start_of(indexes.end) - records.start_of(indexes.start);
            pieces.extend((!indexes.is_empty()).then_some((*run, records, indexes)));
        }
        pieces.sort_by_key(|piece| piece.0);
        let mut merged = Records::with_capacity(count, bytes);
        if pieces.iter().map(|piece| piece.0).all_equal() {
            pieces.into_iter().for_each(|(_, records, indexes)| merged.extend_from(&records, indexes));
            return Ok(merged);
        }
        let mut runs = Vec::from_iter(pieces.chunk_by(|a, b| a.0 == b.0).map(|run| {
            let records = run.iter().flat_map(|(_, records, indexes)| indexes.clone().map(|index| records.get(index)));
            records.map(|record| (prefix_of(record), record))
        }));
        runs.iter_mut().kmerge().dedup().for_each(|(_, record)| merged.push(record));
        Ok(merged)
    }
}

struct Source {
    reader: RunReader,
    /// The block after its next fence.
    next: Option<(Block, usize)>,
    /// The block before that fence, which may go on in the next range.
    open: Option<Arc<Block>>,
}

/// Cuts runs into ranges by their fences alone.
pub(super) struct Ranges {
    sources: Vec<Source>,
    /// The next fence of each unfinished source.
    fences: BinaryHeap<Reverse<(Vec<u8>, usize)>>,
    range_bytes: usize,
}

impl Ranges {
    pub fn new(runs: Vec<Run>, range_bytes: usize) -> Result<Self> {
        let mut ranges = Self { sources: Vec::new(), fences: BinaryHeap::new(), range_bytes };
        for (number, run) in runs.into_iter().enumerate() {
            ranges.sources.push(Source { reader: RunReader::open(run)?, next: None, open: None });
            ranges.read_fence(number)?;
        }
        Ok(ranges)
    }

    fn read_fence(&mut self, number: usize) -> Result<()> {
        let source = &mut self.sources[number];
        if let Some(Fenced { fence, block }) = source.reader.next()? {
            source.next = block;
            self.fences.push(Reverse((fence, number)));
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<KeyRange>> {
        let Some(Reverse((start, _))) = self.fences.peek().cloned() else { return Ok(None) };
        let open = self.sources.iter().enumerate().filter_map(|(number, source)| Some((number, source.open.clone()?)));
        let (mut range, mut bytes) = (KeyRange { start, end: Vec::new(), blocks: open.collect() }, 0);
        while bytes < self.range_bytes
            && let Some(Reverse((fence, number))) = self.fences.pop()
        {
            let source = &mut self.sources[number];
            source.open = source.next.take().map(|(block, size)| {
                bytes += size;
                Arc::new(block)
            });
            range.blocks.extend(source.open.clone().map(|block| (number, block)));
            range.end = fence;
            self.read_fence(number)?;
        }
        if let Some(Reverse((fence, _))) = self.fences.peek() {
            range.end.clone_from(fence);
        }
        Ok(Some(range))
    }
}
