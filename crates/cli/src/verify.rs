//! `wikimill verify`

use std::path::PathBuf;

use indicatif::HumanCount;
use wikimill_operations::Result;
use wikimill_store::Store;
use wikimill_usage::Wikis;

use super::exit::Outcome;
use super::options::ResourceArgs;

/// Checks every byte of a store or a wikis directory, and that its indexes agree with its data.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill verify wd")]
pub struct Args {
    /// A store or a wikis directory
    #[arg(value_name = "STORE|WIKIS")]
    directory: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    if Wikis::is_at(&args.directory) {
        return super::usage::report::verify(&args.directory);
    }
    let store = Store::open(&args.directory)?;
    store.verify(&args.resources.resources())?;
    say!("{} is sound: {} triples", args.directory.display(), HumanCount(store.manifest().counts.triples));
    Ok(Outcome::Done)
}
