//! Answers a batch read from the columns.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use wikimill_disk::{Malformed, SymbolDecoder};
use wikimill_model::value::DataValue;
use wikimill_model::{Arena, EntityId, Rank, Span};

use super::block::{Block, Qualifier};
use super::coded::Kind;
use super::row::{ColumnName, STATEMENT_ID, flags};
use super::table::{Columns, block_key};
use super::texts::{PendingTexts, Target};
use super::values::Values;
use crate::facts::{Detail, Facts, MAX_TEXT_BYTES, MAX_VALUES, Period, Standing, StatementsWanted};
use crate::format::stream::Fault;
use crate::read::Located;
use crate::read::Reader;

type Result<T> = std::result::Result<T, Fault>;

const ENGLISH: &str = "en";

/// Goes through one column for entities in ascending order, and loads each block that it needs once.
struct Walk<'s> {
    columns: &'s Columns,
    column: u32,
    /// The blocks that it has not passed.
    ahead: Range<u64>,
    /// The ordinal at which the next block starts.
    next_start: u64,
    block: Block<'s>,
    /// The first row of the block that it has not passed.
    row: usize,
}

/// Where [`Walk::seek`] found an entity.
struct Found {
    statements: Range<usize>,
    /// No earlier entity was found in this block.
    is_first_in_block: bool,
}

impl<'s> Walk<'s> {
    fn new(columns: &'s Columns, name: ColumnName<'_>) -> Result<Self> {
        let (column, ahead) = columns.find(name)?;
        let mut walk = Self { columns, column, ahead, next_start: 0, block: Block::default(), row: 0 };
        walk.next_start = walk.start_of(walk.ahead.start)?;
        Ok(walk)
    }

    fn start_of(&self, block: u64) -> Result<u64> {
        Ok(if block < self.ahead.end { (self.columns.blocks.key(block)? as u32).into() } else { u64::MAX })
    }

    #[cold]
    fn load_block_of(&mut self, ordinal: u32) -> Result<()> {
        let blocks = &self.columns.blocks;
        let number = blocks.floor_from(self.ahead.clone(), block_key(self.column, ordinal))?;
        let (key, blob) = blocks.get_keyed(number)?;
        self.block.load(key as u32, blob)?;
        (self.ahead.start, self.next_start, self.row) = (number + 1, self.start_of(number + 1)?, 0);
        Ok(())
    }

    /// `is_new` stays set from the loading of a block until an entity is found in it.
    #[inline(always)]
    fn seek(&mut self, ordinal: u32, is_new: &mut bool) -> Result<Option<Found>> {
        if u64::from(ordinal) >= self.next_start {
            self.load_block_of(ordinal)?;
            *is_new = true;
        }
        self.row = self.block.row_from(self.row, ordinal);
        let is_there = self.block.ordinals.get(self.row) == Some(&ordinal);
        Ok(is_there.then(|| Found {
            statements: self.block.statements_of(self.row),
            is_first_in_block: std::mem::take(is_new),
        }))
    }
}

/// A value whose text is the English label of its entity, and is filled in afterwards.
struct Borrowed {
    ordinal: u32,
    target: Target,
}

/// Reads some wanted terms or statements. Rows that only their pages can answer are left in `for_pages`.
pub struct ColumnReader<'r, 's> {
    reader: &'r Reader<'s>,
    columns: &'s Columns,
    symbols: Rc<SymbolDecoder>,
    buffer: Vec<u8>,
    borrowed: Vec<Borrowed>,
    texts: PendingTexts,
    pub for_pages: Vec<u32>,
}

impl<'r, 's> ColumnReader<'r, 's> {
    pub fn new(reader: &'r Reader<'s>, columns: &'s Columns) -> Result<Self> {
        let symbols = reader.symbols(columns, 0)?;
        Ok(Self {
            reader,
            columns,
            texts: PendingTexts::new(symbols.clone()),
            symbols,
            buffer: Vec::new(),
            borrowed: Vec::new(),
            for_pages: Vec::new(),
        })
    }

