//! Checks the columns and the reverse index against the pages.
//!
//! Both sides are read once, in their own order, and each row and pair adds its hash to a sum. The sums are equal only
//! if the columns hold exactly what the pages give.

use std::hash::{Hash, Hasher};
use std::num::Wrapping;
use std::ops::Range;

use wikimill_disk::bytes::put_varint;
use wikimill_disk::{Malformed, Resources, run_ordered};
use xxhash_rust::xxh3::Xxh3Default;

use super::block::{Block, Header, Qualifier};
use super::extract::{Extractor, Sink};
use super::reverse::Pairs;
use super::row::ColumnName;
use super::table::Columns;
use crate::error::{Error, Result};
use crate::format::stream::Fault;
use crate::read::Segment;

const BLOCKS_PER_JOB: u64 = 256;

#[derive(Clone, Copy, Default, PartialEq)]
struct Sums {
    rows: Wrapping<u64>,
    pairs: Wrapping<u64>,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Sink for Sums {
    fn row(&mut self, column: ColumnName<'_>, ordinal: u32, row: &[u8]) -> Result<()> {
        self.rows += hash_of((column, ordinal, row));
        Ok(())
    }

    fn reverse_entry(&mut self, key: u64, ordinal: u32) -> Result<()> {
        self.pairs += xxhash_rust::xxh3::xxh3_64_with_seed(&key.to_le_bytes(), ordinal.into());
        Ok(())
    }
}

fn sum(
    threads: usize,
    mut jobs: impl Iterator<Item = Range<u64>> + Send,
    add: impl Fn(Range<u64>, &mut Sums) -> Result<()> + Sync,
) -> Result<Sums> {
    let mut total = Sums::default();
    let work = |(): &mut (), job| {
        let mut sums = Sums::default();
        add(job, &mut sums).map(|()| sums)
    };
    let commit = |sums: Sums| {
        total = Sums { rows: total.rows + sums.rows, pairs: total.pairs + sums.pairs };
        Ok::<(), Error>(())
    };
    run_ordered(threads, || Ok(jobs.next()), || (), work, commit)?;
    Ok(total)
}

fn jobs(blocks: u64) -> impl Iterator<Item = Range<u64>> {
    (0..blocks).step_by(BLOCKS_PER_JOB as usize).map(move |start| start..blocks.min(start + BLOCKS_PER_JOB))
}

impl Segment {
    pub(crate) fn verify_columns(&self, resources: &Resources) -> Result<()> {
        let Some(columns) = self.columns() else { return Ok(()) };
        let languages = &self.manifest().term_columns;
        self.expect(languages.is_sorted_by(|a, b| a < b), "its columns of terms are out of order")?;
        let (extractor, threads) =
            (Extractor::new(self, &self.manifest().column_contents, None)?, resources.threads_within(64 << 20));
        let expected = sum(threads, self.page_jobs(), |pages, sums| extractor.extract(pages, sums))?;
        let rows = sum(threads, jobs(columns.blocks.count()), |blocks, sums| {
            self.add_rows(columns, blocks, sums).map_err(|fault| fault.at(columns.blocks.path()))
        })?;
        self.expect(rows.rows == expected.rows, "its columns differ from its pages")?;
        let pairs = sum(threads, jobs(columns.reverse.0.count()), |blocks, sums| {
            add_pairs(columns, blocks, sums).map_err(|fault| fault.at(columns.reverse.0.path()))
        })?;
        self.expect(pairs.pairs == expected.pairs, "its reverse index differs from its pages")
    }

    /// Spells each row as it was before it was packed, and checks the order and the bounds of the blocks.
    fn add_rows(&self, columns: &Columns, blocks: Range<u64>, sums: &mut Sums) -> Result<(), Fault> {
        let (reader, mut block, mut row, mut text) = (self.reader(), Block::default(), Vec::new(), Vec::new());
        for number in blocks {
            let (key, blob) = columns.blocks.get_keyed(number)?;
            block.load(key as u32, blob)?;
            let (name, symbols) =
                (columns.name_of((key >> 32) as u32).ok_or(Malformed)?, reader.symbols(columns, block.symbols)?);
            let last = key >> 32 << 32 | u64::from(*block.ordinals.last().ok_or(Malformed)?);
            let is_before_next = number + 1 == columns.blocks.count() || last < columns.blocks.key(number + 1)?;
            let bounds = Header::parse(blob)?.bounds;
            let hides_a_row =
                bounds.is_some() && (0..block.ordinals.len()).any(|row| block.statements_of(row).is_empty());
            if !is_before_next || hides_a_row || !block.ordinals.is_sorted_by(|a, b| a < b) {
                return Err(Fault::Malformed);
            }
            let mut qualifiers = Vec::new();
            for section in block.qualifiers() {
                let ((property, section), mut qualifier) = (section?, Qualifier::default());
                qualifier.load(Some(section))?;
                qualifiers.push((property, qualifier));
            }
            for (index, &ordinal) in block.ordinals.iter().enumerate() {
                row.clear();
                for statement in block.statements_of(index) {
                    row.push(block.flags.get(statement) as u8);
                    let value = block.values.get(statement, &symbols, &mut text)?;
                    if value
                        .magnitude()
                        .zip(bounds)
                        .is_some_and(|(own, [least, greatest])| !(least..=greatest).contains(&own))
                    {
                        return Err(Fault::Malformed);
                    }
                    value.put(&mut row);
                    for (property, qualifier) in &qualifiers {
                        for at in qualifier.of_statement(statement) {
                            put_varint(&mut row, (*property).into());
                            qualifier.values.get(at, &symbols, &mut text)?.put(&mut row);
                        }
                    }
                    row.push(0);
                }
                sums.row(name, ordinal, &row)?;
            }
        }
        Ok(())
    }
}

fn add_pairs(columns: &Columns, blocks: Range<u64>, sums: &mut Sums) -> Result<(), Fault> {
    let table = &columns.reverse.0;
    for number in blocks {
        let (mut pairs, mut last) = (Pairs::new(table.get_keyed(number)?)?, table.key(number)?);
        while let Some((key, ordinal)) = pairs.next_pair()? {
            if key < std::mem::replace(&mut last, key) {
                return Err(Fault::Malformed);
            }
            sums.reverse_entry(key, ordinal)?;
        }
        if number + 1 < table.count() && table.key(number + 1)? < last {
            return Err(Fault::Malformed);
        }
    }
    Ok(())
}
