//! The routes of the Reconciliation API, under `/reconcile/{language}`.

use std::fmt::Write;
use std::time::Instant;

use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use html_escape::encode_safe as text;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use wikimill_disk::Resources;
use wikimill_operations::reconcile::{Extension, Preview, Queries, Service, Suggested};
use wikimill_query::Control;

use crate::app::{App, Shared};
use crate::params::{Params, PathParam};
use crate::response::{HttpError, Result, is_callback, json, jsonp, typed};

/// A preview is text with a style, and can neither run nor load anything.
const PREVIEW_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; sandbox";

/// Gives `respond` the service and the parameters of the query string and the form.
async fn serve(
    app: Shared,
    language: String,
    uri: Uri,
    body: Body,
    respond: impl FnOnce(&App, &Service<'_>, &Params<'_>) -> Result + Send + 'static,
) -> Result {
    let form = app.body(body).await?;
    let deadline = Instant::now() + app.config.limits.request_time;
    app.read(move |app| {
        // Nobody waits for the answer any longer.
        let observe = &|_| Instant::now() < deadline;
        let (store, resources) = (app.store()?, Resources { threads: app.config.threads, ..Resources::default() });
        // Clients add parameters of their own, such as `spell` and `prefixed`, so unknown ones are passed over.
        let pairs =
            form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).chain(form_urlencoded::parse(&form));
        respond(
            app,
            &Service::new(&store, &language, Control { resources, observe })?,
            &Params(pairs.take(100).collect()),
        )
    })
    .await
}

fn reply(params: &Params<'_>, answer: impl Serialize) -> Result {
    match params.text("callback")? {
        None => Ok(json(&answer)),
        Some(callback) if is_callback(callback) => Ok(jsonp(callback, &serde_json::to_vec(&answer)?)),
        Some(_) => Err(HttpError::invalid("callback is the name of a function")),
    }
}

fn parsed<T: DeserializeOwned>(params: &Params<'_>, name: &str) -> Result<Option<T>> {
    let parse = |json| serde_json::from_str(json).map_err(|error| HttpError::invalid(format!("{name}: {error}")));
    params.text(name)?.map(parse).transpose()
}

pub async fn root(app: Shared, PathParam(language): PathParam, headers: HeaderMap, uri: Uri, body: Body) -> Result {
    let header = |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
    let address = crate::wikibase::server_url(&headers) + uri.path().trim_end_matches('/');
    if header("content-type")
        .is_some_and(|media_type| media_type.contains("json") || media_type.starts_with("multipart/"))
    {
        let message = "send queries=… or extend=… as a form of type application/x-www-form-urlencoded";
        return Err(HttpError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
    }
    serve(app, language, uri, body, move |app, service, params| {
        if let Some(queries) = parsed::<Queries>(params, "queries")? {
            app.check_batch(queries.count(), "queries")?;
            reply(params, service.reconcile(&queries)?)
        } else if let Some(extension) = parsed::<Extension>(params, "extend")? {
            app.check_batch(extension.ids.len(), "ids")?;
            reply(params, service.extend(&extension)?)
        } else if params.has("query") {
            Err(HttpError::invalid(r#"send queries in a batch, as in queries={"q0":{"query":"Oslo"}}"#))
        } else {
            reply(params, service.manifest(&address))
        }
    })
    .await
}

pub async fn suggest(
    app: Shared,
    path: Result<Path<(String, String)>, axum::extract::rejection::PathRejection>,
    uri: Uri,
) -> Result {
    let Path((language, kind)) = path.map_err(|error| HttpError::invalid(error.body_text()))?;
    let wanted = match &*kind {
        "entity" => Suggested::Entity,
        "type" => Suggested::Type,
        "property" => Suggested::Property,
        _ => return Err(HttpError::new(StatusCode::NOT_FOUND, "there are suggestions for entity, type and property")),
    };
    serve(app, language, uri, Body::empty(), move |_, service, params| {
        let (prefix, cursor) = (params.text("prefix")?.unwrap_or_default(), params.parsed("cursor")?.unwrap_or(0));
        reply(params, json!({"result": service.suggest(wanted, prefix, cursor)?}))
    })
    .await
}

pub async fn properties(app: Shared, PathParam(language): PathParam, uri: Uri) -> Result {
    serve(app, language, uri, Body::empty(), |_, service, params| {
        reply(params, service.propose(params.text("type")?.unwrap_or_default(), params.limit(50, 500)?)?)
    })
    .await
}

/// A page for a frame.
pub async fn preview(app: Shared, PathParam(language): PathParam, uri: Uri) -> Result {
    serve(app, language, uri, Body::empty(), |_, service, params| {
        let preview = service.preview(params.required("id")?.parse()?)?;
        let style = "body{margin:6px;font:13px/1.35 system-ui,sans-serif;color:#111;background:#fff}";
        let (title, content) = (text(&preview.entity.name), markup(&preview));
        let page = format!("<!doctype html><meta charset=utf-8><title>{title}</title><style>{style}</style>{content}");
        let mut response = typed("text/html; charset=utf-8", page);
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(PREVIEW_POLICY));
        Ok(response)
    })
    .await
}

/// The same as markup that a client puts beside a suggestion. That may be a path, which has nothing to show.
pub async fn flyout(app: Shared, PathParam(language): PathParam, uri: Uri) -> Result {
    serve(app, language, uri, Body::empty(), |_, service, params| {
        let id = params.required("id")?;
        let preview = id.parse().ok().map(|id| service.preview(id)).transpose()?;
        reply(params, json!({"id": id, "html": preview.as_ref().map(markup).unwrap_or_default()}))
    })
    .await
}

fn markup(Preview { entity, facts }: &Preview) -> String {
    let description = text(entity.description.as_deref().unwrap_or_default());
    let mut html =
        format!("<div><b dir=auto>{}</b> ({})</div><div dir=auto>{description}</div>", text(&entity.name), entity.id);
    for (property, values) in facts {
        _ = write!(
            html,
            "<div><small><bdi>{}</bdi>: <bdi>{}</bdi></small></div>",
            text(property),
            text(&values.join(", "))
        );
    }
    html
}
