//! The JSON scanner against the same entities in RDF, and on the forms and damage that real files have.

mod common;

use common::*;
use fastrand::Rng;
use serde_json::{Value, json};
use wikimill_dump::json::Scanner;
use wikimill_model::{Graph, InputFilter, Kind, Namespaces};

fn read(text: impl AsRef<[u8]>, rng: Option<&mut Rng>) -> Scanned {
    let mut scanner = Scanner::default();
    scan(text.as_ref(), rng, &mut |lines, last, graph, reject| scanner.scan(lines, last, graph, reject))
}

fn item(id: &str, datatype: &str, kind: &str, value: Value) -> Value {
    let snak = json!({"snaktype": "value", "property": "P1", "datatype": datatype, "datavalue": {"type": kind, "value": value}});
    json!({
        "type": "item", "id": id, "aliases": [], "labels": {"en": {"language": "en", "value": "a \"}{\" b"}},
        "claims": {"P1": [{"id": format!("{id}$x"), "rank": "normal", "mainsnak": snak}]},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": id, "badges": {}}},
    })
}

#[track_caller]
fn truthy(datatype: &str, kind: &str, value: Value) -> String {
    let scanned = read(item("Q1", datatype, kind, value).to_string(), None);
    assert_eq!(scanned.rejects, []);
    let object = scanned.triples.iter().find_map(|triple| triple.split_once("/direct/P1> ")).unwrap().1;
    object.split("^^").next().unwrap().to_owned()
}

#[test]
fn a_dump_gives_the_triples_of_its_ntriples() {
    let scanned = read(generated(wikimill_synth::Syntax::Json, 400), Some(&mut Rng::with_seed(1)));
    assert_eq!(scanned.rejects, []);
    let expected = generated_triples(400);
    let show = |triples: Vec<&String>| triples.into_iter().take(12).cloned().collect::<Vec<_>>();
    assert_eq!(show(scanned.triples.difference(&expected).collect()), [""; 0]);
    let missing = expected.difference(&scanned.triples).filter(|triple| {
        let only_in_rdf = ["#Dump>", "normalized/", "Normalized>", "#sameAs>"].iter().any(|mark| triple.contains(mark));
        // Redirects have `data:` nodes, and converted quantities have value nodes.
        !only_in_rdf && !triple.contains("EntityData/") && !triple.starts_with("<http://www.wikidata.org/value/")
    });
    assert_eq!(show(missing.collect()), [""; 0]);
}

#[test]
fn dates_are_spelled_as_in_rdf() {
    let (gregorian, julian) = ("Q1985727", "Q1985786");
    for (time, precision, calendar, expected) in [
        ("+1952-00-00", 9, gregorian, "1952-01-01"),
        ("+00000001952-03-11", 10, gregorian, "1952-03-01"),
        ("+1900-02-31", 11, gregorian, "1900-02-28"),
        ("-0001-06-15", 9, gregorian, "0000-01-01"),
        ("-0500-00-00", 7, julian, "-0500-01-01"),
        ("-13798000000-00-00", 3, gregorian, "-13798000000-01-01"),
        ("+1582-10-05", 11, julian, "1582-10-15"),
        ("+1700-02-29", 11, julian, "1700-03-11"),
        ("+1917-12-25", 11, julian, "1918-01-07"),
        ("-0044-03-15", 11, julian, "-0043-03-13"),
        ("-4713-01-01", 11, julian, "-4713-11-24"),
        ("+0000-02-29", 11, gregorian, "+0000-02-29"),
        ("+2000-01-02", 11, "Q12138", "+2000-01-02"),
    ] {
        let calendar = format!("http://www.wikidata.org/entity/{calendar}");
        let value = json!({"time": format!("{time}T00:00:00Z"), "precision": precision, "calendarmodel": calendar});
        assert_eq!(truthy("time", "time", value), format!("\"{expected}T00:00:00Z\""));
    }
}

#[test]
fn other_values_are_spelled_as_in_rdf() {
    let point = json!({"latitude": -0.00001, "longitude": 10.123456789012345, "precision": null, "globe": "x:Mars"});
    assert_eq!(truthy("globe-coordinate", "globecoordinate", point), "\"<x:Mars> Point(10.123456789012 -1.0E-5)\"");
    let retyped = json!({"time": "+1952-03-11T00:00:00Z", "precision": 10.0, "timezone": "0"});
    assert_eq!(truthy("time", "time", retyped), "\"1952-03-01T00:00:00Z\"");
    assert_eq!(truthy("url", "string", json!(" http://x/a b|é ")), "<http://x/a%20b%7Cé>");
    assert_eq!(truthy("external-id", "string", json!(" 7 ")), "\"7\"");
    assert_eq!(
        truthy("geo-shape", "string", json!("Data:A b+.map")),
        "<http://commons.wikimedia.org/data/main/Data:A+b%2B.map>"
    );
    let old = json!({"entity-type": "item", "numeric-id": 5});
    assert_eq!(truthy("", "wikibase-entityid", old), "<http://www.wikidata.org/entity/Q5>");
    assert_eq!(truthy("", "string", json!("é".repeat(3 << 20))).len(), (6 << 20) + 2);
}

