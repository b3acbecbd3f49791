//! Events, their ids, changes and saved streams. The first line is a stored position, an event's id or a URL. The rest
//! is read as a file of changes, and as a stream in which each form feed is a broken connection.
#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::{Duration, UNIX_EPOCH};

use axum::http::HeaderValue;
use wikimill_fuzz::sample::Sample;
use wikimill_fuzz::{shown, split};
use wikimill_net::stream::{Item, Position, Subscription, spellings, stream_names, with_companion};
use wikimill_net::{Client, Settings, Url};
use wikimill_usage::dispatch::{Change, Dispatcher, EventJoiner};
use wikimill_usage::{Error, Snapshot, Update, Wikis};

static WIKIS: LazyLock<(Arc<Snapshot>, Sample)> = LazyLock::new(|| {
    let sample = Sample::wikis();
    (Wikis::open(&sample.path).unwrap().snapshot().unwrap(), sample)
});

fn read_file(text: &[u8]) {
    let lines = (1..).zip(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii));
    let mut joiner = EventJoiner::default();
    let batches = [joiner.join(lines.filter(|(_, line)| !line.is_empty())), joiner.finish()];
    let parse = |(_, line)| {
        shown(Update::parse(line));
        shown(Change::parse(line, "wikidatawiki")).flatten()
    };
    let changes = Vec::from_iter(batches.iter().flat_map(|batch| batch.lines()).filter_map(parse));
    let mut dispatcher = Dispatcher::new(&WIKIS.0);
    dispatcher.threads = 1;
    dispatcher.dispatch(changes, |_| Ok::<_, Error>(())).unwrap();
}

fn read_stream(start: &str, text: &[u8]) {
    let (mut position, url) = match start.parse::<Url>() {
        Ok(url) => {
            _ = (stream_names(&url), spellings(&url), with_companion(&url, &["recentchange"], "other"));
            (Position::default(), url)
        }
        Err(_) if !start.bytes().all(|byte| (b' '..=b'~').contains(&byte)) => return,
        Err(_) => {
            let position = serde_json::from_str(start).unwrap_or_else(|_| Position::after_event_id(start));
            (position, "http://wiki.test/v2/stream/recentchange".parse().unwrap())
        }
    };
    let (client, first) = (Client::new(Settings::default()).into(), position.clone());
    let skips_gaps = text.len().is_multiple_of(2);
    let subscription = Subscription { client, url, fallback: None, position: first.clone(), skips_gaps };
    let date = UNIX_EPOCH + Duration::from_secs(1_736_164_800);
    let ids = subscription.replay(text.split(|&byte| byte == 0x0c), date, |item| {
        if let Item::Step(step) | Item::Event { step: Some(step), .. } = item {
            position.advance(&step);
        }
        true
    });
    assert!(start.starts_with('{') || ids.iter().all(|id| HeaderValue::from_str(id).is_ok()), "{ids:?}");
    assert_eq!(serde_json::from_str::<Position>(&serde_json::to_string(&position).unwrap()).unwrap(), position);
    position.earliest(first);
}

wikimill_fuzz::target!(|input| {
    let (start, text) = split(input, b'\n');
    read_file(text);
    read_stream(&String::from_utf8_lossy(start), text);
});
