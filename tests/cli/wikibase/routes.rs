//! Wikidata's own routes on `serve`.

use serde_json::{Value, json};

use super::{snak, statement, time};
use crate::lookups::http::{Reply, Server};
use crate::support::{Sandbox, json_lines, parse_lines};

const REST: &str = "/w/rest.php/wikibase/v1";
const BORN: &str = "Q1$00000000-0000-0000-0000-000000000001";
const MARKUP: &str = "</script>\u{2028}é\"";

fn terms(terms: &[(&str, &str)]) -> Value {
    terms.iter().map(|&(language, text)| (language, json!({"language": language, "value": text}))).collect()
}

/// Q1 has a bit of everything, and Q9 was merged into it.
fn server(sandbox: &Sandbox, options: &str) -> Server {
    let item = snak("P31", "wikibase-item", "wikibase-entityid", json!({"id": "Q9"}));
    let mut born = statement("Q1", 1, time("P569", "+1473-02-19", 11, "Q1985786", 0));
    born["qualifiers"] = json!({"P31": [item, {"snaktype": "somevalue", "property": "P31"}]});
    born["references"] = json!([{"hash": "ab".repeat(20), "snaks": {"P31": [item]}}]);
    let mut wrong = statement("Q1", 2, time("P569", "+1474-00-00", 9, "Q1985786", 0));
    wrong["rank"] = "deprecated".into();
    let entities = [
        json!({
            "id": "Q1", "pageid": 77, "lastrevid": 5, "modified": "2025-01-02T03:04:05Z",
            "labels": terms(&[("en", "Copernicus"), ("de", "Kopernikus")]), "descriptions": terms(&[("en", MARKUP)]),
            "aliases": {"de": [{"language": "de", "value": "Koppernigk"}]},
            "claims": {"P569": [born, wrong], "P31": [statement("Q1", 3, item.clone())]},
            "sitelinks": {"enwiki": {"title": "AC/DC", "badges": ["Q7"]}, "dewiki": {"title": "Nikolaus Kopernikus"}},
        }),
        json!({"id": "Q2", "lastrevid": 6, "labels": terms(&[("mul", "Copernicia"), ("en", "Wax palm")]), "claims": {}, "sitelinks": {}}),
        json!({"id": "P31", "lastrevid": 7, "datatype": "wikibase-item", "labels": terms(&[("en", "copy of")]), "claims": {}}),
        json!({"entity": "Q9", "redirect": "Q1"}),
    ];
    sandbox.write("dump.json", json_lines(entities));
    sandbox.ask("convert dump.json -o store");
    Server::start(sandbox, &format!("--store store{options}"))
}

fn keys(object: &Value) -> String {
    Vec::from_iter(object.as_object().unwrap().keys().map(String::as_str)).join(" ")
}

#[track_caller]
fn leads_to(reply: Reply, status: u16, location: &str) {
    assert!(reply.status == status && reply.head.contains(&format!("location: {location}\r")), "{}", reply.head);
}

#[test]
fn entities_come_by_id_and_by_title() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox, "");
    let call = |params: &str| server.get(&format!("/w/api.php?action=wbgetentities&format=json&{params}")).json();
    let whole = parse_lines(&sandbox.ask("get store Q1 --format wikibase")).remove(0);
    let all = "props=info|sitelinks/urls|aliases|labels|descriptions|claims";
    assert_eq!(call(&format!("ids=q1|Q1&{all}")), json!({"entities": {"Q1": whole}, "success": 1}));
    assert_eq!(keys(&call("ids=Q1")["entities"]["Q1"]["sitelinks"]["enwiki"]), "badges site title");
    assert_eq!(server.post("/w/api.php", "action=wbgetentities&ids=%1FQ1%1FP31").json()["entities"]["P31"]["ns"], 120);

    let merged = json!({"id": "Q1", "type": "item", "redirects": {"from": "Q9", "to": "Q1"}});
    assert_eq!(call("ids=Q9|Q6&props=")["entities"], json!({"Q9": merged, "Q6": {"id": "Q6", "missing": ""}}));
    assert_eq!(call("ids=Q9&redirects=no")["entities"], json!({"Q9": {"id": "Q9", "missing": ""}}));

    let by_title = call("sites=dewiki&titles=Nikolaus_Kopernikus|nope|Nix&props=sitelinks&sitefilter=enwiki");
    assert_eq!(
        (keys(&by_title["entities"]), keys(&by_title["entities"]["Q1"]["sitelinks"])),
        ("-1 -2 Q1".into(), "enwiki".into())
    );
    assert_eq!(by_title["entities"]["-1"], json!({"site": "dewiki", "title": "nope", "missing": ""}));
    assert_eq!(keys(&call("sites=enwiki&titles=aC/DC")["entities"]), "-1");
    let normalised = call("sites=enwiki&titles=aC/DC&normalize=1");
    assert_eq!(
        (keys(&normalised["entities"]), &normalised["normalized"]),
        ("Q1".into(), &json!({"n": {"from": "aC/DC", "to": "AC/DC"}}))
    );
}

