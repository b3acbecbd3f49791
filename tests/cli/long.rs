//! Long tables, tables split into files, and GeoJSON.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::Sandbox;

const PREFIXES: &str = r#"
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix wdno: <http://www.wikidata.org/prop/novalue/> . @prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix geo: <http://www.opengis.net/ont/geosparql#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"#;

const PLACES: &str = r#"
wd:Q1 rdfs:label "Oslo"@en, "Oslo"@mul; wdt:P31 wd:Q9; wdt:P625 "Point(10.75 59.91)"^^geo:wktLiteral;
    wdt:P2044 "-5"^^xsd:decimal; wdt:P1448 "Oslo"@nb, "Oslo"@nn; wdt:P6 []; a wdno:P40 .
wd:Q2 rdfs:label "=Two"@en; wdt:P625 "Point(1 2)"^^geo:wktLiteral, "Point(350 -4)"^^geo:wktLiteral .
wd:Q3 wdt:P625 "<http://www.wikidata.org/entity/Q405> Point(20 10)"^^geo:wktLiteral .
wd:Q4 wdt:P373 "Point(5 6)" .
wd:Q8 owl:sameAs wd:Q2 . wd:Q9 owl:sameAs wd:Q8 . wd:Q10 owl:sameAs wd:Q1 . wd:Q11 owl:sameAs wd:Q77 .
<https://en.wikipedia.org/wiki/Oslo> schema:about wd:Q1; schema:isPartOf <https://en.wikipedia.org/>; schema:inLanguage "en" .
<https://de.wikipedia.org/wiki/Oslo> schema:about wd:Q1; schema:isPartOf <https://de.wikipedia.org/>; schema:inLanguage "de" .
<https://en.wikipedia.org/wiki/Aker> schema:about wd:Q2; schema:isPartOf <https://en.wikipedia.org/>; schema:inLanguage "en" .
"#;

fn converted(turtle: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", format!("{PREFIXES}{turtle}"));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    sandbox
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn rows(sandbox: &Sandbox, options: &str) -> Vec<Value> {
    let lines = sandbox.ok(&words(&format!("extract {options} --format jsonl")));
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The rows that a JSON entity should give, with the fields that can be copied from it.
fn expected_rows(kind: &str, entity: &Value) -> Vec<Value> {
    let members = |value: &Value| {
        Vec::from_iter(value.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())))
    };
    let listed = |value: Value| value.as_array().cloned().unwrap_or_else(|| vec![value]);
    let (id, mut rows) = (&entity["id"], Vec::new());
    match kind {
        "terms" => {
            for (kind, key) in [("label", "labels"), ("description", "descriptions"), ("alias", "aliases")] {
                let terms = members(&entity[key]).into_iter().flat_map(|(_, terms)| listed(terms));
                rows.extend(terms.map(|term| json!([id, kind, term["language"], term["value"]])));
            }
        }
        "sitelinks" => {
            rows.extend(members(&entity["sitelinks"]).iter().map(|(site, link)| json!([id, site, link["title"]])))
        }
        _ => {
            for (property, statements) in members(&entity["claims"]) {
                let statements = listed(statements);
                let best = if statements.iter().any(|it| it["rank"] == "preferred") { "preferred" } else { "normal" };
                for statement in statements {
                    let item = &statement["mainsnak"]["datavalue"]["value"]["id"];
                    let qualifiers =
                        BTreeSet::from_iter(members(&statement["qualifiers"]).into_iter().map(|(key, _)| key));
                    if kind == "statements" {
                        rows.push(json!([id, statement["id"], property, statement["rank"], item, qualifiers]));
                    } else if statement["rank"] == best {
                        rows.push(json!([id, property, item]));
                    }
                }
            }
        }
    }
    rows
}

fn comparable(kind: &str, row: &Value) -> Value {
    let item = if row["type"] == "entity" { &row["value"] } else { &Value::Null };
    match kind {
        "terms" => json!([row["id"], row["kind"], row["language"], row["text"]]),
        "sitelinks" => json!([row["id"], row["site"], row["title"]]),
        "claims" => json!([row["id"], row["property"], item]),
        _ => {
            let qualifiers = row["qualifiers"].as_array().unwrap().iter().map(|it| it["property"].as_str());
            json!([row["id"], row["statement"], row["property"], row["rank"], item, BTreeSet::from_iter(qualifiers)])
        }
    }
}

