//! The one error type of every operation, and how each front reports it.

use std::fmt::Display;
use std::io;

use wikimill_disk::publish::ManifestError;
use wikimill_query::{Fragment, MisplacedName, QueryError};

type Cause = dyn std::error::Error + 'static;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names its cause and the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    pub(crate) message: String,
    /// Replaces `message` for a remote client, who should not learn the server's paths.
    public_message: Option<String>,
    /// What [`Self::with_offers`] looks for.
    pub(crate) name: Option<Box<MisplacedName>>,
    place: Option<Box<Fragment>>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), public_message: None, name: None, place: None }
    }

    /// A request that is wrong whatever the data.
    pub fn request(message: impl Display) -> Self {
        Self::new(ErrorKind::Request, message)
    }

    pub(crate) fn busy(message: &str) -> Self {
        Self::new(ErrorKind::Io(io::ErrorKind::ResourceBusy), message)
    }

    /// Classifies any error, and joins its chain of causes into one message.
    pub fn of(error: &Cause) -> Self {
        if let Some(own) = error.downcast_ref::<Self>() {
            return own.clone();
        }
        let chain = std::iter::successors(Some(error), |cause| (*cause).source());
        let kind = chain.clone().map(ErrorKind::of).find(|&kind| kind != ErrorKind::Other);
        let mistake = chain.clone().find_map(mistake_in);
        let (name, place) = mistake.map_or((None, None), |it| (it.name.clone(), it.place.clone().map(Box::new)));
        let message = Vec::from_iter(chain.map(Cause::to_string)).join(": ");
        let converted = Self { name, place, ..Self::new(kind.unwrap_or(ErrorKind::Other), message) };
        let usage_error = match error.downcast_ref() {
            Some(wikimill_query::Error::Usage(inner)) => Some(inner),
            _ => error.downcast_ref(),
        };
        match usage_error {
            Some(wikimill_usage::Error::UnknownWiki { wiki, .. }) => {
                converted.in_public(format!("there is no wiki named {wiki:?}; /v1/info lists them"))
            }
            _ => converted,
        }
    }

    pub(crate) fn in_public(self, message: String) -> Self {
        Self { public_message: Some(message), ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The part of the request that it is about.
    pub fn place(&self) -> Option<&Fragment> {
        self.place.as_deref()
    }

    /// The message for a client of the server.
    pub fn public_message(&self) -> &str {
        self.public_message.as_ref().unwrap_or(&self.message)
    }

    pub fn exit_code(&self) -> u8 {
        if self.kind == ErrorKind::Request { 2 } else { 1 }
    }

    pub fn http_status(&self) -> u16 {
        match self.kind {
            ErrorKind::Request | ErrorKind::Input => 400,
            ErrorKind::Unknown => 404,
            ErrorKind::Unavailable | ErrorKind::OutOfRange => 422,
            ErrorKind::Interrupted => 503,
            ErrorKind::Damaged | ErrorKind::Io(_) | ErrorKind::Other => 500,
        }
    }

    /// The name of a class in `wikimill.errors`.
    pub fn python_exception(&self) -> &'static str {
        match self.kind {
            ErrorKind::Request => "RequestError",
            ErrorKind::Unavailable => "UnavailableError",
            ErrorKind::Unknown | ErrorKind::OutOfRange => "UnknownError",
            ErrorKind::Input => "InputError",
            ErrorKind::Damaged => "DamagedError",
            ErrorKind::Io(io::ErrorKind::NotFound) => "MissingFileError",
            ErrorKind::Io(io::ErrorKind::AlreadyExists) => "ExistingFileError",
            ErrorKind::Io(_) => "FileError",
            ErrorKind::Interrupted | ErrorKind::Other => "Error",
        }
    }
}

fn mistake_in(error: &Cause) -> Option<&QueryError> {
    match error.downcast_ref() {
        Some(wikimill_query::Error::Invalid(mistake) | wikimill_query::Error::Unanswerable(mistake)) => Some(mistake),
        _ => error.downcast_ref(),
    }
}

/// Puts what was being done in front of an error's message.
pub trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(Into::into).map_err(|error: Error| Error { message: format!("{doing}: {error}"), ..error })
    }
}

