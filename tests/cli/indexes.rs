//! `extract --explain`, look-ups through the reverse index, and the CSV that tables are written in.

use fastrand::Rng;
use serde_json::json;

use crate::support::Sandbox;

const DUMP: &str = r#"@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
wd:Q1 a wikibase:Item ; wdt:P345 "tt1" ; wdt:P214 "7", "8" ; wdt:P856 <https://example.org/a> ; wdt:P373 "x" .
wd:Q2 a wikibase:Item ; wdt:P214 "7" ; wdt:P17 wd:Q1 ; wdt:P1082 5.0 .
wd:P345 a wikibase:Property ; wikibase:propertyType wikibase:ExternalId .
wd:P856 a wikibase:Property ; wikibase:propertyType wikibase:Url .
wd:P373 a wikibase:Property ; wikibase:propertyType wikibase:String .
"#;

#[test]
fn explain_names_the_index_of_each_kind_of_condition() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["generate", "--entities", "400", "-o", "dump.nt"]);
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    for (option, value, expected) in [
        ("--class", "Q515", "the class tree gives"),
        ("--where", "P31=Q5", "the class bitmaps of P31"),
        ("--where", "P17=Q30", "the reverse index of P17"),
        ("--where", "P214=12", "the reverse index of P214"),
        ("--where", "P18", "the bitmap of entities with P18"),
        ("--where", "enwiki", "the bitmap of items linked to en.wikipedia.org"),
        ("--where", "label=Ashford", "the index of names"),
        ("--where", "id=Q5", "the index of ids or titles"),
        ("--where", "P1082>5", "a scan of the column of P1082"),
        ("--where", "P17.label=Ashford", "the index of names, then back through P17"),
        ("--where", "description=town", "tested on each of about"),
    ] {
        let plan = sandbox.ok(&["extract", "wd", option, value, "--columns", "label,aliases", "--explain"]);
        assert!(plan.contains(expected), "{value}: {plan}");
        assert!(plan.contains(": column") && plan.contains(": the entities' pages"), "{value}: {plan}");
    }
    assert!(sandbox.fails(2, &["extract", "dump.nt", "--columns", "id", "--explain"]).contains("needs a store"));
}

#[test]
fn external_ids_and_urls_resolve_as_with_an_index_of_their_own() {
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", DUMP);
    sandbox.ok(&["convert", "dump.ttl", "-o", "plain"]);
    sandbox.ok(&["convert", "dump.ttl", "-o", "indexed", "--index", "external-ids,P856"]);
    for (property, key, holders) in [
        ("P345", "tt1", 1),
        ("P345", "TT1", 0),
        ("P214", "7", 2),
        ("P214", "8", 1),
        ("P856", "https://example.org/a", 1),
    ] {
        let [plain, indexed] =
            ["plain", "indexed"].map(|store| sandbox.run(&["resolve", "--store", store, "--property", property, key]));
        assert_eq!((plain.code, &plain.stdout), (indexed.code, &indexed.stdout), "{property} {key}");
        assert_eq!(plain.stdout.matches('Q').count(), holders, "{property} {key}: {}", plain.stdout);
    }
    let mistyped = sandbox.fails(1, &["resolve", "--store", "plain", "--property", "P999", "7"]);
    assert!(mistyped.contains("no entity in the store has P999"), "{mistyped}");
}

#[test]
fn holders_with_more_values_than_one_read_holds_are_all_found() {
    let (sandbox, values) =
        (Sandbox::new(), Vec::from_iter((0..3600).map(|number| format!("\"v{number}\""))).join(","));
    let items = Vec::from_iter((101..165).map(|number| format!("Q{number}")));
    let claims = String::from_iter(items.iter().map(|item| format!("wd:{item} wdt:P345 {values} .\n")));
    sandbox.write("dump.ttl", format!("{DUMP}{claims}"));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    let answer = sandbox.ok(&["resolve", "--store", "wd", "--property", "P345", "v7"]);
    assert_eq!(answer, format!("v7\t{}\n", items.join("|")));
}

