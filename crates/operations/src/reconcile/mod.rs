//! The Reconciliation API 0.2, which OpenRefine speaks. Requests and replies are the specification's JSON.

mod extend;
mod paths;
mod queries;
mod suggest;

pub use extend::Extension;
pub use queries::Queries;
use serde::Serialize;
use serde_json::{Value, json};
pub use suggest::{Preview, Suggested};
use wikimill_model::EntityId;
use wikimill_query::lookup::{Caption, captions, fallback_chain};
use wikimill_query::{Control, Languages};
use wikimill_store::Store;

use crate::error::{Error, Result};

/// "entity", the class of everything, which clients send to say that any type will do.
const ANY_TYPE: EntityId = EntityId::item(35_120);

/// How many queries a client should send at a time.
const BATCH_SIZE: usize = 100;

/// The service for the readers of one language.
pub struct Service<'a> {
    store: &'a Store,
    language: String,
    /// It and its fallbacks.
    languages: Languages,
    control: Control<'a>,
}

/// An entity as every reply names it.
#[derive(Clone, Debug, Serialize)]
pub struct Named {
    pub id: String,
    /// Its label, or else its id.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

type Names = hashbrown::HashMap<EntityId, Named>;

impl<'a> Service<'a> {
    /// A request ends as soon as the observer of `control` says so.
    pub fn new(store: &'a Store, language: &str, control: Control<'a>) -> Result<Self> {
        let languages = fallback_chain(Some(store), language)?.join(",").parse()?;
        Ok(Self { store, language: language.to_ascii_lowercase(), languages, control })
    }

    /// `address` is where clients reach the service.
    pub fn manifest(&self, address: &str) -> Value {
        let base = &self.store.namespaces().base;
        let suggest = |kind| json!({"service_url": address, "service_path": format!("/suggest/{kind}"), "flyout_service_path": "/flyout?id=${id}"});
        json!({
            "versions": ["0.1", "0.2"],
            "name": format!("wikimill ({})", self.language),
            "serviceVersion": env!("CARGO_PKG_VERSION"),
            "identifierSpace": format!("{base}entity/"),
            "schemaSpace": format!("{base}prop/direct/"),
            "defaultTypes": [{"id": ANY_TYPE, "name": "entity"}],
            "batchSize": BATCH_SIZE,
            "view": {"url": format!("{base}entity/{{{{id}}}}")},
            "preview": {"url": format!("{address}/preview?id={{{{id}}}}"), "width": 400, "height": 140},
            "suggest": {"entity": suggest("entity"), "type": suggest("type"), "property": suggest("property")},
            "extend": {
                "propose_properties": {"service_url": address, "service_path": "/properties"},
                "property_settings": extend::settings(),
            },
        })
    }

    /// Every one of `ids`.
    fn names(&self, ids: &[EntityId], with_descriptions: bool) -> Result<Names> {
        let captions = captions(self.store, ids.iter().copied(), &self.languages, with_descriptions)?;
        let named = |id: &EntityId| {
            let Caption { label, description, .. } = captions.get(id).cloned().unwrap_or_default();
            Named { id: id.to_string(), name: label.unwrap_or_else(|| id.to_string()), description }
        };
        Ok(ids.iter().map(|id| (*id, named(id))).collect())
    }
}

/// The class that a client's type stands for, or `None` for any.
fn class_of(typed: &str) -> Result<Option<EntityId>> {
    let error = |_| Error::request(format!("a type is the id of a class, such as Q5, and not {typed:?}"));
    let class = (!typed.trim().is_empty()).then(|| typed.parse().map_err(error)).transpose()?;
    Ok(class.filter(|&class| class != ANY_TYPE))
}

fn check_count(count: usize, most: usize, things: &str) -> Result<()> {
    if count > most { Err(Error::request(format!("a request has at most {most} {things}"))) } else { Ok(()) }
}
