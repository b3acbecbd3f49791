//! Pages: the records of about a hundred entities, compressed together, with the notes that linking needs.

use std::mem::take;

use wikimill_disk::Malformed;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};
use wikimill_model::{DateTime, EntityId, Graph, Triple};

use super::record::RecordBuilder;
use crate::Posting;
use crate::format::key::put_term_key;
use crate::format::record::{SECTIONS, Section};
use crate::format::stream::StreamWriter;
use crate::format::term::{put_entity, take_entity};

#[derive(Default)]
pub struct PageBuilder {
    record: RecordBuilder,
    streams: [StreamWriter; SECTIONS],
    /// The triples of a lexeme's forms and senses, which get records of their own.
    parts: Vec<(EntityId, Triple)>,
    first: Option<EntityId>,
    /// The block that the entity being added comes from.
    block: u32,
    /// The entity being added is known only from the labels or P279 edges that a subset brought, so it is not a table row.
    pub is_stub: bool,
    triples: u64,
    entries: Vec<u8>,
    postings: Vec<u8>,
    stored: Vec<u8>,
    bytes: Vec<u8>,
}

impl PageBuilder {
    /// Adds the entity `root` with its forms and senses, from `block`. Triples about anything else go to `foreign`.
    pub fn add(
        &mut self,
        graph: &Graph,
        root: EntityId,
        block: u32,
        triples: &[Triple],
        mut foreign: impl FnMut(Option<EntityId>, Triple),
    ) {
        self.block = block;
        for run in triples.chunk_by(|a, b| a.subject == b.subject) {
            match graph.owner(run[0].subject) {
                Some(owner) if owner == root => run.iter().for_each(|&triple| self.record.add(graph, root, triple)),
                Some(owner) if owner.root() == root => self.parts.extend(run.iter().map(|&triple| (owner, triple))),
                owner => run.iter().for_each(|&triple| foreign(owner, triple)),
            }
        }
        self.end_record(graph, root);
        let mut parts = take(&mut self.parts);
        parts.sort_by_key(|section| section.0);
        for section in parts.chunk_by(|a, b| a.0 == b.0) {
            section.iter().for_each(|&(owner, triple)| self.record.add(graph, owner, triple));
            self.end_record(graph, section[0].0);
        }
        parts.clear();
        self.parts = parts;
    }

    fn end_record(&mut self, graph: &Graph, owner: EntityId) {
        if self.record.is_empty() {
            return;
        }
        self.first.get_or_insert(owner);
        self.postings.clear();
        let post = |posting: Posting| {
            if !(self.is_stub && posting == Posting::Entities) {
                self.postings.extend(posting.key().to_le_bytes());
            }
        };
        self.triples += self.record.write(graph, owner, &mut self.streams, post);
        put_entity(&mut self.entries, owner);
        put_varint(&mut self.entries, self.block.into());
        put_prefixed(&mut self.entries, &self.postings);
    }

    /// Appends the page as [`NotedPage::parse`] reads it, unless it is empty, and starts anew.
    pub fn finish(&mut self, graph: &Graph, out: &mut Vec<u8>) -> bool {
        let Some(first) = self.first.take() else { return false };
        put_varint(&mut self.bytes, self.streams[0].slots() as u64);
        put_entity(&mut self.bytes, first);
        let mut uses = 0;
        for (section, stream) in self.streams.iter_mut().enumerate() {
            // Only linking knows which descriptions are common.
            stream.finish(graph, section != Section::Descriptions as usize, &mut self.bytes, |term| {
                put_term_key(&mut self.stored, term, graph.namespaces());
                uses += 1;
            });
        }
        for count in
            [graph.input().into(), take(&mut self.triples), uses, take(&mut self.record.has_stray_statements).into()]
        {
            put_varint(out, count);
        }
        put_varint(out, self.record.newest_edit.take().map_or(0, DateTime::to_bits));
        for section in [&mut self.entries, &mut self.stored, &mut self.bytes] {
            put_prefixed(out, section);
            section.clear();
        }
        true
    }
}

/// A finished page, not yet in a store.
pub struct NotedPage<'a> {
    pub input: u16,
    pub triples: u64,
    pub uses: u64,
    pub has_stray_statements: bool,
    pub newest_edit: Option<DateTime>,
    entries: &'a [u8],
    /// The dictionary key of each stored term that the page uses, in order.
    pub stored: &'a [u8],
    /// The page, without its leading position in `uses` and with its descriptions not yet compressed.
    pub bytes: &'a [u8],
}

impl<'a> NotedPage<'a> {
    pub fn parse(noted: &'a [u8]) -> Result<Self, Malformed> {
        let mut rest = Cursor(noted);
        let (input, triples, uses, has_stray_statements) =
            (rest.number()?, rest.varint()?, rest.varint()?, rest.byte()? == 1);
        Ok(Self {
            input,
            triples,
            uses,
            has_stray_statements,
            newest_edit: Some(rest.varint()?).filter(|&bits| bits != 0).map(DateTime::from_bits),
            entries: rest.prefixed()?,
            stored: rest.prefixed()?,
            bytes: rest.prefixed()?,
        })
    }

    /// Each slot's entity, its block, and the keys of its postings as little-endian numbers.
    pub fn entries(&self) -> impl Iterator<Item = Result<(EntityId, u32, &'a [u8]), Malformed>> + use<'a> {
        let mut rest = Cursor(self.entries);
        std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| Ok((take_entity(&mut rest)?, rest.number()?, rest.prefixed()?)))
        })
    }
}
