//! Builds a usage table from rows in any order.

use std::cmp::Reverse;
use std::sync::Mutex;

use hashbrown::HashMap;
use wikimill_disk::bytes::put_prefixed;
use wikimill_disk::lock;
use wikimill_model::EntityId;

use super::blocks::BlockBuffer;
use super::rows::RowSorter;
use super::usage_codec::{Encoder, MAX_POPULAR, Widths, page_first, row};
use super::{UsageFiles, WorkDirectory, entity_key};
use crate::{Aspect, Invalid, Result};

/// Wikidata's languages and properties make about 30,000. The limit keeps the dictionary small enough for memory.
const MAX_ASPECTS: usize = 1 << 17;

/// Popular entities get a short code from the dictionary. Below this many pages, the entry costs more than it saves.
const LEAST_POPULAR_PAGES: usize = 12;

/// Numbers aspects in order of arrival, for all threads.
#[derive(Default)]
pub struct AspectNumbers(Mutex<HashMap<Aspect, u32>>);

impl AspectNumbers {
    pub fn number(&self, aspect: Aspect) -> Result<u32> {
        let mut numbers = lock(&self.0);
        let next = numbers.len();
        if next == MAX_ASPECTS && !numbers.contains_key(&aspect) {
            return Err(Invalid(format!("a wiki can use at most {MAX_ASPECTS} distinct aspect keys")).into());
        }
        Ok(*numbers.entry(aspect).or_insert(next as u32))
    }
}

/// A batch of rows for a [`UsageBuilder`], with the statistics that choose its codes.
#[derive(Default)]
pub struct RowEncoder {
    rows: Vec<u128>,
    uses_by_aspect: Vec<u64>,
    page_mask: u32,
    entity_mask: u32,
}

impl RowEncoder {
    pub fn with_capacity(rows: usize) -> Self {
        Self { rows: Vec::with_capacity(rows), ..Self::default() }
    }

    /// `aspect` comes from the table's [`AspectNumbers`].
    #[inline]
    pub fn push(&mut self, entity: EntityId, page: u32, aspect: u32) {
        self.rows.push(row(entity_key(entity), page, aspect));
        if self.uses_by_aspect.len() <= aspect as usize {
            self.uses_by_aspect.resize(aspect as usize + 1, 0);
        }
        self.uses_by_aspect[aspect as usize] += 1;
        self.page_mask |= page;
        self.entity_mask |= entity.number();
    }
}

pub struct UsageBuilder<'a> {
    work_directory: &'a WorkDirectory,
    numbers: &'a AspectNumbers,
    sorter: RowSorter<'a>,
    /// The rows pushed singly and not yet sorted, and the statistics of all rows.
    own: RowEncoder,
}

/// A batch of rows, encoded by entity or by page. The rows of one key may span batches.
#[derive(Default)]
struct EncodedRows {
    blocks: BlockBuffer,
    first_key: u64,
    last_key: u64,
    keys: u64,
    rows: u64,
    popular: Vec<(Reverse<usize>, u64)>,
}

#[derive(Default)]
struct Totals {
    last_key: Option<u64>,
    keys: u64,
    rows: u64,
}

impl Totals {
    fn add(&mut self, batch: &EncodedRows) {
        self.keys += batch.keys - u64::from(self.last_key == Some(batch.first_key));
        self.rows += batch.rows;
        self.last_key = Some(batch.last_key);
    }
}

impl<'a> UsageBuilder<'a> {
    pub fn new(work_directory: &'a WorkDirectory, numbers: &'a AspectNumbers, memory: usize) -> Self {
        Self {
            work_directory,
            numbers,
            sorter: RowSorter::new(work_directory, memory, Some(page_first)),
            own: Default::default(),
        }
    }

    pub fn push(&mut self, entity: EntityId, page: u32, aspect: u32) -> Result<()> {
        self.own.push(entity, page, aspect);
        Ok(self.sorter.extend(self.own.rows.drain(..).as_slice())?)
    }

    pub fn extend(&mut self, rows: &RowEncoder) -> Result<()> {
        let uses = &mut self.own.uses_by_aspect;
        uses.resize(uses.len().max(rows.uses_by_aspect.len()), 0);
        uses.iter_mut().zip(&rows.uses_by_aspect).for_each(|(total, more)| *total += more);
        self.own.page_mask |= rows.page_mask;
        self.own.entity_mask |= rows.entity_mask;
        Ok(self.sorter.extend(&rows.rows)?)
    }

