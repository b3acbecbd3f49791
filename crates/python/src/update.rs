//! `wikimill.update` and `wikimill.compact`

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pyo3::prelude::*;
use wikimill::convert::Event;
use wikimill::operations::messages::rejected_lines;
use wikimill::update::{Totals, Updater};

use crate::error::Result;
use crate::job::{Job, Monitor};
use crate::wikis::Wikis;

fn observer(monitor: &Monitor) -> impl Fn(Event<'_>) -> bool + Sync {
    let batches = AtomicU64::new(0);
    move |event| match event {
        Event::Reading { name, done, total } => monitor.report(name, done, total, "B"),
        Event::Linking(_) | Event::Notice(_) => {
            monitor.report("linking", batches.fetch_add(1, Relaxed), None, "batches")
        }
    }
}

/// How many entities were applied, not newer and rejected, and how many pages were reached.
type Counts = (u64, u64, u64, u64);

/// Applies the `files`, or else the JSON `lines`. Returns the counts, the changes, and a line on any rejected input.
#[pyfunction]
pub fn update(
    py: Python<'_>,
    store: PathBuf,
    source: (Vec<PathBuf>, String),
    wikis: Option<&Wikis>,
    lists_changes: bool,
    job: &Job,
) -> Result<(Counts, Vec<u8>, Option<String>)> {
    let ((files, lines), mut changes) = (source, Vec::new());
    let Totals { applied, not_newer, rejects, pages, .. } = job.run(py, |monitor| {
        let mut updater = Updater {
            store: &store,
            wikis: wikis.map(|wikis| &*wikis.0),
            resources: &job.resources,
            observe: &observer(monitor),
            out: lists_changes.then_some(&mut changes as &mut (dyn Write + Send)),
            totals: Totals::default(),
        };
        if lines.is_empty() {
            updater.apply_files(&files)?.acknowledge();
        } else {
            updater
                .commit(|transaction| Ok(transaction.apply_json("entities".into(), std::io::Cursor::new(lines))?))?;
        }
        Ok(updater.totals)
    })?;
    let counts = (applied, not_newer, rejects.as_ref().map_or(0, |rejects| rejects.0), pages);
    Ok((counts, changes, rejects.map(|(count, file)| rejected_lines(count, &file))))
}

#[pyfunction]
pub fn compact(py: Python<'_>, store: PathBuf, job: &Job) -> Result<()> {
    job.run(py, |monitor| Ok(wikimill::update::compact(&store, &job.resources, &observer(monitor)).map(drop)?))
}
