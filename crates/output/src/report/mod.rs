//! A table's quality, as one self-contained web page.
//!
//! [`Report::new`] reads the table's entities once and keeps counts and a few samples, so its memory does not follow
//! the rows. [`write_html`] lays reports out.

mod classes;
mod duplicates;
mod findings;
mod html;
mod names;
mod probes;
mod scan;

use std::path::Path;

use classes::ClassShares;
use duplicates::Duplicates;
pub use html::write_html;
use names::Names;
use probes::Probes;
pub use probes::wishes;
use scan::Counts;
use wikimill_disk::Sorter;
use wikimill_query::{Control, Result, Table};

/// What was found in the entities of one table. Exploding it, or asking only for its changes, makes no difference.
pub struct Report<'a> {
    title: String,
    table: &'a Table,
    probes: Probes,
    counts: Counts,
    duplicates: Duplicates,
    class_shares: ClassShares,
    names: Names,
}

impl<'a> Report<'a> {
    /// Labels that outgrow memory are sorted in the directory `scratch`.
    pub fn new(title: &str, table: &'a Table, scratch: &Path, control: &Control<'_>) -> Result<Self> {
        let probes = Probes::new(table)?;
        let labels = Sorter::new(scratch, control.resources.memory / 4, 1);
        let mut counts = scan::scan(table, &probes, &labels, control)?;
        counts.unlinked.extend(scan::without_key(table, &probes.site, control)?);
        let duplicates = Duplicates::find(labels.finish()?)?;
        let class_shares = ClassShares::new(table, control)?;
        let shown = counts.ids().chain(duplicates.ids()).chain(class_shares.ids());
        let names = Names::new(table, &probes, shown.collect())?;
        Ok(Self { title: title.to_owned(), table, probes, counts, duplicates, class_shares, names })
    }
}
