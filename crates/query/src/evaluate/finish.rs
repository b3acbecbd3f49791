//! Turns the cells of a plan's first node into a batch: counts their gaps, and makes rows of lines.

use wikimill_model::{EntityId, Lists, Span};

use super::cells::Cells;
use super::show::{Gap, Member};
use crate::batch::{Batch, Tally};
use crate::plan::{Field, Plan};
use crate::syntax::{Path, ValuePart};
use crate::value::Value;

pub fn batch(plan: &Plan, ids: &[EntityId], cells: Cells<'_>) -> Batch {
    let Cells { mut text, columns, lines, reads } = cells;
    let mut batch = Batch { ids: ids.to_vec(), ..Batch::default() };
    for (index, column) in columns.iter().enumerate() {
        let (values, tally) = without_gaps(column, plan.fields.get(index));
        batch.columns.push(values);
        batch.tallies.push(tally);
    }
    if plan.is_traced {
        let mut kept = Lists::default();
        for reads in reads.iter() {
            kept.members.extend(reads.iter().map(|&(entity, read)| (entity, read.map(|name| text.push(name)))));
            kept.end_list();
        }
        batch.reads = Some(kept);
    }
    batch.text = text;
    if let Some(exploded) = plan.exploded {
        explode(plan, &mut batch, &lines, (exploded, &columns[exploded]));
    }
    batch
}

fn without_gaps(column: &Lists<Member>, field: Option<&Field>) -> (Lists<Value<Span>>, Tally) {
    let (mut values, mut tally) = (Lists::default(), Tally::default());
    let is_units = field.is_some_and(|field| field.unit_of.is_some());
    let keeps_places = is_units && field.is_some_and(|field| field.is_list);
    let part = field.and_then(|field| field.path.as_ref()).and_then(Path::part);
    let shows_dates = matches!(part, Some(ValuePart::Value | ValuePart::Gregorian));
    values.members.reserve(column.members.len());
    for cell in column.iter() {
        let (mut has_unknown, mut has_guess) = (false, false);
        for &member in cell {
            match member {
                Ok(value) => {
                    tally.without_precision += u64::from(shows_dates && matches!(value, Value::Literal(_)));
                    values.members.push(value);
                }
                // A missing unit keeps its place, so that the other amounts stay paired with theirs.
                Err(Gap::NoPart) if keeps_places => values.members.push(Value::Text(Span::default())),
                Err(_) if is_units => {}
                Err(Gap::NoPart) => tally.without_part += 1,
                Err(Gap::AbsentEntity) => tally.absent_entities += 1,
                Err(Gap::Outranked) => tally.outranked += 1,
                Err(Gap::Unknown) => has_unknown = true,
                Err(Gap::Guessed) => has_guess = true,
            }
        }
        tally.with_unknown += u64::from(has_unknown);
        tally.without_qualifiers += u64::from(has_guess);
        values.end_list();
    }
    tally.members = values.members.len() as u64;
    (values, tally)
}

/// Keeps the distinct lines that show something, and repeats the other cells of their entity without copying them.
fn explode(plan: &Plan, batch: &mut Batch, lines: &Lists<()>, (exploded, members): (usize, &Lists<Member>)) {
    let (varying, fixed): (Vec<usize>, Vec<usize>) =
        (0..batch.width()).partition(|&column| plan.varies_within_entity(column));
    let (mut kept, mut rows, mut own) = (Vec::new(), Vec::new(), Vec::new());
    for (row, range) in lines.ranges().enumerate() {
        // An unknown value has a row only if some other column tells something about its statement.
        let shows_something = |&line: &usize| {
            !batch.cell(line, exploded).is_empty()
                || members.get(line).contains(&Err(Gap::Unknown))
                    && varying.iter().any(|&column| !batch.cell(line, column).is_empty())
        };
        own.clear();
        own.extend(range.filter(shows_something));
        if own.len() > 1 {
            drop_repeats(batch, &varying, exploded, &mut own);
            batch.repeated_bytes +=
                (own.len() - 1) * fixed.iter().map(|&column| batch.cell(row, column).bytes()).sum::<usize>();
        }
        kept.extend_from_slice(&own);
        rows.extend(std::iter::repeat_n(row, own.len()));
        batch.entity_ends.push(kept.len());
    }
    for (column, cells) in batch.columns.iter_mut().enumerate() {
        cells.rearrange(if varying.contains(&column) { &kept } else { &rows }.iter().copied());
    }
    batch.ids = rows.iter().map(|&row| batch.ids[row]).collect();
    batch.reads.iter_mut().for_each(|reads| reads.rearrange(rows.iter().copied()));
}

/// Of lines that are equal in every column, keeps the first.
fn drop_repeats(batch: &Batch, columns: &[usize], exploded: usize, lines: &mut Vec<usize>) {
    if lines.is_sorted_by(|&a, &b| batch.cell(a, exploded).lt(batch.cell(b, exploded))) {
        return;
    }
    let order = |a: usize, b: usize| {
        columns.iter().map(|&column| batch.cell(a, column).cmp(batch.cell(b, column))).find(|order| order.is_ne())
    };
    lines.sort_unstable_by(|&a, &b| order(a, b).unwrap_or(a.cmp(&b)));
    lines.dedup_by(|a, b| order(*a, *b).is_none());
    lines.sort_unstable();
}
