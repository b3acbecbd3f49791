//! One thread's way into a store.

use wikimill_model::{Arena, EntityId};
use wikimill_segment::{Access, Facts, LayersReader, Projection, Result};

use crate::entity::{Decoder, Entity};
use crate::store::Store;

/// Reads entities, and keeps what it decompressed last. It is cheap to make; keep one for each thread.
pub struct Reader<'s> {
    store: &'s Store,
    pub(crate) layers: LayersReader<'s>,
}

impl Store {
    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, layers: self.layers.reader() }
    }
}

impl<'s> Reader<'s> {
    pub fn store(&self) -> &'s Store {
        self.store
    }

    /// Fills one of `facts` for each thing that the projection wants, with a row for each of `ids`. An id that the
    /// store lacks has no values, and a merged id is not followed.
    ///
    /// Returns `false` once the values pass [`MAX_VALUES`](crate::MAX_VALUES), so that the caller can ask for fewer.
    pub fn read(
        &self,
        ids: &[EntityId],
        projection: &Projection,
        access: Access,
        facts: &mut Vec<Facts>,
    ) -> Result<bool> {
        if !self.layers.read(ids, projection, access, facts)? {
            return Ok(false);
        }
        if self.store.manifest().updates.is_some() {
            self.add_standard_amounts(projection, facts)?;
        }
        Ok(true)
    }

    /// As [`Self::read`], but visits the entities in order, as many at a time as one read holds.
    pub fn read_in_pieces(
        &self,
        ids: &[EntityId],
        projection: &Projection,
        access: Access,
        mut visit: impl FnMut(&[EntityId], &[Facts]),
    ) -> Result<()> {
        let (mut pieces, mut facts) = (Vec::from_iter(ids.chunks(4096).rev()), Vec::new());
        while let Some(ids) = pieces.pop() {
            if self.read(ids, projection, access, &mut facts)? || ids.len() == 1 {
                visit(ids, &facts);
            } else {
                pieces.extend(ids.chunks(ids.len().div_ceil(4)).rev());
            }
        }
        Ok(())
    }

    /// The entity with exactly this id. For a merged id, first ask [`Store::resolve`].
    pub fn entity(&self, id: EntityId) -> Result<Option<Entity<'_, 's>>> {
        Ok(self.layers.entity(id)?.map(Entity))
    }

    /// A property's datatype as Wikibase's ontology calls it. `None` if the store does not describe the property.
    pub fn datatype_of(&self, property: u32) -> Result<Option<String>> {
        self.entity(EntityId::property(property))?.map_or(Ok(None), |entity| entity.datatype())
    }

    /// Visits those of `ids` that the store knows, in the order that is quickest to read.
    pub fn visit(&self, ids: &[EntityId], mut visit: impl FnMut(&Entity<'_, 's>) -> Result<()>) -> Result<()> {
        self.records_of(ids)?
            .into_iter()
            .try_for_each(|(layer, record, id)| visit(&Entity(self.layers.of_layer(layer).entity_in(id, record)?)))
    }

    /// As [`Self::visit`], but it keeps no page for a later call. That is quicker for many scattered entities.
    pub fn visit_once(&self, ids: &[EntityId], mut visit: impl FnMut(&Entity<'_, 's>) -> Result<()>) -> Result<()> {
        self.records_of(ids)?.into_iter().try_for_each(|(layer, record, id)| {
            let reader = self.layers.of_layer(layer);
            reader.forget_pages_before(record)?;
            visit(&Entity(reader.entity_in(id, record)?))
        })
    }

    /// The layer and the record of each known id, in storage order.
    fn records_of(&self, ids: &[EntityId]) -> Result<Vec<(usize, u64, EntityId)>> {
        let (layers, mut records) = (&self.store.layers, Vec::new());
        for &id in ids {
            if let Some((layer, ordinal)) = layers.find(id)? {
                records.push((layer, layers.segment(layer).record_of(ordinal)?, id));
            }
        }
        records.sort_unstable();
        Ok(records)
    }

    /// For the values of [`Statement`](crate::Statement)s, whose texts go into `text`.
    pub fn decoder<'a>(&self, text: &'a mut Arena) -> Decoder<'a> {
        Decoder { text }
    }
}
