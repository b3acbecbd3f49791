//! Adds paths to the tree of nodes, sharing the steps that are already there.

use wikimill_model::{EntityId, EntityKind, Rank};
use wikimill_store::{Detail, EntityField, Holders, RankScope, StatementsWanted, Store, Wanted};

use super::class::class_as_path;
use super::node::{Filter, Hops, Node, Origin, Output, Reading, ReverseCount, Sink, want_detail};
use super::test::Test;
use crate::check::Checker;
use crate::error::Result;
use crate::select::check_class;
use crate::syntax::{
    Check, Condition, Operator, Path, PathStep, Pick, Property, Step, ValuePart, View, bind_to_statements, class_id,
};
use crate::{Context, Ranks, Type};

/// Their values are held in memory.
const MAX_UNINDEXED_ENTITIES: u64 = 4_000_000;

pub struct Builder<'a> {
    store: &'a Store,
    context: Context<'a>,
    pub checker: Checker<'a>,
    pub nodes: Vec<Node>,
    pub asks_for_now: bool,
}

/// A node's number, and that of one of its choices.
type ChoiceId = (usize, usize);

impl<'a> Builder<'a> {
    pub fn new(store: &'a Store, context: Context<'a>, width: usize) -> Self {
        let root = Node { is_per_line: vec![false; width], ..Node::default() };
        let checker = Checker::new(store, context);
        Self { store, context, checker, nodes: vec![root], asks_for_now: false }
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
        if last.is_test() && self.is_countable(&steps[0]) {
            // Millions may point at an entity, so those that pass are counted and not listed.
            let origin = Origin::ReverseCount(self.reverse_count(steps, last)?);
            // No other column has this step, so none shares the choice.
            let own = PathStep { step: Step::Own(View::default()), ..steps[0].clone() };
            let index = self.nodes[node].add_choice(own, RankScope::Best, Wanted::Id, origin);
            let reading =
                Reading { qualifier: None, part: ValuePart::Value, pick: Pick::All, sink: Sink::Test(Test::Statement) };
            self.nodes[node].choices[index].outputs.push(Output { column, reading });
            return Ok(());
        }
        let index = self.choice(node, &steps[0])?;
        let reading = self.reading((node, index), steps, last, is_exploded)?;
        let node = &mut self.nodes[node];
        let shows_qualifiers = reading.qualifier.is_some() && reading.pick == Pick::All && !reading.sink.is_test();
        if shows_qualifiers
            && node.choices[index].scope == RankScope::Best
            && let Some(wanted) = node.statements_mut(index)
        {
            (wanted.scope, node.choices[index].counts_outranked) = (RankScope::NotDeprecated, true);
        }
        let choice = &mut node.choices[index];
        choice.is_exploded |= is_exploded;
        choice.outputs.push(Output { column, reading });
        node.is_per_line[column] = choice.is_exploded;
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
        let scope = property.as_ref().map_or(RankScope::Best, |property| scope_of(property, self.context.ranks));
        let (wanted, origin) = self.origin(node, &step, scope)?;
        let index = self.nodes[node].add_choice(step, scope, wanted, origin);
        property.iter().try_for_each(|property| self.add_filter((node, index), property)).map(|()| index)
    }

    fn add_filter(&mut self, (node, index): ChoiceId, property: &Property) -> Result<()> {
        if let Some(condition) = &property.filter {
            let condition = bind_to_statements(Condition::clone(condition))?;
            self.nodes[node].choices[index].filter = Some(self.filter((node, index), property, &condition)?);
        }
        Ok(())
    }

