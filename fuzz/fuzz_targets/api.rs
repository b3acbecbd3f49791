//! No request is a server error, and JSON is JSON. The input is a method and a path, lines of headers, a blank line and
//! a body.
#![no_main]

use std::sync::{LazyLock, Mutex};

use axum::body::Body;
use axum::http::{Method, Request, header};
use wikimill_disk::lock;
use wikimill_fuzz::sample::Sample;
use wikimill_fuzz::split;
use wikimill_serve::{Config, InProcess, Limits};

static SAMPLES: LazyLock<[Sample; 2]> = LazyLock::new(|| [Sample::store(true), Sample::wikis()]);

static SERVER: Mutex<Option<(InProcess, Sample)>> = Mutex::new(None);

fn start() -> (InProcess, Sample) {
    let (store, wikis) = (SAMPLES[0].path.clone(), SAMPLES[1].copy());
    let config = Config {
        store: Some(store),
        wikis: Some(wikis.path.clone()),
        token: Some("t".into()),
        origins: vec!["http://page.test".into()],
        threads: 1,
        // libFuzzer's own timeout is what reports a slow request.
        limits: Limits { request_time: Limits::default().table_time, ..Limits::default() },
        ..Config::default()
    };
    (InProcess::open(config).unwrap(), wikis)
}

fn request(input: &[u8]) -> Option<Request<Body>> {
    let (line, mut rest) = split(input, b'\n');
    let (method, target) = split(line, b' ');
    let escaped = |&byte: &u8| match byte.is_ascii_graphic() && !b"\"#<>`".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let mut request = Request::builder().method(method).uri(String::from_iter(target.iter().map(escaped)));
    while let (line @ [_, ..], after) = split(rest, b'\n') {
        let (name, value) = split(line, b':');
        (request, rest) = (request.header(name, value.trim_ascii()), after);
    }
    request.body(Body::from(split(rest, b'\n').1.to_vec())).ok()
}

wikimill_fuzz::target!(|input| {
    let Some(request) = request(input) else { return };
    let (method, has_token) = (request.method().clone(), request.headers().contains_key(header::AUTHORIZATION));
    let mut server = lock(&SERVER);
    let Some(response) = server.get_or_insert_with(start).0.answer(request) else { return };
    if method == Method::POST && has_token && response.status().is_success() {
        // The next input must not depend on this one.
        *server = None;
    }
    assert!(response.status() != 500, "{response:?}");
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json");
    if is_json && !response.body().is_empty() {
        serde_json::from_slice::<serde_json::Value>(response.body()).unwrap();
    }
});
