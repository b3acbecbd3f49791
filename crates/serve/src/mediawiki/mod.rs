//! The part of MediaWiki's Action API that is about entity usage, so that its clients work unchanged.

mod call;
mod modules;
mod page_set;
mod parameters;

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, Uri};
use call::{Call, Failure};
use serde_json::{Value, json};

use crate::app::Shared;
use crate::params::{Params, PathParam};
use crate::response::{HttpError, JSON, Result, ascii_json, typed};

/// As many as PHP reads by default.
const MAX_PARAMETERS: usize = 1000;

/// The repository's address. It also stands for a client wiki if there is only one.
pub async fn at_root(app: Shared, uri: Uri, body: Body) -> Result {
    respond(app, None, uri, body).await
}

pub async fn at_wiki(app: Shared, PathParam(wiki): PathParam, uri: Uri, body: Body) -> Result {
    respond(app, Some(wiki), uri, body).await
}

async fn respond(app: Shared, wiki: Option<String>, uri: Uri, body: Body) -> Result {
    let form = app.body(body).await?;
    app.read(move |app| {
        let (snapshot, query) = (app.wikis()?.snapshot()?, uri.query().unwrap_or_default().as_bytes());
        let wiki = match (wiki, &snapshot.wiki_names()[..]) {
            (Some(name), _) => Some(snapshot.wiki(&name)?),
            (None, [only]) => snapshot.find_wiki(only),
            (None, _) => None,
        };
        let pairs = form_urlencoded::parse(query).chain(form_urlencoded::parse(&form));
        let params = Params(pairs.take(MAX_PARAMETERS + 1).collect());
        if params.0.len() > MAX_PARAMETERS {
            let message = format!("a call has at most {MAX_PARAMETERS} parameters; join values with |");
            return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        let call = Call::new(params, &snapshot, wiki);
        match parameters::check(&call).and_then(|()| modules::query(&call)) {
            Ok(answer) => Ok(typed(JSON, encode(&call, answer))),
            Err(Failure::Server(error)) => Err(error),
            // MediaWiki reports a wrong request with status 200.
            Err(Failure::Request { code, info }) => {
                let mut response = typed(JSON, encode(&call, json!({"error": {"code": code, "info": info}})));
                response.headers_mut().insert("mediawiki-api-error", HeaderValue::from_static(code));
                Ok(response)
            }
        }
    })
    .await
}

/// Adds what answers and errors have in common. Format version 1 is ASCII unless `utf8` is set.
fn encode(call: &Call<'_>, mut answer: Value) -> String {
    if let Some(warnings) = call.take_warnings() {
        answer["warnings"] = warnings;
    }
    if let Some(id) = call.text("requestid") {
        answer["requestid"] = id.into();
    }
    let (text, wants_ascii) =
        (answer.to_string(), if call.is_version_2() { call.flag("ascii") } else { !call.flag("utf8") });
    if wants_ascii && !text.is_ascii() { ascii_json(&text) } else { text }
}
