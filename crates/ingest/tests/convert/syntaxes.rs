//! Turtle and JSON give the same store wherever chunks, parts and interruptions cut them.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fastrand::Rng;
use wikimill_dump::syntax::Syntax;
use wikimill_ingest::{Error, Event, Options, Part, Result, convert, link_parts};
use wikimill_segment::Segment;

use crate::support::*;

pub fn dump(syntax: wikimill_synth::Syntax, entities: u64) -> Vec<u8> {
    let mut dump = Vec::new();
    wikimill_synth::Generator { syntax, ..wikimill_synth::Generator::new(entities) }.write_to(&mut dump).unwrap();
    dump
}

fn options(syntax: Syntax, chunk_bytes: usize, threads: usize) -> Options {
    Options { syntax: Some(syntax), ..tiny(chunk_bytes, 500, threads, 64 << 20) }
}

fn stored(bench: &Bench) -> Triples {
    triples_of(&Segment::open(&bench.path("store")).unwrap())
}

pub fn in_parts(bench: &Bench, dump: &[u8], count: u32, options: &Options) -> Result<Triples> {
    let (dumps, mut parts) = (bench.write(&[dump]), Vec::new());
    for number in 1..=count {
        parts.push(bench.path(&format!("part-{number}")));
        let options = Options { part: Some(Part { number, count }), ..options.clone() };
        convert(&dumps, &parts[parts.len() - 1], &options, &|_| true)?;
    }
    link_parts(&parts, &bench.path("store"), options, &|_| true).map(|_| stored(bench))
}

/// Turtle that defeats every guess: prefixes change, and long strings hold what looks like statements.
fn treacherous_turtle(rng: &mut Rng) -> String {
    let mut text = String::from("@prefix x: <http://example.org/0/> .\n");
    for number in 0..60 {
        text += &match rng.u32(..6) {
            0 => format!("@prefix x: <http://example.org/{number}/> .\n"),
            1 => format!("x:s{number} x:long \"\"\"a .\nx:not x:a x:triple .\n@prefix x: <wrong:> .\n\"\"\" .\n"),
            2 => format!("x:s{number} x:list ( 1 [ x:p {number} ] ) ;\n  x:q [] .\n"),
            3 => format!("# x:s x:p x:o .\nx:s{number} x:p x:a ; # looks like an end .\n\tx:q x:b .\n"),
            _ => format!("x:s{number} x:p \"a\",\n\t\t\"b\" ;\n\tx:q _:n{number} .\n"),
        };
    }
    text
}

fn canonical(triples: impl IntoIterator<Item = String>) -> oxrdf::Graph {
    let lines: String = triples.into_iter().map(|triple| triple + " .\n").collect();
    let mut graph: oxrdf::Graph =
        oxttl::NTriplesParser::new().for_slice(&lines).map(|triple| triple.unwrap()).collect();
    graph.canonicalize(oxrdf::graph::CanonicalizationAlgorithm::Unstable);
    graph
}

#[test]
fn wrong_guesses_change_nothing() {
    let (bench, rng) = (Bench::new(), &mut Rng::with_seed(1));
    for _ in 0..12 {
        let text = treacherous_turtle(rng);
        let expected = canonical(oxttl::TurtleParser::new().for_slice(&text).map(|triple| triple.unwrap().to_string()));
        let chunk_bytes = 3 << rng.u32(..9);
        let files = [1, 3].map(|threads| {
            let options = Options { strict: rng.bool(), ..options(Syntax::Turtle, chunk_bytes, threads) };
            assert_eq!(canonical(triples_of(&bench.store(&[text.as_bytes()], &options))), expected, "{text}");
            table_files(&bench.path("store"))
        });
        assert_eq!(files[0], files[1]);
        // Parts cannot read again, so they may refuse, but they are never wrong.
        match in_parts(&bench, text.as_bytes(), 3, &options(Syntax::Turtle, chunk_bytes, 2)) {
            Ok(triples) => assert_eq!(canonical(triples), expected),
            Err(error) => assert!(error.to_string().contains("without --part"), "{error}"),
        }
    }
}

