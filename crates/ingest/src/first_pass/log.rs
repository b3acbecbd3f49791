//! The files that hold encoded chunks between the first pass and linking.
//!
//! Each thread appends frames to a file of its own, so none waits for another. One index lists the *extents* of those
//! files in the order of the text. A thread starts a new file now and then, so that linking can remove what it has read.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;
use wikimill_disk::bytes::{Cursor, put_varint};
use wikimill_disk::publish::{sync_directory, sync_file};
use wikimill_disk::{Error, IoContext, Malformed, Result};

use super::frames::{FrameKind, IndexReader, put_frame};

const INDEX_FILE: &str = "index";
const FRAMES_PREFIX: &str = "frames-";

/// An extent is one job of linking.
const EXTENT_BYTES: usize = 1 << 20;

/// A file holds at least this much, and later ones a 32nd of what their thread has written, so that there are few.
const LEAST_FILE_BYTES: u64 = 4 << 20;

/// A chunk's entries are normally far smaller. Those of a whole gzip member can be larger, and spill to disk.
const ENTRY_BYTES_IN_MEMORY: usize = 4 << 20;

fn frames_path(directory: &Path, file: u32) -> PathBuf {
    directory.join(format!("{FRAMES_PREFIX}{file}"))
}

fn number_in(name: &OsStr) -> Option<u32> {
    name.to_str()?.strip_prefix(FRAMES_PREFIX)?.parse().ok()
}

/// Consecutive frames in one file.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    file: u32,
    start: u64,
    pub bytes: u64,
    pub frames: u32,
    /// How many blocks open in it.
    pub openings: u32,
}

impl IndexReader {
    pub fn next_extent(&mut self) -> Result<Option<Extent>> {
        while let Some((kind, payload)) = self.next()? {
            if kind == FrameKind::Extent {
                return Extent::parse(&payload).at(&self.path).map(Some);
            }
        }
        Ok(None)
    }
}

impl Extent {
    fn to_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let numbers = [self.file.into(), self.start, self.bytes, self.frames.into(), self.openings.into()];
        numbers.into_iter().for_each(|number| put_varint(&mut bytes, number));
        bytes
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut rest = Cursor(bytes);
        let (file, start, bytes) = (rest.number()?, rest.varint()?, rest.varint()?);
        Ok(Self { file, start, bytes, frames: rest.number()?, openings: rest.number()? })
    }

    pub fn path(self, directory: &Path) -> PathBuf {
        frames_path(directory, self.file)
    }

    /// Replaces `frames` by the extent's.
    pub fn read(self, path: &Path, frames: &mut Vec<u8>) -> Result<()> {
        frames.clear();
        let mut file = File::open(path).at(path)?;
        file.seek(SeekFrom::Start(self.start)).at(path)?;
        frames.reserve(self.bytes as usize);
        let length = file.take(self.bytes).read_to_end(frames).at(path)?;
        if length as u64 == self.bytes { Ok(()) } else { Err(Error::damaged(path, "it is cut short")) }
    }
}

/// What one chunk adds to the index.
pub struct IndexEntries {
    frames: SpooledTempFile,
    files: BTreeSet<u32>,
}

impl IndexEntries {
    fn new(directory: &Path) -> Self {
        Self { frames: tempfile::spooled_tempfile_in(ENTRY_BYTES_IN_MEMORY, directory), files: BTreeSet::new() }
    }
}

/// What all threads' writers share.
struct FrameFiles {
    directory: PathBuf,
    next_number: AtomicU32,
}

/// One thread's way into the log. A clone writes to files of its own.
pub struct LogWriter {
    files: Arc<FrameFiles>,
    file: Option<File>,
    written: u64,
    /// The extent that is being filled, and its frames.
    extent: Extent,
    frames: Vec<u8>,
    entries: IndexEntries,
}

impl Clone for LogWriter {
    fn clone(&self) -> Self {
        Self::new(self.files.clone())
    }
}

impl LogWriter {
    fn new(files: Arc<FrameFiles>) -> Self {
        let entries = IndexEntries::new(&files.directory);
        Self { files, file: None, written: 0, extent: Extent::default(), frames: Vec::new(), entries }
    }

    pub(super) fn put(&mut self, kind: FrameKind, payload: &[u8]) -> Result<()> {
        if payload.is_empty() {
            return Ok(());
        }
        self.extent.frames += u32::from(!kind.is_in_index());
        let out: &mut dyn Write = if kind.is_in_index() { &mut self.entries.frames } else { &mut self.frames };
        put_frame(out, kind, payload).at(&self.files.directory)
    }

    /// Ends the frames of one graph, which number the `blocks` that open in it from 1.
    pub(super) fn end_graph(&mut self, blocks: u32) -> Result<()> {
        if blocks > 0 {
            self.put(FrameKind::Openings, &blocks.to_be_bytes())?;
            self.extent.openings += blocks;
        }
        if self.frames.len() >= EXTENT_BYTES { self.end_extent() } else { Ok(()) }
    }

