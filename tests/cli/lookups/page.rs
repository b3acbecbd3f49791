//! The routes that the web page reads.

use std::fmt::Write;

use serde_json::{Value, json};

use super::http::Server;
use super::store_of;
use crate::support::{Sandbox, json_lines};

const FACTS: &str = r#"
wd:P17 rdfs:label "country"@en, "Staat"@de ; wikibase:propertyType wikibase:WikibaseItem .
wd:P345 rdfs:label "IMDb ID"@en ; wikibase:propertyType wikibase:ExternalId ; wdt:P1630 "https://imdb.example/$1" .
wd:P1659 rdfs:label "see also"@en ; wikibase:propertyType wikibase:WikibaseProperty .
wd:P495 wikibase:propertyType wikibase:WikibaseItem ; wdt:P1659 wd:P17 .
wd:Q1 rdfs:label "Springfield"@en ; wdt:P17 wd:Q20 ; wdt:P345 "nm1" ; wdt:P19 wd:Q5, wd:Q6 .
wd:Q2 rdfs:label "Springfield"@en ; wdt:P17 wd:Q99 ; wdt:P495 wd:Q20 .
wd:Q5 rdfs:label "Тромсё"@bg, "Tromsa"@lt .
wd:Q20 rdfs:label "Norway"@en, "Norwegen"@de ; schema:description "a country"@en .
wd:Q99 owl:sameAs wd:Q20 .
"#;

fn served(facts: &str, options: &str) -> (Sandbox, Server) {
    let sandbox = store_of(facts, &[("nn.wikipedia.org", "Bodø", 6)]);
    let page = |page: u32, title: &str, usages: &[&str]| json!({"wiki": "enwiki", "page": page, "title": title, "usages": usages});
    let pages = [
        page(1, "Oslo", &["Q20#L.en", "Q20#C.P17", "Q20#S", "Q1#S"]),
        page(2, "Old map", &["Q99#T"]),
        page(3, "=Map room", &["Q20#S", "Q99#S"]),
    ];
    sandbox.feed("usage set wikis", &json_lines(pages));
    let server = Server::start(&sandbox, format!("--store wd --wikis wikis {options}").trim());
    (sandbox, server)
}

#[test]
fn a_sheet_names_every_id_in_the_readers_language_or_any_other() {
    let (_sandbox, server) = served(FACTS, "");
    let languages = server.get("/v1/languages?lang=de-AT").json();
    assert_eq!(languages, json!({"chain": ["de-at", "de", "mul", "en"], "languages": ["bg", "de", "en", "lt"]}));
    let captions = &server.get("/v1/entities/Q1/sheet?lang=de-at,de,en").json()["captions"];
    assert_eq!(captions["Q20"], json!({"label": "Norwegen"}));
    assert_eq!(captions["Q5"], json!({"label": "Tromsa", "language": "lt"}));
    assert_eq!(captions["Q6"], json!({"label": "Bodø", "language": "nn"}));
    let identifier = json!({"label": "IMDb ID", "datatype": "ExternalId", "formatter": "https://imdb.example/$1"});
    assert_eq!(captions["P345"], identifier);

    let merged = server.get("/v1/entities/Q99/sheet").json();
    assert_eq!((&merged["id"], &merged["merged_ids"]), (&json!("Q20"), &json!(["Q99"])));
    assert_eq!(server.get("/v1/entities/Q404/sheet").json()["entity"], Value::Null);
    let asked = server.get("/v1/captions?ids=Q99,Q404").json();
    assert_eq!(asked["captions"], json!({"Q99": {"label": "Norway", "description": "a country"}}));
}

#[test]
fn links_come_by_property_and_through_merged_ids() {
    let (_sandbox, server) = served(FACTS, "");
    let link = |property: &str, first: &[&str]| json!({"property": property, "entities": first.len(), "first": first});
    let to_item = server.get("/v1/entities/Q20/links").json();
    assert_eq!(to_item["links"], json!([link("P17", &["Q1", "Q2"]), link("P495", &["Q2"])]));
    let to_property = server.get("/v1/entities/P17/links").json();
    assert_eq!((&to_property["links"], &to_property["uses"]), (&json!([link("P1659", &["P495"])]), &json!(2)));
}

