//! What the steps of linking share: the sorters between them, and the tables that are finished.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use wikimill_disk::bytes::Cursor;
use wikimill_disk::publish::sync_file;
use wikimill_disk::{
    Background, BlobWriter, FileDigest, IoContext, KeptTable, KeyWriter, Malformed, PackedArrayWriter, Sorter, lock,
};
use wikimill_model::{Graph, InputFilter};
use wikimill_segment::format::frame::Frame;
use wikimill_segment::{Manifest, Segment, Table};

use super::LinkJob;
use crate::{Error, Result};

/// A batch, its graph and two waiting results, and as much again that the allocator keeps for the thread once it is free.
const BYTES_PER_THREAD: usize = 64 << 20;

/// The most sorters that hold records at one time.
const LIVE_SORTERS: usize = 5;

/// The sorters that one step fills for a later one.
pub struct Sorters {
    pub fragments: Sorter,
    /// Each record's entity, number and postings.
    pub directory: Sorter,
    /// Records about subjects that no entity owns.
    pub subjects: Sorter,
    /// Each use of a stored term.
    pub uses: Sorter,
    pub postings: Sorter,
    pub sitelinks: Sorter,
}

impl Sorters {
    pub fn all(&self) -> [&Sorter; 6] {
        let Self { fragments, directory, subjects, uses, postings, sitelinks } = self;
        [fragments, directory, subjects, uses, postings, sitelinks]
    }
}

pub struct Linker<'a> {
    pub job: &'a LinkJob<'a>,
    pub threads: usize,
    pub sorters: Sorters,
    digests: Mutex<BTreeMap<Table, FileDigest>>,
    syncs: Mutex<Background>,
}

fn new_sorter(job: &LinkJob<'_>, threads: usize) -> Sorter {
    Sorter::new(job.scratch, job.resources.memory / 2 / LIVE_SORTERS, threads)
}

impl<'a> Linker<'a> {
    pub fn new(job: &'a LinkJob<'a>) -> Self {
        let threads = job.resources.threads_within(BYTES_PER_THREAD);
        let [fragments, directory, subjects, uses, postings, sitelinks] = [(); 6].map(|()| new_sorter(job, threads));
        let sorters = Sorters { fragments, directory, subjects, uses, postings, sitelinks };
        Self { job, threads, sorters, digests: Mutex::default(), syncs: Mutex::default() }
    }

    /// Takes over the tables and the runs of an earlier run.
    pub fn restore(&self, tables: &BTreeMap<Table, FileDigest>, runs: &[Vec<KeptTable>]) -> Result<()> {
        lock(&self.digests).clone_from(tables);
        Ok(self.sorters.all().iter().zip(runs).try_for_each(|(sorter, runs)| sorter.restore(runs))?)
    }

    /// The finished tables, and the tasks that make the latest of them durable.
    pub fn tables_so_far(&self) -> (BTreeMap<Table, FileDigest>, Background) {
        (lock(&self.digests).clone(), std::mem::take(&mut lock(&self.syncs)))
    }

    /// Waits for the disk, and returns the finished tables.
    pub fn finish(self) -> Result<BTreeMap<Table, FileDigest>> {
        let (tables, mut syncs) = self.tables_so_far();
        Ok(syncs.finish().map(|()| tables)?)
    }

    /// A sorter for use within one step.
    pub fn sorter(&self) -> Sorter {
        new_sorter(self.job, self.threads)
    }

    /// Runs two steps side by side, so that each fills the cores while the other writes. Each has its own threads, so
    /// they take turns if memory is short.
    pub fn both<A: Send, B>(
        &self,
        one: impl FnOnce() -> Result<A> + Send,
        other: impl FnOnce() -> Result<B>,
    ) -> Result<(A, B)> {
        if self.threads == 1 || 2 * self.threads * BYTES_PER_THREAD > self.job.resources.memory / 2 {
            return Ok((one()?, other()?));
        }
        std::thread::scope(|scope| {
            let (one, other) = (scope.spawn(one), other());
            Ok((one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, other?))
        })
    }

    pub fn graph(&self) -> Graph {
        Graph::new(self.job.namespaces, &InputFilter::default(), 0)
    }

    pub fn merges_inputs(&self) -> bool {
        self.job.inputs.len() > 1
    }

    pub fn step(&self, name: &'static str) -> Result<()> {
        if (self.job.proceed)(name) { Ok(()) } else { Err(Error::Interrupted) }
    }

    /// A key is copied several times on its way into a shard, and several shards are under way at once.
    #[inline]
    pub fn check_key(&self, key: &[u8]) -> Result<()> {
        let fits = key.len() <= (self.job.resources.memory / 256).max(1 << 20);
        if fits { Ok(()) } else { Err(Error::Limit("a 256th of --memory in one IRI or title; give it more memory")) }
    }

    /// Reports a malformed record as damage in the scratch directory. This process wrote it, so the disk must have
    /// changed it.
    #[inline]
    pub fn sound<T>(&self, parsed: Result<T, Malformed>) -> Result<T> {
        Ok(parsed.at(self.job.scratch)?)
    }

    /// Visits the records in the payload of a compressed frame.
    pub fn each_record(&self, payload: &[u8], mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let records = self.sound(Frame::take(&mut Cursor(payload)).and_then(Frame::unpack))?;
        let mut rest = Cursor(&records);
        while !rest.is_empty() {
            visit(self.sound(rest.prefixed())?)?;
        }
        Ok(())
    }

    pub fn draft_path(&self, table: Table) -> PathBuf {
        self.job.staging.join(table.name())
    }

    pub fn blobs(&self, table: Table) -> Result<BlobWriter> {
        Ok(BlobWriter::create(&self.draft_path(table))?)
    }

    pub fn column(&self, table: Table) -> Result<PackedArrayWriter> {
        Ok(PackedArrayWriter::create(&self.draft_path(table))?)
    }

    pub fn keys(&self, table: Table) -> Result<KeyWriter> {
        Ok(KeyWriter::create(&self.draft_path(table))?)
    }

    /// Gives a finished file its final name, and sends it on its way to the disk.
    pub fn finish_table(&self, table: Table, finished: wikimill_disk::Result<FileDigest>) -> Result<()> {
        let (digest, draft) = (finished?, self.draft_path(table));
        let path = table.path(self.job.staging, digest);
        std::fs::rename(&draft, &path).at(&draft)?;
        if self.job.durable {
            lock(&self.syncs).start(move || sync_file(&path));
        }
        lock(&self.digests).insert(table, digest);
        Ok(())
    }

    pub fn has_finished(&self, table: Table) -> bool {
        lock(&self.digests).contains_key(&table)
    }

    /// The store, with the tables that are finished so far.
    pub fn map(&self, manifest: &Manifest) -> Result<Segment> {
        let tables = lock(&self.digests).clone();
        Ok(Segment::map(self.job.staging, Manifest { tables, ..manifest.clone() })?)
    }

    /// Maps a file that an earlier step finished.
    pub fn reopen<T>(&self, table: Table, open: fn(&Path, FileDigest) -> wikimill_disk::Result<T>) -> Result<T> {
        let digest = lock(&self.digests)[&table];
        Ok(open(&table.path(self.job.staging, digest), digest)?)
    }
}
