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
    let mut unknown_lines = Vec::new();
    for (index, column) in columns.into_iter().enumerate() {
        if plan.exploded == Some(index) && column.members.contains(&Err(Gap::Unknown)) {
            unknown_lines.extend(column.iter().map(|cell| cell.contains(&Err(Gap::Unknown))));
        }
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
        explode(plan, &mut batch, &lines, (exploded, &unknown_lines));
    }
    batch
}

fn without_gaps(column: Lists<Member>, field: Option<&Field>) -> (Lists<Value<Span>>, Tally) {
    let (mut values, mut tally) = (Lists::default(), Tally::default());
    let is_units = field.is_some_and(|field| field.unit_of.is_some());
    let keeps_places = is_units && field.is_some_and(|field| field.is_list);
    let part = field.and_then(|field| field.path.as_ref()).and_then(Path::part);
    let shows_dates = matches!(part, Some(ValuePart::Value | ValuePart::Gregorian));
    let is_imprecise = |member: &&Member| shows_dates && matches!(member, Ok(Value::Literal(_)));
    tally.without_precision = column.members.iter().filter(is_imprecise).count() as u64;
    if column.members.iter().all(Result::is_ok) {
        tally.members = column.members.len() as u64;
        return (column.map(|member| member.unwrap_or(Value::Text(Span::default()))), tally);
    }
    values.reserve(column.count());
    for cell in column.iter() {
        let (mut has_unknown, mut has_guess) = (false, false);
        for &member in cell {
            match member {
                Ok(value) => values.members.push(value),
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
fn explode(plan: &Plan, batch: &mut Batch, lines: &Lists<()>, (exploded, unknown_lines): (usize, &[bool])) {
    let (varying, fixed): (Vec<usize>, Vec<usize>) =
        (0..batch.width()).partition(|&column| plan.varies_within_entity(column));
    let [mut kept, mut rows, mut own] = [lines.members.len(), lines.members.len(), 0].map(Vec::with_capacity);
    batch.entity_ends.reserve(lines.count());
    for (row, range) in lines.ranges().enumerate() {
        if range.len() == 1 && !batch.columns[exploded].range(range.start).is_empty() {
            kept.push(range.start);
            rows.push(row);
            batch.entity_ends.push(kept.len());
            continue;
        }
        // An unknown value has a row only if some other column tells something about its statement.
        let shows_something = |&line: &usize| {
            !batch.columns[exploded].range(line).is_empty()
                || unknown_lines.get(line) == Some(&true)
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
        match varying.contains(&column) {
            true if kept.len() == cells.count() => {}
            true => cells.rearrange(kept.iter().copied()),
            false => cells.rearrange(rows.iter().copied()),
        }
    }
    batch.ids = rows.iter().map(|&row| batch.ids[row]).collect();
    batch.reads.iter_mut().for_each(|reads| reads.rearrange(rows.iter().copied()));
}

/// Of lines that are equal in every column, keeps the first.
fn drop_repeats(batch: &Batch, columns: &[usize], exploded: usize, lines: &mut Vec<usize>) {
    // Lines that ascend in some order all differ. Numbers mostly do so by their length and then their digits.
    let ascend = |length: fn(&str) -> usize| {
        let key = |line: usize| batch.cell(line, exploded).next().map(|value| (value.text().map(length), value));
        lines.iter().map(|&line| key(line)).is_sorted_by(|a, b| a < b)
    };
    if ascend(str::len) || ascend(|_| 0) {
        return;
    }
    let order = |a: usize, b: usize| {
        columns.iter().map(|&column| batch.cell(a, column).cmp(batch.cell(b, column))).find(|order| order.is_ne())
    };
    lines.sort_unstable_by(|&a, &b| order(a, b).unwrap_or(a.cmp(&b)));
    lines.dedup_by(|a, b| order(*a, *b).is_none());
    lines.sort_unstable();
}
