//! `wikimill index`

use std::path::PathBuf;
use std::time::Instant;

use indicatif::HumanBytes;
use wikimill_operations::Result;

use super::convert::with_progress;
use super::exit::Outcome;
use super::options::ResourceArgs;

/// Adds columns and indexes to a store of release 0.1.0, without its dump.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill index wd")]
pub struct Args {
    /// The store, which others may go on reading meanwhile
    store: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (started, name) = (Instant::now(), args.store.display());
    match with_progress(|observe| wikimill_ingest::index(&args.store, &args.resources.resources(), observe))? {
        Some(manifest) => {
            say!("{name}: indexed in {:.2} s, {}", started.elapsed().as_secs_f64(), HumanBytes(manifest.bytes()))
        }
        None => say!("{name} has its columns and indexes already"),
    }
    Ok(Outcome::Done)
}
