//! Says for each key of a user's table which entity it stands for, or that it is unclear.

use std::cmp::Reverse;
use std::ops::AddAssign;
use std::sync::Mutex;

use hashbrown::HashMap;
use wikimill_disk::lock;
use wikimill_model::{EntityId, Lists};
use wikimill_store::{EntitySet, Store};
use wikimill_usage::Snapshot;
use xxhash_rust::xxh3::xxh3_128;

use super::names::{Candidate, Clues, Scorer};
use super::resolve::{Query, Resolver, trimmed};
use crate::articles::Sources;
use crate::check::Checker;
use crate::syntax::parse_columns;
use crate::{Control, Request, Result};

/// How many entities are listed for a key without a match.
pub const MOST_CANDIDATES: usize = 5;

/// What the keys are.
#[derive(Clone, Copy, Debug, Default)]
pub enum KeyKind<'a> {
    /// Entity ids and articles' URLs.
    #[default]
    IdsOrUrls,
    /// Titles or URLs on this site, such as `enwiki`.
    Titles(&'a str),
    /// Values of this property, such as `P345`.
    Values(&'a str),
    /// Names, each followed by its evidence for these paths. With `only_languages`, they are in the request's languages
    /// or in `mul`.
    Names { only_languages: bool, evidence: &'a [&'a str] },
}

/// How a key matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Match {
    Exact,
    /// Through a wiki's redirect or a merged id.
    Redirect,
    Ambiguous,
    None,
    /// By the user, whatever the key matches.
    Chosen,
}

impl Match {
    /// As the column `match` spells each, in the order of the variants.
    pub const WORDS: [&str; 5] = ["exact", "redirect", "ambiguous", "none", "chosen"];
}

/// How many keys matched in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct MatchCounts {
    pub exact: u64,
    pub redirect: u64,
    pub ambiguous: u64,
    pub none: u64,
    pub chosen: u64,
    /// Those without a match that can only be titles or names, though the keys were taken for ids and URLs.
    pub not_ids: u64,
    /// Those without a match whose entities are all outside the selection. Names are not counted.
    pub excluded: u64,
}

impl AddAssign for MatchCounts {
    fn add_assign(&mut self, other: Self) {
        self.exact += other.exact;
        self.redirect += other.redirect;
        self.ambiguous += other.ambiguous;
        self.none += other.none;
        self.chosen += other.chosen;
        self.not_ids += other.not_ids;
        self.excluded += other.excluded;
    }
}

/// The outcome for some keys, in their order.
#[derive(Default)]
pub(super) struct Matches {
    pub kinds: Vec<Match>,
    /// The entity of each key that has exactly one.
    pub entities: Vec<EntityId>,
    /// For each key, the best few entities if none is its match.
    pub candidates: Lists<EntityId>,
    pub counts: MatchCounts,
}

enum Finder<'a> {
    Resolver(Box<Resolver<'a>>),
    Scorer(Box<Scorer<'a>>),
}

/// Matches keys to entities. Threads can share it.
pub struct Matcher<'a> {
    store: &'a Store,
    finder: Finder<'a>,
    /// Only these entities can match. Absent if any can.
    eligible: Option<EntitySet>,
    notices: Vec<String>,
    remembered: Mutex<Remembered>,
}

/// The matches of a first pass over the keys, kept so that the second need not look them up again.
#[derive(Default)]
struct Remembered {
    /// By the [`fingerprint`] of a batch's keys.
    batches: HashMap<u128, Matches>,
    /// How many more keys there is room for.
    room: usize,
}

/// What [`Matches`] take for each key at most, with the slack of their vectors.
const BYTES_PER_MATCH: usize = 100;

fn fingerprint(keys: &[impl AsRef<str>]) -> u128 {
    let mut joined = Vec::new();
    for key in keys {
        joined.extend_from_slice(key.as_ref().as_bytes());
        // No text holds this byte.
        joined.push(0xff);
    }
    xxh3_128(&joined)
}

impl<'a> Matcher<'a> {
    /// Only entities in the request's selection can match.
    pub fn new(
        store: &'a Store,
        wikis: Option<&'a Snapshot>,
        keys: KeyKind<'_>,
        request: &Request,
        control: &Control<'_>,
    ) -> Result<Self> {
        let resolver = |site, property| {
            let query = Query { site, property, ..Query::default() };
            Resolver::new(Sources { store: Some(store), wikis }, &query).map(|it| Finder::Resolver(it.into()))
        };
        let finder = match keys {
            KeyKind::IdsOrUrls => resolver(None, None)?,
            KeyKind::Titles(site) => resolver(Some(site), None)?,
            KeyKind::Values(property) => resolver(None, Some(property))?,
            KeyKind::Names { only_languages, evidence } => {
                let scorer = Scorer::new(store, evidence, &request.languages, only_languages, &control.resources)?;
                if only_languages {
                    // Names in a language that was not converted are refused as a column of labels would be.
                    Checker::new(store, request.context()).path(&parse_columns("label")?[0].path, None)?;
                }
                Finder::Scorer(scorer.into())
            }
        };
        let selection = &request.selection;
        let is_narrowed = !selection.classes.is_empty() || !selection.conditions.is_empty() || selection.ids.is_some();
        let rows = is_narrowed.then(|| selection.rows(store, &request.languages, control)).transpose()?;
        let (eligible, mut notices): (_, Vec<String>) =
            rows.map_or_else(Default::default, |rows| (Some(rows.entities), rows.notices));
        if matches!(finder, Finder::Scorer(_)) && !store.has_names() {
            notices.push(
                "the store has no index of names, so a temporary one was built; `wikimill index` adds one".into(),
            );
        }
        if let (KeyKind::Titles(name), None) = (keys, wikis) {
            let site = crate::articles::site::site_named(Sources { store: Some(store), wikis }, name)?;
            notices.extend(store.site(&site.host).is_none().then(|| crate::check::nothing_links_to(&site)));
        }
        let remembered = Remembered { room: control.resources.memory / 4 / BYTES_PER_MATCH, ..Remembered::default() };
        Ok(Self { store, finder, eligible, notices, remembered: remembered.into() })
    }

