//! Many short lists or texts in one allocation, for work on batches.

use std::ops::Range;

/// Numbered lists whose members share one vector. Lists may be filled in any order, and may share members.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    pub members: Vec<T>,
    bounds: Vec<[u32; 2]>,
    /// Where the members of the list being filled start.
    open: u32,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { members: Vec::new(), bounds: Vec::new(), open: 0 }
    }
}

impl<T> Lists<T> {
    /// Adds a list that holds the members pushed since the last list ended.
    #[inline]
    pub fn end_list(&mut self) {
        let bounds = self.close();
        self.bounds.push(bounds);
    }

    /// As [`Self::end_list`], but replaces list `index` instead of adding a list.
    #[inline]
    pub fn end_list_at(&mut self, index: usize) {
        self.bounds[index] = self.close();
    }

    #[inline]
    fn close(&mut self) -> [u32; 2] {
        let end = self.members.len() as u32;
        [std::mem::replace(&mut self.open, end), end]
    }

    /// Replaces the lists by one for each member.
    pub fn one_each(&mut self) {
        self.open = self.members.len() as u32;
        self.bounds.clear();
        self.bounds.extend((0..self.open).map(|index| [index, index + 1]));
    }

    /// Adds a list that refers to this range of existing members.
    #[inline]
    pub fn share(&mut self, members: Range<usize>) {
        self.bounds.push([members.start as u32, members.end as u32]);
    }

    /// Makes list `i` what list `indexes[i]` was before. No member is copied.
    pub fn rearrange(&mut self, indexes: impl IntoIterator<Item = usize>) {
        self.bounds = indexes.into_iter().map(|index| self.bounds[index]).collect();
    }

    /// Lets `change` reorder each list and say how many of its members stay. The lists must not share members.
    #[inline]
    pub fn update(&mut self, mut change: impl FnMut(usize, &mut [T]) -> usize) {
        for (index, [start, end]) in self.bounds.iter_mut().enumerate() {
            *end = *start + change(index, &mut self.members[*start as usize..*end as usize]) as u32;
        }
    }

    /// The same lists with each member changed.
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Lists<U> {
        Lists { members: self.members.into_iter().map(change).collect(), bounds: self.bounds, open: self.open }
    }

    /// Adds all lists of `other`, with each member changed.
    #[inline]
    pub fn append<U>(&mut self, other: &Lists<U>, change: impl FnMut(&U) -> T) {
        let offset = self.members.len() as u32;
        self.members.extend(other.members.iter().map(change));
        self.bounds.extend(other.bounds.iter().map(|&[start, end]| [start + offset, end + offset]));
        self.open = self.members.len() as u32;
    }

    /// Makes room for so many more lists.
    pub fn reserve(&mut self, lists: usize) {
        self.bounds.reserve(lists);
        self.members.reserve(lists);
    }

    /// The number of lists.
    #[inline]
    pub fn count(&self) -> usize {
        self.bounds.len()
    }

    /// Where list `index` lies in [`Self::members`].
    #[inline]
    pub fn range(&self, index: usize) -> Range<usize> {
        let [start, end] = self.bounds[index];
        start as usize..end as usize
    }

    #[inline]
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.bounds.iter().map(|&[start, end]| start as usize..end as usize)
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        &self.members[self.range(index)]
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        self.ranges().map(|range| &self.members[range])
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.members) + size_of_val(&*self.bounds)
    }

    /// Clears all members and leaves `count` empty lists. The allocations are kept.
    pub fn reset(&mut self, count: usize) {
        self.members.clear();
        self.bounds.clear();
        self.bounds.resize(count, [0, 0]);
        self.open = 0;
    }
}

/// Where a text lies in an [`Arena`]. The default is the empty text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Some of its bytes.
    #[inline]
    pub fn part(self, bytes: Range<usize>) -> Self {
        Self { start: self.start + bytes.start as u32, end: self.start + bytes.end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Holds texts end to end. Its users keep it far below the 4 GiB that a [`Span`] can address.
#[derive(Clone, Debug, Default)]
pub struct Arena(String);

impl Arena {
    /// Appends all texts of another arena, and returns the way from their spans there to those here.
    pub fn append(&mut self, other: &Self) -> impl Fn(Span) -> Span + use<> {
        let offset = self.push(&other.0).start;
        move |span| Span { start: span.start + offset, end: span.end + offset }
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Span {
        self.write(|out| out.push_str(text))
    }

    /// Adds the text that `write` appends.
    #[inline]
    pub fn write(&mut self, write: impl FnOnce(&mut String)) -> Span {
        let start = self.0.len() as u32;
        write(&mut self.0);
        Span { start, end: self.0.len() as u32 }
    }

    #[inline]
    pub fn get(&self, span: Span) -> &str {
        &self.0[span.start as usize..span.end as usize]
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn all(&self) -> &str {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
