//! `wbgetentities` without its HTTP, and a key-value table of zstd-compressed JSON in SQLite.
//!
//! - `ids STORE COUNT` prints random ids of items.
//! - `narrow STORE DATABASE` fills the table with the ids on standard input. It then times both sides on each
//!   narrowed reply, 50 ids at a time, and checks that they agree.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;
use serde_json::{Value, json};
use simd_json::prelude::*;
use wikimill_model::{EntityId, EntityKind};
use wikimill_segment::Segment;
use wikimill_store::wikibase::{Dialect, JsonOptions, JsonWriter, Section};
use wikimill_store::{Json, Store};

const IDS_PER_CALL: usize = 50;
const ROUNDS: usize = 3;

/// `props`, and `languages` or `sitefilter`.
const CALLS: [(&str, &str); 7] = [
    ("labels", "en"),
    ("labels|descriptions", "en"),
    ("labels|descriptions|aliases", "en|de"),
    ("labels", ""),
    ("sitelinks", "enwiki"),
    ("claims", ""),
    ("labels|descriptions|aliases|claims|sitelinks", "en"),
];

pub fn run(arguments: &[&str]) -> Result<Value> {
    match *arguments {
        ["ids", store, count] => print_ids(&Segment::open(Path::new(store))?, count.parse()?).map(|()| Value::Null),
        ["narrow", store, database] => narrow(&Store::open(Path::new(store))?, &Connection::open(database)?),
        _ => bail!("unknown command; see the top of api.rs"),
    }
}

fn print_ids(store: &Segment, count: usize) -> Result<()> {
    let mut ordinals = Vec::from_iter(store.ordinals());
    fastrand::Rng::with_seed(0).shuffle(&mut ordinals);
    let mut printed = 0;
    for id in ordinals.into_iter().map(|ordinal| store.id_of(ordinal)) {
        let id = id?;
        if printed == count {
            break;
        } else if id.kind() == EntityKind::Item && store.redirect_of(id)?.is_none() {
            println!("{id}");
            printed += 1;
        }
    }
    Ok(())
}

fn options(props: &str, filter: &str) -> JsonOptions {
    let is_wanted = |section: &Section| props.split('|').any(|prop| prop == section.name(Dialect::Action));
    let languages = Some(filter).filter(|filter| !["", "enwiki"].contains(filter));
    JsonOptions {
        with_info: false,
        with_urls: false,
        sections: Section::ALL.into_iter().filter(is_wanted).collect(),
        languages: languages.map(|tags| tags.split('|').map(String::from).collect()),
        hosts: (filter == "enwiki").then(|| vec!["en.wikipedia.org".into()]),
        ..JsonOptions::default()
    }
}

/// Appends a list of the entities, as the server does with a reader of its own for each call.
fn ours(store: &Store, options: &JsonOptions, ids: &[EntityId], out: &mut Vec<u8>) -> Result<()> {
    let pairs = ids.iter().map(|&id| Ok((store.resolve(id)?, id))).collect::<Result<Vec<_>>>()?;
    let (mut text, mut json) = (Vec::with_capacity(out.capacity()), Json(out));
    json.open(b'[');
    for span in JsonWriter::new(&store.reader(), options).entities(&pairs, &mut text)? {
        json.raw(&text[span.context("an entity is missing")?]);
    }
    json.close(b']');
    Ok(())
}

struct Peer<'a> {
    select: rusqlite::Statement<'a>,
    zstd: zstd::bulk::Decompressor<'static>,
    text: Vec<u8>,
    buffers: simd_json::Buffers,
}

