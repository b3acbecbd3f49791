//! Conditions. Each test starts from the candidates that an index gives, and evaluates its path on those that remain.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wikimill_model::EntityId;
use wikimill_store::{EntitySet, Store};

use super::finder::Finder;
use super::source::Source;
use crate::run::Batches;
use crate::syntax::Condition;
use crate::{Context, Control, Evaluator, Plan, Result};

pub enum Filter {
    Test(Box<Test>),
    Not(Box<Self>),
    /// The most selective part comes first, and leaves less for the others.
    All(Vec<Self>),
    Any(Vec<Self>),
}

pub struct Test {
    /// As it could be typed.
    pub text: String,
    pub source: Option<Source>,
    /// Its only column is not empty for an entity that passes.
    pub plan: Plan,
    has_met_absent_entity: AtomicBool,
}

impl Filter {
    pub fn new(store: &Store, condition: &Condition, context: Context<'_>, notices: &mut Vec<String>) -> Result<Self> {
        let mut each = |parts: &[Condition]| -> Result<Vec<Self>> {
            parts.iter().map(|part| Self::new(store, part, context, notices)).collect()
        };
        Ok(match condition {
            Condition::Has(path, check) => {
                let plan = Plan::testing(store, path, check, context)?;
                notices.extend_from_slice(plan.notices());
                let source = Finder { store, context }.source_of_test(path, check)?;
                Self::Test(
                    Test {
                        text: format!("{}{check}", path.typed.text()),
                        source,
                        plan,
                        has_met_absent_entity: AtomicBool::new(false),
                    }
                    .into(),
                )
            }
            Condition::Not(inner) => Self::Not(Self::new(store, inner, context, notices)?.into()),
            Condition::All(parts) => {
                let mut parts = each(parts)?;
                parts.sort_by_key(|part| part.most_rows().unwrap_or(u64::MAX));
                Self::All(parts)
            }
            Condition::Any(parts) => Self::Any(each(parts)?),
        })
    }

    /// About how many [candidates](Self::candidates) it has.
    pub fn most_rows(&self) -> Option<u64> {
        match self {
            Self::Test(test) => test.source.as_ref().map(|source| source.size.rows),
            Self::Not(_) => None,
            Self::All(parts) => parts.first()?.most_rows(),
            Self::Any(parts) => parts.iter().map(Self::most_rows).sum(),
        }
    }

    /// Whether a step has led to an entity that the store lacks. Ask after [applying](Self::apply) it.
    pub fn meets_absent_entities(&self, store: &Store) -> Result<bool> {
        /// An index that goes backwards never meets them, so some entities are tried forwards.
        const SAMPLE: u64 = 256;
        match self {
            Self::Test(test) if test.has_met_absent_entity.load(Relaxed) => Ok(true),
            Self::Test(test) => {
                let Some(property) = test.source.as_ref().and_then(Source::skipped_step) else { return Ok(false) };
                let (sample, mut evaluator) =
                    (store.with_property(property)?.take_first(SAMPLE), test.plan.evaluator(store));
                evaluator.evaluate_bounded(&store.ids(&sample).collect::<Result<Vec<_>, _>>()?)?;
                Ok(evaluator.has_met_absent_entity)
            }
            Self::Not(inner) => inner.meets_absent_entities(store),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().try_fold(false, |found, part| Ok(found || part.meets_absent_entities(store)?))
            }
        }
    }

    /// The entities that may pass, or `None` if no index tells.
    pub fn candidates(&self, store: &Store, control: &Control<'_>) -> Result<Option<EntitySet>> {
        match self {
            Self::Test(test) => {
                let fetch = |source: &Source| Ok(source.fetch(store, &control.resources)?.entities.clone());
                test.source.as_ref().map(fetch).transpose()
            }
            Self::All(parts) if self.most_rows().is_some() => parts[0].candidates(store, control),
            Self::Any(parts) if self.most_rows().is_some() => {
                let sets = parts.iter().map(|part| part.candidates(store, control)).collect::<Result<Vec<_>>>()?;
                Ok(Some(EntitySet::union(sets.into_iter().flatten())))
            }
            _ => Ok(None),
        }
    }

    /// Those of `rows` that pass.
    pub fn apply(&self, store: &Store, mut rows: EntitySet, control: &Control<'_>) -> Result<EntitySet> {
        match self {
            _ if rows.is_empty() => Ok(rows),
            Self::Test(test) => test.apply(store, rows, control),
            Self::Not(inner) => Ok(rows.clone() - &inner.apply(store, rows, control)?),
            Self::All(parts) => {
                // All indexes have their say before anything is evaluated.
                for part in parts {
                    if let Self::Test(test) = part {
                        test.narrow(store, &mut rows, control)?;
                    }
                }
                parts.iter().try_fold(rows, |rows, part| part.apply(store, rows, control))
            }
            Self::Any(parts) => {
                let mut passed = Vec::new();
                for part in parts {
                    passed.push(part.apply(store, rows.clone(), control)?);
                    rows -= &passed[passed.len() - 1];
                }
                Ok(EntitySet::union(passed))
            }
        }
    }
}

impl Test {
    /// Its index, if using that is quicker than evaluating so many rows.
    pub fn source_for(&self, store: &Store, rows: u64) -> Option<&Source> {
        // Evaluating costs a hundred times as much from pages as from columns.
        let weight = if store.manifest().has_columns() { 1 } else { 100 };
        let are_all = rows >= store.manifest().counts.entities;
        self.source.as_ref().filter(|source| are_all || source.is_worth_it(rows * weight))
    }

    /// Keeps the index's candidates, if that pays. Returns whether all that remain pass.
    fn narrow(&self, store: &Store, rows: &mut EntitySet, control: &Control<'_>) -> Result<bool> {
        let Some(source) = self.source_for(store, rows.len()) else { return Ok(false) };
        let fetched = source.fetch(store, &control.resources)?;
        *rows &= &fetched.entities;
        Ok(fetched.is_exact)
    }

    fn apply(&self, store: &Store, mut rows: EntitySet, control: &Control<'_>) -> Result<EntitySet> {
        if self.narrow(store, &mut rows, control)? {
            return Ok(rows);
        }
        let work = |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| -> Result<Option<Vec<bool>>> {
            let Some(batch) = evaluator.evaluate_bounded(ids)? else { return Ok(None) };
            self.has_met_absent_entity.fetch_or(evaluator.has_met_absent_entity, Relaxed);
            Ok(Some(batch.column(0).map(|cell| !cell.is_empty()).collect()))
        };
        let (mut verdicts, batches) =
            (Vec::new(), Batches::new(control, "conditions", rows.len(), self.plan.batch_rows()));
        let collect = |some: Vec<bool>| {
            verdicts.extend(some);
            Ok(())
        };
        batches.evaluate((store, &rows), &self.plan, work, collect)?;
        Ok(rows.filtered(verdicts))
    }
}
