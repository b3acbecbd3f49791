//! No event is lost when the stream breaks at random and the follower is killed at random.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use wikimill_net::{Client, Settings};
use wikimill_operations::follow::{FollowOptions, Follower};
use wikimill_usage::dispatch::{Change, Dispatcher, Outbox};
use wikimill_usage::{Snapshot, Wikis};

use super::server::{edit_event, event_stream, header, serve, since, status};
use super::*;

const START: i64 = 1_780_000_000_000;
const EVENTS: u64 = 16;
const TOPICS: [&str; 2] = ["eqiad", "codfw"];
/// Ends a run that makes no progress, so that it fails rather than hangs.
const MOST_REQUESTS: u32 = 500;

struct Event {
    item: u64,
    topic: usize,
    time: i64,
}

/// Resumes as Wikimedia's EventStreams do, and misbehaves in every way that they are known to.
struct Stream {
    random: Rng,
    now: i64,
    log: Vec<Event>,
    /// From this event on, the second data centre takes over. Without it, both topics are in use.
    switch: Option<u64>,
    /// Which follower is alive. It says so in its User-Agent.
    follower: u32,
    /// Events begin once the first follower has stored a position.
    is_open: bool,
    has_sent_all: bool,
    requests: u32,
}

impl Stream {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let switch = random.bool().then(|| random.u64(2..EVENTS));
        let now = START;
        Self { random, now, log: Vec::new(), switch, follower: 0, is_open: false, has_sent_all: false, requests: 0 }
    }

    /// Adds events, many of them stamped alike or up to 50 seconds before an earlier one.
    fn publish(&mut self, count: usize) {
        for item in (self.log.len() as u64 + 1..=EVENTS).take(count) {
            self.now += [0, 0, 1, 5_000, 40_000, 600_000][self.random.usize(..6)];
            let delay = [0, 0, 2, 50_000][self.random.usize(..4)];
            let topic = self.switch.map_or_else(|| self.random.usize(..2), |switch| usize::from(item >= switch));
            self.log.push(Event { item, topic, time: self.now - delay });
        }
    }

    /// The time from which each topic is asked for. `None` is its end.
    fn starts(head: &str) -> [Option<i64>; 2] {
        let Some(id) = header(head, "last-event-id") else { return [since(head); 2] };
        let places: Vec<Value> = serde_json::from_str(id).unwrap();
        TOPICS.map(|topic| places.iter().find(|place| place["topic"] == topic)?["timestamp"].as_i64())
    }

    fn answer(&mut self, head: &str) -> String {
        self.requests += 1;
        let is_current = head.contains(&format!("(follower-{})", self.follower));
        if !is_current || self.has_sent_all || self.requests > MOST_REQUESTS {
            return status(204);
        }
        let mut starts = Self::starts(head);
        if self.is_open && self.random.u8(..8) == 0 {
            return status([429, 503][self.random.usize(..2)]);
        } else if self.is_open {
            // Most events arrive while nobody is connected.
            let count = self.random.usize(..8);
            self.publish(count);
        }
        let end = if self.is_open { self.log.len() } else { 0 };
        // Kafka goes to a topic's first event that is late enough, and sends all that follow it.
        let mut has_started = [false; 2];
        let is_due = |&(index, event): &(usize, &Event)| {
            has_started[event.topic] |= starts[event.topic].map_or(index >= end, |start| event.time >= start);
            has_started[event.topic]
        };
        let mut due: Vec<_> = self.log.iter().enumerate().filter(is_due).map(|(_, event)| event).collect();
        // A reader may get all of one topic's backlog first, even if it has never heard from the other.
        if self.random.bool() {
            let first = self.random.usize(..2);
            due.sort_by_key(|event| event.topic != first);
        }

        let mut body = String::new();
        for event in due {
            starts[event.topic] = Some(event.time + 1);
            let place = |(topic, start)| match start {
                Some(start) => json!({"topic": topic, "partition": 0, "timestamp": start}),
                None => json!({"topic": topic, "partition": 0, "offset": -1}),
            };
            let id = Value::from_iter(TOPICS.into_iter().zip(starts).map(place)).to_string();
            body += &edit_event(event.item, TOPICS[event.topic], event.time, &id);
            if self.random.u8(..20) == 0 {
                body += &edit_event(event.item, "codfw", self.now, &id).replace("www.wikidata.org", "canary");
            }
        }
        match self.random.u8(..4) {
            _ if !self.is_open => {}
            0 => self.has_sent_all = self.log.len() as u64 == EVENTS,
            1 => {
                body.truncate(body[..self.random.usize(..=body.len())].rfind("\n\n").map_or(0, |at| at + 2));
                body += "event: error\ndata: the broker is down\n\n";
            }
            _ => body.truncate(self.random.usize(..=body.len())),
        }
        event_stream(self.now, &body)
    }

    /// The contact by which the next follower is known.
    fn next_follower(&mut self) -> String {
        (self.follower, self.has_sent_all) = (self.follower + 1, false);
        format!("follower-{}", self.follower)
    }
}

/// Whether a follower has stored where it began, and so from where nothing may be lost.
fn has_first_position(wikis: &Path) -> bool {
    std::fs::read_to_string(wikis.join("outbox/state")).is_ok_and(|state| state.contains("queue-"))
}

