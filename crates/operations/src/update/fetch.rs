//! Every feed is a list of *dirty* ids. This fetches their present state, and commits the cursor with it.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wikimill_disk::{LastError, now};
use wikimill_model::{EntityId, Namespaces};
use wikimill_net::api::{Api, Edit, Fetched, IDS_PER_REQUEST, List, Listing, parse_time, timestamp};
use wikimill_net::download::Mirror;
use wikimill_net::{Client, Failure, Url};
use wikimill_store::{Coverage, Store};

use super::Updater;
use crate::error::{Error, ErrorKind, Result};

pub(super) const HOUR: u64 = 3600;
pub(super) const DAY: u64 = 24 * HOUR;

/// How far back a repository's recent changes go.
const RECENT_CHANGES: u64 = 30 * DAY;

/// For so many seconds after an edit, a reply that does not show it is put down to a lagging replica.
const REPLICA_LAG: u64 = 300;

/// A merge comes without a revision if a replica lacks its page, but also wherever items have a namespace of their own.
/// So it is asked for again only for so many seconds.
const USUAL_REPLICA_LAG: u64 = 10;

/// The stream moves the cursor by when an event entered it, which may be this long after the edit. Other feeds go by the
/// edit's own time.
pub(super) const STREAM_DELAY: u64 = HOUR;

/// After so many faults of the server over the same entities, one of them is taken to be the cause.
const FAULTS_BEFORE_SPLITTING: u32 = 3;

/// Their JSON is in memory together.
pub(super) const IDS_PER_COMMIT: usize = 1000;

const WIKIDATA_API: &str = "https://www.wikidata.org/w/api.php";
const WIKIDATA_STREAM: &str = "https://stream.wikimedia.org/v2/stream/rdf-streaming-updater.mutation.v2";

/// Where updates come from. An address that is absent is Wikidata's.
pub struct Repository {
    pub api: Option<Url>,
    pub stream: Option<Url>,
    pub mirror: Option<Mirror>,
    /// Start here, in seconds since 1970, if the store was never brought up to date from a repository.
    pub since: Option<u64>,
    pub max_lag: u32,
    pub requests_per_minute: usize,
}

/// What is awaited of an entity that was edited.
struct Dirty {
    /// The time of its earliest edit, which the cursor must not pass.
    since: u64,
    last: Edit,
    /// It is fetched whatever revision the store has.
    is_forced: bool,
    /// It may have been restored with only its older revisions.
    was_deleted: bool,
    times_put_off: u32,
    not_before: Instant,
}

impl Dirty {
    fn is_satisfied_by(&self, fetched: &Fetched) -> bool {
        let is_shown = match fetched {
            Fetched::Present { .. } if self.last.is_deletion => false,
            Fetched::Present { revision: None, .. } if now() > self.last.time + USUAL_REPLICA_LAG => true,
            Fetched::Present { revision, .. } => *revision >= self.last.revision,
            Fetched::Missing => self.last.revision.is_none() && !self.last.is_restoration,
            Fetched::Refused => true,
        };
        is_shown || now() > self.last.time + REPLICA_LAG
    }
}

pub struct Feeds<'a, 'u> {
    pub(super) updater: &'a mut Updater<'u>,
    pub(super) client: Arc<Client>,
    api: Api,
    /// `None` for a store of another Wikibase, unless one was given.
    pub(super) stream: Option<Url>,
    pub(super) mirror: Option<Mirror>,
    coverage: Coverage,
    dirty: BTreeMap<EntityId, Dirty>,
    /// Every edit before this time is either in the store or dirty.
    pub(super) heard_until: u64,
    /// How many failures in a row end the run. Following has no such limit.
    pub(super) tries: Option<u32>,
    /// Its commits merge no layer of so many triples.
    pub(super) large_layer: u64,
    pub(super) tell: &'a dyn Fn(&str),
}

