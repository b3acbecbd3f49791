//! Reads each entity from the layer that has its live record.

use std::cell::OnceCell;

use wikimill_model::value::{DataValue, EARTH};
use wikimill_model::{EntityId, Lists, Span};

use super::Layers;
use crate::facts::Part;
use crate::{Access, Entity, EntityField, Facts, Projection, Reader, Result, Wanted};

/// One thread's way into all layers. It is cheap to make.
pub struct LayersReader<'s> {
    layers: &'s Layers,
    base: Reader<'s>,
    updates: Vec<OnceCell<Reader<'s>>>,
}

impl Layers {
    pub fn reader(&self) -> LayersReader<'_> {
        LayersReader {
            layers: self,
            base: self.reader_of(0),
            updates: (1..self.layers.len()).map(|_| OnceCell::new()).collect(),
        }
    }

    /// The revision of each id's live record.
    pub fn revisions_of(&self, ids: &[EntityId]) -> Result<Vec<Option<u64>>> {
        const IDS_AT_ONCE: usize = 4096;
        let projection = Projection::from(vec![Wanted::Field(EntityField::Revision)]);
        let (reader, mut facts, mut revisions) = (self.reader(), Vec::new(), Vec::with_capacity(ids.len()));
        for ids in ids.chunks(IDS_AT_ONCE) {
            reader.read(ids, &projection, Access::Sequential, &mut facts)?;
            let number = |values: &[_]| facts[0].value(*values.first()?).literal()?.parse::<u64>().ok();
            revisions.extend(facts[0].values.iter().map(number));
        }
        Ok(revisions)
    }

    /// It follows merged ids through all layers.
    pub(crate) fn reader_of(&self, layer: usize) -> Reader<'_> {
        self.segment(layer).reader().within(self)
    }

    /// For each layer, the rows of `ids` that it speaks for, ascending. `None` if the base speaks for all.
    fn rows_by_layer(&self, ids: &[EntityId]) -> Result<Option<Vec<Vec<u32>>>> {
        let (changed, mut doubtful) = (self.changed()?, Vec::new());
        match (ids.first(), ids.last()) {
            // The rows of a table ascend and are mostly unchanged, so it is quicker to look for the changed among them.
            (Some(first), Some(last))
                if ids.is_sorted_by(|a, b| a.number() <= b.number())
                    && changed.range_cardinality(first.number()..=last.number()) <= ids.len() as u64 =>
            {
                for number in changed.range(first.number()..=last.number()) {
                    let start = ids.partition_point(|id| id.number() < number);
                    doubtful.extend((start..ids.len()).take_while(|&row| ids[row].number() == number));
                }
            }
            _ => doubtful.extend((0..ids.len()).filter(|&row| changed.contains(ids[row].number()))),
        }
        if doubtful.is_empty() {
            return Ok(None);
        }
        let (mut rows, mut next) = (vec![Vec::new(); self.layers.len()], 0);
        rows[0].reserve(ids.len());
        for row in doubtful {
            rows[0].extend(next..row as u32);
            self.layer_of(ids[row])?.into_iter().for_each(|layer| rows[layer].push(row as u32));
            next = row as u32 + 1;
        }
        rows[0].extend(next..ids.len() as u32);
        Ok(Some(rows))
    }
}

impl<'s> LayersReader<'s> {
    #[inline]
    pub fn of_layer(&self, layer: usize) -> &Reader<'s> {
        match layer.checked_sub(1) {
            None => &self.base,
            Some(update) => self.updates[update].get_or_init(|| self.layers.reader_of(layer)),
        }
    }

    pub fn entity(&self, id: EntityId) -> Result<Option<Entity<'_, 's>>> {
        let Some((layer, ordinal)) = self.layers.find(id)? else { return Ok(None) };
        self.of_layer(layer).entity_in(id, self.layers.segment(layer).record_of(ordinal)?).map(Some)
    }

    /// Fills one of `facts` for each thing that the projection wants, with a row for each of `ids`. An id that the
    /// store lacks has no values, and a merged id is not followed.
    ///
    /// Returns `false` as soon as the values pass [`MAX_VALUES`](crate::MAX_VALUES), so that the caller can ask for
    /// fewer entities.
    pub fn read(
        &self,
        ids: &[EntityId],
        projection: &Projection,
        access: Access,
        facts: &mut Vec<Facts>,
    ) -> Result<bool> {
        projection.start(ids, facts);
        let by_layer = if self.layers.are_several() { self.layers.rows_by_layer(ids)? } else { None };
        if by_layer.is_none() && !self.base.read(ids, None, projection, access, facts)? {
            return Ok(false);
        }
        for (layer, rows) in by_layer.iter().flatten().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let own = Vec::from_iter(rows.iter().map(|&row| ids[row as usize]));
            if !self.of_layer(layer).read(ids, Some(Part { ids: &own, rows }), projection, access, facts)? {
                return Ok(false);
            }
        }
        if !self.layers.are_several() {
            return Ok(true);
        }
        // A column marks only the merges that its own layer knows of.
        let newly_merged = self.layers.newly_merged()?;
        for (_, facts) in
            projection.wanted.iter().zip(facts).filter(|(wanted, _)| matches!(wanted, Wanted::Statements(_)))
        {
            if !newly_merged.is_empty() {
                self.follow_merges(facts, 0..ids.len() as u32, |id| newly_merged.contains(&id))?;
            }
            self.follow_merges(facts, by_layer.iter().flat_map(|rows| &rows[1..]).flatten().copied(), |_| true)?;
        }
        Ok(true)
    }

    fn follow_merges(
        &self,
        facts: &mut Facts,
        rows: impl Iterator<Item = u32>,
        may_be_merged: impl Fn(EntityId) -> bool,
    ) -> Result<()> {
        let Facts { values, qualifiers, merged_ids, .. } = facts;
        let mut follow = |row: u32, lists: &mut Lists<DataValue<Span>>, list: usize| -> Result<()> {
            let range = lists.range(list);
            for value in &mut lists.members[range] {
                let id = match value {
                    DataValue::Entity(id) => Some(id),
                    DataValue::Quantity(quantity) => quantity.unit.as_mut(),
                    DataValue::Coordinate(coordinate) => coordinate.globe.as_mut().filter(|globe| **globe != EARTH),
                    _ => None,
                };
                let Some(id) = id.filter(|id| may_be_merged(**id)) else { continue };
                let stated = std::mem::replace(id, self.layers.resolve(*id)?);
                merged_ids.extend((stated != *id).then_some((row, stated)));
            }
            Ok(())
        };
        for row in rows {
            follow(row, values, row as usize)?;
            for lists in &mut *qualifiers {
                values.range(row as usize).try_for_each(|statement| follow(row, lists, statement))?;
            }
        }
        Ok(())
    }
}
