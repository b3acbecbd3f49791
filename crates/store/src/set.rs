//! Sets of entities.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use roaring::{MultiOps, RoaringBitmap};

/// Some entities of one [`Store`](crate::Store), which can list them in order of id. Sets of different stores must not
/// be combined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntitySet(pub(crate) RoaringBitmap);

impl EntitySet {
    pub fn len(&self) -> u64 {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Splits off the `count` members with the smallest ids.
    pub fn take_first(&mut self, count: u64) -> Self {
        let Some(boundary) = u32::try_from(count).ok().and_then(|count| self.0.select(count)) else {
            return std::mem::take(self);
        };
        let mut first = self.clone();
        first.0.remove_range(boundary..);
        self.0.remove_range(..boundary);
        first
    }

    /// `count` of its members, evenly spread in order of id. All of them, if it has no more.
    pub fn spread(&self, count: u64) -> Self {
        let (all, count) = (self.len(), count.min(self.len()));
        Self((0..count).filter_map(|index| self.0.select(((2 * index + 1) * all / (2 * count)) as u32)).collect())
    }

    /// Keeps only the members that come before all of `other`.
    pub fn keep_before(&mut self, other: &Self) {
        other.0.min().map(|first| self.0.remove_range(first..));
    }

    pub fn union(sets: impl IntoIterator<Item = Self>) -> Self {
        Self(sets.into_iter().map(|set| set.0).union())
    }

    /// The members whose turn in `verdicts` is `true`, which has one for each member in order.
    pub fn filtered(&self, verdicts: impl IntoIterator<Item = bool>) -> Self {
        let passing = self.0.iter().zip(verdicts).filter_map(|(ordinal, passes)| passes.then_some(ordinal));
        Self(RoaringBitmap::from_sorted_iter(passing).expect("a bitmap's members ascend"))
    }
}

/// Where ordinals are dense, setting bits and handing them over is several times as quick as inserting each.
pub(crate) fn bitmap_of(ordinals: &[u32]) -> RoaringBitmap {
    let (Some(&least), Some(&greatest)) = (ordinals.iter().min(), ordinals.iter().max()) else {
        return RoaringBitmap::new();
    };
    let first = least / 8 * 8;
    let length = (greatest - first) as usize / 8 + 1;
    if length > ordinals.len() {
        return ordinals.iter().collect();
    }
    let mut bits = vec![0u8; length];
    ordinals.iter().for_each(|&ordinal| bits[(ordinal - first) as usize / 8] |= 1 << (ordinal % 8));
    RoaringBitmap::from_lsb0_bytes(first, &bits)
}

macro_rules! set_operation {
    ($operation:ident $method:ident, $assigning:ident $assign:ident) => {
        impl $assigning<&Self> for EntitySet {
            fn $assign(&mut self, other: &Self) {
                self.0.$assign(&other.0);
            }
        }

        impl $operation<&Self> for EntitySet {
            type Output = Self;

            fn $method(self, other: &Self) -> Self {
                Self(self.0.$method(&other.0))
            }
        }
    };
}

set_operation!(BitAnd bitand, BitAndAssign bitand_assign);
set_operation!(BitOr bitor, BitOrAssign bitor_assign);
set_operation!(Sub sub, SubAssign sub_assign);
