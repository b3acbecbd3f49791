//! Damage to any file of a wikis directory gives an error or the right answer, and `verify` always finds it.
//!
//! `WIKIMILL_DAMAGE_ROUNDS=100` tries more places in each file.

use std::path::{Path, PathBuf};

use super::*;

const QUESTIONS: [&str; 6] = [
    "usage export w --format jsonl",
    "usage pages w Q2",
    "usage top w",
    "dispatch w changes",
    "outbox read w --wiki enwiki",
    "info w --json",
];

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn every_kind_of_file() -> Sandbox {
    let sandbox = Sandbox::with_labels(&["dewiki", "enwiki"], 20);
    for text in [
        "CREATE TABLE page (page_id x, page_namespace x, page_title x); INSERT INTO page VALUES (2,14,'Two');",
        "CREATE TABLE redirect (rd_from x, rd_namespace x, rd_title x); INSERT INTO redirect VALUES (3,14,'Two');",
        "CREATE TABLE page_props (pp_page x, pp_propname x, pp_value x); INSERT INTO page_props VALUES (2,'wikibase_item','Q2');",
        r#"{"query":{"namespaces":[{"id":14,"name":"Kategorie"}]}}"#,
    ] {
        sandbox.feed("import w --wiki enwiki", text);
    }
    sandbox.feed("usage set w", r#"{"wiki":"enwiki","page":4,"title":"Four","usages":["Q2#X"]}"#);
    sandbox.ask("usage compact w");
    for page in [5, 6] {
        sandbox.feed("usage set w", &json!({"wiki": "enwiki", "page": page, "usages": ["Q2#L"]}).to_string());
    }
    sandbox.write("changes", json_lines(["Q1", "Q3", "Q4", "Q7"].map(label_change)));
    sandbox.ask("dispatch w changes --queue");
    sandbox
}

#[test]
fn damage_is_never_a_wrong_answer() {
    let rounds = std::env::var("WIKIMILL_DAMAGE_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    let (sandbox, mut random) = (every_kind_of_file(), fastrand::Rng::with_seed(1));
    let answers = QUESTIONS.map(|question| sandbox.ask(question));
    let mut files = files_in(&sandbox.path("w"));
    files.retain(|path| path.extension().is_none_or(|extension| extension != "lock"));
    files.sort();
    assert!(files.len() >= 20);
    for path in files {
        let sound = std::fs::read(&path).unwrap();
        for round in 0..rounds + 2 {
            let (mut bytes, at) = (sound.clone(), random.usize(..sound.len()));
            bytes[at] ^= 1 << random.u8(..8);
            match round {
                0 => std::fs::remove_file(&path),
                1 => std::fs::write(&path, &sound[..at]),
                _ => std::fs::write(&path, bytes),
            }
            .unwrap();
            let what = format!("{}, round {round}, byte {at}", path.display());
            for (question, answer) in QUESTIONS.iter().zip(&answers) {
                let run = sandbox.run(&question.split(' ').collect::<Vec<_>>());
                assert!(run.code == 1 || (run.code, &run.stdout) == (0, answer), "{what}: {question}: {}", run.stderr);
            }
            assert_eq!(sandbox.run(&["verify", "w"]).code, 1, "{what}");
        }
        std::fs::write(&path, sound).unwrap();
    }
    sandbox.ask("verify w");
}

#[test]
fn a_lost_head_is_not_taken_for_an_empty_directory() {
    let sandbox = Sandbox::with_labels(&["enwiki"], 2);
    let head = sandbox.read("w/head");
    std::fs::remove_file(sandbox.path("w/head")).unwrap();
    assert!(sandbox.fails(1, &["usage", "set", "w"]).contains("head"));
    sandbox.write("w/head", head.replacen(" 2 ", " 3 ", 1));
    assert!(sandbox.fails(1, &["usage", "pages", "w", "Q1"]).contains("format version 3"));
    sandbox.write("w/head", head);
    assert_eq!(sandbox.ask("usage pages w Q1"), "enwiki\t1\t\n");
}