impl<'a, 'u> Feeds<'a, 'u> {
    /// `tell` gets what the operator should know, a line at a time.
    pub fn new(
        updater: &'a mut Updater<'u>,
        client: Arc<Client>,
        repository: Repository,
        tell: &'a dyn Fn(&str),
    ) -> Result<Self> {
        if !client.has_contact() {
            return Err(Error::request(
                "Wikimedia allows only 10 requests a minute without a contact; give your e-mail address or URL with --contact or WIKIMILL_CONTACT",
            ));
        }
        let store = Store::open(updater.store)?;
        let (manifest, unavailable) = (store.manifest(), |why| Error::new(ErrorKind::Unavailable, why));
        if manifest.is_subset {
            return Err(unavailable(
                "this store is a subset, and would gain every entity that is edited; update the whole store",
            ));
        }
        // Wikidata's entities must not get into the store of another Wikibase, which has the same ids.
        let is_wikidata = *store.namespaces() == Namespaces::default();
        let api = repository.api.or_else(|| WIKIDATA_API.parse().ok().filter(|_| is_wikidata));
        let api = api.ok_or_else(|| unavailable("this store is not of Wikidata; name its repository with --api"))?;
        let mut api = Api::new(client.clone(), api, repository.requests_per_minute);
        api.max_lag = repository.max_lag;
        // An entity is dumped as it is at some time after the dump's own date. The hour is for lagging replicas.
        let dates = manifest.inputs.iter().map(|input| parse_time(input.date.as_deref()?)).min().flatten();
        let start = manifest.cursor().or(repository.since).or(dates.map(|date| date.saturating_sub(HOUR)));
        let no_date =
            "this store's dump has no date, so it is unknown where to start; give the day before it began with --since";
        Ok(Self {
            heard_until: start.ok_or_else(|| unavailable(no_date))?,
            coverage: store.coverage()?,
            stream: repository.stream.or_else(|| WIKIDATA_STREAM.parse().ok().filter(|_| is_wikidata)),
            mirror: repository.mirror.or_else(|| Mirror::WIKIMEDIA.parse().ok().filter(|_| is_wikidata)),
            updater,
            client,
            api,
            dirty: BTreeMap::new(),
            tries: Some(wikimill_net::download::Options::RETRIES),
            large_layer: u64::MAX,
            tell,
        })
    }

    pub(super) fn warn(&self, warning: &str) {
        LastError::record(self.updater.store, warning);
        (self.tell)(&format!("warning: {warning}"));
    }