/// "Not found" would be a wrong answer for each of these.
#[test]
fn values_that_the_reverse_index_lacks_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("dump.ttl", DUMP);
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    for (property, key) in [("P373", "x"), ("P17", "Q1"), ("P1082", "5.0")] {
        let error = sandbox.fails(1, &["resolve", "--store", "wd", "--property", property, key]);
        assert!(error.contains(&format!("--index {property}")), "{error}");
    }
    sandbox.ok(&["convert", "dump.ttl", "-o", "slim", "--only", "terms"]);
    assert!(sandbox.fails(1, &["resolve", "--store", "slim", "--property", "P345", "tt1"]).contains("claims"));
}

#[test]
fn csv_is_quoted_as_the_csv_crate_quotes_it() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let letters = Vec::from_iter("a,\"\n\r é'#;\\".chars());
    let mut text = || String::from_iter((0..rng.usize(0..5)).map(|_| rng.choice(&letters).unwrap()));
    let rows = Vec::from_iter((0..300).map(|_| [text(), text()]));
    let terms = |text: &str| if text.is_empty() { json!({}) } else { json!({"en": {"language": "en", "value": text}}) };
    let entities = (1..).zip(&rows).map(|(id, [label, description])| {
        json!({"type": "item", "id": format!("Q{id}"), "labels": terms(label), "descriptions": terms(description)})
    });
    sandbox.write("dump.json", String::from_iter(entities.map(|entity| format!("{entity}\n"))));
    sandbox.ok(&["convert", "dump.json", "-o", "wd"]);
    for columns in [&["label"][..], &["label", "description"]] {
        let mut expected = csv::Writer::from_writer(Vec::new());
        expected.write_record(columns).unwrap();
        rows.iter().for_each(|row| expected.write_record(&row[..columns.len()]).unwrap());
        let found = sandbox.ok(&["extract", "wd", "--columns", &columns.join(","), "--format", "csv", "--verbatim"]);
        assert_eq!(found, String::from_utf8(expected.into_inner().unwrap()).unwrap());
    }
}

#[test]
fn descriptions_and_ids_of_statements_are_the_same_from_columns_as_from_pages() {
    let sandbox = Sandbox::new();
    sandbox.ask("generate --entities 1500 -o dump.nt");
    sandbox.ask("convert dump.nt -o wd");
    sandbox.ask("convert dump.nt -o slim --languages nl");
    for (store, column, source) in [
        ("wd", "description@de", "column"),
        ("wd", "description", "column"),
        ("wd", "description@nl", "the entities' pages"),
        ("slim", "description@nl", "column"),
        ("wd", "P6.statement", "column"),
        ("wd", "P17.statement", "the entities' pages"),
    ] {
        let ask =
            |input: &str, more: &str| sandbox.ask(&format!("extract {input} -c id,{column} --where {column}{more}"));
        let (table, plan) = (ask(store, ""), ask(store, " --explain"));
        assert!(table.lines().count() > 5 && table == ask("dump.nt", ""), "{column}");
        assert!(plan.split_once("Columns, ").unwrap().1.contains(&format!(": {source}")), "{plan}");
    }
}

#[test]
fn claims_straight_from_json_are_those_of_its_store() {
    let sandbox = Sandbox::new();
    sandbox.ask("generate --entities 500 -o dump.json");
    assert!(sandbox.read("dump.json").len() > 2 << 20, "a small dump is kept whole");
    sandbox.ask("convert dump.json -o wd");
    for options in ["claims", "claims --ranks all", "claims --where P1082/P585", "claims --class Q5", "statements"] {
        let [stored, straight] =
            ["wd", "dump.json"].map(|input| sandbox.ask(&format!("extract {input} --long {options}")));
        assert!(stored.lines().count() > 10 && stored == straight, "{options}");
    }
}

#[test]
fn a_run_of_entities_that_fills_part_of_a_bitmap_gives_each_row_once() {
    let (sandbox, ids) = (Sandbox::new(), || (1..=66_000).map(|number| format!("Q{number}")));
    let prefix = "@prefix : <http://www.wikidata.org/entity/> .\n@prefix wikibase: <http://wikiba.se/ontology#> .\n";
    sandbox.write(
        "dump.ttl",
        prefix.to_owned() + &String::from_iter(ids().map(|id| format!(":{id} a wikibase:Item .\n"))),
    );
    assert!(sandbox.ask("extract dump.ttl -c id --no-header").lines().eq(ids()));
}
