//! Paths and conditions, as parsed. Each can hold the other: `P39[value=Q11696]/P580>2000`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use wikimill_model::site::Site;
use wikimill_model::value::When;
use wikimill_store::{EntityField, SitelinkPart, TermKind};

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
    pub cast: Option<Cast>,
}

/// The type that a column is fixed to, whatever its values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Int,
    Float,
    Date,
    Text,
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
    /// What only the wiki's own tables know of the linked article.
    Article(Site, ArticlePart),
    Field(EntityField),
    Property(Property, View),
    /// How many members the path has.
    Count(Box<Path>),
    /// The first step of a path in a filter: something of the statement that is being tested.
    Own(View),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArticlePart {
    PageId,
    Redirects,
}

/// Some statements of a property.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Property {
    pub number: u32,
    /// From `^`: the statements whose value is the entity. Each gives the entity that has it.
    pub is_reversed: bool,
    pub closure: Option<Closure>,
    /// In a closure, it tests the entities that are reached.
    pub filter: Option<Arc<Condition>>,
    /// From `:all`.
    pub all_ranks: bool,
    /// From `:at`.
    pub held_at: Option<When>,
}

/// From `+` or `*`: the step is taken again from wherever it leads. Each time is a *hop*.
#[derive(Clone, Debug, PartialEq)]
pub struct Closure {
    pub includes_start: bool,
    /// A filter before the sign, which each hop's statement must pass.
    pub hop_filter: Option<Arc<Condition>>,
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
    /// In kilometres.
    Distance(Place),
    /// Of the statement.
    Rank,
    StatementId,
}

/// A point on Earth, to about a centimetre.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place([i32; 2]);

impl Place {
    const UNITS_PER_DEGREE: f64 = 1e7;

    pub(super) fn new(latitude: f64, longitude: f64) -> Self {
        Self([latitude, longitude].map(|degrees| (degrees * Self::UNITS_PER_DEGREE).round() as i32))
    }

    /// Latitude and longitude.
    pub fn degrees(self) -> [f64; 2] {
        self.0.map(|units| f64::from(units) / Self::UNITS_PER_DEGREE)
    }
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
    /// It is an instance of one of these classes, or of a subclass.
    Class(Vec<Operand>),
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
        self.qualifier.is_some() || matches!(self.part, ValuePart::Rank | ValuePart::StatementId)
    }
}

impl Property {
    /// Whether it is one step, from an entity to its own statements.
    pub fn is_direct(&self) -> bool {
        !self.is_reversed && self.closure.is_none()
    }

    /// Its own, and that of its hops.
    pub(crate) fn filters(&self) -> impl Iterator<Item = &Condition> {
        self.filter
            .as_deref()
            .into_iter()
            .chain(self.closure.iter().filter_map(|closure| closure.hop_filter.as_deref()))
    }

    /// One hop of a closure.
    pub(crate) fn hop(&self) -> Option<Self> {
        Some(Self { filter: self.closure.as_ref()?.hop_filter.clone(), closure: None, ..self.clone() })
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
                Step::Property(..)
                    | Step::Sitelink(_, SitelinkPart::Badges)
                    | Step::Term(TermKind::Alias, _)
                    | Step::Article(_, ArticlePart::Redirects)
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

    /// What it counts, if it is only a count.
    pub fn counted(&self) -> Option<&Self> {
        if let Some(Step::Count(counted)) = self.only_step() { Some(counted) } else { None }
    }

    /// For a path in a filter, what it takes from the statement that is being tested.
    pub(crate) fn view_of_statement(&self) -> View {
        self.counted().unwrap_or(self).steps[0].step.view().unwrap_or_default()
    }

    /// Its steps, and those of the paths in its filters and counts.
    pub fn all_steps(&self) -> Vec<&PathStep> {
        let mut all = Vec::new();
        for step in &self.steps {
            all.push(step);
            match &step.step {
                Step::Count(counted) => all.extend(counted.all_steps()),
                Step::Property(property, _) => {
                    all.extend(property.filters().flat_map(Condition::tests).flat_map(|(path, _)| path.all_steps()));
                }
                _ => {}
            }
        }
        all
    }

    /// The same path to another part of its values, of that part's own type.
    pub fn with_part(&self, part: ValuePart) -> Self {
        let mut path = Self { cast: None, ..self.clone() };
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
            Self::Class(classes) => {
                write!(formatter, " {}", Vec::from_iter(classes.iter().map(|class| &*class.text)).join(","))
            }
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