#[test]
fn a_page_comes_once_with_all_its_aspects_whichever_id_it_uses() {
    let (_sandbox, server) = served(FACTS, "");
    let first = server.get("/v1/entities/Q99/pages?limit=1").json();
    assert_eq!(first["pages"][0]["aspects"], json!(["C.P17", "L.en", "S"]));
    assert_eq!(first["next"], "enwiki|2");
    let rest = server.get("/v1/entities/Q20/pages?from=enwiki%7C2").json();
    assert_eq!((&rest["pages"][0]["merged_ids"], &rest["next"]), (&json!(["Q99"]), &Value::Null));
    assert_eq!(
        server.get("/v1/entities/Q20/pages?title=MAP&aspect=S&format=csv").body,
        "wiki,page,title,url,aspects,merged_ids\nenwiki,3,'=Map room,https://en.wikipedia.org/wiki/%3DMap_room,S,Q99\n"
    );
    let counts = |query| server.get(&format!("/v1/entities/Q20/aspects{query}")).json()["wikis"][0]["pages"].clone();
    assert_eq!([counts(""), counts("?merged=true")], [2, 3]);
    assert_eq!(server.get("/v1/top?by=property").json()["top"], json!([{"name": "P17", "pages": 1, "wikis": 1}]));
    assert_eq!(server.get("/v1/status").json()["wikis"][0]["usage_rows"], 7);
}

#[test]
fn a_preview_has_the_columns_and_notes_of_the_whole_table() {
    let mut facts = String::new();
    for item in 101..=140 {
        let (unit, node) = (if item < 140 { 11573 } else { 3710 }, format!("wdv:{item:032}"));
        _ = writeln!(
            facts,
            "wd:Q{item} wdt:P625 \"Point({item} 1)\"^^<http://www.opengis.net/ont/geosparql#wktLiteral> ;
                wdt:P2044 \"+5\"^^xsd:decimal ; p:P2044 wds:Q{item}-a .
             wds:Q{item}-a a wikibase:BestRank ; wikibase:rank wikibase:NormalRank ; ps:P2044 \"+5\"^^xsd:decimal ; psv:P2044 {node} .
             {node} wikibase:quantityAmount \"+5\"^^xsd:decimal ; wikibase:quantityUnit wd:Q{unit} ."
        );
    }
    let (sandbox, server) = served(&facts, "");
    let preview = |read| server.get(&format!("/v1/preview?where=P625&columns=P2044,P625,P1028&read={read}")).json();
    let (first, whole) = (preview("first"), preview("some"));
    assert_eq!((&first["total"], &first["is_complete"]), (&Value::Null, &json!(false)));
    assert_eq!((&whole["total"], whole["rows"].as_array().unwrap().len()), (&json!(40), 25));
    let names = Vec::from_iter(whole["columns"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()));
    let table = sandbox.run(&["extract", "wd", "--where", "P625", "--columns", "P2044,P625,P1028"]);
    assert_eq!(names.join(","), "P2044,P2044_unit,P625,P1028");
    assert!(table.stdout.starts_with(&names.join(",")) && table.stderr.contains(whole["notes"][0].as_str().unwrap()));
    assert_eq!(
        (&whole["points"]["shown"][39], &whole["columns"][3]["is_empty"]),
        (&json!(["Q140", 1.0, 140.0]), &json!(true))
    );
    assert_eq!(server.get("/v1/preview?long=statements&read=all").json()["total"], 80);
}

