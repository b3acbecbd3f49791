//! What follows from an update: changed rows, queued pages and derived usage.

use serde_json::json;

use super::wikidata::{Wikidata, snak};
use super::{copy_by_links, labelled, seeds};
use crate::support::{Sandbox, json_lines, parse_lines};

const TABLES: [&str; 14] = [
    "-c id,P17,P17.label",
    "-c id,P17.P17.label@de,P1082",
    "-c id,P17/P642.label,P1082.unit.label,P625.globe",
    "-c id,P17[/P642.label=n3],count(P17.P31)",
    "-c id,P279+.label,P17*[P214=v2]",
    "-c id,^P17.label,count(^P31),^P17:all/P642.aliases",
    "-c id,^P279+",
    "-c id,P17:one.revision,P17.sitelinks,P17.enwiki",
    "-c id --class Q2",
    "-c enwiki,label --key enwiki",
    "-c id --where P17.P279*=Q3",
    "-c id --where ^P17.P214=v1",
    "-c id,P31,P31.label --explode P31 --ids ids.txt",
    "-c id --where P17=Q5 --where P17.P1082>3",
];

#[test]
fn the_changed_rows_of_a_snapshot_are_those_of_two_whole_stores() {
    for seed in 0..seeds() {
        let (sandbox, mut wikidata) = (Sandbox::new(), Wikidata::new(100 + seed));
        sandbox.write("ids.txt", "Q2\nQ4\nQ6\nQ7\nQ11\n");
        (0..60).for_each(|_| _ = wikidata.change());
        let dump = json_lines(wikidata.dump());
        ["updated", "converted"].iter().for_each(|store| _ = sandbox.feed(&format!("convert - -o {store}"), &dump));
        for round in 0..8 {
            copy_by_links(&sandbox, "updated", "updated-before");
            copy_by_links(&sandbox, "converted", "converted-before");
            sandbox.feed("update updated -", &json_lines((0..1 + round % 2).map(|_| wikidata.change())));
            sandbox.feed("convert - -o converted --force", &json_lines(wikidata.dump()));
            for table in TABLES {
                let [narrowed, whole] = ["updated", "converted"].map(|store| {
                    let command = format!("extract {store} --changed-since {store}-before {table}");
                    let run = sandbox.run(&Vec::from_iter(command.split(' ')));
                    assert_ne!(run.code, 2, "{}", run.stderr);
                    (run.code, run.stdout)
                });
                assert_eq!(narrowed, whole, "seed {seed}, round {round}: {table}");
            }
        }
    }
}

#[test]
fn derived_usage_follows_updates_as_if_it_were_derived_again() {
    const INFOBOXES: [&str; 3] = [
        "--wiki enwiki -c label,P17.label,P1082 --where P17",
        "--wiki enwiki -c P279+.description@fr --where P17 --add",
        "--wiki dewiki -c P17/P642.label,P31:one.enwiki --where P17.P279*=Q3 --ranks all",
    ];
    for seed in 0..seeds() {
        let (sandbox, mut wikidata) = (Sandbox::new(), Wikidata::new(200 + seed));
        sandbox.feed("convert - -o wd", &json_lines(wikidata.dump()));
        let derive = |wikis: &str| {
            INFOBOXES.iter().for_each(|infobox| _ = sandbox.ask(&format!("usage derive {wikis} wd {infobox}")))
        };
        ["followed", "again"].into_iter().for_each(derive);
        for round in 0..10 {
            sandbox.feed("update wd - --wikis followed", &json_lines((0..1 + round % 3).map(|_| wikidata.change())));
            derive("again");
            let [followed, again] =
                ["followed", "again"].map(|wikis| sandbox.ask(&format!("usage export {wikis} --format jsonl")));
            assert_eq!(followed, again, "seed {seed}, round {round}");
        }
    }
}

#[test]
fn a_new_mayor_is_tracked_from_then_on_and_a_new_article_is_reached() {
    let sandbox = Sandbox::new();
    let turtle = std::fs::read_to_string(crate::support::repository().join("examples/infoboxes.ttl")).unwrap();
    sandbox.feed("convert - -o wd --syntax ttl", &turtle);
    sandbox.ask("usage derive wikis wd --wiki enwiki --class Q515 --columns label,P6.label");
    let mut cursor = 0;
    let mut titles_after = |turtle: &str| {
        sandbox.feed("update wd - --wikis wikis", turtle);
        let messages = parse_lines(&sandbox.ask(&format!("outbox read wikis --wiki enwiki --after {cursor}")));
        cursor += messages.len();
        Vec::from_iter(messages.iter().map(|message| message["titles"][0].as_str().unwrap().to_owned())).join(" ")
    };
    let mut turtle =
        turtle.replace("wdt:P6 wd:Q334155", "wdt:P6 wd:Q7") + "wd:Q7 a wikibase:Item ; rdfs:label \"Next\"@en .\n";
    assert_eq!(titles_after(&turtle), "London");
    turtle = turtle.replace("\"Sadiq Khan\"@en", "\"Former\"@en");
    assert_eq!(titles_after(&turtle), "");
    turtle = turtle.replace("\"Next\"@en", "\"Sir Next\"@en");
    assert_eq!(titles_after(&turtle), "London");
    assert_eq!(
        titles_after(
            &turtle
                .replace("en.wikipedia.org/wiki/Paris", "en.wikipedia.org/wiki/Lutetia")
                .replace("name \"Paris\"@en", "name \"Lutetia\"@en")
        ),
        "Paris Lutetia"
    );
}

#[test]
fn an_article_is_queued_whenever_it_gains_or_loses_an_infobox() {
    let sandbox = Sandbox::new();
    let item = |revision: u64, number: u32, property: &str, value: u32| {
        let mut item = labelled(number, revision, "name");
        let value = json!({"entity-type": "item", "id": format!("Q{value}")});
        let snak = snak(property, "wikibase-item", "wikibase-entityid", value);
        item["claims"][property] = json!([{"id": format!("Q{number}$a"), "rank": "normal", "mainsnak": snak}]);
        item["sitelinks"] = json!({"enwiki": {"site": "enwiki", "title": format!("T{number}"), "badges": []}});
        item
    };
    let classes = [labelled(1, 1, "city"), labelled(2, 1, "capital"), item(1, 3, "P279", 1)];
    let towns = [item(1, 10, "P31", 1), item(1, 11, "P31", 3), item(1, 12, "P31", 1)];
    sandbox.feed("convert - -o wd", &json_lines(classes.into_iter().chain(towns)));
    sandbox.ask("usage derive wikis wd --wiki enwiki --class Q1 --columns label");
    sandbox.ask("usage derive wikis wd --wiki enwiki --class Q2 --columns description --add");
    let mut cursor = 0;
    let mut titles_after = |edit| {
        sandbox.feed("update wd - --wikis wikis", &json_lines([edit]));
        let messages = parse_lines(&sandbox.ask(&format!("outbox read wikis --wiki enwiki --after {cursor}")));
        cursor += messages.len();
        Vec::from_iter(messages.iter().map(|message| message["titles"][0].as_str().unwrap().to_owned())).join(" ")
    };
    // It leaves, stays out, comes back with the usage that it had, and changes from one infobox to another and back.
    for (revision, (class, queued)) in (2..).zip([(9, "T10"), (8, ""), (1, "T10"), (2, "T10"), (1, "T10"), (3, "")]) {
        assert_eq!(titles_after(item(revision, 10, "P31", class)), queued, "revision {revision}");
    }
    assert_eq!(titles_after(item(2, 3, "P279", 9)), "T10 T11");
}
