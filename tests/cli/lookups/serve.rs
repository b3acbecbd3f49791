use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::http::{Reply, Server, TOKEN, eventually};
use super::{dump_with, import_pages, with_store};
use crate::support::Sandbox;

const UPDATE: &str = r#"{"wiki":"enwiki","page":1,"usages":["Q2#S"]}"#;

#[test]
fn look_ups_and_tables_answer_as_the_commands_do() {
    let sandbox = with_store();
    import_pages(&sandbox);
    let server = Server::start(&sandbox, "--store wd --wikis wikis");
    assert_eq!(server.get("/v1/entities/Q1?lang=de").body + "\n", sandbox.ok(&["get", "wd", "Q1", "--lang", "de"]));
    for (query, answers) in [
        ("site=enwiki&key=acca+Dacca", json!(["Q1"])),
        ("site=enwiki&key=C++", json!(["Q4"])),
        ("site=enwiki&key=100%", json!(["Q3"])),
        ("site=enwiki&key=Nothing", json!([])),
        ("property=P345&key=shared", json!(["Q2", "Q10"])),
        ("key=Q1&to=P17.label&lang=de", json!(["Australien"])),
    ] {
        assert_eq!(server.get(&format!("/v1/resolve?{query}")).json()["answers"], answers, "{query}");
    }
    let batch = server.post("/v1/resolve", r#"{"site":"dewiki","keys":["x","Australien"],"to":"frwiki.title"}"#).json();
    assert_eq!(batch["results"], json!([{"key": "x", "answers": []}, {"key": "Australien", "answers": ["Australie"]}]));
    assert_eq!(server.get("/v1/search?site=enwiki&q=austrlia").json()["results"][0]["title"], "Australia");
    let table = sandbox.ok(&["extract", "wd", "--columns", "id,label,enwiki", "--where", "dewiki", "--format", "csv"]);
    assert_eq!(server.get("/v1/table?columns=id,label,enwiki&where=dewiki").body, table);
    let links = sandbox.ok(&["extract", "wd", "--long", "sitelinks", "--site", "dewiki", "--format", "csv"]);
    assert_eq!(server.get("/v1/table?long=sitelinks&site=dewiki").body, links);
    server.get("/v1/table?long=claims&columns=id").refuses(400, "fixed columns");
    assert_eq!(server.get("/v1/table?columns=id&ids=").body, "id\n");

    server.get("/v1/entities/Q777").refuses(404, "Q777");
    server.get("/v1/resolve?key=Australia").refuses(400, "site=");
    server.get("/v1/resolve?key=Q1&too=label").refuses(400, "too");
    server.get("/v1/resolve?key=x&property=P373").refuses(422, "--index");
    server.get("/v1/table?columns=id,lable").refuses(400, "label");
    let counted = r#"wikimill_http_requests_total{route="/v1/entities/{id}",status="4xx"} 1"#;
    assert!(server.get("/metrics").body.contains(counted));
}

/// The rows of all pages of a listing.
fn all_rows(server: &Server, path: &str) -> Vec<Value> {
    let (mut rows, mut from) = (Vec::new(), Some(String::new()));
    while let Some(place) = from {
        let page = server.get(&format!("{path}&from={}", place.replace('|', "%7C"))).json();
        rows.extend(page["rows"].as_array().unwrap().iter().cloned());
        from = page["next"].as_str().map(str::to_owned);
    }
    rows
}

#[test]
fn updates_reach_usage_and_changes_reach_the_outbox() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--wikis wikis --token secret");
    let lines = r#"{"wiki":"enwiki","page":7,"title":"Oslo","usages":["Q20#S","Q20#L.en","Q585#S"]}
        {"wiki":"dewiki","page":3,"usages":["Q20#L.de","Q20#T"]}"#;
    assert_eq!(server.post("/v1/usage", lines).json(), json!({"applied": 2}));
    server.post("/v1/usage", &format!(r#"[{UPDATE},{{"wiki":"enwiki"}}]"#)).refuses(400, "update 2");
    assert_eq!(server.get("/v1/entities/Q2/subscribers").json()["subscribers"], json!([]));
    assert_eq!(sandbox.ok(&["usage", "subscribers", "wikis", "Q20"]), "dewiki\nenwiki\n");

    let rows = all_rows(&server, "/v1/entities/Q20/usage?limit=100");
    assert_eq!((rows.len(), &rows[3]), (4, &json!({"wiki": "enwiki", "page": 7, "title": "Oslo", "aspect": "S"})));
    (1..=4).for_each(|limit| assert_eq!(all_rows(&server, &format!("/v1/entities/Q20/usage?limit={limit}")), rows));
    assert_eq!(all_rows(&server, "/v1/entities/Q20/usage?aspect=S"), rows[3..]);
    assert_eq!(
        all_rows(&server, "/v1/wikis/enwiki/usage?title=oslo&limit=2")[2],
        json!({"entity": "Q585", "aspect": "S"})
    );
    let summary = json!({"wiki": "dewiki", "pages": 1, "aspects": {"L.de": 1, "T": 1}});
    assert_eq!(server.get("/v1/entities/Q20/aspects").json()["wikis"][0], summary);

    let change = r#"{"type":"wikibase-item~update","object_id":"Q20","compactDiff":{"labelChanges":["en"]}}"#;
    assert_eq!(server.post("/v1/changes", change).json()["messages"], 1);
    assert_eq!(server.get("/v1/wikis/enwiki/outbox").json()["messages"][0]["pages"], json!([7]));
    server.post("/v1/wikis/enwiki/outbox/ack", r#"{"cursor":2}"#).refuses(422, "cursor");
    assert_eq!(server.post("/v1/wikis/enwiki/outbox/ack", r#"{"cursor":1}"#).json()["pending"], 0);
    assert_eq!(server.get("/v1/wikis/enwiki/outbox").json(), json!({"messages": []}));
    server.get("/v1/wikis/frwiki/outbox").refuses(404, "frwiki");
    server.get("/v1/entities/Q20").refuses(422, "--store");
}

#[test]
fn writes_need_the_token_and_other_origins_get_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--wikis wikis --token secret --allow-host wiki.test");
    let closed = Server::start(&sandbox, "--wikis wikis --token=");
    for path in ["POST /v1/usage", "POST /v1/changes", "POST /v1/wikis/enwiki/outbox/ack"] {
        closed.send(path, &["Authorization: Bearer "], "").refuses(403, "writes are off");
        server.send(path, &[], "").refuses(401, "Bearer");
        server.send(path, &["Authorization: Bearer secre"], "").refuses(401, "Bearer");
    }
    for foreign in [
        &["Host: other.test"][..],
        &["Host: other.test:80", "Origin: http://other.test:80", "Sec-Fetch-Site: same-origin"],
        &["Host: localhost.other.test"],
        &["Host: localhost:8080", "Origin: http://localhost:3000"],
        &["Origin: null"],
        &["Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: script"],
    ] {
        assert_eq!(server.send("GET /v1/info", foreign, "").status, 403, "{foreign:?}");
        assert_eq!(server.send("POST /v1/usage", &[foreign, &[TOKEN]].concat(), "").status, 403, "{foreign:?}");
    }
    for own in [&["Host: [::1]:80"][..], &["Host: Wiki.test", "Origin: https://wiki.test"]] {
        let reply = server.send("GET /v1/info", own, "");
        assert!(reply.status == 200 && !reply.head.contains("access-control") && reply.head.contains("nosniff"));
    }
}

#[test]
fn a_new_store_takes_over_and_a_damaged_one_is_an_error() {
    let sandbox = with_store();
    let server = Server::start(&sandbox, "--store wd");
    let answers = || server.get("/v1/resolve?site=enwiki&key=C").json()["answers"].clone();
    assert_eq!(answers(), json!(["Q5"]));
    sandbox.write("new.ttl", dump_with("", &[("en.wikipedia.org", "C", 55)]));
    sandbox.ok(&["convert", "new.ttl", "-o", "wd", "--force"]);
    eventually(|| answers() == json!(["Q55"]));

    sandbox.ok(&["generate", "--entities", "1000", "-o", "big.nt"]);
    sandbox.ok(&["convert", "big.nt", "-o", "big"]);
    let ids = sandbox.ok(&["extract", "big", "--columns", "id", "--format", "csv"]);
    let mut files = std::fs::read_dir(sandbox.path("big")).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.find(|path| path.file_stem().unwrap() == "pages").unwrap();
    let mut bytes = std::fs::read(&pages).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    std::fs::write(pages, bytes).unwrap();
    let server = Server::start(&sandbox, "--store big");
    let replies: Vec<_> = ids.lines().skip(1).step_by(5).map(|id| server.get(&format!("/v1/entities/{id}"))).collect();
    let failures: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
    assert!((1..replies.len()).contains(&failures.len()));
    failures.iter().for_each(|reply| reply.refuses(500, "is damaged"));
    let table = server.get("/v1/table?columns=id,label,aliases");
    #[cfg(feature = "parquet")]
    server.get("/v1/table?columns=id,label,aliases&format=parquet").refuses(500, "is damaged");
    assert!(table.status == 500 || !table.is_complete, "a table with missing rows looks complete");
}

#[cfg(unix)]
#[test]
fn a_request_under_way_survives_the_signal_to_stop() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, "--wikis wikis --token secret");
    let mut stream = server.begin("POST /v1/usage", &[TOKEN, "Expect: 100-continue"], UPDATE.len());
    stream
        .write_all(b"\r\n")
        .and_then(|()| stream.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]))
        .unwrap();
    let stop = format!("kill -TERM {}", server.process.id());
    assert!(std::process::Command::new("sh").args(["-c", &stop]).status().unwrap().success());
    eventually(|| TcpStream::connect(&server.address).is_err());
    stream.write_all(UPDATE.as_bytes()).unwrap();
    assert_eq!(Reply::read(stream).json()["applied"], 1);
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn a_record_of_very_many_values_is_refused_before_it_is_built() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--wikis wikis --token secret");
    server.post("/v1/usage", UPDATE).json();
    let many = format!("[{}0]", r#"{"":0},"#.repeat(30_000));
    let change = |rest: &str| format!(r#"{{"type":"wikibase-item~update","object_id":"Q2",{rest}}}"#);
    let hidden = format!(r#""info":"{}""#, many.replace('"', r#"\""#).replace('{', r"\u007b"));
    for change in [change(&format!(r#""x":{many}"#)), change(&hidden)] {
        server.post("/v1/changes", &change).refuses(400, "at most 50000");
        let run = sandbox.run_with_input(&["dispatch", "wikis"], change.as_bytes());
        assert!(run.code == 3 && run.stderr.contains("at most 50000"), "{}", run.stderr);
    }
    server.post("/v1/usage", &format!(r#"{{"x":{many}}}"#)).refuses(400, "at column 4");
    server.post("/v1/usage", &format!(r#"{{"page":{many}}}"#)).refuses(400, "invalid type: sequence");
}

#[test]
fn a_step_to_an_entity_that_the_store_lacks_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "dump.ttl",
        dump_with("wd:Q901 wdt:P17 wd:Q999 . wd:Q902 wdt:P17 wd:Q903 . wd:Q903 rdfs:label \"C\"@en .", &[]),
    );
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    let server = Server::start(&sandbox, "--store wd");
    for (item, is_absent) in [("Q901", true), ("Q902", false)] {
        sandbox.write("ids.txt", item);
        for said in [
            sandbox.run(&["resolve", "--store", "wd", item, "--to", "P17.label"]).stderr,
            sandbox.run(&["extract", "wd", "--ids", "ids.txt", "-c", "id", "--where", "P17.label=C"]).stderr,
            server.get(&format!("/v1/resolve?key={item}&to=P17.label")).body,
        ] {
            assert_eq!(said.contains("does not hold it"), is_absent, "{item}: {said}");
        }
    }
}

#[test]
fn info_cites_the_inputs_without_their_directories() {
    let sandbox = with_store();
    let server = Server::start(&sandbox, "--store wd");
    let stored: serde_json::Value = serde_json::from_str(&sandbox.ok(&["info", "wd", "--json"])).unwrap();
    let served = &server.get("/v1/info").json()["store"]["inputs"][0];
    assert!(served["checksum"].is_string() && !served["name"].as_str().unwrap().contains('/'), "{served}");
    ["date", "bytes", "checksum"].iter().for_each(|key| assert_eq!(served[key], stored["inputs"][0][key]));
}
