//! Fills the cells of one node of a plan, asking later nodes for theirs.

use std::ops::Range;

use hashbrown::HashMap;
use wikimill_model::{Arena, EntityId, Lists, Span};
use wikimill_store::{Facts, MAX_VALUES, Reader, Store};

use super::choose::{self, Chosen, Gaps};
use super::lines::{self, Line};
use super::plain;
use super::show::{self, Gap, Member};
use super::trace::Trace;
use crate::batch::Read;
use crate::error::{Error, QueryError};
use crate::plan::{Choice, Filter, Node, Plan, Reading, Sink};
use crate::syntax::Pick;
use crate::value::Value;

/// One thread's state for evaluating a [`Plan`]. Keep it from batch to batch for its caches.
pub struct Evaluator<'a> {
    pub(super) plan: &'a Plan,
    pub(crate) reader: Reader<'a>,
    /// The most bytes that all cells together may take.
    pub(super) limit: usize,
    /// Whether a step has led to an entity that the store lacks. A test leaves no other sign of that.
    pub(crate) has_met_absent_entity: bool,
    /// For each node but the first.
    pub(super) known: Vec<Known<'a>>,
    /// For each node, buffers for what it reads.
    facts: Vec<Vec<Facts>>,
}

/// The entities that a node has evaluated. Each has a *slot*, the number of its cells in every column.
#[derive(Default)]
pub struct Known<'a> {
    pub slots: HashMap<EntityId, u32>,
    pub cells: Cells<'a>,
    /// If its only column is a hop of a closure, the slot of each member.
    pub hop_slots: Vec<u32>,
}

impl Known<'_> {
    /// An entity that has no slot yet gets the next, and is added to `new`.
    #[inline]
    pub fn slot_of(&mut self, id: EntityId, new: &mut Vec<EntityId>) -> u32 {
        let next = self.slots.len() as u32;
        *self.slots.entry(id).or_insert_with(|| {
            new.push(id);
            next
        })
    }
}

/// The slot of a value that is no entity.
pub const NO_SLOT: u32 = u32::MAX;

#[derive(Default)]
pub struct Cells<'a> {
    pub text: Arena,
    pub columns: Vec<Lists<Member>>,
    /// For each entity, which lines are its own, if the node is on the exploded path.
    pub lines: Lists<()>,
    /// For each entity, if the plan is traced.
    pub reads: Lists<(EntityId, Read<&'a str>)>,
}

impl Cells<'_> {
    pub fn new(node: &Node) -> Self {
        Self { columns: vec![Lists::default(); node.is_per_line.len()], ..Self::default() }
    }

    fn bytes(&self) -> usize {
        self.text.bytes() + self.columns.iter().map(Lists::bytes).sum::<usize>() + self.reads.bytes()
    }
}

/// Why filling ended early.
pub enum Halt {
    TooLarge,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub type Result<T> = std::result::Result<T, Halt>;

/// The values that go into each of some cells.
struct Source<'f> {
    facts: &'f Facts,
    reading: &'f Reading,
    /// For each cell, indexes among the values that the reading takes.
    values: &'f Lists<u32>,
    /// The row of the entity that a cell belongs to.
    row_of: &'f dyn Fn(usize) -> usize,
    /// If the cells are those of lines.
    lines: Option<&'f [Line]>,
    /// What else to record in some cells, ascending by cell.
    gaps: &'f [(u32, Gap)],
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(plan: &'a Plan, store: &'a Store) -> Self {
        let facts = vec![Vec::new(); plan.nodes.len()];
        let mut evaluator =
            Self { plan, reader: store.reader(), limit: 0, has_met_absent_entity: false, known: Vec::new(), facts };
        evaluator.forget();
        evaluator
    }

    pub(super) fn bytes(&self) -> usize {
        self.known.iter().map(|known| known.slots.len() * size_of::<(EntityId, u32)>() + known.cells.bytes()).sum()
    }

    pub(super) fn forget(&mut self) {
        self.known.resize_with(self.plan.nodes.len(), Known::default);
        self.forget_nodes(0..self.plan.nodes.len());
    }

    pub(super) fn forget_nodes(&mut self, nodes: Range<usize>) {
        nodes.for_each(|node| {
            self.known[node] = Known { cells: Cells::new(&self.plan.nodes[node]), ..Known::default() }
        });
    }

