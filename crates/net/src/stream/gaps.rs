//! Detects a gap in the history of a resumed stream, and a Kafka topic that has gone idle.
//!
//! The server reports no error when it is asked for more history than it has kept. But we always resume shortly before
//! an event that we have seen. If the stream starts well after that event, events are missing.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::time::Duration;

use chrono::{DateTime, SecondsFormat};

use super::event_id::Millis;
use super::position::{Position, Topic};

/// How long after a known event a resumed stream may start without that counting as a gap.
pub const TOLERANCE: Millis = 2 * 60_000;
/// The tolerance if no event was ever seen. It is long, because the stream may simply have been quiet.
const TOLERANCE_AT_START: Millis = 24 * 3_600_000;

/// A topic is idle once the reader has spent this long waiting for the network without an event from it.
const IDLE: Duration = Duration::from_secs(30);
/// One wait counts for no more than this, so that a stalled server does not make topics look idle.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// A suspected gap is certain once the server has had nothing to send for this long, in pauses of at least `PAUSE`.
const PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(500);

/// A period whose events the server has already discarded.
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
pub struct GapDetector {
    /// The total time spent waiting on this connection, and that total at each topic's last event.
    waited: Duration,
    waited_at_event: HashMap<String, Duration>,
    /// The topics seen, and the time of the earliest event. Both are reset when a connection starts with a new topic.
    heard: HashSet<String>,
    earliest: Option<Millis>,
    /// What `LONGEST_WAIT` has cut from the waits since the last event.
    uncounted: Duration,
    /// The pauses since a gap was first suspected, on all connections.
    paused: Duration,
}

impl GapDetector {
    pub fn start_connection(&mut self) {
        (self.waited, self.uncounted) = (Duration::ZERO, Duration::ZERO);
        self.waited_at_event.clear();
    }

    pub fn add_wait(&mut self, wait: Duration) {
        self.waited += wait.min(LONGEST_WAIT);
        self.uncounted += wait.saturating_sub(LONGEST_WAIT);
    }

    /// Call it before each event. One that `is_live` shows that the stream was quiet before it, and not stalled.
    pub fn end_wait(&mut self, is_live: bool) {
        let uncounted = std::mem::take(&mut self.uncounted);
        if is_live {
            self.waited += uncounted;
        }
    }

    /// Notes a wait during which a gap was suspected.
    pub fn add_suspicious_wait(&mut self, wait: Duration) {
        if wait >= PAUSE {
            self.paused += wait;
        }
    }

    /// How much longer the server may pause before a suspected gap is certain.
    pub fn patience(&self) -> Duration {
        PATIENCE.saturating_sub(self.paused).max(PAUSE)
    }

    /// Records an event before `position` advances over it. Returns the gap, if it is its topic's first event on this
    /// connection and comes too late.
    pub fn add_event(&mut self, position: &Position, topic: &str, time: Millis) -> Option<Gap> {
        if self.waited_at_event.is_empty() && !position.topics.get(topic).is_some_and(|it| it.has_event) {
            self.heard.clear();
            (self.earliest, self.paused) = (None, Duration::ZERO);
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

    /// A topic that has gone idle. It should be dropped from the position, since the stream resumes from its oldest
    /// topic.
    pub fn idle_topic<'a>(&self, position: &'a Position) -> Option<(&'a String, &'a Topic)> {
        let silence = |name| self.waited - self.waited_at_event.get(name).copied().unwrap_or_default();
        position.topics.iter().find(|(name, _)| position.topics.len() > 1 && silence(*name) >= IDLE)
    }

    /// A topic that has not come back, and the gap that there is unless its backlog is still to come.
    pub fn suspected_gap<'a>(&self, position: &'a Position) -> Option<(&'a String, Gap)> {
        position.topics.iter().find_map(|(name, topic)| Some((name, self.gap_after(name, topic)?)))
    }

    /// The gap for a topic that the stream has stopped sending, if the other topics start well after its last event.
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
        let mut gap_detector = GapDetector::default();
        for _ in 0..IDLE.as_secs() {
            assert_eq!(gap_detector.idle_topic(&position), None);
            gap_detector.add_wait(Duration::from_secs(50));
            assert_eq!(gap_detector.add_event(&position, "b", 1_000_000), None);
        }
        let (name, topic) = gap_detector.idle_topic(&position).unwrap();
        assert_eq!((&**name, gap_detector.gap_after(name, topic)), ("a", Some(Gap { from: 8, to: 1_000_000 })));
        gap_detector.start_connection();
        assert_eq!(gap_detector.idle_topic(&position), None);
    }

    #[test]
    fn one_long_wait_counts_in_full_if_a_live_event_ends_it() {
        let position = Position::after_event_id(r#"[{"topic":"a","timestamp":9},{"topic":"b","timestamp":5}]"#);
        let mut gap_detector = GapDetector::default();
        for is_live in [false, true] {
            gap_detector.add_wait(IDLE);
            gap_detector.end_wait(is_live);
            gap_detector.add_event(&position, "a", 9);
            assert_eq!(gap_detector.idle_topic(&position).map(|(name, _)| &**name), is_live.then_some("b"));
        }
    }
}
