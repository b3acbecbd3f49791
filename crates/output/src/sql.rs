//! What SQLite and PostgreSQL have in common about names.

use wikimill_query::Field;

use crate::{Error, Result};

/// A name as SQL quotes it.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn names_of(fields: &[Field]) -> Vec<&str> {
    fields.iter().map(|field| field.name.as_str()).collect()
}

/// Refuses too many columns, and names that no quoting can carry.
pub fn check_common(database: &str, max_columns: usize, table: &str, columns: &[&str]) -> Result<()> {
    if columns.len() > max_columns {
        return Err(Error::Refused(format!(
            "{database} takes at most {max_columns} columns, and {table:?} has {}; split it into several tables",
            columns.len()
        )));
    }
    let unquotable = columns.iter().chain([&table]).find(|name| name.is_empty() || name.contains('\0'));
    unquotable.map_or(Ok(()), |name| Err(Error::bad_name(database, "takes no name that is empty or holds a NUL", name)))
}
