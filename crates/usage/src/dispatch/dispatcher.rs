//! Routes changes through the subscriptions to wikis, and through each wiki's usage to its pages.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;
use serde::Serialize;
use wikimill_disk::run_ordered;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind};
use wikimill_store::Store;

use super::{Action, Change, Touched};
use crate::{Aspect, Code, Error, FIRST_DERIVED_PAGE, Result, RoaringBitmap, Snapshot, Wiki};

/// The most pages in one notice.
pub const NOTICE_PAGES: usize = 1000;

/// Changes that a worker takes at a time. Each can make a notice for every wiki.
const CHANGES_PER_JOB: usize = 16;

const SITELINKS: Aspect = Aspect::bare(Code::Sitelinks);
const TITLE: Aspect = Aspect::bare(Code::Title);

/// Pages of one wiki that a change reaches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Notice<'a> {
    pub wiki: &'a str,
    pub entity: EntityId,
    /// Ascending.
    pub pages: Vec<u32>,
    /// The title of each page, if any of them has a made-up id, which its wiki would not know. Otherwise empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub titles: Vec<Option<Cow<'a, str>>>,
    /// The changed aspects that these pages depend on.
    pub aspects: BTreeSet<Aspect>,
    /// If the pages were reached through several usages, which pages hold each.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub usages: BTreeMap<Aspect, Vec<u32>>,
    pub action: Action,
    /// How many changes were coalesced.
    pub changes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
}

pub struct Dispatcher<'a> {
    snapshot: &'a Snapshot,
    /// If set, its sitelinks find an item's own pages even where neither `page_props` nor a live update connected them.
    pub store: Option<&'a Store>,
    /// Whether a connected page without a local description depends on the description in its language.
    pub implicit_descriptions: bool,
    pub threads: usize,
}

/// A change and one wiki that it may affect.
struct Route<'a, 'c> {
    change: &'c Change,
    wiki: Wiki<'a>,
    /// The title of the item's sitelink to this wiki, according to the store.
    linked_title: Option<String>,
}

/// The affected pages, by the aspect that they use. It includes implicit usages, which are not stored.
type Hits = BTreeMap<Aspect, RoaringBitmap>;

impl<'a> Dispatcher<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, store: None, implicit_descriptions: true, threads: 1 }
    }

    /// Coalesces the changes and emits their notices in order.
    ///
    /// A change that affects more than [`NOTICE_PAGES`] pages of a wiki is postponed until the other changes are
    /// emitted. The notices of one entity on one wiki always stay in order.
    pub fn dispatch<E: From<Error> + Send>(
        &self,
        changes: Vec<Change>,
        mut emit: impl FnMut(Notice<'a>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        self.snapshot.require_usage()?;
        let changes = self.with_parts(Change::coalesce(changes))?;
        let mut jobs = changes.chunks(CHANGES_PER_JOB);
        let (mut postponed, mut waiting) = (Vec::new(), HashSet::new());
        let threads = self.threads.min(jobs.len());
        let work = |(): &mut (), changes| Ok(self.first_notices(changes)?);
        run_ordered(
            threads,
            || Ok::<_, E>(jobs.next()),
            || (),
            work,
            |routes| {
                for (route, notice) in routes {
                    let key = (route.change.entity, route.wiki.name());
                    match notice {
                        Some(notice) if !waiting.contains(&key) => emit(notice)?,
                        _ => {
                            waiting.insert(key);
                            postponed.push(route);
                        }
                    }
                }
                Ok(())
            },
        )?;
        postponed.iter().try_for_each(|route| route.notices(&self.hits(route)?).try_for_each(|notice| emit(notice?)))
    }

    /// After each change to a lexeme, inserts the same change for each of its forms and senses that a page uses.
    fn with_parts(&self, changes: Vec<Change>) -> Result<Vec<Change>> {
        let mut all = Vec::with_capacity(changes.len());
        for change in changes {
            let parts = change.touched.parts.then(|| self.snapshot.used_parts(change.entity)).transpose()?;
            let parts: Vec<_> = parts.into_iter().flatten().map(|entity| Change { entity, ..change.clone() }).collect();
            all.push(change);
            all.extend(parts);
        }
        Ok(all)
    }

    /// The routes that affect at least one page. Each comes with its notice, or with `None` if it needs several.
    fn first_notices<'c>(&self, changes: &'c [Change]) -> Result<Vec<(Route<'a, 'c>, Option<Notice<'a>>)>> {
        let mut found = Vec::new();
        for change in changes {
            for route in self.routes(change)? {
                let hits = self.hits(&route)?;
                let mut notices = route.notices(&hits);
                if let Some(first) = notices.next().transpose()? {
                    let only = Some(first).filter(|first| first.pages.len() < NOTICE_PAGES || notices.next().is_none());
                    drop(notices);
                    found.push((route, only));
                }
            }
        }
        Ok(found)
    }

    /// A route to each subscribed wiki, and to each wiki whose sitelink changed, since that one may not be subscribed
    /// yet.
    fn routes<'c>(&self, change: &'c Change) -> Result<Vec<Route<'a, 'c>>> {
        let route = |wiki| Route { change, wiki, linked_title: None };
        let mut routes: Vec<_> = self.snapshot.candidates(change.entity)?.into_iter().map(route).collect();
        let needs_sitelinks =
            change.touched.aspects.iter().any(|key| matches!(key.code(), Code::Description | Code::Title));
        let mut linked = Vec::new();
        if let Some(store) = self.store.filter(|_| needs_sitelinks) {
            for sitelink in store.sitelinks_of(change.entity)? {
                let sitelink = sitelink?;
                linked.extend(Site::from_host(sitelink.host()).map(|site| (site.id, sitelink.title().to_owned())));
            }
        }
        let renamed = change.touched.titles.keys().map(|site| (site, None));
        for (site, title) in renamed.chain(linked.iter().map(|(site, title)| (site, Some(title.clone())))) {
            let Some(wiki) = self.snapshot.find_wiki(site) else { continue };
            let index = routes.binary_search_by_key(&wiki.name(), |route| route.wiki.name()).unwrap_or_else(|index| {
                routes.insert(index, route(wiki));
                index
            });
            routes[index].linked_title = title;
        }
        Ok(routes)
    }

    fn hits(&self, route: &Route) -> Result<Hits> {
        let Route { change: Change { entity, touched, .. }, wiki, .. } = route;
        let mut hits = wiki.pages_by_aspect(*entity, |held| route.matches(*held).next().is_some())?;
        if entity.kind() != EntityKind::Item {
            return Ok(hits);
        }
        let mut hit = |aspect, page| hits.entry(aspect).or_default().insert(page);
        for title in touched.titles.get(wiki.name()).into_iter().flatten() {
            wiki.pages_possibly_titled(title)?.into_iter().for_each(|page| _ = hit(SITELINKS, page));
        }
        for &(_, page) in touched.linked_pages.iter().filter(|(site, _)| site == wiki.name()) {
            if !wiki.is_deleted(page)? {
                hit(SITELINKS, page);
            }
        }
        let any_title =
            touched.aspects.contains(&TITLE) || touched.hides_old_titles && touched.titles.contains_key(wiki.name());
        let descriptions = self.implicit_descriptions && of_code(touched, Code::Description).next().is_some();
        if !any_title && !descriptions {
            return Ok(hits);
        }
        let linked = route.linked_title.as_ref().map(|title| wiki.pages_possibly_titled(title)).transpose()?;
        for page in wiki.pages_of_item(*entity)?.into_iter().chain(linked.into_iter().flatten()) {
            if any_title {
                hit(SITELINKS, page);
            }
            if descriptions && !wiki.has_local_description(page)? {
                let own = wiki.page_language(page)?.and_then(|code| Aspect::modified(Code::Description, &*code));
                let held = own.unwrap_or(Aspect::bare(Code::Description));
                if route.matches(held).next().is_some() {
                    hit(held, page);
                }
            }
        }
        Ok(hits)
    }
}

