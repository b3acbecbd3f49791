//! Keeps what `usage derive` adds apart from what a wiki reports, and replaces its made-up page ids with real ones.
//!
//! Both kinds of usage share one table, so readers pay nothing for the difference. A page's facts mark its derived rows.

use wikimill_model::EntityId;

use crate::collapse::unite;
use crate::records::{Derivation, Facts};
use crate::titles::for_each_facts;
use crate::{Code, Error, Result, Usage, Wiki};

/// MediaWiki's page ids stay far below this. From here on they are made up, for pages whose real id is unknown.
pub const FIRST_DERIVED_PAGE: u32 = 3_000_000_000;

pub(crate) fn made_up_id(item: EntityId) -> Option<u32> {
    FIRST_DERIVED_PAGE.checked_add(item.number())
}

/// The item from which this page's id was made up, or `None` if the id is real.
fn made_up_for(page: u32, facts: Facts) -> Option<EntityId> {
    facts.item.flatten().filter(|&item| made_up_id(item) == Some(page))
}

/// One page's usages by their origin. Each list is in ascending order.
#[derive(Default)]
pub(crate) struct PageUsages {
    /// From a dump or a live update.
    pub reported: Vec<Usage>,
    pub derived: Vec<Usage>,
    /// The item that the derived usages were rendered for. It is set whenever `derived` is not empty.
    pub derived_for: Option<EntityId>,
}

impl PageUsages {
    /// Calls `store` with the reported and derived usages merged, and with `facts` extended by which are derived.
    pub fn store<T>(self, facts: Facts, store: impl FnOnce(Facts, &[Usage]) -> T) -> T {
        let Some(item) = self.derived_for else { return store(Facts { derivation: None, ..facts }, &self.reported) };
        let mut all = self.derived.clone();
        all.extend_from_slice(&self.reported);
        all.sort_unstable();
        all.dedup();
        let bitmap_bytes = all.len().div_ceil(8);
        let mut rows = vec![0; bitmap_bytes];
        for (index, usage) in all.iter().enumerate().filter(|(_, usage)| self.derived.binary_search(usage).is_ok()) {
            let byte = index / 8 + if self.reported.binary_search(usage).is_ok() { bitmap_bytes } else { 0 };
            rows.resize(rows.len().max(byte + 1), 0);
            rows[byte] |= 1 << (index % 8);
        }
        store(Facts { derivation: Some(Derivation { item, rows: &rows }), ..facts }, &all)
    }
}

impl<'a> Wiki<'a> {
    /// Whether `usage derive` made up this id, which then means nothing to the wiki.
    pub fn is_made_up(&self, page: u32) -> Result<bool> {
        Ok(page >= FIRST_DERIVED_PAGE && made_up_for(page, self.facts(page)?).is_some())
    }

    /// The wiki's real id for the article that `item` has a sitelink to. It is the page with that title, unless the
    /// page was moved and left a redirect. Then it is the page connected to the item.
    pub fn real_page(&self, item: EntityId, title: &str) -> Result<Option<u32>> {
        let titled = first_real(self.pages_titled(title)?);
        match titled {
            // Without a `page` table, the title may be stale, so the page must also be connected to the item.
            Some(page) if !self.is_redirect(page)? && (self.has_page_table() || self.item(page)? == Some(item)) => {
                Ok(titled)
            }
            _ => Ok(first_real(self.pages_of_item(item)?).or(titled)),
        }
    }

    /// The pages that `usage derive` has rendered for `item`.
    pub fn derived_pages_of(&self, item: EntityId) -> Result<Vec<u32>> {
        // Each of them uses the item's sitelinks.
        let mut pages = Vec::new();
        for page in self.pages(item, |aspect| aspect.code() == Code::Sitelinks)? {
            let facts = self.facts(page)?;
            let own = facts.derivation.map(|derivation| derivation.item).or(made_up_for(page, facts));
            pages.extend((own == Some(item)).then_some(page));
        }
        Ok(pages)
    }

