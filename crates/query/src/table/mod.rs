//! A request, planned on a store: its schema, its rows, and the stream of its cells.

mod changes;
mod listed;
mod notes;
mod probe;
mod survey;

use std::sync::Arc;

use changes::Earlier;
pub use listed::ListedRows;
use survey::Survey;
use wikimill_model::EntityId;
use wikimill_store::{EntitySet, RankScope, Store};

use crate::long::LongPlan;
use crate::plan::{align_with_exploded, scope_of};
use crate::run::{BATCH_BYTES, Batches};
use crate::syntax::{Column, Path, SitelinkPart, Step};
use crate::{
    Batch, Control, Error, Evaluator, Field, IdSet, Plan, Request, Result, Rows, Selection, Tally, affected_rows,
};

/// A table that is ready to stream, as often as wanted.
pub struct Table {
    request: Request,
    fields: Vec<Field>,
    /// A listed table has none.
    current: Option<Side>,
    earlier: Option<Earlier>,
    /// Makes the rows of a long table, for which `current` only selects the entities.
    long: Option<LongPlan>,
    listed: Option<Box<dyn ListedRows>>,
}

/// A request's rows and columns in one store.
struct Side {
    store: Arc<Store>,
    plan: Plan,
    rows: Rows,
    /// In an exploded table, the selected entities that have the exploded property. The others would give no row.
    with_lines: Option<EntitySet>,
}

impl Side {
    fn new(store: Arc<Store>, among: Option<&IdSet>, request: &Request, control: &Control<'_>) -> Result<Self> {
        let plan = Plan::in_context(&store, &aligned_columns(request), request.context())?;
        let rows = request.selection.rows_among(&store, among, &request.languages, control)?;
        let with_lines = match request.explode.and_then(|index| request.columns[index].path.steps[0].step.property()) {
            Some(property) if property.is_direct() && scope_of(property, request.selection.ranks) != RankScope::Any => {
                Some(store.with_property(property.number)? & &rows.entities)
            }
            _ => None,
        };
        Ok(Self { store, plan, rows, with_lines })
    }

    /// The entities to evaluate.
    fn entities(&self) -> &EntitySet {
        self.with_lines.as_ref().unwrap_or(&self.rows.entities)
    }
}

/// The request's columns as they are evaluated.
fn aligned_columns(request: &Request) -> Vec<Column> {
    let mut columns = request.columns.clone();
    if let Some(exploded) = request.explode.map(|index| &request.columns[index].path) {
        columns.iter_mut().for_each(|column| align_with_exploded(&mut column.path, exploded));
    }
    columns
}

/// A batch after encoding, or one that is too large to encode at once.
enum Encoded<T> {
    Nothing,
    Whole(T),
    Pending(Box<Batch>),
}

/// What a stream gave.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub rows: u64,
    /// For each field.
    pub tallies: Vec<Tally>,
    /// CSV cells that got an apostrophe so that they do not run as formulas.
    pub guarded_cells: u64,
    /// NUL characters that TSV has as U+FFFD.
    pub replaced_nuls: u64,
}

impl Table {
    /// Checks the request against the store, selects the rows, and reads as many as it takes to know the schema.
    pub fn new(store: Arc<Store>, request: &Request, control: &Control<'_>) -> Result<Self> {
        let current = Side::new(store, None, request, control)?;
        let Some(long) = &request.long else { return Self::of(current, None, false, request, control) };
        let long = LongPlan::new(&current.store, long, request, &current.rows.entities, control)?;
        let (request, fields) = (request.clone(), long.fields.clone());
        Ok(Self { request, fields, current: Some(current), earlier: None, long: Some(long), listed: None })
    }

    /// Says what [`Self::new`] and [`Self::stream`] would read, in plain words.
    pub fn explain(store: &Store, request: &Request, control: &Control<'_>) -> Result<Vec<String>> {
        let plan = Plan::in_context(store, &aligned_columns(request), request.context())?;
        let mut lines = request.selection.explain(store, &plan, &request.languages, control)?;
        if let Some(long) = &request.long {
            LongPlan::check(store, long, request)?;
            lines.retain(|line| !line.starts_with("Columns, ") && !line.starts_with("In all, "));
            lines.push(format!("Their {} come from {}.", long.kind.name(), LongPlan::source(store, long)));
        }
        Ok(lines)
    }

    /// Only the rows that differ from those in `old`, after a first column `op` of `insert`, `update` or `delete`.
    pub fn changed_since(store: Arc<Store>, old: Arc<Store>, request: &Request, control: &Control<'_>) -> Result<Self> {
        if request.long.is_some() {
            return Err(Error::invalid(
                "a long table has no key to compare by; for changes, use `wikimill diff`".into(),
            ));
        }
        changes::check(&old, &store, request)?;
        request.selection.check_classes(&[&store, &old], &request.languages)?;
        let request = &Request {
            selection: Selection { are_classes_checked: true, ..request.selection.clone() },
            ..request.clone()
        };
        // A store and an earlier copy of it differ only in what was updated since.
        let affected = |changed: Vec<EntityId>| affected_rows([&old, &store], &changed, request, control, false);
        let among = old.differences(&store)?.map_or(Ok(None), affected)?;
        let side = |store| Side::new(store, among.as_ref(), request, control);
        Self::of(side(store)?, Some(side(old)?), among.is_some(), request, control)
    }

