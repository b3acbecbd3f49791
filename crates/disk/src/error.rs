//! Errors that name the file they come from.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {what}; build it again, or put a copy of its directory in its place", path.display())]
    Damaged { path: PathBuf, what: String },
    /// See [`protect`](crate::protect).
    #[error("will not write to {}: {why}; choose another name", path.display())]
    Protected { path: PathBuf, why: String },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn damaged(path: &Path, what: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), what: what.to_string() }
    }
}

/// The error for bytes that break their format. It has no fields, so it costs nothing in hot loops. The caller adds the
/// file's name with [`IoContext::at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a record breaks the format")]
pub struct Malformed;

/// Adds the file's name to an error.
pub trait IoContext<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}

impl<T> IoContext<T> for Result<T, Malformed> {
    #[inline]
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|malformed| Error::damaged(path, malformed))
    }
}
