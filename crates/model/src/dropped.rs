//! What a graph notes about the triples that its filter drops, so that filtering hides no fault of the input.

use serde::{Deserialize, Serialize};

use crate::{Family, InputFilter, Tag, TermId, Triple, Vocab};

/// Bounds the search among them. One is enough to show that claims are missing.
const MAX_UNCLAIMED_STATEMENTS: usize = 16;

/// What the input had and the filter dropped.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Dropped {
    pub sitelinks: u64,
    /// Triples about a reference, a value node or a site.
    pub has_nodes: bool,
}

impl Dropped {
    pub fn append(&mut self, other: Self) {
        self.sitelinks += other.sitelinks;
        self.has_nodes |= other.has_nodes;
    }

    #[inline]
    pub(crate) fn note(&mut self, subject: TermId, predicate: TermId) {
        match subject.tag() {
            Tag::Reference | Tag::Value => self.has_nodes = true,
            Tag::Iri => {
                self.sitelinks += u64::from(predicate == TermId::vocab(Vocab::About));
                self.has_nodes |= predicate == TermId::vocab(Vocab::WikiGroup);
            }
            _ => {}
        }
    }
}

/// Finds the statements of a property whose claims are wanted, where the entity has had no claim of it.
///
/// Wikibase writes an entity's claims before its statements, so in its dumps nearly all of these are deprecated. Their
/// ranks and main values are kept, so that linking can tell if the input lacks `wdt:` triples.
#[derive(Default)]
pub(crate) struct UnclaimedStatements {
    /// The entity that is being read, and the properties that it has claims of.
    entity: Option<TermId>,
    claimed: Vec<u32>,
    statements: Vec<TermId>,
}

impl UnclaimedStatements {
    pub fn clear(&mut self) {
        self.entity = None;
        self.claimed.clear();
        self.statements.clear();
    }

    /// Whether to keep a triple that the filter would drop.
    #[inline]
    pub fn wants(&self, filter: &InputFilter, subject: TermId, predicate: TermId) -> bool {
        match predicate.as_property() {
            Some((Family::P, property)) => {
                let is_settled = self.entity == Some(subject)
                    && (self.claimed.contains(&property) || self.statements.len() == MAX_UNCLAIMED_STATEMENTS);
                !is_settled && filter.claims_of.as_ref().is_some_and(|claims| claims.contains(&property))
            }
            Some((Family::Ps, _)) => self.statements.contains(&subject),
            Some(_) => false,
            None => {
                self.statements.contains(&subject) && matches!(predicate.as_vocab(), Some(Vocab::Rank | Vocab::Type))
            }
        }
    }

    /// Takes note of a kept triple whose subject is an entity.
    #[inline]
    pub fn note(&mut self, filter: &InputFilter, Triple { subject, predicate, object }: Triple) {
        let Some((family, property)) = predicate.as_property().or(object.as_property()) else { return };
        if self.entity != Some(subject) {
            self.clear();
            self.entity = Some(subject);
        }
        match family {
            Family::Wdt | Family::Wdno if filter.claims_of.is_some() && !self.claimed.contains(&property) => {
                self.claimed.push(property);
            }
            Family::P if !filter.keeps_statements_of(property) && self.wants(filter, subject, predicate) => {
                self.statements.push(object);
            }
            _ => {}
        }
    }
}
