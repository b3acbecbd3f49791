//! `get --format wikibase` and JSON dumps, against Wikidata's own JSON.

use std::path::Path;

use serde_json::{Value, json};

use super::{differences, snak, statement, time, unpacked};
use crate::support::{Sandbox, json_lines, parse_lines, repository, shared};

/// Converts the 24 real entities from one syntax into `store`, and returns each id with Wikidata's JSON as text.
fn pairs(sandbox: &Sandbox, syntax: &str) -> Option<Vec<(String, String)>> {
    let directory = shared("data/pairs")?;
    let names = std::fs::read_dir(&directory).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut ids = Vec::from_iter(names.filter_map(|name| name.strip_suffix(".json.gz").map(String::from)));
    ids.sort();
    let files = Vec::from_iter(ids.iter().map(|id| format!("{directory}/{id}.{syntax}.gz")));
    sandbox.ok(&Vec::from_iter(["convert", "-o", "store"].into_iter().chain(files.iter().map(String::as_str))));
    assert_eq!(ids.len(), 24);
    Some(ids.into_iter().map(|id| (id.clone(), unpacked(Path::new(&format!("{directory}/{id}.json.gz"))))).collect())
}

/// Where `store` differs from Wikidata. Statements must come in the same order, also across properties.
fn compare(sandbox: &Sandbox, pairs: &[(String, String)]) -> Vec<String> {
    let ids = String::from_iter(pairs.iter().map(|(id, _)| format!("{id}\n")));
    let statement_ids = |text: &str| -> Vec<String> {
        let is_id = |word: &&str| word.len() > 38 && word.as_bytes()[word.len() - 37] == b'$';
        text.split('"').filter(is_id).map(String::from).collect()
    };
    let (lines, mut paths) = (sandbox.feed("get store --format wikibase", &ids), Vec::new());
    assert_eq!(lines.lines().count(), pairs.len());
    for (line, (id, text)) in lines.lines().zip(pairs) {
        let [found, expected] = [line, text].map(|text| serde_json::from_str::<Value>(text).unwrap());
        differences(&found, &expected["entities"][id], id, &mut paths);
        assert_eq!(statement_ids(line), statement_ids(text), "{id}");
    }
    paths
}

#[test]
fn real_json_comes_back_in_full_and_its_dump_converts_to_the_same() {
    let sandbox = Sandbox::new();
    let Some(pairs) = pairs(&sandbox, "json") else { return };
    assert_eq!(compare(&sandbox, &pairs), [""; 0]);

    sandbox.ask("export store -o dump.json.gz");
    let dump = unpacked(&sandbox.path("dump.json.gz"));
    assert_eq!((serde_json::from_str::<Vec<Value>>(&dump).unwrap().len(), dump.lines().count()), (24, 26));
    assert!(dump.contains(sandbox.ask("get store Q42 --format wikibase").trim_end()));
    sandbox.ask("convert dump.json.gz -o again");
    assert_eq!(sandbox.ask("diff store again"), "");
}

#[test]
fn real_turtle_gives_all_but_what_rdf_lacks() {
    let sandbox = Sandbox::new();
    let Some(pairs) = pairs(&sandbox, "ttl") else { return };
    let mut paths = compare(&sandbox, &pairs);
    paths.retain(|path| !path.ends_with("/pageid"));
    // RDF has 14 digits of a coordinate, and a statement's references as a set.
    let rounded = ["datavalue/value/latitude", "datavalue/value/longitude", "datavalue/value/precision", "hash"];
    let rounded = rounded.map(|field| format!("Q42/claims/P119/0/qualifiers/P625/0/{field}"));
    assert_eq!(paths, [&rounded[..], &["Q53713/claims/P19/1/references".into()]].concat());
}

