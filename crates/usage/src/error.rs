//! What can go wrong with a wikis directory or its input.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use wikimill_disk::publish::ManifestError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written, or is damaged.
    #[error(transparent)]
    Disk(#[from] wikimill_disk::Error),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("{} is no wikis directory; `wikimill import` and `wikimill usage set` create one", .0.display())]
    NotWikis(PathBuf),
    #[error("{} holds other files and no wikis; name a new or empty directory", .0.display())]
    Occupied(PathBuf),
    #[error("{} holds no wiki named {wiki:?}; `wikimill info` lists its wikis", directory.display())]
    UnknownWiki { directory: PathBuf, wiki: String },
    /// An answer needs something that was never imported. The text names it and the remedy.
    #[error("{0}")]
    NotImported(String),
    /// An input could not be read or unpacked; the cause names it.
    #[error(transparent)]
    Read(std::io::Error),
    #[error("cannot write the output: {0}")]
    Write(std::io::Error),
    /// An input file that cannot be used at all.
    #[error("{}{}: {what}", input_name(path), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Input { path: PathBuf, line: Option<u64>, what: String },
    #[error("{wiki}'s outbox ends at cursor {last}, so {cursor} is not one of its cursors")]
    UnknownCursor { wiki: String, cursor: u64, last: u64 },
    #[error(transparent)]
    Store(#[from] wikimill_store::Error),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// What to call an input in a message.
pub fn input_name(path: &Path) -> Cow<'_, str> {
    if path == "-" { "standard input".into() } else { path.to_string_lossy() }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error for a value or request that is invalid in itself. The text says what is expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl From<serde_json::Error> for Invalid {
    fn from(error: serde_json::Error) -> Self {
        // Callers parse one line at a time and know its real number.
        Self(error.to_string().replace(" at line 1 column ", " at column "))
    }
}
