//! The peers of `convert` that are Rust crates, and its own serial share.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use wikimill_benches::{Corpus, REFERENCE};
use wikimill_disk::Resources;
use wikimill_ingest::{Event, Options, convert};

pub fn run(arguments: &[&str]) -> Result<Value> {
    match *arguments {
        ["hdt", dump, output] => hdt(dump, output),
        ["mibz2", dump] => mibz2(dump),
        ["serde-json", dump] => serde_json(dump),
        ["scanner", scratch] => scanner(scratch),
        ["shares", dump, store, memory] => shares(dump, store, memory),
        _ => {
            bail!("usage: hdt DUMP OUTPUT | mibz2 DUMP | serde-json DUMP | scanner SCRATCH | shares DUMP STORE MEMORY")
        }
    }
}

/// The number of triples.
fn hdt(dump: &str, output: &str) -> Result<Value> {
    let (hdt, mut file) = (hdt::Hdt::read_nt(dump)?, BufWriter::new(File::create(output)?));
    hdt.write(&mut file)?;
    file.flush()?;
    Ok(hdt.triples.adjlist_z.len().into())
}

/// The length of the text, decoded on every core.
fn mibz2(dump: &str) -> Result<Value> {
    let decoder = mibz2::BzReader::parallel(File::open(dump)?, wikimill_disk::available_threads());
    Ok(io::copy(&mut BufReader::with_capacity(1 << 20, decoder), &mut io::sink())?.into())
}

/// The seconds to parse each line into a `Value` on one core. Reading is left out, in the peer's favour.
fn serde_json(dump: &str) -> Result<Value> {
    let dump = fs::read_to_string(dump)?;
    let lines = Vec::from_iter(dump.lines().filter(|line| line.starts_with('{')));
    let started = Instant::now();
    for line in lines {
        std::hint::black_box(serde_json::from_str::<Value>(line.trim_end_matches(','))?);
    }
    Ok(started.elapsed().as_secs_f64().into())
}

/// The least seconds that the scanner and `oxttl` take for the same text.
fn scanner(scratch: &str) -> Result<Value> {
    let corpus = Corpus::create(scratch.as_ref())?;
    let (mut sides, mut best, mut counts) =
        ([corpus.workload("scan")?, corpus.workload(REFERENCE)?], [f64::MAX; 2], [0; 2]);
    for side in (0..2).cycle().take(40) {
        let started = Instant::now();
        counts[side] = sides[side](&mut io::sink())?;
        best[side] = best[side].min(started.elapsed().as_secs_f64());
    }
    ensure!(counts[0] == counts[1], "the numbers of triples differ: {counts:?}");
    Ok(json!(best))
}

/// Of a conversion on one thread, the seconds that more cores would share and those that they would not, by step too.
fn shares(dump: &str, store: &str, memory: &str) -> Result<Value> {
    let mut options = Options { force: true, ..Options::default() };
    options.resources = Resources::new(Some(Resources::parse_memory(memory).map_err(anyhow::Error::msg)?), 1, None);
    let (started, steps) = (Instant::now(), Mutex::new((BTreeMap::<_, [f64; 2]>::new(), "reading", [0.0; 2])));
    let enter = |next| {
        let (spent, step, before) = &mut *steps.lock().expect("nothing here panics");
        let parallel = wikimill_disk::parallel_time().as_secs_f64();
        let (now, spent) = ([parallel, started.elapsed().as_secs_f64() - parallel], spent.entry(*step).or_default());
        (*spent, *step, *before) = ([0, 1].map(|share| spent[share] + now[share] - before[share]), next, now);
        true
    };
    let observe = |event: Event<'_>| if let Event::Linking(step) = event { enter(step) } else { true };
    let triples = convert(&[dump.into()], store.as_ref(), &options, &observe)?.manifest.map(|made| made.counts.triples);
    enter("done");
    let (steps, _, [parallel, serial]) = steps.into_inner()?;
    Ok(json!({"triples": triples, "parallel": parallel, "serial": serial, "steps": steps}))
}
