//! `wikimill dispatch`

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use wikimill_net::{Client, Failure, Url};
use wikimill_operations::Result;
use wikimill_operations::deliver::{Delivery, Endpoint};
use wikimill_operations::dispatch::{DEFAULT_REPOSITORY, Dispatch, Totals, stream_warnings};
use wikimill_operations::follow::{FollowOptions, Follower};
use wikimill_operations::messages::counted;
use wikimill_store::Store;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::{Change, EventJoiner, Outbox};
use wikimill_usage::feed::{Feed, LineBatch};

use super::exit::Outcome;
use super::options::{NetworkArgs, Threads};
use super::output::{Output, warn};
use super::rejects::{RejectArgs, Rejects};

/// Finds the pages that changes reach, on every wiki, as JSON lines.
///
/// A change is a line of `wikimill diff`, a row of Wikibase's wb_changes table as JSON, or a recentchange event. Each
/// line of output has a wiki, the entity, up to 1,000 pages, and the changed aspects that they depend on.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wikimill diff old new | wikimill dispatch wikis\n  \
    wikimill dispatch wikis --follow https://stream.wikimedia.org/v2/stream/recentchange --queue")]
pub struct Args {
    /// The wikis directory
    wikis: PathBuf,
    /// JSON lines, compressed or not; - is standard input
    #[arg(default_value = "-")]
    changes: PathBuf,
    /// Find each item's own pages by this store's sitelinks too, for wikis without page_props
    #[arg(long)]
    store: Option<PathBuf>,
    /// Read events from this stream, starting after the last one dispatched from it
    #[arg(long, value_name = "URL", conflicts_with = "changes")]
    follow: Option<Url>,
    /// Start wherever the stream does, and forget the position that an earlier run reached
    #[arg(long, requires = "follow")]
    no_resume: bool,
    /// Go on when the stream's history does not reach back to the position, though changes are missed
    #[arg(long, requires = "follow")]
    skip_gap: bool,
    /// The wiki whose recentchange events are changes to entities
    #[arg(long, value_name = "WIKI", default_value = DEFAULT_REPOSITORY, value_parser = repository)]
    repository: String,
    /// Do not assume that a page shows the description of its own item
    #[arg(long)]
    no_implicit_descriptions: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["queue", "deliver", "follow"])]
    output: Option<PathBuf>,
    /// Put the results in each wiki's durable outbox instead; see `wikimill outbox`
    #[arg(long)]
    queue: bool,
    /// Queue the results, and post every outbox to this URL, in which {wiki} stands for the wiki. The environment
    /// variable WIKIMILL_DELIVER_TOKEN is sent as a bearer token
    #[arg(long, value_name = "URL")]
    deliver: Option<Endpoint>,
    /// Once the input has ended, leave a wiki's messages queued after this many failed posts in a row
    #[arg(long, value_name = "N", default_value = "7", requires = "deliver")]
    tries: NonZeroU32,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    rejects: RejectArgs,
}

impl Args {
    fn is_queued(&self) -> bool {
        self.queue || self.deliver.is_some()
    }
}

fn repository(name: &str) -> Result<String, wikimill_usage::Invalid> {
    wikimill_usage::dispatch::check_repository(name).map(|()| name.to_owned())
}

/// Where the changes come from.
enum Input {
    Lines { feed: Feed, joiner: EventJoiner, has_ended: bool },
    Stream(Follower),
}

impl Input {
    fn open(args: &Args, outbox: &Outbox, client: &Arc<Client>) -> Result<Self> {
        let Some(url) = args.follow.clone() else {
            return Ok(Self::Lines {
                feed: Feed::open(&args.changes),
                joiner: EventJoiner::default(),
                has_ended: false,
            });
        };
        let options = FollowOptions {
            url,
            repository: args.repository.clone(),
            is_queued: args.is_queued(),
            resumes: !args.no_resume,
            skips_gaps: args.skip_gap,
        };
        Ok(Self::Stream(Follower::start(outbox, client.clone(), options, |warning| say!("warning: {warning}"))?))
    }

