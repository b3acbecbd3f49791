//! Errors, which show the part of the request that they are about.

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use unicode_width::UnicodeWidthStr;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request is wrong whatever the data.
    #[error(transparent)]
    Invalid(#[from] QueryError),
    /// The request does not fit this store.
    #[error(transparent)]
    Unanswerable(QueryError),
    #[error(transparent)]
    Store(#[from] wikimill_store::Error),
    #[error(transparent)]
    Usage(#[from] wikimill_usage::Error),
    /// An entity or page that had to be there is not.
    #[error("{0}")]
    Unknown(String),
    /// A spec file or a list of ids cannot be read.
    #[error("{0}")]
    Input(io::Error),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    /// An observer asked to stop.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn invalid(message: String) -> Self {
        Self::Invalid(QueryError::new(message))
    }

    pub(crate) fn unanswerable(message: String) -> Self {
        Self::Unanswerable(QueryError::new(message))
    }
}

impl From<wikimill_disk::Error> for Error {
    fn from(error: wikimill_disk::Error) -> Self {
        Self::Store(error.into())
    }
}

/// What is wrong, what to do about it, and where.
#[derive(Clone, Debug, thiserror::Error)]
pub struct QueryError {
    pub message: String,
    pub place: Option<Fragment>,
}

impl QueryError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None }
    }
}

impl fmt::Display for QueryError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        let Some(Fragment { whole, range }) = &self.place else { return Ok(()) };
        let on_one_line = |text: &str| text.replace(char::is_control, " ");
        let [before, marked] = [&whole[..range.start], &whole[range.clone()]].map(|text| on_one_line(text).width());
        write!(formatter, "\n  {}\n  {}{}", on_one_line(whole), " ".repeat(before), "^".repeat(marked.max(1)))
    }
}

/// A piece of something that the user typed.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub whole: Arc<str>,
    pub range: Range<usize>,
}

impl Fragment {
    pub(crate) fn new(whole: &str) -> Self {
        Self { whole: whole.into(), range: 0..whole.len() }
    }

    pub fn text(&self) -> &str {
        &self.whole[self.range.clone()]
    }

    /// `range` counts from the start of this fragment.
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        Self { whole: self.whole.clone(), range: self.range.start + range.start..self.range.start + range.end }
    }

    pub(crate) fn trim(&self) -> Self {
        let end = self.text().trim_end().len();
        self.slice(end - self.text().trim().len()..end)
    }

    pub(crate) fn split_once(&self, mark: char) -> Option<(Self, Self)> {
        let at = self.text().find(mark)?;
        Some((self.slice(0..at).trim(), self.slice(at + mark.len_utf8()..self.range.len()).trim()))
    }

    pub(crate) fn split(&self, mark: char) -> Vec<Self> {
        let (mut pieces, mut rest) = (Vec::new(), self.trim());
        while let Some((piece, after)) = rest.split_once(mark) {
            pieces.push(piece);
            rest = after;
        }
        pieces.push(rest);
        pieces
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> QueryError {
        QueryError { message: message.into(), place: Some(self.clone()) }
    }

    pub fn unanswerable(&self, message: impl Into<String>) -> Error {
        Error::Unanswerable(self.error(message))
    }
}
