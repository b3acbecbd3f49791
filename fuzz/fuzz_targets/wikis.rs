#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use wikimill_fuzz::{files_in, one_thread, with_forged_table};
use wikimill_model::EntityId;
use wikimill_usage::{Limits, Result, Update, Wikis};

static WIKIS: LazyLock<(tempfile::TempDir, Vec<PathBuf>)> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let update = |page: u32| {
        let usages = format!(r#"["Q1#L.en","Q{}#C.P{}","Q{}#S","L7-S1#X"]"#, page % 9 + 1, page % 3 + 1, page * 1000);
        let line =
            format!(r#"{{"wiki":"enwiki","page":{page},"title":"Page {page}","item":"Q{page}","usages":{usages}}}"#);
        Update::parse(line.as_bytes()).unwrap()
    };
    let wikis = Wikis::create(directory.path()).unwrap();
    wikis.apply(&Vec::from_iter((1..200).map(update)), Limits::default()).unwrap();
    wikis.compact(&one_thread()).unwrap();
    let files = files_in(&directory.path().join("tables"));
    (directory, files)
});

fn read() -> Result<()> {
    let snapshot = Wikis::open(WIKIS.0.path())?.snapshot()?;
    let wiki = snapshot.wiki("enwiki")?;
    for number in [1, 2, 7, 199] {
        let entity = EntityId::item(number);
        let _ = (wiki.pages(entity, |_| true), wiki.list_pages(entity, |_| true, &mut Vec::new()));
        let _ = (wiki.usages(number), wiki.title(number), snapshot.subscribers(entity));
    }
    snapshot.top(&[wiki], 5).map(drop)
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| with_forged_table(&WIKIS.1, edits, || drop(read())));
