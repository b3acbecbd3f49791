//! Search by name in Wikibase's shapes: `action=wbsearchentities`, and REST's `search` and `suggest`.

use axum::http::Uri;
use serde_json::{Value, json};
use wikimill_model::EntityKind;
use wikimill_query::lookup::{NameHit, NameKind, NameQuery, search_names};
use wikimill_store::wikibase::{JsonOptions, JsonWriter, Section, page_of};
use wikimill_store::{Reader, Store};

use super::page_url;
use super::rest::{invalid, is_language, kind_named, reading};
use crate::app::Shared;
use crate::params::PathParam;
use crate::response::{self, HttpError, Result};

/// REST's limit on a page of hits. The same bounds its offset here.
const MAX_REST_HITS: usize = 500;

/// The hits from `offset` on.
pub fn hits(store: &Store, query: NameQuery<'_>, offset: usize) -> Result<Vec<NameHit>> {
    let hits = search_names(store, &NameQuery { limit: offset + query.limit, ..query })?;
    Ok(hits.into_iter().skip(offset).collect())
}

fn term(text: Option<&str>, language: Option<&str>) -> Option<Value> {
    text.map(|text| json!({"value": text, "language": language.unwrap_or("mul")}))
}

/// The label and the description that the search itself chose.
fn own_terms(hit: &NameHit) -> [Option<Value>; 2] {
    [(&hit.label, &hit.label_language), (&hit.description, &hit.description_language)]
        .map(|(text, language)| term(text.as_deref(), language.as_deref()))
}

/// The label and the description in another language than that of the search, as far as there are any.
fn terms_in(reader: &Reader<'_>, hit: &NameHit, language: &str) -> Result<[Option<Value>; 2]> {
    let options = JsonOptions { languages: Some(vec![language.into()]), falls_back: true, ..JsonOptions::default() };
    let (mut writer, mut terms) = (JsonWriter::new(reader, &options), own_terms(hit));
    for (shown, section) in terms.iter_mut().zip([Section::Labels, Section::Descriptions]) {
        let mut text = Vec::new();
        writer.section(hit.id, section, &mut text)?;
        let found = &serde_json::from_slice::<Value>(&text).unwrap_or_default()[language];
        *shown = term(found["value"].as_str(), found["language"].as_str()).or(shown.take());
    }
    Ok(terms)
}

/// Wikibase searches no titles, so one counts as an alias.
fn matched(hit: &NameHit) -> Value {
    match hit.kind {
        NameKind::Id => json!({"type": "entityId", "text": hit.text}),
        kind => {
            let (kind, language) = (if kind == NameKind::Label { "label" } else { "alias" }, hit.language.as_deref());
            json!({"type": kind, "language": language.unwrap_or("mul"), "text": hit.text})
        }
    }
}

/// A member of `wbsearchentities`' list. `shown_in` is the display language, if that is not the search's.
pub fn action_entry(reader: &Reader<'_>, hit: &NameHit, shown_in: Option<&str>, with_url: bool) -> Result<Value> {
    let (store, (id, title)) = (reader.store(), (hit.id, page_of(hit.id).1));
    let concept = format!("{}entity/{id}", store.namespaces().base);
    let mut entry =
        json!({"id": id, "concepturi": concept, "repository": "wikidata", "display": {}, "match": matched(hit)});
    if with_url {
        entry["url"] = page_url(store, &title).trim_start_matches("https:").into();
    }
    entry["title"] = title.into();
    reader.page_info(id)?.id.inspect(|&page| entry["pageid"] = page.into());
    if id.kind() == EntityKind::Property {
        JsonWriter::new(reader, &JsonOptions::default())
            .datatype(id.number())?
            .inspect(|name| entry["datatype"] = json!(name));
    }
    let terms =
        shown_in.map_or_else(|| Ok::<_, HttpError>(own_terms(hit)), |language| terms_in(reader, hit, language))?;
    for (name, term) in ["label", "description"].into_iter().zip(terms) {
        if let Some(term) = term {
            (entry[name], entry["display"][name]) = (term["value"].clone(), term);
        }
    }
    if entry.get("label").is_none_or(|label| *label != hit.text) {
        entry["aliases"] = json!([hit.text]);
    }
    Ok(entry)
}

/// Both `search` and `suggest`, since one search serves whole words and beginnings.
pub async fn rest(app: Shared, PathParam(collection): PathParam, uri: Uri) -> Result {
    reading(app, uri, move |store, params, _| {
        let (kind, last) = (Some(kind_named(&collection)?), |name| params.all(name).last());
        let text = last("q").ok_or_else(|| invalid("query", "q"))?;
        let language = last("language").filter(|tag| is_language(tag)).ok_or_else(|| invalid("query", "language"))?;
        let number = |name, default, least| {
            let number = last(name).map_or(Some(default), |text| text.parse().ok());
            number.filter(|number| (least..=MAX_REST_HITS).contains(number)).ok_or_else(|| invalid("query", name))
        };
        let query =
            NameQuery { text, languages: &[language], kind, limit: number("limit", 10, 1)?, ..NameQuery::default() };
        let entry = |hit: NameHit| {
            let [label, description] = own_terms(&hit);
            json!({"id": hit.id, "display-label": label, "description": description, "match": matched(&hit)})
        };
        let results = Vec::from_iter(hits(store, query, number("offset", 0, 0)?)?.into_iter().map(entry));
        Ok(response::json(&json!({"results": results})))
    })
    .await
}
