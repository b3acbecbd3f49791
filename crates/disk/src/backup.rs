//! A copy of a directory that gets its name only when it is whole and durable.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::publish::{copy_permissions, draft_directory, parent_of, sync_directory};
use crate::{Error, IoContext, Result, protect};

pub struct Backup {
    source: PathBuf,
    destination: PathBuf,
    draft: TempDir,
    /// Those that it has made within the draft.
    directories: Vec<PathBuf>,
    bytes: u64,
}

impl Backup {
    /// Refuses a `destination` that holds anything, so that no earlier backup is lost.
    pub fn start(source: &Path, destination: &Path) -> Result<Self> {
        protect::check_directory(destination)?;
        let destination = protect::real_path(destination);
        if destination.exists() && !fs::read_dir(&destination).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::Protected { path: destination, why: "a backup needs a new or empty directory".into() });
        }
        let draft = draft_directory(&destination)?;
        copy_permissions(source, draft.path());
        Ok(Self { source: source.to_owned(), destination, draft, directories: Vec::new(), bytes: 0 })
    }

    /// Where the copy is until it is committed.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Copies a file of the source, if it exists.
    pub fn add_if_present(&mut self, path: &Path) -> Result<()> {
        match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            file => self.add(path, file.at(path)?),
        }
    }

    /// Gives the copy of the source's file `path` this content.
    pub fn add(&mut self, path: &Path, mut content: impl Read) -> Result<()> {
        self.add_directory(parent_of(path))?;
        let copy = self.place_of(path);
        let mut file = File::create(&copy).at(&self.destination)?;
        copy_permissions(path, &copy);
        self.bytes += io::copy(&mut content, &mut file).at(&self.destination)?;
        file.sync_all().at(&self.destination)
    }

    pub fn add_directory(&mut self, path: &Path) -> Result<()> {
        let copy = self.place_of(path);
        if !copy.exists() {
            self.add_directory(parent_of(path))?;
            fs::create_dir(&copy).at(&self.destination)?;
            copy_permissions(path, &copy);
            self.directories.push(copy);
        }
        Ok(())
    }

    /// Where a file or directory of the source is in the draft.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        self.draft.path().join(path.strip_prefix(&self.source).expect("it lies in the source"))
    }

    /// Returns the size of the copy.
    pub fn commit(self) -> Result<u64> {
        self.directories.iter().try_for_each(|directory| sync_directory(directory))?;
        sync_directory(self.draft.path())?;
        fs::rename(&self.draft, &self.destination).at(&self.destination)?;
        sync_directory(parent_of(&self.destination)).map(|()| self.bytes)
    }
}
