//! The languages in which a table shows terms, and their fallbacks.

use std::fmt;
use std::str::FromStr;

use wikimill_store::{ALL_LANGUAGES, TermKind};

use crate::syntax::language_tag;
use crate::{Fragment, QueryError};

/// The languages wanted for terms, in order of preference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Languages(Vec<String>);

impl Languages {
    /// The tags to try for a term, in order: `only` that language if given, else these.
    pub fn chain(&self, only: Option<&str>) -> Vec<String> {
        let mut chain = only.map_or_else(|| self.0.clone(), |tag| vec![tag.to_owned()]);
        if !chain.iter().any(|tag| tag == ALL_LANGUAGES) {
            let ends_in_fallback = matches!(&chain[..], [_, .., last] if last == "en");
            chain.insert(chain.len() - usize::from(ends_in_fallback), ALL_LANGUAGES.to_owned());
        }
        chain
    }

    /// As [`Self::chain`]. Aliases in `mul` are added to those of another language, so there it is never tried first.
    pub(crate) fn chain_for(&self, kind: TermKind, only: Option<&str>) -> Vec<String> {
        let mut chain = self.chain(only);
        chain.sort_by_key(|tag| kind == TermKind::Alias && tag == ALL_LANGUAGES);
        chain
    }
}

impl Default for Languages {
    fn default() -> Self {
        Self(vec!["en".to_owned()])
    }
}

impl FromStr for Languages {
    type Err = QueryError;

    fn from_str(list: &str) -> Result<Self, QueryError> {
        let mut tags = Vec::new();
        for place in Fragment::new(list).split(',') {
            let tag = language_tag(&place)?;
            if !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        Ok(Self(tags))
    }
}

impl fmt::Display for Languages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.join(","))
    }
}
