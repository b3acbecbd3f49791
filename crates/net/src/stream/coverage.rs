//! Watches what a resumed stream sends, to notice a gap in its history and a topic that has gone idle.
//!
//! A stream does not say when it was asked for more history than it has. But it is always resumed before an event
//! that it has sent already, so there is a gap if it starts well after that event.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::time::Duration;

use chrono::{DateTime, SecondsFormat};

use super::event_id::Millis;
use super::position::{Position, Topic};

/// How much later than a known event a stream may start.
pub const TOLERANCE: Millis = 2 * 60_000;
/// The same before any event is known, when the stream may only have been quiet.
const TOLERANCE_AT_START: Millis = 24 * 3_600_000;

/// A topic has no backlog if the reader has waited this long for the network without an event from it.
const IDLE: Duration = Duration::from_secs(30);
/// One wait counts for no more than this, so that a stalled server does not make topics look idle.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// A time for which the stream has no events left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    pub from: Millis,
    pub to: Millis,
}

impl Gap {
    pub(super) fn beyond(tolerance: Millis, from: Millis, to: Millis) -> Option<Self> {
        (to.saturating_sub(from) > tolerance).then_some(Self { from, to })
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text =
            |time| DateTime::from_timestamp_millis(time).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true);
        write!(formatter, "a gap in its history, from {} to {}", text(self.from), text(self.to))
    }
}

#[derive(Default)]
pub struct Coverage {
    /// The time spent waiting on this connection, and what it was at each topic's last event.
    waited: Duration,
    waited_at_event: HashMap<String, Duration>,
    /// The topics heard and the earliest event, since the stream last began with a topic that was new.
    heard: HashSet<String>,
    earliest: Option<Millis>,
}

impl Coverage {
    pub fn start_connection(&mut self) {
        self.waited = Duration::ZERO;
        self.waited_at_event.clear();
    }

    pub fn add_wait(&mut self, wait: Duration) {
        self.waited += wait.min(LONGEST_WAIT);
    }

    /// Notes an event that `position` has not yet taken in. The first of a topic on a connection can show a gap.
    pub fn add_event(&mut self, position: &Position, topic: &str, time: Millis) -> Option<Gap> {
        if self.waited_at_event.is_empty() && !position.topics.contains_key(topic) {
            self.heard.clear();
            self.earliest = None;
        }
        self.earliest = Some(self.earliest.map_or(time, |earliest| earliest.min(time)));
        if self.waited_at_event.insert(topic.to_owned(), self.waited).is_some() {
            return None;
        }
        self.heard.insert(topic.to_owned());
        if let Some(start) = position.start {
            return Gap::beyond(TOLERANCE_AT_START, start, time);
        }
        // An event that names no topic may belong to any.
        let known =
            position.topics.iter().filter(|(name, known)| known.has_event && (*name == topic || topic.is_empty()));
        Gap::beyond(TOLERANCE, known.map(|(_, known)| known.time).max()?, time)
    }

    /// A topic that should stop holding the position back.
    pub fn idle_topic<'a>(&self, position: &'a Position) -> Option<(&'a String, &'a Topic)> {
        let silence = |name| self.waited - self.waited_at_event.get(name).copied().unwrap_or_default();
        position.topics.iter().find(|(name, _)| position.topics.len() > 1 && silence(*name) >= IDLE)
    }

    /// The gap after a topic that the stream has stopped sending, if the other topics do not reach back to its end.
    pub fn gap_after(&self, name: &str, topic: &Topic) -> Option<Gap> {
        Gap::beyond(TOLERANCE, topic.time, self.earliest?).filter(|_| topic.has_event && !self.heard.contains(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_is_idle_only_after_many_waits_without_it() {
        let position = Position::after_event_id(r#"[{"topic":"a","timestamp":9},{"topic":"b","timestamp":5}]"#);
        let mut coverage = Coverage::default();
        for _ in 0..IDLE.as_secs() {
            assert_eq!(coverage.idle_topic(&position), None);
            coverage.add_wait(Duration::from_secs(50));
            assert_eq!(coverage.add_event(&position, "b", 1_000_000), None);
        }
        let (name, topic) = coverage.idle_topic(&position).unwrap();
        assert_eq!((&**name, coverage.gap_after(name, topic)), ("a", Some(Gap { from: 8, to: 1_000_000 })));
        coverage.start_connection();
        assert_eq!(coverage.idle_topic(&position), None);
    }
}
