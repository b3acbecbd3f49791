//! Writes the columns, the reverse index and the index of names. It reads the pages once in their own order, and sorts
//! what they give.

use std::ops::Range;

use hashbrown::HashMap;
use wikimill_disk::bytes::{Cursor, put_prefixed, put_varint};
use wikimill_disk::{
    BatchSize, Malformed, PackedArray, PackedArrayWriter, Records, SortWriter, Sorted, Sorter, SymbolEncoder, ranges,
    run_ordered,
};
use wikimill_segment::ColumnContents;
use wikimill_segment::columns::block::{self, Row};
use wikimill_segment::columns::extract::{Extractor, Sink};
use wikimill_segment::columns::reverse::{self, PAIRS_PER_BLOCK};
use wikimill_segment::columns::row::ColumnName;
use wikimill_segment::columns::table::{MAX_LANGUAGES, block_key, property_column};
use wikimill_segment::names::{self, Bearer};
use wikimill_segment::{Manifest, Segment, Table};

use super::Linker;
use crate::{Error, Result};

/// The rows of one column whose ordinals differ only in so many low bits are sorted as one record where they can be.
const GROUP_BITS: u32 = 9;

/// The rows that share a table of symbols take about this much.
const BATCH_BYTES: usize = 2 << 20;

/// Freed memory in pieces that the allocator can neither return nor use for large buffers.
const LEFT_BY_EARLIER_STEPS: usize = 128 << 20;

/// Tells `manifest` which columns there are.
pub fn write(linker: &Linker<'_>, store: &Segment, manifest: &mut Manifest) -> Result<()> {
    manifest.column_contents = ColumnContents::usual(&manifest.filter);
    let summaries = summarise_value_nodes(linker, store)?;
    let memory = linker.job.resources.memory;
    let memory = memory - LEFT_BY_EARLIER_STEPS.min(memory / 2);
    // The shares of memory are about those of their records.
    let [rows, pairs, names] = [4, 8, 8].map(|share| Sorter::new(linker.job.scratch, memory / share, linker.threads));
    let extractor = Extractor::new(store, &manifest.column_contents, Some(&summaries))?;
    let mut jobs = store.page_jobs();
    run_ordered(
        linker.threads,
        || linker.step("columns").map(|()| jobs.next()),
        || Collector::new([&rows, &pairs, &names]),
        |collector, pages| {
            extractor.extract(pages, collector)?;
            collector.flush()
        },
        Ok,
    )?;
    drop(extractor);
    let write_indexes = || write_names(linker, names.finish()?).and_then(|()| write_reverse(linker, pairs.finish()?));
    ((), manifest.term_columns) = linker.both(write_indexes, || write_blocks(linker, rows.finish()?))?;
    Ok(())
}

fn write_names(linker: &Linker<'_>, sorted: Sorted) -> Result<()> {
    let tables = names::write_names(sorted, linker.job.staging, linker.threads, || linker.step("names"))?;
    tables.into_iter().try_for_each(|(table, digest)| linker.finish_table(table, Ok(digest)))
}

fn summarise_value_nodes(linker: &Linker<'_>, store: &Segment) -> Result<PackedArray> {
    const NODES_PER_JOB: u64 = 8192;
    let (path, count) = (linker.job.scratch.join("value-summaries"), store.manifest().counts.values);
    let (mut summaries, mut jobs) = (PackedArrayWriter::create(&path)?, ranges(count, NODES_PER_JOB));
    let summarise = |(): &mut (), ordinals: Range<u64>| {
        let reader = store.reader();
        ordinals.map(|ordinal| Ok(reader.summary_of(ordinal)?)).collect()
    };
    let commit = |some: Vec<u64>| Ok(some.into_iter().try_for_each(|summary| summaries.push(summary))?);
    run_ordered(linker.threads, || linker.step("columns").map(|()| jobs.next()), || (), summarise, commit)?;
    Ok(PackedArray::open(&path, summaries.finish()?)?)
}

/// One thread's way into the three sorters.
///
/// A record of rows starts with its column: a 0, the language and a 0, or a 1 and the property's number. Then come the
/// group's number, and each row after its ordinal. A record of a pair is its key and its ordinal.
struct Collector<'a> {
    rows: SortWriter<'a>,
    pairs: SortWriter<'a>,
    names: SortWriter<'a>,
    labels: HashMap<String, Group>,
    properties: HashMap<u32, Group>,
}

