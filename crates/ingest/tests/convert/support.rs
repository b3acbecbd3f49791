use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use wikimill_disk::Resources;
use wikimill_ingest::{Event, Options, Report, Result, convert};
use wikimill_segment::Segment;

pub type Triples = BTreeSet<String>;

/// Each triple in one spelling, by a parser that shares no code with ours.
pub fn parse(text: &[u8]) -> Vec<String> {
    let triples = oxttl::NTriplesParser::new().lenient().for_slice(text);
    triples.map(|triple| triple.unwrap().to_string()).collect()
}

pub fn set_of(text: &[u8]) -> Triples {
    parse(text).into_iter().collect()
}

pub fn generated(entities: u64, seed: u64) -> Vec<u8> {
    let mut dump = Vec::new();
    wikimill_synth::Generator { seed, ..wikimill_synth::Generator::new(entities) }.write_to(&mut dump).unwrap();
    dump
}

/// Options under which a small input crosses every boundary that a full dump does.
pub fn tiny(chunk_bytes: usize, page_triples: usize, threads: usize, memory: usize) -> Options {
    let mut options = Options { page_triples, force: true, temporary: true, ..Options::default() };
    options.container.chunk_bytes = chunk_bytes;
    options.resources = Resources { threads, memory, temp_dir: None };
    options
}

pub fn resumable() -> Options {
    Options { temporary: false, checkpoint_every: Duration::ZERO, ..tiny(300_000, 1_000, 2, 1 << 30) }
}

/// Stops at the event with this number.
pub fn stop_at(event: u32) -> impl Fn(Event<'_>) -> bool + Sync {
    let seen = AtomicU32::new(0);
    move |_| seen.fetch_add(1, Relaxed) < event
}

pub struct Bench(tempfile::TempDir);

impl Bench {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, dumps: &[&[u8]]) -> Vec<PathBuf> {
        let write = |(index, dump)| {
            let path = self.path(&format!("dump-{index}.nt"));
            std::fs::write(&path, dump).unwrap();
            path
        };
        dumps.iter().enumerate().map(write).collect()
    }

    pub fn convert(&self, dumps: &[&[u8]], options: &Options) -> Result<Report> {
        convert(&self.write(dumps), &self.path("store"), options, &|_| true)
    }

    pub fn store(&self, dumps: &[&[u8]], options: &Options) -> Segment {
        assert_eq!(self.convert(dumps, options).unwrap().rejects, None);
        Segment::open(&self.path("store")).unwrap()
    }
}

/// A store in a directory of its own.
pub struct Stored(Segment, #[expect(dead_code, reason = "it only has to outlive the store")] Bench);

impl Stored {
    pub fn new(dumps: &[&[u8]], options: &Options) -> Self {
        let bench = Bench::new();
        Self(bench.store(dumps, options), bench)
    }
}

impl std::ops::Deref for Stored {
    type Target = Segment;

    fn deref(&self) -> &Segment {
        &self.0
    }
}

pub fn export(store: &Segment) -> wikimill_segment::Result<Vec<u8>> {
    let mut text = Vec::new();
    store.export(&Resources::default(), &|_| Ok(()), &mut text)?;
    Ok(text)
}

/// The triples of a store, which must verify and repeat none.
pub fn triples_of(store: &Segment) -> Triples {
    store.verify(&Resources::default()).unwrap();
    let triples = set_of(&export(store).unwrap());
    assert_eq!(triples.len() as u64, store.manifest().counts.triples);
    triples
}

#[track_caller]
pub fn assert_same(found: &Triples, expected: &Triples, case: impl std::fmt::Debug) {
    let [extra, missing] =
        [(found, expected), (expected, found)].map(|(a, b)| a.difference(b).take(5).collect::<Vec<_>>());
    assert!(extra.is_empty() && missing.is_empty(), "{case:?}\nextra: {extra:#?}\nmissing: {missing:#?}");
}

/// Table files are named after their content, so equal names mean equal bytes.
pub fn table_files(store: &Path) -> BTreeSet<std::ffi::OsString> {
    std::fs::read_dir(store).unwrap().map(|entry| entry.unwrap().file_name()).collect()
}
