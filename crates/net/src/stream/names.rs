//! Which streams a URL stands for, however it is spelled.

use ureq::http::Uri;

use crate::url::Url;

/// Splits an EventStreams address, `…/stream/A,B`, into what precedes the list and the list's members.
fn split_list(address: &str) -> Option<(&str, Vec<String>)> {
    let (base, list) = address.split(['?', '#']).next()?.trim_end_matches('/').rsplit_once('/')?;
    let list = list.replace("%2C", ",").replace("%2c", ",");
    let names: Vec<_> = list.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    (base.ends_with("/stream") && !names.is_empty()).then_some((base, names))
}

/// A name for each stream that the URL reads, in ascending order. `formats/wikis.md` specifies them.
pub fn stream_names(url: &Url) -> Vec<String> {
    let uri: Uri = url.with_parameter("since", None).parse().unwrap_or_default();
    let mut host = uri.host().unwrap_or_default().to_ascii_lowercase();
    host.extend(uri.port_u16().filter(|port| ![80, 443].contains(port)).map(|port| format!(":{port}")));
    let path = uri.path().trim_end_matches('/');
    let Some((base, streams)) = split_list(path) else {
        // Another kind of server may choose its stream by the query.
        return vec![format!("{host}{path}?{}", uri.query().unwrap_or_default())];
    };
    let mut names: Vec<_> = streams.iter().map(|stream| format!("{host}{base}/{stream}")).collect();
    names.sort();
    names.dedup();
    names
}

/// The URL with `companion` added to its list of streams, if that has one of `streams` and lacks the companion.
pub fn with_companion(url: &Url, streams: &[&str], companion: &str) -> Option<Url> {
    let (_, listed) = split_list(url.as_str())?;
    let has = |stream: &str| listed.iter().any(|name| name == stream);
    let (path, rest) = url.as_str().split_at(url.as_str().find(['?', '#']).unwrap_or(url.as_str().len()));
    let wider = format!("{},{companion}{rest}", path.trim_end_matches(['/', ',']));
    wider.parse().ok().filter(|_| streams.iter().copied().any(has) && !has(companion))
}

/// The URL as given, and then other likely ways to write all or one of its streams.
pub fn spellings(url: &Url) -> Vec<String> {
    let plain = url.with_parameter("since", None).trim_end_matches('/').to_owned();
    let (base, streams) = split_list(&plain).unwrap_or_default();
    let addresses = [plain.clone()].into_iter().chain(streams.iter().map(|stream| format!("{base}/{stream}")));
    [url.as_str().to_owned()].into_iter().chain(addresses.flat_map(|it| [format!("{it}/"), it])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_has_one_name() {
        let names = |url: &str| stream_names(&url.parse().unwrap());
        let both = ["wiki.test/v2/stream/a", "wiki.test/v2/stream/b"];
        assert_eq!(names("https://wiki.test/v2/stream/a,b"), both);
        assert_eq!(names("http://me:pw@Wiki.test:80/v2/stream/b%2Ca,b/?since=5&key=x"), both);
        assert_eq!(names("http://wiki.test:8/feed/?since=5&channel=a,b"), ["wiki.test:8/feed?channel=a,b"]);
    }

    #[test]
    fn a_companion_is_added_only_to_a_list_that_lacks_it() {
        let wider = |url: &str| with_companion(&url.parse().unwrap(), &["a"], "c").map(|url| url.as_str().to_owned());
        assert_eq!(wider("http://h/v2/stream/b%2Ca/?since=5").unwrap(), "http://h/v2/stream/b%2Ca,c?since=5");
        assert_eq!(["http://h/v2/stream/c,a", "http://h/v2/stream/b", "http://h/a"].map(wider), [None, None, None]);
    }
}
