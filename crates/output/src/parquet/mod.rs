//! Tables as Parquet.
//!
//! Each batch becomes one compressed page for each column, on the thread that evaluated it and with no Arrow array in
//! between. The pages gather into row groups, which a thread of their own writes. The `parquet` crate writes the
//! pages' headers and the footer.

mod chunk;
mod group;
mod hybrid;
mod page;
mod schema;

use std::io::{self, Write};
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex};

use group::{Group, Grouper};
use page::{Compressor, Page};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use wikimill_disk::lock;
use wikimill_query::{Batch, Control, Table};

use crate::arrow::schema_of;
use crate::{Error, Layout, Parts, Result, Target, Written, metadata};

/// Streams a table to `out`, which need not seek.
pub fn write(table: &Table, control: &Control<'_>, out: impl Write + Send) -> Result<Written> {
    let mut out = Some(out);
    write_files(table, control, usize::MAX, || Ok(out.take().expect("a file without a limit never ends")))
}

/// Streams a table into files that each have some consecutive rows. They appear on [`Parts::commit`].
pub fn write_parts(table: &Table, control: &Control<'_>, parts: &mut Parts) -> Result<Written> {
    write_files(table, control, parts.size(), || {
        parts.create_next().map(|file| io::BufWriter::with_capacity(256 << 10, file))
    })
}

fn write_files<W: Write + Send>(
    table: &Table,
    control: &Control<'_>,
    file_bytes: usize,
    mut next_file: impl FnMut() -> Result<W> + Send,
) -> Result<Written> {
    let (layout, rows) = Layout::with_rows(table, Target::Arrow, control)?;
    let (root, leaves) = schema::convert(&schema_of(table, table.fields(), &layout))?;
    let entries = metadata(table).into_iter().map(|(name, value)| KeyValue::new(format!("wikimill.{name}"), value));
    let properties = WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_key_value_metadata(Some(entries.collect()));
    let properties = Arc::new(properties.build());
    let mut empty_file = Vec::new();
    SerializedFileWriter::new(&mut empty_file, root.clone(), properties.clone())?.close()?;
    let mut grouper = Grouper::new(&leaves, file_bytes.saturating_sub(empty_file.len()))?;

    let idle_compressors = Mutex::new(Vec::new());
    let encode = |batch: Batch| -> Result<_> {
        let idle = lock(&idle_compressors).pop();
        let mut compressor = idle.map_or_else(Compressor::new, Ok)?;
        let pages = leaves.iter().map(|leaf| Page::new(&batch, leaf, &mut compressor)).collect::<Result<_>>()?;
        lock(&idle_compressors).push(compressor);
        Ok((batch.len(), pages))
    };
    let summary = std::thread::scope(|scope| {
        // `None` says that the table is complete. Without it, the file gets no footer and so cannot pass for whole.
        let (sender, groups) = sync_channel::<Option<Group>>(0);
        let writer = scope.spawn(move || -> Result<()> {
            let mut open =
                || Ok::<_, Error>(SerializedFileWriter::new(next_file()?, root.clone(), properties.clone())?);
            let mut file = open()?;
            for group in groups {
                let Some(Group { chunks, starts_file }) = group else { return close(file) };
                if starts_file {
                    close(std::mem::replace(&mut file, open()?))?;
                }
                let mut group = file.next_row_group()?;
                chunks.into_iter().try_for_each(|(pages, entry)| group.append_column(&pages, entry))?;
                group.close()?;
            }
            Ok(())
        });
        // The writer hangs up only if it has failed, and its own error comes first.
        let send = |group| sender.send(group).map_err(|_| Error::from(wikimill_query::Error::Interrupted));
        let mut write = |group| send(Some(group));
        let streamed = rows.stream(control, encode, |(rows, pages)| grouper.push(rows, pages, &mut write));
        let streamed =
            streamed.and_then(|summary| grouper.end_group(&mut write).and_then(|()| send(None)).map(|()| summary));
        drop(sender);
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(streamed)
    })?;
    Ok(Written { summary, notes: layout.notes })
}

fn close(file: SerializedFileWriter<impl Write + Send>) -> Result<()> {
    Ok(file.into_inner()?.flush().map_err(wikimill_query::Error::Output)?)
}
