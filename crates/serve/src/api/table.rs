//! Tables.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, StatusCode, Uri};
use wikimill_disk::Resources;
use wikimill_operations::preview::{Extent, preview as preview_of};
use wikimill_operations::table::{notes, plan, request};
use wikimill_operations::{Error, ErrorKind};
use wikimill_output::{Format, Style, Written};
use wikimill_query::spec::Definition;
use wikimill_query::{Control, Request};
use wikimill_store::Store;

use crate::app::{App, Shared, inline};
use crate::params::Params;
use crate::response::{HttpError, Result, json};
use crate::streaming::{BodyWriter, stream, stream_json};

const TABLE_PARAMS: &[&str] =
    &["columns", "long", "site", "property", "class", "where", "ids", "limit", "ranks", "lang", "key", "explode"];

const FIRST_ROWS_TIME: Duration = Duration::from_secs(1);
const FIRST_ROWS_MEMORY: usize = 128 << 20;

fn request_of(app: &App, params: &Params<'_>) -> Result<Request> {
    let all = |name| params.all(name).map(String::from).collect();
    let definition = Definition {
        columns: if params.has("long") { all("columns") } else { Vec::from_iter(params.owned("columns")?) },
        long: params.owned("long")?,
        site: all("site"),
        property: all("property"),
        key: params.owned("key")?,
        explode: params.owned("explode")?,
        ..params.definition()?
    };
    // An empty list chooses no row. Taken as absent, it would give every entity.
    let mut request = request(&definition, params.has("ids").then(|| params.list("ids")).as_deref())?;
    request.selection.wikis = app.wikis.as_ref().map(|wikis| wikis.snapshot()).transpose()?;
    Ok(request)
}

/// The parameter `format`, with its media type.
pub(super) fn format_of(params: &Params<'_>) -> Result<(&'static Format, &'static str)> {
    let name = params.text("format")?.unwrap_or(Format::CSV.name);
    Format::served().find(|(format, _)| format.name == name).ok_or_else(|| {
        let names = Vec::from_iter(Format::served().map(|(format, _)| format.name));
        HttpError::invalid(format!("the formats are {}", names.join(", ")))
    })
}

pub async fn table(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let params = Params::parse(uri.query(), &[TABLE_PARAMS, &["format", "verbatim"]].concat())?;
    let (format, media_type) = format_of(&params)?;
    let style = Style { verbatim: params.parsed("verbatim")?.unwrap_or(false), ..Style::default() };
    let (request, store) = (inline(|| request_of(&app, &params))?, app.store()?);
    let produce =
        move |body: &BodyWriter, control: &Control<'_>| write_table(body, store, &request, format, style, control);
    stream(app, &headers, media_type, Some(format.extensions[0]), produce).await
}

pub async fn preview(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let params = Params::parse(uri.query(), &[TABLE_PARAMS, &["read"]].concat())?;
    let extent = params.parsed("read")?.unwrap_or(Extent::First);
    let (request, store) = (inline(|| request_of(&app, &params))?, app.store()?);
    if extent != Extent::First {
        return stream_json(app, &headers, move |control| preview_of(&store, &request, extent, control)).await;
    }
    // The first rows do not wait for tables under way, and in return may take little time and memory.
    app.read(move |app| {
        let resources = Resources { memory: FIRST_ROWS_MEMORY, threads: app.config.threads, temp_dir: None };
        let started = Instant::now();
        let control = Control { resources, observe: &|_| started.elapsed() < FIRST_ROWS_TIME };
        match preview_of(&store, &request, extent, &control) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(HttpError::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the first rows take long to find; ask with read=some",
            )),
            preview => Ok(json(&preview?)),
        }
    })
    .await
}

/// Returns the notes on the whole table.
fn write_table(
    body: &BodyWriter,
    store: Arc<Store>,
    request: &Request,
    format: &Format,
    style: Style,
    control: &Control<'_>,
) -> Result<Vec<String>, Error> {
    let table = plan(store, None, request, control)?;
    body.start(notes(&table, &Written::default()))?;
    // A binary format starts before its first row. Holding those bytes back lets an early failure set the status.
    let mut held = io::BufWriter::with_capacity(if format.is_text() { 0 } else { 8 << 10 }, body);
    let outcome = format.write(&table, style, control, &mut held);
    let (mut out, rest) = held.into_parts();
    let written = outcome?;
    out.write_all(&rest.unwrap_or_default())?;
    Ok(notes(&table, &written))
}
