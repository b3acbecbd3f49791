//! From batches of changes to notices, which are printed or queued.

use std::io::{self, Write};

use wikimill_store::Store;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::{Change, Dispatcher, EventJoiner, Outbox, check_repository};

use crate::error::Result;
use crate::follow::Follower;
use crate::messages::counted;

/// The wiki whose events are changes to entities, unless another is named.
pub const DEFAULT_REPOSITORY: &str = "wikidatawiki";

/// A batch of up to this many changes is dispatched sooner than threads start.
const SMALL_BATCH: usize = 64;

/// How changes are dispatched. The fields after `wikis` are those of [`Dispatcher`].
pub struct Dispatch<'a> {
    pub wikis: &'a Wikis,
    pub store: Option<&'a Store>,
    pub implicit_descriptions: bool,
    /// `None` is one for each core.
    pub threads: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub changes: u64,
    /// Records that were no change to an entity of the repository.
    pub skipped: u64,
    pub notices: u64,
    pub pages: u64,
}

impl Dispatch<'_> {
    /// Fails for a repository whose events cannot be dispatched. Returns warnings that hold for every batch.
    pub fn check(&self, repository: &str) -> Result<Vec<String>> {
        check_repository(repository)?;
        let lacks_sitelinks = self.store.is_some_and(|store| store.manifest().counts.sitelinks == 0);
        let warning = "the store has no sitelinks, so --store adds nothing; convert a full dump";
        Ok(lacks_sitelinks.then(|| warning.to_owned()).into_iter().chain(self.unknown_connections()?).collect())
    }

    /// A warning about the wikis on which nothing tells which page is an item's own.
    fn unknown_connections(&self) -> Result<Option<String>> {
        let snapshot = self.wikis.snapshot()?;
        let mut wikis = snapshot.wikis(&[])?;
        wikis.retain(|wiki| {
            !(wiki.has_page_props() || wiki.has_live_pages() || self.store.is_some() && wiki.has_page_table())
        });
        let others = if wikis.len() > 1 {
            format!(" and {}", counted(wikis.len() as u64 - 1, "other wiki"))
        } else {
            String::new()
        };
        Ok(wikis.first().filter(|_| self.implicit_descriptions).map(|wiki| {
            format!(
                "a changed description cannot reach its item's own page on {}{others}; \
                 import page_props, or import page and give a store",
                wiki.name()
            )
        }))
    }

    /// Dispatches what [`Change::parse`] made of one batch, and adds to `totals`. The notices go to `out` as JSON
    /// lines, or without it to the outbox. The position of `follower` is saved once they are there.
    pub fn run(
        &self,
        parsed: Vec<Option<Change>>,
        mut out: Option<&mut (impl Write + Send)>,
        follower: Option<&Follower>,
        totals: &mut Totals,
    ) -> Result<()> {
        let (records, changes) = (parsed.len(), Vec::from_iter(parsed.into_iter().flatten()));
        totals.changes += changes.len() as u64;
        totals.skipped += (records - changes.len()) as u64;

        let (snapshot, outbox) = (self.wikis.snapshot()?, Outbox::of(self.wikis));
        let (mut dispatcher, mut queue) = (Dispatcher::new(&snapshot), outbox.queue());
        dispatcher.store = self.store;
        dispatcher.implicit_descriptions = self.implicit_descriptions;
        dispatcher.threads =
            if changes.len() > SMALL_BATCH { self.threads.unwrap_or_else(wikimill_disk::available_threads) } else { 1 };
        dispatcher.dispatch(changes, |notice| -> Result<()> {
            totals.notices += 1;
            totals.pages += notice.pages.len() as u64;
            let Some(out) = &mut out else { return Ok(queue.push(&notice)?) };
            serde_json::to_writer(&mut **out, &notice).map_err(io::Error::from)?;
            Ok(out.write_all(b"\n")?)
        })?;

        // The position moves only after its results are out, so that a crash repeats them rather than loses them.
        out.map_or(Ok(()), Write::flush)?;
        if let Some(follower) = follower {
            follower.save_position(&mut queue);
        }
        Ok(queue.commit()?)
    }
}

/// A warning for each `error` event that `joiner` has met since the last call.
pub fn stream_warnings(joiner: &mut EventJoiner) -> Vec<String> {
    joiner.errors.drain(..).map(|error| format!("the stream reported an error: {error}")).collect()
}
