//! What a wiki's own tables add to a sitelink: the article's page id, and the titles that redirect to it.

use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_model::value::DataValue;
use wikimill_store::{Facts, MAX_VALUES};

use super::Sources;
use super::site::SitePages;
use crate::Result;
use crate::syntax::ArticlePart;

/// Fails unless the tables that `part` needs were imported.
pub fn check_tables(sources: Sources<'_>, site: &Site, part: ArticlePart) -> Result<()> {
    let pages = SitePages::of(sources, site.clone());
    match (part, pages.wiki) {
        (ArticlePart::PageId, Some(_)) => Ok(()),
        (ArticlePart::PageId, None) => Err(pages.lacks("page")),
        (ArticlePart::Redirects, Some(wiki)) if wiki.has_page_table() && wiki.has_redirect_table() => Ok(()),
        (ArticlePart::Redirects, _) => Err(pages.lacks("page and redirect")),
    }
}

/// Returns `false` if the values pass [`MAX_VALUES`].
pub fn read(sources: Sources<'_>, site: &Site, part: ArticlePart, ids: &[EntityId], facts: &mut Facts) -> Result<bool> {
    let pages = SitePages::of(sources, site.clone());
    facts.clear(0);
    for &id in ids {
        match part {
            ArticlePart::PageId => {
                pages.page_id_of_item(id)?.into_iter().for_each(|page| facts.push_number(page.into()))
            }
            ArticlePart::Redirects => {
                for (_, title) in pages.redirects_of_item(id)? {
                    facts.values.members.push(DataValue::Text(facts.text.push(&title)));
                }
            }
        }
        facts.values.end_list();
        if facts.values.members.len() > MAX_VALUES {
            return Ok(false);
        }
    }
    Ok(true)
}
