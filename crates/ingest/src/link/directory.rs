//! The entity directory, the redirects and the bitmaps.

use hashbrown::HashMap;
use roaring::RoaringBitmap;
use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{BatchSize, IoContext, Malformed, Records, SortWriter, Sorted};

use super::Linker;
use crate::{Error, Result};
use wikimill_segment::{Manifest, Posting, Table};

const RECORDS_PER_BATCH: usize = 4096;
const PIECE_BYTES_PER_BATCH: usize = 128 << 10;

/// Collects, for each bitmap, the ordinals of a range of entities, and writes them to a sorter as one record.
#[derive(Default)]
pub struct PostingPieces(HashMap<u64, Piece>);

#[derive(Default)]
struct Piece {
    first: u32,
    last: u32,
    steps: Vec<u8>,
}

impl PostingPieces {
    /// Ordinals must not descend until the next [`Self::flush_to`].
    #[inline]
    pub fn add(&mut self, key: u64, ordinal: u32) {
        let piece = self.0.entry(key).or_insert_with(|| Piece { first: ordinal, last: ordinal, steps: Vec::new() });
        if ordinal != piece.last {
            put_varint(&mut piece.steps, (ordinal - piece.last).into());
            piece.last = ordinal;
        }
    }

    pub fn flush_to(&mut self, postings: &mut SortWriter<'_>) -> Result<()> {
        for (key, piece) in self.0.drain() {
            postings.push_with(|out| {
                out.extend(key.to_be_bytes().iter().chain(&piece.first.to_be_bytes()).chain(&piece.steps))
            })?;
        }
        Ok(())
    }
}

struct Listed {
    id: u64,
    record: u64,
    redirect: Option<u64>,
}

/// Returns how many entities are redirects.
pub fn write_entities(linker: &Linker<'_>) -> Result<u64> {
    let mut next_ordinal = 0u32;
    let next_batch = |sorted: &mut Sorted| {
        linker.step("listing entities")?;
        let is_new = |last: Option<&[u8]>, next: &[u8]| last.map(<[u8]>::first_chunk::<8>) != Some(next.first_chunk());
        let batch =
            sorted.next_batch(BatchSize::Records(RECORDS_PER_BATCH), |batch, next| is_new(batch.last(), next))?;
        let mut last = None;
        let entities = batch.iter().flat_map(Records::iter).filter(|&next| is_new(last.replace(next), next)).count();
        let first = next_ordinal;
        next_ordinal = first.checked_add(entities as u32).ok_or(Error::Limit("4,294,967,295 entities"))?;
        Ok::<_, Error>(batch.map(|batch| (batch, first)))
    };
    let list = |(pieces, postings): &mut (PostingPieces, SortWriter<'_>), (batch, first): (Records, u32)| {
        let listed = linker.sound(list_batch(&batch, first, pieces))?;
        pieces.flush_to(postings).map(|()| listed)
    };
    let tables = [Table::Entities, Table::Records, Table::RedirectSources, Table::RedirectTargets];
    let [entities, records, sources, targets] = tables.map(|table| linker.column(table));
    let mut columns = [entities?, records?, sources?, targets?];
    linker.sorters.directory.finish()?.run_ordered(
        linker.threads,
        next_batch,
        || (PostingPieces::default(), linker.sorters.postings.writer()),
        list,
        |listed| {
            let [entities, records, sources, targets] = &mut columns;
            for Listed { id, record, redirect } in listed {
                entities.push(id)?;
                records.push(record)?;
                if let Some(target) = redirect {
                    sources.push(id)?;
                    targets.push(target)?;
                }
            }
            Ok(())
        },
    )?;
    let redirects = columns[2].count();
    tables.into_iter().zip(columns).try_for_each(|(table, column)| linker.finish_table(table, column.finish()))?;
    Ok(redirects)
}

