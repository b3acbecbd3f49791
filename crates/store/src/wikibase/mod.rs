//! Entities in Wikibase's own JSON, as its API, its dumps and its REST routes give them.
//!
//! It is here and not in `query` because it reads the stored terms themselves, with their order and their
//! [notes](wikimill_model::note). What a store does not hold is left out, and a merged id in a value is not followed.

mod batch;
mod cache;
mod dump;
mod entity;
mod node;
mod options;
mod snak;
mod statement;
mod subset;
mod terms;
mod value;

use std::cell::OnceCell;

use batch::TermColumns;
pub(crate) use cache::Caches;
pub use entity::{PageInfo, page_of};
pub use options::{Dialect, JsonOptions, Section, StatementFilter};
use wikimill_model::EntityId;
use wikimill_segment::{Entity, Result};

use crate::json::Json;
use crate::{Reader, Store};

/// What to tell the user of a store that [lacks the order](crate::Manifest::has_order), once.
pub const LACKS_ORDER: &str = "this store was converted before wikimill kept the order of statements, qualifiers, \
    references and aliases; convert it again to get Wikibase's order";

/// Appends JSON to a buffer that is empty, or ends a line, or ends where JSON lets a value follow.
pub struct JsonWriter<'a, 's> {
    reader: &'a Reader<'s>,
    options: &'a JsonOptions,
    /// For each wanted language, those that may stand in for it.
    chains: Vec<Vec<&'a str>>,
    /// The text of which a hash is taken.
    serialised: String,
    /// An entity's statements, before they are grouped by property.
    statements: Vec<u8>,
    /// Of the last batch.
    columns: TermColumns<'a>,
}

/// An entity of the store. Its page is opened only if something needs it.
struct Found<'a, 's> {
    id: EntityId,
    layer: usize,
    reader: &'a wikimill_segment::Reader<'s>,
    ordinal: u32,
    /// Its row in a batch's columns.
    row: Option<usize>,
    entity: OnceCell<Entity<'a, 's>>,
}

impl<'a, 's> Found<'a, 's> {
    /// For an entity whose page is open, so that its ordinal is not needed.
    fn opened(entity: Entity<'a, 's>, layer: usize) -> Self {
        Self { id: entity.id(), layer, reader: entity.reader(), ordinal: 0, row: None, entity: entity.into() }
    }

    fn record(&self) -> Result<u64> {
        self.reader.store().record_of(self.ordinal)
    }

    fn entity(&self) -> Result<&Entity<'a, 's>> {
        match self.entity.get() {
            Some(entity) => Ok(entity),
            None => self.reader.entity_in(self.id, self.record()?).map(|entity| self.entity.get_or_init(|| entity)),
        }
    }
}

impl<'a, 's> JsonWriter<'a, 's> {
    pub fn new(reader: &'a Reader<'s>, options: &'a JsonOptions) -> Self {
        let chain = |tag: &'a String| match options.falls_back {
            true => wikimill_model::language::fallbacks(tag),
            false => vec![tag.as_str()],
        };
        let chains = options.languages.iter().flatten().map(chain).collect();
        Self {
            reader,
            options,
            chains,
            serialised: String::new(),
            statements: Vec::new(),
            columns: TermColumns::default(),
        }
    }

    fn store(&self) -> &'s Store {
        self.reader.store()
    }

    fn is_rest(&self) -> bool {
        self.options.dialect == Dialect::Rest
    }

    fn find(&self, id: EntityId) -> Result<Option<Found<'a, 's>>> {
        Ok(self.store().layers.find(id)?.map(|(layer, ordinal)| Found {
            id,
            layer,
            reader: self.reader.layers.of_layer(layer),
            ordinal,
            row: None,
            entity: OnceCell::new(),
        }))
    }

    /// Appends the entity `id`, for which the caller was `asked`: itself, or an id that was merged into it.
    ///
    /// This and the next two append nothing if the store does not [have](Store::has_entity) the entity.
    pub fn entity(&mut self, id: EntityId, asked: EntityId, out: &mut Vec<u8>) -> Result<()> {
        self.find(id)?.map_or(Ok(()), |found| self.whole(&found, asked, &mut Json(out)))
    }

    /// Appends the value that one member of the entity has.
    pub fn section(&mut self, id: EntityId, section: Section, out: &mut Vec<u8>) -> Result<()> {
        self.find(id)?.map_or(Ok(()), |found| self.member(&found, section, &mut Json(out)))
    }

    /// Appends the statement of entity `id` that the options' [filter](StatementFilter::id) names, if it has that.
    pub fn statement(&mut self, id: EntityId, out: &mut Vec<u8>) -> Result<()> {
        let Some(found) = self.find(id)? else { return Ok(()) };
        if let Some((_, span)) = self.spell_statements(&found)?.pop() {
            Json(out).raw(&self.statements[span]);
        }
        Ok(())
    }
}

impl Store {
    /// Whether `id` is an entity here: not merged, not deleted, and not only mentioned by a subset.
    pub fn has_entity(&self, id: EntityId) -> Result<bool> {
        Ok(self.knows(id)? && self.redirect_of(id)?.is_none() && !self.is_stub(id)?)
    }
}
