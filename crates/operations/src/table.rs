//! Tables: from options to a plan, and the notes on the result.

use std::sync::Arc;

use wikimill_ingest::Report;
use wikimill_output::Written;
use wikimill_query::spec::Definition;
use wikimill_query::{Control, IdSet, Request, Table};
use wikimill_store::Store;

use crate::error::Result;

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

/// What the conversion of a store had to say about its input, such as that a dump was cut short.
pub fn conversion_report(store: &Store) -> Report {
    Report { manifest: Some(store.manifest().clone()), ..Report::default() }
}

/// Every note on a table and its store. With `Written::default()`, those that are known before any row is read.
pub fn notes(table: &Table, written: &Written) -> Vec<String> {
    written.notes_on(table).into_iter().chain(conversion_report(table.store()).notes()).collect()
}
