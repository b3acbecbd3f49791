//! The brackets around a JSON dump, which show whether it was cut between two entities.

use serde::{Deserialize, Serialize};

/// A summary of the `[` and `]` that some text has outside its entities.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Brackets {
    /// The number of opening brackets minus the number of closing ones.
    depth: i64,
    /// Whether the last bracket is a `[`. `None` if there is no bracket.
    last_opens: Option<bool>,
}

impl Brackets {
    /// The initial state for an input that starts with `head`. A leading `[` counts even if more follows on its line.
    pub fn before(head: &[u8]) -> Self {
        let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        Self { depth: 0, last_opens: start.starts_with(b"[").then_some(true) }
    }

    /// Counts the bracket that `text` starts with. A `[` with more on its line is ignored, because it may be part of a
    /// damaged entity.
    pub(super) fn note(&mut self, text: &[u8]) {
        match text {
            [b'['] | [b'[', b'\r' | b'\n', ..] => self.append(Self { depth: 1, last_opens: Some(true) }),
            [b']', ..] => self.append(Self { depth: -1, last_opens: Some(false) }),
            _ => {}
        }
    }

    /// Adds the brackets of the text that follows.
    pub fn append(&mut self, later: Self) {
        self.depth += later.depth;
        self.last_opens = later.last_opens.or(self.last_opens);
    }

    /// Whether an array was never closed: either the last one, or one to which another file was appended.
    pub fn is_open(self) -> bool {
        self.depth > 0 || self.last_opens == Some(true)
    }
}
