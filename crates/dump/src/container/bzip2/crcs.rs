//! A stream's CRC folds in each block's, in order. This keeps that fold in a form that joins in any grouping, so
//! that chunks and parts can check a stream whose start they never saw.

use serde::{Deserialize, Serialize};

use crate::container::error::Fault;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::container) struct StreamCrcs {
    /// If a stream ends in this run: what the fold must be where the run starts, and the offset of that end.
    demand: Option<(u32, u64)>,
    /// The fold of the blocks since the last stream end, or else since the start of the run.
    fold: u32,
    /// How far those blocks rotate what came before.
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
        let Some((demanded, offset)) = next.demand else {
            self.fold = self.fold.rotate_left(next.turns) ^ next.fold;
            self.turns = self.turns.wrapping_add(next.turns);
            return Ok(());
        };
        if self.demand.is_some() && self.fold != demanded {
            return Err(Fault::corrupt(offset, "bzip2: a stream's CRC does not match its blocks"));
        }
        self.demand.get_or_insert(((demanded ^ self.fold).rotate_right(self.turns), offset));
        (self.fold, self.turns) = (next.fold, next.turns);
        Ok(())
    }
}
