//! The routes that need the token. Each applies all of its body or none, and answers once that is on the disk.

use axum::body::Bytes;
use axum::extract::Request;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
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

/// The objects of a body that is one JSON object, a list of them, or JSON lines. `parse` gets each one's text, so that
/// nothing large is built before it is checked.
fn records<T>(app: &App, body: &[u8], thing: &str, parse: impl Fn(&[u8]) -> Result<T, Invalid>) -> Result<Vec<T>> {
    let mut records = Vec::new();
    let reject = |why: String| HttpError::invalid(format!("{why}; nothing was applied"));
    let not_json = |error| reject(format!("the body is not JSON: {error}"));
    let body = without_bom(body);
    // A first pass over the whole body, so that an error has its true line and column.
    serde_json::Deserializer::from_slice(body)
        .into_iter::<IgnoredAny>()
        .try_for_each(|value| value.map(drop))
        .map_err(not_json)?;
    let mut rest = body;
    while let Some(value) = take_value(&mut rest).map_err(not_json)? {
        let (mut members, count) = match value.strip_prefix(b"[") {
            Some(members) => (members, serde_json::from_slice::<Vec<IgnoredAny>>(value).map_err(not_json)?.len()),
            None => (value, 1),
        };
        app.check_batch(records.len() + count, &format!("{thing}s"))?;
        for _ in 0..count {
            let (number, member) = (records.len() + 1, take_value(&mut members).map_err(not_json)?.unwrap_or_default());
            records.push(parse(member).map_err(|error| reject(format!("{thing} {number}: {error}")))?);
            members = members.trim_ascii_start().strip_prefix(b",").unwrap_or_default();
        }
    }
    Ok(records)
}

/// Splits the first JSON value off `text`, without building it.
fn take_value<'a>(text: &mut &'a [u8]) -> serde_json::Result<Option<&'a [u8]>> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    let found = values.next().transpose()?;
    let (value, rest) = text.split_at(values.byte_offset());
    *text = rest;
    Ok(found.map(|_| value.trim_ascii_start()))
}

pub async fn usage(app: Shared, request: Request) -> Result {
    write(app, request, &[], |app, body| {
        let parse = |json: &[u8]| {
            let update: Update = serde_json::from_slice(json)?;
            update.check().map(|()| update)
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
        let parsed = records(app, &body, "change", |json| Change::parse(json, repository))?;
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
