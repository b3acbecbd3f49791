//! Lets in the pages of the origins that `--allow-origin` names.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::config::Config;

/// A request that comes from a page of an allowed origin.
pub struct Admitted {
    origin: HeaderValue,
    /// If it only asks whether another request may be sent, the headers that that one would have.
    preflight: Option<HeaderValue>,
}

impl Admitted {
    pub fn of(request: &Request, config: &Config) -> Option<Self> {
        let headers = (!config.origins.is_empty()).then(|| request.headers())?;
        // A frame or a script names its page only as the referrer, which a page can hide but not forge.
        let page = headers.get(header::ORIGIN).or(headers.get(header::REFERER)).and_then(|page| page.to_str().ok());
        let origin = page.map(|page| page.match_indices('/').nth(2).map_or(page, |(end, _)| &page[..end]));
        let origin = config
            .origins
            .iter()
            .find(|&allowed| allowed == "*" || origin.is_some_and(|it| it.eq_ignore_ascii_case(allowed)))?;
        let is_preflight =
            request.method() == Method::OPTIONS && headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
        let asked =
            || headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned().unwrap_or(HeaderValue::from_static(""));
        Some(Self { origin: origin.parse().ok()?, preflight: is_preflight.then(asked) })
    }

    /// The whole answer, if the request is a preflight.
    pub fn preflight(&self) -> Option<Response> {
        let fixed = [
            ("access-control-allow-methods", "GET, POST"),
            ("access-control-allow-private-network", "true"),
            ("access-control-max-age", "600"),
        ];
        Some(
            (StatusCode::NO_CONTENT, fixed, [(header::ACCESS_CONTROL_ALLOW_HEADERS, self.preflight.clone()?)])
                .into_response(),
        )
    }

    /// Lifts the [protections](crate::guard::PROTECTIONS) that would keep the response from its page.
    pub fn open(self, headers: &mut HeaderMap) {
        let ancestors = format!("frame-ancestors {}", self.origin.to_str().unwrap_or("'none'"));
        if let Ok(policy) = ancestors.parse() {
            headers.remove(header::X_FRAME_OPTIONS);
            headers.append(header::CONTENT_SECURITY_POLICY, policy);
        }
        headers.insert("cross-origin-resource-policy", HeaderValue::from_static("cross-origin"));
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, self.origin);
    }
}
