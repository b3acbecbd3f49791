//! `wikimill search`

use std::io::Write;
use std::path::PathBuf;

use wikimill_operations::Result;
use wikimill_store::Store;

use super::exit::Outcome;
use super::options::OutputFile;
use super::output::{Output, tsv_cell};

/// Finds a wiki's titles by their beginning, as TSV: entity, title, number of sitelinks.
///
/// Case and accents do not matter. One typo is forgiven from four letters on, and two from eight. Titles with fewer
/// typos come first, then the best-linked.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill search wd 'duglas ad' --site enwiki")]
pub struct Args {
    /// A store made by convert
    store: PathBuf,
    /// The beginning of a title
    query: String,
    /// Whose titles
    #[arg(long, default_value = "enwiki")]
    site: String,
    /// The most titles to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Print JSON lines, with each article's URL and number of typos
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputFile,
}

pub fn run(args: Args) -> Result<Outcome> {
    let hits = wikimill_query::lookup::search(&Store::open(&args.store)?, &args.site, &args.query, args.limit)?;
    let mut output = Output::create_as(args.output.path(), if args.json { "jsonl" } else { "tsv" })?;
    for hit in hits {
        if args.json {
            writeln!(output, "{}", serde_json::to_string(&hit)?)?;
        } else {
            writeln!(output, "{}\t{}\t{}", hit.id, tsv_cell(&hit.title), hit.sitelinks)?;
        }
    }
    output.finish().map(|()| Outcome::Done)
}