#[test]
fn languages_fall_back_only_when_asked() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox, "");
    let call = |params: &str| {
        server.get(&format!("/w/api.php?action=wbgetentities&ids=Q1|Q2&{params}")).json()["entities"].take()
    };
    assert_eq!(call("languages=de-at|en&props=labels")["Q1"]["labels"], terms(&[("en", "Copernicus")]));
    let found = call("languages=de-at|en&languagefallback&props=labels|descriptions|aliases");
    assert_eq!(
        found["Q1"]["labels"]["de-at"],
        json!({"language": "de", "value": "Kopernikus", "for-language": "de-at"})
    );
    assert_eq!(found["Q1"]["labels"]["en"], json!({"language": "en", "value": "Copernicus"}));
    assert_eq!((&found["Q1"]["descriptions"]["de-at"]["value"], &found["Q1"]["aliases"]), (&json!(MARKUP), &json!({})));
    assert_eq!(
        (&found["Q2"]["labels"]["de-at"]["language"], &found["Q2"]["labels"]["en"]["language"]),
        (&json!("mul"), &json!("en"))
    );
}

#[test]
fn claims_are_filtered_and_errors_have_wikibases_codes() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox, "");
    let call = |params: &str| server.get(&format!("/w/api.php?action={params}"));
    let claims = |params: &str| call(&format!("wbgetclaims&{params}")).json()["claims"].take();
    let all = claims("entity=Q1");
    assert_eq!(all, call("wbgetentities&ids=Q1").json()["entities"]["Q1"]["claims"]);
    assert_eq!(claims("entity=Q1&property=P31"), json!({"P31": all["P31"]}));
    assert_eq!(claims("entity=Q1&rank=deprecated"), json!({"P569": [all["P569"][1]]}));
    assert_eq!(claims(&format!("claim={}", BORN.to_lowercase())), json!({"P569": [all["P569"][0]]}));
    assert_eq!(
        keys(&claims(&format!("claim={BORN}&props="))["P569"][0]),
        "id mainsnak qualifiers qualifiers-order rank type"
    );
    for (params, code) in [
        ("wbgetentities&ids=Q1|bogus", "no-such-entity"),
        ("wbgetentities&sites=enwiki", "param-missing"),
        ("wbgetentities&sites=enwiki|dewiki&titles=A|B|C", "params-illegal"),
        ("wbgetentities&sites=enwiki&titles=A|B&normalize", "params-illegal"),
        ("wbgetentities&sites=nowhere&titles=A", "badvalue"),
        ("wbgetentities&ids=Q1&redirects=maybe", "badvalue"),
        (&format!("wbgetentities&ids=Q1{}", "|Q1".repeat(500)), "toomanyvalues"),
        ("wbgetclaims", "param-missing"),
        ("wbgetclaims&entity=x", "param-invalid"),
        ("wbgetclaims&entity=Q1&property=Q1", "param-invalid"),
        (&format!("wbgetclaims&entity=Q2&claim={BORN}"), "param-illegal"),
        ("wbgetclaims&claim=Q1", "invalid-guid"),
        ("wbgetclaims&entity=Q6", "no-such-entity"),
        ("wbgetclaims&entity=Q9", "unresolved-redirect"),
        ("wbeditentity&id=Q1&data=%7B%7D", "permissiondenied"),
        ("edit", "permissiondenied"),
        ("parse", "badvalue"),
    ] {
        let reply = call(params);
        assert_eq!(reply.json()["error"]["code"], code, "{params}");
        assert!(reply.head.contains(&format!("mediawiki-api-error: {code}")));
    }
    assert_eq!(call("wbgetentities&ids=bogus").json()["error"]["id"], "bogus");
    assert!(call("wbgetentities&ids=Q1&props=colour").json()["warnings"]["wbgetentities"]["*"].is_string());
}

