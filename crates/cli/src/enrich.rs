//! `wikimill enrich`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wikimill_disk::publish;
use wikimill_operations::enrich::{Options, UserFile, enrich_file};
use wikimill_operations::{Error, Result};
use wikimill_query::Control;
use wikimill_query::spec::Definition;
use wikimill_spreadsheet::{Format, Input, Style};
use wikimill_store::Store;
use wikimill_usage::Wikis;

use super::exit::Outcome;
use super::options::{OutputFile, ResourceArgs};
use super::output::{Output, is_stream};
use super::selection::with_control;

/// Adds columns from Wikidata to your own CSV, TSV or .xlsx file.
///
/// Every row and column comes back as it was, followed by wikidata_id, match, the requested columns and candidates.
/// match is exact, redirect, ambiguous or none. An ambiguous row gets no id, and its best few candidates.
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("keys").args(["site", "property", "name"]),
    after_help = "Examples:\n  wikimill enrich wd cities.csv --by city --site enwiki --columns P17.label,P1082 -o more.csv\n  \
    wikimill enrich wd staff.xlsx --by Name --name --class Q5 --evidence Born=P569 --columns description -o more.xlsx"
)]
pub struct Args {
    /// A store made by `wikimill convert`
    store: PathBuf,
    /// Your table, which needs a header; - is standard input
    file: PathBuf,
    /// The name or number of the column with the keys: entity ids or article URLs, unless an option says otherwise
    #[arg(long, value_name = "COLUMN")]
    by: String,
    /// The columns to add, as in `extract`
    #[arg(long, value_name = "LIST", required = true)]
    columns: Vec<String>,
    /// Every key is a title or URL on this site
    #[arg(long, value_name = "enwiki")]
    site: Option<String>,
    /// Every key is a value of this property, such as an external id
    #[arg(long, value_name = "P345")]
    property: Option<String>,
    /// Every key is a name: a label, an alias or a title, whatever its case, accents and order of words
    #[arg(long)]
    name: bool,
    /// Tell the bearers of a name apart by comparing one of your columns with a path; repeat it for several
    #[arg(long, value_name = "COLUMN=P569", requires = "name")]
    evidence: Vec<String>,
    /// Only instances of this class or of its subclasses can match; repeat it for any of several
    #[arg(long, value_name = "Q5")]
    class: Vec<String>,
    /// Only entities that meet this condition can match, such as P17=Q20; repeat it to require several
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// A wikis directory, so that titles go through the wiki's redirects
    #[arg(long)]
    wikis: Option<PathBuf>,
    /// The languages to try for labels, in order, and those of the names [default: en; names in any]
    #[arg(long, value_name = "de,en")]
    lang: Vec<String>,
    /// Count only best-rank statements, or all that are not deprecated [default: best, but all of P31 for --class]
    #[arg(long, value_name = "best|all", value_parser = ["best", "all"], hide_possible_values = true)]
    ranks: Option<String>,
    /// The workbook's sheet, if several have the column
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    #[command(flatten)]
    output: OutputFile,
    /// The format [default: by the output's extension, else that of the input, but CSV for a workbook]
    #[arg(long, value_name = "csv|tsv|xlsx")]
    format: Option<Format>,
    /// In CSV and TSV, do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { site, property, name, columns, class, conditions, lang, ranks, .. } = args;
    let table = Definition { columns, class, conditions, lang, ranks, ..Definition::default() };
    let mut options = Options { site, property, name, table, ..Options::default() };
    args.evidence.iter().try_for_each(|typed| options.add_evidence(typed))?;
    let path = args.output.path().filter(|path| path.as_os_str() != "-");
    let format = args.format.map_or_else(|| path.map_or(Ok(None), format_of), |format| Ok(Some(format)))?;
    let shares_terminal = path.is_none() && io::stdout().is_terminal();
    if shares_terminal && format == Some(Format::Xlsx) {
        return Err(Error::request("this format needs a file; add -o table.xlsx"));
    }
    let style = Style { format, verbatim: args.verbatim, omits_byte_order_mark: path.is_none() };

    let store = Arc::new(Store::open(&args.store)?);
    let wikis = args.wikis.as_ref().map(|path| Wikis::open(path)?.snapshot()).transpose()?;
    let (mut output, resources) = (Output::create(path)?, args.resources.resources());
    let beside_output = path.filter(|path| !is_stream(path)).map(|path| publish::parent_of(path).to_owned());
    let temp_dir = resources.temp_dir.clone().or(beside_output).unwrap_or_else(std::env::temp_dir);
    let input = Input::open(&args.file, &temp_dir)?;
    let choices = &Default::default();
    let file = UserFile { input, by: &args.by, sheet: args.sheet.as_deref(), is_checked_first: false, choices };
    let enrich =
        |control: &Control<'_>| enrich_file(&store, wikis.as_ref(), &options, file, style, control, &mut output);
    // A bar would tear the rows that it shares a terminal with.
    let outcome = if shares_terminal { enrich(&Control::new(resources)) } else { with_control(resources, enrich) }?;
    output.finish()?;
    say!("{}", outcome.summary());
    outcome.notes.iter().for_each(|note| say!("  {note}"));
    Ok(Outcome::Done)
}

/// The format that a file's extension asks for, if it asks for one.
fn format_of(path: &Path) -> Result<Option<Format>> {
    let extension = path.extension().map(|extension| extension.to_string_lossy());
    Ok(extension.filter(|extension| !extension.eq_ignore_ascii_case("txt")).map(|it| it.parse()).transpose()?)
}
