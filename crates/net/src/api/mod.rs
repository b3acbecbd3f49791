//! MediaWiki's Action API: reading entities and lists of changes from a repository, and purging a wiki's pages.

mod changes;
mod entities;
mod login;
mod pace;
mod purge;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub use changes::{Edit, List, Listing, parse_time, timestamp};
pub use entities::{Fetched, IDS_PER_REQUEST};
pub use login::Credentials;
use pace::Pace;
pub use purge::{Page, Purger};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::reply::read_body;
use crate::{Client, Failure, Url};

/// The API's own limit is 12 MiB, counted without JSON's punctuation and escapes.
const LONGEST_REPLY: u64 = 128 << 20;

/// What Wikimedia allows a client that gives a contact.
pub const REQUESTS_PER_MINUTE: usize = 200;

/// The beginnings of the codes of errors that pass by themselves.
const TEMPORARY_ERRORS: [&str; 4] = ["maxlag", "ratelimited", "readonly", "internal_api_error"];

type Parameters<'a> = [(&'a str, &'a str)];

/// One wiki's `api.php`. It has one request under way at a time, and each method makes one attempt.
pub struct Api {
    client: Arc<Client>,
    url: Url,
    pace: Pace,
    /// The server refuses to answer while its replicas are so many seconds behind.
    pub max_lag: u32,
    bearer_token: Option<String>,
    cookies: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Refusal {
    error: Option<Reason>,
}

#[derive(Deserialize)]
struct Reason {
    code: String,
    #[serde(default)]
    info: String,
}

impl Api {
    pub fn new(client: Arc<Client>, url: Url, requests_per_minute: usize) -> Self {
        let pace = Pace::new(requests_per_minute, Duration::from_secs(60));
        Self { client, url, pace, max_lag: 5, bearer_token: None, cookies: BTreeMap::new() }
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// A request without credentials.
    fn get<T: DeserializeOwned>(&mut self, parameters: &Parameters<'_>) -> Result<T, Failure> {
        let separator = if self.url.as_str().contains('?') { '&' } else { '?' };
        let url = format!("{}{separator}{}", self.url.as_str(), self.form(parameters));
        self.pace.wait_for(1);
        parse(self.client.get(&url, &[("accept-encoding", "gzip".into())])?)
    }

    /// A request within the session.
    fn post<T: DeserializeOwned>(&mut self, parameters: &Parameters<'_>) -> Result<T, Failure> {
        let cookies = Vec::from_iter(self.cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; ");
        let token = self.bearer_token.iter().map(|token| ("authorization", format!("Bearer {token}")));
        let headers = Vec::from_iter(token.chain((!cookies.is_empty()).then_some(("cookie", cookies))));
        self.pace.wait_for(1);
        let response = self.client.post_form(self.url.as_str(), &headers, &self.form(parameters))?;
        for header in response.headers().get_all("set-cookie") {
            let cookie = header.to_str().ok().and_then(|cookie| cookie.split(';').next()?.split_once('='));
            self.cookies.extend(cookie.map(|(name, value)| (name.trim().to_owned(), value.to_owned())));
        }
        parse(response)
    }

    fn form(&self, parameters: &Parameters<'_>) -> String {
        let common = [("format", "json"), ("utf8", "1"), ("maxlag", &self.max_lag.to_string())];
        form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).extend_pairs(common).finish()
    }
}

fn parse<T: DeserializeOwned>(mut response: ureq::http::Response<ureq::Body>) -> Result<T, Failure> {
    if response.status() != 200 {
        return Err(Failure::of_status(&response));
    }
    let body = read_body(&mut response, LONGEST_REPLY)?;
    let unexpected =
        |cause| Failure::of_response(&response, format!("the reply is not that of MediaWiki's api.php ({cause})"));
    match serde_json::from_slice::<Refusal>(&body).map_err(unexpected)?.error {
        None => serde_json::from_slice(&body).map_err(unexpected),
        Some(Reason { code, info }) => {
            let mut failure = Failure::of_response(&response, format!("the API answered {code}: {info}"));
            failure.is_temporary = TEMPORARY_ERRORS.iter().any(|start| code.starts_with(start));
            failure.code = Some(code);
            Err(failure)
        }
    }
}
