//! One column of one batch as a data page. This is most of the work, and runs on the thread that made the batch.

use std::io;

use arrow_schema::DataType;
use bytes::Bytes;
use hashbrown::HashMap;
use parquet::basic::Encoding;
use parquet::column::page::{self, CompressedPage, PageWriter};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use wikimill_disk::Records;
use wikimill_model::{EntityId, Span};
use wikimill_query::{Batch, Value};
use zstd::zstd_safe::CParameter;

use super::hybrid;
use super::schema::{Leaf, Shape};
use crate::filler::Filler;
use crate::{Error, Result};
use wikimill_query::scalar::{self, DECIMAL_DIGITS, Exact};

/// A page with up to this many distinct values always gets a dictionary. How soon they come shows whether more would pay.
const SAMPLE: usize = 256;

/// A page with its header, as it stands in the file.
pub struct Finished {
    pub bytes: Bytes,
    pub uncompressed_bytes: usize,
}

pub struct Compressor(zstd::bulk::Compressor<'static>);

impl Compressor {
    /// Zstandard with a tiny table of matches. It finds the prefixes that neighbouring values share, and leaves the rest
    /// to Huffman coding. On labels that is three times as fast as Snappy or the usual level 1.
    pub fn new() -> Result<Self> {
        let create = || -> io::Result<_> {
            let mut compressor = zstd::bulk::Compressor::new(1)?;
            compressor.set_parameter(CParameter::HashLog(6))?;
            compressor.set_parameter(CParameter::MinMatch(7))?;
            Ok(compressor)
        };
        Ok(Self(create().map_err(wikimill_query::Error::Output)?))
    }

    /// `content` is the levels of `count` entries, and then their values.
    pub fn data_page(&mut self, content: &[u8], count: usize, encoding: Encoding) -> Result<Finished> {
        self.finish(content, |buf| page::Page::DataPage {
            buf,
            num_values: count as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })
    }

    pub fn dictionary_page(&mut self, entries: &Records) -> Result<Finished> {
        let (num_values, encoding) = (entries.len() as u32, Encoding::PLAIN);
        self.finish(entries.joined(), |buf| page::Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })
    }

    fn finish(&mut self, content: &[u8], page: impl FnOnce(Bytes) -> page::Page) -> Result<Finished> {
        let compressed = self.0.compress(content).map_err(wikimill_query::Error::Output)?;
        let mut out = TrackedWrite::new(Vec::with_capacity(compressed.len() + 64));
        let page = CompressedPage::new(page(compressed.into()), content.len());
        let uncompressed_bytes = SerializedPageWriter::new(&mut out).write_page(page)?.uncompressed_size;
        Ok(Finished { bytes: out.into_inner()?.into(), uncompressed_bytes })
    }
}

/// A value of a column of numbers or days.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Whole(i128),
    Float(f64),
}

/// The least and the greatest number so far.
#[derive(Clone, Copy, Default)]
pub struct Bounds(pub Option<[Number; 2]>);

impl Bounds {
    #[inline]
    pub fn include(&mut self, number: Number) {
        let [least, greatest] = self.0.get_or_insert([number; 2]);
        if number < *least {
            *least = number;
        } else if number > *greatest {
            *greatest = number;
        }
    }
}

pub enum Content {
    Plain(Finished),
    /// A row group has one dictionary for each column, so the [chunk](super::chunk) renumbers these and ends the page.
    Indexed {
        levels: Vec<u8>,
        /// The distinct values in Parquet's plain encoding.
        entries: Records,
        indexes: Vec<u32>,
    },
}

pub struct Page {
    /// The number of values, nulls and empty lists.
    pub count: usize,
    pub nulls: usize,
    pub bounds: Bounds,
    pub content: Content,
}

