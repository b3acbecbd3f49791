//! Which articles belong to a copy of their item that a newer one replaces.

use std::path::PathBuf;

use roaring::RoaringBitmap;
use wikimill_disk::{PackedArray, PackedArrayWriter};

use super::Linker;
use crate::Result;
use crate::first_pass::loose::Origin;

/// Sitelinks of one item that are out of date.
pub enum OldSitelinks {
    /// All of the item's sitelinks in this input.
    Input(u16),
    /// Those between this block and the item's next block. They need not be in the block itself, since an export has
    /// its articles after all its entities.
    Blocks { first: Origin, end: u32 },
}

/// Combines an item and a block into a key that sorts by item, then by block.
fn key(item: u32, block: u32) -> u64 {
    u64::from(item) << 32 | u64::from(block)
}

#[derive(Clone, Default)]
struct Items {
    /// The items that lose all their links in an input.
    wholly: RoaringBitmap,
    /// The items that lose only the links in some blocks.
    partly: RoaringBitmap,
}

pub struct SupersededWriter {
    by_input: Vec<Items>,
    bounds: PackedArrayWriter,
    path: PathBuf,
}

impl SupersededWriter {
    pub fn new(linker: &Linker<'_>) -> Result<Self> {
        let path = linker.job.scratch.join("superseded");
        Ok(Self {
            by_input: vec![Items::default(); linker.job.inputs.len()],
            bounds: PackedArrayWriter::create(&path)?,
            path,
        })
    }

    /// Items must ascend, and an item's blocks too.
    pub fn push(&mut self, item: u32, links: OldSitelinks) -> Result<()> {
        match links {
            OldSitelinks::Input(input) => drop(self.by_input[usize::from(input)].wholly.insert(item)),
            OldSitelinks::Blocks { first, end } => {
                self.by_input[usize::from(first.input)].partly.insert(item);
                [first.block, end].into_iter().try_for_each(|block| self.bounds.push(key(item, block)))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Superseded> {
        Ok(Superseded { by_input: self.by_input, bounds: PackedArray::open(&self.path, self.bounds.finish()?)? })
    }
}

pub struct Superseded {
    by_input: Vec<Items>,
    /// The start and end of each range of blocks. They are on disk, since two whole dumps can be joined in one file.
    bounds: PackedArray,
}

impl Superseded {
    /// `None` if the link to `item` at `origin` is current. Otherwise, which triples of its article to drop with it:
    /// those of one block, or of the whole input if the block is [`Origin::OUTSIDE`].
    #[inline]
    pub fn scope_of(&self, item: u32, origin: Origin) -> Result<Option<Origin>> {
        let Some(items) = self.by_input.get(usize::from(origin.input)) else { return Ok(None) };
        if items.wholly.contains(item) {
            return Ok(Some(origin.whole_input()));
        }
        let is_in_range = items.partly.contains(item) && self.bounds.lower_bound(key(item, origin.block) + 1)? % 2 == 1;
        Ok(is_in_range.then_some(origin))
    }
}
