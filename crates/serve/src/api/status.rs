//! What an operator watches: the lag, the outboxes and what is used most.

use axum::http::{HeaderMap, Uri};
use serde_json::{Value, json};
use wikimill_disk::{LastError, now};
use wikimill_operations::usage::{Counted, UsageReader};
use wikimill_query::Control;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::Outbox;

use crate::app::Shared;
use crate::params::Params;
use crate::response::{Result, json};
use crate::streaming::stream_json;

const MOST_LISTED: usize = 1000;

pub async fn status(app: Shared, uri: Uri) -> Result {
    Params::parse(uri.query(), &[])?;
    app.read(|app| {
        // The messages name paths and hosts, so only `wikimill info` shows them.
        let failed =
            |directory: Option<_>| directory.and_then(LastError::of).map(|error| now().saturating_sub(error.time));
        let store = app.current_store().map(|store| {
            let manifest = store.manifest();
            json!({
                "date": manifest.date(),
                "entities": manifest.counts.entities,
                "lag_seconds": manifest.lag(),
                "layers": 1 + manifest.layers().len(),
            })
        });
        Ok(json(&json!({
            "store": store,
            "wikis": app.wikis.as_ref().map(wikis_status).transpose()?,
            "update_failed_seconds_ago": failed(app.config.store.as_deref()),
            "purge_failed_seconds_ago": failed(app.config.wikis.as_deref()),
        })))
    })
    .await
}

fn wikis_status(wikis: &Wikis) -> Result<Vec<Value>> {
    let (snapshot, outbox) = (wikis.snapshot()?, Outbox::of(wikis));
    let (backlogs, waiting_since) = (outbox.backlogs()?, outbox.waiting_since()?);
    let status_of = |name: &str| {
        let (info, backlog) = (snapshot.wiki(name)?.info()?, backlogs.get(name));
        Ok(json!({
            "wiki": name,
            "pages": info.using_pages,
            "usage_rows": info.usage_rows,
            "pending": backlog.map_or(0, |backlog| backlog.pending()),
            "acknowledged": backlog.map_or(0, |backlog| backlog.acknowledged),
            "oldest_seconds": waiting_since.get(name).map(|&time| now().saturating_sub(time)),
        }))
    };
    snapshot.wiki_names().into_iter().map(status_of).collect()
}

/// It reads the wikis' whole usage, so it runs within the limits on tables.
pub async fn top(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let params = Params::parse(uri.query(), &["by", "wiki", "limit"])?;
    let (by, limit) = (params.parsed("by")?.unwrap_or(Counted::Entity), params.limit(20, MOST_LISTED)?);
    let (names, shared) = (Vec::from_iter(params.list("wiki").into_iter().map(String::from)), app.0.clone());
    app.wikis()?;
    let produce = move |_: &Control<'_>| {
        let ask = |wikis| UsageReader::ask(wikis, |reader| reader.top(&names, by, limit));
        let (top, warnings) = shared.wikis.as_ref().map(ask).transpose()?.unwrap_or_default();
        Ok(json!({"top": top, "warnings": warnings}))
    };
    stream_json(app, &headers, produce).await
}
