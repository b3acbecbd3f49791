//! Merges that go on beside the updates, as they do while following.

use std::io::Cursor;
use std::sync::{Mutex, OnceLock};

use wikimill::Resources;
use wikimill::convert::Error;
use wikimill::update::{Transaction, merge_large_layers};

use super::wikidata::Wikidata;
use super::{assert_same_as_converted, layers_of, seeds, with_lists};
use crate::support::{Sandbox, json_lines};

/// Every layer is large then.
const LARGE: u64 = 1;

fn commit(sandbox: &Sandbox, wikidata: &mut Wikidata) {
    let lines = json_lines((0..15).map(|_| wikidata.change()));
    Transaction::run(&sandbox.path("updated"), &Resources::default(), &|_| true, |transaction| {
        transaction.large_layer = LARGE;
        transaction.apply_json("edits".into(), Cursor::new(lines))?;
        transaction.commit().map(drop)
    })
    .unwrap();
}

/// Runs `meanwhile` once the merge has begun. It says whether that goes on.
fn merge(sandbox: &Sandbox, meanwhile: impl FnOnce() -> bool + Send) -> Result<bool, Error> {
    let (meanwhile, goes_on) = (Mutex::new(Some(meanwhile)), OnceLock::new());
    let observe = |_: wikimill::convert::Event| *goes_on.get_or_init(|| meanwhile.lock().unwrap().take().unwrap()());
    merge_large_layers(&sandbox.path("updated"), LARGE, &Resources::default(), &observe)
}

fn updated(seed: u64) -> (Sandbox, Wikidata) {
    let (sandbox, mut wikidata) = (with_lists(Sandbox::new()), Wikidata::new(seed));
    sandbox.feed("convert - -o updated", &json_lines(wikidata.dump()));
    // This layer is too large to be merged with the later ones.
    sandbox.feed("update updated -", &json_lines([wikidata.change(), wikidata.large_edit_of(70_000)]));
    (0..2).for_each(|_| commit(&sandbox, &mut wikidata));
    (sandbox, wikidata)
}

#[test]
fn updates_that_come_during_a_merge_replace_the_merged_records() {
    for seed in 0..seeds() {
        let (sandbox, mut wikidata) = updated(300 + seed);
        let (before, mut added) = (layers_of(&sandbox, "updated"), 0);
        let update = || {
            (0..2).for_each(|_| commit(&sandbox, &mut wikidata));
            added = layers_of(&sandbox, "updated") - before;
            true
        };
        assert!(merge(&sandbox, update).unwrap());
        assert!(before > 3 && added > 1, "{before} {added}");
        assert_eq!(layers_of(&sandbox, "updated"), 3 + added);
        assert_same_as_converted(&sandbox, wikidata.dump(), &format!("seed {seed}"));
    }
}

#[test]
fn a_merge_that_is_stopped_or_overtaken_changes_nothing() {
    let (sandbox, mut wikidata) = updated(400);
    let before = sandbox.read("updated/manifest");
    assert!(matches!(merge(&sandbox, || false), Err(Error::Interrupted)));
    assert_eq!(sandbox.read("updated/manifest"), before);
    let update_and_merge = || {
        sandbox.feed("update updated -", &json_lines((0..9).map(|_| wikidata.change())));
        true
    };
    assert!(!merge(&sandbox, update_and_merge).unwrap());
    assert!(!sandbox.path("updated.merge.partial").exists());
    assert_same_as_converted(&sandbox, wikidata.dump(), "overtaken");
}