#[test]
fn long_tables_have_the_facts_of_a_json_dump_in_order_of_id_whatever_its_own_order() {
    let sandbox = Sandbox::new();
    sandbox.ok(&words("generate --entities 500 --seed 16 -o dump.json"));
    let dump = sandbox.read("dump.json");
    let mut lines = Vec::from_iter(dump.lines().filter(|line| line.len() > 1).map(|line| line.trim_end_matches(',')));
    let entities = Vec::from_iter(lines.iter().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    fastrand::Rng::with_seed(15).shuffle(&mut lines);
    sandbox.write("shuffled.jsonl", lines.join("\n"));
    sandbox.ok(&words("convert dump.json -o wd"));
    let narrowings = [
        ("terms", "lang", "language", ["de", "mul"]),
        ("sitelinks", "site", "site", ["enwiki", "dewiki"]),
        ("claims", "property", "property", ["P31", "P577"]),
        ("statements", "property", "property", ["P31", "P577"]),
    ];
    for (kind, option, column, kept) in narrowings {
        let all = rows(&sandbox, &format!("wd --long {kind}"));
        let expected = entities.iter().flat_map(|entity| expected_rows(kind, entity)).map(|row| row.to_string());
        let (found, expected) =
            (BTreeSet::from_iter(all.iter().map(|row| comparable(kind, row).to_string())), expected.collect());
        assert_eq!(found.symmetric_difference(&expected).next(), None, "{kind}");
        assert!(all.is_sorted_by_key(|row| row["id"].as_str().unwrap().parse::<wikimill::EntityId>().unwrap()));
        assert!(rows(&sandbox, &format!("shuffled.jsonl --long {kind}")) == all, "{kind}");

        let narrowed = Vec::from_iter(all.into_iter().filter(|row| kept.contains(&row[column].as_str().unwrap())));
        assert!(!narrowed.is_empty());
        for source in ["wd", "dump.json"] {
            assert!(
                rows(&sandbox, &format!("{source} --long {kind} --{option} {}", kept.join(","))) == narrowed,
                "{kind}"
            );
        }
    }
    let statements = rows(&sandbox, "wd --long statements");
    let facts = |rows: &[Value]| {
        let live = rows.iter().filter(|row| row["rank"] != "deprecated");
        BTreeSet::from_iter(live.map(|row| json!([row["id"], row["property"], row["type"], row["value"]]).to_string()))
    };
    assert!(facts(&rows(&sandbox, "wd --long claims --ranks all")) == facts(&statements));
    assert!(facts(&rows(&sandbox, "wd --long claims")) == facts(&rows(&sandbox, "wd --long statements --ranks best")));
    // An entity whose only statement of a property is deprecated is in no bitmap of that property.
    let deprecated = Vec::from_iter(statements.iter().filter(|row| row["rank"] == "deprecated"));
    let properties = Vec::from_iter(deprecated.iter().map(|row| row["property"].as_str().unwrap())).join(",");
    let narrowed = rows(&sandbox, &format!("wd --long statements --property {properties}"));
    assert_eq!(Vec::from_iter(narrowed.iter().filter(|row| row["rank"] == "deprecated")), deprecated);
}

#[test]
fn values_keep_their_type_and_merged_ids_lead_to_their_targets() {
    let sandbox = converted(PLACES);
    let table = |options: &str| sandbox.ok(&words(&format!("extract wd --no-header --long {options}")));
    assert_eq!(
        table("claims --limit 1"),
        "Q1,P6,unknown,\nQ1,P31,entity,Q2\nQ1,P40,none,\nQ1,P625,coordinate,Point(10.75 59.91)\n\
         Q1,P1448,text,Oslo\nQ1,P2044,quantity,-5\n"
    );
    assert_eq!(rows(&sandbox, "wd --long claims --property P2044")[0]["value"], "-5");
    assert_eq!(table("terms --lang en"), "Q1,label,en,Oslo\nQ2,label,en,'=Two\n");
    assert!(sandbox.run(&words("extract wd --long terms --lang en")).stderr.contains("add mul"));
    assert_eq!(table("redirects"), "Q8,Q2\nQ9,Q2\nQ10,Q1\nQ11,Q77\n");
    assert_eq!(table("redirects --where dewiki"), "Q10,Q1\n");
    assert_eq!(table("redirects --where enwiki --limit 1"), "Q8,Q2\n");
    assert!(table("claims --explain").contains("come from the pages"));
    assert!(table("sitelinks --ddl postgres").contains("\"badges\" text"));

    sandbox.write("all.toml", "[links]\nlong = \"sitelinks\"\nsite = \"dewiki\"\n[names]\ncolumns = \"id,label\"\n");
    sandbox.ok(&words("extract dump.ttl --spec all.toml --no-header -o out"));
    assert_eq!(sandbox.read("out/links.csv"), "Q1,dewiki,Oslo,https://de.wikipedia.org/wiki/Oslo,\n");

    for (options, advice) in [
        ("--long claim", "did you mean"),
        ("--long terms --site enwiki", "--site narrows sitelinks and titles"),
        ("--long claims --property Q31", "P31"),
        ("--columns id --property P31", "add --long"),
        ("--long statements", "no statements"),
        ("--spec all.toml --report r.html", "--report"),
        ("--spec all.toml --changed-since wd", "wikimill diff"),
    ] {
        let run = sandbox.run(&words(&format!("extract wd {options}")));
        assert!(run.code != 0 && run.stderr.contains(advice), "{options}: {}", run.stderr);
    }
}

#[test]
fn titles_are_those_that_resolve_knows() {
    let sandbox = converted(PLACES);
    let pages = "(1,0,'Oslo',0),(2,0,'Aker',1),(3,0,'Christiania',1),(4,0,'Kristiania',1),(5,0,'Aker_parish',1),\
                 (6,0,'Unlinked',0),(7,0,'No_item',0),(8,0,'To_no_item',1),(9,0,'Elsewhere',1),(10,0,'Of_merged_id',0)";
    sandbox.import_table("wikis", "enwiki", "page", pages);
    let redirects = "(2,0,'Oslo','',''),(3,0,'Oslo','',''),(4,0,'Christiania','',''),(5,0,'Aker','',''),\
                     (8,0,'No_item','',''),(9,0,'Oslo','de','')";
    sandbox.import_table("wikis", "enwiki", "redirect", redirects);
    sandbox.import_table("wikis", "enwiki", "page_props", "(6,'wikibase_item','Q3'),(10,'wikibase_item','Q10')");
    assert_eq!(
        sandbox.ok(&words("extract wd --long titles --wikis wikis")),
        "id,site,title,pageid,redirect_to\nQ1,dewiki,Oslo,,\nQ1,enwiki,Oslo,1,\nQ1,enwiki,Of merged id,10,\n\
         Q1,enwiki,Christiania,3,Oslo\nQ1,enwiki,Kristiania,4,Oslo\nQ2,enwiki,Aker,2,Oslo\nQ2,enwiki,Aker parish,5,Aker\n\
         Q3,enwiki,Unlinked,6,\n"
    );
    let english = rows(&sandbox, "wd --long titles --wikis wikis --site enwiki");
    for title in pages.split('\'').skip(1).step_by(2).map(|title| title.replace('_', " ")) {
        let resolved =
            sandbox.run(&["resolve", "--store", "wd", "--wikis", "wikis", "--site", "enwiki", &title]).stdout;
        let listed = english.iter().find(|row| row["title"] == *title).map_or("", |row| row["id"].as_str().unwrap());
        assert_eq!(resolved.trim_end_matches('\n').rsplit('\t').next(), Some(listed), "{title}");
    }
    assert!(
        sandbox
            .run(&words("extract wd --long titles --wikis wikis --site dewiki"))
            .stderr
            .contains("no redirects for dewiki")
    );
}

#[test]
fn large_entities_get_smaller_batches_and_a_huge_one_is_refused() {
    let (mut turtle, text) = (String::new(), "x".repeat(10_000));
    for number in 1..=100 {
        (0..20).for_each(|index| writeln!(turtle, "wd:Q{number} wdt:P1 \"{index}{text}\" .").unwrap());
    }
    (0..=200_000).for_each(|index| writeln!(turtle, "wd:Q200 wdt:P2 \"{index}\" .").unwrap());
    let sandbox = converted(&turtle);
    assert!(sandbox.fails(1, &words("extract wd --long claims -o all.csv")).contains("Q200 has more than 200,000"));
    assert!(!sandbox.path("all.csv").exists());
    assert_eq!(sandbox.ok(&words("extract wd --long claims --no-header --where id!=Q200")).lines().count(), 2000);
}

#[test]
fn geojson_has_a_feature_for_each_row() {
    let sandbox = converted(PLACES);
    let features = |options: &str| {
        sandbox.ok(&words(&format!("extract wd {options} -o map.geojson")));
        serde_json::from_str::<Value>(&sandbox.read("map.geojson")).unwrap()["features"].as_array().unwrap().clone()
    };
    let geometries = |options| Value::from_iter(features(options).iter().map(|feature| feature["geometry"].clone()));
    let oslo = json!({"type": "Point", "coordinates": [10.75, 59.91]});
    let two = json!({"type": "MultiPoint", "coordinates": [[1.0, 2.0], [-10.0, -4.0]]});
    assert_eq!(geometries("--columns id,P373,P625"), json!([oslo, two, null, null]));
    assert_eq!(geometries("--columns id,P625.lat:one,P625.lon:one --limit 1"), json!([oslo]));
    assert_eq!(
        geometries("--long claims --property P373,P625 --where id!=Q1").as_array().unwrap()[2..],
        [Value::Null, Value::Null]
    );
    assert_eq!(geometries("--columns id,P625 --limit 0"), json!([]));
    let properties = json!({"id": "Q1", "label": "Oslo", "at": "Point(10.75 59.91)"});
    assert_eq!(
        features("--columns id,label,at=P625:first")[0],
        json!({"type": "Feature", "id": "Q1", "geometry": oslo, "properties": properties})
    );
    assert!(sandbox.run(&words("extract wd --columns P625 --format geojson")).stderr.contains("1 point left out"));
    for columns in ["id,P373", "P625.lat,P625.lon"] {
        let run = sandbox.run(&words(&format!("extract wd --columns {columns} -o none.geojson")));
        assert!(run.stderr.contains("add a column such as P625") && !sandbox.path("none.geojson").exists());
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parts_replace_those_of_an_earlier_run_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.ok(&words("generate --entities 600 -o dump.nt"));
    sandbox.ok(&words("convert dump.nt -o wd"));
    let names = |directory| {
        let entries = std::fs::read_dir(sandbox.path(directory)).unwrap();
        BTreeSet::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()))
    };
    let split = |options: &str| sandbox.run(&words(&format!("extract wd --long claims --split-size {options}")));
    assert_eq!(split("30kB -o parts/").code, 0);
    assert!(names("parts").len() > 2);
    assert!(split("1GB -o parts").stderr.contains("1 file with"));
    assert_eq!(names("parts"), BTreeSet::from(["part-000000.parquet".to_owned()]));
    sandbox.ok(&words("extract wd --long claims -o whole.parquet"));
    let is_whole = || {
        std::fs::read(sandbox.path("parts/part-000000.parquet")).unwrap()
            == std::fs::read(sandbox.path("whole.parquet")).unwrap()
    };
    assert!(is_whole());

    sandbox
        .write("both.toml", "[a]\nlong = \"terms\"\noutput = \"parts\"\n[b]\nlong = \"terms\"\noutput = \"parts/b\"\n");
    assert!(
        sandbox.run(&words("extract wd --spec both.toml --split-size 1MB")).stderr.contains("will hold only parts")
    );
    for foreign in ["parts/notes.txt", "parts/part-000001.parquet"] {
        sandbox.write(foreign, "PAR1 mine PAR1");
        assert!(split("30kB -o parts").stderr.contains("no part that wikimill wrote"));
        std::fs::remove_file(sandbox.path(foreign)).unwrap();
    }
    for (options, advice) in [
        ("30kB -o dump.nt", "it is a file"),
        ("30kB -o wd", "no part that wikimill wrote"),
        ("30kB -o wd/parts", "part of the store"),
        ("30kB -o .", "working directory"),
        ("30kB -o parts.csv", "is for Parquet"),
        ("30kB", "name it with -o"),
        ("500 -o parts", "with its unit"),
        ("30kB -o parts --ranks all --where lable", "label"),
    ] {
        let run = split(options);
        assert!(run.code != 0 && run.stderr.contains(advice), "{options}: {}", run.stderr);
    }
    assert!(is_whole());
    assert_eq!(Vec::from_iter(names(".")), ["both.toml", "dump.nt", "parts", "wd", "whole.parquet"]);
}
