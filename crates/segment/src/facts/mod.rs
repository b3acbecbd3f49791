//! Batch reads: the terms, links or statements of many entities at once, decoded into columns.

mod decode;
mod detail;
mod fields;
mod pages;
mod read;

use std::sync::OnceLock;

pub use decode::{Decoder, Snak};
pub(crate) use decode::{IdFilter, SnakRole, denied};
pub use detail::Detail;
pub(crate) use read::Part;
use roaring::RoaringBitmap;
use wikimill_model::value::{DataValue, Date, Quantity};
use wikimill_model::{Arena, EntityId, Lists, Rank, Span};

use crate::TermKind;

/// The most values that one read holds. Wikidata's largest entity has under 10,000 statements.
pub const MAX_VALUES: usize = 200_000;
pub(crate) const MAX_TEXT_BYTES: usize = 32 << 20;

/// The language of terms that hold in all languages.
pub const ALL_LANGUAGES: &str = "mul";

/// One thing to read of each entity.
#[derive(Clone, Debug)]
pub enum Wanted {
    Id,
    /// The terms in the first of these languages that has any. Aliases in `mul` always come too, if it is listed.
    Terms(TermKind, Vec<String>),
    /// The link to the site with this host.
    Sitelink(String, SitelinkPart),
    Statements(StatementsWanted),
    Field(EntityField),
}

/// Something of the entity itself, which has at most one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntityField {
    /// How many it has.
    Sitelinks,
    Type,
    /// Of a property.
    Datatype,
    Revision,
    /// The time of its last edit.
    Modified,
}

impl EntityField {
    pub const ALL: [Self; 5] = [Self::Sitelinks, Self::Type, Self::Datatype, Self::Revision, Self::Modified];

    pub fn name(self) -> &'static str {
        ["sitelinks", "type", "datatype", "revision", "modified"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SitelinkPart {
    Url,
    Title,
    Badges,
}

/// The statements of one property, and how much of each. The less is wanted, the less is read.
#[derive(Clone, Debug, Default)]
pub struct StatementsWanted {
    pub property: u32,
    pub scope: RankScope,
    pub detail: Detail,
    /// The qualifiers to read, each with its own detail.
    pub qualifiers: Vec<(u32, Detail)>,
    pub with_ranks: bool,
    pub with_periods: bool,
    /// The columns have these only for rows with a dated statement.
    pub with_ids: bool,
}

impl StatementsWanted {
    pub fn needs_standings(&self) -> bool {
        self.with_ranks || self.scope != RankScope::Best
    }

    /// Whether it asks for more than the best values.
    pub fn needs_statements(&self) -> bool {
        self.needs_standings() || self.with_periods || self.with_ids || !self.qualifiers.is_empty()
    }
}

/// Which statements count. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RankScope {
    #[default]
    Best,
    NotDeprecated,
    Any,
}

impl RankScope {
    #[inline]
    pub(crate) fn includes(self, standing: Standing) -> bool {
        match self {
            Self::Best => standing.is_best,
            Self::NotDeprecated => standing.rank != Rank::Deprecated,
            Self::Any => true,
        }
    }
}

/// All that is read of the same entities. Threads can share it.
#[derive(Debug, Default)]
pub struct Projection {
    pub wanted: Vec<Wanted>,
    /// The entities that have one of the wanted properties. The claims of the others need no decompressing.
    claimants: OnceLock<RoaringBitmap>,
}

impl From<Vec<Wanted>> for Projection {
    fn from(wanted: Vec<Wanted>) -> Self {
        Self { wanted, claimants: OnceLock::new() }
    }
}

/// Whether what a read decompresses is worth keeping for the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Each entity is read once, as the rows of a table are.
    Sequential,
    /// Later reads will ask for entities nearby, as steps to countries or classes do.
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub rank: Rank,
    /// No statement of the same entity and property outranks it, and it is not deprecated.
    pub is_best: bool,
}

/// When, and for what, a statement holds. A coarse date counts from its first day, and of several dates the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    /// P580
    pub start: Option<Date>,
    /// P582
    pub end: Option<Date>,
    /// It has a P582, even if the date is unknown.
    pub has_end: bool,
    /// P585
    pub point: Option<Date>,
    /// It applies only to a part of its subject: it has a P518, P1001 or P3005.
    pub is_partial: bool,
}

