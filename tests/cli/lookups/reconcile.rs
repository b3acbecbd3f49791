//! The Reconciliation API, and the origins that may use it.

use serde_json::{Value, json};

use super::http::{Reply, Server};
use super::names::with_names;

const OPENREFINE: &str = "http://127.0.0.1:3333";

fn post(server: &Server, name: &str, value: Value) -> Reply {
    let form = form_urlencoded::Serializer::new(String::new()).append_pair(name, &value.to_string()).finish();
    server.send("POST /reconcile/de", &[], &form)
}

#[test]
fn queries_get_scored_candidates_of_their_type() {
    let sandbox = with_names();
    let server = Server::start(&sandbox, "--store wd");
    let queries = json!({
        "plain": {"query": "Douglas Adams", "limit": 1},
        "born": {"query": "Adams, Douglas", "type": "Q5", "type_strict": "should", "properties": [{"pid": "P569@year", "v": 1876}]},
        "linked": {"query": "Douglas Adams", "properties": [{"pid": "P27", "v": [{"id": "Q145", "name": "UK"}]}]},
        "identified": {"properties": [{"pid": "P345", "v": "nm2"}]},
        "subclass": {"query": "München", "type": ["Q5", "Q515"]},
        "both types": {"query": "München", "type": ["Q5", "Q515"], "type_strict": "all"},
        "any type": {"query": "https://it.wikipedia.org/wiki/Monaco_di_Baviera", "type": "Q35120"},
        "merged": {"query": "Q901"},
        "longer": {"query": "Munich, Bavaria"},
        "classless": {"query": "Nowhere", "type": "Q515"},
        "typo": {"query": "University of Gambai", "limit": "3", "properties": null},
        "other word": {"query": "University of Zambia"},
        "absent": {"query": "Atlantis"},
    });
    let reply = post(&server, "queries", queries).json();
    let outcome = |key: &str| {
        let candidate =
            |it: &Value| format!("{}{}", it["id"].as_str().unwrap(), if it["match"] == true { "!" } else { "" });
        Vec::from_iter(reply[key]["result"].as_array().unwrap().iter().map(candidate)).join(" ")
    };
    let expected = [
        ("plain", "Q42"),
        ("born", "Q43! Q42"),
        ("linked", "Q42! Q43"),
        ("identified", "Q43!"),
        ("subclass", "Q1726!"),
        ("both types", ""),
        ("any type", "Q1726!"),
        ("merged", "Q42!"),
        ("longer", "Q1726"),
        ("classless", "Q46"),
        ("typo", "Q56!"),
        ("other word", "Q56"),
        ("absent", ""),
    ];
    expected.into_iter().for_each(|(key, candidates)| assert_eq!(outcome(key), candidates, "{key}"));
    assert_eq!(
        reply["linked"]["result"][0],
        json!({
            "id": "Q42", "name": "Douglas Adams", "description": "Schriftsteller", "score": 100.0, "match": true,
            "type": [{"id": "Q5", "name": "Mensch"}], "features": [{"id": "name", "value": 100.0}, {"id": "P27", "value": 100.0}],
        })
    );
    post(&server, "queries", json!({"q": {"query": "a", "type": "city"}})).refuses(400, "the id of a class");
    post(&server, "queries", json!({"q": {"query": "a", "typ": "Q5"}})).refuses(400, "unknown field");
    server.send("POST /reconcile/en", &["Content-Type: application/json"], "{}").refuses(415, "as a form");
}

