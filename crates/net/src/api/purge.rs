//! Purges pages, within the wiki's own rate limit.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use super::{Api, Credentials, Pace};
use crate::Failure;

const PAGES_PER_REQUEST: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Page {
    Id(u32),
    Title(String),
}

impl fmt::Display for Page {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(formatter, "page {id}"),
            Self::Title(title) => write!(formatter, "{title:?}"),
        }
    }
}

pub struct Purger {
    api: Api,
    credentials: Option<Credentials>,
    /// The wiki's limit on pages. `None` until the session has started.
    pace: Option<Pace>,
    /// The wiki parses each page within the request, so a batch of heavy ones can be too slow.
    batch_size: usize,
    /// How many pages the last attempt asked for. It asked for none if it could not sign in.
    pub asked: usize,
}

/// Whether an entry of the reply needs nothing more. Beyond the rate limit, entries simply lack these marks.
fn is_done(entry: &Value) -> bool {
    let has = |mark: &str| entry[mark] == true;
    has("purged") && has("linkupdate") || has("missing") || has("invalid") || has("special") || entry["iw"].is_string()
}

fn entries(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

/// Values that start with U+001F are separated by that, so a `|` in a title stays text.
fn list_of(values: impl Iterator<Item = String>) -> String {
    values.map(|value| format!("\u{1f}{}", value.replace('\u{1f}', "\u{fffd}"))).collect()
}

impl Purger {
    pub fn new(api: Api, credentials: Option<Credentials>) -> Self {
        Self { api, credentials, pace: None, batch_size: PAGES_PER_REQUEST, asked: 0 }
    }

    /// Signs in, and asks for the strictest of the limits that apply.
    fn start_session(&mut self) -> Result<Pace, Failure> {
        self.credentials.iter().try_for_each(|credentials| self.api.log_in(credentials))?;
        let reply: Value = self.api.post(&[("action", "query"), ("meta", "userinfo"), ("uiprop", "ratelimits")])?;
        let limits = ["purge", "linkpurge"].map(|action| &reply["query"]["userinfo"]["ratelimits"][action]);
        let limits = limits.into_iter().filter_map(Value::as_object).flat_map(|groups| groups.values());
        let limits = limits.filter_map(|limit| limit["hits"].as_u64().zip(limit["seconds"].as_u64()));
        Ok(match limits.min_by(|a, b| (a.0 * b.1).cmp(&(b.0 * a.1))) {
            Some((hits, seconds)) => Pace::new(hits as usize, Duration::from_secs(seconds)),
            None => Pace::new(PAGES_PER_REQUEST, Duration::ZERO),
        })
    }

    /// Purges the first few of `pages` and updates their links. Returns those that are purged or do not exist.
    pub fn purge(&mut self, pages: &[Page]) -> Result<Vec<Page>, Failure> {
        self.asked = 0;
        let mut pace = self.pace.take().map_or_else(|| self.start_session(), Ok)?;
        // A request takes ids or titles.
        let by_id = matches!(pages.first(), Some(Page::Id(_)));
        let alike = pages.iter().filter(|page| matches!(page, Page::Id(_)) == by_id);
        let batch = Vec::from_iter(alike.take(self.batch_size.min(pace.most)).cloned());
        let asked = batch.len();
        pace.wait_for(asked);
        match self.request(batch, if by_id { "pageids" } else { "titles" }) {
            // The session has lapsed, and the next attempt starts another.
            Err(mut failure) if failure.code.as_deref() == Some("assertuserfailed") => {
                failure.is_temporary = true;
                Err(failure)
            }
            outcome => {
                self.pace = Some(pace);
                self.asked = asked;
                self.batch_size = match outcome {
                    Ok(_) => PAGES_PER_REQUEST.min(self.batch_size + 1),
                    // A page that was given alone says nothing about batches.
                    Err(_) if pages.len() == 1 => self.batch_size,
                    Err(_) => asked.div_ceil(2),
                };
                outcome
            }
        }
    }

    fn request(&mut self, mut batch: Vec<Page>, key: &str) -> Result<Vec<Page>, Failure> {
        let list = list_of(batch.iter().map(|page| match page {
            Page::Id(id) => id.to_string(),
            Page::Title(title) => title.clone(),
        }));
        let mut parameters = vec![("action", "purge"), ("formatversion", "2"), ("forcelinkupdate", "1"), (key, &list)];
        parameters.extend(self.credentials.is_some().then_some(("assert", "user")));
        let reply: Value = self.api.post(&parameters)?;
        let done = entries(&reply["purge"]).filter(|entry| is_done(entry));
        if done.clone().count() == batch.len() {
            return Ok(batch);
        }
        // The reply names a page that exists only by its title, and in an order of its own.
        let query = [("action", "query"), ("formatversion", "2"), (key, &*list)];
        let names: Value = if key == "pageids" { self.api.post(&query)? } else { Value::Null };
        batch.retain(|page| match page {
            Page::Id(id) => {
                let title =
                    entries(&names["query"]["pages"]).find(|page| page["pageid"] == *id).map(|page| &page["title"]);
                done.clone().any(|entry| {
                    entry["pageid"] == *id || title.is_some_and(|title| title.is_string() && entry["title"] == *title)
                })
            }
            Page::Title(title) => {
                let normalised =
                    entries(&reply["normalized"]).find(|pair| pair["from"] == *title).map(|pair| &pair["to"]);
                done.clone().any(|entry| entry["title"] == *title || Some(&entry["title"]) == normalised)
            }
        });
        if batch.is_empty() {
            return Err(Failure::temporary(format!("no page was purged: {}", reply["warnings"])));
        }
        Ok(batch)
    }
}
