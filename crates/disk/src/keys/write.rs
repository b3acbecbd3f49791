//! Building shards, and joining them into a table.

use std::path::Path;

use fst::raw::Builder;

use super::{KEYS_PER_BLOCK, shared_length};
use crate::bytes::{put_prefixed, put_varint};
use crate::{BlobWriter, FileDigest, Malformed, Result, SymbolEncoder};

/// The FST stores a prefix only until at most this many keys share it. Whole keys would make it ten times as large.
const KEYS_PER_STEM: usize = 16;

/// Bounds the depth of the FST, and of every walk through it.
const MAX_STEM_BYTES: usize = 256;

/// The FSST symbol table is trained on about this many keys.
const SAMPLED_KEYS: usize = 1024;

/// A run of consecutive keys. Shards are built apart from the writer so that every core can build one.
pub struct KeyShard {
    blob: Vec<u8>,
    count: u64,
}

impl KeyShard {
    /// Fails unless the keys strictly ascend.
    pub fn build<'a>(keys: impl IntoIterator<Item = &'a [u8]>) -> Result<Self, Malformed> {
        let (keys, mut blob) = (Vec::from_iter(keys), Vec::new());
        let Some(first) = keys.first() else { return Ok(Self { blob, count: 0 }) };
        if !keys.is_sorted_by(|a, b| a < b) {
            return Err(Malformed);
        }
        let mut stems = Builder::memory();
        insert_stems(&mut stems, &keys, 0, 0).map_err(|_| Malformed)?;
        let fst = stems.into_inner().map_err(|_| Malformed)?;

        let split = |index: usize| {
            let shared =
                shared_length(keys[if index.is_multiple_of(KEYS_PER_BLOCK) { 0 } else { index - 1 }], keys[index]);
            (shared, &keys[index][shared..])
        };
        let sample = (0..keys.len()).step_by((keys.len() / SAMPLED_KEYS) | 1).map(|index| split(index).1);
        let compressor = SymbolEncoder::train(sample);
        let (mut starts, mut entries, mut codes) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..keys.len() {
            if index.is_multiple_of(KEYS_PER_BLOCK) {
                starts.extend(u32::try_from(entries.len()).map_err(|_| Malformed)?.to_le_bytes());
            }
            let (shared, tail) = split(index);
            put_varint(&mut entries, shared as u64);
            codes.clear();
            compressor.compress_into(tail, &mut codes);
            put_prefixed(&mut entries, &codes);
        }

        let symbols = compressor.count();
        put_prefixed(&mut blob, first);
        [keys.len(), symbols, fst.len()].into_iter().for_each(|number| put_varint(&mut blob, number as u64));
        compressor.write(&mut blob);
        [fst, starts, entries].iter().for_each(|section| blob.extend(section));
        Ok(Self { blob, count: keys.len() as u64 })
    }
}

/// Adds the stems of `keys` to the FST. The keys share their first `depth` bytes, and the first has `ordinal`.
fn insert_stems(fst: &mut Builder<Vec<u8>>, keys: &[&[u8]], depth: usize, mut ordinal: u64) -> fst::Result<()> {
    if keys.len() <= KEYS_PER_STEM {
        return fst.insert(&keys[0][..depth], ordinal);
    }
    let depth = shared_length(keys[0], keys[keys.len() - 1]);
    if depth >= MAX_STEM_BYTES {
        return fst.insert(&keys[0][..MAX_STEM_BYTES], ordinal);
    }
    for group in keys.chunk_by(|a, b| a.get(depth) == b.get(depth)) {
        insert_stems(fst, group, group[0].len().min(depth + 1), ordinal)?;
        ordinal += group.len() as u64;
    }
    Ok(())
}

/// Writes a [`KeyTable`](super::KeyTable) from shards in ascending order.
pub struct KeyWriter {
    blobs: BlobWriter,
    count: u64,
}

impl KeyWriter {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { blobs: BlobWriter::create(path)?, count: 0 })
    }

    pub fn push(&mut self, shard: &KeyShard) -> Result<()> {
        if shard.count > 0 {
            self.blobs.push(self.count, &shard.blob)?;
            self.count += shard.count;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<FileDigest> {
        self.blobs.finish_with(self.count)
    }
}
