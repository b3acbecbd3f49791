//! The part of a schema that only the values tell: mixed units, and the types of properties that are not described.

use wikimill_model::EntityId;
use wikimill_store::Store;

use super::Side;
use crate::check::has_standard_amounts;
use crate::run::Batches;
use crate::seen::Seen;
use crate::syntax::{Column, Step, ValuePart, View};
use crate::{Batch, Control, Error, Evaluator, Plan, Request, Result, Type, Value};

/// What a column's values have shown so far. Only one of the two is asked at a time.
#[derive(Clone, Copy, Default)]
struct Finding {
    types: Seen<Type>,
    units: Seen<EntityId>,
}

pub struct Survey<'a> {
    request: &'a Request,
    columns: Vec<Column>,
    findings: Vec<Finding>,
}

/// Why a pass ends before the last row.
enum EarlyExit {
    Settled,
    Failed(Error),
}

impl From<Error> for EarlyExit {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a> Survey<'a> {
    pub fn new(request: &'a Request, columns: Vec<Column>) -> Self {
        Self { request, findings: vec![Finding::default(); columns.len()], columns }
    }

    /// The schema is that of all the request's rows, even if the sides are narrowed to some.
    pub fn read(&mut self, sides: &[&Side], is_narrowed: bool, control: &Control<'_>) -> Result<()> {
        let stores = Vec::from_iter(sides.iter().map(|side| &*side.store));
        for &side in sides {
            let (plan, all) = (&side.plan, 0..self.findings.len());
            let guessed: Vec<usize> = all.clone().filter(|&column| plan.typings[column].is_guess).collect();
            let types = self.pass(side, is_narrowed, control, &guessed, ValuePart::Simple, type_of)?;
            for (&column, types) in guessed.iter().zip(types) {
                self.findings[column].types = self.findings[column].types.with(types);
            }

            let has_units = |&column: &usize| {
                let may_be_decimal = self.findings[column].types == Seen::One(Type::Decimal);
                plan.has_statements
                    && plan.is_bare(column)
                    && (may_be_decimal || plan.typings[column].value_type == Type::Decimal)
            };
            let rows = if is_narrowed { side.store.manifest().counts.entities } else { side.entities().len() };
            let mut quantities = Vec::new();
            for column in all.filter(has_units) {
                let is_settled = match self.columns[column].path.last_step() {
                    Step::Property(property, View { qualifier: None, .. }) => {
                        Store::have_one_unit(&stores, property.number, rows)?
                    }
                    _ => false,
                };
                quantities.extend((!is_settled).then_some(column));
            }
            let units = self.pass(side, is_narrowed, control, &quantities, ValuePart::Unit, |unit| unit.entity())?;
            for (&column, units) in quantities.iter().zip(units) {
                self.findings[column].units = self.findings[column].units.with(units);
            }
        }
        Ok(())
    }

    /// What `classify` makes of one part of the values of each of `columns`. It stops once all are known to be mixed.
    fn pass<T: Copy + PartialEq + Send>(
        &self,
        side @ Side { store, .. }: &Side,
        is_narrowed: bool,
        control: &Control<'_>,
        columns: &[usize],
        part: ValuePart,
        classify: fn(Value<&str>) -> Option<T>,
    ) -> Result<Vec<Seen<T>>> {
        let mut all = vec![Seen::None; columns.len()];
        if columns.is_empty() {
            return Ok(all);
        }
        let whole = is_narrowed.then(|| Side::new(store.clone(), None, self.request, control)).transpose()?;
        let side = whole.as_ref().unwrap_or(side);
        let probe = |&column: &usize| Column { name: String::new(), path: self.columns[column].path.with_part(part) };
        let probes: Vec<Column> = columns.iter().map(probe).collect();
        let plan = Plan::in_context(store, &probes, self.request.context())?;
        let seen_in = |batch: Batch| -> Vec<Seen<T>> {
            let seen = |column| batch.column(column).flatten().filter_map(classify).collect();
            (0..batch.width()).map(seen).collect()
        };
        let work = |evaluator: &mut Evaluator<'_>, ids: &[EntityId]| Ok(evaluator.evaluate_bounded(ids)?.map(seen_in));
        let batches = Batches::new(control, "types and units", side.entities().len(), plan.batch_rows());
        let outcome = batches.evaluate((store, side.entities()), &plan, work, |seen| {
            all.iter_mut().zip(seen).for_each(|(all, seen)| *all = all.with(seen));
            if all.iter().all(|seen| *seen == Seen::Several) { Err(EarlyExit::Settled) } else { Ok(()) }
        });
        if let Err(EarlyExit::Failed(error)) = outcome { Err(error) } else { Ok(all) }
    }

    /// Plans the columns again, exploded if asked, with the types found, and with a column of units after each that mixes them.
    pub fn settle(&self, side: &mut Side) -> Result<()> {
        let (mut columns, mut places, mut notices) = (Vec::new(), Vec::new(), Vec::new());
        for (column, finding) in self.columns.iter().zip(&self.findings) {
            places.push(columns.len());
            if finding.units != Seen::Several || column.path.cast.is_some() {
                let (name, path) = (&column.name, column.path.place.text());
                let standard = has_standard_amounts(&side.store).then(|| format!("ask for {path}.si, or "));
                let standard = standard.unwrap_or_default();
                let notice = || format!("{name} has amounts in several units; {standard}add {path}.unit");
                notices.extend((finding.units == Seen::Several).then(notice));
                columns.push(column.clone());
                continue;
            }
            let mut name = format!("{}_unit", column.name);
            while self.request.columns.iter().any(|other| other.name == name) {
                name.push('_');
            }
            // Mixed kinds of values have no common part, and keep the whole.
            let part = if finding.types == Seen::Several { ValuePart::Value } else { ValuePart::Amount };
            columns.push(Column { name: column.name.clone(), path: column.path.with_part(part) });
            columns.push(Column { name, path: column.path.with_part(ValuePart::Unit) });
        }
        let explode = self.request.explode;
        if columns.len() > places.len() || explode.is_some() {
            let exploded = explode.map(|index| places[index]);
            side.plan = Plan::exploding(&side.store, &columns, exploded, self.request.context())?;
        }
        side.plan.notices.extend(notices);
        for ((finding, place), _) in
            self.findings.iter().zip(places).zip(&self.columns).filter(|it| it.1.path.cast.is_none())
        {
            match finding.types {
                Seen::None => {}
                Seen::One(value_type) => side.plan.fields[place].value_type = value_type,
                Seen::Several => side.plan.fields[place].value_type = Type::Text,
            }
            if finding.units == Seen::Several {
                side.plan.fields[place + 1].unit_of = Some(place);
            }
        }
        Ok(())
    }
}

fn type_of(value: Value<&str>) -> Option<Type> {
    Some(match value {
        Value::Entity(_) => Type::Entity,
        Value::Number(_) => Type::Decimal,
        Value::Date(_) => Type::Date,
        Value::Literal(_) | Value::Text(_) => Type::Text,
    })
}
