//! Entities by the beginning of any of their names, ranked by how well that matches and by their popularity.

use hashbrown::HashSet;
use serde::Serialize;
use wikimill_disk::Resources;
use wikimill_model::name::{folded, push_word, words};
use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_store::{NamePattern, NameSearch, Store, TermKind, TypoAutomaton, typos_for};

use super::likeness::{MOST_REORDERED_WORDS, has_these_words};
use super::recent::remembered;
use super::spelling::{NameKind, ShownTerm, Speller, Spelling};
use super::{NAMED_KINDS, can_search_names, instances_of, require_names};
use crate::Result;
use crate::kinds::require;
use crate::lookup::search::{check_length, search};
use crate::select::{check_class, place_of};

/// What a match counts before its spelling's discount. Popularity adds less than 1, so only a famous entity whose name
/// begins with the query passes an unknown one that has just that name, and only if that is no label of the reader's.
const WHOLE_NAME: f64 = 2.0;
const REORDERED_NAME: f64 = 1.8;
const BEGINNING: f64 = 1.0;

/// An entity with this many sitelinks gets half of what popularity can add.
const HALF_POPULAR: f64 = 20.0;

/// Beyond the limit, this many bearers of the whole name are read, in case theirs is in a better language.
const SPARE_BEARERS: usize = 32;

/// How many entities are read for each way of matching, where only some languages count.
const MOST_READ: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub struct NameQuery<'a> {
    pub text: &'a str,
    /// The reader's, in order of preference. None means English.
    pub languages: &'a [&'a str],
    /// Names in other languages than those and `mul` do not match.
    pub only_languages: bool,
    /// Only instances of one of these classes or of their subclasses match, if there are any.
    pub class: &'a [EntityId],
    /// `None` is items, properties and lexemes.
    pub kind: Option<EntityKind>,
    pub limit: usize,
}

