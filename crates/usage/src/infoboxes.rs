//! What `usage derive` was asked, so that updates can derive the same again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wikimill_disk::FileLock;
use wikimill_disk::publish::Format;
use wikimill_model::EntityId;

use crate::catalog::WRITE_LOCK;
use crate::{Limits, Result, Wikis};

const FORMAT: Format = Format { name: "wikimill-infoboxes", version: 1 };
pub(crate) const INFOBOXES_FILE: &str = "infoboxes";

/// Which articles have an infobox. The texts are those of the command's options.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Articles {
    pub classes: Vec<EntityId>,
    pub conditions: Vec<String>,
    pub ids: Option<Vec<EntityId>>,
    pub ranks: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredInfobox {
    pub articles: Articles,
    pub columns: Vec<String>,
    pub languages: String,
    pub limits: Limits,
    pub adds: bool,
}

impl Wikis {
    /// Those of each wiki, in the order in which they were derived.
    pub fn infoboxes(&self) -> Result<BTreeMap<String, Vec<StoredInfobox>>> {
        let path = self.directory().join(INFOBOXES_FILE);
        Ok(if path.exists() { FORMAT.read_manifest(&path)? } else { BTreeMap::new() })
    }

    /// Adds one, and forgets those that it makes pointless.
    pub fn remember_infobox(&self, wiki: &str, infobox: StoredInfobox) -> Result<()> {
        let _writing = FileLock::exclusive(&self.directory().join(WRITE_LOCK))?;
        let mut all = self.infoboxes()?;
        let own = all.entry(wiki.to_owned()).or_default();
        own.retain(|earlier| *earlier != infobox && (infobox.adds || earlier.articles != infobox.articles));
        own.push(infobox);
        Ok(FORMAT.write_manifest(&self.directory().join(INFOBOXES_FILE), &all)?)
    }
}
