//! Posts each wiki's outbox to a URL: in order, at least once, and every wiki at its own pace.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use wikimill_disk::FileLock;
use wikimill_net::{Backoff, Client, Failure, Url};
use wikimill_usage::dispatch::{Backlog, Outbox};

use crate::error::{Error, ErrorKind, Result};

/// A batch ends at this many messages, or with the one that reaches this size.
const BATCH_MESSAGES: u64 = 100;
const BATCH_BYTES: usize = 64 << 10;

/// Requests under way at once, at most one for each wiki. One that has become slow no longer counts.
const PROMPT_REQUESTS: usize = 16;
const SLOW: Duration = Duration::from_secs(1);

/// How often to look for new messages when there is nothing else to do.
const POLL: Duration = Duration::from_millis(100);

/// A URL in which `{wiki}` stands for a wiki's name. It is displayed without the parts that may hold a secret.
#[derive(Clone)]
pub struct Endpoint {
    template: String,
    shown: Url,
}

impl FromStr for Endpoint {
    type Err = <Url as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { template: text.to_owned(), shown: text.replace("{wiki}", "WIKI").parse()? })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.fmt(formatter)
    }
}

/// Posts an outbox. Only one process can do so at a time.
pub struct Delivery<'a> {
    outbox: &'a Outbox,
    client: &'a Client,
    endpoint: &'a Endpoint,
    /// Sent as a bearer token.
    pub token: Option<String>,
    /// Once no more messages are coming, a wiki is given up after this many failures in a row.
    pub tries: u32,
    _lock: FileLock,
}

/// How the posts for one wiki are going.
struct WikiState {
    in_flight_since: Option<Instant>,
    /// The end of the pause after a failure; otherwise the end of the last request, which makes turns fair.
    ready_at: Option<Instant>,
    backoff: Backoff,
    last_failure: Option<Failure>,
}

impl WikiState {
    /// The failure that ends the attempts, once no more messages are coming.
    fn final_failure(&self, tries: u32) -> Option<&Failure> {
        let failure = self.last_failure.as_ref().filter(|_| self.in_flight_since.is_none())?;
        (self.backoff.failures() >= tries || failure.asks_for_long_wait()).then_some(failure)
    }
}

/// Makes this process the only one that takes messages out.
pub(crate) fn lock_outbox(outbox: &Outbox) -> Result<FileLock> {
    let busy = "another process is delivering this outbox; stop it, or use --queue and leave delivery to it";
    outbox.try_lock("deliver")?.ok_or_else(|| Error::busy(busy))
}

impl<'a> Delivery<'a> {
    pub fn new(outbox: &'a Outbox, client: &'a Client, endpoint: &'a Endpoint) -> Result<Self> {
        Ok(Self { outbox, client, endpoint, token: None, tries: 7, _lock: lock_outbox(outbox)? })
    }

    /// Delivers until `is_closing` is set and every outbox is empty or given up. Returns the number of messages.
    /// `warn` gets the wiki, its number of failures in a row, and the latest.
    pub fn run(&self, is_closing: &AtomicBool, warn: impl Fn(&str, u32, &Failure)) -> Result<u64> {
        let (report, reports) = channel();
        let (mut states, mut delivered) = (BTreeMap::<String, WikiState>::new(), 0);
        let new_state =
            || WikiState { in_flight_since: None, ready_at: None, backoff: self.client.backoff(), last_failure: None };
        std::thread::scope(|scope| {
            loop {
                let is_closing = is_closing.load(SeqCst);
                let mut backlogs: Vec<_> =
                    self.outbox.backlogs()?.into_iter().filter(|(_, due)| due.pending() > 0).collect();
                let final_failures = backlogs.iter().map(|(wiki, _)| states.get(wiki)?.final_failure(self.tries));
                if is_closing && let Some(failures) = final_failures.collect::<Option<Vec<_>>>() {
                    let Some(first) = failures.first() else { return Ok(delivered) };
                    let wikis = Vec::from_iter(backlogs.into_iter().map(|(wiki, _)| wiki)).join(", ");
                    let remedy = "the messages stay in the outbox for the next --deliver";
                    let message = format!("could not deliver to {wikis}: {}: {first}; {remedy}", self.endpoint);
                    return Err(Error::new(ErrorKind::Other, message));
                }

                let is_prompt = |state: &&WikiState| state.in_flight_since.is_some_and(|since| since.elapsed() < SLOW);
                let mut free = PROMPT_REQUESTS.saturating_sub(states.values().filter(is_prompt).count());
                backlogs.sort_by_key(|(wiki, _)| states.get(wiki).and_then(|state| state.ready_at));
                for (wiki, backlog) in backlogs {
                    let (state, now) = (states.entry(wiki.clone()).or_insert_with(new_state), Some(Instant::now()));
                    let is_given_up = is_closing && state.final_failure(self.tries).is_some();
                    if free > 0 && state.in_flight_since.is_none() && state.ready_at <= now && !is_given_up {
                        (state.in_flight_since, free) = (now, free - 1);
                        let report = report.clone();
                        scope.spawn(move || report.send((self.post(&wiki, backlog), wiki)).is_ok());
                    }
                }

                let finished: Vec<_> = reports.recv_timeout(POLL).into_iter().chain(reports.try_iter()).collect();
                let mut cursors = Vec::new();
                for (outcome, wiki) in &finished {
                    let state = states.entry(wiki.clone()).or_insert_with(new_state);
                    let mut pause = Duration::ZERO;
                    match outcome {
                        Ok((cursor, count)) => {
                            state.backoff.reset();
                            cursors.push((wiki.as_str(), *cursor));
                            delivered += count;
                        }
                        Err(failure) => {
                            pause = state.backoff.pause_after(failure);
                            warn(wiki, state.backoff.failures(), failure);
                        }
                    }
                    (state.in_flight_since, state.ready_at) = (None, Some(Instant::now() + pause));
                    state.last_failure = outcome.as_ref().err().cloned();
                }
                if !cursors.is_empty() {
                    self.outbox.acknowledge(&cursors)?;
                }
            }
        })
    }

    /// Posts the first batch of the backlog, and returns its last cursor and its length. A damaged outbox fails like a
    /// broken receiver: for its own wiki only.
    fn post(&self, wiki: &str, backlog: Backlog) -> Result<(u64, u64), Failure> {
        let last = backlog.last.min(backlog.acknowledged + BATCH_MESSAGES);
        let messages =
            self.outbox.read_until(wiki, backlog.acknowledged, last, BATCH_BYTES).map_err(Failure::temporary)?;
        let (count, texts) = (messages.len() as u64, Vec::from_iter(messages.iter().map(|message| &*message.json)));
        let cursor = backlog.acknowledged + count;
        // A wiki's name needs no escaping, in JSON or in a URL.
        let body = format!(r#"{{"wiki":"{wiki}","cursor":{cursor},"messages":[{}]}}"#, texts.join(","));
        self.client.post_json(&self.endpoint.template.replace("{wiki}", wiki), self.token.as_deref(), &body)?;
        Ok((cursor, count))
    }
}
