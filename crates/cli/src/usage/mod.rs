//! `wikimill usage`

mod derive;
mod export;
mod query;
pub mod report;
mod set;

use std::path::PathBuf;

use wikimill_operations::Result;
use wikimill_operations::messages::counted;
use wikimill_usage::Wikis;

use super::exit::Outcome;
use super::options::ResourceArgs;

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
    Audit(query::AuditArgs),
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

pub fn run(args: Args) -> Result<Outcome> {
    match args.command {
        Command::Pages(args) => query::pages(args),
        Command::Entities(args) => query::entities(args),
        Command::Subscribers(args) => query::subscribers(args),
        Command::Top(args) => query::top(args),
        Command::Audit(args) => query::audit(args),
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
