//! `dispatch --deliver`, with receivers and proxies on loopback.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::server::{header, listen, respond, serve, status};
use super::*;

fn changes(count: u32) -> String {
    json_lines((1..=count).map(|number| label_change(&format!("Q{number}"))))
}

#[test]
fn delivery_retries_in_order_and_a_stuck_wiki_holds_up_nobody() {
    let sandbox = Sandbox::with_labels(&["aawiki", "enwiki"], 250);
    let (received, attempts) = (Arc::new(Mutex::new(Vec::<Value>::new())), Mutex::new(0));
    let log = received.clone();
    let url = serve(move |head, body| {
        let batch: Value = serde_json::from_str(body).unwrap();
        let messages = batch["messages"].as_array().unwrap();
        assert!(head.starts_with(&format!("post /{}/purge ", batch["wiki"].as_str().unwrap())));
        assert!(header(head, "authorization") == Some("bearer t0ken") && messages.len() <= 100);
        let start = Instant::now();
        // aawiki's first request is answered only when enwiki has had everything.
        while batch["wiki"] == "aawiki" && log.lock().unwrap().len() < 250 && start.elapsed().as_secs() < 20 {
            std::thread::sleep(Duration::from_millis(10));
        }
        let mut attempts = attempts.lock().unwrap();
        *attempts += 1;
        if *attempts % 3 == 2 {
            return status(500);
        }
        log.lock().unwrap().extend(messages.clone());
        status(200)
    });
    sandbox.write("changes.jsonl", changes(250));
    let mut command =
        sandbox.command(&["dispatch", "w", "changes.jsonl", "--deliver", &format!("{url}/{{wiki}}/purge")]);
    assert!(command.env("WIKIMILL_DELIVER_TOKEN", "t0ken").output().unwrap().status.success());
    let received = received.lock().unwrap();
    assert!(received[..250].iter().all(|message| message["wiki"] == "enwiki"));
    assert!(pages_of(&received).into_iter().eq((1..=250).chain(1..=250)));
    assert_eq!(sandbox.ask("outbox status w"), "aawiki\t0\t250\t250\nenwiki\t0\t250\t250\n");
}

#[test]
fn what_cannot_be_delivered_stays_for_the_next_run() {
    let sandbox = Sandbox::with_labels(&["dewiki", "enwiki"], 3);
    let url = serve(|_, body| status(if body.contains("dewiki") { 302 } else { 200 }));
    let run = sandbox.run_with_input(&["dispatch", "w", "--deliver", &url, "--tries", "2"], changes(3).as_bytes());
    assert!(run.code == 1 && run.stderr.contains("could not deliver to dewiki"), "{}", run.stderr);
    assert_eq!(sandbox.ask("outbox status w"), "dewiki\t3\t0\t3\nenwiki\t0\t3\t3\n");
    sandbox.ask(&format!("dispatch w --deliver {}", serve(|_, _| status(204))));
    assert_eq!(sandbox.ask("outbox read w --wiki dewiki"), "");
}

/// Delivers one message with these variables, and no others about proxies.
fn deliver(url: &str, tries: &str, variables: &[(&str, &str)]) -> Result<(), String> {
    let sandbox = Sandbox::with_labels(&["enwiki"], 1);
    sandbox.write("changes.jsonl", changes(1));
    let mut command = sandbox.command(&["dispatch", "w", "changes.jsonl", "--deliver", url, "--tries", tries]);
    for name in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let is_acknowledged = sandbox.ask("outbox read w --wiki enwiki").is_empty();
    assert_eq!(is_acknowledged, output.status.success());
    if is_acknowledged { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

#[test]
fn a_reply_that_reports_an_error_acknowledges_nothing() {
    let outcome = |rest: &'static str| {
        deliver(&serve(move |_, _| format!("HTTP/1.1 200 OK\r\nconnection: close\r\n{rest}")), "1", &[])
    };
    for (reply, shown) in [
        ("\r\n{\"error\":{\"code\":\"readonly\"}}", "readonly"),
        ("\r\n\u{feff} {\"errors\":[{\"code\":\"maxlag\"}]}", "maxlag"),
        ("\r\n{\"warnings\":[{\"code\":\"ratelimited\"}],\"purge\":[]}", "ratelimited"),
        ("\r\n{\"ok\":false}", "false"),
        ("MediaWiki-API-Error: badtoken\r\n\r\n<api/>", "badtoken"),
        ("content-length: 50\r\n\r\n{\"err", "broke off"),
    ] {
        let error = outcome(reply).unwrap_err();
        assert!(error.contains(shown), "{error}");
    }
    for reply in ["\r\n", "\r\nno error", "\r\n{\"error\":null,\"errors\":[]}", "\r\n{\"warnings\":[{\"code\":\"x\"}]}"]
    {
        outcome(reply).unwrap();
    }
}

#[test]
fn a_dated_retry_after_is_honoured() {
    let busy_until = |time: &'static str| {
        let first = Mutex::new(None);
        serve(move |_, _| match *first.lock().unwrap().get_or_insert_with(Instant::now) {
            first if first.elapsed() >= Duration::from_secs(1) => status(200),
            _ => status(503).replacen(
                "\r\n",
                &format!("\r\ndate: Sun, 06 Nov 1994 08:00:00 GMT\r\nretry-after: Sun, 06 Nov 1994 {time} GMT\r\n"),
                1,
            ),
        })
    };
    deliver(&busy_until("08:00:01"), "2", &[]).unwrap();
    assert!(deliver(&busy_until("10:00:00"), "9", &[]).unwrap_err().contains("120 minutes"));
}

#[test]
fn a_proxy_carries_posts_to_other_hosts_only() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let proxy = serve(move |head, _| {
        log.lock().unwrap().push(head.lines().next().unwrap().to_owned());
        status(200)
    });
    let variables = [("HTTP_PROXY", &*proxy), ("HTTPS_PROXY", &proxy), ("ALL_PROXY", &proxy)];
    deliver(&serve(|_, _| status(200)), "1", &variables).unwrap();
    deliver("http://wiki.test/{wiki}", "1", &variables).unwrap();
    assert_eq!(*seen.lock().unwrap(), ["post http://wiki.test/enwiki http/1.1"]);
}

#[test]
fn a_socks_proxy_is_used() {
    let proxy = listen(|mut stream| {
        let mut greeting = [0; 2];
        stream.read_exact(&mut greeting)?;
        stream.read_exact(&mut vec![0; greeting[1].into()])?;
        stream.write_all(&[5, 0])?;
        let mut request = [0; 16];
        stream.read_exact(&mut request)?;
        assert_eq!(&request, b"\x05\x01\x00\x03\x09wiki.test\x00\x50");
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        respond(stream, |_, _| status(200))
    });
    deliver("http://wiki.test/", "1", &[("ALL_PROXY", &format!("socks5h://{proxy}"))]).unwrap();
}