    /// One change a line.
    fn next_batch(&mut self) -> Result<Option<LineBatch>> {
        match self {
            Self::Stream(follower) => Ok(follower.next_batch()?),
            Self::Lines { has_ended: true, .. } => Ok(None),
            Self::Lines { feed, joiner, has_ended } => {
                let lines = feed.next_batch()?;
                *has_ended = lines.is_none();
                let changes = match lines {
                    Some(lines) => joiner.join(lines.lines()),
                    None => joiner.finish(),
                };
                warn(stream_warnings(joiner));
                Ok(Some(changes))
            }
        }
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    let wikis = Wikis::open(&args.wikis)?;
    let (outbox, mut rejects) = (Outbox::of(&wikis), args.rejects.open(&args.wikis, "dispatch"));
    let client = Arc::new(args.network.client());
    let Some(url) = &args.deliver else {
        dispatch_all(&args, &wikis, &client, &mut rejects, || true)?;
        return rejects.finish();
    };
    let mut delivery = Delivery::new(&outbox, &client, url)?;
    let token = std::env::var("WIKIMILL_DELIVER_TOKEN").unwrap_or_default();
    delivery.token = Some(token.trim().to_owned()).filter(|token| !token.is_empty());
    delivery.tries = args.tries.get();
    let is_closing = AtomicBool::new(false);
    let on_failure = |wiki: &str, failures: u32, cause: &Failure| {
        if failures.is_power_of_two() {
            say!("warning: posting to {url} for {wiki} has failed {}: {cause}", counted(failures.into(), "time"));
        }
    };
    let (dispatched, delivered) = std::thread::scope(|scope| {
        let posting = scope.spawn(|| delivery.run(&is_closing, on_failure));
        let dispatched = dispatch_all(&args, &wikis, &client, &mut rejects, || !posting.is_finished());
        is_closing.store(true, SeqCst);
        (dispatched, posting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    dispatched?;
    let outcome = rejects.finish()?;
    say!("Delivered {}", counted(delivered?, "message"));
    Ok(outcome)
}

fn dispatch_all(
    args: &Args,
    wikis: &Wikis,
    client: &Arc<Client>,
    rejects: &mut Rejects,
    goes_on: impl Fn() -> bool,
) -> Result<()> {
    let (outbox, store) = (Outbox::of(wikis), args.store.as_deref().map(Store::open).transpose()?);
    let dispatch = Dispatch {
        wikis,
        store: store.as_ref(),
        implicit_descriptions: !args.no_implicit_descriptions,
        threads: Some(args.threads.count()),
    };
    warn(dispatch.check(&args.repository)?);
    let (mut input, is_queued) = (Input::open(args, &outbox, client)?, args.is_queued());
    let source = if args.follow.is_some() { Path::new("the stream") } else { args.changes.as_path() };
    let (mut output, mut totals) = (Output::create(args.output.as_deref())?, Totals::default());
    while goes_on()
        && let Some(batch) = input.next_batch()?
    {
        let parsed = rejects.parse_lines(source, &batch, |line| Change::parse(line, &args.repository))?;
        let follower = if let Input::Stream(follower) = &input { Some(follower) } else { None };
        dispatch.run(parsed, (!is_queued).then_some(&mut output), follower, &mut totals)?;
    }
    output.finish()?;
    let Totals { changes, skipped, notices, pages } = totals;
    let mut summary = format!("{} reached {}", counted(changes, "change"), counted(pages, "page"));
    if is_queued {
        summary += &format!("; queued {}", counted(notices, "message"));
    }
    if skipped > 0 {
        summary +=
            &format!("; skipped {} without a change to an entity of {}", counted(skipped, "line"), args.repository);
    }
    say!("{summary}");
    Ok(())
}
