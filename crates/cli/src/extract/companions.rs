//! What can be asked for along with a table: its SQL definition and its report.

use std::io::Write;
use std::path::{Path, PathBuf};

use wikimill_disk::{Resources, publish};
use wikimill_operations::{Context, Error, Result};
use wikimill_output::postgres;
use wikimill_output::report::Report;
use wikimill_query::{Request, Table};

use crate::destination::check_writable;
use crate::output::Output;
use crate::paths::is_same_place;
use crate::selection::with_control;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Dialect {
    #[value(alias = "postgresql")]
    Postgres,
}

#[derive(clap::Args)]
pub struct CompanionArgs {
    /// Print the CREATE TABLE that the TSV loads into; rows are then written only with -o
    #[arg(long, value_name = "DIALECT", ignore_case = true)]
    ddl: Option<Dialect>,
    /// The table's name in SQL and in the report [default: the file's, else wikidata]
    #[arg(long, value_name = "NAME", conflicts_with = "spec", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    table_name: Option<String>,
    /// Also write a page on the table's quality
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[arg(skip)]
    ddl_file: Option<PathBuf>,
}

impl CompanionArgs {
    /// Takes `output` for the definition if it names a `.sql` file. Returns whether rows are still to be written.
    pub fn take_sql_output(&mut self, output: &mut Option<PathBuf>) -> bool {
        let is_sql =
            |path: &mut PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql"));
        self.ddl_file = output.take_if(|path| self.ddl.is_some() && is_sql(path));
        self.ddl.is_none() || output.as_ref().is_some_and(|path| path.as_os_str() != "-")
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.report.iter().chain(&self.ddl_file).map(PathBuf::as_path)
    }

    pub fn is_for_postgres(&self) -> bool {
        matches!(self.ddl, Some(Dialect::Postgres))
    }

    /// The name of a table that has none from a spec file.
    pub fn name(&self, output: Option<&Path>) -> String {
        let of_file = || Some(output.or(self.ddl_file.as_deref())?.file_prefix()?.to_string_lossy().into_owned());
        self.table_name.clone().or_else(of_file).unwrap_or_else(|| "wikidata".to_owned())
    }

    /// Finds out before the work whether the files can be written. In `outputs`, `None` is standard output.
    pub fn check<'a>(&self, mut outputs: impl Iterator<Item = Option<&'a Path>>) -> Result<()> {
        self.ddl.iter().try_for_each(|_| check_writable(self.ddl_file.as_deref()))?;
        let Some(report) = &self.report else { return Ok(()) };
        let is_taken = |output: Option<&Path>| is_same_place(output.unwrap_or(Path::new("-")), report);
        if outputs.any(is_taken) || self.ddl.is_some() && is_taken(self.ddl_file.as_deref()) {
            return Err(Error::request(
                "the report and the table would go to the same place; give --report a file of its own",
            ));
        }
        check_writable(Some(report.as_path()).filter(|path| path.as_os_str() != "-"))
    }

    /// Finds out before the work whether a definition could have these names.
    pub fn check_names(&self, table: &str, columns: &[&str]) -> Result<()> {
        Ok(self.ddl.iter().try_for_each(|Dialect::Postgres| postgres::check_names(table, columns))?)
    }

    /// What the report reads besides `requests`.
    pub fn report_requests(&self, requests: &[&Request]) -> wikimill_query::Result<Vec<Request>> {
        if self.report.is_some() && requests.iter().any(|request| request.long.is_some()) {
            let why = "--report judges tables with a row for each entity; write the long tables in a run of their own";
            return Err(wikimill_query::QueryError::new(why).into());
        }
        requests
            .iter()
            .filter(|_| self.report.is_some())
            .map(|request| wikimill_output::report::wishes(request))
            .collect()
    }

    /// Call this before writing the rows: if their reader closes the pipe, the command ends there.
    pub fn write(&self, tables: &[(String, &Table)], resources: &Resources) -> Result<()> {
        let mut sql = String::new();
        for (name, table) in tables.iter().filter(|_| self.ddl.is_some()) {
            let definition = with_control(resources.clone(), |control| postgres::definition(table, name, control))?;
            definition.notes.iter().for_each(|note| say!("in the definition of {name}, {note}"));
            sql += &definition.sql;
        }
        self.report.iter().try_for_each(|path| write_report(path, tables, resources))?;
        if self.ddl.is_some() {
            let mut output = Output::create(self.ddl_file.as_deref())?;
            output.write_all(sql.as_bytes()).context("cannot write the definition")?;
            output.finish()?;
        }
        Ok(())
    }
}

fn write_report(path: &Path, tables: &[(String, &Table)], resources: &Resources) -> Result<()> {
    let is_device = path.metadata().is_ok_and(|found| !found.is_file());
    let scratch = resources.scratch(if is_device { Path::new(".") } else { publish::parent_of(path) })?;
    let mut reports = Vec::new();
    for (name, table) in tables {
        reports.push(with_control(resources.clone(), |control| Report::new(name, table, scratch.path(), control))?);
    }
    let mut output = Output::create(Some(path))?;
    wikimill_output::report::write_html(&reports, &mut output).context("cannot write the report")?;
    output.finish()
}
