//! Merges the copies of an entity that the inputs hold more than once.
//!
//! Terms, statements and sitelinks each come from the newest copy that has them in full. So old and new values never
//! mix, and a newer truthy dump does not erase the statements of an older full one. Copies of the same revision are
//! united. A copy without a revision supplies only what no other copy has, and among those the dumps' dates decide.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use wikimill_model::{EntityId, Family, Kind, Term, Vocab};

use super::Input;
use super::copies::{Copies, EntityCopy, Source, Version};
use super::superseded::OldSitelinks;
use crate::first_pass::fragment::EntityTriple;
use crate::first_pass::loose::Origin;
use crate::{Error, Result};
use wikimill_segment::Declaration;
use wikimill_segment::format::posting::SUBCLASS_OF;

/// An input with this many entities and not one term has had its terms filtered out.
const TOO_MANY_WITHOUT_TERMS: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Portion {
    /// Revision, type, redirect and whatever else has no kind.
    Rest,
    Terms,
    /// Claims and statements, which must agree with each other.
    Facts,
    Sitelinks,
}

impl Portion {
    pub fn of([subject, predicate, object]: [Term<'_>; 3]) -> Self {
        use Vocab::*;
        match (subject, predicate.vocab()) {
            (Term::Statement(_), _) | (_, Some(StatementCount | IdentifierCount)) => Self::Facts,
            (_, Some(SitelinkCount)) => Self::Sitelinks,
            (Term::Entity(_), Some(Label | PrefLabel | Name | Description | AltLabel)) => Self::Terms,
            (_, Some(Type)) if matches!(object, Term::Property(Family::Wdno, _)) => Self::Facts,
            _ if matches!(predicate, Term::Property(..)) => Self::Facts,
            _ => Self::Rest,
        }
    }
}

/// What becomes of a triple.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Drop,
    /// Keep it. The index is that of its copy, if it belongs to one.
    Keep(Option<usize>),
    /// Keep it, as a label or P279 edge that a subset has of an entity outside it.
    Stub,
}

/// The decision for one entity with its forms and senses.
pub struct Plan<'a> {
    pub root: EntityId,
    inputs: &'a [Input],
    copies: Copies,
    /// For each [`Portion`], the version that supplies it.
    chosen: [Version; 4],
    /// Empty unless the newest terms are in only some languages. Then each language comes from the first of these
    /// copies whose input has that language.
    term_sources: Vec<EntityCopy>,
    /// Some copy says what the entity's claims are.
    has_claims: bool,
    /// Some copy says what its terms are.
    has_terms: bool,
    /// Of the subsets that bring only its labels, the newest, if there may be several.
    label_source: Option<&'a Declaration>,
}

/// Whether the copy is complete for this kind of data. An entity that has no sitelinks can be complete for them.
fn carries(input: &Input, copy: &EntityCopy, kind: Kind) -> bool {
    let has = |kind| input.info.kinds.contains(kind);
    match kind {
        // Wikibase writes the counts only for a whole entity, which may have no terms.
        Kind::Terms if !has(kind) => {
            let may_have_terms = input.entities < TOO_MANY_WITHOUT_TERMS && !input.info.declared.without.contains(kind);
            !input.is_json && copy.counts_statements && may_have_terms
        }
        Kind::Terms => true,
        // An API reply may hold only some keys of an entity, and has a count for each that it holds.
        Kind::Sitelinks => has(kind) && (!input.is_json || copy.counts_sitelinks),
        Kind::References if !has(Kind::Statements) => false,
        _ => has(kind) && (!input.is_json || copy.counts_statements),
    }
}

impl<'a> Plan<'a> {
    /// From the triples of `root` for which [`EntityTriple::decides_merge`] holds.
    pub fn new(root: EntityId, inputs: &'a [Input], deciding: Vec<EntityTriple<'_>>) -> Result<Self> {
        let copies = Copies::find(root, inputs, deciding)?;
        let input_of = |copy: &EntityCopy| &inputs[usize::from(copy.origin.input)];
        // Ignore the copies from before the entity became a redirect, and a redirect that was later undone.
        let merged_at = copies.all.iter().filter(|copy| copy.is_redirect).filter_map(|copy| copy.revision).max();
        let latest = copies.all.iter().filter_map(|copy| copy.revision).max();
        let is_candidate = |copy: &&EntityCopy| {
            copy.revision == latest || !copy.is_redirect && (merged_at.is_none() || copy.revision > merged_at)
        };
        let mut candidates = Vec::from_iter(copies.all.iter().filter(is_candidate).copied());
        candidates.sort_by_key(|copy| (copy.revision.is_none(), copy.is_cut, Reverse(copy.version())));

        // Whole copies with a revision come first. Among them, the newest that carries the first of `kinds` wins, or
        // else the newest that carries the second, and so on.
        let best = |kinds: &[Kind]| {
            let mut tiers =
                candidates.chunk_by(|a, b| (a.revision.is_none(), a.is_cut) == (b.revision.is_none(), b.is_cut));
            tiers.find_map(|tier| {
                kinds.iter().find_map(|&kind| tier.iter().find(|copy| carries(input_of(copy), copy, kind)))
            })
        };
        let is_merged = merged_at.is_some() && merged_at == latest;
        let (terms, facts) = (best(&[Kind::Terms]), best(&[Kind::References, Kind::Statements, Kind::Claims]));
        let chosen = [None, terms, facts, best(&[Kind::Sitelinks])]
            .map(|copy| copy.or(candidates.first()).map(EntityCopy::version).unwrap_or_default());

        let mut term_sources = Vec::new();
        if terms.is_some_and(|copy| !input_of(copy).info.declared.languages.is_empty()) {
            let mut seen = BTreeSet::new();
            let with_terms = candidates.iter().filter(|copy| carries(input_of(copy), copy, Kind::Terms));
            term_sources.extend(with_terms.filter(|copy| seen.insert(copy.origin.input)));
        }
        let (has_claims, has_terms) = (facts.is_some() || is_merged, terms.is_some() || is_merged);
        Ok(Self { root, inputs, has_claims, has_terms, label_source: None, copies, chosen, term_sources })
    }