    fn end_extent(&mut self) -> Result<()> {
        if self.frames.is_empty() {
            return Ok(());
        }
        let Self { files, extent, .. } = self;
        let mut file = match self.file.take().filter(|_| extent.start < LEAST_FILE_BYTES.max(self.written / 32)) {
            Some(file) => file,
            None => {
                (extent.file, extent.start) = (files.next_number.fetch_add(1, Relaxed), 0);
                let path = extent.path(&files.directory);
                File::create(&path).at(&path)?
            }
        };
        file.write_all(&self.frames).at(&extent.path(&files.directory))?;
        let ended = Extent { bytes: self.frames.len() as u64, ..*extent };
        *extent = Extent { file: ended.file, start: ended.start + ended.bytes, ..Extent::default() };
        (self.file, self.written) = (Some(file), self.written + ended.bytes);
        self.frames.clear();
        self.frames.shrink_to(2 * EXTENT_BYTES);
        self.entries.files.insert(ended.file);
        self.put(FrameKind::Extent, &ended.to_bytes())
    }

    /// The chunk's frames count only once [`ChunkLog::append`] has got the result.
    pub(super) fn end_chunk(&mut self) -> Result<IndexEntries> {
        self.end_extent()?;
        Ok(std::mem::replace(&mut self.entries, IndexEntries::new(&self.files.directory)))
    }
}

/// The valid length of a log's index. Whatever a crash left beyond it is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLength(u64);

/// Consecutive encoded chunks of the log in a directory.
#[derive(Clone, Debug)]
pub struct LogSpan {
    pub directory: PathBuf,
    pub start: LogLength,
    pub end: LogLength,
}

impl LogSpan {
    pub fn whole(directory: &Path, end: LogLength) -> Self {
        Self { directory: directory.to_owned(), start: LogLength::default(), end }
    }

    pub(crate) fn index(&self) -> Result<IndexReader> {
        IndexReader::open(self.directory.join(INDEX_FILE), self.start.0..self.end.0)
    }
}

pub struct ChunkLog {
    files: Arc<FrameFiles>,
    index: BufWriter<File>,
    path: PathBuf,
    length: LogLength,
    unsynced: BTreeSet<u32>,
}

impl ChunkLog {
    /// Whether a log's directory may have a file with this name.
    pub fn is_named(name: &OsStr) -> bool {
        name == INDEX_FILE || number_in(name).is_some()
    }

    /// Creates the log in `directory`, or continues it from `length`. Linking has no more need of the first
    /// `gathered` extents.
    pub fn open(directory: &Path, length: LogLength, gathered: u64) -> Result<Self> {
        let path = directory.join(INDEX_FILE);
        let index = File::options().create(true).append(true).open(&path).at(&path)?;
        let (mut entries, mut needed) = (LogSpan::whole(directory, length).index()?, BTreeMap::new());
        let (mut extents, mut next_number) = (0, 0);
        while let Some(extent) = entries.next_extent()? {
            needed.extend((extents >= gathered).then_some((extent.file, extent.start + extent.bytes)));
            (extents, next_number) = (extents + 1, next_number.max(extent.file + 1));
        }
        for entry in fs::read_dir(directory).at(directory)? {
            let (entry, shorter) = (entry.at(directory)?, "it is shorter than its checkpoint");
            let (path, Some(number)) = (entry.path(), number_in(&entry.file_name())) else { continue };
            match needed.remove(&number) {
                None => fs::remove_file(&path).at(&path)?,
                Some(end) if entry.metadata().at(&path)?.len() < end => return Err(Error::damaged(&path, shorter)),
                Some(_) => {}
            }
        }
        if let Some(&number) = needed.keys().next() {
            return Err(Error::damaged(&frames_path(directory, number), "it is missing"));
        }
        index.set_len(length.0).at(&path)?;
        let files = Arc::new(FrameFiles { directory: directory.to_owned(), next_number: next_number.into() });
        Ok(Self { files, index: BufWriter::new(index), path, length, unsynced: BTreeSet::new() })
    }

    pub fn writer(&self) -> LogWriter {
        LogWriter::new(self.files.clone())
    }

    pub fn append(&mut self, IndexEntries { mut frames, files }: IndexEntries) -> Result<()> {
        self.unsynced.extend(files);
        self.length.0 += frames.rewind().and_then(|()| io::copy(&mut frames, &mut self.index)).at(&self.path)?;
        Ok(())
    }

    /// Returns the log's length, up to which it can then be read.
    pub fn flush(&mut self) -> Result<LogLength> {
        self.index.flush().at(&self.path).map(|()| self.length)
    }

    /// Returns a closure that makes all that is flushed durable, so that another thread can run it.
    pub fn syncing(&mut self) -> impl FnOnce() -> Result<()> + use<> {
        let (directory, numbers) = (self.files.directory.clone(), std::mem::take(&mut self.unsynced));
        move || {
            numbers.into_iter().try_for_each(|number| sync_file(&frames_path(&directory, number)))?;
            sync_file(&directory.join(INDEX_FILE)).and_then(|()| sync_directory(&directory))
        }
    }
}
