//! `action=wbgetentities` and `action=wbgetclaims`.

use std::collections::HashSet;

use serde_json::{Value, json};
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind, Rank};
use wikimill_query::lookup::{Query, Resolver, Sources};
use wikimill_store::wikibase::{Dialect, JsonOptions, JsonWriter, Section, StatementFilter};
use wikimill_store::{Json, Store};

use super::call::{Call, Failure, MAX_VALUES, Result, wrong};
use crate::wikibase::{entity_of_statement, parse_id};

const GET_ENTITIES: &str = "wbgetentities";

fn no_such_entity(id: &str) -> Failure {
    let info = format!("Could not find an entity with the ID \"{id}\".");
    Failure::Request { code: "no-such-entity", info, id: Some(id.to_owned()) }
}

pub fn get_entities(call: &Call<'_>) -> Result<Vec<u8>> {
    let (store, ids) = (call.store()?, call.values("ids")?);
    let mut ids =
        ids.into_iter().map(|id| parse_id(id).ok_or_else(|| no_such_entity(id))).collect::<Result<Vec<_>>>()?;
    let ByTitle { items, missing, normalized } = by_title(call, store, !ids.is_empty())?;
    let (options, reader, mut seen) = (options(call, store)?, store.reader(), HashSet::new());
    ids.extend(items);
    ids.retain(|&id| seen.insert(id));

    let follows = call.text("redirects") != Some("no");
    let pair = |&id: &EntityId| Ok((if follows { store.resolve(id)? } else { id }, id));
    let pairs = ids.iter().map(pair).collect::<Result<Vec<_>>>()?;
    let per_entity = if options.sections.contains(&Section::Claims) { 24 << 10 } else { 512 };
    let mut text = Vec::with_capacity(ids.len() * per_entity);
    let spans = JsonWriter::new(&reader, &options).entities(&pairs, &mut text)?;

    let mut out = Vec::with_capacity(text.len() + 16 * ids.len() + 256);
    let mut json = Json(&mut out);
    json.open(b'{').key("entities").open(b'{');
    for ((target, id), span) in pairs.into_iter().zip(spans) {
        json.id(id).close(b':');
        match span {
            Some(span) if store.redirect_of(target)?.is_none() => json.raw(&text[span]),
            _ => json.open(b'{').key("id").id(id).key("missing").text("").close(b'}'),
        };
    }
    missing.iter().zip(1..).for_each(|(entry, number)| _ = json.key(&format!("-{number}")).value(entry));
    json.close(b'}');
    normalized.inspect(|entry| _ = json.key("normalized").value(json!({"n": entry})));
    json.key("success").number(1).close(b'}');
    Ok(out)
}

fn options(call: &Call<'_>, store: &Store) -> Result<JsonOptions> {
    let (props, manifest) = (call.values("props")?, store.manifest());
    let has = |prop| !call.flag("props") || props.contains(&prop);
    let with_urls = props.contains(&"sitelinks/urls");
    let is_wanted =
        |section: &Section| has(section.name(Dialect::Action)) || *section == Section::Sitelinks && with_urls;
    let sections = Vec::from_iter(Section::ALL.into_iter().filter(is_wanted));
    for section in sections.iter().filter(|section| call.flag("props") && !section.is_in(manifest)) {
        call.warn(GET_ENTITIES, format!("The store was made without {}.", section.name(Dialect::Action)));
    }
    let (mut languages, mut seen) =
        (Vec::from_iter(call.values("languages")?.into_iter().map(str::to_lowercase)), HashSet::new());
    languages.retain(|tag| seen.insert(tag.clone()));
    for tag in languages.iter().filter(|tag| !manifest.filter.keeps_language(tag)) {
        call.warn(GET_ENTITIES, format!("The store was made without the language \"{tag}\"."));
    }
    let host = |site: &str| Site::from_id(site).map_or_else(|| site.to_owned(), |site| site.host);
    let hosts = Vec::from_iter(call.values("sitefilter")?.into_iter().map(host));
    Ok(JsonOptions {
        with_info: has("info"),
        sections,
        with_urls,
        languages: Some(languages).filter(|languages| !languages.is_empty()),
        falls_back: call.flag("languagefallback"),
        hosts: Some(hosts).filter(|hosts| !hosts.is_empty()),
        ..JsonOptions::default()
    })
}

#[derive(Default)]
struct ByTitle {
    items: Vec<EntityId>,
    missing: Vec<Value>,
    normalized: Option<Value>,
}

