//! Appends pages to the store, and keeps track of where each block's stored terms go in `uses`.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{BlobWriter, KeptTable, Records, SortWriter, lock};
use wikimill_model::{DateTime, StoredKind, Term};
use wikimill_segment::format::key::TermKey;
use wikimill_segment::write::page::NotedPage;
use wikimill_segment::{Manifest, Table};

use super::Linker;
use super::common::CommonTexts;
use crate::Result;
use crate::first_pass::loose::subject_marks;

/// Gives each job a range of sort keys for the stored terms that it uses.
///
/// A job's positions in the `uses` table are unknown until the jobs before it finish. Jobs get their key ranges in
/// order and finish in order, so sorting by these keys gives the order of the table.
pub struct UseKeyRanges(u64);

/// Each job gets 2^28 keys, which is more terms than fit in its bytes.
const USE_KEY_SHIFT: u32 = 28;

/// Marks a use as the subject of a node rather than a position in `uses`.
pub const AS_SUBJECT: u64 = 1 << 63;

impl UseKeyRanges {
    /// Those that follow the ranges of so many frames of the log.
    pub fn after(frames: u32) -> Self {
        Self(frames.into())
    }

    pub fn next(&mut self) -> UseKeys {
        self.0 += 1;
        UseKeys(self.0 << USE_KEY_SHIFT)
    }
}

pub struct UseKeys(u64);

impl UseKeys {
    pub fn of_frame(number: u32) -> Self {
        Self(u64::from(number) << USE_KEY_SHIFT)
    }

    /// Records the next use of the term whose key `write_key` appends.
    #[inline]
    pub fn push_use(
        &mut self,
        uses: &mut SortWriter<'_>,
        mark: u64,
        write_key: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        self.0 += 1;
        Ok(uses.push_with(|out| {
            write_key(out);
            out.extend((self.0 | mark).to_be_bytes());
        })?)
    }
}

/// A page that is ready to be written, once those before it are.
pub struct ReadyPage {
    bytes: Vec<u8>,
    /// Each record's entity and postings.
    entries: Records,
    totals: PageTotals,
}

/// Of one page, or of all so far.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PageTotals {
    records: u64,
    triples: u64,
    /// Positions in the `uses` table.
    uses: u64,
    has_stray_statements: bool,
    /// [`DateTime::to_bits`]
    newest_edit: Option<u64>,
}

impl PageTotals {
    fn add(&mut self, page: Self) {
        self.records += page.records;
        self.triples += page.triples;
        self.uses += page.uses;
        self.has_stray_statements |= page.has_stray_statements;
        let edits = [self.newest_edit, page.newest_edit].into_iter().flatten();
        self.newest_edit = edits.max_by_key(|&bits| DateTime::from_bits(bits));
    }
}

/// The entries of written pages, each with the number of its first record. The workers sort them, since the one thread
/// that writes pages would hold up all others meanwhile.
#[derive(Default)]
pub struct Unlisted(Mutex<Vec<(u64, Records)>>);

impl Unlisted {
    /// Each record goes into the directory's sorter as its entity, its number and its postings.
    fn list(&self, directory: &mut SortWriter<'_>) -> Result<()> {
        let pages = std::mem::take(&mut *lock(&self.0));
        for (entry, record) in pages.iter().flat_map(|(first, entries)| entries.iter().zip(*first..)) {
            let (id, postings) = entry.split_at(8);
            directory
                .push_with(|out| [id, &record.to_be_bytes(), postings].into_iter().for_each(|part| out.extend(part)))?;
        }
        Ok(())
    }
}

/// What every [`PagePreparer`] works with.
#[derive(Clone, Copy)]
pub struct PageContext<'a> {
    pub linker: &'a Linker<'a>,
    pub common: &'a CommonTexts,
    pub unlisted: &'a Unlisted,
    /// Some entity may have several copies, so it matters which nodes stay in use.
    pub may_supersede: bool,
}

impl<'a> PageContext<'a> {
    pub fn preparer(self) -> PagePreparer<'a> {
        let sorters = &self.linker.sorters;
        let [uses, directory, subjects] = [&sorters.uses, &sorters.directory, &sorters.subjects].map(|it| it.writer());
        PagePreparer { context: self, uses, directory, subjects, may_supersede: self.may_supersede }
    }
}

