//! A wikis directory: opening it, following its commits, and live updates.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wikimill_disk::{FileLock, IoContext, lock, publish};

use crate::catalog::{
    BUILD_LOCK, Catalog, HEAD_FILE, Head, REPLACE_LOCK, TABLES, WRITE_LOCK, catalog_path, journal_path,
};
use crate::journal::{Framed, Record};
use crate::records::Facts;
use crate::{Error, Limits, Result, Snapshot, Update, frame};

/// A wikis directory. Share one between threads; other processes may read and write the directory at the same time.
pub struct Wikis {
    directory: PathBuf,
    /// The newest snapshot seen, and a time at which it was current.
    latest: Mutex<(Arc<Snapshot>, Instant)>,
    /// Held while loading, so that the threads of a server do not each load the same commit.
    loading: Mutex<()>,
}

/// Records on their way into the journal.
pub(crate) struct Appending {
    /// With those records.
    pub snapshot: Snapshot,
    added: Framed,
}

impl Appending {
    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.snapshot.overlay.insert(record).at(&self.snapshot.generation.journal)?;
        self.added.push(record);
        Ok(())
    }
}

impl Wikis {
    /// Whether `directory` is a wikis directory, even a damaged one.
    pub fn is_at(directory: &Path) -> bool {
        [HEAD_FILE, WRITE_LOCK].iter().any(|name| directory.join(name).exists())
    }

    /// Opens an existing directory. Reading needs no permission to write.
    pub fn open(directory: impl Into<PathBuf>) -> Result<Self> {
        let directory = directory.into();
        if !Self::is_at(&directory) {
            return Err(Error::NotWikis(directory));
        }
        let started = Instant::now();
        let latest = Mutex::new((Arc::new(load(&directory, None)?), started));
        Ok(Self { directory, latest, loading: Mutex::default() })
    }

    /// Opens the directory, after setting it up if it is missing or empty.
    pub fn create(directory: impl Into<PathBuf>) -> Result<Self> {
        let directory = directory.into();
        if !directory.join(HEAD_FILE).exists() {
            set_up(&directory)?;
        }
        Self::open(directory)
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// The current state, with every update that any process has acknowledged. While nothing changes, this costs one
    /// read of a tiny file; after live updates, the time to read those updates.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let (started, head) = (Instant::now(), Head::read(&self.directory)?);
        if let (known, checked) = &mut *lock(&self.latest)
            && known.head == head
        {
            *checked = started;
            return Ok(known.clone());
        }
        let _loading = lock(&self.loading);
        let known = lock(&self.latest).0.clone();
        let snapshot = Arc::new(load(&self.directory, Some(&known))?);
        *lock(&self.latest) = (snapshot.clone(), started);
        Ok(snapshot)
    }

    /// As [`Self::snapshot`], but reuses the last snapshot if it was current less than `age` ago. Writes through this
    /// `Wikis` are always seen at once.
    pub fn recent(&self, age: Duration) -> Result<Arc<Snapshot>> {
        if let (known, checked) = &*lock(&self.latest)
            && checked.elapsed() < age
        {
            return Ok(known.clone());
        }
        self.snapshot()
    }

