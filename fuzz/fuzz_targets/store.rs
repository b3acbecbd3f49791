#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use wikimill_fuzz::{files_in, one_thread, with_forged_table};
use wikimill_model::Term;
use wikimill_segment::{Posting, Result, Segment};

static COPY: LazyLock<(tempfile::TempDir, Vec<PathBuf>)> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    for file in files_in(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../formats/samples/store"))) {
        std::fs::copy(&file, directory.path().join(file.file_name().unwrap())).unwrap();
    }
    let mut files = files_in(directory.path());
    files.retain(|file| !file.ends_with("manifest"));
    (directory, files)
});

/// The `fst` crate may panic on an automaton that it did not write, so keys are only spelled, which walks none.
fn read_entities(store: &Segment) -> Result<()> {
    let reader = store.reader();
    for ordinal in store.posting(Posting::Entities)?.iter().take(16) {
        let id = store.resolve(store.id_of(ordinal)?)?;
        if let Some(entity) = reader.entity(id)? {
            entity.triples(|[_, _, object]| match object {
                Term::Stored(_) => reader.node(object)?.pairs().map(drop),
                _ => Ok(()),
            })?;
            entity.statements(None, |_| Ok(()))?;
        }
        for title in store.sitelinks().titles_of(id)? {
            store.sitelinks().sitelink(title?)?.is_described()?;
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| with_forged_table(&COPY.1, edits, || {
    if let Ok(store) = Segment::open(COPY.0.path()) {
        let _ = (read_entities(&store), store.export(&one_thread(), &|_| Ok(()), &mut std::io::sink()));
    }
}));