#[test]
fn a_callback_gets_text_as_text_and_no_other_origin_gets_it() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox, "");
    let path = "/w/api.php?action=wbgetentities&ids=Q1&formatversion=2&origin=*&callback=";
    let script = server.get(&format!("{path}a.b%5B0%5D"));
    let argument = script.body.strip_prefix("/**/a.b[0](").and_then(|rest| rest.strip_suffix(')')).unwrap();
    assert!(argument.is_ascii() && !argument.contains('<') && script.head.contains("text/javascript"));
    assert_eq!(
        serde_json::from_str::<Value>(argument).unwrap()["entities"]["Q1"]["descriptions"]["en"]["value"],
        MARKUP
    );
    assert!(
        script.head.contains("cross-origin-resource-policy: same-origin") && !script.head.contains("access-control")
    );
    assert_eq!(server.get(&format!("{path}f(1);g")).json()["error"]["code"], "badvalue");
    server.send(&format!("GET {path}f"), &["Sec-Fetch-Site: cross-site"], "").refuses(403, "other origins");
}

#[test]
fn pages_have_their_items_and_their_info() {
    let sandbox = Sandbox::new();
    let query = |server: &Server, at: &str, params: &str| {
        server.get(&format!("{at}/w/api.php?action=query&formatversion=2&{params}")).json()["query"].take()
    };
    let alone = server(&sandbox, "");
    let found = query(&alone, "/dewiki", "prop=pageprops&ppprop=wikibase_item&titles=nikolaus_Kopernikus|Nope");
    let linked = json!({"ns": 0, "title": "Nikolaus Kopernikus", "pageprops": {"wikibase_item": "Q1"}});
    assert_eq!(found["pages"], json!([{"ns": 0, "title": "Nope", "missing": true}, linked]));
    assert_eq!(found["normalized"], json!([{"from": "nikolaus_Kopernikus", "to": "Nikolaus Kopernikus"}]));
    alone.get("/frwiki/w/api.php?action=query").refuses(404, "frwiki");

    let found = query(&alone, "", "prop=info|pageprops&ppprop=wb-claims&inprop=url&titles=Q9|Property:P6&redirects");
    let url = "https://www.wikidata.org/wiki/Q1";
    let page = json!({
        "pageid": 77, "ns": 0, "title": "Q1", "contentmodel": "wikibase-item", "lastrevid": 5, "fullurl": url,
        "canonicalurl": url, "pageprops": {"wb-claims": "3"},
    });
    assert_eq!(found["pages"], json!([{"ns": 120, "title": "Property:P6", "missing": true}, page]));
    assert_eq!(found["redirects"], json!([{"from": "Q9", "to": "Q1"}]));
    assert_eq!(query(&alone, "", "prop=info&titles=Q9")["pages"][0]["redirect"], true);

    sandbox.import_table("wikis", "enwiki", "page", "(1,0,'AC/DC',0),(2,0,'ACDC',1),(3,0,'Palm',0)");
    sandbox.import_table("wikis", "enwiki", "redirect", "(2,0,'AC/DC','','')");
    sandbox.import_table("wikis", "enwiki", "page_props", "(3,'wikibase_item','Q2')");
    let both = Server::start(&sandbox, "--store store --wikis wikis");
    let pages = query(&both, "/enwiki", "prop=pageprops&titles=ACDC|Palm&redirects")["pages"].take();
    let page = |id, title, item| json!({"pageid": id, "ns": 0, "title": title, "pageprops": {"wikibase_item": item}});
    assert_eq!(pages, json!([page(1, "AC/DC", "Q1"), page(3, "Palm", "Q2")]));
    assert_eq!(query(&both, "/enwiki", "prop=info&pageids=2")["pages"][0]["redirect"], true);
}

