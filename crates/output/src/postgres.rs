//! The `CREATE TABLE` that a table's TSV loads into.

use std::collections::HashSet;

use wikimill_query::syntax::Step;
use wikimill_query::{Batch, Control, Field, Table, Type};

use crate::sql::{check_common, identifier, names_of};
use crate::{Error, Layout, Result, Storage, Target, metadata};

/// PostgreSQL cuts longer names short.
const NAME_BYTES: usize = 63;
const MAX_COLUMNS: usize = 1600;
const SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

pub struct Definition {
    /// Statements that create the table and record its [`metadata`] as its comment.
    pub sql: String,
    /// See [`Layout::notes`].
    pub notes: Vec<String>,
}

/// Defines `table` under `name`.
pub fn definition(table: &Table, name: &str, control: &Control<'_>) -> Result<Definition> {
    let fields = table.fields();
    check_names(name, &names_of(fields))?;
    let Layout { storages, notes } = Layout::new(table, Target::Postgres, control)?;
    let mut lines = Vec::new();
    for (field, storage) in fields.iter().zip(storages) {
        let column_type = match storage {
            Storage::Text => "text",
            Storage::Integer => "bigint",
            Storage::Float => "double precision",
            Storage::Decimal(_) => "numeric",
            Storage::Day => "date",
        };
        lines.push(format!("{} {column_type}", identifier(&field.name)));
    }
    let key: Vec<String> = key(table, control)?.into_iter().map(|field| identifier(&field.name)).collect();
    lines.extend((!key.is_empty()).then(|| format!("PRIMARY KEY ({})", key.join(", "))));

    let comment: Vec<String> = metadata(table).into_iter().map(|(name, value)| format!("{name}: {value}")).collect();
    let (name, lines, comment) = (identifier(name), lines.join(",\n  "), literal(&comment.join("\n")));
    Ok(Definition {
        sql: format!("CREATE TABLE {name} (\n  {lines}\n);\nCOMMENT ON TABLE {name} IS {comment};\n"),
        notes,
    })
}

/// The `E` form means the same whatever `standard_conforming_strings` is set to.
fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''").replace('\n', r"\n").replace('\0', ""))
}

/// Refuses a table that PostgreSQL would refuse, or would create under other names.
pub fn check_names(table: &str, columns: &[&str]) -> Result<()> {
    check_common("PostgreSQL", MAX_COLUMNS, table, columns)?;
    let refuse = |name: &str, why: &str| Err(Error::bad_name("PostgreSQL", why, name));
    if let Some(name) = columns.iter().chain([&table]).find(|name| name.len() > NAME_BYTES) {
        return refuse(name, "takes no name of more than 63 bytes");
    }
    if table.starts_with("pg_") {
        return refuse(table, "looks among its own tables first for a name that starts with pg_");
    }
    let reserved = columns.iter().find(|name| SYSTEM_COLUMNS.contains(name));
    reserved.map_or(Ok(()), |name| refuse(name, "keeps this column name for itself"))
}

/// A bridge table's key is the id with the exploded entity, unless an entity has the same one twice.
fn key<'a>(table: &'a Table, control: &Control<'_>) -> Result<Vec<&'a Field>> {
    let (fields, request) = (table.fields(), table.request());
    let Some(exploded) = request.explode.map(|index| &request.columns[index].name) else {
        return Ok(fields.iter().filter(|field| field.is_key).collect());
    };
    // Among changes matched by link, an id can be deleted under one article and inserted under another.
    if table.earlier_store().is_some() && request.selection.key.is_some() {
        return Ok(Vec::new());
    }
    let is_id = |field: &&Field| field.path.as_ref().is_some_and(|path| path.only_step() == Some(&Step::Id));
    let member = fields.iter().position(|field| field.name == *exploded && field.value_type == Type::Entity);
    let (Some(id), Some(member)) = (fields.iter().find(is_id), member) else { return Ok(Vec::new()) };
    if id.name == *exploded {
        return Ok(vec![id]);
    }
    let all_differ = |batch: Batch| {
        let mut seen = HashSet::new();
        Ok(batch
            .ids()
            .iter()
            .zip(batch.column(member))
            .all(|(id, mut cell)| cell.next().is_some_and(|value| seen.insert((id, value)))))
    };
    let mut is_unique = true;
    table.stream(control, all_differ, |differ| {
        is_unique &= differ;
        Ok::<_, Error>(())
    })?;
    Ok(if is_unique { vec![id, &fields[member]] } else { Vec::new() })
}
