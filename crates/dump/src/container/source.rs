//! The raw bytes of an input.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use super::PIECE_BYTES;
use super::error::Fault;
use super::shared_sha1::{Offering, SharedSha1};

/// A regular file, which any number of threads read at their own positions.
#[derive(Clone)]
pub(super) struct SharedFile {
    file: Arc<File>,
    pub size: u64,
    /// Is offered all that is read.
    pub sha1: Option<Arc<SharedSha1>>,
}

impl SharedFile {
    pub fn new(file: File, size: u64) -> Self {
        Self { file: Arc::new(file), size, sha1: None }
    }

    pub fn range(&self, range: Range<u64>) -> Source {
        let (offset, end) = (range.start, range.end.min(self.size));
        let source = Source { reader: Box::new(FileRange { file: self.file.clone(), offset, end }), offset };
        match &self.sha1 {
            Some(sha1) => source.offering_to(sha1),
            None => source,
        }
    }

    /// Reads what the SHA-1 lacks before `end`, if there is one.
    pub fn hash_up_to(&self, end: u64) -> Result<(), Fault> {
        let Some(start) = self.sha1.as_ref().map(|sha1| sha1.offset()).filter(|&start| start < end) else {
            return Ok(());
        };
        let (mut source, mut piece) = (self.range(start..end), vec![0; PIECE_BYTES]);
        while source.fill(&mut piece)? > 0 {}
        Ok(())
    }

    pub fn from(&self, offset: u64) -> Source {
        self.range(offset..self.size)
    }
}

struct FileRange {
    file: Arc<File>,
    offset: u64,
    end: u64,
}

impl Read for FileRange {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, &mut buffer[..wanted], self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, &mut buffer[..wanted], self.offset)?;
        if count == 0 {
            return Err(io::Error::other("the file shrank while it was being read"));
        }
        self.offset += count as u64;
        Ok(count)
    }
}

/// A reader that knows its offset in the input.
pub(super) struct Source {
    reader: Box<dyn Read + Send>,
    pub offset: u64,
}

impl Source {
    pub fn new(reader: impl Read + Send + 'static) -> Self {
        Self { reader: Box::new(reader), offset: 0 }
    }

    pub fn offering_to(self, sha1: &Arc<SharedSha1>) -> Self {
        let Self { reader, offset } = self;
        Self { reader: Box::new(Offering { reader, offset, sha1: sha1.clone() }), offset }
    }

    pub fn into_reader(self) -> impl Read {
        self.reader
    }

    /// Goes back to the start of a pipe. `consumed` must be all the bytes read so far.
    pub fn rewound(self, consumed: Vec<u8>) -> Self {
        Self::new(io::Cursor::new(consumed).chain(self.reader))
    }

    /// Fills `buffer` and returns the number of bytes read, which is less only at the end of the input.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, Fault> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => {
                    filled += count;
                    self.offset += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Fault::unreadable(self.offset, error)),
            }
        }
        Ok(filled)
    }

    /// Appends `count` bytes, or as many as remain, and says whether there were enough.
    pub fn append(&mut self, count: usize, buffer: &mut Vec<u8>) -> Result<bool, Fault> {
        buffer.reserve_exact(count);
        let read = self.reader.by_ref().take(count as u64).read_to_end(buffer);
        let read = read.map_err(|error| Fault::unreadable(self.offset, error))?;
        self.offset += read as u64;
        Ok(read == count)
    }
}
