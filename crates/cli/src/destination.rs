//! Where a table goes, and in which format.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wikimill_disk::{Resources, publish};
use wikimill_operations::{Error, Result};
use wikimill_output::{Databases, FORMATS, Format, Parts, Written};
use wikimill_query::{Control, Table};

use crate::interrupt::RemoveOnInterrupt;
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
    /// The size of each file, if the path is a directory of them.
    split_size: Option<usize>,
}

/// A table that is written, but does not have its name yet.
pub enum Draft {
    File(Output),
    Parts(Parts, RemoveOnInterrupt),
    /// It is committed with the other tables of its database.
    InDatabase,
}

impl Draft {
    /// Returns the number of files, if the table was split.
    pub fn finish(self) -> Result<Option<u64>> {
        match self {
            Self::File(output) => output.finish().map(|()| None),
            Self::Parts(parts, _guard) => {
                let count = parts.count() as u64;
                Ok(parts.commit().map(|()| Some(count))?)
            }
            Self::InDatabase => Ok(None),
        }
    }
}

impl Destination {
    /// With a `split_size`, `path` is a directory for Parquet files.
    pub fn split(path: Option<PathBuf>, format: Option<&'static Format>, split_size: Option<&str>) -> Result<Self> {
        let Some(size) = split_size else { return Self::new(path, format) };
        let size = Parts::parse_size(size).map_err(|why| Error::request(format!("--split-size: {why}")))?;
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else {
            return Err(Error::request("--split-size writes a directory of files; name it with -o"));
        };
        let of_extension = || Format::named(path.extension()?.to_str()?);
        let format = format.or_else(of_extension).unwrap_or(&Format::PARQUET);
        if !format.can_be_split() {
            return Err(Error::request(format!(
                "--split-size is for Parquet, not {}; name a .parquet output",
                format.name
            )));
        }
        Ok(Self { path: Some(path), format, split_size: Some(size) })
    }

    pub fn is_split(&self) -> bool {
        self.split_size.is_some()
    }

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
        Ok(Self { path, format, split_size: None })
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
        if let Some((path, size)) = self.path().zip(self.split_size) {
            return Ok(Parts::create(path, size).map(drop)?);
        }
        check_writable(self.path())?;
        Ok(self.path().filter(|_| self.is_database()).map_or(Ok(()), |path| Databases::check(path, name, columns))?)
    }

    /// Writes the table. It gets its name when the draft is finished, or the databases are committed.
    pub fn write(
        &self,
        name: &str,
        table: &Table,
        style: &Style,
        resources: Resources,
        databases: &mut Databases,
    ) -> Result<(Draft, Written)> {
        if let Some((path, size)) = self.path().zip(self.split_size) {
            let mut parts = Parts::create(path, size)?;
            let guard = RemoveOnInterrupt::new(parts.draft_path());
            let written = with_control(resources, |control| self.format.write_parts(table, control, &mut parts))?;
            return Ok((Draft::Parts(parts, guard), written));
        }
        if let Some(path) = self.path().filter(|_| self.is_database()) {
            return Ok((
                Draft::InDatabase,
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
        Ok((Draft::File(output), written))
    }
}

/// Refuses a path at which no file can be written, or none should. `None` is standard output.
pub fn check_writable(path: Option<&Path>) -> Result<()> {
    paths::check_output(path)?;
    Ok(path
        .filter(|path| !is_stream(path) && !path.exists())
        .map_or(Ok(()), |path| publish::draft(&target_of(path)).map(drop))?)
}
