//! Copies a wikis directory while others write to it.

use std::fs::File;
use std::io::Read;

use wikimill_disk::{Backup, IoContext};

use crate::catalog::{TABLES, catalog_path};
use crate::dispatch::{Outbox, PENDING_FILE};
use crate::infoboxes::INFOBOXES_FILE;
use crate::{Result, Wikis};

impl Wikis {
    /// Copies one commit of the usage, and the outbox as it was no earlier.
    pub fn back_up(&self, backup: &mut Backup) -> Result<()> {
        let directory = self.directory();
        // An update's changes move from here to the outbox, so this order cannot miss them.
        backup.add_if_present(&directory.join(PENDING_FILE))?;
        backup.add_if_present(&directory.join(INFOBOXES_FILE))?;
        // The snapshot keeps its files on the disk.
        let snapshot = self.snapshot()?;
        backup.add_directory(&directory.join(TABLES))?;
        let tables = snapshot.generation.catalog.files().map(|file| directory.join(TABLES).join(&file.name));
        for path in tables.chain([catalog_path(directory, snapshot.head.generation)]) {
            backup.add(&path, File::open(&path).at(&path)?)?;
        }
        let journal = &snapshot.generation.journal;
        backup.add(journal, File::open(journal).at(journal)?.take(snapshot.head.journal_bytes))?;
        snapshot.head.commit(backup.draft_path())?;
        Outbox::of(self).back_up(backup)
    }
}