/// The record that is being filled for one column.
#[derive(Default)]
struct Group {
    number: u32,
    record: Vec<u8>,
}

impl<'a> Collector<'a> {
    fn new(sorters: [&'a Sorter; 3]) -> Self {
        let [rows, pairs, names] = sorters.map(Sorter::writer);
        Self { rows, pairs, names, labels: HashMap::new(), properties: HashMap::new() }
    }

    /// Ends all records, so that they depend only on the job and not on the thread that took it.
    fn flush(&mut self) -> Result<()> {
        let groups = self.labels.drain().map(|entry| entry.1).chain(self.properties.drain().map(|entry| entry.1));
        Ok({ groups }.try_for_each(|group| self.rows.push(&group.record))?)
    }
}

impl Sink for Collector<'_> {
    #[inline]
    fn row(&mut self, column: ColumnName<'_>, ordinal: u32, row: &[u8]) -> wikimill_segment::Result<()> {
        let Group { number, record } = match column {
            ColumnName::Terms(language) => self.labels.entry_ref(language).or_default(),
            ColumnName::Property(property) => self.properties.entry(property).or_default(),
        };
        if *number != ordinal >> GROUP_BITS && !record.is_empty() {
            self.rows.push(record)?;
            record.clear();
        }
        if record.is_empty() {
            record.reserve(512);
            match column {
                ColumnName::Terms(language) => {
                    [&[0], language.as_bytes(), &[0]].into_iter().for_each(|part| record.extend(part))
                }
                ColumnName::Property(property) => record.extend([1].into_iter().chain(property.to_be_bytes())),
            }
            *number = ordinal >> GROUP_BITS;
            record.extend(number.to_be_bytes());
        }
        put_varint(record, (ordinal % (1 << GROUP_BITS)).into());
        put_prefixed(record, row);
        Ok(())
    }

    #[inline]
    fn reverse_entry(&mut self, key: u64, ordinal: u32) -> wikimill_segment::Result<()> {
        Ok(self.pairs.push(&(u128::from(key) << 32 | u128::from(ordinal)).to_be_bytes()[4..])?)
    }

    #[inline]
    fn name(&mut self, key: &[u8], bearer: Bearer) -> wikimill_segment::Result<()> {
        names::push_name(&mut self.names, key, bearer)
    }
}

