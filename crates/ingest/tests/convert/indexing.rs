//! Adding columns to a store that has only pages, and verifying them.

use std::fs;

use wikimill_disk::Resources;
use wikimill_ingest::{Options, convert, index};
use wikimill_segment::manifest::{FORMAT, MANIFEST_FILE};
use wikimill_segment::{Segment, Table};

use crate::support::*;

fn only_pages() -> Options {
    Options { columns: false, ..resumable() }
}

#[test]
fn indexing_writes_the_files_of_a_conversion_at_any_threads_and_memory() {
    let (bench, dump) = (Bench::new(), generated(300, 1));
    bench.store(&[&dump], &resumable());
    let (path, expected) = (bench.path("store"), table_files(&bench.path("store")));
    for (threads, memory) in [(1, 1 << 30), (4, 1 << 30), (3, 200_000)] {
        assert!(!bench.store(&[&dump], &only_pages()).manifest().has_columns());
        let resources = Resources { threads, memory, temp_dir: None };
        assert!(index(&path, &resources, &|_| true).unwrap().is_some());
        assert_eq!(table_files(&path), expected, "{threads} threads, {memory} bytes");
        assert!(index(&path, &resources, &|_| panic!("there is nothing to do")).unwrap().is_none());
    }
}

#[test]
fn a_store_stays_whole_wherever_indexing_stops_and_beside_a_reader() {
    let (bench, dump) = (Bench::new(), generated(60, 2));
    let (reader, path) = (bench.store(&[&dump], &only_pages()), bench.path("store"));
    let (files, mut event) = (table_files(&path), 0);
    while index(&path, &Resources::default(), &stop_at(event)).is_err() {
        assert!(!Segment::open(&path).unwrap().manifest().has_columns());
        assert_eq!(table_files(&path), files, "{event}");
        assert!(!bench.path("store.partial").exists());
        event += 1;
    }
    assert!(event > 3, "{event}");
    let indexed = Segment::open(&path).unwrap();
    assert!(indexed.manifest().has_columns());
    assert_eq!(triples_of(&reader), set_of(&dump));
    assert_eq!(triples_of(&indexed), set_of(&dump));
}

/// The new files are moved in one by one, and the manifest follows them.
#[test]
fn a_store_stays_whole_if_indexing_is_killed_while_it_publishes() {
    let (bench, dump) = (Bench::new(), generated(60, 2));
    bench.store(&[&dump], &only_pages());
    let (path, manifest) = (bench.path("store"), bench.path("store/manifest"));
    let old_manifest = fs::read(&manifest).unwrap();
    let tables = index(&path, &Resources::default(), &|_| true).unwrap().unwrap().tables;
    let (files, added) = (table_files(&path), [Table::Columns, Table::ColumnSymbols, Table::Reverse]);
    for moved in 0..=added.len() {
        let staging = bench.path("store.partial/staging");
        fs::create_dir_all(&staging).unwrap();
        fs::write(bench.path("store.partial/wikimill.lock"), "").unwrap();
        fs::write(&manifest, &old_manifest).unwrap();
        for table in &added[moved..] {
            fs::rename(table.path(&path, tables[table]), table.path(&staging, tables[table])).unwrap();
        }
        assert_eq!(triples_of(&Segment::open(&path).unwrap()), set_of(&dump));
        assert!(index(&path, &Resources::default(), &|_| true).unwrap().is_some());
        assert_eq!(table_files(&path), files);
        assert!(!bench.path("store.partial").exists());
    }
}

#[test]
fn indexing_leaves_the_checkpoint_of_an_unfinished_conversion() {
    let (bench, next) = (Bench::new(), generated(100, 4));
    bench.store(&[&generated(30, 3)], &only_pages());
    let (inputs, path) = (bench.write(&[&next]), bench.path("store"));
    assert!(convert(&inputs, &path, &resumable(), &stop_at(5)).is_err());
    assert!(index(&path, &Resources::default(), &stop_at(1)).is_err());
    assert!(index(&path, &Resources::default(), &|_| true).unwrap().is_some());
    let resumed = convert(&inputs, &path, &resumable(), &|_| true).unwrap();
    assert!(resumed.text_bytes < next.len() as u64);
    assert_eq!(triples_of(&Segment::open(&path).unwrap()), set_of(&next));
}

/// The two stores differ in one value, and every checksum is right.
#[test]
fn verify_notices_the_columns_or_the_reverse_index_of_another_store() {
    let dump = |value: u32| {
        let prefix = "http://www.wikidata.org";
        format!("<{prefix}/entity/Q1> <{prefix}/prop/direct/P17> <{prefix}/entity/Q{value}> .\n").into_bytes()
    };
    let other = Stored::new(&[&dump(2)], &resumable());
    for (table, complaint) in [(Table::Columns, "columns differ"), (Table::Reverse, "reverse index differs")] {
        let bench = Bench::new();
        let (mut manifest, path) = (bench.store(&[&dump(3)], &resumable()).manifest().clone(), bench.path("store"));
        let digest = other.manifest().tables[&table];
        fs::copy(table.path(other.path(), digest), table.path(&path, digest)).unwrap();
        manifest.tables.insert(table, digest);
        FORMAT.write_manifest(&path.join(MANIFEST_FILE), &manifest).unwrap();
        let error = Segment::open(&path).unwrap().verify(&Resources::default()).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn indexing_rebuilds_columns_that_hold_less_than_they_could() {
    let bench = Bench::new();
    let (mut manifest, path) =
        (bench.store(&[&generated(60, 2)], &resumable()).manifest().clone(), bench.path("store"));
    let (files, usual) = (table_files(&path), std::mem::take(&mut manifest.column_contents));
    FORMAT.write_manifest(&path.join(MANIFEST_FILE), &manifest).unwrap();
    assert_eq!(index(&path, &Resources::default(), &|_| true).unwrap().unwrap().column_contents, usual);
    assert_eq!(table_files(&path), files);
}
