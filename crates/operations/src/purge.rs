//! Drains outboxes into MediaWiki's `action=purge`, every wiki at its own pace.

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use wikimill_disk::{FileLock, LastError};
use wikimill_net::api::{Api, Credentials, Page, Purger};
use wikimill_net::{Client, Failure, Url};
use wikimill_usage::dispatch::Outbox;
use wikimill_usage::{FIRST_DERIVED_PAGE, Wikis, check_wiki_name};

use crate::deliver::lock_outbox;
use crate::error::{Error, ErrorKind, Result};
use crate::stale::StoredNotice;

/// Among so many messages, a page that several name is purged once.
const MESSAGES_AT_ONCE: usize = 256;

/// How often to look for new messages when there is nothing else to do.
const POLL: Duration = Duration::from_millis(100);

/// A refusal may be lifted, but repeated logins would get the account throttled.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(600);

/// A wiki and its `api.php`.
#[derive(Clone)]
pub struct Target {
    pub wiki: String,
    url: Url,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (wiki, url) = text.split_once('=').ok_or("write it like enwiki=https://en.wikipedia.org/w/api.php")?;
        check_wiki_name(wiki).map_err(|error| error.to_string())?;
        Ok(Self { wiki: wiki.to_owned(), url: url.parse()? })
    }
}

impl Target {
    /// From the environment. Variables that end in the wiki's name, such as `_ENWIKI`, come before those for all wikis.
    fn credentials(&self) -> Result<Option<Credentials>> {
        for ending in [format!("_{}", self.wiki.to_ascii_uppercase().replace('-', "_")), String::new()] {
            let variable =
                |name| std::env::var(format!("WIKIMILL_{name}{ending}")).ok().filter(|value| !value.is_empty());
            let credentials = match ["OAUTH_TOKEN", "BOT_USER", "BOT_PASSWORD"].map(variable) {
                [None, None, None] => continue,
                [Some(token), None, None] => Credentials::OAuth(token.trim().to_owned()),
                [None, Some(user), Some(password)] => Credentials::BotPassword { user, password },
                _ => {
                    return Err(Error::request(format!(
                        "set WIKIMILL_BOT_USER{ending} with WIKIMILL_BOT_PASSWORD{ending}, or else only WIKIMILL_OAUTH_TOKEN{ending}"
                    )));
                }
            };
            if !self.url.is_private() {
                return Err(Error::request(format!("{} would get the credentials unencrypted; use https", self.url)));
            }
            return Ok(Some(credentials));
        }
        Ok(None)
    }
}

/// Only one process can drain the outboxes at a time.
pub struct Purging<'a> {
    wikis: &'a Wikis,
    client: Arc<Client>,
    targets: Vec<(Target, Option<Credentials>)>,
    /// Once no more messages are coming, a wiki is given up after this many failures in a row.
    pub tries: u32,
    pub requests_per_minute: usize,
    is_abandoned: AtomicBool,
    _lock: FileLock,
}

impl<'a> Purging<'a> {
    pub fn new(wikis: &'a Wikis, client: Arc<Client>, given: &[Target]) -> Result<Self> {
        let mut targets = Vec::<(Target, _)>::new();
        for target in given {
            wikis.snapshot()?.wiki(&target.wiki)?;
            if targets.iter().any(|(earlier, _)| earlier.wiki == target.wiki) {
                return Err(Error::request(format!("--purge names {} twice", target.wiki)));
            }
            targets.push((target.clone(), target.credentials()?));
        }
        let (requests_per_minute, _lock) = (wikimill_net::api::REQUESTS_PER_MINUTE, lock_outbox(&Outbox::of(wikis))?);
        Ok(Self { wikis, client, targets, tries: 10, requests_per_minute, is_abandoned: AtomicBool::new(false), _lock })
    }

