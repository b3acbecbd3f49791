//! Sorts the errors of every part by what a caller can do about them.

use std::error::Error;
use std::io;

use wikimill_disk::publish::ManifestError;

/// What went wrong, in broad terms. Each module has an error type of its own, whose message has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is wrong whatever the data.
    Request,
    /// The data cannot hold what was asked for, such as sitelinks from a truthy dump.
    Unavailable,
    /// An entity, page or wiki that had to be there is not.
    Unknown,
    /// A dump or other input is malformed, cut short or past a limit.
    Input,
    /// A store or wikis directory is damaged, or in a format that this release does not read.
    Damaged,
    /// A file or directory is missing, is in the way, or cannot be read or written.
    Io(io::ErrorKind),
    /// An observer asked to stop.
    Interrupted,
    /// Anything else, such as an error from outside wikimill.
    Other,
}

impl ErrorKind {
    /// The kind of an error that any function of this crate returned.
    pub fn of(error: &(dyn Error + 'static)) -> Self {
        fn by<E: Error + 'static>(error: &(dyn Error + 'static), kind: fn(&E) -> ErrorKind) -> Option<ErrorKind> {
            error.downcast_ref().map(kind)
        }
        let kinds = [
            by(error, disk),
            by(error, store),
            by(error, convert),
            by(error, table),
            by(error, formats),
            by(error, usage),
            by(error, derive),
            by(error, dump_table),
            by(error, |error: &io::Error| Self::Io(error.kind())),
            by(error, |_: &wikimill_query::QueryError| Self::Request),
            by(error, |_: &wikimill_usage::Invalid| Self::Request),
            by(error, |_: &wikimill_model::NotAnEntityId| Self::Request),
        ];
        kinds.into_iter().flatten().next().unwrap_or(Self::Other)
    }
}

fn disk(error: &wikimill_disk::Error) -> ErrorKind {
    match error {
        wikimill_disk::Error::Io { cause, .. } => ErrorKind::Io(cause.kind()),
        wikimill_disk::Error::Damaged { .. } => ErrorKind::Damaged,
        wikimill_disk::Error::Protected { .. } => ErrorKind::Request,
    }
}

fn manifest(error: &ManifestError) -> ErrorKind {
    if let ManifestError::Disk(error) = error { disk(error) } else { ErrorKind::Damaged }
}

fn store(error: &wikimill_store::Error) -> ErrorKind {
    use wikimill_store::Error::*;
    match error {
        Disk(error) => disk(error),
        Manifest(error) => manifest(error),
        NotAStore(_) => ErrorKind::Io(io::ErrorKind::NotFound),
        Exists(_) | Occupied(_) => ErrorKind::Io(io::ErrorKind::AlreadyExists),
        Incomparable(_) => ErrorKind::Unavailable,
        Limit(_) | MixedRevisions { .. } | TooManyCopies(_) => ErrorKind::Input,
        Output(error) => ErrorKind::Io(error.kind()),
        Interrupted => ErrorKind::Interrupted,
    }
}

fn convert(error: &wikimill_ingest::Error) -> ErrorKind {
    use wikimill_ingest::Error::*;
    match error {
        Store(error) => store(error),
        Container(error) => error.io_kind().map_or(ErrorKind::Input, ErrorKind::Io),
        CutLine { .. } | BadLine { .. } | LongLine { .. } | NotADump { .. } => ErrorKind::Input,
        CutBetweenLines { .. } | CutEntity { .. } | Simplified { .. } | Misspelled { .. } => ErrorKind::Input,
        Truthy { .. } | Refused(_) => ErrorKind::Unavailable,
        Busy(_) => ErrorKind::Io(io::ErrorKind::ResourceBusy),
        Request(_) => ErrorKind::Request,
    }
}

fn table(error: &wikimill_query::Error) -> ErrorKind {
    use wikimill_query::Error::*;
    match error {
        Invalid(_) => ErrorKind::Request,
        Unanswerable(_) => ErrorKind::Unavailable,
        Store(error) => store(error),
        Usage(error) => usage(error),
        Unknown(_) => ErrorKind::Unknown,
        Input(error) | Output(error) => ErrorKind::Io(error.kind()),
        Interrupted => ErrorKind::Interrupted,
    }
}

fn formats(error: &wikimill_output::Error) -> ErrorKind {
    use wikimill_output::Error::*;
    match error {
        Table(error) => table(error),
        Misfit { .. } | Refused(_) => ErrorKind::Unavailable,
        // Which others there are depends on the features. All are a writer's.
        #[allow(unreachable_patterns)]
        _ => ErrorKind::Io(io::ErrorKind::Other),
    }
}

fn usage(error: &wikimill_usage::Error) -> ErrorKind {
    use wikimill_usage::Error::*;
    match error {
        Disk(error) => disk(error),
        Manifest(error) => manifest(error),
        NotWikis(_) => ErrorKind::Io(io::ErrorKind::NotFound),
        Occupied(_) => ErrorKind::Io(io::ErrorKind::AlreadyExists),
        Store(error) => store(error),
        UnknownWiki { .. } | UnknownCursor { .. } => ErrorKind::Unknown,
        NotImported(_) => ErrorKind::Unavailable,
        Write(error) => ErrorKind::Io(error.kind()),
        Read(_) | Input { .. } => ErrorKind::Input,
        Invalid(_) => ErrorKind::Request,
    }
}

fn dump_table(error: &crate::dump_table::Error) -> ErrorKind {
    match error {
        crate::dump_table::Error::Convert(error) => convert(error),
        crate::dump_table::Error::Query(error) => table(error),
    }
}

fn derive(error: &crate::derive::Error) -> ErrorKind {
    use crate::derive::Error::*;
    match error {
        Table(error) => table(error),
        Store(error) => store(error),
        Usage(error) => usage(error),
        NoPageId(_) => ErrorKind::Unavailable,
    }
}