/// Each thing that the mapping to RDF loses or changes.
fn awkward(id: &str, revision: u32) -> Value {
    let (gregorian, julian) = ("Q1985727", "Q1985786");
    let text = |property, datatype, text: &str| snak(property, datatype, "string", text.into());
    let place = |latitude: f64, precision: Value| {
        let globe = "http://www.wikidata.org/entity/Q405";
        let value =
            json!({"latitude": latitude, "longitude": -5, "altitude": null, "precision": precision, "globe": globe});
        snak("P625", "globe-coordinate", "globecoordinate", value)
    };
    let amount = |unit| {
        snak(
            "P7",
            "quantity",
            "quantity",
            json!({"amount": "+2.50", "unit": unit, "upperBound": "+3", "lowerBound": "-1"}),
        )
    };
    let without_value = |kind, property| json!({"snaktype": kind, "property": property, "datatype": "external-id"});
    let dates = [
        time("P9", "+1473-02-19", 11, julian, 0),
        time("P9", "-0044-03-15", 11, julian, 0),
        time("P9", "+1952-00-00", 9, gregorian, 0),
        time("P9", "+1952-01-01", 9, gregorian, 0),
        time("P9", "+1952-07-23", 9, gregorian, 0),
        time("P9", "+1900-02-31", 11, gregorian, 0),
        time("P9", "+2001-05-00", 10, gregorian, 1),
        time("P9", "-0001-00-00", 9, julian, 0),
        time("P9", "-13798000000-00-00", 3, gregorian, 0),
        time("P9", "+0000-02-29", 11, gregorian, 0),
    ];
    let reference = |order: [&str; 2]| {
        let snaks = json!({"P9": [dates[3], dates[0], time("P9", "+1800-00-00", 7, gregorian, 50)], "P2": [text("P2", "url", "http://x/a|b")]});
        json!({"hash": "ab".repeat(20), "snaks": snaks, "snaks-order": order})
    };
    let mut qualified = statement(id, 9, text("P3", "math", "E=mc^2"));
    qualified["qualifiers"] = json!({
        "P9": dates,
        "P4": [without_value("novalue", "P4"), text("P4", "external-id", " 7 "), without_value("somevalue", "P4")],
        "P625": [place(0.1 + 0.2, Value::Null), place(1e-7, (1.0 / 3600.0).into())],
    });
    qualified["qualifiers-order"] = json!(["P625", "P9", "P4"]);
    qualified["references"] = json!([reference(["P9", "P2"]), reference(["P2", "P9"])]);
    let mut oddly_named = statement(id, 0, without_value("novalue", "P4"));
    oddly_named["id"] = format!("{id}$a.b c").into();
    let schema = snak("P8", "entity-schema", "wikibase-entityid", json!({"entity-type": "entity-schema", "id": "E10"}));
    let aliases = ["z", "label", "a"].map(|text| json!({"language": "en", "value": text}));
    json!({
        "pageid": 77, "ns": 0, "title": id, "lastrevid": revision, "modified": "2025-01-02T03:04:05Z", "type": "item", "id": id,
        "labels": {"en": {"language": "en", "value": "label"}}, "descriptions": {}, "aliases": {"en": aliases},
        "claims": {
            "P2": [statement(id, 8, text("P2", "url", "http://www.wikidata.org/entity/Q5"))],
            "P3": [qualified],
            "P4": [oddly_named],
            "P5": [statement(id, 7, text("P5", "commonsMedia", "A+b é.jpg"))],
            "P6": [statement(id, 6, text("P6", "geo-shape", "Data:A b+.map"))],
            "P7": [statement(id, 5, amount("http://www.wikidata.org/entity/Q199")), statement(id, 4, amount("1"))],
            "P8": [statement(id, 3, schema)],
            "P625": [statement(id, 2, place(50.946_361_111_111_11, 1e-6.into()))],
        },
        "sitelinks": {"enwiki": {"site": "enwiki", "title": id, "badges": ["Q9", "Q1"], "url": format!("https://en.wikipedia.org/wiki/{id}")}},
    })
}

/// The hashes of snaks are added, and the real entities show that they are right.
fn beyond_hashes(sandbox: &Sandbox, store: &str, expected: &Value) -> Vec<String> {
    let found = sandbox.ask(&format!("get {store} {} --format wikibase", expected["id"].as_str().unwrap()));
    let mut paths = Vec::new();
    differences(&parse_lines(&found)[0], expected, "", &mut paths);
    paths.retain(|path| !path.ends_with("/hash"));
    paths
}

#[test]
fn what_only_json_has_outlives_updates_and_compacting_but_is_no_triple() {
    let (sandbox, entities) = (Sandbox::new(), [awkward("Q1", 1), awkward("Q2", 1), awkward("Q3", 1)]);
    sandbox.write("first.json", json_lines([entities[0].clone()]));
    sandbox.ask("convert first.json -o store");
    for entity in &entities[1..] {
        sandbox.write("next.json", entity.to_string());
        sandbox.ask("update store next.json");
    }
    for command in ["verify store", "compact store", "verify store"] {
        sandbox.ask(command);
        entities.iter().for_each(|entity| assert_eq!(beyond_hashes(&sandbox, "store", entity), [""; 0], "{command}"));
        assert!(!sandbox.ask("export store").contains("urn:wikimill"));
        let dump = sandbox.ask("export store --format wikibase");
        assert_eq!(serde_json::from_str::<Vec<Value>>(&dump).unwrap().len(), 3);
    }
}

#[test]
fn dates_as_they_were_entered_are_recovered_from_rdf() {
    let (sandbox, entity) = (Sandbox::new(), awkward("Q1", 1));
    sandbox.write("dump.json", entity.to_string());
    for command in ["convert dump.json -o store", "export store -o dump.nt", "convert dump.nt -o rdf"] {
        sandbox.ask(command);
    }
    let paths = beyond_hashes(&sandbox, "rdf", &entity);
    let is_kept = |path: &&String| {
        ["/P9/", "/P7/", "/P5/", "/P6/", "-order", "/aliases", "/sitelinks"].iter().any(|it| path.contains(it))
    };
    assert_eq!(Vec::from_iter(paths.iter().filter(is_kept)), [""; 0]);
}

