use serde_json::{Value, json};

use super::with_store;
use crate::support::{Sandbox, shared};

fn get(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["get", "wd"], arguments].concat())).unwrap()
}

#[test]
fn an_entity_has_its_ranks_qualifiers_references_and_links() {
    let entity = get(&with_store(), &["wd:Q1"]);
    assert_eq!(entity["labels"], json!({"de": "AC \"DC\"", "en": "AC/DC", "mul": "ACDC"}));
    let claims = json!({
        "P17": [
            {
                "type": "entity", "value": "Q2", "rank": "preferred", "id": "Q1$b",
                "qualifiers": {"P580": [{"type": "unknown"}], "P582": [{"type": "none"}]},
                "references": [{"P854": [{"type": "url", "value": "https://example.org/a"}]}],
            },
            {"type": "entity", "value": "Q3", "rank": "deprecated", "id": "Q1$a"},
        ],
        "P40": [{"type": "none", "rank": "normal", "id": "Q1$d"}],
        "P345": [{"type": "string", "value": "nm1"}],
        "P373": [{"type": "string", "value": "not an id"}],
        "P571": [
            {"type": "time", "value": "1973-11", "precision": 10, "calendar": "Q1985727", "rank": "normal", "id": "Q1$c"},
        ],
    });
    assert_eq!(entity["claims"], claims);
    let link = json!({"title": "AC/DC (Band)", "url": "https://de.wikipedia.org/wiki/AC/DC_(Band)", "badges": []});
    assert_eq!(entity["sitelinks"]["dewiki"], link);
}

#[test]
fn filters_merged_ids_and_missing_ones() {
    let sandbox = with_store();
    let expected = json!({"id": "Q2", "type": "item", "redirected_from": "Q99", "labels": {"de": "Australien"}});
    assert_eq!(get(&sandbox, &["q99", "--lang", "de", "--parts", "labels"]), expected);
    assert_eq!(get(&sandbox, &["Q1", "--parts", "claims"])["claims"]["P17"][0].get("qualifiers"), None);

    let run = sandbox.run(&["get", "wd", "Q1", "Q777"]);
    assert!(run.code == 1 && run.stdout.is_empty() && run.stderr.contains("no entity Q777"), "{}", run.stderr);
    assert!(sandbox.fails(2, &["get", "wd", "Berlin"]).contains("not an entity id"));
    let lines = sandbox.run_with_input(&["get", "wd", "--parts", "aliases"], b"Q777\r\nQ3\n").stdout;
    assert_eq!(lines, "{\"id\":\"Q777\",\"missing\":true}\n{\"id\":\"Q3\",\"type\":\"item\",\"aliases\":{}}\n");

    sandbox.ok(&["convert", "dump.ttl", "-o", "wd", "--force", "--only", "terms,claims", "--languages", "en"]);
    assert_eq!(get(&sandbox, &["Q1"])["claims"]["P345"], json!([{"type": "string", "value": "nm1"}]));
    assert!(sandbox.fails(1, &["get", "wd", "Q1", "--parts", "sitelinks"]).contains("--only"));
    assert!(sandbox.fails(1, &["get", "wd", "Q1", "--lang", "de"]).contains("--languages"));
}

/// Wikidata's own JSON is the reference for what its RDF must give.
#[test]
fn real_entities_agree_with_their_json() {
    for id in ["Q42", "Q1", "Q8413", "Q53713", "P31", "L42"] {
        let (Some(rdf), Some(json)) =
            (shared(&format!("data/pairs/{id}.ttl.gz")), shared(&format!("data/pairs/{id}.json.gz")))
        else {
            return;
        };
        let sandbox = Sandbox::new();
        sandbox.ok(&["convert", &rdf, "-o", "wd"]);
        let json: Value = serde_json::from_reader(wikimill_dump::container::open_text(json.as_ref()).unwrap()).unwrap();
        let (theirs, ours) = (json.get("entities").map_or(&json, |all| &all[id]), get(&sandbox, &[id]));
        for (part, field) in [("labels", "value"), ("descriptions", "value"), ("lemmas", "value")] {
            for (language, term) in theirs[part].as_object().into_iter().flatten() {
                assert_eq!(ours[part][language], term[field], "{id} {part}");
            }
        }
        for (site, link) in theirs["sitelinks"].as_object().into_iter().flatten() {
            assert_eq!(ours["sitelinks"][site]["title"], link["title"], "{id} {site}");
        }
        let length = |list: &Value| list.as_array().map_or(0, Vec::len);
        assert_eq!([&ours["forms"], &ours["senses"]].map(length), [&theirs["forms"], &theirs["senses"]].map(length));
        for (property, statements) in theirs["claims"].as_object().unwrap() {
            assert_eq!(length(&ours["claims"][property]), length(statements), "{id} {property}");
            for statement in statements.as_array().unwrap() {
                let all = ours["claims"][property].as_array().unwrap();
                let found = all.iter().find(|found| found["id"] == statement["id"]).unwrap();
                // JSON can repeat a reference, and RDF cannot.
                let references = statement["references"].as_array().into_iter().flatten();
                let distinct = std::collections::BTreeSet::from_iter(references.map(|one| one["hash"].as_str()));
                assert_eq!((&found["rank"], length(&found["references"])), (&statement["rank"], distinct.len()));
                for (qualifier, snaks) in statement["qualifiers"].as_object().into_iter().flatten() {
                    assert_eq!(length(&found["qualifiers"][qualifier]), length(snaks), "{}", statement["id"]);
                }
            }
        }
    }
}
