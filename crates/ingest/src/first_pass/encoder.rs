//! Decides, as a parser fills a graph, which triples become pages now and which wait for linking.

use std::collections::BTreeMap;

use wikimill_disk::Result;
use wikimill_disk::bytes::put_prefixed;
use wikimill_model::{Dropped, EntityId, Graph, Kind, Kinds, Tag, Term, TermId, Triple, Unclaimed, Vocab};
use wikimill_segment::format::frame::put_frame;
use wikimill_segment::format::term::put_entity;
use wikimill_segment::write::page::PageBuilder;
use wikimill_segment::{Declaration, declaration};

use super::fragment::{EntityTriple, FragmentWriter};
use super::loose::{Origin, is_entity_type, is_opening, put_subject};
use super::{FrameKind, IndexEntries, LogWriter, Misspelling, spelling};

/// A look-up decompresses a page, so small ones are quick; large ones compress better.
pub const PAGE_TRIPLES: usize = 12_000;

/// Text that ends a page early, for the rare input with huge literals.
const PAGE_TEXT_BYTES: usize = 1 << 20;

/// An entity of this many pages is not held in memory to its end. Wikidata's largest would fill six.
const MAX_ENTITY_PAGES: usize = 8;

/// How many triples at the start of a block are searched for its revision.
const HEADER_TRIPLES: usize = 16;

/// What a chunk of input turned out to have.
#[derive(Default)]
pub struct EncodedChunk {
    /// Kept or not.
    pub kinds: Kinds,
    /// The last entity that began in it.
    pub last_entity: Option<EntityId>,
    /// How many times it says that something is an item, property or lexeme.
    pub entities: u64,
    /// Whether its last triple is a claim or part of a statement; absent if it has none.
    pub ends_in_statements: Option<bool>,
    pub declared: Declaration,
    pub dropped: Dropped,
    pub unclaimed: Unclaimed,
    /// For each property, a value that is either a URL or a misspelled entity. Only linking can tell which.
    pub doubtful_values: BTreeMap<u32, Misspelling>,
    pub misspelling: Option<Misspelling>,
}

/// Turns one thread's triples into frames of the log.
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
    log: LogWriter,
}

#[derive(Default)]
struct Loose {
    writer: FragmentWriter<TermId>,
    fragments: Vec<u8>,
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
        let terms = [graph.term(triple.subject), graph.term(triple.predicate), graph.term(triple.object)];
        let owned = EntityTriple { terms, origin: Origin { input: graph.input(), block }, is_note: false };
        self.add_owned(owner.root(), [triple.subject, triple.object], &owned);
    }

    #[inline]
    fn add_owned(&mut self, root: EntityId, ids: [TermId; 2], triple: &EntityTriple<'_>) {
        if self.last_owner.replace(root) != Some(root) {
            put_entity(&mut self.owners, root);
        }
        if let Some(fragment) = self.writer.push(root, ids, triple) {
            put_prefixed(&mut self.fragments, fragment);
        }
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
            let terms = [Term::Entity(redirect), Vocab::Version.into(), graph.term(revision.object)];
            let origin = Origin { input: graph.input(), block: Origin::OUTSIDE };
            let ids = [TermId::entity(redirect), revision.object];
            self.add_owned(redirect.root(), ids, &EntityTriple { terms, origin, is_note: true });
        }
    }

    fn end_block(&mut self) {
        self.block_ends.push(self.unowned.len());
    }

    fn drain_into(
        &mut self,
        (log, encoded): (&mut LogWriter, &mut EncodedChunk),
        graph: &Graph,
        buffer: &mut Vec<u8>,
    ) -> Result<()> {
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
        if let Some(fragment) = self.writer.end() {
            put_prefixed(&mut self.fragments, fragment);
        }
        self.writer.start_frame();
        for (kind, records) in [(FrameKind::Subjects, buffer), (FrameKind::Fragments, &mut self.fragments)] {
            if !records.is_empty() {
                self.record.clear();
                put_frame(&mut self.record, records);
                records.clear();
                log.put(kind, &self.record)?;
            }
        }
        self.last_owner = None;
        log.put(FrameKind::LooseOwners, &std::mem::take(&mut self.owners))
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
    pub fn new(graph: Graph, page_triples: usize, log: LogWriter) -> Self {
        Self {
            spare: graph.empty_like(),
            graph,
            page_triples,
            openings: Vec::new(),
            searched: 0,
            page: PageBuilder::default(),
            loose: Loose::default(),
            buffer: Vec::new(),
            encoded: EncodedChunk::default(),
            log,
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
    pub fn finish(&mut self) -> Result<(EncodedChunk, IndexEntries)> {
        self.find_openings();
        self.encode(false)?;
        self.encoded.unclaimed = self.graph.take_unclaimed();
        Ok((std::mem::take(&mut self.encoded), self.log.end_chunk()?))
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
        let Self { graph, page, loose, buffer, encoded, openings, log, .. } = self;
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
        log.put(FrameKind::PagedOwners, buffer)?;
        buffer.clear();
        page.finish(graph, buffer);
        log.put(FrameKind::Page, buffer)?;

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
                log.put(FrameKind::LooseOpening, buffer)?;
            }
        }
        loose.drain_into((log, encoded), graph, buffer)?;
        log.end_graph(blocks)?;

        graph.clear_and_continue_in(&mut self.spare);
        self.searched = graph.triples().len();
        Ok(())
    }
}
