//! Ties `formats/` to the committed sample: a second reader that follows only those pages must get the same triples.

mod store;
mod tables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wikimill_disk::Resources;
use wikimill_model::Vocab;
use wikimill_segment::{Segment, Table};

fn formats(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../formats").join(name)
}

fn page(name: &str) -> String {
    std::fs::read_to_string(formats(name)).unwrap()
}

fn triples(text: &[u8]) -> BTreeSet<String> {
    oxttl::NTriplesParser::new().for_slice(text).map(|triple| triple.unwrap().to_string()).collect()
}

#[test]
fn a_reader_written_from_the_specification_reads_the_sample() {
    let found = store::read(&formats("samples/store"));
    assert_eq!(triples(found.as_bytes()), triples(page("samples/store.nt").as_bytes()));
}

#[test]
fn this_release_reads_the_sample() {
    let (store, mut text) = (Segment::open(&formats("samples/store")).unwrap(), Vec::new());
    store.verify(&Resources::default()).unwrap();
    store.export(&Resources::default(), &|_| Ok(()), &mut text).unwrap();
    assert_eq!(triples(&text), triples(page("samples/store.nt").as_bytes()));
}

#[test]
fn the_specification_has_every_table_and_vocabulary_term() {
    assert_eq!(store::vocabulary(), Vec::from_iter(Vocab::ALL.iter().map(|vocab| vocab.iri())));
    for table in Table::ALL {
        assert!(page("store.md").contains(&format!("\n| `{}` |", table.name())), "{}", table.name());
    }
}