#[test]
fn a_preview_that_reads_in_steps_counts_as_the_command_does() {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o wd", &sandbox.ask("generate --entities 1500 --profile sitelinks"));
    let server = Server::start(&sandbox, "--store wd");
    for (query, options) in
        [("columns=id", "-c id"), ("columns=P31&explode=P31", "-c P31 --explode P31"), ("long=claims", "--long claims")]
    {
        let rows = sandbox.ask(&format!("extract wd --no-header --format jsonl {options}")).lines().count();
        let [some, all] = ["some", "all"].map(|read| server.get(&format!("/v1/preview?{query}&read={read}")).json());
        assert_eq!((&all["total"], &all["rows"], &all["entities"]), (&json!(rows), &some["rows"], &some["entities"]));
        // How far it reads depends on the machine.
        let is_cut = some["read"] == 1000 && some["is_complete"] == false;
        assert!(some == all || is_cut && (some["total"] == rows || some["total"].is_null()), "{some}");
    }
}

#[test]
fn the_fullest_properties_are_the_first_of_all() {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o wd", &sandbox.ask("generate --entities 200"));
    let server = Server::start(&sandbox, "--store wd");
    let counts = |query: String| {
        let described = server.get(&format!("/v1/describe?{query}")).json();
        Vec::from_iter(described["properties"].as_array().unwrap().iter().map(|it| json!([it["id"], it["entities"]])))
    };
    for selection in ["limit=200", "where=P569", "limit=2"] {
        let all = counts(selection.into());
        for most in [0, 1, 5, 20] {
            assert_eq!(counts(format!("{selection}&properties={most}")), all[..most.min(all.len())], "{selection}");
        }
    }
}

#[test]
fn a_mistake_is_told_in_plain_words_with_its_place() {
    let (_sandbox, server) = served(FACTS, "");
    server.get("/v1/preview?columns=id&limit=ten").refuses(400, "limit: give a whole number");
    server.get("/v1/table?columns=id&verbatim=yes").refuses(400, "verbatim: give true or false");
    server.get("/v1/preview?columns=id,lable,P17").refuses(400, r#""place":["id,","lable",",P17"]"#);
    server.get("/v1/preview?columns=id&class=Norway").refuses(400, r#""place":["","Norway",""]"#);
}

#[test]
fn rows_with_the_same_key_are_settled_each_on_its_own() {
    let (_sandbox, server) = served(FACTS, "");
    let (options, file) =
        ("by=town&name=true&columns=P345", "n,town\n1,Springfield\n\n2,Norway\n3,Springfield\n4,Atlantis\n5,\n");
    let review = server.post(&format!("/v1/enrich/review?{options}&choose=2:Q1"), file).json();
    assert_eq!((&review["header"], &review["doubtful"]["lines"]), (&json!(["n", "town"]), &json!([2, 5, 6])));
    assert_eq!((&review["counts"]["chosen"], &review["counts"]["ambiguous"]), (&json!(1), &json!(1)));
    assert_eq!(
        server.post(&format!("/v1/enrich?{options}&choose=2:Q1,5:Q2,6:Q20"), file).body,
        "n,town,wikidata_id,match,P345,candidates\n1,Springfield,Q1,chosen,nm1,Q1|Q2\n\n2,Norway,Q20,exact,,\n\
         3,Springfield,Q2,chosen,,Q1|Q2\n4,Atlantis,Q20,chosen,,\n5,,,none,,\n"
    );
    server.post(&format!("/v1/enrich?{options}&choose=2:Q404"), file).refuses(404, "chosen for line 2");
}

#[test]
fn an_absolute_path_is_told_only_on_this_machine() {
    let (sandbox, server) = served(FACTS, "--allow-host wiki.example");
    assert_eq!(server.get("/v1/info").json()["paths"], json!({"store": "wd", "wikis": "wikis"}));
    let store = sandbox.path("wd").display().to_string();
    let path =
        |options| Server::start(&sandbox, &format!("--store {store}{options}")).get("/v1/info").json()["paths"].clone();
    assert_eq!([&path("")["store"], &path(" --allow-host wiki.example")["store"]], [&json!(store), &Value::Null]);
}
