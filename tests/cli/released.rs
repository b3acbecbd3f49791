//! What release 0.1.0 wrote still opens and gives the same answers. `tests/released/0.1.0/freeze.sh` made the files.

use std::fs;
use std::path::Path;

use crate::support::{Sandbox, repository};

fn copy_directory(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let source = entry.unwrap().path();
        let target = to.join(source.file_name().unwrap());
        if source.is_dir() {
            copy_directory(&source, &target);
        } else {
            fs::copy(&source, &target).unwrap();
        }
    }
}

fn released() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_directory(&repository().join("tests/released/0.1.0"), &sandbox.path(""));
    sandbox
}

#[track_caller]
fn ask(sandbox: &Sandbox, command: &str) -> String {
    sandbox.ok(&Vec::from_iter(command.split(' ')))
}

/// `answers.txt` has each command after `$ `, and then its output.
fn check_recorded_answers(sandbox: &Sandbox) {
    let recorded = sandbox.read("answers.txt");
    let sections: Vec<_> = recorded.split("$ ").skip(1).map(|section| section.split_once('\n').unwrap()).collect();
    assert_eq!(sections.len(), 20);
    for (command, answer) in sections {
        assert_eq!(ask(sandbox, command), answer, "{command}");
    }
}

#[test]
fn the_store_and_the_wikis_give_the_recorded_answers() {
    let sandbox = released();
    check_recorded_answers(&sandbox);
    ask(&sandbox, "usage compact wikis");
    check_recorded_answers(&sandbox);
}

#[test]
fn the_store_equals_a_new_conversion_of_its_dump() {
    let sandbox = released();
    ask(&sandbox, "convert inputs/dump.ttl -o new");
    assert_eq!(ask(&sandbox, "diff store new"), "");
    assert_eq!(ask(&sandbox, "diff new store"), "");
}

#[test]
fn the_wikis_take_every_kind_of_write() {
    let sandbox = released();
    let before = ask(&sandbox, "usage export wikis");
    sandbox.write("update.jsonl", r#"{"wiki":"frwiki","page":1,"op":"add","usages":["Q4#L.fr"]}"#);
    ask(&sandbox, "usage set wikis update.jsonl");
    ask(&sandbox, "import wikis inputs/enwiki-20250301-page.sql");
    ask(&sandbox, "usage derive wikis store --wiki dewiki --class Q5 --columns label,P6.label");
    assert_eq!(ask(&sandbox, "usage export wikis"), format!("{before}frwiki\t1\tQ4\tL.fr\n"));

    let waiting = ask(&sandbox, "outbox read wikis --wiki enwiki");
    ask(&sandbox, "dispatch wikis inputs/changes.jsonl --queue");
    assert!(ask(&sandbox, "outbox read wikis --wiki enwiki").starts_with(&waiting));
    ask(&sandbox, "outbox ack wikis 4 --wiki enwiki");
    assert!(ask(&sandbox, "outbox status wikis").contains("enwiki\t2\t4\t6\n"));

    ask(&sandbox, "usage derive wikis store --wiki dewiki --class Q5 --columns id");
    assert_eq!(ask(&sandbox, "usage entities wikis Eschenfurt --wiki dewiki"), "Q1\tS\n");
    sandbox.import_table("wikis", "dewiki", "page", "(9,0,'Birkenwiek',0)");
    assert_eq!(ask(&sandbox, "usage pages wikis Q2 --wiki dewiki"), "dewiki\t9\tBirkenwiek\n");
    ask(&sandbox, "verify wikis");
}

#[test]
fn indexing_keeps_the_recorded_answers_and_is_needed_once() {
    let sandbox = released();
    let explain = "extract store --where P6=Q3 --columns label --explain";
    assert!(ask(&sandbox, explain).contains("`wikimill index` adds"));
    assert!(sandbox.run(&["index", "store"]).stderr.contains("indexed in"));
    assert!(ask(&sandbox, explain).contains("P6: column"));
    check_recorded_answers(&sandbox);
    let manifest = sandbox.read("store/manifest");
    assert!(sandbox.run(&["index", "store"]).stderr.contains("already"));
    assert_eq!(sandbox.read("store/manifest"), manifest);
    assert!(!sandbox.path("store.partial").exists());
}

#[test]
fn the_store_can_be_backed_up_and_updated_with_or_without_its_indexes() {
    for steps in [&[][..], &["index store"]] {
        let sandbox = released();
        ask(&sandbox, "backup store -o copy");
        assert_eq!(sandbox.read("copy/manifest"), sandbox.read("store/manifest"));
        steps.iter().for_each(|step| _ = ask(&sandbox, step));
        let edited =
            sandbox.read("inputs/dump.ttl").replace("Cora Dunn", "Cora Lind").replace("version 13", "version 99");
        sandbox.write("edited.ttl", edited);
        ask(&sandbox, "convert edited.ttl -o new");
        assert_eq!(ask(&sandbox, "update store edited.ttl --wikis wikis"), ask(&sandbox, "diff copy new"));
        for step in ["verify store", "index store", "compact store", "verify store"] {
            assert_eq!(ask(&sandbox, "diff store new"), "");
            let table = |store| {
                ask(
                    &sandbox,
                    &format!("extract {store} --class Q4 --where P6.label --columns id,P6.label,P1082,enwiki"),
                )
            };
            assert!(table("store") == table("new") && table("store").contains("Cora Lind"));
            ask(&sandbox, step);
        }
    }
}
