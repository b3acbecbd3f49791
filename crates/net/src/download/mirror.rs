//! Requests to a mirror of Wikimedia's dumps, and their retries.

use std::io::Read;
use std::str::FromStr;
use std::{fmt, thread};

use ureq::Body;
use ureq::http::{Response, Uri};

use super::error::Error;
use super::event::Event;
use crate::client::Client;
use crate::retry::{Backoff, Failure};

/// Lists are fetched first, and get few retries: a failure that early is more often a mistyped mirror than an outage.
const MOST_RETRIES_FOR_LISTS: u32 = 5;
const LONGEST_LIST: u64 = 16 << 20;

/// The root of a copy of dumps.wikimedia.org: the directory that holds `wikidatawiki/` and `enwiki/`.
#[derive(Clone, Debug)]
pub struct Mirror(String);

impl Mirror {
    pub const WIKIMEDIA: &str = "https://dumps.wikimedia.org";
}

impl FromStr for Mirror {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none();
        if text.parse().is_ok_and(web) {
            Ok(Self(text.trim_end_matches('/').to_owned()))
        } else {
            Err(format!("a mirror is the URL of a directory, such as {}", Self::WIKIMEDIA))
        }
    }
}

impl fmt::Display for Mirror {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The text of a directory index or checksum list, or the HTTP status if the mirror does not have it.
pub type Listing = Result<String, u16>;

/// A client, and how many times in a row it may try again.
pub struct Requests<'a> {
    pub client: &'a Client,
    pub retries: u32,
}

impl Requests<'_> {
    /// One request for the bytes from `offset` on. The status is 200, or with an offset also 206 or 416.
    pub fn get(&self, url: &str, offset: u64) -> Result<Response<Body>, Failure> {
        let range = (offset > 0).then(|| ("range", format!("bytes={offset}-")));
        let response = self.client.get(url, range.as_slice())?;
        match response.status().as_u16() {
            200 => Ok(response),
            206 | 416 if offset > 0 => Ok(response),
            _ => Err(Failure::of_status(&response)),
        }
    }

    pub fn list(&self, url: &str, report: &mut dyn FnMut(Event)) -> Result<Listing, Error> {
        let (requests, mut backoff) =
            (Self { retries: self.retries.min(MOST_RETRIES_FOR_LISTS), ..*self }, self.client.backoff());
        loop {
            let mut bytes = Vec::new();
            let attempt = self.get(url, 0).and_then(|response| {
                let mut body = response.into_body().into_reader().take(LONGEST_LIST);
                body.read_to_end(&mut bytes).map_err(Failure::interrupted)
            });
            match attempt {
                Ok(_) => return Ok(Ok(String::from_utf8_lossy(&bytes).into_owned())),
                // Object stores answer 403 for what they do not have.
                Err(Failure { status: Some(status @ (403 | 404 | 410)), .. }) => return Ok(Err(status)),
                Err(failure) => requests.wait_after(url, &failure, &mut backoff, report)?,
            }
        }
    }

    /// Sleeps before the next attempt, or returns an error if there should be none.
    pub fn wait_after(
        &self,
        url: &str,
        failure: &Failure,
        backoff: &mut Backoff,
        report: &mut dyn FnMut(Event),
    ) -> Result<(), Error> {
        let (url, cause, pause) = (url.to_owned(), failure.to_string(), backoff.pause_after(failure));
        match failure.status {
            Some(status @ (404 | 410)) => Err(Error::absent(url, status)),
            _ if !failure.is_temporary || failure.asks_for_long_wait() => Err(Error::Refused { url, cause }),
            _ if backoff.failures() > self.retries => Err(Error::GaveUp { url, cause, attempts: backoff.failures() }),
            _ => {
                report(Event::Note(format!("{url}: {cause}; trying again in {:.1} s", pause.as_secs_f64())));
                thread::sleep(pause);
                Ok(())
            }
        }
    }
}
