//! `action=wbsearchentities`

use serde_json::{Value, json};
use wikimill_model::EntityKind;
use wikimill_query::lookup::{MAX_QUERY_CHARS, NameQuery, note_on_search};

use super::call::{Call, Result, integer, wrong};
use super::modules::{DEFAULT_HITS, MAX_HITS};
use crate::wikibase::rest::is_language;
use crate::wikibase::search::{action_entry, hits};

const MODULE: &str = "wbsearchentities";

/// Wikibase offers to continue only up to [`MAX_HITS`], but takes a larger offset from a client that counts for itself.
const MAX_OFFSET: usize = 1000;

pub fn search_entities(call: &Call<'_>) -> Result<Value> {
    let required =
        |name| call.text(name).ok_or_else(|| wrong("missingparam", format!("The \"{name}\" parameter must be set.")));
    let (store, text, language) = (call.store()?, required("search")?, required("language")?);
    if !is_language(language) {
        return Err(wrong("badvalue", format!("Unrecognized value for parameter \"language\": {language}.")));
    } else if text.chars().count() > MAX_QUERY_CHARS {
        return Err(wrong("maxchars", format!("The \"search\" parameter has at most {MAX_QUERY_CHARS} characters.")));
    }
    let limit = call.limit_within(MODULE, "limit", DEFAULT_HITS, MAX_HITS)?;
    let offset: usize = call.text("continue").map_or(Ok(0), |offset| integer("continue", offset))?;
    if offset > MAX_OFFSET {
        return Err(wrong("outofrange", format!("The \"continue\" parameter is at most {MAX_OFFSET}.")));
    }
    let kind = EntityKind::ALL.into_iter().find(|kind| kind.name() == call.text("type").unwrap_or("item"));
    let only_languages = call.flag("strictlanguage");
    let query =
        NameQuery { text, languages: &[language], only_languages, kind, limit: limit + 1, ..NameQuery::default() };
    let (found, reader) = (hits(store, query, offset)?, store.reader());
    note_on_search(store).into_iter().for_each(|note| call.warn(MODULE, note));

    // As for any anonymous caller of Wikidata, hits are shown in English unless `uselang` says otherwise.
    let shown_in = call.text("uselang").filter(|tag| !["user", "content"].contains(tag)).unwrap_or("en");
    let with_url = !call.flag("props") || call.values("props")?.contains(&"url");
    let entry = |hit| action_entry(&reader, hit, Some(shown_in).filter(|&tag| tag != language), with_url);
    let entries = found.iter().take(limit).map(entry).collect::<std::result::Result<Vec<_>, _>>()?;
    let mut answer = json!({"searchinfo": {"search": text}, "search": entries, "success": 1});
    if found.len() > limit && offset + limit <= MAX_HITS {
        answer["search-continue"] = (offset + limit).into();
    }
    Ok(answer)
}
