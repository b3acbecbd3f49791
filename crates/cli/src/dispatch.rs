//! `wikimill dispatch`

use std::io::Write;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wikimill_disk::{LastError, Resources};
use wikimill_net::api::REQUESTS_PER_MINUTE;
use wikimill_net::{Client, Failure, Url};
use wikimill_operations::deliver::{Delivery, Endpoint};
use wikimill_operations::dispatch::{DEFAULT_REPOSITORY, Dispatch, Totals, stream_warnings};
use wikimill_operations::follow::{FollowOptions, Follower};
use wikimill_operations::messages::counted;
use wikimill_operations::purge::{Purging, Target};
use wikimill_operations::stale::StalePages;
use wikimill_operations::{Error, Result};
use wikimill_output::Databases;
use wikimill_store::Store;
use wikimill_usage::Wikis;
use wikimill_usage::dispatch::{Change, EventJoiner, Outbox};
use wikimill_usage::feed::{Feed, LineBatch};

use super::destination::{Destination, Style};
use super::draining::{draining_beside, purging_beside};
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
#[command(group(clap::ArgGroup::new("drain").args(["deliver", "purge"])))]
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
    /// Queue the results, and purge this wiki's pages through its api.php; repeat it for several wikis. Credentials are
    /// WIKIMILL_BOT_USER and WIKIMILL_BOT_PASSWORD, or WIKIMILL_OAUTH_TOKEN, in the environment
    #[arg(long, value_name = "WIKI=API_URL")]
    purge: Vec<Target>,
    /// List the pages that would be purged, as --by-page does, and change nothing
    #[arg(long, requires = "purge", conflicts_with_all = ["queue", "follow"])]
    dry_run: bool,
    /// The most requests to make to one wiki's API in a minute
    #[arg(long, value_name = "N", requires = "purge", default_value_t = NonZeroUsize::new(REQUESTS_PER_MINUTE).unwrap())]
    requests_per_minute: NonZeroUsize,
    /// Once the input has ended, leave a wiki's messages queued after this many failures in a row [default: 7, or 10
    /// when purging]
    #[arg(long, value_name = "N", requires = "drain")]
    tries: Option<NonZeroU32>,
    /// Write a table with a row for each stale page: wiki, page, title, url and reasons
    #[arg(long, conflicts_with_all = ["queue", "drain", "follow"])]
    by_page: bool,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    rejects: RejectArgs,
}

impl Args {
    fn is_queued(&self) -> bool {
        self.queue || self.deliver.is_some() || !self.purge.is_empty() && !self.dry_run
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
    let (mut rejects, client) = (args.rejects.open(&args.wikis, "dispatch"), Arc::new(args.network.client()));
    if args.by_page || args.dry_run {
        list_pages(&args, &wikis, |pages| dispatch_all(&args, &wikis, &client, &mut rejects, pages, &|| true))?;
        return rejects.finish();
    }
    if args.style.format.is_some() || args.output.is_some() && args.is_queued() {
        return Err(Error::request("--format is for --by-page and --dry-run, and queued results go to no file"));
    }
    let mut output = Output::create(args.output.as_deref())?;
    let mut dispatch =
        |goes_on: &dyn Fn() -> bool| dispatch_all(&args, &wikis, &client, &mut rejects, &mut output, goes_on);
    if let Some(url) = &args.deliver {
        let delivered = deliver_beside(&args, &wikis, &client, url, dispatch)?;
        let outcome = rejects.finish()?;
        say!("Delivered {}", counted(delivered?, "message"));
        return Ok(outcome);
    } else if args.purge.is_empty() {
        dispatch(&|| true)?;
    } else {
        let mut purging = Purging::new(&wikis, client.clone(), &args.purge)?;
        purging.tries = args.tries.map_or(purging.tries, NonZeroU32::get);
        purging.requests_per_minute = args.requests_per_minute.get();
        purging_beside(&purging, dispatch)?;
    }
    output.finish()?;
    rejects.finish()
}

/// Returns how the delivery went, unless `dispatch` fails.
fn deliver_beside(
    args: &Args,
    wikis: &Wikis,
    client: &Client,
    url: &Endpoint,
    dispatch: impl FnOnce(&dyn Fn() -> bool) -> Result<()>,
) -> Result<Result<u64>> {
    let outbox = Outbox::of(wikis);
    let mut delivery = Delivery::new(&outbox, client, url)?;
    let token = std::env::var("WIKIMILL_DELIVER_TOKEN").unwrap_or_default();
    delivery.token = Some(token.trim().to_owned()).filter(|token| !token.is_empty());
    delivery.tries = args.tries.map_or(delivery.tries, NonZeroU32::get);
    let on_failure = |wiki: &str, failures: u32, cause: &Failure| {
        if failures.is_power_of_two() {
            let message =
                format!("posting to {url} for {wiki} has failed {}: {cause}", counted(failures.into(), "time"));
            LastError::record(wikis.directory(), &message);
            say!("warning: {message}");
        }
    };
    Ok(draining_beside(|is_closing| delivery.run(is_closing, on_failure), dispatch)?.1)
}

/// Writes the table of the pages that `dispatch` finds. A dry run adds those that are queued already.
fn list_pages(args: &Args, wikis: &Wikis, dispatch: impl FnOnce(&mut StalePages) -> Result<()>) -> Result<()> {
    const NAME: &str = "stale_pages";
    let (destination, mut pages) = (Destination::new(args.output.clone(), args.style.format)?, StalePages::default());
    destination.check(NAME, &["page"])?;
    for Target { wiki, .. } in &args.purge {
        let (outbox, mut after) = (wikimill_operations::usage::outbox_for(wikis, wiki)?, None);
        while let messages @ [.., last] = outbox.read(wiki, after, 1024)?.as_slice() {
            messages.iter().try_for_each(|message| writeln!(pages, "{}", message.json))?;
            after = Some(last.cursor);
        }
    }
    dispatch(&mut pages)?;
    let is_wanted = |wiki: &str| args.by_page || args.purge.iter().any(|target| target.wiki == wiki);
    let (table, mut databases) = (pages.into_table(wikis.snapshot()?, is_wanted), Databases::default());
    let resources = Resources::new(None, args.threads.count(), None);
    let (draft, _) = destination.write(NAME, &table, &args.style, resources, &mut databases)?;
    databases.commit()?;
    draft.finish().map(drop)
}

fn dispatch_all(
    args: &Args,
    wikis: &Wikis,
    client: &Arc<Client>,
    rejects: &mut Rejects,
    output: &mut (impl Write + Send),
    goes_on: &dyn Fn() -> bool,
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
    let mut totals = Totals::default();
    while goes_on()
        && let Some(batch) = input.next_batch()?
    {
        let parsed = rejects.parse_lines(source, &batch, |line| Change::parse(line, &args.repository))?;
        let follower = if let Input::Stream(follower) = &input { Some(follower) } else { None };
        dispatch.run(parsed, (!is_queued).then_some(&mut *output), follower, &mut totals)?;
    }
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
