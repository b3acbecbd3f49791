//! The nodes of a plan. `P17.label` has two: one reads P17 of the rows, and the next reads the labels of its values.

use wikimill_store::{Detail, Projection, RankScope, Wanted};

use super::test::Test;
use crate::syntax::{PathStep, Pick, ValuePart};

/// What is read of some entities, and the columns that it gives for them.
#[derive(Default)]
pub struct Node {
    /// It wants one thing for each choice.
    pub projection: Projection,
    pub choices: Vec<Choice>,
    /// For each column, whether it has a cell for each *line*, a row of the exploded table, and not for each entity.
    pub is_per_line: Vec<bool>,
}

/// The statements that one step keeps of each entity. Terms and links count as statements with only a value.
pub struct Choice {
    /// With the default view, since all views of the same statements share a choice.
    pub step: PathStep,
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
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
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

/// Makes sure that the main value, or a wanted qualifier, is read in at least this detail.
pub fn want_detail(wanted: &mut Wanted, qualifier: Option<usize>, detail: Detail) {
    if let Wanted::Statements(wanted) = wanted {
        let level = qualifier.map_or(&mut wanted.detail, |index| &mut wanted.qualifiers[index].1);
        *level = detail.max(*level);
    }
}
