//! Each of the server's limits.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::http::{Reply, Server, TOKEN, eventually};
use super::{dump_with, with_store};
use crate::support::Sandbox;

const UPDATE: &str = r#"{"wiki":"enwiki","page":1,"usages":["Q2#S"]}"#;

/// The store `wd`, whose answers can outgrow a socket's buffers.
fn with_long_labels() -> Sandbox {
    let sandbox = Sandbox::new();
    let labels: String =
        (1..=2000).map(|item| format!("wd:Q{item} rdfs:label \"{}\"@en .\n", "x".repeat(1000))).collect();
    sandbox.write("dump.ttl", dump_with(&labels, &[]));
    sandbox.ok(&["convert", "dump.ttl", "-o", "wd"]);
    sandbox
}

fn gauge(server: &Server, name: &str) -> usize {
    let (metrics, series) = (server.get("/metrics").body, format!("wikimill_{name} "));
    metrics.lines().find_map(|line| line.strip_prefix(&series)).unwrap().parse().unwrap()
}

/// Sends a request up to the end of `start`, which may be only part of its body.
fn begin_body(server: &Server, line: &str, length: usize, start: &str) -> TcpStream {
    let mut stream = server.begin(line, &[TOKEN], length);
    stream.write_all(format!("\r\n{start}").as_bytes()).unwrap();
    stream
}

fn padded(json: &str, bytes: usize) -> String {
    json.to_owned() + &" ".repeat(bytes - json.len())
}

/// Until this is dropped, the server's writes wait.
fn lock_writes(sandbox: &Sandbox) -> std::fs::File {
    let lock = std::fs::File::open(sandbox.path("wikis/write.lock")).unwrap();
    lock.lock().map(|()| lock).unwrap()
}

