//! The operator's commands: questions about usage, tables of stale pages, whole databases and backups.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use super::{labelled, labels, small_store};
use crate::support::{Sandbox, json_lines, parse_lines};

/// Some usage is in the tables, and some in the journal.
fn with_usage() -> Sandbox {
    let sandbox = small_store();
    sandbox.import_table(
        "wikis",
        "enwiki",
        "wbc_entity_usage",
        "(1,'Q1','C.P6'),(1,'Q2','CQR.P6'),(2,'Q2','L.en'),(3,'Q9','C'),(4,'Q1','C.P6')",
    );
    sandbox.import_table("wikis", "enwiki", "page", "(1,0,'=A_&_B',0),(2,0,'Two',0)");
    let updates = [
        json!({"wiki": "enwiki", "page": 4, "usages": ["Q1#L.en", "L5#O"]}),
        json!({"wiki": "intranet", "page": 7, "usages": ["Q2#C.P6", "Q2#C.P17"]}),
    ];
    sandbox.feed("usage set wikis", &json_lines(updates));
    sandbox
}

#[test]
fn pages_and_counts_by_property_and_aspect() {
    let sandbox = with_usage();
    for _ in 0..2 {
        assert_eq!(sandbox.ask("usage pages wikis --property p6"), "enwiki\t1\t=A & B\nenwiki\t3\t\nintranet\t7\t\n");
        assert_eq!(sandbox.ask("usage pages wikis --property P6 --exact --wiki enwiki"), "enwiki\t1\t=A & B\n");
        assert_eq!(sandbox.ask("usage pages wikis Q9 --property P6"), "enwiki\t3\t\n");
        assert_eq!(sandbox.ask("usage top wikis --by property"), "P6\t2\t2\nP17\t1\t1\n");
        assert_eq!(sandbox.ask("usage top wikis --by aspect -n 3"), "C.P6\t2\t2\nL.en\t2\t1\nC\t1\t1\n");
        sandbox.ask("usage compact wikis");
    }
    assert!(sandbox.fails(2, &["usage", "pages", "wikis", "--property", "Q6"]).contains("such as P6"));
}

#[test]
fn an_audit_lists_the_pages_of_merged_and_missing_entities() {
    let sandbox = with_usage();
    sandbox.feed("update wd -", &json_lines([json!({"entity": "Q2", "redirect": "Q1"})]));
    assert_eq!(
        sandbox.ask("usage audit wikis wd --wiki enwiki"),
        "enwiki\t1\t=A & B\tQ2\tmerged\tQ1\nenwiki\t2\tTwo\tQ2\tmerged\tQ1\nenwiki\t3\t\tQ9\tmissing\t\n"
    );
}

#[test]
fn each_stale_page_gets_one_row_in_any_format() {
    let sandbox = with_usage();
    let diff = json!({"labelChanges": ["en"], "statementChangesExcludingQualOrRefOnlyChanges": ["P6"]});
    let change = |id| json!({"type": "wikibase-item~update", "object_id": id, "compactDiff": diff});
    sandbox.write("changes.jsonl", json_lines([change("Q1"), change("Q2")]));
    assert_eq!(
        sandbox.ask("dispatch wikis changes.jsonl --by-page"),
        "wiki,page,title,url,reasons\n\
         enwiki,1,'=A & B,https://en.wikipedia.org/wiki/%3DA_%26_B,Q1 P6|Q2 P6\n\
         enwiki,2,Two,https://en.wikipedia.org/wiki/Two,Q2 label@en\n\
         enwiki,4,,https://en.wikipedia.org/w/index.php?curid=4,Q1 label@en\n\
         intranet,7,,,Q2 P6\n"
    );
    for file in ["stale.jsonl", "stale.parquet", "stale.sqlite", "stale.txt"] {
        sandbox.ask(&format!("dispatch wikis changes.jsonl --by-page -o {file}"));
        assert!(sandbox.path(file).metadata().unwrap().len() > 100);
    }
    assert_eq!(parse_lines(&sandbox.read("stale.jsonl"))[0]["reasons"], json!(["Q1 P6", "Q2 P6"]));
    sandbox.fails(1, &["dispatch", "wikis", "changes.jsonl", "--by-page", "-o", "stale.geojson"]);
}

#[test]
fn credentials_are_not_sent_in_the_clear_and_feeds_need_a_contact() {
    let sandbox = with_usage();
    let mut command = sandbox.command(&["dispatch", "wikis", "--purge", "enwiki=http://wiki.invalid/api.php"]);
    let refusal = String::from_utf8(command.env("WIKIMILL_OAUTH_TOKEN", "secret").output().unwrap().stderr).unwrap();
    assert!(refusal.contains("use https") && !refusal.contains("secret"), "{refusal}");
    let local = ["update", "wd", "--daily", "--api", "http://127.0.0.1:1/", "--mirror", "http://127.0.0.1:1/"];
    assert!(sandbox.fails(2, &local).contains("--contact"));
    assert!(sandbox.fails(1, &[&local[..], &["--contact", "ops@example.org"]].concat()).contains("--since"));
}

