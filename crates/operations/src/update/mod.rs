//! Keeps a store current, and tells the wikis what changed.
//!
//! An [`Updater`] makes the commits. `daily` and `live` feed it from a repository, through the dirty ids of `fetch`.

mod daily;
mod fetch;
mod live;
mod merging;
mod unprinted;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use fetch::{Feeds, Repository};
pub use unprinted::Printed;
use unprinted::Unprinted;
use wikimill_disk::Resources;
use wikimill_ingest::{Observer, Transaction};
use wikimill_query::Control;
use wikimill_query::diff::{DiffSummary, diff_among};
use wikimill_store::Store;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::{Change, Dispatcher, Outbox, Pending};
use wikimill_usage::feed::Feed;

use crate::derive::{Difference, Reached, Reselected, derive_again};
use crate::dispatch::DEFAULT_REPOSITORY;
use crate::error::{Error, ErrorKind, Result};

/// What all commits so far have done.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// Only where the changes are printed or dispatched.
    pub changes: DiffSummary,
    /// Entities whose records were added, replaced or removed.
    pub applied: u64,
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
    /// Gets the changes as JSON lines, once they are committed. Without it or `wikis`, nothing is compared.
    pub out: Option<&'a mut (dyn Write + Send)>,
    pub totals: Totals,
}

impl Updater<'_> {
    /// Applies the entities, merges and deletions in `files`, in their order and in one commit.
    pub fn apply_files(&mut self, files: &[PathBuf]) -> Result<Printed> {
        if files.iter().filter(|file| file.as_os_str() == "-").count() > 1 {
            return Err(Error::request("standard input can be read only once"));
        }
        Ok(self.commit_and_print(|transaction| Ok(files.iter().try_for_each(|file| transaction.apply_file(file))?))?.1)
    }

    /// Commits what `fill` applies. If that fails, nothing changes.
    pub fn commit<T>(&mut self, fill: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let (outcome, printed) = self.commit_and_print(fill)?;
        printed.acknowledge();
        Ok(outcome)
    }

    fn commit_and_print<T>(&mut self, fill: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<(T, Printed)> {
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
            }
            let mut unprinted = Unprinted::left_in(self.store, transaction.commits())?;
            let outcome = fill(transaction)?;
            if transaction.changed.is_empty() || self.out.is_none() && wikis.is_none() {
                self.finish(transaction)?;
            } else {
                unprinted.extend(self.finish_with_changes(transaction, &old, pending)?);
            }
            Ok::<_, Error>((outcome, unprinted))
        })?;
        let mut printed = Printed(Vec::new());
        if let Some(out) = &mut self.out {
            unprinted.iter().try_for_each(|changes| changes.copy_to(out))?;
            out.flush()?;
            printed.0 = unprinted;
        }
        wikis.iter().try_for_each(|wikis| wikis.compact_if_due(resources).map(drop))?;
        Ok((outcome, printed))
    }

    /// The changes are kept before the commit, since afterwards the old records may be gone.
    fn finish_with_changes(
        &mut self,
        transaction: &mut Transaction<'_>,
        old: &Arc<Store>,
        pending: Option<(&Wikis, Pending)>,
    ) -> Result<Option<Unprinted>> {
        let (new, resources) = (Arc::new(Store::from(transaction.snapshot()?)), self.resources);
        let changed = old.with_ids_leading_to(&new, transaction.changed.clone())?;
        let mut write = |file: &mut File| -> Result<()> {
            self.totals.changes += diff_among(old, &new, Some(&changed), resources, file, |_, _| ())?;
            Ok(())
        };
        let unprinted = self.out.is_some().then(|| Unprinted::keep(self.store, transaction.commits() + 1, &mut write));
        let unprinted = unprinted.transpose()?;
        let Some((wikis, pending)) = pending else { return self.finish(transaction).map(|()| unprinted) };
        let difference = Difference::find(wikis, (old, &new), &changed, &Control::new(resources.clone()))?;
        pending.keep(|file| {
            match &unprinted {
                Some(changes) => changes.copy_to(file)?,
                None => write(file)?,
            }
            let mut file = BufWriter::new(file);
            difference.reselected.write(&mut file)?;
            Ok::<_, Error>(file.flush()?)
        })?;
        self.finish(transaction)?;
        self.tell(wikis, &pending, &new, Some(&difference))?;
        Ok(unprinted)
    }

    fn finish(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        if let Some((count, path)) = transaction.commit()? {
            self.totals.rejects.get_or_insert((0, path)).0 += count;
        }
        transaction.changed.sort_unstable();
        transaction.changed.dedup();
        self.totals.applied += transaction.changed.iter().filter(|id| !id.kind().is_part()).count() as u64;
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
        let (mut queue, mut reached, mut reselected) = (outbox.queue(), Reached::new(), Reselected::default());
        let mut dispatcher = Dispatcher::new(&snapshot);
        (dispatcher.store, dispatcher.threads) = (Some(&**store), self.resources.threads);
        let mut lines = Feed::open(pending.changes().expect("they were kept"));
        while let Some(batch) = lines.next_batch()? {
            let changes = batch.lines().filter(|(_, line)| !reselected.read(line));
            let changes = changes.filter_map(|(_, line)| Change::parse(line, DEFAULT_REPOSITORY).transpose());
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
        let control = Control::new(self.resources.clone());
        self.totals.pages += derive_again(wikis, store, difference, (&reached, &reselected), &control)?;
        Ok(pending.remove()?)
    }
}