    /// With `is_narrowed`, the sides have only some of the request's rows.
    fn of(
        mut current: Side,
        mut earlier: Option<Side>,
        is_narrowed: bool,
        request: &Request,
        control: &Control<'_>,
    ) -> Result<Self> {
        let sides = Vec::from_iter(std::iter::once(&current).chain(&earlier));
        let mut survey = Survey::new(request, aligned_columns(request));
        survey.read(&sides, is_narrowed, control)?;
        std::iter::once(&mut current).chain(&mut earlier).try_for_each(|side| survey.settle(side))?;

        let mut fields = current.plan.fields.clone();
        if request.explode.is_none() {
            mark_key(&mut fields, request, earlier.is_some());
        }
        if earlier.is_some() {
            changes::add_operation(&mut fields);
        }
        let earlier = earlier.map(|side| Earlier::new(side, request));
        Ok(Self { request: request.clone(), fields, current: Some(current), earlier, long: None, listed: None })
    }

    /// Makes every batch say what its rows read, unless they are compared. See [`Batch::reads`].
    pub fn traced(mut self) -> Self {
        self.current = self.current.map(|side| Side { plan: side.plan.traced(), ..side });
        self
    }

    fn current(&self) -> &Side {
        self.current.as_ref().expect("a listed table has no store")
    }

    /// It panics for a [listed](Self::listed) table, as does all that asks about its entities.
    pub fn store(&self) -> &Arc<Store> {
        &self.current().store
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The selected entities.
    pub fn rows(&self) -> &Rows {
        &self.current().rows
    }

    /// Evaluates the table on all threads, in bounded memory.
    ///
    /// Each batch goes through `encode` on the thread that made it, and the results reach `write` in row order. Batches
    /// are never empty, and are cut at the same rows whatever the threads and memory. An error from either ends it.
    pub fn stream<T: Send, E: From<Error> + Send>(
        &self,
        control: &Control<'_>,
        encode: impl Fn(Batch) -> Result<T, E> + Sync,
        mut write: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<Summary, E> {
        let mut summary = Summary { tallies: vec![Tally::default(); self.fields.len()], ..Summary::default() };
        let finish = |batch: Option<Batch>| -> Result<_, E> {
            let Some(mut batch) = batch else { return Ok(None) };
            let (rows, tallies) = (batch.len() as u64, std::mem::take(&mut batch.tallies));
            let encoded = match rows {
                0 => Encoded::Nothing,
                _ if batch.repeated_bytes > BATCH_BYTES => Encoded::Pending(batch.into()),
                _ => Encoded::Whole(encode(batch)?),
            };
            Ok(Some((rows, tallies, encoded)))
        };
        let commit = |(rows, tallies, encoded): (u64, Vec<Tally>, Encoded<T>)| {
            summary.rows += rows;
            summary.tallies.iter_mut().zip(tallies).for_each(|(total, tally)| *total += tally);
            match encoded {
                Encoded::Nothing => Ok(()),
                Encoded::Whole(encoded) => write(encoded),
                Encoded::Pending(batch) => batch.split(BATCH_BYTES).try_for_each(|piece| write(encode(piece)?)),
            }
        };
        if let Some(rows) = &self.listed {
            return listed::run(&**rows, self.fields.len(), control, finish, commit).map(|()| summary);
        }
        if let Some(long) = &self.long {
            return long.run(self.store(), control, finish, commit).map(|()| summary);
        }
        let (Side { store, plan, .. }, entities) = (self.current(), self.current().entities());
        let batches = Batches::new(control, "rows", entities.len(), plan.batch_rows());
        match &self.earlier {
            None => {
                let work = |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| finish(evaluator.evaluate_bounded(ids)?);
                batches.evaluate((store, entities), plan, work, commit)?;
            }
            Some(earlier) => {
                let work = |evaluators: &mut [Evaluator<'_>; 2], ids: &[EntityId]| {
                    finish(earlier.changes(self.current(), evaluators, ids)?)
                };
                let evaluators = || [earlier.evaluator(), plan.evaluator(store)];
                batches.run(earlier.ids_with(self.current()), evaluators, work, commit)?;
            }
        }
        Ok(summary)
    }
}

/// The key is the column of the requested link, or else that of the id.
fn mark_key(fields: &mut [Field], request: &Request, is_changes: bool) {
    let position = |is_wanted: &dyn Fn(&Step) -> bool| {
        fields.iter().position(|field| field.path.as_ref().and_then(Path::only_step).is_some_and(is_wanted))
    };
    let link = |part| {
        position(
            &|step| matches!(step, Step::Sitelink(site, shown) if *shown == part && Some(site) == request.selection.key.as_ref()),
        )
    };
    // Among changes matched by link, a moved article deletes and inserts the same id.
    let are_ids_unique = !is_changes || request.selection.key.is_none();
    if let Some(key) = link(SitelinkPart::Url)
        .or_else(|| link(SitelinkPart::Title))
        .or_else(|| position(&|step| are_ids_unique && *step == Step::Id))
    {
        fields[key].is_key = true;
    }
}
