//! `wikimill update` and `wikimill compact`

use std::path::PathBuf;
use std::time::Instant;

use indicatif::{HumanBytes, HumanCount};
use wikimill_ingest::Updated;
use wikimill_operations::{Result, diff};
use wikimill_store::Store;

use super::convert::with_progress;
use super::exit::Outcome;
use super::options::{OutputFile, ResourceArgs};
use super::output::Output;

/// Applies changed entities to a store in one commit, and lists the changes as `wikimill diff` does.
///
/// An entity is replaced whole, and only by a newer revision. In JSON lines, {"id":"Q5","missing":""} deletes and
/// {"entity":"Q5","redirect":"Q6"} merges.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill update wd changed.json | wikimill dispatch wikis")]
pub struct Args {
    /// The store, which others may go on reading meanwhile
    store: PathBuf,
    /// Entities as JSON, Turtle or N-Triples; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    resources: ResourceArgs,
}

/// Folds the layers that updates have left into one, which gives back their space and their time.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill compact wd")]
pub struct CompactArgs {
    /// The store, which others may go on reading meanwhile
    store: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (started, resources, mut output) =
        (Instant::now(), args.resources.resources(), Output::create(args.output.path())?);
    let Updated { before, after, not_newer, rejects } =
        with_progress(|observe| wikimill_ingest::update(&args.store, &args.files, &resources, observe))?;
    let found = diff::write(&Store::from(before), &Store::from(after), &resources, &mut output, |_, _| ())?;
    output.finish()?;
    let [updated, created, deleted, merged, not_newer] =
        [found.updated, found.created, found.deleted, found.merged, not_newer].map(HumanCount);
    say!(
        "{}: {updated} updated, {created} created, {deleted} deleted, {merged} merged and {not_newer} not newer in {:.2} s",
        args.store.display(),
        started.elapsed().as_secs_f64()
    );
    let Some((count, path)) = rejects else { return Ok(Outcome::Done) };
    say!("  {} rejected, and kept with the reasons in {}", HumanCount(count), path.display());
    Ok(Outcome::Rejected)
}

pub fn compact(args: CompactArgs) -> Result<Outcome> {
    let (started, name) = (Instant::now(), args.store.display());
    let compacted =
        with_progress(|observe| wikimill_ingest::compact(&args.store, &args.resources.resources(), observe))?;
    let (seconds, size) = (started.elapsed().as_secs_f64(), HumanBytes(compacted.manifest.bytes()));
    match compacted.layers {
        1 => say!("{name} has one layer already"),
        layers => say!("{name}: folded {layers} layers into one in {seconds:.2} s, {size}"),
    }
    Ok(Outcome::Done)
}
