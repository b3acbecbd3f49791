use super::*;
use crate::support::shared;

#[test]
fn every_shared_case_reaches_exactly_its_pages() {
    let Some(path) = shared("data/dispatch/cases.jsonl") else { return };
    let cases = parse_lines(&std::fs::read_to_string(path).unwrap());
    assert!(cases.len() >= 34);
    for case in cases {
        let (sandbox, wiki) = (Sandbox::new(), case["site"].as_str().unwrap());
        let list = |key: &str| case[key].as_array().cloned().unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let row = |row: Value| (text(&row["entity"]), text(&row["aspect"]), row["page"].as_u64().unwrap());
        sandbox.feed("import w", &usage_dump(wiki, list("usages").into_iter().map(row)));
        let titles = case["pages"].as_object().into_iter().flatten();
        let updates = titles
            .map(|(title, page)| json!({"wiki": wiki, "page": page, "title": title}))
            .chain(list("connected").into_iter().map(|it| {
                json!({"wiki": wiki, "page": it["page"], "item": it["entity"], "language": it["language"],
                    "local_description": it["local_description"]})
            }))
            .chain(list("deleted_pages").into_iter().map(|page| json!({"wiki": wiki, "page": page, "op": "delete"})));
        sandbox.feed("usage set w", &json_lines(updates));
        let mut expected: Vec<_> =
            [list("expected"), list("also_expected")].concat().iter().flat_map(Value::as_u64).collect();
        expected.sort_unstable();
        for _ in 0..2 {
            let notices = parse_lines(&sandbox.feed("dispatch w", &case["change"].to_string()));
            assert_eq!(pages_of(&notices), expected, "{}", case["name"]);
            sandbox.ask("usage compact w");
        }
    }
}

const ASPECTS: [&str; 9] = ["L.en", "L", "D.en", "A.en", "C.P6", "CQR.P6", "S", "O", "X"];

/// Page `n` holds the `n`th of [`ASPECTS`] on Q1.
fn one_page_per_aspect() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .feed("import w", &usage_dump("enwiki", (1..).zip(ASPECTS).map(|(page, key)| ("Q1".into(), key.into(), page))));
    sandbox
}

#[test]
fn every_shape_of_change_is_read() {
    let sandbox = one_page_per_aspect();
    let (kind, diff) =
        ("wikibase-item~update", json!({"arrayFormatVersion": 1, "statementChanges": ["P6"], "siteLinkChanges": []}));
    let info = json!({"compactDiff": diff.to_string(), "metadata": {"user_text": "A"}});
    let event = |comment: &str| json!({"wiki": "wikidatawiki", "type": "edit", "title": "Q1", "comment": comment});
    let everything = &[1, 2, 3, 4, 5, 6, 7, 8, 9][..];
    for (change, pages) in [
        (json!({"type": kind, "object_id": "Q1", "compactDiff": diff.to_string()}), &[5, 6, 9][..]),
        (json!({"change_type": kind, "change_object_id": "q1", "change_info": info.to_string()}), &[5, 6, 9]),
        (json!({"type": kind, "object_id": "Q1", "info": {"compactDiff": diff}}), &[5, 6, 9]),
        (
            json!({"type": kind, "object_id": "Q1", "compactDiff": {"statementChanges": [], "otherChanges": true}}),
            &[4, 8, 9],
        ),
        (json!({"type": kind, "object_id": "Q1", "compactDiff": {"labelChanges": {"2": "en"}}}), &[1, 2, 9]),
        (json!({"type": kind, "object_id": "Q1", "compactDiff": {"futureChanges": ["en"]}}), everything),
        (json!({"type": kind, "object_id": "Q1"}), everything),
        (event("/* wbsetlabel-set:1|de */ x"), &[2, 9]),
        (event("/* wbsetqualifier-add:1| */ [[Property:P580]]: x"), &[6, 9]),
        (event("/* wbeditentity-update:0| */"), everything),
        (json!({"wiki": "enwiki", "type": "edit", "title": "Q1"}), &[]),
    ] {
        assert_eq!(pages_of(&parse_lines(&sandbox.feed("dispatch w", &change.to_string()))), pages, "{change}");
    }
    let captured = format!(":ok\n\nevent: message\nid: [1]\ndata: {}\n\n", event("/* wbsetaliases-add:1|en */ x"));
    assert_eq!(pages_of(&parse_lines(&sandbox.feed("dispatch w", &captured))), [4, 9]);
}

