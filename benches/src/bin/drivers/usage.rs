//! The usage index against SQLite, and dispatch.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use wikimill_benches::usage_data as data;
use wikimill_disk::Resources;
use wikimill_model::EntityId;
use wikimill_usage::dispatch::{Action, Change, Dispatcher, Touched};
use wikimill_usage::{Code, Wikis};

const KEYS: usize = 50_000;
const ROUNDS: usize = 5;

pub fn run(arguments: &[&str]) -> Result<Value> {
    match *arguments {
        ["generate", rows] => {
            data::write_dump("enwiki", rows.parse()?, rows.parse()?, 1, &mut BufWriter::new(io::stdout().lock()))?;
            Ok(Value::Null)
        }
        ["lookups", wikis, sqlite] => lookups(wikis.as_ref(), sqlite.as_ref()),
        ["dispatch", scratch] => dispatch(scratch.as_ref()),
        _ => bail!("usage: generate ROWS | lookups WIKIS SQLITE | dispatch SCRATCH"),
    }
}

/// Looks up a key, and sums what it finds.
type Side<'a, K> = &'a mut dyn FnMut(&K) -> Result<u64>;

/// The fastest round's microseconds per key for each side. The sides take turns, and must give the same sums.
fn race<K>(keys: &[K], sides: [Side<K>; 2]) -> Result<Value> {
    let (mut best, mut sums) = ([f64::MAX; 2], [0; 2]);
    for (side, _) in (0..2).cycle().zip(0..2 * ROUNDS) {
        let start = Instant::now();
        sums[side] = keys.iter().map(&mut *sides[side]).sum::<Result<u64>>()?;
        best[side] = best[side].min(start.elapsed().as_secs_f64() * 1e6 / keys.len() as f64);
    }
    ensure!(sums[0] == sums[1] && sums[0] > 0, "the answers differ: {sums:?}");
    Ok(json!({"wikimill_us": best[0], "sqlite_us": best[1]}))
}

fn lookups(wikis: &Path, sqlite: &Path) -> Result<Value> {
    let snapshot = Wikis::open(wikis)?.snapshot()?;
    let (wiki, database) = (snapshot.wiki("enwiki")?, rusqlite::Connection::open(sqlite)?);
    // SQLite at its best: mapped, with room for every page, and holding its read lock.
    database.execute_batch("PRAGMA mmap_size = 20000000000; PRAGMA cache_size = -4000000; BEGIN")?;
    let (rows, mut random) = (wiki.info()?.usage_rows as i64, Rng::with_seed(2));
    let mut sample = database.prepare("SELECT eu_entity_id, eu_page_id FROM wbc_entity_usage WHERE eu_row_id = ?")?;
    let (mut cold, mut pages) = (Vec::new(), Vec::new());
    while cold.len() < KEYS {
        let (entity, page): (String, u32) = sample.query_row([random.i64(1..=rows)], |row| row.try_into())?;
        pages.extend((pages.len() < KEYS).then_some(page));
        cold.extend((wiki.pages(entity.parse()?, |_| true)?.len() <= 3).then_some(entity));
    }
    let hot = vec![EntityId::item(data::item(0)).to_string(); 10];

    let mut of_entity = database.prepare("SELECT eu_page_id FROM wbc_entity_usage WHERE eu_entity_id = ?")?;
    let mut found = Vec::new();
    let mut theirs = |entity: &String| {
        found.clear();
        for page in of_entity.query_map([entity], |row| row.get::<_, u32>(0))? {
            found.push(page?);
        }
        // A page comes once for each aspect. Dropping repeats here is cheaper than DISTINCT.
        found.sort_unstable();
        found.dedup();
        Ok(found.iter().map(|&page| u64::from(page)).sum())
    };
    let mut listed = Vec::new();
    let mut ours = |entity: &String| {
        wiki.list_pages(entity.parse()?, |_| true, &mut listed)?;
        Ok(listed.iter().map(|&page| u64::from(page)).sum())
    };
    let (hot_times, cold_times) = (race(&hot, [&mut ours, &mut theirs])?, race(&cold, [&mut ours, &mut theirs])?);

    let mut of_page = database.prepare("SELECT eu_entity_id, eu_aspect FROM wbc_entity_usage WHERE eu_page_id = ?")?;
    let mut theirs = |page: &u32| {
        let first_byte = |row: &rusqlite::Row, column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_bytes()?[0]);
        let rows = of_page.query_map([page], |row| Ok(u64::from(first_byte(row, 0)? + first_byte(row, 1)?)))?;
        Ok(rows.sum::<Result<u64, _>>()?)
    };
    let mut ours = |page: &u32| {
        Ok(wiki.usages(*page)?.iter().map(|usage| u64::from(b'Q' + usage.aspect.code().as_str().as_bytes()[0])).sum())
    };
    Ok(json!({
        "hot": hot_times,
        "cold": cold_times,
        "page": race(&pages, [&mut ours, &mut theirs])?,
        "hot_pages": wiki.pages(hot[0].parse()?, |_| true)?.len(),
        "keys": {"hot": hot, "cold": cold[..5000], "page": pages[..5000]},
    }))
}

