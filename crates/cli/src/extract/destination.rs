//! Where a table goes, and in which format.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use wikimill_disk::{Resources, publish};
use wikimill_output::Written;
use wikimill_output::text;
use wikimill_query::{Control, Table};

use super::typed::{self, Databases};
use crate::exit::WrongUsage;
use crate::output::{Output, is_stream, target_of};
use crate::paths;
use crate::selection::with_control;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Csv,
    #[value(alias = "tab")]
    Tsv,
    #[value(aliases = ["json", "ndjson"])]
    Jsonl,
    Parquet,
    #[value(aliases = ["db", "sqlite3"])]
    Sqlite,
    #[value(alias = "txt")]
    Table,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Jsonl => "jsonl",
            Self::Parquet => "parquet",
            Self::Sqlite => "sqlite",
            Self::Table => "txt",
        }
    }
}

#[derive(clap::Args)]
pub struct Style {
    /// The format [default: by extension, else csv, or table on a terminal]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// In CSV, do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    /// Leave out the line of column names
    #[arg(long)]
    no_header: bool,
}

pub struct Destination {
    /// Absent for standard output.
    path: Option<PathBuf>,
    format: Format,
}

impl Destination {
    pub fn new(path: Option<PathBuf>, format: Option<Format>) -> Result<Self, WrongUsage> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let format = match (format, path.as_deref().and_then(Path::extension)) {
            (Some(format), _) => format,
            (None, Some(extension)) => Format::from_str(&extension.to_string_lossy(), true).map_err(|_| {
                let known: Vec<&str> = Format::value_variants().iter().map(|format| format.extension()).collect();
                let (extension, known) = (extension.display(), known.join(", ."));
                WrongUsage(format!("no format has the extension .{extension}; use one of .{known}, or add --format"))
            })?,
            (None, None) if path.is_none() && io::stdout().is_terminal() => Format::Table,
            (None, None) => Format::Csv,
        };
        if path.is_none() && (format == Format::Sqlite || format == Format::Parquet && io::stdout().is_terminal()) {
            return Err(WrongUsage(format!("this format needs a file; add -o table.{}", format.extension())));
        }
        Ok(Self { path, format })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether several tables can share it.
    pub fn is_database(&self) -> bool {
        self.format == Format::Sqlite
    }

    /// Finds out before the work, which may take hours, whether the table `name` has a place.
    pub fn check(&self, name: &str, columns: &[&str]) -> anyhow::Result<()> {
        check_place(self.path())?;
        self.path().filter(|_| self.is_database()).map_or(Ok(()), |path| Databases::check(path, name, columns))
    }

    /// Writes the table. A file gets its name when the output is finished, or the databases are committed.
    pub fn write(
        &self,
        name: &str,
        table: &Table,
        style: &Style,
        resources: Resources,
        databases: &mut Databases,
    ) -> anyhow::Result<(Option<Output>, Written)> {
        if let Some(path) = self.path().filter(|_| self.is_database()) {
            return Ok((None, with_control(resources, |control| databases.write(path, name, table, control))?));
        }
        let mut output = Output::create(self.path())?;
        let mut write = |control: &Control<'_>| {
            let format = match self.format {
                Format::Csv => text::Format::Csv,
                Format::Tsv => text::Format::Tsv,
                Format::Jsonl => text::Format::JsonLines,
                Format::Table => text::Format::Aligned,
                Format::Parquet => return typed::parquet(table, control, &mut output),
                Format::Sqlite => unreachable!("a database has a path"),
            };
            let options = text::Options { format, header: !style.no_header, verbatim: style.verbatim };
            Ok(Written { summary: text::write(table, options, control, &mut output)?, notes: Vec::new() })
        };
        // A bar would tear the rows that it shares a terminal with.
        let shares_terminal = self.path.is_none() && io::stdout().is_terminal();
        let written = if shares_terminal { write(&Control::new(resources)) } else { with_control(resources, write) }?;
        Ok((Some(output), written))
    }
}

/// Refuses a path at which no file can be written, or none should. `None` is standard output.
pub fn check_place(path: Option<&Path>) -> anyhow::Result<()> {
    paths::check_output(path)?;
    Ok(path
        .filter(|path| !is_stream(path) && !path.exists())
        .map_or(Ok(()), |path| publish::draft(&target_of(path)).map(drop))?)
}
