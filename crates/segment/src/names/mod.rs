//! The index of names: each folded label, alias, lemma and title with the entities that bear it, and a tree that finds
//! the most popular bearers of any range of names. `formats/names.md` specifies the bytes.

mod best;
mod extract;
mod temporary;
mod verify;
mod write;

use std::ops::Range;
use std::path::Path;

pub use best::BestBearers;
pub(crate) use extract::NameKeys;
use tempfile::TempDir;
use wikimill_disk::{KeyTable, PackedArray};
pub use write::{push_name, write_names};

use crate::read::Files;
use crate::{Result, Table};

/// How many places of one level of the tree of peaks lie under one of the next.
const FAN_OUT: u64 = 16;

/// A name's *number* is its ordinal among the keys. The bearers of all names, in order, each have a *place*.
pub struct NameIndex {
    /// The kind of entity in one byte, and the folded name.
    pub keys: KeyTable,
    starts: PackedArray,
    bearers: PackedArray,
    peaks: PackedArray,
    /// Where each level of the peaks starts, the lowest first.
    levels: Vec<u64>,
    /// Holds the files of an index that is not part of the store.
    _directory: Option<TempDir>,
}

/// An entity that has some name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bearer {
    pub ordinal: u32,
    /// Grows with an item's number of sitelinks, and with any other entity's number of labels.
    pub popularity: u8,
}

impl Bearer {
    fn packed(self) -> u64 {
        u64::from(self.ordinal) << 8 | u64::from(self.popularity)
    }

    #[inline]
    fn unpack(packed: u64) -> Self {
        Self { ordinal: (packed >> 8) as u32, popularity: packed as u8 }
    }
}

/// The length of each level of the peaks over so many bearers.
fn level_lengths(bearers: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(bearers), |&below| (below > FAN_OUT).then(|| below.div_ceil(FAN_OUT))).skip(1)
}

impl NameIndex {
    pub(crate) fn open(files: &Files) -> Result<Self> {
        let bearers = files.array(Table::NameBearers)?;
        let starts =
            level_lengths(bearers.count()).scan(0, |next, length| Some(std::mem::replace(next, *next + length)));
        Ok(Self {
            keys: files.keys(Table::Names)?,
            starts: files.array(Table::NameStarts)?,
            peaks: files.array(Table::NamePeaks)?,
            levels: starts.collect(),
            bearers,
            _directory: None,
        })
    }

    fn path(&self) -> &Path {
        self.bearers.blobs().path()
    }

    /// The places of the bearers of the names with these numbers.
    fn places(&self, numbers: Range<u64>) -> Result<Range<u64>> {
        Ok(self.starts.get(numbers.start)?..self.starts.get(numbers.end)?.min(self.bearers.count()))
    }

    /// How many bearers the name with this number has.
    pub fn bearer_count(&self, number: u64) -> Result<u64> {
        self.places(number..number + 1).map(|places| places.end.saturating_sub(places.start))
    }

    /// The ordinals of the bearers of the name with this number, ascending.
    pub fn bearers_of(&self, number: u64) -> Result<impl Iterator<Item = Result<u32>>> {
        let mut bearers = self.bearers.cursor();
        Ok(self.places(number..number + 1)?.map(move |place| Ok(Bearer::unpack(bearers.get(place)?).ordinal)))
    }

    /// The key of the name whose bearer is at this place.
    pub fn key_at(&self, place: u64) -> Result<Vec<u8>> {
        let mut key = Vec::with_capacity(64);
        self.keys.key_into(self.starts.lower_bound(place + 1)?.wrapping_sub(1), &mut key)?;
        Ok(key)
    }
}
