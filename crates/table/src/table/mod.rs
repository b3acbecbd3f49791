//! A request, planned on a store: its schema, its rows, and the stream of its cells.

mod changes;
mod probe;
mod shape;
mod survey;

use std::sync::Arc;

use changes::Earlier;
use shape::Shape;
use survey::Survey;
use wikimill_model::EntityId;
use wikimill_store::{Store, TermKind};

use crate::run::Batches;
use crate::syntax::{LinkPart, Step};
use crate::{Batch, Control, Error, Evaluator, Field, Plan, Request, Result, Rows, Selection, Tally};

/// A table that is ready to stream, as often as wanted.
pub struct Table {
    request: Request,
    fields: Vec<Field>,
    shape: Shape,
    current: Side,
    earlier: Option<Earlier>,
}

/// A request's rows and columns in one store.
struct Side {
    store: Arc<Store>,
    plan: Plan,
    rows: Rows,
}

impl Side {
    fn new(store: Arc<Store>, request: &Request, control: &Control<'_>) -> Result<Self> {
        let plan = Plan::new(&store, &request.columns, &request.languages, request.selection.ranks)?;
        let rows = request.selection.rows(&store, &request.languages, control)?;
        Ok(Self { store, plan, rows })
    }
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
        Self::of(Side::new(store, request, control)?, None, request, control)
    }

    /// Only the rows that differ from those in `old`, after a first column `op` of `insert`, `update` or `delete`.
    pub fn changed_since(store: Arc<Store>, old: Arc<Store>, request: &Request, control: &Control<'_>) -> Result<Self> {
        changes::check(&old, &store, request)?;
        request.selection.check_classes(&[&store, &old], &request.languages)?;
        let request = &Request {
            selection: Selection { are_classes_checked: true, ..request.selection.clone() },
            ..request.clone()
        };
        let (current, earlier) = (Side::new(store, request, control)?, Side::new(old, request, control)?);
        Self::of(current, Some(earlier), request, control)
    }

    fn of(mut current: Side, mut earlier: Option<Side>, request: &Request, control: &Control<'_>) -> Result<Self> {
        let mut survey = Survey::new(request);
        std::iter::once(&current).chain(&earlier).try_for_each(|side| survey.read(side, control))?;
        std::iter::once(&mut current).chain(&mut earlier).try_for_each(|side| survey.settle(side))?;

        let shape = Shape::new(&mut current.plan, request);
        if let Some(side) = &mut earlier {
            Shape::new(&mut side.plan, request);
        }
        let mut fields = current.plan.fields.clone();
        if request.explode.is_none() {
            mark_key(&mut fields, request, earlier.is_some());
        }
        if earlier.is_some() {
            changes::add_operation(&mut fields);
        }
        let earlier = earlier.map(|side| Earlier::new(side, &current, request));
        Ok(Self { request: request.clone(), fields, shape, current, earlier })
    }

    /// Makes every batch say what its rows read, unless they are exploded or compared. See [`Batch::reads`].
    pub fn traced(mut self) -> Self {
        self.current.plan.is_traced = true;
        self
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.current.store
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The selected entities.
    pub fn rows(&self) -> &Rows {
        &self.current.rows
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
            let (rows, mut tallies) = (batch.len() as u64, std::mem::take(&mut batch.tallies));
            tallies
                .iter_mut()
                .zip(&batch.columns)
                .for_each(|(tally, cells)| tally.members = cells.members.len() as u64);
            Ok(Some((rows, tallies, (rows > 0).then(|| encode(batch)).transpose()?)))
        };
        let commit = |(rows, tallies, encoded): (u64, Vec<Tally>, Option<T>)| {
            summary.rows += rows;
            summary.tallies.iter_mut().zip(tallies).for_each(|(total, tally)| *total += tally);
            encoded.map_or(Ok(()), &mut write)
        };
        let Side { store, plan, rows } = &self.current;
        let batches = Batches::new(control, "rows", rows.ordinals.len(), plan);
        match &self.earlier {
            None => {
                let work = |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| {
                    finish(evaluator.evaluate_bounded(ids)?.and_then(|batch| self.shape.apply(batch)))
                };
                batches.run(rows.ids(store), || plan.evaluator(store), work, commit)?;
            }
            Some(earlier) => {
                let work = |evaluators: &mut [Evaluator<'_>; 2], ids: &[EntityId]| {
                    finish(earlier.changes(&self.current, &self.shape, evaluators, ids)?)
                };
                let evaluators = || [earlier.evaluator(), plan.evaluator(store)];
                batches.run(earlier.ids_with(&self.current), evaluators, work, commit)?;
            }
        }
        Ok(summary)
    }

    /// What the user should know about a stream of this table, a line each.
    pub fn notes(&self, summary: &Summary) -> Vec<String> {
        let (rows, mut notes) = (self.rows(), Vec::new());
        for notice in self.current.plan.notices().iter().chain(&rows.notices) {
            if !notes.contains(notice) {
                notes.push(notice.clone());
            }
        }
        let mut count = |number: u64, thing: &str, rest: &str| {
            notes
                .extend((number > 0).then(|| format!("{number} {thing}{} {rest}", if number == 1 { "" } else { "s" })));
        };
        let key = self.request.selection.key.as_ref().map_or("", |site| &site.id);
        count(rows.without_key, "row", &format!("left out for having no {key} link"));
        count(rows.key_conflicts, "row", &format!("left out in a conflict: a newer item has the same {key} link"));
        let unknown: Vec<String> = rows.unknown_ids.iter().take(5).map(EntityId::to_string).collect();
        let more = if rows.unknown_ids.len() > unknown.len() { ", ..." } else { "" };
        count(rows.unknown_ids.len() as u64, "listed id", &format!("not found: {}{more}", unknown.join(", ")));
        for (Field { name, path, .. }, tally) in self.fields.iter().zip(&summary.tallies) {
            use crate::syntax::Part::{Latitude, Longitude, Si};
            let why = match path.as_ref().and_then(|path| path.last_property()).map(|property| property.part) {
                Some(Latitude | Longitude) => "not on Earth",
                Some(Si) => "no conversion to standard units",
                _ => "no such part",
            };
            count(tally.without_part, "value", &format!("left out of {name}: {why}"));
            count(tally.without_precision, "date", &format!("in {name} shown as written: precision unknown"));
            count(
                tally.without_qualifiers,
                "cell",
                &format!("in {name} took the first of several values: no qualifiers for :one to go by"),
            );
        }
        count(summary.replaced_nuls, "NUL", "written as U+FFFD, as PostgreSQL takes none; CSV and JSON keep them");
        count(
            summary.guarded_cells,
            "cell",
            "given a leading apostrophe so as not to run as a formula (see --verbatim)",
        );
        let could_have_key = !key.is_empty() && self.request.explode.is_none() && !self.current.plan.is_traced;
        if could_have_key && !self.fields.iter().any(|field| field.is_key) {
            notes.push(format!("no primary key is declared, as {key} is not among the columns; add it"));
        }
        for (Field { name, path, .. }, tally) in self.fields.iter().zip(&summary.tallies) {
            if let Some((Step::Term(TermKind::Label, only), _)) = path.as_ref().and_then(|path| path.steps.last())
                && summary.rows > 0
                && tally.members == 0
            {
                let tried = self.request.languages.chain(only.as_deref()).join(" or ");
                notes.push(format!(
                    "{name} is empty in every row: no label in {tried}; codes look like en, de or zh-hans"
                ));
            }
        }
        notes
    }
}

/// The key is the column of the requested link, or else that of the id.
fn mark_key(fields: &mut [Field], request: &Request, is_changes: bool) {
    let position = |is_wanted: &dyn Fn(&Step) -> bool| {
        let mut paths = fields.iter().map(|field| field.path.as_ref().map_or(&[][..], |path| &path.steps));
        paths.position(|steps| matches!(steps, [(step, _)] if is_wanted(step)))
    };
    let link = |part| {
        position(
            &|step| matches!(step, Step::Link(site, shown) if *shown == part && Some(site) == request.selection.key.as_ref()),
        )
    };
    // Among changes matched by link, a moved article deletes and inserts the same id.
    let are_ids_unique = !is_changes || request.selection.key.is_none();
    if let Some(key) = link(LinkPart::Url)
        .or_else(|| link(LinkPart::Title))
        .or_else(|| position(&|step| are_ids_unique && *step == Step::Id))
    {
        fields[key].is_key = true;
    }
}
