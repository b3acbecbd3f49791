//! Sets of entities.

use std::collections::BTreeSet;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use itertools::Itertools;
use roaring::{MultiOps, RoaringBitmap};
use wikimill_model::EntityId;

/// Some entities of one [`Store`](crate::Store), which can list them in order of id. Sets of different stores must not
/// be combined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EntitySet {
    /// The ordinals of the ids that the base knows, whichever layer has them now.
    pub(crate) known: RoaringBitmap,
    /// The ids that updates added, each after the number of smaller ids in the base, which gives its place among those.
    pub(crate) added: BTreeSet<(u32, EntityId)>,
}

/// The order of members is that of their ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    ordinal: u32,
    is_known: bool,
    added: Option<EntityId>,
}

impl Member {
    fn known(ordinal: u32) -> Self {
        Self { ordinal, is_known: true, added: None }
    }

    fn added(&(ordinal, id): &(u32, EntityId)) -> Self {
        Self { ordinal, is_known: false, added: Some(id) }
    }
}

impl From<RoaringBitmap> for EntitySet {
    fn from(known: RoaringBitmap) -> Self {
        Self { known, added: BTreeSet::new() }
    }
}

impl EntitySet {
    pub fn len(&self) -> u64 {
        self.known.len() + self.added.len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty() && self.added.is_empty()
    }

    /// The member with so many before it.
    fn nth(&self, index: u64) -> Option<Member> {
        let known_before = |ordinal: u32| ordinal.checked_sub(1).map_or(0, |last| self.known.rank(last));
        let mut passed = 0;
        for added in &self.added {
            match (passed + known_before(added.0)).cmp(&index) {
                std::cmp::Ordering::Less => passed += 1,
                std::cmp::Ordering::Equal => return Some(Member::added(added)),
                std::cmp::Ordering::Greater => break,
            }
        }
        self.known.select(u32::try_from(index - passed).ok()?).map(Member::known)
    }

    /// Splits off `first` and the members after it.
    fn split_off(&mut self, first: Member) -> Self {
        let mut rest = Self::from(self.known.clone());
        rest.known.remove_range(..first.ordinal);
        self.known.remove_range(first.ordinal..);
        let first_added = self.added.iter().find(|&added| Member::added(added) >= first).copied();
        rest.added = first_added.map(|added| self.added.split_off(&added)).unwrap_or_default();
        rest
    }

    /// Splits off the `count` members with the smallest ids.
    pub fn take_first(&mut self, count: u64) -> Self {
        let rest = if count < self.len() { self.nth(count).map(|first| self.split_off(first)) } else { None };
        std::mem::replace(self, rest.unwrap_or_default())
    }

    /// `count` of its members, evenly spread in order of id. All of them, if it has no more.
    pub fn spread(&self, count: u64) -> Self {
        let (all, count) = (self.len(), count.min(self.len()));
        let indexes = (0..count).map(|index| (2 * index + 1) * all / (2 * count));
        if self.added.is_empty() {
            return RoaringBitmap::from_iter(indexes.filter_map(|index| self.known.select(index as u32))).into();
        }
        let mut indexes = indexes.peekable();
        self.filtered((0..all).map(|index| indexes.next_if_eq(&index).is_some()))
    }

    /// Keeps only the members that come before all of `other`.
    pub fn keep_before(&mut self, other: &Self) {
        other.nth(0).map(|first| self.split_off(first));
    }

    pub fn union(sets: impl IntoIterator<Item = Self>) -> Self {
        let (known, added): (Vec<_>, Vec<_>) = sets.into_iter().map(|set| (set.known, set.added)).unzip();
        Self { known: known.union(), added: added.into_iter().flatten().collect() }
    }

    /// The members whose turn in `verdicts` is `true`, which has one for each member in order.
    pub fn filtered(&self, verdicts: impl IntoIterator<Item = bool>) -> Self {
        let members = self.known.iter().map(Member::known).merge(self.added.iter().map(Member::added));
        let (passing, mut added) =
            (members.zip(verdicts).filter_map(|(member, passes)| passes.then_some(member)), Vec::new());
        let known = passing.filter_map(|member| {
            added.extend(member.added.map(|id| (member.ordinal, id)));
            member.is_known.then_some(member.ordinal)
        });
        Self {
            known: RoaringBitmap::from_sorted_iter(known).expect("a bitmap's members ascend"),
            added: added.into_iter().collect(),
        }
    }
}

/// Where ordinals are dense, setting bits and handing them over is several times as quick as inserting each.
pub(crate) fn bitmap_of(ordinals: &[u32]) -> RoaringBitmap {
    let (Some(&least), Some(&greatest)) = (ordinals.iter().min(), ordinals.iter().max()) else {
        return RoaringBitmap::new();
    };
    let first = least / 8 * 8;
    let length = (greatest - first) as usize / 8 + 1;
    if length > 4 * ordinals.len() {
        return RoaringBitmap::from_sorted_iter(ordinals.iter().copied()).unwrap_or_else(|_| ordinals.iter().collect());
    }
    let mut bits = vec![0u8; length];
    ordinals.iter().for_each(|&ordinal| bits[(ordinal - first) as usize / 8] |= 1 << (ordinal % 8));
    RoaringBitmap::from_lsb0_bytes(first, &bits)
}

macro_rules! set_operation {
    ($operation:ident $method:ident, $assigning:ident $assign:ident) => {
        impl $assigning<&Self> for EntitySet {
            fn $assign(&mut self, other: &Self) {
                self.known.$assign(&other.known);
                self.added = (&self.added).$method(&other.added);
            }
        }

        impl $operation<&Self> for EntitySet {
            type Output = Self;

            fn $method(mut self, other: &Self) -> Self {
                self.$assign(other);
                self
            }
        }
    };
}

set_operation!(BitAnd bitand, BitAndAssign bitand_assign);
set_operation!(BitOr bitor, BitOrAssign bitor_assign);
set_operation!(Sub sub, SubAssign sub_assign);

/// For merging ids in order. An error comes first.
pub(crate) fn is_before(a: &wikimill_segment::Result<EntityId>, b: &wikimill_segment::Result<EntityId>) -> bool {
    a.as_ref().ok() < b.as_ref().ok()
}
