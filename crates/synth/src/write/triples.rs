//! Lays triples out as N-Triples lines, or as the regular Turtle that Wikibase writes.

use std::ops::Range;

use super::Chunk;
use super::scalars::Push;
use super::terms::Spell;

pub struct Triples<'a, const TURTLE: bool> {
    pub chunk: &'a mut Chunk,
    subject: Vec<u8>,
    next_subject: Vec<u8>,
    /// Where the open Turtle statement has its latest predicate.
    predicate: Option<Range<usize>>,
}

impl<'a, const TURTLE: bool> Triples<'a, TURTLE> {
    pub fn new(chunk: &'a mut Chunk) -> Self {
        Self { chunk, subject: Vec::new(), next_subject: Vec::new(), predicate: None }
    }

    /// Sets the subject of the triples that follow.
    #[inline(always)]
    pub fn about(&mut self, subject: impl Spell) -> &mut Self {
        self.next_subject.clear();
        subject.spell::<TURTLE>(&mut self.next_subject);
        self.next_subject.push(b' ');
        if TURTLE && self.next_subject != self.subject {
            self.close();
        }
        std::mem::swap(&mut self.subject, &mut self.next_subject);
        self
    }

    #[inline(always)]
    pub fn say(&mut self, predicate: impl Spell, object: impl Spell) -> &mut Self {
        let out = &mut self.chunk.bytes;
        if TURTLE {
            let before = out.len();
            match self.predicate {
                Some(_) => _ = out.str(" ;\n\t"),
                None => out.str("\n").extend_from_slice(&self.subject),
            }
            let start = out.len();
            predicate.spell::<TURTLE>(out);
            if self.predicate.clone().is_some_and(|latest| out[latest] == out[start..]) {
                out.truncate(before);
                out.str(",\n\t\t");
            } else {
                self.predicate = Some(start..out.len());
                out.push(b' ');
            }
            object.spell::<TURTLE>(out);
        } else {
            out.extend_from_slice(&self.subject);
            predicate.spell::<TURTLE>(out);
            object.spell::<TURTLE>(out.str(" "));
            out.str(" .\n");
        }
        self
    }

    /// Ends the open Turtle statement.
    pub fn close(&mut self) {
        if self.predicate.take().is_some() {
            self.chunk.bytes.str(" .\n");
        }
    }

    /// Writes triples that a batch has only once, unless this chunk has them already.
    pub fn once_per_batch(&mut self, hash: u64, write: impl FnOnce(&mut Self)) {
        if let Some(start) = self.open_shared(hash) {
            write(self);
            self.close_shared(hash, start);
        }
    }

    /// Starts triples that a batch has only once. Returns their offset, or `None` if this chunk has them already.
    pub fn open_shared(&mut self, hash: u64) -> Option<usize> {
        self.chunk.hashes.insert(hash).then(|| {
            self.close();
            self.chunk.bytes.len()
        })
    }

    pub fn close_shared(&mut self, hash: u64, start: usize) {
        self.close();
        self.chunk.shared.push((hash, start..self.chunk.bytes.len()));
    }
}
