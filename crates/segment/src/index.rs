//! Which properties a store indexes by value.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wikimill_model::{EntityId, EntityKind};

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
