//! Every reader of a wikis directory gives an answer or an error for forged files. The input is a list of edits.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use wikimill_fuzz::sample::{Sample, changes};
use wikimill_fuzz::{Forger, shown, split};
use wikimill_model::EntityId;
use wikimill_usage::dispatch::{Change, Dispatcher, Outbox};
use wikimill_usage::{Error, ExportFormat, Wiki, Wikis};
use xxhash_rust::xxh3::xxh3_64_with_seed;

static CHANGES: LazyLock<Vec<Change>> = LazyLock::new(changes);

static WIKIS: LazyLock<(Forger, Sample)> = LazyLock::new(|| {
    let sample = Sample::wikis();
    let head = std::fs::read(sample.path.join("head")).unwrap();
    let epoch = serde_json::from_slice::<serde_json::Value>(split(&head, b'\n').1).unwrap()["epoch"].as_u64().unwrap();
    let frames = |path: &Path, number: u64, offset: u64| {
        let names = Vec::from_iter(path.strip_prefix(&sample.path).ok()?.iter().filter_map(|name| name.to_str()));
        match names[..] {
            ["outbox", "wikis", wiki, _] => Some(xxh3_64_with_seed(wiki.as_bytes(), number + 1)),
            _ => names[0].starts_with("journal-").then_some(epoch ^ offset),
        }
    };
    (Forger::new(&sample.path, &frames), sample)
});

fn read(wiki: Wiki<'_>) {
    for number in [1, 3, 4, 5, 7, 29] {
        let entity = EntityId::item(number);
        _ = (wiki.pages(entity, |_| true), wiki.list_pages(entity, |_| true, &mut Vec::new()));
        _ = (wiki.rows_of_entities(&[entity], |_| true, None, 9), wiki.page_of_item(entity), wiki.item(number));
        _ = (wiki.usages(number), wiki.title(number), wiki.redirect(number), wiki.page_language(number));
        _ = (wiki.has_local_description(number), wiki.is_made_up(number), wiki.derived_pages_of(entity));
    }
    for title in ["Ashford", "CAT:Towns", "Page 7"] {
        _ = (wiki.page_id(title), wiki.redirects_to(title));
    }
    _ = (wiki.info(), wiki.export(ExportFormat::JsonLines, &mut std::io::sink()));
}

wikimill_fuzz::target!(|edits| {
    let _forgery = WIKIS.0.forge(edits);
    let Some(wikis) = shown(Wikis::open(&WIKIS.1.path)) else { return };
    let Some(snapshot) = shown(wikis.snapshot()) else { return };
    let (outbox, all) = (Outbox::of(&wikis), snapshot.wikis(&[]).unwrap_or_default());
    assert!(shown(snapshot.verify()).and(shown(outbox.verify())).is_some() || !edits.is_empty());
    all.iter().copied().for_each(read);
    _ = (snapshot.top(&all, 5), snapshot.top_aspects(&all, Some, 5), snapshot.subscribers(EntityId::item(1)));
    _ = (wikis.infoboxes(), outbox.waiting_since(), outbox.read("enwiki", Some(1), 5));
    let mut dispatcher = Dispatcher::new(&snapshot);
    dispatcher.threads = 1;
    _ = dispatcher.dispatch(CHANGES.clone(), |_| Ok::<_, Error>(()));
});
