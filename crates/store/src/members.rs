//! Between sets of entities, ids, and the ordinals of each layer.

use itertools::{Either, Itertools};
use roaring::RoaringBitmap;
use wikimill_model::EntityId;
use wikimill_segment::read::Located;
use wikimill_segment::{Posting, Result, Segment};

use crate::reader::Reader;
use crate::set::{EntitySet, is_before};
use crate::store::Store;

/// Some consecutive members of a set. [`Reader::ids_of`] lists them.
pub struct Piece(Either<Vec<u32>, Vec<EntityId>>);

impl Reader<'_> {
    /// Reading just these entities next is quicker than reading any others.
    pub fn ids_of(&self, Piece(members): Piece) -> Result<Vec<EntityId>> {
        members.either(|ordinals| self.layers.of_layer(0).ids_of(ordinals), Ok)
    }
}

impl Store {
    /// A set in pieces of this size. Cutting them takes far less time than listing their ids, which any thread can do.
    pub fn pieces<'a>(
        &'a self,
        set: &'a EntitySet,
        size: usize,
    ) -> impl Iterator<Item = Result<Piece>> + Send + use<'a> {
        let (mut ordinals, mut ids) = (ordinals_in_pieces(&set.known, size), self.ids(set));
        std::iter::from_fn(move || {
            if !set.added.is_empty() {
                let ids = ids.by_ref().take(size).collect::<Result<Vec<_>>>();
                return ids.map(|ids| (!ids.is_empty()).then_some(Piece(Either::Right(ids)))).transpose();
            }
            ordinals.next().map(|some| Ok(Piece(Either::Left(some))))
        })
    }

    /// The members of a set, ascending.
    pub fn ids<'a>(&'a self, set: &'a EntitySet) -> impl Iterator<Item = Result<EntityId>> + Send + use<'a> {
        let known = self.layers.base().ids_of(set.known.iter());
        match set.added.is_empty() {
            true => Either::Left(known),
            false => Either::Right(known.merge_by(set.added.iter().map(|&(_, id)| Ok(id)), is_before)),
        }
    }

    #[inline]
    pub fn contains(&self, set: &EntitySet, id: EntityId) -> Result<bool> {
        Ok(match self.layers.base().ordinal_of(id)? {
            Some(ordinal) => set.known.contains(ordinal),
            None => !set.added.is_empty() && set.added.contains(&(self.layers.base().ordinals_before(id)?, id)),
        })
    }

    /// The entities that `ids` stand for. Those that the store does not know go to `unknown`.
    pub fn set_of(
        &self,
        ids: impl IntoIterator<Item = EntityId>,
        mut unknown: impl FnMut(EntityId),
    ) -> Result<EntitySet> {
        let (mut ids, mut set, replaced) = (ids.into_iter().peekable(), EntitySet::default(), self.layers.replaced(0)?);
        while ids.peek().is_some() {
            let mut listed = Vec::new();
            ids.by_ref().take(1 << 16).for_each(|id| listed.push(id));
            let (targets, mut is_known) = (self.resolve_all(&listed)?, vec![false; listed.len()]);
            let located = self.layers.base().locate(&targets)?;
            for (row, member) in self.added_among(&targets, &located)? {
                is_known[row] = true;
                set.added.insert(member);
            }
            for &Located { ordinal, row } in &located {
                is_known[row as usize] = !replaced.contains(ordinal) || self.knows(targets[row as usize])?;
            }
            set.known
                .extend(located.iter().filter(|entity| is_known[entity.row as usize]).map(|entity| entity.ordinal));
            listed.iter().zip(is_known).filter(|(_, is_known)| !is_known).for_each(|(&id, _)| unknown(id));
        }
        Ok(set)
    }

    /// Of the `ids` that were not `located` in the base, those that an update added: each one's row, and its member.
    pub(crate) fn added_among(&self, ids: &[EntityId], located: &[Located]) -> Result<Vec<(usize, (u32, EntityId))>> {
        let mut added = Vec::new();
        if self.layers.are_several() && located.len() < ids.len() {
            let mut is_located = vec![false; ids.len()];
            located.iter().for_each(|entity| is_located[entity.row as usize] = true);
            for (row, &id) in ids.iter().enumerate().filter(|&(row, _)| !is_located[row]) {
                if self.knows(id)? {
                    added.push((row, (self.layers.base().ordinals_before(id)?, id)));
                }
            }
        }
        Ok(added)
    }

    /// The entities whose live records are among the ordinals that `find` gives for their layer.
    pub(crate) fn gather(&self, mut find: impl FnMut(&Segment) -> Result<RoaringBitmap>) -> Result<EntitySet> {
        self.set_of_ordinals(self.layers.segments().map(|(_, segment)| find(segment)))
    }

    fn set_of_ordinals(&self, by_layer: impl Iterator<Item = Result<RoaringBitmap>>) -> Result<EntitySet> {
        let (mut set, mut ids) = (EntitySet::default(), Vec::new());
        for (layer, ordinals) in by_layer.enumerate() {
            let mut live = ordinals?;
            if self.layers.are_several() && !live.is_empty() {
                live -= self.layers.replaced(layer)?;
            }
            match layer {
                0 => set.known = live,
                _ => {
                    self.layers.segment(layer).ids_of(live.into_iter()).try_for_each(|id| id.map(|id| ids.push(id)))?
                }
            }
        }
        ids.sort_unstable();
        let located = self.layers.base().locate(&ids)?;
        set.known |= RoaringBitmap::from_iter(located.iter().map(|entity| entity.ordinal));
        set.added = self.added_among(&ids, &located)?.into_iter().map(|(_, member)| member).collect();
        Ok(set)
    }

    /// For each layer, the ordinals of the members whose live records it has.
    pub(crate) fn by_layer(&self, set: &EntitySet) -> Result<Vec<RoaringBitmap>> {
        let replaced = self.layers.replaced(0)?;
        let updated = EntitySet { known: &set.known & replaced, added: set.added.clone() };
        let (ids, mut all) = (self.ids(&updated).collect::<Result<Vec<_>>>()?, vec![&set.known - replaced]);
        for (layer, segment) in self.layers.segments().skip(1) {
            let ordinals = RoaringBitmap::from_iter(segment.locate(&ids)?.iter().map(|entity| entity.ordinal));
            all.push(if ordinals.is_empty() { ordinals } else { ordinals - self.layers.replaced(layer)? });
        }
        Ok(all)
    }

    /// Those of `set` that are in the bitmap which `posting_of` names for their layer.
    pub(crate) fn posting_among(
        &self,
        set: &EntitySet,
        posting_of: impl Fn(&Segment) -> Option<Posting>,
    ) -> Result<EntitySet> {
        let among = |((_, segment), ordinals): ((usize, &Segment), RoaringBitmap)| match posting_of(segment) {
            Some(posting) if !ordinals.is_empty() => segment.posting_among(posting, &ordinals),
            _ => Ok(RoaringBitmap::new()),
        };
        self.set_of_ordinals(self.layers.segments().zip(self.by_layer(set)?).map(among))
    }
}

