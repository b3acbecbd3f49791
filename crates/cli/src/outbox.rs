//! `wikimill outbox`

use std::io::Write;
use std::path::PathBuf;

use wikimill_operations::Result;
use wikimill_operations::usage::outbox_for;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::Outbox;

use super::exit::Outcome;
use super::output::Output;
use super::wikis::wiki_name;

/// Messages held in memory at a time.
const MESSAGES_AT_A_TIME: usize = 1024;

/// Reads and acknowledges what `dispatch --queue` has left for each wiki.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill outbox read wikis --wiki enwiki --limit 100")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Lists the outboxes, as TSV: wiki, waiting messages, cursor acknowledged, last cursor.
    #[command(after_help = "Example:\n  wikimill outbox status wikis")]
    Status {
        /// The wikis directory
        wikis: PathBuf,
    },
    /// Prints a wiki's unacknowledged messages in order, as JSON lines, each with its "cursor".
    #[command(after_help = "Example:\n  wikimill outbox read wikis --wiki enwiki --limit 100")]
    Read {
        #[command(flatten)]
        outbox: OutboxArgs,
        /// Start after this cursor [default: the last one acknowledged]
        #[arg(long, value_name = "CURSOR")]
        after: Option<u64>,
        /// The most messages to print [default: all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Drops a wiki's messages up to and including a cursor, once they have been acted on.
    #[command(after_help = "Example:\n  wikimill outbox ack wikis 100 --wiki enwiki")]
    Ack {
        #[command(flatten)]
        outbox: OutboxArgs,
        /// The "cursor" of the last message that is done with
        cursor: u64,
    },
}

#[derive(clap::Args)]
struct OutboxArgs {
    /// The wikis directory
    wikis: PathBuf,
    /// Whose outbox
    #[arg(long, value_parser = wiki_name)]
    wiki: String,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut output = Output::create(None)?;
    match args.command {
        Command::Status { wikis } => {
            for (wiki, backlog) in Outbox::of(&Wikis::open(wikis)?).backlogs()? {
                writeln!(output, "{wiki}\t{}\t{}\t{}", backlog.pending(), backlog.acknowledged, backlog.last)?;
            }
        }
        Command::Read { outbox: OutboxArgs { wikis, wiki }, mut after, limit } => {
            let (outbox, mut left) = (outbox_for(&Wikis::open(wikis)?, &wiki)?, limit.unwrap_or(usize::MAX));
            while let messages @ [.., last] = outbox.read(&wiki, after, left.min(MESSAGES_AT_A_TIME))?.as_slice() {
                messages.iter().try_for_each(|message| writeln!(output, "{}", message.json))?;
                (after, left) = (Some(last.cursor), left - messages.len());
            }
        }
        Command::Ack { outbox: OutboxArgs { wikis, wiki }, cursor } => {
            outbox_for(&Wikis::open(wikis)?, &wiki)?.acknowledge(&[(&wiki, cursor)])?;
        }
    }
    output.finish().map(|()| Outcome::Done)
}
