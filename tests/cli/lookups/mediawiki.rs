use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::http::Server;
use crate::support::Sandbox;

fn server(sandbox: &Sandbox) -> Server {
    let server = Server::start(sandbox, "--wikis wikis --token secret");
    let updates = r#"{"wiki":"nlwiki","page":51,"title":"Zilverbeek","usages":["Q7#L.nl","Q7#C.P9001","Q10#S"]}
        {"wiki":"nlwiki","page":52,"title":"Category:Beken","usages":["Q7#S","Q9#T"]}
        {"wiki":"dewiki","page":1,"usages":["Q7#X"]}"#;
    server.post("/v1/usage", updates).json();
    server
}

#[test]
fn the_three_modules_answer_in_mediawikis_shape() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox);
    let query = |params: &str| server.get(&format!("/nlwiki/w/api.php?action=query&format=json&{params}")).json();
    let expected = json!({
        "batchcomplete": "",
        "continue": {"wbleucontinue": "52|Q7|S", "continue": "-||"},
        "query": {"entityusage": [
            {"ns": 0, "title": "Zilverbeek", "pageid": 51, "wblistentityusage": {"Q7": {"aspects": ["C.P9001", "L.nl"]}}},
        ]},
    });
    assert_eq!(query("list=wblistentityusage&wbleuentities=Q7&wbleulimit=2"), expected);
    assert_eq!(query("list=wblistentityusage&wbleuentities=Q7&wbleuaspect=L")["query"]["entityusage"], json!([]));

    let page = json!({"pageid": 52, "ns": 14, "title": "Category:Beken", "wbentityusage": {"Q9": {"aspects": ["T"]}}});
    assert_eq!(query("prop=wbentityusage&pageids=52&wbeuentities=Q9")["query"]["pages"]["52"], page);
    let by_title = query("prop=wbentityusage&titles=category:beken|Nope&wbeuaspect=T&formatversion=2");
    assert_eq!(by_title["query"]["pages"], json!([{"ns": 0, "title": "Nope", "missing": true}, page]));

    let subscribers = server.post("/w/api.php", "action=query&list=wbsubscribers&wblsentities=q7|Q8").json();
    assert_eq!(
        subscribers["query"],
        json!({"wbsubscribers": {"Q7": {"subscribers": [{"site": "dewiki"}, {"site": "nlwiki"}]}}})
    );
    for (params, code) in [
        ("list=wbsubscribers&wblsentities=x", "param-invalid"),
        ("list=wblistentityusage", "missingparam"),
        ("list=wblistentityusage&wbleuentities=Q7&wbleucontinue=52|Q7", "badcontinue"),
    ] {
        assert_eq!(query(params)["error"]["code"], code);
    }
}

#[test]
fn continuing_gives_every_row_of_every_module() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox);
    let params = "action=query&formatversion=2&generator=wblistentityusage&gwbleuentities=Q7&gwbleulimit=2\
        &prop=wbentityusage&wbeulimit=2&list=wbsubscribers&wblsentities=Q7&wblslimit=1";
    let (mut next, mut rows, mut sites) = (Some(json!({})), BTreeSet::new(), Vec::new());
    let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
    while let Some(resumed) = next {
        let resumed: String =
            members(&resumed).iter().map(|(name, value)| format!("&{name}={}", value.as_str().unwrap())).collect();
        let answer = server.post("/nlwiki/w/api.php", &format!("{params}{resumed}")).json();
        sites.extend(answer["query"]["wbsubscribers"]["Q7"]["subscribers"].as_array().cloned().unwrap_or_default());
        for page in answer["query"]["pages"].as_array().unwrap() {
            for (entity, usage) in members(&page["wbentityusage"]) {
                let aspects = usage["aspects"].as_array().unwrap();
                aspects.iter().for_each(|aspect| assert!(rows.insert(format!("{} {entity} {aspect}", page["pageid"]))));
            }
        }
        next = answer.get("continue").cloned();
    }
    assert_eq!((rows.len(), sites.len()), (5, 2));
}

