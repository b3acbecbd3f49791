//! What this server has and allows.

use serde_json::{Value, json};
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_store::Store;

use super::Shared;
use crate::refusal::{Result, json};

pub async fn info(app: Shared) -> Result {
    app.read(|app| {
        let (limits, snapshot) = (app.config.limits, app.wikis.as_ref().map(|wikis| wikis.snapshot()).transpose()?);
        Ok(json(&json!({
            "version": env!("CARGO_PKG_VERSION"),
            "store": app.current_store().as_deref().map(describe),
            "wikis": snapshot.as_ref().map(|snapshot| snapshot.wiki_names()),
            "writes": app.config.token.is_some(),
            "formats": Vec::from_iter(super::table::FORMATS.iter().map(|format| format.name)),
            "limits": {
                "connections": app.connections.most,
                "body_bytes": limits.body_bytes,
                "body_memory_bytes": limits.body_memory,
                "batch": limits.batch,
                "request_seconds": limits.request_time.as_secs_f64(),
                "table_seconds": limits.table_time.as_secs_f64(),
                "tables": limits.tables,
            },
        })))
    })
    .await
}

fn describe(store: &Store) -> Value {
    let manifest = store.manifest();
    let sites = manifest.sites.iter().map(|site| {
        let (links, id) = (store.site(&site.host), Site::from_host(&site.host).map(|site| site.id));
        json!({"id": id.as_ref().unwrap_or(&site.host), "titles": links.map_or(0, |links| links.article_count())})
    });
    json!({
        // Only its last part: where it lies on the server is nobody else's business.
        "name": store.path().file_name().map_or(".".into(), |name| name.to_string_lossy()),
        "date": manifest.date(),
        "holds": manifest.kinds(),
        "languages": manifest.filter.languages,
        "triples": manifest.counts.triples,
        "entities": manifest.counts.entities,
        "sitelinks": manifest.counts.sitelinks,
        "indexed": Vec::from_iter(manifest.index.properties.iter().copied().map(EntityId::property)),
        "sites": Vec::from_iter(sites),
    })
}
