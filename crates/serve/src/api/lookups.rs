//! Entities, keys and search.

use std::borrow::Cow;
use std::time::Duration;

use axum::body::Body;
use axum::http::Uri;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use wikimill_model::EntityId;
use wikimill_operations::lookup;
use wikimill_operations::search::Search;
use wikimill_query::lookup::{Answers, EntityFilter, Query, Resolver, Sources};

use crate::app::{App, Shared, inline};
use crate::body::without_bom;
use crate::params::{Params, PathParam};
use crate::response::{HttpError, JSON, Result, json_with, typed};

const MAX_HITS: usize = 500;

/// How long `resolve` may miss what another process wrote to the wikis. Asking the disk costs more than the look-up.
const WIKIS_AGE: Duration = Duration::from_millis(1);

pub async fn entity(app: Shared, PathParam(id): PathParam, uri: Uri) -> Result {
    app.read(move |app| {
        let (params, id) = (Params::parse(uri.query(), &["lang", "parts", "format"])?, id.parse::<EntityId>()?);
        let store = app.store()?;
        let filter = EntityFilter::new(&store, &params.parsed_list("parts")?, &params.list("lang"))?;
        let filter = filter.in_format(params.parsed("format")?.unwrap_or_default());
        Ok(typed(JSON, lookup::entity(&store, id, &filter)?))
    })
    .await
}

pub async fn search(app: Shared, uri: Uri) -> Result {
    app.read(move |app| {
        let params = Params::parse(uri.query(), &["q", "lang", "class", "type", "site", "limit"])?;
        let query = params.text("q")?.unwrap_or_default();
        let literal = with_plus_signs("q", &uri).filter(|_| query.contains("  "));
        let search = Search {
            text: literal.as_deref().unwrap_or(query),
            site: params.text("site")?,
            languages: &params.list("lang"),
            classes: &Vec::from_iter(params.all("class")),
            kind: params.text("type")?,
            limit: params.limit(10, MAX_HITS)?,
        };
        let (hits, note) = search.run(&*app.store()?)?;
        Ok(json_with(serde_json::json!({"results": hits}), Vec::from_iter(note)))
    })
    .await
}

#[derive(Serialize)]
struct Resolved<'a> {
    key: &'a str,
    answers: Vec<&'a str>,
}

impl<'a> Resolved<'a> {
    fn new(key: &'a str, answers: &'a Answers, index: usize) -> Self {
        Self { key, answers: answers.get(index).collect() }
    }
}

fn with_resolver(app: &App, query: &Query<'_>, respond: impl FnOnce(&Resolver<'_>) -> Result) -> Result {
    let (store, wikis) = (app.current_store(), app.wikis.as_ref().map(|wikis| wikis.recent(WIKIS_AGE)).transpose()?);
    respond(&Resolver::new(Sources { store: store.as_deref(), wikis: wikis.as_deref() }, query)?.with_optional_wikis())
}

const RESOLVE_PARAMS: &[&str] = &["key", "site", "page_ids", "property", "to", "lang"];

pub async fn resolve(app: Shared, uri: Uri) -> Result {
    let params = Params::parse(uri.query(), RESOLVE_PARAMS)?;
    if params.text("to")?.is_none_or(Query::is_quick_column) {
        return inline(|| resolve_one(&app, &params, &uri));
    }
    app.read(move |app| resolve_one(app, &Params::parse(uri.query(), RESOLVE_PARAMS)?, &uri)).await
}

fn resolve_one(app: &App, params: &Params<'_>, uri: &Uri) -> Result {
    let query = Query {
        site: params.text("site")?,
        page_ids: params.parsed("page_ids")?.unwrap_or(false),
        property: params.text("property")?,
        to: params.text("to")?,
        languages: &params.list("lang"),
    };
    let key = params.required("key")?;
    with_resolver(app, &query, |resolver| {
        // A query string reads `+` as a space, so `key=C++` arrives with spaces that no real key has. Try it as typed.
        let is_odd =
            key.trim() != key || key.contains("  ") || key.contains(" _") || key.contains(' ') && key.contains("://");
        let literal = is_odd.then(|| with_plus_signs("key", uri)).flatten();
        let key = match &literal {
            Some(literal) if resolver.knows(literal)? => literal,
            _ => key,
        };
        if resolver.needs_site(key) {
            return Err(HttpError::invalid(format!("{key:?} is no entity id or URL; for a title, add site=enwiki")));
        }
        let answers = resolver.resolve_all(&[key], 1)?;
        Ok(json_with(Resolved::new(key, &answers, 0), resolver.take_warnings()))
    })
}

/// A parameter with `+` read as itself, as in `key=C++`.
fn with_plus_signs(name: &str, uri: &Uri) -> Option<String> {
    let query = uri.query()?.replace('+', "%2B");
    form_urlencoded::parse(query.as_bytes()).find(|pair| pair.0 == name).map(|pair| pair.1.into_owned())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object like {"site":"enwiki","keys":["Oslo"]}"#)]
struct ResolveRequest<'a> {
    #[serde(borrow)]
    keys: Vec<Cow<'a, str>>,
    site: Option<String>,
    #[serde(default)]
    page_ids: bool,
    property: Option<String>,
    to: Option<String>,
    #[serde(default)]
    lang: Vec<String>,
}

/// The lengths of a [`ResolveRequest`]'s lists, which take no memory to read.
#[derive(Deserialize)]
struct Lengths {
    keys: Vec<IgnoredAny>,
    #[serde(default)]
    lang: Vec<IgnoredAny>,
}

#[derive(Serialize)]
struct Results<'a> {
    results: Vec<Resolved<'a>>,
}

pub async fn resolve_batch(app: Shared, uri: Uri, body: Body) -> Result {
    Params::parse(uri.query(), &[])
        .map_err(|_| HttpError::invalid("a batch has its site and other options in the body"))?;
    let body = app.body(body).await?;
    app.read(move |app| {
        // Short strings take many times their size once parsed, so a large body is counted first.
        if body.len() > 1 << 20 {
            let Lengths { keys, lang } = serde_json::from_slice(without_bom(&body)).map_err(HttpError::invalid)?;
            app.check_batch(keys.len(), "keys").and_then(|()| app.check_batch(lang.len(), "languages"))?;
        }
        let batch: ResolveRequest = serde_json::from_slice(without_bom(&body)).map_err(HttpError::invalid)?;
        app.check_batch(batch.keys.len(), "keys")?;
        let query = Query {
            site: batch.site.as_deref(),
            page_ids: batch.page_ids,
            property: batch.property.as_deref(),
            to: batch.to.as_deref(),
            languages: &Vec::from_iter(batch.lang.iter().map(String::as_str)),
        };
        with_resolver(app, &query, |resolver| {
            let answers = resolver.resolve_all(&batch.keys, 1)?;
            let results = batch.keys.iter().enumerate().map(|(index, key)| Resolved::new(key, &answers, index));
            let bare_titles = lookup::bare_titles(resolver, &batch.keys, &answers);
            let warnings = lookup::resolve_warnings(resolver, bare_titles, r#""site":"enwiki""#);
            Ok(json_with(Results { results: results.collect() }, warnings))
        })
    })
    .await
}
