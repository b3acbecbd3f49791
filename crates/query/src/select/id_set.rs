//! A list of ids that a user gave.

use roaring::RoaringTreemap;
use wikimill_model::EntityId;

/// Distinct ids, in at most two bytes each where they are many. A hundred million neighbours take 13 MB.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct IdSet(RoaringTreemap);

impl IdSet {
    pub fn len(&self) -> u64 {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn insert(&mut self, id: EntityId) {
        self.0.insert(key_of(id));
    }

    pub fn contains(&self, id: EntityId) -> bool {
        self.0.contains(key_of(id))
    }

    /// Ascending within each kind of entity.
    pub fn iter(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().filter_map(|key| EntityId::from_bits(key.rotate_left(EntityId::NUMBER_SHIFT)))
    }
}

/// With the number in the lowest bits, so that the ids of one kind lie close together.
#[inline]
fn key_of(id: EntityId) -> u64 {
    id.to_bits().rotate_right(EntityId::NUMBER_SHIFT)
}

impl Extend<EntityId> for IdSet {
    fn extend<I: IntoIterator<Item = EntityId>>(&mut self, ids: I) {
        self.0.extend(ids.into_iter().map(key_of));
    }
}

impl std::ops::BitOrAssign<&Self> for IdSet {
    fn bitor_assign(&mut self, other: &Self) {
        self.0 |= &other.0;
    }
}

impl FromIterator<EntityId> for IdSet {
    fn from_iter<I: IntoIterator<Item = EntityId>>(ids: I) -> Self {
        Self(ids.into_iter().map(key_of).collect())
    }
}

impl From<Vec<EntityId>> for IdSet {
    fn from(ids: Vec<EntityId>) -> Self {
        ids.into_iter().collect()
    }
}
