//! Reads the log once. A page goes straight into the store if none of its entities occurs anywhere else. Everything
//! else is sorted.

use wikimill_disk::bytes::Cursor;
use wikimill_disk::{Malformed, Records, SortWriter, run_ordered};
use wikimill_model::{StoredKind, Term};
use wikimill_segment::format::key::{TermKey, keyed_term};
use wikimill_segment::format::stream::Fault;
use wikimill_segment::format::term::take_loose;
use wikimill_segment::read::page::Page;
use wikimill_segment::write::page::NotedPage;

use super::Linker;
use super::checkpoints::{Checkpoints, Progress, ROUNDS};
use super::pages::{PageContext, PagePreparer, PageWriter, ReadyPage, UseKeyRanges, UseKeys};
use super::survey::{PlacedExtent, Survey, extents};
use crate::Result;
use crate::first_pass::fragment::{EntityTriple, FragmentWriter, put_placed};
use crate::first_pass::loose::{Origin, ends_with_block, put_renumbered, subject_marks};
use crate::first_pass::{FrameKind, frames_in};

/// Each round ends with idle threads and short runs, which less than this would not be worth.
const LEAST_ROUND_BYTES: u64 = 32 << 20;

struct Worker<'a> {
    linker: &'a Linker<'a>,
    survey: &'a Survey,
    preparer: PagePreparer<'a>,
    fragments: SortWriter<'a>,
}

/// Goes on from `progress`. Returns the key ranges that are left for later pages and for nodes.
pub fn gather(
    context: PageContext<'_>,
    survey: &Survey,
    pages: &mut PageWriter<'_>,
    progress: &mut Progress,
    checkpoints: &mut Checkpoints<'_>,
) -> Result<UseKeyRanges> {
    let (linker, mut frames) = (context.linker, 0);
    let count_frames = |next: &Result<PlacedExtent>| frames += next.as_ref().map_or(0, |next| next.extent.frames);
    let mut extents = extents(linker).inspect(count_frames).peekable();
    extents.by_ref().take(progress.gathered as usize).try_for_each(|extent| extent.map(drop))?;
    let least_round = LEAST_ROUND_BYTES * linker.job.page_triples as u64 / crate::first_pass::PAGE_TRIPLES as u64;
    while extents.peek().is_some() {
        let (mut left, first) = ((survey.bytes / ROUNDS).max(least_round), progress.gathered);
        let next_job = || {
            linker.step("gathering pages")?;
            let next = extents.next_if(|_| left > 0).transpose()?;
            left = left.saturating_sub(next.as_ref().map_or(0, |next| next.extent.bytes));
            progress.gathered += u64::from(next.is_some());
            Ok(next)
        };
        let new_worker = || {
            let fragments = linker.sorters.fragments.writer();
            (Worker { linker, survey, preparer: context.preparer(), fragments }, Vec::new())
        };
        run_ordered(
            linker.threads,
            next_job,
            new_worker,
            |(worker, buffer), extent| worker.gather_extent(&extent, buffer),
            |kept| kept.into_iter().try_for_each(|page| pages.push(page)),
        )?;
        let read = survey.files.iter().filter(|&(_, last)| (first + 1..=progress.gathered).contains(last));
        checkpoints.end_round(linker, progress, pages, read.map(|(path, _)| path.clone()).collect())?;
    }
    drop(extents);
    Ok(UseKeyRanges::after(frames))
}

impl Worker<'_> {
    /// Returns the pages that can be stored as they are.
    fn gather_extent(&mut self, placed: &PlacedExtent, buffer: &mut Vec<u8>) -> Result<Vec<ReadyPage>> {
        placed.extent.read(&placed.path, buffer)?;
        let (linker, mut blocks, mut pages) = (self.linker, placed.blocks_before, Vec::new());
        for (frame, number) in frames_in(buffer, &placed.path).zip(placed.frames_before..) {
            match frame? {
                (FrameKind::Page, payload) => pages.extend(self.gather_page(payload, blocks, number)?),
                (FrameKind::Fragments, payload) => linker.each_record(payload, |record| {
                    Ok(self.fragments.push_with(|out| put_placed(out, record, blocks, number))?)
                })?,
                (FrameKind::Subjects, payload) => {
                    linker.each_record(payload, |record| self.gather_subject(record, blocks))?
                }
                (_, openings) => blocks += u32::from_be_bytes(*linker.sound(Cursor(openings).array())?),
            }
        }
        Ok(pages)
    }

    /// `blocks` is the number of blocks before the page, and `frame` its own number.
    fn gather_page(&mut self, payload: &[u8], blocks: u32, frame: u32) -> Result<Option<ReadyPage>> {
        let (page, survey) = (self.linker.sound(NotedPage::parse(payload))?, self.survey);
        if survey.has_scattered() && page.entries().any(|entry| entry.is_ok_and(|(id, ..)| survey.is_scattered(id))) {
            self.dissolve(&page, blocks, frame).map_err(|fault| fault.at(self.linker.job.scratch))?;
            return Ok(None);
        }
        self.preparer.prepare(payload, UseKeys::of_frame(frame)).map(Some)
    }

    fn gather_subject(&mut self, record: &[u8], blocks: u32) -> Result<()> {
        if ends_with_block(record) {
            return Ok(self.preparer.subjects.push_with(|out| put_renumbered(out, record, blocks))?);
        }
        if self.preparer.may_supersede && record.first() == Some(&(StoredKind::Reference as u8)) {
            self.mark_values_of_reference(record)?;
        }
        Ok(self.preparer.subjects.push(record)?)
    }

    /// Turns a page back into fragments.
    fn dissolve(&mut self, noted: &NotedPage<'_>, blocks: u32, frame: u32) -> Result<(), Fault> {
        let (mut keys, mut kinds, mut texts) = (Cursor(noted.stored), Vec::new(), Records::default());
        let (page, mut buffer) = (Page::parse_unlinked(noted.bytes)?, Vec::new());
        while !keys.is_empty() {
            let key = TermKey::take(&mut keys)?;
            kinds.push(key.kind);
            texts.push(key.plain(&mut buffer)?);
        }
        let stored = kinds.into_iter().zip(texts.iter()).map(|(kind, text)| keyed_term(kind, text));
        let (stored, mut writer) = (stored.collect::<Result<Vec<_>, _>>()?, FragmentWriter::default());
        let mut sort = |fragment: Option<&[u8]>| {
            fragment.map_or(Ok(()), |record| self.fragments.push_with(|out| put_placed(out, record, blocks, frame)))
        };
        for (slot, entry) in noted.entries().enumerate() {
            let (record, origin) = (page.record(slot)?, Origin { input: noted.input, block: entry?.1 });
            record.triples(|mut terms| {
                for term in &mut terms[1..] {
                    if let Term::Stored(id) = term {
                        *term = *stored.get(id.ordinal as usize).ok_or(Malformed)?;
                    }
                }
                let triple = EntityTriple { terms, origin, is_note: false };
                Ok(sort(writer.push(record.owner.root(), [terms[0], terms[2]], &triple))?)
            })?;
        }
        Ok(sort(writer.end())?)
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
