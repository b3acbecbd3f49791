//! Linking: from the encoded chunks of the first pass to a store.
//!
//! Each step cuts one sorter's records into batches, encodes those on every core and writes them in order, so the files
//! depend on neither threads nor memory. On input in dump order no page is encoded again.

mod articles;
mod checkpoints;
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
mod huge_entity;
mod implied;
mod linker;
mod merge;
mod pages;
mod publish;
mod regroup;
mod sitelinks;
mod subjects;
mod superseded;
mod survey;
mod title_ranks;

use std::path::Path;

use checkpoints::Step;
pub use checkpoints::{Checkpoints, Progress};
pub use clues::Clues;
use linker::Linker;
pub use publish::{check_destination, commit, publish, remove_unnamed};
use wikimill_disk::Resources;
use wikimill_model::{EntityId, InputFilter, Namespaces};
use wikimill_segment::{Index, InputInfo, Manifest, Segment};

use crate::Result;
use crate::first_pass::LogSpan;

/// What the first pass found out about an input.
#[derive(Clone, Default)]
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
    /// The directory for the new store. It is empty, but for what a checkpoint names.
    pub staging: &'a Path,
    /// Wait for the disk. Without it a power cut may damage the store, which is fine for a temporary one.
    pub durable: bool,
    /// Called often with the current step's name. Returning `false` stops the run.
    pub proceed: &'a (dyn Fn(&'static str) -> bool + Sync),
}

/// Writes a store's files into the staging directory. [`publish`] makes them a store.
pub fn link(job: &LinkJob<'_>, mut checkpoints: Checkpoints<'_>) -> Result<Manifest> {
    let linker = Linker::new(job);
    let mut progress =
        checkpoints.take_resumed(job.scratch).unwrap_or_else(|| Progress::at_start(first_manifest(job), job.inputs));
    linker.restore(&progress.manifest.tables, &progress.runs)?;
    loop {
        let manifest = &mut progress.manifest;
        let next = match progress.next {
            Step::Records => write_records(&linker, &mut progress, &mut checkpoints).map(|()| Step::Dictionary)?,
            Step::Dictionary => write_dictionary(&linker, manifest).map(|()| Step::Checks)?,
            Step::Checks => check(&linker, manifest).map(|()| Step::Columns)?,
            Step::Columns => {
                if job.columns {
                    columns::write(&linker, &linker.map(manifest)?, manifest)?;
                }
                if job.index.is_empty() {
                    break;
                }
                Step::ExternalIds
            }
            Step::ExternalIds => {
                if !job.index.is_empty() {
                    manifest.index = external_ids::write(&linker, &linker.map(manifest)?)?;
                }
                break;
            }
        };
        checkpoints.end_step(&linker, &mut progress, next)?;
    }
    checkpoints.pending.finish()?;
    let manifest = Manifest { tables: linker.finish()?, ..progress.manifest };
    // The bitmaps may have been written twice.
    remove_unnamed(&manifest, job.staging).map(|()| manifest)
}

fn first_manifest(job: &LinkJob<'_>) -> Manifest {
    let info = |input: &Input| InputInfo { has_given_date: input.info.date.is_some(), ..input.info.clone() };
    let mut manifest = Manifest {
        namespaces: job.namespaces.clone(),
        filter: job.filter.clone(),
        inputs: job.inputs.iter().map(info).collect(),
        is_subset: is_subset(job.inputs),
        has_order: true,
        ..Manifest::default()
    };
    if let Some(mut languages) = manifest.input_languages() {
        languages.retain(|language| job.filter.keeps_language(language));
        manifest.filter.languages = Some(languages);
    }
    manifest
}

fn write_records(linker: &Linker<'_>, progress: &mut Progress, checkpoints: &mut Checkpoints<'_>) -> Result<()> {
    let survey = survey::Survey::of(linker)?;
    let may_supersede = linker.merges_inputs() || survey.has_repeats;
    if may_supersede {
        checkpoints.expect_copies();
    }
    let (common, unlisted) = (common::CommonTexts::find(linker, &survey)?, pages::Unlisted::default());
    let context = pages::PageContext { linker, common: &common, unlisted: &unlisted, may_supersede };
    let mut pages = pages::PageWriter::open(linker, &unlisted, progress.pages.as_ref())?;
    let mut key_ranges = gather::gather(context, &survey, &mut pages, progress, checkpoints)?;
    drop(survey);
    let manifest = &mut progress.manifest;
    let superseded = regroup::regroup(context, &mut key_ranges, &mut pages, manifest)?;
    drop(common);
    let uses = pages.finish(manifest)?;
    let write_nodes = || subjects::write_nodes(linker, &superseded, (key_ranges, uses), manifest);
    let (redirects, ()) = linker.both(|| directory::write_entities(linker), write_nodes)?;
    manifest.counts.redirects = redirects;
    Ok(())
}

fn write_dictionary(linker: &Linker<'_>, manifest: &mut Manifest) -> Result<()> {
    let ([references, values, ..], ()) = linker.both(
        || dictionary::write(linker),
        || sitelinks::write(linker, manifest).and_then(|()| directory::write_postings(linker, manifest)),
    )?;
    (manifest.counts.references, manifest.counts.values) = (references, values);
    Ok(())
}

fn check(linker: &Linker<'_>, manifest: &mut Manifest) -> Result<()> {
    let mut store = linker.map(manifest)?;
    if implied::add_to_postings(linker, &store)? {
        directory::write_postings(linker, manifest)?;
        manifest.has_implied_claims = true;
        store = linker.map(manifest)?;
    }
    for (input, info) in linker.job.inputs.iter().zip(&mut manifest.inputs) {
        if let Some(entity) = cut::entity_cut_short(&store, input)? {
            (info.partial, info.cut_entity) = (true, Some(entity));
        }
        info.partial |= cut_export::is_cut_export(&store, input)?;
        clues::check_unclaimed(&store, input)?;
        clues::check_doubtful_values(&store, input)?;
    }
    title_ranks::write(linker, &store)
}

/// Writes the columns and indexes of a finished store into the staging directory, and returns the manifest that names
/// them too.
pub fn add_columns(job: &LinkJob<'_>, store: &Segment) -> Result<Manifest> {
    let (linker, mut manifest) = (Linker::new(job), store.manifest().clone());
    columns::write(&linker, store, &mut manifest)?;
    manifest.tables.extend(linker.finish()?);
    Ok(manifest)
}

/// A subset stays one when merged, unless the other inputs hold most of what it was chosen from.
fn is_subset(inputs: &[Input]) -> bool {
    let (subsets, others): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| input.info.declared.is_subset());
    let other_entities: u64 = others.iter().map(|input| input.entities).sum();
    subsets.iter().any(|subset| other_entities <= subset.info.declared.source_entities / 2)
}