impl Peer<'_> {
    /// The same list: each row is decompressed and parsed to simd-json's tape, and the wanted members are written.
    fn answer(&mut self, (props, filter): (&str, &str), ids: &[EntityId], out: &mut Vec<u8>) -> Result<()> {
        let (props, filter) =
            (Vec::from_iter(props.split('|').chain(["id", "type"])), Vec::from_iter(filter.split('|')));
        let mut json = Json(out);
        json.open(b'[');
        for id in ids {
            let mut rows = self.select.query([id.number()])?;
            let row = rows.next()?.context("a row is missing")?;
            self.zstd.decompress_to_buffer(row.get_ref(0)?.as_blob()?, &mut self.text)?;
            let tape = simd_json::to_tape_with_buffers(&mut self.text, &mut self.buffers)?;
            json.open(b'{');
            for (name, member) in
                tape.as_value().as_object().context("no object")?.iter().filter(|it| props.contains(&it.0))
            {
                let is_filtered = filter != [""] && name != "claims" && (name == "sitelinks") == (filter == ["enwiki"]);
                json.key(name);
                let Some(members) = member.as_object().filter(|_| is_filtered) else {
                    member.write(json.0)?;
                    continue;
                };
                json.open(b'{');
                for (key, value) in members.iter().filter(|it| filter.contains(&it.0)) {
                    value.write(json.key(key).0)?;
                }
                json.close(b'}');
            }
            json.close(b'}');
        }
        json.close(b']');
        Ok(())
    }
}

fn narrow(store: &Store, database: &Connection) -> Result<Value> {
    let ids = std::io::stdin().lines().map(|line| Ok(line?.parse()?)).collect::<Result<Vec<EntityId>>>()?;
    database.execute_batch(
        "PRAGMA synchronous=OFF; PRAGMA page_size=16384; PRAGMA mmap_size=2000000000; BEGIN;
         DROP TABLE IF EXISTS entities; CREATE TABLE entities (id INTEGER PRIMARY KEY, json BLOB)",
    )?;
    let (whole, mut text) = (JsonOptions { with_urls: false, ..JsonOptions::default() }, Vec::new());
    let (mut insert, mut zstd) =
        (database.prepare("INSERT INTO entities VALUES (?, ?)")?, zstd::bulk::Compressor::new(3)?);
    let mut ascending = ids.clone();
    ascending.sort_unstable();
    for id in ascending {
        text.clear();
        JsonWriter::new(&store.reader(), &whole).entity(id, id, &mut text)?;
        insert.execute((id.number(), zstd.compress(&text)?))?;
    }
    database.execute_batch("COMMIT; BEGIN")?;
    let (select, text) = (database.prepare("SELECT json FROM entities WHERE id=?")?, Vec::with_capacity(64 << 20));
    let mut peer = Peer { select, text, zstd: zstd::bulk::Decompressor::new()?, buffers: Default::default() };

    let mut report = Vec::new();
    for call @ (props, filter) in CALLS {
        let (options, mut replies, mut best) = (options(props, filter), [Vec::new(), Vec::new()], [f64::MAX; 2]);
        // The first round only maps the pages. Each later one has other ids, so that none is in the CPU's cache.
        let share = ids.len().div_ceil(ROUNDS);
        for (round, ids) in [&ids[..]].into_iter().chain(ids.chunks(share)).enumerate() {
            for (side, reply) in replies.iter_mut().enumerate().filter(|(side, _)| round > 0 || *side == 0) {
                let started = Instant::now();
                for ids in ids.chunks(IDS_PER_CALL) {
                    reply.clear();
                    if side == 0 { ours(store, &options, ids, reply)? } else { peer.answer(call, ids, reply)? }
                }
                if round > 0 {
                    best[side] = best[side].min(started.elapsed().as_secs_f64() / ids.len() as f64);
                }
            }
            let [ours, theirs] = replies.each_ref().map(|reply| serde_json::from_slice::<Value>(reply).ok());
            ensure!(round == 0 || ours.is_some() && ours == theirs, "the replies to {call:?} differ");
        }
        report.push(json!({"props": props, "filter": filter, "wikimill": best[0], "sqlite": best[1]}));
    }
    Ok(report.into())
}
