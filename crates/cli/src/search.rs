//! `wikimill search`

use std::io::Write;
use std::path::PathBuf;

use wikimill_operations::Result;
use wikimill_operations::search::{Hit, Search};
use wikimill_store::Store;

use super::exit::Outcome;
use super::options::OutputFile;
use super::output::{Output, tsv_cell};

/// Finds entities by name, as TSV: entity, matched name, number of sitelinks, label, description.
///
/// It searches labels and aliases in every language, lemmas and titles, by their beginning. Case, accents, width and
/// punctuation do not matter, nor does the order of a whole name's words. One typo is forgiven from four letters on,
/// and two from eight. The better the match and the more popular the entity, the earlier it comes.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wikimill search wd 'duglas ad' --class Q5\n  \
    wikimill search wd Einwohner --lang de --type property\n  wikimill search wd berl --site enwiki")]
pub struct Args {
    /// A store made by convert
    store: PathBuf,
    /// A name, its beginning, or an id
    query: String,
    /// The languages to prefer, and to show labels and descriptions in [default: en]
    #[arg(long, value_name = "de,en", value_delimiter = ',')]
    lang: Vec<String>,
    /// Only instances of this class or of its subclasses; repeat it for any of several
    #[arg(long, value_name = "Q5")]
    class: Vec<String>,
    /// Only entities of this type
    #[arg(long = "type", value_name = "item|property|lexeme")]
    kind: Option<String>,
    /// Search only the titles of this wiki, and print entity, title and number of sitelinks
    #[arg(long, value_name = "enwiki")]
    site: Option<String>,
    /// The most hits to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Print JSON lines, which also say how each hit matched
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputFile,
}

pub fn run(args: Args) -> Result<Outcome> {
    let [languages, classes] = [&args.lang, &args.class].map(|list| Vec::from_iter(list.iter().map(String::as_str)));
    let (text, site, kind) = (&args.query, args.site.as_deref(), args.kind.as_deref());
    let search = Search { text, site, languages: &languages, classes: &classes, kind, limit: args.limit };
    let (hits, note) = search.run(&Store::open(&args.store)?)?;
    let mut output = Output::create_as(args.output.path(), if args.json { "jsonl" } else { "tsv" })?;
    for hit in hits {
        match &hit {
            _ if args.json => writeln!(output, "{}", serde_json::to_string(&hit)?)?,
            Hit::Title(hit) => writeln!(output, "{}\t{}\t{}", hit.id, tsv_cell(&hit.title), hit.sitelinks)?,
            Hit::Name(hit) => {
                let [label, description] =
                    [&hit.label, &hit.description].map(|it| tsv_cell(it.as_deref().unwrap_or_default()));
                writeln!(output, "{}\t{}\t{}\t{label}\t{description}", hit.id, tsv_cell(&hit.text), hit.sitelinks)?
            }
        }
    }
    output.finish()?;
    note.iter().for_each(|note| say!("{note}"));
    Ok(Outcome::Done)
}
