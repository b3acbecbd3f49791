//! Which entities get a row.

mod classes;
mod filter;
mod ids;
mod subset;

use std::fmt;

pub use classes::{Class, Closure};
use filter::Filter;
pub use ids::read_ids;
use roaring::RoaringBitmap;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_store::{Posting, Store};

use crate::check::{Checker, INSTANCE_OF};
use crate::request::shell_word;
use crate::syntax::{Condition, bind_to_statements};
use crate::{Control, Languages, Mistake, Place, Ranks, Result};

/// Each part that is given narrows the rows further. The default is every entity.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Instances of any of these or of their subclasses.
    pub classes: Vec<EntityId>,
    /// The classes have been found in some store, so that one without them is no error.
    pub are_classes_checked: bool,
    pub conditions: Vec<Condition>,
    pub ids: Option<Vec<EntityId>>,
    /// Only entities that have this site's article to themselves.
    pub key: Option<Site>,
    pub limit: Option<u64>,
    pub ranks: Ranks,
}

/// The outcome of a [`Selection`].
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// See [`Store::id_of`].
    pub ordinals: RoaringBitmap,
    /// The classes searched.
    pub closure: Closure,
    /// Left out for having no link to the key's site. With a limit, only those before the last row.
    pub without_key: u64,
    /// Left out because an item with a newer revision has the same link.
    pub key_conflicts: u64,
    /// Listed ids that the store does not have.
    pub unknown_ids: Vec<EntityId>,
    pub notices: Vec<String>,
}

impl Rows {
    /// In ascending order.
    pub fn ids<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = Result<EntityId>> + Send {
        ids_of(&self.ordinals, store)
    }
}

fn ids_of<'a>(ordinals: &'a RoaringBitmap, store: &'a Store) -> impl Iterator<Item = Result<EntityId>> + Send {
    ordinals.iter().map(|ordinal| Ok(store.id_of(ordinal)?))
}

impl Selection {
    /// Adds a class as people type it, or several with commas between them.
    pub fn add_classes(&mut self, typed: &str) -> Result<(), Mistake> {
        for place in Place::new(typed).split(',') {
            let text = place.text();
            let advice = match (text.parse::<EntityId>(), text.parse::<u32>()) {
                (Ok(id), _) if id.kind() == EntityKind::Item => {
                    self.classes.push(id);
                    continue;
                }
                (Ok(id), _) => format!("did you mean Q{}?", id.number()),
                (_, Ok(number)) => format!("did you mean Q{number}?"),
                _ => "give its item id, such as Q515 for city or Q5 for human".to_owned(),
            };
            return Err(place.mistake(format!("{text:?} is not a class; {advice}")));
        }
        Ok(())
    }

    /// All conditions as one, in which those that speak of the same statement are bound to it.
    pub(crate) fn condition(&self) -> Result<Condition, Mistake> {
        bind_to_statements(Condition::All(self.conditions.clone()))
    }

    /// Fails unless each class is known to one of `stores`, which must hold the same kinds.
    pub(crate) fn check_classes(&self, stores: &[&Store], languages: &Languages) -> Result<()> {
        self.classes.iter().try_for_each(|&class| {
            Checker::new(stores[0], languages, self.ranks).need_property(INSTANCE_OF, &classes::place_of(class))?;
            classes::check(stores, class)
        })
    }

