//! Catches up by Wikidata's daily incrementals.

use std::fs;
use std::path::PathBuf;

use wikimill_disk::{IoContext, now};
use wikimill_net::api::{Edit, List, timestamp};
use wikimill_net::download::{Event, Incremental, Mirror};

use super::fetch::{DAY, Feeds, HOUR, STREAM_DELAY};
use crate::error::{Error, ErrorKind, Result};

/// An incremental ends at 11:59 UTC.
const END_OF_DAY: u64 = 12 * HOUR - 60;

/// A day that has not appeared so long after its end is taken to have failed.
const OVERDUE: u64 = 2 * DAY;

/// Like `20250106`.
fn name_of(end: u64) -> String {
    timestamp(end)[..10].replace('-', "")
}

impl Feeds<'_, '_> {
    /// Applies each finished day after the cursor, with its deletions.
    pub fn daily(&mut self) -> Result<()> {
        let no_mirror = "this store is not of Wikidata; name the directory of its incrementals with --mirror";
        let mirror = self.mirror.clone().ok_or_else(|| Error::new(ErrorKind::Unavailable, no_mirror))?;
        self.recording(|feeds| {
            // This finishes what a killed run left, even if there is no new day.
            feeds.updater.commit(|_| Ok(()))?;
            feeds.apply_days(&mirror)
        })
    }

    pub(super) fn apply_days(&mut self, mirror: &Mirror) -> Result<()> {
        let is_from_daily = self.heard_until % DAY == END_OF_DAY;
        let first = (self.heard_until + DAY - if is_from_daily { 0 } else { STREAM_DELAY }).saturating_sub(END_OF_DAY)
            / DAY
            * DAY
            + END_OF_DAY;
        for end in (first..now()).step_by(DAY as usize) {
            match self.find(mirror, end)? {
                Some(incremental) => self.apply_day(&incremental, end)?,
                None if now() < end + OVERDUE && self.find(mirror, end + DAY)?.is_none() => {
                    (self.tell)(&format!("the incremental of {} is not finished yet", name_of(end)));
                    break;
                }
                None => self.fill_gap(end, &format!("{mirror} has no finished incremental of {}", name_of(end)))?,
            }
            self.settle_until(end)?;
        }
        Ok(())
    }

    fn report(&self, event: Event<'_>) {
        if let Event::Note(note) = event {
            (self.tell)(&note);
        }
    }

    fn find(&self, mirror: &Mirror, end: u64) -> Result<Option<Incremental>> {
        Incremental::find(&self.client, mirror, &name_of(end), &mut |event| self.report(event))
            .map_err(|error| Error::of(&error))
    }

    /// The cursor stays where it is, until the entities that the incremental cannot speak for are fetched too.
    fn apply_day(&mut self, incremental: &Incremental, end: u64) -> Result<()> {
        (self.tell)(&format!("applying the incremental of {}", name_of(end)));
        let mut directory = self.updater.store.canonicalize().at(self.updater.store)?.into_os_string();
        directory.push(".downloads");
        let directory = PathBuf::from(directory);
        let file = incremental.download(&self.client, &directory, &mut |event| self.report(event));
        let file = file.map_err(|error| Error::of(&error))?;
        let hidden = self.updater.commit(|transaction| {
            transaction.apply_file(&file)?;
            Ok(std::mem::take(&mut transaction.hidden))
        })?;
        let time = self.heard_until;
        hidden.into_iter().for_each(|entity| {
            self.mark(Edit { entity, time, revision: None, is_deletion: false, is_restoration: false })
        });
        // The first day starts before the cursor, and may have brought back an entity that was deleted in between.
        self.read_list(List::Deletions, end - DAY, end)?;
        // Files that stay behind only take space.
        let _ = fs::remove_file(&file).and_then(|()| fs::remove_dir(&directory));
        Ok(())
    }
}
