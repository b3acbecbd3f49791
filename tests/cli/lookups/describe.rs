//! Finding ids: `describe`, and the ids that an error offers for a name.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::store_of;
use crate::support::{Sandbox, repository};

const CITIES: &str = r#"
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
wd:P17 rdfs:label "country"@en, "Staat"@de ; schema:description "sovereign state"@en ;
    wikibase:propertyType wikibase:WikibaseItem .
wd:P495 rdfs:label "country of origin"@en ; wikibase:propertyType wikibase:WikibaseItem .
wd:P1082 rdfs:label "population"@en ; skos:altLabel "inhabitants"@en ; wikibase:propertyType wikibase:Quantity .
wd:P585 rdfs:label "point in time"@en ; wikibase:propertyType wikibase:Time .
wd:P345 rdfs:label "IMDb ID"@en ; wikibase:propertyType wikibase:ExternalId .
wd:Q515 a wikibase:Item ; rdfs:label "city"@en ; schema:description "large\nsettlement"@en .
wd:Q7 a wikibase:Item ; rdfs:label "City"@en ; schema:description "a band"@en ; wdt:P495 wd:Q20 .
wd:Q8 a wikibase:Item ; rdfs:label "population"@en .
wd:Q19 a wikibase:Item ; rdfs:label "Norway"@en ; schema:description "a town in Maine"@en .
wd:Q20 a wikibase:Item ; rdfs:label "Norway"@en, "Norwegen"@de ; skos:altLabel "Kingdom of Norway"@en .
wd:Q1 a wikibase:Item ; wdt:P31 wd:Q515 ; wdt:P17 wd:Q20 ; wdt:P345 "=1+1" ;
    wdt:P1082 "+700"^^xsd:decimal ; p:P1082 wds:Q1-a, wds:Q1-b, wds:Q1-c .
wds:Q1-a a wikibase:BestRank ; wikibase:rank wikibase:PreferredRank ; ps:P1082 "+700"^^xsd:decimal ;
    pq:P585 "2020-01-01T00:00:00Z"^^xsd:dateTime .
wds:Q1-b wikibase:rank wikibase:NormalRank ; ps:P1082 "+600"^^xsd:decimal .
wds:Q1-c wikibase:rank wikibase:DeprecatedRank ; ps:P1082 "+5"^^xsd:decimal ; pq:P17 wd:Q20 .
wd:Q2 a wikibase:Item ; wdt:P31 wd:Q515 ; wdt:P17 wd:Q20 .
wd:Q3 a wikibase:Item ; wdt:P31 wd:Q515 .
"#;

fn cities() -> Sandbox {
    store_of(CITIES, &[("en.wikipedia.org", "Norway", 20), ("en.wikipedia.org", "City (band)", 7)])
}

fn described(sandbox: &Sandbox, options: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["describe", "wd", "--json"], options].concat())).unwrap()
}

#[test]
fn it_lists_the_properties_of_the_selection_fullest_first() {
    let sandbox = cities();
    assert_eq!(
        sandbox.ok(&["describe", "wd", "--class", "Q515"]),
        "property,label,datatype,entities,percent,example,qualifiers\nP31,,,3,100.0,Q515 (city),\n\
         P17,country,WikibaseItem,2,66.7,Q20 (Norway),\nP345,IMDb ID,ExternalId,1,33.3,'=1+1,\n\
         P1082,population,Quantity,1,33.3,700,P585 (point in time)\n"
    );
    let narrowed = described(&sandbox, &["--where", "P1082", "--lang", "de,en"]);
    assert_eq!((&narrowed["entities"], &narrowed["sampled"]), (&json!(1), &json!(1)));
    assert_eq!(narrowed["properties"][0]["example"], json!({"entity": "Q1", "value": "Q20", "label": "Norwegen"}));
    assert_eq!(
        narrowed["properties"][3]["qualifiers"],
        json!([{"id": "P585", "label": "point in time", "share": 0.5}])
    );
    assert_eq!(described(&sandbox, &["--where", "P1082>900"])["properties"], json!([]));
}

#[test]
fn counts_are_exact_where_qualifiers_come_from_a_sample() {
    let (mut random, mut facts, mut counts) = (fastrand::Rng::with_seed(6), String::new(), BTreeMap::new());
    for item in 1..=6000 {
        let is_selected = item % 3 > 0;
        writeln!(facts, "wd:Q{item} a wikibase:Item ; wdt:P31 wd:Q{} .", if is_selected { 1 } else { 2 }).unwrap();
        for (property, one_in) in [(100, 1), (101, 7), (102, 900)] {
            if random.u32(..one_in) == 0 {
                // Only the later half has this qualifier, which a sample of the first entities would miss.
                let qualifier = if item > 3000 || property == 102 { "; pq:P7 \"q\"" } else { "" };
                let statement = format!("wds:Q{item}-{property}");
                writeln!(
                    facts,
                    "wd:Q{item} wdt:P{property} \"v{item}\" ; p:P{property} {statement} . {statement} a wikibase:BestRank ; \
                     wikibase:rank wikibase:NormalRank ; ps:P{property} \"v{item}\" {qualifier} ."
                )
                .unwrap();
                *counts.entry(format!("P{property}")).or_insert(0) += u64::from(is_selected);
            }
        }
    }
    let description = described(&store_of(&facts, &[]), &["--class", "Q1"]);
    assert!((1000..1010).contains(&description["sampled"].as_u64().unwrap()), "{description}");
    assert!(description["notes"].to_string().contains("sample of 100"), "{description}");
    let properties = &description["properties"].as_array().unwrap()[1..];
    assert_eq!(properties.len(), 3);
    for (property, share) in properties.iter().zip([0.5, 0.5, 1.0]) {
        assert_eq!(property["entities"], counts[property["id"].as_str().unwrap()]);
        assert!((property["qualifiers"][0]["share"].as_f64().unwrap() - share).abs() < 0.1, "{property}");
        let item = &property["example"]["entity"].as_str().unwrap()[1..];
        assert!(property["example"]["value"] == format!("v{item}") && item.parse::<u32>().unwrap() % 3 > 0);
    }
}

