//! `update` and `compact`.

mod incremental;
mod large_merges;
mod operator;
mod wikidata;
mod wikis;

use std::fs;

use serde_json::{Value, json};
use wikidata::{Wikidata, snak};

use crate::support::{Sandbox, json_lines, parse_lines};

/// Every kind of question, with `STORE` for the store and a space between words.
const QUESTIONS: [&str; 26] = [
    "extract STORE -c id,type,datatype,revision,modified,sitelinks,label,label@de,aliases,description@fr,enwiki,nowiki.title",
    "extract STORE -c id,P31:all,P17.label,P17/P642,P1082,P625.globe,P214:first,P17.statement",
    "extract STORE -c id,P279+,^P17,count(^P31),count(^P17),count(^P17.P31),^P279*,^P17:all/P642",
    "extract STORE -c id,P17:all,P17/P642.label --explode P17",
    "extract STORE -c id --class Q2",
    "extract STORE -c id,enwiki --key enwiki --limit 9",
    "extract STORE -c id --where P17.P279*=Q3",
    "extract STORE -c id --where ^P17",
    "extract STORE -c id --where label=n3",
    "extract STORE -c id --where P214=v2",
    "extract STORE -c id --where P1082>4 --where sitelinks>0",
    "extract STORE -c id --where P625.km(3,1)<120",
    "extract STORE -c id --ids ids.txt",
    "extract STORE --long terms",
    "extract STORE --long statements --format jsonl",
    "extract STORE --long titles",
    "extract STORE --long redirects",
    "describe STORE --class Q1",
    "resolve --store STORE --site enwiki Title_1 Title_2 Title_3 Title_4 Title_5 Title_6 Title_7 Title_8 Title_9",
    "resolve --store STORE --property P214 v1 v2 v3",
    "resolve --store STORE --to dewiki.title Q2 Q3 Q4 Q5 Q6 Q7 Q10 Q38",
    "search STORE Title --site enwiki --limit 7",
    "search STORE t --limit 40 --json",
    "search STORE n3 --lang de --class Q1 --limit 5",
    "get STORE Q1 Q2 Q3 Q4 Q5 Q6 Q7 P17 L1",
    "enrich STORE names.csv --by name --name --columns label@de",
];

fn seeds() -> u64 {
    std::env::var("WIKIMILL_UPDATE_SEEDS").map_or(2, |seeds| seeds.parse().unwrap())
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(text.lines());
    lines.sort_unstable();
    lines
}

fn layers_of(sandbox: &Sandbox, store: &str) -> u64 {
    parse_lines(&sandbox.ask(&format!("info {store} --json")))[0]["layers"].as_u64().unwrap()
}

#[track_caller]
fn assert_same_as_converted(sandbox: &Sandbox, dump: Vec<Value>, context: &str) {
    sandbox.feed("convert - -o converted --force", &json_lines(dump));
    for question in QUESTIONS {
        let [updated, converted] = ["updated", "converted"].map(|store| {
            let run = sandbox.run(&Vec::from_iter(question.replace("STORE", store).split(' ')));
            assert_ne!(run.code, 2, "{}", run.stderr);
            (run.code, run.stdout)
        });
        assert_eq!(updated, converted, "{context}: {question}");
    }
    for options in ["", " --where P17.P279*=Q3 --with-labels"] {
        let [updated, converted] =
            ["updated", "converted"].map(|store| sandbox.ask(&format!("export {store}{options}")));
        let (mut updated, mut converted) = (sorted_lines(&updated), sorted_lines(&converted));
        // Each subset cites its own store's dump.
        for lines in [&mut updated, &mut converted] {
            lines.retain(|line| !line.contains("<urn:wikimill:source>"));
        }
        let only_in = |one: &[&str], other: &[&str]| {
            Vec::from_iter(one.iter().filter(|line| other.binary_search(line).is_err()).map(|line| line.to_string()))
        };
        assert_eq!(only_in(&updated, &converted), only_in(&converted, &updated), "{context}{options}");
        assert_eq!(updated.windows(2).find(|pair| pair[0] == pair[1]), None, "{context}{options}");
    }
    let [updated, converted] =
        ["updated", "converted"].map(|store| parse_lines(&sandbox.ask(&format!("info {store} --json"))).remove(0));
    ["entities", "redirects", "sitelinks"]
        .iter()
        .for_each(|count| assert_eq!(updated[count], converted[count], "{context}: {count}"));
    assert_eq!(sandbox.ask("diff updated converted"), "", "{context}");
    sandbox.ask("verify updated");
}

