//! The part of MediaWiki's Action API that reads entities, pages and usage, so that its clients work unchanged.

mod call;
mod entities;
mod meta;
mod modules;
mod page_props;
mod page_set;
mod parameters;
mod query;
mod search;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use call::{Call, Failure};
use serde_json::{Value, json};
use wikimill_model::site::Site;
use wikimill_store::{Json, Store};
use wikimill_usage::{Snapshot, Wiki};

use crate::app::Shared;
use crate::params::{Params, PathParam};
use crate::response::{HttpError, JSON, Result, ascii_json_bytes, is_callback, jsonp, typed};

/// As many as PHP reads by default.
const MAX_PARAMETERS: usize = 1000;

/// The repository's address. It also stands for a client wiki if there is only one.
pub async fn at_root(app: Shared, uri: Uri, headers: HeaderMap, body: Body) -> Result {
    respond(app, None, uri, headers, body).await
}

pub async fn at_wiki(app: Shared, PathParam(wiki): PathParam, uri: Uri, headers: HeaderMap, body: Body) -> Result {
    respond(app, Some(wiki), uri, headers, body).await
}

async fn respond(app: Shared, name: Option<String>, uri: Uri, headers: HeaderMap, body: Body) -> Result {
    let form = app.body(body).await?;
    app.read(move |app| {
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let params = Params(pairs.chain(form_urlencoded::parse(&form)).take(MAX_PARAMETERS + 1).collect());
        if params.0.len() > MAX_PARAMETERS {
            let message = format!("a call has at most {MAX_PARAMETERS} parameters; join values with |");
            return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        let (store, snapshot) = (app.current_store(), app.wikis.as_ref().map(|wikis| wikis.snapshot()).transpose()?);
        let (store, snapshot) = (store.as_deref(), snapshot.as_deref());
        let (wiki, site) = client(name.as_deref(), store, snapshot)?;
        let (server, warnings) = (crate::wikibase::server_url(&headers), Default::default());
        let call = Call { params, store, snapshot, wiki, site, is_at_root: name.is_none(), server, warnings };
        match parameters::check(&call).and_then(|action| answer(&call, action)) {
            Ok(answer) => Ok(encode(&call, answer)),
            Err(Failure::Server(error)) => Err(error),
            // MediaWiki reports a wrong request with status 200.
            Err(Failure::Request { code, info, id }) => {
                let help = if call.is_version_2() { "docref" } else { "*" };
                let mut error = json!({"code": code, "info": info, help: "See /openapi.json for API usage."});
                id.into_iter().for_each(|id| error["id"] = id.into());
                let mut response = encode(&call, json!({"error": error}).to_string().into());
                response.headers_mut().insert("mediawiki-api-error", HeaderValue::from_static(code));
                Ok(response)
            }
        }
    })
    .await
}

/// The client wiki that an address stands for, as the wikis directory and as the store's sitelinks know it.
fn client<'a>(
    name: Option<&str>,
    store: Option<&Store>,
    snapshot: Option<&'a Snapshot>,
) -> Result<(Option<Wiki<'a>>, Option<Site>)> {
    let only = || Some(snapshot?.wiki_names()).filter(|names| names.len() == 1).map(|names| names[0]);
    let Some(name) = name.or_else(only) else { return Ok((None, None)) };
    let site = Site::from_id(name).filter(|site| store.is_some_and(|store| store.site(&site.host).is_some()));
    match snapshot {
        _ if site.is_some() => Ok((snapshot.and_then(|snapshot| snapshot.find_wiki(name)), site)),
        Some(snapshot) => Ok((Some(snapshot.wiki(name)?), None)),
        None => Err(HttpError::new(StatusCode::NOT_FOUND, format!("the store has no links to a wiki {name:?}"))),
    }
}

/// The text of a JSON object.
fn answer(call: &Call<'_>, action: &str) -> call::Result<Vec<u8>> {
    let text = |answer: Value| answer.to_string().into_bytes();
    match action {
        "wbgetentities" => entities::get_entities(call),
        "wbgetclaims" => entities::get_claims(call),
        "wbsearchentities" => search::search_entities(call).map(text),
        "paraminfo" => modules::paraminfo(call).map(text),
        _ => query::query(call).map(text),
    }
}

/// Adds what answers and errors have in common. Format version 1 is ASCII unless `utf8` is set.
fn encode(call: &Call<'_>, mut answer: Vec<u8>) -> axum::response::Response {
    answer.pop();
    let mut json = Json(&mut answer);
    for (name, value) in [("warnings", call.take_warnings()), ("requestid", call.text("requestid").map(Value::from))] {
        value.inspect(|value| _ = json.key(name).value(value));
    }
    json.close(b'}');
    let wants_ascii = if call.is_version_2() { call.flag("ascii") } else { !call.flag("utf8") };
    match call.text("callback").filter(|name| is_callback(name)) {
        Some(callback) => jsonp(callback, &answer),
        None => typed(JSON, if wants_ascii && !answer.is_ascii() { ascii_json_bytes(&answer) } else { answer }),
    }
}
