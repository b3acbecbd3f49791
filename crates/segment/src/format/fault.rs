//! The error of the loops that decode streams.

use std::path::Path;

use wikimill_disk::Malformed;

/// Why a slot could not be read. It is small, because every term is returned through it.
pub enum Fault {
    Malformed,
    Store(Box<crate::Error>),
}

impl From<Malformed> for Fault {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

impl From<wikimill_disk::Error> for Fault {
    fn from(error: wikimill_disk::Error) -> Self {
        Self::Store(Box::new(error.into()))
    }
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        Self::Store(Box::new(error))
    }
}

impl Fault {
    pub fn at(self, path: &Path) -> crate::Error {
        match self {
            Self::Malformed => wikimill_disk::Error::damaged(path, Malformed).into(),
            Self::Store(error) => *error,
        }
    }
}