/// A nearly full set is far quicker to list run by run, and any other member by member. `next_many` is no way to that:
/// in roaring 0.12.0 it overflows on a run of 65,536.
fn ordinals_in_pieces(ordinals: &RoaringBitmap, size: usize) -> impl Iterator<Item = Vec<u32>> + Send {
    let span = ordinals.min().zip(ordinals.max()).map_or(0, |(least, greatest)| u64::from(greatest - least));
    let is_nearly_full = 8 * ordinals.len() > 7 * span;
    let (mut ordinals, mut run) = (ordinals.iter(), 0..0);
    std::iter::from_fn(move || {
        let mut piece = Vec::with_capacity(size);
        if !is_nearly_full {
            piece.extend(ordinals.by_ref().take(size));
        }
        while piece.len() < size {
            if run.is_empty() {
                let Some(next) = ordinals.next_range() else { break };
                run = u64::from(*next.start())..u64::from(*next.end()) + 1;
            }
            let end = run.end.min(run.start + (size - piece.len()) as u64);
            piece.extend((std::mem::replace(&mut run.start, end)..end).map(|ordinal| ordinal as u32));
        }
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_hold_every_ordinal_once_in_each_kind_of_container() {
        let mut set = RoaringBitmap::from_iter((0..300_000).filter(|ordinal| ordinal % 77 != 0 && ordinal % 64 != 5));
        set.insert_range(300_000..1 << 20);
        set.extend((1 << 20..(1 << 20) + 30_000).step_by(1001));
        let mut with_runs = set.clone();
        with_runs.optimize();
        let last = RoaringBitmap::from_iter(u32::MAX - 2..=u32::MAX);
        let sparse = &set | &last;
        for (set, size) in [&set, &with_runs, &last, &sparse].into_iter().cartesian_product([1, 100, 65_536]) {
            assert!(ordinals_in_pieces(set, size).eq(Vec::from_iter(set).chunks(size)));
        }
    }
}