const START_TIME: u32 = 580;
const END_TIME: u32 = 582;
const POINT_IN_TIME: u32 = 585;

impl Period {
    pub(crate) const DATES: [u32; 3] = [START_TIME, END_TIME, POINT_IN_TIME];

    /// The three dates, then "applies to part", "applies to jurisdiction" and "valid in place".
    pub(crate) const QUALIFIERS: [u32; 6] = [START_TIME, END_TIME, POINT_IN_TIME, 518, 1001, 3005];

    /// Takes note of a value of one of [`Self::QUALIFIERS`].
    pub(crate) fn add(&mut self, qualifier: u32, value: DataValue<&str>) {
        let date = match qualifier {
            _ if value == DataValue::NoValue => return,
            START_TIME => &mut self.start,
            END_TIME => &mut self.end,
            POINT_IN_TIME => &mut self.point,
            _ => return self.is_partial = true,
        };
        if let DataValue::Time(time) = value {
            *date = (*date).max(Some(time.instant().first_day()));
        }
        self.has_end |= qualifier == END_TIME;
    }
}

/// What one [`Wanted`] gave for a batch of entities. A *row* is an entity's index in the batch.
///
/// Values come in no promised order, and merged ids among them are replaced by their targets.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub text: Arena,
    /// A list for each row. For statements these are the main values, and a statement is known by its value's index.
    pub values: Lists<DataValue<Span>>,
    /// For each statement, if ranks or more than the best statements were wanted.
    pub standings: Vec<Standing>,
    /// For each statement, if wanted.
    pub periods: Vec<Period>,
    /// For each statement, if wanted. A best value without a statement has an empty one.
    pub statement_ids: Vec<Span>,
    /// For each wanted qualifier, a list for each statement.
    pub qualifiers: Vec<Lists<DataValue<Span>>>,
    /// For each row of terms, how many of the languages were tried.
    pub languages_tried: Vec<u32>,
    /// The merged ids that were replaced, with their rows.
    pub merged_ids: Vec<(u32, EntityId)>,
    /// The rows that have only best values, as from a truthy dump, though more was wanted.
    pub without_statements: Vec<u32>,
}

impl Facts {
    #[inline]
    pub fn value(&self, value: DataValue<Span>) -> DataValue<&str> {
        value.map(|span| self.text.get(span))
    }

    /// Leaves so many rows without values. The allocations are kept.
    pub fn clear(&mut self, rows: usize) {
        self.text.clear();
        self.values.reset(rows);
        self.standings.clear();
        self.periods.clear();
        self.statement_ids.clear();
        self.merged_ids.clear();
        self.without_statements.clear();
        self.languages_tried.clear();
        self.qualifiers.iter_mut().for_each(|lists| lists.reset(0));
    }

    /// Adds a value to the list that is being filled.
    #[inline]
    pub fn push_number(&mut self, number: u64) {
        self.values.members.push(self::number(number, &mut self.text));
    }

    fn reset(&mut self, wanted: &Wanted, rows: usize) {
        self.clear(rows);
        match wanted {
            Wanted::Terms(_, languages) => self.languages_tried.resize(rows, languages.len() as u32),
            Wanted::Statements(wanted) => self.qualifiers.resize_with(wanted.qualifiers.len(), Lists::default),
            Wanted::Id | Wanted::Sitelink(..) | Wanted::Field(_) => {}
        }
    }

    pub(crate) fn is_too_much(&self) -> bool {
        is_too_much(std::slice::from_ref(self))
    }

    fn value_count(&self) -> usize {
        self.values.members.len() + self.qualifiers.iter().map(|lists| lists.members.len()).sum::<usize>()
    }
}

#[inline]
fn number(number: u64, text: &mut Arena) -> DataValue<Span> {
    let amount = text.write(|out| out.extend(["+", itoa::Buffer::new().format(number)]));
    DataValue::Quantity(Quantity { amount, ..Quantity::default() })
}

/// Whether a read has passed what it may hold.
fn is_too_much(facts: &[Facts]) -> bool {
    facts.iter().map(Facts::value_count).sum::<usize>() > MAX_VALUES
        || facts.iter().map(|facts| facts.text.bytes()).sum::<usize>() > MAX_TEXT_BYTES
}
