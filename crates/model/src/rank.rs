//! The ranks of statements.

/// A statement's rank. A higher rank compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Deprecated,
    Normal,
    Preferred,
}

impl Rank {
    pub const ALL: [Self; 3] = [Self::Deprecated, Self::Normal, Self::Preferred];

    /// The best rank among an entity's statements of one property: preferred, or else normal, but never deprecated.
    #[inline]
    pub fn best(ranks: impl IntoIterator<Item = Self>) -> Option<Self> {
        ranks.into_iter().max().filter(|&rank| rank != Self::Deprecated)
    }

    /// As Wikibase's JSON spells it.
    pub const fn name(self) -> &'static str {
        ["deprecated", "normal", "preferred"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rank| rank.name() == name)
    }
}
