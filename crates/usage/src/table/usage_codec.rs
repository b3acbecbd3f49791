//! The values of the two directions of a usage table: an entity's pages, and a page's entities.

use hashbrown::HashMap;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_varint};

use super::KIND_SHIFT;
use super::bits::{BitReader, BitWriter};

/// From this many pages on, an entity gets a bitmap per aspect. Below it a list is smaller and as quick.
const BITMAP_PAGES: usize = 4096;

/// The first byte of a value that holds bitmaps. A list starts with a zero bit.
const BITMAPS: u8 = 1;

/// The most entities that get a short code. The code is a 4-bit width, and then that many bits of the rank.
pub const MAX_POPULAR: usize = (1 << 16) - 1;

/// Packs a row so that it sorts by entity, page and aspect.
#[inline]
pub fn row(entity: u64, page: u32, aspect: u32) -> u128 {
    u128::from(entity) << 64 | u128::from(page) << 32 | u128::from(aspect)
}

/// From (entity, page, aspect) to (page, entity, aspect).
pub fn page_first(row: u128) -> u128 {
    u128::from((row >> 32) as u32) << 96 | (row >> 64) << 32 | u128::from(row as u32)
}

/// The bit widths of a table's largest page id and entity number. They determine the orders of the Golomb codes.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Widths {
    pub page_bits: u32,
    pub entity_bits: u32,
}

/// The Golomb order that suits the gaps between `count` sorted numbers of `bits` bits.
#[inline]
fn gap_order(bits: u32, count: u64) -> u32 {
    bits.min(32).saturating_sub(64 - count.leading_zeros())
}

/// Groups sorted rows by their pair of entity and page.
fn pairs(rows: &[u128]) -> impl Iterator<Item = &[u128]> + Clone {
    rows.chunk_by(|a, b| a >> 32 == b >> 32)
}

pub struct Encoder<'a> {
    pub widths: Widths,
    /// The frequency rank of each aspect number.
    pub aspect_ranks: &'a [u32],
    pub ranks: Vec<u32>,
}

impl Encoder<'_> {
    #[inline]
    fn put_aspects(&mut self, pair: &[u128], bits: &mut BitWriter) {
        self.ranks.clear();
        self.ranks.extend(pair.iter().map(|&row| self.aspect_ranks[row as u32 as usize]));
        self.ranks.sort_unstable();
        let mut least = 0;
        for (index, &rank) in self.ranks.iter().enumerate() {
            bits.golomb(u64::from(rank - least), 1);
            bits.put(u64::from(index + 1 < pair.len()), 1);
            least = rank + 1;
        }
    }

    /// Encodes the rows of one entity, and returns the number of pages.
    pub fn put_pages(&mut self, rows: &[u128], out: &mut Vec<u8>) -> usize {
        let count = pairs(rows).count();
        if count >= BITMAP_PAGES {
            self.put_bitmaps(rows, out);
            return count;
        }
        let mut bits = BitWriter::new(out);
        bits.put(0, 1);
        bits.golomb(count as u64 - 1, 0);
        let (order, mut least) = (gap_order(self.widths.page_bits, count as u64), 0);
        for pair in pairs(rows) {
            let page = pair[0] as u64 >> 32;
            if count == 1 {
                bits.put(page, self.widths.page_bits)
            } else {
                bits.golomb(page - least, order)
            }
            self.put_aspects(pair, &mut bits);
            least = page + 1;
        }
        bits.finish();
        count
    }

    fn put_bitmaps(&self, rows: &[u128], out: &mut Vec<u8>) {
        let mut by_rank = HashMap::<u32, Vec<u32>>::new();
        for &row in rows {
            by_rank.entry(self.aspect_ranks[row as u32 as usize]).or_default().push((row >> 32) as u32);
        }
        let mut by_rank: Vec<_> = by_rank.into_iter().collect();
        by_rank.sort_unstable_by_key(|&(rank, _)| rank);
        out.push(BITMAPS);
        for (rank, pages) in by_rank {
            let bitmap = RoaringBitmap::from_sorted_iter(pages).expect("rows are sorted and distinct");
            put_varint(out, rank.into());
            put_varint(out, bitmap.serialized_size() as u64);
            bitmap.serialize_into(&mut *out).expect("a vector takes any bytes");
        }
    }

    /// Encodes the rows of one page: popular entities by rank, then the others by gap.
    pub fn put_entities(&mut self, rows: &[u128], popular: &HashMap<u64, u16>, out: &mut Vec<u8>) {
        let entity = |pair: &[u128]| (pair[0] >> 32) as u64;
        let mut others = Vec::with_capacity(rows.len());
        let mut bits = BitWriter::new(out);
        for pair in pairs(rows) {
            let Some(&rank) = popular.get(&entity(pair)) else {
                others.push(pair);
                continue;
            };
            let width = (rank + 1).ilog2();
            bits.put(1 | u64::from(width) << 1 | u64::from(rank + 1 - (1 << width)) << 5, 5 + width);
            self.put_aspects(pair, &mut bits);
        }
        bits.put(0, 1);
        bits.golomb(others.len() as u64, 1);
        let (order, mut previous) = (gap_order(self.widths.entity_bits, others.len() as u64), 0);
        for pair in others {
            let kind = entity(pair) >> KIND_SHIFT;
            if kind != previous >> KIND_SHIFT {
                bits.golomb(0, order);
                bits.put(kind, 3);
                previous = kind << KIND_SHIFT;
            }
            // A real gap is never 0, since entity numbers start at 1. That leaves 0 free to mark a change of kind
            // above.
            bits.golomb(entity(pair) - previous, order);
            self.put_aspects(pair, &mut bits);
            previous = entity(pair);
        }
        bits.finish();
    }
}

