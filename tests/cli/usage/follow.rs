//! `dispatch --follow`, with a stream on loopback.

use std::collections::VecDeque;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use wikimill_usage::dispatch::Outbox;

use super::server::{edit_event, event_stream, header, listen, respond, serve, since, status};
use super::*;

const START: i64 = 1_780_000_000_000;
const DAY: i64 = 86_400_000;

/// Gives the answers that it is told to, and then 204.
struct Script {
    url: String,
    answers: Arc<Mutex<VecDeque<String>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Script {
    fn new() -> Self {
        let (answers, requests) = (Arc::new(Mutex::new(VecDeque::new())), Arc::new(Mutex::new(Vec::new())));
        let (due, log) = (answers.clone(), requests.clone());
        let url = serve(move |head, _| {
            log.lock().unwrap().push(head.to_owned());
            due.lock().unwrap().pop_front().unwrap_or_else(|| status(204))
        });
        Self { url, answers, requests }
    }

    fn answers(&self, answers: &[String]) -> &Self {
        self.requests.lock().unwrap().clear();
        *self.answers.lock().unwrap() = answers.iter().cloned().collect();
        self
    }

    /// The pages that a run prints.
    #[track_caller]
    fn follow(&self, sandbox: &Sandbox, options: &str) -> Vec<u64> {
        pages_of(&parse_lines(&sandbox.ask(&format!("dispatch w --follow {}{options}", self.url))))
    }

    /// What each request resumed from: its event id, or its `since` less [`START`].
    fn asked(&self) -> Vec<String> {
        let resumed = |head: &String| match header(head, "last-event-id") {
            Some(id) => id.to_owned(),
            None => since(head).map_or("-".into(), |since| (since - START).to_string()),
        };
        self.requests.lock().unwrap().iter().map(resumed).collect()
    }
}

/// Edits of items, each some milliseconds after [`START`].
fn edits(topic: &str, edits: &[(u64, i64)]) -> String {
    let event = |&(item, after): &(u64, i64)| {
        let id =
            json!([{"topic": topic, "partition": 0, "timestamp": START + after + 1}, {"topic": "idle", "offset": -1}]);
        edit_event(item, topic, START + after, &id.to_string())
    };
    let now = START + edits.iter().map(|&(_, after)| after).max().unwrap_or(0);
    event_stream(now, &edits.iter().map(event).collect::<String>())
}

fn queued(sandbox: &Sandbox) -> Vec<u64> {
    pages_of(&parse_lines(&sandbox.ask("outbox read w --wiki enwiki")))
}

#[test]
fn an_ordinary_stream_resumes_after_its_last_whole_event() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let event = |n| format!("id: [{n}]\r\ndata: {{\"wiki\":\"wikidatawiki\",\r\ndata: \"title\":\"Q{n}\"}}\r\n");
    let stream = |body: String| event_stream(START, &body);
    let cut = stream(format!("{}\r\n{}\r\n{}", event(1), event(2), event(3)));
    assert_eq!(script.answers(&[cut, status(503), stream(event(3) + "\r\n")]).follow(&sandbox, ""), [1, 2, 3]);
    assert_eq!(script.asked(), ["-", "[2]", "[2]", "[3]"]);
    assert_eq!(script.answers(&[stream(event(4) + "\r")]).follow(&sandbox, ""), [4]);
    assert_eq!(script.asked(), ["[3]", "[4]"]);
}

#[test]
fn wikimedias_stream_is_rewound_and_its_repeats_are_dropped() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let all = [(1, 0), (2, 10), (3, 10), (4, 8), (5, 20)];
    let answers = [edits("a", &[]), edits("a", &all[..2]), edits("a", &all[..4])];
    assert_eq!(script.answers(&answers).follow(&sandbox, " --contact me@example.org"), [1, 2, 3, 4]);
    assert_eq!(script.asked(), ["-", "-60000", "-60000", "-60000"]);
    assert!(script.requests.lock().unwrap().iter().all(|head| head.contains(" (me@example.org)\r\n")));
    assert_eq!(script.answers(&[edits("a", &all)]).follow(&sandbox, ""), [5]);
    assert_eq!(script.answers(&[edits("a", &all)]).follow(&sandbox, " --no-resume"), [1, 2, 3, 4, 5]);
    assert_eq!(script.asked()[0], "-");
}

