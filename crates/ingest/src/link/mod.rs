//! Linking: from the encoded chunks of the first pass to a store.
//!
//! Each step merges one sorter into batches, encodes those on every core and writes them in order, so the files
//! depend on neither threads nor memory. On input in dump order no page is decoded or encoded again.

mod articles;
mod clues;
mod columns;
mod common;
mod copies;
mod cut;
mod cut_export;
mod dictionary;
mod directory;
mod external_ids;
mod gather;
mod implied;
mod merge;
mod pages;
mod publish;
mod regroup;
mod sitelinks;
mod subjects;
mod superseded;
mod title_ranks;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use wikimill_disk::publish::sync_file;
use wikimill_disk::{
    Background, BlobWriter, FileDigest, IoContext, KeyWriter, Malformed, PackedArrayWriter, Resources, Sorter,
};
use wikimill_model::{EntityId, Graph, InputFilter, Namespaces};

pub use clues::Clues;
pub use publish::{check_destination, commit, publish, remove_unnamed};

use crate::first_pass::LogSpan;
use crate::{Error, Result};
use wikimill_segment::names::NamesJob;
use wikimill_segment::{Index, InputInfo, Manifest, Segment, Table};

/// A batch, its graph and two waiting results.
const BYTES_PER_THREAD: usize = 32 << 20;

/// The most sorters that hold records at one time.
const LIVE_SORTERS: usize = 5;

/// What the first pass found out about an input.
#[derive(Clone)]
pub struct Input {
    pub info: InputInfo,
    /// JSON gives each entity in one piece.
    pub is_json: bool,
    /// The sum of [`EncodedChunk::entities`](crate::first_pass::EncodedChunk::entities).
    pub entities: u64,
    /// The last entity that opens in it.
    pub last_entity: Option<EntityId>,
    /// Its last triple is a claim or part of a statement.
    pub ends_in_statements: bool,
    pub clues: Clues,
}

pub struct LinkJob<'a> {
    /// In the order of the text, which tells the revisions within an input apart.
    pub logs: &'a [LogSpan],
    pub namespaces: &'a Namespaces,
    pub filter: &'a InputFilter,
    pub index: &'a Index,
    /// Write the columns, the reverse index and the index of names too.
    pub columns: bool,
    /// In the order of their numbers. The manifest gets them with their dates, and with any cut that linking finds.
    pub inputs: &'a [Input],
    pub resources: &'a Resources,
    /// [`PAGE_TRIPLES`](crate::first_pass::PAGE_TRIPLES) outside tests.
    pub page_triples: usize,
    /// Where sorters spill.
    pub scratch: &'a Path,
    /// An empty directory for the new store.
    pub staging: &'a Path,
    /// Wait for the disk. Without it a power cut may damage the store, which is fine for a temporary one.
    pub durable: bool,
    /// Called often with the current step's name. Returning `false` stops the run.
    pub proceed: &'a (dyn Fn(&'static str) -> bool + Sync),
}

