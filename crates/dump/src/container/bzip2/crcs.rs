//! Checks the CRC of a bzip2 stream whose blocks were decoded by different workers.
//!
//! A stream's CRC is a fold over its blocks: `crc = crc.rotate_left(1) ^ block_crc`. [`StreamCrcs`] summarises any
//! range of blocks so that neighbouring ranges can be joined, even if they lack the stream's start.

use serde::{Deserialize, Serialize};

use crate::container::error::Fault;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::container) struct StreamCrcs {
    /// Set if a stream ends in this range: the value that the fold must have at the start of the range for that
    /// stream's CRC to match, and the offset of the stream's end.
    demand: Option<(u32, u64)>,
    /// The fold of the blocks since the last stream end, or else since the start of the range.
    fold: u32,
    /// The number of those blocks, which is how many bits they rotate an earlier fold.
    turns: u32,
}

impl StreamCrcs {
    pub fn block(crc: u32) -> Self {
        Self { demand: None, fold: crc, turns: 1 }
    }

    pub fn stream_end(stored: u32, offset: u64) -> Self {
        Self { demand: Some((stored, offset)), fold: 0, turns: 0 }
    }

    pub fn append(&mut self, next: Self) -> Result<(), Fault> {
        let Some((expected, offset)) = next.demand else {
            self.fold = self.fold.rotate_left(next.turns) ^ next.fold;
            self.turns = self.turns.wrapping_add(next.turns);
            return Ok(());
        };
        if self.demand.is_some() && self.fold != expected {
            return Err(Fault::corrupt(offset, "bzip2: a stream's CRC does not match its blocks"));
        }
        self.demand.get_or_insert(((expected ^ self.fold).rotate_right(self.turns), offset));
        (self.fold, self.turns) = (next.fold, next.turns);
        Ok(())
    }
}