    /// Visits each page that `usage derive` has rendered, with the item that it was rendered for.
    pub fn for_each_derived_page<E: From<Error>>(
        &self,
        mut visit: impl FnMut(u32, EntityId) -> Result<(), E>,
    ) -> Result<(), E> {
        for_each_facts(*self, |page, facts| {
            let item = facts.derivation.map(|derivation| derivation.item).or(made_up_for(page, facts));
            item.map_or(Ok(()), |item| visit(page, item))
        })
    }

    /// The usages of `page`, merged with those stored under `made_up`, an earlier made-up id of the same article.
    pub(crate) fn page_usages(&self, page: u32, made_up: Option<u32>) -> Result<PageUsages> {
        let (facts, all) = (self.facts(page)?, self.usages(page)?);
        let mut usages = match (facts.derivation, made_up_for(page, facts)) {
            (Some(Derivation { item, rows }), _) => {
                let mut usages = PageUsages { derived_for: Some(item), ..PageUsages::default() };
                let (is_set, second_bitmap) = (
                    |bit: usize| rows.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1),
                    all.len().next_multiple_of(8),
                );
                for (index, usage) in all.into_iter().enumerate() {
                    usages.derived.extend((is_set(index) || is_set(second_bitmap + index)).then_some(usage));
                    usages.reported.extend((!is_set(index)).then_some(usage));
                }
                usages
            }
            // Format version 1 and exports have no bitmap. But all usages of a page with a made-up id are derived.
            (None, Some(item)) => PageUsages { derived: all, derived_for: Some(item), reported: Vec::new() },
            (None, None) => PageUsages { reported: all, ..PageUsages::default() },
        };
        if let Some(made_up) = made_up {
            let moved = self.page_usages(made_up, None)?;
            unite(&mut usages.reported, &moved.reported);
            unite(&mut usages.derived, &moved.derived);
            usages.derived_for = moved.derived_for;
        }
        Ok(usages)
    }

    /// The facts of `page`, with the title and item of the `made_up` page where it has none of its own.
    pub(crate) fn page_facts(&self, page: u32, made_up: Option<u32>) -> Result<Facts<'a>> {
        let mut facts = self.facts(page)?;
        if let Some(made_up) = made_up {
            let moved = self.facts(made_up)?;
            if !self.knows_title(page)? {
                facts.title = moved.title;
            }
            if self.item(page)?.is_none() {
                facts.item = moved.item;
            }
        }
        Ok(facts)
    }

    pub(crate) fn knows_title(&self, page: u32) -> Result<bool> {
        Ok(self.title(page)?.is_some() && !self.lacks_namespace_name(page)?)
    }

    pub(crate) fn made_up_page(&self, item: EntityId) -> Result<Option<u32>> {
        let Some(page) = made_up_id(item) else { return Ok(None) };
        Ok((made_up_for(page, self.facts(page)?) == Some(item)).then_some(page))
    }

    pub(crate) fn may_have_made_up_pages(&self) -> Result<bool> {
        if self.changed.is_some_and(|changed| changed.pages.max() >= Some(FIRST_DERIVED_PAGE)) {
            return Ok(true);
        }
        let last = self.tables.facts()?.map(|table| table.records.last_key()).transpose()?.flatten();
        Ok(last >= Some(FIRST_DERIVED_PAGE.into()))
    }

    /// The real id of a made-up page. The wiki's `page_props` is newer than the derived title, so it is asked first.
    pub(crate) fn real_id_of(&self, page: u32, facts: Facts) -> Result<Option<u32>> {
        let Some(item) = made_up_for(page, facts) else { return Ok(None) };
        match first_real(self.pages_of_item(item)?) {
            Some(connected) if !self.is_redirect(connected)? => Ok(Some(connected)),
            _ => self.real_page(item, facts.title.unwrap_or_default()),
        }
    }
}

fn first_real(pages: Vec<u32>) -> Option<u32> {
    pages.into_iter().find(|&page| page < FIRST_DERIVED_PAGE)
}