#[test]
fn every_layout_gives_the_same_triples() {
    let [a, b] = ["Q1", "Q2"].map(|id| item(id, "string", "string", json!("x")));
    let expected = read(format!("[\n{a},\n{b}\n]\n"), None);
    assert_eq!((expected.triples.len(), expected.rejects.len()), (2 * 20 + 1, 0));
    let reply = json!({"entities": {"Q1": a, "Q2": b, "Q3": {"id": "Q3", "missing": ""}}, "success": 1});
    let unindented: String = format!("{reply:#}").lines().map(|line| line.trim().to_owned() + "\n").collect();
    for text in [
        format!("{a}\n{b}"),
        format!("\u{feff}[\r\n{a},  \r\n\r\n{b},\r\n"),
        format!("{a},\n{b}\n]"),
        format!("{a}{b}"),
        format!("{a:#}\n{b:#}"),
        json!([a, b]).to_string(),
        format!("{:#}", json!([a, b])),
        reply.to_string(),
        format!("{reply:#}"),
        unindented,
    ] {
        assert_eq!(read(&text, Some(&mut Rng::with_seed(2))), expected, "{text}");
    }
}

#[test]
fn a_broken_snak_is_rejected_and_its_entity_kept() {
    let broken = item("Q1", "time", "time", json!({"time": "yesterday"}));
    let scanned = read(format!("[\n{broken}\n]"), None);
    let [(2, snak, reason)] = &scanned.rejects[..] else { panic!("{scanned:?}") };
    assert_eq!(*snak, broken["claims"]["P1"][0]["mainsnak"].to_string());
    assert!(reason.contains("Q1-x"), "{reason}");
    let whole = read(item("Q1", "string", "string", json!("x")).to_string(), None).triples;
    assert!(whole.difference(&scanned.triples).all(|triple| triple.ends_with("P1> \"x\"")));
}

#[test]
fn sitelinks_that_a_filter_drops_are_still_counted_and_checked() {
    let link = |site: &str| json!({"site": site, "title": "A", "badges": ["Q17437796", "bad"]});
    let text = json!({"id": "Q1", "sitelinks": {"dewiki": link("dewiki"), "enwiki": link("enwiki")}}).to_string();
    let one_host = InputFilter { hosts: Some(["en.wikipedia.org".into()].into()), ..InputFilter::default() };
    let no_sitelinks = InputFilter::slim([Kind::Claims].into_iter().collect(), None);
    for (filter, dropped, kept_triples) in [(one_host, 1, 7), (no_sitelinks, 2, 0)] {
        let (mut graph, mut rejects) = (Graph::new(&Namespaces::default(), &filter, 0), 0);
        Scanner::default().scan(text.as_bytes(), true, &mut graph, &mut |_| {
            rejects += 1;
            std::ops::ControlFlow::Continue(())
        });
        let kept = spelled(&graph).filter(|triple| triple.contains("wikipedia.org")).count();
        assert_eq!((graph.dropped().sitelinks, kept, rejects), (dropped, kept_triples, 2));
    }
}

#[test]
fn a_value_too_dense_to_hold_is_rejected_unparsed() {
    let scanned = read(format!("{{\"id\":\"Q1\",\"x\":[{}1]}}", "1,".repeat(4_000_000)), None);
    assert!(scanned.triples.is_empty() && scanned.rejects[0].2.contains("4 million"));
}

#[test]
fn a_damaged_line_never_harms_its_neighbours() {
    let rng = &mut Rng::with_seed(3);
    let [a, b, c] = ["Q1", "Q2", "Q3"].map(|id| item(id, "string", "string", json!("x")).to_string());
    let neighbours = read(format!("{a}\n{c}"), None).triples;
    for _ in 0..4000 {
        let line = if rng.bool() { mangled(rng, b.as_bytes()) } else { b.as_bytes()[..rng.usize(1..b.len())].to_vec() };
        let text = [b"[\n", a.as_bytes(), b",\n", &line, b",\n", c.as_bytes(), b"\n]\n"].concat();
        let (scanned, shown) = (read(&text, None), String::from_utf8_lossy(&line));
        assert_eq!(scanned, read(&text, Some(rng)), "{shown}");
        assert!(scanned.triples.is_superset(&neighbours), "{shown}");
        if line.len() < b.len() && b.as_bytes().starts_with(&line) {
            assert_eq!(
                scanned.rejects.iter().map(|reject| (reject.0, &*reject.1)).collect::<Vec<_>>(),
                [(3, &*format!("{shown},"))]
            );
            assert_eq!(scanned.triples, neighbours);
        }
    }
}
