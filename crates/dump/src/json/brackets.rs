//! The brackets around a JSON dump, which show whether it was cut between two entities.

use serde::{Deserialize, Serialize};

/// The brackets that a run of text has outside its entities.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Brackets {
    /// Opening brackets less closing ones.
    depth: i64,
    /// Whether the last one opens; absent if there is none.
    last_opens: Option<bool>,
}

impl Brackets {
    /// The state before an input whose text starts with `head`. Its first bracket counts wherever on its line it is.
    pub fn before(head: &[u8]) -> Self {
        let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
        Self { depth: 0, last_opens: start.starts_with(b"[").then_some(true) }
    }

    /// Notes the bracket that `text` starts with. A `[` with more on its line may be a piece of a damaged entity.
    pub(super) fn note(&mut self, text: &[u8]) {
        match text {
            [b'['] | [b'[', b'\r' | b'\n', ..] => self.append(Self { depth: 1, last_opens: Some(true) }),
            [b']', ..] => self.append(Self { depth: -1, last_opens: Some(false) }),
            _ => {}
        }
    }

    /// Adds those of the text that follows.
    pub fn append(&mut self, later: Self) {
        self.depth += later.depth;
        self.last_opens = later.last_opens.or(self.last_opens);
    }

    /// Whether an array was left open, at the end or before another was joined to it.
    pub fn is_open(self) -> bool {
        self.depth > 0 || self.last_opens == Some(true)
    }
}
