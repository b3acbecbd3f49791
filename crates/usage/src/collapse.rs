//! Wikibase's rules for replacing many aspects such as `L.en`, `L.de` and `L.fr` with the bare aspect `L`.

use std::str::FromStr;

use crate::{Aspect, Code, Invalid, Usage};

/// How many aspects of one code a page may have on one entity before the bare aspect replaces them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    pub labels: usize,
    pub descriptions: usize,
    pub aliases: usize,
    pub claims: usize,
}

impl FromStr for Limits {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        match name {
            "wikibase" => Ok(Self::WIKIBASE),
            "wikimedia" => Ok(Self::WIKIMEDIA),
            "none" => Ok(Self::NONE),
            _ => Err(Invalid("the limits are wikibase, wikimedia or none".into())),
        }
    }
}

impl Limits {
    /// Wikibase's defaults.
    pub const WIKIBASE: Self = Self { labels: 30, descriptions: 30, aliases: usize::MAX, claims: 10 };
    /// The settings of Wikimedia's wikis.
    pub const WIKIMEDIA: Self = Self { labels: 10, descriptions: 10, aliases: 10, claims: 33 };
    pub const NONE: Self =
        Self { labels: usize::MAX, descriptions: usize::MAX, aliases: usize::MAX, claims: usize::MAX };

    fn of(self, code: Code) -> usize {
        match code {
            Code::Label => self.labels,
            Code::Description => self.descriptions,
            Code::Aliases => self.aliases,
            Code::Claims => self.claims,
            _ => usize::MAX,
        }
    }

    /// What Wikibase would store for one rendering that read `usages`, in ascending order.
    pub fn collapse(self, mut usages: Vec<Usage>) -> Vec<Usage> {
        usages.sort_unstable();
        usages.dedup();
        let mut kept = Vec::with_capacity(usages.len());
        for group in usages.chunk_by(|a, b| a.entity == b.entity) {
            let mut aspects: Vec<Aspect> = group.iter().map(|usage| usage.aspect).collect();
            self.merge_claims(&mut aspects);
            for keys in aspects.chunk_by(|a, b| a.code() == b.code()) {
                let bare = [Aspect::bare(keys[0].code())];
                let keys = if keys[0].is_bare() || keys.len() > self.of(keys[0].code()) { &bare } else { keys };
                kept.extend(keys.iter().map(|&aspect| Usage { entity: group[0].entity, aspect }));
            }
        }
        kept
    }

    /// Drops each `C` aspect that a `CQR` aspect implies. If the two together pass the limit, a bare `CQR` replaces
    /// them.
    fn merge_claims(self, aspects: &mut Vec<Aspect>) {
        let full: Vec<Aspect> = aspects.iter().copied().filter(|key| key.code() == Code::FullClaims).collect();
        let Some(first) = full.first() else { return };
        let is_implied =
            |key: &Aspect| first.is_bare() || full.binary_search_by(|full| full.modifier().cmp(key.modifier())).is_ok();
        aspects.retain(|key| key.code() != Code::Claims || !is_implied(key));
        let is_claim = |key: &Aspect| matches!(key.code(), Code::Claims | Code::FullClaims);
        if aspects.iter().filter(|key| is_claim(key)).count() > self.claims {
            aspects.retain(|key| !is_claim(key));
            aspects.push(Aspect::bare(Code::FullClaims));
            aspects.sort_unstable();
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::WIKIBASE
    }
}

/// Adds the usages of another rendering to the stored ones. The limits do not apply here, but a bare aspect such as `L`
/// still replaces `L.en`.
pub(crate) fn unite(stored: &mut Vec<Usage>, added: &[Usage]) {
    stored.extend_from_slice(added);
    stored.sort_unstable();
    stored.dedup_by(|next, kept| {
        next.entity == kept.entity && next.aspect.code() == kept.aspect.code() && kept.aspect.covers(&next.aspect)
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usages(aspects: &str) -> Vec<Usage> {
        aspects.split(' ').map(|aspect| format!("Q1#{aspect}").parse().unwrap()).collect()
    }

    #[test]
    fn keys_collapse_only_past_their_limit() {
        let limits = Limits { labels: 2, claims: 3, ..Limits::NONE };
        for (read, stored) in [
            ("L.a L.b L.a", "L.a L.b"),
            ("L.a L.b L.c D.a", "D.a L"),
            ("L L.a X S T", "L S T X"),
            ("C.P1 C.P2 C.P3 C.P4", "C"),
            ("C.P1 C.P2 C.P3 CQR.P1", "C.P2 C.P3 CQR.P1"),
            ("C.P1 C.P2 C.P3 CQR.P4 D", "CQR D"),
            ("C C.P1 CQR", "CQR"),
            ("C CQR.P1", "C CQR.P1"),
        ] {
            assert_eq!(limits.collapse(usages(read)), usages(stored), "{read}");
        }
    }

    #[test]
    fn an_added_bare_key_evicts_and_a_stored_one_absorbs() {
        let mut stored = usages("D L.a L.b S");
        unite(&mut stored, &usages("D.a L S X"));
        assert_eq!(stored, usages("D L S X"));
    }
}
