//! An entity together with all that it takes to show it to a reader.

use serde_json::json;
use wikimill_model::EntityId;
use wikimill_store::{Json, Store};

use super::captions::captions;
use super::{EntityFilter, write_entity};
use crate::{Languages, Result};

/// One JSON object: the `entity`, or null if the store has no record of it, and the `captions` of every id in it.
pub fn fact_sheet(store: &Store, asked: EntityId, languages: &Languages) -> Result<Vec<u8>> {
    let (id, mut chain) = (store.resolve(asked)?, languages.chain(None));
    chain.retain(|tag| store.manifest().filter.keeps_language(tag));
    let (filter, mut out) = (EntityFilter::new(store, &[], &chain)?, Vec::with_capacity(16 << 10));
    Json(&mut out).open(b'{').key("entity");
    if !write_entity(&store.reader(), asked, &filter, &mut out)? {
        Json(&mut out).value(json!(null));
    }
    let captions = captions(store, ids_in(&out).chain([id]), languages, false)?;
    let mut json = Json(&mut out);
    json.key("id").id(id).key("merged_ids").ids(&store.with_merged_ids(id)?[1..]);
    json.key("today").text(&store.today()?.to_string()).key("captions").value(captions).close(b'}');
    Ok(out)
}

/// Each key or text that is an id. A text that only looks like one costs a needless caption.
fn ids_in(json: &[u8]) -> impl Iterator<Item = EntityId> {
    json.split(|&byte| byte == b'"').filter_map(EntityId::parse)
}
