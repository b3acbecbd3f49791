//! Which columns follow an exploded column, and show on each row only what belongs to that row's statement.

use crate::syntax::{Path, PathStep, Pick, Step};

/// Gives `path` the filters, dates and ranks of `exploded`, as far as it takes the same steps and has no filter of its own.
/// Beside an exploded `P39[value=Q11696]`, the column `P39/P580` is then the start of that row's term.
pub fn align_with_exploded(path: &mut Path, exploded: &Path) {
    for (own, leader) in path.steps.iter_mut().zip(&exploded.steps) {
        if let (Step::Property(property, _), Step::Property(leading, _)) = (&mut own.step, &leader.step)
            && (property.number, property.is_reversed, own.pick) == (leading.number, leading.is_reversed, leader.pick)
            && property.closure == leading.closure
            && (property.held_at.is_none() || property.held_at == leading.held_at)
            && (property.filter.is_none() || property.filter == leading.filter)
        {
            *property = leading.clone();
        }
        if own != leader {
            return;
        }
    }
}

/// Whether a cell of `path` can have several members in a table where `exploded` has one.
pub fn is_list(path: &Path, exploded: &Path) -> bool {
    let shared = path.steps.iter().zip(&exploded.steps).take_while(|(own, leader)| own == leader).count();
    let rest = match (&path.steps[shared..], exploded.steps.get(shared)) {
        ([PathStep { step: Step::Property(property, view), pick: Pick::All, .. }, after @ ..], Some(leader))
            if leader.pick == Pick::All && leader.step.property() == Some(property) =>
        {
            // A statement has one main value, but may have several of another qualifier.
            if view.qualifier.is_some() && view.qualifier != leader.step.view().and_then(|view| view.qualifier) {
                return true;
            }
            after
        }
        (rest, _) => rest,
    };
    rest.iter().any(PathStep::gives_several)
}
