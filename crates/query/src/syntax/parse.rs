//! The parser's state, and its ways to take words, signs and brackets. `path.rs` and `condition.rs` have the grammar.

use crate::error::{Expected, Fragment, MisplacedName, QueryError};

/// Conditions and filters are parsed and evaluated by recursion. A filter counts as several levels, as its path does.
const MAX_DEPTH: usize = 32;

#[derive(Clone)]
pub(super) struct Parser {
    /// What is left to read, without leading space.
    pub rest: Fragment,
    /// Where the last thing that was read ends in the whole text.
    end: usize,
    depth: usize,
    pub is_in_filter: bool,
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "()[]=!<>,.:/+*^".contains(character)
}

impl Parser {
    pub fn new(text: &str) -> Self {
        Self { rest: Fragment::new(text).trim(), end: 0, depth: 0, is_in_filter: false }
    }

    pub fn is_done(&self) -> bool {
        self.rest.text().is_empty()
    }

    pub fn take(&mut self, length: usize) -> Fragment {
        let taken = self.rest.slice(0..length);
        self.rest = self.rest.slice(length..self.rest.range.len()).trim();
        self.end = taken.range.end;
        taken
    }

    pub fn length_until(&self, ends: impl Fn(char) -> bool) -> usize {
        self.rest.text().find(ends).unwrap_or(self.rest.range.len())
    }

    pub fn take_sign(&mut self, sign: &str) -> Option<Fragment> {
        self.rest.text().starts_with(sign).then(|| self.take(sign.len()))
    }

    pub fn take_word(&mut self) -> Fragment {
        self.take(self.length_until(ends_word))
    }

    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        let length = self.length_until(ends_word);
        self.rest.text()[..length].eq_ignore_ascii_case(keyword).then(|| self.take(length)).is_some()
    }

    /// From where `start` begins to the end of what was last read.
    pub fn since(&self, start: &Fragment) -> Fragment {
        Fragment { whole: start.whole.clone(), range: start.range.start..self.end.max(start.range.start) }
    }

    pub fn unjoined(&self) -> QueryError {
        let error =
            self.rest.error("join conditions with and or or, and put a value with spaces or brackets in quotes");
        // In `P17=United States`, what is left is the rest of a name.
        let value = self.rest.whole[..self.end].rfind(['=', '(', ',']).map(|sign| sign + 1..self.end);
        let name =
            value.map(|range| MisplacedName::at(&Fragment { range, ..self.rest.clone() }, Expected::Item).into());
        QueryError { name, ..error }
    }

    pub fn close(&mut self, opening: &Fragment, closing: &str) -> Result<(), QueryError> {
        match self.take_sign(closing) {
            Some(_) => Ok(()),
            None if self.rest.text().contains(closing) => Err(self.unjoined()),
            None => Err(opening.error("this bracket is not closed")),
        }
    }

    pub fn nested<T>(
        &mut self,
        levels: usize,
        read: impl FnOnce(&mut Self) -> Result<T, QueryError>,
    ) -> Result<T, QueryError> {
        self.depth += levels;
        if self.depth > MAX_DEPTH {
            return Err(self.rest.error(format!("conditions nest at most {MAX_DEPTH} deep, and filters and counts 4")));
        }
        let inner = read(self);
        self.depth -= levels;
        inner
    }
}
