//! A directory of Parquet files that together hold one table. It appears, or replaces an earlier one, all at once.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use tempfile::TempDir;
use wikimill_disk::{IoContext, protect, publish};

use crate::{Error, Result};

/// A smaller size is taken for one whose unit was forgotten.
const LEAST_BYTES: u64 = 10_000;

/// Every footer that wikimill writes has this key near its end.
const SIGNATURE: &[u8] = b"wikimill.version";
const SIGNATURE_WITHIN: u64 = 64 << 10;

/// The files written so far, in a hidden directory that is removed unless it is committed.
pub struct Parts {
    draft: TempDir,
    path: PathBuf,
    size: usize,
    count: usize,
}

impl Parts {
    /// Reads a file size such as `500MB`.
    pub fn parse_size(text: &str) -> Result<usize, String> {
        let ByteSize(bytes) = text.parse().map_err(|_| format!("{text:?} is no size; write one like 500MB"))?;
        if bytes < LEAST_BYTES {
            return Err(format!("{text} is too small for a file; give at least 10kB, with its unit, as in 500MB"));
        }
        Ok(bytes.try_into().unwrap_or(usize::MAX))
    }

    /// Refuses a place that holds anything but the parts of an earlier run, or that belongs to a store.
    pub fn check(path: &Path) -> Result<()> {
        let (real, shown) = (protect::real_path(path), path.display());
        let refuse =
            |why: &str| Err(Error::Refused(format!("cannot put the parts in {shown}: {why}; name a new directory")));
        protect::check_directory(path)?;
        if !real.exists() {
            return Ok(());
        } else if !real.is_dir() {
            return refuse("it is a file");
        } else if real == protect::real_path(Path::new(".")) || publish::is_mount_point(&real) {
            return refuse("it is the working directory or a mount point, and so cannot be replaced");
        }
        for entry in fs::read_dir(&real).at(path)? {
            let entry = entry.at(path)?;
            let is_file = entry.file_type().at(path)?.is_file();
            if !(is_file && is_part_name(&entry.file_name()) && is_signed(&entry.path()).at(&entry.path())?) {
                return refuse(&format!(
                    "it holds {}, which is no part that wikimill wrote",
                    entry.file_name().display()
                ));
            }
        }
        Ok(())
    }

    /// Starts a draft of the directory `path`, for files of at most about `size` bytes.
    pub fn create(path: &Path, size: usize) -> Result<Self> {
        Self::check(path)?;
        let real = protect::real_path(path);
        Ok(Self { draft: publish::draft_directory(&real)?, path: real, size, count: 0 })
    }

    /// Where the files are until they are committed.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The number of files.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Creates the file for the next rows.
    pub fn create_next(&mut self) -> Result<File> {
        let path = self.draft.path().join(format!("part-{:06}.parquet", self.count));
        self.count += 1;
        Ok(File::create_new(&path).at(&path)?)
    }

    /// Gives the directory its name, and deletes the parts that had it.
    pub fn commit(self) -> Result<()> {
        // Somebody may have put a file there while the table was written.
        Self::check(&self.path)?;
        Ok(publish::commit_directory(self.draft, &self.path)?)
    }
}

fn is_part_name(name: &OsStr) -> bool {
    let number = name.to_str().and_then(|name| name.strip_prefix("part-")?.strip_suffix(".parquet"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_signed(path: &Path) -> io::Result<bool> {
    let (mut file, mut end) = (File::open(path)?, Vec::new());
    file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(SIGNATURE_WITHIN)))?;
    file.read_to_end(&mut end)?;
    Ok(end.ends_with(b"PAR1") && memchr::memmem::find(&end, SIGNATURE).is_some())
}
