//! Some consecutive rows of a table, held by column.

use std::ops::{AddAssign, Range};

use wikimill_model::{Arena, EntityId, Lists, Span};
use wikimill_store::{EntityField, TermKind};

use crate::value::Value;

/// Something of an entity that evaluating a row looked at, whether or not it was there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read<T> {
    /// The main values of this property.
    Claims(u32),
    /// The statements of this property with their ranks and qualifiers.
    Qualifiers(u32),
    /// A term in this language. Those after the one that had it are not tried.
    Term(TermKind, T),
    /// The link to the site with this id.
    Sitelink(T),
    Field(EntityField),
    /// The entity is a merged id, which was followed.
    Redirect,
    /// The entity is the unit of a quantity that is shown.
    Unit,
}

impl<T> Read<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Read<U> {
        match self {
            Self::Claims(property) => Read::Claims(property),
            Self::Qualifiers(property) => Read::Qualifiers(property),
            Self::Term(kind, language) => Read::Term(kind, change(language)),
            Self::Sitelink(site) => Read::Sitelink(change(site)),
            Self::Field(field) => Read::Field(field),
            Self::Redirect => Read::Redirect,
            Self::Unit => Read::Unit,
        }
    }
}

/// What the summary says about the values of a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Left out for lack of the part asked for, as a point on the Moon has no latitude on Earth.
    pub without_part: u64,
    /// Dates shown as the dump spells them, because their value nodes are missing.
    pub without_precision: u64,
    /// Cells in which `:one` took the first value, because the entity has only claims and no statements.
    pub without_qualifiers: u64,
    /// Cells that leave out an unknown value.
    pub with_unknown: u64,
    /// Steps that led to an entity which the store does not have.
    pub absent_entities: u64,
    /// Statements left out for being below the best rank, counted only where their qualifiers are shown.
    pub outranked: u64,
    /// The members written.
    pub members: u64,
}

/// The cause and remedy of [`Tally::absent_entities`].
pub(crate) const ABSENT_ENTITY: &str =
    "the input names that entity but does not hold it; use an input that does, such as the whole dump";

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.without_part += other.without_part;
        self.without_precision += other.without_precision;
        self.without_qualifiers += other.without_qualifiers;
        self.with_unknown += other.with_unknown;
        self.absent_entities += other.absent_entities;
        self.outranked += other.outranked;
        self.members += other.members;
    }
}

#[derive(Clone, Default)]
pub struct Batch {
    pub(crate) ids: Vec<EntityId>,
    pub(crate) text: Arena,
    pub(crate) columns: Vec<Lists<Value<Span>>>,
    pub(crate) tallies: Vec<Tally>,
    pub(crate) reads: Option<Lists<(EntityId, Read<Span>)>>,
    /// In an exploded batch, where the rows of each evaluated entity end.
    pub(crate) entity_ends: Vec<usize>,
    /// How much more its rows take when written than they do here, where repeated cells share their members.
    pub(crate) repeated_bytes: usize,
    pub(crate) records: Option<Box<Records>>,
}

/// The members of a column that is a [list of records](crate::Field::record_fields).
#[derive(Clone)]
pub struct Records {
    /// A row for each record, in the order of the rows that they belong to.
    pub batch: Batch,
    /// Where the records of each row start, and then where the last end.
    pub starts: Vec<usize>,
}

impl Records {
    #[inline]
    pub fn of_row(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }
}

impl Batch {
    pub(crate) fn new(width: usize) -> Self {
        Self { columns: vec![Lists::default(); width], tallies: vec![Tally::default(); width], ..Self::default() }
    }