#[test]
fn what_a_store_lacks_is_left_out_and_said_once() {
    let sandbox = Sandbox::new();
    sandbox.write("dump.json", awkward("Q1", 1).to_string());
    sandbox.ask("convert dump.json -o slim --only claims");
    let entity = &parse_lines(&sandbox.ask("get slim Q1 --format wikibase"))[0];
    let main = json!({"snaktype": "value", "property": "P7", "datatype": "quantity", "datavalue": {"type": "quantity", "value": {"amount": "+2.50"}}});
    assert_eq!(entity["claims"]["P7"], json!([{"mainsnak": main, "type": "statement"}]));
    assert!(entity.get("labels").or(entity.get("sitelinks")).is_none());
    assert!(sandbox.fails(0, &["export", "slim", "-o", "slim.json"]).contains("only best values"));
    assert_eq!(sandbox.feed("get slim --format wikibase", "Q9\n"), "{\"id\":\"Q9\",\"missing\":\"\"}\n");

    let old = repository().join("tests/released/0.1.0/store");
    let said = sandbox.fails(0, &["export", old.to_str().unwrap(), "-o", "old.json.zst"]);
    assert_eq!(said.matches("convert it again").count(), 1, "{said}");
}

#[test]
fn values_without_a_node_are_read_back_as_they_were() {
    let sandbox = Sandbox::new();
    let typed = |text: &str, datatype: &str| format!("\"{text}\"^^<{datatype}>");
    let date = |text| typed(text, "http://www.w3.org/2001/XMLSchema#dateTime");
    let point = |text| typed(text, "http://www.opengis.net/ont/geosparql#wktLiteral");
    let values = [
        (1, date("1952-03-11T00:00:00Z")),
        (1, date("1952-01-01T00:00:00Z")),
        (1, date("1900-02-31T00:00:00Z")),
        (1, date("0000-01-01T00:00:00Z")),
        (1, date("-0043-03-13T00:00:00Z")),
        (1, date("-13798000000-01-01T00:00:00Z")),
        (1, date("2001-05-06T07:08:09+02:00")),
        (1, "\"+0000-02-29T00:00:00Z\"".into()),
        (1, "\"soon\"".into()),
        (2, typed("+2.50", "http://www.w3.org/2001/XMLSchema#decimal")),
        (3, point("Point(13.383333333333333 1.0E-5)")),
        (3, point("<http://www.wikidata.org/entity/Q405> Point(350.5 -5)")),
    ];
    let claim = |(property, value): &(u8, String)| {
        format!("<http://www.wikidata.org/entity/Q1> <http://www.wikidata.org/prop/direct/P{property}> {value} .")
    };
    let claims = values.each_ref().map(claim);
    let ontology = "http://wikiba.se/ontology#";
    let property = format!("<http://www.wikidata.org/entity/P1> <{ontology}propertyType> <{ontology}Time> .");
    sandbox.write("truthy.nt", format!("{}\n{property}\n", claims.join("\n")));
    sandbox.write("other.json", awkward("Q2", 1).to_string());
    sandbox.ask("convert truthy.nt -o truthy");
    sandbox.ask("export truthy -o dump.json");
    sandbox.write("got.json", sandbox.feed("get truthy --format wikibase", "Q1\nP1\n"));
    for command in ["convert dump.json -o converted", "convert other.json -o updated", "update updated got.json"] {
        sandbox.ask(command);
    }

    let table = |store| sandbox.ask(&format!("extract {store} --long claims --property P1,P2,P3 --where id=Q1"));
    assert_eq!(table("truthy").lines().count(), 1 + values.len());
    for store in ["converted", "updated"] {
        assert_eq!(table(store), table("truthy"), "{store}");
        let triples = sandbox.ask(&format!("export {store}"));
        claims.iter().for_each(|claim| assert!(triples.contains(claim), "{store} lacks {claim}"));
    }
    // A node would state a precision or a unit that nobody gave.
    assert!(!sandbox.ask("export converted").contains("<http://www.wikidata.org/value/"));
}

#[test]
fn a_dump_may_be_a_selection_or_empty() {
    let sandbox = Sandbox::new();
    sandbox.ask("generate --entities 300 -o dump.json");
    sandbox.ask("convert dump.json -o store");
    let exported = |options: &str| -> Vec<Value> {
        serde_json::from_str(&sandbox.ask(&format!("export store --format wikibase {options}"))).unwrap()
    };
    let humans = sandbox.ask("extract store --class Q5 --columns id --format csv").lines().count() - 1;
    assert!(humans > 0 && exported("--class Q5").len() == humans && exported("--where id=Q999999999").is_empty());
    sandbox.ask("export store -o all.json.gz");
    sandbox.ask("convert all.json.gz -o again");
    assert_eq!(sandbox.ask("diff store again"), "");
    assert!(sandbox.fails(2, &["export", "store", "--format", "nt", "-o", "x.json"]).contains("N-Triples, not json"));
}