#[test]
fn limits_are_refused_by_name() {
    let sandbox = with_store();
    let server = Server::start(&sandbox, "--store wd --max-body 100 --max-batch 2 --max-tables 0 --timeout 2");
    let without_body = |length| {
        let mut stream = server.begin("POST /v1/resolve", &[], length);
        stream.write_all(b"\r\n").unwrap();
        Reply::read(stream)
    };
    let mut silent = TcpStream::connect(&server.address).unwrap();
    without_body(101).refuses(413, "100 bytes");
    server.post("/v1/resolve", r#"{"keys":["Q1","Q2","Q3"]}"#).refuses(413, "2 keys");
    server.get("/v1/table?columns=id").refuses(429, "0 tables");
    without_body(10).refuses(408, "2s");
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_table_that_nobody_reads_holds_up_only_other_tables() {
    let sandbox = with_long_labels();
    let server = Server::start(&sandbox, "--store wd --max-tables 1 --threads 1");
    let columns = Vec::from_iter((0..50).map(|column| format!("c{column}=label"))).join(",");
    let mut stalled = server.begin(&format!("GET /v1/table?columns={columns}"), &[], 0);
    stalled.write_all(b"\r\n").and_then(|()| stalled.read_exact(&mut [0; 100])).unwrap();
    server.get("/v1/table?columns=id").refuses(429, "try again");
    assert_eq!(server.get("/v1/resolve?key=q5").json()["answers"], json!(["Q5"]));
    drop(stalled);
    eventually(|| server.get("/v1/table?columns=id&limit=1").body == "id\nQ1\n");
}

#[test]
fn oversized_heads_chunks_and_lists_are_refused() {
    let sandbox = with_store();
    let server = Server::start(&sandbox, "--store wd --wikis wikis --token secret --max-body 2MiB --max-batch 2");
    // The server answers before it has read all, so the reply may be followed by a reset.
    let status = |request: String| {
        let (mut stream, mut start) = (TcpStream::connect(&server.address).unwrap(), [0; 12]);
        let _ = stream.write_all(request.as_bytes());
        stream.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[9..]).into_owned()
    };
    assert_eq!(status(format!("GET /healthz HTTP/1.1\r\nX: {}", "x".repeat(140_000))), "431");
    assert_eq!(status(format!("GET /healthz?{} HTTP/1.1\r\n\r\n", "x".repeat(65_530))), "414");
    let chunked = |size: usize| {
        let head = "POST /v1/resolve HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
        status(format!("{head}{size:x}\r\n{}\r\n0\r\n\r\n", padded(r#"{"keys":[]}"#, size)))
    };
    assert_eq!([chunked(2 << 20), chunked((2 << 20) + 1)], ["200", "413"]);
    server.post("/v1/usage", &UPDATE.repeat(3)).refuses(413, "2 updates");
    server.post("/v1/changes", "[{},{},{}]").refuses(413, "2 changes");
    server.post("/v1/resolve", &padded(r#"{"keys":[],"lang":["a","b","c"]}"#, 2 << 20)).refuses(413, "2 languages");
    server.post("/w/api.php", &"a&".repeat(1001)).refuses(413, "1000 parameters");
}

#[test]
fn idle_and_stalled_connections_make_way() {
    let sandbox = with_store();
    let server = Server::start(&sandbox, "--store wd --max-connections 8 --timeout 1000");
    let mut waiting = Vec::new();
    for _ in 0..8 {
        waiting.push(TcpStream::connect(&server.address).unwrap());
        waiting.push(server.begin("GET /healthz", &[], 0));
        waiting.push(begin_body(&server, "POST /v1/resolve", 100, "{"));
    }
    assert_eq!(server.get("/v1/resolve?key=q5").json()["answers"], json!(["Q5"]));
    assert!(gauge(&server, "connections") <= 8);
    assert_eq!(waiting[0].read(&mut [0]).unwrap(), 0);
}

#[cfg(unix)]
#[test]
fn connections_stay_below_the_limit_on_open_files() {
    let (sandbox, mut shell) = (with_store(), std::process::Command::new("sh"));
    shell.args(["-c", r#"ulimit -n 64 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_wikimill"), "serve"]);
    shell.current_dir(sandbox.path(""));
    let server = Server::spawn(shell, "--store wd --timeout 1000");
    let _idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    assert_eq!(server.get("/v1/info").json()["limits"]["connections"], 32);
}

#[test]
fn stalled_uploads_give_up_their_memory() {
    let sandbox = with_store();
    let server = Server::start(&sandbox, "--store wd --max-body-memory 400000 --timeout 1000");
    let _stalled = [(); 2].map(|()| begin_body(&server, "POST /v1/resolve", 200_000, "{"));
    eventually(|| gauge(&server, "body_memory_bytes") == 400_000);
    for (size, left) in [(20_000, 200_000), (400_000, 0)] {
        let reply = server.post("/v1/resolve", &padded(r#"{"keys":["q5"]}"#, size));
        assert_eq!(reply.json()["results"][0]["answers"], json!(["Q5"]));
        assert_eq!(gauge(&server, "body_memory_bytes"), left);
    }
}

#[test]
fn answers_that_nobody_reads_give_up_their_memory() {
    let sandbox = with_long_labels();
    let server = Server::start(&sandbox, "--store wd --max-body-memory 25MB --max-batch 20000 --timeout 1000");
    let batch = json!({"keys": vec!["Q1"; 20_000], "to": "label"}).to_string();
    let _unread = begin_body(&server, "POST /v1/resolve", batch.len(), &batch);
    eventually(|| gauge(&server, "body_memory_bytes") > 20_000_000);
    assert_eq!(server.post("/v1/resolve", &batch).status, 200);
    assert_eq!(gauge(&server, "body_memory_bytes"), 0);
}

#[test]
fn a_request_being_worked_on_keeps_its_connection_and_its_memory() {
    let sandbox = Sandbox::new();
    let options = "--wikis wikis --token secret --max-connections 3 --max-body-memory 50000 --timeout 1000";
    let (server, update) = (Server::start(&sandbox, options), padded(UPDATE, 50_000));
    let lock = lock_writes(&sandbox);
    let first = begin_body(&server, "POST /v1/usage", update.len(), &update);
    eventually(|| gauge(&server, "body_memory_bytes") == 50_000);
    let refused = server.post("/v1/usage", &update);
    refused.refuses(503, "50000 bytes");
    assert!(refused.head.contains("retry-after: 1"));
    let _idle: Vec<_> = (0..5).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    assert_eq!(server.get("/healthz").status, 200);
    drop(lock);
    assert_eq!(Reply::read(first).json()["applied"], 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_new_connection_waits_while_all_others_are_being_worked_on() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--wikis wikis --token secret --max-connections 1 --timeout 1000");
    let lock = lock_writes(&sandbox);
    let first = begin_body(&server, "POST /v1/usage", UPDATE.len(), UPDATE);
    // Asking the server would take a connection, so the kernel says when the write waits for the lock.
    let inode = format!(":{} ", std::os::unix::fs::MetadataExt::ino(&lock.metadata().unwrap()));
    let is_waiter = |line: &str| line.contains("->") && line.contains(&inode);
    eventually(|| std::fs::read_to_string("/proc/locks").unwrap().lines().any(is_waiter));

    let second = begin_body(&server, "GET /healthz", 0, "");
    second.set_read_timeout(Some(std::time::Duration::from_millis(400))).unwrap();
    assert_eq!(second.peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    second.set_read_timeout(None).unwrap();
    drop(lock);
    assert_eq!(Reply::read(first).json()["applied"], 1);
    assert_eq!(Reply::read(second).status, 200);
}

#[test]
fn late_answers_say_whether_anything_was_done() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--wikis wikis --token secret --timeout 2");
    let lock = lock_writes(&sandbox);
    let writers = [(); 2].map(|()| begin_body(&server, "POST /v1/usage", UPDATE.len(), UPDATE));
    writers.into_iter().for_each(|writer| Reply::read(writer).refuses(503, "may still take effect"));
    server.post("/v1/usage", &UPDATE.replace("Q2", "Q3")).refuses(503, "changed nothing");
    drop(lock);
    eventually(|| sandbox.ok(&["usage", "entities", "wikis", "1", "--wiki", "enwiki"]) == "Q2\tS\n");
}

#[test]
fn a_table_ends_when_its_time_is_up_or_its_reader_pauses() {
    let sandbox = with_long_labels();
    let hurried = Server::start(&sandbox, "--store wd --table-timeout 0.000000001");
    hurried.get("/v1/table?columns=id,label").refuses(503, "time limit");

    let server = Server::start(&sandbox, "--store wd --timeout 2");
    let columns = Vec::from_iter((0..20).map(|column| format!("c{column}=label"))).join(",");
    let mut paused = begin_body(&server, &format!("GET /v1/table?columns={columns}"), 0, "");
    paused.read_exact(&mut [0; 100]).unwrap();
    eventually(|| gauge(&server, "tables_in_progress") == 0);
    let mut rest = Vec::new();
    let _ = paused.read_to_end(&mut rest);
    assert!(!rest.ends_with(b"\r\n0\r\n\r\n"), "a table with missing rows looks complete");
}

#[test]
fn a_table_whose_time_ends_midway_is_broken_off() {
    let sandbox = with_long_labels();
    let server = Server::start(&sandbox, "--store wd --table-timeout 5 --timeout 1000");
    let columns = Vec::from_iter((0..50).map(|column| format!("c{column}=label"))).join(",");
    let (mut slow, mut status) = (begin_body(&server, &format!("GET /v1/table?columns={columns}"), 0, ""), [0; 12]);
    slow.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    // The table is larger than the socket's buffers, so it cannot end before it is read.
    std::thread::sleep(std::time::Duration::from_secs(5));
    let mut rest = Vec::new();
    let _ = slow.read_to_end(&mut rest);
    assert!(!rest.ends_with(b"\r\n0\r\n\r\n"), "a table with missing rows looks complete");
}

#[test]
fn a_mediawiki_parameter_takes_500_values() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--wikis wikis --token secret");
    server.post("/v1/usage", UPDATE).json();
    let ask = |count: u32| {
        let ids = Vec::from_iter((1..=count).map(|item| format!("Q{item}"))).join("|");
        server.post("/w/api.php", &format!("action=query&list=wbsubscribers&wblsentities={ids}")).json()
    };
    assert_eq!(ask(500)["query"]["wbsubscribers"]["Q2"]["subscribers"], json!([{"site": "enwiki"}]));
    assert_eq!(ask(501)["error"]["code"], "toomanyvalues");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_is_the_commands_and_has_the_limits_of_other_tables() {
    let sandbox = with_long_labels();
    sandbox.ok(&["extract", "wd", "--columns", "id,label", "-o", "table.parquet"]);
    let (server, path) = (Server::start(&sandbox, "--store wd"), "/v1/table?columns=id,label&format=parquet");
    // HTTP/1.0 has no chunks.
    let (mut stream, mut reply) = (TcpStream::connect(&server.address).unwrap(), Vec::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").and_then(|()| stream.read_to_end(&mut reply)).unwrap();
    let head = reply.strip_suffix(&*std::fs::read(sandbox.path("table.parquet")).unwrap()).expect("the same bytes");
    let head = str::from_utf8(head).unwrap();
    assert!(head.contains("application/vnd.apache.parquet") && head.ends_with("\r\n\r\n"), "{head}");

    Server::start(&sandbox, "--store wd --max-tables 0").get(path).refuses(429, "0 tables");
    Server::start(&sandbox, "--store wd --table-timeout 0.000000001").get(path).refuses(503, "time limit");
}
