//! The store that tables are read from: the user's, or a temporary one made from dumps.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use wikimill_disk::publish::parent_of;
use wikimill_ingest::{Options, Report};
use wikimill_operations::{Context, Error, Result};
use wikimill_query::Request;
use wikimill_store::Store;

use crate::convert::{outcome_of, with_progress};
use crate::exit::Outcome;
use crate::interrupt::RemoveOnInterrupt;

pub struct Source {
    pub store: Arc<Store>,
    report: Report,
    /// Declared after `store`, so that its files are closed before they are removed.
    _scratch: Option<(TempDir, RemoveOnInterrupt)>,
}

impl Source {
    /// Temporary files and rejected lines go beside `output`, or in the working directory.
    pub fn open(
        inputs: &[PathBuf],
        requests: &[&Request],
        wishes: &[Request],
        output: Option<&Path>,
        options: Options,
    ) -> Result<Self> {
        if let Some(directory) = inputs.iter().find(|input| input.is_dir()) {
            let store = Store::open(directory)?;
            if inputs.len() > 1 {
                return Err(Error::request(format!(
                    "{} is a store; give one store, or only dumps",
                    directory.display()
                )));
            }
            if options.date.is_some() {
                return Err(Error::request(
                    "--date is for dumps, and a store has its own; write :at(DATE) in a column",
                ));
            }
            let report = wikimill_operations::table::conversion_report(&store);
            return Ok(Self { store: store.into(), report, _scratch: None });
        }
        let is_device = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        let beside = output.filter(|path| !is_device(path)).unwrap_or(Path::new("extract"));
        let scratch = options
            .resources
            .scratch(parent_of(beside))
            .context("no place for temporary files; name one with --temp-dir")?;
        let guard = RemoveOnInterrupt::new(scratch.path());
        let options = Options { rejects: Some(beside.with_added_extension("rejects")), ..options };
        let convert = |observe: wikimill_ingest::Observer<'_>| {
            wikimill_operations::dump_table::convert(inputs, requests, wishes, scratch.path(), options, observe)
        };
        let (store, report) = with_progress(convert)?;
        Ok(Self { store: store.into(), report, _scratch: Some((scratch, guard)) })
    }

    /// Says whether lines were rejected or the input was cut short.
    pub fn outcome(&self) -> Outcome {
        outcome_of(&self.report)
    }
}
