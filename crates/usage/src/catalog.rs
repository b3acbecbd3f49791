//! The small files that say what a wikis directory holds: the head and each generation's catalog.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wikimill_disk::publish::Format;

use crate::Result;
use crate::dump_date::DumpDate;
use crate::table::{PageTableFiles, TableFile, UsageFiles};

const HEAD: Format = Format { name: "wikimill-wikis", version: 2 };
const CATALOG: Format = Format { name: "wikimill-wikis-catalog", version: 2 };

/// Version 2 only adds optional fields, so version 1 is read in the same way.
fn read_manifest<T: DeserializeOwned>(format: Format, path: &Path) -> Result<T> {
    Ok(format.read_manifest_since(1, path)?)
}

pub const HEAD_FILE: &str = "head";
pub const TABLES: &str = "tables";
pub const WRITE_LOCK: &str = "write.lock";
/// A build that changes what pages use holds this lock exclusively. Live updates that read a page's stored usages hold
/// it shared.
pub const REPLACE_LOCK: &str = "replace.lock";
pub const BUILD_LOCK: &str = "build.lock";

pub fn catalog_path(directory: &Path, generation: u64) -> PathBuf {
    directory.join(format!("catalog-{generation}"))
}

pub fn journal_path(directory: &Path, generation: u64) -> PathBuf {
    directory.join(format!("journal-{generation}"))
}

/// Names the current generation and the committed length of its journal. Every commit replaces this file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub generation: u64,
    /// A random number that ties the catalog and the journal to this head.
    pub epoch: u64,
    pub journal_bytes: u64,
}

impl Head {
    pub fn read(directory: &Path) -> Result<Self> {
        read_manifest(HEAD, &directory.join(HEAD_FILE))
    }

    pub fn commit(&self, directory: &Path) -> Result<()> {
        Ok(HEAD.write_manifest(&directory.join(HEAD_FILE), self)?)
    }
}

/// The table files of one generation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub epoch: u64,
    pub wikis: BTreeMap<String, WikiFiles>,
    #[serde(rename = "layers")]
    pub levels: Vec<IndexLevel>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WikiFiles {
    pub usage: Option<UsageFiles>,
    pub pages: Option<PageTableFiles>,
    pub redirects: Option<PageTableFiles>,
    pub properties: Option<PageTableFiles>,
    /// What live updates said about pages, besides their usages.
    pub facts: Option<PageTableFiles>,
    pub namespaces: Option<TableFile>,
    /// When each imported table was dumped, by the table's name.
    #[serde(default)]
    pub dates: BTreeMap<String, DumpDate>,
}

/// One level of the subscription index: a group of wikis, with a map from each entity to the wikis that use it or have
/// a page connected to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexLevel {
    /// The wikis, by their number in the index. `None` is a wiki that was rebuilt and has moved to another level.
    pub members: Vec<Option<String>>,
    /// `None` for a level of one wiki, whose own tables serve as the index.
    pub index: Option<TableFile>,
}

impl WikiFiles {
    fn files(&self) -> impl Iterator<Item = &TableFile> {
        let usage = self.usage.iter().flat_map(|usage| [&usage.by_entity, &usage.by_page, &usage.dictionary]);
        let tables = [&self.pages, &self.redirects, &self.properties, &self.facts].into_iter().flatten();
        usage.chain(tables.flat_map(|table| [&table.records, &table.lookup])).chain(&self.namespaces)
    }

    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.digest.file_bytes()).sum()
    }

    /// Replaces each table that `newer` has, and keeps the others.
    pub fn replace(&mut self, newer: Self) {
        self.usage = newer.usage.or(self.usage.take());
        self.pages = newer.pages.or(self.pages.take());
        self.redirects = newer.redirects.or(self.redirects.take());
        self.properties = newer.properties.or(self.properties.take());
        self.facts = newer.facts.or(self.facts.take());
        self.namespaces = newer.namespaces.or(self.namespaces.take());
        self.dates.extend(newer.dates);
    }
}

impl Catalog {
    pub fn read(path: &Path) -> Result<Self> {
        read_manifest(CATALOG, path)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        Ok(CATALOG.write_manifest(path, self)?)
    }

    pub fn files(&self) -> impl Iterator<Item = &TableFile> {
        self.wikis.values().flat_map(WikiFiles::files).chain(self.levels.iter().flat_map(|level| &level.index))
    }
}
