//! `wikimill usage`

mod derive;
mod export;
mod query;
pub mod report;
pub(super) mod set;

use std::path::{Path, PathBuf};

use wikimill_usage::{Invalid, Wikis, check_wiki_name};

use super::exit::Outcome;
use super::options::ResourceArgs;
use super::rejects::counted;

/// Asks and updates which pages use which entity.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage pages wikis Q42")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Pages(query::PagesArgs),
    Entities(query::EntitiesArgs),
    Subscribers(query::SubscribersArgs),
    Top(query::TopArgs),
    Export(export::Args),
    Set(set::Args),
    Derive(Box<derive::Args>),
    Compact(CompactArgs),
}

/// Folds live updates into the mapped tables, which makes the directory smaller and quicker to open.
///
/// Readers and writers carry on meanwhile. `usage set` does this by itself when enough updates have gathered.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage compact wikis")]
struct CompactArgs {
    /// The wikis directory
    wikis: PathBuf,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    match args.command {
        Command::Pages(args) => query::pages(args),
        Command::Entities(args) => query::entities(args),
        Command::Subscribers(args) => query::subscribers(args),
        Command::Top(args) => query::top(args),
        Command::Export(args) => export::run(args),
        Command::Set(args) => set::run(args),
        Command::Derive(args) => derive::run(*args),
        Command::Compact(args) => {
            let count = Wikis::open(args.wikis)?.compact(&args.resources.resources())?;
            say!("Compacted {}", counted(count as u64, "wiki"));
            Ok(Outcome::Done)
        }
    }
}

pub fn wiki_name(text: &str) -> Result<String, Invalid> {
    check_wiki_name(text).map(|()| text.to_owned())
}

/// Runs `write` on a directory that is created if need be, and not left behind empty if `write` fails.
pub fn creating(path: &Path, write: impl FnOnce(&Wikis) -> anyhow::Result<Outcome>) -> anyhow::Result<Outcome> {
    let is_new = !path.exists();
    let wikis = Wikis::create(path)?;
    let outcome = write(&wikis);
    if is_new && outcome.is_err() {
        // The first failure is the one to report.
        let _ = wikis.remove_if_unused();
    }
    outcome
}
