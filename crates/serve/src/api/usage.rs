//! Reading usage, subscriptions and outboxes.

use std::collections::BTreeMap;

use axum::http::Uri;
use serde_json::{Value, json};
use wikimill_model::EntityId;
use wikimill_operations::usage::{UsageReader, outbox_for};
use wikimill_usage::{Aspect, Row, Slice};

use crate::app::{App, Shared};
use crate::params::{Params, PathParam};
use crate::response::{HttpError, JSON, Result, json_with, typed};

const DEFAULT_ROWS: usize = 100;
const MAX_ROWS: usize = 10_000;

/// A message has up to 100 kB.
const MAX_MESSAGES: usize = 1000;

fn answer(app: &App, ask: impl FnOnce(&UsageReader) -> wikimill_operations::Result<Value>) -> Result {
    let (answer, warnings) = UsageReader::ask(app.wikis()?, ask)?;
    Ok(json_with(answer, warnings))
}

/// Parses the row at which a listing continues, such as `enwiki|52|Q7|S`.
fn continuation(text: &str) -> Result<(&str, Row)> {
    let (wiki, row) = text.split_once('|').unwrap_or(("", text));
    Ok((wiki, row.parse().map_err(HttpError::invalid)?))
}

pub async fn of_entity(app: Shared, PathParam(id): PathParam, uri: Uri) -> Result {
    app.read(move |app| {
        let (params, entity) =
            (Params::parse(uri.query(), &["wiki", "aspect", "exact", "limit", "from"])?, id.parse::<EntityId>()?);
        let (aspects, limit) = (params.parsed_list::<Aspect>("aspect")?, params.limit(DEFAULT_ROWS, MAX_ROWS)?);
        let is_exact = params.parsed("exact")?.unwrap_or(false);
        let (names, from) =
            (Vec::from_iter(params.owned("wiki")?), params.text("from")?.map(continuation).transpose()?);
        answer(app, |reader| {
            let wikis = reader.wikis_to_search(entity, &names)?;
            let (mut rows, mut next) = (Vec::new(), None);
            for wiki in wikis.into_iter().filter(|wiki| from.is_none_or(|(first, _)| first <= wiki.name())) {
                let wanted = |held: &Aspect| held.is_among(&aspects, !is_exact);
                let from = from.filter(|(first, _)| *first == wiki.name()).map(|(_, row)| row);
                let slice = wiki.rows_of_entities(&[entity], wanted, from, limit - rows.len())?;
                for Row { page, aspect, .. } in slice.rows {
                    let title = reader.title(wiki, page)?;
                    rows.push(json!({"wiki": wiki.name(), "page": page, "title": title, "aspect": aspect}));
                }
                next = slice.next.map(|row| format!("{}|{row}", wiki.name()));
                if next.is_some() {
                    break;
                }
            }
            Ok(json!({"entity": entity, "rows": rows, "next": next}))
        })
    })
    .await
}

pub async fn of_page(app: Shared, PathParam(name): PathParam, uri: Uri) -> Result {
    app.read(move |app| {
        let params = Params::parse(uri.query(), &["page", "title", "limit", "from"])?;
        let (from, limit) = (params.parsed("from")?, params.limit(DEFAULT_ROWS, MAX_ROWS)?);
        let (page, title) = (params.parsed("page")?, params.text("title")?);
        answer(app, |reader| {
            let wiki = reader.snapshot.wiki(&name)?;
            let page = match (page, title) {
                (Some(page), None) => page,
                (None, Some(title)) => wikimill_query::lookup::require_page(wiki, title)?,
                _ => return Err(wikimill_operations::Error::request("give either page or title")),
            };
            let Slice { rows, next } = wiki.rows_of_pages(&[page], |_| true, from, limit)?;
            Ok(json!({
                "wiki": name,
                "page": page,
                "title": reader.title(wiki, page)?,
                "rows": Vec::from_iter(rows.iter().map(|row| json!({"entity": row.entity, "aspect": row.aspect}))),
                "next": next.map(|row| row.to_string()),
            }))
        })
    })
    .await
}

pub async fn subscribers(app: Shared, PathParam(id): PathParam, uri: Uri) -> Result {
    Params::parse(uri.query(), &[])?;
    let entity: EntityId = id.parse()?;
    app.read(move |app| {
        answer(app, |reader| Ok(json!({"entity": entity, "subscribers": reader.snapshot.subscribers(entity)?})))
    })
    .await
}

pub async fn aspects(app: Shared, PathParam(id): PathParam, uri: Uri) -> Result {
    Params::parse(uri.query(), &[])?;
    let entity: EntityId = id.parse()?;
    app.read(move |app| {
        answer(app, |reader| {
            let mut wikis = Vec::new();
            for wiki in reader.snapshot.candidates(entity)? {
                let by_aspect = wiki.pages_by_aspect(entity, |_| true)?;
                let counts: BTreeMap<_, _> =
                    by_aspect.iter().map(|(aspect, pages)| (aspect.to_string(), pages.len())).collect();
                if let Some(pages) = by_aspect.into_values().reduce(|all, pages| all | pages) {
                    wikis.push(json!({"wiki": wiki.name(), "pages": pages.len(), "aspects": counts}));
                }
            }
            Ok(json!({"entity": entity, "wikis": wikis}))
        })
    })
    .await
}

pub async fn outbox(app: Shared, PathParam(wiki): PathParam, uri: Uri) -> Result {
    app.read(move |app| {
        let (params, wikis) = (Params::parse(uri.query(), &["after", "limit"])?, app.wikis()?);
        let messages = outbox_for(wikis, &wiki)?.read(
            &wiki,
            params.parsed("after")?,
            params.limit(DEFAULT_ROWS, MAX_MESSAGES)?,
        )?;
        let messages: Vec<_> = messages.into_iter().map(|message| message.json).collect();
        Ok(typed(JSON, format!(r#"{{"messages":[{}]}}"#, messages.join(","))))
    })
    .await
}
