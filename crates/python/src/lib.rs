//! `wikimill._native`, which `python/wikimill` wraps. Records cross as JSON text and tables as Arrow streams.

mod convert;
mod describe;
mod diff;
mod enrich;
mod error;
mod job;
mod resolve;
mod store;
mod table;
mod update;
mod wikis;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        convert::convert, describe::describe, diff::Diff, enrich::AddedColumns, job::Job, resolve::Source,
        store::Store, table::Table, update::compact, update::update, wikis::Dispatcher, wikis::Wikis,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line and returns its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| wikimill::cli::run(arguments))
    }
}
