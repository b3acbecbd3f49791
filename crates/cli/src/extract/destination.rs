//! Where a table goes, and in which format.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wikimill_disk::{Resources, publish};
use wikimill_operations::{Error, Result};
use wikimill_output::{Databases, FORMATS, Format, Written};
use wikimill_query::{Control, Table};

use crate::output::{Output, is_stream, target_of};
use crate::paths;
use crate::selection::with_control;

fn format_parser() -> impl TypedValueParser<Value = &'static Format> {
    let names = FORMATS.iter().map(|format| PossibleValue::new(format.name).aliases(format.extensions));
    PossibleValuesParser::new(names).map(|name| Format::named(&name).expect("only the names of formats are accepted"))
}

#[derive(clap::Args)]
pub struct Style {
    /// The format [default: by extension, else csv, or table on a terminal]
    #[arg(long, ignore_case = true, value_parser = format_parser())]
    pub format: Option<&'static Format>,
    /// In CSV, do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
    /// Leave out the line of column names
    #[arg(long)]
    no_header: bool,
    #[arg(skip)]
    pub for_postgres: bool,
}

pub struct Destination {
    /// Absent for standard output.
    path: Option<PathBuf>,
    format: &'static Format,
}

impl Destination {
    pub fn new(path: Option<PathBuf>, format: Option<&'static Format>) -> Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let format = match (format, path.as_deref().and_then(Path::extension)) {
            (Some(format), _) => format,
            (None, Some(extension)) => Format::named(&extension.to_string_lossy()).ok_or_else(|| {
                let known: Vec<&str> = FORMATS.iter().map(|format| format.extensions[0]).collect();
                let (extension, known) = (extension.display(), known.join(", ."));
                Error::request(format!(
                    "no format has the extension .{extension}; use one of .{known}, or add --format"
                ))
            })?,
            (None, None) if path.is_none() && io::stdout().is_terminal() => &Format::ALIGNED,
            (None, None) => &Format::CSV,
        };
        if path.is_none() && (format.is_database() || !format.is_text() && io::stdout().is_terminal()) {
            return Err(Error::request(format!("this format needs a file; add -o table.{}", format.extensions[0])));
        }
        Ok(Self { path, format })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether several tables can share it.
    pub fn is_database(&self) -> bool {
        self.format.is_database()
    }

    /// Finds out before the work, which may take hours, whether the table `name` can be written.
    pub fn check(&self, name: &str, columns: &[&str]) -> Result<()> {
        check_writable(self.path())?;
        Ok(self.path().filter(|_| self.is_database()).map_or(Ok(()), |path| Databases::check(path, name, columns))?)
    }

    /// Writes the table. A file gets its name when the output is finished, or the databases are committed.
    pub fn write(
        &self,
        name: &str,
        table: &Table,
        style: &Style,
        resources: Resources,
        databases: &mut Databases,
    ) -> Result<(Option<Output>, Written)> {
        if let Some(path) = self.path().filter(|_| self.is_database()) {
            return Ok((
                None,
                with_control(resources, |control| databases.write(&target_of(path), name, table, control))?,
            ));
        }
        let mut output = Output::create(self.path())?;
        let style = wikimill_output::Style {
            no_header: style.no_header,
            verbatim: style.verbatim,
            for_postgres: style.for_postgres,
        };
        let mut write = |control: &Control<'_>| self.format.write(table, style, control, &mut output);
        // A bar would tear the rows that it shares a terminal with.
        let shares_terminal = self.path.is_none() && io::stdout().is_terminal();
        let written = if shares_terminal { write(&Control::new(resources)) } else { with_control(resources, write) }?;
        Ok((Some(output), written))
    }
}

/// Refuses a path at which no file can be written, or none should. `None` is standard output.
pub fn check_writable(path: Option<&Path>) -> Result<()> {
    paths::check_output(path)?;
    Ok(path
        .filter(|path| !is_stream(path) && !path.exists())
        .map_or(Ok(()), |path| publish::draft(&target_of(path)).map(drop))?)
}
