//! Fetches the present state of entities.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use serde_json::value::RawValue;
use wikimill_model::{EntityId, EntityKind};

use super::Api;
use super::changes::entity_of_title;
use crate::Failure;

pub const IDS_PER_REQUEST: usize = 50;

#[derive(Debug)]
pub enum Fetched {
    /// An entity or a merged id, as a JSON line of `wikimill update`.
    Present { line: String, revision: Option<u64> },
    /// Deleted, or never created.
    Missing,
    /// The repository does not take such an id.
    Refused,
}

#[derive(Deserialize)]
struct Entities {
    entities: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
struct Glance {
    lastrevid: Option<u64>,
    missing: Option<IgnoredAny>,
    redirects: Option<Redirect>,
}

#[derive(Deserialize)]
struct Redirect {
    to: EntityId,
}

#[derive(Deserialize)]
struct StoredRedirect {
    redirect: EntityId,
}

fn merge(id: EntityId, target: EntityId, revision: Option<u64>) -> Fetched {
    let mut line = json!({"entity": id, "redirect": target});
    revision.into_iter().for_each(|revision| line["lastrevid"] = revision.into());
    Fetched::Present { line: line.to_string(), revision }
}

fn title_of(id: EntityId) -> String {
    match id.kind() {
        EntityKind::Property => format!("Property:{id}"),
        EntityKind::Lexeme => format!("Lexeme:{id}"),
        _ => id.to_string(),
    }
}

impl Api {
    /// What the repository has under up to [`IDS_PER_REQUEST`] ids. An id is absent from the result if the reply had no
    /// room for it, or if two replicas disagreed. Ask for it again.
    pub fn fetch(&mut self, ids: &[EntityId]) -> Result<BTreeMap<EntityId, Fetched>, Failure> {
        let list = Vec::from_iter(ids.iter().map(EntityId::to_string)).join("|");
        let reply: Entities = match self.get(&[("action", "wbgetentities"), ("ids", &list)]) {
            // One such id fails the whole request.
            Err(failure) if failure.code.as_deref() == Some("no-such-entity") => {
                let [_, _, ..] = ids else { return Ok(ids.iter().map(|&id| (id, Fetched::Refused)).collect()) };
                let (first, second) = ids.split_at(ids.len() / 2);
                return Ok(self.fetch(first)?.into_iter().chain(self.fetch(second)?).collect());
            }
            reply => reply?,
        };
        let (mut found, mut doubtful) = (BTreeMap::new(), BTreeMap::new());
        for &id in ids {
            let Some(json) = reply.entities.get(&id.to_string()).map(|json| json.get()) else { continue };
            match serde_json::from_str(json) {
                // The reply has the target in its place, and calls a double redirect missing.
                Ok(Glance { redirects: Some(Redirect { to }), .. }) => _ = doubtful.insert(id, merge(id, to, None)),
                Ok(Glance { missing: Some(_), .. }) => _ = doubtful.insert(id, Fetched::Missing),
                glance => {
                    let revision = glance.ok().and_then(|glance| glance.lastrevid);
                    found.insert(id, Fetched::Present { line: json.replace('\n', " "), revision });
                }
            }
        }
        if !doubtful.is_empty() {
            found.append(&mut self.confirm(doubtful)?);
        }
        Ok(found)
    }

    /// Looks at the pages of ids that seem to be missing or merged.
    fn confirm(&mut self, mut doubtful: BTreeMap<EntityId, Fetched>) -> Result<BTreeMap<EntityId, Fetched>, Failure> {
        let titles = Vec::from_iter(doubtful.keys().copied().map(title_of)).join("|");
        let reply: serde_json::Value = self.get(&[
            ("action", "query"),
            ("formatversion", "2"),
            ("prop", "revisions"),
            ("rvprop", "ids|content"),
            ("rvslots", "main"),
            ("titles", &titles),
        ])?;
        let mut confirmed = BTreeMap::new();
        for page in reply["query"]["pages"].as_array().into_iter().flatten() {
            let Some((id, guess)) =
                page["title"].as_str().and_then(|title| doubtful.remove_entry(&entity_of_title(title)?))
            else {
                continue;
            };
            let (revision, content) = (&page["revisions"][0], &page["revisions"][0]["slots"]["main"]["content"]);
            match content.as_str().and_then(|content| serde_json::from_str(content).ok()) {
                Some(StoredRedirect { redirect }) => {
                    _ = confirmed.insert(id, merge(id, redirect, revision["revid"].as_u64()))
                }
                // For a redirect, that means a repository with its items in a namespace of their own.
                None if page["missing"] == true => _ = confirmed.insert(id, guess),
                None => {}
            }
        }
        Ok(confirmed)
    }
}
