//! Which statements a table reads, by their rank.

use std::str::FromStr;

use wikimill_store::RankScope;

use crate::QueryError;

/// Which statements count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ranks {
    /// As [`Self::Best`], but an entity belongs to a class by any P31 that is not deprecated.
    #[default]
    Usual,
    /// The preferred ones, or else the normal ones.
    Best,
    /// All that are not deprecated.
    All,
}

impl Ranks {
    /// The statements that a step takes.
    pub fn scope(self) -> RankScope {
        if self == Self::All { RankScope::NotDeprecated } else { RankScope::Best }
    }

    /// The P31 statements that make an entity an instance of a class.
    pub fn of_instances(self) -> RankScope {
        if self == Self::Best { RankScope::Best } else { RankScope::NotDeprecated }
    }
}

impl FromStr for Ranks {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        match text {
            "best" => Ok(Self::Best),
            "all" => Ok(Self::All),
            _ => Err(QueryError::new("the ranks are best or all")),
        }
    }
}
