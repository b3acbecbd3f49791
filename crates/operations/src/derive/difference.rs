//! What an update means for the remembered infoboxes. It is found before the commit, while the old store is there.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wikimill_model::EntityId;
use wikimill_query::{Control, IdSet, affected_rows};
use wikimill_store::{Lookup, Store};
use wikimill_usage::Wikis;

use super::{ARTICLES_AT_ONCE, Infobox};
use crate::error::Result;

pub struct Difference<'a> {
    pub old: &'a Store,
    /// For each wiki, the items whose articles may read something else now. Where a wiki is absent, all may.
    pub affected: BTreeMap<String, IdSet>,
    pub reselected: Reselected,
}

/// For each wiki, the items whose articles have gained or lost an infobox. Their usage need not show that.
#[derive(Default)]
pub struct Reselected(BTreeMap<String, IdSet>);

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    reselected: EntityId,
    wiki: &'a str,
}

impl<'a> Difference<'a> {
    /// `changed` has every id whose record may differ.
    pub fn find(
        wikis: &Wikis,
        (old, new): (&'a Arc<Store>, &Arc<Store>),
        changed: &[EntityId],
        control: &Control<'_>,
    ) -> Result<Self> {
        let mut difference = Self { old, affected: BTreeMap::new(), reselected: Reselected::default() };
        for (site, infoboxes) in Infobox::remembered_in(wikis)? {
            let (mut affected, mut reselected) = (Some(IdSet::default()), IdSet::default());
            for infobox in &infoboxes {
                let rows = affected_rows([old, new], changed, &infobox.request, control, true)?;
                let items = match &rows {
                    Some(rows) => Vec::from_iter(rows.iter()),
                    None => Vec::from_iter(linked_items(&[old, new], &site.host, control)?.iter()),
                };
                for items in items.chunks(ARTICLES_AT_ONCE) {
                    let (before, after) =
                        (infobox.selected(old, items, control)?, infobox.selected(new, items, control)?);
                    reselected
                        .extend(items.iter().copied().filter(|&item| before.contains(item) != after.contains(item)));
                }
                affected = affected.zip(rows).map(|(mut all, rows)| {
                    all |= &rows;
                    all
                });
            }
            difference.affected.extend(affected.map(|items| (site.id.clone(), items)));
            difference.reselected.0.insert(site.id, reselected);
        }
        Ok(difference)
    }
}

/// The items that have an article on this host in any of the stores.
pub fn linked_items(stores: &[&Arc<Store>], host: &str, control: &Control<'_>) -> Result<IdSet> {
    let mut items = IdSet::default();
    for store in stores {
        let linked = store.look_up(&Lookup::Site(host.to_owned()), &control.resources)?;
        store.ids(&linked).try_for_each(|item| item.map(|item| items.insert(item)))?;
    }
    Ok(items)
}

impl Reselected {
    pub fn has(&self, wiki: &str, item: EntityId) -> bool {
        self.0.get(wiki).is_some_and(|items| items.contains(item))
    }

    /// As JSON lines.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for (wiki, items) in &self.0 {
            for reselected in items.iter() {
                serde_json::to_writer(&mut *out, &Line { reselected, wiki })?;
                out.write_all(b"\n")?;
            }
        }
        Ok(())
    }

    /// Takes a line if [`Self::write`] wrote it.
    pub fn read(&mut self, line: &[u8]) -> bool {
        let own =
            line.starts_with(br#"{"reselected""#).then(|| serde_json::from_slice::<Line<'_>>(line).ok()).flatten();
        own.map(|line| self.0.entry(line.wiki.to_owned()).or_default().insert(line.reselected)).is_some()
    }
}
