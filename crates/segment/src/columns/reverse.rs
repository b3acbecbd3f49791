//! The reverse index: sorted pairs of a key, which stands for a value, and the ordinal of an entity that has it.

use std::ops::Range;

use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{BlobTable, IoContext, Malformed, Packed, put_packed};
use wikimill_model::EntityId;
use wikimill_model::value::GridCell;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::Result;

/// A look-up decodes half a block on average, and each block costs 16 bytes.
pub const PAIRS_PER_BLOCK: usize = 256;

const TEXT_KEYS: u64 = 1 << 62;

/// The key of an item as a value of a property. `is_best` tells best values from the other ones that are not deprecated.
/// `None` for another kind of entity, which is not indexed.
#[inline]
pub fn item_key(property: u32, value: EntityId, is_best: bool) -> Option<u64> {
    let is_indexed = value == EntityId::item(value.number()) && property < 1 << 29;
    is_indexed.then(|| u64::from(property) << 33 | u64::from(!is_best) << 32 | u64::from(value.number()))
}

/// Whether the text values of a property with this datatype are indexed. A property that is not described has none.
pub fn indexes_text(datatype: Option<&str>) -> bool {
    matches!(datatype, None | Some("ExternalId" | "Url"))
}

/// Makes the keys of texts, which are hashes. They are so short that about one look-up in fifty also finds a stranger,
/// and so whoever asks must check what it finds. In return a pair takes four bytes.
#[derive(Clone, Copy)]
pub struct TextKeys {
    bits: u32,
}

impl TextKeys {
    /// Stands for every quantity and date among a property's texts, since those can equal an operand that is spelled
    /// differently.
    pub const NO_TEXT: &str = "";

    /// For a segment with so many ordinals.
    pub fn new(ordinals: u64) -> Self {
        Self { bits: ordinals.max(1).ilog2() + 9 }
    }

    #[inline]
    pub fn key(self, property: u32, text: &str) -> u64 {
        TEXT_KEYS | xxh3_64_with_seed(text.as_bytes(), property.into()) >> (64 - self.bits)
    }

    /// A coordinate is keyed by its cell, so that the places near a point can be found.
    pub fn cell_key(self, property: u32, cell: GridCell) -> u64 {
        self.key(property, itoa::Buffer::new().format(cell.0))
    }
}

/// Starts a block that is packed. The first run of any other starts with 0 or 1.
const PACKED: u8 = 255;

/// Appends a block of ascending pairs. Its key is the first pair's.
///
/// Runs suit keys with many entities, and packing those with one or two. It takes whichever is shorter.
pub fn put_block(out: &mut Vec<u8>, pairs: &[(u64, u32)]) {
    let start = out.len();
    put_runs(out, pairs);
    let end = out.len();
    if end - start > 2 * pairs.len() {
        out.push(PACKED);
        put_varint(out, pairs.len() as u64);
        let keys_before = pairs.iter().take(1).chain(pairs);
        put_packed(out, &Vec::from_iter(pairs.iter().zip(keys_before).map(|(pair, before)| pair.0 - before.0)));
        put_packed(out, &Vec::from_iter(pairs.iter().map(|pair| u64::from(pair.1))));
        out.drain(if out.len() - end < end - start { start..end } else { end..out.len() });
    }
}

fn put_runs(out: &mut Vec<u8>, pairs: &[(u64, u32)]) {
    let mut previous = pairs.first().map_or(0, |pair| pair.0);
    for run in pairs.chunk_by(|a, b| a.0 == b.0) {
        put_varint(out, (run[0].0 - previous) << 1 | u64::from(run.len() > 1));
        if run.len() > 1 {
            put_varint(out, run.len() as u64 - 2);
        }
        put_varint(out, run[0].1.into());
        run.windows(2).for_each(|pair| put_varint(out, (pair[1].1 - pair[0].1).into()));
        previous = run[0].0;
    }
}

/// The pairs of one block.
#[derive(Default)]
pub struct Pairs<'a> {
    rest: Cursor<'a>,
    last: (u64, u32),
    left_in_run: u32,
    /// Of a packed block: the steps of the keys, the ordinals, and the pairs that are left.
    packed: (Packed<'a>, Packed<'a>, Range<usize>),
}