fn start_server() -> (Arc<Mutex<Stream>>, String) {
    let stream = Arc::new(Mutex::new(Stream::new(0)));
    let served = stream.clone();
    let url = serve(move |head, _| {
        // A pause ends the follower's batch, so that it commits in the middle of the stream.
        let pauses = served.lock().unwrap().random.u8(..3) == 0;
        let pauses = pauses || !served.lock().unwrap().is_open && since(head).is_some();
        std::thread::sleep(Duration::from_millis(if pauses { 60 } else { 0 }));
        served.lock().unwrap().answer(head)
    });
    (stream, url)
}

/// Asserts that every event's page is in the outbox, and returns how many are there more than once.
#[track_caller]
fn check_outbox(outbox: &Outbox, seed: u64) -> usize {
    let messages = outbox.read("enwiki", None, usize::MAX).unwrap();
    let mut counts = BTreeMap::<u64, usize>::new();
    for page in messages.iter().flat_map(|message| pages_of(&parse_lines(&message.json))) {
        *counts.entry(page).or_default() += 1;
    }
    assert!(counts.keys().copied().eq(1..=EVENTS), "seed {seed} queued only {counts:?}");
    counts.values().filter(|&&count| count > 1).count()
}

/// Does what `dispatch --follow --queue` does, and is abandoned before the step at which `dies` says so. Returns
/// whether the stream ended.
fn follow(url: &str, contact: &str, outbox: &Outbox, snapshot: &Snapshot, mut dies: impl FnMut() -> bool) -> bool {
    let settings = Settings { contact: contact.parse().ok(), first_pause: Duration::ZERO, ..Settings::default() };
    let (url, repository) = (url.parse().unwrap(), "wikidatawiki");
    let options =
        FollowOptions { url, repository: repository.into(), is_queued: true, resumes: true, skips_gaps: false };
    let mut follower = Follower::start(outbox, Arc::new(Client::new(settings)), options, |_| {}).unwrap();
    let mut queue = outbox.queue();
    while !dies() {
        let Some(batch) = follower.next_batch().unwrap() else { return true };
        let changes = batch.lines().filter_map(|(_, line)| Change::parse(line, repository).unwrap()).collect();
        let mut dispatcher = Dispatcher::new(snapshot);
        dispatcher.threads = 1;
        dispatcher.dispatch(changes, |notice| queue.push(&notice)).unwrap();
        follower.save_position(&mut queue);
        if dies() {
            break;
        }
        queue.commit().unwrap();
    }
    false
}

#[test]
fn no_event_is_lost_in_a_thousand_runs() {
    // The runs mostly wait, for the pause that ends a batch.
    const THREADS: u64 = 50;
    let sandbox = Sandbox::with_labels(&["enwiki"], EVENTS as u32);
    let snapshot = Wikis::open(sandbox.path("w")).unwrap().snapshot().unwrap();
    // Nothing here needs to survive a power cut, and in memory a sync costs nothing.
    let scratch = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let runs = |thread: u64| {
        let (stream, url) = start_server();
        let (mut repeats, mut deaths) = (0, 0);
        for seed in (thread..1000).step_by(THREADS as usize) {
            let wikis = scratch.path().join(seed.to_string());
            let outbox = Outbox::of(&Wikis::create(&wikis).unwrap());
            let follower = stream.lock().unwrap().follower;
            *stream.lock().unwrap() = Stream { follower, ..Stream::new(seed) };
            let contact = || stream.lock().unwrap().next_follower();
            let first_url = if seed % 2 == 0 { format!("{url}/?since={START}") } else { url.clone() };
            follow(&first_url, &contact(), &outbox, &snapshot, || has_first_position(&wikis));
            let (mut random, mut next) = (Rng::with_seed(seed), contact());
            stream.lock().unwrap().is_open = true;
            while !follow(&url, &next, &outbox, &snapshot, || random.u8(..4) == 0) {
                (next, deaths) = (contact(), deaths + 1);
            }
            repeats += check_outbox(&outbox, seed);
        }
        (repeats, deaths)
    };
    let totals: Vec<(usize, usize)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || runs(thread))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (repeats, deaths) = totals.iter().fold((0, 0), |sum, total| (sum.0 + total.0, sum.1 + total.1));
    println!("{deaths} followers were abandoned, and {repeats} events were queued twice");
    assert!(deaths >= 1000 && repeats == 0);
}

#[test]
fn no_event_is_lost_when_the_process_is_killed() {
    let run = |seed: u64| {
        let (sandbox, (stream, url)) = (Sandbox::with_labels(&["enwiki"], EVENTS as u32), start_server());
        *stream.lock().unwrap() = Stream::new(seed);
        let start = |is_open: bool| {
            let mut stream = stream.lock().unwrap();
            stream.is_open = is_open;
            let arguments = ["dispatch", "w", "--queue", "--follow", &url, "--contact", &stream.next_follower()];
            sandbox.command(&arguments).stderr(Stdio::null()).spawn().unwrap()
        };
        let (mut child, mut random) = (start(false), Rng::with_seed(seed));
        while !has_first_position(&sandbox.path("w")) {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        let mut kills = 0;
        let ended = loop {
            std::thread::sleep(Duration::from_millis(random.u64(..400 + 20 * kills)));
            if let Some(ended) = child.try_wait().unwrap() {
                break ended;
            }
            child.kill().and_then(|()| child.wait()).unwrap();
            (child, kills) = (start(true), kills + 1);
        };
        assert!(ended.success() && kills > 0, "seed {seed}");
        check_outbox(&Outbox::of(&Wikis::open(sandbox.path("w")).unwrap()), seed);
    };
    std::thread::scope(|scope| (0..20).for_each(|seed| _ = scope.spawn(move || run(seed))));
}
