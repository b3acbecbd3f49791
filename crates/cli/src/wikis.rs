//! What the commands on a wikis directory share.

use std::path::Path;

use wikimill_operations::Result;
use wikimill_usage::{Invalid, Limits, Wikis, check_wiki_name};

use crate::exit::Outcome;

#[derive(clap::Args)]
pub struct LimitArgs {
    /// How many languages or properties of one entity a page may use before it counts as using all
    ///
    /// wikibase allows 30 labels, 30 descriptions and 10 properties; wikimedia 10 of each term and 33 properties.
    #[arg(long, value_name = "wikibase|wikimedia|none", default_value = "wikibase")]
    pub limits: Limits,
}

pub fn wiki_name(text: &str) -> Result<String, Invalid> {
    check_wiki_name(text).map(|()| text.to_owned())
}

/// Runs `write` on a directory that is created if need be, and not left behind empty if `write` fails.
pub fn creating(path: &Path, write: impl FnOnce(&Wikis) -> Result<Outcome>) -> Result<Outcome> {
    let is_new = !path.exists();
    let wikis = Wikis::create(path)?;
    let outcome = write(&wikis);
    if is_new && outcome.is_err() {
        // The first failure is the one to report.
        let _ = wikis.remove_if_unused();
    }
    outcome
}