/// Turns pages of the first pass into pages of the store, on one thread.
pub struct PagePreparer<'a> {
    context: PageContext<'a>,
    uses: SortWriter<'a>,
    directory: SortWriter<'a>,
    pub subjects: SortWriter<'a>,
    pub may_supersede: bool,
}

impl PagePreparer<'_> {
    pub fn prepare(&mut self, noted: &[u8], mut use_keys: UseKeys) -> Result<ReadyPage> {
        let PageContext { linker, common, unlisted, .. } = self.context;
        unlisted.list(&mut self.directory)?;
        let page = linker.sound(NotedPage::parse(noted))?;
        let (mut keys, mut entries) = (Cursor(page.stored), Records::default());
        while !keys.is_empty() {
            let key = linker.sound(TermKey::take(&mut keys))?;
            use_keys.push_use(&mut self.uses, 0, |out| out.extend_from_slice(key.bytes))?;
            // This keeps the node even if a superseded statement used it too.
            if self.may_supersede && key.kind != StoredKind::Iri {
                self.subjects.push_with(|out| out.extend(key.bytes.iter().chain(&[subject_marks::USED])))?;
            }
        }
        for entry in page.entries() {
            let (id, _, postings) = linker.sound(entry)?;
            entries
                .push_with(|out| [&id.to_bits().to_be_bytes(), postings].into_iter().for_each(|part| out.extend(part)));
        }
        let NotedPage { triples, uses, has_stray_statements, newest_edit, .. } = page;
        let (records, newest_edit) = (entries.len() as u64, newest_edit.map(DateTime::to_bits));
        let totals = PageTotals { records, triples, uses, has_stray_statements, newest_edit };
        Ok(ReadyPage { bytes: linker.sound(common.complete(page.bytes))?, entries, totals })
    }
}

/// Pushes a page or a block of nodes, with the position in `uses` of its first stored term in front.
pub fn push_block(table: &mut BlobWriter, key: u64, first_use: u64, block: &[u8]) -> Result<()> {
    let mut position = Vec::with_capacity(10);
    put_varint(&mut position, first_use);
    Ok(table.push_joined(key, [&position, block])?)
}

pub struct PageWriter<'a> {
    linker: &'a Linker<'a>,
    unlisted: &'a Unlisted,
    pages: BlobWriter,
    totals: PageTotals,
}

impl<'a> PageWriter<'a> {
    /// Starts the table, or goes on from a [snapshot](Self::snapshot).
    pub fn open(
        linker: &'a Linker<'a>,
        unlisted: &'a Unlisted,
        saved: Option<&(KeptTable, PageTotals)>,
    ) -> Result<Self> {
        let (pages, totals) = match saved {
            Some((snapshot, totals)) => {
                (BlobWriter::resume(&linker.draft_path(Table::Pages), &snapshot.table(linker.job.scratch)?)?, *totals)
            }
            None => (linker.blobs(Table::Pages)?, PageTotals::default()),
        };
        Ok(Self { linker, unlisted, pages, totals })
    }

    pub fn push(&mut self, page: ReadyPage) -> Result<()> {
        push_block(&mut self.pages, self.totals.records, self.totals.uses, &page.bytes)?;
        lock(&self.unlisted.0).push((self.totals.records, page.entries));
        self.totals.add(page.totals);
        Ok(())
    }

    fn list_the_rest(&self) -> Result<()> {
        self.unlisted.list(&mut self.linker.sorters.directory.writer())
    }

    pub fn snapshot(&mut self) -> Result<(KeptTable, PageTotals)> {
        self.list_the_rest()?;
        Ok((self.pages.snapshot(self.linker.job.scratch)?.keep(), self.totals))
    }

    /// Returns how many positions in `uses` the pages take. Nodes continue from there.
    pub fn finish(self, manifest: &mut Manifest) -> Result<u64> {
        self.list_the_rest()?;
        let PageTotals { triples, uses, has_stray_statements, newest_edit, .. } = self.totals;
        manifest.counts.triples += triples;
        manifest.has_stray_statements = has_stray_statements;
        let spelled = |bits| Term::DateTime(DateTime::from_bits(bits)).lexical().map(String::from);
        manifest.newest_edit = Some(newest_edit.and_then(spelled).unwrap_or_default());
        self.linker.finish_table(Table::Pages, self.pages.finish()).map(|()| uses)
    }
}
