//! The same triples in the layouts and spellings of many Turtle writers, mixed at random.

#[allow(dead_code, reason = "other tests use the rest")]
mod common;

use common::*;
use fastrand::Rng;
use oxrdf::graph::CanonicalizationAlgorithm;
use wikimill_dump::turtle::{Context, Scanner, first_start};

const WIKIDATA: &str = "http://www.wikidata.org/";
const XSD: &str = "http://www.w3.org/2001/XMLSchema#";
const TYPE: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
const PREFIXES: [(&str, &str); 9] = [
    ("wd", "http://www.wikidata.org/entity/"),
    ("", "http://www.wikidata.org/entity/"),
    ("a", "http://www.wikidata.org/entity/statement/"),
    ("true", "http://www.wikidata.org/prop/"),
    ("prefix", "http://www.wikidata.org/prop/direct/"),
    ("a-name-of.more-than-16-bytes", WIKIDATA),
    ("schéma", "http://schema.org/"),
    ("s", "http://schema.org/"),
    ("xsd", XSD),
];
const NODES: [&str; 7] = [
    "entity/Q1",
    "entity/Q12",
    "entity/",
    "entity/statement/Q1-0a1b2c3d-0000-4000-8000-00000000000f",
    "prop/novalue/P7",
    "entity/Q1.x:é%20(y).",
    "entity/-Q1..2",
];
const PREDICATES: [&str; 4] =
    [TYPE, "http://schema.org/name", "http://www.wikidata.org/prop/direct/P31", "http://www.wikidata.org/prop/P31"];
const TEXTS: [&str; 6] = ["", "plain", "it's \"\"\"so\"", "two .\nlines\r\n", "\\ # ; , ] é", "'''"];
const BARE: [(&str, &str); 7] = [
    ("7", "integer"),
    ("-007", "integer"),
    ("+1.50", "decimal"),
    ("1.0E-5", "double"),
    ("2e3", "double"),
    ("true", "boolean"),
    ("false", "boolean"),
];

/// Invents triples with one generator and spells them with another.
struct Writer {
    content: Rng,
    style: Rng,
    text: String,
}

fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Writer {
    fn document(content: u64, style: u64) -> String {
        let mut writer = Self { content: Rng::with_seed(content), style: Rng::with_seed(style), text: String::new() };
        for (name, iri) in PREFIXES {
            let (keyword, end) = one_of(&mut writer.style, &[("@prefix", "."), ("PREFIX", ""), ("Prefix", "")]);
            writer.text += &format!("{keyword}\t{name}:   <{iri}>{end}\n");
        }
        for _ in 0..6 {
            let kind = writer.content.u8(..8);
            match kind {
                0 | 1 => writer.brackets(0, kind == 0),
                2 => writer.list(0),
                _ => writer.node(),
            }
            if kind > 0 || writer.content.bool() {
                writer.gap();
                writer.properties(0);
            }
            writer.mark(".");
            writer.gap();
        }
        writer.text
    }

    fn gap(&mut self) {
        let gaps = [" ", " ", "\t", "\n\t", "\r\n    ", "\n\n", "                    ", " # a \"note\" .\n", "#\r"];
        self.text += one_of(&mut self.style, &gaps);
    }

    fn mark(&mut self, mark: &str) {
        if self.style.bool() {
            self.gap();
        }
        self.text += mark;
        if self.style.bool() {
            self.gap();
        }
    }

    fn iri(&mut self, iri: &str) {
        let names = PREFIXES.iter().filter_map(|(name, start)| Some((name, iri.strip_prefix(start)?)));
        let mut spellings = vec![format!("<{iri}>")];
        for (name, local) in names {
            let escaped = local.char_indices().map(|(at, character)| match character {
                '/' | '(' | ')' => format!("\\{character}"),
                '.' | '-' if at == 0 || at + 1 == local.len() => format!("\\{character}"),
                _ => character.to_string(),
            });
            spellings.push(format!("{name}:{}", escaped.collect::<String>()));
        }
        self.text += &spellings[self.style.usize(..spellings.len())];
    }

    fn node(&mut self) {
        match NODES.get(self.content.usize(..=NODES.len())) {
            Some(path) => self.iri(&format!("{WIKIDATA}{path}")),
            None => self.text += "_:b1",
        }
    }

    fn properties(&mut self, depth: usize) {
        for left in (0..self.content.usize(1..4)).rev() {
            match one_of(&mut self.content, &PREDICATES) {
                TYPE if self.style.bool() => self.text += "a",
                predicate => self.iri(predicate),
            }
            self.gap();
            self.object(depth);
            while self.content.u8(..3) == 0 {
                self.mark(",");
                self.object(depth);
            }
            if left > 0 || self.style.bool() {
                self.mark(";");
            }
        }
    }

    fn brackets(&mut self, depth: usize, has_properties: bool) {
        self.mark("[");
        if has_properties {
            self.properties(depth + 1);
        }
        self.mark("]");
    }

    fn list(&mut self, depth: usize) {
        self.mark("(");
        for left in (0..self.content.usize(..3)).rev() {
            self.object(depth + 1);
            if left > 0 {
                self.gap();
            }
        }
        self.mark(")");
    }

    fn object(&mut self, depth: usize) {
        match self.content.u8(..6) {
            0 if depth < 3 => match self.content.u8(..3) {
                0 => self.list(depth),
                kind => self.brackets(depth, kind == 1),
            },
            1 => {
                let (value, datatype) = one_of(&mut self.content, &BARE);
                if self.style.bool() {
                    return self.text += value;
                }
                self.string(value);
                self.text += "^^";
                self.iri(&format!("{XSD}{datatype}"));
            }
            2 | 3 => {
                let value = one_of(&mut self.content, &TEXTS);
                self.string(value);
                self.text += one_of(&mut self.content, &["", "@en", "@de-ch"]);
            }
            _ => self.node(),
        }
    }

    fn string(&mut self, value: &str) {
        let quotes = one_of(&mut self.style, &["\"", "\"", "'", "\"\"\"", "'''"]);
        self.text += quotes;
        for (at, character) in value.char_indices() {
            let is_safe = quotes.len() == 3 && value.as_bytes().get(at + 1) == Some(&b' ');
            match character {
                '\n' | '\r' if quotes.len() == 1 => self.text.extend(character.escape_default()),
                '\\' => self.text += "\\\\",
                _ if quotes.starts_with(character) && !is_safe => self.text.extend(['\\', character]),
                _ if self.style.u8(..9) == 0 => self.text += &format!("\\u{:04X}", u32::from(character)),
                _ => self.text.push(character),
            }
        }
        self.text += quotes;
    }
}

/// What the scanner finds, and whether it needed the general parser.
fn read(text: &[u8], strict: bool, rng: Option<&mut Rng>) -> (Scanned, bool) {
    let mut scanner = Scanner::new(strict);
    scanner.start(Context::new(None), 0);
    let scanned = scan(text, rng, &mut |lines, last, graph, reject| scanner.scan(lines, last, graph, reject));
    // Without relative IRIs, only the general parser asks for the base, and so relies on there being none.
    (scanned, !Context::new(Some("x:base")).advance_to(scanner.context()))
}

fn by_oxttl(text: &[u8]) -> Option<oxrdf::Graph> {
    let mut graph: oxrdf::Graph = oxttl::TurtleParser::new().for_slice(text).collect::<Result<_, _>>().ok()?;
    graph.canonicalize(CanonicalizationAlgorithm::Unstable);
    Some(graph)
}

fn canonical(scanned: &Scanned) -> Option<oxrdf::Graph> {
    by_oxttl(scanned.triples.iter().map(|triple| format!("{triple} .\n")).collect::<String>().as_bytes())
}

