//! `wikimill convert` and `wikimill link`

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use indicatif::{HumanBytes, HumanCount};
use wikimill_dump::container::Bzip2Decoder;
use wikimill_dump::syntax::Syntax;
use wikimill_ingest::{DumpDate, Event, Observer, Options, Part, Report};
use wikimill_model::{InputFilter, Kind, Kinds, Namespaces};
use wikimill_operations::convert::{Downloads, convert};
use wikimill_operations::{Error, Result};
use wikimill_store::Index;

use super::exit::Outcome;
use super::options::{MirrorArgs, ResourceArgs};
use super::progress::Progress;

/// Converts dumps into a store, which every other command reads in moments.
///
/// After Ctrl-C or a crash, the same command continues where it stopped. Several dumps are merged, with each part of an
/// entity taken from the newest that has it in full.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wikimill convert latest-all.nt.bz2 -o wd\n  wikimill convert all-ttl -o wd")]
pub struct Args {
    /// Dumps in N-Triples, Turtle or JSON, plain or as bzip2, gzip or zstd; - is standard input. The name of a dump of
    /// entities, as `wikimill download` takes it, is converted while it downloads
    #[arg(required = true, value_name = "DUMP")]
    dumps: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    /// Keep labels, descriptions and aliases only in these languages, and in mul
    #[arg(long, value_name = "en,de", value_delimiter = ',')]
    languages: Option<Vec<String>>,
    /// Keep only these of terms, claims, statements, references and sitelinks
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    only: Option<Vec<Kind>>,
    /// Convert only this byte range of the dump, into a part for `wikimill link`
    #[arg(long, value_name = "K/N")]
    part: Option<Part>,
    #[command(flatten)]
    input: InputArgs,
    /// Start even if the disk looks far too small
    #[arg(long, help_heading = "Resources")]
    ignore_free_space: bool,
    #[command(flatten, next_help_heading = "Dumps given by name")]
    source: MirrorArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

/// Joins the parts that `convert --part` made, in any order, into one store.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill link part-1 part-2 part-3 -o wd")]
pub struct LinkArgs {
    /// Every part of one dump
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    resources: ResourceArgs,
}

#[derive(clap::Args)]
struct Destination {
    /// The directory to create
    #[arg(short, long, value_name = "STORE")]
    output: PathBuf,
    /// Replace an existing store, atomically
    #[arg(long)]
    force: bool,
    /// Let `resolve --property` look up these properties too; external ids and URLs need no option
    #[arg(long, value_name = "P345,...")]
    index: Option<Index>,
}

/// How dumps are read, by every command that takes one.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading dumps")]
pub struct InputArgs {
    /// The dumps' syntax, if it should not be detected
    #[arg(long, value_name = "nt|ttl|json")]
    syntax: Option<Syntax>,
    /// What Turtle's relative IRIs are resolved against
    #[arg(long, value_name = "IRI", value_parser = wikimill_dump::lexical::absolute_iri)]
    base: Option<String>,
    /// What precedes entity ids in another Wikibase, such as https://example.org/entity/; RDF dumps show it themselves
    #[arg(long, value_name = "IRI", value_parser = wikimill_dump::wikibase::namespaces_of)]
    concept_uri: Option<Namespaces>,
    /// The dumps' date, which is "now" for :one [default: from the header, or from a JSON dump's file name]
    #[arg(long, value_name = "2026-01-05")]
    date: Option<DumpDate>,
    /// Follow the W3C grammar and stop at the first error
    #[arg(long)]
    strict: bool,
    /// Keep the whole lines of a dump that is cut short, and mark the result as partial
    #[arg(long)]
    allow_truncated: bool,
    /// The bzip2 decoder
    #[arg(long, value_name = "DECODER", default_value = "fast")]
    bzip2_decoder: Decoder,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Decoder {
    /// mibz2
    Fast,
    /// The bzip2 crate, several times slower
    Reference,
}

impl InputArgs {
    pub fn options(&self, resources: &ResourceArgs) -> Options {
        let Self { strict, allow_truncated, .. } = *self;
        let mut options = Options { resources: resources.resources(), strict, allow_truncated, ..Options::default() };
        (options.syntax, options.base, options.date) = (self.syntax, self.base.clone(), self.date);
        options.namespaces = self.concept_uri.clone().unwrap_or_default();
        options.container.bzip2 = match self.bzip2_decoder {
            Decoder::Fast => Bzip2Decoder::Fast,
            Decoder::Reference => Bzip2Decoder::Reference,
        };
        options
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    if args.destination.output.as_os_str() == "-" {
        return Err(Error::request("a store is a directory, and cannot go to standard output; name one with -o"));
    }
    let filter = InputFilter::slim(args.only.map_or(Kinds::ALL, Kinds::from), args.languages);
    let Args { part, ignore_free_space, source: MirrorArgs { mirror, network, retries }, .. } = args;
    let options = Options { filter, part, ignore_free_space, ..args.input.options(&args.resources) };
    let downloads = Downloads { client: network.client().into(), mirror, retries };
    args.destination
        .build(options, |output, options, observe| convert(&args.dumps, output, options, &downloads, observe))
}

pub fn link(args: LinkArgs) -> Result<Outcome> {
    let options = Options { resources: args.resources.resources(), ..Options::default() };
    args.destination.build(options, |output, options, observe| {
        Ok(wikimill_ingest::link_parts(&args.parts, output, options, observe)?)
    })
}

impl Destination {
    fn build(
        self,
        options: Options,
        build: impl FnOnce(&Path, &Options, Observer<'_>) -> Result<Report>,
    ) -> Result<Outcome> {
        let options = Options { index: self.index.unwrap_or_default(), force: self.force, ..options };
        let started = Instant::now();
        let report = with_progress(|observe| build(&self.output, &options, observe))?;
        summarise(&report, &self.output, started);
        Ok(outcome_of(&report))
    }
}

/// Runs a conversion with a bar for each input and one for linking.
pub fn with_progress<T>(convert: impl FnOnce(Observer<'_>) -> T) -> T {
    const LINKING: &str = "linking";
    let shown: Mutex<Option<(String, Progress, u64)>> = Mutex::new(None);
    convert(&|event| {
        let Ok(mut shown) = shown.lock() else { return false };
        match (event, &mut *shown) {
            (Event::Notice(text), Some((_, progress, _))) => progress.note(text),
            (Event::Notice(text), None) => say!("{text}"),
            (Event::Reading { name, done, .. }, Some((phase, progress, _))) if phase == name => progress.set(done),
            (Event::Reading { name, done, total }, shown) => {
                *shown = None;
                *shown = Some((name.to_owned(), Progress::bytes(name, total).resumed_at(done), 0));
            }
            (Event::Linking(_), Some((phase, progress, batches))) if phase == LINKING => {
                *batches += 1;
                progress.set(*batches);
            }
            (Event::Linking(_), shown) => {
                *shown = None;
                *shown = Some((LINKING.to_owned(), Progress::count(LINKING, None, "batches"), 0));
            }
        }
        true
    })
}

/// Says where rejected lines are kept, which inputs were cut short, and how many revisions were superseded.
pub fn outcome_of(report: &Report) -> Outcome {
    report.notes().for_each(|note| say!("{note}"));
    let Some((count, path)) = &report.rejects else { return Outcome::Done };
    say!("{}", wikimill_operations::messages::rejected_lines(*count, path));
    Outcome::Rejected
}

fn summarise(report: &Report, output: &Path, started: Instant) {
    let seconds = started.elapsed().as_secs_f64();
    let content = report.manifest.as_ref().map_or_else(
        || format!("a part of {} lines", HumanCount(report.lines)),
        |manifest| {
            let counts = manifest.counts;
            let [triples, entities, sitelinks] = [counts.triples, counts.entities, counts.sitelinks].map(HumanCount);
            format!("{triples} triples, {entities} entities, {sitelinks} sitelinks, {}", HumanBytes(manifest.bytes()))
        },
    );
    let rate = HumanBytes((report.text_bytes as f64 / seconds) as u64);
    let rate = if report.text_bytes > 0 { format!(" ({rate}/s of text)") } else { String::new() };
    say!("{}: {content} in {seconds:.2} s{rate}", output.display());
}
