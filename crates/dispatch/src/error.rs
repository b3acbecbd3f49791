//! What can go wrong between a change and its delivery.

use wikimill_disk::publish::ManifestError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Usage(#[from] wikimill_usage::Error),
    #[error("{wiki}'s outbox ends at cursor {last}, so {cursor} is not one of its cursors")]
    UnknownCursor { wiki: String, cursor: u64, last: u64 },
    #[error(transparent)]
    Store(#[from] wikimill_store::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<wikimill_disk::Error> for Error {
    fn from(error: wikimill_disk::Error) -> Self {
        Self::Usage(error.into())
    }
}

impl From<ManifestError> for Error {
    fn from(error: ManifestError) -> Self {
        Self::Usage(error.into())
    }
}
