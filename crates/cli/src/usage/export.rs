//! `wikimill usage export`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use wikimill_operations::messages::counted;
use wikimill_operations::{Error, Result};
use wikimill_usage::{ExportFormat, Wikis};

use crate::exit::Outcome;
use crate::output::Output;
use crate::wikis::wiki_name;

/// Writes the usage rows out again, in order of wiki and page.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill usage export wikis --wiki enwiki -o usage.sql")]
pub struct Args {
    /// The wikis directory
    wikis: PathBuf,
    /// Only these wikis
    #[arg(long, value_delimiter = ',', value_parser = wiki_name)]
    wiki: Vec<String>,
    /// The file to write, uncompressed [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: by the file's extension, else tsv]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Wiki, page id, entity, aspect
    #[value(alias = "txt")]
    Tsv,
    /// A line for each page, as `usage set` reads it
    #[value(alias = "ndjson")]
    Jsonl,
    /// One wiki's wbc_entity_usage, as `import` and MariaDB read it
    Sql,
}

pub fn run(args: Args) -> Result<Outcome> {
    let format = match (args.format, args.output.as_deref().and_then(Path::extension)) {
        (Some(format), _) => format,
        (None, None) => Format::Tsv,
        (None, Some(extension)) => Format::from_str(&extension.to_string_lossy(), true)
            .map_err(|_| Error::request("name a .tsv, .jsonl or .sql file, or add --format"))?,
    };
    let snapshot = Wikis::open(&args.wikis)?.snapshot()?;
    let wikis = snapshot.wikis(&args.wiki)?;
    let format = match format {
        Format::Tsv => ExportFormat::Tsv,
        Format::Jsonl => ExportFormat::JsonLines,
        Format::Sql if wikis.len() == 1 => ExportFormat::Sql,
        Format::Sql => return Err(Error::request("an SQL dump holds one wiki; choose it with --wiki")),
    };
    let mut output = Output::create(args.output.as_deref())?;
    let rows = wikis.iter().map(|wiki| wiki.export(format, &mut output)).sum::<Result<u64, _>>()?;
    output.finish()?;
    say!("Exported {}", counted(rows, "row"));
    Ok(Outcome::Done)
}
