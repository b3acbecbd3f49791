//! Immutable files whose every byte is covered by a checksum that is checked on first touch.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memmap2::Mmap;
use tempfile::SpooledTempFile;
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Error, IoContext, Result};

/// Larger chunks make a cold look-up read more; smaller ones make the checksums a larger share.
const CHUNK: usize = 16 << 10;

/// How far a scan reads ahead at least: 1 MiB.
const SCAN_CHUNKS: usize = 64;

/// Identifies a finished file. A manifest keeps it, so that a cut or swapped file is noticed on opening.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FileDigest {
    /// The length without the checksums.
    pub payload: u64,
    /// The hash of the checksums.
    #[serde(rename = "digest")]
    pub hash: u64,
}

impl FileDigest {
    /// The size of the whole file.
    pub fn file_bytes(&self) -> u64 {
        self.payload.saturating_add(8 * self.payload.div_ceil(CHUNK as u64) + 8)
    }
}

/// This implementation of `xxh3` picks its vector instructions when it runs, which doubles its speed on long inputs.
fn checksum_of(chunk: &[u8], number: u64) -> [u8; 8] {
    twox_hash::XxHash3_64::oneshot_with_seed(number, chunk).to_le_bytes()
}

/// A buffer for bytes that go at the end of the file at `path`. Beyond 1 MiB it moves to a temporary file in the same
/// directory.
pub(crate) fn spool_beside(path: &Path) -> BufWriter<SpooledTempFile> {
    BufWriter::new(tempfile::spooled_tempfile_in(1 << 20, path.parent().unwrap_or(Path::new("."))))
}

/// Copies all of a spool, which can then take more.
pub(crate) fn drain_spool(spool: &mut BufWriter<SpooledTempFile>, into: &mut impl Write) -> io::Result<()> {
    spool.rewind()?;
    io::copy(spool.get_mut(), into).map(drop)
}

pub(crate) struct CheckedWriter {
    pub path: PathBuf,
    file: File,
    /// Bytes not yet written to the file. They start at a chunk boundary.
    unwritten: Vec<u8>,
    chunks: u64,
    length: u64,
    checksums: BufWriter<SpooledTempFile>,
    digest: Xxh3Default,
}

impl CheckedWriter {
    /// Writes into the empty `file` at `path`.
    pub fn new(file: File, path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            file,
            unwritten: Vec::new(),
            chunks: 0,
            length: 0,
            checksums: spool_beside(path),
            digest: Xxh3Default::new(),
        }
    }

    /// All that is not in the file yet: the checksums, and the last bytes.
    pub fn snapshot(&mut self) -> (&mut BufWriter<SpooledTempFile>, &[u8]) {
        (&mut self.checksums, &self.unwritten)
    }

    /// Goes on from a [`Self::snapshot`]. What the file got after that is dropped.
    pub fn resume(path: &Path, [checksums, unwritten]: [&[u8]; 2]) -> Result<Self> {
        let (file, chunks) = (File::options().append(true).open(path).at(path)?, checksums.len() as u64 / 8);
        let written = chunks * CHUNK as u64;
        if file.metadata().at(path)?.len() < written {
            return Err(Error::damaged(path, "it is shorter than its checkpoint"));
        }
        file.set_len(written).at(path)?;
        let mut writer = Self { chunks, length: written, ..Self::new(file, path) };
        writer.digest.update(checksums);
        writer.checksums.write_all(checksums).and_then(|()| writer.write_all(unwritten)).at(path)?;
        Ok(writer)
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    fn write_out(&mut self, length: usize) -> io::Result<()> {
        for chunk in self.unwritten[..length].chunks(CHUNK) {
            let checksum = checksum_of(chunk, self.chunks);
            self.chunks += 1;
            self.digest.update(&checksum);
            self.checksums.write_all(&checksum)?;
        }
        self.file.write_all(&self.unwritten[..length])?;
        self.unwritten.drain(..length);
        Ok(())
    }

    /// Completes the file. It is durable only once its directory is published.
    pub fn finish(mut self) -> Result<FileDigest> {
        self.write_out(self.unwritten.len()).at(&self.path)?;
        let digest = self.digest.digest();
        self.checksums.write_all(&digest.to_le_bytes()).at(&self.path)?;
        drain_spool(&mut self.checksums, &mut self.file).at(&self.path)?;
        Ok(FileDigest { payload: self.length, hash: digest })
    }
}

