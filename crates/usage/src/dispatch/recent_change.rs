//! Events of Wikimedia's streams: `recentchange`, which has an edit summary in place of a diff, and
//! `page-properties-change`, which tells when a page is connected to an item.

use serde_json::Value;
use wikimill_model::site::Site;
use wikimill_model::{EntityId, EntityKind};

use super::summary::Summary;
use super::{Action, Change, Touched};
use crate::Invalid;

/// Refuses a repository whose events cannot be turned into changes.
pub fn check_repository(repository: &str) -> Result<(), Invalid> {
    if repository == "commonswiki" {
        let why = "the events of commonswiki lack the page id that a MediaInfo id is made from; dispatch its rows of \
            wb_changes instead, without naming a repository";
        return Err(Invalid(why.into()));
    }
    Ok(())
}

/// Parses an event in which a page gains or loses its item. Such a page may have no usage yet, and the item's edit
/// summary may not name it.
pub fn parse_page_properties(event: &Value) -> Result<Option<Change>, Invalid> {
    // A page that moves to another item is refreshed once, as the new item's.
    let item = ["added_properties", "removed_properties"].iter().find_map(|key| event[key]["wikibase_item"].as_str());
    let Some(item) = item.filter(|_| event["meta"]["domain"] != "canary") else { return Ok(None) };
    let entity = item.parse::<EntityId>().map_err(|error| Invalid(error.to_string()))?;
    let page = event["page_id"].as_u64().and_then(|page| u32::try_from(page).ok());
    let (Some(wiki), Some(page)) = (event["database"].as_str(), page) else {
        return Err(Invalid(r#"the event has no "database" and "page_id""#.into()));
    };
    let mut touched = Touched::default();
    touched.add_titles(wiki, event["page_title"].as_str());
    touched.linked_pages.insert((wiki.to_owned(), page));
    Ok(Some(Change::new(entity, Action::Update, touched)))
}

pub fn parse(event: &Value, repository: &str) -> Result<Option<Change>, Invalid> {
    check_repository(repository)?;
    let text = |key: &str| event[key].as_str();
    let domain = text("server_name").or(event["meta"]["domain"].as_str());
    let is_ours = match (text("wiki"), domain) {
        (Some(wiki), _) => wiki == repository,
        (None, Some(domain)) => Site::from_host(domain).is_some_and(|site| site.id == repository),
        (None, None) => true,
    };
    if !is_ours || event["meta"]["domain"] == "canary" {
        return Ok(None);
    }
    let summary = text("comment").and_then(Summary::parse);
    let action = match (text("type"), text("log_type"), text("log_action")) {
        (Some("categorize" | "external"), ..) => return Ok(None),
        (Some("log"), Some("delete"), Some("delete" | "delete_redir") | None) => Action::Remove,
        (Some("log"), Some("delete"), Some("restore")) => Action::Restore,
        (Some("log"), Some("import"), _) => Action::Update,
        (Some("log"), ..) => return Ok(None),
        (Some("new"), ..) => Action::Add,
        _ if summary.as_ref().is_some_and(|summary| summary.key == "wbcreateredirect") => Action::Remove,
        _ => Action::Update,
    };
    let title = text("title").ok_or_else(|| Invalid(r#"the event has no "title""#.into()))?;
    let Some(entity) = entity_of_page(title) else {
        let must_be_item = repository == "wikidatawiki" && !title.contains(':');
        return if must_be_item { Err(Invalid(format!("{title:?} is not an item's id"))) } else { Ok(None) };
    };
    // Summaries on other kinds of entity do not say which of its parts they are about.
    let is_plain = matches!(entity.kind(), EntityKind::Item | EntityKind::Property);
    let trusted = is_plain && matches!(text("type"), Some("edit") | None);
    let told = summary.and_then(Summary::touched).map(|mut touched| {
        if !trusted {
            touched.unite(Touched::everything());
        }
        touched
    });
    Ok(Some(Change {
        user: text("user").map(str::to_owned),
        revision: event["revision"]["new"].as_u64(),
        ..Change::new(entity, action, told.unwrap_or_else(Touched::everything))
    }))
}

fn entity_of_page(title: &str) -> Option<EntityId> {
    match title.split_once(':') {
        None => EntityId::parse(title.as_bytes()),
        Some(("Item" | "Property" | "Lexeme" | "EntitySchema", id)) => EntityId::parse(id.as_bytes()),
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const EVERYTHING: &str = "A C CQR D L O S T";

    fn read(event: Value) -> Option<String> {
        let change = parse(&event, "wikidatawiki").unwrap()?;
        let aspects = change.touched.aspects.iter().map(ToString::to_string);
        let titles = change.touched.titles.iter().map(|(site, titles)| format!("{site}={titles:?}"));
        Some(aspects.chain(titles).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_summary_narrows_only_what_it_rules_out() {
        for (comment, expected) in [
            ("/* wbsetlabel-set:1|nl */ Zilverbeek", "L.nl"),
            ("/* wbsetaliases-add-remove:2|pt-br */ a, b", "A.pt-br"),
            ("/* wbeditentity-update-languages-short:0||nl, de */ bot", "A.de A.nl D.de D.nl L.de L.nl"),
            ("/* wbeditentity-update-languages:0||80 */", "A D L"),
            ("/* wbeditentity-update-languages-and-other-short:0||nl */", EVERYTHING),
            ("/* wbsetclaim-create:2||1 */ [[Property:P6]]: [[Q5]], see [[Property:P7]]", "C.P6 CQR.P6"),
            ("/* wbsetclaim-update-rank:2||1 */ [[Property:P6]]: [[Q5]]", "C.P6 CQR.P6"),
            ("/* wbsetclaim-update:2||1 */ [[Prope...", "C CQR"),
            ("/* wbremoveclaims-remove:2| */ [[Property:P6]]: [[Q5]]", "C CQR"),
            ("/* wbsetreference-add:2| */ [[Property:P6]]: [[Q5]]", "CQR.P6"),
            ("/* wbsetqualifier-add:1| */ [[Property:P580]]: 2020", "CQR"),
            ("/* wbsetsitelink-set-badges:1|nlwiki */ Q17437796", "S"),
            ("/* wbsetsitelink-add:1|enwiki */ Paris, Texas", r#"S enwiki={"Paris", "Paris, Texas"}"#),
            ("/* clientsitelink-update:0|nlwiki|nlwiki:A:B|nlwiki:C */", r#"S nlwiki={"A:B", "C"}"#),
            (
                "/* wblinktitles-connect:2| */ enwiki:A, dewiki:B",
                r#"A C CQR D L O S T dewiki={"B"} enwiki={"A", "A, dewiki:B"}"#,
            ),
            ("/* wbcreateredirect:0||Q7|Q8 */", EVERYTHING),
            ("/* wbmergeitems-from:0||Q8 */", EVERYTHING),
            ("/* wbremovereferences-remove:1| */ [[Property:P6]]: [[Q5]]", "CQR.P6"),
            ("/* wbremovereferences-update:0||2 */ [[Property:P854]]: dead", "CQR"),
            ("/* wbremovereferences-update:1||2 */ [[Property:P854]]: dead", "CQR"),
            ("/* wbremoveclaims-update:1||2 */ [[Property:P6]]: wrong", "C CQR"),
            ("/* wbsetclaim-update:0| */ [[Property:P6]] is better", "C CQR"),
            ("/* wbeditentity-statements-single-property-update:0||1 */ [[Property:P6]] is better", "C CQR"),
            ("/* wbmergeitems-to:0||Q8 */", EVERYTHING),
            ("/* undo:0||12|Someone */ /* wbsetlabel-set:1|nl */", EVERYTHING),
            ("Reverted: /* wbsetlabel-set:1|nl */", EVERYTHING),
        ] {
            let event = json!({"wiki": "wikidatawiki", "type": "edit", "title": "Q7", "comment": comment});
            assert_eq!(read(event).unwrap(), expected, "{comment}");
        }
    }

    #[test]
    fn only_changes_to_the_repositorys_entities_count() {
        let log = |action| json!({"wiki": "wikidatawiki", "type": "log", "log_type": "delete", "log_action": action, "title": "Lexeme:L7"});
        assert_eq!(read(log("delete")).unwrap(), EVERYTHING);
        assert_eq!(read(log("revision")), None);
        let import = json!({"wiki": "wikidatawiki", "type": "log", "log_type": "import", "title": "Q7"});
        assert_eq!(read(import).unwrap(), EVERYTHING);
        assert!(parse(&json!({"wiki": "commonswiki", "type": "edit", "title": "File:A.jpg"}), "commonswiki").is_err());
        assert_eq!(read(json!({"wiki": "enwiki", "type": "edit", "title": "Q7"})), None);
        assert_eq!(read(json!({"wiki": "wikidatawiki", "type": "edit", "title": "Talk:Q7"})), None);
        assert_eq!(read(json!({"meta": {"domain": "canary"}, "wiki": "wikidatawiki", "title": "Q7"})), None);
    }
}