    /// What a step wants of the node's own read, and where else its statements may come from.
    fn origin(&mut self, node: usize, step: &PathStep, scope: RankScope) -> Result<(Wanted, Origin)> {
        let wanted = match &step.step {
            Step::Id | Step::Own(_) => Wanted::Id,
            Step::Term(kind, only) => Wanted::Terms(*kind, self.context.languages.chain_for(*kind, only.as_deref())),
            Step::Sitelink(site, part) => Wanted::Sitelink(site.host.clone(), *part),
            Step::Field(field) => Wanted::Field(*field),
            Step::Article(..) => {
                let wikis = self.context.wikis.expect("the path was checked");
                return Ok((Wanted::Id, Origin::Article(wikis.clone().into())));
            }
            Step::Count(counted) => return Ok((Wanted::Id, self.count(counted)?)),
            Step::Property(property @ Property { closure: Some(closure), .. }, _) => {
                // What holds now is chosen at each hop, and the first of all that are reached at the end.
                let pick = if step.pick == Pick::First { Pick::All } else { step.pick };
                let hop = property.hop().map(|hop| PathStep {
                    step: Step::Property(hop, View::default()),
                    pick,
                    place: step.place.clone(),
                });
                let first = self.node_for(hop.as_slice(), self.nodes[node].follows_step)?;
                let hops = Hops {
                    first,
                    onward: self.node_for(hop.as_slice(), true)?,
                    includes_start: closure.includes_start,
                };
                return Ok((Wanted::Id, Origin::Closure(hops)));
            }
            Step::Property(property, _) => {
                self.asks_for_now |= step.pick == Pick::One;
                let wanted = StatementsWanted {
                    property: property.number,
                    scope,
                    // Every view of a chosen statement must see the values in the same order.
                    detail: if step.pick == Pick::All { Detail::Literal } else { Detail::Dates },
                    with_periods: matches!(step.pick, Pick::One | Pick::Latest) || property.held_at.is_some(),
                    ..StatementsWanted::default()
                };
                if property.is_reversed {
                    return Ok((Wanted::Id, Origin::Reverse(self.holders(wanted, step)?)));
                }
                Wanted::Statements(wanted)
            }
        };
        Ok((wanted, Origin::Read))
    }

    /// Adds a node whose only column shows `steps`.
    fn node_for(&mut self, steps: &[PathStep], follows_step: bool) -> Result<usize> {
        self.nodes.push(Node { is_per_line: vec![false], follows_step, ..Node::default() });
        let node = self.nodes.len() - 1;
        self.add_steps(node, 0, steps, Sink::Show, false).map(|()| node)
    }

    fn count(&mut self, counted: &Path) -> Result<Origin> {
        match self.is_countable(&counted.steps[0]) {
            true => self.reverse_count(&counted.steps, Sink::Show).map(Origin::ReverseCount),
            false => self.node_for(&counted.steps, false).map(Origin::Count),
        }
    }

    /// Whether it is a reverse step that asks nothing of the statements, so that the index alone gives its entities.
    fn is_countable(&self, step: &PathStep) -> bool {
        let Step::Property(property @ Property { is_reversed: true, closure: None, .. }, view) = &step.step else {
            return false;
        };
        *view == View::default() && step.pick == Pick::All && scope_of(property, self.context.ranks) == RankScope::Best
    }

    /// Counts what `steps` give to `last`. The first of them must be [countable](Self::is_countable).
    fn reverse_count(&mut self, steps: &[PathStep], last: Sink) -> Result<ReverseCount> {
        let (property, first) = (steps[0].step.property().expect("it is a reverse step"), self.nodes.len());
        let holders = self.holders(StatementsWanted { property: property.number, ..Default::default() }, &steps[0])?;
        let omits_zero = last.is_test();
        if steps.len() > 1 || property.filter.is_some() || !matches!(last, Sink::Show | Sink::Test(Test::Present)) {
            self.nodes.push(Node { is_per_line: vec![false], ..Node::default() });
            let from_holder = [&[PathStep { step: Step::Id, ..steps[0].clone() }], &steps[1..]].concat();
            self.add_steps(first, 0, &from_holder, last, false)?;
            self.add_filter((first, 0), property)?;
        }
        Ok(ReverseCount { holders, nodes: first..self.nodes.len(), omits_zero })
    }

    fn holders(&self, wanted: StatementsWanted, step: &PathStep) -> Result<Holders> {
        let holders = Holders::new(self.store, wanted)?;
        if holders.unindexed_entities(self.store)? <= MAX_UNINDEXED_ENTITIES {
            return Ok(holders);
        }
        let advice = match holders.wanted.scope {
            RankScope::Any => "deprecated statements have no index, so test them forwards in --where",
            _ => "add the index with `wikimill index STORE`",
        };
        Err(step.place.unanswerable(format!(
            "without an index, a reverse step reads at most {MAX_UNINDEXED_ENTITIES} entities; {advice}"
        )))
    }

