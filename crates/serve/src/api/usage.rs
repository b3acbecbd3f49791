//! Reading usage, subscriptions and outboxes.

use std::collections::BTreeMap;

use axum::http::Uri;
use serde_json::json;
use wikimill_model::EntityId;
use wikimill_usage::dispatch::Outbox;
use wikimill_usage::{Aspect, Row, Slice};

use super::{Segment, Shared};
use crate::params::Params;
use crate::refusal::{JSON, Refusal, Result, json, typed};

const DEFAULT_ROWS: usize = 100;
const MAX_ROWS: usize = 10_000;

/// A message has up to 100 kB.
const MAX_MESSAGES: usize = 1000;

/// Where a listing goes on: `enwiki|52|Q7|S`.
fn place(text: &str) -> Result<(&str, Row)> {
    let (wiki, row) = text.split_once('|').unwrap_or(("", text));
    Ok((wiki, row.parse().map_err(Refusal::invalid)?))
}

pub async fn of_entity(app: Shared, Segment(id): Segment, uri: Uri) -> Result {
    app.read(move |app| {
        let (params, entity) =
            (Params::parse(uri.query(), &["wiki", "aspect", "exact", "limit", "from"])?, id.parse::<EntityId>()?);
        let (aspects, limit) = (params.parsed_list::<Aspect>("aspect")?, params.limit(DEFAULT_ROWS, MAX_ROWS)?);
        let is_exact = params.parsed("exact")?.unwrap_or(false);
        let (snapshot, from) = (app.wikis()?.snapshot()?, params.text("from")?.map(place).transpose()?);
        let wikis =
            params.text("wiki")?.map_or_else(|| snapshot.candidates(entity), |name| Ok(vec![snapshot.wiki(name)?]))?;
        let (mut rows, mut next) = (Vec::new(), None);
        for wiki in wikis.into_iter().filter(|wiki| from.is_none_or(|(first, _)| first <= wiki.name())) {
            let wanted = |held: &Aspect| held.is_among(&aspects, !is_exact);
            let from = from.filter(|(first, _)| *first == wiki.name()).map(|(_, row)| row);
            let slice = wiki.rows_of_entities(&[entity], wanted, from, limit - rows.len())?;
            for Row { page, aspect, .. } in slice.rows {
                let title = wiki.title(page)?.map(|title| title.prefixed);
                rows.push(json!({"wiki": wiki.name(), "page": page, "title": title, "aspect": aspect}));
            }
            next = slice.next.map(|row| format!("{}|{row}", wiki.name()));
            if next.is_some() {
                break;
            }
        }
        Ok(json(&json!({"entity": entity, "rows": rows, "next": next})))
    })
    .await
}

pub async fn of_page(app: Shared, Segment(name): Segment, uri: Uri) -> Result {
    app.read(move |app| {
        let params = Params::parse(uri.query(), &["page", "title", "limit", "from"])?;
        let (from, limit, snapshot) =
            (params.parsed("from")?, params.limit(DEFAULT_ROWS, MAX_ROWS)?, app.wikis()?.snapshot()?);
        let wiki = snapshot.wiki(&name)?;
        let page = match (params.parsed("page")?, params.text("title")?) {
            (Some(page), None) => page,
            (None, Some(title)) => wikimill_query::lookup::require_page(wiki, title)?,
            _ => return Err(Refusal::invalid("give either page or title")),
        };
        let Slice { rows, next } = wiki.rows_of_pages(&[page], |_| true, from, limit)?;
        Ok(json(&json!({
            "wiki": name,
            "page": page,
            "title": wiki.title(page)?.map(|title| title.prefixed),
            "rows": Vec::from_iter(rows.iter().map(|row| json!({"entity": row.entity, "aspect": row.aspect}))),
            "next": next.map(|row| row.to_string()),
        })))
    })
    .await
}

pub async fn subscribers(app: Shared, Segment(id): Segment, uri: Uri) -> Result {
    Params::parse(uri.query(), &[])?;
    let entity: EntityId = id.parse()?;
    app.read(move |app| {
        Ok(json(&json!({"entity": entity, "subscribers": app.wikis()?.snapshot()?.subscribers(entity)?})))
    })
    .await
}

pub async fn aspects(app: Shared, Segment(id): Segment, uri: Uri) -> Result {
    Params::parse(uri.query(), &[])?;
    let entity: EntityId = id.parse()?;
    app.read(move |app| {
        let (snapshot, mut wikis) = (app.wikis()?.snapshot()?, Vec::new());
        for wiki in snapshot.candidates(entity)? {
            let by_aspect = wiki.pages_by_aspect(entity, |_| true)?;
            let counts: BTreeMap<_, _> =
                by_aspect.iter().map(|(aspect, pages)| (aspect.to_string(), pages.len())).collect();
            if let Some(pages) = by_aspect.into_values().reduce(|all, pages| all | pages) {
                wikis.push(json!({"wiki": wiki.name(), "pages": pages.len(), "aspects": counts}));
            }
        }
        Ok(json(&json!({"entity": entity, "wikis": wikis})))
    })
    .await
}

pub async fn outbox(app: Shared, Segment(wiki): Segment, uri: Uri) -> Result {
    app.read(move |app| {
        let (params, wikis) = (Params::parse(uri.query(), &["after", "limit"])?, app.wikis()?);
        wikis.snapshot()?.wiki(&wiki)?;
        let messages =
            Outbox::of(wikis).read(&wiki, params.parsed("after")?, params.limit(DEFAULT_ROWS, MAX_MESSAGES)?)?;
        let messages: Vec<_> = messages.into_iter().map(|message| message.json).collect();
        Ok(typed(JSON, format!(r#"{{"messages":[{}]}}"#, messages.join(","))))
    })
    .await
}