impl Write for CheckedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unwritten.extend_from_slice(bytes);
        self.length += bytes.len() as u64;
        // The kernel can cache an aligned write of 2 MiB as one huge page, which a reader then maps in one step.
        let piece = if self.length < 8 << 20 { 256 << 10 } else { 2 << 20 };
        if let Some(ready @ 1..) = self.unwritten.len().checked_sub((self.length % piece) as usize) {
            self.write_out(ready)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct CheckedFile {
    pub path: PathBuf,
    map: Arc<Mmap>,
    /// Where it starts in `map`, which may hold several.
    start: usize,
    digest: FileDigest,
    /// Which chunks have passed their checksum. One bit for each takes 0.5 MB for a file of 64 GB.
    checked: Box<[AtomicU64]>,
    /// One bit for each chunk that the kernel was asked to read.
    asked_for: Box<[AtomicU64]>,
}

/// Several checked files end to end in one, so that one mapping opens them all and one sync makes them durable.
pub struct Bundle {
    path: PathBuf,
    map: Arc<Mmap>,
}

impl Bundle {
    pub fn open(path: &Path, bytes: u64) -> Result<Self> {
        let file = File::open(path).at(path)?;
        // SAFETY: published files are never written again; replacing one unlinks it, which leaves mappings intact.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }.at(path)?;
        if map.len() as u64 != bytes {
            return Err(Error::damaged(path, format!("it has {} bytes instead of {bytes}", map.len())));
        }
        Ok(Self { path: path.to_owned(), map: map.into() })
    }

    pub(crate) fn file_at(&self, start: u64, digest: FileDigest) -> Result<CheckedFile> {
        let not_named = || Error::damaged(&self.path, "it is not the file that the manifest names");
        if start.saturating_add(digest.file_bytes()) > self.map.len() as u64 {
            return Err(not_named());
        }
        let (path, length) = (self.path.clone(), digest.file_bytes() as usize);
        let [checked, asked_for] = [(); 2].map(|()| (0..length / CHUNK / 64 + 1).map(|_| AtomicU64::new(0)).collect());
        let file = CheckedFile { path, map: self.map.clone(), start: start as usize, digest, checked, asked_for };
        let last = (length - 8) / CHUNK;
        file.ask_for(last..last + 2);
        if file.bytes().last_chunk() == Some(&digest.hash.to_le_bytes()) { Ok(file) } else { Err(not_named()) }
    }
}

impl CheckedFile {
    pub fn open(path: &Path, digest: FileDigest) -> Result<Self> {
        Bundle::open(path, digest.file_bytes())?.file_at(0, digest)
    }

    /// Its payload and its checksums.
    fn bytes(&self) -> &[u8] {
        &self.map[self.start..][..self.digest.file_bytes() as usize]
    }

    pub fn len(&self) -> u64 {
        self.digest.payload
    }

    #[inline(always)]
    pub fn get(&self, range: Range<u64>) -> Result<&[u8]> {
        // The fast path: one word of the bitmap shows that every chunk of the range has been checked.
        let (first, last) = (range.start as usize / CHUNK, range.end as usize / CHUNK);
        if range.end <= self.digest.payload
            && let Some(bytes) = self
                .map
                .get(self.start.wrapping_add(range.start as usize)..self.start + range.end as usize)
                .filter(|_| range.start <= range.end)
            && (self.checked[first / 64].load(Relaxed) >> (first % 64)).trailing_ones() as usize > last - first
        {
            return Ok(bytes);
        }
        self.check_and_get(range)
    }

    #[inline(never)]
    fn check_and_get(&self, range: Range<u64>) -> Result<&[u8]> {
        if range.start > range.end || range.end > self.digest.payload {
            return Err(Error::damaged(&self.path, "an offset points outside the file"));
        }
        let (start, end) = (range.start as usize, range.end as usize);
        let (mut chunk, last) = (start / CHUNK, end.div_ceil(CHUNK));
        while chunk < last {
            let done = (self.checked[chunk / 64].load(Relaxed) >> (chunk % 64)).trailing_ones();
            if done == 0 {
                self.read_ahead(chunk, last);
                self.check_chunk(chunk)?;
            }
            chunk += done.max(1) as usize;
        }
        Ok(&self.bytes()[start..end])
    }

    #[inline]
    pub fn u64_at(&self, offset: u64) -> Result<u64> {
        let bytes = self.get(offset..offset.saturating_add(8))?;
        Ok(bytes.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)))
    }

    /// Asks the kernel for a chunk that is about to be checked, and for more where the file is being read in order.
    fn read_ahead(&self, chunk: usize, end_of_request: usize) {
        // The chunks before it that were checked, in the last 32. Parallel scans and sparse ones leave holes.
        let word = |index: usize| self.checked.get(index).map_or(0, |word| u128::from(word.load(Relaxed)));
        let earlier = ((word(chunk / 64) << 64 | word((chunk / 64).wrapping_sub(1))) >> (32 + chunk % 64)) as u32;
        let wanted = match (earlier.count_ones(), end_of_request - chunk) {
            (24.., _) | (_, SCAN_CHUNKS..) => 2 * SCAN_CHUNKS,
            (_, requested) if earlier >> 30 == 3 => requested.max(8),
            (_, requested) => requested,
        };
        // Asking for half a window at a time keeps the disk ahead of the reader with few calls.
        if !self.is_asked_for(chunk) || !self.is_asked_for(chunk + wanted / 2) {
            self.ask_for(chunk..chunk + wanted);
        }
        let checksum = (self.digest.payload as usize + 8 * chunk) / CHUNK;
        self.ask_for(checksum..checksum + 1);
    }

    fn is_asked_for(&self, chunk: usize) -> bool {
        self.asked_for.get(chunk / 64).is_none_or(|word| word.load(Relaxed) >> (chunk % 64) & 1 == 1)
    }

    /// Left to itself, the kernel reads up to megabytes around each miss. What was asked for is no miss.
    fn ask_for(&self, chunks: Range<usize>) {
        let end = chunks.end.min(self.bytes().len().div_ceil(CHUNK));
        let start = (chunks.start..end).find(|&chunk| !self.is_asked_for(chunk)).unwrap_or(end);
        (start..end).for_each(|chunk| _ = self.asked_for[chunk / 64].fetch_or(1 << (chunk % 64), Relaxed));
        // The kernel cuts a longer request down to the device's own limit.
        #[cfg(unix)]
        for offset in (start * CHUNK..end * CHUNK).step_by(8 * CHUNK) {
            let length = (8 * CHUNK).min((end * CHUNK).min(self.bytes().len()) - offset);
            let _ = self.map.advise_range(memmap2::Advice::WillNeed, self.start + offset, length);
        }
    }

    #[cold]
    fn check_chunk(&self, chunk: usize) -> Result<()> {
        let (payload, checksums) = self.bytes().split_at(self.digest.payload as usize);
        let bytes = &payload[chunk * CHUNK..payload.len().min((chunk + 1) * CHUNK)];
        if checksum_of(bytes, chunk as u64) != checksums[chunk * 8..][..8] {
            return Err(Error::damaged(&self.path, format!("the checksum at byte {} is wrong", chunk * CHUNK)));
        }
        self.checked[chunk / 64].fetch_or(1 << (chunk % 64), Relaxed);
        Ok(())
    }

    pub fn verify(&self) -> Result<()> {
        self.get(0..self.len())?;
        if xxhash_rust::xxh3::xxh3_64(&self.bytes()[self.len() as usize..self.bytes().len() - 8]) != self.digest.hash {
            return Err(Error::damaged(&self.path, "its checksums are not those that the manifest names"));
        }
        Ok(())
    }
}
