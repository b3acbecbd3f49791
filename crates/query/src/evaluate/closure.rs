//! Closures such as `P131+`: the entities that a step reaches when it is taken again and again.

use wikimill_model::EntityId;
use wikimill_model::value::DataValue;
use wikimill_store::{Facts, MAX_VALUES};

use super::cells::{Evaluator, Halt, Known, NO_SLOT, Result};
use super::choose::Gaps;
use super::show::Member;
use super::trace::Trace;
use crate::plan::Hops;
use crate::value::Value;

impl<'a> Evaluator<'a> {
    /// Gives each row the entities that it reaches, nearest first and then in order of id. Returns `false` if they
    /// pass [`MAX_VALUES`].
    pub(super) fn walk(
        &mut self,
        hops: Hops,
        ids: &[EntityId],
        facts: &mut Facts,
        gaps: &mut Gaps,
        trace: &mut Trace<'a>,
    ) -> Result<bool> {
        let first = self.cells_aside(hops.first, ids, trace)?;
        let (first, mut known) = (&first.columns[0], std::mem::take(&mut self.known[hops.onward]));
        let first_slots = self.read_onward(hops.onward, &first.members, &mut known);
        self.known[hops.onward] = known;
        let (first_slots, known) = (first_slots?, &self.known[hops.onward]);

        let onward = &known.cells.columns[0];
        let (mut last_row_at, mut reached) = (vec![u32::MAX; known.slots.len()], Vec::new());
        facts.clear(0);
        for (row, &start) in (0..).zip(ids) {
            if hops.includes_start {
                facts.values.members.push(DataValue::Entity(start));
                known.slots.get(&start).into_iter().for_each(|&slot| last_row_at[slot as usize] = row);
            }
            let mut hop = |members: &[Member], slots: &[u32], reached: &mut Vec<(EntityId, u32)>| {
                for (member, &slot) in members.iter().zip(slots) {
                    match *member {
                        Ok(Value::Entity(id)) if std::mem::replace(&mut last_row_at[slot as usize], row) != row => {
                            reached.push((id, slot));
                        }
                        Ok(_) => {}
                        Err(gap) => gaps.push((row, gap)),
                    }
                }
            };
            reached.clear();
            hop(first.get(row as usize), &first_slots[first.range(row as usize)], &mut reached);
            let mut level = 0..reached.len();
            while !level.is_empty() {
                reached[level.clone()].sort_unstable();
                for at in level.clone() {
                    let slot = reached[at].1;
                    hop(onward.get(slot as usize), &known.hop_slots[onward.range(slot as usize)], &mut reached);
                    trace.step_to(|| row as usize, &known.cells.reads, slot);
                }
                level = level.end..reached.len();
            }
            facts.values.members.extend(reached.iter().map(|&(id, _)| DataValue::Entity(id)));
            facts.values.end_list();
            if facts.values.members.len() > MAX_VALUES {
                return Ok(false);
            }
            if trace.bytes() + size_of_val(&gaps[..]) > self.limit {
                return Err(Halt::TooLarge);
            }
        }
        Ok(true)
    }

    /// Reads the hops of all that `members` lead to, a level at a time, and gives the slot of each member.
    fn read_onward(&mut self, node: usize, members: &[Member], known: &mut Known<'a>) -> Result<Vec<u32>> {
        let slot_of = |member: Member, known: &mut Known<'a>, new: &mut Vec<EntityId>| {
            member.ok().and_then(Value::entity).map_or(NO_SLOT, |id| known.slot_of(id, new))
        };
        let mut new = Vec::new();
        let slots = members.iter().map(|&member| slot_of(member, known, &mut new)).collect();
        while !new.is_empty() {
            self.fill(node, &std::mem::take(&mut new), &mut known.cells)?;
            for at in known.hop_slots.len()..known.cells.columns[0].members.len() {
                let slot = slot_of(known.cells.columns[0].members[at], known, &mut new);
                known.hop_slots.push(slot);
            }
        }
        Ok(slots)
    }
}
