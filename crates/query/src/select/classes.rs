//! Classes, their subclasses and their instances, from the indexes alone.

use hashbrown::HashSet;
use wikimill_disk::run_ordered;
use wikimill_model::EntityId;
use wikimill_model::value::DataValue;
use wikimill_store::{
    Access, EntitySet, INSTANCE_OF, Lookup, RankScope, SUBCLASS_OF, StatementsWanted, Store, TermKind, Wanted,
};

use crate::{Control, Fragment, Ranks, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    pub id: EntityId,
    /// Where in the closure its superclass on a shortest way to a requested class is. Absent for a requested class.
    pub parent: Option<usize>,
}

/// Some classes and all their subclasses, nearest first and each once.
#[derive(Clone, Debug, Default)]
pub struct Closure {
    pub classes: Vec<Class>,
    ranks: Ranks,
}

impl Closure {
    /// Walks down the class tree a level at a time, on all threads where a level is wide.
    pub(crate) fn new(store: &Store, roots: &[EntityId], ranks: Ranks, control: &Control<'_>) -> Result<Self> {
        const CLASSES_PER_JOB: usize = 4096;
        let (mut classes, mut seen) = (Vec::new(), HashSet::new());
        for id in store.resolve_all(roots)? {
            classes.extend(seen.insert(id).then_some(Class { id, parent: None }));
        }
        let mut start = 0;
        while start < classes.len() {
            let level = Vec::from_iter(classes[start..].iter().map(|class| class.id));
            let mut jobs = level.chunks(CLASSES_PER_JOB);
            let threads = control.resources.threads.min(jobs.len());
            let find =
                |(): &mut (), parents: &[EntityId]| Ok((parents.len(), store.subclasses(parents, ranks.scope())?));
            run_ordered(
                threads,
                || Ok(jobs.next()),
                || (),
                find,
                |(parents, subclasses)| {
                    let new = subclasses.into_iter().filter(|&(_, id)| seen.insert(id));
                    classes.extend(new.map(|(parent, id)| Class { id, parent: Some(start + parent) }));
                    start += parents;
                    control.report("subclasses", start as u64, classes.len() as u64)
                },
            )?;
        }
        Ok(Self { classes, ranks })
    }

    /// For the instances of any of its classes.
    pub(super) fn lookup(&self) -> Lookup {
        let items = self.classes.iter().map(|class| class.id).collect();
        Lookup::Items { property: INSTANCE_OF, items, scope: self.ranks.of_instances() }
    }

    /// The direct instances of one class.
    pub fn instances(&self, store: &Store, class: EntityId) -> Result<EntitySet> {
        Ok(store.with_items(INSTANCE_OF, &[class], self.ranks.of_instances())?)
    }
}

/// The class as an option of the command line, for messages.
pub fn place_of(class: EntityId) -> Fragment {
    let place = Fragment::new(&format!("--class {class}"));
    place.slice("--class ".len()..place.range.end)
}

/// Refuses a class that none of `stores` knows, which is most likely a slip.
pub fn check_class(stores: &[&Store], class: EntityId, place: &Fragment) -> Result<()> {
    check_instance_of(stores[0], place)?;
    for store in stores {
        if is_known(store, class)? {
            return Ok(());
        }
    }
    let advice = if stores[0].manifest().is_partial() { "use the whole dump" } else { "use a dump that has it" };
    Err(place.unanswerable(format!(
        "the input never mentions {class} as a class: it neither describes it nor has it in a P31 or P279; \
         check the id at {}entity/{class}, or {advice}",
        stores[0].namespaces().base
    )))
}

/// Refuses another Wikibase unless its P31 is labelled as Wikidata's is. Most have numbered their properties anew.
fn check_instance_of(store: &Store, place: &Fragment) -> Result<()> {
    let (reader, mut is_instance_of) = (store.reader(), false);
    if store.namespaces().base.ends_with("//www.wikidata.org/") {
        return Ok(());
    }
    // An input that does not describe P31 may be an excerpt of a copy of Wikidata.
    let Some(property) = reader.entity(EntityId::property(INSTANCE_OF))? else { return Ok(()) };
    let note = |_, label: &str| is_instance_of |= label.eq_ignore_ascii_case("instance of");
    property.terms(TermKind::Label, |language| language == "en", note)?;
    if is_instance_of {
        return Ok(());
    }
    Err(place.unanswerable(format!(
        "classes go by Wikidata's P31 and P279, and P31 of {} is not labelled \"instance of\"; \
         test this Wikibase's own property instead, as in --where P2={}",
        store.namespaces().base,
        place.text()
    )))
}

fn is_known(store: &Store, class: EntityId) -> Result<bool> {
    let is_used =
        |property| store.with_items(property, &[class], RankScope::NotDeprecated).map(|users| !users.is_empty());
    if store.knows(class)? || store.with_merged_ids(class)?.len() > 1 || is_used(INSTANCE_OF)? || is_used(SUBCLASS_OF)?
    {
        return Ok(true);
    }
    // A whole dump describes all its classes. An excerpt may name one only in a deprecated statement.
    const SEARCHED_ENTITIES: u64 = 10_000;
    if store.manifest().counts.entities > SEARCHED_ENTITIES {
        return Ok(false);
    }
    let wanted = [INSTANCE_OF, SUBCLASS_OF]
        .map(|property| Wanted::Statements(StatementsWanted { property, scope: RankScope::Any, ..Default::default() }));
    let (ids, mut facts) = (store.ids(&store.known()?).collect::<Result<Vec<_>, _>>()?, Vec::new());
    store.reader().read(&ids, &wanted.to_vec().into(), Access::Sequential, &mut facts)?;
    Ok(facts.iter().any(|facts| facts.values.members.contains(&DataValue::Entity(class))))
}
