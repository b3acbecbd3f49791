//! Conditions, answered from bitmaps where possible and by evaluating their paths otherwise.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wikimill_model::EntityId;
use wikimill_store::{EntitySet, RankScope, Store};

use crate::check::{INSTANCE_OF, SUBCLASS_OF};
use crate::plan::{Sink, Test};
use crate::run::Batches;
use crate::syntax::{Check, Condition, Operator, Path, Pick, SitelinkPart, Step, View};
use crate::{Control, Evaluator, Languages, Plan, Ranks, Result};

pub enum Filter {
    Among(EntitySet),
    /// The plan's only column is not empty.
    Evaluated(Box<Plan>),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Filter {
    pub fn new(
        store: &Store,
        condition: &Condition,
        languages: &Languages,
        ranks: Ranks,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        Compiler { store, languages, ranks, notices }.compile(condition)
    }

    fn is_indexed(&self) -> bool {
        match self {
            Self::Among(_) => true,
            Self::Evaluated(..) => false,
            Self::Not(inner) => inner.is_indexed(),
            Self::All(parts) | Self::Any(parts) => parts.iter().all(Self::is_indexed),
        }
    }

    /// Those of `rows` that pass. `met_absent` is set if a step leads to an entity that the store lacks.
    pub fn apply(
        &self,
        store: &Store,
        rows: EntitySet,
        control: &Control<'_>,
        met_absent: &AtomicBool,
    ) -> Result<EntitySet> {
        match self {
            Self::Among(members) => Ok(rows & members),
            Self::Not(inner) => Ok(rows.clone() - &inner.apply(store, rows, control, met_absent)?),
            Self::All(parts) => parts.iter().try_fold(rows, |rows, part| part.apply(store, rows, control, met_absent)),
            Self::Any(parts) => parts.iter().try_fold(EntitySet::default(), |passed, part| {
                Ok(part.apply(store, rows.clone() - &passed, control, met_absent)? | &passed)
            }),
            Self::Evaluated(plan) => {
                let work = |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| -> Result<Option<Vec<bool>>> {
                    let Some(batch) = evaluator.evaluate_bounded(ids)? else { return Ok(None) };
                    met_absent.fetch_or(evaluator.has_met_absent_entity, Relaxed);
                    Ok(Some(batch.column(0).map(|cell| !cell.is_empty()).collect()))
                };
                let (mut verdicts, batches) =
                    (Vec::new(), Batches::new(control, "conditions", rows.len(), plan.reads()));
                let collect = |some: Vec<bool>| {
                    verdicts.extend(some);
                    Ok(())
                };
                batches.run(store.ids(&rows), || plan.evaluator(store), work, collect)?;
                Ok(rows.filtered(verdicts))
            }
        }
    }
}

struct Compiler<'a> {
    store: &'a Store,
    languages: &'a Languages,
    ranks: Ranks,
    notices: &'a mut Vec<String>,
}

impl Compiler<'_> {
    /// Those that bitmaps answer come first, and leave less for the others.
    fn each(&mut self, conditions: &[Condition]) -> Result<Vec<Filter>> {
        let mut filters = conditions.iter().map(|condition| self.compile(condition)).collect::<Result<Vec<_>>>()?;
        filters.sort_by_key(|filter| !filter.is_indexed());
        Ok(filters)
    }

    fn compile(&mut self, condition: &Condition) -> Result<Filter> {
        Ok(match condition {
            Condition::Has(path, check) => self.has(path, check)?,
            Condition::Not(inner) => Filter::Not(self.compile(inner)?.into()),
            Condition::All(parts) => Filter::All(self.each(parts)?),
            Condition::Any(parts) => Filter::Any(self.each(parts)?),
        })
    }

    fn has(&mut self, path: &Path, check: &Check) -> Result<Filter> {
        let (store, plan) = (self.store, Plan::testing(self.store, path, check, self.languages, self.ranks)?);
        self.notices.extend_from_slice(plan.notices());
        let choice = &plan.nodes[0].choices[0];
        let candidates = match &path.steps[0].step {
            Step::Sitelink(site, _) => store.linked_to(&site.host)?,
            Step::Property(property, _) if choice.scope != RankScope::Any => store.with_property(property.number)?,
            _ => return Ok(Filter::Evaluated(plan.into())),
        };
        Ok(match (path.only_step(), &choice.outputs[0].reading.sink) {
            (Some(Step::Sitelink(_, SitelinkPart::Url | SitelinkPart::Title)), Sink::Test(Test::Present)) => {
                Filter::Among(candidates)
            }
            (Some(Step::Property(property, view)), Sink::Test(Test::Compare(comparison)))
                if matches!(property.number, INSTANCE_OF | SUBCLASS_OF)
                    && (*view, choice.step.pick, comparison.operator)
                        == (View::default(), Pick::All, Operator::Equal)
                    && property.filter.is_none()
                    && !comparison.entities.is_empty() =>
            {
                Filter::Among(store.with_class(property.number, &comparison.entities, choice.scope)?)
            }
            _ => Filter::All(vec![Filter::Among(candidates), Filter::Evaluated(plan.into())]),
        })
    }
}
