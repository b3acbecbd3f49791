//! Questions about a whole directory: what it holds, and whether it is sound.

use serde::Serialize;

use crate::catalog::TABLES;
use crate::table::PageTableFiles;
use crate::{Result, Snapshot, Wiki};

/// What one wiki holds. A table that was never imported has no count.
#[derive(Clone, Debug, Serialize)]
pub struct WikiInfo {
    pub wiki: String,
    /// Usage rows, live updates included.
    pub usage_rows: u64,
    /// Pages that use something.
    pub using_pages: u64,
    pub pages: Option<u64>,
    pub redirects: Option<u64>,
    /// The rows of `page_props` that are kept: items and local descriptions.
    pub page_props: Option<u64>,
    pub has_namespaces: bool,
    /// Pages whose latest update is not yet compacted.
    pub journaled_pages: u64,
    /// The size of its tables and of its part of the journal.
    pub bytes: u64,
}

impl Wiki<'_> {
    pub fn info(&self) -> Result<WikiInfo> {
        let files = &self.tables.files;
        let (mut usage_rows, mut using_pages) = files.usage.as_ref().map_or((0, 0), |usage| (usage.rows, usage.pages));
        for page in self.changed.into_iter().flat_map(|changed| &changed.pages) {
            let before = self.tables.usage()?.map(|table| table.usages(page)).transpose()?.unwrap_or_default().len();
            let after = self.usages(page)?.len();
            usage_rows = (usage_rows + after as u64).saturating_sub(before as u64);
            using_pages = (using_pages + u64::from(after > 0)).saturating_sub(u64::from(before > 0));
        }
        let rows = |table: &Option<PageTableFiles>| table.as_ref().map(|table| table.rows);
        Ok(WikiInfo {
            wiki: self.name.to_owned(),
            usage_rows,
            using_pages,
            pages: rows(&files.pages),
            redirects: rows(&files.redirects),
            page_props: rows(&files.properties),
            has_namespaces: files.namespaces.is_some(),
            journaled_pages: self.changed.map_or(0, |changed| changed.pages.len()),
            bytes: files.bytes() + self.changed.map_or(0, |changed| changed.journal_bytes),
        })
    }
}

impl Snapshot {
    /// The size of the tables and the journal.
    pub fn bytes(&self) -> u64 {
        self.generation.catalog.files().map(|file| file.digest.file_bytes()).sum::<u64>() + self.head.journal_bytes
    }

    /// Checks every byte of every file, and that both directions of each usage table agree.
    pub fn verify(&self) -> Result<()> {
        let (directory, catalog) = (&self.generation.directory, &self.generation.catalog);
        Self::load(directory, self.head, None)?;
        catalog.files().try_for_each(|file| file.open(&directory.join(TABLES))?.verify())?;
        for name in self.wiki_names() {
            let wiki = self.wiki(name)?;
            wiki.namespaces()?;
            wiki.info()?;
            if let Some((table, files)) = wiki.tables.usage()?.zip(wiki.tables.files.usage.as_ref()) {
                table.cross_check(files.rows)?;
            }
        }
        Ok(())
    }
}