/// Adds the files that the questions name.
fn with_lists(sandbox: Sandbox) -> Sandbox {
    sandbox.write("ids.txt", "Q2\nQ5\nQ6\nQ10\nQ39\nL2\n");
    sandbox.write("names.csv", "name\nn1\nn2\nn7\n");
    sandbox
}

/// With so little memory that it can hold only one entity at a time.
fn diff_in_pieces(sandbox: &Sandbox, stores: [&str; 2]) -> String {
    let [old, new] = stores.map(|store| wikimill::Store::open(&sandbox.path(store)).unwrap());
    let (resources, mut lines) = (wikimill::Resources { memory: 1, ..Default::default() }, Vec::new());
    wikimill::dispatch::diff(&old, &new, &resources, &mut lines, |_, _| ()).unwrap();
    String::from_utf8(lines).unwrap()
}

fn copy_by_links(sandbox: &Sandbox, from: &str, to: &str) {
    let _ = fs::remove_dir_all(sandbox.path(to));
    fs::create_dir(sandbox.path(to)).unwrap();
    for file in fs::read_dir(sandbox.path(from)).unwrap().map(Result::unwrap) {
        fs::hard_link(file.path(), sandbox.path(to).join(file.file_name())).unwrap();
    }
}

#[test]
fn an_updated_store_answers_as_one_converted_from_the_final_state() {
    let mut most_layers = 0;
    for seed in 0..seeds() {
        let (sandbox, mut wikidata) = (with_lists(Sandbox::new()), Wikidata::new(seed));
        sandbox.feed(
            if seed % 2 == 0 { "convert - -o updated" } else { "convert - -o updated --index P214" },
            &json_lines(wikidata.dump()),
        );
        for (round, changes) in [160, 1, 4, 12, 0, 25, 3, 6].into_iter().enumerate() {
            let context = format!("seed {seed}, round {round}");
            if changes == 0 {
                sandbox.ask("compact updated");
                assert_eq!(layers_of(&sandbox, "updated"), 1);
            } else {
                copy_by_links(&sandbox, "updated", "before");
                sandbox.feed("convert - -o before-converted --force", &json_lines(wikidata.dump()));
                let mut lines = Vec::from_iter((0..changes).map(|_| wikidata.change()));
                lines.extend((round == 0).then(|| wikidata.large_edit_of(30_000)));
                let printed = sandbox.feed("update updated -", &json_lines(lines));
                assert_eq!(printed, sandbox.ask("diff before-converted updated"), "{context}");
                assert_eq!(printed, sandbox.ask("diff before updated"), "{context}");
                assert_eq!(printed, diff_in_pieces(&sandbox, ["before", "updated"]), "{context}");
            }
            most_layers = most_layers.max(layers_of(&sandbox, "updated"));
            assert_same_as_converted(&sandbox, wikidata.dump(), &context);
        }
    }
    assert!(most_layers > 2, "{most_layers}");
}

fn labelled(number: u32, revision: u64, label: &str) -> Value {
    json!({"type": "item", "id": format!("Q{number}"), "lastrevid": revision, "labels": {"en": {"language": "en", "value": label}}, "claims": {}})
}

fn small_store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.feed("convert - -o wd", &json_lines([labelled(1, 10, "one"), labelled(2, 10, "two")]));
    sandbox
}

fn labels(sandbox: &Sandbox) -> String {
    sandbox.ask("extract wd -c label").trim().replace('\n', " ")
}

#[test]
fn a_bad_entity_is_kept_aside_whole_and_the_rest_is_applied() {
    let (sandbox, mut bad) = (small_store(), labelled(1, 11, "broken"));
    bad["claims"] = json!({"P17": [{"id": "Q1$a", "rank": "normal", "mainsnak": snak("P17", "wikibase-item", "wikibase-entityid", json!(7))}]});
    for (revision, rejected) in [(11, 1), (12, 2)] {
        sandbox.write("edits.json", json_lines([bad.clone(), labelled(2, revision, "new")]));
        let run = sandbox.run(&["update", "wd", "edits.json"]);
        assert_eq!((run.code, &*labels(&sandbox)), (3, "label one new"), "{}", run.stderr);
        let kept = sandbox.read("wd.rejects");
        assert_eq!(
            [kept.matches("# edits.json:1: ").count(), kept.matches(&bad.to_string()).count()],
            [rejected; 2],
            "{kept}"
        );
    }
}

