//! `wikimill extract`

mod companions;
mod source;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use companions::CompanionArgs;
use source::Source;
use wikimill_disk::protect::real_path;
use wikimill_disk::publish::parent_of;
use wikimill_operations::messages::counted;
use wikimill_operations::table::plan;
use wikimill_operations::{Context, Error, Result};
use wikimill_output::{Databases, Format};
use wikimill_query::spec::{self, Definition};
use wikimill_query::{Control, Request, Table};
use wikimill_store::Store;

use super::convert::InputArgs;
use super::destination::{Destination, Style};
use super::exit::Outcome;
use super::options::ResourceArgs;
use super::output::Output;
use super::paths;
use super::selection::{SelectionArgs, with_control};

const AFTER_HELP: &str = "\
Columns are [NAME=]PATH[:one], with commas between them:
  id  label  description  aliases  label@de    terms, by --lang or in one language
  enwiki  enwiki.title  enwiki.badges          the article on any site
  P17  P17.label  P131.P17.enwiki              a property's values, and steps through them
  P625.lat  P2046.unit  P2046.si  P569.year    parts of a value
  P1082/P585                                   a qualifier
  P1082:one  P6:latest  P18:first  P39:all     the current, the latest or the first value; also outranked ones
  P39[/P580>2000]  P6:at(2010-06-01)           only the statements that pass a condition, or that held then
  P131+  P279*  ^P57  count(^P57)              any number of steps; a step backwards; how many
  P625.km(59.91,10.75)  P39.rank  P39.statement
  sitelinks  type  datatype  revision  modified
  enwiki.pageid  enwiki.redirects              with --wikis
  P1082:one::int                               a fixed type: ::int, ::float, ::date or ::text

Examples:
  wikimill extract wd --long claims -o claims.parquet
  wikimill extract wd --class Q515 --columns id,label,country=P17.label,P1082:one,enwiki -o cities.csv";

/// Writes a table with a row for each chosen entity, or for each of their facts, from a store or straight from dumps.
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// One store, or dumps; - is a dump on standard input
    #[arg(required = true, value_name = "STORE|DUMP")]
    inputs: Vec<PathBuf>,
    /// The columns, as below
    #[arg(short, long, value_name = "LIST", required_unless_present_any = ["spec", "long"])]
    columns: Vec<String>,
    /// Write a row for each fact instead: terms, sitelinks, claims, statements, redirects or titles
    #[arg(long, value_name = "KIND", conflicts_with_all = ["columns", "key", "explode", "changed_since", "report"])]
    long: Option<String>,
    /// With --long sitelinks or titles, only these sites
    #[arg(long, value_name = "enwiki,dewiki")]
    site: Vec<String>,
    /// With --long claims or statements, only these properties
    #[arg(long, value_name = "P31,P279")]
    property: Vec<String>,
    /// The languages of labels, descriptions and aliases, in order of preference [default: en, or all for --long terms]
    #[arg(long, value_name = "de,en")]
    lang: Vec<String>,
    /// Make this link the primary key, and leave out rows without it
    #[arg(long, value_name = "SITE")]
    key: Option<String>,
    /// Write a row for each value of this column
    #[arg(long, value_name = "COLUMN")]
    explode: Option<String>,
    /// A wikis directory, for the page ids and redirects of articles
    #[arg(long, value_name = "WIKIS")]
    wikis: Option<PathBuf>,
    /// Write only the rows that differ from those in this store, after a column op
    #[arg(long, value_name = "OLD_STORE")]
    changed_since: Option<PathBuf>,
    /// Write the tables that this TOML file defines, all from one pass; -o then names a directory or a database
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["columns", "long", "site", "property", "key", "explode", "class", "ids", "ranks"])]
    spec: Option<PathBuf>,
    /// The file to write, whose extension picks the format [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write Parquet files of at most this size, such as 500MB, into the directory that -o names
    #[arg(long, value_name = "SIZE")]
    split_size: Option<String>,
    /// Print which indexes and columns it would read, and how much of them, instead of the table
    #[arg(long, conflicts_with = "changed_since")]
    explain: bool,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    companions: CompanionArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    resources: ResourceArgs,
}

