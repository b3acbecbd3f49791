//! Carries derived usage over to newly imported tables, and moves pages from made-up ids to real ones.

use crate::catalog::WikiFiles;
use crate::derived::PageUsages;
use crate::fold::Bulk;
use crate::snapshot::Tables;
use crate::table::{AspectNumbers, WorkDirectory};
use crate::titles::for_each_facts;
use crate::{Limits, PageSink, Result, Wiki};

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
