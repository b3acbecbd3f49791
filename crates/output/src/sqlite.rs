//! Tables in a SQLite database. Workers convert the values, so that the one thread SQLite allows only inserts them.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::text::{flattened, write_json_cell};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, params};
use tempfile::NamedTempFile;
use wikimill_disk::{protect, publish};
use wikimill_query::{Batch, Control, Field, Table};

use crate::sql::{check_common, identifier, names_of};
use crate::{Error, Layout, Result, Storage, Target, Written, metadata};
use wikimill_query::scalar;

/// Holds each table's [`metadata`], and so tells wikimill's tables from others.
const METADATA_TABLE: &str = "wikimill_metadata";

/// Running a statement costs as much as inserting a short row, so one statement takes many.
const VALUES_PER_INSERT: usize = 512;

/// The limit of SQLite's default build, which other programs will read the file with.
const MAX_COLUMNS: usize = 2000;

/// Refuses a table that SQLite would refuse. Its names ignore the case of ASCII letters.
pub fn check_names(table: &str, columns: &[&str]) -> Result<()> {
    check_common("SQLite", MAX_COLUMNS, table, columns)?;
    if table.to_ascii_lowercase().starts_with("sqlite_") {
        return Err(Error::bad_name("SQLite", "keeps table names that start with sqlite_ for itself", table));
    }
    let mut seen = HashSet::new();
    let repeated = columns.iter().find(|name| !seen.insert(name.to_ascii_lowercase()));
    repeated
        .map_or(Ok(()), |name| Err(Error::bad_name("SQLite", "takes no two columns that differ only in case", name)))
}

/// A database that changes only on [`Database::commit`].
pub struct Database {
    connection: Connection,
    path: PathBuf,
    /// Stands in for a file that is absent or empty.
    draft: Option<NamedTempFile>,
}

impl Database {
    /// An existing database keeps the tables that are not written anew.
    pub fn open(path: &Path, control: &Control<'_>) -> Result<Self> {
        protect::check_file(path, &[])?;
        let is_new = !path.metadata().is_ok_and(|found| found.len() > 0 || !found.is_file());
        let draft = is_new.then(|| publish::draft(path)).transpose()?;
        // SQLite would take a relative path that starts with `file:` for a URI.
        let file = Path::new(".").join(draft.as_ref().map_or(path, NamedTempFile::path));
        // Nobody sees a draft before it is complete and synced, so it needs no journal.
        let unguarded = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;";
        let settings = if draft.is_some() { unguarded } else { "" };
        let cache_kib = (control.resources.memory / 8) >> 10;
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(file, flags)?;
            // With foreign keys on, dropping a table would cascade into the user's own.
            let start =
                format!("{settings} PRAGMA foreign_keys = OFF; PRAGMA cache_size = -{cache_kib}; BEGIN IMMEDIATE;");
            connection.execute_batch(&start).map(|()| connection)
        };
        let connection = connect().map_err(|error| Error::Sqlite(path.to_owned(), error))?;
        Ok(Self { connection, path: path.to_owned(), draft })
    }

    /// Refuses a name that belongs to something that wikimill did not write.
    pub fn check(&self, name: &str) -> Result<()> {
        let is_foreign = is_foreign(&self.connection, name).map_err(|error| Error::Sqlite(self.path.clone(), error))?;
        if is_foreign || name.eq_ignore_ascii_case(METADATA_TABLE) {
            let path = self.path.display();
            return Err(Error::Refused(format!(
                "{name:?} in {path} is not wikimill's to replace; choose another name with --table-name"
            )));
        }
        Ok(())
    }

    /// Writes `table` under `name`, in place of one that wikimill wrote before. After an error, drop the database.
    pub fn write(&mut self, name: &str, table: &Table, control: &Control<'_>) -> Result<Written> {
        check_names(name, &names_of(table.fields()))?;
        self.check(name)?;
        let Self { connection, path, .. } = self;
        let failed = |error| Error::Sqlite(path.clone(), error);
        let (fields, (Layout { storages, notes }, rows)) =
            (table.fields(), Layout::with_rows(table, Target::Sqlite, control)?);
        let additions = create(connection, name, table, &storages).map_err(failed)?;
        let inserts = Inserts::new(name, fields.len());
        let exclusive = &mut *connection;
        let insert = |rows: Rows| inserts.run(&mut *exclusive, &rows).map_err(failed);
        let summary = rows.stream(control, |batch| Rows::new(&flattened(fields, batch)?, fields, &storages), insert)?;
        additions.iter().try_for_each(|sql| connection.execute(sql, []).map(drop)).map_err(failed)?;
        Ok(Written { summary, notes })
    }

    pub fn commit(self) -> Result<()> {
        let Self { connection, path, draft } = self;
        let closed = connection.execute_batch("COMMIT").and_then(|()| connection.close().map_err(|(_, error)| error));
        closed.map_err(|error| Error::Sqlite(path.clone(), error))?;
        Ok(draft.map_or(Ok(()), |draft| publish::commit(draft, &path))?)
    }
}