/// A record's column and group, and the rows that follow them.
fn split_record(record: &[u8]) -> Result<((ColumnName<'_>, u32), Cursor<'_>), Malformed> {
    let mut rest = Cursor(record);
    let column = if rest.byte()? == 0 {
        let language = rest.take(rest.0.iter().position(|&byte| byte == 0).ok_or(Malformed)?)?;
        rest.byte()?;
        ColumnName::Terms(str::from_utf8(language).map_err(|_| Malformed)?)
    } else {
        ColumnName::Property(u32::from_be_bytes(*rest.array()?))
    };
    Ok(((column, u32::from_be_bytes(*rest.array()?)), rest))
}

/// The blocks of one batch of records.
#[derive(Default)]
struct Blocks {
    symbols: Vec<u8>,
    bytes: Vec<u8>,
    columns: Vec<BlocksOfColumn>,
}

struct BlocksOfColumn {
    /// The column's number, or the language that is yet to get one.
    column: Result<u32, String>,
    /// Each block's first ordinal and its place in the batch's bytes.
    blocks: Vec<(u32, Range<usize>)>,
}

fn write_blocks(linker: &Linker<'_>, sorted: Sorted) -> Result<Vec<String>> {
    let (mut blocks, mut symbols) = (linker.blobs(Table::Columns)?, linker.blobs(Table::ColumnSymbols)?);
    // Table 0 is empty, and serves the blocks without text.
    symbols.push(0, &[])?;
    let (mut languages, mut batches) = (Vec::<String>::new(), 0);
    let next_batch = |sorted: &mut Sorted| {
        linker.step("columns")?;
        let starts_a_group = |batch: &Records, next: &[u8]| {
            batch.last().and_then(|last| split_record(last).ok()).map(|last| last.0)
                != split_record(next).ok().map(|next| next.0)
        };
        batches += 1;
        Ok(sorted.next_batch(BatchSize::Bytes(BATCH_BYTES), starts_a_group)?.map(|records| (batches, records)))
    };
    let commit = |batch: Blocks| {
        symbols.push(symbols.count(), &batch.symbols)?;
        for BlocksOfColumn { column, blocks: places } in batch.columns {
            let column = column.or_else(|language| {
                if languages.last() != Some(&language) {
                    languages.push(language);
                }
                let number = languages.len() as u32 - 1;
                if number < MAX_LANGUAGES { Ok(number) } else { Err(Error::Limit("65,534 languages of labels")) }
            })?;
            places
                .into_iter()
                .try_for_each(|(first, place)| blocks.push(block_key(column, first), &batch.bytes[place]))?;
        }
        Ok::<(), Error>(())
    };
    sorted.run_ordered(
        linker.threads,
        next_batch,
        || (),
        |(), (number, records)| linker.sound(encode(number, &records)),
        commit,
    )?;
    linker.finish_table(Table::Columns, blocks.finish())?;
    linker.finish_table(Table::ColumnSymbols, symbols.finish())?;
    Ok(languages)
}

fn encode(number: u64, records: &Records) -> Result<Blocks, Malformed> {
    let (mut rows, mut columns) = (Vec::<Row<'_>>::new(), Vec::<(ColumnName<'_>, Range<usize>)>::new());
    for record in records.iter() {
        let (((column, group), mut rest), start) = (split_record(record)?, rows.len());
        while !rest.is_empty() {
            rows.push((group << GROUP_BITS | rest.number::<u32>()?, rest.prefixed()?));
        }
        match columns.last_mut() {
            Some((last, range)) if *last == column => range.end = rows.len(),
            _ => columns.push((column, start..rows.len())),
        }
    }
    columns.iter().for_each(|(_, range)| rows[range.clone()].sort_by_key(|row| row.0));
    let (encoder, mut batch) = (SymbolEncoder::train(block::sample_texts(&rows)?.into_iter()), Blocks::default());
    encoder.write(&mut batch.symbols);
    for (name, range) in columns {
        let mut blocks = Vec::new();
        for piece in block::cut(&rows[range]) {
            let start = batch.bytes.len();
            block::put_block(&mut batch.bytes, piece, if encoder.count() == 0 { 0 } else { number }, &encoder)?;
            blocks.push((piece[0].0, start..batch.bytes.len()));
        }
        let column = match name {
            ColumnName::Terms(language) => Err(language.to_owned()),
            ColumnName::Property(property) => Ok(property_column(property).ok_or(Malformed)?),
        };
        batch.columns.push(BlocksOfColumn { column, blocks });
    }
    Ok(batch)
}

fn write_reverse(linker: &Linker<'_>, sorted: Sorted) -> Result<()> {
    let mut table = linker.blobs(Table::Reverse)?;
    let next_batch = |sorted: &mut Sorted| {
        linker.step("reverse index")?;
        Ok::<_, Error>(sorted.next_batch(BatchSize::Records(256 * PAIRS_PER_BLOCK), |_, _| true)?)
    };
    let encode = |(): &mut (), batch: Records| {
        let pair = |&[key @ .., a, b, c, d]: &[u8; 12]| (u64::from_be_bytes(key), u32::from_be_bytes([a, b, c, d]));
        let (mut keys, mut blocks) = (Vec::new(), Records::default());
        for pairs in Vec::from_iter(batch.joined().as_chunks().0.iter().map(pair)).chunks(PAIRS_PER_BLOCK) {
            keys.push(pairs[0].0);
            blocks.push_with(|out| reverse::put_block(out, pairs));
        }
        Ok((keys, blocks))
    };
    let commit = |(keys, blocks): (Vec<u64>, Records)| {
        Ok(keys.into_iter().zip(blocks.iter()).try_for_each(|(key, block)| table.push(key, block))?)
    };
    sorted.run_ordered(linker.threads, next_batch, || (), encode, commit)?;
    linker.finish_table(Table::Reverse, table.finish())
}
