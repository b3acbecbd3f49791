//! `prop=pageprops` and `prop=info`, for a client wiki's pages and for the repository's.

use serde_json::{Map, Value, json};
use wikimill_model::EntityId;
use wikimill_model::site::Site;
use wikimill_model::title::write_article_url;
use wikimill_store::wikibase::page_of;
use wikimill_usage::Wiki;

use super::call::{Call, Result};

/// A page that exists.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Page {
    /// One that the wikis directory has, by its id.
    Wiki(u32),
    /// One that only a sitelink tells of, with its item.
    Linked(String, EntityId),
    /// An entity's own, in the repository.
    Entity(EntityId),
}

impl Page {
    pub fn id(&self) -> Option<u32> {
        if let Self::Wiki(id) = *self { Some(id) } else { None }
    }

    /// Its key in `query.pages`, and its entry.
    pub fn entry(&self, call: &Call<'_>, props: &[&str]) -> Result<(String, Value)> {
        let (mut info, mut page_props) = (Map::new(), Map::new());
        let (key, mut entry) = match *self {
            Self::Wiki(page) => {
                let (wiki, entry) = (call.wiki()?, page_entry(call.wiki()?, page)?);
                if props.contains(&"pageprops") {
                    let item = item_of(call, page, entry["title"].as_str())?;
                    page_props.extend(item.map(|item| ("wikibase_item".into(), json!(item))));
                }
                info.extend(wiki.page_language(page)?.map(|language| ("pagelanguage".into(), language.into())));
                info.extend(wiki.is_redirect(page)?.then(|| ("redirect".into(), call.yes())));
                (page.to_string(), entry)
            }
            Self::Linked(ref title, item) => {
                page_props.insert("wikibase_item".into(), json!(item));
                info.extend(call.language()?.map(|language| ("pagelanguage".into(), language.into())));
                (stand_in_key(0, item), json!({"ns": call.namespaces()?.split(title).0, "title": title}))
            }
            Self::Entity(id) => {
                let (store, (namespace, title)) = (call.store()?, page_of(id));
                let (page, mut entry) = (store.reader().page_info(id)?, json!({"ns": namespace, "title": title}));
                page.id.inspect(|&number| entry["pageid"] = number.into());
                for (name, count) in ["wb-claims", "wb-identifiers", "wb-sitelinks"].into_iter().zip(page.counts) {
                    page_props.extend(count.map(|count| (name.into(), count.to_string().into())));
                }
                info.insert("contentmodel".into(), format!("wikibase-{}", id.kind().name()).into());
                info.extend(page.revision.map(|revision| ("lastrevid".into(), revision.into())));
                info.extend(store.redirect_of(id)?.map(|_| ("redirect".into(), call.yes())));
                (page.id.map_or_else(|| stand_in_key(1 + id.kind() as u64, id), |number| number.to_string()), entry)
            }
        };
        if props.contains(&"info") {
            if call.values("inprop")?.contains(&"url")
                && let Some(url) = entry["title"].as_str().and_then(|title| self.url(call, title))
            {
                info.extend(["fullurl", "canonicalurl"].map(|key| (key.into(), url.clone().into())));
            }
            info.into_iter().for_each(|(key, value)| entry[key] = value);
        }
        for (module, namespace) in [("imageinfo", 6), ("categoryinfo", 14)] {
            if props.contains(&module) && entry["ns"] == namespace {
                call.warn(module, format!("wikimill has no {module} to give."));
            }
        }
        let wanted = call.values("ppprop")?;
        page_props.retain(|name, _| props.contains(&"pageprops") && (wanted.is_empty() || wanted.contains(&&**name)));
        if !page_props.is_empty() {
            entry["pageprops"] = page_props.into();
        }
        Ok((key, entry))
    }

    fn url(&self, call: &Call<'_>, title: &str) -> Option<String> {
        if let Self::Entity(_) = self {
            return Some(crate::wikibase::page_url(call.store?, title));
        }
        let mut url = Vec::new();
        write_article_url(&Site::from_id(call.wiki_id())?.host, title, &mut url);
        String::from_utf8(url).ok()
    }
}

/// The key of a page whose id is not known. Clients read keys as numbers, take a negative one for a missing page, and
/// merge replies by key. So it follows from the entity, and lies beyond the 32 bits of a page id. Each `series` has keys
/// of its own.
fn stand_in_key(series: u64, entity: EntityId) -> String {
    format!("{}{:010}", series + 1, entity.number())
}

pub fn page_entry(wiki: Wiki<'_>, page: u32) -> Result<Value> {
    Ok(match wiki.title(page)? {
        Some(title) => json!({"pageid": page, "ns": title.namespace, "title": title.prefixed}),
        None => json!({"pageid": page}),
    })
}

/// If both know it, the store's sitelink wins.
fn item_of(call: &Call<'_>, page: u32, title: Option<&str>) -> Result<Option<EntityId>> {
    let (wiki, links) = (call.wiki()?, call.links());
    if links.is_none() && !wiki.has_page_props() {
        call.warn(
            "pageprops",
            format!("The page_props table of {} was not imported, so items may be missing.", wiki.name()),
        );
    }
    match links.zip(title).map(|(links, title)| links.item_of(title)).transpose()?.flatten() {
        None => Ok(wiki.item(page)?),
        linked => Ok(linked),
    }
}