/// One table to write.
struct Job {
    /// Its name in a spec file.
    name: Option<String>,
    request: Request,
    destination: Destination,
}

pub fn run(mut args: Args) -> Result<Outcome> {
    let started = Instant::now();
    args.style.for_postgres = args.companions.is_for_postgres();
    let Args {
        columns, long, site, property, lang, key, explode, wikis, split_size, mut output, mut companions, ..
    } = args;
    let wants_rows = companions.take_sql_output(&mut output);
    let typed = Definition {
        columns,
        long,
        site,
        property,
        lang,
        key,
        explode,
        wikis,
        output,
        split_size,
        ..args.selection.definition()
    };
    if typed.ids.iter().chain(&args.spec).chain(&args.inputs).filter(|path| path.as_os_str() == "-").count() > 1 {
        return Err(Error::request("standard input can be read only once"));
    }
    let jobs = match &args.spec {
        Some(path) => jobs_in(path, &typed, args.style.format)?,
        None => {
            let request = typed.request()?;
            let destination = Destination::split(typed.output, args.style.format, typed.split_size.as_deref())?;
            vec![Job { name: None, request, destination }]
        }
    };
    if args.explain {
        return explain(&args.inputs, &jobs, &args.resources);
    }
    let name = |job: &Job| job.name.clone().unwrap_or_else(|| companions.name(job.destination.path()));
    let row_jobs = if wants_rows { &jobs[..] } else { &[] };
    for job in &jobs {
        let operation = args.changed_since.is_some().then_some("op");
        let names = job.request.column_names();
        let columns = Vec::from_iter(operation.into_iter().chain(names.iter().map(String::as_str)));
        in_table(job.name.as_deref(), companions.check_names(&name(job), &columns))?;
        if wants_rows {
            in_table(job.name.as_deref(), job.destination.check(&name(job), &columns))?;
        }
    }
    check_parts_are_alone(row_jobs, companions.files())?;
    companions.check(row_jobs.iter().map(|job| job.destination.path()))?;
    let old = args.changed_since.as_deref().map(Store::open).transpose()?.map(Arc::new);
    let requests: Vec<&Request> = jobs.iter().map(|job| &job.request).collect();
    let wishes = companions.report_requests(&requests)?;
    let source = Source::open(
        &args.inputs,
        &requests,
        &wishes,
        // Rejected lines and temporary files go beside a directory of parts, not into it.
        jobs[0].destination.path().map(|path| path.components().as_path()),
        args.input.options(&args.resources),
    )?;

    // Every table is planned before any is written, and written before any gets its name.
    let mut tables = Vec::new();
    for job in &jobs {
        let table = with_control(args.resources.resources(), |control| {
            plan(source.store.clone(), old.clone(), &job.request, control)
        });
        tables.push(in_table(job.name.as_deref(), table)?);
    }
    companions.write(&jobs.iter().map(name).zip(&tables).collect::<Vec<_>>(), &args.resources.resources())?;
    let (mut written, mut databases) = (Vec::new(), Databases::default());
    for (job, table) in row_jobs.iter().zip(&tables) {
        let draft = job.destination.write(&name(job), table, &args.style, args.resources.resources(), &mut databases);
        written.push(in_table(job.name.as_deref(), draft)?);
    }
    databases.commit()?;
    for ((job, table), (draft, written)) in jobs.iter().zip(&tables).zip(written) {
        let files = draft.finish()?.map(|count| format!("{} with ", counted(count, "file"))).unwrap_or_default();
        let place = job.destination.path().map(|path| format!("{}: ", path.display())).unwrap_or_default();
        say!("{place}{files}{} in {:.2} s", counted(written.summary.rows, "row"), started.elapsed().as_secs_f64());
        written.notes_on(table).iter().for_each(|note| say!("  {note}"));
    }
    Ok(source.outcome())
}

