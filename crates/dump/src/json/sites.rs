//! A cache of the sites that sitelinks name.

use hashbrown::HashMap;
use wikimill_model::site::Site;

pub(super) struct KnownSite {
    pub site: Site,
    /// `https://host/`
    pub root: String,
    pub group_written: bool,
}

#[derive(Default)]
pub(super) struct Sites {
    pub by_id: HashMap<Box<str>, Option<KnownSite>>,
    pub url: Vec<u8>,
}

impl Sites {
    pub fn forget_groups(&mut self) {
        self.by_id.values_mut().flatten().for_each(|known| known.group_written = false);
    }
}
