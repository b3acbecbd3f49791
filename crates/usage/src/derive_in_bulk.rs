//! Writes derived usages, and moves pages from made-up ids to real ones, during a bulk update.

use wikimill_model::EntityId;

use crate::catalog::WikiFiles;
use crate::collapse::unite;
use crate::derived::{PageUsages, made_up_id};
use crate::fold::Bulk;
use crate::records::Facts;
use crate::snapshot::Tables;
use crate::table::{AspectNumbers, WorkDirectory};
use crate::titles::for_each_facts;
use crate::{Limits, Result, Usage, Wiki};

/// What an infobox reads on an item's article.
pub struct Article {
    pub item: EntityId,
    pub title: String,
    pub usages: Vec<Usage>,
}

impl Bulk<'_> {
    /// Replaces the derived usages of an article, or with `adds` extends them. `real` is its [`Wiki::real_page`].
    ///
    /// Returns the article's page id, or `None` if it needs a made-up id and its item's number is too large for one.
    pub fn derive(&mut self, article: Article, real: Option<u32>, adds: bool) -> Result<Option<u32>> {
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
        unite(&mut usages.derived, &self.limits.collapse(read));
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
    pub fn clear_derived(&mut self, page: u32) -> Result<()> {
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

/// Adds what was derived for `wiki` to its new `files`, whose usage comes from a dump.
pub(crate) fn with_derived_usage(wiki: Wiki, files: WikiFiles, work_directory: &WorkDirectory) -> Result<WikiFiles> {
    let mut has_derived = false;
    wiki.for_each_derived_page(|_, _| -> Result<()> {
        has_derived = true;
        Ok(())
    })?;
    if !has_derived {
        return Ok(files);
    }
    let tables = Tables::new(work_directory.directory.clone(), files);
    let imported = Wiki { tables: &tables, changed: None, ..wiki };
    Bulk::run(imported, Limits::NONE, work_directory, &AspectNumbers::default(), |bulk| {
        wiki.for_each_derived_page(|page, _| {
            let reported = imported.page_usages(page, None)?.reported;
            let usages = PageUsages { reported, ..wiki.page_usages(page, None)? };
            usages.store(imported.facts(page)?, |facts, usages| bulk.put(page, facts, usages))
        })
    })
}

/// Moves each made-up page to its real id, where the wiki's new `files` know that.
pub(crate) fn with_real_ids(wiki: Wiki, files: WikiFiles, work_directory: &WorkDirectory) -> Result<WikiFiles> {
    let tables = Tables::new(work_directory.directory.clone(), files);
    let wiki = Wiki { tables: &tables, changed: None, ..wiki };
    let mut has_moves = false;
    if wiki.may_have_made_up_pages()? {
        for_each_facts(wiki, |page, facts| -> Result<()> {
            has_moves = has_moves || wiki.real_id_of(page, facts)?.is_some();
            Ok(())
        })?;
    }
    if !has_moves {
        return Ok(tables.files);
    }
    Bulk::run(wiki, Limits::NONE, work_directory, &AspectNumbers::default(), |bulk| {
        for_each_facts(wiki, |made_up, facts| {
            let Some(page) = wiki.real_id_of(made_up, facts)?.filter(|&page| !bulk.has(page)) else { return Ok(()) };
            bulk.remove(made_up);
            let (facts, usages) = (wiki.page_facts(page, Some(made_up))?, wiki.page_usages(page, Some(made_up))?);
            usages.store(facts, |facts, usages| bulk.put(page, facts, usages))
        })
    })
}
