//! Follows an event stream in batches, and keeps its position in the wikis directory.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use wikimill_disk::FileLock;
use wikimill_net::stream::{self, Item, Position, Step, Subscription};
use wikimill_net::{Client, Url};
use wikimill_usage::dispatch::{Change, Outbox, Queue};
use wikimill_usage::feed::{Feed, LineBatch};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Error, ErrorKind, Result};

const RECENT_CHANGES: [&str; 2] = ["recentchange", "mediawiki.recentchange"];
const PAGE_PROPERTIES: &str = "mediawiki.page-properties-change";

pub struct FollowOptions {
    pub url: Url,
    /// The wiki whose events are changes to entities.
    pub repository: String,
    /// Whether the results go to the outbox. That has a position of its own, which other runs leave alone.
    pub is_queued: bool,
    /// Whether to start from the stored position.
    pub resumes: bool,
    /// Whether a gap in the stream's history is only a warning.
    pub skips_gaps: bool,
}

impl FollowOptions {
    /// The URL with the stream that tells of newly connected pages, if it has `recentchange` without that. An edit
    /// summary does not always name a new sitelink, and its page has no usage yet by which to find it.
    fn url_with_page_properties(&self) -> Option<Url> {
        stream::with_companion(&self.url, &RECENT_CHANGES, PAGE_PROPERTIES)
    }

    /// One for each stream that is read. Its position and its lock go by it.
    fn keys(&self) -> Vec<String> {
        let destination = if self.is_queued { "queue" } else { "print" };
        let key = |name| format!("{destination}-{}", digest(&format!("{} {name}", self.repository)));
        stream::stream_names(self.url_with_page_properties().as_ref().unwrap_or(&self.url))
            .into_iter()
            .map(key)
            .collect()
    }

    /// The earliest of the streams' positions. A stream that has none starts with the others.
    fn stored_position(&self, outbox: &Outbox) -> Result<Position> {
        let unreadable = |cause| {
            let message =
                format!("the stored position in this stream is unreadable ({cause}); add --no-resume to start anew");
            Error::new(ErrorKind::Damaged, message)
        };
        let mut positions = Vec::new();
        for key in self.keys() {
            if let Some(json) = outbox.stream_position(&key)? {
                positions.push(serde_json::from_str(&json).map_err(unreadable)?);
            }
        }
        if let Some(position) = positions.into_iter().reduce(Position::earliest) {
            return Ok(position);
        }
        // Release 0.1.0 stored the last event's id, under the URL as it was typed.
        for url in stream::spellings(&self.url) {
            if let Some(id) = outbox.stream_position(&digest(&url))? {
                return Ok(Position::after_event_id(&id));
            }
        }
        Ok(Position::default())
    }
}

/// A URL may hold a secret, so it is never stored.
fn digest(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

/// The one reader of a stream for a wikis directory.
pub struct Follower {
    feed: Feed,
    steps: Receiver<Step>,
    /// After the batches that were handed out. The thread that reads the stream is further on.
    position: Position,
    keys: Vec<String>,
    _locks: Vec<FileLock>,
}

impl Follower {
    pub fn start(
        outbox: &Outbox,
        client: Arc<Client>,
        options: FollowOptions,
        warn: impl Fn(&str) + Send + 'static,
    ) -> Result<Self> {
        let keys = options.keys();
        let busy = "another process is following one of these streams for this wikis directory; stop it first";
        let lock = |key| outbox.try_lock(&format!("follow-{key}"))?.ok_or_else(|| Error::busy(busy));
        let locks = keys.iter().map(lock).collect::<Result<_, _>>()?;
        let position = if options.resumes { options.stored_position(outbox)? } else { Position::default() };
        let wider = options.url_with_page_properties();
        let FollowOptions { url, repository, skips_gaps, .. } = options;
        let warning = format!(
            "{url} has no stream {PAGE_PROPERTIES}, so a newly connected page is reached only if the edit summary names it"
        );
        let fallback = wider.is_some().then(|| (url.clone(), warning));
        let subscription =
            Subscription { client, url: wider.unwrap_or(url), fallback, position: position.clone(), skips_gaps };

        let (step_sender, steps) = channel();
        let feed = Feed::spawn(true, move |sender| {
            let mut events = 0;
            let outcome = subscription.read(|item| {
                let (line, step) = line_and_step(item, &repository, &warn);
                let mut piece = LineBatch::default();
                if let Some(line) = line {
                    events += 1;
                    piece.push(events, line.trim().as_bytes());
                }
                piece.steps = usize::from(step.is_some());
                step.is_none_or(|step| step_sender.send(step).is_ok()) && sender.send(piece)
            });
            outcome.map_err(|error| wikimill_usage::Error::Read(io::Error::other(with_remedy(&error))))
        });
        Ok(Self { feed, steps, position, keys, _locks: locks })
    }

    /// Waits for the next events, which are numbered from 1. `None` once the server has ended the stream for good.
    pub fn next_batch(&mut self) -> wikimill_usage::Result<Option<LineBatch>> {
        let batch = self.feed.next_batch()?;
        for step in self.steps.iter().take(batch.as_ref().map_or(0, |batch| batch.steps)) {
            self.position.advance(&step);
        }
        Ok(batch)
    }

    /// Has the queue's next commit record that every batch so far is dispatched. Call it once their results are
    /// pushed or printed, so that a crash repeats events rather than loses them.
    pub fn save_position(&self, queue: &mut Queue) {
        let json = serde_json::to_string(&self.position).expect("a position serializes");
        self.keys.iter().for_each(|key| queue.set_stream_position(key, json.clone()));
    }
}

fn line_and_step(item: Item, repository: &str, warn: impl Fn(&str)) -> (Option<String>, Option<Step>) {
    match item {
        Item::Event { data, mut step } => {
            // A rejected event is kept on one line, and in JSON a line break is only white space.
            let line = data.replace('\n', " ");
            if let (Some(step), Ok(None)) = (&mut step, Change::parse(line.as_bytes(), repository)) {
                step.allow_repeat();
            }
            (Some(line), step)
        }
        Item::Step(step) => (None, Some(step)),
        Item::TooLong => (Some("(an event of more than 16 MiB)".into()), None),
        Item::Warning(warning) => {
            warn(&warning);
            (None, None)
        }
        Item::Reconnecting => (None, None),
    }
}

fn with_remedy(error: &stream::Error) -> String {
    match error {
        stream::Error::Gap { .. } => format!(
            "{error}, so the changes of that time are missing; dispatch them from a `wikimill diff` of two dumps, \
             and add --skip-gap to go on"
        ),
        stream::Error::Failed { failure, .. } if !failure.is_temporary && failure.status.is_some() => {
            format!("{error}; check the URL and --contact, or try --no-resume")
        }
        stream::Error::Failed { .. } => error.to_string(),
    }
}