impl Page {
    pub fn new(batch: &Batch, leaf: &Leaf, compressor: &mut Compressor) -> Result<Self> {
        let Shredded { values, repetitions, definitions } = Shredded::new(batch, leaf);
        let (count, mut levels) = (definitions.len(), Vec::new());
        write_levels(&repetitions, leaf.column.max_rep_level(), &mut levels);
        write_levels(&definitions, leaf.column.max_def_level(), &mut levels);

        let mut bounds = Bounds::default();
        let content = if let Some((distinct, indexes)) = indexed(&values) {
            let (mut plain, mut ends) = (Filler::after(Vec::new(), 16 * distinct.len()), vec![0]);
            for value in distinct {
                write_plain(value, &leaf.data_type, &mut bounds, &mut plain)
                    .ok_or_else(|| misfit(batch, leaf, value))?;
                ends.push(plain.len());
            }
            let (plain, mut entries) = (plain.finish(), Records::default());
            ends.array_windows().for_each(|&[start, end]| entries.push(&plain[start..end]));
            Content::Indexed { levels, entries, indexes }
        } else {
            let text_bytes: usize = values.iter().map(|value| value.text().map_or(0, str::len)).sum();
            let mut content = Filler::after(levels, 16 * values.len() + text_bytes);
            for &value in &values {
                write_plain(value, &leaf.data_type, &mut bounds, &mut content)
                    .ok_or_else(|| misfit(batch, leaf, value))?;
            }
            Content::Plain(compressor.data_page(&content.finish(), count, Encoding::PLAIN)?)
        };
        Ok(Self { count, nulls: count - values.len(), bounds, content })
    }

    /// About the most that it adds to a file.
    pub fn most_bytes(&self) -> usize {
        const HEADERS: usize = 96;
        match &self.content {
            Content::Plain(page) => page.bytes.len(),
            Content::Indexed { levels, entries, indexes } => {
                HEADERS + levels.len() + entries.bytes() + 3 * indexes.len()
            }
        }
    }
}

/// A column as Parquet holds it: the values that are there, and levels that say where they belong.
struct Shredded<'b> {
    values: Vec<Value<&'b str>>,
    /// In a list, 0 where a row starts and otherwise 1.
    repetitions: Vec<u8>,
    /// How many of the optional and repeated things above each value are present.
    definitions: Vec<u8>,
}

impl<'b> Shredded<'b> {
    fn new(batch: &'b Batch, leaf: &Leaf) -> Self {
        let (values, definitions) = (Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
        let (mut all, present) =
            (Self { values, repetitions: Vec::new(), definitions }, leaf.column.max_def_level() as u8);
        match (leaf.shape, batch.records()) {
            (Shape::Single, _) => {
                let (cells, texts) = (batch.spans(leaf.field), batch.texts());
                let spelled = |value: &Value<Span>| value.map(|span| &texts[span.range()]);
                all.definitions.extend(cells.ranges().map(|cell| present - u8::from(cell.is_empty())));
                if cells.ranges().fold(true, |are_full, cell| are_full & !cell.is_empty()) {
                    all.values.extend(cells.ranges().map(|cell| spelled(&cells.members[cell.start])));
                } else {
                    all.values.extend(cells.iter().filter_map(<[_]>::first).map(spelled));
                }
            }
            (Shape::Records(field), Some(records)) => {
                for row in 0..batch.len() {
                    all.push_list(records.of_row(row).map(|record| records.batch.cell(record, field).next()), present);
                }
            }
            _ => batch.column(leaf.field).for_each(|cell| all.push_list(cell.map(Some), present)),
        }
        all
    }

    #[inline(always)]
    fn push(&mut self, value: Option<Value<&'b str>>, present: u8) {
        match value {
            Some(value) => {
                self.definitions.push(present);
                self.values.push(value);
            }
            None => self.definitions.push(present - 1),
        }
    }

    #[inline(always)]
    fn push_list(&mut self, members: impl ExactSizeIterator<Item = Option<Value<&'b str>>>, present: u8) {
        const EMPTY_LIST: u8 = 1;
        self.repetitions.push(0);
        if members.len() == 0 {
            return self.definitions.push(EMPTY_LIST);
        }
        self.repetitions.extend(std::iter::repeat_n(1, members.len() - 1));
        members.for_each(|member| self.push(member, present));
    }
}

fn write_levels(levels: &[u8], greatest: i16, out: &mut Vec<u8>) {
    if greatest > 0 {
        let start = out.len();
        out.extend_from_slice(&[0; 4]);
        hybrid::write(levels, hybrid::width_for(greatest as u32), out);
        let length = (out.len() - start - 4) as u32;
        out[start..start + 4].copy_from_slice(&length.to_le_bytes());
    }
}

/// The distinct values, and each value's index among them. `None` if too few repeat for a dictionary to pay.
fn indexed<'b>(values: &[Value<&'b str>]) -> Option<(Vec<Value<&'b str>>, Vec<u32>)> {
    // Ids have a table of their own, whose keys are quicker to hash and compare.
    let (mut entities, mut others) = (HashMap::<EntityId, u32>::new(), HashMap::<Value<&str>, u32>::new());
    match values.first() {
        Some(Value::Entity(_)) => entities.reserve(SAMPLE.max(values.len() / 4)),
        _ => others.reserve(SAMPLE),
    }
    let (mut distinct, mut indexes) = (Vec::with_capacity(SAMPLE), Vec::with_capacity(values.len()));
    let most_distinct = SAMPLE.max(values.len() / 2);
    for (at, &value) in values.iter().enumerate() {
        let next = distinct.len() as u32;
        let index = match value {
            Value::Entity(id) => *entities.entry(id).or_insert(next),
            _ if at > 0 && values[at - 1] == value => indexes[at - 1],
            other => *others.entry(other).or_insert(next),
        };
        if index == next {
            distinct.push(value);
            let seems_unique = distinct.len() == SAMPLE + 1 && at < SAMPLE + SAMPLE / 8;
            if seems_unique || distinct.len() > most_distinct {
                return None;
            }
        }
        indexes.push(index);
    }
    Some((distinct, indexes))
}