impl<'a> Pairs<'a> {
    pub fn new((key, blob): (u64, &'a [u8])) -> Result<Self, Malformed> {
        let mut pairs = Self { rest: Cursor(blob), last: (key, 0), ..Self::default() };
        if let [PACKED, rest @ ..] = blob {
            let mut rest = Cursor(rest);
            let count = Some(rest.number()?).filter(|&count| count <= PAIRS_PER_BLOCK).ok_or(Malformed)?;
            pairs.packed = (Packed::take(&mut rest, count)?, Packed::take(&mut rest, count)?, 0..count);
            pairs.rest = Cursor::default();
        }
        Ok(pairs)
    }

    #[inline(always)]
    pub fn next_pair(&mut self) -> Result<Option<(u64, u32)>, Malformed> {
        if self.rest.is_empty() {
            let (steps, ordinals, left) = &mut self.packed;
            let Some(at) = left.next() else { return Ok(None) };
            self.last = (self.last.0.wrapping_add(steps.get(at)), ordinals.get(at) as u32);
        } else if self.left_in_run > 0 {
            self.left_in_run -= 1;
            self.last.1 = self.last.1.wrapping_add(self.rest.number()?);
        } else {
            let head = self.rest.varint()?;
            self.left_in_run = if head & 1 == 1 { self.rest.number::<u32>()?.saturating_add(1) } else { 0 };
            self.last = (self.last.0.wrapping_add(head >> 1), self.rest.number()?);
        }
        Ok(Some(self.last))
    }
}

pub struct ReverseIndex(pub(crate) BlobTable);

impl ReverseIndex {
    /// Visits each key's index and each of its ordinals. The keys must strictly ascend, and no block is read twice.
    pub fn look_up(&self, keys: &[u64], mut visit: impl FnMut(usize, u32)) -> Result<()> {
        let (table, mut next_block) = (&self.0, 0);
        let (mut pairs, mut ahead) = (Pairs::default(), None);
        for (index, &key) in keys.iter().enumerate() {
            if next_block < table.count() && table.key(next_block)? < key {
                // The block before the first that starts with the key may end with it.
                next_block = table.lower_bound(key)?.max(next_block + 1) - 1;
                (pairs, ahead) = Default::default();
            }
            loop {
                match ahead.take().map_or_else(|| pairs.next_pair(), |pair| Ok(Some(pair))).at(table.path())? {
                    Some((other, _)) if other < key => {}
                    Some((other, ordinal)) if other == key => visit(index, ordinal),
                    Some(later) => break ahead = Some(later),
                    None if next_block < table.count() && table.key(next_block)? <= key => {
                        pairs = Pairs::new(table.get_keyed(next_block)?).at(table.path())?;
                        next_block += 1;
                    }
                    None => break,
                }
            }
        }
        Ok(())
    }

    /// Visits the items that are values of a property, as [`item_key`] tells them apart.
    pub fn visit_items(&self, property: u32, is_best: bool, mut visit: impl FnMut(EntityId)) -> Result<()> {
        let Some(first) = item_key(property, EntityId::item(1), is_best).map(|key| key - 1) else { return Ok(()) };
        let (table, keys, mut last) = (&self.0, first..first + (1 << 32), None);
        for number in table.lower_bound(keys.start)?.saturating_sub(1)..table.lower_bound(keys.end)? {
            let mut pairs = Pairs::new(table.get_keyed(number)?).at(table.path())?;
            while let Some((key, _)) = pairs.next_pair().at(table.path())? {
                if keys.contains(&key) && last.replace(key) != Some(key) {
                    visit(EntityId::item(key as u32));
                }
            }
        }
        Ok(())
    }

    /// About how many pairs have this key. It is exact unless they fill several blocks.
    pub fn estimate(&self, key: u64) -> Result<u64> {
        let mut count = self.0.lower_bound(key + 1)?.saturating_sub(self.0.lower_bound(key)?) * PAIRS_PER_BLOCK as u64;
        if count <= PAIRS_PER_BLOCK as u64 {
            count = 0;
            self.look_up(&[key], |_, _| count += 1)?;
        }
        Ok(count)
    }
}
