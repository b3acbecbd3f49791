//! The candidates for a test, and the ways to fetch them from the indexes.

use std::fmt;
use std::sync::OnceLock;

use wikimill_disk::Resources;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::{EntitySet, INSTANCE_OF, Lookup, RankScope, SUBCLASS_OF, Size, Store};

use crate::Result;

/// Evaluating a test on one entity takes about as long as reading so many bytes of an index.
pub const BYTES_PER_EVALUATION: u64 = 64;

/// The entities that may pass a test. None that passes is missing.
pub struct Source {
    way: Way,
    pub size: Size,
    /// All of them pass.
    is_exact: bool,
    fetched: OnceLock<Fetched>,
}

pub enum Way {
    Index(Lookup),
    /// They are known already, from their ids or their titles.
    Listed,
    Union(Vec<Source>),
    /// Those with a value that is among the entities of another source.
    Backwards(Backwards, Box<Source>),
    /// The entities of another source, and all that lead to one in any number of hops.
    Closure(Backwards, Box<Source>),
    /// Those that are a value of some entity.
    Values(Backwards),
}

#[derive(Clone, Default)]
pub struct Fetched {
    pub entities: EntitySet,
    /// Ids that the store does not know. They have no row, but a step can lead to them.
    pub unknown: Vec<EntityId>,
    pub is_exact: bool,
}

impl Fetched {
    pub fn add(&mut self, store: &Store, ids: &[EntityId]) -> Result<()> {
        let mut unknown = Vec::new();
        self.entities |= &store.set_of(ids.iter().copied(), |id| unknown.push(id))?;
        self.unknown.extend(store.resolve_all(&unknown)?);
        Ok(())
    }
}

/// A step from values back to the entities that have them.
#[derive(Clone, Copy)]
pub struct Backwards {
    pub property: u32,
    pub scope: RankScope,
}

impl Backwards {
    pub fn is_indexed(self, store: &Store) -> Result<bool> {
        Ok(store.can_look_up(&Lookup::Items { property: self.property, items: Vec::new(), scope: self.scope })?)
    }

    /// Whether the index gives no entity too many.
    pub fn is_exact(self) -> bool {
        self.scope == RankScope::Best || matches!(self.property, INSTANCE_OF | SUBCLASS_OF)
    }

    pub fn lookup(self, store: &Store, values: &Fetched) -> Result<Lookup> {
        let ids = store.ids(&values.entities).collect::<Result<Vec<_>, _>>()?;
        // A step never arrives at a merged id.
        let unmerged = store.resolve_all(&ids)?.into_iter().zip(ids).filter(|(target, id)| target == id);
        let mut items = Vec::from_iter(unmerged.map(|(id, _)| id).chain(values.unknown.iter().copied()));
        let is_item = |id: &EntityId| id.kind() == EntityKind::Item;
        if !items.iter().all(is_item) && store.holds_items(self.property)? {
            items.retain(is_item);
        }
        Ok(Lookup::Items { property: self.property, items, scope: self.scope })
    }

    fn take(self, store: &Store, lookup: &Lookup, resources: &Resources) -> Result<Fetched> {
        let is_exact = store.can_look_up(lookup)?;
        let entities = if is_exact { store.look_up(lookup, resources)? } else { store.with_property(self.property)? };
        Ok(Fetched { entities, unknown: Vec::new(), is_exact })
    }

    /// `ends`, and all that lead to one in any number of hops. `None` if they would be more than about `most`.
    pub fn repeat(self, store: &Store, ends: &Fetched, most: u64, resources: &Resources) -> Result<Option<Fetched>> {
        let (mut all, mut level) = (ends.clone(), ends.clone());
        while !level.entities.is_empty() || !level.unknown.is_empty() {
            let lookup = self.lookup(store, &level)?;
            if most < u64::MAX && all.entities.len() + store.estimate(&lookup)?.rows > most {
                return Ok(None);
            }
            level = self.take(store, &lookup, resources)?;
            level.entities -= &all.entities;
            all.entities |= &level.entities;
            all.is_exact &= level.is_exact;
        }
        Ok(Some(all))
    }
}

impl Source {
    pub fn new(way: Way, size: Size, is_exact: bool) -> Self {
        Self { way, size, is_exact, fetched: OnceLock::new() }
    }

    /// With its entities already at hand.
    pub fn with_fetched(self, fetched: Fetched) -> Self {
        let (rows, is_exact) =
            (fetched.entities.len() + fetched.unknown.len() as u64, self.is_exact && fetched.is_exact);
        Self { size: Size { rows, bytes: 0 }, is_exact, fetched: Fetched { is_exact, ..fetched }.into(), ..self }
    }

    /// For a narrower test than the one that it was found for.
    pub fn inexact(mut self) -> Self {
        self.fetched.get_mut().into_iter().for_each(|fetched| fetched.is_exact = false);
        Self { is_exact: false, ..self }
    }