/// Writes a store's files into the staging directory. [`publish`] makes them a store.
pub fn link(job: &LinkJob<'_>) -> Result<Manifest> {
    let linker = Linker::new(job);
    let mut manifest = Manifest {
        namespaces: job.namespaces.clone(),
        filter: job.filter.clone(),
        inputs: job
            .inputs
            .iter()
            .map(|input| InputInfo { has_given_date: input.info.date.is_some(), ..input.info.clone() })
            .collect(),
        is_subset: is_subset(job.inputs),
        has_order: true,
        ..Manifest::default()
    };
    if let Some(mut languages) = manifest.input_languages() {
        languages.retain(|language| job.filter.keeps_language(language));
        manifest.filter.languages = Some(languages);
    }
    let [uses, subjects, directory] = [(); 3].map(|()| linker.sorter());

    let mut pages = pages::PageSink::new(&linker, &directory)?;
    let survey = gather::survey(&linker)?;
    let common = common::CommonTexts::find(&linker, &survey.bookmarks)?;
    let may_supersede = linker.merges_inputs() || survey.has_repeats;
    let page_context =
        pages::PageContext { linker: &linker, common: &common, uses: &uses, subjects: &subjects, may_supersede };
    let superseded =
        regroup::regroup(page_context, gather::gather(page_context, survey, &mut pages)?, &mut pages, &mut manifest)?;
    drop(common);
    let mut positions = pages.finish(&mut manifest)?;

    let postings = linker.sorter();
    let (redirects, links) = linker.both(
        || directory::write_entities(&linker, directory, &postings),
        || subjects::write_nodes(&linker, subjects, &superseded, &uses, &mut positions, &mut manifest),
    )?;
    drop(superseded);
    manifest.counts.redirects = redirects;
    let ([references, values, ..], ()) = linker.both(
        || dictionary::write(&linker, uses),
        || {
            sitelinks::write(&linker, links, &postings, &mut manifest)
                .and_then(|()| directory::write_postings(&linker, postings, &mut manifest))
        },
    )?;
    (manifest.counts.references, manifest.counts.values) = (references, values);

    let mut store = linker.map(&manifest)?;
    if let Some(postings) = implied::postings(&linker, &store)? {
        drop(store);
        linker.discard(Table::Postings)?;
        directory::write_postings(&linker, postings, &mut manifest)?;
        manifest.has_implied_claims = true;
        store = linker.map(&manifest)?;
    }
    for (input, info) in job.inputs.iter().zip(&mut manifest.inputs) {
        if let Some(entity) = cut::entity_cut_short(&store, input)? {
            (info.partial, info.cut_entity) = (true, Some(entity));
        }
        info.partial |= cut_export::is_cut_export(&store, input)?;
        clues::check_unclaimed(&store, input)?;
        clues::check_doubtful_values(&store, input)?;
    }
    title_ranks::write(&linker, &store)?;
    if !job.index.is_empty() {
        manifest.index = external_ids::write(&linker, &store)?;
    }
    if job.columns {
        columns::write(&linker, &store, &mut manifest)?;
        write_names(&linker, &store)?;
    }
    manifest.tables = linker.finish()?;
    Ok(manifest)
}

/// Writes the columns and indexes of a finished store into the staging directory, and returns the manifest that names them too.
pub fn add_columns(job: &LinkJob<'_>, store: &Segment) -> Result<Manifest> {
    let (linker, mut manifest) = (Linker::new(job), store.manifest().clone());
    columns::write(&linker, store, &mut manifest)?;
    write_names(&linker, store)?;
    manifest.tables.extend(linker.finish()?);
    Ok(manifest)
}

fn write_names(linker: &Linker<'_>, store: &Segment) -> Result<()> {
    let LinkJob { staging: directory, scratch, resources, .. } = *linker.job;
    let job = NamesJob { directory, scratch, memory: resources.memory / 2, threads: linker.threads };
    let tables = wikimill_segment::names::write_names(store, &job, || linker.step("names"))?;
    tables.into_iter().try_for_each(|(table, digest)| linker.finish_table(table, Ok(digest)))
}

/// A subset stays one when merged, unless the other inputs hold most of what it was chosen from.
fn is_subset(inputs: &[Input]) -> bool {
    let (subsets, others): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| input.info.declared.is_subset());
    let other_entities: u64 = others.iter().map(|input| input.entities).sum();
    subsets.iter().any(|subset| other_entities <= subset.info.declared.source_entities / 2)
}

/// What the steps share.
struct Linker<'a> {
    job: &'a LinkJob<'a>,
    threads: usize,
    digests: Mutex<BTreeMap<Table, FileDigest>>,
    syncs: Mutex<Background>,
}

impl<'a> Linker<'a> {
    fn new(job: &'a LinkJob<'a>) -> Self {
        let threads = job.resources.threads_within(BYTES_PER_THREAD);
        Self { job, threads, digests: Mutex::default(), syncs: Mutex::default() }
    }

