//! What a wiki knows about its pages besides their usage: titles, items, languages and redirects.

use std::borrow::Cow;

use wikimill_disk::IoContext;
use wikimill_model::EntityId;
use wikimill_model::site::Site;

use crate::namespaces::{Title, is_standard};
use crate::records::{Facts, PageRecord, Property, RedirectRecord};
use crate::table::{PageTable, entity_key, title_key};
use crate::{Error, Namespaces, Result, Wiki};

/// Where a redirect page points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect<'a> {
    pub target: Title<'a>,
    /// Empty unless the target is on another wiki.
    pub interwiki: Cow<'a, str>,
    pub fragment: Cow<'a, str>,
}

fn look_up(table: Option<&PageTable>, key: u64, pages: &mut Vec<u32>) -> Result<()> {
    Ok(table.map_or(Ok(()), |table| table.lookup.find(key, |page| pages.push(page)))?)
}

/// The candidates that pass `test`, each once, the highest id first.
fn confirmed(mut pages: Vec<u32>, test: impl Fn(u32) -> Result<bool>) -> Result<Vec<u32>> {
    pages.sort_unstable_by(|a, b| b.cmp(a));
    pages.dedup();
    for index in (0..pages.len()).rev() {
        if !test(pages[index])? {
            pages.remove(index);
        }
    }
    Ok(pages)
}

