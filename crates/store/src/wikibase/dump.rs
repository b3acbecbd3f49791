//! Entities as a JSON dump, written on every core.

use std::io::Write;

use crossbeam::queue::SegQueue;
use itertools::Itertools;
use wikimill_disk::{Resources, run_ordered};
use wikimill_segment::read::STORED_BYTES_PER_TEXT_JOB;
use wikimill_segment::{Error, Result};

use super::{Found, JsonOptions, JsonWriter};
use crate::json::Json;
use crate::store::Pack;
use crate::{Store, Subset};

/// Each thread can have the text of two jobs waiting, and the largest entities take tens of megabytes.
const BYTES_PER_THREAD: usize = 96 << 20;

impl Store {
    /// Writes all entities or a subset as Wikidata's JSON dump has them: a list with one on each line, and a lexeme's forms and senses
    /// within it. Returns how many lines have one. `pack` is as in [`Self::export`].
    pub fn export_json(
        &self,
        subset: Option<&Subset<'_>>,
        resources: &Resources,
        pack: Pack<'_>,
        out: &mut (dyn Write + Send),
    ) -> Result<u64> {
        let entities = subset.map_or_else(|| self.entities(), |subset| Ok(subset.entities))?;
        let packed = |text: &str| {
            let mut text = Vec::from(text);
            pack(&mut text).map(|()| text).map_err(Error::Output)
        };
        let (options, spare_buffers, mut count) = (JsonOptions::default(), SegQueue::<Vec<u8>>::new(), 0);
        let (first, between) =
            (packed(&format!("[\n{{{}", self.declaring_member(entities, subset)?))?, packed(",\n{")?);
        let spell = |(): &mut (), (layer, records): (usize, Vec<u64>)| -> Result<_> {
            let (reader, mut text, mut count) = (self.reader(), spare_buffers.pop().unwrap_or_default(), 0);
            let mut writer = JsonWriter::new(&reader, &options);
            for record in records {
                let Some(entity) = reader.layers.of_layer(layer).entity_at(record)? else { continue };
                let id = entity.id();
                if id == id.root() || !self.contains(entities, id.root())? {
                    text.extend_from_slice(if count == 0 { b"" } else { b",\n" });
                    writer.whole(&Found::opened(entity, layer), id, &mut Json(&mut text))?;
                    count += 1;
                }
            }
            // The first brace is written with what comes before it, so that the dump's first entity can have more.
            text.drain(..text.len().min(1));
            pack(&mut text).map_err(Error::Output)?;
            Ok((text, count))
        };
        for (layer, ordinals) in self.by_layer(entities)?.iter().enumerate() {
            let mut jobs = self
                .layers
                .segment(layer)
                .jobs_in_storage_order(ordinals, STORED_BYTES_PER_TEXT_JOB)?
                .map_ok(|job| (layer, job));
            let commit = |(mut text, more): (Vec<u8>, u64)| {
                if more > 0 {
                    let before = if count == 0 { &first } else { &between };
                    out.write_all(before).and_then(|()| out.write_all(&text)).map_err(Error::Output)?;
                }
                count += more;
                text.clear();
                spare_buffers.push(text);
                Ok(())
            };
            run_ordered(resources.threads_within(BYTES_PER_THREAD), || jobs.next().transpose(), || (), spell, commit)?;
        }
        out.write_all(&packed(if count == 0 { "[\n]\n" } else { "\n]\n" })?).map_err(Error::Output)?;
        Ok(count)
    }
}
