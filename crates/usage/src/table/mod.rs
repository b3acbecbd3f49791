//! The immutable mapped tables of a wiki. `formats/wikis.md` specifies their bytes.

mod bits;
mod blocks;
mod files;
mod pages;
mod rows;
mod usage;
mod usage_builder;
mod usage_codec;

use std::ops::Range;

pub use blocks::{Lookup, LookupBuilder};
pub use files::{TableFile, WorkDirectory};
pub use pages::{PageTable, PageTableBuilder, PageTableFiles, PageWriter};
pub use usage::{UsageFiles, UsageTable};
pub use usage_builder::{AspectNumbers, RowEncoder, UsageBuilder};
pub use usage_codec::list_bitmap;
use wikimill_disk::Malformed;
use wikimill_model::{EntityId, EntityKind};

const KIND_SHIFT: u32 = 52;
const PART_BITS: u32 = 20;

/// The key under which tables store an entity. The kind is in the top bits, so that ids of one kind have small gaps.
#[inline]
pub fn entity_key(id: EntityId) -> u64 {
    let number = u64::from(id.number());
    let within_kind = if id.kind().is_part() { number << PART_BITS | u64::from(id.part()) } else { number };
    (id.kind() as u64) << KIND_SHIFT | within_kind
}

#[inline]
pub fn entity_of_key(key: u64) -> Result<EntityId, Malformed> {
    let (kind, rest) = (key >> KIND_SHIFT, key & ((1 << KIND_SHIFT) - 1));
    let is_part = kind == EntityKind::Form as u64 || kind == EntityKind::Sense as u64;
    let (number, part) = if is_part { (rest >> PART_BITS, rest & ((1 << PART_BITS) - 1)) } else { (rest, 0) };
    EntityId::from_head(number << 3 | kind, part).filter(|_| kind < 8).ok_or(Malformed)
}

/// The keys of the forms, and of the senses, of the lexeme with this number.
pub fn part_keys(lexeme: u32) -> [Range<u64>; 2] {
    let first = |kind: EntityKind| (kind as u64) << KIND_SHIFT | u64::from(lexeme) << PART_BITS;
    [EntityKind::Form, EntityKind::Sense].map(|kind| first(kind)..first(kind) + (1 << PART_BITS))
}

/// A key that all forms of a lexeme share, and one that all its senses share. Any other key is returned unchanged.
pub fn family_key(key: u64) -> u64 {
    let is_part = [EntityKind::Form as u64, EntityKind::Sense as u64].contains(&(key >> KIND_SHIFT));
    if is_part { key >> PART_BITS << PART_BITS } else { key }
}

/// Keys from here on stand for titles, and those below for entities.
pub const FIRST_TITLE_KEY: u64 = 1 << 56;

/// A title's look-up key, which is a 32-bit hash. The caller must compare the title in the record to rule out a
/// collision.
pub fn title_key(namespace: i32, title: &[u8]) -> u64 {
    FIRST_TITLE_KEY | xxhash_rust::xxh3::xxh3_64_with_seed(title, namespace as u64) >> 32
}
