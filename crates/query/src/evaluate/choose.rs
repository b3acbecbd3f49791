//! Which of an entity's statements a step keeps, and which of their values a column takes, in order.

use std::cmp::{Ordering, Reverse};

use wikimill_model::value::{DataValue, Date, Number, When};
use wikimill_model::{EntityId, Kind, Lists, Rank, Span};
use wikimill_store::{Access, Facts, Period, Projection, Reader, StatementsWanted, Wanted};

use super::show::{Gap, side};
use super::trace::Trace;
use crate::error::Result;
use crate::kinds::need;
use crate::plan::{Choice, Plan, Reading};
use crate::syntax::{Pick, ValuePart};

/// The properties that say that an entity itself has ended: date of death, and of dissolution.
pub const ENDINGS: [u32; 2] = [570, 576];

/// Rows, each with something that the summary should count.
pub type Gaps = Vec<(u32, Gap)>;

pub struct Chosen {
    /// For each row, its statements in the order of their values. A pick keeps all that tie for first place.
    pub statements: Lists<u32>,
    /// Ascending by row.
    pub gaps: Gaps,
}

/// `verdicts` says which statements passed the choice's filter.
pub fn choose(
    plan: &Plan,
    reader: &Reader<'_>,
    ids: &[EntityId],
    choice: &Choice,
    facts: &Facts,
    verdicts: Option<&[bool]>,
    trace: &mut Trace<'_>,
) -> Result<Chosen> {
    let (mut statements, mut gaps) = (Lists::default(), Gaps::new());
    statements.reserve(ids.len());
    for (row, range) in facts.values.ranges().enumerate() {
        for statement in range.filter(|&statement| verdicts.is_none_or(|verdicts| verdicts[statement])) {
            if choice.counts_outranked && !facts.standings[statement].is_best {
                gaps.push((row as u32, Gap::Outranked));
            } else {
                statements.members.push(statement as u32);
            }
        }
        statements.end_list();
    }
    let pick = choice.step.pick;
    if choice.is_closure() {
        // Its entities are distinct and in order, and its hops have seen to the dates.
        statements.update(|_, list| if pick == Pick::All { list.len() } else { list.len().min(1) });
        return Ok(Chosen { statements, gaps });
    }
    let held_at = choice.step.step.property().and_then(|property| property.held_at);
    statements.update(|_, list| {
        if list.len() > 1 {
            list.sort_unstable_by(|&a, &b| order_of_statements(facts, a, b));
        }
        held_at.map_or(list.len(), |when| keep_held(when, facts, list))
    });
    let goes_by_dates = match pick {
        Pick::One | Pick::Latest => true,
        Pick::All | Pick::First => false,
    };
    if goes_by_dates && choice.step.step.property().is_some() {
        for &row in &facts.without_statements {
            let is_known = |&&statement: &&u32| facts.values.members[statement as usize].is_known();
            if statements.get(row as usize).iter().filter(is_known).count() > 1 {
                if !plan.has_statements {
                    let wanted = format!("qualifiers to choose among the values of {}", ids[row as usize]);
                    need(
                        reader.store(),
                        Kind::Statements,
                        &wanted,
                        "take the first value with :first, or ",
                        &choice.step.place,
                    )?;
                }
                gaps.push((row, Gap::Guessed));
            }
        }
        gaps.sort_by_key(|&(row, _)| row);
        match pick {
            Pick::One if held_at.is_some() => statements.update(|_, list| {
                let periods = &facts.periods;
                keep_least(list, |at| Some((periods[at].is_partial, Reverse(periods[at].point.or(periods[at].start)))))
            }),
            Pick::One => keep_current(plan.today, reader, ids, facts, &mut statements, trace)?,
            _ => statements.update(|_, list| keep_least(list, |statement| Some(recency(facts, statement)))),
        }
    }
    if pick != Pick::All {
        statements.update(|_, list| same_main_value(facts, list).next().map_or(0, <[u32]>::len));
    }
    Ok(Chosen { statements, gaps })
}

/// Moves the members with the least key to the front, in order, and returns how many they are. `None` never wins.
fn keep_least<K: Ord>(list: &mut [u32], key: impl Fn(usize) -> Option<K>) -> usize {
    let least = list.iter().filter_map(|&statement| key(statement as usize)).min();
    let mut kept = 0;
    for at in 0..list.len() {
        if least.is_some() && key(list[at] as usize) == least {
            list.swap(kept, at);
            kept += 1;
        }
    }
    kept
}

/// For `:latest`: a known value without an end, and then the latest date.
fn recency(facts: &Facts, statement: usize) -> impl Ord {
    let Period { start, has_end, point, .. } = facts.periods[statement];
    (!facts.values.members[statement].is_known(), has_end, Reverse(point.or(start)))
}

