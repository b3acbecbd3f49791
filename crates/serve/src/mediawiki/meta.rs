//! `meta=siteinfo`, `userinfo`, `wikibase` and `tokens`: as much as client libraries ask before their first real call.

use serde_json::{Map, Value, json};
use wikimill_usage::Namespaces;

use super::call::{Call, Result};

/// The repository's namespaces that hold entities, and their content models.
const ENTITY_NAMESPACES: [(i32, &str, &str); 3] =
    [(0, "", "wikibase-item"), (120, "Property", "wikibase-property"), (146, "Lexeme", "wikibase-lexeme")];

pub fn about(call: &Call<'_>, meta: &str, query: &mut Map<String, Value>) -> Result<()> {
    let answer = match meta {
        "siteinfo" => return siteinfo(call, query),
        "userinfo" => json!({"id": 0, "name": "anonymous", "anon": call.yes(), "groups": ["*"], "rights": ["read"]}),
        "wikibase" => json!({
            "repo": {"url": {"base": call.server, "scriptpath": "/w", "articlepath": "/wiki/$1"}},
            "siteid": call.wiki_id(),
        }),
        // An anonymous user's token. With it a client gets as far as the refusal of its edit, which says why.
        _ => {
            let kinds = Some(call.values("type")?).filter(|kinds| !kinds.is_empty()).unwrap_or(vec!["csrf"]);
            kinds.into_iter().map(|kind| (format!("{}token", if kind == "*" { "csrf" } else { kind }), "+\\")).collect()
        }
    };
    query.insert(meta.into(), answer);
    Ok(())
}

fn siteinfo(call: &Call<'_>, query: &mut Map<String, Value>) -> Result<()> {
    let (names, wanted) = (call.namespaces()?, call.values("siprop")?);
    if wanted.contains(&"namespacealiases") {
        let (mut aliases, key) = (Vec::new(), if call.is_version_2() { "alias" } else { "*" });
        for (id, namespace) in &names.by_number {
            let others = namespace.aliases.iter().filter(|alias| **alias != namespace.name);
            aliases.extend(others.map(|alias| json!({"id": id, key: alias})));
        }
        query.insert("namespacealiases".into(), aliases.into());
    }
    if wanted.contains(&"extensions") {
        let own: &[_] = if call.is_repository() { &["WikibaseRepository", "WikibaseLexeme"] } else { &[] };
        let extensions = own.iter().chain(&["WikibaseClient"]).map(|name| json!({"type": "wikibase", "name": name}));
        query.insert("extensions".into(), extensions.collect());
    }
    query.insert("namespaces".into(), namespaces(call, names));
    query.insert("general".into(), general(call, names)?);
    Ok(())
}

fn case(call: &Call<'_>, names: &Namespaces, namespace: i32) -> &'static str {
    let by_rule = || call.wiki_id().ends_with("wiktionary");
    let is_sensitive = names.by_number.get(&namespace).and_then(|it| it.case_sensitive).unwrap_or_else(by_rule);
    if is_sensitive { "case-sensitive" } else { "first-letter" }
}

fn namespaces(call: &Call<'_>, names: &Namespaces) -> Value {
    let name_key = if call.is_version_2() { "name" } else { "*" };
    let entry = |id: i32, name: &str| {
        let mut entry = json!({"id": id, "case": case(call, names, id), name_key: name});
        if id != 0 {
            entry["canonical"] = Namespaces::canonical().by_number.get(&id).map_or(name, |it| &it.name).into();
        }
        entry
    };
    let mut all = Map::from_iter(names.by_number.iter().map(|(&id, it)| (id.to_string(), entry(id, &it.name))));
    for (id, name, model) in ENTITY_NAMESPACES.into_iter().filter(|_| call.is_repository()) {
        all.entry(id.to_string()).or_insert_with(|| entry(id, name))["defaultcontentmodel"] = model.into();
        all.entry((id + 1).to_string()).or_insert_with(|| entry(id + 1, &format!("{name} talk")));
    }
    all.into()
}

fn general(call: &Call<'_>, names: &Namespaces) -> Result<Value> {
    let path = if call.is_at_root { String::new() } else { format!("/{}", call.wiki_id()) };
    let base = call.store.map_or(wikimill_model::Namespaces::WIKIDATA, |store| &store.namespaces().base);
    Ok(json!({
        "sitename": "wikimill",
        // Clients refuse a version that they take to be too old for these modules.
        "generator": "MediaWiki 1.43.0",
        "wikiid": call.wiki_id(),
        "lang": call.language()?.unwrap_or("en".into()),
        "case": case(call, names, 0),
        "mainpage": "Main Page",
        "server": call.server,
        "servername": call.server.split_once("//").map(|(_, host)| host),
        "base": format!("{}/", call.server),
        "articlepath": format!("{path}/wiki/$1"),
        "scriptpath": format!("{path}/w"),
        "script": format!("{path}/w/index.php"),
        "timezone": "UTC",
        "timeoffset": 0,
        "thumblimits": {},
        "imagelimits": {},
        "magiclinks": {},
        "wikibase-conceptbaseuri": format!("{base}entity/"),
    }))
}
