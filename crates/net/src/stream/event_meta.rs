//! The metadata of an event of Wikimedia's EventStreams: its topic, time and identity.

use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDateTime};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::event_id::{Assignment, Millis};

#[derive(Default, Deserialize)]
struct Event {
    meta: Meta,
}

#[derive(Default, Deserialize)]
struct Meta {
    id: Option<String>,
    dt: Option<String>,
    topic: Option<String>,
    domain: Option<String>,
}

pub struct EventMeta {
    /// Empty if the event names none.
    pub topic: String,
    /// When the event entered the stream.
    pub time: Option<Millis>,
    /// Tells the event from others of the same time.
    pub digest: u64,
    /// A made-up event, with which Wikimedia tests that the stream is alive.
    pub is_canary: bool,
}

impl EventMeta {
    pub fn of(data: &str, id: &[Assignment]) -> Self {
        let Event { meta } = serde_json::from_str(data).unwrap_or_default();
        let own_places = id.iter().filter(|place| meta.topic.as_ref().is_none_or(|topic| *topic == place.topic));
        let time_in_id = own_places.filter_map(|place| place.timestamp?.checked_sub(1)).max();
        let only_topic = if let [only] = id { Some(only.topic.clone()) } else { None };
        Self {
            time: meta.dt.as_deref().and_then(parse_time).or(time_in_id),
            digest: xxh3_64(meta.id.as_deref().unwrap_or(data).as_bytes()),
            is_canary: meta.domain.as_deref() == Some("canary"),
            topic: meta.topic.or(only_topic).unwrap_or_default(),
        }
    }
}

/// Reads milliseconds since 1970, or an RFC 3339 time.
pub fn parse_time(text: &str) -> Option<Millis> {
    text.parse().ok().or_else(|| Some(DateTime::parse_from_rfc3339(text).ok()?.timestamp_millis()))
}

/// As [`parse_time`], and also a day, or a time in UTC without its zone or seconds.
pub fn parse_since(text: &str) -> Option<Millis> {
    let utc = text.trim_end_matches('Z');
    let completed = |ending| format!("{utc}{ending}").parse::<NaiveDateTime>().ok();
    parse_time(text)
        .or_else(|| Some(["", ":00", "T00:00:00"].into_iter().find_map(completed)?.and_utc().timestamp_millis()))
}

pub fn millis(time: SystemTime) -> Millis {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}
