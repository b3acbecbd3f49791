//! What paths mean besides their own text.

use wikimill_usage::Snapshot;

use crate::{Languages, Ranks};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub languages: &'a Languages,
    pub ranks: Ranks,
    /// For the page ids and redirects of articles.
    pub wikis: Option<&'a Snapshot>,
}
