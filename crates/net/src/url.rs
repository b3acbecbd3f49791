//! Web addresses, which may hold a password or a key.

use std::fmt;
use std::str::FromStr;

use ureq::http::Uri;

/// An `http` or `https` URL. It is displayed as its scheme and host alone, so that no message shows a secret.
#[derive(Clone)]
pub struct Url {
    text: String,
    origin: String,
}

impl Url {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether nobody on the way can read what is sent: it is encrypted, or stays on this machine.
    pub fn is_private(&self) -> bool {
        let uri: Uri = self.text.parse().unwrap_or_default();
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback());
        uri.scheme_str() == Some("https") || is_local
    }

    /// The decoded value of a query parameter.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.path_and_query().1.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// The URL with a query parameter set to `value`, or removed. The other parameters keep their spelling.
    pub fn with_parameter(&self, name: &str, value: Option<i64>) -> String {
        let (path, query) = self.path_and_query();
        let others = query.split('&').filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(name));
        let pairs: Vec<_> = others.map(str::to_owned).chain(value.map(|value| format!("{name}={value}"))).collect();
        if pairs.is_empty() { path.to_owned() } else { format!("{path}?{}", pairs.join("&")) }
    }

    fn path_and_query(&self) -> (&str, &str) {
        let sent = self.text.split('#').next().unwrap_or_default();
        sent.split_once('?').unwrap_or((sent, ""))
    }
}

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let uri = text.parse::<Uri>().unwrap_or_default();
        match (uri.scheme_str(), uri.authority().and_then(|authority| authority.as_str().rsplit('@').next())) {
            (Some(scheme @ ("http" | "https")), Some(host)) if !host.is_empty() => {
                Ok(Self { text: text.to_owned(), origin: format!("{scheme}://{host}") })
            }
            _ => Err("expected a URL that starts with http:// or https://"),
        }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.origin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_parameter_is_replaced_and_no_secret_is_shown() {
        let url: Url = "https://me:pw@wiki.test:8/a?since=2026-01-01T00%3A00Z&key=a%2Fb#top".parse().unwrap();
        assert_eq!(url.to_string(), "https://wiki.test:8");
        assert_eq!(url.parameter("since").unwrap(), "2026-01-01T00:00Z");
        assert_eq!(url.with_parameter("since", Some(5)), "https://me:pw@wiki.test:8/a?key=a%2Fb&since=5");
        assert_eq!(url.with_parameter("key", None), "https://me:pw@wiki.test:8/a?since=2026-01-01T00%3A00Z");
    }
}
