//! One thread's records before they are sorted.

use std::ops::Range;

use super::records::word_of;

#[derive(Clone, Copy)]
struct Entry {
    word: u64,
    start: u32,
    end: u32,
}

impl Entry {
    fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Default)]
pub(super) struct Buffer {
    arena: Vec<u8>,
    entries: Vec<Entry>,
}

impl Buffer {
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.arena.len() as u32;
        write(&mut self.arena);
        let end = u32::try_from(self.arena.len()).expect("a buffer spills long before 4 GiB");
        self.entries.push(Entry { word: 0, start, end });
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.arena.len() + self.entries.len() * size_of::<Entry>()
    }

    /// Sorts by eight bytes at a time, going deeper only where records tie.
    fn sort(&mut self) {
        let arena = &self.arena;
        let mut ties = vec![(0..self.entries.len(), 0)];
        while let Some((range, depth)) = ties.pop() {
            let tail = |entry: &Entry| arena[entry.span()].get(depth..).unwrap_or_default();
            let entries = &mut self.entries[range.clone()];
            entries.iter_mut().for_each(|entry| entry.word = word_of(tail(entry)));
            entries.sort_unstable_by_key(|entry| entry.word);
            let mut start = range.start;
            for tie in entries.chunk_by_mut(|a, b| a.word == b.word) {
                if tie.len() > 4 && tie.iter().all(|entry| entry.span().len() >= depth + 8) {
                    ties.push((start..start + tie.len(), depth + 8));
                } else if tie.len() > 1 {
                    tie.sort_unstable_by(|a, b| tail(a).cmp(tail(b)));
                }
                start += tie.len();
            }
        }
    }

    /// The distinct records in ascending order.
    pub fn sorted(&mut self) -> impl Iterator<Item = &[u8]> {
        self.sort();
        let arena = &self.arena;
        self.entries.dedup_by(|a, b| a.word == b.word && arena[a.span()] == arena[b.span()]);
        self.entries.iter().map(|entry| &arena[entry.span()])
    }

    pub fn clear(&mut self) {
        self.arena.clear();
        self.entries.clear();
    }
}
