//! The nodes of a plan. `P17.label` has two: one reads P17 of the rows, and the next reads the labels of its values.

use std::ops::Range;

use wikimill_store::{Detail, Holders, Projection, RankScope, StatementsWanted, Wanted};
use wikimill_usage::Snapshot;

use super::test::Test;
use crate::syntax::{PathStep, Pick, Step, ValuePart};

/// What is read of some entities, and the columns that it gives for them.
#[derive(Default)]
pub struct Node {
    /// It wants one thing for each choice.
    pub projection: Projection,
    pub choices: Vec<Choice>,
    /// For each column, whether it has a cell for each *line*, a row of the exploded table, and not for each entity.
    pub is_per_line: Vec<bool>,
    /// Its entities are values of others, so that the store may lack them.
    pub follows_step: bool,
}

/// Where the statements of a choice come from. For all but the first, the node's projection only wants ids.
pub enum Origin {
    Read,
    Reverse(Holders),
    ReverseCount(ReverseCount),
    /// How many members there are in the only column of a node, for the same entities.
    Count(usize),
    Closure(Hops),
    Article(Box<Snapshot>),
}

/// The number of members of a path that starts with a reverse step. Its entities are taken some at a time, so there is
/// no limit to them.
pub struct ReverseCount {
    pub holders: Holders,
    /// The first has the rest of the path as its only column, and the others serve it. Without any, each holder counts once.
    pub nodes: Range<usize>,
    /// For a test, which asks only whether there is a value.
    pub omits_zero: bool,
}

/// The nodes whose only column is a hop of a closure.
#[derive(Clone, Copy)]
pub struct Hops {
    /// For the entities that it starts from, which are seldom met again.
    pub first: usize,
    /// For those that it reaches, whose cells are kept from batch to batch.
    pub onward: usize,
    pub includes_start: bool,
}

/// The statements that one step keeps of each entity. Terms and links count as statements with only a value.
pub struct Choice {
    /// With the default view, since all views of the same statements share a choice.
    pub step: PathStep,
    pub origin: Origin,
    pub scope: RankScope,
    pub filter: Option<Filter>,
    pub outputs: Vec<Output>,
    /// The first output is on the exploded path.
    pub is_exploded: bool,
    /// Outranked statements are read too, so that the summary can count them.
    pub counts_outranked: bool,
}

pub struct Output {
    pub column: usize,
    pub reading: Reading,
}

/// What is taken from some statements, and where it goes.
pub struct Reading {
    /// An index among the wanted qualifiers. Absent for the main value.
    pub qualifier: Option<usize>,
    pub part: ValuePart,
    pub pick: Pick,
    pub sink: Sink,
}

pub enum Sink {
    /// The values are the members of the cell.
    Show,
    /// The cell gets one member if any value passes.
    Test(Test),
    /// The values are entities, whose cells in a column of another node are joined.
    Next { node: usize, column: usize, is_test: bool },
}

/// A condition on one statement.
pub enum Filter {
    Has(Reading),
    /// The number of members that the reading shows passes the test.
    Count(Reading, Test),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Choice {
    /// Whether an entity has no value for it if the store lacks that entity. A closure's hops tell that themselves.
    pub fn shows_absence(&self) -> bool {
        matches!(self.origin, Origin::Read | Origin::Count(_) | Origin::Article(_)) && self.step.step != Step::Id
    }

    pub fn is_closure(&self) -> bool {
        matches!(self.origin, Origin::Closure(_))
    }
}

impl Reading {
    pub fn shows_whole_values(&self) -> bool {
        self.part == ValuePart::Value && matches!(self.sink, Sink::Show)
    }
}

impl Sink {
    pub fn is_test(&self) -> bool {
        matches!(self, Self::Test(_) | Self::Next { is_test: true, .. })
    }
}

impl Node {
    /// Returns its number.
    pub fn add_choice(&mut self, step: PathStep, scope: RankScope, wanted: Wanted, origin: Origin) -> usize {
        self.projection.wanted.push(wanted);
        self.choices.push(Choice {
            step,
            origin,
            scope,
            filter: None,
            outputs: Vec::new(),
            is_exploded: false,
            counts_outranked: false,
        });
        self.choices.len() - 1
    }

    /// What a choice reads of statements, forwards or backwards.
    pub fn statements_mut(&mut self, choice: usize) -> Option<&mut StatementsWanted> {
        match (&mut self.choices[choice].origin, &mut self.projection.wanted[choice]) {
            (Origin::Reverse(Holders { wanted, .. }), _) | (_, Wanted::Statements(wanted)) => Some(wanted),
            _ => None,
        }
    }
}

/// Makes sure that the main value, or a wanted qualifier, is read in at least this detail.
pub fn want_detail(wanted: &mut StatementsWanted, qualifier: Option<usize>, detail: Detail) {
    let level = qualifier.map_or(&mut wanted.detail, |index| &mut wanted.qualifiers[index].1);
    *level = detail.max(*level);
}
