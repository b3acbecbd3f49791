//! From an external id to the entities that claim it.

use std::path::Path;

use wikimill_disk::{KeyTable, PackedArray};
use wikimill_model::EntityId;

use super::dictionary::entity_at;
use crate::{Manifest, Result, Table};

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
