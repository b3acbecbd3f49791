//! After an update, derives the remembered infoboxes again for the articles that it may have changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_query::{Control, IdSet, Table};
use wikimill_store::Store;
use wikimill_usage::dispatch::{Action, Notice, Outbox};
use wikimill_usage::{Article, Aspect, Code, FIRST_DERIVED_PAGE, LivePages, PageSink, RoaringBitmap, Wikis};

use super::difference::{Difference, Reselected, linked_items};
use super::render::Renderer;
use super::{ARTICLES_AT_ONCE, Infobox, has_lost_link, shows_deletions};
use crate::error::{Error, Result};

/// The pages of each wiki that have a message already.
pub type Reached = HashMap<String, RoaringBitmap>;

/// Without a `difference`, every article is looked at. A page that reads something else than before, or is
/// `reselected`, gets a message unless it was `reached`. Returns how many such pages there were.
pub fn derive_again(
    wikis: &Wikis,
    store: &Arc<Store>,
    difference: Option<&Difference<'_>>,
    (reached, reselected): (&Reached, &Reselected),
    control: &Control<'_>,
) -> Result<u64> {
    let mut queued = 0;
    for (site, infoboxes) in Infobox::remembered_in(wikis)? {
        let again = Again { wikis, store, site, infoboxes, difference, reached, reselected, control };
        for items in Vec::from_iter(again.items()?.iter()).chunks(ARTICLES_AT_ONCE) {
            let articles = again.render(items)?;
            wikis
                .apply_live(&again.site.id, |pages| again.write(items, articles, pages).map(|count| queued += count))?;
        }
    }
    Ok(queued)
}

/// For one wiki.
struct Again<'a> {
    wikis: &'a Wikis,
    store: &'a Arc<Store>,
    site: Site,
    infoboxes: Vec<Infobox>,
    difference: Option<&'a Difference<'a>>,
    reached: &'a Reached,
    reselected: &'a Reselected,
    control: &'a Control<'a>,
}

/// Each with whether it adds to what was derived before.
type Rendered = BTreeMap<EntityId, (Article, bool)>;

impl Infobox {
    /// Its table, with only those of its rows that are among `items`.
    fn table_among(&self, store: &Arc<Store>, items: &[EntityId], control: &Control<'_>) -> Result<Option<Table>> {
        // A wiki's last sitelink can go, and then no table has the wiki as its key.
        if store.site(&self.site.host).is_none() {
            return Ok(None);
        }
        let mut request = self.request.clone();
        let listed = request.selection.ids.take().map(|ids| store.set_of(ids.iter(), drop)).transpose()?;
        let among = store.set_of(items.iter().copied(), drop)?;
        let among = listed.map_or_else(|| among.clone(), |listed| listed & &among);
        request.selection.ids = Some(store.ids(&among).collect::<Result<Vec<_>, _>>()?.into());
        Ok(Some(Table::new(store.clone(), &request, control)?))
    }

    /// Those of `items` whose articles have it.
    pub(super) fn selected(&self, store: &Arc<Store>, items: &[EntityId], control: &Control<'_>) -> Result<IdSet> {
        let Some(table) = self.table_among(store, items, control)? else { return Ok(IdSet::default()) };
        Ok(store.ids(&table.rows().entities).collect::<Result<_, _>>()?)
    }
}

impl Again<'_> {
    /// The items whose articles may read something else now.
    fn items(&self) -> Result<IdSet> {
        if let Some(items) = self.difference.and_then(|difference| difference.affected.get(&self.site.id)) {
            return Ok(items.clone());
        }
        let mut items = linked_items(&[self.store], &self.site.host, self.control)?;
        self.wikis.snapshot()?.wiki_or_empty(&self.site.id).for_each_derived_page(|_, item| -> Result<()> {
            items.insert(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// As deriving each infobox in turn would leave them.
    fn render(&self, items: &[EntityId]) -> Result<Rendered> {
        let mut all = Rendered::new();
        for infobox in &self.infoboxes {
            let Some(table) = infobox.table_among(self.store, items, self.control)?.map(Table::traced) else {
                continue;
            };
            let renderer = Renderer::new(&table, &self.site);
            table.stream(
                self.control,
                |batch| renderer.render(&batch),
                |articles| {
                    for mut article in articles {
                        article.usages = infobox.limits.collapse(article.usages);
                        match all.get_mut(&article.item).filter(|_| infobox.adds) {
                            Some((earlier, _)) => earlier.usages.append(&mut article.usages),
                            None => _ = all.insert(article.item, (article, infobox.adds)),
                        }
                    }
                    Ok::<_, Error>(())
                },
            )?;
        }
        Ok(all)
    }

    fn write(&self, items: &[EntityId], articles: Rendered, pages: &mut LivePages<'_>) -> Result<u64> {
        let mut queued = 0;
        let (wiki, outbox) = (pages.wiki(), Outbox::of(self.wikis));
        let (mut queue, rendered) = (outbox.queue(), IdSet::from_iter(articles.keys().copied()));
        let is_reached = |page| self.reached.get(&self.site.id).is_some_and(|reached| reached.contains(page));
        let mut tell = |item, page, title: Option<String>| {
            queued += 1;
            queue.push(&Notice {
                wiki: wiki.name(),
                entity: item,
                pages: vec![page],
                titles: Vec::from_iter((page >= FIRST_DERIVED_PAGE).then(|| title.map(Into::into))),
                aspects: [Aspect::bare(Code::Sitelinks)].into(),
                usages: BTreeMap::new(),
                action: Action::Update,
                changes: 1,
                revision: None,
            })
        };
        for (item, (article, adds)) in articles {
            let (real_page, title) = (wiki.real_page(item, &article.title)?, article.title.clone());
            let earlier_changes = pages.changes();
            let Some(page) = pages.derive(article, real_page, adds)? else { continue };
            // A message for a made-up id had the page's old title.
            let is_told = is_reached(page)
                && (page < FIRST_DERIVED_PAGE || wiki.title(page)?.is_some_and(|old| old.prefixed == title));
            if (pages.changes() > earlier_changes || self.reselected.has(&self.site.id, item)) && !is_told {
                tell(item, page, Some(title))?;
            }
        }
        for &item in items {
            for page in wiki.derived_pages_of(item)?.into_iter().filter(|&page| !pages.has(page)).collect::<Vec<_>>() {
                // An item that an update has taken out of the store was deleted.
                let was_there = || self.difference.map_or(Ok(false), |difference| difference.old.knows(item));
                let is_whole = self.difference.is_none() && shows_deletions(self.store, 0, 0);
                let is_lost = has_lost_link(&self.site, wiki, self.store, item, page)?;
                if rendered.contains(item) || is_lost.map_or_else(|| was_there().map(|was| was || is_whole), Ok)? {
                    pages.clear_derived(page)?;
                }
                // Its usage may stay, as it does when deriving, but the page still shows an infobox that it has lost.
                if !rendered.contains(item) && self.reselected.has(&self.site.id, item) && !is_reached(page) {
                    tell(item, page, wiki.title(page)?.map(|title| title.prefixed.into_owned()))?;
                }
            }
        }
        // The messages come first. After a kill in between, the pages are new once more.
        queue.commit()?;
        Ok(queued)
    }
}
