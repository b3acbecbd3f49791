//! Sorted runs, in blocks that any thread can read on its own.
//!
//! Each block has a *fence*: a key above all records of the blocks before it, and not above its own first. One more
//! fence lies above the whole run. A spilled run is a table of its compressed blocks, followed by its fences.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};

use zstd::bulk::{Compressor, Decompressor};

use super::Records;
use crate::scratch::{ScratchTable, ScratchWriter};
use crate::{BlobTable, IoContext, Result, lock, shared_length};

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(-3).expect("the level is valid"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// A spilled run keeps no file open until it is merged.
pub(super) enum Run {
    Memory(VecDeque<Fenced<Records>>),
    File(ScratchTable),
}

/// A block, or none after the last fence.
pub(super) struct Fenced<T> {
    pub fence: Vec<u8>,
    pub block: Option<T>,
}

/// Cuts ascending records into blocks of about `block_bytes`. It gives the last fence too, unless there is no record.
pub(super) fn cut<'a>(
    records: impl Iterator<Item = &'a [u8]>,
    block_bytes: usize,
) -> impl Iterator<Item = Fenced<Records>> {
    let (mut records, mut last) = (records.peekable(), None::<&[u8]>);
    std::iter::from_fn(move || {
        let Some(&first) = records.peek() else {
            return last.take().map(|last| Fenced { fence: [last, &[0]].concat(), block: None });
        };
        let fence = first[..last.map_or(first.len().min(64), |last| shared_length(last, first) + 1)].to_vec();
        let mut block = Records::with_capacity(block_bytes / 32, block_bytes.max(first.len()));
        while let Some(record) = records.next_if(|next| block.is_empty() || block.bytes() + next.len() <= block_bytes) {
            block.push(record);
            last = Some(record);
        }
        Some(Fenced { fence, block: Some(block) })
    })
}

pub(super) struct PackedBlock {
    raw_length: u64,
    bytes: Vec<u8>,
}

impl Fenced<Records> {
    pub fn pack(self) -> Fenced<PackedBlock> {
        let block = self.block.map(Records::into_bytes).map(|raw| PackedBlock {
            raw_length: raw.len() as u64,
            bytes: COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&raw)).expect("any bytes can be compressed"),
        });
        Fenced { fence: self.fence, block }
    }
}

pub(super) struct RunWriter {
    table: ScratchWriter,
    fences: Records,
    last_fence: Vec<u8>,
}

impl RunWriter {
    pub fn create(scratch: &Path) -> Result<Self> {
        Ok(Self { table: ScratchWriter::create(scratch)?, fences: Records::default(), last_fence: Vec::new() })
    }

    /// Of several fences without a block, the last one counts.
    pub fn push(&mut self, Fenced { fence, block }: Fenced<PackedBlock>) -> Result<()> {
        let Some(block) = block else {
            self.last_fence = fence;
            return Ok(());
        };
        self.fences.push(&fence);
        self.table.blobs.push(block.raw_length, &block.bytes)
    }

    pub fn finish(mut self) -> Result<ScratchTable> {
        self.fences.iter().chain([&self.last_fence[..]]).try_for_each(|fence| self.table.blobs.push(0, fence))?;
        self.table.finish()
    }
}

pub(super) fn spill(blocks: impl IntoIterator<Item = Fenced<Records>>, scratch: &Path) -> Result<ScratchTable> {
    let mut writer = RunWriter::create(scratch)?;
    blocks.into_iter().try_for_each(|block| writer.push(block.pack()))?;
    writer.finish()
}

/// A mapped run. Its file goes once its last block has been merged.
pub(super) struct OpenFile {
    table: BlobTable,
    _file: ScratchTable,
}

/// A block that the first thread to need it decompresses. Two ranges of keys can share it.
pub(super) struct Block(Mutex<BlockState>);

enum BlockState {
    Packed(Arc<OpenFile>, u64),
    Unpacked(Arc<Records>),
}

impl Block {
    pub fn records(&self) -> Result<Arc<Records>> {
        let mut state = lock(&self.0);
        let records = match &*state {
            BlockState::Unpacked(records) => records.clone(),
            BlockState::Packed(file, index) => {
                let ((raw_length, packed), path) = (file.table.get_keyed(*index)?, file.table.path());
                let raw = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(packed, raw_length as usize)).at(path)?;
                Arc::new(Records::from_bytes(raw).at(path)?)
            }
        };
        *state = BlockState::Unpacked(records.clone());
        Ok(records)
    }
}

/// Gives a run's fences and blocks without reading the blocks.
pub(super) enum RunReader {
    Memory(VecDeque<Fenced<Records>>),
    File { file: Arc<OpenFile>, next: u64 },
}

impl RunReader {
    pub fn open(run: Run) -> Result<Self> {
        Ok(match run {
            Run::Memory(blocks) => Self::Memory(blocks),
            Run::File(file) => Self::File { file: Arc::new(OpenFile { table: file.open()?, _file: file }), next: 0 },
        })
    }

    /// The next block comes with about its size in memory.
    pub fn next(&mut self) -> Result<Option<Fenced<(Block, usize)>>> {
        let block = |state, bytes| (Block(Mutex::new(state)), bytes);
        Ok(match self {
            Self::Memory(blocks) => blocks.pop_front().map(|Fenced { fence, block: records }| Fenced {
                fence,
                block: records.map(|records| {
                    let bytes = records.bytes() + records.len();
                    block(BlockState::Unpacked(records.into()), bytes)
                }),
            }),
            Self::File { file, next } => {
                let (blocks, index) = (file.table.count() / 2, std::mem::replace(next, *next + 1));
                let fence = file.table.get(blocks + index)?.to_vec();
                if index == blocks {
                    *self = Self::Memory(VecDeque::new());
                    return Ok(Some(Fenced { fence, block: None }));
                }
                let bytes = file.table.key(index)? as usize;
                Some(Fenced { fence, block: Some(block(BlockState::Packed(file.clone(), index), bytes)) })
            }
        })
    }
}
