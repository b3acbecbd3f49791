//! `wikimill diff`

use std::path::PathBuf;

use indicatif::HumanCount;
use wikimill_query::diff::{DiffSummary, diff};
use wikimill_store::Store;

use super::exit::Outcome;
use super::options::ResourceArgs;
use super::output::Output;
use super::progress::Progress;
use super::rejects::counted;

/// Lists what changed between two stores, as JSON lines in the vocabulary of Wikibase's change records.
///
/// Each line names an entity that was created, edited, deleted or merged, with the languages, properties and sites that
/// differ. `wikimill dispatch` turns the lines into pages.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill diff last-week this-week | wikimill dispatch wikis")]
pub struct Args {
    /// The earlier store
    old: PathBuf,
    /// The later store
    new: PathBuf,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Compare stores that differ in kinds, languages or completeness, and take what one lacks as deleted
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (old, new) = (Store::open(&args.old)?, Store::open(&args.new)?);
    if !args.force {
        old.check_comparable(&new)?;
    }
    for store in [&old, &new] {
        let rejected = store.manifest().inputs.iter().map(|input| input.rejected_lines).sum();
        if rejected > 0 {
            let (store, lines) = (store.path().display(), counted(rejected, "rejected line"));
            say!("warning: {store} lacks {lines} of its dump, which may show as changes");
        }
    }
    if let Some((before, after)) = old.manifest().date().zip(new.manifest().date()).filter(|(old, new)| old > new) {
        say!("warning: OLD is dated {before} and NEW {after}, so the changes run backwards");
    }
    let mut output = Output::create(args.output.as_deref())?;
    let most = old.known_ids().len().max(new.known_ids().len()) as u64;
    let progress = Progress::count("Comparing", Some(most), "entities");
    let report = |so_far: DiffSummary| progress.set(so_far.compared.min(most));
    let found = diff(&old, &new, &args.resources.resources(), &mut output, report)?;
    output.finish()?;
    let [compared, updated, created, deleted, merged] =
        [found.compared, found.updated, found.created, found.deleted, found.merged].map(HumanCount);
    progress.note(&format!(
        "Of {compared} entities: {updated} updated, {created} created, {deleted} deleted, {merged} merged"
    ));
    Ok(Outcome::Done)
}
