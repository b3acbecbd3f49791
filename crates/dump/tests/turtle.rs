//! The Turtle scanner against the N-Triples scanner and `oxttl`, and on damaged text.

mod common;

use std::collections::BTreeSet;

use common::*;
use fastrand::Rng;
use wikimill_dump::turtle::{Context, Scanner};
use wikimill_model::Graph;

const BASE: &str = "http://example.org/dir/doc";

fn read(text: &[u8], strict: bool, rng: Option<&mut Rng>) -> Scanned {
    let mut scanner = Scanner::new(strict);
    scanner.start(Context::new(Some(BASE)), 0);
    scan(text, rng, &mut |lines, last, graph, reject| scanner.scan(lines, last, graph, reject))
}

const REGULAR: &str = r#"@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix schema: <http://schema.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

wd:Q1 a schema:Thing ;
	wdt:P1 "one"@en,
		"två \"2\""@sv,
		_:b1 ;
	schema:name "name" ;
	wdt:P2 "+1.5"^^xsd:decimal,
		<http://example.org/a#b> ;
	wdt:P3 wd:Q2 .

wd:Q2 wdt:P1 wd:Q3 ;
	wdt:P4 wd:Q4 .
"#;

const IRREGULAR: &str = r#"PREFIX : <rel/>
# A comment with "quotes" and a dot .
:a :b 1, 2.5, .5e3, true ; ; :c ( 1 [ :d 'x'@de ] ) ; .
_:n :text """long .
@prefix wd: <http://wrong.example/> .
"quoted" """, '''it's''' ;
  :e :f.g, :h\.i , :j%20k.
[ :p _:n ]
  :q <../up> .
@base <other/> .
@prefix wd: <x#> .
<s> wd:Q1 wd:Q2 . <s> a <o>.
"#;

/// Blank nodes are reduced to the fact that they are blank.
fn without_labels(triples: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let plain = |word: &str| if word.starts_with("_:") { "_:".to_owned() } else { word.to_lowercase() };
    triples.into_iter().map(|triple| triple.split(' ').map(plain).collect::<Vec<_>>().join(" ")).collect()
}

fn by_oxttl(text: &[u8]) -> Option<BTreeSet<String>> {
    let triples: Result<Vec<_>, _> = oxttl::TurtleParser::new().with_base_iri(BASE).unwrap().for_slice(text).collect();
    let lines: String = triples.ok()?.iter().map(|triple| format!("{triple} .\n")).collect();
    let mut graph = Graph::default();
    wikimill_dump::ntriples::Scanner::new(true).scan(lines.as_bytes(), &mut graph, &mut |line| panic!("{line:?}"));
    Some(without_labels(spelled(&graph)))
}

#[test]
fn a_dump_gives_the_triples_of_its_ntriples() {
    let text = generated(wikimill_synth::Syntax::Turtle, 150);
    let expected = generated_triples(150);
    for (strict, rng) in [(true, None), (false, Some(&mut Rng::with_seed(1)))] {
        let scanned = read(&text, strict, rng);
        assert_eq!(scanned.rejects, []);
        assert!(without_labels(scanned.triples) == without_labels(expected.clone()));
    }
}

#[test]
fn it_agrees_with_oxttl_on_mangled_text_however_it_is_cut() {
    let (rng, clean) = (&mut Rng::with_seed(2), [REGULAR, IRREGULAR].concat());
    assert!(by_oxttl(clean.as_bytes()).is_some());
    let mut valid = 0;
    for _ in 0..4000 {
        let text = mangled(rng, clean.as_bytes());
        let (strict, shown) = (rng.bool(), String::from_utf8_lossy(&text));
        let whole = read(&text, strict, None);
        assert_eq!(whole, read(&text, strict, Some(rng)), "{shown}");
        if let Some(expected) = by_oxttl(&text) {
            assert_eq!((whole.rejects, without_labels(whole.triples)), (vec![], expected), "{shown}");
            valid += 1;
        } else if strict && whole.rejects.is_empty() {
            // What is left are IRIs and tags that follow Turtle's grammar but not their own.
            let error = oxttl::TurtleParser::new().with_base_iri(BASE).unwrap().for_slice(&text).find_map(Result::err);
            let error = error.unwrap().to_string();
            assert!(
                ["IRI", "Invalid character", "subtag", "language", "IP "].iter().any(|word| error.contains(word)),
                "{error}\n{shown}"
            );
        }
    }
    assert!((700..3300).contains(&valid), "{valid}");
}

