//! The condition `class Q515`, which is short for `P31:all.P279*=Q515`.

use wikimill_model::Kind;
use wikimill_store::{INSTANCE_OF, SUBCLASS_OF, Store};

use crate::Ranks;
use crate::syntax::{Check, Closure, Operator, Path, PathStep, Pick, Property, Step, View};

/// The same test without [`Check::Class`].
pub fn class_as_path(store: &Store, ranks: Ranks, path: &Path, check: &Check) -> (Path, Check) {
    let Check::Class(classes) = check else { return (path.clone(), check.clone()) };
    let all_ranks = ranks == Ranks::Usual && store.manifest().kinds().contains(Kind::Statements);
    let closure = Some(Closure { includes_start: true, hop_filter: None });
    let properties = [
        Property { number: INSTANCE_OF, all_ranks, ..Property::default() },
        Property { number: SUBCLASS_OF, closure, ..Property::default() },
    ];
    let step = |property| PathStep {
        step: Step::Property(property, View::default()),
        pick: Pick::All,
        place: path.place.clone(),
    };
    let start = path.steps.iter().filter(|step| step.step != Step::Id).cloned();
    (
        Path { steps: start.chain(properties.map(step)).collect(), ..path.clone() },
        Check::Compare(Operator::Equal, classes.clone()),
    )
}