/// The lines that follow "did you mean" in the error of a command.
fn offered(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let words = shlex::split(command).unwrap();
    let run = sandbox.run(&Vec::from_iter(words.iter().map(String::as_str)));
    assert!(run.code != 0 && run.stdout.is_empty(), "{command}");
    run.stderr
        .lines()
        .skip_while(|line| !line.starts_with("did you mean"))
        .skip(1)
        .map(|line| line[2..].into())
        .collect()
}

#[test]
fn a_name_in_place_of_an_id_gets_the_likely_ids() {
    let sandbox = cities();
    sandbox.write("in.csv", "k\nQ1\n");
    sandbox.write("spec.toml", "[a]\ncolumns = 'id'\nclass = 'city'\n");
    let (city, population) = (["Q515  city: large settlement"], ["P1082  population"]);
    let norway = ["Q20  Norway", "Q19  Norway: a town in Maine"];
    let cases: [(&str, &[&str]); 19] = [
        ("extract wd --columns id --class city", &city),
        ("extract wd --columns id --where 'not class City and P17'", &city),
        ("extract wd --spec spec.toml", &city),
        ("describe wd --class Q5,City", &city),
        ("export wd --class city", &city),
        ("usage derive wikis wd --wiki enwiki --columns population", &population),
        ("extract wd --columns id,Population:one,label", &population),
        ("enrich wd in.csv --by k --columns n=P17.inhabitants", &population),
        ("extract wd --columns country", &["P17   country: sovereign state", "P495  country of origin"]),
        ("extract wd --columns 'country of origin,id'", &["P495  country of origin"]),
        ("extract wd --columns P1082/point_in_time", &["P585  point in time"]),
        ("extract wd --columns id --where P17=norway", &norway),
        ("extract wd --columns id --where 'P17 in (Q1, Norway)'", &norway),
        ("extract wd --columns id --where 'P17=Kingdom of Norway and P31'", &norway[..1]),
        ("extract wd --columns 'P17[value=\"Kingdom of Norway\"]'", &norway[..1]),
        ("extract wd --long claims --property population", &population),
        ("resolve --store wd --property imdb tt1", &["P345  IMDb ID"]),
        ("enrich wd in.csv --by k --property imdb --columns id", &["P345  IMDb ID"]),
        ("extract wd --columns id --class village", &[]),
    ];
    for (command, expected) in cases {
        assert_eq!(offered(&sandbox, command), expected, "{command}");
    }
    let message = sandbox.run(&["extract", "wd", "--columns", "country"]).stderr;
    assert_eq!(message.matches("did you mean").count(), 1, "{message}");
}

#[test]
fn a_store_without_columns_is_described_and_offers_ids_as_with_them() {
    let (sandbox, released) = (Sandbox::new(), repository().join("tests/released/0.1.0"));
    std::fs::create_dir(sandbox.path("wd")).unwrap();
    for file in std::fs::read_dir(released.join("store")).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), sandbox.path("wd").join(file.file_name())).unwrap();
    }
    sandbox.ok(&["index", "wd"]);
    let old = released.join("store").to_str().unwrap().to_owned();
    let description = sandbox.ok(&["describe", "wd"]);
    assert!(description.lines().count() > 3 && sandbox.ok(&["describe", &old]) == description, "{description}");
    let label = sandbox.ok(&["extract", "wd", "--columns", "label", "--where", "P31", "--limit", "1", "--no-header"]);
    let [indexed, scanned] =
        ["wd", &old].map(|store| offered(&sandbox, &format!("describe '{store}' --class {label}")));
    assert!(!indexed.is_empty() && indexed == scanned, "{indexed:?} {scanned:?}");
}

#[cfg(feature = "serve")]
#[test]
fn the_server_describes_and_offers_ids_as_the_command_does() {
    let sandbox = cities();
    let server = super::http::Server::start(&sandbox, "--store wd");
    assert_eq!(server.get("/v1/describe?class=Q515").json(), described(&sandbox, &["--class", "Q515"]));
    assert_eq!(server.get("/v1/describe?ids=Q2,Q3").json()["entities"], 2);
    server.get("/v1/describe?class=city").refuses(400, "Q515  city");
    server.get("/v1/table?columns=id&where=P17%3DNorway").refuses(422, "Q20  Norway");
    server.get("/v1/resolve?property=imdb&key=tt1").refuses(400, "P345  IMDb ID");
    server.send("POST /v1/enrich?by=k&columns=population", &[], "k\nQ1\n").refuses(400, "P1082  population");
}
