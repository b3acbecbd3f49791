//! A block: some consecutive rows of one column, with each field of their values packed on its own.

use std::cell::Cell;
use std::ops::Range;

use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};
use wikimill_disk::{Malformed, Packed, SymbolEncoder, put_packed};

use super::coded::{Coded, Kind};
use super::row::{RowPart, visit_row};
use super::values::{Values, put_values};

/// Reading one row adds up the lengths of all in its block, so blocks are short. Each costs about 50 bytes.
pub const MAX_ROWS: usize = 256;
const USUAL_BYTES: usize = 32 << 10;

/// No block has more statements, or more values of one qualifier.
const MAX_VALUES: usize = 1 << 20;

/// An entity's ordinal and its [row](super::row).
pub type Row<'a> = (u32, &'a [u8]);

/// Cuts the rows of one column into the pieces that become blocks.
pub fn cut<'r, 'a>(mut rows: &'r [Row<'a>]) -> impl Iterator<Item = &'r [Row<'a>]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let has_room = |(_, row): &&Row<'_>| {
            bytes += row.len();
            bytes - row.len() < USUAL_BYTES
        };
        let count = rows.iter().take(MAX_ROWS).take_while(has_room).count();
        rows.split_off(..count).filter(|piece| !piece.is_empty())
    })
}

/// Some of the texts in these rows, for training their symbols.
pub fn sample_texts<'a>(rows: &[Row<'a>]) -> Result<Vec<&'a [u8]>, Malformed> {
    const SAMPLED_ROWS: usize = 2048;
    let mut texts = Vec::new();
    for (_, row) in rows.iter().step_by((rows.len() / SAMPLED_ROWS) | 1) {
        visit_row(row, |(RowPart::Statement(_, value) | RowPart::Qualifier(_, value))| {
            texts.extend((!value.text.is_empty()).then_some(value.text));
        })?;
    }
    // A block stores a text that repeats only once.
    let mut seen = hashbrown::HashSet::with_capacity(texts.len());
    texts.retain(|&text| seen.insert(text));
    Ok(texts)
}

/// Appends a block of `rows`, whose ordinals ascend. `symbols` is the number of the table that `encoder` writes.
pub fn put_block(out: &mut Vec<u8>, rows: &[Row<'_>], symbols: u64, encoder: &SymbolEncoder) -> Result<(), Malformed> {
    let [mut counts, mut flags] = [(); 2].map(|()| Vec::with_capacity(rows.len()));
    let (mut values, mut qualifiers) = (Vec::with_capacity(rows.len()), Vec::new());
    for (_, row) in rows {
        let before = values.len();
        visit_row(row, |part| match part {
            RowPart::Statement(own, value) => {
                flags.push(own.into());
                values.push(value);
            }
            RowPart::Qualifier(property, value) => qualifiers.push((property, values.len() as u64 - 1, value)),
        })?;
        counts.push((values.len() - before) as u64);
    }
    [rows.len() as u64, values.len() as u64, symbols].into_iter().for_each(|number| put_varint(out, number));
    let bounds = bounds_of(&values).filter(|_| !counts.contains(&0));
    out.push(bounds.is_some().into());
    out.extend(bounds.into_iter().flatten().flat_map(f64::to_le_bytes));
    put_packed(out, &Vec::from_iter(rows.windows(2).map(|pair| u64::from(pair[1].0 - pair[0].0))));
    put_packed(out, &counts);
    put_packed(out, &flags);
    put_values(out, &values, encoder);

    qualifiers.sort_by_key(|qualifier| qualifier.0);
    let mut section = Vec::new();
    for same in qualifiers.chunk_by(|a, b| a.0 == b.0) {
        let statements = std::iter::once(0).chain(same.iter().map(|qualifier| qualifier.1));
        section.clear();
        put_varint(&mut section, same.len() as u64);
        put_packed(
            &mut section,
            &Vec::from_iter(same.iter().zip(statements).map(|(qualifier, before)| qualifier.1 - before)),
        );
        put_values(&mut section, &Vec::from_iter(same.iter().map(|qualifier| qualifier.2)), encoder);
        put_varint(out, same[0].0.into());
        put_prefixed(out, &section);
    }
    Ok(())
}

/// The least and the greatest magnitude, if every known value has one.
fn bounds_of(values: &[Coded<'_>]) -> Option<[f64; 2]> {
    let mut known = values.iter().filter(|value| !matches!(value.kind, Kind::Unknown | Kind::NoValue));
    known.try_fold([f64::INFINITY, f64::NEG_INFINITY], |[least, greatest], value| {
        value.magnitude().map(|magnitude| [least.min(magnitude), greatest.max(magnitude)])
    })
}

/// One qualifier's values in a block.
#[derive(Default)]
pub struct Qualifier<'a> {
    pub values: Values<'a>,
    /// A 0, and then for each value the statement that has it, ascending.
    statements: Vec<u32>,
    /// Where the values that were asked for last end.
    next: Cell<usize>,
}

impl<'a> Qualifier<'a> {
    pub fn load(&mut self, section: Option<&'a [u8]>) -> Result<(), Malformed> {
        self.statements.clear();
        self.next.set(0);
        self.values.count = 0;
        let Some(mut bytes) = section.map(Cursor) else { return Ok(()) };
        let count = bounded(bytes.number()?, MAX_VALUES)?;
        Packed::take(&mut bytes, count)?.running_totals(count, 0, &mut self.statements);
        self.values.take(&mut bytes, count)
    }

    /// The values of one statement.
    #[inline]
    pub fn of_statement(&self, statement: usize) -> Range<usize> {
        let Some((_, statements)) = self.statements.split_first() else { return 0..0 };
        // Statements are mostly asked for in order, and then need no search.
        let (mut start, is_before) = (self.next.get(), |&other: &u32| (other as usize) < statement);
        if !statements[..start].last().is_none_or(is_before) || statements.get(start).is_some_and(is_before) {
            start = statements.partition_point(is_before);
        }
        self.next.set(start + statements[start..].iter().take_while(|&&other| other as usize == statement).count());
        start..self.next.get()
    }
}

fn bounded(count: usize, most: usize) -> Result<usize, Malformed> {
    if count <= most { Ok(count) } else { Err(Malformed) }
}

/// The start of a block, which says whether the rest is worth reading.
pub struct Header<'a> {
    rows: usize,
    statements: usize,
    pub symbols: u64,
    /// The least and the greatest amount or year, if every known value has one.
    pub bounds: Option<[f64; 2]>,
    rest: Cursor<'a>,
}

