//! A table's quality, as one self-contained web page.
//!
//! [`Report::new`] reads the table's entities and keeps counts and a few samples, so its memory does not follow
//! the rows. [`write_html`] lays reports out.

mod advice;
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
use wikimill_query::{Control, Error, Result, Table};

/// What was found in the entities of one table. Exploding it, or asking only for its changes, makes no difference.
pub struct Report<'a> {
    title: String,
    table: &'a Table,
    probes: Probes,
    counts: Counts,
    /// For each of the probes' labels.
    duplicates: Vec<Duplicates>,
    notes: Vec<String>,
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
        let duplicates = Duplicates::find(labels.finish()?, probes.labels.as_ref().map_or(0, Vec::len))?;
        // The notes count cells as the table has them, which may be exploded or only its changes.
        let notes = table.notes(&table.stream(control, |_| Ok::<_, Error>(()), Ok)?);
        let class_shares = ClassShares::new(table, control)?;
        let shown = counts.ids().chain(duplicates.iter().flat_map(Duplicates::ids)).chain(class_shares.ids());
        let names = Names::new(table, &probes, shown.collect())?;
        Ok(Self { title: title.to_owned(), table, probes, counts, duplicates, notes, class_shares, names })
    }
}
