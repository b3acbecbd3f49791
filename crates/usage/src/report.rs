//! Questions about a whole directory: what it holds, what is used most, and whether it is sound.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::Serialize;
use wikimill_disk::IoContext;
use wikimill_model::EntityId;

use crate::catalog::TABLES;
use crate::table::{PageTableFiles, entity_key, entity_of_key};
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

/// How much an entity is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Popularity {
    pub entity: EntityId,
    pub pages: u64,
    pub wikis: u32,
}

/// Each entity's key, in ascending order, with its number of pages.
type PageCounts<'a> = Box<dyn Iterator<Item = Result<(u64, u64)>> + 'a>;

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

    /// The page counts in two streams: one from the table, and one from the journal.
    fn page_counts(&self) -> Result<[PageCounts<'_>; 2]> {
        let mut journaled = BTreeMap::new();
        for page in self.changed.into_iter().flat_map(|changed| &changed.pages) {
            for usages in self.usages(page)?.chunk_by(|a, b| a.entity == b.entity) {
                *journaled.entry(entity_key(usages[0].entity)).or_default() += 1;
            }
        }
        let built = self.tables.usage()?.into_iter().flat_map(|table| table.pages_by_entity()).map(|entry| {
            let (key, pages) = entry?;
            Ok((key, self.changed.map_or(pages.len(), |changed| pages.difference_len(&changed.pages))))
        });
        Ok([Box::new(built), Box::new(journaled.into_iter().map(Ok))])
    }
}

impl Snapshot {
    /// The `limit` entities that the most pages of these wikis use. Ties go to the lower id. It reads the whole usage
    /// tables.
    pub fn top(&self, wikis: &[Wiki], limit: usize) -> Result<Vec<Popularity>> {
        let mut streams = Vec::new();
        for wiki in wikis {
            streams.extend(wiki.page_counts()?);
        }
        let mut heads = BinaryHeap::new();
        let mut advance = |heads: &mut BinaryHeap<_>, stream: usize| -> Result<()> {
            heads.extend(streams[stream].next().transpose()?.map(|(key, pages)| Reverse((key, stream, pages))));
            Ok(())
        };
        (0..2 * wikis.len()).try_for_each(|stream| advance(&mut heads, stream))?;
        let mut best = BinaryHeap::new();
        while let Some(&Reverse((key, ..))) = heads.peek() {
            let (mut total, mut wiki_count, mut last_wiki) = (0, 0, None);
            while let Some(&Reverse((same, stream, pages))) = heads.peek()
                && same == key
            {
                heads.pop();
                total += pages;
                wiki_count += u32::from(pages > 0 && last_wiki.replace(stream / 2) != Some(stream / 2));
                advance(&mut heads, stream)?;
            }
            let entry = (Reverse(total), entity_of_key(key).at(&self.generation.directory)?, wiki_count);
            if total > 0 && (best.len() < limit || best.peek().is_some_and(|worst| entry < *worst)) {
                best.push(entry);
                if best.len() > limit {
                    best.pop();
                }
            }
        }
        let popularity = |(Reverse(pages), entity, wikis)| Popularity { entity, pages, wikis };
        Ok(best.into_sorted_vec().into_iter().map(popularity).collect())
    }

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