#[test]
fn nothing_is_dropped_in_silence_and_a_lone_bad_entity_is_only_rejected() {
    let (sandbox, missing) = (small_store(), json!({"id": "Q2", "missing": ""}));
    let lone = [json!([missing]), json!({"entities": {"Q2": missing}}), json!({"id": "Z1", "claims": {}})];
    for text in lone.iter().map(Value::to_string).chain([format!("{missing:#}")]) {
        let run = sandbox.run_with_input(&["update", "wd", "-"], text.as_bytes());
        assert_eq!((run.code, &*labels(&sandbox)), (3, "label one two"), "{text}: {}", run.stderr);
    }
}

#[test]
fn changes_that_could_not_be_printed_come_with_the_next_update() {
    let sandbox = small_store();
    let ids_of = |printed: String| Value::from_iter(parse_lines(&printed).iter().map(|line| line["object_id"].clone()));
    sandbox.write("edit.json", json_lines([labelled(2, 11, "unprinted")]));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    sandbox.command(&["update", "wd", "edit.json"]).stdout(writer).output().unwrap();
    assert_eq!(labels(&sandbox), "label one unprinted");

    let run =
        sandbox.run_with_input(&["update", "wd", "-", "--no-changes"], labelled(3, 1, "quiet").to_string().as_bytes());
    assert!(run.stdout.is_empty() && run.stderr.contains("1 applied and 0 not newer"), "{}", run.stderr);
    // A run that was killed before its commit leaves changes that never happened.
    sandbox.write("wd/unprinted.3", json_lines([json!({"object_id": "Q9"})]));
    assert_eq!(ids_of(sandbox.feed("update wd -", &json_lines([labelled(1, 11, "new")]))), json!(["Q2", "Q1"]));
    assert_eq!(sandbox.ask("update wd edit.json"), "");
}

#[test]
fn a_change_lists_languages_and_properties_in_the_order_of_their_text() {
    let (sandbox, mut entity) = (small_store(), labelled(1, 11, "one"));
    let (languages, properties) =
        (["ace", "de", "de-ch", "zh", "zh-class", "zh-classical"], ["P10", "P100", "P11", "P9"]);
    for language in languages {
        entity["labels"][language] = json!({"language": language, "value": "x"});
    }
    for property in properties {
        let snak = snak(property, "string", "string", json!("x"));
        entity["claims"][property] = json!([{"id": format!("Q1${property}"), "rank": "normal", "mainsnak": snak}]);
    }
    let diff = &parse_lines(&sandbox.feed("update wd -", &json_lines([entity])))[0]["compactDiff"];
    assert_eq!(diff["labelChanges"], json!(languages));
    assert_eq!(diff["statementChangesExcludingQualOrRefOnlyChanges"], json!(properties));
}

#[test]
fn a_truncated_file_changes_nothing() {
    let sandbox = small_store();
    let files = || fs::read_dir(sandbox.path("wd")).unwrap().count();
    let (before, whole) = (files(), json_lines([json!({"id": "Q2", "missing": ""}), labelled(1, 12, "cut")]));
    sandbox.write("first.json", json_lines([labelled(1, 11, "first")]));
    for cut in [&whole[..whole.len() - 9], &format!("[\n{whole}"), r#"{"id":"Q2","miss"#] {
        sandbox.write("cut.json", cut);
        assert!(sandbox.fails(1, &["update", "wd", "first.json", "cut.json"]).contains("cut short"));
        assert_eq!((&*labels(&sandbox), files()), ("label one two", before));
    }
}

#[test]
fn an_old_revision_does_not_bring_back_what_was_deleted_or_merged() {
    let sandbox = small_store();
    sandbox.feed(
        "update wd -",
        &json_lines([
            labelled(3, 12, "three"),
            json!({"id": "Q1", "missing": ""}),
            json!({"entity": "Q2", "redirect": "Q3"}),
        ]),
    );
    for _ in 0..2 {
        assert_eq!(sandbox.feed("update wd -", &json_lines([labelled(1, 9, "older"), labelled(2, 10, "two")])), "");
        sandbox.ask("compact wd");
    }
    sandbox.feed("update wd -", &json_lines([labelled(1, 10, "restored"), labelled(2, 13, "unmerged")]));
    assert_eq!(labels(&sandbox), "label restored unmerged three");
}

#[test]
fn updaters_take_turns_and_layers_stay_few() {
    let sandbox = small_store();
    std::thread::scope(|scope| {
        for first in [100, 200, 300] {
            let sandbox = &sandbox;
            scope.spawn(move || {
                (first..first + 10)
                    .for_each(|number| _ = sandbox.feed("update wd -", &json_lines([labelled(number, 1, "new")])))
            });
        }
    });
    assert_eq!((labels(&sandbox).matches("new").count(), layers_of(&sandbox, "wd")), (30, 2));
    let files = fs::read_dir(sandbox.path("wd")).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(files.filter(|name| name.to_string_lossy().starts_with("layer.")).count(), 1);
}