/// For `:at`: moves the statements that held on some day of `when` to the front, and returns how many they are.
fn keep_held(when: When, facts: &Facts, list: &mut [u32]) -> usize {
    let (first, last, periods) = (when.first_day(), when.last_day(), &facts.periods);
    let has_period = |period: &Period| period.start.is_some() || period.has_end;
    let place_in_series = |period: &Period| {
        Some((!period.is_partial, period.point.filter(|&point| !has_period(period) && point <= last)?))
    };
    let own = || list.iter().map(|&statement| &periods[statement as usize]);
    let (latest, is_series) = (own().filter_map(place_in_series).max(), own().any(|period| period.point.is_some()));
    let held = |period: &Period| match period.point {
        // Whether its end is unknown or only a year, it held when it began.
        _ if has_period(period) => {
            period.start.is_none_or(|start| start <= last)
                && (!period.has_end || period.end.max(period.start).is_some_and(|end| end >= first))
        }
        Some(_) => latest.is_some() && place_in_series(period) == latest,
        None => !is_series,
    };
    keep_least(list, |statement| held(&periods[statement]).then_some(()))
}

fn has_begun(period: &Period, today: Date) -> bool {
    period.start.max(period.point).is_none_or(|date| date <= today)
}

fn has_ended(period: &Period, today: Date) -> bool {
    period.has_end && period.end.is_none_or(|date| date <= today)
}

/// For `:one`: what holds today, or for an entity that has ended, its last value.
fn keep_current(
    today: Date,
    reader: &Reader<'_>,
    ids: &[EntityId],
    facts: &Facts,
    statements: &mut Lists<u32>,
    trace: &mut Trace<'_>,
) -> Result<()> {
    let has_value = |statement: usize| facts.values.members[statement] != DataValue::NoValue;
    let preference = |statement: usize, subject_has_ended: bool| {
        let (period, rank) = (&facts.periods[statement], rank_of(facts, statement));
        let (is_over, since) = (has_ended(period, today), period.point.or(period.start));
        let counts = has_begun(period, today) && if subject_has_ended { has_value(statement) } else { !is_over };
        let until = period.end.filter(|_| is_over).or(since);
        counts.then_some((period.is_partial, is_over, Reverse(rank), Reverse(until), Reverse(since)))
    };
    // Whether the entity has ended takes another read, and matters only where a former value could win.
    let is_in_doubt = |list: &[u32]| {
        let list = list.iter().map(|&statement| statement as usize);
        let winner = |ended| list.clone().filter_map(|at| Some((preference(at, ended)?, at))).min().map(|(_, at)| at);
        winner(true).is_some() && winner(true) != winner(false)
    };
    let doubtful = Vec::from_iter((0..ids.len()).filter(|&row| is_in_doubt(statements.get(row))));
    let mut ended = vec![false; ids.len()];
    for (&row, has_ended) in doubtful.iter().zip(have_ended(reader, doubtful.iter().map(|&row| ids[row]), today)?) {
        ended[row] = has_ended;
        trace.claims(row, ids[row], &ENDINGS);
    }
    statements.update(|row, list| keep_least(list, |statement| preference(statement, ended[row])));
    statements.update(|_, list| list.iter().take_while(|&&statement| has_value(statement as usize)).count());
    Ok(())
}

fn have_ended(reader: &Reader<'_>, ids: impl Iterator<Item = EntityId>, today: Date) -> Result<Vec<bool>> {
    // So few entities at a time stay within what a read may hold.
    const AT_ONCE: usize = 1024;
    let wanted = ENDINGS.map(|property| {
        Wanted::Statements(StatementsWanted { property, detail: wikimill_store::Detail::Dates, ..Default::default() })
    });
    let (projection, mut endings, mut ended) = (Projection::from(wanted.to_vec()), Vec::new(), Vec::new());
    for ids in Vec::from_iter(ids).chunks(AT_ONCE) {
        reader.read(ids, &projection, Access::Random, &mut endings)?;
        let says_so = |facts: &Facts, row| {
            facts.values.get(row).iter().any(|&value| match facts.value(value) {
                DataValue::Time(time) => time.instant().first_day() <= today,
                other => other != DataValue::NoValue,
            })
        };
        ended.extend((0..ids.len()).map(|row| endings.iter().any(|facts| says_so(facts, row))));
    }
    Ok(ended)
}

/// Where only best statements were read, all have the same rank.
fn rank_of(facts: &Facts, statement: usize) -> Option<Rank> {
    facts.standings.get(statement).map(|standing| standing.rank)
}