/// `None` if the value does not fit the type.
#[inline(always)]
fn write_plain(value: Value<&str>, data_type: &DataType, bounds: &mut Bounds, out: &mut Filler) -> Option<()> {
    if !matches!(data_type, DataType::Utf8) {
        let (number, block, length) = plain_number(value, data_type)?;
        bounds.include(number);
        out.push_block(&block, length);
        return Some(());
    }
    let start = out.len();
    out.push(&[0; 4]);
    match value {
        Value::Entity(id) => out.push_id(id),
        other => out.push(other.text().unwrap_or_default().as_bytes()),
    }
    out.replace(start, &((out.len() - start - 4) as u32).to_le_bytes());
    Some(())
}

/// The number, its padded bytes, and their length.
fn plain_number(value: Value<&str>, data_type: &DataType) -> Option<(Number, [u8; 16], usize)> {
    let whole = |whole: i128, length| (Number::Whole(whole), whole.to_le_bytes(), length);
    Some(match *data_type {
        DataType::Int64 => whole(scalar::integer(value)?.into(), size_of::<i64>()),
        DataType::Date32 => whole(scalar::day(value)?.into(), size_of::<i32>()),
        DataType::Decimal128(_, scale) => {
            const TOO_LARGE: u128 = 10u128.pow(DECIMAL_DIGITS as u32);
            let digits = Exact::of(value)?.scaled(scale as u8).filter(|digits| digits.unsigned_abs() < TOO_LARGE)?;
            (Number::Whole(digits), digits.to_be_bytes(), size_of::<i128>())
        }
        _ => {
            let float = scalar::float(value)?;
            (Number::Float(float), u128::from(float.to_bits()).to_le_bytes(), size_of::<f64>())
        }
    })
}

#[cold]
fn misfit(batch: &Batch, leaf: &Leaf, value: Value<&str>) -> Error {
    let (batch, field) = match (leaf.shape, batch.records()) {
        (Shape::Records(field), Some(records)) => (&records.batch, field),
        _ => (batch, leaf.field),
    };
    let row = batch.column(field).position(|mut cell| cell.any(|member| member == value)).unwrap_or_default();
    Error::misfit(&leaf.column.path().parts()[0], batch.ids()[row], value)
}
