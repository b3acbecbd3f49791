//! Says for each key of a user's table which entity it stands for, or that it is unclear.

use std::ops::AddAssign;
use std::sync::Mutex;

use hashbrown::{HashMap, HashSet};
use wikimill_disk::lock;
use wikimill_model::{EntityId, Kind, Lists};
use wikimill_store::{EntitySet, Store};
use wikimill_usage::Snapshot;
use xxhash_rust::xxh3::xxh3_128;

use super::names::{Bearers, MOST_CANDIDATES, Names, sort_best_first, spellings};
use super::resolve::{Query, Resolver};
use crate::articles::Sources;
use crate::check::Checker;
use crate::kinds::require;
use crate::syntax::parse_columns;
use crate::{Control, Error, Languages, Request, Result};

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
    /// Labels and aliases in these languages and `mul`, or in any language.
    Names(Option<&'a Languages>),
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
    /// For each key, the best few entities if it is ambiguous.
    pub candidates: Lists<EntityId>,
    pub counts: MatchCounts,
}

enum Finder<'a> {
    Resolver(Box<Resolver<'a>>),
    IndexedNames(Names<'a>),
    /// For a store without an index of names: the names that were announced, and what a scan found for them.
    ScannedNames {
        names: Names<'a>,
        wanted: HashSet<String>,
        wanted_bytes: usize,
        bearers: Bearers,
    },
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
            KeyKind::Names(languages) => names_finder(store, languages, request)?,
        };
        let selection = &request.selection;
        let is_narrowed = !selection.classes.is_empty() || !selection.conditions.is_empty() || selection.ids.is_some();
        let rows = is_narrowed.then(|| selection.rows(store, &request.languages, control)).transpose()?;
        let (eligible, notices) = rows.map_or_else(Default::default, |rows| (Some(rows.entities), rows.notices));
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

    /// Whether all keys must go through [`Self::announce`], followed by [`Self::scan`], before any can match. That is
    /// so for names in a store without columns.
    pub fn needs_scan(&self) -> bool {
        matches!(self.finder, Finder::ScannedNames { .. })
    }

    /// Notes the keys that [`Self::scan`] is to look for. It fails once they would take half of `memory`.
    pub fn announce(&mut self, keys: &[impl AsRef<str>], memory: usize) -> Result<()> {
        /// What a name takes in the two hash tables, besides its text.
        const ENTRY_BYTES: usize = 200;
        let Finder::ScannedNames { wanted, wanted_bytes, .. } = &mut self.finder else { return Ok(()) };
        for name in keys.iter().flat_map(|key| spellings(key.as_ref())) {
            let bytes = ENTRY_BYTES + 2 * name.len();
            *wanted_bytes += if wanted.insert(name.into_owned()) { bytes } else { 0 };
        }
        if *wanted_bytes > memory / 2 {
            let remedy = "run `wikimill index` on the store, or raise --memory";
            return Err(Error::unanswerable(format!(
                "these are too many names for a store without an index; {remedy}"
            )));
        }
        Ok(())
    }

    /// Reads all eligible entities once, to find the announced names.
    pub fn scan(&mut self, control: &Control<'_>) -> Result<()> {
        if let Finder::ScannedNames { names, wanted, bearers, .. } = &mut self.finder {
            let entities = self.eligible.as_ref().map_or_else(|| self.store.entities(), Ok)?;
            *bearers = names.scan(&std::mem::take(wanted), entities, |_| Ok(true), control)?;
            let remedy = "`wikimill index` adds one";
            self.notices.push(format!("the store has no index of names, so its entities were read through; {remedy}"));
        }
        Ok(())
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
        match &self.finder {
            Finder::Resolver(resolver) => self.match_each(keys, |key, found, counts| {
                let is_redirect = resolver.find(key, found)?;
                if found.is_empty() {
                    counts.not_ids += u64::from(resolver.needs_site(key));
                } else if self.eligible.is_some() {
                    for id in std::mem::take(found) {
                        found.extend(self.is_eligible(id)?.then_some(id));
                    }
                    counts.excluded += u64::from(found.is_empty());
                }
                Ok(is_redirect)
            }),
            Finder::IndexedNames(names) => {
                let wanted = HashSet::<_>::from_iter(keys.iter().flat_map(|key| spellings(key.as_ref())));
                let wanted = Vec::from_iter(wanted.iter().map(|name| &**name));
                self.match_names(keys, &names.look_up(&wanted, |id| self.is_eligible(id))?)
            }
            Finder::ScannedNames { bearers, .. } => self.match_names(keys, bearers),
        }
    }

    fn is_eligible(&self, id: EntityId) -> Result<bool> {
        Ok(self.eligible.as_ref().map_or(Ok(true), |eligible| self.store.contains(eligible, id))?)
    }

    fn match_names(&self, keys: &[impl AsRef<str>], bearers: &Bearers) -> Result<Matches> {
        self.match_each(keys, |key, found, _| {
            found.extend(spellings(key).filter_map(|name| bearers.get(&*name)).flatten());
            Ok(false)
        })
    }

    /// `find` gives the entities of one key, and returns whether it followed a redirect.
    #[inline]
    fn match_each(
        &self,
        keys: &[impl AsRef<str>],
        find: impl Fn(&str, &mut Vec<EntityId>, &mut MatchCounts) -> Result<bool>,
    ) -> Result<Matches> {
        let (mut matches, mut found) = (Matches::default(), Vec::new());
        for key in keys {
            found.clear();
            let counts = &mut matches.counts;
            let is_redirect = find(key.as_ref(), &mut found, counts)?;
            sort_best_first(self.store, &mut found)?;
            let (kind, count) = match found.len() {
                0 => (Match::None, &mut counts.none),
                1 if is_redirect => (Match::Redirect, &mut counts.redirect),
                1 => (Match::Exact, &mut counts.exact),
                _ => (Match::Ambiguous, &mut counts.ambiguous),
            };
            *count += 1;
            matches.kinds.push(kind);
            match found[..] {
                [entity] => matches.entities.push(entity),
                _ => matches.candidates.members.extend(found.iter().take(MOST_CANDIDATES)),
            }
            matches.candidates.end_list();
        }
        Ok(matches)
    }
}

fn names_finder<'a>(store: &'a Store, languages: Option<&Languages>, request: &Request) -> Result<Finder<'a>> {
    require(store, Kind::Terms)?;
    if let Some(languages) = languages {
        // Names in a language that was not converted are refused as a column of labels would be.
        Checker::new(store, request.selection.context(languages)).path(&parse_columns("label")?[0].path, None)?;
    }
    let names = Names::new(store, languages);
    Ok(match names.has_index()? {
        true => Finder::IndexedNames(names),
        false => Finder::ScannedNames { names, wanted: HashSet::new(), wanted_bytes: 0, bearers: Bearers::new() },
    })
}
