//! A client's own table, sent back with more columns.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Uri, header};
use wikimill_operations::enrich::{Choices, Options, UserFile, enrich_file};
use wikimill_operations::review::review_file;
use wikimill_output::Format as TableFormat;
use wikimill_query::Control;
use wikimill_query::spec::Definition;
use wikimill_spreadsheet::{Format, Input, Style};
use wikimill_store::Store;
use wikimill_usage::Snapshot;

use crate::app::{App, Shared, inline};
use crate::params::Params;
use crate::response::{HttpError, Result};
use crate::streaming::{BodyWriter, stream, stream_json};

const PARAMS: &[&str] =
    &["by", "columns", "site", "property", "name", "evidence", "class", "where", "lang", "ranks", "choose"];

/// A request's table, and what to do with it.
struct Job {
    body: Bytes,
    by: String,
    options: Options,
    choices: Choices,
    store: Arc<Store>,
    wikis: Option<Arc<Snapshot>>,
}

impl Job {
    fn new(app: &App, params: &Params<'_>, body: Bytes) -> Result<Self> {
        let mut options = Options {
            site: params.owned("site")?,
            property: params.owned("property")?,
            name: params.parsed("name")?.unwrap_or(false),
            table: Definition { columns: vec![params.required("columns")?.into()], ..params.definition()? },
            wikis_are_optional: true,
            ..Options::default()
        };
        params.all("evidence").try_for_each(|typed| options.add_evidence(typed))?;
        let choice = |text: &str| text.split_once(':').and_then(|(line, id)| line.parse().ok().zip(id.parse().ok()));
        let choices = params.list("choose").into_iter().map(choice).collect::<Option<_>>();
        let choices =
            choices.ok_or_else(|| HttpError::invalid("choose: give a line's number and an id, as in 7:Q64"))?;
        let wikis = app.wikis.as_ref().map(|wikis| inline(|| Ok(wikis.snapshot()?))).transpose()?;
        Ok(Self { body, by: params.required("by")?.into(), options, choices, store: app.store()?, wikis })
    }

    fn file(&self, is_checked_first: bool) -> wikimill_operations::Result<UserFile<'_>> {
        let input = Input::of_text("the body", &self.body)?;
        Ok(UserFile { input, by: &self.by, sheet: None, is_checked_first, choices: &self.choices })
    }
}

pub async fn review(app: Shared, uri: Uri, headers: HeaderMap, body: Body) -> Result {
    let body = app.body(body).await?;
    let params = Params::parse(uri.query(), &[PARAMS, &["from"]].concat())?;
    let (job, from) = (Job::new(&app, &params, body)?, params.parsed("from")?.unwrap_or(0));
    let produce = move |control: &Control<'_>| {
        review_file(&job.store, job.wikis.as_ref(), &job.options, job.file(false)?, from, control)
    };
    stream_json(app, &headers, produce).await
}

pub async fn enrich(app: Shared, uri: Uri, headers: HeaderMap, body: Body) -> Result {
    let body = app.body(body).await?;
    let params = Params::parse(uri.query(), &[PARAMS, &["format", "verbatim"]].concat())?;
    let job = Job::new(&app, &params, body)?;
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
    let produce = move |mut out: &BodyWriter, control: &Control<'_>| {
        // Once the first rows are sent, a fault in a later one could only break the connection.
        let file = job.file(true)?;
        let outcome = enrich_file(&job.store, job.wikis.as_ref(), &job.options, file, style, control, &mut out)?;
        Ok([vec![outcome.summary()], outcome.notes].concat())
    };
    stream(app, &headers, media_type, Some(extension), produce).await
}
