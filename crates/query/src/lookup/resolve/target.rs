//! What is said about the entities that keys lead to.

use std::io::Write;

use crate::syntax::parse_columns;
use crate::{Batch, Context, Languages, Plan, Ranks};
use wikimill_model::EntityId;
use wikimill_model::title::write_article_url;
use wikimill_store::Store;
use wikimill_usage::Snapshot;

use super::Answers;
use crate::articles::Sources;
use crate::articles::site::{SitePages, site_named};
use crate::{Error, Result};

pub enum Target<'a> {
    Id,
    /// Unlike other columns, these come from the wiki's own tables where the store has no link.
    Page(Box<SitePages<'a>>, PageField),
    Column(&'a Store, Box<Plan>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PageField {
    Url,
    Title,
    Id,
}

/// The site and the field, if `column` can be that of a page.
pub fn page_column(column: &str) -> (&str, PageField) {
    match column.rsplit_once('.') {
        Some((name, "title")) => (name, PageField::Title),
        Some((name, "pageid")) => (name, PageField::Id),
        _ => (column, PageField::Url),
    }
}

fn plan(store: &Store, wikis: Option<&Snapshot>, column: &str, languages: &[&str]) -> Result<Plan> {
    let columns = parse_columns(column)?;
    if columns.len() != 1 {
        return Err(Error::invalid("an answer is one column; for several, use `wikimill extract --ids`".into()));
    }
    let languages = if languages.is_empty() { Languages::default() } else { languages.join(",").parse()? };
    Plan::in_context(store, &columns, Context { languages: &languages, ranks: Ranks::Usual, wikis })
}

impl<'a> Target<'a> {
    pub fn new(sources: Sources<'a>, column: &str, languages: &[&str]) -> Result<Self> {
        if column == "id" {
            return Ok(Self::Id);
        }
        let (name, field) = page_column(column);
        let site = match (site_named(sources, name), sources.store) {
            (Ok(site), _) => site,
            (Err(_), Some(store)) => {
                return Ok(Self::Column(store, Box::new(plan(store, sources.wikis, column, languages)?)));
            }
            (Err(_), None) => {
                parse_columns(column)?;
                return Err(Error::unanswerable(format!("the column {column} needs a store; add --store")));
            }
        };
        let pages = SitePages::of(sources, site).checked()?;
        match field {
            PageField::Id if pages.wiki.is_none() => Err(pages.lacks("page")),
            PageField::Url if pages.site.host.is_empty() => {
                Err(Error::unanswerable(format!("the address of {name} is unknown; ask for {name}.title")))
            }
            _ => Ok(Self::Page(Box::new(pages), field)),
        }
    }

    /// Whether an entity that the store lacks can still have an answer.
    pub fn is_page(&self) -> bool {
        matches!(self, Self::Page(..))
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Self::Column(_, plan) if plan.fields()[0].is_list)
    }

    /// Answers one key for each of `ends`, which says where its entities end. Returns whether a step led to an entity
    /// that the store lacks.
    pub fn answer(&self, entities: &[EntityId], ends: &[usize], answers: &mut Answers) -> Result<bool> {
        let (mut start, mut text) = (0, Vec::with_capacity(128));
        let cells = match self {
            Self::Column(store, plan) => plan.evaluator(store).evaluate(entities)?,
            _ => Batch::default(),
        };
        for &end in ends {
            for (row, &entity) in (start..).zip(&entities[start..end]) {
                match self {
                    Self::Id => entity.write(&mut text),
                    Self::Page(pages, field) => write_page(pages, *field, entity, &mut text)?,
                    Self::Column(..) => cells.cell(row, 0).for_each(|member| {
                        member.write(&mut text);
                        answers.take(&mut text);
                    }),
                }
                answers.take(&mut text);
            }
            answers.end_key();
            start = end;
        }
        Ok(cells.tallies.iter().any(|tally| tally.absent_entities > 0))
    }
}

fn write_page(pages: &SitePages<'_>, field: PageField, item: EntityId, out: &mut Vec<u8>) -> Result<()> {
    if field == PageField::Id {
        if let Some(page) = pages.page_id_of_item(item)? {
            _ = write!(out, "{page}");
        }
    } else if let Some(link) = pages.sitelink_of_item(item)? {
        match field {
            PageField::Url => link.write_url(out),
            _ => out.extend_from_slice(link.title().as_bytes()),
        }
    } else if let Some(title) = pages.connected_title(item)? {
        match field {
            PageField::Url => write_article_url(&pages.site.host, &title, out),
            _ => out.extend_from_slice(title.as_bytes()),
        }
    }
    Ok(())
}
