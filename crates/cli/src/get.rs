//! `wikimill get`

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use wikimill_disk::{available_threads, run_ordered};
use wikimill_model::EntityId;
use wikimill_operations::messages::counted;
use wikimill_operations::{Error, ErrorKind, Result};
use wikimill_query::lookup::{EntityFilter, EntityFormat, Part, require_entity, write_entity};
use wikimill_store::{Reader, Store};
use wikimill_usage::feed::{Feed, LineBatch};

use super::exit::Outcome;
use super::options::OutputFile;
use super::output::Output;

/// An entity can take a megabyte as JSON.
const IDS_PER_JOB: usize = 32;

/// Prints entities as JSON, one a line: terms, claims with ranks, qualifiers and references, and sitelinks.
///
/// A merged id gives the entity that it was merged into. An unknown id is an error as an argument; on standard input
/// it gives a line with "missing":true.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill get wd Q42 --lang en,de --parts labels,claims")]
pub struct Args {
    /// A store made by convert
    store: PathBuf,
    /// Entity ids or URLs [default: one a line from standard input]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Only terms in these languages, and in mul
    #[arg(long, alias = "languages", value_name = "en,de", value_delimiter = ',')]
    lang: Vec<String>,
    /// Only these of labels, descriptions, aliases, claims, qualifiers, references and sitelinks
    #[arg(long, value_name = "PART,...", value_delimiter = ',')]
    parts: Vec<Part>,
    /// simple, or wikibase for the JSON of Wikidata's API and dumps
    #[arg(long, value_name = "FORMAT", default_value = "simple")]
    format: EntityFormat,
    #[command(flatten)]
    output: OutputFile,
}

pub fn run(args: Args) -> Result<Outcome> {
    let store = Store::open(&args.store)?;
    let filter = EntityFilter::new(&store, &args.parts, &args.lang)?.in_format(args.format);
    args.format.warning(&store).inspect(|warning| say!("warning: {warning}"));
    let mut output = Output::create_as(args.output.path(), "jsonl")?;
    if args.ids.is_empty() || args.ids == ["-"] {
        from_input(&store, &filter, args.format, &mut output)?;
    } else {
        from_arguments(&store, &filter, &args.ids, &mut output)?;
    }
    output.finish().map(|()| Outcome::Done)
}

fn from_arguments(store: &Store, filter: &EntityFilter, ids: &[String], output: &mut Output) -> Result<()> {
    let ids = ids.iter().map(|id| id.parse()).collect::<Result<Vec<EntityId>, _>>()?;
    ids.iter().try_for_each(|&id| require_entity(store, id))?;
    for id in ids {
        output.write_all(&wikimill_operations::lookup::entity(store, id, filter)?)?;
        output.write_all(b"\n")?;
    }
    Ok(())
}

/// Keys are echoed in the output, so a file of another kind is refused and not printed.
pub fn check_key_lengths(batch: &LineBatch) -> Result<()> {
    match batch.lines().find(|(_, key)| key.len() > 64 << 10) {
        Some((line, _)) => {
            Err(Error::new(ErrorKind::Input, format!("line {line} is longer than 64 KiB; put one key on each line")))
        }
        None => Ok(()),
    }
}

fn from_input(store: &Store, filter: &EntityFilter, format: EntityFormat, output: &mut Output) -> Result<()> {
    let mark = if format == EntityFormat::Wikibase { json!("") } else { json!(true) };
    let (mut feed, mut missing) = (Feed::open(Path::new("-")), 0);
    while let Some(batch) = feed.next_batch()? {
        check_key_lengths(&batch)?;
        let keys: Vec<_> = batch.lines().map(|(_, key)| String::from_utf8_lossy(key)).collect();
        let mut jobs = keys.chunks(IDS_PER_JOB);
        let write = |reader: &mut Reader<'_>, keys: &[std::borrow::Cow<'_, str>]| -> Result<_> {
            let (mut lines, mut missing) = (Vec::new(), 0);
            for key in keys {
                if !key.parse().map_or(Ok(false), |id| write_entity(reader, id, filter, &mut lines))? {
                    write!(lines, "{}", json!({"id": key, "missing": mark}))?;
                    missing += 1;
                }
                lines.push(b'\n');
            }
            Ok((lines, missing))
        };
        run_ordered(
            available_threads().min(jobs.len()),
            || Ok(jobs.next()),
            || store.reader(),
            write,
            |(lines, count)| {
                missing += count;
                Ok(output.write_all(&lines)?)
            },
        )?;
        output.flush()?;
    }
    if missing > 0 {
        say!("the store lacks {}", counted(missing, "id"));
    }
    Ok(())
}