    fn filter(&mut self, choice: ChoiceId, property: &Property, condition: &Condition) -> Result<Filter> {
        let mut each =
            |parts: &[Condition]| parts.iter().map(|part| self.filter(choice, property, part)).collect::<Result<_>>();
        Ok(match condition {
            Condition::All(parts) => Filter::All(each(parts)?),
            Condition::Any(parts) => Filter::Any(each(parts)?),
            Condition::Not(inner) => Filter::Not(self.filter(choice, property, inner)?.into()),
            Condition::Has(path, check) => {
                let (path, test) = self.test(path, check, Some(property))?;
                match path.counted().map(|counted| &counted.steps[..]) {
                    Some([own, rest @ ..]) if !rest.is_empty() && own.step == Step::Own(View::default()) => {
                        let count = Step::Count(Path { steps: rest.to_vec(), ..path.clone() }.into());
                        let steps = [own.clone(), PathStep { step: count, ..path.steps[0].clone() }];
                        Filter::Has(self.reading(choice, &steps, Sink::Test(test), false)?)
                    }
                    Some(steps) => Filter::Count(self.reading(choice, steps, Sink::Show, false)?, test),
                    None => Filter::Has(self.reading(choice, &path.steps, Sink::Test(test), false)?),
                }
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
        let View { qualifier, part } = match &steps[0].step {
            // A time is shown as the dump spells it, and not cut to a day.
            Step::Field(EntityField::Modified) => View { qualifier: None, part: ValuePart::Raw },
            step => step.view().unwrap_or_default(),
        };
        let mut place = None;
        if let Some(wanted) = self.nodes[node].statements_mut(index) {
            wanted.with_ranks |= part == ValuePart::Rank;
            wanted.with_ids |= part == ValuePart::StatementId;
            place = qualifier.map(|number| {
                wanted.qualifiers.iter().position(|known| known.0 == number).unwrap_or_else(|| {
                    wanted.qualifiers.push((number, Detail::Literal));
                    wanted.qualifiers.len() - 1
                })
            });
            let needs_values = steps.len() == 1 && !matches!(&last, Sink::Test(test) if !test.compares());
            want_detail(wanted, place, detail_of(part, needs_values));
            if place.is_some() && !last.is_test() {
                // Qualifiers are listed in the order of their statements' main values.
                want_detail(wanted, None, Detail::Units);
            }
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
            self.nodes.push(Node { follows_step: true, ..Node::default() });
            self.nodes.len() - 1
        });
        let (column, is_test) = (self.nodes[next].is_per_line.len(), last.is_test());
        self.nodes[next].is_per_line.push(false);
        self.add_steps(next, column, &steps[1..], last, is_exploded)?;
        Ok(reading(Sink::Next { node: next, column, is_test }))
    }

    /// Checks a test against the store, and gives it with the path to evaluate. `within` is the property in whose
    /// filter it stands.
    pub fn test(&mut self, path: &Path, check: &Check, within: Option<&Property>) -> Result<(Path, Test)> {
        let classes = if let Check::Class(classes) = check { &classes[..] } else { &[] };
        let (path, check) = class_as_path(self.store, self.context.ranks, path, check);
        let typing = self.checker.path(&path.as_tested(&check), within)?;
        if let (
            Some(_),
            [own, PathStep { step: Step::Property(Property { number: number @ (580 | 582 | 585), .. }, _), .. }, ..],
        ) = (within, &path.steps[..])
            && own.place.text().is_empty()
        {
            self.checker
                .note(format!("P{number} in a filter is read from the value; for the qualifier, write /P{number}"));
        }
        for class in classes {
            check_class(&[self.store], class_id(&class.place)?, &class.place)?;
        }
        if typing.value_type == Type::Decimal && matches!(check, Check::Compare(..)) {
            self.checker.note_mixed_units(&path, within)?;
        }
        if let Check::Compare(_, operands) = &check
            && let Some((operand, id)) = operands.iter().find_map(|operand| {
                Some((operand, operand.text.parse::<EntityId>().ok().filter(|id| id.kind() == EntityKind::Property)?))
            })
            && self.checker.gives_items(&path, within)?
        {
            let message = format!("{} holds items; did you mean Q{}?", path.place.text(), id.number());
            return Err(operand.place.error(message).into());
        }
        Test::new(self.store, &path, &check, typing.value_type).map(|test| (path, test))
    }
}

/// A filter that looks at qualifiers or ranks chooses among more than the best statements.
pub fn scope_of(property: &Property, ranks: Ranks) -> RankScope {
    let scope_of_test = |(path, check): (&Path, &Check)| match (path.view_of_statement(), check) {
        (View { part: ValuePart::Rank, .. }, Check::Compare(Operator::Equal, operands))
            if operands.iter().any(|rank| rank.text.eq_ignore_ascii_case(Rank::Deprecated.name())) =>
        {
            RankScope::Any
        }
        (view, _) if view.is_of_statement() => RankScope::NotDeprecated,
        _ => RankScope::Best,
    };
    let asked = if property.all_ranks || property.held_at.is_some() { RankScope::NotDeprecated } else { ranks.scope() };
    property.filters().flat_map(Condition::tests).map(scope_of_test).fold(asked, Ord::max)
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
