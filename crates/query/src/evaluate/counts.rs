//! `count(…)`, and tests through a reverse step, which count the members that pass.

use wikimill_model::EntityId;
use wikimill_store::Facts;

use super::cells::{Evaluator, Halt, Result};
use super::choose::Gaps;
use super::show::Member;
use super::trace::Trace;
use crate::plan::ReverseCount;

const HOLDERS_AT_ONCE: usize = 4096;

impl<'a> Evaluator<'a> {
    /// How many members each of `ids` has in the only column of a node.
    pub(super) fn count(
        &mut self,
        node: usize,
        ids: &[EntityId],
        gaps: &mut Gaps,
        trace: &mut Trace<'a>,
    ) -> Result<Vec<u64>> {
        let cells = self.cells_aside(node, ids, trace)?;
        Ok((0..).zip(cells.columns[0].iter()).map(|(row, members)| count_members(row, members, gaps)).collect())
    }

    pub(super) fn count_backwards(
        &mut self,
        count: &ReverseCount,
        ids: &[EntityId],
        gaps: &mut Gaps,
    ) -> Result<Vec<u64>> {
        let sizes = self.reader.count_holders(ids, &count.holders)?;
        if count.nodes.is_empty() {
            return Ok(sizes);
        }
        let (store, mut counts, mut facts, mut start) = (self.reader.store(), vec![0; ids.len()], Facts::default(), 0);
        while start < ids.len() {
            let mut total = 0;
            let fits = |size: &&u64| {
                total += **size;
                total <= HOLDERS_AT_ONCE as u64
            };
            let rows = start..start + sizes[start..].iter().take_while(fits).count();
            if !rows.is_empty() && self.reader.read_holders(&ids[rows.clone()], &count.holders, &mut facts)? {
                let holders = rows
                    .clone()
                    .zip(facts.values.iter())
                    .flat_map(|(row, own)| own.iter().filter_map(move |holder| Some((row, holder.entity()?))));
                self.add_members(count, &Vec::from_iter(holders), &mut counts, gaps)?;
                start = rows.end;
                continue;
            }
            let all = self.reader.all_holders(ids[start], &count.holders)?;
            let mut holders = store.ids(&all).map(|holder| holder.map(|holder| (start, holder))).peekable();
            while holders.peek().is_some() && !(count.omits_zero && counts[start] > 0) {
                let some = holders.by_ref().take(HOLDERS_AT_ONCE).collect::<wikimill_store::Result<Vec<_>>>()?;
                self.add_members(count, &some, &mut counts, gaps)?;
            }
            start += 1;
        }
        Ok(counts)
    }

    /// Adds to the count of each holder's row what the rest of the path gives from it.
    fn add_members(
        &mut self,
        count: &ReverseCount,
        holders: &[(usize, EntityId)],
        counts: &mut [u64],
        gaps: &mut Gaps,
    ) -> Result<()> {
        let ids = Vec::from_iter(holders.iter().map(|&(_, holder)| holder));
        match self.cells_aside(count.nodes.start, &ids, &mut Trace::new(false)) {
            Ok(cells) => {
                for (&(row, _), members) in holders.iter().zip(cells.columns[0].iter()) {
                    counts[row] += count_members(row as u32, members, gaps);
                }
                // A row is told of each kind of gap once, so that millions take no memory.
                gaps.sort_unstable();
                gaps.dedup();
                Ok(())
            }
            Err(Halt::TooLarge) if holders.len() > 1 => {
                holders.chunks(holders.len().div_ceil(4)).try_for_each(|fewer| {
                    self.forget_nodes(count.nodes.clone());
                    self.add_members(count, fewer, counts, gaps)
                })
            }
            Err(halt) => Err(halt),
        }
    }
}

fn count_members(row: u32, members: &[Member], gaps: &mut Gaps) -> u64 {
    gaps.extend(members.iter().filter_map(|member| Some((row, member.err()?))));
    members.iter().flatten().count() as u64
}

/// Gives each row its count as its value. That always fits.
pub fn set_counts(facts: &mut Facts, counts: Vec<u64>, omits_zero: bool) -> bool {
    facts.clear(0);
    for count in counts {
        if count > 0 || !omits_zero {
            facts.push_number(count);
        }
        facts.values.end_list();
    }
    true
}