    /// Appends the cells of `ids` to those of a node.
    pub(super) fn fill(&mut self, node: usize, ids: &[EntityId], cells: &mut Cells<'a>) -> Result<()> {
        let Node { projection, choices, follows_step, .. } = &self.plan.nodes[node];
        let (mut all_facts, mut trace) = (std::mem::take(&mut self.facts[node]), Trace::new(self.plan.is_traced));
        let Some(all_gaps) = self.gather(node, ids, &mut all_facts, &mut trace)? else {
            self.facts[node] = all_facts;
            if let [id] = ids {
                return Err(too_many_values(*id, choices).into());
            }
            return ids.chunks(ids.len().div_ceil(4)).try_for_each(|fewer| self.fill(node, fewer, cells));
        };
        for (((choice, wanted), facts), gaps) in choices.iter().zip(&projection.wanted).zip(&all_facts).zip(all_gaps) {
            // After a step, an entity without a value may be one that the store lacks, which is worth a note.
            let may_be_absent = *follows_step && choice.shows_absence();
            if let Some(column) = plain::column_of(choice, facts)
                && !self.plan.is_traced
                && (!may_be_absent || facts.values.ranges().all(|values| !values.is_empty()))
            {
                let lines = choice.is_exploded.then_some(&mut cells.lines);
                plain::fill(facts, &mut cells.columns[column], &mut cells.text, lines);
                continue;
            }
            trace.step(ids, choice, wanted, facts);
            let verdicts = choice.filter.as_ref().map(|filter| self.judge(filter, facts, &mut trace)).transpose()?;
            let mut chosen =
                choose::choose(self.plan, &self.reader, ids, choice, facts, verdicts.as_deref(), &mut trace)?;
            // A value that was picked is not in doubt for what lay beyond it.
            let is_open = |&(row, _): &(u32, Gap)| {
                choice.step.pick == Pick::All || chosen.statements.range(row as usize).is_empty()
            };
            let gaps = Vec::from_iter(gaps.into_iter().filter(is_open));
            chosen.gaps.extend(gaps);
            if may_be_absent {
                self.note_absent_entities(ids, facts, &mut chosen.gaps)?;
            }
            chosen.gaps.sort_by_key(|&(row, _)| row);
            self.has_met_absent_entity |= chosen.gaps.iter().any(|&(_, gap)| gap == Gap::AbsentEntity);
            if choice.is_exploded {
                self.fill_lines(choice, facts, &chosen, cells, &mut trace)?;
            } else {
                self.fill_entities(choice, facts, &chosen, cells, &mut trace)?;
            }
        }
        self.facts[node] = all_facts;
        trace.finish(ids.len(), &mut cells.reads);
        if cells.bytes() + self.bytes() > self.limit { Err(Halt::TooLarge) } else { Ok(()) }
    }

    fn note_absent_entities(&self, ids: &[EntityId], facts: &Facts, gaps: &mut Gaps) -> Result<()> {
        let rows = Vec::from_iter((0..ids.len()).filter(|&row| facts.values.range(row).is_empty()));
        if rows.is_empty() {
            return Ok(());
        }
        let are_held = self.reader.store().holds(&Vec::from_iter(rows.iter().map(|&row| ids[row])))?;
        gaps.extend(
            rows.iter().zip(are_held).filter(|(_, is_held)| !is_held).map(|(&row, _)| (row as u32, Gap::AbsentEntity)),
        );
        Ok(())
    }

    fn fill_entities(
        &mut self,
        choice: &Choice,
        facts: &Facts,
        chosen: &Chosen,
        cells: &mut Cells<'a>,
        trace: &mut Trace<'a>,
    ) -> Result<()> {
        for output in &choice.outputs {
            let (reading, gaps) = (&output.reading, &chosen.gaps);
            let values = &choose::values_of(facts, reading, &chosen.statements);
            let source = Source { facts, reading, values, row_of: &|row| row, lines: None, gaps };
            self.emit(&source, &mut cells.columns[output.column], &mut cells.text, trace)?;
        }
        Ok(())
    }

    fn fill_lines(
        &mut self,
        choice: &Choice,
        facts: &Facts,
        chosen: &Chosen,
        cells: &mut Cells<'a>,
        trace: &mut Trace<'a>,
    ) -> Result<()> {
        let (leader, groups) = (&choice.outputs[0].reading, lines::Groups::new(choice, &chosen.statements));
        let leading = choose::values_of(facts, leader, &groups.statements);
        let slots = self.slots_of(facts, leader, &leading)?;
        let onward = |at: usize| match leader.sink {
            Sink::Next { node, .. } if slots[at] != NO_SLOT => {
                Some(self.known[node].cells.lines.range(slots[at] as usize))
            }
            _ => None,
        };
        let (lines, gaps) =
            groups.lines(&leading, onward, &chosen.gaps, self.limit, &mut cells.lines).ok_or(Halt::TooLarge)?;
        for (index, output) in choice.outputs.iter().enumerate() {
            let (reading, row_of) = (&output.reading, &|line: usize| lines[line].row as usize);
            let values = &groups.values_of(facts, reading, leader, &lines);
            let gaps = if index == 0 { &gaps[..] } else { &[] };
            let source = Source { facts, reading, values, row_of, lines: Some(&lines), gaps };
            self.emit(&source, &mut cells.columns[output.column], &mut cells.text, trace)?;
        }
        Ok(())
    }

