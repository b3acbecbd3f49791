//! Building streams from a graph's terms.

use wikimill_disk::bytes::{put_prefixed, put_varint};
use wikimill_model::{Graph, StoredKind, Tag, Term, TermId};

use super::{Mentions, Offsets};
use crate::format::common::TEXT_END;
use crate::format::frame::{put_frame, put_plain_frame};
use crate::format::term::TermSink;

/// Numbers the entries of one of a graph's tables in the order in which a stream first uses them.
#[derive(Default)]
struct Numbering {
    /// For each entry, its number plus one, or 0 if the stream has not used it.
    numbers: Vec<u32>,
    used: Vec<usize>,
}

impl Numbering {
    /// The entry's number, which is `next` at its first use.
    #[inline]
    fn number(&mut self, index: usize, next: usize) -> usize {
        if index >= self.numbers.len() {
            self.numbers.resize(2 * index + 1, 0);
        }
        if self.numbers[index] == 0 {
            self.numbers[index] = next as u32 + 1;
            self.used.push(index);
        }
        self.numbers[index] as usize - 1
    }

    fn clear(&mut self) {
        self.used.drain(..).for_each(|index| self.numbers[index] = 0);
    }
}

/// Builds one stream after another from terms of one graph at a time, reusing its buffers.
#[derive(Default)]
pub struct StreamWriter {
    body: Vec<u8>,
    text: Vec<u8>,
    pub uuids: Vec<[u8; 16]>,
    slot_ends: Vec<Offsets>,
    text_mentions: Mentions,
    stored_mentions: Mentions,
    text_numbers: Numbering,
    stored: Vec<TermId>,
    stored_numbers: [Numbering; 3],
    /// Blank nodes of different inputs can share a label, so their index does not identify them.
    blank_numbers: hashbrown::HashMap<TermId, usize>,
    structure: Vec<u8>,
}

impl TermSink for StreamWriter {
    #[inline]
    fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.body
    }

    #[inline]
    fn text(&mut self, id: TermId, text: &str) {
        let number = self.text_numbers.number(id.index(), self.text_mentions.count);
        if self.text_mentions.put(&mut self.body, number) {
            self.text.extend_from_slice(text.as_bytes());
            self.text.push(TEXT_END);
        }
    }

    #[inline]
    fn stored(&mut self, id: TermId, kind: StoredKind, _: Term<'_>) {
        let next = self.stored.len();
        let number = if id.tag() == Tag::Blank {
            *self.blank_numbers.entry(id).or_insert(next)
        } else {
            self.stored_numbers[kind as usize].number(id.index(), next)
        };
        if self.stored_mentions.put(&mut self.body, number) {
            self.stored.push(id);
        }
    }
}

impl StreamWriter {
    pub fn end_slot(&mut self) {
        self.slot_ends.push([self.body.len(), self.text_numbers.used.len(), self.stored.len(), self.uuids.len()]);
        self.text_mentions = Mentions::starting_at(self.text_mentions.count);
        self.stored_mentions = Mentions::starting_at(self.stored_mentions.count);
    }

    pub fn slots(&self) -> usize {
        self.slot_ends.len()
    }

    /// Appends the stream to `out` and starts anew. `each_stored` gets the terms whose ids `uses` must hold, in order.
    pub fn finish(&mut self, graph: &Graph, pack_text: bool, out: &mut Vec<u8>, mut each_stored: impl FnMut(Term<'_>)) {
        self.structure.clear();
        for counter in 0..4 {
            let mut start = 0;
            for ends in &self.slot_ends {
                put_varint(&mut self.structure, (ends[counter] - start) as u64);
                start = ends[counter];
            }
        }
        self.structure.append(&mut self.body);
        put_varint(out, self.stored.len() as u64);
        put_frame(out, &self.structure);
        if pack_text {
            put_frame(out, &self.text)
        } else {
            put_plain_frame(out, &self.text)
        }
        put_prefixed(out, self.uuids.as_flattened());

        self.stored.drain(..).for_each(|id| each_stored(graph.term(id)));
        (self.text_mentions, self.stored_mentions) = Default::default();
        self.text.clear();
        self.uuids.clear();
        self.slot_ends.clear();
        self.blank_numbers.clear();
        self.text_numbers.clear();
        self.stored_numbers.iter_mut().for_each(Numbering::clear);
    }
}