    /// One row with a text in each cell, such as a header.
    pub fn row_of_texts<'a>(texts: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let mut batch = Self { ids: vec![EntityId::item(1)], ..Self::new(texts.len()) };
        texts.enumerate().for_each(|(column, text)| batch.push_cell(column, [Value::Text(text)]));
        batch
    }

    /// All its texts, end to end, and perhaps some that no cell shows.
    pub fn texts(&self) -> &str {
        self.text.all()
    }

    /// The length of all its texts together.
    pub fn text_bytes(&self) -> usize {
        self.text.bytes()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Each row's entity, after following merged ids.
    pub fn ids(&self) -> &[EntityId] {
        &self.ids
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        Cell { text: &self.text, members: self.columns[column].get(row).iter() }
    }

    /// The cells of a column, with the places of their texts among [all](Self::texts).
    #[inline]
    pub fn spans(&self, column: usize) -> &Lists<Value<Span>> {
        &self.columns[column]
    }

    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Cell<'_>> {
        (0..self.width()).map(move |column| self.cell(row, column))
    }

    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = Cell<'_>> {
        (0..self.len()).map(move |row| self.cell(row, column))
    }

    /// What evaluating a row read, and on which entity. Empty unless the plan is
    /// [traced](crate::Plan::traced).
    pub fn reads(&self, row: usize) -> impl Iterator<Item = (EntityId, Read<&str>)> {
        let reads = self.reads.as_ref().map_or(&[][..], |reads| reads.get(row));
        reads.iter().map(|&(entity, read)| (entity, read.map(|span| self.text.get(span))))
    }

    /// The members of the last column, if that is a list of records. Its own cells are then empty.
    pub fn records(&self) -> Option<&Records> {
        self.records.as_deref()
    }

    /// For a format without lists of records: gives each cell of that column the one text that `spell` makes of its row.
    pub fn spell_records<E>(&mut self, mut spell: impl FnMut(&Records, usize) -> Result<String, E>) -> Result<(), E> {
        let Some(records) = self.records.take() else { return Ok(()) };
        let last = self.width() - 1;
        self.columns[last].reset(0);
        for row in 0..self.len() {
            self.push_cell(last, [Value::Literal(&*spell(&records, row)?)]);
        }
        Ok(())
    }

    /// Makes room for so many more rows.
    pub(crate) fn reserve(&mut self, rows: usize) {
        self.ids.reserve(rows);
        self.columns.iter_mut().for_each(|column| column.reserve(rows));
    }

    /// Appends the next cell of a column.
    pub fn push_cell<'a>(&mut self, column: usize, members: impl IntoIterator<Item = Value<&'a str>>) {
        self.columns[column].members.extend(members.into_iter().map(|member| member.map(|text| self.text.push(text))));
        self.columns[column].end_list();
    }

    /// The rows that came from the entity at `index` of those evaluated.
    pub(crate) fn rows_of_entity(&self, index: usize) -> Range<usize> {
        match self.entity_ends.get(index) {
            Some(&end) => index.checked_sub(1).map_or(0, |before| self.entity_ends[before])..end,
            None => index..index + 1,
        }
    }

    /// The same rows in batches that each take about `bytes` when written.
    pub(crate) fn split(&self, bytes: usize) -> impl Iterator<Item = Self> {
        let rows = self.len().div_ceil(self.repeated_bytes.div_ceil(bytes).max(1)).max(1);
        (0..self.len()).step_by(rows).map(move |start| {
            let (mut piece, rows) = (self.clone(), start..self.len().min(start + rows));
            piece.columns.iter_mut().for_each(|cells| cells.rearrange(rows.clone()));
            piece.reads.iter_mut().for_each(|reads| reads.rearrange(rows.clone()));
            Self { ids: self.ids[rows].to_vec(), ..piece }
        })
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.text.bytes()
            + self.columns.iter().map(Lists::bytes).sum::<usize>()
            + self.reads.as_ref().map_or(0, Lists::bytes)
    }
}

/// The members of one cell: none if the value is missing, and at most one unless the column is a list.
#[derive(Clone)]
pub struct Cell<'a> {
    text: &'a Arena,
    members: std::slice::Iter<'a, Value<Span>>,
}

impl Cell<'_> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.members.len() == 0
    }

    pub(crate) fn bytes(&self) -> usize {
        self.members.clone().map(|member| size_of_val(member) + member.text().map_or(0, Span::len)).sum()
    }
}

impl<'a> Iterator for Cell<'a> {
    type Item = Value<&'a str>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.members.next().map(|member| member.map(|span| self.text.get(span)))
    }

    #[inline]
    fn nth(&mut self, index: usize) -> Option<Self::Item> {
        self.members.nth(index).map(|member| member.map(|span| self.text.get(span)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.members.size_hint()
    }
}

impl ExactSizeIterator for Cell<'_> {}
