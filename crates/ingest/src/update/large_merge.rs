//! Merges large layers while updates go on. It is the store's writer only to put the result in place.

use std::ops::Range;
use std::path::Path;

use roaring::RoaringBitmap;
use wikimill_disk::publish::copy_permissions;
use wikimill_disk::{IoContext, Resources};
use wikimill_segment::manifest::MANIFEST_FILE;
use wikimill_segment::{LayerFile, Layers, Segment};

use super::merge::{first_due, first_small};
use super::staged::{Staged, Stager};
use super::{Transaction, stored_manifest};
use crate::checkpoint::work_directory::{WorkDirectory, sibling};
use crate::{Error, Observer, Options, Result};

/// Makes the merge that is due among the layers which updates leave alone, given the same
/// [`large_layer`](Transaction::large_layer). Returns whether it made one.
pub fn merge_large_layers(path: &Path, large_layer: u64, resources: &Resources, observe: Observer<'_>) -> Result<bool> {
    let path = &path.canonicalize().at(path)?;
    let all = Layers::open(path, None)?;
    let end = first_small(&all, large_layer);
    let Some(first) = first_due(&all, 1..end) else { return Ok(false) };
    let mut manifest = stored_manifest(&all);
    manifest.updates.iter_mut().for_each(|updates| updates.layers.truncate(end - 1));
    let layers = Layers::of(path, manifest, Some(&all))?;
    drop(all);

    let options = Options { resources: resources.clone(), temporary: true, ..Options::default() };
    let outcome = WorkDirectory::borrow(&sibling(path, ".merge")?, &options, |work| {
        let staged = Stager::new(work, resources, observe).merge(&layers, first)?;
        let file = staged.write_in_place_of(&layers, first, &staged.path)?;
        Transaction::run(path, resources, observe, |transaction| {
            let (now, then) = (transaction.layers.manifest(), layers.manifest());
            // Another writer may have merged or compacted them meanwhile.
            if now.tables != then.tables || !now.layers().starts_with(then.layers()) {
                return Ok(false);
            }
            transaction.put_in_place(first..end, &staged, file)?;
            transaction.commit().map(|_| true)
        })
    });
    match outcome {
        Err(Error::Busy(_)) => Ok(false),
        outcome => outcome,
    }
}

impl Transaction<'_> {
    /// The layers that have come since name records of the `merged` ones, so they get new headers.
    fn put_in_place(&mut self, merged: Range<usize>, staged: &Staged, file: LayerFile) -> Result<()> {
        let (draft, new) = (file.path(&staged.path), Segment::map(&staged.path, staged.manifest.clone())?);
        copy_permissions(&self.store.join(MANIFEST_FILE), &draft);
        std::fs::rename(&draft, file.path(self.store)).at(&draft)?;
        let mut files = vec![file];
        for (layer, segment) in self.layers.segments().skip(merged.end) {
            let (mut header, mut ids) = (self.layers.header_of(layer)?, Vec::new());
            for older in merged.clone() {
                let mut replaced = self.layers.segment(older).ids_of(header.replaced[older].iter());
                replaced.try_for_each(|id| id.map(|id| ids.push(id)))?;
            }
            let ordinals = RoaringBitmap::from_iter(new.locate(&ids)?.iter().map(|entity| entity.ordinal));
            header.replaced.splice(merged.clone(), [ordinals]);
            files.push(header.rewrite_layer(segment, &staged.path, self.store)?);
        }
        self.replace_layers(merged, staged.manifest.counts, files)
    }
}
