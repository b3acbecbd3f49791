//! The rows that differ between two stores. Both tables are evaluated, so a change at any step of a path shows.

use hashbrown::{HashMap, HashSet};
use wikimill_model::EntityId;
use wikimill_store::Store;

use super::Side;
use crate::run::BATCH_BYTES;
use crate::{Batch, Evaluator, Field, Plan, QueryError, Request, Result, Type, Value};

const OPERATION: &str = "op";

/// The table in the old store.
pub struct Earlier {
    pub(super) side: Side,
    /// If a link is the key, its host. Rows are then matched by article, not by id.
    key: Option<String>,
}

pub fn check(old: &Store, new: &Store, request: &Request) -> Result<()> {
    if request.selection.limit.is_some() {
        return Err(QueryError::new("a limit would show rows as deleted that are not; leave out --limit").into());
    }
    if let Some(column) = request.columns.iter().find(|column| column.name == OPERATION) {
        return Err(column.path.place.error("the operation's column is called op; give this one another name").into());
    }
    Ok(old.check_comparable(new)?)
}

pub fn add_operation(fields: &mut Vec<Field>) {
    fields.iter_mut().for_each(|field| field.unit_of = field.unit_of.map(|index| index + 1));
    let name = OPERATION.to_owned();
    fields.insert(0, Field::new(&name, Type::Text));
}

impl Side {
    fn has_row(&self, id: EntityId) -> Result<bool> {
        Ok(self.store.contains(&self.rows.entities, id)?)
    }

    /// The row of `other` with the same key as this side's row `id`. With a `host`, the key is the link to it.
    fn counterpart(&self, id: EntityId, other: &Self, host: Option<&str>) -> Result<Option<EntityId>> {
        let found = match host.map(|host| self.store.site(host).zip(other.store.site(host))) {
            None => Some(id),
            Some(Some((links, other_links))) => {
                links.sitelink_of(id)?.map_or(Ok(None), |link| other_links.item_of(link.title()))?
            }
            Some(None) => None,
        };
        found.map_or(Ok(None), |found| Ok(other.has_row(found)?.then_some(found)))
    }
}

impl Earlier {
    pub fn new(side: Side, request: &Request) -> Self {
        Self { key: request.selection.key.as_ref().map(|site| site.host.clone()), side }
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        self.side.plan.evaluator(&self.side.store)
    }

    /// The entities that have a row in either table, in ascending order.
    pub fn ids_with<'a>(&'a self, current: &'a Side) -> impl Iterator<Item = wikimill_store::Result<EntityId>> + Send {
        let mut old = self.side.store.ids(&self.side.rows.entities).peekable();
        let mut new = current.store.ids(&current.rows.entities).peekable();
        std::iter::from_fn(move || match (old.peek(), new.peek()) {
            (Some(Ok(a)), Some(Ok(b))) if a == b => old.next().and(new.next()),
            (Some(Ok(a)), Some(Ok(b))) if a < b => old.next(),
            (Some(Err(_)), _) | (_, None) => old.next(),
            _ => new.next(),
        })
    }

    /// The changed rows of `ids`, or `None` if they are too much for one batch.
    pub fn changes(
        &self,
        current: &Side,
        [old_evaluator, new_evaluator]: &mut [Evaluator<'_>; 2],
        ids: &[EntityId],
    ) -> Result<Option<Batch>> {
        // Each pair has a place in the old batch, in the new, or in both.
        let (mut old_ids, mut new_ids, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let place = |ids: &mut Vec<EntityId>, id| {
            ids.push(id);
            ids.len() - 1
        };
        for &id in ids {
            if self.side.has_row(id)? && self.side.counterpart(id, current, self.key.as_deref())?.is_none() {
                pairs.push((Some(place(&mut old_ids, id)), None));
            }
            if current.has_row(id)? {
                let before = current.counterpart(id, &self.side, self.key.as_deref())?;
                pairs.push((before.map(|id| place(&mut old_ids, id)), Some(place(&mut new_ids, id))));
            }
        }
        let evaluate = |evaluator: &mut Evaluator<'_>, some: &[EntityId]| match ids {
            [_] => evaluator.evaluate(some).map(Some),
            _ => evaluator.evaluate_bounded(some),
        };
        let (Some(old), Some(new)) = (evaluate(old_evaluator, &old_ids)?, evaluate(new_evaluator, &new_ids)?) else {
            return Ok(None);
        };

        let mut out = Batch::new(1 + new.width());
        // A guess can hide a change, so those of unchanged rows count too.
        for (total, tally) in out.tallies[1..].iter_mut().zip(&new.tallies) {
            total.without_qualifiers = tally.without_qualifiers;
        }
        for (old_entity, new_entity) in pairs {
            let rows = |batch, entity: Option<usize>| Row::of_entity(batch, entity).collect::<Vec<_>>();
            compare(&current.plan, &rows(&old, old_entity), &rows(&new, new_entity), &mut out);
            if ids.len() > 1 && out.bytes() + out.repeated_bytes > 2 * BATCH_BYTES {
                return Ok(None);
            }
        }
        out.tallies.iter_mut().zip(&out.columns).for_each(|(tally, cells)| tally.members = cells.members.len() as u64);
        Ok(Some(out))
    }
}

