//! An incremental is refused or gives whole lines, and applying it leaves a sound store.
#![no_main]

use std::sync::LazyLock;

use wikimill_fuzz::sample::Sample;
use wikimill_fuzz::{one_thread, shown};
use wikimill_ingest::{Transaction, lines_of_incremental};
use wikimill_segment::Layers;
use xxhash_rust::xxh3::xxh3_64;

/// Applying takes hundreds of times as long as reading, so only one input in so many is applied.
const APPLIED_ONE_IN: u64 = 256;

static STORE: LazyLock<(Layers, Sample)> = LazyLock::new(|| {
    let sample = Sample::base(true);
    (Layers::open(&sample.path, None).unwrap(), sample)
});

fn apply(xml: &[u8]) {
    let store = STORE.1.copy();
    let file = store.path.with_file_name("day.xml");
    std::fs::write(&file, xml).unwrap();
    let update = |transaction: &mut Transaction<'_>| transaction.apply_file(&file).and_then(|()| transaction.commit());
    shown(Transaction::run(&store.path, &one_thread(), &|_| true, update));
    Layers::open(&store.path, None).unwrap().verify(&one_thread()).unwrap();
}

wikimill_fuzz::target!(|xml| {
    let Some(lines) = lines_of_incremental(xml, &STORE.0) else { return };
    assert!(lines.is_empty() || lines.ends_with(b"\n") && str::from_utf8(&lines).is_ok());
    if !lines.is_empty() && xxh3_64(xml).is_multiple_of(APPLIED_ONE_IN) {
        apply(xml);
    }
});