    /// Whether each statement passes.
    fn judge(&mut self, filter: &Filter, facts: &Facts, trace: &mut Trace<'a>) -> Result<Vec<bool>> {
        let count = facts.values.members.len();
        match filter {
            Filter::Not(inner) => Ok(self.judge(inner, facts, trace)?.into_iter().map(|passes| !passes).collect()),
            Filter::All(parts) | Filter::Any(parts) => {
                let is_all = matches!(filter, Filter::All(_));
                let mut verdicts = vec![is_all; count];
                for part in parts {
                    for (verdict, passes) in verdicts.iter_mut().zip(self.judge(part, facts, trace)?) {
                        *verdict = if is_all { *verdict && passes } else { *verdict || passes };
                    }
                }
                Ok(verdicts)
            }
            Filter::Has(reading) | Filter::Count(reading, _) => {
                let (rows, mut passing) = (trace.rows_of_statements(facts), Lists::default());
                let values = &choose::values_of(facts, reading, &choose::each_alone(0..count as u32));
                let source =
                    Source { facts, reading, values, row_of: &|statement| rows[statement], lines: None, gaps: &[] };
                self.emit(&source, &mut passing, &mut Arena::default(), trace)?;
                let passes = |members: &[Member]| match filter {
                    Filter::Count(_, test) => test.passes_count(members.iter().flatten().count()),
                    _ => !members.is_empty(),
                };
                Ok(passing.iter().map(passes).collect())
            }
        }
    }

    /// Has the next node evaluate the entities among `values`, and gives the slot of each member.
    fn slots_of(&mut self, facts: &Facts, reading: &Reading, values: &Lists<u32>) -> Result<Vec<u32>> {
        let Sink::Next { node, .. } = reading.sink else { return Ok(Vec::new()) };
        let (all, mut known) = (show::side(facts, reading), std::mem::take(&mut self.known[node]));
        let (mut slots, mut new) = (vec![NO_SLOT; values.members.len()], Vec::new());
        for at in values.ranges().flatten() {
            if let Some(id) = show::entity(&all[values.members[at] as usize], reading.part) {
                slots[at] = known.slot_of(id, &mut new);
            }
        }
        let filled = if new.is_empty() { Ok(()) } else { self.fill(node, &new, &mut known.cells) };
        self.known[node] = known;
        filled.map(|()| slots)
    }

    /// Appends a cell for each list of values.
    fn emit(
        &mut self,
        source: &Source<'_>,
        out: &mut Lists<Member>,
        text: &mut Arena,
        trace: &mut Trace<'a>,
    ) -> Result<()> {
        let Source { facts, reading, values, row_of, lines, mut gaps } = *source;
        let (slots, all) = (self.slots_of(facts, reading, values)?, show::side(facts, reading));
        let (is_test, mut buffer) = (reading.sink.is_test(), String::new());
        out.reserve(values.count());
        for (cell, range) in values.ranges().enumerate() {
            let start = out.members.len();
            for at in range {
                let index = values.members[at] as usize;
                match &reading.sink {
                    Sink::Show => {
                        trace.unit(|| row_of(cell), reading, &all[index]);
                        out.members.extend(show::member(facts, reading, index, &mut buffer, text));
                    }
                    Sink::Test(test) => {
                        let shown = show::part(facts, reading, index, &mut buffer).and_then(|shown| shown.ok());
                        let passes = test.passes(facts.value(all[index]), reading.part, shown);
                        out.members.extend(passes.then_some(Ok(Value::Text(Span::default()))));
                    }
                    Sink::Next { .. } if slots[at] == NO_SLOT => {
                        out.members.extend(show::gap(&all[index], reading.part).filter(|_| !is_test).map(Err));
                    }
                    &Sink::Next { node, column, .. } => {
                        let next = &self.known[node].cells;
                        let line =
                            lines.filter(|_| self.plan.nodes[node].is_per_line[column]).map(|lines| lines[cell].next);
                        let members = next.columns[column].get(line.unwrap_or(slots[at]) as usize);
                        let copy =
                            |member: &Member| member.map(|value| value.map(|span| text.push(next.text.get(span))));
                        out.members.extend(members.iter().map(copy));
                        trace.step_to(|| row_of(cell), &next.reads, slots[at]);
                        if out.bytes() + text.bytes() + trace.bytes() > self.limit {
                            return Err(Halt::TooLarge);
                        }
                    }
                }
                if is_test && out.members.len() > start {
                    break;
                }
            }
            while let [(_, gap), rest @ ..] = gaps
                && gaps[0].0 as usize == cell
            {
                out.members.extend((!is_test).then_some(Err(*gap)));
                gaps = rest;
            }
            out.end_list();
        }
        Ok(())
    }
}

fn too_many_values(id: EntityId, choices: &[Choice]) -> Error {
    let reversed =
        choices.iter().filter_map(|choice| choice.step.step.property()).find(|property| property.is_reversed);
    let advice = match reversed {
        Some(property) if property.closure.is_some() => {
            format!("make them rows with --where 'P{}+={id}'", property.number)
        }
        Some(property) => format!("make them rows with --where P{0}={id}, or ask for count(^P{0})", property.number),
        None => "use `wikimill export`".to_owned(),
    };
    Error::Unanswerable(QueryError::new(format!(
        "{id} has more than {MAX_VALUES} values for these columns, the limit; {advice}"
    )))
}
