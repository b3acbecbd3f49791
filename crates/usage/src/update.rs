//! A live change to one page, as its rendering or deletion reports it.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use wikimill_model::EntityId;

use crate::collapse::unite;
use crate::derived::PageUsages;
use crate::feed::check_line;
use crate::records::Facts;
use crate::{Aspect, Code, FIRST_DERIVED_PAGE, Invalid, Limits, Result, Usage, Wiki};

/// MediaWiki allows 255 bytes after the namespace prefix.
const MAX_TITLE_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    /// The page was parsed again, and uses exactly these.
    #[default]
    Replace,
    /// A further rendering, say in another language, uses these too.
    Add,
    /// The page no longer uses these.
    Remove,
    /// The page was deleted.
    Delete,
}

/// One line of `usage set`. A field that is left out keeps its value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object like {"wiki":"enwiki","page":7,"usages":["Q42#L.en"]}"#)]
pub struct Update {
    pub wiki: String,
    #[serde(deserialize_with = "page_id")]
    pub page: u32,
    #[serde(default)]
    pub op: Operation,
    pub usages: Option<Vec<Usage>>,
    /// With its namespace prefix.
    pub title: Option<String>,
    /// The connected item; `Some(None)`, or `null` in JSON, disconnects the page.
    #[serde(default, deserialize_with = "present")]
    pub item: Option<Option<EntityId>>,
    pub language: Option<String>,
    pub local_description: Option<bool>,
}

/// Also accepts `"7"` and `7.0`, which is how database drivers and data frames write numbers.
fn page_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    deserializer.deserialize_any(PageId)
}

/// Refuses a list or an object at its first byte, before it takes any memory.
struct PageId;

impl Visitor<'_> for PageId {
    type Value = u32;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, r#""page" to be a page id from 0 to {}"#, u32::MAX)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<u32, E> {
        let refusal = || E::custom(format!(r#""page" must be a page id from 0 to {}"#, u32::MAX));
        Some(number as u32).filter(|&id| f64::from(id) == number).ok_or_else(refusal)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<u32, E> {
        self.visit_f64(number as f64)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<u32, E> {
        self.visit_f64(number as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u32, E> {
        self.visit_f64(text.parse().unwrap_or(f64::NAN))
    }
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<EntityId>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// Refuses a wiki name that is not safe as a directory name and as a TSV cell.
pub fn check_wiki_name(name: &str) -> Result<(), Invalid> {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-".contains(&byte);
    if (1..=64).contains(&name.len()) && name.bytes().all(is_plain) {
        return Ok(());
    }
    Err(Invalid(format!("{name:?} is not a wiki's name; use up to 64 of a-z, 0-9, _ and -, like enwiki")))
}

impl Update {
    /// Parses and checks one JSON object.
    pub fn parse(json: &[u8]) -> Result<Self, Invalid> {
        let mut update: Self = serde_json::from_slice(check_line(json)?)?;
        update.title.take_if(|title| title.is_empty());
        update.check().map(|()| update)
    }

    pub fn check(&self) -> Result<(), Invalid> {
        check_wiki_name(&self.wiki)?;
        let is_title = |title: &str| {
            title.len() <= MAX_TITLE_BYTES
                && !title.trim_matches([' ', '_']).is_empty()
                && !title.bytes().any(|byte| byte.is_ascii_control())
        };
        if !self.title.as_deref().is_none_or(is_title) {
            return Err(Invalid(format!("a title has 1 to {MAX_TITLE_BYTES} bytes and no control characters")));
        }
        match &self.language {
            Some(code) if Aspect::modified(Code::Description, code).is_none() => {
                Err(Invalid(format!("{code:?} is not a language code; write it like en or pt-br")))
            }
            _ => Ok(()),
        }
    }

    /// Calls `store` with the page's facts and usages after this update. If the article had a `made_up` id before, it
    /// inherits that page's data.
    pub(crate) fn resolve<T>(
        &self,
        wiki: Wiki,
        made_up: Option<u32>,
        limits: Limits,
        store: impl FnOnce(Facts, &[Usage]) -> T,
    ) -> Result<T> {
        self.check()?;
        let mut given = self.usages.clone().unwrap_or_default();
        let mut usages =
            if self.reads_stored_usages() { wiki.page_usages(self.page, made_up)? } else { PageUsages::default() };
        match self.op {
            Operation::Delete => return Ok(store(Facts { deleted: true, ..Facts::default() }, &[])),
            Operation::Replace if self.usages.is_some() => usages.reported = limits.collapse(given),
            Operation::Replace => {}
            Operation::Add => unite(&mut usages.reported, &limits.collapse(given)),
            Operation::Remove => {
                given.sort_unstable();
                for stored in [&mut usages.reported, &mut usages.derived] {
                    stored.retain(|usage| given.binary_search(usage).is_err());
                }
            }
        }
        let before = wiki.page_facts(self.page, made_up)?;
        let title = self.title.as_ref().map(|title| title.replace('_', " "));
        let facts = Facts {
            deleted: before.deleted && self.op == Operation::Remove,
            title: title.as_deref().map(|title| title.trim_matches(' ')).or(before.title),
            item: self.item.or(before.item),
            language: self.language.as_deref().or(before.language),
            local_description: self.local_description.or(before.local_description),
            derivation: None,
        };
        Ok(usages.store(facts, store))
    }

    pub(crate) fn reads_stored_usages(&self) -> bool {
        !matches!((self.op, &self.usages), (Operation::Delete, _) | (Operation::Replace, Some(_)))
    }
}

impl Wiki<'_> {
    /// The page with a made-up id that is the same article as this update's page. It is found by item, or else by
    /// title.
    pub(crate) fn page_replaced_by(&self, update: &Update) -> Result<Option<u32>> {
        if update.page >= FIRST_DERIVED_PAGE || update.op == Operation::Delete {
            return Ok(None);
        }
        match (update.item.flatten(), &update.title) {
            (Some(item), _) => self.made_up_page(item),
            (None, Some(title)) if self.may_have_made_up_pages()? => {
                let highest = self.pages_titled(title)?.into_iter().max();
                Ok(if highest.map_or(Ok(false), |page| self.is_made_up(page))? { highest } else { None })
            }
            _ => Ok(None),
        }
    }
}
