//! Drains outboxes into MediaWiki's `action=purge`, every wiki at its own pace.

mod backlog;

use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use backlog::Backlog;
use wikimill_disk::{FileLock, LastError};
use wikimill_net::api::{Api, Credentials, Purger};
use wikimill_net::{Backoff, Client, Failure, Url};
use wikimill_usage::dispatch::Outbox;
use wikimill_usage::{Wikis, check_wiki_name};

use crate::deliver::lock_outbox;
use crate::error::{Error, ErrorKind, Result};

/// How often to look for new messages when there is nothing else to do.
const POLL: Duration = Duration::from_millis(100);

/// A refusal may be lifted, but repeated logins would get the account throttled.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(600);

/// Halving a batch so often leaves one page, and then another has had its turn.
const TRIES_TO_SINGLE_OUT: u32 = 8;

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
        let mut backlog = Backlog::new(Outbox::of(self.wikis), &target.wiki);
        // The pages that are set aside have their own pace, so that they do not hold up the others.
        let [mut fresh, mut set_aside] =
            [(); 2].map(|()| Turn { backoff: self.client.backoff(), at: Instant::now(), failure: None });
        while !self.is_abandoned.load(SeqCst) {
            let is_last_look = is_closing.load(SeqCst);
            backlog.fill()?;
            let turn = if backlog.fresh.is_empty() { &set_aside } else { &fresh };
            if is_last_look && backlog.fresh.is_empty() && backlog.set_aside.is_empty() {
                break;
            } else if let Some(failure) = turn.hopeless_failure(self.tries).filter(|_| is_last_look) {
                backlog.queue_again()?;
                return Err(given_up(target, failure));
            }
            let is_retry = !backlog.set_aside.is_empty() && set_aside.at <= Instant::now();
            if !is_retry && (backlog.fresh.is_empty() || fresh.at > Instant::now()) {
                std::thread::sleep(POLL);
                continue;
            }
            let pages = if is_retry { std::slice::from_ref(&backlog.set_aside[0]) } else { &backlog.fresh };
            let turn = if is_retry { &mut set_aside } else { &mut fresh };
            let failure = match purger.purge(pages) {
                Ok(done) => {
                    turn.succeed();
                    backlog.remove(&done)?;
                    continue;
                }
                Err(failure) => failure,
            };
            // The failure may be about one of the pages, which smaller batches will show.
            let may_be_a_page = purger.asked > 0 && pages.len() > 1 && turn.backoff.failures() < TRIES_TO_SINGLE_OUT;
            let page = Some(pages[0].clone()).filter(|_| purger.asked == 1);
            turn.fail(&failure, may_be_a_page);
            if turn.backoff.failures().is_power_of_two() {
                let which = page.as_ref().map_or(String::new(), |page| format!("{page} of "));
                let message = format!("purging {which}{} at {}: {failure}; trying again", target.wiki, target.url);
                LastError::record(self.wikis.directory(), &message);
                warn(&message);
            }
            if is_retry {
                backlog.set_aside.rotate_left(1);
                fresh.at = fresh.at.max(Instant::now() + failure.retry_after);
            } else if let Some(page) = page {
                backlog.fresh.remove(0);
                backlog.set_aside.push_back(page);
                set_aside.fail(&failure, false);
                if backlog.fresh.is_empty() {
                    fresh.succeed();
                    fresh.at += failure.retry_after;
                }
            } else {
                // Other pages get their turn, in case the first is the trouble.
                backlog.fresh.rotate_left(1);
                set_aside.at = set_aside.at.max(fresh.at);
            }
            backlog.queue_again()?;
        }
        Ok(backlog.purged)
    }
}

/// When some pages are tried next.
struct Turn {
    backoff: Backoff,
    at: Instant,
    /// Of the last attempt, unless a smaller batch may do better.
    failure: Option<Failure>,
}

impl Turn {
    fn succeed(&mut self) {
        self.backoff.reset();
        (self.at, self.failure) = (Instant::now(), None);
    }

    fn fail(&mut self, failure: &Failure, may_be_a_page: bool) {
        let pause = match self.backoff.pause_after(failure) {
            pause if failure.is_temporary => pause,
            _ if may_be_a_page => failure.retry_after,
            pause => pause.max(PAUSE_AFTER_REFUSAL),
        };
        self.at = Instant::now() + pause;
        self.failure = (!may_be_a_page || failure.asks_for_long_wait()).then(|| failure.clone());
    }

    /// A command that is to end does not wait for this to pass.
    fn hopeless_failure(&self, tries: u32) -> Option<&Failure> {
        let is_hopeless = |failure: &&Failure| {
            !failure.is_temporary || self.backoff.failures() >= tries || failure.asks_for_long_wait()
        };
        self.failure.as_ref().filter(is_hopeless)
    }
}

fn given_up(Target { wiki, url }: &Target, failure: &Failure) -> Error {
    Error::new(ErrorKind::Other, format!("could not purge {wiki} at {url}: {failure}; its messages stay in the outbox"))
}
