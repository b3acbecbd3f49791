//! Adds paths to the tree of nodes, sharing the steps that are already there.

use wikimill_model::{EntityId, EntityKind, Rank};
use wikimill_store::{Detail, RankScope, StatementsWanted, Store, Wanted};

use super::node::{Choice, Filter, Node, Output, Reading, Sink, want_detail};
use super::test::Test;
use crate::check::Checker;
use crate::error::Result;
use crate::syntax::{
    Check, Condition, Operator, Path, PathStep, Pick, Property, Step, ValuePart, View, bind_to_statements,
};
use crate::{Languages, Ranks};

pub struct Builder<'a> {
    store: &'a Store,
    languages: &'a Languages,
    ranks: Ranks,
    pub checker: Checker<'a>,
    pub nodes: Vec<Node>,
    pub asks_for_now: bool,
}

/// A node's number, and that of one of its choices.
type ChoiceId = (usize, usize);

impl<'a> Builder<'a> {
    pub fn new(store: &'a Store, languages: &'a Languages, ranks: Ranks, width: usize) -> Self {
        let root = Node { is_per_line: vec![false; width], ..Node::default() };
        let checker = Checker::new(store, languages, ranks);
        Self { store, languages, ranks, checker, nodes: vec![root], asks_for_now: false }
    }

    /// Makes `path` fill a column of the first node.
    pub fn add_column(&mut self, column: usize, path: &Path, last: Sink, is_exploded: bool) -> Result<()> {
        self.add_steps(0, column, &path.steps, last, is_exploded)
    }

    fn add_steps(
        &mut self,
        node: usize,
        column: usize,
        steps: &[PathStep],
        last: Sink,
        is_exploded: bool,
    ) -> Result<()> {
        let index = self.choice(node, &steps[0])?;
        let reading = self.reading((node, index), steps, last, is_exploded)?;
        let Node { projection, choices, is_per_line } = &mut self.nodes[node];
        let choice = &mut choices[index];
        let shows_qualifiers = reading.qualifier.is_some() && reading.pick == Pick::All && !reading.sink.is_test();
        if let Wanted::Statements(wanted) = &mut projection.wanted[index]
            && shows_qualifiers
            && choice.scope == RankScope::Best
        {
            (wanted.scope, choice.counts_outranked) = (RankScope::NotDeprecated, true);
        }
        choice.is_exploded |= is_exploded;
        choice.outputs.push(Output { column, reading });
        is_per_line[column] = choice.is_exploded;
        Ok(())
    }

    /// Finds or adds the choice that a step makes.
    fn choice(&mut self, node: usize, step: &PathStep) -> Result<usize> {
        let mut step = step.clone();
        if let Step::Property(_, view) = &mut step.step {
            *view = View::default();
        }
        if let Some(known) = self.nodes[node].choices.iter().position(|choice| choice.step == step) {
            return Ok(known);
        }
        let property = step.step.property().cloned();
        let scope = property.as_ref().map_or(RankScope::Best, |property| scope_of(property, self.ranks));
        let wanted = match &step.step {
            Step::Id | Step::Own(_) => Wanted::Id,
            Step::Term(kind, only) => Wanted::Terms(*kind, self.languages.chain_for(*kind, only.as_deref())),
            Step::Sitelink(site, part) => Wanted::Sitelink(site.host.clone(), *part),
            Step::Property(property, _) => {
                self.asks_for_now |= step.pick == Pick::One;
                Wanted::Statements(StatementsWanted {
                    property: property.number,
                    scope,
                    // Every view of a chosen statement must see the values in the same order.
                    detail: if step.pick == Pick::All { Detail::Literal } else { Detail::Dates },
                    with_periods: matches!(step.pick, Pick::One | Pick::Latest),
                    ..StatementsWanted::default()
                })
            }
        };
        let Node { projection, choices, .. } = &mut self.nodes[node];
        let (index, outputs) = (choices.len(), Vec::new());
        projection.wanted.push(wanted);
        choices.push(Choice { step, scope, filter: None, outputs, is_exploded: false, counts_outranked: false });
        if let Some(Property { number, filter: Some(condition), .. }) = property {
            let condition = bind_to_statements(Condition::clone(&condition))?;
            self.nodes[node].choices[index].filter = Some(self.filter((node, index), number, &condition)?);
        }
        Ok(index)
    }

