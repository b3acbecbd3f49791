//! Writes an article's derived usage, whether into new tables or into the journal.

use wikimill_model::EntityId;

use crate::collapse::unite;
use crate::derived::made_up_id;
use crate::records::Facts;
use crate::{Limits, Result, Usage, Wiki};

/// What an infobox reads on an item's article.
pub struct Article {
    pub item: EntityId,
    pub title: String,
    pub usages: Vec<Usage>,
}

/// Takes the new state of some pages of one wiki, each page once.
pub trait PageSink<'a> {
    /// The wiki as it was before.
    fn wiki(&self) -> Wiki<'a>;

    fn limits(&self) -> Limits;

    /// Whether it has taken this page.
    fn has(&self, page: u32) -> bool;

    /// Replaces all the facts and usages of a page.
    fn put(&mut self, page: u32, facts: Facts, usages: &[Usage]) -> Result<()>;

    /// Removes the page's facts and usages, without marking it as deleted.
    fn remove(&mut self, page: u32);

    /// Replaces the derived usages of an article, or with `adds` extends them. `real` is its [`Wiki::real_page`].
    ///
    /// Returns the article's page id, or `None` if it needs a made-up id and its item's number is too large for one.
    fn derive(&mut self, article: Article, real: Option<u32>, adds: bool) -> Result<Option<u32>> {
        let (wiki, Article { item, title, usages: read }) = (self.wiki(), article);
        // Stale tables can give two articles the same page.
        let real = real.filter(|&page| !self.has(page));
        let Some(page) = real.or(made_up_id(item)) else { return Ok(None) };
        let replaced = if real.is_some() { wiki.made_up_page(item)? } else { None };
        replaced.into_iter().for_each(|made_up| self.remove(made_up));

        let mut usages = wiki.page_usages(page, replaced)?;
        if !adds || usages.derived_for != Some(item) {
            usages.derived.clear();
        }
        unite(&mut usages.derived, &self.limits().collapse(read));
        usages.derived_for = Some(item);

        // Store the title and item only if the wiki's own tables lack them.
        let mut facts = Facts { deleted: false, ..wiki.facts(page)? };
        if real.is_none() || !wiki.has_page_table() || !wiki.knows_title(page)? {
            facts.title = Some(&title);
        }
        if wiki.item(page)? != Some(item) {
            facts.item = Some(Some(item));
        }
        usages.store(facts, |facts, usages| self.put(page, facts, usages))?;
        Ok(Some(page))
    }

    /// Drops what was derived for a page, and the whole page if its id is made up.
    fn clear_derived(&mut self, page: u32) -> Result<()> {
        let wiki = self.wiki();
        if wiki.is_made_up(page)? {
            self.remove(page);
            return Ok(());
        }
        let (mut facts, usages) = (wiki.facts(page)?, wiki.page_usages(page, None)?);
        facts.item.take_if(|item| item.is_some() && *item == usages.derived_for);
        self.put(page, Facts { derivation: None, ..facts }, &usages.reported)
    }
}
