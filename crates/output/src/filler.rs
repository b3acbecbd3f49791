//! A buffer for millions of short values.

use std::ops::Range;

use wikimill_model::EntityId;

/// Unlike a vector's, its length can stay in a register. It has room beyond that, so a short value is copied as a block
/// of fixed size, whose excess the next value overwrites.
pub struct Filler {
    bytes: Vec<u8>,
    length: usize,
}

impl Filler {
    /// Goes on after `bytes`, and expects about `more`.
    #[inline(always)]
    pub fn after(bytes: Vec<u8>, more: usize) -> Self {
        Self { length: bytes.len(), bytes: lengthened(bytes, more) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline(always)]
    fn room(&mut self, count: usize) -> &mut [u8] {
        if self.bytes.len() < self.length + count {
            self.bytes = lengthened(std::mem::take(&mut self.bytes), count + self.length / 2);
        }
        &mut self.bytes[self.length..self.length + count]
    }

    /// Appends the first `length` bytes of `block`.
    #[inline(always)]
    pub fn push_block<const N: usize>(&mut self, block: &[u8; N], length: usize) {
        self.room(N).copy_from_slice(block);
        self.length += length;
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.length += bytes.len();
    }

    #[inline(always)]
    pub fn push_part(&mut self, bytes: &[u8], part: Range<usize>) {
        match bytes[part.start..].first_chunk::<32>() {
            Some(block) if part.len() <= block.len() => self.push_block(block, part.len()),
            _ => self.push(&bytes[part]),
        }
    }

    #[inline(always)]
    pub fn push_id(&mut self, id: EntityId) {
        match id.padded_spelling() {
            Some((block, length)) => self.push_block(&block, length),
            None => self.push(String::from(id).as_bytes()),
        }
    }

    /// Writes over what was pushed from `start` on.
    #[inline(always)]
    pub fn replace(&mut self, start: usize, bytes: &[u8]) {
        self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
    }

    #[inline(always)]
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.truncate(self.length);
        self.bytes
    }
}

/// It takes the vector by value, so that no reference keeps a filler in memory.
#[cold]
fn lengthened(mut bytes: Vec<u8>, more: usize) -> Vec<u8> {
    bytes.resize(bytes.len() + more, 0);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_with_what_a_vector_would_hold() {
        let source = Vec::from_iter(1..=100u8);
        let (mut filler, mut expected) = (Filler::after(b"start".to_vec(), 0), b"start".to_vec());
        for (start, end) in (0..=100).flat_map(|start| (start..=100).map(move |end| (start, end))) {
            let id = [EntityId::item, EntityId::property][end % 2](1 << (start % 32));
            filler.push_part(&source, start..end);
            filler.push_id(id);
            expected.extend(source[start..end].iter().chain(id.to_string().as_bytes()));
        }
        assert_eq!(filler.finish(), expected);
    }
}
