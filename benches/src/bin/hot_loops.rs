//! The repeatable half of `scripts/track.py`: `hot_loops DIRECTORY` writes the corpus and lists its sizes and workloads;
//! `hot_loops DIRECTORY WORKLOAD` runs one once, inside a function that Callgrind can single out. It then runs it
//! again, unmeasured, to put its output in `DIRECTORY/output`.

use std::alloc::System;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use wikimill_benches::{Corpus, WORKLOADS, Workload};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[inline(never)]
fn measured(workload: &mut Workload) -> Result<u64> {
    std::hint::black_box(workload(&mut std::io::sink()))
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let directory = arguments.next().context("usage: hot_loops DIRECTORY [WORKLOAD]")?;
    let Some(name) = arguments.next() else {
        let [triple, row] = Corpus::create(directory.as_ref())?.sizes()?;
        println!("{}", json!({"workloads": WORKLOADS, "bytes": {"a triple": triple, "a usage row": row}}));
        return Ok(());
    };
    let corpus = Corpus(directory.into());
    let mut workload = corpus.workload(&name)?;
    let region = Region::new(ALLOCATOR);
    let items = measured(&mut workload)?;
    let allocations = region.change().allocations + region.change().reallocations;
    let mut output = Vec::new();
    ensure!(workload(&mut output)? == items, "{name} gave another result the second time");
    std::fs::write(corpus.0.join("output"), output)?;
    println!("{}", json!({"items": items, "allocations": allocations}));
    Ok(())
}
