//! The native half of `wikimill.Table`: Arrow's C stream interface.

use std::path::PathBuf;
use std::process;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use wikimill::formats::arrow::{Encoder, Stream};
use wikimill::formats::{Style, Written};
use wikimill::operations::table::{FileOptions, notes, plan, request, write};
use wikimill::table::spec::Definition;
use wikimill::table::{Control, Request};

use crate::error::{Failure, Result, offering_ids};
use crate::job::{Job, Monitor, POLL_INTERVAL};
use crate::store::Store;

/// The options of `wikimill extract`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arguments {
    columns: Vec<String>,
    classes: Vec<String>,
    conditions: Vec<String>,
    pub ids: Option<Vec<String>>,
    limit: Option<u64>,
    ranks: Option<String>,
    pub lang: Vec<String>,
    key: Option<String>,
    explode: Option<String>,
    wikis: Option<PathBuf>,
    long: Option<String>,
    site: Vec<String>,
    property: Vec<String>,
}

impl Arguments {
    pub fn request(mut self) -> Result<Request> {
        let ids = self.ids.take();
        Ok(request(&self.definition(), ids.as_deref())?)
    }

    /// All but the ids.
    pub fn definition(self) -> Definition {
        Definition {
            columns: self.columns,
            class: self.classes,
            conditions: self.conditions,
            limit: self.limit,
            ranks: self.ranks,
            lang: self.lang,
            key: self.key,
            explode: self.explode,
            wikis: self.wikis,
            long: self.long,
            site: self.site,
            property: self.property,
            ..Default::default()
        }
    }
}

#[pyclass(frozen, module = "wikimill._native")]
#[derive(Clone)]
pub struct Table {
    table: Arc<wikimill::table::Table>,
    encoder: Arc<Encoder>,
    /// Of the last stream that was read to its end, or of the last file.
    written: Arc<Mutex<Written>>,
    /// Why the last stream broke off. Arrow's interface carries only a message.
    failure: Arc<Mutex<Option<Failure>>>,
}

#[pymethods]
impl Table {
    #[new]
    fn new(py: Python<'_>, store: &Store, earlier: Option<&Store>, arguments: Arguments, job: &Job) -> Result<Self> {
        let make = |control: &Control<'_>| {
            let request = arguments.request()?;
            let table = plan(store.0.clone(), earlier.map(|earlier| earlier.0.clone()), &request, control)?;
            let encoder = Arc::new(Encoder::new(&table, control)?);
            let written = Mutex::new(Written { notes: encoder.notes().to_vec(), ..Written::default() }).into();
            Ok(Self { table: table.into(), encoder, written, failure: Arc::default() })
        };
        offering_ids(py, &store.0, || job.control(py, make))
    }

    fn columns(&self) -> Vec<&str> {
        self.table.fields().iter().map(|field| field.name.as_str()).collect()
    }

    fn notes(&self) -> Vec<String> {
        notes(&self.table, &self.written.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Returns the number of rows.
    fn write(
        &self,
        py: Python<'_>,
        path: PathBuf,
        format: Option<&str>,
        split_size: Option<&str>,
        verbatim: bool,
        job: &Job,
    ) -> Result<u64> {
        let options = FileOptions { path: &path, format, split_size, style: Style { verbatim, ..Style::default() } };
        let written = job.control(py, |control| Ok(write(&self.table, &options, control)?))?;
        let rows = written.summary.rows;
        *self.written.lock().unwrap_or_else(PoisonError::into_inner) = written;
        Ok(rows)
    }

    fn raise_failure(&self) -> Result<()> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    fn schema<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
        Ok(PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(&**self.encoder.schema())?, c"arrow_schema")?)
    }

    fn stream<'py>(&self, py: Python<'py>, job: Py<Job>) -> PyResult<Bound<'py, PyCapsule>> {
        *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = None;
        let reader = Reader {
            of: self.clone(),
            job,
            monitor: Arc::default(),
            stream: None,
            caller: thread::current().id(),
            process: process::id(),
        };
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}

struct Reader {
    of: Table,
    job: Py<Job>,
    monitor: Arc<Monitor>,
    /// Started at the first batch, since some readers open a stream only for its schema.
    stream: Option<Stream>,
    /// Only this thread takes the GIL. It may hold the GIL while it waits for another, which would then deadlock.
    caller: ThreadId,
    process: u32,
}

impl Reader {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if self.stream.is_some() && self.process != process::id() {
            return Err(Failure::request("a stream cannot go on in a forked process; read the table anew there"));
        }
        let (job, monitor) = (self.job.get(), self.monitor.clone());
        let stream = self.stream.get_or_insert_with(|| {
            let observe = move |progress| monitor.report_rows(progress);
            Stream::start(self.of.table.clone(), self.of.encoder.clone(), job.resources.clone(), observe)
        });
        if thread::current().id() == self.caller {
            Python::attach(|py| {
                loop {
                    let is_ready = py.detach(|| stream.wait(POLL_INTERVAL));
                    job.poll(py, &self.monitor)?;
                    if is_ready {
                        return PyResult::Ok(());
                    }
                }
            })?;
        }
        match stream.next().transpose() {
            Err(ArrowError::ExternalError(error)) => Err(Failure::Ours(wikimill::Error::of(&*error))),
            batch => {
                if let Some(summary) = stream.summary() {
                    let written = Written { summary: summary.clone(), notes: self.of.encoder.notes().to_vec() };
                    *self.of.written.lock().unwrap_or_else(PoisonError::into_inner) = written;
                }
                Ok(batch?)
            }
        }
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let keep = |failure: Failure, of: &Table| {
            let message = match &failure {
                Failure::Ours(error) => error.to_string(),
                Failure::Python(raised) => raised.to_string(),
            };
            *of.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(failure);
            // The message becomes a C string.
            ArrowError::ExternalError(message.replace('\0', " ").into())
        };
        self.next_batch().map_err(|failure| keep(failure, &self.of)).transpose()
    }
}

/// A reader that stops early, as for `LIMIT`, would leave the bar standing.
impl Drop for Reader {
    fn drop(&mut self) {
        if self.stream.is_some() && thread::current().id() == self.caller {
            Python::try_attach(|py| self.job.get().end(py));
        }
    }
}

impl RecordBatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.of.encoder.schema().clone()
    }
}
