//! One call's parameters, read as MediaWiki reads them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde_json::{Value, json};
use wikimill_model::site::Site;
use wikimill_store::{SiteIndex, Store};
use wikimill_usage::{Aspect, Namespaces, Snapshot, Wiki};

use crate::params::Params;
use crate::response::HttpError;

/// MediaWiki's limits for bots.
pub const MAX_VALUES: usize = 500;
pub const MAX_ROWS: usize = 5000;
pub const DEFAULT_ROWS: usize = 10;

pub const ASPECTS: &str = "S L D T C X O A CQR";

pub enum Failure {
    /// `id` is that of an entity that was not found.
    Request {
        code: &'static str,
        info: String,
        id: Option<String>,
    },
    Server(HttpError),
}

impl<E: Into<HttpError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Server(error.into())
    }
}

pub type Result<T> = std::result::Result<T, Failure>;

pub fn wrong(code: &'static str, info: impl Into<String>) -> Failure {
    Failure::Request { code, info: info.into(), id: None }
}

pub struct Call<'a> {
    pub params: Params<'a>,
    pub store: Option<&'a Store>,
    pub snapshot: Option<&'a Snapshot>,
    /// The client wiki that the address stands for, if the wikis directory has it.
    pub wiki: Option<Wiki<'a>>,
    /// The same, if the store has links to it.
    pub site: Option<Site>,
    pub is_at_root: bool,
    /// This server's scheme and host.
    pub server: String,
    /// By module.
    pub warnings: RefCell<BTreeMap<&'static str, BTreeSet<String>>>,
}

impl<'a> Call<'a> {
    pub fn warn(&self, module: &'static str, text: String) {
        self.warnings.borrow_mut().entry(module).or_default().insert(text);
    }

    /// The answer's `warnings`, if there are any.
    pub fn take_warnings(&self) -> Option<Value> {
        let (warnings, key) = (self.warnings.take(), if self.is_version_2() { "warnings" } else { "*" });
        let entry = |(module, texts)| (module, json!({key: Vec::<String>::from_iter(texts).join("\n")}));
        (!warnings.is_empty()).then(|| warnings.into_iter().map(entry).collect())
    }

    /// A flag is set by being there, whatever its value.
    pub fn flag(&self, name: &str) -> bool {
        self.params.has(name)
    }