#[test]
fn following_recent_changes_reaches_a_newly_connected_page() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 1), Script::new());
    let connected = json!({"database": "enwiki", "page_id": 9, "added_properties": {"wikibase_item": "Q2"}});
    let paths = || {
        Vec::from_iter(
            script.requests.lock().unwrap().iter().map(|head| head.split([' ', '?']).nth(1).unwrap().to_owned()),
        )
    };
    let both = "/v2/stream/recentchange,mediawiki.page-properties-change";
    script.answers(&[event_stream(START, &format!("data: {connected}\n\n"))]);
    assert_eq!(script.follow(&sandbox, "/v2/stream/recentchange"), [9]);
    assert_eq!(paths(), [both, both]);

    script.answers(&[status(400), edits("a", &[(1, 0)])]);
    let run =
        sandbox.run(&["dispatch", "w", "--no-resume", "--follow", &format!("{}/v2/stream/recentchange", script.url)]);
    assert_eq!(pages_of(&parse_lines(&run.stdout)), [1]);
    assert!(run.stderr.contains("has no stream mediawiki.page-properties-change"), "{}", run.stderr);
    assert_eq!(paths(), [both, "/v2/stream/recentchange", "/v2/stream/recentchange"]);
}

#[test]
fn a_canary_or_an_event_from_the_future_does_not_move_the_position() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let event = |item, after| edit_event(item, "a", START + after, r#"[{"topic":"a"}]"#);
    let events = event(1, 0) + &event(2, 9_000).replace("www.wikidata.org", "canary") + &event(3, DAY);
    assert_eq!(script.answers(&[event_stream(START + 9_000, &events)]).follow(&sandbox, ""), [1, 3]);
    assert_eq!(script.asked(), ["-", "-60000"]);
}

#[test]
fn printing_leaves_the_queues_position_alone() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let all = [(1, 0), (2, 100_000), (3, 200_000)];
    script.answers(&[edits("a", &all[..1])]).follow(&sandbox, " --queue");
    assert_eq!(script.answers(&[edits("a", &all)]).follow(&sandbox, ""), [1, 2, 3]);
    script.answers(&[edits("a", &all)]).follow(&sandbox, " --queue");
    assert_eq!((&*script.asked()[0], queued(&sandbox)), ("-60000", vec![1, 2, 3]));
}

#[test]
fn a_second_follower_is_refused() {
    let (sandbox, (connected, connection)) = (Sandbox::with_labels(&["enwiki"], 1), std::sync::mpsc::channel());
    let url = serve(move |_, _| {
        let _ = connected.send(());
        edits("a", &[(1, 0)])
    });
    let url = url + "/v2/stream/a";
    let mut first =
        sandbox.command(&["dispatch", "w", "--queue", "--follow", &url]).stderr(Stdio::null()).spawn().unwrap();
    connection.recv().unwrap();
    let second = sandbox.run(&["dispatch", "w", "--queue", "--follow", &format!("{url},b/?since=5")]);
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(second.code == 1 && second.stderr.contains("another process is following"), "{}", second.stderr);
}

#[test]
fn a_gap_in_the_history_stops_the_follower_and_a_quiet_time_does_not() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let command = ["dispatch", "w", "--queue", "--follow", &script.url];
    script.answers(&[edits("a", &[(1, 0)]), edits("a", &[(1, 0), (2, DAY)])]).follow(&sandbox, " --queue");
    for _ in 0..2 {
        script.answers(&[edits("a", &[(3, 9 * DAY)])]);
        let error = sandbox.fails(1, &command);
        assert!(error.contains("from 2026-05-29T20:26:40Z to 2026-06-06T20:26:40Z") && error.contains("--skip-gap"));
    }
    assert_eq!(queued(&sandbox), [1, 2]);
    script.answers(&[edits("a", &[(3, 9 * DAY)])]).follow(&sandbox, " --queue --skip-gap");
    assert_eq!(queued(&sandbox), [1, 2, 3]);
    script.answers(&[edits("another", &[(4, 20 * DAY)])]);
    assert!(sandbox.fails(1, &command).contains("a gap in its history"));
}

#[test]
fn a_position_of_release_0_1_0_resumes_without_loss() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let id =
        json!([{"topic": "a", "partition": 0, "timestamp": START + 11}, {"topic": "b", "partition": 0, "offset": -1}]);
    let outbox = Outbox::of(&wikimill_usage::Wikis::open(sandbox.path("w")).unwrap());
    let mut queue = outbox.queue();
    queue.set_stream_position(&format!("{:032x}", xxhash_rust::xxh3::xxh3_128(script.url.as_bytes())), id.to_string());
    queue.commit().unwrap();
    for options in ["", "/?since=5 --queue"] {
        script.answers(&[edits("a", &[(2, 10), (3, 10), (4, 8), (5, DAY)])]).follow(&sandbox, options);
        assert_eq!(script.asked()[0], "-59990");
    }
    assert_eq!(queued(&sandbox), [2, 3, 4, 5]);
}

