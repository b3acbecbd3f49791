//! Gives each stored term its id, writes the tables that spell ids, and tells every block the ids of its terms.

use wikimill_disk::bytes::Cursor;
use wikimill_disk::{BatchSize, KeyShard, Malformed, Records, SortWriter, Sorted};
use wikimill_model::StoredKind;

use super::Linker;
use super::pages::AS_SUBJECT;
use crate::{Error, Result};
use wikimill_segment::Table;
use wikimill_segment::format::key::{HASHES_PER_BLOB, TermKey, hash_bytes, hash_prefix, subject_value};

/// Smaller shards spread over more cores and are checked sooner; each costs a look-up one more comparison per doubling.
/// It is a multiple of [`HASHES_PER_BLOB`].
const KEYS_PER_SHARD: usize = 8192;
const SHARD_BYTES: usize = 4 << 20;

pub fn fills_a_shard(keys: &Records) -> bool {
    keys.len() == KEYS_PER_SHARD || keys.bytes() >= SHARD_BYTES
}

/// A popular reference has millions of uses, which go to the workers in pieces.
const USES_PER_BATCH: usize = 1 << 16;

/// The uses of consecutive terms of one kind. `keys` is empty until enough terms have gathered to fill a shard.
struct TermBatch {
    kind: StoredKind,
    keys: Records,
    /// The sort key of a use, and the ordinal of its term.
    uses: Vec<(u64, u64)>,
}

/// Numbers the terms. The numbers are consecutive, so this runs on one thread.
#[derive(Default)]
struct TermNumbering {
    counts: [u64; 4],
    last_key: Vec<u8>,
    unsharded: Records,
    buffer: Vec<u8>,
}

impl TermNumbering {
    fn next(&mut self, linker: &Linker<'_>, sorted: &mut Sorted) -> Result<Option<TermBatch>> {
        linker.step("numbering terms")?;
        let Some(first) = sorted.peek() else { return Ok(None) };
        let mut batch = TermBatch {
            kind: linker.sound(TermKey::take(&mut Cursor(first)))?.kind,
            keys: Records::default(),
            uses: Vec::new(),
        };
        let count = &mut self.counts[batch.kind as usize];
        while let Some(record) = sorted.peek().filter(|record| record[0] == batch.kind as u8) {
            if batch.uses.len() == USES_PER_BATCH {
                return Ok(Some(batch));
            }
            let (key, use_key) = linker.sound(record.split_last_chunk().ok_or(Malformed))?;
            if key != self.last_key {
                if fills_a_shard(&self.unsharded) {
                    break;
                }
                linker.check_key(key)?;
                key.clone_into(&mut self.last_key);
                self.unsharded.push(linker.sound(TermKey { kind: batch.kind, bytes: key }.plain(&mut self.buffer))?);
                *count += 1;
            }
            batch.uses.push((u64::from_be_bytes(*use_key), *count - 1));
            sorted.advance()?;
        }
        batch.keys = std::mem::take(&mut self.unsharded);
        Ok(Some(batch))
    }
}

/// Returns how many terms there are of each [`StoredKind`].
pub fn write(linker: &Linker<'_>) -> Result<[u64; 4]> {
    let (mut numbering, by_position) = (TermNumbering::default(), linker.sorter());
    let encode = |by_position: &mut SortWriter<'_>, mut batch: TermBatch| {
        for &(use_key, ordinal) in batch.uses.iter().filter(|(use_key, _)| use_key & AS_SUBJECT == 0) {
            by_position.push([use_key, ordinal].map(u64::to_be_bytes).as_flattened())?;
        }
        batch.uses.retain(|(use_key, _)| use_key & AS_SUBJECT != 0);
        let shard = hash_bytes(batch.kind).is_none().then(|| KeyShard::build(batch.keys.iter())).transpose();
        Ok::<_, Error>((linker.sound(shard)?, batch))
    };
    let mut hashes = [linker.blobs(Table::References)?, linker.blobs(Table::Values)?];
    let mut texts = [linker.keys(Table::Iris)?, linker.keys(Table::Blanks)?];
    let mut subjects = linker.column(Table::NodeSubjects)?;
    linker.sorters.uses.finish()?.run_ordered(
        linker.threads,
        |sorted| numbering.next(linker, sorted),
        || by_position.writer(),
        encode,
        |(shard, batch)| {
            if let Some(shard) = shard {
                texts[usize::from(batch.kind == StoredKind::Blank)].push(&shard)?;
            } else if let Some(width) = hash_bytes(batch.kind) {
                let table = &mut hashes[usize::from(batch.kind == StoredKind::Value)];
                batch
                    .keys
                    .joined()
                    .chunks(width * HASHES_PER_BLOB as usize)
                    .try_for_each(|blob| table.push(hash_prefix(blob), blob))?;
            }
            Ok(batch.uses.iter().try_for_each(|&(_, ordinal)| subjects.push(subject_value(batch.kind, ordinal)))?)
        },
    )?;
    let counts = numbering.counts;
    drop(numbering);
    let ([references, values], [iris, blanks]) = (hashes, texts);
    linker.finish_table(Table::References, references.finish())?;
    linker.finish_table(Table::Values, values.finish())?;
    linker.finish_table(Table::Iris, iris.finish())?;
    linker.finish_table(Table::Blanks, blanks.finish())?;
    linker.finish_table(Table::NodeSubjects, subjects.finish())?;
    write_uses(linker, by_position.finish()?).map(|()| counts)
}

fn write_uses(linker: &Linker<'_>, by_position: Sorted) -> Result<()> {
    let mut column = linker.column(Table::Uses)?;
    let next_batch = |sorted: &mut Sorted| {
        linker.step("writing ids")?;
        Ok::<_, Error>(sorted.next_batch(BatchSize::Records(USES_PER_BATCH), |_, _| true)?)
    };
    let ordinals = |(): &mut (), batch: Records| {
        Ok(Vec::from_iter(batch.joined().as_chunks().0.iter().map(|&record| u128::from_be_bytes(record) as u64)))
    };
    let commit = |ordinals: Vec<u64>| Ok(ordinals.into_iter().try_for_each(|ordinal| column.push(ordinal))?);
    by_position.run_ordered(linker.threads, next_batch, || (), ordinals, commit)?;
    linker.finish_table(Table::Uses, column.finish())
}
