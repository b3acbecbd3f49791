//! Reading usage, subscriptions and outboxes.

use axum::http::{HeaderMap, Uri};
use serde_json::{Value, json};
use wikimill_model::EntityId;
use wikimill_operations::usage::{UsageReader, outbox_for};
use wikimill_operations::using_pages::{PageFilter, UsingPages};
use wikimill_output::Style;
use wikimill_query::Control;
use wikimill_usage::{Aspect, Row, Slice};

use super::table::format_of;
use crate::app::{App, Shared, inline};
use crate::params::{Params, PathParam};
use crate::response::{HttpError, JSON, Result, json_with, typed};
use crate::streaming::{BodyWriter, stream};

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
    let with_merged = Params::parse(uri.query(), &["merged"])?.parsed("merged")?.unwrap_or(false);
    let entity: EntityId = id.parse()?;
    app.read(move |app| {
        let store = app.current_store().filter(|_| with_merged);
        answer(app, |reader| {
            let wikis = UsingPages::new(reader.snapshot.clone(), store.as_deref(), entity)?.counts()?;
            Ok(json!({"entity": entity, "wikis": wikis}))
        })
    })
    .await
}

pub async fn pages(app: Shared, PathParam(id): PathParam, uri: Uri, headers: HeaderMap) -> Result {
    let params = Params::parse(uri.query(), &["wiki", "aspect", "title", "limit", "from", "format"])?;
    let (entity, title) = (id.parse::<EntityId>()?, params.owned("title")?.unwrap_or_default());
    let filter = PageFilter { wiki: params.owned("wiki")?, aspects: params.parsed_list("aspect")?, title };
    let store = app.current_store();
    if params.text("format")?.is_some() {
        let ((format, media_type), snapshot) = (format_of(&params)?, inline(|| Ok(app.wikis()?.snapshot()?))?);
        let produce = move |mut body: &BodyWriter, control: &Control<'_>| {
            let table = UsingPages::new(snapshot, store.as_deref(), entity)?.into_table(&filter)?;
            Ok(format.write(&table, Style::default(), control, &mut body)?.notes)
        };
        return stream(app, &headers, media_type, Some(format.extensions[0]), produce).await;
    }
    let start = |text: &str| text.split_once('|').and_then(|(wiki, page)| Some((wiki.to_owned(), page.parse().ok()?)));
    let from = params.text("from")?.map_or(Some(Default::default()), start);
    let (wiki, page) = from.ok_or_else(|| HttpError::invalid("from: send back the `next` that you were given"))?;
    let limit = params.limit(DEFAULT_ROWS, MAX_ROWS)?;
    app.read(move |app| {
        answer(app, |reader| {
            let using = UsingPages::new(reader.snapshot.clone(), store.as_deref(), entity)?;
            let (pages, next) = using.list(&filter, (&wiki, page), limit)?;
            Ok(json!({"entity": entity, "pages": pages, "next": next.map(|(wiki, page)| format!("{wiki}|{page}"))}))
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
