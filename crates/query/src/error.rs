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
    /// Set if what is wrong may be a name in place of an id.
    pub name: Option<Box<MisplacedName>>,
}

/// What was typed where an id belongs. A store can [offer](crate::lookup::offers) the ids of that name.
#[derive(Clone, Debug)]
pub struct MisplacedName {
    /// The parser stops at the first word, so the name may go on: `date of birth`, `date of`, `date`.
    pub readings: Vec<String>,
    pub expected: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Property,
    Class,
    Item,
}

impl QueryError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, name: None }
    }

    /// Says that the error's place may be, or start, the name of what was expected there.
    pub(crate) fn expecting(self, expected: Expected) -> Self {
        let name = self.place.as_ref().map(|place| MisplacedName::at(place, expected).into());
        Self { name, ..self }
    }
}

impl MisplacedName {
    pub(crate) fn at(place: &Fragment, expected: Expected) -> Self {
        const MOST_WORDS: usize = 8;
        let mut readings = Vec::new();
        if let Some(quoted) = place.text().strip_prefix(['"', '\'']).and_then(|rest| rest.strip_suffix(['"', '\''])) {
            readings.push(quoted.replace('\\', ""));
        } else {
            let after = &place.whole[place.range.end..];
            let end = place.range.end + after.find(|next| "()[]=!<>,.:/+*^".contains(next)).unwrap_or(after.len());
            let typed = place.whole[place.range.start..end].replace('_', " ");
            let words = Vec::from_iter(typed.split_whitespace().take(MOST_WORDS));
            readings.extend((1..=words.len()).rev().map(|count| words[..count].join(" ")));
        }
        Self { readings, expected }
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
        QueryError { message: message.into(), place: Some(self.clone()), name: None }
    }

    pub fn unanswerable(&self, message: impl Into<String>) -> Error {
        Error::Unanswerable(self.error(message))
    }
}
