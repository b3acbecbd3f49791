//! Data extension: columns for entities that are reconciled, and proposals of which to ask for.

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use wikimill_model::EntityId;
use wikimill_query::describe::describe;
use wikimill_query::syntax::{Cast, parse_columns};
use wikimill_query::{Batch, Plan, Ranks, Selection, Value, scalar};

use super::paths::path_of;
use super::{Names, Service, check_count, class_of};
use crate::error::{Error, Result};

const MOST_PROPERTIES: usize = 50;

/// Of all cells of a reply together.
const MOST_VALUES: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(expecting = r#"an object like {"ids":["Q42"],"properties":[{"id":"P19"}]}"#)]
pub struct Extension {
    pub ids: Vec<String>,
    properties: Vec<Wanted>,
}

#[derive(Deserialize)]
struct Wanted {
    id: String,
    #[serde(default)]
    settings: Option<Map<String, Json>>,
}

/// What the manifest says can be set for a property.
pub(super) fn settings() -> Json {
    json!([
        {"name": "limit", "label": "Limit", "type": "number", "default": 0, "help_text": "The most values in a cell; 0 is all"},
        {"name": "rank", "label": "Ranks", "type": "select", "default": "best", "help_text": "Which statements count", "choices": [
            {"value": "best", "name": "The best rank"},
            {"value": "no_deprecated", "name": "Preferred and normal"},
        ]},
        {"name": "count", "label": "Count", "type": "checkbox", "default": false, "help_text": "The number of values in place of them"},
    ])
}

impl Wanted {
    /// OpenRefine sends every setting as the text of its form's field.
    fn setting(&self, name: &str) -> String {
        match self.settings.as_ref().and_then(|settings| settings.get(name)) {
            None | Some(Json::Null) => String::new(),
            Some(value) => value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        }
    }

    fn ranks(&self) -> Result<Ranks> {
        match &*self.setting("rank") {
            "" | "best" => Ok(Ranks::Best),
            "no_deprecated" => Ok(Ranks::All),
            other => Err(Error::request(format!("the setting rank is best or no_deprecated, and not {other:?}"))),
        }
    }

    fn limit(&self) -> Result<usize> {
        match &*self.setting("limit") {
            "" | "0" => Ok(usize::MAX),
            typed => {
                typed.parse().map_err(|_| Error::request(format!("the setting limit is a count, and not {typed:?}")))
            }
        }
    }
}

impl Service<'_> {
    /// An id that the store lacks has empty cells.
    pub fn extend(&self, Extension { ids, properties }: &Extension) -> Result<Json> {
        check_count(properties.len(), MOST_PROPERTIES, "properties")?;
        let (places, entities): (Vec<usize>, Vec<EntityId>) =
            ids.iter().zip(0..).filter_map(|(id, at)| Some((at, id.parse::<EntityId>().ok()?))).unzip();
        let empty = Map::from_iter(properties.iter().map(|wanted| (wanted.id.clone(), json!([]))));
        let (mut rows, mut meta, mut values) = (vec![empty; ids.len()], Vec::new(), 0);
        for wanted in properties {
            let columns = parse_columns(&path_of(&wanted.id))?;
            check_count(columns.len(), 1, "path for each property")?;
            let plan = Plan::new(self.store, &columns, &self.languages, wanted.ranks()?)?;
            let (limit, is_count) = (wanted.limit()?, matches!(&*wanted.setting("count"), "on" | "true"));
            let mut places = places.iter();
            let write = |batch: Batch| {
                let shown = || batch.column(0).filter(|_| !is_count).flat_map(|cell| cell.take(limit));
                values += shown().count();
                check_count(values, MOST_VALUES, "values in its reply")?;
                let names = self.names(&Vec::from_iter(shown().filter_map(Value::entity)), false)?;
                for (cell, &place) in batch.column(0).zip(&mut places) {
                    let cell = match is_count {
                        true => json!([{"int": cell.len()}]),
                        false => cell
                            .take(limit)
                            .map(|value| spelled(value, columns[0].path.cast == Some(Cast::Text), &names))
                            .collect(),
                    };
                    rows[place].insert(wanted.id.clone(), cell);
                }
                Ok::<(), Error>(())
            };
            plan.stream(self.store, &entities, &self.control, Ok, write)?;
            let property = wanted.id.parse::<EntityId>().ok();
            let name = self.names(property.as_slice(), false)?.into_values().next().map(|named| named.name);
            meta.push(json!({"id": wanted.id, "name": name.as_ref().unwrap_or(&wanted.id)}));
        }
        Ok(json!({"meta": meta, "rows": Map::from_iter(ids.iter().cloned().zip(rows.into_iter().map(Json::Object)))}))
    }

    /// The properties that most instances of a type have.
    pub fn propose(&self, typed: &str, limit: usize) -> Result<Json> {
        let selection =
            Selection { classes: Vec::from_iter(class_of(typed)?), are_classes_checked: true, ..Selection::default() };
        let description = describe(self.store, &selection, &self.languages, &self.control)?;
        let ids = Vec::from_iter(description.properties.iter().map(|property| property.id).take(limit));
        let names = self.names(&ids, true)?;
        Ok(json!({"type": typed, "limit": limit, "properties": Vec::from_iter(ids.iter().map(|id| &names[id]))}))
    }
}

/// A number or a date that the client's type would change stays text.
fn spelled(value: Value<&str>, is_text: bool, names: &Names) -> Json {
    match value {
        Value::Entity(id) if is_text => json!({"str": id}),
        Value::Entity(id) => json!(names[&id]),
        // OpenRefine reads 32 bits of an integer.
        _ if let Some(integer) = scalar::integer(value).and_then(|wide| i32::try_from(wide).ok()) => {
            json!({"int": integer})
        }
        _ if scalar::survives_as_float(value) => json!({"float": scalar::float(value)}),
        Value::Date(day) if scalar::day(value).is_some() => json!({"date": format!("{day}T00:00:00Z")}),
        _ => json!({"str": value.text()}),
    }
}