#[test]
fn a_page_without_an_id_has_a_number_for_a_key_that_no_page_can_have() {
    let sandbox = Sandbox::new();
    let sitelinks = json!({"dewiki": {"site": "dewiki", "title": "Palme"}});
    let item = json!({"type": "item", "id": "Q7", "lastrevid": 1, "sitelinks": sitelinks});
    let property = json!({"type": "property", "id": "P7", "lastrevid": 2, "datatype": "string"});
    sandbox.write("dump.json", format!("{item}\n{property}\n"));
    sandbox.ask("convert dump.json -o store");
    let server = Server::start(&sandbox, "--store store");
    let query = |at: &str, titles: &str| {
        server.get(&format!("{at}/w/api.php?action=query&prop=pageprops&indexpageids&titles={titles}")).json()["query"]
            .take()
    };
    let found = query("/dewiki", "Palme|Nope");
    let linked = json!({"ns": 0, "title": "Palme", "pageprops": {"wikibase_item": "Q7"}});
    assert_eq!(found["pages"], json!({"-1": {"ns": 0, "title": "Nope", "missing": ""}, "10000000007": linked}));
    assert_eq!(found["pageids"], json!(["-1", "10000000007"]));
    let pages = query("", "Q7|Property:P7")["pages"].take();
    assert_eq!([&pages["20000000007"]["title"], &pages["30000000007"]["title"]], ["Q7", "Property:P7"]);
}

#[test]
fn entity_data_negotiates_and_follows_merges() {
    let sandbox = Sandbox::new();
    let (server, page) = (server(&sandbox, ""), "/wiki/Special:EntityData");
    let expected = json!({"entities": {"Q1": parse_lines(&sandbox.ask("get store Q1 --format wikibase"))[0]}});
    for path in ["/Q1.json", "/Q9.json", "/Q1.json?revision=5", "?id=Q1&format=json"] {
        assert_eq!(server.get(&format!("{page}{path}")).json(), expected, "{path}");
    }
    assert_eq!(server.get("/w/index.php?title=Special:EntityData/Q1.json").json(), expected);
    leads_to(server.get("/entity/Q1"), 303, &format!("{page}/Q1"));
    leads_to(server.get(&format!("{page}/Q1")), 303, &format!("{page}/Q1.json"));
    leads_to(server.get(&format!("{page}/q1.json")), 301, &format!("{page}/Q1.json"));
    let accepting = |types| server.send(&format!("GET {page}/Q1"), &[types], "");
    leads_to(accepting("Accept: application/json;q=0.5, text/turtle"), 303, &format!("{page}/Q1.ttl"));
    accepting("Accept: image/png").refuses(406, "Turtle");
    for (name, status, text) in [
        ("x.json", 400, "Invalid ID"),
        ("Q6.json", 404, "Q6"),
        ("Q1.json?revision=4", 404, "revision"),
        ("Q1.php", 415, "ttl"),
    ] {
        server.get(&format!("{page}/{name}")).refuses(status, text);
    }

    let rdf = |name: &str| server.get(&format!("{page}/{name}")).body;
    let has =
        |name| ["\"copy of\"", "#timePrecision>", "/qualifier/P31>", "/direct/P569>"].map(|it| rdf(name).contains(it));
    let flavours = ["Q1.nt", "Q1.nt?flavor=dump", "Q1.nt?flavor=long", "Q1.nt?flavor=simple"].map(has);
    assert_eq!(flavours, [0, 1, 2, 3].map(|left_out| [0, 1, 2, 3].map(|part| part >= left_out)));
    assert!(rdf("Q9.nt").contains("Q9> <http://www.w3.org/2002/07/owl#sameAs>") && !rdf("Q1.nt").contains("wikimill"));
    sandbox.write("Q1.ttl", rdf("Q1.ttl"));
    sandbox.ask("convert Q1.ttl -o again");
    assert_eq!(
        parse_lines(&sandbox.ask("get again Q1 --format wikibase"))[0]["claims"],
        expected["entities"]["Q1"]["claims"]
    );
}

