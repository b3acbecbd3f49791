//! The pages that use an entity, each once and with all that it uses.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_model::title::write_article_url;
use wikimill_query::{Batch, Field, ListedRows, Table, Type, Value};
use wikimill_store::Store;
use wikimill_usage::{Aspect, RoaringBitmap, Snapshot, Wiki};

use crate::error::Result;

/// One call of [`UsingPages::list`] tests no more titles, so that it ends soon however few of them fit.
const MOST_TESTED: usize = 200_000;

/// The address of a page, if its wiki is one of Wikimedia's.
pub(crate) fn page_url(site: Option<&Site>, page: u32, title: Option<&str>) -> Option<String> {
    let host = &site?.host;
    let Some(title) = title else { return Some(format!("https://{host}/w/index.php?curid={page}")) };
    let mut url = Vec::new();
    write_article_url(host, title, &mut url);
    String::from_utf8(url).ok()
}

/// Which of an entity's pages are wanted. The default is all.
#[derive(Clone, Debug, Default)]
pub struct PageFilter {
    pub wiki: Option<String>,
    /// They hold exactly one of these keys.
    pub aspects: Vec<Aspect>,
    /// Their title has this text, in any case.
    pub title: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct UsingPage {
    pub wiki: String,
    /// Absent if `usage derive` made the id up.
    pub page: Option<u32>,
    pub title: Option<String>,
    pub url: Option<String>,
    pub aspects: Vec<Aspect>,
    /// The merged ids through which it uses the entity.
    pub merged_ids: Vec<EntityId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WikiCounts {
    pub wiki: String,
    pub pages: u64,
    pub aspects: BTreeMap<Aspect, u64>,
}

/// The wiki and the id of the page at which a listing goes on.
pub type Cursor = (String, u32);

pub struct UsingPages {
    snapshot: Arc<Snapshot>,
    /// The entity, and then the ids that were merged into it.
    ids: Vec<EntityId>,
}

impl UsingPages {
    /// With a store, a page counts whichever of the entity's present and merged ids it uses.
    pub fn new(snapshot: Arc<Snapshot>, store: Option<&Store>, id: EntityId) -> Result<Self> {
        let ids = store.map_or(Ok(vec![id]), |store| store.with_merged_ids(store.resolve(id)?))?;
        Ok(Self { snapshot, ids })
    }

    fn wikis(&self, only: Option<&str>) -> Result<Vec<Wiki<'_>>> {
        let mut wikis = Vec::from_iter(only.map(|name| self.snapshot.wiki(name)).transpose()?);
        for &id in self.ids.iter().filter(|_| only.is_none()) {
            wikis.extend(self.snapshot.candidates(id)?);
        }
        wikis.sort_by_key(Wiki::name);
        wikis.dedup_by_key(|wiki| wiki.name());
        Ok(wikis)
    }

    fn by_aspect(&self, wiki: Wiki<'_>, wanted: &[Aspect]) -> Result<BTreeMap<Aspect, RoaringBitmap>> {
        let mut all = BTreeMap::<Aspect, RoaringBitmap>::new();
        for &id in &self.ids {
            for (aspect, pages) in wiki.pages_by_aspect(id, |held| held.is_among(wanted, false))? {
                *all.entry(aspect).or_default() |= pages;
            }
        }
        Ok(all)
    }

    /// Of each wiki that has any.
    pub fn counts(&self) -> Result<Vec<WikiCounts>> {
        let mut counts = Vec::new();
        for wiki in self.wikis(None)? {
            let by_aspect = self.by_aspect(wiki, &[])?;
            let aspects = by_aspect.iter().map(|(&aspect, pages)| (aspect, pages.len())).collect();
            if let Some(pages) = by_aspect.into_values().reduce(|all, pages| all | pages) {
                counts.push(WikiCounts { wiki: wiki.name().into(), pages: pages.len(), aspects });
            }
        }
        Ok(counts)
    }

    /// Visits the pages from `from` on, by wiki and id, each with whether its title fits, until `visit` gives `false`.
    fn visit(
        &self,
        filter: &PageFilter,
        from: (&str, u32),
        mut visit: impl FnMut(Wiki<'_>, u32, bool) -> Result<bool>,
    ) -> Result<()> {
        let text = filter.title.trim().replace('_', " ").to_lowercase();
        for wiki in self.wikis(filter.wiki.as_deref())?.into_iter().filter(|wiki| wiki.name() >= from.0) {
            let mut pages =
                self.by_aspect(wiki, &filter.aspects)?.into_values().fold(RoaringBitmap::new(), |a, b| a | b);
            pages.remove_range(..if wiki.name() == from.0 { from.1 } else { 0 });
            for page in pages {
                let fits =
                    text.is_empty() || wiki.title(page)?.is_some_and(|it| it.prefixed.to_lowercase().contains(&text));
                if !visit(wiki, page, fits)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Up to `limit` pages, and where to go on if there may be more.
    pub fn list(
        &self,
        filter: &PageFilter,
        from: (&str, u32),
        limit: usize,
    ) -> Result<(Vec<UsingPage>, Option<Cursor>)> {
        let (mut pages, mut next, mut tested) = (Vec::new(), None, 0);
        self.visit(filter, from, |wiki, page, fits| {
            tested += 1;
            if fits && pages.len() == limit || tested > MOST_TESTED {
                next = Some((wiki.name().to_owned(), page));
            } else if fits {
                pages.push(self.page(wiki, page)?);
            }
            Ok(next.is_none())
        })?;
        Ok((pages, next))
    }

    fn page(&self, wiki: Wiki<'_>, page: u32) -> wikimill_query::Result<UsingPage> {
        let mut usages = wiki.usages(page)?;
        usages.retain(|usage| self.ids.contains(&usage.entity));
        let mut aspects = Vec::from_iter(usages.iter().map(|usage| usage.aspect));
        aspects.sort_unstable();
        aspects.dedup();
        let title = wiki.title(page)?.map(|title| title.prefixed.into_owned());
        Ok(UsingPage {
            wiki: wiki.name().into(),
            page: (!wiki.is_made_up(page)?).then_some(page),
            url: page_url(Site::from_id(wiki.name()).as_ref(), page, title.as_deref()),
            title,
            aspects,
            merged_ids: self.ids[1..].iter().copied().filter(|&id| usages.iter().any(|it| it.entity == id)).collect(),
        })
    }

    /// All the pages, as a table for any format. It holds four bytes for each.
    pub fn into_table(self, filter: &PageFilter) -> Result<Table> {
        let (mut wikis, mut pages) = (Vec::<(usize, String)>::new(), Vec::new());
        self.visit(filter, ("", 0), |wiki, page, fits| {
            if wikis.last().is_none_or(|last| last.1 != wiki.name()) {
                wikis.push((pages.len(), wiki.name().into()));
            }
            pages.extend(fits.then_some(page));
            Ok(true)
        })?;
        let (text, list) = (|name| Field::new(name, Type::Text), |field| Field { is_list: true, ..field });
        let mut fields = vec![text("wiki"), Field::new("page", Type::Integer), text("title"), text("url")];
        fields.extend([list(text("aspects")), list(Field::new("merged_ids", Type::Entity))]);
        Ok(Table::listed(fields, Rows { source: self, wikis, pages }))
    }
}

struct Rows {
    source: UsingPages,
    /// Each wiki, after the index of its first page.
    wikis: Vec<(usize, String)>,
    pages: Vec<u32>,
}

impl ListedRows for Rows {
    fn count(&self) -> usize {
        self.pages.len()
    }

    fn push(&self, row: usize, batch: &mut Batch) -> wikimill_query::Result<EntityId> {
        let (_, name) = &self.wikis[self.wikis.partition_point(|&(first, _)| first <= row) - 1];
        let page = self.source.page(self.source.snapshot.wiki_or_empty(name), self.pages[row])?;
        let aspects = Vec::from_iter(page.aspects.iter().map(Aspect::to_string));
        batch.push_cell(0, [Value::Text(&**name)]);
        batch.push_cell(1, page.page.map(|id| id.to_string()).as_deref().map(Value::Number));
        batch.push_cell(2, page.title.as_deref().map(Value::Text));
        batch.push_cell(3, page.url.as_deref().map(Value::Text));
        batch.push_cell(4, aspects.iter().map(|aspect| Value::Text(&**aspect)));
        batch.push_cell(5, page.merged_ids.into_iter().map(Value::Entity));
        Ok(self.source.ids[0])
    }
}
