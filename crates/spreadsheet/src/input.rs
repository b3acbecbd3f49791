//! The bytes of a user's file, which may be needed more than once.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use wikimill_disk::lock;

use crate::error::{Error, Result};

const ZIP_START: &[u8] = b"PK\x03\x04";

/// Excel's old `.xls` files start so, and so do workbooks with a password.
const COMPOUND_FILE_START: &[u8] = b"\xd0\xcf\x11\xe0";

/// Those of UTF-8 and of UTF-16.
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// A file, a pipe or some bytes.
pub struct Input {
    pub(crate) name: String,
    source: Source,
    /// The first few bytes, which tell its kind.
    start: Vec<u8>,
    /// Where it may keep temporary files.
    temp_dir: PathBuf,
}

enum Source {
    /// The user's file, or a nameless copy of a pipe.
    File(Arc<Mutex<File>>),
    Memory(Arc<[u8]>),
    /// What follows [`Input::start`]. It is absent once it has been read.
    Pipe(Option<Box<dyn Read + Send>>),
}

/// Reads a file that others read too, from a position of its own.
pub struct SharedFile {
    file: Arc<Mutex<File>>,
    position: u64,
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.position))?;
        file.seek(to).inspect(|&position| self.position = position)
    }
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path, temp_dir: &Path) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
        let unreadable = |cause| Error::unreadable(&name, cause);
        let mut reader: Box<dyn Read + Send> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(unreadable)?) };
        let mut start = Vec::new();
        reader.by_ref().take(ZIP_START.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
        if start == COMPOUND_FILE_START {
            let remedy = "save it as .xlsx without a password, or as CSV";
            return Err(Error::Input(format!("{name} is an old .xls file or has a password; {remedy}")));
        }
        let source = match !is_stdin && path.is_file() {
            true => Source::File(Mutex::new(File::open(path).map_err(unreadable)?).into()),
            false => Source::Pipe(Some(reader)),
        };
        Ok(Self { name, source, start, temp_dir: temp_dir.into() })
    }

    /// CSV or TSV that is already in memory. `name` is for messages.
    pub fn of_text(name: &str, bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(ZIP_START) || bytes.starts_with(COMPOUND_FILE_START) {
            return Err(Error::Input(format!("{name} is a workbook; send CSV or TSV, or use `wikimill enrich`")));
        }
        let start = bytes[..bytes.len().min(ZIP_START.len())].to_vec();
        Ok(Self { name: name.into(), source: Source::Memory(bytes.into()), start, temp_dir: std::env::temp_dir() })
    }

    /// Lets it be read several times. A pipe is copied to a temporary file for that.
    pub fn keep(&mut self) -> Result<()> {
        if matches!(self.source, Source::Pipe(_)) {
            let mut copy = self.temp_file()?;
            io::copy(&mut self.read()?, &mut copy).map_err(|cause| Error::unreadable(&self.name, cause))?;
            self.source = Source::File(Mutex::new(copy).into());
        }
        Ok(())
    }

    pub(crate) fn is_workbook(&self) -> bool {
        self.start == ZIP_START
    }

    pub(crate) fn has_byte_order_mark(&self) -> bool {
        BYTE_ORDER_MARKS.iter().any(|mark| self.start.starts_with(mark))
    }

    /// A file that vanishes when it is closed.
    pub(crate) fn temp_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.temp_dir).map_err(|cause| {
            let what =
                format!("no temporary file in {}: {cause}; name a place with --temp-dir", self.temp_dir.display());
            Error::Write(io::Error::new(cause.kind(), what))
        })
    }

    /// All its bytes from the start.
    pub(crate) fn read(&mut self) -> Result<Box<dyn Read + Send>> {
        Ok(match &mut self.source {
            Source::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Source::Pipe(rest) => {
                let rest = rest.take().ok_or_else(|| Error::Request(format!("{} was read already", self.name)))?;
                Box::new(Cursor::new(self.start.clone()).chain(rest))
            }
            Source::File(_) => Box::new(self.file()?),
        })
    }

    /// The file with a position of its own. A pipe must have been [kept](Self::keep).
    pub(crate) fn file(&self) -> Result<SharedFile> {
        match &self.source {
            Source::File(file) => Ok(SharedFile { file: file.clone(), position: 0 }),
            Source::Memory(_) | Source::Pipe(_) => {
                Err(Error::unreadable(&self.name, io::ErrorKind::NotSeekable.into()))
            }
        }
    }
}
