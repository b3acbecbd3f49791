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
use wikimill_query::{Batch, Control, Summary, Table};

use crate::arrow::schema_of;
use crate::rows::Rows;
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
    let mut surveyed = None;
    if let Some(guess) = Layout::guess(table, Target::Arrow, control)? {
        let confirm = &mut || -> Result<bool> {
            Ok(surveyed.insert(Layout::new(table, Target::Arrow, control)?).storages == guess.storages)
        };
        let attempt = Attempt {
            layout: &guess,
            rows: Rows::Streamed(table),
            confirm: guess.could_be_wrong(table).then_some(confirm),
        };
        if let Some(summary) = attempt.write(table, control, file_bytes, &mut next_file)? {
            return Ok(Written { summary, notes: guess.notes });
        }
    }
    let (layout, rows) = match surveyed {
        Some(layout) => (layout, Rows::Streamed(table)),
        None => Layout::with_rows(table, Target::Arrow, control)?,
    };
    let summary = Attempt { layout: &layout, rows, confirm: None }.write(table, control, file_bytes, &mut next_file)?;
    Ok(Written { summary: summary.expect("only a guess can be wrong"), notes: layout.notes })
}

/// The groups that wait in memory while the layout is only a guess take at most about so much.
const MOST_HELD_BYTES: usize = 32 << 20;

/// One pass over a table.
struct Attempt<'a> {
    layout: &'a Layout,
    rows: Rows<'a>,
    /// For a layout that is only a guess. It reads the table to tell whether that is right, which is needed only if
    /// the groups grow too many to wait for the last row.
    confirm: Option<&'a mut (dyn FnMut() -> Result<bool> + Send)>,
}

impl Attempt<'_> {
    /// `None` if the guess was wrong. Nothing has been written then.
    fn write<W: Write + Send>(
        self,
        table: &Table,
        control: &Control<'_>,
        file_bytes: usize,
        next_file: &mut (impl FnMut() -> Result<W> + Send),
    ) -> Result<Option<Summary>> {
        let Self { layout, rows, mut confirm } = self;
        let (root, leaves) = schema::convert(&schema_of(table, table.fields(), layout))?;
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
        std::thread::scope(|scope| {
            // `None` says that the table is complete. Without it, the file gets no footer and so cannot pass for whole.
            let (sender, groups) = sync_channel::<Option<Group>>(0);
            let writer = scope.spawn(move || -> Result<()> {
                let mut open =
                    || Ok::<_, Error>(SerializedFileWriter::new(next_file()?, root.clone(), properties.clone())?);
                let Ok(first) = groups.recv() else { return Ok(()) };
                let mut file = open()?;
                for group in std::iter::once(first).chain(groups) {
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
            let (mut held, mut held_bytes, mut is_wrong) = (Vec::new(), 0, false);
            let mut write = |group: Group| {
                held_bytes += group.chunks.iter().map(|(pages, _)| pages.bytes).sum::<usize>();
                held.push(group);
                if let Some(confirm) = confirm.take_if(|_| held_bytes > MOST_HELD_BYTES)
                    && !confirm()?
                {
                    is_wrong = true;
                    return Err(wikimill_query::Error::Interrupted.into());
                }
                if confirm.is_some() { Ok(()) } else { held.drain(..).map(Some).try_for_each(send) }
            };
            let streamed = rows.stream(control, encode, |(rows, pages)| grouper.push(rows, pages, &mut write));
            let streamed = match streamed.and_then(|summary| grouper.end_group(&mut write).map(|()| summary)) {
                Ok(summary) => held.into_iter().map(Some).chain([None]).try_for_each(send).map(|()| Some(summary)),
                Err(error) if is_wrong || confirm.is_some() && matches!(error, Error::Misfit { .. }) => Ok(None),
                Err(error) => Err(error),
            };
            drop(sender);
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(streamed)
        })
    }
}

fn close(file: SerializedFileWriter<impl Write + Send>) -> Result<()> {
    Ok(file.into_inner()?.flush().map_err(wikimill_query::Error::Output)?)
}
