//! `wikimill describe`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use wikimill_operations::Result;
use wikimill_operations::describe::{Request, describe};
use wikimill_operations::messages::grouped;
use wikimill_output::text::{self, Format};
use wikimill_query::spec::Definition;
use wikimill_store::Store;

use super::exit::Outcome;
use super::options::{OutputFile, ResourceArgs};
use super::output::Output;
use super::selection::{SelectionArgs, with_control};

/// Lists the properties that the chosen entities have, the fullest first.
///
/// Each comes with its label, its datatype, how many of the entities have it, an example and its usual qualifiers. The
/// counts are exact, and the qualifiers come from a sample. It prints aligned columns on a terminal, and otherwise CSV.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill describe wd --class Q515")]
pub struct Args {
    /// A store made by convert
    store: PathBuf,
    /// The languages to try for labels, in order [default: en]
    #[arg(long, value_name = "de,en")]
    lang: Vec<String>,
    /// A wikis directory, for conditions on the page ids and redirects of articles
    #[arg(long)]
    wikis: Option<PathBuf>,
    /// Print one JSON object, with each qualifier's share and each example's entity
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let request = Request::new(
        &Definition { lang: args.lang, wikis: args.wikis, ..args.selection.definition() },
        None::<&[&str]>,
    )?;
    let (store, path) = (Store::open(&args.store)?, args.output.path());
    let mut output = Output::create_as(path, if args.json { "jsonl" } else { "csv" })?;
    let description = with_control(args.resources.resources(), |control| describe(&store, &request, control))?;
    if args.json {
        writeln!(output, "{}", serde_json::to_string(&description)?)?;
    } else {
        let format = if path.is_none() && io::stdout().is_terminal() { Format::Aligned } else { Format::Csv };
        let (fields, rows) = description.as_rows();
        text::write_rows(&fields, &rows, format, &mut output)?;
    }
    output.finish()?;
    let (entities, properties) = (description.entities, description.properties.len() as u64);
    let ending = |count| if count == 1 { "y" } else { "ies" };
    say!("{} propert{} on {} entit{}", grouped(properties), ending(properties), grouped(entities), ending(entities));
    description.notes.iter().for_each(|note| say!("  {note}"));
    Ok(Outcome::Done)
}
