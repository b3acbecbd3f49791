//! Keeps pages of other origins out, and writes behind the token.

use std::net::{Ipv4Addr, Ipv6Addr};

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use subtle::ConstantTimeEq;

use crate::config::Config;
use crate::response::{HttpError, Result};

/// On every response. They stop another origin from embedding it as a script, an image or a frame.
pub const PROTECTIONS: [(HeaderName, HeaderValue); 3] = [
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    (header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY")),
    (HeaderName::from_static("cross-origin-resource-policy"), HeaderValue::from_static("same-origin")),
];

fn forbidden(message: impl ToString) -> HttpError {
    HttpError::new(StatusCode::FORBIDDEN, message)
}

/// Whether only this server can be at `authority`. Anyone can point a name of their own at it, and a browser would
/// then take their page for one of its own origin.
fn is_own(authority: &str, config: &Config) -> bool {
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    host.parse::<Ipv4Addr>().is_ok()
        || host
            .strip_prefix('[')
            .and_then(|host| host.strip_suffix(']'))
            .is_some_and(|host| host.parse::<Ipv6Addr>().is_ok())
        || config.hosts.iter().map(String::as_str).chain(["localhost"]).any(|name| name.eq_ignore_ascii_case(host))
}

/// `is_admitted` says that the request comes from an [allowed origin](crate::origins).
pub fn check_origin(request: &Request, config: &Config, is_admitted: bool) -> Result<()> {
    let text = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text("host");
    if let Some(host) = host.filter(|host| !is_own(host, config)) {
        return Err(forbidden(format!("this server does not answer to {host:?}; start it with --allow-host NAME")));
    }
    let is_own_origin =
        |origin: &str| origin.split_once("://").zip(host).is_some_and(|((_, at), host)| at.eq_ignore_ascii_case(host));
    // The page that holds a link learns nothing when it is followed.
    let is_link = || request.method() == Method::GET && text("sec-fetch-dest") == Some("document");
    let is_foreign = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site")) && !is_link();
    if !is_admitted && (is_foreign || !text("origin").is_none_or(is_own_origin)) {
        let origin = text("origin").unwrap_or("ORIGIN");
        return Err(forbidden(format!(
            "pages of other origins may not use this server without --allow-origin {origin}"
        )));
    }
    Ok(())
}

pub fn check_token(headers: &HeaderMap, config: &Config) -> Result<()> {
    let token =
        config.token.as_ref().ok_or_else(|| forbidden("writes are off; start the server with WIKIMILL_TOKEN set"))?;
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    match given {
        Some((scheme, given))
            if scheme.eq_ignore_ascii_case("bearer") && given.trim().as_bytes().ct_eq(token.as_bytes()).into() =>
        {
            Ok(())
        }
        _ => Err(HttpError::new(
            StatusCode::UNAUTHORIZED,
            "a write needs the header `Authorization: Bearer TOKEN` with the server's token",
        )),
    }
}
