//! The routes that need the token. Each applies all of its body or none, and answers once that is on the disk.

use axum::body::Bytes;
use axum::extract::Request;
use serde::Deserialize;
use serde_json::{Value, json};
use wikimill_usage::dispatch::{Change, Dispatcher, Outbox};
use wikimill_usage::{Invalid, Update};

use super::{Segment, Shared, without_mark};
use crate::app::App;
use crate::body::refuse_unread;
use crate::guard::check_token;
use crate::params::Params;
use crate::refusal::{Refusal, Result, json};

/// The token is checked before any of the body is kept.
async fn write(
    app: Shared,
    request: Request,
    params: &[&str],
    work: impl FnOnce(&App, Bytes) -> Result<Value> + Send + 'static,
) -> Result {
    let allowed = check_token(request.headers(), &app.config)
        .and_then(|()| Params::parse(request.uri().query(), params).map(drop));
    if let Err(refusal) = allowed {
        return Err(refuse_unread(request.into_body(), refusal).await);
    }
    let body = app.body(request.into_body()).await?;
    Ok(json(&app.offload(&app.writers, |app| work(app, body)).await?))
}

/// The objects of a body that is one JSON object, a list of them, or JSON lines.
fn records<T>(app: &App, body: &[u8], thing: &str, parse: impl Fn(Value) -> Result<T, Invalid>) -> Result<Vec<T>> {
    let mut records = Vec::new();
    let refusal = |why: String| Refusal::invalid(format!("{why}; nothing was applied"));
    for value in serde_json::Deserializer::from_slice(without_mark(body)).into_iter() {
        let members = match value.map_err(|error| refusal(format!("the body is not JSON: {error}")))? {
            Value::Array(members) => members,
            single => vec![single],
        };
        app.check_batch(records.len() + members.len(), &format!("{thing}s"))?;
        for member in members {
            let number = records.len() + 1;
            records.push(parse(member).map_err(|error| refusal(format!("{thing} {number}: {error}")))?);
        }
    }
    Ok(records)
}

pub async fn usage(app: Shared, request: Request) -> Result {
    write(app, request, &[], |app, body| {
        let parse = |value| {
            Update::deserialize(value).map_err(Invalid::from).and_then(|update| update.check().map(|()| update))
        };
        let updates = records(app, &body, "update", parse)?;
        app.wikis()?.apply(&updates, app.config.usage_limits)?;
        Ok(json!({"applied": updates.len()}))
    })
    .await
}

pub async fn changes(app: Shared, request: Request) -> Result {
    let uri = request.uri().clone();
    write(app, request, &["repository"], move |app, body| {
        let params = Params::parse(uri.query(), &["repository"])?;
        let repository = params.text("repository")?.unwrap_or("wikidatawiki");
        let parsed = records(app, &body, "change", |value| Change::from_json(&value, repository))?;
        let (given, changes) = (parsed.len(), Vec::from_iter(parsed.into_iter().flatten()));
        let (wikis, store, count) = (app.wikis()?, app.current_store(), changes.len());
        let (snapshot, outbox) = (wikis.snapshot()?, Outbox::of(wikis));
        let (mut dispatcher, mut queue) = (Dispatcher::new(&snapshot), outbox.queue());
        dispatcher.store = store.as_deref();
        let (mut messages, mut pages) = (0, 0);
        dispatcher.dispatch(changes, |notice| {
            (messages, pages) = (messages + 1, pages + notice.pages.len());
            queue.push(&notice)
        })?;
        queue.commit()?;
        Ok(json!({"changes": count, "skipped": given - count, "messages": messages, "pages": pages}))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object like {"cursor":100}"#)]
struct Acknowledgement {
    cursor: u64,
}

pub async fn acknowledge(app: Shared, Segment(wiki): Segment, request: Request) -> Result {
    write(app, request, &[], move |app, body| {
        let Acknowledgement { cursor } = serde_json::from_slice(without_mark(&body)).map_err(Refusal::invalid)?;
        let wikis = app.wikis()?;
        wikis.snapshot()?.wiki(&wiki)?;
        let outbox = Outbox::of(wikis);
        outbox.acknowledge(&[(&wiki, cursor)])?;
        let backlog = outbox.backlogs()?.remove(&wiki).unwrap_or_default();
        Ok(json!({"acknowledged": backlog.acknowledged, "pending": backlog.pending()}))
    })
    .await
}
