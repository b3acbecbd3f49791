//! The rows of `--long sitelinks`.

use hashbrown::HashMap;
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_store::{Reader, Sitelink, Store};

use super::Long;
use super::rows::{Limit, Row};
use crate::{Batch, Result, Value};

/// The wanted sites that a store has links to.
pub struct Sites {
    /// Each host's site id. A wiki outside Wikimedia goes by its host.
    ids: HashMap<String, String>,
    /// Empty for all.
    hosts: Vec<String>,
}

impl Sites {
    pub fn new(store: &Store, long: &Long) -> Self {
        let id_of = |host: &str| Site::from_host(host).map_or_else(|| host.to_owned(), |site| site.id);
        let hosts = long.sites.iter().map(|site| site.host.clone()).collect();
        Self { ids: store.hosts().into_iter().map(|host| (host.to_owned(), id_of(host))).collect(), hosts }
    }

    /// The id of a site that the store has links to.
    pub fn id_of(&self, host: &str) -> &str {
        &self.ids[host]
    }

    /// An item's links to the wanted sites, in order of host.
    pub fn links_of<'s>(
        &self,
        store: &'s Store,
        item: EntityId,
    ) -> Result<impl Iterator<Item = wikimill_store::Result<Sitelink<'s>>>> {
        let chosen = self.hosts.iter().filter_map(|host| store.site(host));
        Ok(store.sitelinks_among(item, (!self.hosts.is_empty()).then(|| chosen.collect()))?)
    }
}

/// Fills `batch`, with each entity's links in order of host.
pub fn batch(sites: &Sites, reader: &Reader<'_>, ids: &[EntityId], mut batch: Batch) -> Result<Option<Batch>> {
    let limit = Limit::new(ids, batch.width());
    for &id in ids {
        for link in sites.links_of(reader.store(), id)? {
            let link = link?;
            let (site, badges) = (sites.id_of(link.host()), link.badges(reader)?.into_iter().map(Value::Entity));
            Row::append(&mut batch, id).entity(id).text(site).text(link.title()).text(&link.url()).members(badges);
            if limit.is_passed(batch.len(), &batch.text) {
                return limit.exceeded();
            }
        }
    }
    Ok(Some(batch))
}
