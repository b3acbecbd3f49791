//! Gets the statements of each choice of a node: from one read of the store, or from wherever else they originate.

use wikimill_model::EntityId;
use wikimill_store::{Access, EntityField, Facts};

use super::cells::{Cells, Evaluator, Result};
use super::choose::Gaps;
use super::counts::set_counts;
use super::trace::Trace;
use crate::articles::{self, Sources};
use crate::plan::{Node, Origin};
use crate::syntax::Step;

impl<'a> Evaluator<'a> {
    /// Fills one of `all_facts` for each choice, and gives the gaps that each met on the way. `None` if the values are
    /// too many, so that the caller can ask for fewer entities.
    pub(super) fn gather(
        &mut self,
        node: usize,
        ids: &[EntityId],
        all_facts: &mut Vec<Facts>,
        trace: &mut Trace<'a>,
    ) -> Result<Option<Vec<Gaps>>> {
        let Node { projection, choices, follows_step, .. } = &self.plan.nodes[node];
        let access = if *follows_step { Access::Random } else { Access::Sequential };
        if !self.reader.read(ids, projection, access, all_facts)? {
            return Ok(None);
        }
        let mut all_gaps = vec![Gaps::new(); choices.len()];
        for ((choice, facts), gaps) in choices.iter().zip(all_facts).zip(&mut all_gaps) {
            let fits = match (&choice.origin, &choice.step.step) {
                (Origin::Reverse(holders), _) => self.reader.read_holders(ids, holders, facts)?,
                (&Origin::Closure(hops), _) => self.walk(hops, ids, facts, gaps, trace)?,
                (Origin::ReverseCount(count), _) => {
                    set_counts(facts, self.count_backwards(count, ids, gaps)?, count.omits_zero)
                }
                (&Origin::Count(counted), _) => set_counts(facts, self.count(counted, ids, gaps, trace)?, false),
                (Origin::Article(wikis), Step::Article(site, part)) => articles::columns::read(
                    Sources { store: Some(self.reader.store()), wikis: Some(wikis) },
                    site,
                    *part,
                    ids,
                    facts,
                )?,
                _ => true,
            };
            if !fits {
                return Ok(None);
            }
            if (*follows_step || self.reader.store().manifest().may_have_stubs())
                && (matches!(choice.origin, Origin::Count(_))
                    || choice.step.step == Step::Field(EntityField::Sitelinks))
            {
                // Nothing is known of an entity that the store lacks or has only a stub of, not even that it has none.
                let are_held = self.reader.store().holds(ids)?;
                facts.values.update(|row, list| if are_held[row] { list.len() } else { 0 });
            }
        }
        Ok(Some(all_gaps))
    }

    /// The cells of a node for the same entities as its parent's, which are not kept for later batches.
    pub(super) fn cells_aside(&mut self, node: usize, ids: &[EntityId], trace: &mut Trace<'a>) -> Result<Cells<'a>> {
        let mut cells = Cells::new(&self.plan.nodes[node]);
        self.fill(node, ids, &mut cells)?;
        (0..ids.len()).for_each(|row| trace.step_to(|| row, &cells.reads, row as u32));
        Ok(cells)
    }
}
