//! `wikimill compact`

use std::path::PathBuf;
use std::time::Instant;

use indicatif::HumanBytes;
use wikimill_operations::Result;

use super::convert::with_progress;
use super::exit::Outcome;
use super::options::ResourceArgs;

/// Folds the layers that updates have left into one, which gives back their space and their time.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill compact wd")]
pub struct Args {
    /// The store, which others may go on reading meanwhile
    store: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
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