#[test]
fn an_error_event_is_shown_and_ends_the_connection() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let broken = edits("a", &[(1, 0)]) + "event: error\ndata: broker\x1b[2J\ndata: is down\n\ndata: unread\n\n";
    script.answers(&[broken, edits("a", &[(1, 0), (2, 5)])]);
    let run = sandbox.run(&["dispatch", "w", "--follow", &script.url]);
    assert!(run.code == 0 && run.stderr.contains("reported an error: broker [2J is down"), "{}", run.stderr);
    assert_eq!(pages_of(&parse_lines(&run.stdout)), [1, 2]);
}

#[test]
fn a_url_that_is_no_stream_fails_without_showing_its_secrets() {
    let sandbox = Sandbox::with_labels(&["enwiki"], 1);
    let error = sandbox.fails(1, &["dispatch", "w", "--follow", &(serve(|_, _| status(404)) + "/?key=secret")]);
    assert!(error.contains("404") && !error.contains("secret"), "{error}");
    sandbox.fails(2, &["dispatch", "w", "--follow", "stream.txt"]);
}

#[test]
fn the_position_goes_by_the_stream_and_not_by_the_urls_spelling() {
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
    let event = |item, after| edit_event(item, "a", START + after, r#"[{"topic":"a"}]"#);
    let run = |streams: &str, events: String| {
        script
            .answers(&[event_stream(START + DAY, &events)])
            .follow(&sandbox, &format!("/v2/stream/{streams} --queue"));
        script.asked().remove(0)
    };
    assert_eq!(run("a", event(1, DAY)), "-");
    assert_eq!(run("a/?since=5", event(1, DAY)), (DAY - 60_000).to_string());
    assert_eq!(run("b,a", event(1, DAY) + &event(2, DAY + 10)), (DAY - 60_000).to_string());
    assert_eq!(run("a", event(2, DAY + 10) + &event(3, DAY + 20)), (DAY - 59_990).to_string());
    // The second stream was left behind by the last run.
    assert_eq!(run("a%2Cb", event(2, DAY + 10) + &event(3, DAY + 20)), (DAY - 59_990).to_string());
    assert_eq!((run("c", String::new()), queued(&sandbox)), ("-".into(), vec![1, 2, 3]));
}

#[test]
fn the_urls_since_holds_for_topics_that_have_not_been_heard() {
    for since in [&*(START - 73_600_000).to_string(), "2026-05-28", "2026-05-28T00:00Z", "2026-05-28T02:00:00%2B02:00"]
    {
        let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 5), Script::new());
        let first = event_stream(START, &edit_event(1, "a", START, r#"[{"topic":"a"}]"#));
        script.answers(&[first]).follow(&sandbox, &format!("/?since={since}"));
        script.answers(&[]).follow(&sandbox, "");
        assert_eq!(script.asked(), ["-73660000"], "{since}");
    }
    let (sandbox, script) = (Sandbox::with_labels(&["enwiki"], 1), Script::new());
    let url = format!("{}/?since=yesterday", script.answers(&[edits("a", &[(1, 0)])]).url);
    assert!(sandbox.fails(1, &["dispatch", "w", "--follow", &url]).contains("write `since` as"));
}

#[test]
fn a_gap_is_noticed_and_skipped_when_the_stream_comes_back_on_another_topic() {
    let (sandbox, answer) = (Sandbox::with_labels(&["enwiki"], 5), Arc::new(Mutex::new((None::<String>, false))));
    let served = answer.clone();
    let address = listen(move |stream| {
        let (events, stays_open) = std::mem::take(&mut *served.lock().unwrap());
        respond(stream.try_clone()?, |_, _| events.clone().unwrap_or_else(|| status(204)))?;
        if stays_open { std::io::copy(&mut &stream, &mut std::io::sink()).map(drop) } else { Ok(()) }
    });
    let run = |events: String, stays_open: bool, options: &[&str]| {
        *answer.lock().unwrap() = (Some(events), stays_open);
        sandbox.run(&[&["dispatch", "w", "--queue", "--follow", &format!("http://{address}")], options].concat())
    };
    assert_eq!(run(edits("eqiad", &[(1, 0)]), false, &[]).code, 0);
    let stopped = run(edits("codfw", &[(2, 40 * DAY)]), true, &[]);
    assert!(stopped.code == 1 && stopped.stderr.contains("a gap in its history"), "{}", stopped.stderr);
    assert!(!stopped.stderr.contains("connecting again"), "{}", stopped.stderr);
    assert_eq!(run(edits("codfw", &[(2, 40 * DAY)]), false, &["--skip-gap"]).code, 0);
    assert_eq!(run(edits("codfw", &[(2, 40 * DAY), (3, 41 * DAY)]), false, &[]).code, 0);
    assert_eq!(queued(&sandbox), [1, 2, 3]);
}
