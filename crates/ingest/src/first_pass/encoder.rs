//! Decides, as a parser fills a graph, which triples become pages now and which wait for linking.

use std::path::{Path, PathBuf};

use wikimill_disk::Result;
use wikimill_disk::bytes::put_prefixed;
use wikimill_model::{EntityId, Graph, Kind, Kinds, Tag, Term, TermId, Triple, Vocab};
use wikimill_segment::declaration;
use wikimill_segment::format::frame::put_frame;
use wikimill_segment::format::term::put_entity;
use wikimill_segment::write::page::PageBuilder;

use super::log::{EncodedChunk, FrameKind};
use super::loose::{Origin, is_entity_type, is_opening, put_entity_triple, put_subject, put_target_revision};
use super::spelling;

/// A look-up decompresses a page, so small ones are quick; large ones compress better.
pub const PAGE_TRIPLES: usize = 12_000;

/// Text that ends a page early, for the rare input with huge literals.
const PAGE_TEXT_BYTES: usize = 1 << 20;

/// An entity of this many pages is not held in memory to its end. Wikidata's largest would fill six.
const MAX_ENTITY_PAGES: usize = 8;

/// How many triples at the start of a block are searched for its revision.
const HEADER_TRIPLES: usize = 16;

/// Turns one thread's triples into [`EncodedChunk`]s.
///
/// An entity opens with `data:X a schema:Dataset`. The triples from there to the next entity's opening go straight into
/// a page, on the guess that they are all of the entity. Linking takes the page apart if the entity turns up again.
pub struct ChunkEncoder {
    graph: Graph,
    spare: Graph,
    page_triples: usize,
    /// The index and entity of each opening triple, among the first `searched` triples of the graph.
    openings: Vec<(usize, EntityId)>,
    searched: usize,
    page: PageBuilder,
    loose: Loose,
    buffer: Vec<u8>,
    encoded: EncodedChunk,
    scratch: PathBuf,
}

#[derive(Default)]
struct Loose {
    entities: Vec<u8>,
    owners: Vec<u8>,
    last_owner: Option<EntityId>,
    unowned: Vec<Triple>,
    /// Where each block ends in `unowned`. Block 0 is whatever precedes the graph's first opening.
    block_ends: Vec<usize>,
    record: Vec<u8>,
}

impl Loose {
    #[inline]
    fn add(&mut self, graph: &Graph, owner: Option<EntityId>, triple: Triple, block: u32) {
        let Some(owner) = owner else { return self.unowned.push(triple) };
        if self.last_owner.replace(owner.root()) != Some(owner.root()) {
            put_entity(&mut self.owners, owner.root());
        }
        self.record.clear();
        // The length of the frame so far ascends as an index would.
        let at = (Origin { input: graph.input(), block }, self.entities.len() as u64);
        put_entity_triple(&mut self.record, graph, owner, triple, at);
        put_prefixed(&mut self.entities, &self.record);
    }

    /// Adds a triple that was found in `block`, but is not about that block's entity.
    #[inline]
    fn add_foreign(&mut self, graph: &Graph, owner: Option<EntityId>, triple: Triple, block: &[Triple]) {
        self.add(graph, owner, triple, Origin::OUTSIDE);
        if let Some(redirect) = owner
            && triple.predicate == TermId::vocab(Vocab::SameAs)
            && triple.object.as_entity() == graph.owner(block[0].subject)
            && let Some(revision) =
                block.iter().take(HEADER_TRIPLES).find(|header| header.predicate == TermId::vocab(Vocab::Version))
        {
            self.record.clear();
            put_target_revision(&mut self.record, graph, redirect, revision.object);
            put_prefixed(&mut self.entities, &self.record);
        }
    }

    fn end_block(&mut self) {
        self.block_ends.push(self.unowned.len());
    }

    fn drain_into(&mut self, encoded: &mut EncodedChunk, graph: &Graph, buffer: &mut Vec<u8>) -> Result<()> {
        buffer.clear();
        let mut start = 0;
        for (end, block) in self.block_ends.drain(..).zip(0..) {
            for mut triples in self.unowned[start..end].chunk_by(|a, b| a.subject == b.subject) {
                let rest_of_header: Vec<_>;
                if triples[0].subject.tag() == Tag::Iri {
                    note_iri_subject(encoded, graph, triples);
                } else if triples[0].subject == TermId::vocab(Vocab::Dump) {
                    rest_of_header =
                        triples.iter().copied().filter(|triple| !declare(encoded, graph, triple)).collect();
                    triples = &rest_of_header;
                }
                if !triples.is_empty() {
                    self.record.clear();
                    put_subject(&mut self.record, graph, triples, block);
                    put_prefixed(buffer, &self.record);
                }
            }
            start = end;
        }
        self.unowned.clear();
        encoded.put(FrameKind::Subjects, buffer)?;
        if self.last_owner.take().is_some() {
            buffer.clear();
            put_frame(buffer, &self.entities);
            encoded.put(FrameKind::LooseEntities, buffer)?;
            encoded.put(FrameKind::LooseOwners, &self.owners)?;
            self.entities.clear();
            self.owners.clear();
        }
        Ok(())
    }
}

#[inline]
fn note_iri_subject(encoded: &mut EncodedChunk, graph: &Graph, triples: &[Triple]) {
    if encoded.misspelling.is_none() {
        encoded.misspelling = spelling::of_subject(graph, triples[0].subject);
    }
    if !encoded.kinds.contains(Kind::Sitelinks) && triples.iter().any(|triple| graph.is_sitelink(triple)) {
        encoded.kinds |= Kinds::of(Kind::Sitelinks);
    }
}

