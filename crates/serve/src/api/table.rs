//! Tables.

use std::io::{self, Write};
use std::sync::Arc;

use axum::http::{HeaderMap, Uri};
use wikimill_operations::Error;
use wikimill_operations::table::{notes, plan, request};
use wikimill_output::{Format, Style, Written};
use wikimill_query::spec::Definition;
use wikimill_query::{Control, Request};
use wikimill_store::Store;

use crate::app::{Shared, inline};
use crate::params::Params;
use crate::response::{HttpError, Result};
use crate::streaming::{BodyWriter, stream};

const PARAMS: &[&str] = &[
    "columns", "long", "site", "property", "class", "where", "ids", "limit", "ranks", "lang", "key", "explode",
    "format", "verbatim",
];

fn request_of(params: &Params<'_>) -> Result<Request> {
    let all = |name| params.all(name).map(String::from).collect();
    let definition = Definition {
        columns: if params.has("long") { all("columns") } else { vec![params.required("columns")?.into()] },
        long: params.owned("long")?,
        site: all("site"),
        property: all("property"),
        key: params.owned("key")?,
        explode: params.owned("explode")?,
        ..params.definition()?
    };
    // An empty list chooses no row. Taken as absent, it would give every entity.
    Ok(request(&definition, params.has("ids").then(|| params.list("ids")).as_deref())?)
}

pub async fn table(app: Shared, uri: Uri, headers: HeaderMap) -> Result {
    let params = Params::parse(uri.query(), PARAMS)?;
    let name = params.text("format")?.unwrap_or(Format::CSV.name);
    let (format, media_type) = Format::served().find(|(format, _)| format.name == name).ok_or_else(|| {
        let names = Vec::from_iter(Format::served().map(|(format, _)| format.name));
        HttpError::invalid(format!("the formats are {}", names.join(", ")))
    })?;
    let style = Style { verbatim: params.parsed("verbatim")?.unwrap_or(false), ..Style::default() };
    let (mut request, store) = (inline(|| request_of(&params))?, app.store()?);
    request.selection.wikis = app.wikis.as_ref().map(|wikis| inline(|| Ok(wikis.snapshot()?))).transpose()?;
    let produce =
        move |body: &BodyWriter, control: &Control<'_>| write_table(body, store, &request, format, style, control);
    stream(app, &headers, media_type, Some(format.extensions[0]), produce).await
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
