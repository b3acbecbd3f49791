//! `wikimill export`

use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use wikimill_dump::container::Container;
use wikimill_model::Kind;
use wikimill_operations::{Error, Result};
use wikimill_query::Languages;
use wikimill_store::{Store, Subset};

use super::exit::Outcome;
use super::options::ResourceArgs;
use super::output::{Output, format_promised_by};
use super::selection::{SelectionArgs, with_control};

/// Writes a store's triples as N-Triples: all, or a dump of the chosen entities that stands alone.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill export wd --class Q515 -o cities.nt.gz")]
pub struct Args {
    /// A store made by convert
    store: PathBuf,
    /// The file to write, compressed if it ends in .gz, .bz2 or .zst [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The languages of terms in conditions, in order of preference [default: en]
    #[arg(long, value_name = "de,en", requires = "conditions")]
    lang: Option<String>,
    /// Also write the labels of the entities, units and properties that the chosen entities mention
    #[arg(long)]
    with_labels: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let container = args.output.as_deref().map_or(Ok(Container::Plain), Container::for_name);
    let container =
        container.map_err(|other| Error::request(format!("cannot write .{other}; use .gz, .bz2 or .zst")))?;
    if let Some(other) = args.output.as_deref().and_then(other_format) {
        return Err(Error::request(format!(
            "export writes N-Triples, not {other}; name the file .nt, or use extract for a table"
        )));
    }
    let selection = args.selection.definition().selection()?;
    let languages = args.lang.map_or(Ok(Languages::default()), |list| list.parse())?;
    let (store, resources) = (Store::open(&args.store)?, args.resources.resources());
    if args.with_labels {
        wikimill_query::require(&store, Kind::Terms)?;
    }
    let mut output = Output::create(args.output.as_deref())?;
    let pack = |text: &mut Vec<u8>| container.pack(text);

    let narrows = !selection.classes.is_empty() || !selection.conditions.is_empty();
    if !narrows && selection.ids.is_none() && selection.limit.is_none() {
        let triples = store.export(&resources, &pack, &mut output)?;
        if triples == 0 {
            // An empty file is no valid compressed file.
            let mut nothing = Vec::new();
            pack(&mut nothing).and_then(|()| output.write_all(&nothing))?;
        }
        output.finish()?;
        say!("{} triples", HumanCount(triples));
        return Ok(Outcome::Done);
    }
    let rows = with_control(resources.clone(), |control| selection.rows(&store, &languages, control))?;
    let subset = Subset { with_labels: args.with_labels, ..selection.subset(&rows) };
    let triples = store.export_subset(subset, &resources, &pack, &mut output)?;
    output.finish()?;
    let entities = if rows.entities.len() == 1 { "entity" } else { "entities" };
    say!("{} {entities} in {} triples", HumanCount(rows.entities.len()), HumanCount(triples));
    rows.notices.iter().for_each(|notice| say!("  {notice}"));
    if let Some(first) = rows.unknown_ids.iter().next() {
        say!("  {} of the listed ids not found, such as {first}", rows.unknown_ids.len());
    }
    Ok(Outcome::Done)
}

/// A format that the file's name promises, and that N-Triples would not be.
fn other_format(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let extension = name.split('.').skip(1).filter(|part| !["gz", "bz2", "zst"].contains(part)).last()?;
    format_promised_by(extension).map(|_| extension.to_owned())
}