/// If the triple is part of a subset's declaration, adds it to the chunk's and returns `true`.
fn declare(encoded: &mut EncodedChunk, graph: &Graph, triple: &Triple) -> bool {
    let (Term::Iri(predicate), Term::Text(text)) = (graph.term(triple.predicate), graph.term(triple.object)) else {
        return false;
    };
    predicate.strip_prefix(declaration::NAMESPACE).is_some_and(|name| encoded.declared.add(name, text))
}

impl ChunkEncoder {
    /// `graph` is empty and has the input's settings. `page_triples` is [`PAGE_TRIPLES`] outside tests.
    pub fn new(graph: Graph, page_triples: usize, scratch: &Path) -> Self {
        Self {
            spare: graph.empty_like(),
            graph,
            page_triples,
            openings: Vec::new(),
            searched: 0,
            page: PageBuilder::default(),
            loose: Loose::default(),
            buffer: Vec::new(),
            encoded: EncodedChunk::new(scratch),
            scratch: scratch.to_owned(),
        }
    }

    /// Where a parser puts triples. Term ids stay valid only until the next [`Self::drain`].
    pub fn graph(&mut self) -> &mut Graph {
        &mut self.graph
    }

    fn holds_pages(&self, pages: usize) -> bool {
        self.graph.triples().len() >= pages * self.page_triples || self.graph.text_bytes() >= pages * PAGE_TEXT_BYTES
    }

    /// Encodes a page if the graph holds enough for one. Call it after every few thousand triples at most.
    pub fn drain(&mut self) -> Result<()> {
        // Dropped triples leave their statement and reference names in the graph, so those count towards its size.
        if !self.holds_pages(1)
            && self.graph.index_limit(Tag::Statement) + self.graph.index_limit(Tag::Reference) < 4 * self.page_triples
        {
            return Ok(());
        }
        self.find_openings();
        match self.openings[..] {
            [(0, _)] if !self.holds_pages(MAX_ENTITY_PAGES) && self.graph.index_limit(Tag::Statement) < 1 << 18 => {
                Ok(())
            }
            [] | [(0, _)] => self.encode(false),
            _ => self.encode(true),
        }
    }

    /// Ends the chunk. The builder is ready for another.
    pub fn finish(&mut self) -> Result<EncodedChunk> {
        self.find_openings();
        self.encode(false)?;
        self.encoded.unclaimed = self.graph.take_unclaimed();
        Ok(std::mem::replace(&mut self.encoded, EncodedChunk::new(&self.scratch)))
    }

    /// Finds the openings among the new triples. The same loop counts entities and checks spellings, to save a pass.
    fn find_openings(&mut self) {
        let Self { graph, openings, encoded, .. } = self;
        for (at, &triple) in graph.triples().iter().enumerate().skip(self.searched) {
            if triple.predicate == TermId::vocab(Vocab::Type) {
                encoded.entities += u64::from(is_entity_type(triple));
                if is_opening(triple)
                    && let Some(entity) = graph.owner(triple.subject)
                {
                    openings.push((at, entity.root()));
                }
            } else if spelling::is_suspect(graph, &triple) && encoded.misspelling.is_none() {
                encoded.misspelling = spelling::check(graph, triple, &mut encoded.doubtful_values);
            }
        }
        self.searched = graph.triples().len();
    }

    /// Encodes and empties the graph. With `continue_last`, the last entity stays in it, as more of its triples may
    /// follow.
    fn encode(&mut self, continue_last: bool) -> Result<()> {
        let Self { graph, page, loose, buffer, encoded, openings, .. } = self;
        let triples = graph.triples();
        encoded.kinds |= graph.seen();
        encoded.dropped.append(graph.dropped());
        if let Some(last) = triples.last() {
            let is_claim = last.subject.tag() == Tag::Entity && last.predicate.tag() == Tag::Property;
            encoded.ends_in_statements = Some(is_claim || last.subject.tag() == Tag::Statement);
        }
        encoded.last_entity = openings.last().map(|opening| opening.1).or(encoded.last_entity);
        for &triple in &triples[..openings.first().map_or(triples.len(), |opening| opening.0)] {
            loose.add(graph, graph.owner(triple.subject), triple, 0);
        }
        loose.end_block();
        buffer.clear();
        for (&[(start, entity), (end, _)], number) in openings.array_windows().zip(1..) {
            let block = &triples[start..end];
            page.add(graph, entity, number, block, |owner, triple| loose.add_foreign(graph, owner, triple, block));
            loose.end_block();
            put_entity(buffer, entity);
        }
        encoded.put(FrameKind::PagedOwners, buffer)?;
        buffer.clear();
        page.finish(graph, buffer);
        encoded.put(FrameKind::Page, buffer)?;

        let (last, mut blocks) = (openings.last().copied(), openings.len() as u32);
        openings.clear();
        if let Some((start, entity)) = last {
            let block = &triples[start..];
            if continue_last {
                block.iter().for_each(|&triple| self.spare.copy_from(graph, triple));
                openings.push((0, entity));
                blocks -= 1;
            } else {
                for &triple in block {
                    match graph.owner(triple.subject) {
                        Some(owner) if owner.root() == entity => loose.add(graph, Some(owner), triple, blocks),
                        owner => loose.add_foreign(graph, owner, triple, block),
                    }
                }
                loose.end_block();
                buffer.clear();
                put_entity(buffer, entity);
                encoded.put(FrameKind::LooseOpening, buffer)?;
            }
        }
        loose.drain_into(encoded, graph, buffer)?;
        if blocks > 0 {
            encoded.put(FrameKind::Openings, &blocks.to_be_bytes())?;
        }

        graph.clear_and_continue_in(&mut self.spare);
        self.searched = graph.triples().len();
        Ok(())
    }
}