#[test]
fn a_bad_line_costs_only_itself() {
    let clean = read(REGULAR.as_bytes(), false, None).triples;
    for (good, bad) in [
        (&b"\"one\"@en,"[..], &b"\"one@en,"[..]),
        (b"\"one\"@en,", b"\"o\\qne\"@en,"),
        (b"\"one\"@en,", b"\"o\xffne\"@en,"),
        (b"_:b1 ;", b"unknown:b1 ;"),
        (b"\"name\" ;", b"\"name\""),
        (b"\"name\" ;", b"\"name. Cut"),
        (b"a#b> ;", b"a b> ;"),
        (b"wd:Q2 .", b"wd:Q2"),
        (b"wd:Q2 .", b"\"x ."),
        (b"wd:Q3 ;", b"?? ;"),
        (b"wd:Q4 .", b"wd:Q4"),
    ] {
        let at = memchr::memmem::find(REGULAR.as_bytes(), good).unwrap();
        let text = [&REGULAR.as_bytes()[..at], bad, &REGULAR.as_bytes()[at + good.len()..]].concat();
        let (scanned, shown) = (read(&text, false, None), String::from_utf8_lossy(&text));
        let [(line, kept, _)] = &scanned.rejects[..] else { panic!("{shown}{:?}", scanned.rejects) };
        assert_eq!((*line, &**kept), (REGULAR[..at].lines().count(), shown.lines().nth(line - 1).unwrap()));
        assert!(scanned.triples.is_subset(&clean) && scanned.triples.len() == clean.len() - 1, "{shown}");
    }
}

#[test]
fn lost_lines_give_no_triple_to_the_wrong_subject() {
    let clean = read(REGULAR.as_bytes(), false, None).triples;
    for (good, bad) in [
        ("\twdt:P3 wd:Q2 .\n", ""),
        ("wd:Q2 wdt:P1 wd:Q3 ;\n", ""),
        ("wd:Q1 a", "?? a"),
        ("1 a schema:Thing ;", "\n\t\tschema:Thing ;"),
        ("wdt:P1 \"one", "\"one"),
    ] {
        let scanned = read(REGULAR.replace(good, bad).as_bytes(), false, None);
        assert!(!scanned.rejects.is_empty() && scanned.triples.is_subset(&clean), "{scanned:?}");
    }
}

#[test]
fn what_dumps_really_hold_is_kept_on_both_paths() {
    for end in [" .", ", () ."] {
        let text = format!("<a:s> <a:p> <http://x/#a#b|%>, \"x\"@zh-classical, \"y\"@nds-NL{end}");
        let triples =
            read(text.replace("<a:s> ", if end == " ." { "<a:s> " } else { "<a:s>" }).as_bytes(), false, None).triples;
        for object in ["<http://x/#a#b\\u007C%>", "\"x\"@zh-classical", "\"y\"@nds-NL"] {
            assert!(triples.contains(&format!("<a:s> <a:p> {object}")), "{triples:?}");
        }
    }
}

#[test]
fn a_guessed_context_is_checked_only_where_it_was_used() {
    let after = |context: Context, text: &str| {
        let mut scanner = Scanner::new(false);
        scanner.start(context, 0);
        scan(text.as_bytes(), None, &mut |lines, last, graph, reject| scanner.scan(lines, last, graph, reject));
        scanner.context().clone()
    };
    let guess = after(Context::new(None), "@prefix a: <x:1> . @prefix b: <x:2> .").guess();
    let truth = after(Context::new(None), "@prefix a: <x:1> . @prefix b: <x:other> . @prefix c: <x:3> .");
    for (text, fits) in [
        ("a:s a:p a:o .", true),
        ("a:s a:p b:o .", false),
        ("a:s a:p [ a:p b:o ] .", false),
        ("a:s a:p ( b:o ) .", false),
        ("a:s a:p c:o .", false),
        ("PREFIX b: <x:2>", true),
        ("PREFIX b: <relative>", false),
        ("@prefix b: <x:2> .\na:s a:p b:o .", true),
    ] {
        assert_eq!(truth.clone().advance_to(&after(guess.clone(), text)), fits, "{text}");
    }
}
