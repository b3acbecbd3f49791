//! Tables: from options to a plan, and the notes on the result.

use std::io::{self, BufWriter};
use std::path::Path;
use std::sync::Arc;

use wikimill_disk::{IoContext, protect, publish};
use wikimill_ingest::Report;
use wikimill_output::{Databases, FORMATS, Format, Parts, Style, Written};
use wikimill_query::spec::Definition;
use wikimill_query::{Control, IdSet, Request, Table};
use wikimill_store::Store;

use crate::error::{Error, Result};

/// Parses a table's options, with its ids given as a list instead of a file. An empty list chooses no row.
pub fn request(definition: &Definition, ids: Option<&[impl AsRef<str>]>) -> Result<Request> {
    let mut request = definition.request()?;
    if let Some(ids) = ids {
        request.selection.ids = Some(listed_ids(ids)?);
    }
    Ok(request)
}

pub(crate) fn listed_ids(ids: &[impl AsRef<str>]) -> Result<IdSet> {
    Ok(ids.iter().map(|id| id.as_ref().parse()).collect::<Result<_, _>>()?)
}

/// Selects the rows. With an `earlier` store, the table has only the rows that changed since then.
pub fn plan(store: Arc<Store>, earlier: Option<Arc<Store>>, request: &Request, control: &Control<'_>) -> Result<Table> {
    Ok(match earlier {
        Some(earlier) => Table::changed_since(store, earlier, request, control)?,
        None => Table::new(store, request, control)?,
    })
}

/// Where [`write()`] puts a table.
pub struct FileOptions<'a> {
    pub path: &'a Path,
    /// A name or an extension. The default goes by the extension of `path`.
    pub format: Option<&'a str>,
    /// With this, such as `500MB`, `path` is a directory of Parquet files.
    pub split_size: Option<&'a str>,
    pub style: Style,
}

/// Writes a table to a file or a directory, which appears only when it is complete. In a database, the table is named
/// after the file.
pub fn write(table: &Table, options: &FileOptions<'_>, control: &Control<'_>) -> Result<Written> {
    let &FileOptions { path, format, split_size, style } = options;
    let extension = path.extension().map(|extension| extension.to_string_lossy());
    let format = match format.or(extension.as_deref()).map(|name| Format::named(name).ok_or(name)) {
        Some(Ok(named)) => named,
        _ if split_size.is_some() && format.is_none() => &Format::PARQUET,
        None => &Format::CSV,
        Some(Err(name)) => {
            let known = Vec::from_iter(FORMATS.iter().map(|format| format.name)).join(", ");
            return Err(Error::request(format!("there is no format {name:?}; give one of {known}")));
        }
    };
    if let Some(size) = split_size {
        let mut parts = Parts::create(path, Parts::parse_size(size).map_err(Error::request)?)?;
        let written = format.write_parts(table, control, &mut parts)?;
        return Ok(parts.commit().map(|()| written)?);
    }
    protect::check_file(path, &[])?;
    let target = protect::real_path(path);
    if target.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Error::request(format!("{} is not a regular file; name one", path.display())));
    }
    if format.is_database() {
        let (mut databases, name) = (Databases::default(), path.file_prefix().unwrap_or_default().to_string_lossy());
        let written = databases.write(&target, &name, table, control)?;
        return Ok(databases.commit().map(|()| written)?);
    }
    let mut draft = BufWriter::with_capacity(64 << 10, publish::draft(&target)?);
    let written = format.write(table, style, control, &mut draft)?;
    publish::commit(draft.into_inner().map_err(io::IntoInnerError::into_error).at(path)?, &target)?;
    Ok(written)
}

/// What the conversion of a store had to say about its input, such as that a dump was cut short.
pub fn conversion_report(store: &Store) -> Report {
    Report { manifest: Some(store.manifest().clone()), ..Report::default() }
}

/// Every note on a table and its store. With `Written::default()`, those that are known before any row is read.
pub fn notes(table: &Table, written: &Written) -> Vec<String> {
    written.notes_on(table).into_iter().chain(conversion_report(table.store()).notes()).collect()
}