    /// The aspects in use, the most frequent first, and the rank of each aspect number.
    fn rank_aspects(&self) -> (Vec<u8>, Vec<u32>) {
        let uses = |number: u32| self.own.uses_by_aspect.get(number as usize).copied().unwrap_or(0);
        let mut aspects: Vec<_> =
            lock(&self.numbers.0).iter().map(|(&aspect, &number)| (Reverse(uses(number)), aspect, number)).collect();
        aspects.sort_unstable();
        let (mut names, mut ranks) = (Vec::new(), vec![0; aspects.len()]);
        for (rank, (_, aspect, number)) in aspects.into_iter().take_while(|(uses, ..)| uses.0 > 0).enumerate() {
            put_prefixed(&mut names, aspect.to_string().as_bytes());
            ranks[number as usize] = rank as u32;
        }
        (names, ranks)
    }

    pub fn finish(mut self) -> Result<UsageFiles> {
        let (aspect_names, aspect_ranks) = self.rank_aspects();
        let bits = |mask: u32| 32 - mask.leading_zeros();
        let widths = Widths { page_bits: bits(self.own.page_mask), entity_bits: bits(self.own.entity_mask) };
        let encoder = || Encoder { widths, aspect_ranks: &aspect_ranks, ranks: Vec::new() };

        let (mut entities, mut popular) = (Totals::default(), Vec::new());
        let encode = |rows: &[u128]| {
            let mut encoder = encoder();
            encode_batch(rows, 64, |rows, value| encoder.put_pages(rows, value))
        };
        let by_entity = self.work_directory.write("by-entity", |writer| {
            self.sorter.next_pass(encode, |batch| {
                entities.add(&batch);
                popular.extend_from_slice(&batch.popular);
                if popular.len() > 2 * MAX_POPULAR {
                    popular.select_nth_unstable(MAX_POPULAR);
                    popular.truncate(MAX_POPULAR);
                }
                batch.blocks.write_to(writer)
            })
        })?;

        popular.sort_unstable();
        popular.truncate(MAX_POPULAR);
        let popular_ranks: HashMap<u64, u16> =
            popular.iter().enumerate().rev().map(|(rank, &(_, key))| (key, rank as u16)).collect();
        let mut pages = Totals::default();
        let encode = |rows: &[u128]| {
            let mut encoder = encoder();
            encode_batch(rows, 96, |rows, value| {
                encoder.put_entities(rows, &popular_ranks, value);
                1
            })
        };
        let by_page = self.work_directory.write("by-page", |writer| {
            self.sorter.next_pass(encode, |batch| {
                pages.add(&batch);
                batch.blocks.write_to(writer)
            })
        })?;

        let dictionary = self.work_directory.write("dictionary", |writer| {
            writer.push(0, &aspect_names)?;
            writer.push(1, &popular.iter().flat_map(|(_, key)| key.to_le_bytes()).collect::<Vec<_>>())
        })?;
        let (rows, entities, pages) = (entities.rows, entities.keys, pages.keys);
        Ok(UsageFiles { by_entity, by_page, dictionary, widths, rows, entities, pages })
    }
}

/// Encodes sorted rows. `put` encodes the rows of one key, and returns the number of pages in them.
fn encode_batch(rows: &[u128], key_shift: u32, mut put: impl FnMut(&[u128], &mut Vec<u8>) -> usize) -> EncodedRows {
    let key = |row: &u128| (row >> key_shift) as u64;
    let mut batch = EncodedRows { first_key: key(&rows[0]), rows: rows.len() as u64, ..EncodedRows::default() };
    let mut value = Vec::new();
    for group in rows.chunk_by(|a, b| key(a) == key(b)) {
        value.clear();
        let pages = put(group, &mut value);
        batch.last_key = key(&group[0]);
        batch.keys += 1;
        batch.blocks.push(batch.last_key, &value);
        if pages >= LEAST_POPULAR_PAGES {
            batch.popular.push((Reverse(pages), batch.last_key));
        }
    }
    batch
}
