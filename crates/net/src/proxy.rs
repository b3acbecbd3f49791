//! Chooses the proxy for a URL from the environment.
//!
//! `ureq` would take the first proxy variable that is set for every URL, whatever its scheme or host, and would
//! connect directly if it could not parse the value.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use ureq::http::Uri;

/// The proxy for `uri`, if any. `environment` gives a variable's value.
pub fn choose(uri: &Uri, environment: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let variable = |name: &str| {
        let set = |name: String| environment(&name).filter(|value| !value.trim().is_empty()).map(|value| (name, value));
        set(name.to_ascii_lowercase()).or_else(|| set(name.to_owned()))
    };
    let host = bare_host(uri.host().unwrap_or_default());
    let exempt = variable("NO_PROXY").map(|(_, list)| list).unwrap_or_default();
    if is_loopback(&host) || exempt.split([',', ' ']).any(|entry| covers(entry, &host, uri.port_u16())) {
        return Ok(None);
    }
    let for_scheme = if uri.scheme_str() == Some("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let Some((name, value)) = variable(for_scheme).or_else(|| variable("ALL_PROXY")) else { return Ok(None) };
    // The value may hold a password, so the message leaves it out.
    Proxy::new(value.trim())
        .map(Some)
        .map_err(|_| format!("{name} is not a proxy's URL, such as http://HOST:PORT or socks5h://HOST:PORT"))
}

/// In lower case, without the brackets of an IPv6 address or a name's final dot.
fn bare_host(host: &str) -> String {
    host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase()
}

fn is_loopback(host: &str) -> bool {
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// Whether an entry of `NO_PROXY` exempts a host. A name covers its subdomains too.
fn covers(entry: &str, host: &str, port: Option<u16>) -> bool {
    if let Ok(network) = entry.parse::<IpNet>() {
        return host.parse::<IpAddr>().is_ok_and(|address| network.contains(&address));
    }
    let entry = bare_host(port.and_then(|port| entry.strip_suffix(&format!(":{port}"))).unwrap_or(entry));
    if let Some(prefix) = entry.strip_suffix('*') {
        return host.starts_with(prefix);
    }
    let name = entry.trim_start_matches(['*', '.']);
    !name.is_empty() && host.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy that is chosen, with variables written as `NAME=value;NAME=value`.
    fn chosen(url: &str, variables: &str) -> Result<Option<String>, String> {
        let environment =
            |name: &str| variables.split(';').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()));
        Ok(choose(&url.parse().unwrap(), environment)?.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        for (url, variables, expected) in [
            ("http://wiki.test", "HTTPS_PROXY=a.test", None),
            ("https://wiki.test", "HTTP_PROXY=a.test", None),
            ("https://wiki.test", "ALL_PROXY=socks5h://a.test;https_proxy=http://b.test:3128", Some("b.test")),
            ("http://wiki.test", "ALL_PROXY=socks5h://a.test;http_proxy=", Some("a.test")),
        ] {
            assert_eq!(chosen(url, variables).unwrap().as_deref(), expected, "{url} with {variables}");
        }
        let error = chosen("https://wiki.test", "HTTPS_PROXY=ftp://me:secret@a.test").unwrap_err();
        assert!(error.contains("HTTPS_PROXY") && !error.contains("secret"), "{error}");
    }

    #[test]
    fn loopback_and_the_hosts_of_no_proxy_are_reached_directly() {
        let is_direct = |host: &str, list: &str| {
            chosen(&format!("http://{host}/"), &format!("ALL_PROXY=a.test;NO_PROXY={list}")).unwrap().is_none()
        };
        for host in ["localhost", "LocalHost.:80", "w.localhost", "127.0.0.2", "[::1]:80", "[::ffff:127.0.0.1]"] {
            assert!(is_direct(host, ""), "{host}");
        }
        for list in ["*", "wiki.test", ".wiki.test", "*.wiki.test", "x.test, EN.wiki.test", "wiki.test:81", "en.*"] {
            assert!(is_direct("en.wiki.test:81", list), "{list}");
        }
        for list in ["", ",", "iki.test", "en.wiki", "wiki.test:82", "192.0.2.0/24"] {
            assert!(!is_direct("en.wiki.test:81", list), "{list}");
        }
        assert!(is_direct("192.0.2.7", "192.0.2.0/24") && is_direct("[2001:db8::1]", "2001:db8::1"));
        assert!(!is_direct("localhost.test", "") && !is_direct("192.0.2.7", "192.0.2.8/29"));
    }
}
