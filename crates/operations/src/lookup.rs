//! Look-ups in a store.

use wikimill_model::EntityId;
use wikimill_query::lookup::{Answers, EntityFilter, Resolver, require_entity, write_entity};
use wikimill_store::Store;

use crate::error::{Error, Result};
use crate::messages::counted;

/// An entity as JSON, or the one that it was merged into. An unknown id is an error.
pub fn entity(store: &Store, id: EntityId, filter: &EntityFilter) -> Result<Vec<u8>> {
    let mut json = Vec::with_capacity(8192);
    if !write_entity(&store.reader(), id, filter, &mut json)? {
        require_entity(store, id)
            .map_err(|error| Error::from(error).in_public(format!("the store has no entity {id}")))?;
    }
    Ok(json)
}

/// Counts the keys that have no answer because they are titles and no site was named.
pub fn bare_titles(resolver: &Resolver<'_>, keys: &[impl AsRef<str>], answers: &Answers) -> u64 {
    let is_bare = |index, key: &str| answers.get(index).len() == 0 && !key.is_empty() && resolver.needs_site(key);
    keys.iter().enumerate().filter(|(index, key)| is_bare(*index, key.as_ref())).count() as u64
}

/// The warnings on the keys resolved so far. `site_example` shows how the caller's user names a site.
pub fn resolve_warnings(resolver: &Resolver<'_>, bare_titles: u64, site_example: &str) -> Vec<String> {
    let mut warnings = resolver.take_warnings();
    warnings.extend(site_advice(bare_titles, site_example));
    warnings
}

/// What to say about the keys that [`bare_titles`] counted, if there are any.
pub fn site_advice(bare_titles: u64, site_example: &str) -> Option<String> {
    let keys = (bare_titles > 0).then(|| counted(bare_titles, "key"))?;
    Some(format!("found no entity id or URL in {keys}; for titles, add a site such as {site_example}"))
}
