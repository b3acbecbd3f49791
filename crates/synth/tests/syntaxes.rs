//! Every syntax holds the same entities, as independent parsers read them.

use std::collections::HashSet;

use oxttl::{NTriplesParser, TurtleParser};
use serde_json::Value;
use wikimill_synth::{Generator, Profile, Syntax};

fn bytes(generator: &Generator) -> Vec<u8> {
    let mut bytes = Vec::new();
    let written = generator.write_to(&mut bytes).unwrap();
    assert_eq!((written.entities, written.bytes), (generator.entities, bytes.len() as u64));
    bytes
}

fn triples(generator: &Generator) -> Vec<String> {
    let bytes = bytes(generator);
    let triples: Result<Vec<_>, _> = match generator.syntax {
        Syntax::Turtle => TurtleParser::new().for_slice(&bytes).collect(),
        _ => NTriplesParser::new().for_slice(&bytes).collect(),
    };
    triples.unwrap().iter().map(ToString::to_string).collect()
}

#[test]
fn turtle_has_the_same_triples_in_the_same_order() {
    for (seed, profile) in (0..).zip([Profile::Wikidata, Profile::NonLatin, Profile::Sitelinks]) {
        let generator = Generator { seed, profile, ..Generator::new(600) };
        assert!(triples(&generator) == triples(&Generator { syntax: Syntax::Turtle, ..generator }));
    }
}

#[test]
fn lexemes_and_malformed_values_are_valid_in_every_syntax() {
    let generator = Generator::new(5000);
    assert!(triples(&generator) == triples(&Generator { syntax: Syntax::Turtle, ..generator }));
    let json: Vec<Value> = serde_json::from_slice(&bytes(&Generator { syntax: Syntax::Json, ..generator })).unwrap();
    assert!(json.iter().any(|entity| entity["forms"][0]["id"] == "L1-F1"));
}

#[test]
fn truthy_is_the_full_dump_without_sitelinks_statements_and_counts() {
    let dropped = ["/statement/", ".org/value/", ".org/reference/", "#statements>", "#sitelinks>", "#identifiers>"];
    let mut expected = triples(&Generator::new(600));
    expected.retain(|triple| {
        let is_definition = triple.split(' ').next().unwrap().contains("/prop/")
            || triple.contains("se/ontology#statementP")
            || triple.contains("se/ontology#statementV");
        let is_sitelink = triple.starts_with("<https://") && !triple.contains("Special:EntityData");
        is_definition || !is_sitelink && !dropped.iter().any(|part| triple.contains(part))
    });
    assert!(triples(&Generator { truthy: true, ..Generator::new(600) }) == expected);
}

#[test]
fn json_says_what_the_rdf_says() {
    let generator = Generator::new(600);
    let rdf = triples(&generator);
    let known: HashSet<_> = rdf.iter().map(String::as_str).collect();
    let json = bytes(&Generator { syntax: Syntax::Json, ..generator });
    assert!(json.is_ascii());
    assert_eq!(json.iter().filter(|&&byte| byte == b'\n').count(), 602);

    let (mut statements, mut labels) = (0, 0);
    let has = |triple: String| assert!(known.contains(triple.as_str()), "{triple}");
    let members =
        |value: &Value| value.as_object().into_iter().flat_map(|map| map.values().cloned()).collect::<Vec<_>>();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    for entity in serde_json::from_slice::<Vec<Value>>(&json).unwrap() {
        let subject = format!("<http://www.wikidata.org/entity/{}>", text(&entity["id"]));
        for label in members(&entity["labels"]) {
            has(format!("{subject} <http://schema.org/name> {}@{}", label["value"], text(&label["language"])));
            labels += 1;
        }
        for link in members(&entity["sitelinks"]) {
            let (mut url, site) = (Vec::new(), wikimill_model::site::Site::from_id(&text(&link["site"])).unwrap());
            wikimill_model::title::write_article_url(&site.host, &text(&link["title"]), &mut url);
            has(format!("<{}> <http://schema.org/about> {subject}", String::from_utf8(url).unwrap()));
        }
        for statement in members(&entity["claims"]).iter().flat_map(|claims| claims.as_array().unwrap()) {
            let node =
                format!("<http://www.wikidata.org/entity/statement/{}>", text(&statement["id"]).replace('$', "-"));
            let (property, value) =
                (text(&statement["mainsnak"]["property"]), &statement["mainsnak"]["datavalue"]["value"]);
            has(format!("{subject} <http://www.wikidata.org/prop/{property}> {node}"));
            let start = format!("{node} <http://www.wikidata.org/prop/statement/{property}>");
            match statement["mainsnak"]["datatype"].as_str().unwrap() {
                _ if value.is_null() => {}
                "wikibase-item" => has(format!("{start} <http://www.wikidata.org/entity/{}>", text(&value["id"]))),
                "string" | "external-id" => has(format!("{start} {value}")),
                "quantity" => has(format!("{start} {}^^<http://www.w3.org/2001/XMLSchema#decimal>", value["amount"])),
                _ => {}
            }
            for reference in statement["references"].as_array().into_iter().flatten() {
                let reference = format!("<http://www.wikidata.org/reference/{}>", text(&reference["hash"]));
                has(format!("{node} <http://www.w3.org/ns/prov#wasDerivedFrom> {reference}"));
            }
            statements += 1;
        }
    }
    let count = |predicate: &str| rdf.iter().filter(|triple| triple.contains(predicate)).count();
    assert_eq!((statements, labels), (count("#rank>"), count("#prefLabel>")));
}

#[test]
fn the_bytes_do_not_depend_on_threads() {
    for syntax in [Syntax::NTriples, Syntax::Turtle, Syntax::Json] {
        let on = |threads| bytes(&Generator { syntax, threads, ..Generator::new(1500) });
        assert!(on(1) == on(5));
    }
}

#[test]
fn the_smallest_dumps_are_whole() {
    for entities in 0..30 {
        let generator = Generator { seed: entities, ..Generator::new(entities) };
        let is_entity = |triple: &&String| triple.ends_with("ontology#Item>") || triple.ends_with("ontology#Property>");
        assert_eq!(triples(&generator).iter().filter(is_entity).count() as u64, entities);
        let json = bytes(&Generator { syntax: Syntax::Json, ..generator });
        assert_eq!(serde_json::from_slice::<Vec<Value>>(&json).unwrap().len() as u64, entities);
    }
}
