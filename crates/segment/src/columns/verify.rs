//! Checks the columns, the reverse index and the index of names against the pages.
//!
//! Both sides are read once, in their own order, and each row and pair adds its hash to a sum. The sums are equal only
//! if the columns hold exactly what the pages give.

use std::num::Wrapping;
use std::ops::{AddAssign, Range};

use wikimill_disk::bytes::put_varint;
use wikimill_disk::{Malformed, ranges, sum_in_parallel};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::block::{Block, Header, Qualifier};
use super::extract::{Extractor, Sink};
use super::reverse::Pairs;
use super::row::ColumnName;
use super::table::Columns;
use crate::error::Result;
use crate::format::stream::Fault;
use crate::names::Bearer;
use crate::read::Segment;

const BLOCKS_PER_JOB: u64 = 256;

#[derive(Clone, Copy, Default, PartialEq)]
struct Sums {
    rows: Wrapping<u64>,
    pairs: Wrapping<u64>,
    names: Wrapping<u64>,
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        *self = Self { rows: self.rows + other.rows, pairs: self.pairs + other.pairs, names: self.names + other.names };
    }
}

impl Sink for Sums {
    fn row(&mut self, column: ColumnName<'_>, ordinal: u32, row: &[u8]) -> Result<()> {
        let column = match column {
            ColumnName::Terms(name) => xxh3_64_with_seed(name.as_bytes(), ordinal.into()),
            ColumnName::Property(property) => u64::from(property) << 32 | u64::from(ordinal),
        };
        self.rows += xxh3_64_with_seed(row, column);
        Ok(())
    }

    fn reverse_entry(&mut self, key: u64, ordinal: u32) -> Result<()> {
        self.pairs += xxh3_64_with_seed(&key.to_le_bytes(), ordinal.into());
        Ok(())
    }

    fn name(&mut self, key: &[u8], bearer: Bearer) -> Result<()> {
        self.names += bearer.hash_with(key);
        Ok(())
    }
}

fn sum(
    threads: usize,
    jobs: impl Iterator<Item = Range<u64>> + Send,
    add: impl Fn(Range<u64>, &mut Sums) -> Result<()> + Sync,
) -> Result<Sums> {
    sum_in_parallel(threads, jobs, |job| {
        let mut sums = Sums::default();
        add(job, &mut sums).map(|()| sums)
    })
}

impl Segment {
    pub(crate) fn verify_columns(&self, threads: usize) -> Result<()> {
        let Some(columns) = self.columns() else { return Ok(()) };
        let languages = &self.manifest().term_columns;
        self.expect(languages.is_sorted_by(|a, b| a < b), "its columns of terms are out of order")?;
        let extractor = Extractor::new(self, &self.manifest().column_contents, None)?;
        let expected = sum(threads, self.page_jobs(), |pages, sums| extractor.extract(pages, sums))?;
        let rows = sum(threads, ranges(columns.blocks.count(), BLOCKS_PER_JOB), |blocks, sums| {
            self.add_rows(columns, blocks, sums).map_err(|fault| fault.at(columns.blocks.path()))
        })?;
        self.expect(rows.rows == expected.rows, "its columns differ from its pages")?;
        let pairs = sum(threads, ranges(columns.reverse.0.count(), BLOCKS_PER_JOB), |blocks, sums| {
            add_pairs(columns, blocks, sums).map_err(|fault| fault.at(columns.reverse.0.path()))
        })?;
        self.expect(pairs.pairs == expected.pairs, "its reverse index differs from its pages")?;
        self.verify_names(expected.names, threads)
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
