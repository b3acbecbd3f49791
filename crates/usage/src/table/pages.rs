//! A table of records by page id, with an index from title or item to page id.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wikimill_disk::bytes::Cursor;
use wikimill_disk::{IoContext, Malformed, Result, SortWriter, Sorter};

use super::blocks::{BlockBuffer, Blocks};
use super::{Lookup, LookupBuilder, TableFile, WorkDirectory};

/// A page table, as the catalog describes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PageTableFiles {
    pub records: TableFile,
    pub lookup: TableFile,
    pub rows: u64,
}

pub struct PageTable {
    pub records: Blocks,
    pub lookup: Lookup,
}

impl PageTable {
    pub fn open(directory: &Path, files: &PageTableFiles) -> Result<Self> {
        Ok(Self { records: Blocks(files.records.open(directory)?), lookup: Lookup::open(directory, &files.lookup)? })
    }

    /// The page's record, in a table that has at most one.
    #[inline]
    pub fn get<'a, T>(&'a self, page: u32, decode: impl Fn(&'a [u8]) -> Result<T, Malformed>) -> Result<Option<T>> {
        let mut found = None;
        self.records.find(page.into(), |record| decode(record).map(|record| found = Some(record)))?;
        Ok(found)
    }
}

/// Takes records in any order, from any number of threads.
pub struct PageTableBuilder<'a> {
    work_directory: &'a WorkDirectory,
    sorter: Sorter,
}

pub struct PageWriter<'a>(SortWriter<'a>);

impl PageWriter<'_> {
    pub fn push(&mut self, page: u32, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.0.push_with(|out| {
            out.extend_from_slice(&page.to_be_bytes());
            write(out);
        })
    }
}

impl<'a> PageTableBuilder<'a> {
    pub fn new(work_directory: &'a WorkDirectory) -> Self {
        let resources = &work_directory.resources;
        Self { work_directory, sorter: Sorter::new(work_directory.scratch(), resources.memory / 4, resources.threads) }
    }

    pub fn writer(&self) -> PageWriter<'_> {
        PageWriter(self.sorter.writer())
    }

    /// `keys_of` gives the keys under which a record's page is to be found.
    pub fn finish(
        self,
        kind: &str,
        keys_of: impl Fn(&[u8]) -> Result<[Option<u64>; 2], Malformed>,
    ) -> Result<PageTableFiles> {
        let (work_directory, mut sorted) = (self.work_directory, self.sorter.finish()?);
        let (mut lookup, mut rows) = (LookupBuilder::new(work_directory), 0);
        let records = work_directory.write(kind, |writer| {
            let mut blocks = BlockBuffer::default();
            while let Some(record) = sorted.peek() {
                let mut record = Cursor(record);
                let page = u32::from_be_bytes(*record.array().at(work_directory.scratch())?);
                blocks.push(page.into(), record.0);
                for key in keys_of(record.0).at(work_directory.scratch())?.into_iter().flatten() {
                    lookup.push(key, page)?;
                }
                rows += 1;
                if rows % 4096 == 0 {
                    std::mem::take(&mut blocks).write_to(writer)?;
                }
                sorted.advance()?;
            }
            blocks.write_to(writer)
        })?;
        Ok(PageTableFiles { records, lookup: lookup.finish(&format!("{kind}-lookup"))?, rows })
    }
}
