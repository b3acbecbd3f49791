//! Errors as the exceptions of `wikimill.errors`, with the command line's messages.

use std::error::Error;
use std::ffi::CString;
use std::fmt::Display;
use std::io;
use std::str::FromStr;

use pyo3::prelude::*;
use wikimill::ErrorKind;

pub enum Failure {
    Ours(ErrorKind, String),
    Python(PyErr),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn request(message: impl Display) -> Self {
        Self::Ours(ErrorKind::Request, message.to_string())
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let error: Box<dyn Error> = Box::new(error);
        error
            .downcast()
            .map_or_else(|error| Self::Ours(ErrorKind::of(&*error), error.to_string()), |raised| Self::Python(*raised))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let (kind, message) = match failure {
            Failure::Ours(kind, message) => (kind, message),
            Failure::Python(raised) => return raised,
        };
        let class = match kind {
            ErrorKind::Request => "RequestError",
            ErrorKind::Unavailable => "UnavailableError",
            ErrorKind::Unknown => "UnknownError",
            ErrorKind::Input => "InputError",
            ErrorKind::Damaged => "DamagedError",
            ErrorKind::Io(io::ErrorKind::NotFound) => "MissingFileError",
            ErrorKind::Io(io::ErrorKind::AlreadyExists) => "ExistingFileError",
            ErrorKind::Io(_) => "FileError",
            _ => "Error",
        };
        Python::attach(|py| {
            let raised = py.import("wikimill.errors").and_then(|errors| errors.call_method1(class, (message,)));
            raised.map_or_else(|error| error, PyErr::from_value)
        })
    }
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

/// Issues a `WikimillWarning`.
pub fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    let category = py.import("wikimill.errors")?.getattr("WikimillWarning")?;
    PyErr::warn(py, &category, &CString::new(message)?, 1)
}
