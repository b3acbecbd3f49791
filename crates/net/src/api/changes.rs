//! Which entities were edited, by a repository's lists and its stream of mutations.

use std::collections::BTreeMap;

use chrono::{DateTime, SecondsFormat};
use serde::Deserialize;
use serde_json::Value;
use wikimill_model::EntityId;

use super::Api;
use crate::Failure;
use crate::stream::parse_since;

/// Seconds since 1970 as `2025-01-06T12:00:00Z`.
pub fn timestamp(time: u64) -> String {
    DateTime::from_timestamp(time as i64, 0).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// A day or a time, in UTC unless it says otherwise, as seconds since 1970.
pub fn parse_time(text: &str) -> Option<u64> {
    u64::try_from(parse_since(text).filter(|_| text.contains('-'))? / 1000).ok()
}

/// `Q5`, `Property:P31` or `Lexeme:L7`.
pub(super) fn entity_of_title(title: &str) -> Option<EntityId> {
    let (namespace, name) = title.rsplit_once(':').unwrap_or(("", title));
    EntityId::parse(name.as_bytes()).filter(|_| ["", "Item", "Property", "Lexeme"].contains(&namespace))
}

/// Word that something happened to an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    pub entity: EntityId,
    /// Seconds since 1970.
    pub time: u64,
    /// The revision that it made or restored. A repair, a deletion and an entry in a log have none.
    pub revision: Option<u64>,
    pub is_deletion: bool,
    /// By a log. The stream gives a restoration its revision instead.
    pub is_restoration: bool,
}

#[derive(Deserialize)]
struct Mutation {
    entity_id: EntityId,
    rev_id: Option<u64>,
    operation: Option<String>,
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    dt: String,
}

impl Edit {
    /// Reads an event of the stream of mutations.
    pub fn of_event(data: &str) -> Option<Self> {
        let Mutation { entity_id, rev_id, operation, meta } = serde_json::from_str(data).ok()?;
        let (is_deletion, is_repair) =
            (operation.as_deref() == Some("delete"), operation.as_deref() == Some("reconcile"));
        let revision = rev_id.filter(|&revision| revision > 0 && !is_deletion && !is_repair);
        Some(Self { entity: entity_id, time: parse_time(&meta.dt)?, revision, is_deletion, is_restoration: false })
    }

    fn of_entry(entry: &Value) -> Option<Self> {
        let is = |action: &str| ["logaction", "action"].iter().any(|key| entry[key] == action);
        Some(Self {
            entity: entity_of_title(entry["title"].as_str()?)?,
            time: parse_time(entry["timestamp"].as_str()?)?,
            revision: entry["revid"].as_u64().filter(|&revision| revision > 0 && entry["type"] != "log"),
            is_deletion: is("delete"),
            is_restoration: is("restore"),
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum List {
    /// Edits, creations and logs. They are kept for 30 days.
    RecentChanges,
    /// Deletions and restorations. They are kept for ever.
    Deletions,
}

/// A list that is read a page at a time, the oldest entry first.
pub struct Listing {
    list: List,
    period: [String; 2],
    /// What the last page said about the next. `None` at the end.
    continuation: Option<BTreeMap<String, String>>,
}

impl Listing {
    pub fn new(list: List, from: u64, to: u64) -> Self {
        Self { list, period: [from, to].map(timestamp), continuation: Some(BTreeMap::new()) }
    }

    /// `None` after the last page.
    pub fn next_page(&mut self, api: &mut Api) -> Result<Option<Vec<Edit>>, Failure> {
        let (Some(continuation), [from, to]) = (&self.continuation, &self.period) else { return Ok(None) };
        let mut parameters = match self.list {
            List::RecentChanges => vec![
                ("list", "recentchanges"),
                ("rcdir", "newer"),
                ("rcstart", from),
                ("rcend", to),
                ("rctype", "edit|new|log"),
                ("rcprop", "title|ids|timestamp|loginfo"),
                ("rclimit", "500"),
            ],
            List::Deletions => vec![
                ("list", "logevents"),
                ("ledir", "newer"),
                ("lestart", from),
                ("leend", to),
                ("letype", "delete"),
                ("leprop", "title|timestamp|type"),
                ("lelimit", "500"),
            ],
        };
        let name = parameters[0].1;
        parameters.push(("action", "query"));
        parameters.extend(continuation.iter().map(|(name, value)| (&**name, &**value)));
        let reply: Value = api.get(&parameters)?;
        let entries =
            reply["query"][name].as_array().ok_or_else(|| Failure::temporary(format!("the reply lacks {name}")))?;
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let next = reply["continue"].as_object();
        self.continuation = next.map(|next| next.iter().map(|(name, value)| (name.clone(), text(value))).collect());
        Ok(Some(entries.iter().filter_map(Edit::of_entry).collect()))
    }
}
