//! Whether the best candidate for a name clearly wins. `docs/reconciliation.md` states the rules.

use wikimill_model::EntityId;
use wikimill_model::name::{folded, is_east_asian};
use wikimill_store::{NamePattern, TermKind};

use super::evidence::Agreement;
use super::scorer::{Candidate, Field, Scorer};
use super::spelling::Speller;
use crate::Result;

/// The winner's score must pass every other by more than this.
const LEAD: f64 = 10.0;

/// Without evidence, a name with one typo wins only if it has this many letters. Shorter ones have too many neighbours.
const LETTERS_TO_FORGIVE: usize = 20;

/// A shorter name is something's abbreviation in some language, so its spelling must be right.
const LETTERS_TO_FOLD: usize = 5;

/// With more words, another order may mean something else: the embassy of France in Germany.
const FREELY_ORDERED_WORDS: usize = 3;

impl Field<'_> {
    /// The candidates must be in order.
    pub(super) fn first_wins(&self) -> Result<bool> {
        let Some((first, others)) = self.candidates.split_first() else { return Ok(false) };
        Ok(others.iter().all(|other| first.score - other.score > LEAD) && self.is_sure(first, others)?)
    }

    fn is_sure(&self, first: &Candidate, others: &[Candidate]) -> Result<bool> {
        let has_just_the_name = |candidate: &Candidate| candidate.name == self.name;
        if first.is_identified {
            let of_ids = self.scorer.evidence.iter().zip(&first.agreements).filter(|(it, _)| it.identifier.is_some());
            let has_another_id = { of_ids }.any(|(_, agreement)| *agreement == Some(Agreement::Contradicts));
            return Ok(!has_another_id && (has_just_the_name(first) || !first.has(Agreement::Contradicts)));
        }
        let is_meant =
            !first.is_internal || first.is_addressed || self.clues.among.is_some() || self.clues.name.contains(':');
        // If the bearer of the name contradicts the evidence, that is more likely wrong than the name is.
        let is_outshone = !has_just_the_name(first) && others.iter().any(has_just_the_name);
        if self.is_cut || !is_meant || is_outshone || !first.is_plausible() {
            return Ok(false);
        }
        if first.is_addressed || first.has(Agreement::Agrees) {
            return Ok(true);
        }
        // One of which nothing is known must not win just because its namesakes contradict.
        if others.iter().any(|other| other.likeness.typos.is_some()) {
            return Ok(false);
        }
        match first.likeness.typos {
            Some(0) => Ok(self.is_in_order(first) && self.is_spelled_well(first.id)?),
            Some(1) if self.clues.may_guess && self.name.chars().count() >= LETTERS_TO_FORGIVE => {
                self.has_no_other_word(first)
            }
            _ => Ok(false),
        }
    }

    /// A name of many words may only be turned round, as when the last is put first.
    fn is_in_order(&self, first: &Candidate) -> bool {
        first.name.split(' ').count() <= FREELY_ORDERED_WORDS || format!("{0} {0}", self.name).contains(&first.name)
    }

    /// A short name must be the entity's label or be spelled just as the entity has it, unless a class vouches for it.
    fn is_spelled_well(&self, id: EntityId) -> Result<bool> {
        let Scorer { store, languages, .. } = self.scorer;
        let is_short = self.name.chars().count() < LETTERS_TO_FOLD && !self.name.chars().any(is_east_asian);
        if !is_short || self.clues.among.is_some() {
            return Ok(true);
        }
        let speller = Speller::new(store, languages);
        let label = speller.terms([id], TermKind::Label)?.remove(&id);
        Ok(label.is_some_and(|label| folded(&label.text) == self.name) || speller.has_exactly(id, self.clues.name)?)
    }

    /// A word that some name starts with is no typo: Zambia is not Gambia mistyped.
    fn has_no_other_word(&self, first: &Candidate) -> Result<bool> {
        let names = self.scorer.store.names(&self.scorer.resources);
        for word in self.name.split(' ').filter(|&word| !first.name.split(' ').any(|own| own == word)) {
            for pattern in [NamePattern::Whole(word, 0), NamePattern::Beginning(&format!("{word} "), 0)] {
                if names.bearers(pattern)?.next().transpose()?.is_some() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