    /// Finds the rows. `languages` is for conditions on terms.
    pub fn rows(&self, store: &Store, languages: &Languages, control: &Control<'_>) -> Result<Rows> {
        let mut checker = Checker::new(store, languages, self.ranks);
        self.key.as_ref().map(|site| checker.need_site(site, &Place::new(&site.id))).transpose()?;
        if !self.are_classes_checked {
            self.check_classes(&[store], languages)?;
        }
        if !self.classes.is_empty()
            && self.ranks == Ranks::Usual
            && !store.manifest().kinds().contains(Kind::Statements)
        {
            checker
                .note("the input has only best values, so an instance whose other P31 is preferred is missing".into());
        }
        let mut rows = Rows { notices: checker.notices, ..Rows::default() };
        let filter = Filter::new(store, &self.condition()?, languages, self.ranks, &mut rows.notices)?;

        let mut candidates = store.posting(Posting::Entities)?;
        if !self.classes.is_empty() {
            let instances;
            (rows.closure, instances) = Closure::with_instances(store, &self.classes, self.ranks, control)?;
            candidates &= instances;
        }
        if let Some(ids) = &self.ids {
            let mut listed = RoaringBitmap::new();
            for &id in ids {
                match store.ordinal_of(store.resolve(id)?)? {
                    Some(ordinal) => drop(listed.insert(ordinal)),
                    None => rows.unknown_ids.push(id),
                }
            }
            candidates &= listed;
        }

        // With a limit, candidates are tried in growing stretches, so that a preview does not wait for the whole table.
        let limit = self.limit.unwrap_or(u64::MAX);
        let mut stretch = limit;
        while !candidates.is_empty() && rows.ordinals.len() < limit {
            let next = take_first(&mut candidates, stretch);
            let mut passing = filter.apply(store, next, control)?;
            let (linked, mut keyed) = self.keyed(store, &passing)?;
            let chosen = take_first(&mut keyed, limit - rows.ordinals.len());
            if let Some(first_unwanted) = keyed.min() {
                passing.remove_range(first_unwanted..);
            }
            let linked = linked.intersection_len(&passing);
            rows.without_key += passing.len() - linked;
            rows.key_conflicts += linked - chosen.len();
            rows.ordinals |= chosen;
            stretch = stretch.saturating_mul(4);
        }
        Ok(rows)
    }

    /// Those of `rows` that have the key's link, and those of them that keep it.
    fn keyed(&self, store: &Store, rows: &RoaringBitmap) -> Result<(RoaringBitmap, RoaringBitmap)> {
        let Some(site) = &self.key else { return Ok((rows.clone(), rows.clone())) };
        let links = store.sitelinks();
        let Some(site) = links.site(&site.host) else { return Ok(Default::default()) };
        let linked = store.posting(Posting::LinksTo(site))? & rows;
        let mut keyed = linked.clone();
        if store.manifest().counts.sitelink_conflicts > 0 {
            for ordinal in &linked {
                let id = store.id_of(ordinal)?;
                if links.title_on(id, site)?.map(|title| links.item_of(title)).transpose()? != Some(id) {
                    keyed.remove(ordinal);
                }
            }
        }
        Ok((linked, keyed))
    }
}

/// Splits off the `count` smallest members.
fn take_first(set: &mut RoaringBitmap, count: u64) -> RoaringBitmap {
    let Some(boundary) = u32::try_from(count).ok().and_then(|count| set.select(count)) else {
        return std::mem::take(set);
    };
    let mut first = set.clone();
    first.remove_range(boundary..);
    set.remove_range(..boundary);
    first
}

/// As options of the command line, each followed by a space.
impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut option = |name: &str, value: &str| write!(formatter, "--{name} {} ", shell_word(value));
        self.classes.iter().try_for_each(|class| option("class", &class.to_string()))?;
        let typed =
            self.conditions.iter().filter_map(|condition| Some(condition.tests().first()?.0.place.whole.clone()));
        typed.into_iter().try_for_each(|condition| option("where", &condition))?;
        self.ids.iter().try_for_each(|ids| option("ids", &format!("a list of {}", ids.len())))?;
        self.key.iter().try_for_each(|site| option("key", &site.id))?;
        self.limit.iter().try_for_each(|limit| option("limit", &limit.to_string()))?;
        match self.ranks {
            Ranks::Usual => Ok(()),
            Ranks::Best => option("ranks", "best"),
            Ranks::All => option("ranks", "all"),
        }
    }
}