impl<'a> Header<'a> {
    /// No header is longer.
    pub const MAX_BYTES: u64 = 48;

    pub fn parse(blob: &'a [u8]) -> Result<Self, Malformed> {
        let mut rest = Cursor(blob);
        let (rows, statements) = (bounded(rest.number()?, MAX_ROWS)?, bounded(rest.number()?, MAX_VALUES)?);
        let (symbols, has_bounds) = (rest.varint()?, rest.byte()? == 1);
        let mut bound = || rest.array().map(|bytes| f64::from_le_bytes(*bytes));
        let bounds = if has_bounds { Some([bound()?, bound()?]) } else { None };
        Ok(Self { rows, statements, symbols, bounds, rest })
    }

    /// Reads the ordinals of the rows, which follow it.
    #[inline]
    pub fn take_ordinals(&mut self, first: u32, ordinals: &mut Vec<u32>) -> Result<(), Malformed> {
        let steps = self.rows.checked_sub(1).ok_or(Malformed)?;
        Packed::take(&mut self.rest, steps).map(|packed| packed.running_totals(steps, first, ordinals))
    }
}

/// A block that is ready to be read. Loading another into it reuses its buffers.
#[derive(Default)]
pub struct Block<'a> {
    pub symbols: u64,
    pub ordinals: Vec<u32>,
    has_one_each: bool,
    /// Unless it has one each: for each row, its first statement; and then the end.
    starts: Vec<u32>,
    pub flags: Packed<'a>,
    pub values: Values<'a>,
    qualifiers: Cursor<'a>,
}

impl<'a> Block<'a> {
    pub fn load(&mut self, first_ordinal: u32, blob: &'a [u8]) -> Result<(), Malformed> {
        let mut header = Header::parse(blob)?;
        header.take_ordinals(first_ordinal, &mut self.ordinals)?;
        let Header { rows, statements, symbols, mut rest, .. } = header;
        let counts = Packed::take(&mut rest, rows)?;
        self.has_one_each = counts.constant() == Some(1);
        let is_sound = if self.has_one_each {
            rows == statements
        } else {
            counts.running_totals(rows, 0, &mut self.starts);
            self.starts.is_sorted() && self.starts[rows] as usize == statements
        };
        self.flags = Packed::take(&mut rest, statements)?;
        self.values.take(&mut rest, statements)?;
        (self.symbols, self.qualifiers) = (symbols, rest);
        if is_sound { Ok(()) } else { Err(Malformed) }
    }

    /// Empty if the row must be read from its page.
    #[inline(always)]
    pub fn statements_of(&self, row: usize) -> Range<usize> {
        if self.has_one_each { row..row + 1 } else { self.starts[row] as usize..self.starts[row + 1] as usize }
    }

    /// The first row from `start` on whose ordinal is at least this one, or else the number of rows.
    #[inline(always)]
    pub fn row_from(&self, start: usize, ordinal: u32) -> usize {
        let rest = &self.ordinals[start..];
        start
            + match rest.first_chunk::<16>() {
                Some([_, second, ..]) if *second == ordinal => 1,
                Some(near @ [.., last]) if *last >= ordinal => {
                    near.iter().map(|&other| u32::from(other < ordinal)).sum::<u32>() as usize
                }
                _ => rest.partition_point(|&other| other < ordinal),
            }
    }

    /// Each qualifier's property and section, ascending.
    pub fn qualifiers(&self) -> impl Iterator<Item = Result<(u32, &'a [u8]), Malformed>> + use<'a> {
        let mut rest = self.qualifiers;
        std::iter::from_fn(move || {
            let section = (!rest.is_empty()).then(|| Ok((rest.number()?, rest.prefixed()?)))?;
            Some(section.inspect_err(|_| rest = Cursor::default()))
        })
    }

    pub fn qualifier(&self, property: u32) -> Result<Option<&'a [u8]>, Malformed> {
        let found = self.qualifiers().find(|section| !matches!(section, Ok((other, _)) if *other < property));
        Ok(found.transpose()?.filter(|section| section.0 == property).map(|section| section.1))
    }
}
