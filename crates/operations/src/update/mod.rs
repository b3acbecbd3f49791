//! Keeps a store current, and tells the wikis what changed.
//!
//! An [`Updater`] makes the commits. `daily` and `live` feed it from a repository, through the dirty ids of `fetch`.

mod daily;
mod fetch;
mod live;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use fetch::{Feeds, Repository};
use wikimill_disk::Resources;
use wikimill_ingest::{Observer, Transaction};
use wikimill_query::Control;
use wikimill_query::diff::{DiffSummary, diff_among};
use wikimill_store::Store;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::{Change, Dispatcher, Outbox, Pending};
use wikimill_usage::feed::Feed;

use crate::derive::{Difference, Reached, derive_again};
use crate::dispatch::DEFAULT_REPOSITORY;
use crate::error::{Error, ErrorKind, Result};

/// What all commits so far have done.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub changes: DiffSummary,
    /// Entities that were left out because the store has the same revision or a newer one.
    pub not_newer: u64,
    /// How many entities or lines were rejected, and the file that has them.
    pub rejects: Option<(u64, PathBuf)>,
    /// The pages that the changes reached, each as often as it was queued.
    pub pages: u64,
}

pub struct Updater<'a> {
    pub store: &'a Path,
    /// Whose outboxes get the changes, and whose derived usage follows them.
    pub wikis: Option<&'a Wikis>,
    pub resources: &'a Resources,
    pub observe: Observer<'a>,
    /// Gets the changes as JSON lines, once they are committed.
    pub out: &'a mut (dyn Write + Send),
    pub totals: Totals,
}

impl Updater<'_> {
    /// Applies the entities, merges and deletions in `files`, in their order and in one commit.
    pub fn apply_files(&mut self, files: &[PathBuf]) -> Result<()> {
        if files.iter().filter(|file| file.as_os_str() == "-").count() > 1 {
            return Err(Error::request("standard input can be read only once"));
        }
        self.commit(|transaction| Ok(files.iter().try_for_each(|file| transaction.apply_file(file))?))
    }

    /// Commits what `fill` applies. If that fails, nothing changes.
    pub fn commit<T>(&mut self, fill: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let (resources, wikis) = (self.resources, self.wikis);
        wikis.iter().try_for_each(|wikis| wikis.snapshot()?.require_usage())?;
        let (outcome, unprinted) = Transaction::run(self.store, resources, self.observe, |transaction| {
            let old = Arc::new(Store::from(transaction.snapshot()?));
            let pending = wikis.map(|wikis| Pending::wait_for(wikis).map(|pending| (wikis, pending))).transpose()?;
            if let Some((wikis, pending)) = &pending
                && pending.changes().is_some()
            {
                // An earlier run was killed before it had told the wikis.
                self.tell(wikis, pending, &old, None)?;
                pending.take()?;
            }
            let outcome = fill(transaction)?;
            let new = Arc::new(Store::from(transaction.snapshot()?));
            let changed = old.with_ids_leading_to(&new, std::mem::take(&mut transaction.changed))?;
            let write = |out: &mut (dyn Write + Send)| -> Result<DiffSummary> {
                let mut out = BufWriter::new(out);
                let found = diff_among(&old, &new, Some(&changed), resources, &mut out, |_, _| ())?;
                Ok(out.flush().map(|()| found)?)
            };
            let Some((wikis, pending)) = pending.filter(|_| !changed.is_empty()) else {
                self.finish(transaction)?;
                let found = write(self.out)?;
                self.totals.changes += found;
                return Ok((outcome, None));
            };
            self.totals.changes += pending.keep(|file| write(file))?;
            self.finish(transaction)?;
            self.tell(wikis, &pending, &new, Some(&Difference { old: &old, changed: &changed }))?;
            Ok::<_, Error>((outcome, Some(pending.take()?)))
        })?;
        if let Some(mut changes) = unprinted {
            io::copy(&mut changes, self.out)?;
            self.out.flush()?;
        }
        wikis.iter().try_for_each(|wikis| wikis.compact_if_due(resources).map(drop))?;
        Ok(outcome)
    }

    fn finish(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        if let Some((count, path)) = transaction.commit()? {
            self.totals.rejects.get_or_insert((0, path)).0 += count;
        }
        self.totals.not_newer += transaction.not_newer;
        Ok(())
    }

    /// Queues the pages that the pending changes reach, by what they used before. Then derived usage follows.
    fn tell(
        &mut self,
        wikis: &Wikis,
        pending: &Pending,
        store: &Arc<Store>,
        difference: Option<&Difference<'_>>,
    ) -> Result<()> {
        let (snapshot, outbox, infoboxes) = (wikis.snapshot()?, Outbox::of(wikis), wikis.infoboxes()?);
        let (mut queue, mut reached) = (outbox.queue(), Reached::new());
        let mut dispatcher = Dispatcher::new(&snapshot);
        (dispatcher.store, dispatcher.threads) = (Some(&**store), self.resources.threads);
        let mut lines = Feed::open(pending.changes().expect("they were kept"));
        while let Some(batch) = lines.next_batch()? {
            let changes = batch.lines().filter_map(|(_, line)| Change::parse(line, DEFAULT_REPOSITORY).transpose());
            let damaged =
                |cause| Error::new(ErrorKind::Damaged, format!("the outbox's pending changes are damaged: {cause}"));
            dispatcher.dispatch(changes.collect::<Result<_, _>>().map_err(damaged)?, |notice| {
                self.totals.pages += notice.pages.len() as u64;
                if infoboxes.contains_key(notice.wiki) {
                    reached.entry_ref(notice.wiki).or_default().extend(&notice.pages);
                }
                queue.push(&notice)
            })?;
        }
        queue.commit()?;
        self.totals.pages += derive_again(wikis, store, difference, &reached, &Control::new(self.resources.clone()))?;
        Ok(())
    }
}
