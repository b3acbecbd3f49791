//! Usage for people without MediaWiki: what an infobox of table columns reads on each article.

mod again;
mod difference;
mod render;
mod stored;

use std::sync::Arc;

pub(crate) use again::{Reached, derive_again};
pub(crate) use difference::{Difference, Reselected};
use render::{Renderer, check_trackable};
use wikimill_disk::Resources;
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_query::{Control, Request, Table};
use wikimill_store::Store;
use wikimill_usage::{Article, Bulk, FIRST_DERIVED_PAGE, Limits, PageSink, RoaringBitmap, Wiki, Wikis};

use crate::error::{Error, ErrorKind, Result};
use crate::messages::grouped;

/// Their usages are in memory together, and are one commit.
const ARTICLES_AT_ONCE: usize = 20_000;

/// Columns shown on each article of one wiki.
pub struct Infobox {
    pub site: Site,
    /// Its key is set to the site.
    pub request: Request,
    pub limits: Limits,
    /// Keep what was derived for the articles before. What the wiki itself reported is always kept.
    pub adds: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Derived {
    pub pages: u64,
    /// Of those, the pages whose real id is unknown.
    pub made_up_ids: u64,
    /// What the user should know about the pages and the table, a line each.
    pub notes: Vec<String>,
}

/// The languages that the wiki's pages try: its own, then English, as far as the store has kept them.
pub fn default_languages(wiki: Wiki, store: &Store) -> Result<Vec<String>> {
    let own = wiki.language()?.filter(|own| own != "en").map(String::from);
    let keeps_english = own.is_none() || store.manifest().filter.keeps_language("en");
    Ok(own.into_iter().chain(keeps_english.then(|| "en".to_owned())).collect())
}

fn no_page_id(item: EntityId) -> Error {
    let message = format!("{item}'s number is too large to make a page id from; import the wiki's `page` table first");
    Error::new(ErrorKind::Unavailable, message)
}

impl Infobox {
    /// Shows terms in the [`default_languages`] of the wiki.
    pub fn use_default_languages(&mut self, wikis: &Wikis, store: &Store) -> Result<()> {
        let languages = default_languages(wikis.snapshot()?.wiki_or_empty(&self.site.id), store)?;
        self.request.languages = languages.join(",").parse()?;
        Ok(())
    }

    /// Records the usage of every selected article, in one commit. Updates then keep it current.
    pub fn derive(mut self, wikis: &Wikis, store: Arc<Store>, control: &Control) -> Result<Derived> {
        check_trackable(&self.request)?;
        self.request.selection.wikis = Some(wikis.snapshot()?);
        self.request.selection.key = Some(self.site.clone());
        // The table and the index are built at the same time.
        let resources = Resources { memory: control.resources.memory / 2, ..control.resources.clone() };
        let control = Control { resources, observe: control.observe };
        let table = Table::new(store, &self.request, &control)?.traced();
        let (renderer, mut derived) = (Renderer::new(&table, &self.site), Derived::default());
        wikis.apply_in_bulk(&self.site.id, self.limits, &control.resources, |bulk| {
            let (wiki, mut items) = (bulk.wiki(), RoaringBitmap::new());
            let with_page = |article: Article| Ok((wiki.real_page(article.item, &article.title)?, article));
            let render = |batch| renderer.render(&batch)?.into_iter().map(with_page).collect::<Result<Vec<_>>>();
            let summary = table.stream(&control, render, |articles| {
                for (real_page, article) in articles {
                    let item = article.item;
                    let page = bulk.derive(article, real_page, self.adds)?.ok_or_else(|| no_page_id(item))?;
                    items.insert(item.number());
                    derived.pages += 1;
                    derived.made_up_ids += u64::from(page >= FIRST_DERIVED_PAGE);
                }
                Ok(())
            })?;
            if derived.made_up_ids > 0 {
                let count = grouped(derived.made_up_ids);
                derived.notes.push(format!("{count} with a made-up id; import `page` or `page_props` for real ones"));
            }
            derived.notes.extend(table.notes(&summary));
            let kept = self.clear_outdated(bulk, table.store(), &items)?;
            derived.notes.extend((kept > 0).then(|| {
                format!("earlier usage was kept for {kept} of the pages, whose items this store may only have left out")
            }));
            Ok::<_, Error>(())
        })?;
        wikis.remember_infobox(&self.site.id, self.stored(&table)?)?;
        Ok(derived)
    }

    /// Clears the pages of earlier runs that are not their item's article any more.
    /// Returns how many were kept because the store cannot tell.
    fn clear_outdated(&self, bulk: &mut Bulk, store: &Store, rendered: &RoaringBitmap) -> Result<u64> {
        let (wiki, mut earlier_pages, mut without_item) = (bulk.wiki(), 0, RoaringBitmap::new());
        wiki.for_each_derived_page(|page, item| -> Result<()> {
            earlier_pages += 1;
            if bulk.has(page) {
                return Ok(());
            }
            let is_replaced = rendered.contains(item.number());
            match if is_replaced { Some(true) } else { has_lost_link(&self.site, wiki, store, item, page)? } {
                Some(true) => bulk.clear_derived(page)?,
                Some(false) => {}
                None => _ = without_item.insert(page),
            }
            Ok(())
        })?;
        if !shows_deletions(store, without_item.len(), earlier_pages) {
            return Ok(without_item.len());
        }
        without_item.iter().try_for_each(|page| bulk.clear_derived(page))?;
        Ok(0)
    }
}

/// `None` if the store lacks the item, and no other item has its article.
fn has_lost_link(site: &Site, wiki: Wiki, store: &Store, item: EntityId, page: u32) -> Result<Option<bool>> {
    let links = store.site(&site.host);
    if let Some(link) = links.map_or(Ok(None), |links| links.sitelink_of(item))? {
        let linked = wiki.real_page(item, link.title())?;
        return Ok(Some(page < FIRST_DERIVED_PAGE && linked.is_some_and(|linked| linked != page)));
    }
    if store.contains(store.entities()?, item)? || store.redirect_of(item)?.is_some() {
        return Ok(Some(true));
    }
    let Some((links, title)) = links.zip(wiki.title(page)?) else { return Ok(None) };
    Ok(links.item_of(&title.prefixed)?.map(|_| true))
}

/// Whether the items that a store lacks were deleted, given that `missing` of the `earlier` pages have such an item.
fn shows_deletions(store: &Store, missing: u64, earlier: u64) -> bool {
    let manifest = store.manifest();
    let has_rejects = manifest.inputs.iter().any(|input| input.rejected_lines > 0);
    // Entities that were fetched one by one, or filtered by another tool, do not declare themselves a subset.
    let is_sample = 2 * missing > earlier;
    !(manifest.is_subset || manifest.is_partial() || has_rejects || is_sample)
}