/// Label edits over wikis whose sizes follow Zipf's law, imported one at a time.
fn dispatch(scratch: &Path) -> Result<Value> {
    const TAIL: u64 = 5_000_000;
    let (wikis, dump, mut results) = (Wikis::create(scratch.join("wikis"))?, scratch.join("dump.sql"), Vec::new());
    let mut first_wiki_only = Vec::new();
    for number in 1..=300 {
        let rows = 800_000 / number;
        data::write_dump(&format!("w{number}wiki"), rows, TAIL, number, &mut BufWriter::new(File::create(&dump)?))?;
        wikis.import(std::slice::from_ref(&dump), None, &Resources::default(), |_| Ok(()))?;
        if number == 1 {
            data::for_each_row(rows, TAIL, 1, |item, aspect, _| {
                first_wiki_only.extend((aspect == "S").then_some(item))
            });
        }
        if number == 3 || number == 300 {
            results.push(time_dispatch(&wikis, "with one subscriber", &first_wiki_only, Code::Sitelinks)?);
        }
    }
    let mut random = Rng::with_seed(3);
    let by_use: Vec<_> = (0..20_000).map(|_| data::item(data::zipf(&mut random, 20.0, TAIL as f64))).collect();
    let uniform: Vec<_> = (0..200_000).map(|_| data::item(random.u64(..TAIL))).collect();
    results.push(time_dispatch(&wikis, "any of 5 million, most unused", &uniform, Code::Label)?);
    results.push(time_dispatch(&wikis, "in proportion to use", &by_use, Code::Label)?);
    results.push(time_dispatch(&wikis, "the five hot entities", &[0, 1, 2, 3, 4].map(data::item), Code::Label)?);
    Ok(results.into())
}

fn time_dispatch(wikis: &Wikis, workload: &str, items: &[u32], code: Code) -> Result<Value> {
    let (snapshot, mut touched) = (wikis.snapshot()?, Touched::default());
    touched.add(code, "en");
    // Each by another user, so that none are coalesced.
    let change = |(user, &item): (usize, _)| Change {
        user: Some(user.to_string()),
        ..Change::new(EntityId::item(item), Action::Update, touched.clone())
    };
    let mut dispatcher = Dispatcher::new(&snapshot);
    dispatcher.threads = wikimill_disk::available_threads();
    let (mut best, mut pages, mut json) = (f64::MAX, 0, Vec::new());
    for _ in 0..3 {
        let (changes, start) = (items.iter().enumerate().map(change).collect(), Instant::now());
        pages = 0;
        dispatcher.dispatch(changes, |notice| -> Result<()> {
            pages += notice.pages.len();
            json.clear();
            Ok(serde_json::to_writer(&mut json, &notice)?)
        })?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(json!({
        "workload": workload,
        "wikis": snapshot.wiki_names().len(),
        "changes_per_second": items.len() as f64 / best,
        "pages_per_second": pages as f64 / best,
    }))
}
