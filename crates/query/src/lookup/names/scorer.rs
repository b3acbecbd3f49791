//! Scores the entities that a name may stand for, and says whether one of them clearly wins.

use std::sync::Arc;

use wikimill_disk::Resources;
use wikimill_model::name::{folded, push_word, words};
use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_store::{EntitySet, INSTANCE_OF, NameBearer, NamePattern, Store, TermKind, typos_for};

use super::evidence::{Agreement, Evidence};
use super::instances_of;
use super::likeness::{Likeness, MOST_REORDERED_WORDS, numbers};
use super::spelling::Speller;
use crate::articles::Sources;
use crate::kinds::require;
use crate::lookup::{MAX_QUERY_CHARS, Query, Resolver};
use crate::{Error, Languages, Result};

/// How much each piece of evidence counts beside the name.
const EVIDENCE_WEIGHT: f64 = 0.4;

/// How many bearers of a name are weighed. If it has more, one of the others might fit as well, and none wins.
const MOST_WEIGHED: usize = 2000;

/// "Wikimedia internal item" and "Wikimedia disambiguation page".
const INTERNAL_CLASSES: [EntityId; 2] = [EntityId::item(17_442_446), EntityId::item(4_167_410)];

/// What is known of one thing.
#[derive(Clone, Copy)]
pub struct Clues<'a> {
    pub name: &'a str,
    /// The given values for each of the scorer's paths, in their order. There may be none.
    pub evidence: &'a [Vec<&'a str>],
    /// It is one of these.
    pub among: Option<&'a EntitySet>,
    /// A long name may match despite a typo. And if no entity has the name, even with typos, also offer those whose name
    /// only begins alike or that have no class.
    pub may_guess: bool,
    pub limit: usize,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub id: EntityId,
    /// From 0 to 100.
    pub score: f64,
    /// For each of the scorer's paths; `None` where no value was given.
    pub agreements: Vec<Option<Agreement>>,
    /// Its folded name that was found. Empty if it was found otherwise.
    pub(super) name: String,
    pub(super) likeness: Likeness,
    /// The typed name is its id or the URL of its article.
    pub(super) is_addressed: bool,
    /// It has one of the given external ids.
    pub(super) is_identified: bool,
    /// It is a disambiguation page, a category or the like.
    pub(super) is_internal: bool,
}

impl Candidate {
    /// From 0 to 100.
    pub fn name_score(&self) -> f64 {
        self.likeness.score
    }

    /// Whether it has the name, however spelled or ordered, or a given external id.
    pub fn is_named(&self) -> bool {
        self.is_identified || self.likeness.typos == Some(0)
    }

    pub(super) fn has(&self, agreement: Agreement) -> bool {
        self.agreements.contains(&Some(agreement))
    }

    pub(super) fn is_plausible(&self) -> bool {
        self.is_identified || self.likeness.typos.is_some() && !self.has(Agreement::Contradicts)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scored {
    /// The best first, and among equals the most popular.
    pub candidates: Vec<Candidate>,
    /// The first clearly wins.
    pub is_match: bool,
}

/// Threads can share it.
pub struct Scorer<'a> {
    pub(super) store: &'a Store,
    pub(super) resources: Resources,
    pub(super) evidence: Vec<Evidence>,
    pub(super) languages: Vec<String>,
    only_languages: bool,
    internal: Option<Arc<EntitySet>>,
    ids_and_urls: Resolver<'a>,
}

impl<'a> Scorer<'a> {
    /// Evidence is compared with these `paths`, whose terms are in `languages`. With `only_languages`, names in other
    /// languages than those and `mul` do not count.
    pub fn new(
        store: &'a Store,
        paths: &[impl AsRef<str>],
        languages: &Languages,
        only_languages: bool,
        resources: &Resources,
    ) -> Result<Self> {
        require(store, Kind::Terms)?;
        // Another Wikibase has other ids, and a store of terms has no classes.
        let has_classes =
            store.namespaces().base.ends_with("//www.wikidata.org/") && require(store, Kind::Claims).is_ok();
        Ok(Self {
            store,
            resources: resources.clone(),
            evidence: paths.iter().map(|path| Evidence::new(store, path.as_ref(), languages)).collect::<Result<_>>()?,
            languages: languages.chain(None),
            only_languages,
            internal: has_classes.then(|| instances_of(store, &INTERNAL_CLASSES)).transpose()?,
            ids_and_urls: Resolver::new(Sources { store: Some(store), wikis: None }, &Query::default())?,
        })
    }

    /// How many paths it compares evidence with.
    pub fn paths(&self) -> usize {
        self.evidence.len()
    }

