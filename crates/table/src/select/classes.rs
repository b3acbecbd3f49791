//! Classes, their subclasses and their instances, from bitmaps alone.

use hashbrown::HashSet;
use roaring::{MultiOps, RoaringBitmap};
use wikimill_model::{EntityId, Term};
use wikimill_store::{Posting, RankScope, Store};

use crate::check::{INSTANCE_OF, SUBCLASS_OF};
use crate::{Control, Place, Ranks, Result};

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
    pub(super) fn with_instances(
        store: &Store,
        roots: &[EntityId],
        ranks: Ranks,
        control: &Control<'_>,
    ) -> Result<(Self, RoaringBitmap)> {
        let (mut classes, mut seen, mut instances) = (Vec::new(), HashSet::new(), RoaringBitmap::new());
        for &root in roots {
            let id = store.resolve(root)?;
            classes.extend(seen.insert(id).then_some(Class { id, parent: None }));
        }
        let mut next = 0;
        while let Some(&Class { id, .. }) = classes.get(next) {
            let names = names_of(store, id)?;
            instances |= pointing_at(store, &names, INSTANCE_OF, ranks.of_instances())?;
            for ordinal in pointing_at(store, &names, SUBCLASS_OF, ranks.scope())? {
                let id = store.id_of(ordinal)?;
                classes.extend(seen.insert(id).then_some(Class { id, parent: Some(next) }));
            }
            next += 1;
            if next % 4096 == 0 {
                control.report("subclasses", next as u64, classes.len() as u64)?;
            }
        }
        Ok((Self { classes, ranks }, instances))
    }

    /// The ordinals of the direct instances of one class.
    pub fn instances(&self, store: &Store, class: EntityId) -> Result<RoaringBitmap> {
        pointing_at(store, &names_of(store, class)?, INSTANCE_OF, self.ranks.of_instances())
    }
}

/// An entity and all ids that were merged into it.
pub(super) fn names_of(store: &Store, id: EntityId) -> Result<Vec<EntityId>> {
    let (mut names, mut next) = (vec![id], 0);
    // In a cycle of redirects, each id stands for itself.
    let is_target = store.redirect_of(id)?.is_none();
    while let Some(&name) = names.get(next).filter(|_| is_target) {
        for ordinal in store.posting(Posting::RedirectsTo(name))? {
            names.push(store.id_of(ordinal)?);
        }
        next += 1;
    }
    Ok(names)
}

/// The entities whose P31 or P279 is one of `names`.
pub(super) fn pointing_at(store: &Store, names: &[EntityId], property: u32, scope: RankScope) -> Result<RoaringBitmap> {
    let postings: [fn(EntityId) -> Posting; 2] = match property {
        INSTANCE_OF => [Posting::InstanceOf, Posting::OutrankedInstanceOf],
        _ => [Posting::SubclassOf, Posting::OutrankedSubclassOf],
    };
    let postings = &postings[..if scope == RankScope::Best { 1 } else { 2 }];
    Ok(names.iter().flat_map(|&name| postings.iter().map(move |posting| store.posting(posting(name)))).union()?)
}

/// The class as an option of the command line, for messages.
pub(super) fn place_of(class: EntityId) -> Place {
    let place = Place::new(&format!("--class {class}"));
    place.slice("--class ".len()..place.range.end)
}

/// Refuses a class that none of `stores` knows, which is most likely a slip.
pub(super) fn check(stores: &[&Store], class: EntityId) -> Result<()> {
    for store in stores {
        if is_known(store, class)? {
            return Ok(());
        }
    }
    let advice = if stores[0].manifest().is_partial() { "use the whole dump" } else { "use a dump that has it" };
    Err(place_of(class).unanswerable(format!(
        "the input never mentions {class} as a class: it neither describes it nor has it in a P31 or P279; \
         check the id at {}entity/{class}, or {advice}",
        stores[0].namespaces().base
    )))
}

fn is_known(store: &Store, class: EntityId) -> Result<bool> {
    let names = names_of(store, class)?;
    let is_used =
        |property| pointing_at(store, &names, property, RankScope::NotDeprecated).map(|users| !users.is_empty());
    if names.len() > 1 || store.ordinal_of(class)?.is_some() || is_used(INSTANCE_OF)? || is_used(SUBCLASS_OF)? {
        return Ok(true);
    }
    // A whole dump describes all its classes. An excerpt may name one only in a deprecated statement.
    const SEARCHED_ENTITIES: u32 = 10_000;
    let (reader, mut is_found) = (store.reader(), false);
    for ordinal in store.ordinals().take_while(|_| store.ordinals().end <= SEARCHED_ENTITIES) {
        reader.entity_in(store.id_of(ordinal)?, store.record_of(ordinal)?)?.statements(None, |statement| {
            let is_class = matches!(statement.property, INSTANCE_OF | SUBCLASS_OF);
            is_found |= is_class && statement.value() == Some(Term::Entity(class));
            Ok(())
        })?;
    }
    Ok(is_found)
}
