//! From a merged id to the entity that it stands for.

use std::ops::ControlFlow;

use wikimill_model::{EntityId, EntityKind, RedirectChains};
use wikimill_store::Store;
use wikimill_usage::Wiki;

use crate::Result;
use crate::articles::Sources;
use crate::articles::missing::missing_tables;

/// The wiki whose pages are the entities. Its `page` and `redirect` tables have the merges that JSON dumps leave out.
const REPOSITORY: &str = "wikidatawiki";

pub struct MergedIds<'a> {
    store: Option<&'a Store>,
    repository: Option<Wiki<'a>>,
    chains: RedirectChains<EntityId, EntityId>,
}

impl<'a> MergedIds<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        let repository = sources.wikis.and_then(|wikis| wikis.find_wiki(REPOSITORY));
        let repository = repository.filter(|wiki| wiki.has_page_table() || wiki.has_redirect_table());
        Self { store: sources.store, repository, chains: RedirectChains::default() }
    }

    /// The last target of `id`, which is `id` itself unless it was merged. A cycle has none.
    #[inline]
    pub fn last_target(&self, id: EntityId) -> Result<Option<EntityId>> {
        self.chains.follow(id, |id| Ok(self.target(id)?.map_or(ControlFlow::Break(id), ControlFlow::Continue)))
    }

    /// One step. The wiki's tables are asked only about ids that the store lacks.
    #[inline]
    fn target(&self, id: EntityId) -> Result<Option<EntityId>> {
        match (self.store, self.repository) {
            (Some(store), None) => Ok(store.redirect_of(id)?),
            (Some(store), Some(_)) if store.knows(id)? => Ok(store.redirect_of(id)?),
            (_, Some(wiki)) => target_in_tables(wiki, id),
            (None, None) => Ok(None),
        }
    }
}

fn target_in_tables(wiki: Wiki<'_>, id: EntityId) -> Result<Option<EntityId>> {
    let namespace = match id.kind() {
        EntityKind::Item => 0,
        EntityKind::Property => 120,
        EntityKind::Lexeme => 146,
        _ => return Ok(None),
    };
    if !wiki.has_page_table() {
        return Err(missing_tables(REPOSITORY, "page"));
    }
    let Some(&page) = wiki.imported_pages(namespace, &id.to_string())?.first() else { return Ok(None) };
    if !wiki.has_redirect_table() && wiki.is_redirect(page)? {
        return Err(missing_tables(REPOSITORY, "redirect"));
    }
    let redirect = wiki.redirect(page)?.filter(|to| to.interwiki.is_empty() && to.target.namespace == namespace);
    Ok(redirect.and_then(|to| EntityId::parse(to.target.prefixed.rsplit(':').next()?.as_bytes())))
}
