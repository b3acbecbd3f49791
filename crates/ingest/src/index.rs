//! Adds the columns, the reverse index and the index of names to a store that lacks some of them.

use std::path::Path;

use wikimill_disk::Resources;
use wikimill_segment::ColumnContents;
use wikimill_segment::{Manifest, Segment};

use crate::checkpoint::work_directory::WorkDirectory;
use crate::link::{LinkJob, add_columns, publish};
use crate::{Event, Observer, Options, Result};

/// Returns the new manifest, or `None` if the store needed nothing.
///
/// The store changes only when its manifest is replaced, so readers can go on, and a killed run leaves it as it was.
pub fn index(path: &Path, resources: &Resources, observe: Observer<'_>) -> Result<Option<Manifest>> {
    if is_complete(Segment::open(path)?.manifest()) {
        return Ok(None);
    }
    let options = Options { resources: resources.clone(), ..Options::default() };
    WorkDirectory::borrow(path, &options, |work| {
        // Another writer may have replaced the store before this one had the lock.
        let (store, staging) = (Segment::open(&work.output)?, work.staging());
        if is_complete(store.manifest()) {
            return Ok(None);
        }
        let job = LinkJob {
            logs: &[],
            namespaces: store.namespaces(),
            filter: &store.manifest().filter,
            index: &options.index,
            columns: true,
            inputs: &[],
            resources,
            page_triples: options.page_triples,
            scratch: &work.scratch,
            staging: &staging,
            durable: true,
            proceed: &|step| observe(Event::Linking(step)),
        };
        let manifest = add_columns(&job, &store)?;
        publish(&manifest, &staging, &work.output, true)?;
        Ok(Some(manifest))
    })
}

fn is_complete(manifest: &Manifest) -> bool {
    manifest.has_names() && manifest.column_contents == ColumnContents::usual(&manifest.filter)
}