    fn filter(&mut self, choice: ChoiceId, property: u32, condition: &Condition) -> Result<Filter> {
        let mut each =
            |parts: &[Condition]| parts.iter().map(|part| self.filter(choice, property, part)).collect::<Result<_>>();
        Ok(match condition {
            Condition::All(parts) => Filter::All(each(parts)?),
            Condition::Any(parts) => Filter::Any(each(parts)?),
            Condition::Not(inner) => Filter::Not(self.filter(choice, property, inner)?.into()),
            Condition::Has(path, check) => {
                let test = self.test(path, check, Some(property))?;
                Filter::Has(self.reading(choice, &path.steps, Sink::Test(test), false)?)
            }
        })
    }

    /// The reading of the first of `steps`. Any further steps become a column of the next node.
    fn reading(
        &mut self,
        (node, index): ChoiceId,
        steps: &[PathStep],
        last: Sink,
        is_exploded: bool,
    ) -> Result<Reading> {
        let View { qualifier, part } = steps[0].step.view().unwrap_or_default();
        let wanted = &mut self.nodes[node].projection.wanted[index];
        let mut place = None;
        if let Wanted::Statements(wanted) = wanted {
            wanted.with_ranks |= part == ValuePart::Rank;
            place = qualifier.map(|number| {
                wanted.qualifiers.iter().position(|known| known.0 == number).unwrap_or_else(|| {
                    wanted.qualifiers.push((number, Detail::Literal));
                    wanted.qualifiers.len() - 1
                })
            });
        }
        let needs_values = steps.len() == 1 && !matches!(&last, Sink::Test(test) if !test.compares());
        want_detail(wanted, place, detail_of(part, needs_values));
        if place.is_some() && !last.is_test() {
            // Qualifiers are listed in the order of their statements' main values.
            want_detail(wanted, None, Detail::Units);
        }
        let reading = |sink| Reading { qualifier: place, part, pick: steps[0].pick, sink };
        if steps.len() == 1 {
            return Ok(reading(last));
        }
        let shared = self.nodes[node].choices[index].outputs.iter().find_map(|output| match output.reading {
            Reading { qualifier, part: same, sink: Sink::Next { node, .. }, .. }
                if (qualifier, same) == (place, part) =>
            {
                Some(node)
            }
            _ => None,
        });
        let next = shared.unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        });
        let (column, is_test) = (self.nodes[next].is_per_line.len(), last.is_test());
        self.nodes[next].is_per_line.push(false);
        self.add_steps(next, column, &steps[1..], last, is_exploded)?;
        Ok(reading(Sink::Next { node: next, column, is_test }))
    }

    /// Checks a test against the store. `within` is the property in whose filter it stands.
    pub fn test(&mut self, path: &Path, check: &Check, within: Option<u32>) -> Result<Test> {
        let typing = self.checker.path(&path.as_tested(check), within)?;
        if let Check::Compare(_, operands) = check
            && let Some((operand, id)) = operands.iter().find_map(|operand| {
                Some((operand, operand.text.parse::<EntityId>().ok().filter(|id| id.kind() == EntityKind::Property)?))
            })
            && self.checker.gives_items(path, within)?
        {
            let message = format!("{} holds items; did you mean Q{}?", path.place.text(), id.number());
            return Err(operand.place.error(message).into());
        }
        Test::new(self.store, path, check, typing.value_type)
    }
}

/// A filter that looks at qualifiers or ranks chooses among more than the best statements.
pub fn scope_of(property: &Property, ranks: Ranks) -> RankScope {
    let scope_of_test = |(path, check): (&Path, &Check)| match (path.steps[0].step.view().unwrap_or_default(), check) {
        (View { part: ValuePart::Rank, .. }, Check::Compare(Operator::Equal, operands))
            if operands.iter().any(|rank| rank.text.eq_ignore_ascii_case(Rank::Deprecated.name())) =>
        {
            RankScope::Any
        }
        (view, _) if view.is_of_statement() => RankScope::NotDeprecated,
        _ => RankScope::Best,
    };
    let asked = if property.all_ranks { RankScope::NotDeprecated } else { ranks.scope() };
    property.filter.iter().flat_map(|filter| filter.tests()).map(scope_of_test).fold(asked, Ord::max)
}

/// `needs_values` is false where it only matters that there is a value, or which entity it is.
fn detail_of(part: ValuePart, needs_values: bool) -> Detail {
    match part {
        ValuePart::Si => Detail::Normalised,
        ValuePart::Lower | ValuePart::Upper | ValuePart::Precision => Detail::Full,
        ValuePart::Amount | ValuePart::Unit => Detail::Units,
        ValuePart::Year | ValuePart::Gregorian | ValuePart::Calendar => Detail::Dates,
        ValuePart::Value if needs_values => Detail::Dates,
        _ => Detail::Literal,
    }
}
