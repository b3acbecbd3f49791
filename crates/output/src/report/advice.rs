//! What the user can paste into the command. Each piece is made for the table and the input at hand.

use wikimill_model::{EntityId, Kind};
use wikimill_query::syntax::{Check, Condition, Operand, Operator, Path, Step, ValuePart, View, parse_columns};
use wikimill_query::{Ranks, Table};

use crate::report::probes::plan;

/// A condition that keeps the entities which reach a requested class by some way that passes no stray class.
///
/// `not class …` would also remove an entity that belongs by another P31, or by another superclass of its class.
pub struct WithoutClass {
    pub condition: String,
    /// The classes that the request leaves out in this way already. The condition has them too, since two such
    /// conditions would keep an entity that belongs through both stray classes and nothing else.
    pub merged: Vec<EntityId>,
}

pub fn without_class(table: &Table, class: EntityId) -> WithoutClass {
    let selection = &table.request().selection;
    let has_ranks = table.store().manifest().kinds().contains(Kind::Statements);
    let ranks = if has_ranks && selection.ranks == Ranks::Usual { ":all" } else { "" };
    let roots = table.rows().closure.classes.iter().take_while(|class| class.parent.is_none());
    let roots: Vec<EntityId> = roots.map(|root| root.id).collect();

    let conditions = selection.conditions.iter().flat_map(conjuncts);
    let mut merged: Vec<EntityId> = conditions.filter_map(|condition| left_out(condition, &roots)).flatten().collect();
    merged.sort_unstable();
    merged.dedup();
    let strays = merged.iter().copied().filter(|&other| other != class).chain([class]);
    let filter = Vec::from_iter(strays.map(|stray| format!("value!={stray}"))).join(" and ");

    let roots = match &Vec::from_iter(roots.iter().map(|root| root.to_string()))[..] {
        [only] => format!("={only}"),
        several => format!(" in ({})", several.join(", ")),
    };
    WithoutClass { condition: format!("P31[{filter}]{ranks}.P279[{filter}]*{roots}"), merged }
}

/// The conditions that `and` joins.
fn conjuncts(condition: &Condition) -> Vec<&Condition> {
    match condition {
        Condition::All(members) => members.iter().flat_map(conjuncts).collect(),
        other => vec![other],
    }
}

fn id_of(operand: &Operand) -> Option<EntityId> {
    operand.text.parse().ok()
}

/// The stray classes of a condition that [`without_class`] could have given for these roots.
fn left_out(condition: &Condition, roots: &[EntityId]) -> Option<Vec<EntityId>> {
    let Condition::Has(path, Check::Compare(Operator::Equal, operands)) = condition else { return None };
    let [first, second] = &path.steps[..] else { return None };
    let (Step::Property(instance, _), Step::Property(subclass, _)) = (&first.step, &second.step) else { return None };
    let targets: Vec<EntityId> = operands.iter().filter_map(id_of).collect();
    let is_advice = (instance.number, subclass.number) == (31, 279)
        && subclass.closure.as_ref()?.hop_filter == instance.filter
        && roots.iter().all(|root| targets.contains(root));
    if !is_advice {
        return None;
    }
    conjuncts(instance.filter.as_deref()?).into_iter().map(refused_value).collect()
}

/// `Q2` of `value!=Q2`.
fn refused_value(condition: &Condition) -> Option<EntityId> {
    let Condition::Has(path, Check::Compare(Operator::Unequal, operands)) = condition else { return None };
    let is_value = path.steps.len() == 1 && path.steps[0].step == Step::Own(View::default());
    operands.first().and_then(id_of).filter(|_| is_value)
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
