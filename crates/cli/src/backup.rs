//! `wikimill backup`

use std::path::PathBuf;

use indicatif::HumanBytes;
use wikimill_operations::Result;
use wikimill_operations::backup::back_up;

use super::exit::Outcome;
use super::interrupt::RemoveOnInterrupt;

/// Makes a consistent copy of a store or a wikis directory, even while it is being written.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill backup wd -o backups/wd")]
pub struct Args {
    /// A store or a wikis directory
    #[arg(value_name = "STORE|WIKIS")]
    directory: PathBuf,
    /// A new directory for the copy
    #[arg(short, long, value_name = "COPY")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<Outcome> {
    let bytes = back_up(&args.directory, &args.output, RemoveOnInterrupt::new)?;
    say!("{}: {} copied from {}", args.output.display(), HumanBytes(bytes), args.directory.display());
    Ok(Outcome::Done)
}