    pub fn union(parts: Vec<Self>) -> Self {
        let total = |part: fn(&Self) -> u64| parts.iter().map(part).sum();
        let size = Size { rows: total(|part| part.size.rows), bytes: total(|part| part.size.bytes) };
        Self::new(Way::Union(parts), size, false)
    }

    /// For two tests of the same statement. Two ranges give what they have in common.
    pub fn narrower(self, other: Self) -> Self {
        match (&self.way, &other.way) {
            (Way::Index(Lookup::Range(property, a)), Way::Index(Lookup::Range(_, b))) => {
                let both = a.start().max(*b.start())..=a.end().min(*b.end());
                Self::new(Way::Index(Lookup::Range(*property, both)), self.size, false)
            }
            _ => std::cmp::min_by_key(self, other, |source| source.size.rows),
        }
    }

    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The property whose step it has taken backwards, if it was fetched.
    pub fn skipped_step(&self) -> Option<u32> {
        match &self.way {
            Way::Backwards(step, _) | Way::Closure(step, _) => self.fetched.get().map(|_| step.property),
            Way::Union(parts) => parts.iter().find_map(Self::skipped_step),
            Way::Index(_) | Way::Listed | Way::Values(_) => None,
        }
    }

    /// Whether using it is quicker than evaluating the test on so many entities.
    pub fn is_worth_it(&self, entities: u64) -> bool {
        self.fetched.get().is_some() || self.size.bytes <= entities.saturating_mul(BYTES_PER_EVALUATION)
    }

    pub fn fetch(&self, store: &Store, resources: &Resources) -> Result<&Fetched> {
        if let Some(fetched) = self.fetched.get() {
            return Ok(fetched);
        }
        let mut fetched = Fetched { is_exact: true, ..Fetched::default() };
        match &self.way {
            Way::Index(lookup) => fetched.entities = store.look_up(lookup, resources)?,
            Way::Listed => unreachable!("it was made with its entities"),
            Way::Union(parts) => {
                let parts = parts.iter().map(|part| part.fetch(store, resources)).collect::<Result<Vec<_>>>()?;
                fetched.entities = EntitySet::union(parts.iter().map(|part| part.entities.clone()));
            }
            Way::Backwards(step, values) => {
                let values = values.fetch(store, resources)?;
                fetched = step.take(store, &step.lookup(store, values)?, resources)?;
                fetched.is_exact &= values.is_exact;
            }
            Way::Closure(step, ends) => {
                let all = step.repeat(store, ends.fetch(store, resources)?, u64::MAX, resources)?;
                fetched = all.expect("there is no limit");
            }
            Way::Values(step) => {
                let (mut ids, mut added) = (Vec::new(), Ok(()));
                store.visit_values(step.property, step.scope, |id| {
                    ids.push(id);
                    if ids.len() == 1 << 16 && added.is_ok() {
                        added = fetched.add(store, &std::mem::take(&mut ids));
                    }
                })?;
                added.and_then(|()| fetched.add(store, &ids))?;
            }
        }
        fetched.is_exact &= self.is_exact;
        Ok(self.fetched.get_or_init(|| fetched))
    }
}

/// Which index it uses, in plain words.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.way {
            Way::Index(Lookup::Property(property)) => write!(formatter, "the bitmap of entities with P{property}"),
            Way::Index(Lookup::Statements(property)) => write!(formatter, "a scan of the column of P{property}"),
            Way::Index(Lookup::Site(host)) => write!(formatter, "the bitmap of items linked to {host}"),
            Way::Index(Lookup::Items { property: property @ (INSTANCE_OF | SUBCLASS_OF), .. }) => {
                write!(formatter, "the class bitmaps of P{property}")
            }
            Way::Index(Lookup::Items { property, .. } | Lookup::Texts(property, _)) => {
                write!(formatter, "the reverse index of P{property}")
            }
            Way::Index(Lookup::Names(_)) => formatter.write_str("the index of names"),
            Way::Index(Lookup::Range(property, _)) => {
                write!(formatter, "a scan of the column of P{property} that skips blocks outside the range")
            }
            Way::Index(Lookup::FieldRange(field, _)) => write!(formatter, "a scan of the numbers for {}", field.name()),
            Way::Index(Lookup::Cells(property, cells)) => {
                write!(formatter, "{} cells of the grid in the index of P{property}", cells.len())
            }
            Way::Index(Lookup::Terms(_, languages)) => {
                write!(formatter, "the column for {}", languages.join(" or "))
            }
            Way::Listed => formatter.write_str("the index of ids or titles"),
            Way::Union(parts) => {
                let mut names = Vec::from_iter(parts.iter().map(Self::to_string));
                names.dedup();
                formatter.write_str(&names.join(" and "))
            }
            Way::Backwards(step, values) => write!(formatter, "{values}, then back through P{}", step.property),
            Way::Closure(step, ends) => {
                write!(formatter, "{ends}, then back through P{} again and again", step.property)
            }
            Way::Values(step) => write!(formatter, "the values in the index of P{}", step.property),
        }
    }
}
