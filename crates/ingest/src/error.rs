use std::path::PathBuf;

use bytesize::ByteSize;
use wikimill_dump::container;
use wikimill_model::{EntityId, Kind};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] wikimill_segment::Error),
    #[error("{0}{hint}", hint = if .0.is_truncated() { TRUNCATION_HINT } else { "" })]
    Container(container::Error),
    #[error(
        "{name}: the input is cut short within line {line}, at byte {offset}; finish or repeat its download{TRUNCATION_HINT}"
    )]
    CutLine { name: String, line: u64, offset: u64 },
    #[error("{name}: the input is cut short: {sign}; finish or repeat its download{TRUNCATION_HINT}")]
    CutBetweenLines { name: String, sign: &'static str },
    #[error(
        "{name}: the input is cut short within {entity}, which lacks statements, sitelinks or nodes that it announces; \
         finish or repeat its download{TRUNCATION_HINT}"
    )]
    CutEntity { name: String, entity: EntityId },
    #[error(
        "{name}:{line}: this is simplified JSON, as wikibase-dump-filter --simplify, wikibase-sdk and the REST API write it, \
         and lacks what a dump says of each value; filter without --simplify, or fetch from Special:EntityData"
    )]
    Simplified { name: String, line: u64 },
    #[error(
        "{name} has the IRI {found:?}, where its Wikibase writes {usual:?}; http and https make different IRIs, \
         so change the scheme of all such IRIs in the file, or give --concept-uri if it uses one scheme throughout"
    )]
    Misspelled { name: String, found: String, usual: String },
    #[error(
        "{name}:{line}: {reason}: {excerpt:?}; without --strict such lines are kept aside and the rest is converted"
    )]
    BadLine { name: String, line: u64, reason: String, excerpt: String },
    #[error(
        "{name}:{line}: the line, or the statement or JSON value that starts on it, is longer than {mebibytes} MiB, the limit (64 MiB, or a 32nd of --memory if that is less); check that this is a dump with line feeds"
    )]
    LongLine { name: String, line: u64, mebibytes: usize },
    #[error("{name} is not a dump that wikimill reads: {why}")]
    NotADump { name: String, why: String },
    #[error(
        "{name} is a truthy dump, which has no {kind}; use the full dump (latest-all.ttl.bz2, .nt.bz2 or .json.bz2), \
         alone or together with this one",
        kind = kind.name()
    )]
    Truthy { name: String, kind: Kind },
    #[error(
        "{entity} has statements of P{property} but no wdt: triples for them, unlike the start of the input; \
         save it to a file and read that whole, or convert it with statements among the kinds that are kept"
    )]
    StatementsNotKept { entity: EntityId, property: u32 },
    #[error("{} is already a store; add --force to replace it, or choose another name", .0.display())]
    Exists(PathBuf),
    #[error("{} exists and is not a wikimill store, so it is left alone; choose another name", .0.display())]
    Occupied(PathBuf),
    #[error(
        "{input} has several revisions of {entity}, and its lines are not in an order that tells them apart; \
         give each revision as a file of its own, or keep each entity's lines together after its data: line"
    )]
    MixedRevisions { input: String, entity: EntityId },
    #[error("{0} is in the input too many times for this --memory; give it more, or remove the repeats")]
    TooManyCopies(EntityId),
    #[error("a store holds at most {0}")]
    Limit(&'static str),
    #[error(
        "this needs about {needed} in {}, which has {free} free; make room, choose another place, \
         or keep less with --languages or --only; --ignore-free-space starts anyway", place.display()
    )]
    NoSpace { place: PathBuf, needed: ByteSize, free: ByteSize },
    #[error(
        "{name} arrived with the checksum {found}, not the published {published}; run the command again, or try another --mirror"
    )]
    WrongChecksum { name: String, found: String, published: String },
    #[error("{0}; it may have been damaged on its way, so run the command again to go on, or try another --mirror")]
    DamagedDownload(container::Error),
    #[error(
        "{} is missing, and the interrupted run cannot go on without it; put it back, or remove {} to start over",
        file.display(),
        directory.display()
    )]
    LostWork { file: PathBuf, directory: PathBuf },
    #[error("interrupted")]
    Interrupted,
    #[error("another run is writing {}; wait for it, or choose another output", .0.display())]
    Busy(PathBuf),
    #[error("{0}")]
    Refused(String),
    /// The request is wrong, whatever its files hold.
    #[error("{0}")]
    Request(&'static str),
}

const TRUNCATION_HINT: &str = ", or add --allow-truncated to keep the lines before the cut";

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<container::Error> for Error {
    fn from(error: container::Error) -> Self {
        Self::Container(error)
    }
}

impl From<wikimill_disk::Error> for Error {
    fn from(error: wikimill_disk::Error) -> Self {
        Self::Store(error.into())
    }
}

impl Error {
    /// Whether the same command could get further next time, so that the work so far is worth keeping.
    pub(crate) fn is_transient(&self) -> bool {
        use wikimill_segment::Error::Disk;
        match self {
            Self::Container(error) => error.io_kind().is_some(),
            Self::Interrupted | Self::DamagedDownload(_) | Self::LostWork { .. } => true,
            _ => matches!(self, Self::Store(Disk(wikimill_disk::Error::Io { .. }))),
        }
    }
}
