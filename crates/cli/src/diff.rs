//! `wikimill diff`

use std::path::PathBuf;

use indicatif::HumanCount;
use wikimill_operations::Result;
use wikimill_operations::diff;
use wikimill_store::Store;

use super::exit::Outcome;
use super::options::{OutputFile, ResourceArgs};
use super::output::{Output, warn};
use super::progress::Progress;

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
    #[command(flatten)]
    output: OutputFile,
    /// Compare stores that differ in kinds, languages or completeness, and take what one lacks as deleted
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (old, new) = (Store::open(&args.old)?, Store::open(&args.new)?);
    warn(diff::check(&old, &new, args.force)?);
    let mut output = Output::create(args.output.path())?;
    let mut progress = None;
    let found = diff::write(&old, &new, &args.resources.resources(), &mut output, |done, total| {
        progress.get_or_insert_with(|| Progress::count("Comparing", Some(total), "entities")).set(done);
    })?;
    drop(progress);
    output.finish()?;
    let [compared, updated, created, deleted, merged] =
        [found.compared, found.updated, found.created, found.deleted, found.merged].map(HumanCount);
    say!("Of {compared} entities: {updated} updated, {created} created, {deleted} deleted, {merged} merged");
    Ok(Outcome::Done)
}
