//! A request gives a message or a table, and the same table with and without the store's columns and indexes.
#![no_main]

use std::sync::{Arc, LazyLock};

use wikimill_fuzz::sample::Sample;
use wikimill_fuzz::{control, request, shown};
use wikimill_output::text;
use wikimill_query::{Request, Table};
use wikimill_store::Store;
use wikimill_usage::Wikis;

static STORES: LazyLock<[(Arc<Store>, Sample); 2]> = LazyLock::new(|| {
    [true, false].map(Sample::store).map(|sample| (Store::open(&sample.path).unwrap().into(), sample))
});

static WIKIS: LazyLock<(Wikis, Sample)> = LazyLock::new(|| {
    let sample = Sample::wikis();
    (Wikis::open(&sample.path).unwrap(), sample)
});

fn extract(store: &Arc<Store>, request: &Request) -> Option<String> {
    let (table, mut lines) = (shown(Table::new(store.clone(), request, &control()))?, Vec::new());
    shown(text::write(&table, text::Format::JsonLines.into(), &control(), &mut lines))?;
    Some(String::from_utf8(lines).unwrap())
}

wikimill_fuzz::target!(|typed| {
    let Some(mut request) = str::from_utf8(typed).ok().and_then(request) else { return };
    request.selection.wikis = Some(WIKIS.0.recent(std::time::Duration::MAX).unwrap());
    let [(indexed, _), (plain, _)] = &*STORES;
    shown(Table::explain(indexed, &request, &control()));
    assert_eq!(extract(indexed, &request), extract(plain, &request), "{request}");
});