#[test]
fn every_layout_gives_the_same_triples_on_the_fast_path() {
    let rng = &mut Rng::with_seed(1);
    for content in 0..60 {
        let expected = by_oxttl(Writer::document(content, 0).as_bytes()).unwrap();
        for _ in 0..4 {
            let (text, strict) = (Writer::document(content, rng.u64(..)), rng.bool());
            let (scanned, was_slow) = read(text.as_bytes(), strict, None);
            assert_eq!((&*scanned.rejects, was_slow), (&[][..], false), "{text}");
            assert!(canonical(&scanned).as_ref() == Some(&expected), "{text}");
            assert_eq!(read(text.as_bytes(), strict, Some(rng)), (scanned, false), "{text}");
        }
    }
}

#[test]
fn a_damaged_layout_is_judged_as_by_oxttl_however_it_is_cut() {
    let (rng, mut valid) = (&mut Rng::with_seed(2), 0);
    for _ in 0..1000 {
        let text = Writer::document(rng.u64(..), rng.u64(..));
        let text = mangled(rng, text.as_bytes());
        let (scanned, shown) = (read(&text, true, None).0, String::from_utf8_lossy(&text));
        assert_eq!(scanned, read(&text, true, Some(rng)).0, "{shown}");
        // `oxttl` does not check that comments are UTF-8.
        if let Some(expected) = by_oxttl(&text).filter(|_| str::from_utf8(&text).is_ok()) {
            assert!(scanned.rejects.is_empty() && canonical(&scanned) == Some(expected), "{shown}");
            valid += 1;
        } else if scanned.rejects.is_empty() {
            // Only IRIs and tags that break their own grammars may pass.
            let leniently = oxttl::TurtleParser::new().lenient().for_slice(&text);
            let first_error = leniently.filter_map(Result::err).next();
            assert!(first_error.is_none_or(|error| error.message().contains("builds IRI")), "{shown}");
        }
    }
    assert!((200..800).contains(&valid), "{valid}");
}

#[test]
fn relative_iris_follow_each_new_base() {
    let rng = &mut Rng::with_seed(3);
    let iris = ["", "Q1", "#x", "?y", "../prop/direct/P31", "/entity/Q2", "//other/a/./b", "./a:b", "é", "\\u00e9"];
    for _ in 0..50 {
        let mut text = String::new();
        for base in ["http://www.wikidata.org/entity/", "statement/", "https://example.org/a/b?c#d"] {
            text += &format!("@base <{base}> .\n");
            for _ in 0..3 {
                let [s, p, o, other, datatype] = [(); 5].map(|()| one_of(rng, &iris));
                text += &format!("<{s}> <{p}> <{o}> ;\n\ta <{other}>,\n\t\t\"1\"^^<{datatype}> .\n");
            }
        }
        let scanned = read(text.as_bytes(), rng.bool(), Some(rng)).0;
        assert!(
            scanned.rejects.is_empty() && canonical(&scanned) == Some(by_oxttl(text.as_bytes()).unwrap()),
            "{text}"
        );
    }
}

#[test]
fn brackets_of_any_depth_are_read() {
    let text = format!("<a:s> <a:p> {}1{} .", "[ <a:p> ".repeat(20_000), " ]".repeat(20_000));
    let (scanned, _) = read(text.as_bytes(), false, None);
    assert_eq!((scanned.triples.len(), scanned.rejects), (20_001, vec![]));
}

#[test]
fn a_subject_spelled_like_the_last_object_follows_a_new_prefix() {
    let (scanned, _) =
        read(b"@prefix a: <x:1> .\na:s a:p a:o .\n@prefix a: <x:2> .\na:o a:p 1 .\n1 a:p a:o .", false, None);
    assert!(scanned.triples.last().unwrap().starts_with("<x:2o> <x:2p> "), "{scanned:?}");
    assert_eq!((scanned.triples.len(), scanned.rejects.len()), (2, 1));
}

#[test]
fn a_scan_can_start_after_a_statement_in_any_layout() {
    for before in ["o .\n", "o .\r\n", "o.\n", "o ;\n.\n", "o . \t\n", "<a#b> . # note\n", "o ; # Why .\n  p \"#\" .\n"]
    {
        assert_eq!(first_start(format!("{before}s p o .\n").as_bytes()), Some(before.len()), "{before}");
    }
    assert_eq!(first_start(b"end of a comment.\n  p o ;\n"), None);
}