/// Lists the errors of the other crates, each with the function that gives its kind.
macro_rules! classify {
    ($($source:ty => $kind:expr,)*) => {
        $(impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::of(&error)
            }
        })*

        impl ErrorKind {
            /// The kind of an error that any function of wikimill returned.
            pub fn of(error: &Cause) -> Self {
                let kind = error.downcast_ref().map(Error::kind);
                kind$(.or_else(|| error.downcast_ref::<$source>().map($kind)))*.unwrap_or(Self::Other)
            }
        }
    };
}

classify! {
    wikimill_disk::Error => disk,
    wikimill_store::Error => store,
    wikimill_ingest::Error => convert,
    wikimill_query::Error => table,
    wikimill_output::Error => formats,
    wikimill_spreadsheet::Error => spreadsheet,
    wikimill_usage::Error => usage,
    QueryError => |_| ErrorKind::Request,
    wikimill_usage::Invalid => |_| ErrorKind::Request,
    wikimill_model::NotAnEntityId => |_| ErrorKind::Request,
    serde_json::Error => |error| error.io_error_kind().map_or(ErrorKind::Other, ErrorKind::Io),
    io::Error => |error| ErrorKind::Io(error.kind()),
}

/// What went wrong, in broad terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is wrong whatever the data.
    Request,
    /// The data cannot hold what was asked for, such as sitelinks from a truthy dump.
    Unavailable,
    /// An entity, page or wiki that had to be there is not.
    Unknown,
    /// A cursor is past the end of its outbox.
    OutOfRange,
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
        Incomparable(_) => ErrorKind::Unavailable,
        Output(error) => ErrorKind::Io(error.kind()),
    }
}

fn convert(error: &wikimill_ingest::Error) -> ErrorKind {
    use wikimill_ingest::Error::*;
    match error {
        Store(error) => store(error),
        Container(error) => error.io_kind().map_or(ErrorKind::Input, ErrorKind::Io),
        NoSpace { .. } => ErrorKind::Io(io::ErrorKind::StorageFull),
        LostWork { .. } => ErrorKind::Io(io::ErrorKind::NotFound),
        DamagedDownload(_) => ErrorKind::Input,
        WrongChecksum { .. } | CutLine { .. } | BadLine { .. } | LongLine { .. } | NotADump { .. } => ErrorKind::Input,
        CutBetweenLines { .. } | CutEntity { .. } | Simplified { .. } | Misspelled { .. } => ErrorKind::Input,
        Truthy { .. } | Refused(_) => ErrorKind::Unavailable,
        Limit(_) | MixedRevisions { .. } | TooManyCopies(_) | StatementsNotKept { .. } => ErrorKind::Input,
        Exists(_) | Occupied(_) => ErrorKind::Io(io::ErrorKind::AlreadyExists),
        Busy(_) => ErrorKind::Io(io::ErrorKind::ResourceBusy),
        Interrupted => ErrorKind::Interrupted,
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

fn spreadsheet(error: &wikimill_spreadsheet::Error) -> ErrorKind {
    use wikimill_spreadsheet::Error::*;
    match error {
        Request(_) => ErrorKind::Request,
        Input(_) => ErrorKind::Input,
        // Compressed text that is damaged or cut short is the user's input, and no fault of the disk.
        Read(error) if is_bad_data(error.kind()) => ErrorKind::Input,
        Read(error) | Write(error) => ErrorKind::Io(error.kind()),
    }
}

fn is_bad_data(kind: io::ErrorKind) -> bool {
    matches!(kind, io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof | io::ErrorKind::Other)
}

fn usage(error: &wikimill_usage::Error) -> ErrorKind {
    use wikimill_usage::Error::*;
    match error {
        Disk(error) => disk(error),
        Manifest(error) => manifest(error),
        NotWikis(_) => ErrorKind::Io(io::ErrorKind::NotFound),
        Occupied(_) => ErrorKind::Io(io::ErrorKind::AlreadyExists),
        Store(error) => store(error),
        UnknownWiki { .. } => ErrorKind::Unknown,
        UnknownCursor { .. } => ErrorKind::OutOfRange,
        NotImported(_) => ErrorKind::Unavailable,
        Write(error) => ErrorKind::Io(error.kind()),
        Read(_) | Input { .. } => ErrorKind::Input,
        Invalid(_) => ErrorKind::Request,
    }
}
