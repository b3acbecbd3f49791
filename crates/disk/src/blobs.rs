//! The layout of every table file: a sequence of byte strings, called blobs, each with a 64-bit key.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use tempfile::SpooledTempFile;

use crate::checked::{Bundle, CheckedFile, CheckedWriter, drain_spool, spool_beside};
use crate::{Error, FileDigest, IoContext, Result, ranges};

pub(crate) const ENTRY_BYTES: u64 = 16;

/// Writes a [`BlobTable`] in constant memory.
pub struct BlobWriter {
    pub(crate) file: CheckedWriter,
    pub(crate) directory: BufWriter<SpooledTempFile>,
    pub(crate) count: u64,
}

impl BlobWriter {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self::in_file(File::create(path).at(path)?, path))
    }

    pub(crate) fn in_file(file: File, path: &Path) -> Self {
        Self { file: CheckedWriter::new(file, path), directory: spool_beside(path), count: 0 }
    }

    /// How many blobs were pushed.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Keys must not descend if the table is to be searched by key.
    pub fn push(&mut self, key: u64, blob: &[u8]) -> Result<()> {
        self.push_joined(key, [blob])
    }

    /// Pushes one blob that is these parts end to end.
    pub fn push_joined<const N: usize>(&mut self, key: u64, parts: [&[u8]; N]) -> Result<()> {
        parts.into_iter().try_for_each(|part| self.file.write_all(part)).at(&self.file.path)?;
        self.count += 1;
        let entry = [key.to_le_bytes(), self.file.len().to_le_bytes()];
        self.directory.write_all(entry.as_flattened()).at(&self.file.path)
    }

    pub fn finish(self) -> Result<FileDigest> {
        let count = self.count;
        self.finish_with(count)
    }

    /// `items` is how many values or keys the blobs hold together.
    pub(crate) fn finish_with(mut self, items: u64) -> Result<FileDigest> {
        drain_spool(&mut self.directory, &mut self.file).at(&self.file.path)?;
        let footer = [self.count.to_le_bytes(), items.to_le_bytes()];
        self.file.write_all(footer.as_flattened()).at(&self.file.path)?;
        self.file.finish()
    }
}

/// A mapped sequence of byte strings. Whatever it returns has passed its checksum.
pub struct BlobTable {
    file: CheckedFile,
    directory: u64,
    count: u64,
    items: u64,
}

impl BlobTable {
    pub fn open(path: &Path, digest: FileDigest) -> Result<Self> {
        Self::of(CheckedFile::open(path, digest)?)
    }

    /// The one that begins at byte `start` of a bundle.
    pub fn open_in(bundle: &Bundle, start: u64, digest: FileDigest) -> Result<Self> {
        Self::of(bundle.file_at(start, digest)?)
    }

