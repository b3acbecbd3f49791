//! The retry policy: which failures are worth another attempt, and how long to wait before it.

use std::time::{Duration, SystemTime};
use std::{fmt, io};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use ureq::http::Response;

/// Pauses double up to this, before jitter.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A command that does not run for ever, such as a download, gives up instead of waiting longer than this.
const LONGEST_WAIT_TO_FINISH: Duration = Duration::from_secs(3600);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);
const LONGEST_CAUSE: usize = 400;

/// Why one attempt at a request failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// One short line, safe to print even where it quotes the server.
    cause: String,
    /// Whether the same request may succeed later.
    pub is_temporary: bool,
    pub status: Option<u16>,
    /// The error's code, if MediaWiki's API gave one.
    pub code: Option<String>,
    /// How long the server asks to be left alone.
    pub retry_after: Duration,
}

impl Failure {
    pub fn temporary(cause: impl fmt::Display) -> Self {
        let cause = cause.to_string().chars().take(LONGEST_CAUSE).collect::<String>().replace(char::is_control, " ");
        Self { cause, is_temporary: true, status: None, code: None, retry_after: Duration::ZERO }
    }

    pub fn permanent(cause: impl fmt::Display) -> Self {
        Self { is_temporary: false, ..Self::temporary(cause) }
    }

    pub(crate) fn interrupted(cause: impl fmt::Display) -> Self {
        Self::temporary(format!("the connection broke off ({cause})"))
    }

    /// The failure for a response with an unexpected status.
    pub(crate) fn of_status<B>(response: &Response<B>) -> Self {
        let status = response.status();
        let is_temporary = matches!(status.as_u16(), 408 | 429 | 500..600);
        Self { is_temporary, ..Self::of_response(response, format!("the server answered HTTP {status}")) }
    }

    /// A temporary failure, with the wait that the response asks for.
    pub(crate) fn of_response<B>(response: &Response<B>, cause: String) -> Self {
        let retry_after = retry_after(response).unwrap_or_default().min(LONGEST_RETRY_AFTER);
        let mut failure = Self { status: Some(response.status().as_u16()), retry_after, ..Self::temporary(cause) };
        if failure.asks_for_long_wait() {
            failure.cause += &format!(" and asks for a wait of {} minutes or more", retry_after.as_secs() / 60);
        }
        failure
    }

    /// Whether the server broke down over the request, rather than turning it away.
    pub fn is_server_fault(&self) -> bool {
        self.status == Some(500) || self.code.as_ref().is_some_and(|code| code.starts_with("internal_api_error"))
    }

    /// Whether `Retry-After` asks for more than an hour. A command such as a download should then give up.
    pub fn asks_for_long_wait(&self) -> bool {
        self.retry_after > LONGEST_WAIT_TO_FINISH
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Protocol, Timeout};

        match error {
            Io(cause) if certificate_advice(&cause).is_some() => {
                Self::permanent(format!("{cause}; {}", certificate_advice(&cause).unwrap_or_default()))
            }
            Io(cause) => Self::temporary(cause),
            Timeout(_) | HostNotFound | ConnectionFailed | ConnectProxyFailed(_) | Protocol(_) => {
                Self::temporary(error)
            }
            _ => Self::permanent(error),
        }
    }
}

/// What to do about a refused certificate. `None` for any other error.
fn certificate_advice(error: &io::Error) -> Option<&'static str> {
    use rustls::CertificateError::{BadSignature, Other, UnknownIssuer};

    let rustls::Error::InvalidCertificate(cause) = error.get_ref()?.downcast_ref()? else { return None };
    Some(match cause {
        UnknownIssuer | BadSignature => {
            "to trust its issuer, add that to the system's certificates or name it in SSL_CERT_FILE"
        }
        // rustls has no variant for this, and `openssl req -x509` makes such certificates by default.
        Other(cause) if format!("{cause:?}").contains("CaUsedAsEndEntity") => {
            "the server's own certificate is marked as an authority's; make it again with `openssl req -x509 -addext \
             basicConstraints=CA:FALSE -addext subjectAltName=DNS:HOST` (or IP:ADDRESS), and name that in SSL_CERT_FILE"
        }
        _ => "the server needs a certificate that is valid today and names this host",
    })
}

/// The time in a response's header.
pub(crate) fn date_in<B>(response: &Response<B>, name: &str) -> Option<SystemTime> {
    httpdate::parse_http_date(response.headers().get(name)?.to_str().ok()?).ok()
}

/// `Retry-After` is a number of seconds or a date. A date is compared with the server's clock, as ours may differ.
fn retry_after<B>(response: &Response<B>) -> Option<Duration> {
    if let Some(date) = date_in(response, "retry-after") {
        return date.duration_since(date_in(response, "date").unwrap_or_else(SystemTime::now)).ok();
    }
    let seconds: f64 = response.headers().get("retry-after")?.to_str().ok()?.trim().parse().ok()?;
    Duration::try_from_secs_f64(seconds.min(LONGEST_RETRY_AFTER.as_secs_f64())).ok()
}

/// Counts failures in a row, and gives the pause after each.
pub struct Backoff {
    builder: ExponentialBuilder,
    pauses: ExponentialBackoff,
    failures: u32,
}

impl Backoff {
    pub(crate) fn new(first_pause: Duration) -> Self {
        let builder = ExponentialBuilder::new()
            .with_min_delay(first_pause)
            .with_max_delay(LONGEST_PAUSE)
            .with_jitter()
            .without_max_times();
        Self { builder, pauses: builder.build(), failures: 0 }
    }

    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// Counts a failure. The pause doubles each time, has jitter, and is never shorter than the server asked.
    pub fn pause_after(&mut self, failure: &Failure) -> Duration {
        self.failures = self.failures.saturating_add(1);
        self.pauses.next().unwrap_or(LONGEST_PAUSE).max(failure.retry_after)
    }

    /// Starts over, after an attempt that made progress.
    pub fn reset(&mut self) {
        (self.pauses, self.failures) = (self.builder.build(), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_a_number_or_a_date_by_the_servers_clock() {
        for (value, seconds) in [
            ("120", 120),
            ("Sun, 06 Nov 1994 08:51:07 GMT", 90),
            ("Sunday, 06-Nov-94 08:50:37 GMT", 60),
            ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
            ("99999999999999999999999", 86_400),
            ("-5", 0),
            ("soon", 0),
        ] {
            let response = Response::builder().status(503).header("date", "Sun, 06 Nov 1994 08:49:37 GMT");
            let failure = Failure::of_status(&response.header("retry-after", value).body(()).unwrap());
            assert_eq!(Backoff::new(Duration::ZERO).pause_after(&failure).as_secs(), seconds, "{value}");
        }
    }

    #[test]
    fn pauses_double_up_to_a_limit_and_start_over() {
        let (mut backoff, failure) = (Backoff::new(Duration::from_secs(10)), Failure::temporary("cut"));
        for _ in 0..2 {
            for least in [10, 20, 40, 60, 60] {
                assert!((least..=2 * least).contains(&backoff.pause_after(&failure).as_secs()));
            }
            backoff.reset();
        }
    }
}
