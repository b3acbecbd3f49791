//! Reading many scattered keys. Each waits for memory twice, so several are loaded at once.

use std::ops::Range;

use super::{KeyTable, Shard};
use crate::{IoContext, Result};

/// About as many loads as a core keeps under way.
const AT_ONCE: usize = 16;

/// Gives the keys with some ordinals, in the order of those.
pub struct Keys<'a, I> {
    table: &'a KeyTable,
    ordinals: I,
    /// The shard that was used last, and the ordinals of its keys.
    recent: Option<(Shard<'a>, Range<u64>)>,
    /// The ordinals that are being loaded, the next one last, each with its shard and its place there.
    loading: Vec<(u64, Shard<'a>, usize)>,
}

impl KeyTable {
    /// Quicker than [`Self::key_into`] for each.
    pub fn keys<I: IntoIterator<Item = u64>>(&self, ordinals: I) -> Keys<'_, I::IntoIter> {
        let ordinals = ordinals.into_iter();
        Keys { table: self, loading: Vec::with_capacity(ordinals.size_hint().0.min(AT_ONCE)), ordinals, recent: None }
    }
}

impl<I: Iterator<Item = u64>> Keys<'_, I> {
    /// Appends the next key, and returns its ordinal.
    #[inline]
    pub fn next_into(&mut self, out: &mut Vec<u8>) -> Result<Option<u64>> {
        if self.loading.is_empty() {
            self.load_more()?;
        }
        let Some((ordinal, shard, place)) = self.loading.pop() else { return Ok(None) };
        shard.key_into(place, out).at(self.table.blobs.path()).map(|()| Some(ordinal))
    }

    fn load_more(&mut self) -> Result<()> {
        for ordinal in self.ordinals.by_ref().take(AT_ONCE) {
            let (shard, held) = match &self.recent {
                Some(recent) if recent.1.contains(&ordinal) => recent,
                _ => {
                    let (first, shard) = self.table.shard(self.table.blobs.locate(ordinal)?.0)?;
                    &*self.recent.insert((shard, first..first.saturating_add(shard.count() as u64)))
                }
            };
            let place = ordinal.wrapping_sub(held.start) as usize;
            shard.prefetch_start(place);
            self.loading.push((ordinal, *shard, place));
        }
        self.loading.iter().for_each(|(_, shard, place)| _ = shard.block_of(*place));
        self.loading.reverse();
        Ok(())
    }
}
