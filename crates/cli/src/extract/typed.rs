//! Parquet and SQLite, either of which a build may leave out.

use std::path::Path;

use wikimill_output::Written;
use wikimill_query::{Control, Table};

use crate::output::Output;

#[cfg(not(all(feature = "parquet", feature = "sqlite")))]
fn left_out(feature: &str) -> anyhow::Error {
    anyhow::anyhow!("this wikimill was built without its {feature} feature; install it with the default features")
}

#[cfg(feature = "parquet")]
pub fn parquet(table: &Table, control: &Control<'_>, output: &mut Output) -> anyhow::Result<Written> {
    Ok(wikimill_output::parquet::write(table, control, output)?)
}

#[cfg(not(feature = "parquet"))]
pub fn parquet(_: &Table, _: &Control<'_>, _: &mut Output) -> anyhow::Result<Written> {
    Err(left_out("parquet"))
}

/// The databases written to so far. None changes before [`Databases::commit`].
#[derive(Default)]
pub struct Databases(#[cfg(feature = "sqlite")] Vec<(std::path::PathBuf, wikimill_output::sqlite::Database)>);

#[cfg(feature = "sqlite")]
impl Databases {
    /// Finds out before the work whether a table with these names can go to `path`.
    pub fn check(path: &Path, name: &str, columns: &[&str]) -> anyhow::Result<()> {
        wikimill_output::sqlite::check_names(name, columns)?;
        Ok(wikimill_output::sqlite::Database::open(path, &Control::default())?.check(name)?)
    }

    pub fn write(&mut self, path: &Path, name: &str, table: &Table, control: &Control<'_>) -> anyhow::Result<Written> {
        let known = self.0.iter().position(|(open, _)| crate::paths::is_same_place(open, path));
        let index = known.unwrap_or(self.0.len());
        if known.is_none() {
            self.0.push((
                path.to_owned(),
                wikimill_output::sqlite::Database::open(&crate::output::target_of(path), control)?,
            ));
        }
        Ok(self.0[index].1.write(name, table, control)?)
    }

    pub fn commit(self) -> anyhow::Result<()> {
        Ok(self.0.into_iter().try_for_each(|(_, database)| database.commit())?)
    }
}

#[cfg(not(feature = "sqlite"))]
impl Databases {
    pub fn check(_: &Path, _: &str, _: &[&str]) -> anyhow::Result<()> {
        Err(left_out("sqlite"))
    }

    pub fn write(&mut self, _: &Path, _: &str, _: &Table, _: &Control<'_>) -> anyhow::Result<Written> {
        Err(left_out("sqlite"))
    }

    pub fn commit(self) -> anyhow::Result<()> {
        Ok(())
    }
}