#[test]
fn the_rest_routes_have_their_own_shapes() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox, "");
    let get = |path: &str| server.get(&format!("{REST}{path}"));
    let item = |path: &str| get(&format!("/entities/items/Q1{path}")).json();
    let part =
        json!({"property": {"id": "P31", "data_type": "wikibase-item"}, "value": {"type": "value", "content": "Q9"}});
    let calendar = "http://www.wikidata.org/entity/Q1985786";
    let born = json!({
        "id": BORN, "rank": "normal", "property": {"id": "P569", "data_type": "time"},
        "value": {"type": "value", "content": {"time": "+1473-02-19T00:00:00Z", "precision": 11, "calendarmodel": calendar}},
        "qualifiers": [part, {"property": part["property"], "value": {"type": "somevalue"}}],
        "references": [{"hash": "ab".repeat(20), "parts": [part]}],
    });
    let whole = item("");
    assert_eq!(keys(&whole), "aliases descriptions id labels sitelinks statements type");
    assert_eq!((&whole["statements"]["P569"][0], &whole["statements"]["P31"][0]["qualifiers"]), (&born, &json!([])));
    assert_eq!(
        [item(&format!("/statements/{BORN}")), get(&format!("/statements/{BORN}")).json()],
        [born.clone(), born]
    );
    assert_eq!(item("?_fields=aliases"), json!({"id": "Q1", "aliases": {"de": ["Koppernigk"]}}));
    assert_eq!((item("/labels"), keys(&item("/statements?property=P31"))), (whole["labels"].clone(), "P31".into()));
    assert_eq!([item("/labels/de"), item("/aliases/de")], [json!("Kopernikus"), json!(["Koppernigk"])]);
    assert_eq!(
        item("/sitelinks/enwiki"),
        json!({"title": "AC/DC", "badges": ["Q7"], "url": "https://en.wikipedia.org/wiki/AC/DC"})
    );
    assert_eq!(
        get("/entities/properties/P31?_fields=data_type").json(),
        json!({"id": "P31", "data_type": "wikibase-item"})
    );
    assert_eq!(get("/property-data-types").json()["url"], "string");
    leads_to(
        get("/entities/items/Q1/labels_with_language_fallback/de-at"),
        307,
        &format!("{REST}/entities/items/Q1/labels/de"),
    );
    leads_to(
        get("/entities/items/Q9/statements?property=P31"),
        308,
        &format!("{REST}/entities/items/Q1/statements?property=P31"),
    );
    for (path, status, text) in [
        ("items/Q6", 404, r#""resource_type":"item""#),
        ("items/Q1/labels/fr", 404, r#""resource_type":"label""#),
        ("items/Q1/sitelinks/frwiki", 404, r#""resource_type":"sitelink""#),
        ("items/Q1/statements/Q1$x", 404, r#""resource_type":"statement""#),
        ("items/Q1/statements/Q2$x", 400, "item-statement-id-mismatch"),
        ("properties/Q1", 400, r#""parameter":"property_id""#),
        ("items/Q1/labels/x!", 400, "invalid-path-parameter"),
        ("items/Q1?_fields=colour", 400, "invalid-query-parameter"),
    ] {
        get(&format!("/entities/{path}")).refuses(status, text);
    }
    server.send(&format!("PUT {REST}/entities/items/Q1/labels/en"), &[], "").refuses(403, "permission-denied");

    let head = get("/entities/items/Q1/labels").head;
    assert!(head.contains("etag: \"5\"") && head.contains("last-modified: Thu, 02 Jan 2025 03:04:05 GMT"), "{head}");
    for (condition, status) in [
        ("If-None-Match: W/\"4\", \"5\"", 304),
        ("If-None-Match: \"4\"", 200),
        ("If-Modified-Since: Thu, 02 Jan 2025 03:04:05 GMT", 304),
        ("If-Modified-Since: Thu, 02 Jan 2025 03:04:04 GMT", 200),
        ("If-Match: \"4\"", 412),
    ] {
        assert_eq!(
            server.send(&format!("GET {REST}/entities/items/Q1"), &[condition], "").status,
            status,
            "{condition}"
        );
    }
}

#[test]
fn a_search_has_wikibases_hits_and_pages() {
    let sandbox = Sandbox::new();
    let server = server(&sandbox, "");
    let call = |params: &str| server.get(&format!("/w/api.php?action=wbsearchentities&{params}")).json();
    let ids =
        |hits: &Value| Vec::from_iter(hits.as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap())).join(" ");
    let shown = |text, language| json!({"value": text, "language": language});
    let matched = json!({"type": "alias", "language": "de", "text": "Koppernigk"});
    let hit = json!({
        "id": "Q1", "title": "Q1", "pageid": 77, "concepturi": "http://www.wikidata.org/entity/Q1", "repository": "wikidata",
        "url": "//www.wikidata.org/wiki/Q1", "label": "Kopernikus", "description": MARKUP, "aliases": ["Koppernigk"],
        "display": {"label": shown("Kopernikus", "de"), "description": shown(MARKUP, "en")}, "match": matched,
    });
    let expected = json!({"searchinfo": {"search": "koppernigk"}, "search": [hit], "success": 1});
    assert_eq!(call("search=koppernigk&language=de&uselang=de"), expected);
    assert_eq!(call("search=koppernigk&language=de")["search"][0]["label"], "Copernicus");
    assert_eq!(ids(&call("search=koppernigk&language=en&strictlanguage=1")["search"]), "");
    assert_eq!(call("search=q2&language=en")["search"][0]["match"]["type"], "entityId");
    let property = &call("search=cop&language=en&type=property")["search"][0];
    assert_eq!((&property["title"], &property["datatype"]), (&json!("Property:P31"), &json!("wikibase-item")));

    let [first, second] = ["", "&continue=1"].map(|rest| call(&format!("search=cop&language=en&limit=1{rest}")));
    assert_eq!((ids(&first["search"]), &first["search-continue"]), ("Q1".into(), &json!(1)));
    assert_eq!((ids(&second["search"]), second.get("search-continue")), ("Q2".into(), None));
    for (params, code) in [
        ("search=a", "missingparam"),
        ("search=a&language=e!", "badvalue"),
        ("search=a&language=en&type=x", "badvalue"),
    ] {
        assert_eq!(call(params)["error"]["code"], code);
    }

    let found = server.get(&format!("{REST}/search/items?q=Koppernigk&language=de")).json();
    let hit = json!({"id": "Q1", "display-label": shown("Kopernikus", "de"), "description": shown(MARKUP, "en"), "match": matched});
    assert_eq!(found, json!({"results": [hit]}));
    assert_eq!(ids(&server.get(&format!("{REST}/suggest/items?q=cop&language=en&offset=1")).json()["results"]), "Q2");
    server.get(&format!("{REST}/search/items?q=a&language=en&limit=0")).refuses(400, "invalid-query-parameter");
}

#[test]
fn a_batch_from_the_columns_equals_each_entity_from_its_page() {
    let sandbox = Sandbox::new();
    sandbox.ask("generate --entities 400 -o dump.nt");
    sandbox.ask("convert dump.nt -o store");
    sandbox.write("new.json", json!({"id": "Q999999", "lastrevid": 1, "labels": terms(&[("de", "neu")])}).to_string());
    sandbox.ask("update store new.json");
    let listed = sandbox.ask("extract store --columns id --no-header");
    let ids = Vec::from_iter(listed.lines().rev().step_by(3).filter(|id| *id != "Q999999").chain(["Q999999"]));
    let each = sandbox.feed("get store --format wikibase --lang en,de --parts labels,descriptions", &ids.join("\n"));
    let call = format!("action=wbgetentities&props=info|labels|descriptions&languages=en|de|mul&ids={}", ids.join("|"));
    let batch = Server::start(&sandbox, "--store store").post("/w/api.php", &call).json();
    assert!(ids.len() > 100 && each.contains("neu"));
    assert_eq!(batch["entities"], Value::from_iter(ids.into_iter().zip(parse_lines(&each))));
}
