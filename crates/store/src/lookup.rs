//! The questions that a store's indexes answer.

use std::ops::RangeInclusive;

use wikimill_model::EntityId;
use wikimill_model::value::GridCell;
use wikimill_segment::{EntityField, RankScope, TermKind};

/// A set of entities to get from an index. Deprecated statements count only where it says so.
#[derive(Clone, Debug)]
pub enum Lookup {
    /// Those with a statement of the property, "no value" included.
    Property(u32),
    /// Those with a statement of the property, even a deprecated one.
    Statements(u32),
    /// Those with a link to the site of this host.
    Site(String),
    /// Those that have one of these items as a value, or an id that was merged into one. Beyond [`RankScope::Best`],
    /// and except for P31 and P279, it may find too many.
    Items { property: u32, items: Vec<EntityId>, scope: RankScope },
    /// Those with a term in one of these languages.
    Terms(TermKind, Vec<String>),
    /// All those that have one of these texts as a value of the property, and now and then another.
    Texts(u32, Vec<String>),
    /// All those with one of these labels or aliases in any language, and those with a name that folds alike.
    Names(Vec<String>),
    /// All those with an amount or a year in this range, and some others.
    Range(u32, RangeInclusive<f64>),
    /// The same for a number of sitelinks above 0, a revision, or the year of the last edit.
    FieldRange(EntityField, RangeInclusive<f64>),
    /// All those with a coordinate in one of these cells, and now and then another.
    Cells(u32, Vec<GridCell>),
}