fn by_title(call: &Call<'_>, store: &Store, has_ids: bool) -> Result<ByTitle> {
    let (sites, titles, mut found) = (call.values("sites")?, call.values("titles")?, ByTitle::default());
    let illegal = |info: &str| Err(wrong("params-illegal", info));
    match (sites.len(), titles.len()) {
        (0, _) | (_, 0) if has_ids => return Ok(found),
        (0, _) | (_, 0) => {
            return Err(wrong(
                "param-missing",
                "Either provide the item \"ids\" or pairs of \"sites\" and \"titles\".",
            ));
        }
        (1, 1) => {}
        _ if call.flag("normalize") => return illegal("Normalize is only allowed for exactly one site and one title."),
        (sites, titles) if sites != titles && sites.min(titles) > 1 => {
            return illegal("Must request one site, one title, or an equal number of sites and titles.");
        }
        _ => {}
    }
    let mut seen = HashSet::new();
    for (name, title) in sites.iter().flat_map(|&site| titles.iter().map(move |&title| (site, title))) {
        let unknown = || wrong("badvalue", format!("Unrecognized value for parameter \"sites\": {name}."));
        let host = Site::from_id(name).map(|site| site.host).or_else(|| store.site(name).map(|_| name.into()));
        let (links, title) = (store.site(&host.ok_or_else(unknown)?), title.trim().replace('_', " "));
        if !seen.insert((name, title.clone())) {
            continue;
        }
        if seen.len() > MAX_VALUES * 5 {
            return Err(wrong(
                "toomanyvalues",
                "Every site is tried with every title; give at most 2,500 combinations.",
            ));
        }
        let mut item = links.map(|links| links.item_of(&title)).transpose()?.flatten();
        if let Some(links) = links.filter(|_| item.is_none() && call.flag("normalize")) {
            let sources = Sources { store: Some(store), wikis: call.snapshot };
            let resolver =
                Resolver::new(sources, &Query { site: Some(name), ..Query::default() })?.with_optional_wikis();
            item = resolver.resolve(&title)?.first().and_then(|id| parse_id(id));
            let article = item.map(|item| links.sitelink_of(item)).transpose()?.flatten();
            found.normalized = article.map(|article| json!({"from": titles[0], "to": article.title()}));
        }
        match item {
            Some(item) => found.items.push(item),
            None => found.missing.push(json!({"site": name, "title": title, "missing": ""})),
        }
    }
    Ok(found)
}

pub fn get_claims(call: &Call<'_>) -> Result<Vec<u8>> {
    let (store, claim) = (call.store()?, call.text("claim"));
    let invalid = |id: &str| wrong("param-invalid", format!("{id:?} is not a valid id here."));
    let bad_claim = || wrong("invalid-guid", "Invalid claim guid.");
    let of_claim = claim.map(|claim| entity_of_statement(claim).ok_or_else(bad_claim)).transpose()?;
    let named = call.text("entity").map(|id| parse_id(id).ok_or_else(|| invalid(id))).transpose()?;
    let id = match (named, of_claim) {
        (Some(named), Some(other)) if named != other => {
            return Err(wrong("param-illegal", "If both entity and claim are given, they must name the same entity."));
        }
        _ => {
            named.or(of_claim).ok_or_else(|| wrong("param-missing", "Either the entity or the claim must be given."))?
        }
    };
    let property = |id: &str| parse_id(id).filter(|id| id.kind() == EntityKind::Property).ok_or_else(|| invalid(id));
    let statements = StatementFilter {
        property: call.text("property").map(property).transpose()?.map(EntityId::number),
        rank: call.text("rank").and_then(Rank::from_name),
        id: claim.map(String::from),
    };
    if store.redirect_of(id)?.is_some() {
        return Err(wrong("unresolved-redirect", "The given entity ID refers to a redirect, which is not supported."));
    } else if !store.has_entity(id)? {
        return Err(no_such_entity(&id.to_string()));
    } else if !Section::Claims.is_in(store.manifest()) {
        call.warn("wbgetclaims", "The store was made without claims.".into());
    }
    let with_references = !call.flag("props") || call.values("props")?.contains(&"references");
    let (options, mut out) = (JsonOptions { statements, with_references, ..JsonOptions::default() }, Vec::new());
    Json(&mut out).open(b'{').key("claims");
    JsonWriter::new(&store.reader(), &options).section(id, Section::Claims, &mut out)?;
    out.push(b'}');
    Ok(out)
}
