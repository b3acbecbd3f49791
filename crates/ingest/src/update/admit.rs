//! Decides which records of an input are newer than the store's, and lays those over it.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use roaring::RoaringBitmap;
use wikimill_dump::container::Input;
use wikimill_dump::syntax::Syntax;
use wikimill_model::EntityId;
use wikimill_segment::layers::{Header, title_hash};
use wikimill_segment::{Counts, Layers, Posting, Segment};

use super::Transaction;
use super::staged::Staged;
use crate::{Options, Result};

/// What a new layer does to the store under it.
struct Admission<'a> {
    store: &'a Layers,
    restorable: &'a HashSet<EntityId>,
    header: Header,
    /// The ids that it deletes or merges, with the revisions that they had.
    removed: BTreeMap<EntityId, u64>,
    changed: Vec<EntityId>,
    not_newer: u64,
}

impl Transaction<'_> {
    /// Adds a layer with what is newer in `input`, and without the `deleted` entities.
    pub(super) fn apply(&mut self, input: Input, syntax: Option<Syntax>, deleted: &[EntityId]) -> Result<()> {
        let staged = self.stager.stage(input, Options { syntax, ..self.stager.options(&self.layers) })?;
        self.admit(staged, deleted)
    }

    pub(super) fn admit(&mut self, mut staged: Staged, deleted: &[EntityId]) -> Result<()> {
        let (new, own) = (Layers::open(&staged.path, None)?, self.layers.segments().len());
        let header = Header { replaced: vec![RoaringBitmap::new(); own + 1], ..Header::default() };
        let mut admission = Admission {
            store: &self.layers,
            restorable: &self.restorable,
            header,
            removed: BTreeMap::new(),
            changed: Vec::new(),
            not_newer: 0,
        };
        admission.delete(deleted)?;
        admission.admit(&new)?;
        self.not_newer += admission.not_newer;
        if admission.header.changed.is_empty() {
            return Ok(());
        }
        let counts = admission.counts(new.base())?;
        let Admission { header, removed, changed, .. } = admission;
        self.changed.extend(changed);
        self.has_data = true;
        staged.add_removed(&removed)?;
        let file = header.write_layer(&staged.path, &staged.manifest, self.store)?;
        let known =
            self.layers.manifest().date().map(String::from).or(self.layers.known_date()?.map(|day| day.to_string()));
        let date = known.max(staged.manifest.newest_edit.clone().filter(|edit| !edit.is_empty()));
        self.change_updates(|updates| {
            updates.layers.push(file);
            (updates.counts, updates.date) = (counts, date);
        })?;
        self.merge_small_layers()
    }
}

impl Admission<'_> {
    fn replace(&mut self, id: EntityId) -> Result<()> {
        self.header.changed.insert(id.number());
        self.changed.push(id);
        if let Some((layer, ordinal)) = self.store.find(id)? {
            let (segment, with_parts) = (self.store.segment(layer), self.store.segment(layer).with_parts(ordinal)?);
            segment.ids_of(with_parts.clone().skip(1)).try_for_each(|part| part.map(|part| self.changed.push(part)))?;
            self.header.replaced[layer].insert_range(with_parts);
        }
        Ok(())
    }

    fn delete(&mut self, ids: &[EntityId]) -> Result<()> {
        for (&id, revision) in ids.iter().zip(self.store.revisions_of(ids)?) {
            if self.store.find(id)?.is_some() {
                self.replace(id)?;
                self.removed.extend(Some(id).zip(revision.max(self.store.removed_revision(id)?)));
            }
        }
        Ok(())
    }

    fn admit(&mut self, new: &Layers) -> Result<()> {
        let ids = new.base().ids_of(new.base().ordinals()).collect::<wikimill_segment::Result<Vec<_>>>()?;
        let revisions = new.revisions_of(&ids)?.into_iter().zip(self.store.revisions_of(&ids)?);
        let mut last_admitted = None;
        for ((ordinal, &id), (revision, stored)) in (0..).zip(&ids).zip(revisions) {
            // A form or a sense goes with its lexeme.
            let is_admitted = if id.kind().is_part() {
                last_admitted == Some(id.root())
            } else {
                self.is_newer(id, (revision, new.redirect_of(id)?), stored)?
            };
            if is_admitted {
                last_admitted = Some(id.root());
                self.replace(id)?;
            } else {
                self.header.replaced.last_mut().expect("it has its own").insert(ordinal);
                self.not_newer += u64::from(!id.kind().is_part());
            }
        }
        Ok(())
    }

    /// Also remembers the revision that a merge replaces, since a merge may have none of its own.
    fn is_newer(
        &mut self,
        id: EntityId,
        (revision, target): (Option<u64>, Option<EntityId>),
        stored: Option<u64>,
    ) -> Result<bool> {
        let last = stored.max(self.store.removed_revision(id)?);
        let is_newer = match (revision, target) {
            (None, Some(_)) => target != self.store.redirect_of(id)?,
            _ if last.is_none() => true,
            _ if self.restorable.contains(&id) => revision != stored,
            // A restored entity comes back with its old revision.
            _ if self.store.find(id)?.is_none() => revision >= last,
            _ => revision > last,
        };
        self.removed.extend(Some(id).zip(last).filter(|_| is_newer && target.is_some()));
        Ok(is_newer)
    }

    /// Those of the store with the new layer. It also finds the titles that the layer contests.
    fn counts(&mut self, new: &Segment) -> Result<Counts> {
        let (mut counts, added) = (self.store.manifest().counts, new.manifest().counts);
        (counts.triples, counts.references, counts.values) =
            (counts.triples + added.triples, counts.references + added.references, counts.values + added.values);
        counts.irregular_urls += added.irregular_urls;
        counts.sitelink_conflicts += added.sitelink_conflicts;
        let mut live = RoaringBitmap::new();
        live.insert_range(new.ordinals());
        live -= self.header.replaced.last().expect("it has its own");
        let [entities, redirects, sitelinks] = count_records(new, &live)?;
        (counts.entities, counts.redirects, counts.sitelinks) =
            (counts.entities + entities, counts.redirects + redirects, counts.sitelinks + sitelinks);
        for ((_, segment), replaced) in self.store.segments().zip(&self.header.replaced) {
            let [entities, redirects, sitelinks] = count_records(segment, replaced)?;
            (counts.entities, counts.redirects, counts.sitelinks) =
                (counts.entities - entities, counts.redirects - redirects, counts.sitelinks - sitelinks);
        }
        for id in new.ids_of(live.iter()) {
            let id = id?;
            for link in new.sitelinks().sitelinks(new.sitelinks().titles_of(id)?) {
                let link = link?;
                if self.store.items_linking(link.host, link.title())?.iter().any(|&rival| rival != id) {
                    counts.sitelink_conflicts +=
                        u64::from(self.header.contested.insert(title_hash(link.host, link.title())));
                }
            }
        }
        Ok(counts)
    }
}

/// How many entities, redirects and sitelinks some records are.
fn count_records(segment: &Segment, ordinals: &RoaringBitmap) -> Result<[u64; 3]> {
    let (mut redirects, mut sitelinks) = (0, 0);
    for id in segment.ids_of(ordinals.iter()) {
        let id = id?;
        redirects += u64::from(segment.redirect_of(id)?.is_some());
        sitelinks += segment.sitelinks().count_of(id)? as u64;
    }
    Ok([segment.posting_among(Posting::Entities, ordinals)?.len(), redirects, sitelinks])
}
