//! From the entities that statements mention to the entities that have those statements, and the other way.

use wikimill_model::value::DataValue;
use wikimill_model::{EntityId, Span};
use wikimill_store::{Access, CONVERSION_TO_SI_UNIT, Detail, Facts, Lookup, RankScope, StatementsWanted, Wanted};

use super::{Found, Stop, Walk};
use crate::IdSet;
use crate::plan::scope_of;
use crate::syntax::{Property, ValuePart, View};

/// Whether the values of a datatype can mention an entity: as themselves, as their unit or as their globe.
fn may_mention_entities(datatype: Option<&str>) -> bool {
    datatype.is_none_or(|name| name.starts_with("Wikibase") || ["Quantity", "GlobeCoordinate"].contains(&name))
}

fn mentioned(value: &DataValue<Span>) -> Option<EntityId> {
    match value {
        DataValue::Entity(id) => Some(*id),
        DataValue::Quantity(quantity) => quantity.unit,
        DataValue::Coordinate(coordinate) => coordinate.globe,
        _ => None,
    }
}

impl Walk<'_> {
    fn wanted(&self, property: &Property) -> StatementsWanted {
        // `:one` and filters on qualifiers look beyond the best statements.
        let scope = scope_of(property, self.request.selection.ranks).max(RankScope::NotDeprecated);
        StatementsWanted { property: property.number, scope, ..StatementsWanted::default() }
    }

    /// The entities with a statement whose `view` mentions one of `ids`, or one that has moved.
    pub(super) fn holders(&self, property: &Property, view: View, ids: &IdSet) -> Found {
        let (mut wanted, mut ids) = (self.wanted(property), ids.clone());
        match view.part {
            ValuePart::Calendar if !ids.is_empty() => return Err(Stop::TooMany),
            // An amount in standard units can follow from its unit's own statements.
            ValuePart::Si => {
                let changed = self.changed.iter().copied();
                for store in [self.old, self.new] {
                    let units =
                        store.with_property_among(CONVERSION_TO_SI_UNIT, &store.set_of(changed.clone(), drop)?)?;
                    ids.extend(store.ids(&units).collect::<Result<Vec<_>, _>>()?);
                }
            }
            _ => {}
        }
        ids |= &self.moved;
        let datatype = self.new.datatype_of(view.qualifier.unwrap_or(property.number))?;
        if ids.is_empty() || !may_mention_entities(datatype.as_deref()) {
            return Ok(IdSet::default());
        }
        if view.qualifier.is_none() && wanted.scope != RankScope::Any && self.new.holds_items(property.number)? {
            let items = ids.iter().filter(|id| id.kind() == wikimill_model::EntityKind::Item).collect();
            let lookup = Lookup::Items { property: property.number, items, scope: wanted.scope };
            if self.new.can_look_up(&lookup)? {
                return self.ids_of(&self.new.look_up(&lookup, &self.control.resources)?);
            }
        }
        // No index has qualifiers, units or globes, so this reads the property's column.
        match view.qualifier {
            Some(qualifier) => wanted.qualifiers.push((qualifier, Detail::Units)),
            None => wanted.detail = Detail::Units,
        }
        let all = if wanted.scope == RankScope::Any {
            self.new.entities()?.clone()
        } else {
            self.new.with_property(property.number)?
        };
        let (reader, projection) = (self.new.reader(), vec![Wanted::Statements(wanted)].into());
        let (mut rest, mut found) = (all, IdSet::default());
        while !rest.is_empty() {
            let some = self.new.ids(&rest.take_first(1 << 16)).collect::<Result<Vec<_>, _>>()?;
            reader.read_in_pieces(&some, &projection, Access::Sequential, |holders, facts| {
                let is_among = |value: &DataValue<Span>| mentioned(value).is_some_and(|id| ids.contains(id));
                let Facts { values, qualifiers, .. } = &facts[0];
                let mentions = |row: usize| match qualifiers.first() {
                    Some(lists) => values.range(row).any(|statement| lists.get(statement).iter().any(is_among)),
                    None => values.get(row).iter().any(is_among),
                };
                found.extend((0..holders.len()).filter(|&row| mentions(row)).map(|row| holders[row]));
            })?;
        }
        Ok(found)
    }

    /// The entities that are or were values of the property on `holders`.
    pub(super) fn values_of(&self, property: &Property, holders: &IdSet) -> Found {
        let (holders, mut values) = (Vec::from_iter(holders.iter()), IdSet::default());
        for store in [self.old, self.new] {
            let projection = vec![Wanted::Statements(self.wanted(property))].into();
            store.reader().read_in_pieces(&holders, &projection, Access::Random, |_, facts| {
                values.extend(facts[0].values.members.iter().filter_map(mentioned));
            })?;
        }
        Ok(values)
    }
}
