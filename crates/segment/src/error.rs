use std::io;
use std::path::PathBuf;

use wikimill_disk::publish::ManifestError;
use wikimill_model::EntityId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Disk(#[from] wikimill_disk::Error),
    #[error(transparent)]
    Manifest(#[from] ManifestError),
    #[error("{} is not a wikimill store; make one with `wikimill convert DUMP -o STORE`", .0.display())]
    NotAStore(PathBuf),
    #[error("{} is already a store; add --force to replace it, or choose another name", .0.display())]
    Exists(PathBuf),
    #[error("{} exists and is not a wikimill store, so it is left alone; choose another name", .0.display())]
    Occupied(PathBuf),
    #[error("the stores differ in {0}, which would show as false changes; convert like dumps with like options")]
    Incomparable(String),
    #[error(
        "{input} has several revisions of {entity}, and its lines are not in an order that tells them apart; \
         give each revision as a file of its own, or keep each entity's lines together after its data: line"
    )]
    MixedRevisions { input: String, entity: EntityId },
    #[error("{0} is in the input too many times for this --memory; give it more, or remove the repeats")]
    TooManyCopies(EntityId),
    #[error("a store holds at most {0}")]
    Limit(&'static str),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