    /// Ends [`Self::run`] after the requests that are under way. The rest stays queued.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, SeqCst);
    }

    /// Purges until `is_closing` is set and every outbox is empty or given up. Returns the number of pages.
    pub fn run(&self, is_closing: &AtomicBool, warn: &(dyn Fn(&str) + Sync)) -> Result<u64> {
        std::thread::scope(|scope| {
            let spawn = |(target, credentials): &'_ (Target, Option<Credentials>)| {
                let api = Api::new(self.client.clone(), target.url.clone(), self.requests_per_minute);
                let (target, purger) = (target.clone(), Purger::new(api, credentials.clone()));
                scope.spawn(move || {
                    let outcome = self.drain(&target, purger, is_closing, warn);
                    // The other wikis and the updates may go on for months.
                    outcome.inspect_err(|error| {
                        LastError::record(self.wikis.directory(), &error.to_string());
                        (!is_closing.load(SeqCst)).then(|| warn(&error.to_string()));
                    })
                })
            };
            let threads = Vec::from_iter(self.targets.iter().map(spawn));
            let outcomes = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Vec::from_iter(outcomes).into_iter().sum()
        })
    }

    fn drain(
        &self,
        target: &Target,
        mut purger: Purger,
        is_closing: &AtomicBool,
        warn: &(dyn Fn(&str) + Sync),
    ) -> Result<u64> {
        let (Target { wiki, url }, outbox) = (target, Outbox::of(self.wikis));
        let (mut backoff, mut purged) = (self.client.backoff(), 0);
        loop {
            let is_last_look = is_closing.load(SeqCst);
            let messages = outbox.read(wiki, None, MESSAGES_AT_ONCE)?;
            if messages.is_empty() && is_last_look {
                return Ok(purged);
            } else if messages.is_empty() {
                std::thread::sleep(POLL);
                continue;
            }
            // Each page, in the order of its first message. For each message, its cursor and its pages.
            let (mut waiting, mut left, mut lists) = (Vec::new(), HashSet::new(), Vec::new());
            for message in &messages {
                let pages = pages_of(serde_json::from_str(&message.json)?);
                waiting.extend(pages.iter().filter(|&page| left.insert(page.clone())).cloned());
                lists.push((message.cursor, pages));
            }
            while !lists.is_empty() {
                if self.is_abandoned.load(SeqCst) {
                    return Ok(purged);
                }
                match if waiting.is_empty() { Ok(Vec::new()) } else { purger.purge(&waiting) } {
                    Ok(done) => {
                        backoff.reset();
                        purged += done.len() as u64;
                        done.iter().for_each(|page| _ = left.remove(page));
                        waiting.retain(|page| left.contains(page));
                    }
                    Err(failure) => {
                        let least = if failure.is_temporary { Duration::ZERO } else { PAUSE_AFTER_REFUSAL };
                        let pause = backoff.pause_after(&failure).max(least);
                        // Other pages get their turn, in case the first is the trouble.
                        waiting.rotate_left(1);
                        let is_given_up = || {
                            is_closing.load(SeqCst)
                                && (!failure.is_temporary
                                    || backoff.failures() >= self.tries
                                    || failure.asks_for_long_wait())
                        };
                        if is_given_up() {
                            return Err(given_up(target, &failure));
                        }
                        if backoff.failures().is_power_of_two() {
                            let message = format!("purging {wiki} at {url}: {failure}; trying again");
                            LastError::record(self.wikis.directory(), &message);
                            warn(&message);
                        }
                        let started = Instant::now();
                        while started.elapsed() < pause && !self.is_abandoned.load(SeqCst) {
                            if is_given_up() {
                                return Err(given_up(target, &failure));
                            }
                            std::thread::sleep(POLL);
                        }
                    }
                }
                let finished =
                    lists.iter().take_while(|(_, pages)| !pages.iter().any(|page| left.contains(page))).count();
                if let Some((cursor, _)) = lists.drain(..finished).next_back() {
                    outbox.acknowledge(&[(wiki, cursor)])?;
                }
            }
        }
    }
}

/// The wiki does not know an id that was made up, so such a page goes by its title.
fn pages_of(notice: StoredNotice) -> Vec<Page> {
    let mut titles = notice.titles.into_iter();
    let page = |id| match titles.next().flatten() {
        Some(title) if id >= FIRST_DERIVED_PAGE => Page::Title(title),
        _ => Page::Id(id),
    };
    notice.pages.into_iter().map(page).collect()
}

fn given_up(Target { wiki, url }: &Target, failure: &Failure) -> Error {
    Error::new(ErrorKind::Other, format!("could not purge {wiki} at {url}: {failure}; its messages stay in the outbox"))
}
