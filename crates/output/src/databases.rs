//! The SQLite files that a run writes to. A build without SQLite gives an error instead.

use std::path::Path;

use wikimill_query::{Control, Table};

use crate::error::Result;
use crate::written::Written;

/// The databases written to so far. None changes before [`Databases::commit`].
#[derive(Default)]
pub struct Databases(#[cfg(feature = "sqlite")] Vec<(std::path::PathBuf, crate::sqlite::Database)>);

#[cfg(feature = "sqlite")]
impl Databases {
    /// Finds out before the work whether a table with these names can go to `path`.
    pub fn check(path: &Path, name: &str, columns: &[&str]) -> Result<()> {
        crate::sqlite::check_names(name, columns)?;
        crate::sqlite::Database::open(path, &Control::default())?.check(name)
    }

    pub fn write(&mut self, path: &Path, name: &str, table: &Table, control: &Control<'_>) -> Result<Written> {
        let real_path = wikimill_disk::protect::real_path(path);
        let known = self.0.iter().position(|(open, _)| *open == real_path);
        let index = known.unwrap_or(self.0.len());
        if known.is_none() {
            self.0.push((real_path, crate::sqlite::Database::open(path, control)?));
        }
        self.0[index].1.write(name, table, control)
    }

    pub fn commit(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(_, database)| database.commit())
    }
}

#[cfg(not(feature = "sqlite"))]
impl Databases {
    pub fn check(_: &Path, _: &str, _: &[&str]) -> Result<()> {
        Err(crate::error::Error::not_built("sqlite"))
    }

    pub fn write(&mut self, _: &Path, _: &str, _: &Table, _: &Control<'_>) -> Result<Written> {
        Err(crate::error::Error::not_built("sqlite"))
    }

    pub fn commit(self) -> Result<()> {
        Ok(())
    }
}
