//! `wikimill download`

use std::io::Write;
use std::path::PathBuf;

use wikimill_net::download::{Compression, Date, Dump, Event, Options, download};
use wikimill_operations::{Error, Result};

use super::exit::Outcome;
use super::options::MirrorArgs;
use super::output::Output;
use super::progress::Progress;

/// Downloads a dump, checks it against its published checksum, and prints the paths of its files.
///
/// If it is interrupted, the same command continues where it stopped.
#[derive(clap::Args)]
#[command(after_help = "\
Names, with the sizes of late 2024:
  all-ttl       Every item and property, in full; the best choice    106 GiB
  all-nt        The same triples as N-Triples                        166 GiB
  all-json      The same without redirects and normalised values      86 GiB
  truthy        Best values only: NO sitelinks, qualifiers or units   37 GiB
  lexemes-ttl, lexemes-nt, lexemes-json                          under 1 GiB
  WIKI-usage    Which pages of a wiki use which entities, as in enwiki-usage
  WIKI-pages    Its page titles, connected items, redirects and namespaces

Example:
  wikimill download all-ttl -o dumps")]
pub struct Args {
    /// Which dump
    name: String,
    /// The directory to put it in
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// The dump of this day [default: the one left unfinished in DIR, else the newest]
    #[arg(long, value_name = "YYYYMMDD")]
    date: Option<Date>,
    /// Take an entity dump's larger .gz, not its .bz2
    #[arg(long)]
    gzip: bool,
    #[command(flatten)]
    source: MirrorArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let compression = if args.gzip { Compression::Gzip } else { Compression::Bzip2 };
    let dump = Dump::named(&args.name, compression).map_err(Error::request)?;
    let options = Options { date: args.date, retries: args.source.retries, mirror: args.source.mirror };

    let mut progress = Progress::bytes(&format!("Looking for {dump}"), None);
    let paths = download(&args.source.network.client(), &dump, &args.output, &options, &mut |event| match event {
        Event::Checking { name, size } => progress = Progress::bytes(&format!("Checking {name}"), Some(size)),
        Event::Receiving { name, from, size } => progress = Progress::bytes(name, size).resumed_at(from),
        Event::At(position) => progress.set(position),
        Event::Note(line) => progress.note(&line),
    })
    .map_err(|error| Error::of(&error))?;
    progress.note(&format!("{dump} is complete, and has the published checksum"));
    drop(progress);

    let mut output = Output::create(None)?;
    paths.iter().try_for_each(|path| writeln!(output, "{}", path.display()))?;
    output.finish()?;
    Ok(Outcome::Done)
}