/// A directory of parts is replaced whole, so no other output may go into it.
fn check_parts_are_alone<'a>(jobs: &'a [Job], companions: impl Iterator<Item = &'a Path>) -> Result<()> {
    let outputs = Vec::from_iter(jobs.iter().filter_map(|job| job.destination.path()).chain(companions));
    for directory in jobs.iter().filter(|job| job.destination.is_split()).filter_map(|job| job.destination.path()) {
        let is_inside = |output: &&&Path| parent_of(&real_path(output)).starts_with(real_path(directory));
        if let Some(output) = outputs.iter().find(is_inside) {
            let (directory, output) = (directory.display(), output.display());
            return Err(Error::request(format!("{directory} will hold only parts; put {output} somewhere else")));
        }
    }
    Ok(())
}

fn explain(inputs: &[PathBuf], jobs: &[Job], resources: &ResourceArgs) -> Result<Outcome> {
    let store = match inputs {
        [path] if path.is_dir() => Store::open(path)?,
        _ => return Err(Error::request("--explain needs a store; a dump is always read whole")),
    };
    let (control, mut output) = (Control::new(resources.resources()), Output::create(None)?);
    for Job { name, request, .. } in jobs {
        let lines = in_table(name.as_deref(), Table::explain(&store, request, &control))?;
        for line in name.iter().map(|name| format!("[{name}]")).chain(lines) {
            writeln!(output, "{}", wikimill_model::text::message(&line))?;
        }
    }
    output.finish().map(|()| Outcome::Done)
}

/// The tables of a spec file. Of the options `typed`, conditions and a limit apply to all, and languages and a split size are defaults.
fn jobs_in(path: &Path, typed: &Definition, format: Option<&'static Format>) -> Result<Vec<Job>> {
    let mut jobs: Vec<Job> = Vec::new();
    let is_database = |path: &&PathBuf| {
        path.extension().is_some()
            && !path.is_dir()
            && Destination::new(Some(path.into()), None).is_ok_and(|to| to.is_database())
    };
    let database = typed.output.as_ref().filter(is_database);
    for (name, mut table) in spec::read(path)? {
        table.ids.iter().chain(&table.wikis).for_each(|input| paths::add_input(input));
        table.conditions.extend_from_slice(&typed.conditions);
        table.limit = table.limit.into_iter().chain(typed.limit).min();
        table.wikis = table.wikis.or_else(|| typed.wikis.clone());
        if table.lang.is_empty() {
            table.lang.clone_from(&typed.lang);
        }
        let request = in_table(Some(&name), table.request()).context(path.display())?;
        let split_size = table.split_size.or_else(|| typed.split_size.clone());
        let usual = format.unwrap_or(if split_size.is_some() { &Format::PARQUET } else { &Format::CSV });
        let file = table.output.unwrap_or_else(|| format!("{name}.{}", usual.extensions[0]).into());
        let place = database.cloned().unwrap_or_else(|| typed.output.clone().unwrap_or_default().join(&file));
        let destination = in_table(Some(&name), Destination::split(Some(place), None, split_size.as_deref()))?;
        // SQLite's names know no case.
        let clashes =
            |job: &Job| !destination.is_database() || job.name.iter().any(|other| other.eq_ignore_ascii_case(&name));
        let shares_file =
            |job: &Job| job.destination.path().zip(destination.path()).is_some_and(|(a, b)| paths::is_same_place(a, b));
        if jobs.iter().any(|job| shares_file(job) && clashes(job)) {
            return Err(Error::request(format!("{}: two tables go to {}", path.display(), file.display())));
        }
        jobs.push(Job { name: Some(name), request, destination });
    }
    if let Some(directory) = typed.output.as_ref().filter(|_| database.is_none()) {
        wikimill_disk::protect::check_directory(directory)?;
        std::fs::create_dir_all(directory).context(format!("cannot create the directory {}", directory.display()))?;
    }
    Ok(jobs)
}

fn in_table<T>(name: Option<&str>, result: Result<T, impl Into<Error>>) -> Result<T> {
    let result = result.map_err(Into::into);
    if let Some(name) = name { result.context(format!("in [{name}]")) } else { result }
}
