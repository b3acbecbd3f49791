//! Which records hold a selection of entities, and how they are shared out among jobs.

use roaring::{RoaringBitmap, RoaringTreemap};
use wikimill_disk::IoContext;
use wikimill_model::EntityKind;

use crate::Result;
use crate::read::Segment;

impl Segment {
    /// An ordinal, and for a lexeme those of its forms and senses, which come right after it.
    pub fn with_parts(&self, ordinal: u32) -> Result<std::ops::Range<u32>> {
        let (id, mut end) = (self.id_of(ordinal)?, ordinal + 1);
        while id.kind() == EntityKind::Lexeme && self.ordinals().contains(&end) && self.id_of(end)?.root() == id {
            end += 1;
        }
        Ok(ordinal..end)
    }

    /// Lists of records, each of about `bytes_per_job` as they are stored. A huge entity's records are spread over several.
    pub fn jobs_in_storage_order(
        &self,
        ordinals: &RoaringBitmap,
        bytes_per_job: usize,
    ) -> Result<impl Iterator<Item = Result<Vec<u64>>> + use<'_>> {
        let records: RoaringTreemap = ordinals.iter().map(|ordinal| self.record_of(ordinal)).collect::<Result<_>>()?;
        let (mut firsts, mut further) = (records.into_iter(), 0..0);
        let mut next_job = move || -> Result<Option<Vec<u64>>> {
            let (mut job, mut bytes) = (Vec::new(), 0);
            while bytes < bytes_per_job {
                let continued = further.next();
                let Some(record) = continued.or_else(|| firsts.next()) else { break };
                let (number, slot) = self.pages.locate(record)?;
                let page = self.page(number)?;
                let slots = page.slots;
                if continued.is_none() && slot + 1 == slots {
                    let pages = self.pages_continuing(page.record(slot).at(self.pages.path())?.owner, number)?;
                    further = record + 1..record + 1 + (pages.end - pages.start);
                }
                // The pages of a huge entity can compress to almost nothing, so each counts as a full job.
                bytes += continued.map_or(self.pages.get(number)?.len().div_ceil(slots.max(1)), |_| bytes_per_job);
                job.push(record);
            }
            Ok((!job.is_empty()).then_some(job))
        };
        Ok(std::iter::from_fn(move || next_job().transpose()))
    }
}