    /// Applies the updates in order, all or none. Once this returns they survive any crash. It waits for the disk, so
    /// batches are much faster than single updates. Follow it with [`Self::compact_if_due`].
    pub fn apply(&self, updates: &[Update], limits: Limits) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        self.append(updates.iter().any(Update::reads_stored_usages), |journal| {
            for update in updates {
                let wiki = journal.snapshot.wiki_or_empty(&update.wiki);
                let made_up = wiki.page_replaced_by(update)?;
                let encode = |facts: Facts, usages: &_| Record::encode(&update.wiki, update.page, facts, usages);
                let record = update.resolve(wiki, made_up, limits, encode)?;
                let emptied = made_up.map(|page| Record::encode(&update.wiki, page, Facts::default(), &[]));
                emptied.into_iter().chain([record]).try_for_each(|record| journal.push(&record))?;
            }
            Ok(())
        })
    }

    /// Commits the records that `fill` pushes.
    pub(crate) fn append<E: From<Error>>(
        &self,
        reads_stored_usages: bool,
        fill: impl FnOnce(&mut Appending) -> Result<(), E>,
    ) -> Result<(), E> {
        // Such a writer must wait for a running import. Its journal record holds the page's whole state, and would
        // bring back the rows that the import replaces.
        let settled = reads_stored_usages.then(|| self.directory.join(REPLACE_LOCK));
        let _settled = settled.as_deref().map(FileLock::shared).transpose().map_err(Error::from)?;
        let _writing = FileLock::exclusive(&self.directory.join(WRITE_LOCK)).map_err(Error::from)?;
        let snapshot = Snapshot::clone(&*self.snapshot()?);
        let added = Framed { epoch: snapshot.head.epoch, start: snapshot.head.journal_bytes, bytes: Vec::new() };
        let mut journal = Appending { snapshot, added };
        fill(&mut journal)?;
        let Appending { snapshot: mut next, added } = journal;
        if added.bytes.is_empty() {
            return Ok(());
        }
        frame::append(&next.generation.journal, added.start, &added.bytes).map_err(Error::from)?;
        next.head.journal_bytes = added.end();
        next.head.commit(&self.directory)?;
        let _loading = lock(&self.loading);
        *lock(&self.latest) = (Arc::new(next), Instant::now());
        Ok(())
    }

    /// Removes the directory if nothing was ever committed to it, for a caller that created it and then failed.
    pub fn remove_if_unused(self) -> Result<()> {
        let _locks = [
            FileLock::exclusive(&self.directory.join(BUILD_LOCK))?,
            FileLock::exclusive(&self.directory.join(WRITE_LOCK))?,
        ];
        let head = Head::read(&self.directory)?;
        if (head.generation, head.journal_bytes) == (0, 0) {
            fs::remove_dir_all(&self.directory).at(&self.directory)?;
        }
        Ok(())
    }
}

fn load(directory: &Path, earlier: Option<&Snapshot>) -> Result<Snapshot> {
    let mut head = Head::read(directory)?;
    loop {
        let error = match Snapshot::load(directory, head, earlier) {
            Ok(snapshot) => return Ok(snapshot),
            Err(error) => error,
        };
        // A writer may have replaced the generation before it could be pinned.
        if std::mem::replace(&mut head, Head::read(directory)?).epoch == head.epoch {
            return Err(error);
        }
    }
}

fn set_up(directory: &Path) -> Result<()> {
    wikimill_disk::protect::check_directory(directory)?;
    fs::create_dir_all(directory).at(directory)?;
    let holds_more_than = |allowed: &[&str]| -> Result<bool> {
        let mut names = fs::read_dir(directory).at(directory)?.flatten().map(|entry| entry.file_name());
        // Ignore hidden files, which a killed writer or a file manager may have left.
        Ok(names.any(|name| name.to_str().is_none_or(|name| !name.starts_with('.') && !allowed.contains(&name))))
    };
    if holds_more_than(&["lost+found"])? && !Wikis::is_at(directory) {
        return Err(Error::Occupied(directory.to_owned()));
    }
    let _writing = FileLock::exclusive(&directory.join(WRITE_LOCK))?;
    let journal = journal_path(directory, 0);
    // Go on only if the directory is new or its set-up was interrupted. Otherwise another process has set it up, or its
    // head file is lost, which opening it will report.
    if holds_more_than(&["lost+found", WRITE_LOCK, TABLES, "catalog-0", "journal-0"])?
        || fs::metadata(&journal).is_ok_and(|journal| journal.len() > 0)
    {
        return Ok(());
    }
    let head = Head { generation: 0, epoch: fastrand::u64(..), journal_bytes: 0 };
    fs::create_dir_all(directory.join(TABLES)).at(directory)?;
    frame::append(&journal, 0, &[])?;
    Catalog { epoch: head.epoch, ..Catalog::default() }.write(&catalog_path(directory, 0))?;
    head.commit(directory)?;
    Ok(publish::sync_directory(publish::parent_of(directory))?)
}