    pub fn wiki(&self) -> Result<Wiki<'a>> {
        if !self.is_at_root {
            self.snapshot()?.wiki(self.wiki_id())?;
        }
        self.wiki.ok_or_else(|| wrong("missingparam", "This module is a client wiki's; call it at /WIKI/w/api.php."))
    }

    pub fn store(&self) -> Result<&'a Store> {
        Ok(self.store.ok_or_else(HttpError::no_store)?)
    }

    pub fn snapshot(&self) -> Result<&'a Snapshot> {
        Ok(self.snapshot.ok_or_else(HttpError::no_wikis)?)
    }

    /// Whether the address is that of the wiki whose pages are entities.
    pub fn is_repository(&self) -> bool {
        self.is_at_root && self.store.is_some()
    }

    pub fn is_client(&self) -> bool {
        self.wiki.is_some() || self.site.is_some()
    }

    pub fn wiki_id(&self) -> &str {
        self.wiki.map(|wiki| wiki.name()).or(self.site.as_ref().map(|site| &*site.id)).unwrap_or("wikidatawiki")
    }

    /// The store's links to the client wiki.
    pub fn links(&self) -> Option<SiteIndex<'a>> {
        self.store?.site(&self.site.as_ref()?.host)
    }

    pub fn namespaces(&self) -> Result<&'a Namespaces> {
        Ok(self.wiki.map_or(Ok(Namespaces::canonical()), |wiki| wiki.namespaces())?)
    }

    /// The client wiki's.
    pub fn language(&self) -> Result<Option<String>> {
        let imported = self.wiki.map(|wiki| wiki.language()).transpose()?.flatten().map(String::from);
        Ok(imported.or_else(|| Some(self.site.as_ref()?.language.to_lowercase())))
    }

    /// The last value wins.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.params.all(name).last()
    }

    /// Values are joined with `|`, or each follows a unit separator.
    pub fn values(&self, name: &str) -> Result<Vec<&str>> {
        let Some(joined) = self.text(name) else { return Ok(Vec::new()) };
        let values = joined.strip_prefix('\u{1f}').map_or_else(|| joined.split('|'), |rest| rest.split('\u{1f}'));
        let values: Vec<_> = values.take(MAX_VALUES + 1).collect();
        let too_many =
            || wrong("toomanyvalues", format!("The parameter \"{name}\" takes at most {MAX_VALUES} values."));
        if values.len() > MAX_VALUES { Err(too_many()) } else { Ok(values) }
    }

    pub fn required(&self, name: &str) -> Result<Vec<&str>> {
        let missing = || wrong("missingparam", format!("The \"{name}\" parameter must be set."));
        Some(self.values(name)?).filter(|values| !values.is_empty()).ok_or_else(missing)
    }

    /// Values that are all among `known`.
    pub fn choices(&self, name: &str, known: &[&str]) -> Result<Vec<&str>> {
        let values = self.values(name)?;
        match values.iter().find(|value| !known.contains(value)) {
            Some(value) => {
                Err(wrong("badvalue", format!("wikimill has no {name}={value}; it has {}.", known.join(", "))))
            }
            None => Ok(values),
        }
    }

    /// One value that is among `known`.
    pub fn choice(&self, name: &str, known: &[&str]) -> Result<Option<&str>> {
        match self.choices(name, known)?[..] {
            [_, _, ..] => Err(wrong("badvalue", format!("The parameter \"{name}\" takes one value."))),
            ref values => Ok(values.first().copied()),
        }
    }

    /// Rows, not pages. A number out of range is brought into it, with a warning.
    pub fn limit(&self, module: &'static str, prefix: &str) -> Result<usize> {
        self.limit_within(module, &format!("{prefix}limit"), DEFAULT_ROWS, MAX_ROWS)
    }

    pub fn limit_within(&self, module: &'static str, name: &str, default: usize, most: usize) -> Result<usize> {
        let asked: i64 = match self.text(name) {
            None => return Ok(default),
            Some("max") => return Ok(most),
            Some(number) => integer(name, number)?,
        };
        let limit = asked.clamp(1, most as i64);
        if limit != asked {
            let most = wikimill_model::text::grouped(most as u64);
            self.warn(module, format!("The value \"{asked}\" for parameter \"{name}\" must be between 1 and {most}."));
        }
        Ok(limit as usize)
    }

    pub fn continuation<T>(&self, prefix: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        let bad = || wrong("badcontinue", "This is not a continuation value; send back the one you were given.");
        self.text(&format!("{prefix}continue")).map(|text| parse(text).ok_or_else(bad)).transpose()
    }

    /// The filter matches exactly: `L` does not find `L.nl`.
    pub fn aspects(&self, prefix: &str) -> Result<impl Fn(&Aspect) -> bool> {
        let codes = self.choices(&format!("{prefix}aspect"), &Vec::from_iter(ASPECTS.split(' ')))?;
        let aspects: Vec<Aspect> = codes.iter().filter_map(|code| code.parse().ok()).collect();
        Ok(move |held: &Aspect| aspects.is_empty() || aspects.contains(held))
    }

    pub fn wants_url(&self, prefix: &str) -> Result<bool> {
        Ok(!self.choices(&format!("{prefix}prop"), &["url"])?.is_empty())
    }

    pub fn is_version_2(&self) -> bool {
        matches!(self.text("formatversion"), Some("2" | "latest"))
    }

    /// A flag that is set.
    pub fn yes(&self) -> Value {
        if self.is_version_2() { true.into() } else { "".into() }
    }
}

pub fn integer<T: FromStr>(name: &str, text: &str) -> Result<T> {
    text.trim()
        .parse()
        .map_err(|_| wrong("badinteger", format!("The parameter \"{name}\" takes integers, not {text:?}.")))
}