    /// Each entity's term from the first of these columns that has one. `entities` ascend.
    pub fn terms(&mut self, entities: &[Located], names: &[String], facts: &mut Facts) -> Result<()> {
        let mut left = Cow::Borrowed(entities);
        for (tried, name) in (1..).zip(names) {
            let (mut walk, mut is_new) = (Walk::new(self.columns, ColumnName::Terms(name))?, false);
            if walk.ahead.is_empty() {
                continue;
            }
            let mut still_unlabelled = Vec::new();
            for &entity in &*left {
                let Some(Found { statements, is_first_in_block }) = walk.seek(entity.ordinal, &mut is_new)? else {
                    still_unlabelled.push(entity);
                    continue;
                };
                if is_first_in_block {
                    self.texts.use_symbols(self.reader.symbols(self.columns, walk.block.symbols)?, facts)?;
                }
                if statements.is_empty() {
                    self.for_pages.push(entity.row);
                    continue;
                }
                let (values, target) =
                    (&walk.block.values, Target { qualifier: None, index: facts.values.members.len() as u32 });
                let place = values.place(statements.start);
                let kind = values.kinds.get(place);
                let text = match kind == Kind::CommonText as u64 {
                    true => facts.text.push(self.common_text(values.numbers[0].get(place))?),
                    false => Span::default(),
                };
                facts.values.members.push(DataValue::Text(text));
                if kind == Kind::EnglishLabel as u64 {
                    self.borrowed.push(Borrowed { ordinal: entity.ordinal, target });
                } else if kind != Kind::CommonText as u64 {
                    self.texts.add(values.codes_at(place)?, target, facts)?;
                }
                if facts.text.bytes() > MAX_TEXT_BYTES {
                    return Ok(());
                }
                facts.values.end_list_at(entity.row as usize);
                facts.languages_tried[entity.row as usize] = tried;
            }
            left = still_unlabelled.into();
            if left.is_empty() {
                break;
            }
        }
        self.fill_in_labels(facts)
    }

