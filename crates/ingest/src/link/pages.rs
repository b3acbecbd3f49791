//! Appends pages to the store, and keeps track of where each block's stored terms go in `uses`.

use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::{BlobWriter, SortWriter, Sorter};
use wikimill_model::{DateTime, StoredKind, Term};

use super::Linker;
use super::common::CommonTexts;
use crate::Result;
use crate::first_pass::loose::subject_marks;
use wikimill_segment::format::key::TermKey;
use wikimill_segment::write::page::NotedPage;
use wikimill_segment::{Manifest, Table};

/// Gives each job a range of sort keys for the stored terms that it uses.
///
/// A job's positions in the `uses` table are unknown until the jobs before it finish. Jobs get their key ranges in
/// order and finish in order, so sorting by these keys gives the order of the table.
#[derive(Default)]
pub struct UseKeyRanges(u64);

/// Each job gets 2^28 keys, which is more terms than fit in its bytes.
const USE_KEY_SHIFT: u32 = 28;

/// Marks a use as the subject of a node rather than a position in `uses`.
pub const AS_SUBJECT: u64 = 1 << 63;

impl UseKeyRanges {
    pub fn next(&mut self) -> UseKeys {
        self.0 += 1;
        UseKeys(self.0 << USE_KEY_SHIFT)
    }
}

pub struct UseKeys(u64);

impl UseKeys {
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
    noted: Vec<u8>,
    bytes: Vec<u8>,
}

/// Turns pages of the first pass into pages of the store, on one thread.
pub struct PagePreparer<'a> {
    linker: &'a Linker<'a>,
    common: &'a CommonTexts,
    uses: SortWriter<'a>,
    pub subjects: SortWriter<'a>,
    pub may_supersede: bool,
}

/// What every [`PagePreparer`] works with.
#[derive(Clone, Copy)]
pub struct PageContext<'a> {
    pub linker: &'a Linker<'a>,
    pub common: &'a CommonTexts,
    pub uses: &'a Sorter,
    pub subjects: &'a Sorter,
    /// Some entity may have several copies, so it matters which nodes stay in use.
    pub may_supersede: bool,
}

impl<'a> PageContext<'a> {
    pub fn preparer(self) -> PagePreparer<'a> {
        PagePreparer {
            linker: self.linker,
            common: self.common,
            uses: self.uses.writer(),
            subjects: self.subjects.writer(),
            may_supersede: self.may_supersede,
        }
    }
}

impl PagePreparer<'_> {
    pub fn prepare(&mut self, noted: Vec<u8>, mut use_keys: UseKeys) -> Result<ReadyPage> {
        let page = self.linker.sound(NotedPage::parse(&noted))?;
        let mut keys = Cursor(page.stored);
        while !keys.is_empty() {
            let key = self.linker.sound(TermKey::take(&mut keys))?;
            use_keys.push_use(&mut self.uses, 0, |out| out.extend_from_slice(key.bytes))?;
            // This keeps the node even if a superseded statement used it too.
            if self.may_supersede && key.kind != StoredKind::Iri {
                self.subjects.push_with(|out| out.extend(key.bytes.iter().chain(&[subject_marks::USED])))?;
            }
        }
        let bytes = self.linker.sound(self.common.complete(page.bytes))?;
        Ok(ReadyPage { noted, bytes })
    }
}

/// How many key ranges have been issued, and how many positions in `uses` are taken. Nodes continue where pages stop.
#[derive(Default)]
pub struct Positions {
    pub key_ranges: UseKeyRanges,
    pub taken: Taken,
}

#[derive(Default)]
pub struct Taken {
    uses: u64,
    blob: Vec<u8>,
}

impl Taken {
    /// Reserves `uses` positions for a page or node block, and returns it with the first position in front.
    pub fn place(&mut self, block: &[u8], uses: u64) -> &[u8] {
        self.blob.clear();
        put_varint(&mut self.blob, self.uses);
        self.blob.extend_from_slice(block);
        self.uses += uses;
        &self.blob
    }
}

pub struct PageSink<'a> {
    pub key_ranges: UseKeyRanges,
    pub writer: PageWriter<'a>,
}

pub struct PageWriter<'a> {
    linker: &'a Linker<'a>,
    pages: BlobWriter,
    directory: SortWriter<'a>,
    taken: Taken,
    records: u64,
    triples: u64,
    has_stray_statements: bool,
    newest_edit: Option<DateTime>,
}

impl<'a> PageSink<'a> {
    /// Each record is written to `directory` as its entity, its number and its postings.
    pub fn new(linker: &'a Linker<'a>, directory: &'a Sorter) -> Result<Self> {
        let (pages, directory, taken) = (linker.blobs(Table::Pages)?, directory.writer(), Taken::default());
        let writer = PageWriter {
            linker,
            pages,
            directory,
            taken,
            records: 0,
            triples: 0,
            has_stray_statements: false,
            newest_edit: None,
        };
        Ok(Self { key_ranges: UseKeyRanges::default(), writer })
    }

    pub fn finish(self, manifest: &mut Manifest) -> Result<Positions> {
        let PageWriter { linker, pages, taken, triples, has_stray_statements, newest_edit, .. } = self.writer;
        manifest.counts.triples += triples;
        manifest.has_stray_statements = has_stray_statements;
        let spelled = |time| Term::DateTime(time).lexical().map(String::from);
        manifest.newest_edit = Some(newest_edit.and_then(spelled).unwrap_or_default());
        linker.finish_table(Table::Pages, pages.finish())?;
        Ok(Positions { key_ranges: self.key_ranges, taken })
    }
}

impl PageWriter<'_> {
    pub fn push(&mut self, ready: &ReadyPage) -> Result<()> {
        let page = self.linker.sound(NotedPage::parse(&ready.noted))?;
        self.pages.push(self.records, self.taken.place(&ready.bytes, page.uses))?;
        for entry in page.entries() {
            let (id, _, postings) = self.linker.sound(entry)?;
            self.directory.push_with(|out| {
                out.extend([id.to_bits(), self.records].map(u64::to_be_bytes).as_flattened());
                out.extend_from_slice(postings);
            })?;
            self.records += 1;
        }
        self.triples += page.triples;
        self.newest_edit = self.newest_edit.max(page.newest_edit);
        self.has_stray_statements |= page.has_stray_statements;
        Ok(())
    }
}
