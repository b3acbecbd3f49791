//! Stays current by the stream of mutations.

use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use wikimill_disk::now;
use wikimill_net::Url;
use wikimill_net::api::Edit;
use wikimill_net::stream::{self, Item, Position, Subscription};

use super::fetch::{DAY, Feeds, IDS_PER_COMMIT};
use super::merging::{LARGE_LAYER_TRIPLES, merging_beside};
use crate::error::{Error, ErrorKind, Result};

/// Edits are collected for this long. At 50 edits a second, that keeps within Wikimedia's limit on requests.
const GATHERING: Duration = Duration::from_secs(1);

/// Events are not quite in order of time, so the stream is asked for so many seconds before the cursor.
const REWIND: u64 = 60;

/// A stream that skips more seconds than this has lost its history.
const LONGEST_SILENCE: u64 = 120;

/// Further behind than this, incrementals are far quicker than fetching each entity.
const FAR_BEHIND: u64 = 2 * DAY;

/// The reader waits when so many events are unread. If the server then cuts the stream, it resumes.
const EVENTS_AHEAD: usize = 10_000;

enum Heard {
    Edit(Edit),
    Warning(String),
    Failed(stream::Error),
}

impl Feeds<'_, '_> {
    /// Runs until the server ends the stream for good, or until `goes_on` says no.
    pub fn follow(&mut self, goes_on: impl Fn() -> bool) -> Result<()> {
        let no_stream = "this store is not of Wikidata; name its stream of mutations with --stream";
        let url = self.stream.clone().ok_or_else(|| Error::new(ErrorKind::Unavailable, no_stream))?;
        self.tries = None;
        self.recording(|feeds| {
            feeds.updater.commit(|_| Ok(()))?;
            if let Some(mirror) = feeds.mirror.clone().filter(|_| feeds.heard_until + FAR_BEHIND < now()) {
                feeds.apply_days(&mirror)?;
            }
            let heard = feeds.listen(&url)?;
            feeds.large_layer = LARGE_LAYER_TRIPLES;
            merging_beside(feeds.updater.store, feeds.updater.resources, feeds.updater.observe, || {
                while feeds.gather(&heard)? {
                    if !goes_on() {
                        return Ok(());
                    }
                }
                feeds.settle_until(0)
            })
        })
    }

    fn listen(&self, url: &Url) -> Result<Receiver<Heard>> {
        let since = self.heard_until.saturating_sub(REWIND) as i64 * 1000;
        let url = url.with_parameter("since", Some(since)).parse().map_err(Error::request)?;
        // Gaps are filled here, so the reader only has to go on.
        let subscription = Subscription {
            client: self.client.clone(),
            url,
            fallback: None,
            position: Position::default(),
            skips_gaps: true,
        };
        let (sender, receiver) = sync_channel(EVENTS_AHEAD);
        std::thread::spawn(move || {
            let outcome = subscription.read(|item| {
                let heard = match item {
                    Item::Event { data, .. } => Edit::of_event(&data).map_or_else(|| unreadable(&data), Heard::Edit),
                    Item::TooLong => unreadable("(more than 16 MiB)"),
                    Item::Warning(warning) => Heard::Warning(warning),
                    Item::Step(_) | Item::Reconnecting => return true,
                };
                sender.send(heard).is_ok()
            });
            outcome.or_else(|error| sender.send(Heard::Failed(error)).map_err(drop))
        });
        Ok(receiver)
    }

    /// Collects edits for a while, and commits them. Returns whether the stream goes on.
    fn gather(&mut self, heard: &Receiver<Heard>) -> Result<bool> {
        let (deadline, before) = (Instant::now() + GATHERING, self.heard_until);
        let mut has_ended = false;
        while !has_ended && self.dirty_count() < 10 * IDS_PER_COMMIT {
            match heard.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Heard::Edit(edit)) => {
                    // A time in the future would carry the cursor past edits that are still to come.
                    let time = edit.time.min(now());
                    if time > self.heard_until + LONGEST_SILENCE {
                        self.fill_gap(time, "the stream skips some time")?;
                    }
                    self.mark(Edit { time, ..edit });
                    self.heard_until = self.heard_until.max(time);
                }
                Ok(Heard::Warning(warning)) => self.warn(&warning),
                Ok(Heard::Failed(error)) => return Err(Error::of(&error)),
                Err(RecvTimeoutError::Disconnected) => has_ended = true,
                Err(RecvTimeoutError::Timeout) => break,
            }
            if deadline.elapsed() > GATHERING {
                break;
            }
        }
        match self.next_turn() {
            Some(turn) if turn <= Instant::now() => self.settle()?,
            _ if self.heard_until > before => self.settle()?,
            _ => std::thread::sleep(deadline.saturating_duration_since(Instant::now()).min(GATHERING / 10)),
        }
        Ok(!has_ended)
    }
}

fn unreadable(data: &str) -> Heard {
    let start = wikimill_model::text::shortened(data, 200);
    Heard::Warning(format!(
        "skipped an event without an entity_id and a meta.dt; is this the stream of mutations? {start}"
    ))
}
