//! One consistent state of a wikis directory.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use wikimill_disk::IoContext;

use crate::catalog::{Catalog, Head, TABLES, WikiFiles, catalog_path, journal_path};
use crate::journal::{Framed, Overlay};
use crate::records::{PageRecord, RedirectRecord};
use crate::table::{Lookup, PageTable, PageTableFiles, UsageTable, title_key};
use crate::{Error, Namespaces, Result, frame};

/// Opens a table when it is first needed, so that a look-up costs the same with one wiki or a thousand.
#[inline]
pub(crate) fn lazily<F, T>(
    cell: &OnceLock<T>,
    files: Option<F>,
    open: impl FnOnce(F) -> wikimill_disk::Result<T>,
) -> wikimill_disk::Result<Option<&T>> {
    match (cell.get(), files) {
        (None, Some(files)) => open(files).map(|table| Some(cell.get_or_init(|| table))),
        (table, _) => Ok(table),
    }
}

/// The mapped tables of one wiki.
#[derive(Default)]
pub(crate) struct Tables {
    directory: PathBuf,
    pub files: WikiFiles,
    usage: OnceLock<UsageTable>,
    page_tables: [OnceLock<PageTable>; 4],
    namespaces: OnceLock<Namespaces>,
    namespaces_in_use: OnceLock<BTreeSet<i32>>,
    redirects_by_target: OnceLock<Vec<(u32, u32)>>,
}

type Opened<'a, T> = wikimill_disk::Result<Option<&'a T>>;

impl Tables {
    pub fn new(directory: PathBuf, files: WikiFiles) -> Self {
        Self { directory, files, ..Self::default() }
    }

    #[inline]
    pub fn usage(&self) -> Opened<'_, UsageTable> {
        lazily(&self.usage, self.files.usage.as_ref(), |files| UsageTable::open(&self.directory, files))
    }

    #[inline]
    fn page_table(&self, slot: usize, files: &Option<PageTableFiles>) -> Opened<'_, PageTable> {
        lazily(&self.page_tables[slot], files.as_ref(), |files| PageTable::open(&self.directory, files))
    }

    pub fn pages(&self) -> Opened<'_, PageTable> {
        self.page_table(0, &self.files.pages)
    }

    pub fn redirects(&self) -> Opened<'_, PageTable> {
        self.page_table(1, &self.files.redirects)
    }

    pub fn properties(&self) -> Opened<'_, PageTable> {
        self.page_table(2, &self.files.properties)
    }

    pub fn facts(&self) -> Opened<'_, PageTable> {
        self.page_table(3, &self.files.facts)
    }

    pub fn namespaces(&self) -> Opened<'_, Namespaces> {
        lazily(&self.namespaces, self.files.namespaces.as_ref(), |file| Namespaces::open(&self.directory, file))
    }

    /// The low half of the key of each redirect's target, with its page, sorted. The first call reads the whole table.
    pub fn redirects_by_target(&self) -> Opened<'_, Vec<(u32, u32)>> {
        lazily(&self.redirects_by_target, self.redirects()?, |table| {
            let (mut entries, mut pairs) = (table.records.entries(), Vec::new());
            while let Some((page, record)) = entries.next()? {
                let target = RedirectRecord::decode(record).at(table.records.path())?;
                pairs.push((title_key(target.namespace, target.title) as u32, page as u32));
            }
            pairs.sort_unstable();
            Ok(pairs)
        })
    }

    /// The namespaces that `page` has rows in. The first call reads the whole table.
    pub fn namespaces_in_use(&self) -> Opened<'_, BTreeSet<i32>> {
        lazily(&self.namespaces_in_use, self.pages()?, |table| {
            let (mut entries, mut numbers) = (table.records.entries(), BTreeSet::new());
            while let Some((_, record)) = entries.next()? {
                numbers.insert(PageRecord::decode(record).at(table.records.path())?.namespace);
            }
            Ok(numbers)
        })
    }
}

/// The immutable part of a snapshot.
pub(crate) struct Generation {
    pub directory: PathBuf,
    pub journal: PathBuf,
    pub catalog: Catalog,
    pub levels: Vec<OnceLock<Lookup>>,
    pub wikis: HashMap<String, Tables>,
    pub no_tables: Tables,
    /// A shared lock on the catalog keeps writers from removing the files that it names.
    _pin: File,
}

impl Generation {
    fn open(directory: &Path, head: Head) -> Result<Self> {
        let path = catalog_path(directory, head.generation);
        let pin = File::open(&path).and_then(|file| file.lock_shared().map(|()| file)).at(&path)?;
        // Read by name, after locking: this fails if the generation was removed in between.
        let catalog = Catalog::read(&path)?;
        if catalog.epoch != head.epoch {
            return Err(wikimill_disk::Error::damaged(&path, "it is not the catalog that the head names").into());
        }
        let tables = |files: &WikiFiles| Tables::new(directory.join(TABLES), files.clone());
        Ok(Self {
            directory: directory.to_owned(),
            journal: journal_path(directory, head.generation),
            levels: catalog.levels.iter().map(|_| OnceLock::new()).collect(),
            wikis: catalog.wikis.iter().map(|(name, files)| (name.clone(), tables(files))).collect(),
            catalog,
            no_tables: Tables::default(),
            _pin: pin,
        })
    }
}

/// The state after one commit. It stays valid and unchanged whatever is written later, and keeps replaced files on
/// the disk until it is dropped.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) head: Head,
    pub(crate) generation: Arc<Generation>,
    pub(crate) overlay: Overlay,
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Snapshot").field(&self.generation.directory).finish()
    }
}

impl Snapshot {
    /// Loads the state that `head` describes. If `earlier` has the same generation, only the newer journal records are
    /// read.
    pub(crate) fn load(directory: &Path, head: Head, earlier: Option<&Self>) -> Result<Self> {
        let earlier =
            earlier.filter(|old| old.head.epoch == head.epoch && old.head.journal_bytes <= head.journal_bytes);
        let mut snapshot = match earlier {
            Some(earlier) => earlier.clone(),
            None => Self {
                head: Head { journal_bytes: 0, ..head },
                generation: Arc::new(Generation::open(directory, head)?),
                overlay: Overlay::default(),
            },
        };
        let added = snapshot.journal_until(head.journal_bytes)?;
        added.for_each(|record| snapshot.overlay.insert(record)).at(&snapshot.generation.journal)?;
        Ok(Self { head, ..snapshot })
    }

    /// The journal from this snapshot's end to byte `end`.
    pub(crate) fn journal_until(&self, end: u64) -> Result<Framed> {
        let start = self.head.journal_bytes;
        Ok(Framed { epoch: self.head.epoch, start, bytes: frame::read(&self.generation.journal, start..end)? })
    }

    /// The names of all wikis, in ascending order.
    pub fn wiki_names(&self) -> Vec<&str> {
        let built = self.generation.catalog.wikis.keys().map(String::as_str);
        built.chain(self.overlay.wikis().map(|changed| &*changed.name)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Fails unless usage was imported, set or derived for some wiki. Page tables alone cannot tell what uses what.
    pub fn require_usage(&self) -> Result<()> {
        let is_built = self.generation.catalog.wikis.values().any(|files| files.usage.is_some());
        if is_built || self.overlay.wikis().next().is_some() {
            return Ok(());
        }
        Err(Error::NotImported(
            "the wikis directory holds no usage; import a wbc_entity_usage dump, or run `wikimill usage set` or \
             `wikimill usage derive`"
                .into(),
        ))
    }
}
