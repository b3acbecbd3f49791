//! Appends rows to a batch, and keeps the batch within its size.

use wikimill_model::text::grouped;
use wikimill_model::{Arena, EntityId, Lists, Span};
use wikimill_store::MAX_VALUES;

use crate::run::BATCH_BYTES;
use crate::{Batch, Error, Result, Value};

/// The most text that the rows of one entity may have.
const MAX_TEXT_BYTES: usize = 32 << 20;

/// About what a cell takes in a batch, besides its text.
const CELL_BYTES: usize = 24;

/// The last row of a batch, which takes its cells from left to right.
pub struct Row<'b> {
    pub arena: &'b mut Arena,
    columns: std::slice::IterMut<'b, Lists<Value<Span>>>,
}

impl<'b> Row<'b> {
    /// A row about the entity `id`.
    #[inline(always)]
    pub fn append(batch: &'b mut Batch, id: EntityId) -> Self {
        batch.ids.push(id);
        Self { arena: &mut batch.text, columns: batch.columns.iter_mut() }
    }

    /// A cell whose texts are in the batch already.
    #[inline(always)]
    pub fn members(&mut self, members: impl IntoIterator<Item = Value<Span>>) -> &mut Self {
        let column = self.columns.next().expect("a row has a cell for each field");
        members.into_iter().for_each(|member| column.members.push(member));
        column.end_list();
        self
    }

    #[inline(always)]
    pub fn cell(&mut self, member: Option<Value<&str>>) -> &mut Self {
        let member = member.map(|member| member.map(|text| self.arena.push(text)));
        self.members(member)
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.cell(Some(Value::Text(text)))
    }

    #[inline(always)]
    pub fn entity(&mut self, id: EntityId) -> &mut Self {
        self.members([Value::Entity(id)])
    }
}

/// How much the batch of some entities may hold.
#[derive(Clone, Copy)]
pub struct Limit {
    /// The entity, if the batch has only one and so cannot be split.
    only: Option<EntityId>,
    row_bytes: usize,
}

impl Limit {
    pub fn new(ids: &[EntityId], width: usize) -> Self {
        Self { only: if let [only] = ids { Some(*only) } else { None }, row_bytes: width * CELL_BYTES }
    }

    #[inline]
    pub fn is_passed(self, rows: usize, text: &Arena) -> bool {
        match self.only {
            Some(_) => rows > MAX_VALUES || text.bytes() > MAX_TEXT_BYTES,
            None => rows * self.row_bytes + text.bytes() > 2 * BATCH_BYTES,
        }
    }

    /// Asks for fewer entities at a time, or fails if there is only one.
    pub fn exceeded(self) -> Result<Option<Batch>> {
        let Some(id) = self.only else { return Ok(None) };
        Err(Error::unanswerable(format!(
            "{id} has more than {} values or 32 MiB of text, the most that a long table takes of one entity; \
             narrow the table, or leave that entity out with --where 'id!={id}'",
            grouped(MAX_VALUES as u64)
        )))
    }
}

/// The index of an entity among ids that ascend and include it.
#[inline]
pub fn index_of(ids: &[EntityId], id: EntityId) -> usize {
    ids.partition_point(|&other| other < id)
}
