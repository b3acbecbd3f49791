//! A list of ids that a user gave.

use roaring::RoaringTreemap;
use wikimill_model::EntityId;

/// Distinct ids, in at most two bytes each where they are many. All of Wikidata's take 15 MB.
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
        self.0.insert(id.to_bits());
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().filter_map(EntityId::from_bits)
    }
}

impl FromIterator<EntityId> for IdSet {
    fn from_iter<I: IntoIterator<Item = EntityId>>(ids: I) -> Self {
        Self(ids.into_iter().map(EntityId::to_bits).collect())
    }
}

impl From<Vec<EntityId>> for IdSet {
    fn from(ids: Vec<EntityId>) -> Self {
        ids.into_iter().collect()
    }
}
