//! The answers to many keys, without an allocation for each.

use wikimill_disk::Records;

/// For each key in order, any number of texts: none if it is unknown.
#[derive(Default)]
pub struct Answers {
    texts: Records,
    /// For each key, how many texts there are up to its last.
    ends: Vec<usize>,
}

impl Answers {
    /// How many keys were answered.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The answers to the key at `index`.
    pub fn get(&self, index: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        (start..self.ends[index]).map(|text| str::from_utf8(self.texts.get(text)).expect("only text is pushed"))
    }

    /// Adds `text` to the current key's answers unless it is empty, and leaves it empty.
    #[inline]
    pub(super) fn take(&mut self, text: &mut Vec<u8>) {
        if !text.is_empty() {
            self.texts.push(text);
            text.clear();
        }
    }

    pub(super) fn end_key(&mut self) {
        self.ends.push(self.texts.len());
    }

    pub(super) fn append(&mut self, other: &Self) {
        let before = self.texts.len();
        other.texts.iter().for_each(|text| self.texts.push(text));
        self.ends.extend(other.ends.iter().map(|end| before + end));
    }
}
