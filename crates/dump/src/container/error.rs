//! What can go wrong between bytes and text.

use std::io;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {fault}")]
pub struct Error {
    name: String,
    fault: Fault,
    io_kind: Option<io::ErrorKind>,
}

/// An error without the input's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub(super) enum Fault {
    #[error("the input is cut short at byte {offset}; finish or repeat its download")]
    Truncated { offset: u64 },
    #[error("the input is corrupt near byte {offset} ({what}); compare its checksum and download it again")]
    Corrupt { offset: u64, what: String },
    #[error("cannot read at byte {offset}: {cause}")]
    Unreadable { offset: u64, cause: String },
    #[error("{0}")]
    Refused(String),
}

impl Fault {
    pub fn corrupt(offset: u64, what: impl ToString) -> Self {
        Self::Corrupt { offset, what: what.to_string() }
    }

    pub fn unreadable(offset: u64, cause: io::Error) -> Self {
        Self::Unreadable { offset, cause: cause.to_string() }
    }

    pub fn named(self, name: &str) -> Error {
        let io_kind = matches!(self, Self::Unreadable { .. }).then_some(io::ErrorKind::Other);
        Error { name: name.to_owned(), fault: self, io_kind }
    }
}

impl Error {
    pub(super) fn unopenable(name: &str, cause: io::Error) -> Self {
        Self { io_kind: Some(cause.kind()), ..Fault::Refused(cause.to_string()).named(name) }
    }

    /// The kind of I/O error, if opening or reading failed. `None` if the input's content is at fault.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.io_kind
    }

    /// Whether the input merely stops early. All the text before the cut has then been delivered.
    pub fn is_truncated(&self) -> bool {
        matches!(self.fault, Fault::Truncated { .. })
    }

    /// The byte offset of the error in the compressed input.
    pub fn offset(&self) -> Option<u64> {
        match self.fault {
            Fault::Truncated { offset } | Fault::Corrupt { offset, .. } | Fault::Unreadable { offset, .. } => {
                Some(offset)
            }
            Fault::Refused(_) => None,
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.fault {
            Fault::Truncated { .. } => io::ErrorKind::UnexpectedEof,
            Fault::Corrupt { .. } => io::ErrorKind::InvalidData,
            Fault::Unreadable { .. } | Fault::Refused(_) => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}
