//! Merges layers, by encoding and linking again what is live in them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use roaring::RoaringBitmap;
use wikimill_disk::publish::sync_file;
use wikimill_segment::{Counts, LayerFile, Layers, Manifest, Segment, Updates};

use super::Transaction;
use super::staged::{Staged, Stager};
use crate::Result;
use crate::link::publish;

/// Each layer is at least so many times as large as all newer ones together, so there are never more than a handful.
const GROWTH: u64 = 4;

/// A layer counts as having at least so many triples, since merging fewer is hardly quicker.
const LEAST_TRIPLES: u64 = 2048;

/// Fewer triples are merged sooner than threads are started for each step.
const WORTH_THREADS: u64 = 50_000;

fn size_of(layer: &Segment) -> u64 {
    // A deletion has no triples, and costs about as much to carry along as one.
    (layer.manifest().counts.triples + layer.removed().count() as u64).max(LEAST_TRIPLES)
}

/// The number of the first layer after the last one with `large` triples or more. The base counts as large.
pub fn first_small(layers: &Layers, large: u64) -> usize {
    1 + layers.segments().skip(1).rfind(|(_, layer)| size_of(layer) >= large).map_or(0, |(number, _)| number)
}

/// The oldest of these layers that is due to be merged with the rest of them.
pub fn first_due(layers: &Layers, among: Range<usize>) -> Option<usize> {
    let (mut first, mut newer) = (None, 0);
    for layer in among.rev() {
        let size = size_of(layers.segment(layer));
        first = if size < GROWTH * newer { Some(layer) } else { first };
        newer += size;
    }
    first
}

impl Stager<'_> {
    /// The layers from number `first` on, as one segment.
    pub fn merge(&mut self, layers: &Layers, first: usize) -> Result<Staged> {
        let mut options = self.options(layers);
        if layers.segments().skip(first).map(|(_, layer)| layer.manifest().counts.triples).sum::<u64>() < WORTH_THREADS
        {
            options.resources.threads = 1;
        }
        if layers.segments().skip(first).any(|(_, layer)| layer.manifest().has_implied_claims) {
            options.filter = options.filter.with_statements_of_claims();
        }
        let mut staged = self.stage_layers(layers, first, &options)?;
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

impl Staged {
    /// Writes into `directory` the layer that stands for those from number `first` on, which it was merged from.
    pub fn write_in_place_of(&self, layers: &Layers, first: usize, directory: &Path) -> Result<LayerFile> {
        let mut header = layers.header_from(first)?;
        header.replaced.push(RoaringBitmap::new());
        Ok(header.write_layer(&self.path, &self.manifest, directory)?)
    }
}

impl Transaction<'_> {
    pub(super) fn merge_small_layers(&mut self) -> Result<()> {
        let end = self.layers.segments().len();
        let Some(first) = first_due(&self.layers, first_small(&self.layers, self.large_layer)..end) else {
            return Ok(());
        };
        let staged = self.stager.merge(&self.layers, first)?;
        let file = staged.write_in_place_of(&self.layers, first, self.store)?;
        self.replace_layers(first..end, staged.manifest.counts, vec![file])
    }

    /// The `merged` layers become one with the counts `new`. `files` are that one and all after it.
    pub(super) fn replace_layers(&mut self, merged: Range<usize>, new: Counts, files: Vec<LayerFile>) -> Result<()> {
        let old = Vec::from_iter(merged.clone().map(|layer| self.layers.segment(layer).manifest().counts));
        self.change_updates(|Updates { layers, counts, .. }| {
            layers.splice(merged.start - 1.., files);
            counts.triples = counts.triples + new.triples - old.iter().map(|old| old.triples).sum::<u64>();
            counts.references = counts.references + new.references - old.iter().map(|old| old.references).sum::<u64>();
            counts.values = counts.values + new.values - old.iter().map(|old| old.values).sum::<u64>();
        })
    }

    /// Publishes all layers as a new base, and returns its manifest.
    pub(super) fn compact(&mut self) -> Result<Manifest> {
        let (staged, old) = (self.stager.merge(&self.layers, 0)?, self.layers.manifest().clone());
        let new = staged.manifest.clone();
        let updates = old.updates.map(|updates| Updates { layers: Vec::new(), counts: new.counts, ..updates });
        // What the store was made from is still that, and not these layers.
        let Manifest { inputs, filter, is_subset, superseded_revisions, has_only_raw_quantities, .. } = old;
        let new = Manifest { has_order: old.has_order, ..new };
        let manifest =
            Manifest { inputs, filter, is_subset, superseded_revisions, has_only_raw_quantities, updates, ..new };
        manifest.files(&staged.path).iter().try_for_each(|file| sync_file(file))?;
        publish(&manifest, &staged.path, self.store, true)?;
        Ok(manifest)
    }
}
