//! Sorts the names of a segment into its index.

use std::path::Path;

use wikimill_disk::{
    BatchSize, FileDigest, IoContext, KeyShard, KeyWriter, Malformed, PackedArrayWriter, Records, SortWriter, Sorted,
};

use super::{Bearer, FAN_OUT, level_lengths};
use crate::Table;

/// A shard has the names of about this many bytes of records.
const SHARD_BYTES: usize = 2 << 20;

/// A record is a key, a zero, the bearer's ordinal in four bytes, and its popularity.
const TAIL_BYTES: usize = 6;

#[inline]
pub fn push_name(
    records: &mut SortWriter<'_>,
    key: &[u8],
    Bearer { ordinal, popularity }: Bearer,
) -> crate::Result<()> {
    let [a, b, c, d] = ordinal.to_be_bytes();
    Ok(records.push_with(|out| [key, &[0, a, b, c, d, popularity]].into_iter().for_each(|part| out.extend(part)))?)
}

/// The part of the index that one batch of records gives.
struct Batch {
    keys: KeyShard,
    bearer_counts: Vec<u64>,
    bearers: Vec<Bearer>,
}

/// From the records of [`push_name`]. Each table is written into `directory` under its bare name. `proceed` is called
/// often, and stops the job by failing.
pub fn write_names<E: From<wikimill_disk::Error> + Send>(
    sorted: Sorted,
    directory: &Path,
    threads: usize,
    proceed: impl Fn() -> Result<(), E> + Sync,
) -> Result<[(Table, FileDigest); 4], E> {
    let path = |table: Table| directory.join(table.name());
    let mut keys = KeyWriter::create(&path(Table::Names))?;
    let mut starts = PackedArrayWriter::create(&path(Table::NameStarts))?;
    let mut bearers = PackedArrayWriter::create(&path(Table::NameBearers))?;
    let (mut start, mut level) = (0, Vec::new());
    starts.push(start)?;
    let is_new_key = |batch: &Records, next: &[u8]| batch.last().map(key_of) != Some(key_of(next));
    let commit = |batch: Batch| {
        keys.push(&batch.keys)?;
        for count in batch.bearer_counts {
            start += count;
            starts.push(start)?;
        }
        for bearer in batch.bearers {
            match level.last_mut().filter(|_| !bearers.count().is_multiple_of(FAN_OUT)) {
                Some(peak) => *peak = bearer.popularity.max(*peak),
                None => level.push(bearer.popularity),
            }
            bearers.push(bearer.packed())?;
        }
        Ok::<(), E>(())
    };
    let next_batch = |sorted: &mut Sorted| {
        proceed().and_then(|()| Ok(sorted.next_batch(BatchSize::Bytes(SHARD_BYTES), is_new_key)?))
    };
    sorted.run_ordered(threads, next_batch, || (), |(), records| Ok(encode(&records).at(directory)?), commit)?;

    let mut peaks = PackedArrayWriter::create(&path(Table::NamePeaks))?;
    for _ in level_lengths(bearers.count()) {
        level.iter().try_for_each(|&peak| peaks.push(peak.into()))?;
        level = level.chunks(FAN_OUT as usize).filter_map(|peaks| peaks.iter().copied().max()).collect();
    }
    Ok([
        (Table::Names, keys.finish()?),
        (Table::NameStarts, starts.finish()?),
        (Table::NameBearers, bearers.finish()?),
        (Table::NamePeaks, peaks.finish()?),
    ])
}

#[inline]
fn key_of(record: &[u8]) -> &[u8] {
    &record[..record.len().saturating_sub(TAIL_BYTES)]
}

fn encode(records: &Records) -> Result<Batch, Malformed> {
    let (mut keys, mut bearer_counts, mut bearers) = (Vec::new(), Vec::new(), Vec::with_capacity(records.len()));
    for record in records.iter() {
        let (key, &[_, a, b, c, d, popularity]) = record.split_last_chunk::<TAIL_BYTES>().ok_or(Malformed)?;
        match bearer_counts.last_mut().filter(|_| keys.last() == Some(&key)) {
            Some(count) => *count += 1,
            None => {
                keys.push(key);
                bearer_counts.push(1);
            }
        }
        bearers.push(Bearer { ordinal: u32::from_be_bytes([a, b, c, d]), popularity });
    }
    Ok(Batch { keys: KeyShard::build(keys)?, bearer_counts, bearers })
}
