//! Paths and conditions, as parsed. Each can hold the other: `P39[value=Q11696]/P580>2000`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use wikimill_model::site::Site;
use wikimill_store::{SitelinkPart, TermKind};

use crate::error::Fragment;

/// The way from an entity to the members of one cell. Two paths are equal if they mean the same, however they were typed.
#[derive(Clone, Debug)]
pub struct Path {
    /// All but the last give entities.
    pub steps: Vec<PathStep>,
    /// The text without the endings at its end: `P6.label` of `P6.label:one`.
    pub place: Fragment,
    /// The whole text.
    pub typed: Fragment,
}

#[derive(Clone, Debug)]
pub struct PathStep {
    pub step: Step,
    pub pick: Pick,
    pub place: Fragment,
}

/// How many values a step keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    All,
    /// The one that holds now.
    One,
    /// The most recent, even if it has ended.
    Latest,
    /// The first in value order.
    First,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Id,
    /// Without a language, by the request's chain.
    Term(TermKind, Option<String>),
    Sitelink(Site, SitelinkPart),
    Property(Property, View),
    /// The first step of a path in a filter: something of the statement that is being tested.
    Own(View),
}

/// Some statements of a property.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub number: u32,
    pub filter: Option<Arc<Condition>>,
    /// From `:all`.
    pub all_ranks: bool,
}

/// What is shown of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// Absent for the main value.
    pub qualifier: Option<u32>,
    pub part: ValuePart,
}

/// What is shown of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ValuePart {
    #[default]
    Value,
    /// As [`Self::Value`], where a date does not need its precision. A truthy dump can answer it.
    Simple,
    Raw,
    Amount,
    Unit,
    Si,
    Lower,
    Upper,
    Year,
    Gregorian,
    Precision,
    Calendar,
    Latitude,
    Longitude,
    Globe,
    Language,
    /// Of the statement.
    Rank,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Some member of the path passes the check.
    Has(Path, Check),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    /// There is a value, even an unknown one.
    Present,
    Unknown,
    NoValue,
    /// Only [`Operator::Equal`] has several operands, of which any may match.
    Compare(Operator, Vec<Operand>),
}

#[derive(Clone, Debug)]
pub struct Operand {
    /// Without quotes and escapes.
    pub text: String,
    pub place: Fragment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.steps == other.steps
    }
}

impl PartialEq for PathStep {
    fn eq(&self, other: &Self) -> bool {
        (&self.step, self.pick) == (&other.step, other.pick)
    }
}

impl PartialEq for Operand {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl ValuePart {
    /// Whether only a value node, and so only a full dump, has it.
    pub(crate) fn is_in_node(self) -> bool {
        matches!(self, Self::Unit | Self::Si | Self::Lower | Self::Upper | Self::Precision | Self::Calendar)
    }
}

impl View {
    /// Whether it shows something that the statement has besides its main value.
    pub(crate) fn is_of_statement(self) -> bool {
        self.qualifier.is_some() || self.part == ValuePart::Rank
    }
}

impl Step {
    pub fn view(&self) -> Option<View> {
        if let Self::Property(_, view) | Self::Own(view) = self { Some(*view) } else { None }
    }

    pub(super) fn view_mut(&mut self) -> Option<&mut View> {
        if let Self::Property(_, view) | Self::Own(view) = self { Some(view) } else { None }
    }

    pub fn property(&self) -> Option<&Property> {
        if let Self::Property(property, _) = self { Some(property) } else { None }
    }

    pub(super) fn gives_entities(&self) -> bool {
        match self.view() {
            Some(view) => {
                matches!(view.part, ValuePart::Value | ValuePart::Unit | ValuePart::Calendar | ValuePart::Globe)
            }
            None => matches!(self, Self::Sitelink(_, SitelinkPart::Badges)),
        }
    }
}

impl PathStep {
    /// Whether it can lead from one entity to several members.
    pub(crate) fn gives_several(&self) -> bool {
        self.pick == Pick::All
            && matches!(
                self.step,
                Step::Property(..) | Step::Sitelink(_, SitelinkPart::Badges) | Step::Term(TermKind::Alias, _)
            )
    }
}

impl Path {
    /// Whether a cell can have several members.
    pub fn is_list(&self) -> bool {
        self.steps.iter().any(PathStep::gives_several)
    }

    /// Its step, if it has only one.
    pub fn only_step(&self) -> Option<&Step> {
        if let [only] = &self.steps[..] { Some(&only.step) } else { None }
    }

    pub fn last_step(&self) -> &Step {
        &self.steps.last().expect("a path has a step").step
    }

    /// What it shows of its values, if it ends in a property.
    pub fn part(&self) -> Option<ValuePart> {
        self.last_step().view().map(|view| view.part)
    }

    /// The same path to another part of its values.
    pub fn with_part(&self, part: ValuePart) -> Self {
        let mut path = self.clone();
        path.steps.last_mut().and_then(|last| last.step.view_mut()).into_iter().for_each(|view| view.part = part);
        path
    }

    /// The same path without `:one`, `:latest` or `:first`.
    pub fn with_all_values(&self) -> Self {
        let mut path = self.clone();
        path.steps.iter_mut().for_each(|step| step.pick = Pick::All);
        path
    }
}

impl Condition {
    /// Every [`Self::Has`] in it, apart from those in filters.
    pub fn tests(&self) -> Vec<(&Path, &Check)> {
        match self {
            Self::Has(path, check) => vec![(path, check)],
            Self::Not(inner) => inner.tests(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::tests).collect(),
        }
    }
}

/// As it follows a path, with a long list cut short.
impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Present => Ok(()),
            Self::Unknown => formatter.write_str(" is unknown"),
            Self::NoValue => formatter.write_str(" is none"),
            Self::Compare(operator, operands) => match &operands[..] {
                [only] => {
                    write!(formatter, "{}{}", ["=", "!=", "<", "<=", ">", ">="][*operator as usize], only.place.text())
                }
                several => write!(formatter, " in ({} values)", several.len()),
            },
        }
    }
}

impl Operator {
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    pub(crate) fn is_range(self) -> bool {
        !matches!(self, Self::Equal | Self::Unequal)
    }
}
