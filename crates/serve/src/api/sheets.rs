//! Entities for a reader: with names in place of ids, and in the reader's language.

use axum::http::Uri;
use serde_json::json;
use wikimill_model::EntityId;
use wikimill_query::lookup::{backlinks, captions as captions_of, fact_sheet, fallback_chain, languages_in};

use crate::app::Shared;
use crate::params::{Params, PathParam};
use crate::response::{JSON, Result, json, typed};

pub async fn sheet(app: Shared, PathParam(id): PathParam, uri: Uri) -> Result {
    app.read(move |app| {
        let (languages, id) = (Params::parse(uri.query(), &["lang"])?.languages()?, id.parse::<EntityId>()?);
        Ok(typed(JSON, fact_sheet(&*app.store()?, id, &languages)?))
    })
    .await
}

pub async fn links(app: Shared, PathParam(id): PathParam, uri: Uri) -> Result {
    app.read(move |app| {
        let (languages, id) = (Params::parse(uri.query(), &["lang"])?.languages()?, id.parse::<EntityId>()?);
        Ok(json(&backlinks(&*app.store()?, id, &languages)?))
    })
    .await
}

pub async fn captions(app: Shared, uri: Uri) -> Result {
    app.read(move |app| {
        let params = Params::parse(uri.query(), &["ids", "lang"])?;
        let ids = params.parsed_list::<EntityId>("ids")?;
        app.check_batch(ids.len(), "ids")?;
        Ok(json(&json!({"captions": captions_of(&*app.store()?, ids, &params.languages()?, true)?})))
    })
    .await
}

pub async fn languages(app: Shared, uri: Uri) -> Result {
    app.read(move |app| {
        let (params, store) = (Params::parse(uri.query(), &["lang"])?, app.current_store());
        let chain = fallback_chain(store.as_deref(), params.text("lang")?.unwrap_or("en"))?;
        Ok(json(&json!({"chain": chain, "languages": store.as_deref().map(languages_in).unwrap_or_default()})))
    })
    .await
}