#[test]
fn an_event_on_a_lexeme_reaches_its_forms_and_senses() {
    let sandbox = Sandbox::new();
    let rows = (1..).zip(["L7", "L7-F2", "L7-S1", "L8-S1", "Q7"]).map(|(page, id)| (id.into(), "X".into(), page));
    sandbox.feed("import w", &usage_dump("enwiki", rows));
    let pages = |change: Value| pages_of(&parse_lines(&sandbox.feed("dispatch w", &change.to_string())));
    assert_eq!(pages(json!({"wiki": "wikidatawiki", "type": "edit", "title": "Lexeme:L7"})), [1, 2, 3]);
    assert_eq!(pages(json!({"type": "wikibase-lexeme~update", "object_id": "L7", "compactDiff": {}})), [1]);
}

#[test]
fn one_users_run_on_an_entity_becomes_one_notice() {
    let sandbox = one_page_per_aspect();
    let edit = |user: &str, revision: u64, diff: Value| {
        json!({"type": "wikibase-item~update", "object_id": "Q1", "revision_id": revision,
            "info": {"compactDiff": diff, "metadata": {"user_text": user}}})
    };
    let changes = [
        edit("A", 1, json!({"labelChanges": ["de"]})),
        label_change("Q2"),
        edit("A", 2, json!({"descriptionChanges": ["en"]})),
        edit("B", 3, json!({})),
    ];
    sandbox.write("changes.jsonl", json_lines(changes));
    let notices = parse_lines(&sandbox.ask("dispatch w changes.jsonl"));
    let first = json!({"wiki": "enwiki", "entity": "Q1", "pages": [2, 3, 9], "aspects": ["D.en", "L.de"],
        "usages": {"D.en": [3], "L": [2], "X": [9]}, "action": "update", "changes": 2, "revision": 2});
    assert_eq!((&notices[0], pages_of(&notices[1..])), (&first, vec![8, 9]));
}

#[test]
fn a_hot_entity_comes_in_bounded_notices_after_the_others() {
    let sandbox = Sandbox::new();
    let rows = (1..=4500).map(|page| ("Q1".into(), "L.en".into(), page)).chain([("Q2".into(), "L".into(), 9000)]);
    sandbox.feed("import w", &usage_dump("enwiki", rows.chain([("Q1".into(), "O".into(), 9001)])));
    let deletion = json!({"type": "wikibase-item~remove", "object_id": "Q1", "compactDiff": {}});
    sandbox.write("changes.jsonl", json_lines([label_change("Q1"), deletion, label_change("Q2")]));
    let notices = parse_lines(&sandbox.ask("dispatch w changes.jsonl"));
    assert_eq!(notices.len(), 7);
    assert!(pages_of(&notices).into_iter().eq([9000].into_iter().chain(1..=4500).chain([9001])));
}

#[test]
fn the_outbox_repeats_messages_until_they_are_acknowledged() {
    let sandbox = Sandbox::with_labels(&["dewiki", "enwiki"], 2100);
    for pages in [1..=1000, 1001..=2100] {
        assert_eq!(sandbox.feed("dispatch w --queue", &json_lines(pages.map(|n| label_change(&format!("Q{n}"))))), "");
    }
    let read = |options: &str| parse_lines(&sandbox.ask(&format!("outbox read w --wiki enwiki{options}")));
    assert!(pages_of(&read("")).into_iter().eq(1..=2100));
    assert!(read("").iter().all(|message| message["cursor"] == message["pages"][0]));
    assert_eq!(pages_of(&read(" --after 1023 --limit 2")), [1024, 1025]);
    sandbox.ask("outbox ack w 2050 --wiki enwiki");
    sandbox.ask("outbox ack w 7 --wiki enwiki");
    assert!(pages_of(&read(" --after 3")).into_iter().eq(2051..=2100));
    assert_eq!(sandbox.ask("outbox status w"), "dewiki\t2100\t0\t2100\nenwiki\t50\t2050\t2100\n");
    assert_eq!(sandbox.path("w/outbox/wikis/enwiki").read_dir().unwrap().count(), 1);
    assert!(sandbox.fails(1, &["outbox", "ack", "w", "2101", "--wiki", "enwiki"]).contains("ends at cursor 2100"));
}

