//! The log's frames: a kind, a length, a checksum and a payload.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;
use wikimill_disk::{Error, IoContext, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameKind {
    Page,
    /// Compressed [fragments](super::fragment) of entities.
    Fragments,
    /// Compressed records about subjects that no entity owns.
    Subjects,
    /// How many blocks opened since the last frame of this kind. The frames in between number their blocks from 1.
    Openings,
    /// Where the next frames of the kinds above are. This kind and the following are in the index.
    Extent,
    /// The entities in a page. Linking thus finds repeated ones without reading the pages.
    PagedOwners,
    /// The entities that have fragments.
    LooseOwners,
    /// An entity whose opening triple is in a fragment.
    LooseOpening,
}

impl FrameKind {
    const ALL: [Self; 8] = {
        use FrameKind::*;
        [Page, Fragments, Subjects, Openings, Extent, PagedOwners, LooseOwners, LooseOpening]
    };

    pub(super) fn is_in_index(self) -> bool {
        self as u8 >= Self::Extent as u8
    }
}

const HEADER_BYTES: usize = 17;

fn header_of(kind: FrameKind, payload: &[u8]) -> [u8; HEADER_BYTES] {
    let mut header = [kind as u8; HEADER_BYTES];
    header[1..9].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[9..].copy_from_slice(&XxHash3_64::oneshot_with_seed(kind as u64, payload).to_le_bytes());
    header
}

fn length_in(header: &[u8; HEADER_BYTES]) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| header[1 + index]))
}

fn checked_kind(header: &[u8; HEADER_BYTES], payload: &[u8], path: &Path) -> Result<FrameKind> {
    let kind = FrameKind::ALL.get(usize::from(header[0])).filter(|&&kind| header_of(kind, payload) == *header);
    kind.copied().ok_or_else(|| Error::damaged(path, "an encoded chunk fails its checksum"))
}

pub(super) fn put_frame(out: &mut dyn Write, kind: FrameKind, payload: &[u8]) -> io::Result<()> {
    out.write_all(&header_of(kind, payload)).and_then(|()| out.write_all(payload))
}

/// The frames of an extent that was read from `path`.
pub fn frames_in<'a>(mut bytes: &'a [u8], path: &'a Path) -> impl Iterator<Item = Result<(FrameKind, &'a [u8])>> {
    std::iter::from_fn(move || {
        let (header, rest) = bytes.split_first_chunk()?;
        let payload;
        (payload, bytes) = rest.split_at(length_in(header).min(rest.len() as u64) as usize);
        Some(checked_kind(header, payload, path).map(|kind| (kind, payload)))
    })
}

pub struct IndexReader {
    file: Take<BufReader<File>>,
    pub path: PathBuf,
}

impl IndexReader {
    pub(super) fn open(path: PathBuf, bytes: Range<u64>) -> Result<Self> {
        let mut file = File::open(&path).at(&path)?;
        if file.metadata().at(&path)?.len() < bytes.end {
            return Err(Error::damaged(&path, "it is cut short"));
        }
        file.seek(SeekFrom::Start(bytes.start)).at(&path)?;
        Ok(Self { file: BufReader::new(file).take(bytes.end - bytes.start), path })
    }

    pub fn next(&mut self) -> Result<Option<(FrameKind, Vec<u8>)>> {
        if self.file.limit() == 0 {
            return Ok(None);
        }
        let (mut header, mut payload) = ([0; HEADER_BYTES], Vec::new());
        self.file.read_exact(&mut header).at(&self.path)?;
        self.file.by_ref().take(length_in(&header).min(1 << 30)).read_to_end(&mut payload).at(&self.path)?;
        Ok(Some((checked_kind(&header, &payload, &self.path)?, payload)))
    }
}
