//! Makes a new generation of tables while readers and live updates go on.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::Path;

use wikimill_disk::{FileLock, IoContext, Resources, publish};

use crate::catalog::{
    BUILD_LOCK, Catalog, Head, REPLACE_LOCK, TABLES, WRITE_LOCK, WikiFiles, catalog_path, journal_path,
};
use crate::fold::{Bulk, fold};
use crate::journal::Framed;
use crate::subscriptions::merge_levels;
use crate::table::{AspectNumbers, WorkDirectory};
use crate::{Error, Limits, Result, Snapshot, Wikis, check_wiki_name, frame};

/// The least and greatest journal size at which compaction is due.
///
/// A long journal slows every process that opens the directory, but compaction rewrites whole wikis. So between these
/// bounds, the journal may have one byte for each row that compaction would rewrite.
const JOURNAL_BYTES: [u64; 2] = [2 << 20, 16 << 20];

/// The complete new tables of each wiki that was rebuilt, with its part of the journal folded in.
pub(crate) type Rebuilt = BTreeMap<String, WikiFiles>;

impl Wikis {
    /// Folds the whole journal into the tables and removes unused files. Returns the number of wikis rewritten.
    pub fn compact(&self, resources: &Resources) -> Result<usize> {
        let building = FileLock::exclusive(&self.directory().join(BUILD_LOCK))?;
        self.fold_chosen(building, resources, |snapshot| snapshot.overlay.wikis().map(|wiki| &*wiki.name).collect())
    }

    /// Compacts if the journal has grown large and nothing else is being built; otherwise returns 0 at once.
    pub fn compact_if_due(&self, resources: &Resources) -> Result<usize> {
        if due(&*self.snapshot()?).is_empty() {
            return Ok(0);
        }
        let building = FileLock::try_exclusive(&self.directory().join(BUILD_LOCK))?;
        building.map_or(Ok(0), |building| self.fold_chosen(building, resources, due))
    }

    fn fold_chosen(
        &self,
        building: FileLock,
        resources: &Resources,
        choose: fn(&Snapshot) -> Vec<&str>,
    ) -> Result<usize> {
        self.rebuild(building, resources, |snapshot, work_directory| {
            let folded =
                |name: &str| Ok((name.to_owned(), fold(snapshot.wiki(name)?, WikiFiles::default(), work_directory)?));
            choose(snapshot).into_iter().map(folded).collect()
        })
    }

    /// Applies any number of updates to one wiki in one commit, straight to its tables and in bounded memory.
    pub fn apply_in_bulk<E: From<Error>>(
        &self,
        wiki: &str,
        limits: Limits,
        resources: &Resources,
        fill: impl FnOnce(&mut Bulk) -> Result<(), E>,
    ) -> Result<(), E> {
        check_wiki_name(wiki).map_err(Error::from)?;
        let building = FileLock::exclusive(&self.directory().join(BUILD_LOCK)).map_err(Error::from)?;
        let _replacing = FileLock::exclusive(&self.directory().join(REPLACE_LOCK)).map_err(Error::from)?;
        let build = |snapshot: &Snapshot, work_directory: &WorkDirectory| {
            let files =
                Bulk::run(snapshot.wiki_or_empty(wiki), limits, work_directory, &AspectNumbers::default(), fill)?;
            Ok::<_, E>(Rebuilt::from([(wiki.to_owned(), files)]))
        };
        self.rebuild(building, resources, build).map(drop)
    }

    /// Commits what `build` makes of the current snapshot. `_building` is the build lock.
    pub(crate) fn rebuild<E: From<Error>>(
        &self,
        _building: FileLock,
        resources: &Resources,
        build: impl FnOnce(&Snapshot, &WorkDirectory) -> Result<Rebuilt, E>,
    ) -> Result<usize, E> {
        let attempt = || {
            let snapshot = self.snapshot()?;
            let work_directory =
                WorkDirectory::new(self.directory().join(TABLES), snapshot.head.generation + 1, resources);
            let work_directory = work_directory.map_err(Error::from)?;
            let rebuilt = build(&snapshot, &work_directory)?;
            let count = rebuilt.len();
            if count > 0 {
                self.publish(&snapshot, rebuilt, &work_directory)?;
            }
            Ok(count)
        };
        let outcome = attempt();
        // Ignore errors: the build's outcome stands, and the next build removes any files that are left.
        let _ = self.remove_unused_files();
        outcome
    }

