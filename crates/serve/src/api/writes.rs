//! The routes that need the token. Each applies all of its body or none, and answers once that is on the disk.

use axum::body::Bytes;
use axum::extract::Request;
use serde::Deserialize;
use serde_json::{Value, json};
use wikimill_operations::dispatch::{DEFAULT_REPOSITORY, Dispatch, Totals};
use wikimill_operations::usage::outbox_for;
use wikimill_usage::dispatch::Change;
use wikimill_usage::{Invalid, Update};

use crate::app::{App, Shared};
use crate::body::{discard_body, without_bom};
use crate::guard::check_token;
use crate::params::{Params, PathParam};
use crate::response::{HttpError, Result, json, json_with};

/// The token is checked before any of the body is kept.
async fn write(
    app: Shared,
    request: Request,
    params: &[&str],
    work: impl FnOnce(&App, Bytes) -> Result + Send + 'static,
) -> Result {
    let allowed = check_token(request.headers(), &app.config)
        .and_then(|()| Params::parse(request.uri().query(), params).map(drop));
    if let Err(error) = allowed {
        return Err(discard_body(request.into_body(), error).await);
    }
    let body = app.body(request.into_body()).await?;
    app.offload(&app.writers, |app| work(app, body)).await
}

/// The objects of a body that is one JSON object, a list of them, or JSON lines.
fn records<T>(app: &App, body: &[u8], thing: &str, parse: impl Fn(Value) -> Result<T, Invalid>) -> Result<Vec<T>> {
    let mut records = Vec::new();
    let reject = |why: String| HttpError::invalid(format!("{why}; nothing was applied"));
    for value in serde_json::Deserializer::from_slice(without_bom(body)).into_iter() {
        let members = match value.map_err(|error| reject(format!("the body is not JSON: {error}")))? {
            Value::Array(members) => members,
            single => vec![single],
        };
        app.check_batch(records.len() + members.len(), &format!("{thing}s"))?;
        for member in members {
            let number = records.len() + 1;
            records.push(parse(member).map_err(|error| reject(format!("{thing} {number}: {error}")))?);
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
        Ok(json(&json!({"applied": updates.len()})))
    })
    .await
}

pub async fn changes(app: Shared, request: Request) -> Result {
    let uri = request.uri().clone();
    write(app, request, &["repository"], move |app, body| {
        let params = Params::parse(uri.query(), &["repository"])?;
        let repository = params.text("repository")?.unwrap_or(DEFAULT_REPOSITORY);
        let parsed = records(app, &body, "change", |value| Change::from_json(&value, repository))?;
        let (store, mut totals) = (app.current_store(), Totals::default());
        let dispatch =
            Dispatch { wikis: app.wikis()?, store: store.as_deref(), implicit_descriptions: true, threads: Some(1) };
        let warnings = dispatch.check(repository)?;
        dispatch.run(parsed, None::<&mut Vec<u8>>, None, &mut totals)?;
        let Totals { changes, skipped, notices, pages } = totals;
        Ok(json_with(json!({"changes": changes, "skipped": skipped, "messages": notices, "pages": pages}), warnings))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object like {"cursor":100}"#)]
struct Acknowledgement {
    cursor: u64,
}

pub async fn acknowledge(app: Shared, PathParam(wiki): PathParam, request: Request) -> Result {
    write(app, request, &[], move |app, body| {
        let Acknowledgement { cursor } = serde_json::from_slice(without_bom(&body)).map_err(HttpError::invalid)?;
        let outbox = outbox_for(app.wikis()?, &wiki)?;
        outbox.acknowledge(&[(&wiki, cursor)])?;
        let backlog = outbox.backlogs()?.remove(&wiki).unwrap_or_default();
        Ok(json(&json!({"acknowledged": backlog.acknowledged, "pending": backlog.pending()})))
    })
    .await
}
