//! Page titles and their spelling in article URLs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

/// The bytes that MediaWiki percent-encodes in a page's URL.
pub const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b';')
    .remove(b'@')
    .remove(b'$')
    .remove(b'!')
    .remove(b'*')
    .remove(b'(')
    .remove(b')')
    .remove(b',')
    .remove(b'/')
    .remove(b'~')
    .remove(b':');

/// Appends the URL that dumps give the page `title` on `host`.
pub fn write_article_url(host: &str, title: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(b"https://");
    out.extend_from_slice(host.as_bytes());
    out.extend_from_slice(b"/wiki/");
    const BUT_FOR_SPACES: &AsciiSet = &URL_ESCAPED.remove(b' ');
    let start = out.len();
    percent_encode(title.as_bytes(), BUT_FOR_SPACES).for_each(|piece| out.extend_from_slice(piece.as_bytes()));
    out[start..].iter_mut().for_each(|byte| *byte = if *byte == b' ' { b'_' } else { *byte });
}

/// The title in an article's URL: `New York` from `https://en.wikipedia.org/wiki/New_York`.
pub fn title_in_url(url: &str) -> Option<String> {
    let (_, encoded) = url.split_once("/wiki/")?;
    Some(percent_encoding::percent_decode_str(encoded).decode_utf8().ok()?.replace('_', " "))
}

/// The host of `url`, if the URL is that of an ordinary page on a Wikimedia wiki.
pub fn wiki_host_in_url(url: &str) -> Option<&str> {
    let (host, path) = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?.split_once('/')?;
    let title = path.strip_prefix("wiki/")?;
    // `Special:EntityData` pages are also `schema:about` an entity, but are not sitelinks.
    let is_page = !title.is_empty() && !title.starts_with("Special:") && !title.contains(['?', '#']);
    (is_page && crate::site::Site::from_host(host).is_some()).then_some(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_keep_what_mediawiki_keeps() {
        let mut url = Vec::new();
        write_article_url("fr.wikipedia.org", "L'Haÿ (AC/DC) 100% C++", &mut url);
        let url = String::from_utf8(url).unwrap();
        assert_eq!(url, "https://fr.wikipedia.org/wiki/L%27Ha%C3%BF_(AC/DC)_100%25_C%2B%2B");
        assert_eq!(title_in_url(&url).unwrap(), "L'Haÿ (AC/DC) 100% C++");
    }
}
