//! Byte strings in one allocation.

use std::ops::Range;

use crate::Malformed;
use crate::bytes::{Cursor, put_varint};

/// A batch to hand to a worker, or a block of a run. It holds less than 4 GiB.
#[derive(Clone, Default)]
pub struct Records {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Records {
    pub fn with_capacity(records: usize, bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ends: Vec::with_capacity(records) }
    }

    #[inline]
    pub fn push(&mut self, record: &[u8]) {
        self.push_with(|out| out.extend_from_slice(record));
    }

    /// Adds the record that `write` appends, without copying it.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push(u32::try_from(self.bytes.len()).expect("a batch ends long before 4 GiB"));
    }

    /// Adds some consecutive records of `other`.
    pub(super) fn extend_from(&mut self, other: &Self, indexes: Range<usize>) {
        let (from, to) = (other.start_of(indexes.start), self.bytes.len());
        self.bytes.extend_from_slice(&other.bytes[from..other.start_of(indexes.end)]);
        self.ends.extend(other.ends[indexes].iter().map(|end| end - from as u32 + to as u32));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// All records end to end.
    pub fn joined(&self) -> &[u8] {
        &self.bytes
    }

    /// The length of all records together.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The length of the records before this one.
    #[inline]
    pub(super) fn start_of(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.start_of(index)..self.ends[index] as usize]
    }

    #[inline]
    pub fn last(&self) -> Option<&[u8]> {
        self.len().checked_sub(1).map(|index| self.get(index))
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Keeps the first so many records.
    pub fn truncate(&mut self, count: usize) {
        self.ends.truncate(count);
        self.bytes.truncate(self.start_of(self.len()));
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// How many records it takes to reach so many bytes, or else all.
    pub(super) fn count_to_reach(&self, bytes: usize) -> usize {
        self.len().min(self.ends.partition_point(|&end| (end as usize) < bytes) + 1)
    }

    /// How many records are below `key`. They must ascend.
    pub(super) fn lower_bound(&self, key: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.get(middle) < key { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// The records end to end, their lengths, and where those start.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        let Self { mut bytes, ends } = self;
        let mut start = 0;
        ends.into_iter().for_each(|end| put_varint(&mut bytes, (end - std::mem::replace(&mut start, end)).into()));
        bytes.extend(start.to_le_bytes());
        bytes
    }

    pub(super) fn from_bytes(mut bytes: Vec<u8>) -> Result<Self, Malformed> {
        let (rest, &length) = bytes.split_last_chunk().ok_or(Malformed)?;
        let length = u32::from_le_bytes(length);
        let mut lengths = Cursor(rest.get(length as usize..).ok_or(Malformed)?);
        let (mut ends, mut end) = (Vec::with_capacity(lengths.0.len()), 0u32);
        while !lengths.is_empty() {
            end = end.checked_add(lengths.number()?).ok_or(Malformed)?;
            ends.push(end);
        }
        bytes.truncate(length as usize);
        if end == length { Ok(Self { bytes, ends }) } else { Err(Malformed) }
    }
}

/// The first 16 bytes of a record as a number, which decides most comparisons without touching the record.
#[inline]
pub(super) fn prefix_of(record: &[u8]) -> u128 {
    u128::from(word_of(record)) << 64 | u128::from(word_of(record.get(8..).unwrap_or_default()))
}

/// The first eight bytes, padded with zeros.
#[inline]
pub(crate) fn word_of(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some(&word), _) => u64::from_be_bytes(word),
        (_, Some((&first, &last))) => {
            u64::from(u32::from_be_bytes(first)) << 32 | u64::from(u32::from_be_bytes(last)) << (64 - 8 * bytes.len())
        }
        _ => bytes.iter().zip([56, 48, 40]).fold(0, |word, (&byte, shift)| word | u64::from(byte) << shift),
    }
}