impl Default for NameQuery<'_> {
    fn default() -> Self {
        Self { text: "", languages: &[], only_languages: false, class: &[], kind: None, limit: 10 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NameHit {
    pub id: EntityId,
    /// The name that matched.
    pub text: String,
    #[serde(rename = "match")]
    pub kind: NameKind,
    /// That of `text`. An id has none.
    pub language: Option<String>,
    /// In the reader's languages or their fallbacks, or else the name that matched.
    pub label: Option<String>,
    pub label_language: Option<String>,
    pub description: Option<String>,
    pub description_language: Option<String>,
    pub sitelinks: u64,
    pub typos: u16,
}

struct Found {
    id: EntityId,
    spelling: Spelling,
    label: Option<ShownTerm>,
    typos: usize,
    score: f64,
}

/// What the user should know about searches in this store.
pub fn note_on_search(store: &Store) -> Option<String> {
    let note = "the store has no index of names, so only the titles of enwiki are searched; `wikimill index` adds one";
    (!can_search_names(store)).then(|| note.to_owned())
}

/// Up to `limit` entities that have the query as their id, or a name that begins with it or has its words.
///
/// Typos are forgiven only where no name is the query, and those hits come last.
pub fn search_names(store: &Store, query: &NameQuery<'_>) -> Result<Vec<NameHit>> {
    let options = || format!("{:?}", NameQuery { text: "", ..*query });
    remembered(store, query.text, options, || search_anew(store, query))
}

fn search_anew(store: &Store, query: &NameQuery<'_>) -> Result<Vec<NameHit>> {
    check_length(query.text)?;
    require(store, Kind::Terms).or_else(|error| require(store, Kind::Sitelinks).or(Err(error)))?;
    query.languages.iter().try_for_each(|tag| tag.parse::<crate::Languages>().map(drop))?;
    query.class.iter().try_for_each(|&class| check_class(&[store], class, &place_of(class)))?;
    let among = (!query.class.is_empty()).then(|| instances_of(store, query.class)).transpose()?;
    let (kind, resources) = (Vec::from_iter(query.kind), Resources::default());
    let mut names = store.names(&resources);
    (names.kinds, names.among) = (if kind.is_empty() { &NAMED_KINDS[..] } else { &kind }, among.as_deref());

    let speller = Speller::new(store, query.languages).strict(query.only_languages);
    let mut hits = Hits { store, names, speller, typed: query.text.trim(), found: Vec::new(), seen: HashSet::new() };
    hits.add_id(query.kind)?;
    if can_search_names(store) {
        hits.add_names(query.text, query.limit)?;
    } else if among.is_none() && query.kind.is_none_or(|kind| kind == EntityKind::Item) {
        hits.add_english_titles(query.text, query.limit)?;
    } else {
        require_names(store)?;
    }
    hits.best(query.limit)
}

struct Hits<'a> {
    store: &'a Store,
    names: NameSearch<'a>,
    speller: Speller<'a>,
    typed: &'a str,
    found: Vec<Found>,
    seen: HashSet<EntityId>,
}

impl Hits<'_> {
    fn add_unranked(&mut self, id: EntityId, kind: NameKind, term: ShownTerm, typos: usize, score: f64) -> Result<()> {
        let label = match self.speller.terms([id], TermKind::Label)?.remove(&id) {
            None => self.speller.spell(id, None, "", |_| true)?.map(|any| any.term),
            label => label,
        };
        self.seen.insert(id);
        self.found.push(Found { id, spelling: Spelling { kind, term, discount: 0.0 }, label, typos, score });
        Ok(())
    }

    fn add_id(&mut self, kind: Option<EntityKind>) -> Result<()> {
        let Ok(typed) = self.typed.parse::<EntityId>() else { return Ok(()) };
        let id = self.store.resolve(typed)?;
        let is_there = self.names.among.map_or_else(|| self.store.knows(id), |among| self.store.contains(among, id))?;
        if is_there && kind.is_none_or(|kind| kind == id.kind()) {
            self.add_unranked(
                id,
                NameKind::Id,
                ShownTerm { text: typed.to_string(), language: String::new() },
                0,
                f64::MAX,
            )?;
        }
        Ok(())
    }

    fn add_english_titles(&mut self, query: &str, limit: usize) -> Result<()> {
        for hit in search(self.store, "enwiki", query, limit)? {
            self.add_unranked(
                hit.id,
                NameKind::Title,
                ShownTerm { text: hit.title, language: "en".into() },
                hit.typos.into(),
                0.0,
            )?;
        }
        Ok(())
    }

    fn add_names(&mut self, query: &str, limit: usize) -> Result<()> {
        let (name, words, before) = (folded(query), words(query), self.found.len());
        let bearers = limit.saturating_add(SPARE_BEARERS);
        if !name.is_empty() {
            self.add(NamePattern::Whole(&name, 0), bearers, Some(WHOLE_NAME), |own| own == name)?;
        }
        if (2..=MOST_REORDERED_WORDS).contains(&words.len()) && (self.found.len() == before || query.contains(',')) {
            self.add(NamePattern::Words(&words), bearers, Some(REORDERED_NAME), |own| has_these_words(own, &words))?;
        }
        let has_whole_name = self.found.len() > before;

        // A Korean syllable that is still being typed is a lone consonant.
        let is_unfinished = |last| ('\u{1100}'..='\u{11ff}').contains(&last);
        let mut beginning =
            name.strip_suffix(is_unfinished).filter(|rest| !rest.is_empty()).unwrap_or(&name).to_owned();
        // A space at the end says that the word is complete.
        let is_complete = query.ends_with([' ', '_']);
        if let Some(last) = beginning.chars().next_back().filter(|_| is_complete) {
            push_word(&mut beginning, last.encode_utf8(&mut [0; 4]));
            beginning.pop();
        }
        self.add(NamePattern::Beginning(&beginning, 0), limit, None, |own| own.starts_with(&beginning))?;
        for typos in 1..=typos_for(name.chars().count()) {
            if has_whole_name
                || is_complete && self.found.len() > before
                || self.found.len() >= if typos == 1 { limit } else { 1 }
            {
                break;
            }
            let automaton = TypoAutomaton::new(name.chars(), typos, true);
            let missing = limit.saturating_sub(self.found.len());
            self.add(NamePattern::Beginning(&name, typos), missing, None, |own| automaton.begins(own))?;
        }
        Ok(())
    }

    /// Adds the `count` most popular new bearers of the names that `fit` the pattern. Only a whole name has a `weight`
    /// of its own: if the language counted for a beginning too, the index could not tell which bearers are the best.
    fn add(
        &mut self,
        pattern: NamePattern<'_>,
        count: usize,
        weight: Option<f64>,
        fits: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let typos = if let NamePattern::Beginning(_, typos) = pattern { typos } else { 0 };
        let seen = &self.seen;
        let new = self.names.bearers(pattern)?.filter(|bearer| !bearer.as_ref().is_ok_and(|it| seen.contains(&it.id)));
        let (mut bearers, start) = (new.take(count.max(MOST_READ)), self.found.len());
        while let missing @ 1.. = count - (self.found.len() - start) {
            let batch = bearers.by_ref().take(missing).collect::<Result<Vec<_>, _>>()?;
            let mut labels = self.speller.terms(batch.iter().map(|bearer| bearer.id), TermKind::Label)?;
            for bearer in &batch {
                let (id, label, popularity) = (bearer.id, labels.remove(&bearer.id), f64::from(bearer.popularity));
                let Some(spelling) = self.speller.spell(id, label.as_ref(), self.typed, &fits)? else { continue };
                let score = weight.map_or(BEGINNING, |weight| weight - spelling.discount)
                    + popularity / (popularity + HALF_POPULAR);
                self.found.push(Found { id, spelling, label, typos, score });
            }
            if batch.len() < missing {
                break;
            }
        }
        drop(bearers);
        self.seen.extend(self.found[start..].iter().map(|found| found.id));
        Ok(())
    }

    fn best(mut self, limit: usize) -> Result<Vec<NameHit>> {
        self.found.sort_by(|a, b| a.typos.cmp(&b.typos).then(b.score.total_cmp(&a.score)));
        self.found.truncate(limit);
        let mut descriptions = self.speller.terms(self.found.iter().map(|found| found.id), TermKind::Description)?;
        let hit = |Found { id, spelling: Spelling { kind, term, .. }, label, typos, .. }| {
            let parts = |term: Option<ShownTerm>| term.map(|term| (term.text, term.language)).unzip();
            let label = label.or_else(|| (kind != NameKind::Id).then(|| term.clone()));
            let ((label, label_language), (description, description_language)) =
                (parts(label), parts(descriptions.remove(&id)));
            let (text, language) = (term.text, Some(term.language).filter(|tag| !tag.is_empty()));
            let (sitelinks, typos) = (self.store.sitelink_count(id)? as u64, typos as u16);
            Ok(NameHit {
                id,
                text,
                kind,
                language,
                label,
                label_language,
                description,
                description_language,
                sitelinks,
                typos,
            })
        };
        self.found.into_iter().map(hit).collect()
    }
}
