//! A long table, checked against a store: which entities to read, and how many at a time.

use std::sync::Arc;

use wikimill_model::{EntityId, Kind};
use wikimill_store::{ALL_LANGUAGES, EntitySet, Lookup, REDIRECTS, Reader, Store};
use wikimill_usage::Snapshot;

use super::links::{self, Sites};
use super::rows::Row;
use super::titles::{self, Imported};
use super::{Long, LongKind, claims, statements, terms};
use crate::check::Checker;
use crate::kinds::require;
use crate::run::Batches;
use crate::{Batch, Control, Error, Field, Fragment, Ranks, Request, Result, Selection};

pub struct LongPlan {
    long: Long,
    pub fields: Vec<Field>,
    ranks: Ranks,
    /// The selected entities that may have a row. For redirects they are the targets, and `None` is any target.
    entities: Option<EntitySet>,
    /// For redirects, where the limit counts merged ids.
    limit: u64,
    sites: Sites,
    /// For titles.
    wikis: Option<Arc<Snapshot>>,
    imported: Imported,
    /// What may surprise the user without being wrong.
    pub notices: Vec<String>,
}

impl LongPlan {
    /// `selected` are the entities that the request's selection gave.
    pub fn new(
        store: &Store,
        long: &Long,
        request: &Request,
        selected: &EntitySet,
        control: &Control<'_>,
    ) -> Result<Self> {
        let (selection, notices) = (&request.selection, Self::check(store, long, request)?);
        let wikis = selection.wikis.clone().filter(|_| long.kind == LongKind::Titles);
        let imported = wikis.as_ref().map(|wikis| Imported::new(store, wikis, long)).transpose()?.unwrap_or_default();
        let entities = match long.kind {
            LongKind::Redirects => targets(store, request, selected, control)?,
            _ => Some(with_rows(store, long, selected, control)? | &(imported.connected.clone() & selected)),
        };
        Ok(Self {
            long: long.clone(),
            fields: long.kind.fields(),
            ranks: selection.ranks,
            entities,
            limit: selection.limit.unwrap_or(u64::MAX),
            sites: Sites::new(store, long),
            wikis,
            imported,
            notices,
        })
    }

    /// Fails unless the store holds what the table shows. Returns the notices.
    pub fn check(store: &Store, long: &Long, request: &Request) -> Result<Vec<String>> {
        let (manifest, mut checker) = (store.manifest(), Checker::new(store, request.context()));
        long.required().into_iter().try_for_each(|kind| require(store, kind))?;
        if long.kind == LongKind::Claims && request.selection.ranks == Ranks::All {
            require(store, Kind::Statements)?;
        }
        for &property in &long.properties {
            checker.need_property(property, &Fragment::new(&format!("P{property}")))?;
            if store.with_property(property)?.is_empty() {
                checker.note(format!("no entity in the input has a best value of P{property}"));
            }
        }
        long.sites.iter().try_for_each(|site| checker.need_site(site, &Fragment::new(&site.id)))?;
        if let Some(dropped) = long.languages.iter().find(|tag| !manifest.filter.keeps_language(tag)) {
            return Err(Error::unanswerable(format!(
                "this store has no terms in {dropped}; convert again with {dropped} in --languages"
            )));
        }
        match (long.kind, &manifest.filter.languages) {
            (LongKind::Terms, Some(kept)) if long.languages.is_empty() => {
                let kept = Vec::from_iter(kept.iter().map(String::as_str)).join(", ");
                checker.note(format!("this store has terms only in {kept}"));
            }
            (LongKind::Terms, _)
                if !long.languages.is_empty() && !long.languages.iter().any(|tag| tag == ALL_LANGUAGES) =>
            {
                checker.note("names that hold in every language are left out; add mul to --lang for those".into());
            }
            (LongKind::Titles, _) if let Some(wikis) = &request.selection.wikis => {
                checker.notices.append(&mut Imported::notices(wikis, long)?);
            }
            (LongKind::Redirects, _) if manifest.lacks(REDIRECTS) => {
                checker.note("a JSON dump has no merged ids; convert latest-all.ttl.bz2 or .nt.bz2 for those".into());
            }
            _ => {}
        }
        Ok(checker.notices)
    }

