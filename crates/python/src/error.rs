//! Errors as the exceptions of `wikimill.errors`, with the command line's messages.

use std::ffi::CString;
use std::fmt::Display;
use std::str::FromStr;

use pyo3::prelude::*;
use wikimill::{Error, Store};

pub enum Failure {
    Ours(Error),
    Python(PyErr),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn request(message: impl Display) -> Self {
        Self::Ours(Error::request(message))
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let error: Box<dyn std::error::Error> = Box::new(error);
        error.downcast().map_or_else(|error| Self::Ours(Error::of(&*error)), |raised| Self::Python(*raised))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let (class, message) = match failure {
            Failure::Ours(error) => (error.python_exception(), error.to_string()),
            Failure::Python(raised) => return raised,
        };
        Python::attach(|py| {
            let raised = py.import("wikimill.errors").and_then(|errors| errors.call_method1(class, (message,)));
            raised.map_or_else(|error| error, PyErr::from_value)
        })
    }
}

/// Runs `work`. If it fails over a name in place of an id, the error [offers](Error::with_offers) the store's ids.
pub fn offering_ids<T>(py: Python<'_>, store: &Store, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|failure| match failure {
        Failure::Ours(error) => Failure::Ours(py.detach(|| error.with_offers(store))),
        raised => raised,
    })
}

/// Checks what was given for the argument `name`.
pub fn checked<T, E: Display>(name: &str, text: &str, check: impl Fn(&str) -> Result<T, E>) -> Result<T> {
    check(text).map_err(|why| Failure::request(format!("invalid value {text:?} for {name}: {why}")))
}

pub fn parsed<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T> {
    checked(name, text, str::parse)
}

pub fn all_parsed<T: FromStr<Err: Display>>(name: &str, texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| parsed(name, text)).collect()
}

/// Issues a `WikimillWarning` for each line.
pub fn warn(py: Python<'_>, lines: Vec<String>) -> PyResult<()> {
    for line in lines {
        let category = py.import("wikimill.errors")?.getattr("WikimillWarning")?;
        PyErr::warn(py, &category, &CString::new(line)?, 1)?;
    }
    Ok(())
}
