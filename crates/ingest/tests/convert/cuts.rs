//! Inputs that are cut where their syntax alone does not show it.

use std::io::Write;

use wikimill_dump::syntax::Syntax;
use wikimill_ingest::{Error, Event, Options, convert};
use wikimill_model::EntityId;

use crate::merging::version;
use crate::support::*;
use crate::syntaxes::{dump, in_parts};

fn line_ends(text: &[u8]) -> Vec<usize> {
    Vec::from_iter((1..=text.len()).filter(|&end| text[end - 1] == b'\n'))
}

#[test]
fn a_json_array_needs_its_closing_bracket() {
    let (bench, text) = (Bench::new(), dump(wikimill_synth::Syntax::Json, 5));
    let options = Options { syntax: Some(Syntax::Json), ..tiny(3_000, 500, 2, 1 << 30) };
    let is_cut = |outcome: Option<Error>| matches!(outcome, Some(Error::CutBetweenLines { .. }));
    let ends = line_ends(&text);
    for (entities, &end) in ends[..ends.len() - 1].iter().enumerate() {
        for cut in [&text[..end], &text[..end - 1]] {
            assert!(is_cut(bench.convert(&[cut], &options).err()));
            assert!(is_cut(in_parts(&bench, cut, 3, &options).err()));
            let store = bench.store(&[cut], &Options { allow_truncated: true, ..options.clone() });
            assert!(store.manifest().is_partial() && store.manifest().counts.entities == entities as u64);
        }
    }
    let start = &text[..ends[2]];
    assert!(is_cut(bench.convert(&[&[start, &text].concat()], &options).err()));
    assert!(is_cut(bench.convert(&[&[b"[", &start[2..]].concat()], &options).err()));
    for whole in [&text.repeat(2), &start[2..], &text[ends[2]..]] {
        assert!(!bench.store(&[whole], &options).manifest().is_partial());
    }
}

#[test]
fn a_full_dump_cut_before_its_last_statement_is_refused() {
    let (bench, options) = (Bench::new(), tiny(20_000, 500, 1, 1 << 30));
    let text = String::from_utf8(generated(12, 4)).unwrap();
    let last_value = text.rfind("/prop/statement/P").unwrap();
    let counted = text[..last_value].rfind("#statements>").unwrap();
    let ends = line_ends(text.as_bytes()).into_iter().filter(|end| (counted..last_value).contains(end));
    let ends = Vec::from_iter(ends);
    for &end in ends.iter().step_by(ends.len().div_ceil(10)).chain(ends.last()) {
        let cut = &text.as_bytes()[..end];
        assert!(matches!(bench.convert(&[cut], &options), Err(Error::CutEntity { .. })), "{end}");
        let store = bench.store(&[cut], &Options { allow_truncated: true, ..options.clone() });
        assert!(store.manifest().is_partial());
    }
    assert!(matches!(in_parts(&bench, &text.as_bytes()[..ends[3]], 3, &options), Err(Error::CutEntity { .. })));

    let line_start = text[..last_value].rfind('\n').unwrap();
    let edited = [&text[..line_start], &text[last_value..][text[last_value..].find('\n').unwrap()..]].concat();
    assert!(!bench.store(&[edited.as_bytes()], &options).manifest().is_partial());

    // A filter leaves every entity short.
    for dropped in ["/prop/P", "<http://www.wikidata.org/reference/", "wikipedia.org"] {
        let filtered: String = text.split_inclusive('\n').filter(|line| !line.contains(dropped)).collect();
        assert!(!bench.store(&[filtered.as_bytes()], &options).manifest().is_partial());
    }
}

#[test]
fn an_entity_that_is_cut_replaces_no_whole_one() {
    let count = "<https://www.wikidata.org/wiki/Special:EntityData/Q1> <http://wikiba.se/ontology#statements> \
                 \"2\"^^<http://www.w3.org/2001/XMLSchema#integer> .\n";
    let (old, new) = (version(1, 10, "Old").full(), version(1, 20, "New"));
    let cut = [&*new.header, count, &new.claims, &new.statements].concat();
    let options = Options { allow_truncated: true, ..tiny(1 << 20, 100, 1, 1 << 30) };
    let store = Stored::new(&[(old.clone() + &cut).as_bytes()], &options);
    assert_eq!(store.manifest().inputs[0].cut_entity, Some(EntityId::item(1)));
    assert_same(&triples_of(&store), &set_of(old.as_bytes()), "cut");
}

#[test]
fn a_cut_container_is_refused_before_it_is_read() {
    let (bench, text) = (Bench::new(), generated(60, 6));
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(&text).unwrap();
    let member = |text: &[u8]| {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text).unwrap();
        gzip.finish().unwrap()
    };
    let mut zstd = text.clone();
    wikimill_dump::container::Container::Zstd.pack(&mut zstd).unwrap();
    let options = tiny(1 << 20, 500, 1, 1 << 30);
    for packed in [bzip2.finish().unwrap().repeat(2), text.chunks(30_000).flat_map(member).collect(), zstd.repeat(2)] {
        bench.store(&[&packed], &options);
        for lost in [1, 7, 100, 5_000] {
            let dumps = bench.write(&[&packed[..packed.len() - lost]]);
            let never_reads = |event: Event<'_>| !matches!(event, Event::Reading { .. });
            let refused = convert(&dumps, &bench.path("store"), &options, &never_reads);
            assert!(matches!(&refused, Err(Error::Container(error)) if error.is_truncated()), "{lost}: {refused:?}");
        }
    }
}