/// Whether something that wikimill did not write has this name.
fn is_foreign(connection: &Connection, name: &str) -> rusqlite::Result<bool> {
    let exists =
        |name| connection.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE")?.exists([name]);
    let is_listed =
        || connection.prepare(&format!("SELECT 1 FROM {METADATA_TABLE} WHERE table_name = ?1"))?.exists([name]);
    Ok(exists(name)? && !(exists(METADATA_TABLE)? && is_listed()?))
}

/// Makes the table anew. Returns the indexes and triggers that the user had put on it, to be restored once it is full.
fn create(connection: &Connection, name: &str, table: &Table, storages: &[Storage]) -> rusqlite::Result<Vec<String>> {
    let on_table =
        "SELECT sql FROM sqlite_schema WHERE tbl_name = ?1 COLLATE NOCASE AND type != 'table' AND sql NOT NULL";
    let additions = connection.prepare(on_table)?.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let column = |(field, storage): (&Field, &Storage)| {
        let column_type = match storage {
            Storage::Integer => "INTEGER",
            Storage::Float => "REAL",
            Storage::Text | Storage::Decimal(_) | Storage::Day => "TEXT",
        };
        format!("{} {column_type}{}", identifier(&field.name), if field.is_key { " NOT NULL PRIMARY KEY" } else { "" })
    };
    let columns: Vec<String> = table.fields().iter().zip(storages).map(column).collect();
    let (quoted, columns) = (identifier(name), columns.join(", "));
    connection.execute_batch(&format!(
        "DROP TABLE IF EXISTS {quoted};
         CREATE TABLE {quoted} ({columns});
         CREATE TABLE IF NOT EXISTS {METADATA_TABLE} (table_name TEXT COLLATE NOCASE, name TEXT, value TEXT);"
    ))?;
    connection.execute(&format!("DELETE FROM {METADATA_TABLE} WHERE table_name = ?1"), [name])?;
    for (entry, value) in metadata(table) {
        connection
            .execute(&format!("INSERT INTO {METADATA_TABLE} VALUES (?1, ?2, ?3)"), params![name, entry, value])?;
    }
    Ok(additions)
}

enum Slot {
    Null,
    Integer(i64),
    Real(f64),
    Text(Range<usize>),
}

/// A batch, row after row, as it will be bound.
struct Rows {
    slots: Vec<Slot>,
    text: Vec<u8>,
}

impl Rows {
    fn new(batch: &Batch, fields: &[Field], storages: &[Storage]) -> Result<Self> {
        let size = batch.len() * fields.len();
        let (mut slots, mut text) = (Vec::with_capacity(size), Vec::with_capacity(16 * size));
        for (row, &entity) in batch.ids().iter().enumerate() {
            for ((mut cell, field), storage) in batch.row(row).zip(fields).zip(storages) {
                let start = text.len();
                if field.is_list && field.record_fields.is_empty() {
                    write_json_cell(cell, true, &mut text)?;
                    slots.push(Slot::Text(start..text.len()));
                    continue;
                }
                let Some(value) = cell.next() else {
                    slots.push(Slot::Null);
                    continue;
                };
                let slot = match storage {
                    Storage::Integer => scalar::integer(value).map(Slot::Integer),
                    Storage::Float => scalar::float(value).map(Slot::Real),
                    Storage::Text | Storage::Decimal(_) | Storage::Day => {
                        value.write(&mut text);
                        Some(Slot::Text(start..text.len()))
                    }
                };
                slots.push(slot.ok_or_else(|| Error::misfit(&field.name, entity, value))?);
            }
        }
        Ok(Self { slots, text })
    }

    fn value(&self, slot: &Slot) -> ValueRef<'_> {
        match slot {
            Slot::Null => ValueRef::Null,
            Slot::Integer(number) => ValueRef::Integer(*number),
            Slot::Real(number) => ValueRef::Real(*number),
            Slot::Text(range) => ValueRef::Text(&self.text[range.clone()]),
        }
    }
}

/// Statements for many rows and for one, each with its number of values.
struct Inserts([(String, usize); 2]);

impl Inserts {
    fn new(name: &str, width: usize) -> Self {
        let row = format!("({})", vec!["?"; width].join(","));
        // The default, ABORT, would journal each statement so as to undo it alone.
        let insert =
            |rows: usize| format!("INSERT OR FAIL INTO {} VALUES {}", identifier(name), vec![&*row; rows].join(","));
        Self([VALUES_PER_INSERT.div_ceil(width), 1].map(|rows| (insert(rows), rows * width)))
    }

    fn run(&self, connection: &mut Connection, rows: &Rows) -> rusqlite::Result<()> {
        let mut slots = &rows.slots[..];
        for (sql, values) in &self.0 {
            let (mut statement, mut chunks) = (connection.prepare_cached(sql)?, slots.chunks_exact(*values));
            for chunk in &mut chunks {
                statement.execute(rusqlite::params_from_iter(chunk.iter().map(|slot| rows.value(slot))))?;
            }
            slots = chunks.remainder();
        }
        Ok(())
    }
}
