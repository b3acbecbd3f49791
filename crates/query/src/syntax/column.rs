//! Lists of `[name=]path`.

use hashbrown::{HashMap, HashSet};

use super::parse::Parser;
use super::tree::Path;
use crate::error::{Fragment, QueryError};

#[derive(Clone, Debug)]
pub struct Column {
    /// The name given, or else the path as typed.
    pub name: String,
    pub path: Path,
}

/// Parses a comma-separated list of columns, whose names must differ.
pub fn parse_columns(list: &str) -> Result<Vec<Column>, QueryError> {
    let (mut parser, mut columns, mut full_names) = (Parser::new(list), Vec::new(), Vec::new());
    loop {
        let name = take_name(&mut parser).map(|name| name.trim());
        if let Some(name) = name.as_ref().filter(|name| name.text().is_empty()) {
            return Err(name.error("a name must stand before ="));
        }
        let path = parser.path()?;
        full_names.push(name.clone().unwrap_or_else(|| path.typed.clone()));
        columns.push(Column { name: name.as_ref().unwrap_or(&path.place).text().to_owned(), path });
        if parser.is_done() {
            break;
        }
        parser.take_sign(",").ok_or_else(|| parser.rest.error("put a comma between columns, or write NAME=PATH"))?;
    }
    let (mut uses, mut taken) = (HashMap::new(), HashSet::new());
    columns.iter().for_each(|column| *uses.entry(column.name.clone()).or_insert(0) += 1);
    for (column, place) in columns.iter_mut().zip(&full_names) {
        // `P17` and `P17:one` may both be wanted, and then the ending tells them apart.
        if uses[&column.name] > 1 {
            column.name = place.text().to_owned();
        }
        if !taken.insert(column.name.clone()) {
            return Err(place.error(format!("two columns are called {}; rename one with NAME=PATH", column.name)));
        }
    }
    Ok(columns)
}

/// Takes `NAME=`, if the next column has it. An `=` within square brackets belongs to a filter.
fn take_name(parser: &mut Parser) -> Option<Fragment> {
    let length = parser.length_until(|next| matches!(next, '=' | ','));
    let (name, rest) = parser.rest.text().split_at(length);
    let is_in_filter = name.matches('[').count() > name.matches(']').count();
    (rest.starts_with('=') && !is_in_filter).then(|| parser.take(length + 1).slice(0..length))
}