#[test]
fn updates_keep_what_the_store_keeps_and_move_its_date() {
    let sandbox = Sandbox::new();
    let mut entity = labelled(1, 10, "one");
    sandbox.feed("convert - -o wd --languages en --only terms --date 2026-01-05", &json_lines([entity.clone()]));
    entity["labels"]["de"] = json!({"language": "de", "value": "eins"});
    entity["sitelinks"] = json!({"enwiki": {"site": "enwiki", "title": "One", "badges": []}});
    (entity["lastrevid"], entity["modified"]) = (json!(11), json!("2026-02-01T08:00:00Z"));
    sandbox.feed("update wd -", &json_lines([entity]));
    for _ in 0..2 {
        let export = sandbox.ask("export wd");
        assert!(export.contains("\"11\"") && !export.contains("eins") && !export.contains("wikipedia"), "{export}");
        assert_eq!(parse_lines(&sandbox.ask("info wd --json"))[0]["date"], "2026-02-01T08:00:00Z");
        sandbox.ask("compact wd");
    }
}

#[test]
fn an_entity_from_json_has_amounts_in_standard_units() {
    let sandbox = Sandbox::new();
    sandbox.ask(&format!("convert {} -o wd", crate::support::repository().join("examples/cities.nt").display()));
    let with_amount = |number, property: &str, amount: &str, unit: &str| {
        let value = json!({"amount": amount, "unit": format!("http://www.wikidata.org/entity/{unit}")});
        let mut entity = labelled(number, u64::from(u32::MAX), "made up");
        entity["claims"][property] = json!([{"id": format!("Q{number}$a"), "rank": "normal", "mainsnak": snak(property, "quantity", "quantity", value)}]);
        entity
    };
    sandbox.feed(
        "update wd -",
        &json_lines([
            with_amount(172, "P2046", "+630.25", "Q712226"),
            with_amount(712226, "P2370", "+1000000", "Q25343"),
        ]),
    );
    for _ in 0..2 {
        assert_eq!(sandbox.ask("extract wd --where id=Q172 -c P2046.si"), "P2046.si\n630250000\n");
        sandbox.ask("compact wd");
    }
}

#[test]
fn compacting_keeps_triples_that_belong_to_no_entity() {
    let sandbox = Sandbox::new();
    let dump = std::fs::read_to_string(crate::support::repository().join("formats/samples/store.nt")).unwrap();
    // The two files have different blank nodes with the same label.
    sandbox.write("first.nt", format!("{dump}_:c <http://example.org/b> \"d\" .\n"));
    sandbox.feed(
        "convert first.nt - -o wd",
        "<http://example.org/a> <http://example.org/b> _:c .\n_:d <http://example.org/b> \"e\" .\n",
    );
    let before = sandbox.ask("export wd");
    sandbox.feed("update wd -", &json_lines([labelled(987_654, 1, "new")]));
    for _ in 0..2 {
        let after = sandbox.ask("export wd");
        assert_eq!(
            Vec::from_iter(sorted_lines(&after).into_iter().filter(|line| !line.contains("Q987654"))),
            sorted_lines(&before)
        );
        sandbox.ask("compact wd");
    }
}

#[test]
fn each_file_keeps_its_own_blank_nodes() {
    let (sandbox, hash) = (Sandbox::new(), "0123456789abcdef".repeat(2));
    let dump = |number| {
        format!(
            "<http://www.wikidata.org/entity/Q{number}> <http://example.org/has> _:b, _:{hash} .
            _:b <http://example.org/from> {number} . _:free <http://example.org/from> {number} .\n"
        )
    };
    (1..=3).for_each(|number| sandbox.write(&format!("{number}.ttl"), dump(number)));
    sandbox.ask("convert 1.ttl -o wd");
    sandbox.ask("update wd 2.ttl 3.ttl");
    for _ in 0..2 {
        let export = sandbox.ask("export wd");
        let described = export.lines().filter(|line| line.contains("/from>")).map(|line| line.split(' ').next());
        assert_eq!(std::collections::BTreeSet::from_iter(described).len(), 6, "{export}");
        assert_eq!(export.matches(&format!("_:{hash} .")).count(), 3, "{export}");
        sandbox.ask("compact wd");
    }
}
