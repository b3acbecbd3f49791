//! `wikimill usage set`

use std::io::Write;
use std::path::PathBuf;

use wikimill_operations::messages::counted;
use wikimill_operations::{Context, Error, ErrorKind, Result};
use wikimill_usage::feed::Feed;
use wikimill_usage::{Update, Wikis};

use crate::exit::Outcome;
use crate::options::ResourceArgs;
use crate::progress::Progress;
use crate::rejects::{RejectArgs, Rejects};
use crate::wikis::{LimitArgs, creating};

/// Updates pages' usages from JSON lines, as rendering or deleting a page does.
///
/// A line replaces its page's usages. With "op":"add" or "remove" it changes them, and with "op":"delete" the page is
/// gone. "title", "item", "language" and "local_description" describe the page, and keep their values if left out.
/// Everything is on the disk when the command ends.
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"wiki":"enwiki","page":7,"title":"Oslo","usages":["Q585#S","Q20#L.en"]}' | wikimill usage set wikis"#)]
pub struct Args {
    /// The wikis directory, created if need be
    wikis: PathBuf,
    /// JSON lines, compressed or not; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Print a line number whenever everything up to that line is safely on the disk
    #[arg(long)]
    ack: bool,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    rejects: RejectArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (mut rejects, mut safe_line) = (args.rejects.open(&args.wikis, "set"), 0);
    creating(&args.wikis, |wikis| {
        let applied = apply_all(&args, wikis, &mut rejects, &mut safe_line);
        let count =
            if safe_line > 0 { applied.context(format!("stopped after applying line {safe_line}")) } else { applied }?;
        say!("Applied {}", counted(count, "update"));
        rejects.finish()
    })
}

fn apply_all(args: &Args, wikis: &Wikis, rejects: &mut Rejects, safe_line: &mut u64) -> Result<u64> {
    let (mut feed, resources, mut count) = (Feed::open(&args.file), args.resources.resources(), 0);
    let progress = args.file.is_file().then(|| Progress::count("Applying", None, "updates"));
    while let Some(batch) = feed.next_batch()? {
        let updates = rejects.parse_lines(&args.file, &batch, Update::parse)?;
        wikis.apply(&updates, args.limits.limits)?;
        count += updates.len() as u64;
        *safe_line = batch.lines().last().map_or(*safe_line, |(line, _)| line);
        if args.ack {
            // Not a normal end: the rest of the input would be dropped in silence.
            let unread = |_| Error::new(ErrorKind::Other, "nothing reads the acknowledgements");
            writeln!(std::io::stdout(), "{safe_line}").map_err(unread)?;
        }
        progress.iter().for_each(|progress| progress.set(count));
        wikis.compact_if_due(&resources)?;
    }
    Ok(count)
}
