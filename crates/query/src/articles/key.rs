//! Keys as people paste them, taken apart into the titles that they may mean.

use std::borrow::Cow;

use html_escape::decode_html_entities;
use percent_encoding::percent_decode_str;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The address of a page.
#[derive(Debug, PartialEq, Eq)]
pub struct Url<'a> {
    /// As dumps spell it: in lower case, and not the mobile one.
    pub host: String,
    pub page: Page<'a>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Page<'a> {
    /// Still encoded, and with any query string.
    Title(Cow<'a, str>),
    Id(u32),
}

impl Page<'_> {
    fn into_owned(self) -> Page<'static> {
        match self {
            Self::Title(title) => Page::Title(title.into_owned().into()),
            Self::Id(id) => Page::Id(id),
        }
    }
}

impl<'a> Url<'a> {
    pub fn parse(key: &'a str) -> Option<Self> {
        if !key.as_bytes().contains(&b'/') {
            return None;
        }
        // An address taken from HTML has `&amp;` or `&#39;`, whose `#` starts no fragment.
        match decode_html_entities(key) {
            Cow::Borrowed(key) => Self::parse_decoded(key),
            Cow::Owned(key) => Url::parse_decoded(&key).map(|url| Self { host: url.host, page: url.page.into_owned() }),
        }
    }

    fn parse_decoded(key: &'a str) -> Option<Self> {
        let key = key.strip_prefix('<').and_then(|iri| iri.strip_suffix('>')).unwrap_or(key);
        let (scheme, rest) = match key.split_once('/')? {
            (scheme, rest) if rest.starts_with('/') => (Some(scheme), &rest[1..]),
            _ => (None, key),
        };
        let (host, path) = rest.split_once('/')?;
        let is_web = |scheme: &str| ["", "http:", "https:"].iter().any(|known| known.eq_ignore_ascii_case(scheme));
        let host = host.split(':').next()?.trim_end_matches('.').to_ascii_lowercase();
        // Without a scheme, `AC/DC` and `Last.fm/wiki/x` must not pass for addresses.
        if !scheme.map_or(host.ends_with(".org"), is_web) {
            return None;
        }
        let path = path.split('#').next()?;
        let page = match path.split_once('/') {
            // Wikis with several scripts put the variant in place of `wiki`, as in `/zh-cn/`.
            Some((first, title)) if first != "w" && !first.contains('?') && !title.is_empty() => {
                Page::Title(title.into())
            }
            _ => page_in_query(path.split_once('?')?.1)?,
        };
        Some(Self { host: desktop_host(host), page })
    }
}

fn page_in_query(query: &str) -> Option<Page<'static>> {
    let value = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
    match value("curid=") {
        Some(id) => id.parse().ok().map(Page::Id),
        // `+` is a space, unless that makes spaces which no title has, as in `C++`.
        None => value("title=").map(|title| {
            let is_literal = title.contains("++") || title.ends_with('+') || title.starts_with('+');
            Page::Title(title.replace('+', if is_literal { "+" } else { " " }).into())
        }),
    }
}

fn desktop_host(host: String) -> String {
    match host.strip_prefix("m.") {
        Some("wikisource.org") => "wikisource.org".into(),
        Some(domain) => format!("www.{domain}"),
        None if host == "wikidata.org" || host == "mediawiki.org" => format!("www.{host}"),
        None => host.replacen(".m.", ".", 1),
    }
}

/// Whether [`cleaned`] would certainly change nothing, as for most keys.
fn is_plain(title: &str) -> bool {
    title.is_ascii()
        && !title.bytes().any(|byte| matches!(byte, b'%' | b'&' | b'#' | b'_' | ..b' '))
        && !title.starts_with([':', ' '])
        && !title.ends_with(' ')
        && !title.contains("  ")
}

/// These are invisible, and come along when text is copied from a wiki's lists and histories.
pub fn is_direction_mark(letter: char) -> bool {
    matches!(letter, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
}

/// The title that MediaWiki reads in `typed`, first letter aside. No title holds `#`, `_`, a percent escape or an
/// HTML entity.
pub fn cleaned(typed: &str) -> Cow<'_, str> {
    if is_plain(typed) {
        return typed.into();
    }
    let unescaped = percent_decode_str(typed).decode_utf8().unwrap_or(typed.into());
    let decoded = decode_html_entities(&unescaped);
    // `C#` is more likely a name than a link to `C` with an empty fragment.
    let page = decoded.split_once('#').filter(|(_, fragment)| !fragment.is_empty()).map_or(&*decoded, |(page, _)| page);
    let mut title = String::with_capacity(page.len());
    for letter in page.chars().filter(|&letter| !is_direction_mark(letter)) {
        let is_space = letter == '_' || letter == '\u{180e}' || letter.is_whitespace();
        match letter {
            _ if title.is_empty() && (is_space || letter == ':') => {}
            _ if is_space => title.extend((!title.ends_with(' ')).then_some(' ')),
            _ => title.push(letter),
        }
    }
    title.truncate(title.trim_end_matches(' ').len());
    if is_nfc_quick(title.chars()) == IsNormalized::Yes { title.into() } else { title.nfc().collect() }
}

/// `typed` without its query string. A title may end in `?`, so outside a URL only `?name=value` counts as one.
pub fn without_query(typed: &str, is_in_url: bool) -> Option<&str> {
    let (title, query) = typed.split_once('?')?;
    // `Who??uselang=de` is the page `Who?`.
    let marks = query.len() - query.trim_start_matches('?').len();
    (is_in_url || query.contains('=')).then(|| &typed[..title.len() + marks])
}

/// `title` with its first letter as a wiki in this language spells it.
pub fn capitalised(title: &str, language: &str) -> String {
    let mut letters = title.chars();
    let first = letters.next().map(|letter| match letter {
        'i' if matches!(language, "tr" | "az" | "kaa") => 'İ',
        // Georgian has capitals in Unicode, but does not start words with them.
        'ა'..='ჿ' => letter,
        'ǆ' | 'ǅ' => 'ǅ',
        'ǉ' | 'ǈ' => 'ǈ',
        'ǌ' | 'ǋ' => 'ǋ',
        'ǳ' | 'ǲ' => 'ǲ',
        // `ß` would become two letters, and stays.
        _ => Some(letter.to_uppercase())
            .filter(|upper| upper.len() == 1)
            .and_then(|mut upper| upper.next())
            .unwrap_or(letter),
    });
    first.into_iter().chain(letters).collect()
}
