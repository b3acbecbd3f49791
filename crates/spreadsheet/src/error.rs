use std::fmt::Display;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options do not fit the file, or its format cannot hold the result.
    #[error("{0}")]
    Request(String),
    /// The file is malformed, ambiguous or past a limit.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Read(io::Error),
    #[error("cannot write the output: {0}")]
    Write(io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn unreadable(name: &str, cause: io::Error) -> Self {
        Self::Read(io::Error::new(cause.kind(), format!("cannot read {name}: {cause}")))
    }

    pub(crate) fn bad_workbook(name: &str, cause: impl Display) -> Self {
        Self::Input(format!("{name} is no sound .xlsx workbook ({cause}); save it again as .xlsx or CSV"))
    }
}
