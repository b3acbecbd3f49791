//! The command line. Each command has a module with its arguments and a `run` function.

/// As `eprintln!`, but safe for text from a dump, and a closed standard error is no reason to fail.
macro_rules! say {
    ($($message:tt)*) => {{
        let line = wikimill_model::text::message(&format!($($message)*)) + "\n";
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}

mod backup;
mod compact;
mod convert;
mod describe;
mod destination;
mod diff;
mod dispatch;
mod download;
mod draining;
mod enrich;
mod exit;
mod export;
mod extract;
mod generate;
mod get;
mod import;
mod index;
mod info;
mod interrupt;
mod last_error;
mod manual;
mod options;
mod outbox;
mod output;
mod paths;
mod progress;
mod rejects;
mod resolve;
mod search;
mod selection;
#[cfg(feature = "serve")]
mod serve;
mod terminal;
mod update;
mod usage;
mod verify;
mod wikis;

use std::ffi::OsString;
use wikimill_operations::{Error, Result};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use exit::Outcome;

/// Turns Wikidata dumps into tables, look-ups and usage indexes on one machine.
#[derive(Parser)]
#[command(name = "wikimill", bin_name = "wikimill", version)]
#[command(after_help = "Examples:\n  wikimill convert latest-all.ttl.bz2 -o wd\n  \
    wikimill extract wd --class Q515 --columns id,label,P17.label,enwiki -o cities.csv")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Defining only the command that is run saves a tenth of a quick question's time.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    // Dumps and stores
    Convert(convert::Args),
    Link(convert::LinkArgs),
    Extract(Box<extract::Args>),
    Describe(describe::Args),
    Export(export::Args),
    Update(update::Args),
    Compact(compact::Args),
    Index(index::Args),
    Info(info::Args),
    Verify(verify::Args),
    Backup(backup::Args),

    // Look-ups
    Get(get::Args),
    Resolve(resolve::Args),
    Enrich(Box<enrich::Args>),
    Search(search::Args),
    #[cfg(feature = "serve")]
    Serve(serve::Args),

    // Usage
    Import(import::Args),
    Usage(usage::Args),
    Diff(diff::Args),
    Dispatch(dispatch::Args),
    Outbox(outbox::Args),

    // Getting data
    Download(download::Args),
    Generate(generate::Args),

    // The shell
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

impl Command {
    fn run(self) -> Result<Outcome> {
        match self {
            // Dumps and stores
            Self::Convert(args) => convert::run(args),
            Self::Link(args) => convert::link(args),
            Self::Extract(args) => extract::run(*args),
            Self::Describe(args) => describe::run(args),
            Self::Export(args) => export::run(args),
            Self::Update(args) => update::run(args),
            Self::Compact(args) => compact::run(args),
            Self::Index(args) => index::run(args),
            Self::Info(args) => info::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Backup(args) => backup::run(args),

            // Look-ups
            Self::Get(args) => get::run(args),
            Self::Resolve(args) => resolve::run(args),
            Self::Enrich(args) => enrich::run(*args),
            Self::Search(args) => search::run(args),
            #[cfg(feature = "serve")]
            Self::Serve(args) => serve::run(args),

            // Usage
            Self::Import(args) => import::run(args),
            Self::Usage(args) => usage::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Dispatch(args) => dispatch::run(args),
            Self::Outbox(args) => outbox::run(args),

            // Getting data
            Self::Download(args) => download::run(args),
            Self::Generate(args) => generate::run(args),

            // The shell
            Self::Completions(args) => manual::completions(args, Cli::command()),
            Self::Man(args) => manual::man(args, Cli::command()),
        }
    }
}

/// Offers ids from the store that the command line names, if it names one.
fn with_offers(error: Error) -> Error {
    match error.may_have_offers().then(paths::store).flatten() {
        Some(store) => error.with_offers(&store),
        None => error,
    }
}

/// The definition of every command and option.
pub fn definition() -> clap::Command {
    let mut definition = Cli::command();
    definition.build();
    definition
}

/// Runs one command line, program name first, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Vec::from_iter(arguments);
    // Help and advice may speak of any command, and need all of them defined.
    let parsed = Cli::command().try_get_matches_from(&arguments);
    let parsed = parsed.or_else(|_| definition().try_get_matches_from(&arguments));
    match parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches))) {
        Ok((cli, matches)) => {
            exit::code(paths::register(&matches).and_then(|()| cli.command.run()).map_err(with_offers))
        }
        Err(usage) => {
            let _ = usage.print();
            usage.exit_code() as u8
        }
    }
}