#[derive(Clone, Copy)]
struct Row<'a>(&'a Batch, usize);

impl<'a> Row<'a> {
    fn of_entity(batch: &'a Batch, entity: Option<usize>) -> impl Iterator<Item = Self> {
        entity.into_iter().flat_map(|entity| batch.rows_of_entity(entity)).map(move |row| Self(batch, row))
    }

    fn cells(self, columns: &[usize]) -> Vec<Vec<Value<&'a str>>> {
        columns.iter().map(|&column| self.0.cell(self.1, column).collect()).collect()
    }

    fn equals(self, other: Self, columns: &[usize]) -> bool {
        columns.iter().all(|&column| self.0.cell(self.1, column).eq(other.0.cell(other.1, column)))
    }
}

/// Appends the changes between the rows of one entity, deletions first.
fn compare<'a>(plan: &Plan, old: &[Row<'a>], new: &[Row<'a>], out: &mut Batch) {
    let (varying, fixed): (Vec<usize>, Vec<usize>) =
        (0..plan.fields.len()).partition(|&column| plan.varies_within_entity(column));
    let is_rest_equal = old.first().zip(new.first()).is_none_or(|(old, &new)| old.equals(new, &fixed));
    if is_rest_equal && old.len() == new.len() && old.iter().zip(new).all(|(old, &new)| old.equals(new, &varying)) {
        return;
    }
    // A row is known by its exploded member and that member's unit. Where those repeat, it is known by all that varies.
    let is_identity =
        |&column: &usize| plan.exploded.is_some_and(|at| at == column || plan.fields[column].unit_of == Some(at));
    let identity = Vec::from_iter(varying.iter().copied().filter(is_identity));
    let mut repeated = HashSet::new();
    for rows in [old, new] {
        let mut seen = HashSet::new();
        repeated.extend(rows.iter().map(|row| row.cells(&identity)).filter(|cells| !seen.insert(cells.clone())));
    }
    let key = |row: Row<'a>| row.cells(if repeated.contains(&row.cells(&identity)) { &varying } else { &identity });
    let by_key = |rows: &[Row<'a>]| rows.iter().map(|&row| (key(row), row)).collect::<HashMap<_, _>>();
    let (before, after) = (by_key(old), by_key(new));
    let deleted = old.iter().filter(|&&row| !after.contains_key(&key(row))).map(|&row| ("delete", row));
    copy(deleted, &fixed, out);
    let written = new.iter().filter_map(|&row| match before.get(&key(row)) {
        None => Some(("insert", row)),
        Some(earlier) => (!is_rest_equal || !earlier.equals(row, &varying)).then_some(("update", row)),
    });
    copy(written, &fixed, out);
}

/// Appends some rows of one entity, each after its operation. They share the cells of the `fixed` columns.
fn copy<'a>(rows: impl Iterator<Item = (&'a str, Row<'a>)>, fixed: &[usize], out: &mut Batch) {
    for (index, (operation, Row(batch, row))) in rows.enumerate() {
        out.push_cell(0, [Value::Text(operation)]);
        for (column, cell) in batch.row(row).enumerate() {
            if index > 0 && fixed.contains(&column) {
                let cells = &mut out.columns[1 + column];
                cells.share(cells.range(cells.count() - 1));
                out.repeated_bytes += cell.bytes();
            } else {
                out.push_cell(1 + column, cell);
            }
        }
        out.ids.push(batch.ids[row]);
    }
}