    fn common_text(&self, number: u64) -> Result<&'s str> {
        self.reader.store().common_texts.get(u32::try_from(number).map_err(|_| Malformed)?)
    }

    /// It stops early if the values pass [`MAX_VALUES`]. `entities` ascend, and `ids` has the id of each row.
    pub fn statements(
        &mut self,
        name: ColumnName<'_>,
        (entities, ids): (&[Located], &[EntityId]),
        wanted: &StatementsWanted,
        facts: &mut Facts,
    ) -> Result<()> {
        let (mut walk, mut is_new) = (Walk::new(self.columns, name)?, false);
        let of_periods = Period::QUALIFIERS.into_iter().filter(|_| wanted.with_periods);
        let properties = Vec::from_iter(wanted.qualifiers.iter().map(|qualifier| qualifier.0).chain(of_periods));
        let mut qualifiers = Vec::from_iter(properties.iter().map(|_| Qualifier::default()));
        let (mut needs_pages, mut is_plain, mut statement_ids) = (false, false, Qualifier::default());
        for &entity in entities {
            let Some(Found { statements, is_first_in_block }) = walk.seek(entity.ordinal, &mut is_new)? else {
                continue;
            };
            let block = &walk.block;
            if is_first_in_block {
                if facts.is_too_much() {
                    return Ok(());
                }
                self.symbols = self.reader.symbols(self.columns, block.symbols)?;
                for (qualifier, &property) in qualifiers.iter_mut().zip(&properties) {
                    qualifier.load(block.qualifier(property)?)?;
                }
                let details =
                    wanted.qualifiers.iter().map(|qualifier| qualifier.1).zip(qualifiers.iter().map(|it| &it.values));
                if wanted.with_ids {
                    statement_ids.load(block.qualifier(STATEMENT_ID)?)?;
                }
                needs_pages = details
                    .chain([(wanted.detail, &block.values)])
                    .any(|(detail, values)| detail > Detail::Units && values.has_kind(Kind::has_more_in_its_node));
                is_plain = !wanted.needs_statements()
                    && block.values.kinds.constant() == Some(Kind::Entity as u64)
                    && block.flags.constant().is_some_and(|all| all as u8 & flags::IS_BEST != 0);
            }
            let lacks_id = |statement| statement_ids.of_statement(statement).is_empty();
            if statements.is_empty() || needs_pages || wanted.with_ids && statements.clone().any(lacks_id) {
                self.for_pages.push(entity.row);
                continue;
            }
            if is_plain {
                // Most blocks hold nothing but best values that are entities.
                for statement in statements {
                    let id = EntityId::from_bits(block.values.numbers[0].get(block.values.place(statement)))
                        .ok_or(Malformed)?;
                    facts.values.members.push(DataValue::Entity(id));
                }
            } else {
                let owner = wanted.with_ids.then(|| (&statement_ids, ids[entity.row as usize]));
                self.row(block, (&qualifiers, owner), statements, (entity, wanted), facts)?;
            }
            facts.values.end_list_at(entity.row as usize);
        }
        self.fill_in_labels(facts)
    }

    /// `qualifiers` are the wanted ones, followed by those of periods. `ids` are those of the statements, with their
    /// owner's, if they are wanted.
    #[inline]
    fn row(
        &mut self,
        block: &Block<'_>,
        (qualifiers, ids): (&[Qualifier<'_>], Option<(&Qualifier<'_>, EntityId)>),
        statements: Range<usize>,
        (entity, wanted): (Located, &StatementsWanted),
        facts: &mut Facts,
    ) -> Result<()> {
        let (shown, of_periods) = qualifiers.split_at(wanted.qualifiers.len());
        if wanted.needs_statements() && block.flags.get(statements.start) as u8 & flags::IS_CLAIM != 0 {
            facts.without_statements.push(entity.row);
        }
        for statement in statements {
            let own = block.flags.get(statement) as u8;
            let rank = *Rank::ALL.get(usize::from(own >> flags::RANK_SHIFT)).ok_or(Malformed)?;
            let standing = Standing { rank, is_best: own & flags::IS_BEST != 0 };
            if !wanted.scope.includes(standing) {
                continue;
            }
            let value = self.value(&block.values, statement, wanted.detail, (entity, None), facts)?;
            facts.values.members.push(value);
            if !wanted.needs_statements() {
                continue;
            }
            facts.standings.extend(wanted.needs_standings().then_some(standing));
            for (list, (qualifier, &(_, detail))) in shown.iter().zip(&wanted.qualifiers).enumerate() {
                for index in qualifier.of_statement(statement).take(MAX_VALUES + 1) {
                    let value = self.value(&qualifier.values, index, detail, (entity, Some(list)), facts)?;
                    facts.qualifiers[list].members.push(value);
                }
                facts.qualifiers[list].end_list();
            }
            if let Some((ids, owner)) = ids {
                let id = ids.values.head_at(ids.values.place(ids.of_statement(statement).start))?;
                let mut name = Vec::with_capacity(64);
                id.as_statement_of(owner).write(b'$', &mut name);
                facts.statement_ids.push(facts.text.push(str::from_utf8(&name).map_err(|_| Malformed)?));
            }
            if wanted.with_periods {
                facts.periods.push(self.period(of_periods, statement, &mut facts.text)?);
            }
        }
        Ok(())
    }

    fn period(&mut self, qualifiers: &[Qualifier<'_>], statement: usize, text: &mut Arena) -> Result<Period> {
        let mut period = Period::default();
        for (qualifier, property) in qualifiers.iter().zip(Period::QUALIFIERS) {
            for index in qualifier.of_statement(statement) {
                let value =
                    qualifier.values.get(index, &self.symbols, &mut self.buffer)?.decode(Detail::Dates, text)?;
                period.add(property, value.map(|span| text.get(span)));
            }
        }
        Ok(period)
    }

    /// Decodes the value that will be the next of an entity's main values, or of one of its wanted qualifiers.
    #[inline(always)]
    fn value(
        &mut self,
        values: &Values<'_>,
        index: usize,
        detail: Detail,
        (entity, qualifier): (Located, Option<usize>),
        facts: &mut Facts,
    ) -> Result<DataValue<Span>> {
        let coded = values.get(index, &self.symbols, &mut self.buffer)?;
        let value = coded.decode(detail, &mut facts.text)?;
        match (coded.kind, value) {
            (Kind::MergedEntity, DataValue::Entity(id)) => {
                // An update may have restored it.
                let target = self.reader.resolve(id)?;
                facts.merged_ids.extend((target != id).then_some((entity.row, id)));
                return Ok(DataValue::Entity(target));
            }
            (Kind::EnglishLabel | Kind::MonolingualLabel, _) => {
                let index = qualifier.map_or(&facts.values, |list| &facts.qualifiers[list]).members.len();
                let target = Target { qualifier: qualifier.map(|list| list as u32), index: index as u32 };
                self.borrowed.push(Borrowed { ordinal: entity.ordinal, target });
            }
            _ => {}
        }
        Ok(value)
    }

    fn fill_in_labels(&mut self, facts: &mut Facts) -> Result<()> {
        if self.borrowed.is_empty() {
            return Ok(self.texts.flush(facts)?);
        }
        self.borrowed.sort_by_key(|borrowed| borrowed.ordinal);
        let (mut walk, mut is_new) = (Walk::new(self.columns, ColumnName::Terms(ENGLISH))?, false);
        for Borrowed { ordinal, target } in std::mem::take(&mut self.borrowed) {
            let found =
                walk.seek(ordinal, &mut is_new)?.filter(|found| !found.statements.is_empty()).ok_or(Malformed)?;
            if found.is_first_in_block {
                self.texts.use_symbols(self.reader.symbols(self.columns, walk.block.symbols)?, facts)?;
            }
            let values = &walk.block.values;
            self.texts.add(values.codes_at(values.place(found.statements.start))?, target, facts)?;
            if facts.text.bytes() > MAX_TEXT_BYTES {
                break;
            }
        }
        Ok(self.texts.flush(facts)?)
    }
}
