//! Derived usage is complete: every edit that changes a row reaches that row's page.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

const ITEMS: u32 = 14;

/// Each wiki shows one kind of path.
const INFOBOXES: [(&str, &str); 10] = [
    ("enwiki", "P131+.label"),
    ("dewiki", "P131+[class Q1]:first.label"),
    ("frwiki", "P131[not /P582]*"),
    ("itwiki", "P131:at(2001).P31:all"),
    ("eswiki", "count(P131.P279)"),
    ("nlwiki", "P31[.rank=normal].statement"),
    ("svwiki", "P131.sitelinks"),
    ("plwiki", "P31:all.P279*:first"),
    ("jawiki", "P131+.P625.km(1,1)"),
    ("ptwiki", "P131[count(P31)>1 or P279 in (Q2, Q3)]"),
];

fn snak(property: &str, kind: &str, value: Value) -> Value {
    json!({"snaktype": "value", "property": property, "datavalue": {"type": kind, "value": value}})
}

fn statement(rng: &mut Rng, item: u32, property: &str) -> Value {
    let entity = |id| format!("http://www.wikidata.org/entity/Q{id}");
    let main = match property {
        "P625" => snak(
            property,
            "globecoordinate",
            json!({"latitude": rng.u8(..9), "longitude": 0, "precision": 1, "globe": entity(2)}),
        ),
        _ => snak(
            property,
            "wikibase-entityid",
            json!({"entity-type": "item", "id": format!("Q{}", rng.u32(1..=ITEMS))}),
        ),
    };
    let (id, rank) =
        (format!("Q{item}${}", rng.u32(..)), ["deprecated", "normal", "normal", "preferred"][rng.usize(..4)]);
    json!({"id": id, "rank": rank, "mainsnak": main, "qualifiers": qualifiers(rng)})
}

fn qualifiers(rng: &mut Rng) -> Value {
    let property = ["P580", "P582", "P585"][rng.usize(..3)];
    let time = json!({"time": format!("+200{}-01-01T00:00:00Z", rng.u8(..4)), "precision": 9, "calendarmodel": "http://www.wikidata.org/entity/Q1985727"});
    if rng.bool() { json!({property: [snak(property, "time", time)]}) } else { json!({}) }
}

fn edit(rng: &mut Rng, number: u32, item: &mut Value) {
    item["lastrevid"] = json!(item["lastrevid"].as_u64().unwrap() + 1);
    let property = ["P131", "P131", "P31", "P279", "P625"][rng.usize(..5)];
    let statements = item["claims"][property].as_array_mut().unwrap();
    match (rng.u8(..9), statements.last_mut()) {
        (0, _) => item["labels"]["en"] = json!({"language": "en", "value": format!("n{}", rng.u8(..))}),
        (1, _) => item["sitelinks"]["nowiki"] = json!({"site": "nowiki", "title": format!("T{number}"), "badges": []}),
        (2, Some(_)) => _ = statements.pop(),
        (3, Some(last)) => last["rank"] = json!(["deprecated", "normal", "preferred"][rng.usize(..3)]),
        (4, Some(last)) => last["qualifiers"] = qualifiers(rng),
        (5, Some(last)) => last["id"] = json!(format!("Q{number}${}", rng.u32(..))),
        _ => statements.push(statement(rng, number, property)),
    }
}

fn item(rng: &mut Rng, number: u32) -> Value {
    let links = INFOBOXES
        .map(|(site, _)| (site.to_owned(), json!({"site": site, "title": format!("T{number}"), "badges": []})));
    let claims = json!({"P131": [], "P31": [], "P279": [], "P625": []});
    let mut item = json!({"type": "item", "id": format!("Q{number}"), "lastrevid": 1, "modified": "2020-01-01T00:00:00Z", "labels": {}, "claims": claims, "sitelinks": Value::from_iter(links)});
    (0..9).for_each(|_| edit(rng, number, &mut item));
    item
}

#[test]
fn every_edit_that_changes_a_row_reaches_its_page() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(3));
    let items = Vec::from_iter((1..=ITEMS).map(|number| item(&mut rng, number)));
    let columns = Vec::from_iter(INFOBOXES.iter().map(|(wiki, path)| format!("{wiki}={path}"))).join(",");
    let rows_of = |store: &str, items: &[Value]| {
        sandbox.feed(&format!("convert - -o {store} --force"), &json_lines(items.iter().cloned()));
        parse_lines(&sandbox.ok(&["extract", store, "--format", "jsonl", "--columns", &columns]))
    };
    let (before, mut wikis_with_changes) = (rows_of("old", &items), BTreeSet::new());
    for (wiki, path) in INFOBOXES {
        sandbox.ok(&[
            "usage",
            "derive",
            "w",
            "old",
            "--wiki",
            wiki,
            "--lang",
            "en",
            "--limits",
            "none",
            "--columns",
            path,
        ]);
    }
    for _ in 0..70 {
        let (mut edited, number) = (items.clone(), rng.u32(1..=ITEMS));
        edit(&mut rng, number, &mut edited[number as usize - 1]);
        let after = rows_of("new", &edited);
        let notices = parse_lines(&sandbox.feed("dispatch w", &sandbox.ask("diff old new")));
        for ((wiki, path), row) in
            INFOBOXES.into_iter().flat_map(|infobox| (0..before.len()).map(move |row| (infobox, row)))
        {
            let title = json!(format!("T{}", row + 1));
            let is_reached = notices
                .iter()
                .any(|notice| notice["wiki"] == wiki && notice["titles"].as_array().unwrap().contains(&title));
            if before[row][wiki] != after[row][wiki] {
                assert!(is_reached, "{path} of {title} changed with {}", edited[number as usize - 1]);
                wikis_with_changes.insert(wiki);
            }
        }
    }
    assert_eq!(wikis_with_changes.len(), INFOBOXES.len(), "{wikis_with_changes:?}");
}

#[test]
fn what_no_aspect_can_express_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o old", &json_lines((1..=ITEMS).map(|number| item(&mut Rng::with_seed(1), number))));
    for columns in ["^P131", "label,count(^P131)", "P31[^P279].label", "enwiki.redirects", "P31.revision", "modified"] {
        let message = sandbox.fails(1, &["usage", "derive", "w", "old", "--wiki", "enwiki", "--columns", columns]);
        assert!(message.contains("no usage aspect can express that"), "{message}");
    }
    assert!(!sandbox.path("w").exists());
}
