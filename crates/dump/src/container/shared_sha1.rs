//! One SHA-1 of an input that several threads read, each at its own position.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use sha1::{Digest, Sha1};

/// A SHA-1 that all readers of an input offer their bytes to. It takes those that continue what it has.
#[derive(Default)]
pub(super) struct SharedSha1 {
    sha1: Mutex<Sha1>,
    /// Changes only while `sha1` is locked. Readers that are behind it need no lock.
    offset: AtomicU64,
    /// A distance in bytes, and the SHA-1 at its last few multiples.
    marks: Option<(u64, Mutex<VecDeque<Snapshot>>)>,
}

/// A SHA-1, and how many bytes it covers.
type Snapshot = (Sha1, u64);

/// Reading is never this many chunks ahead of the checks.
const MARKS: usize = 4096;

impl SharedSha1 {
    /// It can [go back](Self::snapshot_at) to the end of a recent chunk of `step` bytes.
    pub fn with_marks(step: u64) -> Self {
        Self { marks: Some((step, Mutex::default())), ..Self::default() }
    }

    pub fn snapshot_at(&self, offset: u64) -> Option<Snapshot> {
        let marks = self.marks.as_ref()?.1.lock().unwrap_or_else(PoisonError::into_inner);
        marks.iter().rfind(|mark| mark.1 == offset).cloned()
    }

    pub fn offset(&self) -> u64 {
        self.offset.load(Ordering::Acquire)
    }

    /// Goes on from a SHA-1 of the bytes before `offset`.
    pub fn resume(&self, saved: Sha1, offset: u64) {
        let mut sha1 = self.sha1.lock().unwrap_or_else(PoisonError::into_inner);
        *sha1 = saved;
        self.offset.store(offset, Ordering::Release);
    }

    pub fn snapshot(&self) -> Snapshot {
        let sha1 = self.sha1.lock().unwrap_or_else(PoisonError::into_inner);
        (sha1.clone(), self.offset())
    }

    pub fn offer(&self, start: u64, bytes: &[u8]) {
        let range = start..start + bytes.len() as u64;
        if !range.contains(&self.offset()) {
            return;
        }
        let mut sha1 = self.sha1.lock().unwrap_or_else(PoisonError::into_inner);
        while range.contains(&self.offset()) {
            let next_mark = self.marks.as_ref().map(|(step, _)| (self.offset() + 1).next_multiple_of(*step));
            let end = next_mark.map_or(range.end, |mark| mark.min(range.end));
            sha1.update(&bytes[(self.offset() - start) as usize..(end - start) as usize]);
            self.offset.store(end, Ordering::Release);
            if let Some((_, marks)) = self.marks.as_ref().filter(|_| next_mark == Some(end)) {
                let mut marks = marks.lock().unwrap_or_else(PoisonError::into_inner);
                if marks.len() == MARKS {
                    marks.pop_front();
                }
                marks.push_back((sha1.clone(), end));
            }
        }
    }
}

/// Offers all that it reads to a SHA-1.
pub(super) struct Offering<R> {
    pub reader: R,
    pub offset: u64,
    pub sha1: Arc<SharedSha1>,
}

impl<R: Read> Read for Offering<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.sha1.offer(self.offset, &buffer[..count]);
        self.offset += count as u64;
        Ok(count)
    }
}