    /// Whether several subsets may each bring labels of this entity.
    pub fn may_have_rival_labels(&self) -> bool {
        !self.has_terms && self.inputs.iter().filter(|input| input.info.declared.labels).nth(1).is_some()
    }

    /// Call it for each of the entity's triples if it [may have rival labels](Self::may_have_rival_labels).
    pub fn note_label(&mut self, triple: &EntityTriple<'_>) {
        let declared = &self.inputs[usize::from(triple.origin.input)].info.declared;
        if self.brought_label(triple).is_some() && self.label_source.is_none_or(|newest| newest.today < declared.today)
        {
            self.label_source = Some(declared);
        }
    }

    #[inline]
    pub fn judge(&self, triple: &EntityTriple<'_>) -> Result<Verdict> {
        let keep_if = |keeps: bool, verdict| Ok(if keeps { verdict } else { Verdict::Drop });
        match self.copies.source_of(triple.origin) {
            _ if triple.is_note => Ok(Verdict::Drop),
            Source::Copy(index) => {
                let is_chosen =
                    self.copies.all.len() == 1 || self.copies.all[index].version() == self.version_for(triple);
                keep_if(is_chosen, Verdict::Keep(Some(index)))
            }
            _ if self.is_class_edge(triple) => keep_if(!self.has_claims, Verdict::Stub),
            _ if let Some(language) = self.brought_label(triple) => {
                let today = &self.input_of(triple.origin).info.declared.today;
                let is_old =
                    self.label_source.is_some_and(|newest| newest.today > *today && newest.has_language(language));
                keep_if(!self.has_terms && !is_old, Verdict::Stub)
            }
            Source::Addition => Ok(Verdict::Keep(None)),
            Source::Unplaced if Portion::of(triple.terms) == Portion::Facts => {
                let input = self.input_of(triple.origin).info.name.clone();
                Err(Error::MixedRevisions { input, entity: self.root })
            }
            // `Special:EntityData` repeats the type and terms of each entity that it mentions.
            Source::Unplaced => Ok(Verdict::Drop),
        }
    }

    /// Whether both are in copies of the same version, so that equal triples there get equal verdicts.
    pub fn are_one_version(&self, one: Origin, other: Origin) -> bool {
        match [one, other].map(|origin| self.copies.source_of(origin)) {
            [Source::Copy(one), Source::Copy(other)] => {
                self.copies.all[one].version() == self.copies.all[other].version()
            }
            _ => false,
        }
    }

    fn input_of(&self, origin: Origin) -> &Input {
        &self.inputs[usize::from(origin.input)]
    }

    fn version_for(&self, triple: &EntityTriple<'_>) -> Version {
        let portion = Portion::of(triple.terms);
        if let (Portion::Terms, Term::Tagged(_, language)) = (portion, triple.terms[2])
            && let Some(source) =
                self.term_sources.iter().find(|copy| self.input_of(copy.origin).info.declared.has_language(language))
        {
            return source.version();
        }
        self.chosen[portion as usize]
    }

    /// The language of a label from a subset that brings labels.
    fn brought_label<'t>(&self, triple: &EntityTriple<'t>) -> Option<&'t str> {
        let [Term::Entity(_), Term::Vocab(Vocab::Label), Term::Tagged(_, language)] = triple.terms else { return None };
        self.input_of(triple.origin).info.declared.labels.then_some(language)
    }

    fn is_class_edge(&self, triple: &EntityTriple<'_>) -> bool {
        self.input_of(triple.origin).info.declared.class_edges
            && matches!(triple.terms, [Term::Statement(_), ..] | [_, Term::Property(_, SUBCLASS_OF), _])
    }

    /// How many versions are older than the newest.
    pub fn superseded_revisions(&self) -> u64 {
        BTreeSet::from_iter(self.copies.all.iter().map(EntityCopy::version)).len().saturating_sub(1) as u64
    }

    /// The entity's sitelinks that are out of date, in order of origin.
    pub fn superseded_sitelinks(&self) -> Vec<OldSitelinks> {
        let is_old = |copy: &EntityCopy| copy.version() != self.chosen[Portion::Sitelinks as usize];
        let mut old = Vec::new();
        // Going backwards, each range of blocks ends where the entity's next copy starts.
        let mut end = Origin::OUTSIDE;
        for copies in self.copies.all.chunk_by(|a, b| a.origin.input == b.origin.input).rev() {
            if copies.iter().all(is_old) {
                old.push(OldSitelinks::Input(copies[0].origin.input));
                continue;
            }
            for copy in copies.iter().rev().filter(|copy| copy.origin.block != Origin::OUTSIDE) {
                old.extend(is_old(copy).then_some(OldSitelinks::Blocks { first: copy.origin, end }));
                end = copy.origin.block;
            }
        }
        old.reverse();
        old
    }
}