#[test]
fn merges_deletions_and_moves_reach_pages_that_their_diffs_do_not_name() {
    let sandbox = Sandbox::new();
    let pages = [
        json!({"wiki": "enwiki", "page": 1, "usages": ["Q2#C.P19"]}),
        json!({"wiki": "enwiki", "page": 2, "usages": ["L7-S1#O"]}),
        json!({"wiki": "enwiki", "page": 3, "item": "Q84"}),
    ];
    sandbox.feed("usage set w", &json_lines(pages));
    let changes = [
        json!({"type": "wikibase-item~remove", "object_id": "Q2", "compactDiff": {}, "redirect": "Q3"}),
        json!({"type": "wikibase-lexeme~remove", "object_id": "L7", "compactDiff": {"otherChanges": true}}),
        json!({"type": "edit", "title": "Q84", "comment": "/* wbsetsitelink-set:1|enwiki */ Other"}),
    ];
    assert_eq!(pages_of(&parse_lines(&sandbox.feed("dispatch w", &json_lines(changes)))), [1, 2, 3]);
    assert_eq!(sandbox.run_with_input(&["dispatch", "w"], br#"{"title":"hello"}"#).code, 3);
}

#[test]
fn a_saved_stream_is_read_however_its_events_are_split() {
    let sandbox = Sandbox::with_labels(&["enwiki"], 3);
    let event =
        |n| format!("event: message\ndata: {{\"wiki\":\"wikidatawiki\",\nid: {n}\ndata:\"title\":\"Q{n}\"}}\n\n");
    let saved = format!("\u{feff}:ok\n\n{}event: error\ndata: lagged\n\n{}{}", event(1), event(2), event(3).trim_end());
    for text in [saved.clone(), saved.replace('\n', "\r\n"), saved.replace('\n', "\r"), saved.replace("\n\n", "\n")] {
        let run = sandbox.run_with_input(&["dispatch", "w"], text.as_bytes());
        assert!(run.code == 0 && run.stderr.contains("lagged"), "{}", run.stderr);
        assert_eq!(pages_of(&parse_lines(&run.stdout)), [1, 2, 3]);
    }
    let cut = sandbox.run_with_input(&["dispatch", "w"], &saved.as_bytes()[..saved.len() - 3]);
    assert_eq!((cut.code, pages_of(&parse_lines(&cut.stdout))), (3, vec![1, 2]));
}

#[test]
fn a_newly_connected_page_is_reached_though_it_has_no_usage() {
    let sandbox = Sandbox::with_labels(&["enwiki"], 1);
    sandbox.feed("usage set w", r#"{"wiki":"enwiki","page":8,"title":"Paris, Texas"}"#);
    let properties = |key: &str, wiki: &str, properties: Value| json!({"meta": {}, "database": wiki, "page_id": 9, "page_title": "New_page", key: properties});
    for (event, pages) in [
        (
            json!({"type": "edit", "title": "Q7", "comment": "/* wbsetsitelink-add:1|enwiki */ Paris, Texas, ok"}),
            &[8][..],
        ),
        (properties("added_properties", "enwiki", json!({"wikibase_item": "Q7"})), &[9]),
        (properties("removed_properties", "enwiki", json!({"wikibase_item": "Q7"})), &[9]),
        (properties("added_properties", "dewiki", json!({"wikibase_item": "Q7"})), &[]),
        (properties("added_properties", "enwiki", json!({"page_image_free": "A.jpg"})), &[]),
    ] {
        assert_eq!(pages_of(&parse_lines(&sandbox.feed("dispatch w", &event.to_string()))), pages, "{event}");
    }
}

#[test]
fn commons_is_refused_as_a_repository() {
    let error = Sandbox::new().fails(2, &["dispatch", "w", "--repository", "commonswiki"]);
    assert!(error.contains("lack the page id"), "{error}");
}

#[test]
fn a_wiki_whose_pages_items_are_unknown_is_named() {
    let sandbox = Sandbox::new();
    let warns =
        |option: &[&str]| sandbox.fails(0, &[&["dispatch", "w"], option].concat()).contains("own page on enwiki");
    sandbox.import_table("w", "enwiki", "wbc_entity_usage", "(7,'Q84','S')");
    assert!(warns(&[]) && !warns(&["--no-implicit-descriptions"]));
    sandbox.import_table("w", "enwiki", "page_props", "(7,'wikibase_item','Q84')");
    assert!(!warns(&[]));
}
