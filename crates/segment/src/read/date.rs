//! The day that "now" means in a store.

use std::time::SystemTime;

use wikimill_model::value::Date;
use wikimill_model::value::calendar::day_after_1970;

use super::Segment;
use super::page::modified_in;
use crate::Result;

impl Segment {
    /// The day of the newest dump, or else of the newest edit. Only a store with neither uses the clock.
    pub fn today(&self) -> Result<Date> {
        if let Some(&today) = self.today.get() {
            return Ok(today);
        }
        let known = self.known_date()?;
        let clock =
            || day_after_1970(SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() / 86_400) as i64);
        Ok(*self.today.get_or_init(|| known.unwrap_or_else(clock)))
    }

    /// A subset declares the day of its source, whose newest edit it may lack.
    pub(crate) fn known_date(&self) -> Result<Option<Date>> {
        let declared = self.manifest().inputs.iter().filter_map(|input| Date::parse(input.declared.today.as_deref()?));
        let own = match self.manifest().date().and_then(Date::parse) {
            None => self.newest_edit()?,
            header => header,
        };
        Ok(own.max(declared.max()))
    }

    fn newest_edit(&self) -> Result<Option<Date>> {
        if let Some(recorded) = &self.manifest().newest_edit {
            return Ok(Date::parse(recorded));
        }
        let mut newest = None;
        for number in 0..self.pages.count() {
            let page = self.page(number)?;
            let mut visit = |triple| {
                newest = newest.max(modified_in(triple));
                Ok(())
            };
            (0..page.slots)
                .try_for_each(|slot| page.record(slot)?.head(&mut visit))
                .map_err(|fault| fault.at(self.pages.path()))?;
        }
        Ok(newest)
    }
}