#[inline]
fn take_aspects(bits: &mut BitReader, mut visit: impl FnMut(usize) -> Result<(), Malformed>) -> Result<(), Malformed> {
    let mut least = 0u64;
    loop {
        let rank = least.wrapping_add(bits.golomb(1)?);
        visit(rank as usize)?;
        if bits.take(1) == 0 {
            return Ok(());
        }
        least = rank.wrapping_add(1);
    }
}

/// Some of an entity's pages for one aspect.
pub enum Pages<'a> {
    One(u32),
    /// In the portable Roaring format, without run containers.
    Bitmap(&'a [u8]),
}

impl Pages<'_> {
    #[inline]
    pub fn add_to(self, pages: &mut RoaringBitmap) -> Result<(), Malformed> {
        match self {
            // Pages come in ascending order, so `try_push` fails only for a repeat of the last page.
            Self::One(page) => _ = pages.try_push(page),
            Self::Bitmap(bytes) => *pages |= RoaringBitmap::deserialize_from(bytes).map_err(|_| Malformed)?,
        }
        Ok(())
    }
}

/// Appends the union of serialized bitmaps. A single bitmap is read without deserializing it, which is several times
/// faster.
pub fn list_bitmaps(bitmaps: &[&[u8]], out: &mut Vec<u32>) -> Result<(), Malformed> {
    let &[bitmap] = bitmaps else {
        let mut all = RoaringBitmap::new();
        bitmaps.iter().try_for_each(|bytes| Pages::Bitmap(bytes).add_to(&mut all))?;
        list_bitmap(&all, out);
        return Ok(());
    };
    let mut bytes = Cursor(bitmap);
    let count = (u64::from_le_bytes(*bytes.array()?) >> 32) as usize;
    let headers = &bytes.take(8 * count)?.as_chunks().0[..count];
    for &[a, b, c, d] in headers {
        let (high, length) = (u32::from_le_bytes([0, 0, a, b]), usize::from(u16::from_le_bytes([c, d])) + 1);
        if length <= 4096 {
            let lows = bytes.take(2 * length)?.as_chunks().0;
            out.extend(lows.iter().map(|&low| high | u32::from(u16::from_le_bytes(low))));
            continue;
        }
        for (first, &word) in (0..).step_by(64).zip(bytes.take(8192)?.as_chunks().0) {
            let mut word = u64::from_le_bytes(word);
            out.extend((0..word.count_ones()).map(|_| {
                let bit = word.trailing_zeros();
                word &= word - 1;
                high | first | bit
            }));
        }
    }
    Ok(())
}

pub fn list_bitmap(bitmap: &RoaringBitmap, out: &mut Vec<u32>) {
    let start = out.len();
    out.resize(start + bitmap.len() as usize, 0);
    let _ = bitmap.iter().next_many(&mut out[start..]);
}

/// Visits the aspect ranks and pages in an entity's value.
#[inline]
pub fn take_pages<'a>(
    value: &'a [u8],
    widths: Widths,
    mut visit: impl FnMut(usize, Pages<'a>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    if let [BITMAPS, bitmaps @ ..] = value {
        let mut bitmaps = Cursor(bitmaps);
        while !bitmaps.is_empty() {
            visit(bitmaps.number()?, Pages::Bitmap(bitmaps.prefixed()?))?;
        }
        return Ok(());
    }
    let mut bits = BitReader::new(value);
    bits.take(1);
    let count = bits.golomb(0)? + 1;
    let (order, mut least) = (gap_order(widths.page_bits, count), 0);
    for _ in 0..count {
        let page = if count == 1 { bits.take(widths.page_bits.min(32)) } else { least + bits.golomb(order)? };
        let id = u32::try_from(page).map_err(|_| Malformed)?;
        take_aspects(&mut bits, |rank| visit(rank, Pages::One(id)))?;
        least = page + 1;
    }
    Ok(())
}

/// Visits the entity keys and aspect ranks in a page's value.
#[inline]
pub fn take_entities(
    value: &[u8],
    widths: Widths,
    popular: &[[u8; 8]],
    mut visit: impl FnMut(u64, usize) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut bits = BitReader::new(value);
    while bits.take(1) == 1 {
        let width = bits.take(4) as u32;
        let rank = (1 << width | bits.take(width)) - 1;
        let entity = u64::from_le_bytes(*popular.get(rank as usize).ok_or(Malformed)?);
        take_aspects(&mut bits, |rank| visit(entity, rank))?;
    }
    let count = bits.golomb(1)?;
    let (order, mut entity) = (gap_order(widths.entity_bits, count), 0u64);
    for _ in 0..count {
        let mut gap = bits.golomb(order)?;
        if gap == 0 {
            entity = bits.take(3) << KIND_SHIFT;
            gap = bits.golomb(order)?;
        }
        entity = entity.wrapping_add(gap);
        take_aspects(&mut bits, |rank| visit(entity, rank))?;
    }
    Ok(())
}
