//! Notices statements without `wdt:` triples, while a filter keeps claims and drops the statements that imply them.
//!
//! A statement that is marked as best gives its claim on the spot. That is enough for a few odd entities. It could miss
//! a statement that spans two chunks, so an input with many is read again with its statements kept.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{EntityId, Family, InputFilter, Rank, TermId, Triple, Vocab};

/// How many of an entity's statements are examined. One is enough to show that claims are missing.
const MAX_STATEMENTS: usize = 16;
const MAX_SUSPECTS: usize = 256;
const MAX_DERIVED: usize = 64;

/// Entities that had a best statement of a property, and no claim of it nearby. The claim may still be elsewhere in the
/// input, so only the finished store can confirm one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unclaimed(BTreeSet<Suspect>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Suspect {
    /// The claims of a chunk's first entity are usually in the chunk before, so these are the first to be forgotten.
    starts_chunk: bool,
    entity: EntityId,
    property: u32,
    /// The claim was made from the statement.
    is_derived: bool,
}

impl Unclaimed {
    pub fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|suspect| self.insert(suspect));
    }

    /// An entity and a property whose claims may be incomplete. `is_claimed` tells whether the store has any.
    pub fn find_missing<E>(
        &self,
        mut is_claimed: impl FnMut(EntityId, u32) -> Result<bool, E>,
    ) -> Result<Option<(EntityId, u32)>, E> {
        let (derived, others): (Vec<&Suspect>, Vec<_>) = self.0.iter().partition(|suspect| suspect.is_derived);
        let derived = Vec::from_iter(derived.iter().map(|suspect| (suspect.entity, suspect.property)));
        for &Suspect { entity, property, .. } in others {
            if derived.contains(&(entity, property)) || !is_claimed(entity, property)? {
                return Ok(Some((entity, property)));
            }
        }
        Ok(derived.get(MAX_DERIVED).copied())
    }

    fn insert(&mut self, suspect: Suspect) {
        self.0.insert(suspect);
        if self.0.len() > MAX_SUSPECTS {
            self.0.pop_last();
        }
    }
}

struct Statement {
    node: TermId,
    property: u32,
    rank: Rank,
    is_marked_best: bool,
    has_main_snak: bool,
    is_derived: bool,
}

/// Follows one entity at a time. Wikibase writes an entity's claims before its statements, so in its dumps only a few
/// deprecated statements need a look.
#[derive(Default)]
pub(crate) struct UnclaimedFinder {
    entity: Option<TermId>,
    has_passed_first_entity: bool,
    /// The properties that the entity has claims of.
    claimed: Vec<u32>,
    /// Its statements of other properties.
    statements: Vec<Statement>,
    found: Unclaimed,
}

impl UnclaimedFinder {
    /// Whether [`Self::note`] needs a triple, even if the filter drops it.
    #[inline]
    pub fn wants(&self, filter: &InputFilter, subject: TermId, predicate: TermId) -> bool {
        let is_examined = || self.statements.iter().any(|statement| statement.node == subject);
        match predicate.as_property() {
            Some((Family::P, property)) => {
                let is_settled = self.entity == Some(subject)
                    && (self.claimed.contains(&property) || self.statements.len() == MAX_STATEMENTS);
                !is_settled && filter.keeps_only_claims_of(property)
            }
            Some((Family::Ps, _)) => is_examined(),
            Some(_) => false,
            None => is_examined() && matches!(predicate.as_vocab(), Some(Vocab::Rank | Vocab::Type)),
        }
    }

    /// Takes note of a kept triple whose subject is an entity.
    #[inline]
    pub fn note_claim(&mut self, Triple { subject, predicate, object }: Triple) {
        if let Some((Family::Wdt | Family::Wdno, property)) = predicate.as_property().or(object.as_property()) {
            self.turn_to(subject);
            if self.claimed.last() != Some(&property) && !self.claimed.contains(&property) {
                self.claimed.push(property);
            }
        }
    }

    /// Takes note of a triple that it [wants](Self::wants). Returns the missing claim that follows from it, if any.
    pub fn note(&mut self, Triple { subject, predicate, object }: Triple) -> Option<Triple> {
        if let Some((Family::P, property)) = predicate.as_property() {
            self.turn_to(subject);
            if self.statements.len() < MAX_STATEMENTS {
                let (rank, is_marked_best, has_main_snak, is_derived) = (Rank::Normal, false, false, false);
                self.statements.push(Statement {
                    node: object,
                    property,
                    rank,
                    is_marked_best,
                    has_main_snak,
                    is_derived,
                });
            }
            return None;
        }
        let statement = self.statements.iter_mut().find(|statement| statement.node == subject)?;
        match object.as_vocab() {
            Some(Vocab::DeprecatedRank) => statement.rank = Rank::Deprecated,
            Some(Vocab::PreferredRank) => statement.rank = Rank::Preferred,
            Some(Vocab::BestRank) => statement.is_marked_best = true,
            _ => {}
        }
        let (property, predicate) = match (predicate.as_property(), object.as_property()) {
            (Some((Family::Ps, property)), _) => (property, TermId::property(Family::Wdt, property)),
            (_, Some((Family::Wdno, property))) => (property, predicate),
            _ => return None,
        };
        statement.has_main_snak = true;
        statement.is_derived = statement.is_marked_best
            && property == statement.property
            && self.has_passed_first_entity
            && !self.claimed.contains(&property);
        statement.is_derived.then_some(Triple { subject: self.entity?, predicate, object })
    }

    #[inline]
    fn turn_to(&mut self, entity: TermId) {
        if self.entity != Some(entity) {
            self.judge_statements();
            self.claimed.clear();
            self.has_passed_first_entity |= self.entity.replace(entity).is_some();
        }
    }

    /// Ends the look at the statements so far. Call it before their term ids become invalid.
    pub fn judge_statements(&mut self) {
        for &Statement { property, rank, has_main_snak, is_derived, .. } in &self.statements {
            let rivals = self.statements.iter().filter(|other| other.property == property);
            if has_main_snak
                && Rank::best(rivals.map(|rival| rival.rank)) == Some(rank)
                && !self.claimed.contains(&property)
                && let Some(entity) = self.entity.and_then(TermId::as_entity)
            {
                let suspect = Suspect { starts_chunk: !self.has_passed_first_entity, entity, property, is_derived };
                self.found.insert(suspect);
                // Further statements were not examined, so the derived claims may not be all.
                if self.statements.len() == MAX_STATEMENTS {
                    self.found.insert(Suspect { is_derived: false, ..suspect });
                }
            }
        }
        self.statements.clear();
    }

    pub fn finish(mut self) -> Unclaimed {
        self.judge_statements();
        self.found
    }
}
