//! The one place where failures become status codes.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

/// An error response: `{"error": MESSAGE}`.
#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// Nothing was done, and the same request may succeed in a moment.
    is_temporary: bool,
}

pub type Result<T = Response, E = Refusal> = std::result::Result<T, E>;

impl Refusal {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), is_temporary: status == StatusCode::TOO_MANY_REQUESTS }
    }

    pub fn busy(why: String) -> Self {
        let message = format!("the server is busy and changed nothing: {why}; try again");
        Self { status: StatusCode::SERVICE_UNAVAILABLE, message, is_temporary: true }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    /// A sound request for something that this server's data cannot hold.
    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    /// Damaged files and the like, which the operator must hear of.
    pub fn internal(message: impl ToString) -> Self {
        let refusal = Self::new(StatusCode::INTERNAL_SERVER_ERROR, message);
        log(format_args!("error: {}", refusal.message));
        refusal
    }

    pub fn panicked() -> Self {
        Self::internal("a request hit a bug in wikimill; the server goes on")
    }
}

/// Unlike `eprintln!`, this survives a closed standard error.
pub fn log(line: std::fmt::Arguments<'_>) {
    let line = wikimill_model::text::message(&line.to_string()) + "\n";
    let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let message = wikimill_model::text::shortened(&self.message, 4000);
        let mut response = (self.status, json(&serde_json::json!({"error": message}))).into_response();
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            _ if self.is_temporary => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

pub fn typed(media_type: &'static str, body: impl Into<axum::body::Body>) -> Response {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub const JSON: &str = "application/json";

pub fn json(value: &impl Serialize) -> Response {
    typed(JSON, serde_json::to_vec(value).expect("responses have only text as keys"))
}

impl From<wikimill_store::Error> for Refusal {
    fn from(error: wikimill_store::Error) -> Self {
        Self::internal(error)
    }
}

impl From<wikimill_model::NotAnEntityId> for Refusal {
    fn from(error: wikimill_model::NotAnEntityId) -> Self {
        Self::invalid(error)
    }
}

impl From<wikimill_usage::Error> for Refusal {
    fn from(error: wikimill_usage::Error) -> Self {
        use wikimill_usage::Error::{Invalid, NotImported, UnknownCursor, UnknownWiki};
        match error {
            UnknownWiki { wiki, .. } => {
                Self::not_found(format!("there is no wiki named {wiki:?}; /v1/info lists them"))
            }
            Invalid(error) => Self::invalid(error),
            UnknownCursor { .. } => Self::unavailable(error),
            NotImported(message) => Self::unavailable(message),
            other => Self::internal(other),
        }
    }
}

impl From<wikimill_query::QueryError> for Refusal {
    fn from(mistake: wikimill_query::QueryError) -> Self {
        Self::invalid(mistake)
    }
}

impl From<wikimill_query::Error> for Refusal {
    fn from(error: wikimill_query::Error) -> Self {
        use wikimill_query::Error::{Interrupted, Invalid, Output, Unanswerable, Unknown, Usage};
        match error {
            Invalid(mistake) => mistake.into(),
            Unknown(message) => Self::not_found(message),
            Usage(error) => error.into(),
            Unanswerable(mistake) => Self::unavailable(mistake),
            // The client is gone or too slow, or the time is up.
            Interrupted | Output(_) => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the table passed its time limit; select fewer rows, or use `wikimill extract`",
            ),
            other => Self::internal(other),
        }
    }
}
