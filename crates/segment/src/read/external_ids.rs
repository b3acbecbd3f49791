//! From an external id to the entities that claim it.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wikimill_disk::{KeyTable, PackedArray};
use wikimill_model::{EntityId, EntityKind};

use super::segment::entity_at;
use crate::{Manifest, Result, Table};

/// The properties whose best-rank values lead back to their entities.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    /// Every external-id property, and the text values of properties that the input does not describe.
    pub external_ids: bool,
    /// In a manifest, also those that `external_ids` turned out to cover.
    pub properties: BTreeSet<u32>,
}

impl Index {
    pub fn is_empty(&self) -> bool {
        !self.external_ids && self.properties.is_empty()
    }
}

/// A list such as `P345,P214` or `external-ids,P856`.
impl FromStr for Index {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut index = Self::default();
        for name in list.split(',').map(str::trim) {
            match name.parse::<EntityId>() {
                Ok(id) if id.kind() == EntityKind::Property => _ = index.properties.insert(id.number()),
                _ if name == "external-ids" => index.external_ids = true,
                _ => return Err(format!("{name:?} is no property; list properties like P345,P214, or external-ids")),
            }
        }
        Ok(index)
    }
}

pub struct ExternalIds {
    pub(super) keys: KeyTable,
    pub(super) starts: PackedArray,
    pub(super) holders: PackedArray,
}

impl ExternalIds {
    pub(super) fn open(path: &Path, manifest: &Manifest) -> Result<Self> {
        Ok(Self {
            keys: manifest.open(path, Table::ExternalIds, KeyTable::open)?,
            starts: manifest.open(path, Table::ExternalIdStarts, PackedArray::open)?,
            holders: manifest.open(path, Table::ExternalIdHolders, PackedArray::open)?,
        })
    }

    /// Appends the entities that have exactly this value, in ascending order.
    pub fn holders(&self, property: u32, value: &str, found: &mut Vec<EntityId>) -> Result<()> {
        if let Some(key) = self.keys.ordinal(&[&property.to_be_bytes(), value.as_bytes()].concat())? {
            for index in self.starts.get(key)?..self.starts.get(key + 1)? {
                found.push(entity_at(&self.holders, index)?);
            }
        }
        Ok(())
    }
}