fn of_code(touched: &Touched, code: Code) -> impl Iterator<Item = &Aspect> {
    touched.aspects.range(Aspect::bare(code)..).take_while(move |changed| changed.code() == code)
}

impl<'a> Route<'a, '_> {
    /// The changed aspects that affect a page which uses the aspect `held`.
    fn matches(&self, held: Aspect) -> impl Iterator<Item = Aspect> {
        let touched = &self.change.touched;
        let is_renamed = held.covers(&TITLE) && touched.titles.contains_key(self.wiki.name());
        let is_named =
            !held.is_bare() && [held, Aspect::bare(held.code())].iter().any(|key| touched.aspects.contains(key));
        let first = Aspect::bare(if held.code() == Code::Everything { Code::ALL[0] } else { held.code() });
        let covered = held.is_bare().then(|| touched.aspects.range(first..).take_while(move |key| held.covers(key)));
        covered.into_iter().flatten().copied().chain(is_named.then_some(held)).chain(is_renamed.then_some(TITLE))
    }

    fn notices<'s>(&'s self, hits: &'s Hits) -> impl Iterator<Item = Result<Notice<'a>>> + 's {
        let mut all = hits.values().fold(RoaringBitmap::new(), |all, pages| all | pages).into_iter();
        std::iter::from_fn(move || {
            let pages: Vec<u32> = all.by_ref().take(NOTICE_PAGES).collect();
            let range = *pages.first()?..=*pages.last()?;
            let held: Vec<_> = hits.iter().filter(|(_, held)| held.range(range.clone()).next().is_some()).collect();
            let listed = held.iter().filter(|_| held.len() > 1);
            let titled = pages.iter().filter(|_| *range.end() >= FIRST_DERIVED_PAGE);
            let titles: Result<_> =
                titled.map(|&page| Ok(self.wiki.title(page)?.map(|title| title.prefixed))).collect();
            Some(titles.map(|titles| Notice {
                titles,
                wiki: self.wiki.name(),
                entity: self.change.entity,
                aspects: held.iter().flat_map(|(aspect, _)| self.matches(**aspect)).collect(),
                usages: listed.map(|(aspect, pages)| (**aspect, pages.range(range.clone()).collect())).collect(),
                pages,
                action: self.change.action,
                changes: self.change.count,
                revision: self.change.revision,
            }))
        })
    }
}
