//! A change to one entity, whichever way it arrived.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::feed::check_line;
use crate::{Aspect, Code, Invalid};
use hashbrown::HashMap;
use serde::Serialize;
use serde_json::Value;
use wikimill_model::EntityId;

use super::{CompactDiff, recent_change};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Add,
    Update,
    /// A deletion, or a merge into another entity.
    Remove,
    Restore,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        ["add", "update", "remove", "restore"][self as usize]
    }
}

/// The parts of an entity that a change touched, or may have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Touched {
    /// A bare aspect stands for every language or property, and `T` for the title on every wiki.
    pub aspects: BTreeSet<Aspect>,
    /// The wikis whose sitelink got another title, each with the old and new titles that are known.
    pub titles: BTreeMap<String, BTreeSet<String>>,
    /// Pages that were connected to the item or disconnected from it, as wiki and page id. `titles` has their wikis.
    pub linked_pages: BTreeSet<(String, u32)>,
    /// Whether the change may also affect the forms and senses of a lexeme.
    pub parts: bool,
    /// Whether `titles` may lack an old title. If so, the page that is connected to the item is notified in its place.
    pub hides_old_titles: bool,
}

impl Touched {
    pub fn everything() -> Self {
        let codes = Code::ALL.into_iter().filter(|&code| code != Code::Everything);
        Self { aspects: codes.map(Aspect::bare).collect(), parts: true, ..Self::default() }
    }

    /// Adds the aspect with this language or property. An empty or invalid `modifier` adds the bare aspect.
    pub fn add(&mut self, code: Code, modifier: &str) {
        self.aspects.insert(Aspect::modified(code, modifier).unwrap_or(Aspect::bare(code)));
        if code == Code::Claims {
            self.add(Code::FullClaims, modifier);
        }
    }

    /// Notes that the sitelink to `site` has another title.
    pub fn add_titles<'a>(&mut self, site: &str, titles: impl IntoIterator<Item = &'a str>) {
        self.aspects.insert(Aspect::bare(Code::Sitelinks));
        self.titles.entry(site.to_owned()).or_default().extend(titles.into_iter().map(str::to_owned));
    }

    pub(crate) fn unite(&mut self, other: Self) {
        self.aspects.extend(other.aspects);
        self.linked_pages.extend(other.linked_pages);
        self.parts |= other.parts;
        self.hides_old_titles |= other.hides_old_titles;
        for (site, titles) in other.titles {
            self.titles.entry(site).or_default().extend(titles);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub entity: EntityId,
    pub action: Action,
    pub touched: Touched,
    pub user: Option<String>,
    pub revision: Option<u64>,
    /// How many changes were coalesced into this one.
    pub count: u64,
}

impl Change {
    pub fn new(entity: EntityId, action: Action, mut touched: Touched) -> Self {
        // Also touch `O`, to reach pages that only checked whether the entity exists. Wikibase leaves those stale.
        if action != Action::Update || touched.aspects.is_empty() {
            touched.aspects.insert(Aspect::bare(Code::Other));
        }
        touched.parts |= action != Action::Update;
        Self { entity, action, touched, user: None, revision: None, count: 1 }
    }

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
        Self::from_json(&serde_json::from_slice(json)?, repository)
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

    /// Merges each run of changes that one user made to one entity, as Wikibase does, into its first change.
    pub(crate) fn coalesce(changes: Vec<Self>) -> Vec<Self> {
        let (mut runs, mut latest) = (Vec::<Self>::with_capacity(changes.len()), HashMap::<EntityId, usize>::new());
        for change in changes {
            let continues = |run: &&mut Self| {
                run.user == change.user
                    && (run.action == change.action || (run.action, change.action) == (Action::Add, Action::Update))
            };
            if let Some(run) = latest.get(&change.entity).map(|&index| &mut runs[index]).filter(continues) {
                run.touched.unite(change.touched);
                run.revision = change.revision.or(run.revision);
                run.count += change.count;
            } else {
                latest.insert(change.entity, runs.len());
                runs.push(change);
            }
        }
        runs
    }
}

/// Gets a field by its name in a job, such as `type`, or by its name in the table, such as `change_type`.
fn column<'a>(row: &'a Value, name: &str) -> Option<&'a Value> {
    row.get(name).or_else(|| row.get(format!("change_{name}")))
}

/// Parses a value that is a string of JSON, which is how Wikibase nests it. Other values are returned as they are.
fn decoded(value: Option<&Value>) -> Result<Cow<'_, Value>, Invalid> {
    match value {
        Some(Value::String(json)) if !json.is_empty() => serde_json::from_str(json)
            .map(Cow::Owned)
            .map_err(|error| Invalid(format!("a string that should hold JSON does not: {}", Invalid::from(error)))),
        Some(Value::String(_)) | None => Ok(Cow::Borrowed(&Value::Null)),
        Some(other) => Ok(Cow::Borrowed(other)),
    }
}
