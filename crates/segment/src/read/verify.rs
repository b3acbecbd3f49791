//! Checks every byte of a store, and that its parts agree with each other.

use std::ops::ControlFlow;

use wikimill_disk::{IoContext, KeyTable, Resources, run_ordered};

use super::Segment;
use crate::{Error, Posting, Result};

type Check<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

impl Segment {
    pub fn verify(&self, resources: &Resources) -> Result<()> {
        let run = |checks: Vec<Check<'_>>| {
            let mut checks = checks.into_iter();
            run_ordered(resources.threads, || Ok(checks.next()), || (), |(), check| check(), Ok::<(), Error>)
        };
        let files = self
            .manifest()
            .tables
            .keys()
            .map(|&table| -> Check<'_> { Box::new(move || Ok(self.files.blobs(table)?.verify()?)) });
        run(files.collect())?;
        run(vec![
            Box::new(|| self.verify_directory()),
            Box::new(|| self.verify_sitelinks()),
            Box::new(|| self.verify_keys(&self.dictionary().iris)),
            Box::new(|| self.verify_keys(&self.dictionary().blanks)),
            Box::new(|| self.verify_keys(&self.sitelinks().titles)),
            Box::new(|| self.stored_names().map_or(Ok(()), |names| self.verify_keys(&names.keys))),
            Box::new(|| self.verify_postings()),
            Box::new(|| self.verify_external_ids()),
        ])?;
        self.verify_columns(resources)?;
        self.verify_names(resources)?;
        // Spelling every triple decodes every block and follows every id.
        let triples = self.export(resources, &|_| Ok(()), &mut std::io::sink())?;
        self.expect(
            triples == self.manifest().counts.triples,
            "it holds another number of triples than its manifest says",
        )
    }

    pub(crate) fn expect(&self, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(wikimill_disk::Error::damaged(self.path(), otherwise).into()) }
    }

    fn verify_directory(&self) -> Result<()> {
        let (mut entities, mut previous) = (0, None);
        for number in 0..self.pages.count() {
            let page = self.page(number)?;
            for (slot, record) in (0..page.slots).zip(self.pages.key(number)?..) {
                let id = page.record(slot).at(self.pages.path())?.owner;
                if previous.replace(id) != Some(id) {
                    let listed = self.ordinal_of(id)?.map(|ordinal| self.record_of(ordinal)).transpose()?;
                    self.expect(listed == Some(record), "an entity is not where its directory says")?;
                    entities += 1;
                }
            }
        }
        self.expect(entities == self.entities.count(), "its directory lists an entity that has no record")?;
        self.expect(self.redirect_sources.count() == self.redirect_targets.count(), "a redirect has no target")
    }

    fn verify_sitelinks(&self) -> Result<()> {
        let links = self.sitelinks();
        let mut won = 0;
        for index in 0..links.link_items.count() {
            for link in links.links_at(index)? {
                let item = links.item_of(links.link_titles.get(link)?)?;
                won += u64::from(u64::from(item.number()) == links.link_items.get(index)?);
            }
        }
        let agree = won == links.titles.count() && links.link_titles.count() == self.manifest().counts.sitelinks;
        self.expect(agree, "its two directions of sitelinks disagree")
    }

    fn verify_keys(&self, table: &KeyTable) -> Result<()> {
        let (mut previous, mut count, mut failure) = (Vec::new(), 0, None);
        table.scan_from(0, |key, ordinal| {
            let found = table.ordinal(key).unwrap_or_else(|error| {
                failure = Some(error);
                None
            });
            if found != Some(count) || ordinal != count || count > 0 && key <= previous.as_slice() {
                return ControlFlow::Break(());
            }
            key.clone_into(&mut previous);
            count += 1;
            ControlFlow::Continue(())
        })?;
        failure.map_or(Ok(()), Err)?;
        self.expect(count == table.count(), "an FST does not lead to its keys in order")
    }

    fn verify_external_ids(&self) -> Result<()> {
        let Some(index) = self.external_ids() else { return Ok(()) };
        self.verify_keys(&index.keys)?;
        let is_complete = index.starts.get(index.keys.count())? == index.holders.count();
        self.expect(is_complete, "its external ids and their holders disagree")
    }

    fn verify_postings(&self) -> Result<()> {
        for index in 0..self.postings.count() {
            let last = self.bitmap(self.postings.get(index)?)?.max();
            self.expect(
                last.is_some_and(|last| self.ordinals().contains(&last)),
                "a bitmap names an entity that it lacks",
            )?;
        }
        let rows = self.posting(Posting::Entities)?.len();
        self.expect(
            rows == self.manifest().counts.entities,
            "it holds another number of entities than its manifest says",
        )
    }
}
