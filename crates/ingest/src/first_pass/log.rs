//! The append-only files that hold encoded chunks between the first pass and linking.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;
use wikimill_disk::{Error, IoContext, Result};
use wikimill_model::{Dropped, EntityId, Kinds, Unclaimed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Misspelling;
use wikimill_segment::Declaration;

/// Pages and loose triples.
const BODY_FILE: &str = "segments";
/// Lists the entities in the body file, so that linking finds repeated ones without reading the body.
const OWNERS_FILE: &str = "owners";

/// An encoded chunk is normally far smaller. One from a whole gzip member can be larger, and spills to disk.
const CHUNK_BYTES_IN_MEMORY: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameKind {
    Page,
    /// Loose triples of entities. They are compressed, since all of a shuffled input ends up here.
    LooseEntities,
    Subjects,
    /// How many blocks opened since the last frame of this kind. The frames in between number their blocks from 1.
    Openings,
    PagedOwners,
    LooseOwners,
    /// An entity whose opening triple is among the loose triples.
    LooseOpening,
    /// Where an encoded chunk starts in the body, so that it can be sampled.
    Bookmark,
}

const KINDS: [FrameKind; 8] = [
    FrameKind::Page,
    FrameKind::LooseEntities,
    FrameKind::Subjects,
    FrameKind::Openings,
    FrameKind::PagedOwners,
    FrameKind::LooseOwners,
    FrameKind::LooseOpening,
    FrameKind::Bookmark,
];

/// Kind, length and checksum.
const HEADER_BYTES: usize = 17;

/// What one chunk of input became.
pub struct EncodedChunk {
    files: [SpooledTempFile; 2],
    scratch: PathBuf,
    /// What the chunk had, kept or not.
    pub kinds: Kinds,
    /// The last entity that began in it.
    pub last_entity: Option<EntityId>,
    /// How many times it says that something is an item, property or lexeme.
    pub entities: u64,
    /// Whether its last triple is a claim or part of a statement; absent if it has none.
    pub ends_in_statements: Option<bool>,
    pub declared: Declaration,
    pub dropped: Dropped,
    pub unclaimed: Unclaimed,
    /// For each property, a value that is either a URL or a misspelled entity. Only linking can tell which.
    pub doubtful_values: BTreeMap<u32, Misspelling>,
    pub misspelling: Option<Misspelling>,
}

impl EncodedChunk {
    pub(super) fn new(scratch: &Path) -> Self {
        let files = [(); 2].map(|()| tempfile::spooled_tempfile_in(CHUNK_BYTES_IN_MEMORY, scratch));
        Self {
            files,
            scratch: scratch.to_owned(),
            kinds: Kinds::NONE,
            last_entity: None,
            entities: 0,
            ends_in_statements: None,
            declared: Declaration::default(),
            dropped: Dropped::default(),
            unclaimed: Unclaimed::default(),
            doubtful_values: BTreeMap::new(),
            misspelling: None,
        }
    }

    pub(super) fn put(&mut self, kind: FrameKind, payload: &[u8]) -> Result<()> {
        if payload.is_empty() {
            return Ok(());
        }
        let mut header = [kind as u8; HEADER_BYTES];
        header[1..9].copy_from_slice(&(payload.len() as u64).to_le_bytes());
        header[9..].copy_from_slice(&xxh3_64_with_seed(payload, kind as u64).to_le_bytes());
        let file = &mut self.files[usize::from(kind as u8 >= FrameKind::PagedOwners as u8)];
        file.write_all(&header).and_then(|()| file.write_all(payload)).at(&self.scratch)
    }
}

/// The valid length of each of the log's two files. Whatever a crash left beyond it is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLength([u64; 2]);

impl LogLength {
    pub fn bytes(self) -> u64 {
        self.0[0]
    }
}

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

    pub fn bytes(&self) -> u64 {
        self.end.bytes() - self.start.bytes()
    }
}

pub struct ChunkLog {
    files: [(Arc<File>, PathBuf); 2],
    length: LogLength,
}

impl ChunkLog {
    /// The names of the log's files.
    pub const FILES: [&str; 2] = [BODY_FILE, OWNERS_FILE];

