//! A damaged store gives an error or the right answer, and never passes `verify`.

use fastrand::Rng;
use wikimill_disk::{BlobWriter, FileDigest, PackedArrayWriter, Resources};
use wikimill_model::EntityId;
use wikimill_segment::manifest::{FORMAT, MANIFEST_FILE};
use wikimill_segment::{Posting, Result, Segment, Table};

use crate::support::*;

/// Touches every file.
fn answers(store: &Segment) -> Result<(Vec<u8>, Vec<String>)> {
    let mut found = vec![format!("{:?}", store.posting(Posting::InstanceOf(EntityId::item(5)))?)];
    let reader = store.reader();
    for ordinal in store.ordinals() {
        let id = store.resolve(store.id_of(ordinal)?)?;
        found.push(format!("{id} {:?}", reader.entity(id)?.map(|entity| entity.revision()).transpose()?));
        for title in store.sitelinks().titles_of(id)? {
            found.push(store.sitelinks().sitelink(title)?.url());
        }
    }
    Ok((export(store)?, found))
}

#[test]
fn single_byte_corruptions_and_truncations() {
    let bench = Bench::new();
    let expected = answers(&bench.store(&[&generated(60, 9)], &tiny(1 << 20, 2_000, 2, 1 << 30))).unwrap();
    let (store, mut rng) = (bench.path("store"), Rng::with_seed(9));
    let files = Vec::from_iter(table_files(&store));
    let rounds = std::env::var("WIKIMILL_CORRUPTIONS").map_or(200, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let path = store.join(&files[round % files.len()]);
        let clean = std::fs::read(&path).unwrap();
        let (mut damaged, at) = (clean.clone(), rng.usize(..clean.len()));
        if rng.u8(..4) == 0 {
            damaged.truncate(at)
        } else {
            damaged[at] ^= rng.u8(1..)
        }
        std::fs::write(&path, damaged).unwrap();
        if let Ok(opened) = Segment::open(&store) {
            assert!(answers(&opened).ok().is_none_or(|found| found == expected), "{path:?} at {at}");
            assert!(opened.verify(&Resources::default()).is_err(), "{path:?} at {at}");
        }
        std::fs::write(&path, clean).unwrap();
    }
}

/// Opens the store with the file `draft` in place of one of its tables.
fn forged(bench: &Bench, sound: &Segment, table: Table, digest: FileDigest) -> Segment {
    let (store, mut manifest) = (bench.path("store"), sound.manifest().clone());
    std::fs::rename(bench.path("draft"), table.path(&store, digest)).unwrap();
    manifest.tables.insert(table, digest);
    FORMAT.write_manifest(&store.join(MANIFEST_FILE), &manifest).unwrap();
    Segment::open(&store).unwrap()
}

#[test]
fn ids_out_of_order_are_refused_even_with_their_checksum() {
    let bench = Bench::new();
    let sound = bench.store(&[&generated(5, 9)], &tiny(1 << 20, 2_000, 1, 1 << 30));
    let ids_in = |segment: &Segment| segment.ids_of(segment.ordinals()).collect::<Result<Vec<_>>>();
    let (mut ids, mut table) = (ids_in(&sound).unwrap(), PackedArrayWriter::create(&bench.path("draft")).unwrap());
    ids.swap(1, 2);
    ids.iter().for_each(|id| table.push(id.to_bits()).unwrap());
    let error = ids_in(&forged(&bench, &sound, Table::Entities, table.finish().unwrap())).unwrap_err().to_string();
    assert!(error.contains("entities.") && error.contains("damaged"), "{error}");
}

#[test]
fn bitmaps_out_of_order_are_refused_even_with_their_checksum() {
    let bench = Bench::new();
    let sound = bench.store(&[&generated(5, 9)], &tiny(1 << 20, 2_000, 1, 1 << 30));
    let mut table = BlobWriter::create(&bench.path("draft")).unwrap();
    // No search for either end of the properties looks at the sixth key.
    for number in 0..16 {
        table.push(if number == 5 { 0 } else { Posting::HasProperty(number).key() }, &[]).unwrap();
    }
    let error = forged(&bench, &sound, Table::Postings, table.finish().unwrap()).properties_in_use().unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let bench = Bench::new();
    bench.store(&[b""], &tiny(1 << 20, 100, 1, 1 << 30));
    let path = bench.path("store/manifest");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replacen("wikimill-store 2", "wikimill-store 3", 1))
        .unwrap();
    let error = Segment::open(&bench.path("store")).err().unwrap().to_string();
    assert!(error.contains("format version 3") && error.contains("upgrade"), "{error}");
}
