//! What wikimill's formats are built from: checksummed mapped files, external sorting and ordered parallel work.
//!
//! `formats/tables.md` specifies the bytes.

mod background;
mod backup;
mod blobs;
pub mod bytes;
mod checked;
mod error;
mod file_lock;
mod keys;
mod last_error;
mod machine;
mod packed;
mod packed_array;
mod parallel;
pub mod protect;
pub mod publish;
mod resources;
mod scratch;
mod sort;
mod symbols;

pub use background::Background;
pub use backup::Backup;
pub use blobs::{BlobTable, BlobWriter};
pub use checked::{Bundle, FileDigest};
pub use error::{Error, IoContext, Malformed, Result};
pub use file_lock::FileLock;
pub use keys::{KeyShard, KeyTable, KeyWriter, Keys, Shard, shared_length};
pub use last_error::{LastError, now};
pub use machine::available_threads;
pub use packed::{Packed, put_packed};
pub use packed_array::{ArrayCursor, PackedArray, PackedArrayWriter};
pub use parallel::{lock, parallel_time, ranges, run_ordered, sum_in_parallel};
pub use resources::{FewerThreads, Resources};
pub use scratch::{KeptTable, ScratchTable, ScratchWriter};
pub use sort::{BatchSize, Records, SortWriter, Sorted, Sorter};
pub use symbols::{SymbolDecoder, SymbolEncoder};
