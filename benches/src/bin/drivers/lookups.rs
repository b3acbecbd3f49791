//! Look-ups, and SQLite as wikimapper uses it.
//!
//! - `sqlite STORE DIR` writes the store's sitelinks as wikimapper does: a database for each wiki.
//! - `titles STORE DIR` times title to id and back in both, and checks that they agree.
//! - `keys STORE` prints random sitelinks as TSV instead: site, title.
//! - `entities STORE` times the ids on standard input as JSON.
//! - `search STORE` times beginnings of random English titles.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;
use serde_json::{Value, json};
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_query::lookup::{EntityFilter, Query, Resolver, Sources, search, write_entity};
use wikimill_segment::Segment;
use wikimill_store::{Store, Table};

const KEYS: usize = 200_000;
const ROUNDS: u64 = 3;

pub fn run(arguments: &[&str]) -> Result<Value> {
    let store = Store::open(Path::new(arguments.get(1).context("expected a command and a store")?))?;
    match (arguments[0], arguments.get(2).map(Path::new)) {
        ("sqlite", Some(directory)) => write_databases(&store, directory),
        ("titles", Some(directory)) => titles(&store, directory),
        ("entities", None) => entities(&store),
        ("search", None) => searches(&store),
        ("keys", None) => {
            let sites = site_ids(&store)?;
            sample(&store, 0)?.iter().for_each(|link| println!("{}\t{}", sites[link.site], link.title));
            Ok(Value::Null)
        }
        _ => bail!("unknown command; see the top of lookups.rs"),
    }
}

fn site_ids(store: &Store) -> Result<Vec<String>> {
    store.manifest().sites.iter().map(|site| Ok(Site::from_host(&site.host).context("an unknown host")?.id)).collect()
}

fn write_databases(store: &Store, directory: &Path) -> Result<Value> {
    std::fs::create_dir_all(directory)?;
    let segment = Segment::open(store.path())?;
    let links = segment.sitelinks();
    for (site, id) in (0..).zip(site_ids(store)?) {
        let row = |title| Ok((links.item_of(title)?, links.sitelink(title)?.title().replace(' ', "_")));
        let mut rows = links.titles_of_site(site).map(row).collect::<Result<Vec<_>>>()?;
        // Pages are numbered by age, and so are items.
        rows.sort_unstable();
        let database = Connection::open(directory.join(id))?;
        database.execute_batch(
            "PRAGMA synchronous=OFF; BEGIN;
             CREATE TABLE mapping (wikipedia_id int PRIMARY KEY, wikipedia_title text, wikidata_id text)",
        )?;
        let mut insert = database.prepare("INSERT INTO mapping VALUES (?, ?, ?)")?;
        for (page, (item, title)) in (1..).zip(rows) {
            insert.execute((page, title, item.to_string()))?;
        }
        database.execute_batch(
            "CREATE UNIQUE INDEX idx_wikipedia_title ON mapping(wikipedia_title);
             CREATE INDEX idx_wikidata_id ON mapping(wikidata_id); COMMIT",
        )?;
    }
    Ok(json!({"sitelinks": store.manifest().counts.sitelinks}))
}

struct Sitelink {
    site: usize,
    title: String,
    underscored: String,
    item: String,
}

fn sample(store: &Store, seed: u64) -> Result<Vec<Sitelink>> {
    let segment = Segment::open(store.path())?;
    let (links, mut random) = (segment.sitelinks(), fastrand::Rng::with_seed(seed));
    let draw = |_| {
        let link = links.sitelink(random.u64(..links.titles().count()))?;
        let (title, item) = (link.title().to_owned(), links.item_of(link.number)?.to_string());
        Ok(Sitelink { site: link.site.into(), underscored: title.replace(' ', "_"), title, item })
    };
    (0..KEYS).map(draw).collect()
}

