//! The native half of `Store.describe`.

use pyo3::prelude::*;
use wikimill::describe::Request;
use wikimill::table::Control;

use crate::error::{Result, offering_ids};
use crate::job::Job;
use crate::store::Store;
use crate::table::Arguments;

/// The description as JSON.
#[pyfunction]
pub fn describe(py: Python<'_>, store: &Store, mut arguments: Arguments, job: &Job) -> Result<String> {
    let ids = arguments.ids.take();
    let work = |control: &Control<'_>| {
        let request = Request::new(&arguments.definition(), ids.as_deref())?;
        Ok(serde_json::to_string(&wikimill::describe::describe(&store.0, &request, control)?)?)
    };
    offering_ids(py, &store.0, || job.control(py, work))
}