    /// Says where the rows come from, for `--explain`.
    pub fn source(store: &Store, long: &Long) -> &'static str {
        match long.kind {
            LongKind::Claims if !long.properties.is_empty() && store.manifest().has_columns() => "the columns",
            LongKind::Terms | LongKind::Claims | LongKind::Statements => "the pages",
            LongKind::Sitelinks | LongKind::Titles => "the tables of links and titles",
            LongKind::Redirects => "the table of merged ids",
        }
    }

    /// Typical entities fill a fraction of a batch. Fewer would waste more on the pages that two batches share.
    fn entities_per_batch(&self) -> usize {
        match self.long.kind {
            LongKind::Terms if self.long.languages.is_empty() => 1024,
            LongKind::Statements if self.long.properties.is_empty() => 1024,
            LongKind::Claims if self.long.properties.is_empty() => 2048,
            _ => 4096,
        }
    }

    /// Gives each batch to `finish` on the thread that made it, and the results to `commit` in order. See [`Batches::run`].
    pub fn run<T: Send, E: From<Error> + Send>(
        &self,
        store: &Store,
        control: &Control<'_>,
        finish: impl Fn(Option<Batch>) -> Result<Option<T>, E> + Sync,
        commit: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (ids, total): (Box<dyn Iterator<Item = wikimill_store::Result<EntityId>> + Send>, _) = match &self.entities
        {
            Some(entities) if self.long.kind != LongKind::Redirects => (Box::new(store.ids(entities)), entities.len()),
            _ => (Box::new(self.merged_ids(store)), store.manifest().counts.redirects.min(self.limit)),
        };
        let work = |reader: &mut Reader<'_>, ids: &[EntityId]| finish(self.batch(reader, ids)?);
        Batches::new(control, "rows", total, self.entities_per_batch()).run(ids, || store.reader(), work, commit)
    }

    fn merged_ids(&self, store: &Store) -> impl Iterator<Item = wikimill_store::Result<EntityId>> + Send {
        let if_selected = move |id| {
            let Some(targets) = &self.entities else { return Ok(Some(id)) };
            Ok(store.contains(targets, store.resolve(id)?)?.then_some(id))
        };
        let selected = store.merged_ids().filter_map(move |id| id.and_then(if_selected).transpose());
        selected.take(self.limit.try_into().unwrap_or(usize::MAX))
    }

    /// `None` if the entities have too much for one batch.
    fn batch(&self, reader: &Reader<'_>, ids: &[EntityId]) -> Result<Option<Batch>> {
        let (long, store, mut batch) = (&self.long, reader.store(), Batch::new(self.fields.len()));
        match long.kind {
            LongKind::Terms => terms::batch(long, reader, ids, batch),
            LongKind::Sitelinks => links::batch(&self.sites, reader, ids, batch),
            LongKind::Titles => {
                titles::batch((&self.sites, &self.imported), (store, self.wikis.as_deref()), ids, batch)
            }
            LongKind::Claims => claims::batch((long, self.ranks.scope()), reader, ids, batch),
            LongKind::Statements => {
                let qualifiers = Batch::new(self.fields.last().map_or(0, |field| field.record_fields.len()));
                statements::batch((long, self.ranks == Ranks::Best), reader, ids, (batch, qualifiers))
            }
            LongKind::Redirects => {
                for (&id, target) in ids.iter().zip(store.resolve_all(ids)?) {
                    // An id in a cycle has no final target, so it shows its next one.
                    let target = if target == id { store.redirect_of(id)?.unwrap_or(id) } else { target };
                    Row::append(&mut batch, id).entity(id).entity(target);
                }
                Ok(Some(batch))
            }
        }
    }
}

impl Long {
    /// The kind of data without which the table cannot be made.
    pub(crate) fn required(&self) -> Option<Kind> {
        match self.kind {
            LongKind::Terms => Some(Kind::Terms),
            LongKind::Sitelinks | LongKind::Titles => Some(Kind::Sitelinks),
            LongKind::Claims => Some(Kind::Claims),
            LongKind::Statements => Some(Kind::Statements),
            LongKind::Redirects => None,
        }
    }
}

/// The entities whose merged ids are wanted, whatever the limit. `None` is all, even those that the store lacks.
fn targets(store: &Store, request: &Request, selected: &EntitySet, control: &Control<'_>) -> Result<Option<EntitySet>> {
    let selection = &request.selection;
    if selection.classes.is_empty() && selection.conditions.is_empty() && selection.ids.is_none() {
        return Ok(None);
    }
    if selection.limit.is_none() {
        return Ok(Some(selected.clone()));
    }
    Ok(Some(Selection { limit: None, ..selection.clone() }.rows(store, &request.languages, control)?.entities))
}

/// Those of `selected` that the indexes do not rule out for lack of the wanted sites or properties.
fn with_rows(store: &Store, long: &Long, selected: &EntitySet, control: &Control<'_>) -> Result<EntitySet> {
    let of_property = |&property: &u32| match long.kind {
        LongKind::Statements => Lookup::Statements(property),
        _ => Lookup::Property(property),
    };
    let of_sites = long.sites.iter().map(|site| Lookup::Site(site.host.clone()));
    let mut found: Option<EntitySet> = None;
    for lookup in long.properties.iter().map(of_property).chain(of_sites) {
        if !store.can_look_up(&lookup)? {
            return Ok(selected.clone());
        }
        *found.get_or_insert_default() |= &store.look_up(&lookup, &control.resources)?;
    }
    Ok(found.map_or_else(|| selected.clone(), |found| found & selected))
}
