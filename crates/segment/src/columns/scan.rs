//! Finds the entities whose quantities or dates may lie in a range, without decoding a value.

use std::ops::{Range, RangeInclusive};

use wikimill_disk::{IoContext, Malformed};

use super::block::{Block, Header, Qualifier};
use super::coded::{Coded, Kind};
use super::row::{ColumnName, STATEMENT_ID};
use super::table::Columns;
use crate::error::Result;

impl Columns {
    /// The numbers of a column's blocks, in pieces that threads can [scan](Self::scan) apart.
    pub fn scan_jobs(&self, name: ColumnName<'_>) -> Result<impl Iterator<Item = Range<u64>> + use<>> {
        const BLOCKS_PER_JOB: u64 = 256;
        let (_, blocks) = self.find(name)?;
        Ok(blocks
            .clone()
            .step_by(BLOCKS_PER_JOB as usize)
            .map(move |start| start..blocks.end.min(start + BLOCKS_PER_JOB)))
    }

    /// Whether all known main values of a property are quantities with the same unit, which is `unit` if that is
    /// known already. It decodes no value.
    pub fn has_one_unit(&self, property: u32, unit: &mut Option<u64>) -> Result<bool> {
        let mut block = Block::default();
        for number in self.find(ColumnName::Property(property))?.1 {
            let (key, blob) = self.blocks.get_keyed(number)?;
            block.load(key as u32, blob).at(self.blocks.path())?;
            // Only a block in which every row is there and every known value has a magnitude has bounds.
            let is_whole = Header::parse(blob).at(self.blocks.path())?.bounds.is_some();
            let own = block.values.numbers[2].constant();
            if !is_whole || own.is_none_or(|own| *unit.get_or_insert(own) != own) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether most statements of a property have their ids in its column, going by the middle block.
    pub fn has_ids(&self, property: u32) -> Result<bool> {
        let (blocks, mut block, mut ids) =
            (self.find(ColumnName::Property(property))?.1, Block::default(), Qualifier::default());
        if !blocks.is_empty() {
            let (key, blob) = self.blocks.get_keyed(blocks.start.midpoint(blocks.end))?;
            block
                .load(key as u32, blob)
                .and_then(|()| ids.load(block.qualifier(STATEMENT_ID)?))
                .at(self.blocks.path())?;
        }
        Ok(2 * ids.values.count > block.values.count)
    }

    /// The ordinals, ascending, of the rows that have an amount or a year within `range`, or a known value that has
    /// neither. Blocks whose least and greatest value rule that out are skipped. Without a range, it gives all rows.
    pub fn scan(&self, blocks: Range<u64>, range: Option<&RangeInclusive<f64>>) -> Result<Vec<u32>> {
        let (mut block, mut found, path) = (Block::default(), Vec::new(), self.blocks.path());
        let Some(range) = range else {
            for number in blocks {
                let (key, blob) = self.blocks.get_keyed(number)?;
                Header::parse(blob)
                    .and_then(|mut header| header.take_ordinals(key as u32, &mut block.ordinals))
                    .at(path)?;
                found.extend_from_slice(&block.ordinals);
            }
            return Ok(found);
        };
        // The calendar, and the way that years before 1 are counted, can each move a date by a year.
        let years = &(range.start() - 2.0..=range.end() + 2.0);
        let mut verdicts = Vec::new();
        for number in blocks {
            let bounds = Header::parse(self.blocks.get_part(number, 0..Header::MAX_BYTES)?).at(path)?.bounds;
            if bounds.is_some_and(|[least, greatest]| greatest < *years.start() || least > *years.end()) {
                continue;
            }
            let (key, blob) = self.blocks.get_keyed(number)?;
            block.load(key as u32, blob).at(path)?;
            let may_pass = |value: Coded<'_>| {
                let is_known = !matches!(value.kind, Kind::Unknown | Kind::NoValue);
                let range = if value.kind == Kind::Time { years } else { range };
                let is_within = |magnitude| (*range.start() <= magnitude) & (magnitude <= *range.end());
                value.magnitude().map_or(is_known, is_within)
            };
            add_rows(&block, may_pass, &mut verdicts, &mut found).at(path)?;
        }
        Ok(found)
    }

    /// The ordinals, ascending, of the rows that may have an amount with a point or with very many digits.
    pub fn rows_with_fractions(&self, property: u32) -> Result<Vec<u32>> {
        let (mut block, mut verdicts, mut found) = (Block::default(), Vec::new(), Vec::new());
        for number in self.find(ColumnName::Property(property))?.1 {
            let ((key, blob), path) = (self.blocks.get_keyed(number)?, self.blocks.path());
            block.load(key as u32, blob).at(path)?;
            add_rows(&block, |value| value.may_have_fraction(), &mut verdicts, &mut found).at(path)?;
        }
        Ok(found)
    }
}

/// Adds the ordinals of the rows with a value that `passes`, and of those that only their pages hold. The values come
/// without their texts. `verdicts` is scratch space.
#[inline(always)]
fn add_rows(
    block: &Block<'_>,
    passes: impl Fn(Coded<'_>) -> bool,
    verdicts: &mut Vec<bool>,
    found: &mut Vec<u32>,
) -> Result<(), Malformed> {
    verdicts.clear();
    for value in block.values.heads() {
        verdicts.push(passes(value?));
    }
    for (row, &ordinal) in block.ordinals.iter().enumerate() {
        let mut statements = block.statements_of(row);
        let may_pass = statements.is_empty() || statements.any(|at| verdicts[block.values.place(at)]);
        found.extend(may_pass.then_some(ordinal));
    }
    Ok(())
}
