//! `wikimill.convert`

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use wikimill::convert::{Event, InputFilter, Kind, Kinds, Options, absolute_iri, namespaces_of};

use crate::error::{Result, all_parsed, checked, parsed};
use crate::job::Job;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Choices {
    languages: Option<Vec<String>>,
    only: Option<Vec<String>>,
    index: Option<Vec<String>>,
    syntax: Option<String>,
    base: Option<String>,
    concept_uri: Option<String>,
    strict: bool,
    allow_truncated: bool,
    force: bool,
}

impl Choices {
    fn options(self, job: &Job) -> Result<Options> {
        let Self { strict, allow_truncated, force, .. } = self;
        let only = self.only.map(|kinds| all_parsed::<Kind>("only", &kinds)).transpose()?;
        let index = self.index.filter(|index| !index.is_empty()).map(|index| parsed("index", &index.join(",")));
        let namespaces = self.concept_uri.map(|uri| checked("concept_uri", &uri, namespaces_of));
        Ok(Options {
            resources: job.resources.clone(),
            filter: InputFilter::slim(only.map_or(Kinds::ALL, Kinds::from), self.languages),
            index: index.transpose()?.unwrap_or_default(),
            namespaces: namespaces.transpose()?.unwrap_or_default(),
            syntax: self.syntax.map(|syntax| parsed("syntax", &syntax)).transpose()?,
            base: self.base.map(|base| checked("base", &base, absolute_iri)).transpose()?,
            strict,
            allow_truncated,
            force,
            ..Options::default()
        })
    }
}

/// How many lines were rejected, and the file that has them.
pub type Rejects = Option<(u64, PathBuf)>;

/// Returns what the user should know, a line each, and the rejects.
#[pyfunction]
pub fn convert(
    py: Python<'_>,
    dumps: Vec<PathBuf>,
    output: PathBuf,
    choices: Choices,
    job: &Job,
) -> Result<(Vec<String>, Rejects)> {
    let (options, notes, batches) = (choices.options(job)?, Mutex::new(Vec::new()), AtomicU64::new(0));
    let report = job.run(py, |watch| {
        let observe = |event: Event<'_>| match event {
            Event::Reading { name, done, total } => watch.report(name, done, total, "B"),
            Event::Linking(_) => watch.report("linking", batches.fetch_add(1, Relaxed), None, "batches"),
            Event::Notice(text) => {
                notes.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_owned());
                true
            }
        };
        Ok(wikimill::convert::convert(&dumps, &output, &options, &observe)?)
    })?;
    let mut notes = notes.into_inner().unwrap_or_default();
    notes.extend(report.notes());
    Ok((notes, report.rejects))
}
