use std::io;
use std::path::PathBuf;

use wikimill_disk::publish::ManifestError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Disk(#[from] wikimill_disk::Error),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("{} is not a wikimill store; make one with `wikimill convert DUMP -o STORE`", .0.display())]
    NotAStore(PathBuf),
    #[error("the stores differ in {0}, which would show as false changes; convert like dumps with like options")]
    Incomparable(String),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
