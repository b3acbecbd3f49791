//! Searches by name, or one wiki's titles.

use serde::Serialize;
use wikimill_query::Selection;
use wikimill_query::lookup::{self, NameHit, NameQuery, named_kind, note_on_search, search_names};
use wikimill_store::Store;

use crate::error::{Error, Result};

/// The options of `wikimill search`, as they are typed.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    pub text: &'a str,
    /// Search only the titles of this wiki.
    pub site: Option<&'a str>,
    pub languages: &'a [&'a str],
    pub classes: &'a [&'a str],
    /// `item`, `property` or `lexeme`.
    pub kind: Option<&'a str>,
    pub limit: usize,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Hit {
    Name(NameHit),
    Title(lookup::Hit),
}

impl Search<'_> {
    /// The hits, best first, and what the user should know about them.
    pub fn run(&self, store: &Store) -> Result<(Vec<Hit>, Option<String>)> {
        let Self { text, languages, limit, .. } = *self;
        if let Some(site) = self.site {
            if !languages.is_empty() || !self.classes.is_empty() || self.kind.is_some() {
                return Err(Error::request(
                    "a search of one site's titles takes no language, class or type; leave out the site",
                ));
            }
            return Ok((lookup::search(store, site, text, limit)?.into_iter().map(Hit::Title).collect(), None));
        }
        let mut selection = Selection::default();
        self.classes.iter().try_for_each(|typed| selection.add_classes(typed)).map_err(wikimill_query::Error::from)?;
        let kind = self.kind.map(named_kind).transpose()?;
        let query = NameQuery { text, languages, only_languages: false, class: &selection.classes, kind, limit };
        Ok((search_names(store, &query)?.into_iter().map(Hit::Name).collect(), note_on_search(store)))
    }
}