impl<'a> Wiki<'a> {
    /// The imported names, or MediaWiki's canonical ones.
    pub fn namespaces(&self) -> Result<&'a Namespaces> {
        Ok(self.tables.namespaces()?.unwrap_or_else(|| Namespaces::canonical()))
    }

    /// Whether `page` was imported. Without it, only pages that live updates named have titles.
    pub fn has_page_table(&self) -> bool {
        self.tables.files.pages.is_some()
    }

    /// Whether `page_props` was imported. Without it, only pages that live updates connected have items.
    pub fn has_page_props(&self) -> bool {
        self.tables.files.properties.is_some()
    }

    /// Whether `redirect` was imported. Without it, `page` tells which pages are redirects, but not where they lead.
    pub fn has_redirect_table(&self) -> bool {
        self.tables.files.redirects.is_some()
    }

    /// Whether live updates have described any page.
    pub fn has_live_pages(&self) -> bool {
        self.changed.is_some() || self.tables.files.facts.is_some()
    }

    #[inline]
    pub(crate) fn facts(&self, page: u32) -> Result<Facts<'a>> {
        if let Some(facts) = self.journaled(page, |record| Ok(record.facts))? {
            return Ok(facts);
        }
        let built = self.tables.facts()?.map(|table| table.get(page, Facts::decode)).transpose()?;
        Ok(built.flatten().unwrap_or_default())
    }

    #[inline]
    pub(crate) fn record(&self, page: u32) -> Result<Option<PageRecord<'a>>> {
        Ok(self.tables.pages()?.map(|table| table.get(page, PageRecord::decode)).transpose()?.flatten())
    }

    /// The page's item and whether it has a local description, by `page_props`.
    fn properties(&self, page: u32) -> Result<(Option<EntityId>, bool)> {
        let mut found = (None, false);
        if let Some(table) = self.tables.properties()? {
            table.records.find(page.into(), |record| {
                match Property::decode(record)? {
                    Property::Item(item) => found.0 = Some(item),
                    Property::LocalDescription => found.1 = true,
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// Pages that live updates may have given this title or item.
    fn live_candidates(&self, key: u64) -> Result<Vec<u32>> {
        let mut pages = self.journaled_pages(key).collect();
        look_up(self.tables.facts()?, key, &mut pages).map(|()| pages)
    }

    /// Whether a live update deleted the page. An unknown page does not count as deleted.
    pub fn is_deleted(&self, page: u32) -> Result<bool> {
        Ok(self.facts(page)?.deleted)
    }

    /// Whether the page exists and has a title, even one that [`Self::title`] cannot spell.
    pub fn has_page(&self, page: u32) -> Result<bool> {
        let facts = self.facts(page)?;
        Ok(!facts.deleted && (facts.title.is_some() || self.record(page)?.is_some()))
    }

    /// Bytes that are not UTF-8 become U+FFFD. Without the wiki's namespace names, a standard namespace has its English
    /// name, which every wiki accepts, and a page in any other namespace has no title.
    pub fn title(&self, page: u32) -> Result<Option<Title<'a>>> {
        let namespaces = self.namespaces()?;
        Ok(match self.facts(page)? {
            Facts { deleted: true, .. } => None,
            Facts { title: Some(title), .. } => {
                Some(Title { namespace: namespaces.split(title).0, prefixed: title.into() })
            }
            _ => self
                .record(page)?
                .filter(|record| record.namespace == 0 || self.has_namespaces() || is_standard(record.namespace))
                .map(|record| namespaces.title(record.namespace, record.title)),
        })
    }

    /// The id of the page with this prefixed title. Redirects are not followed.
    ///
    /// Underscores stand for spaces, and any name of the namespace will do. The rest must match exactly, including the
    /// case of the first letter.
    pub fn page_id(&self, title: &str) -> Result<Option<u32>> {
        Ok(self.pages_titled(title)?.first().copied())
    }

    /// As [`Self::page_id`], but gives every page with the title, the likeliest first. There are several only if some
    /// data is stale.
    pub fn pages_titled(&self, title: &str) -> Result<Vec<u32>> {
        let title = if title.contains('_') { Cow::from(title.replace('_', " ")) } else { title.into() };
        let namespaces = self.namespaces()?;
        let (namespace, name) = namespaces.split(&title);
        let mut live = Vec::new();
        if self.has_live_pages() {
            for spelling in namespaces.spellings(namespace, name).chain([title.clone()]) {
                live.append(&mut self.live_candidates(title_key(0, spelling.as_bytes()))?);
            }
            let is_titled = |title| namespaces.split(title) == (namespace, name);
            live = confirmed(live, |page| Ok(self.facts(page)?.title.is_some_and(is_titled)))?;
        }
        let mut pages = self.imported_pages(namespace, name)?;
        pages.splice(..0, live);
        Ok(pages)
    }

    /// The rows of `page` with this namespace and unprefixed title, unless live updates renamed or deleted them.
    pub fn imported_pages(&self, namespace: i32, name: &str) -> Result<Vec<u32>> {
        let mut imported = Vec::new();
        look_up(self.tables.pages()?, title_key(namespace, name.as_bytes()), &mut imported)?;
        confirmed(imported, |page| {
            let is_titled = |record: PageRecord| (record.namespace, record.title) == (namespace, name.as_bytes());
            let facts = self.facts(page)?;
            Ok(!facts.deleted && facts.title.is_none() && self.record(page)?.is_some_and(is_titled))
        })
    }

    /// The item that the page is connected to.
    pub fn item(&self, page: u32) -> Result<Option<EntityId>> {
        match self.facts(page)? {
            Facts { deleted: true, .. } => Ok(None),
            Facts { item: Some(item), .. } => Ok(item),
            _ => Ok(self.properties(page)?.0),
        }
    }

    /// The pages connected to `item`, the highest id first. There is more than one only when a table is stale.
    pub fn pages_of_item(&self, item: EntityId) -> Result<Vec<u32>> {
        let mut pages = self.live_candidates(entity_key(item))?;
        look_up(self.tables.properties()?, entity_key(item), &mut pages)?;
        confirmed(pages, |page| Ok(self.item(page)? == Some(item)))
    }

    /// Visits every item that has [pages](Self::pages_of_item), and perhaps some that had one. An item may come twice.
    pub fn for_each_connected_item<E: From<Error>>(
        &self,
        mut visit: impl FnMut(EntityId) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(table) = self.tables.properties().map_err(Error::from)? {
            let mut entries = table.records.entries();
            while let Some((_, record)) = entries.next().map_err(Error::from)? {
                if let Property::Item(item) = Property::decode(record).at(table.records.path()).map_err(Error::from)? {
                    visit(item)?;
                }
            }
        }
        for_each_facts(*self, |_, facts| facts.item.flatten().map_or(Ok(()), &mut visit))
    }

    /// The page connected to `item`. Of several, the newest that is no redirect.
    pub fn page_of_item(&self, item: EntityId) -> Result<Option<u32>> {
        let pages = self.pages_of_item(item)?;
        for &page in pages.iter().filter(|_| pages.len() > 1) {
            if !self.is_redirect(page)? {
                return Ok(Some(page));
            }
        }
        Ok(pages.first().copied())
    }

    /// The pages that `redirect` sends straight to this prefixed title, the highest id first.
    pub fn redirects_to(&self, title: &str) -> Result<Vec<u32>> {
        let (Some(pairs), namespaces) = (self.tables.redirects_by_target()?, self.namespaces()?) else {
            return Ok(Vec::new());
        };
        let (namespace, name) = namespaces.split(title);
        let key = title_key(namespace, name.as_bytes()) as u32;
        let from_key = &pairs[pairs.partition_point(|pair| pair.0 < key)..];
        let leads_here = |Redirect { target, interwiki, .. }| {
            interwiki.is_empty() && namespaces.split(&target.prefixed) == (namespace, name)
        };
        let candidates = from_key.iter().take_while(|pair| pair.0 == key).map(|pair| pair.1).collect();
        confirmed(candidates, |page| Ok(self.redirect(page)?.is_some_and(leads_here)))
    }

    /// Whether the page is a redirect, according to the `page` table or else the `redirect` table.
    pub fn is_redirect(&self, page: u32) -> Result<bool> {
        match self.record(page)? {
            Some(record) => Ok(record.is_redirect && !self.is_deleted(page)?),
            None => Ok(self.redirect(page)?.is_some()),
        }
    }

    /// The page's target in `redirect`. [`Self::page_id`] finds a local target's page.
    pub fn redirect(&self, page: u32) -> Result<Option<Redirect<'a>>> {
        let record = self.tables.redirects()?.map(|table| table.get(page, RedirectRecord::decode)).transpose()?;
        match record.flatten() {
            Some(record) if !self.is_deleted(page)? => Ok(Some(Redirect {
                target: self.namespaces()?.title(record.namespace, record.title),
                interwiki: String::from_utf8_lossy(record.interwiki),
                fragment: String::from_utf8_lossy(record.fragment),
            })),
            _ => Ok(None),
        }
    }

    pub fn has_local_description(&self, page: u32) -> Result<bool> {
        self.facts(page)?.local_description.map_or_else(|| Ok(self.properties(page)?.1), Ok)
    }

    /// The page's own language, or else the wiki's.
    pub fn page_language(&self, page: u32) -> Result<Option<Cow<'a, str>>> {
        if let Some(language) = self.facts(page)?.language {
            return Ok(Some(language.into()));
        }
        match self.record(page)? {
            Some(record) if !record.language.is_empty() => Ok(Some(String::from_utf8_lossy(record.language))),
            _ => self.language(),
        }
    }

    /// The wiki's language as Wikidata's terms spell it: from its siteinfo, or else from its name.
    pub fn language(&self) -> Result<Option<Cow<'a, str>>> {
        if let Some(language) = &self.namespaces()?.language {
            return Ok(Some(language.into()));
        }
        Ok(Site::from_id(self.name).map(|site| match site.language.as_str() {
            "en-simple" => "en".into(),
            "crh-Latn" => "crh".into(),
            // Private-use tags exist only in RDF; terms have the subdomain's code.
            tag if tag.contains("-x-") => site.host.split('.').next().unwrap_or(tag).to_owned().into(),
            tag => tag.to_ascii_lowercase().into(),
        }))
    }
}

/// Visits each page that has facts from live updates.
pub(crate) fn for_each_facts<E: From<Error>>(
    wiki: Wiki,
    mut visit: impl FnMut(u32, Facts) -> Result<(), E>,
) -> Result<(), E> {
    if let Some(table) = wiki.tables.facts().map_err(Error::from)? {
        let mut entries = table.records.entries();
        while let Some((page, record)) = entries.next().map_err(Error::from)? {
            if wiki.changed.is_none_or(|changed| !changed.pages.contains(page as u32)) {
                visit(page as u32, Facts::decode(record).at(table.records.path()).map_err(Error::from)?)?;
            }
        }
    }
    wiki.changed.into_iter().flat_map(|changed| &changed.pages).try_for_each(|page| visit(page, wiki.facts(page)?))
}
