//! Tables as Arrow record batches, for whatever takes an Arrow stream.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use arrow_array::types::{Date32Type, Decimal128Type, Float64Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, ListArray, PrimitiveArray, StringArray, StructArray};
pub use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, Fields, Schema, SchemaRef};
use wikimill_disk::Resources;
use wikimill_query::lookup::Enricher;
use wikimill_query::{Batch, Control, Progress, Summary, Table, Value};

use crate::{Error, Layout, Result, Storage, Target, metadata};
use wikimill_query::scalar::{self, DECIMAL_DIGITS, Exact};

/// Turns the batches of one table into record batches, on any thread.
pub struct Encoder {
    schema: SchemaRef,
    layout: Layout,
}

impl Encoder {
    /// Settles the types. The schema carries [`metadata`], with `wikimill.` before each name.
    pub fn new(table: &Table, control: &Control<'_>) -> Result<Self> {
        Ok(Self::of(table, table.fields(), Layout::new(table, Target::Arrow, control)?))
    }

    /// For the columns that `enricher` adds. It must have been made for all the entities that its keys match.
    pub fn of_enricher(enricher: &Enricher<'_>, control: &Control<'_>) -> Result<Self> {
        let mut layout = Layout::new(enricher.table(), Target::Arrow, control)?;
        layout.storages = [&[Storage::Text; Enricher::LEADING_FIELDS], &layout.storages[..], &[Storage::Text]].concat();
        Ok(Self::of(enricher.table(), enricher.fields(), layout))
    }

    fn of(table: &Table, fields: &[wikimill_query::Field], layout: Layout) -> Self {
        Self { schema: schema_of(table, fields, &layout).into(), layout }
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// See [`Layout::notes`].
    pub fn notes(&self) -> &[String] {
        &self.layout.notes
    }

    pub fn encode(&self, batch: &Batch) -> Result<RecordBatch> {
        Ok(RecordBatch::try_new(self.schema.clone(), arrays(self.schema.fields(), batch)?)?)
    }
}

pub(crate) fn schema_of(table: &Table, fields: &[wikimill_query::Field], layout: &Layout) -> Schema {
    let entries = metadata(table).into_iter().map(|(name, value)| (format!("wikimill.{name}"), value));
    let entries: std::collections::HashMap<String, String> = entries.collect();
    Schema::new(arrow_fields(fields, &layout.storages)).with_metadata(entries)
}

fn arrow_fields(fields: &[wikimill_query::Field], storages: &[Storage]) -> Fields {
    let arrow_field = |(field, storage): (&wikimill_query::Field, &Storage)| {
        let member = match *storage {
            _ if !field.record_fields.is_empty() => {
                let storages = Vec::from_iter(field.record_fields.iter().map(|field| Target::Arrow.usual(field)));
                DataType::Struct(arrow_fields(&field.record_fields, &storages))
            }
            Storage::Text => DataType::Utf8,
            Storage::Integer => DataType::Int64,
            Storage::Float => DataType::Float64,
            Storage::Decimal(scale) => DataType::Decimal128(DECIMAL_DIGITS, scale as i8),
            Storage::Day => DataType::Date32,
        };
        // Parquet's specification calls the members `element`.
        let cell = if field.is_list { DataType::List(Field::new("element", member, true).into()) } else { member };
        Field::new(&field.name, cell, !field.is_key)
    };
    fields.iter().zip(storages).map(arrow_field).collect()
}

fn arrays(fields: &Fields, batch: &Batch) -> Result<Vec<ArrayRef>> {
    fields.iter().enumerate().map(|(index, field)| Column { batch, index, field }.array()).collect()
}

struct Column<'a> {
    batch: &'a Batch,
    index: usize,
    field: &'a Field,
}