    fn of(file: CheckedFile) -> Result<Self> {
        let path = &file.path;
        let footer = file.len().saturating_sub(16);
        let (count, items) = (file.u64_at(footer)?, file.u64_at(footer + 8)?);
        // No valid table is this dense: the densest, an array of equal values, takes a seventh of a byte for each.
        if items / 8 > footer {
            return Err(Error::damaged(path, "it counts more items than it can hold"));
        }
        let directory = footer.checked_sub(count.saturating_mul(ENTRY_BYTES));
        let directory = directory.ok_or_else(|| Error::damaged(path, "its directory is larger than the file"))?;
        Ok(Self { file, directory, count, items })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn items(&self) -> u64 {
        self.items
    }

    #[inline]
    fn entry(&self, index: u64) -> Result<u64> {
        if index >= self.count {
            return Err(Error::damaged(self.path(), "something refers to an entry past its end"));
        }
        Ok(self.directory + index * ENTRY_BYTES)
    }

    #[inline]
    pub fn key(&self, index: u64) -> Result<u64> {
        self.file.u64_at(self.entry(index)?)
    }

    /// A blob's key and byte range. A directory entry holds a key and an end offset, so the blob's start is the last
    /// word of the entry before.
    #[inline]
    fn keyed_span(&self, index: u64) -> Result<(u64, Range<u64>)> {
        let entry = self.entry(index)?;
        let words = self.file.get(entry - if index == 0 { 0 } else { 8 }..entry + ENTRY_BYTES)?.as_chunks().0;
        let from_end = |place: usize| words.len().checked_sub(place).map_or(0, |at| u64::from_le_bytes(words[at]));
        Ok((from_end(2), from_end(3)..from_end(1)))
    }

    #[inline]
    pub fn get(&self, index: u64) -> Result<&[u8]> {
        Ok(self.get_keyed(index)?.1)
    }

    /// A blob with its key.
    #[inline]
    pub fn get_keyed(&self, index: u64) -> Result<(u64, &[u8])> {
        let (key, span) = self.keyed_span(index)?;
        Ok((key, self.file.get(span)?))
    }

    /// The byte range `part` of a blob, cut to the blob's length. The rest of the blob is not read or checked.
    #[inline]
    pub fn get_part(&self, index: u64, part: Range<u64>) -> Result<&[u8]> {
        let (_, span) = self.keyed_span(index)?;
        let clamp = |offset: u64| span.start.saturating_add(offset).min(span.end);
        self.file.get(clamp(part.start)..clamp(part.end))
    }

    /// How many blobs have a key below `key`.
    #[inline]
    pub fn lower_bound(&self, key: u64) -> Result<u64> {
        self.count_keys(|other| other < key)
    }

    /// Counts the leading keys for which `is_before` is true, by binary search. The last steps search one slice, so
    /// that its checksums are tested only once.
    #[inline]
    fn count_keys(&self, is_before: impl Fn(u64) -> bool) -> Result<u64> {
        let (mut start, mut length) = (0, self.count);
        while length > 2048 {
            let half = length / 2;
            start = std::hint::select_unpredictable(is_before(self.key(start + half)?), start + half, start);
            length -= half;
        }
        let first = self.directory + start * ENTRY_BYTES;
        let entries = self.file.get(first..first + length * ENTRY_BYTES)?.as_chunks().0;
        Ok(start + entries.partition_point(|&entry| is_before(u128::from_le_bytes(entry) as u64)) as u64)
    }

    /// The last blob whose key is at most `key`.
    #[inline]
    pub fn floor(&self, key: u64) -> Result<Option<u64>> {
        Ok(self.count_keys(|other| other <= key)?.checked_sub(1))
    }

    /// The last of `blobs` whose key is at most `key`, or else the first. It is quickest near their start.
    #[inline]
    pub fn floor_from(&self, blobs: Range<u64>, key: u64) -> Result<u64> {
        let (mut start, mut step) = (blobs.start, 1);
        while start + step < blobs.end && self.key(start + step)? <= key {
            (start, step) = (start + step, step * 4);
        }
        Ok(partition_point(start + 1..blobs.end.min(start + step), |index| Ok(self.key(index)? <= key))? - 1)
    }

    /// The length of some consecutive blobs together.
    pub fn bytes_of(&self, blobs: Range<u64>) -> Result<u64> {
        if blobs.is_empty() {
            return Ok(0);
        }
        Ok(self.keyed_span(blobs.end - 1)?.1.end.saturating_sub(self.keyed_span(blobs.start)?.1.start))
    }

    /// Finds an item in a table whose keys are the number of items in earlier blobs. Returns the index of the blob, and
    /// the item's index within it.
    #[inline]
    pub fn locate(&self, item: u64) -> Result<(u64, usize)> {
        let index = self
            .floor(item)?
            .ok_or_else(|| Error::damaged(self.path(), "something refers to an item that it lacks"))?;
        Ok((index, item.wrapping_sub(self.key(index)?) as usize))
    }

    /// The index of the last blob with exactly this key.
    pub fn position(&self, key: u64) -> Result<Option<u64>> {
        match self.floor(key)? {
            Some(index) if self.key(index)? == key => Ok(Some(index)),
            _ => Ok(None),
        }
    }

    /// The last blob with exactly this key.
    pub fn find(&self, key: u64) -> Result<Option<&[u8]>> {
        self.position(key)?.map(|index| self.get(index)).transpose()
    }

    /// The file's bytes, in pieces that are each worth a job.
    pub fn pieces(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        ranges(self.file.len(), 16 << 20)
    }

    /// Checks one of its [pieces](Self::pieces), so that [`Self::verify`] need not.
    pub fn verify_piece(&self, bytes: Range<u64>) -> Result<()> {
        self.file.get(bytes).map(drop)
    }

    /// Checks every byte of the file.
    pub fn verify(&self) -> Result<()> {
        self.file.verify()
    }
}

/// The first index of `range` for which `is_before` is false.
#[inline]
pub(crate) fn partition_point(range: Range<u64>, mut is_before: impl FnMut(u64) -> Result<bool>) -> Result<u64> {
    let (mut start, mut length) = (range.start, range.end.saturating_sub(range.start));
    while length > 0 {
        let half = length / 2;
        start = std::hint::select_unpredictable(is_before(start + half)?, start + length - half, start);
        length = half;
    }
    Ok(start)
}
