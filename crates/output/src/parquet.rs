//! Tables as Parquet. Record batches gather into row groups, whose columns are encoded on all threads.

use std::io::Write;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;
use wikimill_disk::{Resources, run_ordered};
use wikimill_query::syntax::Step;
use wikimill_query::{Control, Field, Table, Type};

use wikimill_store::TermKind;

use crate::arrow::Encoder;
use crate::{Result, Written, metadata};

/// A row group ends with the batch that passes one of these. Readers share out work by groups, and each adds to a
/// footer that stays in memory. Neither depends on the resources, so the file does not.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_BYTES: usize = 32 << 20;

/// A group with the slack in its buffers, its encoded form, and as much again to leave room for the evaluators.
const BYTES_PER_GROUP: usize = 6 * GROUP_BYTES;

/// Streams a table to `out`, which need not seek.
pub fn write(table: &Table, control: &Control<'_>, out: impl Write + Send) -> Result<Written> {
    let encoder = Encoder::new(table, control)?;
    // The footer has the metadata already, and in an order that does not change between runs.
    let schema = Schema::new(encoder.schema().fields().clone());
    let (file, factory) =
        ArrowWriter::try_new(out, schema.into(), Some(properties(table)))?.into_serialized_writer()?;
    let mut writer = Writer { file, factory, full: Vec::new(), open: Vec::new(), rows: 0, bytes: 0 };
    let summary =
        table.stream(control, |batch| encoder.encode(&batch), |batch| writer.push(batch, &control.resources))?;
    writer.end_group();
    writer.flush(&control.resources)?;
    writer.file.close()?;
    Ok(Written { summary, notes: encoder.notes().to_vec() })
}

fn properties(table: &Table) -> WriterProperties {
    let entries = metadata(table).into_iter().map(|(name, value)| KeyValue::new(format!("wikimill.{name}"), value));
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_key_value_metadata(Some(entries.collect()));
    for field in table.fields().iter().filter(|field| seldom_repeats(field)) {
        let path = ColumnPath::new(vec![field.name.clone()]);
        properties = properties.set_column_dictionary_enabled(path.clone(), false);
        // Rows are not in the order of such a text, so its least and greatest would let a reader skip nothing.
        if field.value_type != Type::Float {
            properties = properties.set_column_statistics_enabled(path, EnabledStatistics::None);
        }
    }
    properties.build()
}

/// A dictionary of a row's own id, label, links or coordinates would be built only to be given up.
fn seldom_repeats(field: &Field) -> bool {
    let step = field.path.as_ref().and_then(|path| path.only_step());
    field.value_type == Type::Float
        || matches!(step, Some(Step::Id | Step::Sitelink(..) | Step::Term(TermKind::Label, _)))
}

struct Writer<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    /// Groups wait until every thread can have one, because a table may have fewer columns than there are threads.
    full: Vec<Vec<RecordBatch>>,
    open: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl<W: Write + Send> Writer<W> {
    fn push(&mut self, batch: RecordBatch, resources: &Resources) -> Result<()> {
        self.rows += batch.num_rows();
        for array in batch.columns() {
            self.bytes += array.to_data().get_slice_memory_size()?;
        }
        self.open.push(batch);
        if self.rows >= GROUP_ROWS || self.bytes >= GROUP_BYTES {
            self.end_group();
        }
        if self.full.len() >= resources.threads_within(BYTES_PER_GROUP) { self.flush(resources) } else { Ok(()) }
    }

    fn end_group(&mut self) {
        self.full.extend((!self.open.is_empty()).then(|| std::mem::take(&mut self.open)));
        (self.rows, self.bytes) = (0, 0);
    }

    /// Each field is one column of Parquet's, lists included.
    fn flush(&mut self, resources: &Resources) -> Result<()> {
        let (groups, mut jobs) = (std::mem::take(&mut self.full), Vec::new());
        for (number, group) in (self.file.flushed_row_groups().len()..).zip(&groups) {
            let writers = self.factory.create_column_writers(number)?;
            jobs.extend(writers.into_iter().enumerate().map(|(column, writer)| (&group[..], column, writer)));
        }
        let encode =
            |(): &mut (), (group, column, mut writer): (&[RecordBatch], usize, ArrowColumnWriter)| -> Result<_> {
                for batch in group {
                    let leaves = compute_leaves(batch.schema_ref().field(column), batch.column(column))?;
                    leaves.iter().try_for_each(|leaf| writer.write(leaf))?;
                }
                Ok((writer.close()?, column + 1 == group[0].num_columns()))
            };
        let (threads, mut jobs, mut chunks) = (resources.threads.min(jobs.len()), jobs.into_iter(), Vec::new());
        run_ordered(
            threads,
            || Ok(jobs.next()),
            || (),
            encode,
            |(chunk, is_last)| {
                chunks.push(chunk);
                if is_last {
                    let mut group = self.file.next_row_group()?;
                    chunks.drain(..).try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
                    group.close()?;
                }
                Ok(())
            },
        )
    }
}
