//! Responses: JSON, and errors with their status.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use wikimill_operations::Error;
use wikimill_query::Fragment;

use crate::log::log;

/// An error response: `{"error": MESSAGE}`.
#[derive(Debug)]
pub struct HttpError {
    pub status: StatusCode,
    pub message: String,
    /// Nothing was done, and the same request may succeed in a moment.
    is_temporary: bool,
    /// The cause, if a store can offer ids for it. It goes with the response to the router, which asks the store.
    lacks_offers: Option<Box<Error>>,
    /// The part of a parameter that is wrong.
    place: Option<Box<Fragment>>,
}

pub type Result<T = Response, E = HttpError> = std::result::Result<T, E>;

impl HttpError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            is_temporary: status == StatusCode::TOO_MANY_REQUESTS,
            lacks_offers: None,
            place: None,
        }
    }

    pub fn busy(why: String) -> Self {
        let message = format!("the server is busy and changed nothing: {why}; try again");
        Self { is_temporary: true, ..Self::new(StatusCode::SERVICE_UNAVAILABLE, message) }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// A sound request for something that this server's data cannot hold.
    pub fn unavailable(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn no_store() -> Self {
        Self::unavailable("this needs a store; start the server with --store")
    }

    pub fn no_wikis() -> Self {
        Self::unavailable("this needs wikis; start the server with --wikis")
    }

    /// Damaged files and the like, which the operator must hear of.
    pub fn internal(message: impl ToString) -> Self {
        let error = Self::new(StatusCode::INTERNAL_SERVER_ERROR, message);
        log(format_args!("error: {}", error.message));
        error
    }

    pub fn panicked() -> Self {
        Self::internal("a request hit a bug in wikimill; the server goes on")
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let message = wikimill_model::text::shortened(&self.message, 4000);
        let mut body = serde_json::json!({"error": message});
        if let Some(Fragment { whole, range }) = self.place.as_deref().filter(|_| message == self.message) {
            body["place"] = serde_json::json!([&whole[..range.start], &whole[range.clone()], &whole[range.end..]]);
        }
        let mut response = (self.status, json(&body)).into_response();
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            _ if self.is_temporary => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        if let Some(error) = self.lacks_offers {
            response.extensions_mut().insert(*error);
        }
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

/// An answer with its `warnings`, which are left out if there are none.
pub fn json_with(answer: impl Serialize, warnings: Vec<String>) -> Response {
    #[derive(Serialize)]
    struct WithWarnings<T> {
        #[serde(flatten)]
        answer: T,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    }
    json(&WithWarnings { answer, warnings })
}

/// The same JSON in printable ASCII, with escapes like `\u00e9` for all other characters.
pub fn ascii_json(json: &str) -> String {
    String::from_utf8_lossy(&ascii_json_bytes(json.as_bytes())).into_owned()
}

/// As [`ascii_json`], for compact JSON in UTF-8.
pub fn ascii_json_bytes(mut json: &[u8]) -> Vec<u8> {
    let (mut ascii, is_other) = (Vec::with_capacity(json.len() + json.len() / 4), |byte: &u8| *byte > b'~');
    while !json.is_empty() {
        // Without an early exit the test of a block is vectorised.
        let blocks = json.as_chunks::<32>().0.iter();
        let plain = 32 * blocks.take_while(|block| !block.iter().fold(false, |any, byte| any | is_other(byte))).count();
        let (plain, rest) = json.split_at(plain + json[plain..].iter().take_while(|byte| !is_other(byte)).count());
        let (other, rest) = rest.split_at(rest.iter().take_while(|byte| is_other(byte)).count());
        ascii.extend_from_slice(plain);
        for unit in String::from_utf8_lossy(other).encode_utf16() {
            let [[a, b], [c, d]] = wikimill_model::hex::encode(&unit.to_be_bytes(), b'a');
            ascii.extend([b'\\', b'u', a, b, c, d]);
        }
        json = rest;
    }
    ascii
}

/// Whether a script can call this name, and do nothing else by it.
pub fn is_callback(name: &str) -> bool {
    (1..=256).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.[]".contains(&byte))
}

/// A script that passes `json` to a function whose name [is one](is_callback). No text in it can end a string, a line
/// or a script element.
pub fn jsonp(callback: &str, json: &[u8]) -> Response {
    let text = String::from_utf8_lossy(&ascii_json_bytes(json)).replace('<', "\\u003c");
    typed("text/javascript; charset=utf-8", format!("/**/{callback}({text})"))
}

impl<E: Into<Error>> From<E> for HttpError {
    fn from(error: E) -> Self {
        let error: Error = error.into();
        match StatusCode::from_u16(error.http_status()) {
            Ok(status) if status != StatusCode::INTERNAL_SERVER_ERROR => {
                let plain =
                    Self { place: error.place().cloned().map(Box::new), ..Self::new(status, error.public_message()) };
                Self { lacks_offers: error.may_have_offers().then(|| error.into()), ..plain }
            }
            _ => Self::internal(error),
        }
    }
}
