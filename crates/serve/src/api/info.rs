//! What this server has and allows, and its metrics.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};
use wikimill_disk::{LastError, now};
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_store::Store;
use wikimill_usage::dispatch::Outbox;

use crate::app::{App, Shared};
use crate::response::{Result, json, typed};

pub async fn info(app: Shared) -> Result {
    app.read(|app| {
        let (limits, snapshot) = (app.config.limits, app.wikis.as_ref().map(|wikis| wikis.snapshot()).transpose()?);
        Ok(json(&json!({
            "version": env!("CARGO_PKG_VERSION"),
            "store": app.current_store().as_deref().map(describe).transpose()?,
            "wikis": snapshot.as_ref().map(|snapshot| snapshot.wiki_names()),
            "paths": {"store": shown_path(app, &app.config.store), "wikis": shown_path(app, &app.config.wikis)},
            "writes": app.config.token.is_some(),
            "formats": Vec::from_iter(wikimill_output::Format::served().map(|(format, _)| format.name)),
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

/// A path as the server was given it, for commands to be run where it was started. Where an absolute one lies is told
/// only by a server that no other machine can reach.
fn shown_path(app: &App, path: &Option<PathBuf>) -> Option<String> {
    let listen = &app.config.listen;
    let is_loopback = listen.parse::<SocketAddr>().map_or(listen.starts_with("localhost:"), |it| it.ip().is_loopback());
    let may_show = |path: &&PathBuf| path.is_relative() || is_loopback && app.config.hosts.is_empty();
    path.as_ref().filter(may_show).map(|path| path.to_string_lossy().into_owned())
}

fn describe(store: &Store) -> Result<Value> {
    let manifest = store.manifest();
    let mut sites = Vec::new();
    for host in store.hosts() {
        let titles = store.site(host).map_or(Ok(0), |links| links.article_count())?;
        sites.push(json!({"id": Site::from_host(host).map_or(host.to_owned(), |site| site.id), "titles": titles}));
    }
    Ok(json!({
        "name": store.path().file_name().map_or(".".into(), |name| name.to_string_lossy()),
        "date": manifest.date(),
        "base": store.namespaces().base,
        "inputs": manifest.citations(),
        "holds": manifest.kinds(),
        "languages": manifest.filter.languages,
        "triples": manifest.counts.triples,
        "entities": manifest.counts.entities,
        "sitelinks": manifest.counts.sitelinks,
        "indexed": Vec::from_iter(manifest.index.properties.iter().copied().map(EntityId::property)),
        "sites": Vec::from_iter(sites),
    }))
}

pub async fn metrics(app: Shared) -> Result {
    Ok(typed("text/plain; version=0.0.4", app.read(render_metrics).await?))
}

fn render_metrics(app: &App) -> Result<String> {
    let mut page = app.metrics.page();
    let tables = app.config.limits.tables.saturating_sub(app.tables.available_permits());
    page.single("tables_in_progress", "gauge", "Tables being streamed.", tables as u64);
    let (connections, reserved) = app.connections.load();
    page.single("connections", "gauge", "Open connections.", connections as u64);
    page.single(
        "body_memory_bytes",
        "gauge",
        "Memory reserved for the bodies of requests and responses.",
        reserved as u64,
    );
    if let Some(store) = app.current_store() {
        let switches = app.metrics.store_switches.load(Relaxed);
        page.single("store_switches_total", "counter", "Switches to a newly converted or updated store.", switches);
        page.single("store_entities", "gauge", "Entities in the store being served.", store.manifest().counts.entities);
        page.single("store_layers", "gauge", "Its layers, with the base.", 1 + store.manifest().layers().len() as u64);
        if let Some(lag) = store.manifest().lag() {
            page.single("store_lag_seconds", "gauge", "How long ago the store was last known to have every edit.", lag);
        }
    }
    if let Some(wikis) = &app.wikis {
        page.family("outbox_pending", "gauge", "Messages that a wiki has not acknowledged.");
        for (wiki, backlog) in Outbox::of(wikis).backlogs()? {
            page.sample(format_args!("outbox_pending{{wiki={wiki:?}}}"), backlog.pending());
        }
        page.family("outbox_oldest_seconds", "gauge", "The age of a wiki's oldest waiting message.");
        for (wiki, time) in Outbox::of(wikis).waiting_since()? {
            page.sample(format_args!("outbox_oldest_seconds{{wiki={wiki:?}}}"), now().saturating_sub(time));
        }
    }
    // The messages name paths and hosts, so only `wikimill info` shows them.
    page.family("last_error_timestamp_seconds", "gauge", "When updating the store, or purging the wikis, last failed.");
    for (of, directory) in [("store", &app.config.store), ("wikis", &app.config.wikis)] {
        if let Some(error) = directory.as_deref().and_then(LastError::of) {
            page.sample(format_args!("last_error_timestamp_seconds{{of={of:?}}}"), error.time);
        }
    }
    Ok(page.0)
}
