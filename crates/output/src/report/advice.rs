//! What the user can paste into the command. Each piece is made for the table and the input at hand.

use wikimill_model::{EntityId, Kind};
use wikimill_query::syntax::{Path, Step, ValuePart, parse_columns};
use wikimill_query::{Ranks, Table};

use crate::report::probes::plan;

/// A condition that keeps the entities which reach a requested class by some way that does not pass `class`.
///
/// `not class …` would also remove an entity that belongs by another P31, or by another superclass of its class.
pub fn without_class(table: &Table, class: EntityId) -> String {
    let has_ranks = table.store().manifest().kinds().contains(Kind::Statements);
    let ranks = if has_ranks && table.request().selection.ranks == Ranks::Usual { ":all" } else { "" };
    let roots = table.rows().closure.classes.iter().take_while(|class| class.parent.is_none());
    let roots = match &Vec::from_iter(roots.map(|root| root.id.to_string()))[..] {
        [only] => format!("={only}"),
        several => format!(" in ({})", several.join(", ")),
    };
    format!("P31[value!={class}]{ranks}.P279[value!={class}]*{roots}")
}

/// Other ways to write a column of amounts. Each is absent if the table's input could not answer it.
pub struct Amounts<'a> {
    table: &'a Table,
    path: &'a Path,
    /// The text up to the quantity, that of its part, and the endings.
    pieces: [&'a str; 3],
}

impl<'a> Amounts<'a> {
    pub fn of(table: &'a Table, path: &'a Path) -> Self {
        let (place, typed) = (path.place.text(), path.typed.text());
        let is_part = |word: &str| ["amount", "lower", "upper"].contains(&&*word.trim().to_lowercase());
        let end = place.rfind('.').filter(|&dot| is_part(&place[dot + 1..])).unwrap_or(place.len());
        Self { table, path, pieces: [&place[..end], &place[end..], typed.strip_prefix(place).unwrap_or_default()] }
    }

    fn if_answered(&self, text: String) -> Option<String> {
        plan(self.table, &parse_columns(&text).ok()?).ok().map(|_| text)
    }

    /// The endings without a fixed type, which other values need not fit.
    fn picks(&self) -> &str {
        self.pieces[2].split("::").next().unwrap_or_default()
    }

    pub fn in_standard_units(&self) -> Option<String> {
        let is_bound = matches!(self.path.part(), Some(ValuePart::Lower | ValuePart::Upper));
        self.if_answered(format!("{}.si{}", self.pieces[0], self.picks())).filter(|_| !is_bound)
    }

    /// Only the amounts that are stated in `unit`.
    pub fn only_in(&self, unit: EntityId) -> Option<String> {
        let Step::Property(property, view) = self.path.last_step() else { return None };
        let [quantity, part, endings] = self.pieces;
        let can_filter = view.qualifier.is_none() && property.filter.is_none();
        self.if_answered(format!("{quantity}[.unit={unit}]{part}{endings}")).filter(|_| can_filter)
    }

    pub fn units(&self) -> Option<String> {
        self.if_answered(format!("{}.unit{}", self.pieces[0], self.picks()))
    }
}
