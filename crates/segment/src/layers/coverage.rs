//! Which kinds of entity a store is about. Wikidata dumps its lexemes apart, but its feeds mix them with the rest.

use wikimill_model::{EntityId, EntityKind};

use super::Layers;
use crate::Result;

/// Ids are in order of number, and a dump has low numbers of every kind that it has.
const SAMPLED: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    items: bool,
    lexemes: bool,
}

impl Coverage {
    /// Whether the store would have this entity, if it exists.
    pub fn includes(self, id: EntityId) -> bool {
        match id.root().kind() {
            EntityKind::Item | EntityKind::Property => self.items,
            EntityKind::Lexeme => self.lexemes,
            _ => false,
        }
    }
}

impl Layers {
    /// An empty store covers everything.
    pub fn coverage(&self) -> Result<Coverage> {
        let mut ids = Vec::new();
        for (_, segment) in self.segments() {
            segment.ids_of(segment.ordinals().take(SAMPLED)).try_for_each(|id| id.map(|id| ids.push(id)))?;
        }
        let has = |kind| ids.iter().any(|id| id.kind() == kind);
        let lexemes = has(EntityKind::Lexeme);
        Ok(Coverage { items: has(EntityKind::Item) || !lexemes, lexemes: lexemes || ids.is_empty() })
    }
}