#[test]
fn redirects_are_followed_when_asked() {
    let sandbox = Sandbox::new();
    super::import_pages(&sandbox);
    let server = Server::start(&sandbox, "--wikis wikis --token secret");
    server.post("/v1/usage", r#"{"wiki":"enwiki","page":1,"usages":["Q1#S"]}"#).json();
    let query =
        |params: &str| server.get(&format!("/w/api.php?action=query&prop=wbentityusage&indexpageids&{params}")).json();
    assert_eq!(query("titles=Acca_Dacca")["query"]["pageids"], json!(["3"]));

    let expected = json!({"batchcomplete": "", "query": {
        "normalized": [{"from": "Acca_Dacca", "to": "Acca Dacca"}],
        "redirects": [
            {"from": "Acca Dacca", "to": "ACDC"},
            {"from": "ACDC", "to": "AC/DC"},
            {"from": "Angus Young", "to": "AC/DC", "tofragment": "Members"},
            {"from": "Elsewhere", "to": "de:AC/DC", "tointerwiki": "de"},
        ],
        "interwiki": [{"title": "de:AC/DC", "iw": "de"}],
        "pageids": ["1"],
        "pages": {"1": {"pageid": 1, "ns": 0, "title": "AC/DC", "wbentityusage": {"Q1": {"aspects": ["S"]}}}},
    }});
    assert_eq!(query("titles=Acca_Dacca|ACDC|Angus+Young|Elsewhere&redirects"), expected);
    assert_eq!(query("pageids=2&redirects=false")["query"]["pageids"], json!(["1"]));
    assert_eq!(query("titles=Ping&redirects=")["query"]["pageids"], json!(["4"]));
    assert_eq!(query("titles=a%5Bb")["query"]["pages"]["-1"]["invalid"], "");
}

#[test]
fn other_parameters_are_honoured_or_named_in_a_warning() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox);
    let get = |params: &str| server.get(&format!("/nlwiki/w/api.php?action=query&{params}"));
    let query = |params: &str| get(params).json();
    let list = "list=wblistentityusage&wbleuentities=Q7&rawcontinue&maxlag=5&assert=anon";
    let first = query(&format!("{list}&wbleulimit=2"));
    assert_eq!(first["query-continue"], json!({"wblistentityusage": {"wbleucontinue": "52|Q7|S"}}));
    assert_eq!(Vec::from_iter(first.as_object().unwrap().keys()), ["query", "query-continue"]);
    let last = query(&format!("{list}&wbleucontinue=52|Q7|S"));
    assert_eq!(Vec::from_iter(last.as_object().unwrap().keys()), ["query"]);

    assert_eq!(
        query("wbeulimit=1&export")["warnings"],
        json!({"main": {"*": "Unrecognized parameters: wbeulimit, export."}})
    );
    assert_eq!(query("x=1&formatversion=2")["warnings"], json!({"main": {"warnings": "Unrecognized parameter: x."}}));
    for (params, module, text) in [
        ("meta=siteinfo&siprop=general|statistics", "siteinfo", "\"siprop\": statistics"),
        ("list=wbsubscribers&wblsentities=Q7&wblslimit=9999", "wbsubscribers", "between 1 and 5,000"),
        ("pageids=51&redirects", "query", "redirect table"),
        ("titles=Nope", "query", "page table"),
    ] {
        assert!(query(params)["warnings"][module]["*"].as_str().unwrap().contains(text), "{params}");
    }
    assert_eq!(query("assert=user")["error"]["code"], "assertuserfailed");
    for (params, id) in [("", r"\u00e9"), ("utf8", "é"), ("formatversion=2", "é"), ("formatversion=2&ascii", r"\u00e9")]
    {
        assert!(
            get(&format!("requestid=%C3%A9&{params}")).body.contains(&format!(r#""requestid":"{id}""#)),
            "{params}"
        );
    }
}
