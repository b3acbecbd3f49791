//! `wikimill.convert`

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use wikimill::convert::{Event, InputFilter, Kind, Kinds, Options, absolute_iri, namespaces_of};
use wikimill::operations::convert::Downloads;
use wikimill::operations::messages::rejected_lines;

use crate::error::{Result, all_parsed, checked, parsed};
use crate::job::Job;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arguments {
    languages: Option<Vec<String>>,
    only: Option<Vec<String>>,
    index: Option<Vec<String>>,
    syntax: Option<String>,
    base: Option<String>,
    concept_uri: Option<String>,
    date: Option<String>,
    strict: bool,
    allow_truncated: bool,
    force: bool,
    ignore_free_space: bool,
    mirror: Option<String>,
    contact: Option<String>,
}

impl Arguments {
    fn options(self, job: &Job) -> Result<Options> {
        let Self { strict, allow_truncated, force, ignore_free_space, .. } = self;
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
            date: self.date.map(|date| parsed("date", &date)).transpose()?,
            strict,
            allow_truncated,
            force,
            ignore_free_space,
            ..Options::default()
        })
    }
}

/// Returns what the user should know, a line each, and a line on rejected input if there was any.
#[pyfunction]
pub fn convert(
    py: Python<'_>,
    dumps: Vec<PathBuf>,
    output: PathBuf,
    arguments: Arguments,
    job: &Job,
) -> Result<(Vec<String>, Option<String>)> {
    let downloads = Downloads::new(arguments.mirror.as_deref(), arguments.contact.as_deref())?;
    let (options, notes, batches) = (arguments.options(job)?, Mutex::new(Vec::new()), AtomicU64::new(0));
    let report = job.run(py, |monitor| {
        let observe = |event: Event<'_>| match event {
            Event::Reading { name, done, total } => monitor.report(name, done, total, "B"),
            Event::Linking(_) => monitor.report("linking", batches.fetch_add(1, Relaxed), None, "batches"),
            Event::Notice(text) => {
                notes.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_owned());
                monitor.may_go_on()
            }
        };
        Ok(wikimill::operations::convert::convert(&dumps, &output, &options, &downloads, &observe)?)
    })?;
    let mut notes = notes.into_inner().unwrap_or_default();
    notes.extend(report.notes());
    Ok((notes, report.rejects.map(|(count, file)| rejected_lines(count, &file))))
}