    /// Each wider way of finding candidates is tried only while none is plausible.
    pub fn score(&self, clues: &Clues<'_>) -> Result<Scored> {
        let is_name = clues.name.chars().count() <= 2 * MAX_QUERY_CHARS;
        let (name, words) = if is_name { (folded(clues.name), words(clues.name)) } else { Default::default() };
        let mut field = Field { scorer: self, clues: *clues, name: &name, candidates: Vec::new(), is_cut: false };
        field.add_identified()?;
        if !name.is_empty() {
            field.add_named(&words)?;
        }
        if clues.may_guess && !name.is_empty() && field.candidates.is_empty() {
            field.add_guesses(&words)?;
        }
        field.finish()
    }
}

/// The candidates for one name.
pub(super) struct Field<'a> {
    pub scorer: &'a Scorer<'a>,
    pub clues: Clues<'a>,
    /// Folded.
    pub name: &'a str,
    pub candidates: Vec<Candidate>,
    /// Some that might fit were not looked at.
    pub is_cut: bool,
}

impl Field<'_> {
    fn has_plausible(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.is_plausible() && !candidate.is_internal)
    }

    /// Those that the name is the id or an article of, and those with a given external id.
    fn add_identified(&mut self) -> Result<()> {
        let (Scorer { store, evidence, ids_and_urls, .. }, mut ids) = (self.scorer, Vec::new());
        if !ids_and_urls.needs_site(self.clues.name) {
            match ids_and_urls.entities(self.clues.name, &mut ids) {
                // A URL that this store cannot resolve is only a name.
                Ok(()) | Err(Error::Unanswerable(_) | Error::Invalid(_)) => {}
                Err(error) => return Err(error),
            }
        }
        // `p53` and `M25` are names.
        let items = ids.drain(..).filter(|id| id.kind() == EntityKind::Item);
        let mut found = Vec::from_iter(items.map(|id| (id, String::new(), Likeness::SAME)));
        for (evidence, given) in evidence.iter().zip(self.clues.evidence) {
            for (property, value) in given.iter().filter_map(|value| evidence.identifier.zip(Some(value))) {
                store.holders_of(property, value, &mut ids)?;
            }
        }
        self.is_cut |= ids.len() > MOST_WEIGHED;
        found.extend(ids.into_iter().take(MOST_WEIGHED).map(|id| (id, String::new(), Likeness::UNKNOWN)));
        for (id, name, likeness) in std::mem::take(&mut found) {
            if self.clues.among.map_or_else(|| store.knows(id), |among| store.contains(among, id))? {
                found.push((id, name, likeness));
            }
        }
        self.enter(found)
    }

    fn add_named(&mut self, words: &[String]) -> Result<()> {
        let (name, among, has_comma) = (self.name, self.clues.among, self.clues.name.contains(','));
        self.add(NamePattern::Whole(name, 0), among, Likeness::of)?;
        if (2..=MOST_REORDERED_WORDS).contains(&words.len()) && (has_comma || !self.has_plausible()) {
            self.add(NamePattern::Words(words), among, Likeness::of_reordered)?;
        }
        for typos in 1..=typos_for(name.chars().count()) {
            if self.has_plausible() {
                break;
            }
            self.add(NamePattern::Whole(name, typos), among, Likeness::of)?;
            // A family name may have been put first.
            for first in (1..words.len()).filter(|_| typos == 1 && words.len() <= 3) {
                let rotated = joined(words[first..].iter().chain(&words[..first]));
                self.add(NamePattern::Whole(&rotated, typos), among, Likeness::of)?;
            }
        }
        Ok(())
    }

    fn add_guesses(&mut self, words: &[String]) -> Result<()> {
        let unsure = |typed: &str, own: &str| Likeness { score: Likeness::of(typed, own).score.min(80.0), typos: None };
        let (name, among) = (self.name, self.clues.among);
        self.clues.limit = self.clues.limit.min(25);
        self.add(NamePattern::Beginning(name, 0), among, unsure)?;
        // Such as "Oslo, Norway" or "Douglas Adams (writer)".
        for length in (1..words.len().min(MOST_REORDERED_WORDS)).rev() {
            if self.candidates.is_empty() {
                self.add(NamePattern::Whole(&joined(&words[..length]), 0), among, unsure)?;
            }
        }
        if self.candidates.is_empty() && among.is_some() {
            let store = self.scorer.store;
            let classless = store.names(&self.scorer.resources).named(name)?;
            let classless = classless.clone() - &store.with_property_among(INSTANCE_OF, &classless)?;
            self.add(NamePattern::Whole(name, 0), Some(&classless), |_, _| Likeness { score: 50.0, typos: None })?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        pattern: NamePattern<'_>,
        among: Option<&EntitySet>,
        likeness: fn(&str, &str) -> Likeness,
    ) -> Result<()> {
        let Scorer { store, resources, languages, only_languages, .. } = self.scorer;
        let mut names = store.names(resources);
        (names.kinds, names.among) = (&[EntityKind::Item], among);
        let speller = only_languages.then(|| Speller::new(store, languages).strict(true));
        // Two that have the name are enough to know that neither wins, unless evidence can tell them apart.
        let weighs_all =
            self.clues.evidence.iter().any(|given| !given.is_empty()) && !matches!(pattern, NamePattern::Beginning(..));
        let (mut missing, mut found) = (if weighs_all { usize::MAX } else { self.clues.limit.max(2) }, Vec::new());
        for (count, bearer) in names.bearers(pattern)?.enumerate() {
            self.is_cut |= count == MOST_WEIGHED;
            if count == MOST_WEIGHED || missing == 0 {
                break;
            }
            let NameBearer { id, name, .. } = bearer?;
            let likeness = likeness(self.name, &name);
            // A name with another number in it is another name, and not even worth showing.
            if matches!(pattern, NamePattern::Whole(_, 1..)) && !numbers(self.name).eq(numbers(&name)) {
                continue;
            }
            if let Some(speller) = &speller {
                let label = speller.terms([id], TermKind::Label)?.remove(&id);
                if speller.spell(id, label.as_ref(), "", |own| own == name)?.is_none() {
                    continue;
                }
            }
            found.push((id, name, likeness));
            let is_rival =
                likeness.typos.is_some() || matches!(pattern, NamePattern::Beginning(..) | NamePattern::Whole(_, 0));
            missing -= usize::from(is_rival && !self.is_internal(id)?);
        }
        self.enter(found)
    }

    fn is_internal(&self, id: EntityId) -> Result<bool> {
        Ok(self.scorer.internal.as_ref().map_or(Ok(false), |internal| self.scorer.store.contains(internal, id))?)
    }

    /// Weighs the evidence for the entities that are new.
    fn enter(&mut self, found: Vec<(EntityId, String, Likeness)>) -> Result<()> {
        let (Scorer { store, resources, evidence, .. }, start) = (self.scorer, self.candidates.len());
        let mut places = hashbrown::HashMap::<_, _>::from_iter(self.candidates.iter().map(|it| it.id).zip(0..));
        for (id, name, likeness) in found {
            let place = *places.entry(id).or_insert(self.candidates.len());
            let is_internal = self.is_internal(id)?;
            match self.candidates.get_mut(place) {
                Some(known) if known.likeness.score < likeness.score => (known.name, known.likeness) = (name, likeness),
                Some(_) => {}
                None => self.candidates.push(Candidate {
                    id,
                    score: 0.0,
                    agreements: vec![None; evidence.len()],
                    is_addressed: name.is_empty() && likeness == Likeness::SAME,
                    name,
                    likeness,
                    is_identified: false,
                    is_internal,
                }),
            }
        }
        let new = &mut self.candidates[start..];
        let ids = Vec::from_iter(new.iter().map(|candidate| candidate.id));
        for (path, (evidence, given)) in evidence.iter().zip(self.clues.evidence).enumerate() {
            if !given.is_empty() && !ids.is_empty() {
                for (candidate, agreement) in new.iter_mut().zip(evidence.weigh(store, resources, &ids, given)?) {
                    candidate.agreements[path] = Some(agreement);
                    candidate.is_identified |= evidence.identifier.is_some() && agreement == Agreement::Agrees;
                }
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Scored> {
        // Nobody means a disambiguation page or a category if anything else has the name.
        if self.candidates.iter().any(|candidate| !candidate.is_internal && candidate.is_named()) {
            self.candidates.retain(|candidate| !candidate.is_internal);
        }
        for candidate in &mut self.candidates {
            let scores = Vec::from_iter(candidate.agreements.iter().flatten().map(|agreement| agreement.score()));
            let total = candidate.likeness.score + EVIDENCE_WEIGHT * scores.iter().sum::<f64>();
            let score =
                if candidate.is_identified { 100.0 } else { total / (1.0 + EVIDENCE_WEIGHT * scores.len() as f64) };
            candidate.score = (10.0 * score).round() / 10.0;
        }
        self.candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let is_match = self.first_wins()?;
        self.candidates.truncate(self.clues.limit);
        Ok(Scored { candidates: self.candidates, is_match })
    }
}

fn joined<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    words.into_iter().fold(String::new(), |mut name, word| {
        push_word(&mut name, word);
        name
    })
}