    /// Creates the log in `directory`, or continues it from `length`.
    pub fn open(directory: &Path, length: LogLength) -> Result<Self> {
        let open = |name: &str, length: u64| {
            let path = directory.join(name);
            let file = File::options().create(true).append(true).open(&path).at(&path)?;
            if file.metadata().at(&path)?.len() < length {
                return Err(Error::damaged(&path, "it is shorter than its checkpoint"));
            }
            file.set_len(length).at(&path).map(|()| (Arc::new(file), path))
        };
        Ok(Self { files: [open(BODY_FILE, length.0[0])?, open(OWNERS_FILE, length.0[1])?], length })
    }

    pub fn append(&mut self, mut encoded: EncodedChunk) -> Result<()> {
        if encoded.last_entity.is_some() {
            encoded.put(FrameKind::Bookmark, &self.length.bytes().to_be_bytes())?;
        }
        for ((spool, (file, path)), length) in encoded.files.into_iter().zip(&mut self.files).zip(&mut self.length.0) {
            *length += match spool.into_inner() {
                tempfile::SpooledData::InMemory(bytes) => file.write_all(bytes.get_ref()).map(|()| bytes.position()),
                tempfile::SpooledData::OnDisk(mut spilled) => {
                    spilled.rewind().and_then(|()| io::copy(&mut spilled, &mut &**file))
                }
            }
            .at(path)?;
        }
        Ok(())
    }

    pub fn length(&self) -> LogLength {
        self.length
    }

    /// Returns a closure that syncs the log up to [`Self::length`], so that another thread can run it.
    pub fn syncing(&self) -> impl FnOnce() -> Result<()> + use<> {
        let files = self.files.clone();
        move || files.iter().try_for_each(|(file, path)| file.sync_data().at(path))
    }
}

pub struct FrameReader {
    file: BufReader<File>,
    pub path: PathBuf,
    length: u64,
    remaining: u64,
}

impl FrameReader {
    pub fn body(span: &LogSpan) -> Result<Self> {
        Self::open(span.directory.join(BODY_FILE), span.start.0[0], span.end.0[0])
    }

    pub fn owners(span: &LogSpan) -> Result<Self> {
        Self::open(span.directory.join(OWNERS_FILE), span.start.0[1], span.end.0[1])
    }

    fn open(path: PathBuf, start: u64, remaining: u64) -> Result<Self> {
        let file = File::open(&path).at(&path)?;
        if file.metadata().at(&path)?.len() < remaining {
            return Err(Error::damaged(&path, "it is cut short"));
        }
        let mut reader = Self { file: BufReader::new(file), path, length: remaining, remaining };
        reader.skip(start).map(|()| reader)
    }

    pub fn position(&self) -> u64 {
        self.length - self.remaining
    }

    pub fn skip(&mut self, bytes: u64) -> Result<()> {
        self.remaining = self.remaining.saturating_sub(bytes);
        self.file.seek_relative(bytes as i64).at(&self.path)
    }

    pub fn next(&mut self) -> Result<Option<(FrameKind, Vec<u8>)>> {
        if self.remaining == 0 {
            return Ok(None);
        }
        let (mut kind, mut numbers) = ([0], [[0; 8]; 2]);
        self.file
            .read_exact(&mut kind)
            .and_then(|()| self.file.read_exact(numbers.as_flattened_mut()))
            .at(&self.path)?;
        let [length, checksum] = numbers.map(u64::from_le_bytes);
        let damaged = || Error::damaged(&self.path, "an encoded chunk fails its checksum");
        let kind = *KINDS.get(usize::from(kind[0])).ok_or_else(damaged)?;
        let remaining = self.remaining.checked_sub(length.saturating_add(HEADER_BYTES as u64));
        self.remaining = remaining.filter(|_| length < 1 << 30).ok_or_else(damaged)?;
        let mut payload = Vec::with_capacity(length as usize);
        self.file.by_ref().take(length).read_to_end(&mut payload).at(&self.path)?;
        if xxh3_64_with_seed(&payload, kind as u64) == checksum { Ok(Some((kind, payload))) } else { Err(damaged()) }
    }
}