#[test]
fn the_manifest_leads_to_suggestions_previews_and_more_columns() {
    let sandbox = with_names();
    let server = Server::start(&sandbox, "--store wd");
    let manifest = server.get("/reconcile/de/").json();
    let path =
        |url: &Value| url.as_str().unwrap().strip_prefix(&format!("http://{}", server.address)).unwrap().to_owned();
    let service = |service: &Value, query: &str| {
        server
            .get(&format!("{}{}?{query}", path(&service["service_url"]), service["service_path"].as_str().unwrap()))
            .json()
    };
    let suggested = |kind: &str, query| service(&manifest["suggest"][kind], query)["result"][0].clone();
    assert_eq!(suggested("entity", "prefix=doug&cursor=1&spell=always")["id"], "Q43");
    assert_eq!([(); 2].map(|()| suggested("entity", "prefix=d")["id"].clone()), ["Q42", "Q42"]);
    assert_eq!(suggested("property", "prefix=d")["id"], "P569");
    assert_eq!(suggested("type", "prefix=d")["id"], "Q4167410");
    assert_eq!(suggested("property", "prefix=popul"), json!({"id": "P1082", "name": "Einwohnerzahl"}));
    assert_eq!(suggested("property", "prefix=P27/Len")["id"], "P27/Len");
    let proposed = service(&manifest["extend"]["propose_properties"], "type=Q5&limit=2");
    assert_eq!(proposed["properties"], json!([{"id": "P31", "name": "P31"}, {"id": "P569", "name": "date of birth"}]));

    let preview = server.get(&path(&manifest["preview"]["url"]).replace("{{id}}", "Q43"));
    assert!(preview.body.contains("cricketer &lt;b&gt;") && preview.body.contains("Mensch"), "{}", preview.body);
    assert!(preview.head.contains("default-src 'none'"));
    server.get("/reconcile/de/preview?id=Q404").refuses(404, "Q404");
    let script = server.get("/reconcile/de/suggest/entity?prefix=Q43&callback=jQuery_1.done").body;
    assert!(script.starts_with("/**/jQuery_1.done({") && !script.contains('<'), "{script}");
    server.get("/reconcile/de?callback=alert(1)").refuses(400, "name of a function");

    let properties = json!([{"id": "P27"}, {"id": "P1082"}, {"id": "Lja"}, {"id": "P31", "settings": {"count": "on"}}]);
    let extended =
        post(&server, "extend", json!({"ids": ["Q901", "Q1726", "nonsense"], "properties": properties})).json();
    let large = post(&server, "extend", json!({"ids": ["Q57"], "properties": [{"id": "P1082"}, {"id": "qid"}]})).json();
    assert_eq!(large["rows"]["Q57"], json!({"P1082": [{"float": 3e9}], "qid": [{"str": "Q57"}]}));
    assert_eq!(extended["meta"][1], json!({"id": "P1082", "name": "Einwohnerzahl"}));
    assert_eq!(
        extended["rows"],
        json!({
            "Q901": {"P27": [{"id": "Q145", "name": "United Kingdom"}], "P1082": [], "Lja": [{"str": "ダグラス・アダムズ"}], "P31": [{"int": 1}]},
            "Q1726": {"P27": [], "P1082": [{"int": 1_500_000}], "Lja": [], "P31": [{"int": 1}]},
            "nonsense": {"P27": [], "P1082": [], "Lja": [], "P31": []},
        })
    );
}

#[test]
fn only_a_named_origin_is_let_in() {
    let sandbox = with_names();
    let (origin, referrer) = (format!("Origin: {OPENREFINE}"), format!("Referer: {OPENREFINE}/project?project=1"));
    let framed = ["Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: iframe", &referrer];
    let closed = Server::start(&sandbox, "--store wd");
    closed.send("GET /reconcile/en", &[&origin], "").refuses(403, "--allow-origin");
    closed.send("GET /reconcile/en/preview?id=Q42", &framed, "").refuses(403, "--allow-origin");

    let open = Server::start(&sandbox, &format!("--store wd --allow-origin {OPENREFINE}/"));
    let allows = |reply: &Reply| reply.head.contains(&format!("access-control-allow-origin: {OPENREFINE}\r"));
    assert!(allows(&open.send("GET /reconcile/en", &[&origin], "")));
    assert!(allows(&open.send("GET /v1/entities/Q404", &[&origin], "")));
    let preflight = open.send("OPTIONS /v1/resolve", &[&origin, "Access-Control-Request-Method: POST"], "");
    assert!(preflight.status == 204 && allows(&preflight), "{}", preflight.head);
    let preview = open.send("GET /reconcile/en/preview?id=Q42", &framed, "");
    assert!(
        preview.head.contains(&format!("frame-ancestors {OPENREFINE}\r")) && !preview.head.contains("x-frame-options")
    );
    for stranger in ["Origin: http://127.0.0.1:33333", "Origin: null", "Referer: http://127.0.0.1:3333.example.org/"] {
        let reply = open.send("GET /reconcile/en?callback=f", &["Sec-Fetch-Site: cross-site", stranger], "");
        assert!(
            reply.status == 403 && !reply.head.contains("access-control") && reply.head.contains("DENY"),
            "{stranger}"
        );
    }
    open.send("GET /reconcile/en", &[&origin, "Host: rebound.example.org"], "").refuses(403, "--allow-host");
    assert!(sandbox.fails(2, &["serve", "--store", "wd", "--allow-origin", "localhost:3333"]).contains("a scheme"));
}
