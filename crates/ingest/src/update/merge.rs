//! Merges layers, by exporting what is live in them and converting that again.

use std::collections::BTreeMap;
use std::io;

use roaring::RoaringBitmap;
use wikimill_disk::Resources;
use wikimill_disk::publish::sync_file;
use wikimill_dump::syntax::Syntax;
use wikimill_segment::{Layers, Manifest, Updates};

use super::Transaction;
use super::staged::Staged;
use crate::Result;
use crate::link::publish;

/// Each layer is at least so many times as large as all newer ones together, so there are never more than a handful.
const GROWTH: u64 = 4;

/// A layer counts as having at least so many triples, since merging fewer is no quicker.
const LEAST_TRIPLES: u64 = 4096;

impl Transaction<'_> {
    pub(super) fn merge_small_layers(&mut self) -> Result<()> {
        let (count, mut newer) = (self.layers.segments().len(), 0);
        let mut first = count - 1;
        for (layer, segment) in self.layers.segments().skip(1).rev() {
            // A deletion has no triples, and costs about as much to carry along as one.
            let size = (segment.manifest().counts.triples + segment.removed().count() as u64).max(LEAST_TRIPLES);
            if layer == first - 1 && size < GROWTH * newer {
                first = layer;
            }
            newer += size;
        }
        if first == count - 1 {
            return Ok(());
        }
        let (staged, mut header) = (self.merged_from(first)?, self.layers.header_from(first)?);
        header.replaced.push(RoaringBitmap::new());
        let file = header.write_layer(&staged.path, &staged.manifest, &self.work.output)?;
        let stored = |layers: &Layers| {
            layers.segments().skip(first).map(|(_, segment)| segment.manifest().counts).collect::<Vec<_>>()
        };
        let (merged, new) = (stored(&self.layers), staged.manifest.counts);
        self.change_updates(|Updates { layers, counts, .. }| {
            layers.splice(first - 1.., [file]);
            counts.triples = counts.triples + new.triples - merged.iter().map(|old| old.triples).sum::<u64>();
            counts.references =
                counts.references + new.references - merged.iter().map(|old| old.references).sum::<u64>();
            counts.values = counts.values + new.values - merged.iter().map(|old| old.values).sum::<u64>();
        })
    }

    /// Publishes all layers as a new base, and returns its manifest.
    pub(super) fn compact(&mut self) -> Result<Manifest> {
        let (staged, old) = (self.merged_from(0)?, self.layers.manifest().clone());
        let new = staged.manifest.clone();
        let updates = old.updates.map(|updates| Updates { layers: Vec::new(), counts: new.counts, ..updates });
        // What the store was made from is still that, and not this export.
        let Manifest { inputs, filter, is_subset, superseded_revisions, has_only_raw_quantities, .. } = old;
        let new = Manifest { has_order: old.has_order, ..new };
        let manifest =
            Manifest { inputs, filter, is_subset, superseded_revisions, has_only_raw_quantities, updates, ..new };
        manifest.files(&staged.path).iter().try_for_each(|file| sync_file(file))?;
        publish(&manifest, &staged.path, &self.work.output, true)?;
        Ok(manifest)
    }

    /// The layers from number `first` on, as one segment.
    fn merged_from(&mut self, first: usize) -> Result<Staged> {
        let layers = self.snapshot()?;
        let export = |resources: &Resources, pipe: &mut io::PipeWriter| {
            Ok(layers.export_from(first, true, resources, &|_| Ok(()), pipe).map(drop)?)
        };
        let mut staged = self.stage_written("the store's layers", Syntax::NTriples, export)?;
        if staged.manifest.inputs.iter().any(|input| input.rejected_lines > 0) {
            return Err(
                wikimill_disk::Error::damaged(layers.path(), "it holds a triple that cannot be read again").into()
            );
        }
        let mut removed = BTreeMap::new();
        for entry in layers.segments().skip(first).flat_map(|(_, segment)| segment.removed()) {
            let (id, revision) = entry?;
            if layers.find(id)?.is_none() || layers.redirect_of(id)?.is_some() {
                removed.insert(id, revision);
            }
        }
        staged.add_removed(&removed)?;
        Ok(staged)
    }
}
