//! `wikimill export`

use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use wikimill_dump::container::Container;
use wikimill_model::Kind;
use wikimill_model::text::counted;
use wikimill_operations::{Error, Result};
use wikimill_query::Languages;
use wikimill_query::lookup::EntityFormat;
use wikimill_store::{Store, Subset};

use super::exit::Outcome;
use super::options::ResourceArgs;
use super::output::{Output, format_promised_by};
use super::selection::{SelectionArgs, with_control};

/// Writes a store's triples as N-Triples, or its entities as Wikidata's JSON: all, or a dump of the chosen entities.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wikimill export wd --class Q515 -o cities.nt.gz")]
pub struct Args {
    /// A store made by convert
    store: PathBuf,
    /// The file to write, compressed if it ends in .gz, .bz2 or .zst [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write [default: wikibase if the file is named .json, and else nt]
    #[arg(long)]
    format: Option<Format>,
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// N-Triples
    Nt,
    /// A JSON dump, as Wikidata's own
    #[value(alias = "json")]
    Wikibase,
}

pub fn run(args: Args) -> Result<Outcome> {
    let container = args.output.as_deref().map_or(Ok(Container::Plain), Container::for_name);
    let container =
        container.map_err(|other| Error::request(format!("cannot write .{other}; use .gz, .bz2 or .zst")))?;
    let format = format_of(&args)?;
    let selection = args.selection.definition().selection()?;
    let languages = args.lang.map_or(Ok(Languages::default()), |list| list.parse())?;
    let (store, resources) = (Store::open(&args.store)?, args.resources.resources());
    if args.with_labels {
        wikimill_query::require(&store, Kind::Terms)?;
    }
    let mut output = Output::create(args.output.as_deref())?;
    let pack = |text: &mut Vec<u8>| container.pack(text);

    let narrows = !selection.classes.is_empty() || !selection.conditions.is_empty();
    let is_whole = !narrows && selection.ids.is_none() && selection.limit.is_none();
    let rows = (!is_whole)
        .then(|| with_control(resources.clone(), |control| selection.rows(&store, &languages, control)))
        .transpose()?;
    if format == Format::Wikibase {
        let subset = rows.as_ref().map(|rows| selection.subset(rows));
        let count = store.export_json(subset.as_ref(), &resources, &pack, &mut output)?;
        output.finish()?;
        say!("{} {}", HumanCount(count), entity_or_entities(count));
        json_warnings(&store, is_whole).iter().for_each(|warning| say!("warning: {warning}"));
    } else if let Some(rows) = &rows {
        let subset = Subset { with_labels: args.with_labels, ..selection.subset(rows) };
        let triples = store.export_subset(subset, &resources, &pack, &mut output)?;
        output.finish()?;
        let count = rows.entities.len();
        say!("{} {} in {} triples", HumanCount(count), entity_or_entities(count), HumanCount(triples));
    } else {
        let triples = store.export(&resources, &pack, &mut output)?;
        if triples == 0 {
            // An empty file is no valid compressed file.
            let mut nothing = Vec::new();
            pack(&mut nothing).and_then(|()| output.write_all(&nothing))?;
        }
        output.finish()?;
        say!("{} triples", HumanCount(triples));
    }
    let Some(rows) = rows else { return Ok(Outcome::Done) };
    rows.notices.iter().for_each(|notice| say!("  {notice}"));
    if let Some(first) = rows.unknown_ids.iter().next() {
        say!("  {} of the listed ids not found, such as {first}", rows.unknown_ids.len());
    }
    Ok(Outcome::Done)
}

fn entity_or_entities(count: u64) -> &'static str {
    if count == 1 { "entity" } else { "entities" }
}

fn format_of(args: &Args) -> Result<Format> {
    let format = match (args.output.as_deref().and_then(promised_format).as_deref(), args.format) {
        (Some("json"), None | Some(Format::Wikibase)) => Format::Wikibase,
        (None, format) => format.unwrap_or(Format::Nt),
        (Some(other), format) => {
            let written =
                format.map_or("N-Triples or a JSON dump", |format| ["N-Triples", "a JSON dump"][format as usize]);
            return Err(Error::request(format!(
                "export writes {written}, not {other}; name the file .nt or .json, or use extract for a table"
            )));
        }
    };
    if format == Format::Wikibase && args.with_labels {
        return Err(Error::request("a JSON dump has only whole entities; write .nt to use --with-labels"));
    }
    Ok(format)
}

/// A format other than N-Triples that the file's name promises.
fn promised_format(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let extension = name.split('.').skip(1).filter(|part| !["gz", "bz2", "zst"].contains(part)).last()?;
    format_promised_by(extension).map(|_| extension.to_owned())
}

/// What a JSON dump of this store cannot say.
fn json_warnings(store: &Store, is_whole: bool) -> Vec<String> {
    let manifest = store.manifest();
    let (kinds, redirects) = (manifest.kinds(), manifest.counts.redirects);
    let is_truthy = kinds.contains(Kind::Claims) && !kinds.contains(Kind::Statements);
    let mut warnings = Vec::from_iter(EntityFormat::Wikibase.warning(store).map(String::from));
    warnings.extend(is_truthy.then(|| {
        "the store has only best values, so statements lack ids, ranks, units and the precision of dates".into()
    }));
    warnings.extend(
        (is_whole && redirects > 0)
            .then(|| format!("a JSON dump has no redirects, so it leaves out {}", counted(redirects, "merged id"))),
    );
    warnings
}
