//! A wiki's articles, as a store's sitelinks and the wiki's own tables know them together.

pub mod columns;
pub mod key;
pub mod missing;
pub mod site;

use wikimill_store::Store;
use wikimill_usage::Snapshot;

/// Where answers come from. If both know a page's item, the store's sitelink wins.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    pub store: Option<&'a Store>,
    pub wikis: Option<&'a Snapshot>,
}
