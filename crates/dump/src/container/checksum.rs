//! The size and checksum of an input, taken from the bytes as they are read.
//!
//! A compressed input gets SHA-1, which is what Wikimedia publishes. SHA-1 is serial, and could not keep up with an
//! uncompressed input. There each worker hashes its own chunk with XXH3, and the checksum is the hash of those hashes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha1::digest::common::hazmat::SerializableState;
use sha1::{Digest, Sha1};
use twox_hash::XxHash3_128;

use super::boundary::ChunkBoundary;
use super::error::Error;
use super::shared_sha1::SharedSha1;
use super::source::SharedFile;

/// How much [`Checksummer::read_more`] reads at a time.
const STEP_BYTES: u64 = 64 << 20;

/// The checksum of an input or of a part of it, in a form that can be saved and continued.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checksum {
    bytes: u64,
    method: Method,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Method {
    Sha1 {
        state: Vec<u8>,
    },
    /// `hashes` has a line of hex digits for each block.
    Blocks {
        block_bytes: u64,
        hashes: String,
    },
}

impl Checksum {
    /// How many bytes it covers.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Adds the next part of the same input. The first part's SHA-1 already covers all parts.
    pub fn append(&mut self, next: &Self) {
        if let (Method::Blocks { hashes, .. }, Method::Blocks { hashes: more, .. }) = (&mut self.method, &next.method) {
            hashes.push_str(more);
            self.bytes += next.bytes;
        }
    }

    /// The method's name, a colon and the hex digits. `None` if a saved state is unreadable.
    pub fn finish(&self) -> Option<String> {
        Some(match &self.method {
            Method::Sha1 { state } => {
                format!(
                    "sha1:{}",
                    String::from_iter(restore(state)?.finalize().iter().map(|byte| format!("{byte:02x}")))
                )
            }
            Method::Blocks { block_bytes, hashes } => {
                let size = if block_bytes % (1 << 20) == 0 {
                    format!("{}M", block_bytes >> 20)
                } else {
                    block_bytes.to_string()
                };
                format!("xxh128-blocks-{size}:{:032x}", XxHash3_128::oneshot(hashes.as_bytes()))
            }
        })
    }
}

fn restore(state: &[u8]) -> Option<Sha1> {
    Sha1::deserialize(state.try_into().ok()?).ok()
}

/// Works out an input's [`Checksum`] while its chunks are read. [`Input::checksummer`](super::Input::checksummer)
/// makes one.
pub struct Checksummer(Running);

enum Running {
    Sha1 { sha1: Arc<SharedSha1>, file: Option<SharedFile>, name: String },
    Blocks(Checksum),
}

impl Checksummer {
    pub(super) fn of_blocks(block_bytes: u64, so_far: Option<Checksum>) -> Self {
        Self(Running::Blocks(
            so_far.unwrap_or(Checksum { bytes: 0, method: Method::Blocks { block_bytes, hashes: String::new() } }),
        ))
    }

    pub(super) fn of_sha1(
        sha1: Arc<SharedSha1>,
        file: Option<SharedFile>,
        name: &str,
        so_far: Option<Checksum>,
    ) -> Self {
        if let Some(Checksum { bytes, method: Method::Sha1 { state } }) = so_far
            && let Some(restored) = restore(&state)
        {
            sha1.resume(restored, bytes);
        }
        Self(Running::Sha1 { sha1, file, name: name.to_owned() })
    }

    /// Takes the boundary of each chunk, in order.
    pub fn add(&mut self, boundary: &ChunkBoundary) {
        if let Running::Blocks(Checksum { bytes, method: Method::Blocks { hashes, .. } }) = &mut self.0
            && let Some((hash, length @ 1..)) = boundary.hash_and_length
        {
            hashes.push_str(&format!("{hash:032x}\n"));
            *bytes += length;
        }
    }

    /// After the last chunk, reads some of what the SHA-1 still lacks. Returns `false` once that is nothing. Only the
    /// first of several parts has much to read.
    pub fn read_more(&self) -> Result<bool, Error> {
        let Running::Sha1 { sha1, file: Some(file), name } = &self.0 else { return Ok(false) };
        file.hash_up_to(sha1.offset() + STEP_BYTES).map_err(|fault| fault.named(name))?;
        Ok(sha1.offset() < file.size)
    }

    /// A SHA-1 may be ahead of the chunks that were added. A resumed run then skips the bytes that it already has.
    pub fn so_far(&self) -> Checksum {
        self.checked_up_to(u64::MAX)
    }

    /// As [`Self::so_far`], but that of a download stops at `position`, since later bytes may have arrived damaged.
    pub fn checked_up_to(&self, position: u64) -> Checksum {
        match &self.0 {
            Running::Blocks(checksum) => checksum.clone(),
            Running::Sha1 { sha1: shared, .. } => {
                let (sha1, bytes) = shared.snapshot_at(position).unwrap_or_else(|| shared.snapshot());
                Checksum { bytes, method: Method::Sha1 { state: SerializableState::serialize(&sha1).to_vec() } }
            }
        }
    }
}
