//! `wikimill update`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use indicatif::HumanCount;
use wikimill_ingest::{Event, Observer};
use wikimill_net::api::{REQUESTS_PER_MINUTE, parse_time};
use wikimill_net::download::Mirror;
use wikimill_net::{Client, Url};
use wikimill_operations::Result;
use wikimill_operations::messages::counted;
use wikimill_operations::purge::{Purging, Target};
use wikimill_operations::update::{Feeds, Printed, Repository, Totals, Updater};
use wikimill_usage::Wikis;

use super::convert::with_progress;
use super::draining::purging_beside;
use super::exit::Outcome;
use super::options::{NetworkArgs, ResourceArgs};
use super::output::Output;

/// Applies changed entities to a store, and lists the changes as `wikimill diff` does.
///
/// An entity is replaced whole, and only by a newer revision. In JSON lines, {"id":"Q5","missing":""} deletes and
/// {"entity":"Q5","redirect":"Q6"} merges.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wikimill update wd changed.json\n  \
    wikimill update wd --follow --contact you@example.org --wikis wikis --purge enwiki=https://example.org/w/api.php")]
#[command(group(clap::ArgGroup::new("feed").args(["daily", "follow"]).multiple(true)))]
pub struct Args {
    /// The store, which others may go on reading meanwhile
    store: PathBuf,
    /// Entities as JSON, Turtle or N-Triples, or daily incrementals; - is standard input
    #[arg(required_unless_present = "feed", conflicts_with = "feed", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Fetch and apply each daily incremental since the store's date, and the deletions of those days
    #[arg(long)]
    daily: bool,
    /// Catch up, and then stay current by the stream of edits
    #[arg(long)]
    follow: bool,
    /// Queue the pages that the changes reach in this directory's outboxes, and keep its derived usage current
    #[arg(long, value_name = "WIKIS")]
    wikis: Option<PathBuf>,
    /// Purge a wiki's queued pages, as `wikimill dispatch` does; repeat it for several wikis
    #[arg(long, value_name = "WIKI=API_URL", requires = "wikis")]
    purge: Vec<Target>,
    /// The file for the changes [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with = "feed")]
    output: Option<PathBuf>,
    /// Do not list the changes, which saves reading the old entities unless --wikis is given
    #[arg(long, conflicts_with = "output")]
    no_changes: bool,
    #[command(flatten)]
    network: NetworkArgs,
    #[command(flatten)]
    repository: RepositoryArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The repository, by default Wikidata")]
struct RepositoryArgs {
    /// Its api.php
    #[arg(long, value_name = "URL", requires = "feed")]
    api: Option<Url>,
    /// Its stream of mutations
    #[arg(long, value_name = "URL", requires = "follow")]
    stream: Option<Url>,
    /// The directory that holds other/incr/
    #[arg(long, value_name = "URL", requires = "feed")]
    mirror: Option<Mirror>,
    /// Where the store's first such update starts, such as 2025-01-06 [default: an hour before its dump]
    #[arg(long, value_name = "TIME", requires = "feed", value_parser = time)]
    since: Option<u64>,
    /// Wait while the repository says that it lags by more than this
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    max_lag: u32,
    /// The most requests to make to any one API in a minute
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::new(REQUESTS_PER_MINUTE).unwrap())]
    requests_per_minute: NonZeroUsize,
}

fn time(text: &str) -> Result<u64, &'static str> {
    let time = parse_time(text).ok_or("write a day like 2025-01-06, or a time like 2025-01-06T12:00:00Z")?;
    if time > wikimill_disk::now() { Err("that is in the future") } else { Ok(time) }
}

pub fn run(args: Args) -> Result<Outcome> {
    let (started, client) = (Instant::now(), Arc::new(args.network.client()));
    let wikis = args.wikis.as_deref().map(Wikis::open).transpose()?;
    let totals = match wikis.as_ref().filter(|_| !args.purge.is_empty()) {
        None => apply(&args, wikis.as_ref(), &client, &|| true)?,
        Some(wikis) => {
            let mut purging = Purging::new(wikis, client.clone(), &args.purge)?;
            purging.requests_per_minute = args.repository.requests_per_minute.get();
            purging_beside(&purging, |goes_on| apply(&args, Some(wikis), &client, goes_on))?
        }
    };
    let Totals { changes, applied, not_newer, rejects, pages } = totals;
    let [updated, created, deleted, merged, not_newer] =
        [changes.updated, changes.created, changes.deleted, changes.merged, not_newer].map(HumanCount);
    let done = match args.no_changes && wikis.is_none() {
        true => format!("{} applied", HumanCount(applied)),
        false => format!("{updated} updated, {created} created, {deleted} deleted, {merged} merged"),
    };
    say!("{}: {done} and {not_newer} not newer in {:.2} s", args.store.display(), started.elapsed().as_secs_f64());
    if wikis.is_some() {
        say!("  the changes reached {}", counted(pages, "page"));
    }
    let Some((count, path)) = rejects else { return Ok(Outcome::Done) };
    say!("  {} rejected, and kept with the reasons in {}", HumanCount(count), path.display());
    Ok(Outcome::Rejected)
}

fn apply(args: &Args, wikis: Option<&Wikis>, client: &Arc<Client>, goes_on: &dyn Fn() -> bool) -> Result<Totals> {
    let (resources, mut output) = (args.resources.resources(), Output::create(args.output.as_deref())?);
    let mut work = |observe: Observer<'_>| -> Result<(Totals, Option<Printed>)> {
        let (store, out) = (&*args.store, (!args.no_changes).then_some(&mut output as _));
        let mut updater = Updater { store, wikis, resources: &resources, observe, out, totals: Totals::default() };
        if !args.files.is_empty() {
            return updater.apply_files(&args.files).map(|printed| (updater.totals, Some(printed)));
        }
        let RepositoryArgs { api, stream, mirror, since, max_lag, requests_per_minute } = &args.repository;
        let (api, stream, mirror) = (api.clone(), stream.clone(), mirror.clone());
        let repository = Repository {
            api,
            stream,
            mirror,
            since: *since,
            max_lag: *max_lag,
            requests_per_minute: requests_per_minute.get(),
        };
        let tell = |line: &str| _ = observe(Event::Notice(line));
        let mut feeds = Feeds::new(&mut updater, client.clone(), repository, &tell)?;
        args.daily.then(|| feeds.daily()).transpose()?;
        args.follow.then(|| feeds.follow(goes_on)).transpose()?;
        Ok((updater.totals, None))
    };
    // A bar for each commit of a second would only flicker.
    let only_notices = |event: Event<'_>| {
        if let Event::Notice(line) = event {
            say!("{line}");
        }
        true
    };
    let (totals, printed) = if args.follow { work(&only_notices) } else { with_progress(work) }?;
    output.finish()?;
    printed.into_iter().for_each(Printed::acknowledge);
    Ok(totals)
}