    /// See [`Resolver::with_optional_wikis`].
    pub fn with_optional_wikis(mut self) -> Self {
        if let Finder::Resolver(resolver) = self.finder {
            self.finder = Finder::Resolver(resolver.with_optional_wikis().into());
        }
        self
    }

    /// How many texts make up one key: the key itself, and then its cell of each column of evidence. Lists of keys have
    /// them end to end.
    pub fn width(&self) -> usize {
        if let Finder::Scorer(scorer) = &self.finder { 1 + scorer.paths() } else { 1 }
    }

    /// The entity of each of `keys` that has exactly one. While there is room, the matches are kept for when the same
    /// batch is [enriched](super::Worker::enrich).
    pub fn entities(&self, keys: &[impl AsRef<str>]) -> Result<Vec<EntityId>> {
        let (matches, batch) = (self.look_up(keys)?, fingerprint(keys));
        let (entities, mut remembered) = (matches.entities.clone(), lock(&self.remembered));
        if let Some(room) = remembered.room.checked_sub(keys.len()) {
            remembered.room = room;
            remembered.batches.insert(batch, matches);
        }
        Ok(entities)
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let warnings = if let Finder::Resolver(resolver) = &self.finder { resolver.take_warnings() } else { vec![] };
        [self.notices.clone(), warnings].concat()
    }

    pub(super) fn matches(&self, keys: &[impl AsRef<str>]) -> Result<Matches> {
        let has_any = !lock(&self.remembered).batches.is_empty();
        let batch = has_any.then(|| fingerprint(keys));
        let known = batch.and_then(|batch| lock(&self.remembered).batches.remove(&batch));
        known.map_or_else(|| self.look_up(keys), Ok)
    }

    fn look_up(&self, keys: &[impl AsRef<str>]) -> Result<Matches> {
        let (mut matches, mut found) = (Matches::default(), Vec::new());
        for cells in keys.chunks(self.width()) {
            found.clear();
            let counts = &mut matches.counts;
            let kind = match &self.finder {
                Finder::Resolver(resolver) => self.resolve(resolver, cells[0].as_ref(), &mut found, counts)?,
                Finder::Scorer(scorer) => self.score(scorer, cells, &mut found)?,
            };
            *[&mut counts.exact, &mut counts.redirect, &mut counts.ambiguous, &mut counts.none][kind as usize] += 1;
            matches.kinds.push(kind);
            match kind {
                Match::Exact | Match::Redirect | Match::Chosen => matches.entities.push(found[0]),
                Match::Ambiguous | Match::None => matches.candidates.members.extend(found.iter().take(MOST_CANDIDATES)),
            }
            matches.candidates.end_list();
        }
        Ok(matches)
    }

    #[inline]
    fn resolve(
        &self,
        resolver: &Resolver<'_>,
        key: &str,
        found: &mut Vec<EntityId>,
        counts: &mut MatchCounts,
    ) -> Result<Match> {
        let is_redirect = resolver.find(key, found)?;
        if found.is_empty() {
            counts.not_ids += u64::from(resolver.needs_site(key));
        } else if let Some(eligible) = &self.eligible {
            for id in std::mem::take(found) {
                found.extend(self.store.contains(eligible, id)?.then_some(id));
            }
            counts.excluded += u64::from(found.is_empty());
        }
        sort_best_first(self.store, found)?;
        Ok(match found.len() {
            0 => Match::None,
            1 if is_redirect => Match::Redirect,
            1 => Match::Exact,
            _ => Match::Ambiguous,
        })
    }

    fn score(&self, scorer: &Scorer<'_>, cells: &[impl AsRef<str>], found: &mut Vec<EntityId>) -> Result<Match> {
        let values = |cell| Vec::from_iter(str::split(cell, '|').map(trimmed).filter(|value| !value.is_empty()));
        let evidence = &Vec::from_iter(cells[1..].iter().map(|cell| values(cell.as_ref())));
        let (name, among) = (trimmed(cells[0].as_ref()), self.eligible.as_ref());
        let scored = scorer.score(&Clues { name, evidence, among, may_guess: false, limit: MOST_CANDIDATES })?;
        found.extend(scored.candidates.iter().map(|candidate| candidate.id));
        Ok(match scored.is_match {
            true => Match::Exact,
            false if scored.candidates.iter().any(Candidate::is_named) => Match::Ambiguous,
            false => Match::None,
        })
    }
}

/// Sorts by the number of sitelinks, most first, and then by id. Repeats are dropped.
fn sort_best_first(store: &Store, ids: &mut Vec<EntityId>) -> Result<()> {
    if ids.len() > 1 {
        let ranked = ids.iter().map(|&id| Ok((Reverse(store.sitelink_count(id)?), id)));
        let mut ranked = ranked.collect::<Result<Vec<_>>>()?;
        ranked.sort_unstable();
        ranked.dedup();
        *ids = ranked.into_iter().map(|(_, id)| id).collect();
    }
    Ok(())
}
