//! A client's own table, sent back with more columns.

use axum::body::Body;
use axum::http::{HeaderMap, Uri, header};
use wikimill_operations::enrich::{Options, UserFile, enrich_file};
use wikimill_output::Format as TableFormat;
use wikimill_query::Control;
use wikimill_query::spec::Definition;
use wikimill_spreadsheet::{Format, Input, Style};

use crate::app::Shared;
use crate::params::Params;
use crate::response::{HttpError, Result};
use crate::streaming::{BodyWriter, stream};

const PARAMS: &[&str] =
    &["by", "columns", "site", "property", "name", "class", "where", "lang", "ranks", "format", "verbatim"];

pub async fn enrich(app: Shared, uri: Uri, headers: HeaderMap, body: Body) -> Result {
    let body = app.body(body).await?;
    let params = Params::parse(uri.query(), PARAMS)?;
    let table = Definition { columns: vec![params.required("columns")?.into()], ..params.definition()? };
    let options = Options {
        site: params.owned("site")?,
        property: params.owned("property")?,
        name: params.parsed("name")?.unwrap_or(false),
        table,
        wikis_are_optional: true,
    };
    let is_tsv = |media_type: &[u8]| media_type.starts_with(b"text/tab-separated-values");
    let sent_tsv = headers.get(header::CONTENT_TYPE).is_some_and(|media_type| is_tsv(media_type.as_bytes()));
    let (format, extension) = match params.text("format")?.unwrap_or(if sent_tsv { "tsv" } else { "csv" }) {
        "csv" => (Format::Csv, "csv"),
        "tsv" => (Format::Tsv, "tsv"),
        _ => return Err(HttpError::invalid("the formats are csv, tsv")),
    };
    let media_type = TableFormat::named(extension).and_then(|format| format.media_type).unwrap_or_default();
    let style =
        Style { format: Some(format), verbatim: params.parsed("verbatim")?.unwrap_or(false), ..Style::default() };
    let (by, store, shared) = (params.required("by")?.to_owned(), app.store()?, app.0.clone());
    let produce = move |mut out: &BodyWriter, control: &Control<'_>| {
        let wikis = shared.wikis.as_ref().map(|wikis| wikis.snapshot()).transpose()?;
        // Once the first rows are sent, a fault in a later one could only break the connection.
        let file = UserFile { input: Input::of_text("the body", &body)?, by: &by, sheet: None, is_checked_first: true };
        let outcome = enrich_file(&store, wikis.as_ref(), &options, file, style, control, &mut out)?;
        Ok([vec![outcome.summary()], outcome.notes].concat())
    };
    stream(app, &headers, media_type, Some(extension), produce).await
}
