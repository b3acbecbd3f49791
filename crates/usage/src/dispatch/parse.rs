//! Recognises the formats in which a change can arrive, and parses rows of `wb_changes`.

use std::borrow::Cow;

use serde_json::Value;
use wikimill_model::EntityId;

use super::touched::Touched;
use super::{Action, Change, CompactDiff, recent_change};
use crate::Invalid;
use crate::feed::check_line;

impl Change {
    /// Parses a line of `wikimill diff`, a row or job of Wikibase's `wb_changes`, or an event of the streams
    /// `recentchange` and `page-properties-change`. `None` is a line that changes no entity of the wiki named
    /// `repository`. Server-sent events that span lines must go through an [`EventJoiner`](super::EventJoiner) first.
    pub fn parse(line: &[u8], repository: &str) -> Result<Option<Self>, Invalid> {
        if [":", "event:", "id:", "retry:"].iter().any(|field| line.starts_with(field.as_bytes()))
            && !line.trim_ascii_end().contains(&b'\n')
        {
            return Ok(None);
        }
        let json = check_line(line)?.strip_prefix(b"data:").unwrap_or(line);
        Self::from_json(&serde_json::from_slice(check_size(json)?)?, repository)
    }

    /// As [`Self::parse`].
    pub fn from_json(json: &Value, repository: &str) -> Result<Option<Self>, Invalid> {
        let has = |keys: &[&str]| keys.iter().any(|key| json.get(key).is_some());
        // A line meant for `usage set` has a wiki and a title too.
        let is_bare_event = has(&["title"]) && has(&["wiki", "server_name", "comment"]) && !has(&["page"]);
        if column(json, "object_id").is_some() {
            Self::from_row(json).map(Some)
        } else if has(&["added_properties", "removed_properties"]) {
            recent_change::parse_page_properties(json)
        } else if has(&["meta", "type"]) && has(&["meta", "wiki", "server_name", "title"]) || is_bare_event {
            recent_change::parse(json, repository)
        } else {
            Err(Invalid(r#"expected a change with "type" and "object_id", or a recentchange event"#.into()))
        }
    }

    fn from_row(row: &Value) -> Result<Self, Invalid> {
        let text =
            |name| column(row, name).and_then(Value::as_str).ok_or(Invalid(format!("{name:?} must be a string")));
        let entity = text("object_id")?.parse::<EntityId>().map_err(|error| Invalid(error.to_string()))?;
        let kind = text("type")?;
        let action = [Action::Add, Action::Update, Action::Remove, Action::Restore]
            .into_iter()
            .find(|action| kind.rsplit_once('~').is_some_and(|(_, name)| name == action.as_str()))
            .ok_or_else(|| Invalid(format!("{kind:?} does not end in ~add, ~update, ~remove or ~restore")))?;
        let info = decoded(column(row, "info"))?;
        let diff = decoded(row.get("compactDiff").or(info.get("compactDiff")))?;
        let mut touched = if diff.is_null() { Touched::everything() } else { CompactDiff::from_json(&diff)?.touched() };
        // A redirected id shows all the data of its target, so any aspect may have changed.
        if row.get("redirect").is_some_and(Value::is_string) {
            touched.unite(Touched::everything());
        }
        let metadata = row.get("metadata").unwrap_or(&info["metadata"]);
        let user = metadata.get("user_text").or(column(row, "user_id")).filter(|user| !user.is_null());
        let revision = column(row, "revision_id").unwrap_or(&metadata["rev_id"]);
        Ok(Self {
            user: user.map(|user| user.as_str().map_or_else(|| user.to_string(), str::to_owned)),
            revision: revision.as_u64().or_else(|| revision.as_str()?.parse().ok()),
            ..Self::new(entity, action, touched)
        })
    }
}

/// Gets a field by its name in a job, such as `type`, or by its name in the table, such as `change_type`.
fn column<'a>(row: &'a Value, name: &str) -> Option<&'a Value> {
    row.get(name).or_else(|| row.get(format!("change_{name}")))
}

/// Parses a value that is a string of JSON, which is how Wikibase nests it. Other values are returned as they are.
fn decoded(value: Option<&Value>) -> Result<Cow<'_, Value>, Invalid> {
    match value {
        Some(Value::String(json)) if !json.is_empty() => serde_json::from_slice(check_size(json.as_bytes())?)
            .map(Cow::Owned)
            .map_err(|error| Invalid(format!("a string that should hold JSON does not: {}", Invalid::from(error)))),
        Some(Value::String(_)) | None => Ok(Cow::Borrowed(&Value::Null)),
        Some(other) => Ok(Cow::Borrowed(other)),
    }
}

/// Refuses JSON with far more values than any change has, since each takes up to 600 bytes once it is parsed.
fn check_size(json: &[u8]) -> Result<&[u8], Invalid> {
    const MOST_VALUES: usize = 50_000;
    // Every value but the outermost follows one of these bytes.
    if json.len() > MOST_VALUES && memchr::memchr3_iter(b',', b'[', b'{', json).nth(MOST_VALUES).is_some() {
        let why = format!("a change has at most {MOST_VALUES} commas and opening brackets; leave out unused fields");
        return Err(Invalid(why));
    }
    Ok(json)
}