    /// Repeats a request until it succeeds, or is not worth repeating.
    fn ask<T>(&mut self, mut request: impl FnMut(&mut Api) -> Result<T, Failure>) -> Result<T> {
        let mut backoff = self.client.backoff();
        loop {
            let failure = match request(&mut self.api) {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let (pause, url) = (backoff.pause_after(&failure), self.api.url());
            let is_given_up =
                self.tries.is_some_and(|tries| backoff.failures() > tries || failure.asks_for_long_wait());
            if !failure.is_temporary || is_given_up {
                return Err(Error::new(
                    ErrorKind::Other,
                    format!("{url}: {failure}; the same command continues from here"),
                ));
            }
            if backoff.failures().is_power_of_two() {
                self.warn(&format!("{url}: {failure}; trying again in {:.1} s", pause.as_secs_f64()));
            }
            std::thread::sleep(pause);
        }
    }

    pub(super) fn dirty_count(&self) -> usize {
        self.dirty.len()
    }

    pub(super) fn mark(&mut self, edit: Edit) {
        if !self.coverage.includes(edit.entity) || edit.entity.kind().is_part() {
            return;
        }
        let dirty = self.dirty.entry(edit.entity).or_insert(Dirty {
            since: edit.time,
            last: edit,
            is_forced: false,
            was_deleted: false,
            times_put_off: 0,
            not_before: Instant::now(),
        });
        (dirty.since, dirty.not_before) = (dirty.since.min(edit.time), Instant::now());
        if edit.time >= dirty.last.time {
            dirty.is_forced |= edit.revision.is_none();
            dirty.was_deleted |= edit.is_deletion;
            dirty.last =
                Edit { revision: edit.revision.max(dirty.last.revision).filter(|_| !edit.is_deletion), ..edit };
        }
    }

    /// Fetches some of the dirty entities whose turn has come, and commits them with the cursor.
    pub(super) fn settle(&mut self) -> Result<()> {
        let store = Store::open(self.updater.store)?;
        self.forget_known(&store)?;
        let due = self.dirty.iter().filter(|(_, dirty)| dirty.not_before <= Instant::now());
        let mut due = Vec::from_iter(due.map(|(&id, dirty)| (dirty.since, id)));
        due.sort_unstable();
        let ids = Vec::from_iter(due.into_iter().take(IDS_PER_COMMIT).map(|(_, id)| id));
        let (mut batches, mut lines) = (Vec::from_iter(ids.chunks(IDS_PER_REQUEST).map(<[_]>::to_vec)), String::new());
        let mut restorable = Vec::new();
        for &id in &ids {
            restorable.extend((self.dirty[&id].was_deleted || !store.knows(id)?).then_some(id));
        }
        while let Some(batch) = batches.pop() {
            let fetched = self.fetch(&batch)?;
            let absent = Vec::from_iter(batch.iter().copied().filter(|id| !fetched.contains_key(id)));
            match batch[..] {
                [id] if fetched.is_empty() => self.put_off(id)?,
                _ => batches.extend(absent.chunks(absent.len().div_ceil(2).max(1)).map(<[_]>::to_vec)),
            }
            fetched.into_iter().try_for_each(|(id, fetched)| self.take(id, fetched, &mut lines))?;
        }
        let cursor = self.dirty.values().map(|dirty| dirty.since).fold(self.heard_until, u64::min);
        let name = self.api.url().to_string();
        self.updater.commit(|transaction| {
            if !lines.is_empty() {
                transaction.large_layer = self.large_layer;
                transaction.restorable.extend(restorable);
                transaction.apply_json(name, Cursor::new(lines))?;
            }
            Ok(transaction.advance_cursor(cursor)?)
        })
    }

    /// It gives nothing if the server keeps failing over these entities, so that they are asked for apart.
    fn fetch(&mut self, ids: &[EntityId]) -> Result<BTreeMap<EntityId, Fetched>> {
        let mut faults = 0;
        self.ask(|api| {
            api.fetch(ids).or_else(|failure| {
                faults += u32::from(failure.is_server_fault());
                if faults < FAULTS_BEFORE_SPLITTING { Err(failure) } else { Ok(BTreeMap::new()) }
            })
        })
    }

    /// Repeated events, and the hour before the dump, need no request.
    fn forget_known(&mut self, store: &Store) -> Result<()> {
        let ids = Vec::from_iter(
            self.dirty.iter().filter(|(_, dirty)| dirty.last.revision.is_some() && !dirty.is_forced).map(|(&id, _)| id),
        );
        for (id, stored) in ids.iter().zip(store.revisions_of(&ids)?) {
            if stored >= self.dirty[id].last.revision {
                self.dirty.remove(id);
            }
        }
        Ok(())
    }

    fn take(&mut self, id: EntityId, fetched: Fetched, lines: &mut String) -> Result<()> {
        let is_settled = self.dirty[&id].is_satisfied_by(&fetched);
        match fetched {
            // An entity that was deleted must not come back from a replica that has not heard of it.
            _ if !is_settled => return self.put_off(id),
            Fetched::Present { line, .. } => lines.extend([&line, "\n"]),
            Fetched::Missing => lines.push_str(&format!("{{\"id\":\"{id}\",\"missing\":\"\"}}\n")),
            Fetched::Refused => self.warn(&format!("{} does not take the id {id}, which is skipped", self.api.url())),
        }
        self.dirty.remove(&id);
        Ok(())
    }

    /// The longer the repository has not shown an edit, the longer the pause.
    fn put_off(&mut self, id: EntityId) -> Result<()> {
        let Some(dirty) = self.dirty.get_mut(&id) else { return Ok(()) };
        let age = Duration::from_secs(now().saturating_sub(dirty.last.time));
        dirty.not_before = Instant::now() + (age / 4).clamp(Duration::from_millis(250), Duration::from_secs(60));
        if age.as_secs() > REPLICA_LAG {
            dirty.times_put_off += 1;
            let message = format!("{} does not give {id}, and the cursor waits for it", self.api.url());
            if self.tries.is_some_and(|tries| dirty.times_put_off > tries) {
                return Err(Error::new(ErrorKind::Other, message));
            }
            self.warn(&message);
        }
        Ok(())
    }

    /// When the next dirty entity is due.
    pub(super) fn next_turn(&self) -> Option<Instant> {
        self.dirty.values().map(|dirty| dirty.not_before).min()
    }

    /// Settles every dirty entity, and leaves the cursor at `time`.
    pub(super) fn settle_until(&mut self, time: u64) -> Result<()> {
        self.heard_until = self.heard_until.max(time);
        loop {
            self.settle()?;
            let Some(turn) = self.next_turn() else { return Ok(()) };
            std::thread::sleep(turn.saturating_duration_since(Instant::now()));
        }
    }

    /// Marks the entities that a list has from `start` to `end`.
    pub(super) fn read_list(&mut self, list: List, start: u64, end: u64) -> Result<()> {
        let mut listing = Listing::new(list, start, end);
        while let Some(edits) = self.ask(|api| listing.next_page(api))? {
            edits.iter().for_each(|&edit| self.mark(edit));
            if let (List::RecentChanges, Some(last)) = (list, edits.last()) {
                self.heard_until = self.heard_until.max(last.time);
            }
            if self.dirty.len() >= IDS_PER_COMMIT {
                self.settle()?;
            }
        }
        Ok(())
    }

    /// Gets the edits from the cursor to `end` from recent changes, since another feed lacks them for the reason given.
    pub(super) fn fill_gap(&mut self, end: u64, why: &str) -> Result<()> {
        let (from, to) = (timestamp(self.heard_until), timestamp(end));
        if self.heard_until + RECENT_CHANGES < now() {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!(
                    "the edits from {from} to {to} are missing: {why}, and recent changes go back only 30 days; convert a newer dump"
                ),
            ));
        }
        (self.tell)(&format!("{why}; reading the recent changes from {from} to {to}"));
        self.read_list(List::RecentChanges, self.heard_until.saturating_sub(STREAM_DELAY), end)?;
        self.heard_until = self.heard_until.max(end);
        Ok(())
    }

    /// Keeps a failure that ends the run for `info` to show.
    pub(super) fn recording(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        run(self).inspect_err(|error| LastError::record(self.updater.store, &error.to_string()))
    }
}