#[test]
fn a_whole_database_is_imported_whatever_its_prefix() {
    let table = |name: &str, columns: &str, rows: &str| {
        format!(
            "DROP TABLE IF EXISTS `{name}`;\nCREATE TABLE `{name}` (\n{columns}\n);\nLOCK TABLES `{name}` WRITE;\nINSERT INTO `{name}` VALUES {rows};\nUNLOCK TABLES;\n"
        )
    };
    let wiki = |prefix: &str, title: &str| {
        table(&format!("{prefix}flagged_page"), "fp_id int", "(1)")
            + &table(
                &format!("{prefix}page"),
                "page_id int, page_namespace int, page_title blob",
                &format!("(1,0,'{title}')"),
            )
            + &table(&format!("{prefix}text"), "old_text blob", &format!("('{}\\nCREATE TABLE')", "x".repeat(5 << 20)))
            + &table(
                &format!("{prefix}wbc_entity_usage"),
                "eu_entity_id blob, eu_aspect blob, eu_page_id int",
                "(\n'Q1','S',1)",
            )
            + &table(&format!("{prefix}watchlist"), "wl_id int", "(1),\n(2)")
    };
    let dump = |tables: String| {
        format!(
            "-- MariaDB dump 10.19\n-- Host: localhost    Database: intranet\n{tables}-- Dump completed on 2026-01-05 10:00:00\n"
        )
    };
    let (sandbox, one) = (Sandbox::new(), dump(wiki("mw_", "Home")));
    sandbox.feed("import wikis", &one);
    for cut in [one.len() - 50, one.len() / 2] {
        sandbox.write("cut.sql", one[..cut].replace("Home", "Gone"));
        assert!(sandbox.fails(1, &["import", "wikis", "cut.sql"]).contains("cut short"));
    }
    assert_eq!(sandbox.ask("usage pages wikis Q1"), "intranet\t1\tHome\n");
    sandbox.write("farm.sql", dump(wiki("de_", "Start") + &wiki("fr_", "Accueil")));
    assert!(sandbox.fails(1, &["import", "wikis", "farm.sql"]).contains("--table-prefix"));
    sandbox.ask("import wikis farm.sql --table-prefix fr_");
    assert_eq!(sandbox.ask("usage pages wikis Q1"), "intranet\t1\tAccueil\n");
}

#[test]
fn a_backup_is_sound_whatever_is_being_written() {
    let (sandbox, is_done) = (with_usage(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for revision in (11..).take_while(|_| !is_done.load(SeqCst)) {
                sandbox
                    .feed("update wd - --wikis wikis", &json_lines([labelled(2, revision, &format!("r{revision}"))]));
                sandbox.feed(
                    "usage set wikis",
                    &json_lines([json!({"wiki": "enwiki", "page": revision, "usages": ["Q1#S"]})]),
                );
                sandbox.ask(["compact wd", "usage compact wikis"][revision as usize % 2]);
            }
        });
        let copies = (0..24).map(|round| {
            let source = ["wd", "wikis"][round % 2];
            [format!("backup {source} -o copy{round}"), format!("verify copy{round}")]
                .map(|command| sandbox.run(&Vec::from_iter(command.split(' '))))
        });
        let runs = Vec::from_iter(copies.flatten());
        is_done.store(true, SeqCst);
        runs.iter().for_each(|run| assert_eq!(run.code, 0, "{}", run.stderr));
    });
    ["wd", "wikis"].iter().for_each(|source| _ = sandbox.ask(&format!("backup {source} -o last-{source}")));
    for question in ["usage export {}wikis", "outbox read {}wikis --wiki enwiki", "export {}wd"] {
        assert_eq!(sandbox.ask(&question.replace("{}", "last-")), sandbox.ask(&question.replace("{}", "")));
    }
    assert!(sandbox.fails(2, &["backup", "wd", "-o", "last-wd"]).contains("new or empty"));
    let before = labels(&sandbox);
    sandbox.feed("update last-wd - --wikis last-wikis", &json_lines([labelled(2, 1 << 20, "restored")]));
    assert_eq!(labels(&sandbox), before);
}

#[test]
fn writing_to_a_hard_linked_copy_of_the_wikis_leaves_the_original_alone() {
    let sandbox = with_usage();
    fs::create_dir(sandbox.path("linked")).unwrap();
    for name in ["head", "catalog-2", "journal-2"] {
        fs::hard_link(sandbox.path("wikis").join(name), sandbox.path("linked").join(name)).unwrap();
    }
    super::copy_by_links(&sandbox, "wikis/tables", "linked/tables");
    for (wikis, entity) in [("wikis", "Q77"), ("linked", "Q88")] {
        sandbox.feed(
            &format!("usage set {wikis}"),
            &json_lines([json!({"wiki": "enwiki", "page": 9, "usages": [format!("{entity}#S")]})]),
        );
    }
    assert_eq!(
        ["wikis", "linked"].map(|wikis| sandbox.ask(&format!("usage entities {wikis} 9 --wiki enwiki"))),
        ["Q77\tS\n", "Q88\tS\n"]
    );
}