/// A huge entity has several records in a row. The directory points at the first.
fn list_batch(batch: &Records, first_ordinal: u32, pieces: &mut PostingPieces) -> Result<Vec<Listed>, Malformed> {
    let mut listed: Vec<Listed> = Vec::with_capacity(batch.len());
    for entry in batch.iter() {
        let mut rest = Cursor(entry);
        let (id, record) = (rest.be_u64()?, rest.be_u64()?);
        if listed.last().is_none_or(|last| last.id != id) {
            listed.push(Listed { id, record, redirect: None });
        }
        let index = listed.len() - 1;
        for key in rest.0.as_chunks().0.iter().map(|key| u64::from_le_bytes(*key)) {
            // Only the first record says that an entity is a redirect. It is then no table row, whatever its later
            // records hold.
            if listed[index].redirect.is_some()
                && (key == Posting::Entities.key() || Posting::redirect_target(key).is_some())
            {
                continue;
            }
            listed[index].redirect = listed[index].redirect.or(Posting::redirect_target(key));
            pieces.add(key, first_ordinal + index as u32);
        }
    }
    Ok(listed)
}

pub fn write_postings(linker: &Linker<'_>, manifest: &mut Manifest) -> Result<()> {
    let (sorted, mut table) = (linker.sorters.postings.finish()?, linker.blobs(Table::Postings)?);
    let same_key = |a: &[u8], b: &[u8]| a.first_chunk::<8>() == b.first_chunk();
    // A batch can end within a key's records, so the writer unites the bitmaps that several batches give for one key.
    let next_batch = |sorted: &mut Sorted| {
        linker.step("writing bitmaps")?;
        Ok(sorted.next_batch(BatchSize::Bytes(PIECE_BYTES_PER_BATCH), |_, _| true)?)
    };
    let build = |ordinals: &mut Vec<u32>, batch: Records| -> Result<Vec<(u64, RoaringBitmap)>> {
        let pieces = Vec::from_iter(batch.iter());
        let bitmaps = pieces.chunk_by(|a, b| same_key(a, b)).map(|pieces| {
            let (key, mut bitmap) = (Cursor(pieces[0]).be_u64()?, RoaringBitmap::new());
            for piece in pieces {
                read_piece(piece.get(8..).ok_or(Malformed)?, ordinals)?;
                // Pieces of one bitmap overlap only where implied claims were added.
                if bitmap.append(ordinals.iter().copied()).is_err() {
                    bitmap.extend(&*ordinals);
                }
                ordinals.clear();
            }
            bitmap.optimize();
            Ok((key, bitmap))
        });
        linker.sound(bitmaps.collect())
    };
    let (mut open, mut blob) = (None::<(u64, RoaringBitmap, bool)>, Vec::new());
    let mut write = |(key, mut bitmap, is_united): (u64, RoaringBitmap, bool)| -> Result<()> {
        if is_united {
            bitmap.optimize();
        }
        if key == Posting::Entities.key() {
            manifest.counts.entities = bitmap.len();
        }
        blob.clear();
        bitmap.serialize_into(&mut blob).at(linker.job.staging)?;
        Ok(table.push(key, &blob)?)
    };
    sorted.run_ordered(linker.threads, next_batch, Vec::new, build, |bitmaps| {
        bitmaps.into_iter().try_for_each(|(key, bitmap)| match &mut open {
            Some((open, so_far, is_united)) if *open == key => {
                *so_far |= bitmap;
                *is_united = true;
                Ok(())
            }
            _ => open.replace((key, bitmap, false)).map_or(Ok(()), &mut write),
        })
    })?;
    open.map_or(Ok(()), write)?;
    linker.finish_table(Table::Postings, table.finish())
}

fn read_piece(piece: &[u8], ordinals: &mut Vec<u32>) -> Result<(), Malformed> {
    let mut rest = Cursor(piece);
    let mut ordinal = u32::from_be_bytes(*rest.array()?);
    ordinals.push(ordinal);
    while !rest.is_empty() {
        ordinal += rest.number::<u32>()?;
        ordinals.push(ordinal);
    }
    Ok(())
}
