//! A sorted set of byte strings that maps each key to its ordinal and back.
//!
//! The keys are divided into shards. Each shard stores its keys compressed in small blocks, and has an FST of key
//! prefixes. A look-up follows the FST to the right block and then scans that block.

mod many;
mod shard;
mod write;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub use many::Keys;
pub use shard::Shard;
pub use write::{KeyShard, KeyWriter};

use crate::blobs::partition_point;
use crate::bytes::Cursor;
use crate::sort::word_of;
use crate::{BlobTable, FileDigest, IoContext, Result};

/// At this size a block fills three or four cache lines.
const KEYS_PER_BLOCK: usize = 16;

/// The length of the longest common prefix.
#[inline]
pub fn shared_length(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// Mapped keys, numbered from 0 in byte order.
pub struct KeyTable {
    blobs: BlobTable,
    /// A cache of the [`word_of`] each shard's first key, or 0 if it has not been read. The keys themselves are far
    /// apart in the file, so a binary search over them would miss the CPU's cache at every step.
    prefixes: Box<[AtomicU64]>,
}

impl KeyTable {
    pub fn open(path: &Path, digest: FileDigest) -> Result<Self> {
        BlobTable::open(path, digest).map(Self::of)
    }

    pub fn of(blobs: BlobTable) -> Self {
        Self { prefixes: (0..blobs.count()).map(|_| AtomicU64::new(0)).collect(), blobs }
    }

    /// The file underneath, for its path and for verifying it.
    pub fn blobs(&self) -> &BlobTable {
        &self.blobs
    }

    pub fn count(&self) -> u64 {
        self.blobs.items()
    }

    /// The ordinal of a shard's first key, and the shard.
    #[inline]
    pub fn shard(&self, index: u64) -> Result<(u64, Shard<'_>)> {
        let (first, blob) = self.blobs.get_keyed(index)?;
        Ok((first, Shard::parse(blob).at(self.blobs.path())?))
    }

    /// A shard's smallest key, without reading the rest of it.
    pub fn first_key(&self, index: u64) -> Result<&[u8]> {
        let head = self.blobs.get_part(index, 0..10)?;
        let mut rest = Cursor(head);
        let (length, start) = (rest.varint().at(self.blobs.path())?, (head.len() - rest.0.len()) as u64);
        self.blobs.get_part(index, start..start.saturating_add(length))
    }

    /// The shard that would hold `key`.
    pub fn shard_of(&self, key: &[u8]) -> Result<u64> {
        let wanted = word_of(key);
        let starts_no_later = |index: u64| match self.prefixes[index as usize].load(Relaxed) {
            known if known != 0 && known != wanted => Ok(known < wanted),
            known => {
                let first = self.first_key(index)?;
                if known == 0 {
                    self.prefixes[index as usize].store(word_of(first), Relaxed);
                }
                Ok(first <= key)
            }
        };
        Ok(partition_point(1..self.blobs.count().max(1), starts_no_later)? - 1)
    }

    /// The ordinal of the shard's first key that begins with `prefix`, and whether that key equals `prefix`.
    #[inline]
    fn find_in(&self, shard: u64, prefix: &[u8], near: impl FnOnce(u64)) -> Result<Option<(u64, bool)>> {
        if shard >= self.blobs.count() {
            return Ok(None);
        }
        let (first, shard) = self.shard(shard)?;
        let found = shard.find(prefix, |ordinal| near(first.wrapping_add(ordinal as u64))).at(self.blobs.path())?;
        Ok(found.map(|found| (first.wrapping_add(found.ordinal as u64), found.is_exact)))
    }

    pub fn ordinal(&self, key: &[u8]) -> Result<Option<u64>> {
        self.ordinal_near(key, drop)
    }

    /// As [`Self::ordinal`]. While the key's block is on its way from memory, `near` may get an ordinal a little before
    /// the key's, so that the caller can start loading what it keeps under that.
    #[inline]
    pub fn ordinal_near(&self, key: &[u8], near: impl FnOnce(u64)) -> Result<Option<u64>> {
        Ok(self.find_in(self.shard_of(key)?, key, near)?.and_then(|(ordinal, is_exact)| is_exact.then_some(ordinal)))
    }

    /// The ordinal of the first key that begins with `prefix`.
    pub fn first_with(&self, prefix: &[u8]) -> Result<Option<u64>> {
        let shard = self.shard_of(prefix)?;
        let found = self
            .find_in(shard, prefix, drop)?
            .map_or_else(|| self.find_in(shard + 1, prefix, drop), |found| Ok(Some(found)));
        Ok(found?.map(|(ordinal, _)| ordinal))
    }

    /// Appends the key with this ordinal.
    pub fn key_into(&self, ordinal: u64, out: &mut Vec<u8>) -> Result<()> {
        let (index, place) = self.blobs.locate(ordinal)?;
        self.shard(index)?.1.key_into(place, out).at(self.blobs.path())
    }

    /// Visits the keys from the ordinal `start` on, with their ordinals, until `visit` breaks.
    pub fn scan_from(&self, start: u64, mut visit: impl FnMut(&[u8], u64) -> ControlFlow<()>) -> Result<()> {
        let mut key = Vec::new();
        for index in self.blobs.floor(start)?.filter(|_| start < self.count()).unwrap_or(u64::MAX)..self.blobs.count() {
            let (first, shard) = self.shard(index)?;
            let ordinals = start.saturating_sub(first) as usize..shard.count();
            let scanned = shard.scan(ordinals, &mut key, |key, place| visit(key, first.wrapping_add(place as u64)));
            if scanned.at(self.blobs.path())?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