/// Microseconds for each of `keys`.
fn time<K>(keys: &[K], look_up: impl FnMut(&K) -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    keys.iter().try_for_each(look_up)?;
    Ok(started.elapsed().as_secs_f64() * 1e6 / keys.len() as f64)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn time_store(store: &Store, sites: &[String], keys: &[Sitelink]) -> Result<[f64; 2]> {
    let sources = Sources { store: Some(store), wikis: None };
    let resolvers = |site: &String| {
        let (from, to) = (Query { site: Some(site), ..Query::default() }, format!("{site}.title"));
        Ok([Resolver::new(sources, &from)?, Resolver::new(sources, &Query { to: Some(&to), ..Query::default() })?])
    };
    let resolvers = sites.iter().map(resolvers).collect::<Result<Vec<_>>>()?;
    let check = |resolver: &Resolver, key: &str, expected: &str| {
        ensure!(resolver.resolve(key)? == [expected], "{key} is not {expected}");
        Ok(())
    };
    Ok([
        time(keys, |link| check(&resolvers[link.site][0], &link.title, &link.item))?,
        time(keys, |link| check(&resolvers[link.site][1], &link.item, &link.title))?,
    ])
}

fn time_sqlite(databases: &[Connection], keys: &[Sitelink]) -> Result<[f64; 2]> {
    let run = |sql: &str, pick: fn(&Sitelink) -> (&str, &str)| {
        let mut statements = databases.iter().map(|database| database.prepare(sql)).collect::<Result<Vec<_>, _>>()?;
        time(keys, |link| {
            let (key, expected) = pick(link);
            let found: String = statements[link.site].query_row([key], |row| row.get(0))?;
            ensure!(found == expected, "{key} is not {expected}");
            Ok(())
        })
    };
    Ok([
        run("SELECT wikidata_id FROM mapping WHERE wikipedia_title=?", |link| (&link.underscored, &link.item))?,
        run("SELECT wikipedia_title FROM mapping WHERE wikidata_id=?", |link| (&link.item, &link.underscored))?,
    ])
}

fn titles(store: &Store, directory: &Path) -> Result<Value> {
    let sites = site_ids(store)?;
    let open = |setup: &str| -> Result<Vec<Connection>> {
        let open = |site| Connection::open(directory.join(site)).and_then(|db| db.execute_batch(setup).map(|()| db));
        Ok(sites.iter().map(open).collect::<Result<_, _>>()?)
    };
    let (plain, tuned) = (open("")?, open("PRAGMA mmap_size=2000000000; BEGIN")?);
    let mut rounds = Vec::new();
    // The first round maps the pages. Every round has other keys, and its drawing leaves some in the CPU's cache.
    let samples = (0..=ROUNDS).map(|seed| sample(store, seed)).collect::<Result<Vec<_>>>()?;
    for keys in &samples {
        rounds.push([time_sqlite(&plain, keys)?, time_store(store, &sites, keys)?, time_sqlite(&tuned, keys)?]);
    }
    let both_ways = |side: usize| [0, 1].map(|way| median(rounds[1..].iter().map(|round| round[side][way]).collect()));
    let tables =
        [Table::Titles, Table::TitleItems, Table::TitleFlags, Table::LinkItems, Table::LinkStarts, Table::LinkTitles];
    let sizes = sites.iter().map(|site| Ok(directory.join(site).metadata()?.len()));
    Ok(json!({
        "sitelinks": store.manifest().counts.sitelinks,
        "microseconds": {"sqlite": both_ways(0), "wikimill": both_ways(1), "sqlite tuned": both_ways(2)},
        "bytes": {
            "wikimill": tables.iter().map(|table| store.manifest().tables[table].file_bytes()).sum::<u64>(),
            "sqlite": sizes.sum::<Result<u64>>()?,
        },
    }))
}

fn entities(store: &Store) -> Result<Value> {
    let ids = std::io::stdin().lines().map(|line| Ok(line?.parse()?)).collect::<Result<Vec<EntityId>>>()?;
    let (filter, mut json) = (EntityFilter::new(store, &[], &[""; 0])?, Vec::new());
    // A new reader for each, as in the server, so that nothing stays decompressed.
    let mut read = |&id: &EntityId| {
        json.clear();
        ensure!(write_entity(&store.reader(), id, &filter, &mut json)?, "{id} is missing");
        Ok(())
    };
    Ok(json!({"microseconds": median((0..ROUNDS).map(|_| time(&ids, &mut read)).collect::<Result<_>>()?)}))
}

fn searches(store: &Store) -> Result<Value> {
    let english = site_ids(store)?.iter().position(|id| id == "enwiki").context("the store has no enwiki")?;
    let titles: Vec<_> = sample(store, 0)?.into_iter().filter(|link| link.site == english).take(500).collect();
    let mut report = Vec::new();
    for letters in [3, 6, 12] {
        let run = |link: &Sitelink| {
            black_box(search(store, "enwiki", &link.title.chars().take(letters).collect::<String>(), 10)?);
            Ok(())
        };
        report.push(json!([letters, time(&titles, run)?]));
    }
    Ok(report.into())
}