impl Column<'_> {
    /// A list without members is empty, and any other cell without one is null.
    fn array(&self) -> Result<ArrayRef> {
        let Self { batch, index, field } = *self;
        let DataType::List(member) = field.data_type() else {
            let is_present = BooleanBuffer::collect_bool(batch.len(), |row| !batch.cell(row, index).is_empty());
            let nulls = Some(NullBuffer::new(is_present)).filter(|nulls| nulls.null_count() > 0);
            return self.members(field.data_type(), nulls);
        };
        let (offsets, members): (_, ArrayRef) = match (member.data_type(), batch.records()) {
            (DataType::Struct(fields), Some(records)) => (
                OffsetBuffer::from_lengths((0..batch.len()).map(|row| records.of_row(row).len())),
                Arc::new(StructArray::try_new(fields.clone(), arrays(fields, &records.batch)?, None)?),
            ),
            (data_type, _) => {
                (OffsetBuffer::from_lengths(batch.column(index).map(|cell| cell.len())), self.members(data_type, None)?)
            }
        };
        Ok(Arc::new(ListArray::try_new(member.clone(), offsets, members, None)?))
    }

    fn members(&self, data_type: &DataType, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        match *data_type {
            DataType::Int64 => self.primitives::<Int64Type>(data_type, nulls, scalar::integer),
            DataType::Float64 => self.primitives::<Float64Type>(data_type, nulls, scalar::float),
            DataType::Date32 => self.primitives::<Date32Type>(data_type, nulls, scalar::day),
            DataType::Decimal128(_, scale) => {
                self.primitives::<Decimal128Type>(data_type, nulls, |value| Exact::of(value)?.scaled(scale as u8))
            }
            _ => self.texts(nulls),
        }
    }

    fn texts(&self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let has_texts = self.batch.column(self.index).flatten().next().is_some_and(|first| first.entity().is_none());
        let room = if has_texts {
            self.batch.text_bytes() / self.batch.width().saturating_sub(1).max(1)
        } else {
            10 * self.batch.len()
        };
        let (mut bytes, mut ends) = (Vec::with_capacity(room + 16), Vec::with_capacity(self.batch.len() + 1));
        ends.push(0);
        for cell in self.batch.column(self.index) {
            if cell.is_empty() && nulls.is_some() {
                ends.push(bytes.len() as i32);
            }
            for value in cell {
                value.write(&mut bytes);
                ends.push(bytes.len() as i32);
            }
        }
        i32::try_from(bytes.len()).map_err(|_| ArrowError::OffsetOverflowError(bytes.len()))?;
        Ok(Arc::new(StringArray::try_new(OffsetBuffer::new(ends.into()), bytes.into(), nulls)?))
    }

    fn primitives<T: ArrowPrimitiveType>(
        &self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
        convert: impl Fn(Value<&str>) -> Option<T::Native>,
    ) -> Result<ArrayRef> {
        let mut values = Vec::with_capacity(self.batch.len());
        for (cell, &entity) in self.batch.column(self.index).zip(self.batch.ids()) {
            if cell.is_empty() && nulls.is_some() {
                values.push(T::Native::default());
            }
            for value in cell {
                values.push(convert(value).ok_or_else(|| Error::misfit(self.field.name(), entity, value))?);
            }
        }
        Ok(Arc::new(PrimitiveArray::<T>::try_new(values.into(), nulls)?.with_data_type(data_type.clone())))
    }
}

/// A table's record batches, evaluated on other threads a few ahead of whoever reads them. Dropping it stops those.
///
/// A failure comes as [`ArrowError::ExternalError`] with this crate's [`Error`] inside, and ends the stream.
pub struct Stream {
    schema: SchemaRef,
    batches: Receiver<RecordBatch>,
    ready: Option<RecordBatch>,
    worker: Option<JoinHandle<Result<Summary>>>,
    is_dropped: Arc<AtomicBool>,
    summary: Option<Summary>,
}

impl Stream {
    /// `encoder` must be that of `table`, and both may serve many streams. `observe` is as in [`Control`].
    pub fn start(
        table: Arc<Table>,
        encoder: Arc<Encoder>,
        resources: Resources,
        observe: impl Fn(Progress) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (schema, is_dropped) = (encoder.schema.clone(), Arc::new(AtomicBool::new(false)));
        let ((sender, batches), should_stop) = (sync_channel(2), is_dropped.clone());
        let worker = std::thread::spawn(move || {
            let control = Control { resources, observe: &|progress| !should_stop.load(Relaxed) && observe(progress) };
            let send = |batch| sender.send(batch).map_err(|_| wikimill_query::Error::Interrupted.into());
            table.stream(&control, |batch| encoder.encode(&batch), send)
        });
        Self { schema, batches, ready: None, worker: Some(worker), is_dropped, summary: None }
    }

    /// Waits at most this long, and returns whether the next batch, or the end, has come.
    pub fn wait(&mut self, patience: Duration) -> bool {
        match self.ready.take().map_or_else(|| self.batches.recv_timeout(patience), Ok) {
            Ok(batch) => self.ready = Some(batch),
            Err(RecvTimeoutError::Timeout) => return false,
            Err(RecvTimeoutError::Disconnected) => {}
        }
        true
    }

    /// Known once the last batch was read.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(batch) = self.ready.take().or_else(|| self.batches.recv().ok()) {
            return Some(Ok(batch));
        }
        match self.worker.take()?.join() {
            Ok(Ok(summary)) => self.summary = Some(summary),
            Ok(Err(error)) => return Some(Err(ArrowError::ExternalError(error.into()))),
            // The reader may be foreign code, into which a panic must not unwind.
            Err(_) => return Some(Err(ArrowError::ComputeError("a worker thread panicked".to_owned()))),
        }
        None
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

/// It does not wait for the workers: they may be in `observe`, waiting for a lock that the dropping thread holds.
impl Drop for Stream {
    fn drop(&mut self) {
        self.is_dropped.store(true, Relaxed);
    }
}