    /// Waits for the disk, and returns the finished tables.
    fn finish(self) -> Result<BTreeMap<Table, FileDigest>> {
        self.syncs.into_inner().unwrap_or_default().finish()?;
        Ok(self.digests.into_inner().unwrap_or_default())
    }

    fn sorter(&self) -> Sorter {
        Sorter::new(self.job.scratch, self.job.resources.memory / 2 / LIVE_SORTERS, self.threads)
    }

    /// Runs two steps side by side, so that each fills the cores while the other merges.
    fn both<A: Send, B>(
        &self,
        one: impl FnOnce() -> Result<A> + Send,
        other: impl FnOnce() -> Result<B>,
    ) -> Result<(A, B)> {
        if self.threads == 1 {
            return Ok((one()?, other()?));
        }
        std::thread::scope(|scope| {
            let (one, other) = (scope.spawn(one), other());
            Ok((one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, other?))
        })
    }

    fn graph(&self) -> Graph {
        Graph::new(self.job.namespaces, &InputFilter::default(), 0)
    }

    fn merges_inputs(&self) -> bool {
        self.job.inputs.len() > 1
    }

    fn step(&self, name: &'static str) -> Result<()> {
        if (self.job.proceed)(name) { Ok(()) } else { Err(Error::Interrupted) }
    }

    /// A key is copied several times on its way into a shard, and several shards are under way at once.
    #[inline]
    fn check_key(&self, key: &[u8]) -> Result<()> {
        let fits = key.len() <= (self.job.resources.memory / 256).max(1 << 20);
        if fits { Ok(()) } else { Err(Error::Limit("a 256th of --memory in one IRI or title; give it more memory")) }
    }

    /// Reports a malformed record as damage in the scratch directory. This process wrote it, so the disk must have
    /// changed it.
    #[inline]
    fn sound<T>(&self, parsed: Result<T, Malformed>) -> Result<T> {
        Ok(parsed.at(self.job.scratch)?)
    }

    fn draft_path(&self, table: Table) -> PathBuf {
        self.job.staging.join(table.name())
    }

    fn blobs(&self, table: Table) -> Result<BlobWriter> {
        Ok(BlobWriter::create(&self.draft_path(table))?)
    }

    fn column(&self, table: Table) -> Result<PackedArrayWriter> {
        Ok(PackedArrayWriter::create(&self.draft_path(table))?)
    }

    fn keys(&self, table: Table) -> Result<KeyWriter> {
        Ok(KeyWriter::create(&self.draft_path(table))?)
    }

    /// Gives a finished file its final name, and sends it on its way to the disk.
    fn finish_table(&self, table: Table, finished: wikimill_disk::Result<FileDigest>) -> Result<()> {
        let (digest, draft) = (finished?, self.draft_path(table));
        let path = table.path(self.job.staging, digest);
        std::fs::rename(&draft, &path).at(&draft)?;
        if self.job.durable {
            self.syncs.lock().expect("starting cannot panic").start(move || sync_file(&path));
        }
        self.digests.lock().expect("inserting cannot panic").insert(table, digest);
        Ok(())
    }

    /// Removes a finished file, so that it can be written again.
    fn discard(&self, table: Table) -> Result<()> {
        self.syncs.lock().expect("starting cannot panic").finish()?;
        let path = table.path(self.job.staging, self.digests.lock().expect("inserting cannot panic")[&table]);
        Ok(std::fs::remove_file(&path).at(&path)?)
    }

    /// The store, with the tables that are finished so far.
    fn map(&self, manifest: &Manifest) -> Result<Segment> {
        let tables = self.digests.lock().expect("inserting cannot panic").clone();
        Ok(Segment::map(self.job.staging, Manifest { tables, ..manifest.clone() })?)
    }

    /// Maps a file that an earlier step finished.
    fn reopen<T>(&self, table: Table, open: fn(&Path, FileDigest) -> wikimill_disk::Result<T>) -> Result<T> {
        let digest = self.digests.lock().expect("inserting cannot panic")[&table];
        Ok(open(&table.path(self.job.staging, digest), digest)?)
    }
}
