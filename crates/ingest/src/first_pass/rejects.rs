//! Lines that are not triples, kept byte for byte, each under a comment that gives its place and reason.
//!
//! A file of RDF lines is thus RDF again once its lines are mended, and can be converted together with the dump.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;
use wikimill_disk::IoContext;

use crate::checkpoint::work_directory::sibling;
use crate::{Options, Result};

/// One chunk's rejected lines. Their line numbers are known only once the earlier chunks are counted.
pub struct Rejected {
    spool: BufWriter<SpooledTempFile>,
    scratch: PathBuf,
    count: u64,
}

pub struct Reject {
    /// Counted from 0 within the chunk.
    pub index: u64,
    pub reason: String,
    pub bytes: Vec<u8>,
}

impl Rejected {
    pub fn new(scratch: &Path) -> Self {
        let spool = BufWriter::with_capacity(1024, tempfile::spooled_tempfile_in(1 << 20, scratch));
        Self { spool, scratch: scratch.to_owned(), count: 0 }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn push(&mut self, index: u64, reason: &str, bytes: &[u8]) -> Result<()> {
        self.count += 1;
        let numbers = [index, reason.len() as u64, bytes.len() as u64].map(u64::to_le_bytes);
        Ok([numbers.as_flattened(), reason.as_bytes(), bytes]
            .iter()
            .try_for_each(|field| self.spool.write_all(field))
            .at(&self.scratch)?)
    }

    pub fn try_for_each(mut self, mut visit: impl FnMut(Reject) -> Result<()>) -> Result<()> {
        self.spool.rewind().at(&self.scratch)?;
        let mut spool = BufReader::new(self.spool.get_mut());
        let mut read = || -> io::Result<Reject> {
            let mut numbers = [[0; 8]; 3];
            spool.read_exact(numbers.as_flattened_mut())?;
            let [index, reason_length, length] = numbers.map(u64::from_le_bytes);
            let (mut reason, mut bytes) = (String::new(), Vec::new());
            spool.by_ref().take(reason_length).read_to_string(&mut reason)?;
            spool.by_ref().take(length).read_to_end(&mut bytes)?;
            Ok(Reject { index, reason, bytes })
        };
        (0..self.count).try_for_each(|_| visit(read().at(&self.scratch)?))
    }
}

pub const REJECTS_FILE: &str = "rejects";

pub struct RejectsFile {
    file: BufWriter<File>,
    path: PathBuf,
}

impl RejectsFile {
    /// Creates the file in `directory`, or continues it from `length`.
    pub fn open(directory: &Path, length: u64) -> Result<Self> {
        let path = directory.join(REJECTS_FILE);
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        file.set_len(length).at(&path)?;
        Ok(Self { file: BufWriter::new(file), path })
    }

    pub fn push(&mut self, name: &str, line: u64, reject: &Reject) -> Result<()> {
        let comment = format!("# {name}:{line}: {}", reject.reason).replace(['\n', '\r'], " ");
        Ok([comment.as_bytes(), b"\n", &reject.bytes, b"\n"]
            .iter()
            .try_for_each(|field| self.file.write_all(field))
            .at(&self.path)?)
    }

    /// Returns the file's length. If `durable`, it is on the disk by then.
    pub fn flush(&mut self, durable: bool) -> Result<u64> {
        self.file.flush().at(&self.path)?;
        let length = self.file.get_ref().metadata().at(&self.path)?.len();
        if durable && length > 0 {
            self.file.get_ref().sync_data().at(&self.path)?;
        }
        Ok(length)
    }
}

/// Joins the rejects files of `directories` into `destination`.
fn publish<'a>(directories: impl IntoIterator<Item = &'a Path>, destination: &Path) -> Result<()> {
    let mut draft = wikimill_disk::publish::draft(destination)?;
    for path in directories.into_iter().map(|directory| directory.join(REJECTS_FILE)) {
        io::copy(&mut File::open(&path).at(&path)?, &mut draft).at(destination)?;
    }
    Ok(wikimill_disk::publish::commit(draft, destination)?)
}

/// Writes the rejects file. Call it before publishing the store, so that a crash between the two loses no line.
pub fn publish_rejects<'a>(
    from: impl IntoIterator<Item = &'a Path>,
    count: u64,
    inputs: &[PathBuf],
    output: &Path,
    options: &Options,
) -> Result<Option<(u64, PathBuf)>> {
    if count == 0 {
        return Ok(None);
    }
    let mut path = options.rejects.clone().map_or_else(|| sibling(output, ".rejects"), Ok)?;
    // The rejects of an earlier run may have been mended and given as an input.
    while path.is_file() && wikimill_disk::protect::check_file(&path, inputs).is_err() {
        path.as_mut_os_string().push(".new");
    }
    publish(from, &path)?;
    Ok(Some((count, path)))
}
