//! Which entities get a row.

mod classes;
mod explain;
mod filter;
mod finder;
mod id_set;
mod ids;
mod source;
mod subset;

use std::fmt;
use std::sync::Arc;

pub use classes::{Class, Closure};
pub(crate) use classes::{check_class, place_of};

use filter::Filter;
pub use id_set::IdSet;
pub use ids::read_ids;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, Kind};
use wikimill_store::{EntitySet, INSTANCE_OF, Store};
use wikimill_usage::Snapshot;

use crate::batch::ABSENT_ENTITY;
use crate::check::Checker;
use crate::syntax::{Condition, bind_to_statements, class_id};
use crate::{Context, Control, Fragment, Languages, QueryError, Ranks, Result};

/// Each part that is given narrows the rows further. The default is every entity.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Instances of any of these or of their subclasses.
    pub classes: Vec<EntityId>,
    /// The classes have been found in some store, so that one without them is no error.
    pub are_classes_checked: bool,
    pub conditions: Vec<Condition>,
    pub ids: Option<IdSet>,
    /// Only entities that have this site's article to themselves.
    pub key: Option<Site>,
    pub limit: Option<u64>,
    pub ranks: Ranks,
    /// For paths to the page ids and redirects of articles, in columns too.
    pub wikis: Option<Arc<Snapshot>>,
}

/// The outcome of a [`Selection`].
#[derive(Clone, Debug, Default)]
pub struct Rows {
    pub entities: EntitySet,
    /// The classes searched.
    pub closure: Closure,
    /// Left out for having no link to the key's site. With a limit, only those before the last row.
    pub without_key: u64,
    /// Left out because an item with a newer revision has the same link.
    pub key_conflicts: u64,
    /// Listed ids that the store does not have.
    pub unknown_ids: IdSet,
    pub notices: Vec<String>,
}

impl Selection {
    /// Adds a class as people type it, or several with commas between them.
    pub fn add_classes(&mut self, typed: &str) -> Result<(), QueryError> {
        for place in Fragment::new(typed).split(',') {
            self.classes.push(class_id(&place)?);
        }
        Ok(())
    }

    pub fn context<'a>(&'a self, languages: &'a Languages) -> Context<'a> {
        Context { languages, ranks: self.ranks, wikis: self.wikis.as_deref() }
    }

    /// The conditions as they were typed.
    pub fn typed_conditions(&self) -> impl Iterator<Item = String> {
        self.conditions.iter().filter_map(|condition| Some(condition.tests().first()?.0.place.whole.to_string()))
    }

    /// All conditions as one, in which those that speak of the same statement are bound to it.
    pub(crate) fn condition(&self) -> Result<Condition, QueryError> {
        bind_to_statements(Condition::All(self.conditions.clone()))
    }

    /// Fails unless each class is known to one of `stores`, which must hold the same kinds.
    pub(crate) fn check_classes(&self, stores: &[&Store], languages: &Languages) -> Result<()> {
        self.classes.iter().try_for_each(|&class| {
            let place = classes::place_of(class);
            Checker::new(stores[0], self.context(languages)).need_property(INSTANCE_OF, &place)?;
            check_class(stores, class, &place)
        })
    }

    /// Finds the rows. `languages` is for conditions on terms.
    pub fn rows(&self, store: &Store, languages: &Languages, control: &Control<'_>) -> Result<Rows> {
        self.rows_among(store, None, languages, control)
    }

    /// Those of the [rows](Self::rows) that are `among` some ids, if any are given.
    pub(crate) fn rows_among(
        &self,
        store: &Store,
        among: Option<&IdSet>,
        languages: &Languages,
        control: &Control<'_>,
    ) -> Result<Rows> {
        let mut checker = Checker::new(store, self.context(languages));
        self.key.as_ref().map(|site| checker.need_site(site, &Fragment::new(&site.id))).transpose()?;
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
        let filter = Filter::new(store, &self.condition()?, self.context(languages), &mut rows.notices)?;

        let mut given =
            self.ids.as_ref().map(|ids| store.set_of(ids.iter(), |id| rows.unknown_ids.insert(id))).transpose()?;
        for id in self.ids.iter().filter(|_| store.manifest().may_have_stubs()).flat_map(IdSet::iter) {
            if store.is_stub(store.resolve(id)?)? {
                rows.unknown_ids.insert(id);
            }
        }
        if let Some(among) = among.map(|ids| store.set_of(ids.iter(), drop)).transpose()? {
            given = Some(given.map_or_else(|| among.clone(), |listed| listed & &among));
        }
        if !self.classes.is_empty() {
            rows.closure = Closure::new(store, &self.classes, self.ranks, control)?;
            let instances = store.look_up(&rows.closure.lookup(), &control.resources)?;
            given = Some(match given {
                Some(listed) => listed & &instances,
                None => instances,
            });
        }
        let mut candidates = match given.map_or_else(|| filter.candidates(store, control), |given| Ok(Some(given)))? {
            Some(candidates) => store.entities_among(candidates)?,
            None => store.entities()?.clone(),
        };

        // With a limit, ever more candidates are tried at a time, so that a preview does not wait for the whole table.
        let limit = self.limit.unwrap_or(u64::MAX);
        let mut at_once = limit;
        while !candidates.is_empty() && rows.entities.len() < limit {
            let mut passing = filter.apply(store, candidates.take_first(at_once), control)?;
            let (linked, mut keyed) = self.keyed(store, &passing)?;
            let chosen = keyed.take_first(limit - rows.entities.len());
            if self.key.is_some() {
                passing.keep_before(&keyed);
                let linked = (linked & &passing).len();
                rows.without_key += passing.len() - linked;
                rows.key_conflicts += linked - chosen.len();
            }
            rows.entities |= &chosen;
            at_once = at_once.saturating_mul(4);
        }
        rows.notices.extend(
            filter
                .meets_absent_entities(store)?
                .then(|| format!("a condition steps to an entity that it cannot test: {ABSENT_ENTITY}")),
        );
        Ok(rows)
    }

    /// Those of `rows` that have the key's link, and those of them that keep it.
    fn keyed(&self, store: &Store, rows: &EntitySet) -> Result<(EntitySet, EntitySet)> {
        let Some(site) = &self.key else { return Ok((rows.clone(), rows.clone())) };
        let linked = store.linked_among(&site.host, rows)?;
        let Some(links) = store.site(&site.host).filter(|_| store.manifest().counts.sitelink_conflicts > 0) else {
            return Ok((linked.clone(), linked));
        };
        let verdicts = store.ids(&linked).map(|id| links.is_own_link(id?)).collect::<Result<Vec<_>, _>>()?;
        let keyed = linked.filtered(verdicts);
        Ok((linked, keyed))
    }
}

/// As options of the command line, each followed by a space.
impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut option = |name: &str, value: &str| write!(formatter, "--{name} {} ", shell_word(value));
        self.classes.iter().try_for_each(|class| option("class", &class.to_string()))?;
        self.typed_conditions().try_for_each(|condition| option("where", &condition))?;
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

pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "=,.:/@_-".contains(character));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
