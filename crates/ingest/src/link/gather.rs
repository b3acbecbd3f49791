//! Reads the log once. A page goes straight into the store if none of its entities occurs anywhere else. Everything
//! else is sorted.

use roaring::RoaringTreemap;
use wikimill_disk::bytes::Cursor;
use wikimill_disk::{IoContext, Malformed, SortWriter, Sorter, run_ordered};
use wikimill_model::{EntityId, Graph, StoredKind, Term, Triple};

use super::Linker;
use super::pages::{PageContext, PagePreparer, PageSink, ReadyPage, UseKeys};
use crate::first_pass::loose::{Origin, ends_with_block, put_entity_triple, put_placed, put_renumbered, subject_marks};
use crate::first_pass::{FrameKind, FrameReader};
use crate::{Error, Result};
use wikimill_segment::format::frame::Frame;
use wikimill_segment::format::key::{TermKey, keyed_term};
use wikimill_segment::format::stream::Fault;
use wikimill_segment::format::term::{take_entity, take_loose};
use wikimill_segment::read::page::Page;
use wikimill_segment::write::page::NotedPage;

/// Ids of one kind are dense, so a set of all Wikidata's takes 16 MB.
fn dense(id: EntityId) -> u64 {
    (id.kind() as u64) << 32 | u64::from(id.number())
}

/// What the logs say about their encoded chunks.
pub struct Survey {
    /// The entities that are in a page and also somewhere else.
    scattered: RoaringTreemap,
    /// Some entity opens more than one block.
    pub has_repeats: bool,
    /// The number of a log, and where an encoded chunk starts in it.
    pub bookmarks: Vec<(usize, u64)>,
}

pub fn survey(linker: &Linker<'_>) -> Result<Survey> {
    let [mut paged, mut loose, mut opened_loose, mut scattered] = [(); 4].map(|()| RoaringTreemap::new());
    let (mut bookmarks, mut has_repeats) = (Vec::new(), false);
    for (log, span) in linker.job.logs.iter().enumerate() {
        let mut frames = FrameReader::owners(span)?;
        while let Some((kind, payload)) = frames.next()? {
            let mut rest = Cursor(&payload);
            if kind == FrameKind::Bookmark {
                bookmarks.push((log, rest.be_u64().at(&frames.path)?));
            }
            while !rest.is_empty() {
                let id = dense(take_entity(&mut rest).at(&frames.path)?);
                if kind == FrameKind::LooseOwners {
                    loose.insert(id);
                } else if kind == FrameKind::LooseOpening {
                    has_repeats |= !opened_loose.insert(id);
                } else if !paged.insert(id) {
                    scattered.insert(id);
                }
            }
        }
    }
    has_repeats |= !scattered.is_empty() || !paged.is_disjoint(&opened_loose);
    Ok(Survey { scattered: scattered | (paged & loose), has_repeats, bookmarks })
}

struct Worker<'a> {
    linker: &'a Linker<'a>,
    scattered: &'a RoaringTreemap,
    preparer: PagePreparer<'a>,
    loose: SortWriter<'a>,
    graph: Graph,
}

/// Returns the sorter of entities' loose triples.
pub fn gather(
    page_context: PageContext<'_>,
    Survey { scattered, .. }: Survey,
    pages: &mut PageSink<'_>,
) -> Result<Sorter> {
    let (linker, loose) = (page_context.linker, page_context.linker.sorter());
    let (mut blocks, mut number) = (0, 0);
    for span in linker.job.logs {
        let mut frames = FrameReader::body(span)?;
        run_ordered(
            linker.threads,
            || {
                linker.step("gathering pages")?;
                number += 1;
                Ok(next_frame(&mut frames, &mut blocks)?
                    .map(|frame| (frame, (blocks, number), pages.key_ranges.next())))
            },
            || Worker {
                linker,
                scattered: &scattered,
                preparer: page_context.preparer(),
                loose: loose.writer(),
                graph: linker.graph(),
            },
            |worker, ((kind, payload), blocks, use_keys)| worker.gather_frame(kind, payload, blocks, use_keys),
            |kept| kept.map_or(Ok(()), |page| pages.writer.push(&page)),
        )?;
    }
    Ok(loose)
}

