//! The short way for the most common columns: ids, labels, links and items, shown as they are.

use wikimill_model::value::DataValue;
use wikimill_model::{Arena, Lists, Span};
use wikimill_store::Facts;

use super::show::{Gap, Member};
use crate::plan::{Choice, Origin, Output, Sink};
use crate::syntax::{Pick, ValuePart};
use crate::value::Value;

/// The column of a choice whose cells are just what was read: sorted entities, or at most one text each.
pub fn column_of(choice: &Choice, facts: &Facts) -> Option<usize> {
    let [Output { column, reading }] = &choice.outputs[..] else { return None };
    let shows_all = matches!(reading.sink, Sink::Show)
        && (reading.qualifier, reading.part, choice.step.pick) == (None, ValuePart::Value, Pick::All)
        && choice.filter.is_none()
        && choice.step.step.property().is_none_or(|property| property.held_at.is_none())
        && matches!(choice.origin, Origin::Read | Origin::Reverse(_))
        && !choice.counts_outranked;
    let values = &facts.values.members;
    let are_entities = || values.iter().all(|value| matches!(value, DataValue::Entity(_)) || !value.is_known());
    let are_single_texts = || {
        values.iter().all(|value| matches!(value, DataValue::Text(_) | DataValue::Url(_)))
            && facts.values.ranges().all(|range| range.len() <= 1)
    };
    (shows_all && (are_entities() || are_single_texts())).then_some(*column)
}

/// Appends a cell for each entity, or one for each value if the column is exploded into `lines`.
pub fn fill(facts: &Facts, out: &mut Lists<Member>, text: &mut Arena, mut lines: Option<&mut Lists<()>>) {
    let (moved, mut entities) = (text.append(&facts.text), Vec::new());
    let is_exploded = lines.is_some();
    let single = |value: &DataValue<Span>| match *value {
        DataValue::Entity(id) => Ok(Value::Entity(id)),
        DataValue::Text(span) | DataValue::Url(span) => Ok(Value::Text(moved(span))),
        _ => Err(Gap::Unknown),
    };
    if lines.is_none()
        && facts.values.ranges().fold(true, |are_short, values| are_short & (values.len() <= 1))
        && !facts.values.members.iter().any(|value| matches!(value, DataValue::NoValue))
    {
        return out.append(&facts.values, single);
    }
    out.reserve(facts.values.count());
    for values in facts.values.iter() {
        let before = out.members.len();
        let mut push = |member| {
            out.members.push(member);
            if is_exploded {
                out.end_list();
            }
        };
        match *values {
            [] | [DataValue::NoValue] => {}
            [ref value] => push(single(value)),
            _ => {
                entities.extend(values.iter().filter_map(|value| super::show::entity(value, ValuePart::Value)));
                entities.sort_unstable();
                entities.dedup();
                entities.drain(..).for_each(|id| push(Ok(Value::Entity(id))));
                let unknown = values.iter().filter(|value| matches!(value, DataValue::Unknown));
                unknown.take(if is_exploded { usize::MAX } else { 1 }).for_each(|value| push(single(value)));
            }
        }
        match &mut lines {
            Some(lines) => {
                lines.members.resize(lines.members.len() + out.members.len() - before, ());
                lines.end_list();
            }
            None => out.end_list(),
        }
    }
}