    fn publish(&self, from: &Snapshot, rebuilt: Rebuilt, work_directory: &WorkDirectory) -> Result<()> {
        let (directory, generation, epoch) = (self.directory(), from.head.generation + 1, fastrand::u64(..));
        let names: BTreeSet<String> = rebuilt.keys().cloned().collect();
        let mut catalog = Catalog { epoch, ..from.generation.catalog.clone() };
        catalog.wikis.extend(rebuilt);
        merge_levels(&mut catalog, &names, work_directory)?;
        publish::sync_directory(&work_directory.directory)?;

        let mut journal = Framed { epoch, start: 0, bytes: Vec::new() };
        for wiki in from.overlay.wikis().filter(|wiki| !names.contains(&*wiki.name)) {
            wiki.pages
                .iter()
                .filter_map(|page| from.overlay.record(wiki, page))
                .for_each(|record| journal.push(record));
        }
        let _writing = FileLock::exclusive(&directory.join(WRITE_LOCK))?;
        let meanwhile = from.journal_until(Head::read(directory)?.journal_bytes)?;
        let carry_over = |record: &[u8]| {
            journal.push(record);
            Ok(())
        };
        meanwhile.for_each(carry_over).at(&from.generation.journal)?;
        frame::append(&journal_path(directory, generation), 0, &journal.bytes)?;
        catalog.write(&catalog_path(directory, generation))?;
        Head { generation, epoch, journal_bytes: journal.end() }.commit(directory)
    }

    /// Removes the generations that no reader has pinned, and what killed writers left. Needs the build lock.
    fn remove_unused_files(&self) -> Result<()> {
        let directory = self.directory();
        let current = self.snapshot()?;
        let mut used: HashSet<String> = current.generation.catalog.files().map(|file| file.name.clone()).collect();
        let writing = FileLock::exclusive(&directory.join(WRITE_LOCK))?;
        let names = file_names(directory)?;
        let number_after = |name: &str, prefix| name.strip_prefix(prefix)?.parse::<u64>().ok();
        for name in &names {
            let path = directory.join(name);
            if number_after(name, "catalog-").is_some_and(|generation| generation != current.head.generation) {
                let catalog = File::open(&path).at(&path)?;
                if catalog.try_lock().is_ok() {
                    fs::remove_file(&path).at(&path)?;
                } else {
                    used.extend(Catalog::read(&path)?.files().map(|file| file.name.clone()));
                }
            }
        }
        for name in &names {
            let is_orphan = |generation| !catalog_path(directory, generation).exists();
            if name.starts_with(".wikimill-") || number_after(name, "journal-").is_some_and(is_orphan) {
                remove(&directory.join(name))?;
            }
        }
        drop(writing);
        let tables = directory.join(TABLES);
        file_names(&tables)?.iter().filter(|name| !used.contains(*name)).try_for_each(|name| remove(&tables.join(name)))
    }
}

fn file_names(directory: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(directory).and_then(Iterator::collect::<Result<Vec<_>, _>>).at(directory)?;
    Ok(entries.into_iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

fn remove(path: &Path) -> Result<()> {
    Ok(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.at(path)?)
}

/// The wikis to compact. There are none while the journal is small. After that, they are those that shrink it to a
/// quarter with the least rewriting.
fn due(snapshot: &Snapshot) -> Vec<&str> {
    let rows = |name: &str| snapshot.wiki_or_empty(name).tables.files.usage.as_ref().map_or(0, |usage| usage.rows);
    let mut wikis: Vec<_> = snapshot.overlay.wikis().map(|wiki| (rows(&wiki.name), wiki)).collect();
    let mut left = snapshot.head.journal_bytes;
    if left <= wikis.iter().map(|(rows, _)| rows).sum::<u64>().clamp(JOURNAL_BYTES[0], JOURNAL_BYTES[1]) {
        return Vec::new();
    }
    wikis.sort_by_key(|(rows, wiki)| rows * 16 / wiki.journal_bytes);
    let chosen = wikis.into_iter().take_while(|(_, wiki)| {
        let is_needed = left > snapshot.head.journal_bytes / 4;
        left -= wiki.journal_bytes;
        is_needed
    });
    chosen.map(|(_, wiki)| &*wiki.name).collect()
}
