//! How far a stream has been read, in a form from which it resumes without loss.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::event_id::{self, Assignment, Millis};

/// Events are not quite in order of time, so a stream resumes this long before its position.
const REWIND: Millis = 60_000;
/// Beyond this, the oldest events are forgotten and may be given twice.
const MOST_REMEMBERED: usize = 20_000;

/// Stands for the topics that have not been heard since a reader was asked to start in the past.
pub(super) const OTHER_TOPICS: &str = "*";

/// `formats/wikis.md` specifies its JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Position {
    /// The last event id of a stream that cannot resume by time.
    pub(super) event_id: Option<String>,
    /// The time of the first connection. It is used only until the first event arrives.
    pub(super) start: Option<Millis>,
    /// How far each topic has been read. One can be hours ahead of another, and the stream resumes from the oldest.
    pub(super) topics: BTreeMap<String, Topic>,
    /// The time and digest of each recent event, so that it is recognised when resuming repeats it.
    seen: BTreeSet<(Millis, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(super) struct Topic {
    pub time: Millis,
    /// Whether an event is known to have this time, so that its absence from a replay shows a gap.
    pub has_event: bool,
}

/// One update of a [`Position`].
#[derive(Clone, Debug)]
pub struct Step(pub(super) Move);

#[derive(Clone, Debug)]
pub(super) enum Move {
    Start(Millis),
    EventId(String),
    /// Without a topic, the event's time is not trusted. Without a digest, the event is not remembered.
    Event {
        topic: Option<String>,
        time: Millis,
        digest: Option<u64>,
    },
    /// Keeps the position from passing this time until the topic sends an event or goes idle.
    HoldTopic(String, Millis),
    DropTopic(String),
}

impl Step {
    /// Keeps this event out of the position's list of seen events, which keeps a stored position small. Use it for an
    /// event that may safely be delivered twice.
    pub fn allow_repeat(&mut self) {
        if let Move::Event { digest, .. } = &mut self.0 {
            *digest = None;
        }
    }
}

/// How to ask a stream for what follows a position.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Resume {
    Fresh,
    Since(Millis),
    LastEventId(String),
}

impl Position {
    /// The position after the event with this id.
    pub fn after_event_id(id: &str) -> Self {
        let assignments = event_id::parse(id).filter(|all| !all.iter().any(Assignment::has_real_offset));
        let times: Vec<_> = assignments.iter().flatten().filter_map(|it| Some((&it.topic, it.timestamp?))).collect();
        let Some(newest) = times.iter().map(|&(_, time)| time).max() else {
            return Self { event_id: Some(id.to_owned()), ..Self::default() };
        };
        // An older time may not belong to an event: for a silent topic, the id repeats the time that was asked for.
        let topic = |time: Millis| Topic { time: time.saturating_sub(1), has_event: time == newest };
        Self { topics: times.into_iter().map(|(name, time)| (name.clone(), topic(time))).collect(), ..Self::default() }
    }

    /// A position from which nothing that follows either of the two is missed.
    pub fn earliest(mut self, mut other: Self) -> Self {
        if self.since().is_none() {
            return if other.since().is_some() { other } else { self };
        }
        self.start = self.start.into_iter().chain(other.start).min();
        self.seen.append(&mut other.seen);
        for (name, topic) in other.topics {
            let own = self.topics.entry(name).or_insert(topic);
            if topic.time < own.time {
                *own = topic;
            }
        }
        if !self.topics.is_empty()
            && let Some(start) = self.start.take()
        {
            let time = self.time().map_or(start, |time| time.min(start));
            self.topics.insert(OTHER_TOPICS.into(), Topic { time, has_event: false });
        }
        self
    }

    pub fn advance(&mut self, step: &Step) {
        match &step.0 {
            Move::Start(time) => self.start = Some(*time),
            Move::EventId(id) => *self = Self { event_id: Some(id.clone()), ..Self::default() },
            Move::HoldTopic(name, time) => {
                self.topics.insert(name.clone(), Topic { time: *time, has_event: false });
            }
            Move::DropTopic(name) => _ = self.topics.remove(name),
            Move::Event { topic, time, digest } => {
                if let Some(name) = topic {
                    (self.event_id, self.start) = (None, None);
                    if self.topics.get(name).is_none_or(|known| !known.has_event || known.time <= *time) {
                        self.topics.insert(name.clone(), Topic { time: *time, has_event: true });
                    }
                }
                self.seen.extend(digest.map(|digest| (*time, digest)));
                // Remember events for one more `REWIND`, because a replay can include events from before the requested
                // time.
                let oldest = self.since().map_or(Millis::MIN, rewound);
                while self.seen.len() > MOST_REMEMBERED || self.seen.first().is_some_and(|&(time, _)| time < oldest) {
                    self.seen.pop_first();
                }
            }
        }
    }

    pub(super) fn has_seen(&self, time: Millis, digest: u64) -> bool {
        self.seen.contains(&(time, digest))
    }

    /// The time of the topic that is furthest behind.
    pub(super) fn time(&self) -> Option<Millis> {
        self.topics.values().map(|topic| topic.time).min().or(self.start)
    }

    fn since(&self) -> Option<Millis> {
        self.time().map(rewound)
    }

    pub(super) fn resume(&self) -> Resume {
        let Some(id) = &self.event_id else { return self.since().map_or(Resume::Fresh, Resume::Since) };
        // Real offsets are exact, and are sent back. The offset -1 means "from the end" and would skip what arrived
        // meanwhile, so such a topic resumes by time, or from its start.
        let start = |it: &Assignment| (!it.has_real_offset()).then(|| it.timestamp.map_or(0, rewound));
        Resume::LastEventId(event_id::parse(id).map_or_else(|| id.clone(), |all| event_id::with_times(all, start)))
    }

    /// Resumes each topic that `id` lists at its own time, which repeats less when the topics are far apart.
    pub(super) fn resume_by_topic(&self, id: &str) -> Option<Resume> {
        let since = self.since().filter(|_| self.topics.len() > 1)?;
        let start = |it: &Assignment| Some(self.topics.get(&it.topic).map_or(since, |topic| rewound(topic.time)));
        Some(Resume::LastEventId(event_id::with_times(event_id::parse(id)?, start)))
    }
}

fn rewound(time: Millis) -> Millis {
    time.saturating_sub(REWIND).max(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_id_is_sent_back_only_where_it_is_exact() {
        let resume = |id| Position::after_event_id(id).resume();
        let by_time =
            r#"[{"topic":"a","timestamp":900001},{"topic":"b","offset":-1},{"topic":"c","timestamp":700001}]"#;
        assert_eq!(resume(by_time), Resume::Since(640_000));
        let safe = r#"[{"topic":"a","partition":0,"offset":7},{"topic":"b","partition":0,"timestamp":0}]"#;
        assert_eq!(resume(r#"[{"topic":"a","offset":7},{"topic":"b","offset":-1}]"#), Resume::LastEventId(safe.into()));
        let escaped = r#"[{"topic":"\u007f\u00e9\ud83d\ude00","partition":0,"offset":7}]"#;
        assert_eq!(resume(escaped), Resume::LastEventId(escaped.into()));
        assert_eq!(resume("[17]"), Resume::LastEventId("[17]".into()));
    }

    #[test]
    fn only_the_events_that_will_come_again_are_remembered() {
        let mut position = Position::default();
        for second in 0..1000 {
            position.advance(&Step(Move::Event { topic: Some("a".into()), time: second * 1000, digest: Some(1) }));
        }
        assert_eq!((position.resume(), position.seen.len()), (Resume::Since(939_000), 121));
    }
}