/// The next frame with triples. `blocks` counts those that opened before it.
fn next_frame(frames: &mut FrameReader, blocks: &mut u32) -> Result<Option<(FrameKind, Vec<u8>)>> {
    loop {
        let frame = frames.next()?;
        let Some((FrameKind::Openings, payload)) = &frame else { return Ok(frame) };
        let count = u32::from_be_bytes(*Cursor(payload).array().at(&frames.path)?);
        let sum = blocks.checked_add(count).filter(|&sum| sum < Origin::OUTSIDE);
        *blocks = sum.ok_or(Error::Limit("4,294,967,294 copies of entities in all its inputs"))?;
    }
}

impl Worker<'_> {
    /// Returns the frame if it is a page that can be stored as it is. `blocks` is the number of blocks before it,
    /// and `frame` its own number.
    fn gather_frame(
        &mut self,
        kind: FrameKind,
        payload: Vec<u8>,
        (blocks, frame): (u32, u32),
        use_keys: UseKeys,
    ) -> Result<Option<ReadyPage>> {
        let linker = self.linker;
        match kind {
            FrameKind::Page => {
                let page = linker.sound(NotedPage::parse(&payload))?;
                let is_scattered = |entry: Result<(EntityId, _, _), _>| {
                    entry.is_ok_and(|(id, ..)| self.scattered.contains(dense(id.root())))
                };
                if !self.scattered.is_empty() && page.entries().any(is_scattered) {
                    self.dissolve(&page, blocks, frame).map_err(|fault| fault.at(linker.job.scratch))?;
                    return Ok(None);
                }
                return self.preparer.prepare(payload, use_keys).map(Some);
            }
            FrameKind::LooseEntities => {
                let records = linker.sound(Frame::take(&mut Cursor(&payload)).and_then(Frame::unpack))?;
                each_record(linker, &records, |record| {
                    Ok(self.loose.push_with(|out| put_placed(out, record, blocks, frame))?)
                })?;
            }
            _ => each_record(linker, &payload, |record| {
                if ends_with_block(record) {
                    return Ok(self.preparer.subjects.push_with(|out| put_renumbered(out, record, blocks))?);
                }
                if self.preparer.may_supersede && record.first() == Some(&(StoredKind::Reference as u8)) {
                    self.mark_values_of_reference(record)?;
                }
                Ok(self.preparer.subjects.push(record)?)
            })?,
        }
        Ok(None)
    }

    /// Turns a page back into loose triples.
    fn dissolve(&mut self, noted: &NotedPage<'_>, blocks: u32, frame: u32) -> Result<(), Fault> {
        let (graph, page) = (&mut self.graph, Page::parse_unlinked(noted.bytes)?);
        graph.clear();
        let (mut keys, mut stored, mut buffer) = (Cursor(noted.stored), Vec::new(), Vec::new());
        while !keys.is_empty() {
            let key = TermKey::take(&mut keys)?;
            stored.push(graph.intern(keyed_term(key.kind, key.plain(&mut buffer)?)?));
        }
        let mut place = u64::from(frame) << 32;
        for (slot, entry) in noted.entries().enumerate() {
            let origin = Origin { input: noted.input, block: blocks.saturating_add(entry?.1) };
            let record = page.record(slot)?;
            record.triples(|terms| {
                let [subject, predicate, object] = terms.map(|term| match term {
                    Term::Stored(id) => stored.get(id.ordinal as usize).copied().ok_or(Malformed),
                    _ => Ok(graph.intern(term)),
                });
                let triple = Triple { subject: subject?, predicate: predicate?, object: object? };
                place += 1;
                let write = |out: &mut Vec<u8>| put_entity_triple(out, graph, record.owner, triple, (origin, place));
                Ok(self.loose.push_with(write)?)
            })?;
        }
        Ok(())
    }

    fn mark_values_of_reference(&mut self, record: &[u8]) -> Result<()> {
        let mut rest = Cursor(record);
        self.linker.sound(TermKey::take(&mut rest).and_then(|_| rest.array::<3>()))?;
        while !rest.is_empty() {
            if let Term::Value(hash) = self.linker.sound(take_loose(&mut rest))? {
                self.preparer
                    .subjects
                    .push(&[&[StoredKind::Value as u8][..], &hash, &[subject_marks::USED]].concat())?;
            }
        }
        Ok(())
    }
}

fn each_record(linker: &Linker<'_>, records: &[u8], mut visit: impl FnMut(&[u8]) -> Result<(), Error>) -> Result<()> {
    let mut rest = Cursor(records);
    while !rest.is_empty() {
        visit(linker.sound(rest.prefixed())?)?;
    }
    Ok(())
}
