//! From an external id to the entities that claim it.

use wikimill_disk::{KeyTable, PackedArray};
use wikimill_model::EntityId;

use super::dictionary::entity_at;
use crate::read::Files;
use crate::{Result, Table};

pub struct ExternalIds {
    pub(super) keys: KeyTable,
    pub(super) starts: PackedArray,
    pub(super) holders: PackedArray,
}

impl ExternalIds {
    pub(super) fn open(files: &Files) -> Result<Self> {
        Ok(Self {
            keys: files.keys(Table::ExternalIds)?,
            starts: files.array(Table::ExternalIdStarts)?,
            holders: files.array(Table::ExternalIdHolders)?,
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
