//! One wiki's usage in both directions: its mapped tables with the journal laid over them.

use std::collections::BTreeMap;

use roaring::RoaringBitmap;
use wikimill_disk::{IoContext, Malformed};
use wikimill_model::EntityId;

use crate::journal::{Record, WikiOverlay};
use crate::snapshot::Tables;
use crate::table::{entity_key, list_bitmap};
use crate::{Aspect, Error, Result, Snapshot, Usage};

/// One wiki in a [`Snapshot`].
#[derive(Clone, Copy)]
pub struct Wiki<'a> {
    pub(crate) name: &'a str,
    pub(crate) tables: &'a Tables,
    pub(crate) changed: Option<&'a WikiOverlay>,
    pub(crate) snapshot: &'a Snapshot,
}

impl<'a> Wiki<'a> {
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Applies `read` to the journal's record of the page, if it has one.
    #[inline]
    pub(crate) fn journaled<T>(
        &self,
        page: u32,
        read: impl FnOnce(Record<'a>) -> Result<T, Malformed>,
    ) -> Result<Option<T>> {
        let Some(bytes) = self.changed.and_then(|changed| self.snapshot.overlay.record(changed, page)) else {
            return Ok(None);
        };
        Ok(Some(Record::decode(bytes).and_then(read).at(&self.snapshot.generation.journal)?))
    }

    /// Pages whose record in the journal may mention the entity or title with this key.
    pub(crate) fn journaled_pages(&self, key: u64) -> impl Iterator<Item = u32> + use<'a> {
        let overlay = &self.snapshot.overlay;
        self.changed.into_iter().flat_map(move |changed| overlay.pages_mentioning(changed, key))
    }

    /// Visits the journal's rows for `entity`, until `visit` returns false.
    fn visit_journaled(&self, entity: EntityId, mut visit: impl FnMut(u32, Aspect) -> bool) -> Result<()> {
        let (key, mut goes_on) = (entity_key(entity), true);
        for page in self.journaled_pages(key) {
            let each = |usage: Usage| goes_on &= visit(page, usage.aspect);
            self.journaled(page, |record| record.visit(|other| other == key, each))?;
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    /// The pages that hold a `wanted` aspect of `entity`.
    pub fn pages(&self, entity: EntityId, wanted: impl Fn(&Aspect) -> bool) -> Result<RoaringBitmap> {
        let mut pages = self.tables.usage()?.map(|table| table.pages(entity, &wanted)).transpose()?.unwrap_or_default();
        if let Some(changed) = self.changed {
            pages -= &changed.pages;
            self.visit_journaled(entity, |page, aspect| {
                pages.extend(wanted(&aspect).then_some(page));
                true
            })?;
        }
        Ok(pages)
    }

    /// Fills `out` with what [`Self::pages`] gives, in ascending order. It is the fastest way to go through them.
    #[inline]
    pub fn list_pages(&self, entity: EntityId, wanted: impl Fn(&Aspect) -> bool, out: &mut Vec<u32>) -> Result<()> {
        out.clear();
        match (self.tables.usage()?, self.changed) {
            (Some(table), None) => table.list_pages(entity, wanted, out)?,
            _ => list_bitmap(&self.pages(entity, wanted)?, out),
        }
        Ok(())
    }

    /// The pages that hold each `wanted` aspect of `entity`. No bitmap is empty.
    pub fn pages_by_aspect(
        &self,
        entity: EntityId,
        wanted: impl Fn(&Aspect) -> bool,
    ) -> Result<BTreeMap<Aspect, RoaringBitmap>> {
        let built = self.tables.usage()?.map(|table| table.pages_by_aspect(entity, &wanted));
        let mut all = built.transpose()?.unwrap_or_default();
        if let Some(changed) = self.changed {
            all.retain(|_, pages| {
                *pages -= &changed.pages;
                !pages.is_empty()
            });
            self.visit_journaled(entity, |page, aspect| {
                if wanted(&aspect) {
                    all.entry(aspect).or_default().insert(page);
                }
                true
            })?;
        }
        Ok(all)
    }

    /// Whether any page uses `entity`, which is to say that the wiki is subscribed to it.
    pub fn uses(&self, entity: EntityId) -> Result<bool> {
        let mut in_journal = false;
        self.visit_journaled(entity, |_, _| {
            in_journal = true;
            false
        })?;
        Ok(match (self.tables.usage()?, self.changed) {
            (Some(table), None) => table.has(entity)?,
            (Some(table), Some(changed)) => in_journal || !table.pages(entity, |_| true)?.is_subset(&changed.pages),
            (None, _) => in_journal,
        })
    }

    /// What `page` uses, by entity number and then by aspect.
    pub fn usages(&self, page: u32) -> Result<Vec<Usage>> {
        if let Some(usages) = self.journaled(page, Record::usages)? {
            return Ok(usages);
        }
        Ok(self.tables.usage()?.map(|table| table.usages(page)).transpose()?.unwrap_or_default())
    }

    /// Visits every page that uses something, in ascending order, with what [`Self::usages`] gives for it.
    pub fn for_each_page<E: From<Error> + From<wikimill_disk::Error>>(
        &self,
        mut visit: impl FnMut(u32, &[Usage]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut changed = self.changed.into_iter().flat_map(|changed| &changed.pages).peekable();
        let mut visit = |page, usages: &[Usage]| if usages.is_empty() { Ok(()) } else { visit(page, usages) };
        if let Some(table) = self.tables.usage()? {
            let mut usages = Vec::new();
            table.for_each_page(|page, rows| {
                while let Some(journaled) = changed.next_if(|&journaled| journaled <= page) {
                    visit(journaled, &self.usages(journaled)?)?;
                    if journaled == page {
                        return Ok(());
                    }
                }
                usages.clear();
                usages.extend(rows.iter().map(|&(entity, rank)| Usage { entity, aspect: table.aspects()[rank] }));
                usages.sort_unstable();
                visit(page, &usages)
            })?;
        }
        changed.try_for_each(|page| visit(page, &self.usages(page)?))
    }
}

impl Snapshot {
    /// The named wikis, or all of them, in ascending order.
    pub fn wikis(&self, names: &[String]) -> Result<Vec<Wiki<'_>>> {
        let mut names = if names.is_empty() { self.wiki_names() } else { names.iter().map(String::as_str).collect() };
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| self.wiki(name)).collect()
    }

    /// Fails with [`Error::UnknownWiki`] if nothing was ever imported or set for this wiki.
    pub fn wiki(&self, name: &str) -> Result<Wiki<'_>> {
        let unknown = || Error::UnknownWiki { directory: self.generation.directory.clone(), wiki: name.to_owned() };
        self.find_wiki(name).ok_or_else(unknown)
    }

    #[inline]
    pub fn find_wiki(&self, name: &str) -> Option<Wiki<'_>> {
        let (built, changed) = (self.generation.wikis.get_key_value(name), self.overlay.wiki(name));
        let name = built.map(|(name, _)| name.as_str()).or(changed.map(|changed| &*changed.name))?;
        let tables = built.map_or(&self.generation.no_tables, |(_, tables)| tables);
        Some(Wiki { name, tables, changed, snapshot: self })
    }

    /// As [`Self::wiki`], but gives an empty wiki for an unknown name. It is for a wiki that is about to be written.
    pub fn wiki_or_empty<'a>(&'a self, name: &'a str) -> Wiki<'a> {
        self.find_wiki(name).unwrap_or(Wiki { name, tables: &self.generation.no_tables, changed: None, snapshot: self })
    }
}
