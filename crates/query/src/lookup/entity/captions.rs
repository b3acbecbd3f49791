//! What to show in place of an id.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Serialize;
use wikimill_model::language::fallbacks;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, Kind};
use wikimill_store::{
    ALL_LANGUAGES, Access, Entity, INSTANCE_OF, Lookup, RankScope, SUBCLASS_OF, StatementsWanted, Store, TermKind,
    Wanted,
};

use crate::lookup::terms_of;
use crate::syntax::language_tag;
use crate::{Fragment, Languages, Result};

/// The address of an identifier's page, with `$1` for the identifier.
const FORMATTER_URL: u32 = 1630;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Caption {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Set only if the label is in none of the wanted languages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Of a property.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub datatype: Option<String>,
    /// Of a property: the address of a value's page, with `$1` for the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formatter: Option<String>,
    /// Of an item that has instances or subclasses: about how many direct instances.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<u64>,
}

/// Those of which the store knows nothing are left out.
pub type Captions = BTreeMap<EntityId, Caption>;

/// The caption of each of `ids`, or of the entity that it was merged into.
///
/// A label in none of `languages` is taken from any other, and failing that from an article's title. Descriptions in
/// most languages cost a page each, so they come only `with_details`, as do the sizes of classes.
pub fn captions(
    store: &Store,
    ids: impl IntoIterator<Item = EntityId>,
    languages: &Languages,
    with_details: bool,
) -> Result<Captions> {
    let mut ids = Vec::from_iter(ids);
    ids.sort_unstable();
    ids.dedup();
    let targets = store.resolve_all(&ids)?;
    let terms = |kind, is_wanted: bool| match is_wanted && store.manifest().kinds().contains(Kind::Terms) {
        true => terms_of(store, targets.iter().copied(), kind, languages),
        false => Ok(HashMap::new()),
    };
    let mut found = HashMap::<EntityId, Caption>::new();
    for (id, label) in terms(TermKind::Label, true)? {
        found.entry(id).or_default().label = Some(label);
    }
    let in_pages = |id: &EntityId| id.kind() == EntityKind::Property || !found.contains_key(id);
    let (in_pages, chain) = (Vec::from_iter(targets.iter().copied().filter(in_pages)), languages.chain(None));
    store.reader().visit(&in_pages, |entity| {
        let caption = found.entry(entity.id()).or_default();
        caption.datatype = entity.datatype()?;
        if caption.label.is_none() {
            (caption.language, caption.label) = any_name(store, entity, &chain)?.unzip();
            caption.language.take_if(|language| chain.contains(language));
        }
        Ok(())
    })?;
    for (id, description) in terms(TermKind::Description, with_details)? {
        found.entry(id).or_default().description = Some(description);
    }
    for &id in targets.iter().filter(|id| with_details && id.kind() == EntityKind::Item) {
        let holders = |property| store.estimate(&Lookup::Items { property, items: vec![id], scope: RankScope::Best });
        let instances = holders(INSTANCE_OF)?.rows;
        found.entry(id).or_default().instances = (instances > 0 || holders(SUBCLASS_OF)?.rows > 0).then_some(instances);
    }
    add_formatters(store, &mut found)?;
    found.retain(|_, caption| *caption != Caption::default());
    Ok(ids.into_iter().zip(targets).filter_map(|(id, target)| Some((id, found.get(&target)?.clone()))).collect())
}

/// A language and a name in it. The same store always gives the same one.
fn any_name(
    store: &Store,
    entity: &Entity<'_, '_>,
    chain: &[String],
) -> wikimill_store::Result<Option<(String, String)>> {
    let mut names = Vec::new();
    if entity.id().root().kind() == EntityKind::Lexeme {
        let lexical = entity.lexical()?;
        names = [lexical.lemmas, lexical.representations, lexical.glosses].concat();
    }
    for kind in [TermKind::Label, TermKind::Alias] {
        if names.is_empty() {
            entity.terms(kind, |_| true, |tag, text| names.push((tag, text)))?;
        }
    }
    let place = |tag: &str| chain.iter().position(|wanted| wanted == tag).unwrap_or(chain.len());
    // Of two names that the reader did not ask for, more readers can make out the one in Latin letters.
    if let Some((tag, text)) = names.into_iter().min_by_key(|&(tag, text)| (place(tag), !text.is_ascii(), tag, text)) {
        return Ok(Some((tag.into(), text.into())));
    }
    if entity.id().kind() != EntityKind::Item {
        return Ok(None);
    }
    let link = store.sitelinks_of(entity.id())?.next().transpose()?;
    let language_of = |host| Site::from_host(host).map_or("und".into(), |site| site.language);
    Ok(link.as_ref().map(|link| (language_of(link.host()), link.title().into())))
}

fn add_formatters(store: &Store, found: &mut HashMap<EntityId, Caption>) -> Result<()> {
    let mut properties = Vec::from_iter(found.keys().copied().filter(|id| id.kind() == EntityKind::Property));
    properties.sort_unstable();
    let wanted = vec![Wanted::Statements(StatementsWanted { property: FORMATTER_URL, ..Default::default() })].into();
    Ok(store.reader().read_in_pieces(&properties, &wanted, Access::Random, |ids, facts| {
        for (id, values) in ids.iter().zip(facts[0].values.iter()) {
            let first = values.iter().filter_map(|&value| facts[0].value(value).literal()).min();
            found.entry(*id).or_default().formatter = first.map(String::from);
        }
    })?)
}

/// The languages to try for a reader of `tag`, by MediaWiki's fallbacks, as far as the store has kept them.
pub fn fallback_chain(store: Option<&Store>, tag: &str) -> Result<Vec<String>> {
    let (tag, kept) =
        (language_tag(&Fragment::new(tag))?, store.and_then(|it| it.manifest().filter.languages.as_ref()));
    let mut chain = Vec::from_iter(fallbacks(&tag).into_iter().map(String::from));
    if let Some(kept) = kept {
        chain.retain(|tag| kept.contains(tag));
        if chain.iter().all(|tag| tag == ALL_LANGUAGES) {
            chain.splice(..0, kept.iter().find(|tag| *tag != ALL_LANGUAGES).cloned());
        }
    }
    Ok(chain)
}

/// The languages in which the store has labels, ascending. Without columns only a filter or the sites can tell.
pub fn languages_in(store: &Store) -> Vec<String> {
    let manifest = store.manifest();
    let mut tags = match &manifest.filter.languages {
        Some(kept) => Vec::from_iter(kept.iter().cloned()),
        None if manifest.has_columns() => manifest.term_columns.clone(),
        None => store.hosts().into_iter().filter_map(|host| Some(Site::from_host(host)?.language)).collect(),
    };
    tags = tags.iter().filter_map(|tag| language_tag(&Fragment::new(tag)).ok()).collect();
    tags.retain(|tag| tag != ALL_LANGUAGES);
    tags.sort_unstable();
    tags.dedup();
    tags
}
