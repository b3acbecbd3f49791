//! Ties `formats/` to the committed sample: a second reader that follows only those pages must get the same triples.

mod columns;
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

#[test]
fn a_reader_written_from_the_specification_reads_the_columns_and_the_reverse_index() {
    Segment::open(&formats("samples/columns")).unwrap().verify(&Resources::default()).unwrap();
    let sample = columns::Sample::read(&formats("samples/columns"));
    let lines = [
        "/modified within [2026.0, 2026.0]",
        "/modified Q2 0001 10:2026/1/5+9 0 Q0",
        "/revision within [77.0, 77.0]",
        "/revision Q2 0001 8:+77e-0 Q0",
        "de Q1 0000 4:Äschenfurt",
        "en P373 0000 4:Commons category",
        "en Q1 0000 4:Ashford",
        "en Q2 0000 4:Birchwick",
        "de/description Q2 0000 4:Dorf",
        "en/description Q1 0000 15:common text 0",
        "en/description Q2 0000 15:common text 0",
        "fr Q1 0000 5:",
        "P6 Q1 1001 0:Q2, P625 12:Point(10.5 52.25), P1448 7:de, P1448 6:en Ashford Town",
        "P6 Q1 0100 1:Q9, P580 11:-13798000000-01-01T00:00:00Z 0 Q0, P582 3:, P1114 9:+12345678901234567890 Q0, \
         P4294967295 14:0123abcd00004000800000000000cdef 2",
        "P6 Q1 0000 2:",
        "P6 Q2 0111 0:Q2",
        "P6 Q3 in its page",
        "P31 Q2 0111 0:Q3",
        "P31 Q2 0111 0:Q4000000000",
        "P31 Q3 0111 0:Q3",
        "P31 Q3 0111 0:Q4000000000",
        "P214 Q2 0111 4:101",
        "P373 Q2 0111 4:Birchwick",
        "P571 within [-43.0, -43.0]",
        "P571 Q1 0101 10:-43/3/15+0 12 Q1985727",
        "P625 Q2 0111 12:Point(-0.5 51.5)",
        "P856 Q2 0111 13:https://example.org/birchwick",
        "P2046 within [-0.05, 1200.0]",
        "P2046 Q1 0101 8:-5e-2 Q712226",
        "P2046 Q2 0111 8:+1200e-0 Q0",
    ];
    assert_eq!(sample.lines, lines.map(String::from).into());
    let pairs = [
        (columns::item_key(6, false, 2), "Q1"),
        (columns::item_key(6, false, 2), "Q2"),
        (columns::item_key(6, false, 2), "Q3"),
        (columns::item_key(6, true, 9), "Q1"),
        (sample.text_key(214, "101"), "Q2"),
        (sample.text_key(571, ""), "Q1"),
        (sample.text_key(625, &((51 + 90) * 360 + 359).to_string()), "Q2"),
        (sample.text_key(856, "https://example.org/birchwick"), "Q2"),
        (sample.text_key(2046, ""), "Q1"),
        (sample.text_key(2046, ""), "Q2"),
    ];
    assert_eq!(sample.pairs, pairs.map(|(key, id)| (key, id.to_owned())).into());
}

#[test]
fn a_reader_written_from_the_specification_reads_the_names() {
    let directory = formats("samples/columns");
    let manifest = tables::manifest(&directory.join("manifest"), "wikimill-store 2");
    let table = |name| tables::Blobs::of_table(&directory, &manifest, name);
    let [ids, starts, bearers] = ["entities", "name-starts", "name-bearers"].map(|name| table(name).column());
    let mut found = Vec::new();
    for (key, ends) in table("names").keys().iter().zip(starts.windows(2)) {
        let (kind, name) = (["Q", "P"][usize::from(key[0])], str::from_utf8(&key[1..]).unwrap());
        found.extend(
            bearers[ends[0]..ends[1]].iter().map(|it| format!("{name} {kind}{} {}", ids[it >> 8] >> 23, it % 256)),
        );
    }
    assert_eq!(found, ["aschenfurt Q1 0", "ash Q1 0", "ashford Q1 0", "birchwick Q2 0", "commons category P373 1"]);
}

#[test]
fn a_reader_written_from_the_specification_reads_a_packed_block_of_pairs() {
    let (pairs, mut blob) = (Vec::from_iter((0..200).map(|n| (n * n, (n as u32 + 1) * 40_503 % 65_521))), Vec::new());
    wikimill_segment::columns::reverse::put_block(&mut blob, &pairs);
    assert_eq!(blob[0], 255);
    assert_eq!(columns::pairs(0, &blob), Vec::from_iter(pairs.iter().map(|pair| (pair.0 as usize, pair.1 as usize))));
}