#[inline]
fn order(facts: &Facts, a: &DataValue<Span>, b: &DataValue<Span>) -> Ordering {
    match (a, b) {
        (DataValue::Entity(a), DataValue::Entity(b)) => a.cmp(b),
        (DataValue::Quantity(a), DataValue::Quantity(b))
            if let (a, b) = (Number::parse(facts.text.get(a.amount)), Number::parse(facts.text.get(b.amount)))
                && let order @ (Ordering::Less | Ordering::Greater) = a.cmp(&b) =>
        {
            order
        }
        _ => facts.value(*a).order(facts.value(*b)),
    }
}

/// By main value, and then by all else that was read, so that the order in the dump never shows.
#[inline]
fn order_of_statements(facts: &Facts, a: u32, b: u32) -> Ordering {
    let (a, b) = (a as usize, b as usize);
    let by_qualifier = |lists: &Lists<DataValue<Span>>| {
        let [a, b] = [a, b].map(|statement| {
            let mut values = lists.get(statement).to_vec();
            values.sort_unstable_by(|a, b| order(facts, a, b));
            values.push(DataValue::NoValue);
            values
        });
        a.iter().zip(&b).map(|(a, b)| order(facts, a, b)).find(|order| order.is_ne())
    };
    order(facts, &facts.values.members[a], &facts.values.members[b])
        .then_with(|| facts.qualifiers.iter().find_map(by_qualifier).unwrap_or(Ordering::Equal))
        .then_with(|| rank_of(facts, b).cmp(&rank_of(facts, a)))
        .then_with(|| id_of(facts, a).cmp(&id_of(facts, b)))
}

fn id_of(facts: &Facts, statement: usize) -> Option<&str> {
    facts.statement_ids.get(statement).map(|&id| facts.text.get(id))
}

fn same_main_value<'a>(facts: &'a Facts, statements: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    let values = &facts.values.members;
    statements.chunk_by(|&a, &b| order(facts, &values[a as usize], &values[b as usize]).is_eq())
}

/// A list for each statement, with only that statement.
pub fn each_alone(statements: impl Iterator<Item = u32>) -> Lists<u32> {
    let mut lists = Lists::default();
    for statement in statements {
        lists.members.push(statement);
        lists.end_list();
    }
    lists
}

/// For each list of statements, the distinct values that the reading takes from them, as indexes into its [`side`].
pub fn values_of(facts: &Facts, reading: &Reading, statements: &Lists<u32>) -> Lists<u32> {
    let (all, mut values, mut found) = (side(facts, reading), Lists::default(), Vec::new());
    let literal = |index: u32| all[index as usize].literal().map(|span| facts.text.get(span));
    let most = if reading.pick == Pick::All { usize::MAX } else { 1 };
    values.reserve(statements.count());
    for list in statements.iter() {
        if let (None, [] | [_]) = (reading.qualifier, list) {
            values.members.extend(list);
            values.end_list();
            continue;
        }
        if let (Some(qualifier), &[statement]) = (reading.qualifier, list)
            && let own = facts.qualifiers[qualifier].range(statement as usize)
            && own.len() <= 1
        {
            values.members.extend(own.map(|index| index as u32));
            values.end_list();
            continue;
        }
        let start = values.members.len();
        for same in same_main_value(facts, list) {
            found.clear();
            match (reading.qualifier, reading.part) {
                (None, ValuePart::Rank) => {
                    found.extend(same);
                    found.sort_by_key(|&statement| Reverse(rank_of(facts, statement as usize)));
                    found.dedup_by_key(|statement| rank_of(facts, *statement as usize));
                }
                (None, ValuePart::StatementId) => {
                    found.extend(same);
                    found.sort_by_key(|&statement| id_of(facts, statement as usize));
                }
                (None, _) => found.push(same[0]),
                (Some(qualifier), _) => {
                    let ranges = same.iter().map(|&statement| facts.qualifiers[qualifier].range(statement as usize));
                    found.extend(ranges.flatten().map(|index| index as u32));
                    found.sort_unstable_by(|&a, &b| order(facts, &all[a as usize], &all[b as usize]));
                    found.dedup_by(|a, b| order(facts, &all[*a as usize], &all[*b as usize]).is_eq());
                }
            }
            // Whether precisions and units were read depends on the other columns, and must not show in `.raw`.
            let is_repeat = reading.part == ValuePart::Raw
                && reading.qualifier.is_none()
                && matches!(all[same[0] as usize], DataValue::Time(_) | DataValue::Quantity(_))
                && values.members[start..].last().is_some_and(|&last| literal(last) == literal(same[0]));
            values.members.extend(found.iter().filter(|_| !is_repeat));
        }
        values.members.truncate(start.saturating_add(most));
        values.end_list();
    }
    values
}