#[test]
fn dumps_can_be_cut_anywhere_split_and_resumed() {
    let bench = Bench::new();
    for (syntax, generated) in
        [(Syntax::Turtle, wikimill_synth::Syntax::Turtle), (Syntax::Json, wikimill_synth::Syntax::Json)]
    {
        let text = dump(generated, 40);
        let expected = triples_of(&bench.store(&[&text], &options(syntax, 8 << 20, 1)));
        assert_same(&triples_of(&bench.store(&[&text], &options(syntax, 997, 3))), &expected, syntax);

        let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        bzip2.write_all(&text).unwrap();
        let member = |text: &[u8]| {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(text).unwrap();
            gzip.finish().unwrap()
        };
        for packed in [text.clone(), bzip2.finish().unwrap(), text.chunks(30_011).flat_map(member).collect()] {
            let options = options(syntax, 20_000, 2);
            for count in [3, 17] {
                assert_same(&in_parts(&bench, &packed, count, &options).unwrap(), &expected, (syntax, count));
            }

            let options = Options { temporary: false, checkpoint_every: Duration::MAX, ..options };
            let whole = bench.convert(&[&packed], &options).unwrap().text_bytes;
            let (files, dumps, reports) =
                (table_files(&bench.path("store")), bench.write(&[&packed]), AtomicUsize::new(0));
            let stop_early =
                |event: Event| !matches!(event, Event::Reading { .. }) || reports.fetch_add(1, Ordering::Relaxed) < 3;
            convert(&dumps, &bench.path("store"), &options, &stop_early).unwrap_err();
            assert!(convert(&dumps, &bench.path("store"), &options, &|_| true).unwrap().text_bytes < whole);
            assert_eq!(table_files(&bench.path("store")), files);
        }
    }
}

#[test]
fn rejects_do_not_depend_on_where_chunks_end() {
    let (bench, rng) = (Bench::new(), &mut Rng::with_seed(2));
    for (syntax, generated) in
        [(Syntax::Turtle, wikimill_synth::Syntax::Turtle), (Syntax::Json, wikimill_synth::Syntax::Json)]
    {
        let mut text = dump(generated, 25);
        for _ in 0..12 {
            let at = rng.usize(20_000..text.len() - 20_000);
            text[at] = b"\"\n\xff{"[rng.usize(..4)];
        }
        let outcomes = [8 << 20, 4001, 300].map(|chunk_bytes| {
            let (_, rejects) = bench.convert(&[&text], &options(syntax, chunk_bytes, 2)).unwrap().rejects.unwrap();
            (std::fs::read(rejects).unwrap(), stored(&bench))
        });
        assert!(outcomes[0] == outcomes[1] && outcomes[0] == outcomes[2], "{syntax}");
    }
}

#[test]
fn a_cut_keeps_only_what_is_whole() {
    let (bench, rng) = (Bench::new(), &mut Rng::with_seed(3));
    for (syntax, generated) in
        [(Syntax::Turtle, wikimill_synth::Syntax::Turtle), (Syntax::Json, wikimill_synth::Syntax::Json)]
    {
        let (text, options) = (dump(generated, 12), options(syntax, 9000, 2));
        let whole = triples_of(&bench.store(&[&text], &options));
        for _ in 0..8 {
            let near = rng.usize(text.len() / 2..text.len() - 3000);
            let cut = &text[..near + text[near..].iter().position(u8::is_ascii_alphabetic).unwrap() + 1];
            assert!(matches!(bench.convert(&[cut], &options), Err(Error::CutLine { .. })));
            let store = bench.store(&[cut], &Options { allow_truncated: true, ..options.clone() });
            let kept = triples_of(&store);
            assert!(store.manifest().is_partial() && kept.is_subset(&whole) && kept.len() > whole.len() / 4);
        }
    }
}

#[test]
fn a_regular_statement_may_be_longer_than_the_limit_on_a_line() {
    let object = format!("\t\t\"{}\",\n", "x".repeat(1 << 20));
    let text = format!("<a:s> <a:p> \"first\",\n{}\t\t\"last\" .\n", object.repeat(66));
    let bench = Bench::new();
    assert_eq!(bench.store(&[text.as_bytes()], &options(Syntax::Turtle, 100 << 20, 2)).manifest().counts.triples, 3);
    let irregular = text.replace("\"first\"", ".5");
    let refused = bench.convert(&[irregular.as_bytes()], &options(Syntax::Turtle, 8 << 20, 2));
    assert!(matches!(refused, Err(Error::LongLine { line: 1, .. })));
}
