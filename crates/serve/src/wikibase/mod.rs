//! Wikibase's routes outside the Action API, and what they share with it.

pub mod entity_data;
pub mod rest;
pub mod search;

use std::time::{Duration, SystemTime};

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use wikimill_model::value::Date;
use wikimill_model::value::calendar::days_since_1970;
use wikimill_model::{DateTime, EntityId};
use wikimill_store::Store;
use wikimill_store::wikibase::PageInfo;

/// Wikibase takes an id in either case, and no URL.
pub fn parse_id(text: &str) -> Option<EntityId> {
    EntityId::parse(text.to_ascii_uppercase().as_bytes())
}

/// The entity that a statement's id starts with.
pub fn entity_of_statement(id: &str) -> Option<EntityId> {
    id.split_once('$').filter(|(_, name)| !name.is_empty()).and_then(|(entity, _)| parse_id(entity))
}

/// The address of a page on the wiki that the store was made from.
pub fn page_url(store: &Store, title: &str) -> String {
    [store.namespaces().data.trim_end_matches("Special:EntityData/"), title].concat()
}

/// This server's scheme and host, as the client sees them. The guard has checked the host.
pub fn server_url(headers: &HeaderMap) -> String {
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    format!("{}://{host}", if is_secure { "https" } else { "http" })
}

/// `path` is built from parsed ids and from parts of the request's own URL, so it is valid in a header.
fn redirect(status: StatusCode, path: &str) -> Response {
    (status, [(header::LOCATION, path)]).into_response()
}

/// What tells one revision of an entity from another, for conditional requests.
struct Validators {
    tag: Option<String>,
    modified: Option<SystemTime>,
}

impl Validators {
    fn of(page: &PageInfo) -> Self {
        let seconds = |text: &str| {
            let days = u64::try_from(days_since_1970(Date::parse(text)?)).ok()?;
            Some(days * 86_400 + u64::from(DateTime::parse(text.as_bytes())?.second))
        };
        // HTTP cannot spell a year after 9999.
        let seconds = page.modified.as_deref().and_then(seconds).filter(|&seconds| seconds < 253_402_300_800);
        Self {
            tag: page.revision.map(|revision| format!("\"{revision}\"")),
            modified: seconds.map(|seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)),
        }
    }

    /// The status that a request's conditions ask for in place of the content.
    fn verdict(&self, headers: &HeaderMap) -> Option<StatusCode> {
        let text = |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
        let is_listed = |tags: &str| {
            let mut tags = tags.split(',').map(|tag| tag.trim().trim_start_matches("W/"));
            tags.any(|tag| tag == "*" || Some(tag) == self.tag.as_deref())
        };
        let is_newer = |date: &str| Some(self.modified? > httpdate::parse_http_date(date).ok()?);
        let has_changed = |tags, date| text(tags).map(|tags| !is_listed(tags)).or_else(|| is_newer(text(date)?));
        if has_changed(header::IF_MATCH, header::IF_UNMODIFIED_SINCE) == Some(true) {
            return Some(StatusCode::PRECONDITION_FAILED);
        }
        (has_changed(header::IF_NONE_MATCH, header::IF_MODIFIED_SINCE) == Some(false))
            .then_some(StatusCode::NOT_MODIFIED)
    }

    /// `response` with the validators, or what the request's conditions ask for instead.
    fn apply(self, headers: &HeaderMap, response: Response) -> Response {
        let mut response = self.verdict(headers).map_or(response, IntoResponse::into_response);
        let values = [(header::ETAG, self.tag), (header::LAST_MODIFIED, self.modified.map(httpdate::fmt_http_date))];
        let values = values.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?).ok()?)));
        response.headers_mut().extend(values);
        response
    }
}
