//! Sorts the names of a segment into its index.

use std::path::Path;

use wikimill_disk::{
    FileDigest, IoContext, KeyShard, KeyWriter, Malformed, PackedArrayWriter, Records, Sorter, run_ordered,
};

use super::extract::extract;
use super::{Bearer, FAN_OUT, level_lengths};
use crate::read::Segment;
use crate::{Error, Table};

/// A shard has the names of about this many bytes of records.
const SHARD_BYTES: usize = 2 << 20;

/// A record is a key, a zero, the bearer's ordinal in four bytes, and its popularity.
const TAIL_BYTES: usize = 6;

pub struct NamesJob<'a> {
    /// Each table is written here under its bare name.
    pub directory: &'a Path,
    pub scratch: &'a Path,
    /// For sorting.
    pub memory: usize,
    pub threads: usize,
}

/// The part of the index that one batch of records gives.
struct Batch {
    keys: KeyShard,
    bearer_counts: Vec<u64>,
    bearers: Vec<Bearer>,
}

/// `proceed` is called often, and stops the job by failing.
pub fn write_names<E: From<Error> + From<wikimill_disk::Error> + Send>(
    segment: &Segment,
    job: &NamesJob<'_>,
    proceed: impl Fn() -> Result<(), E> + Sync,
) -> Result<[(Table, FileDigest); 4], E> {
    let (sorter, mut jobs) = (Sorter::new(job.scratch, job.memory, job.threads), segment.page_jobs());
    let threads = job.threads.min(jobs.size_hint().0);
    run_ordered(
        threads,
        || proceed().map(|()| jobs.next()),
        || sorter.writer(),
        |records, pages| {
            Ok(extract(segment, pages, |key, Bearer { ordinal, popularity }| {
                Ok(records.push_with(|out| {
                    [key, &[0], &ordinal.to_be_bytes(), &[popularity]].iter().for_each(|part| out.extend(*part))
                })?)
            })?)
        },
        Ok,
    )?;

    let (mut sorted, path) = (sorter.finish()?, |table: Table| job.directory.join(table.name()));
    let mut keys = KeyWriter::create(&path(Table::Names))?;
    let mut starts = PackedArrayWriter::create(&path(Table::NameStarts))?;
    let mut bearers = PackedArrayWriter::create(&path(Table::NameBearers))?;
    let (mut start, mut level) = (0, Vec::new());
    starts.push(start)?;
    let is_full =
        |batch: &Records, next: &[u8]| batch.bytes() >= SHARD_BYTES && batch.last().map(key_of) != Some(key_of(next));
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
    let next_batch = || proceed().and_then(|()| Ok(sorted.next_batch(is_full)?));
    run_ordered(threads, next_batch, || (), |(), records| Ok(encode(&records).at(job.scratch)?), commit)?;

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
