use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;
use crate::support::shared;

const UPDATES: &str = r#"{"wiki":"enwiki","page":7,"title":"Oslo","item":"Q585","usages":["Q585#S","Q20#L.en","Q20#T"]}
{"wiki":"enwiki","page":9,"title":"1984","usages":["Q20#L","L7-S1#X"]}
{"wiki":"dewiki","page":7,"title":"AC\\DC","language":"bar","usages":["Q20#L.de"]}
"#;

#[test]
fn both_directions_answer_before_and_after_compaction() {
    let sandbox = Sandbox::new();
    sandbox.feed("usage set w", UPDATES);
    for _ in 0..2 {
        assert_eq!(sandbox.ask("usage pages w wd:Q20"), "dewiki\t7\tAC\\\\DC\nenwiki\t7\tOslo\nenwiki\t9\t1984\n");
        assert_eq!(sandbox.ask("usage pages w Q20 --aspect L.en --exact"), "enwiki\t7\tOslo\n");
        assert_eq!(sandbox.ask("usage pages w Q20 --aspect L.en"), "enwiki\t7\tOslo\nenwiki\t9\t1984\n");
        assert_eq!(sandbox.ask("usage pages w Q20 --aspect L.en --overlapping"), "enwiki\t7\tOslo\nenwiki\t9\t1984\n");
        assert_eq!(sandbox.ask("usage pages w Q1"), "");
        assert_eq!(sandbox.ask("usage entities w Oslo --wiki enwiki"), "Q20\tL.en\nQ20\tT\nQ585\tS\n");
        assert_eq!(sandbox.ask("usage entities w 1984 --wiki enwiki"), "");
        assert!(sandbox.run(&["usage", "entities", "w", "1984", "--wiki", "enwiki"]).stderr.contains("--title"));
        assert_eq!(sandbox.ask("usage entities w 1984 --title --wiki enwiki"), "L7-S1\tX\nQ20\tL\n");
        assert_eq!(sandbox.ask("usage subscribers w Q20"), "dewiki\nenwiki\n");
        assert_eq!(sandbox.ask("usage top w -n 2"), "Q20\t3\t2\nL7-S1\t1\t1\n");
        assert_eq!(parse_lines(&sandbox.ask("info w --json"))[0]["usage_rows"], 6);
        sandbox.ask("verify w");
        sandbox.ask("usage compact w");
    }
    sandbox.feed("usage set w", r#"{"wiki":"dewiki","page":7,"op":"delete"}"#);
    assert_eq!(sandbox.ask("usage subscribers w Q20"), "enwiki\n");
}

#[test]
fn exports_read_back() {
    let sandbox = Sandbox::new();
    sandbox.feed("usage set w", UPDATES);
    sandbox.ask("usage export w -o all.jsonl");
    sandbox.ask("usage set copy all.jsonl");
    assert_eq!(sandbox.ask("usage export copy --format jsonl"), sandbox.read("all.jsonl"));
    assert_eq!(parse_lines(&sandbox.read("all.jsonl"))[0], parse_lines(UPDATES)[2]);
    sandbox.fails(2, &["usage", "export", "w", "-o", "en.sql"]);
    sandbox.feed("import other", &sandbox.ask("usage export w --wiki enwiki --format sql"));
    assert_eq!(sandbox.ask("usage export other"), sandbox.ask("usage export w --wiki enwiki"));
    assert!(sandbox.ask("usage export other").starts_with("enwiki\t7\tQ20\tL.en\n"));
}

#[test]
fn many_properties_collapse_by_the_chosen_limits() {
    let sandbox = Sandbox::new();
    let usages: Vec<_> = (1..=11).map(|property| format!("Q1#C.P{property}")).collect();
    let line = json!({"wiki": "enwiki", "page": 1, "usages": usages}).to_string();
    sandbox.feed("usage set w", &line);
    assert_eq!(sandbox.ask("usage entities w 1 --wiki enwiki"), "Q1\tC\n");
    sandbox.feed("usage set w --limits wikimedia", &line);
    assert_eq!(sandbox.ask("usage entities w 1 --wiki enwiki").lines().count(), 11);
}

#[test]
fn bad_lines_are_kept_aside_and_the_rest_proceeds() {
    let sandbox = Sandbox::new();
    let bad = [
        r#"{"wiki":"enwiki","page":1,"usages":["Q1#Z"]}"#,
        r#"{"wiki":"../x","page":1,"usages":[]}"#,
        r#"{"wiki":"enwiki","page":7,"usage":[]}"#,
        r#"{"wiki":"enwiki","page":-1}"#,
        "[not json",
    ];
    sandbox.write("in.jsonl", format!("\u{feff}{}\r\n\r\n{}", UPDATES.trim().replace('\n', "\r\n"), bad.join("\n")));
    let error = sandbox.fails(3, &["usage", "set", "w", "in.jsonl", "--rejects", "bad.txt"]);
    let kept = sandbox.read("bad.txt");
    assert!(kept.lines().map(|line| line.splitn(3, '\t').last().unwrap()).eq(bad));
    assert!((5..10).all(|line| error.contains(&format!("in.jsonl, line {line}:"))), "{error}");
    assert_eq!(sandbox.ask("usage export w").lines().count(), 6);

    let changes = format!("{}\n{{\"object_id\":\"Q20\"}}\n", label_change("Q20"));
    let run = sandbox.run_with_input(&["dispatch", "w"], changes.as_bytes());
    assert_eq!((run.code, pages_of(&parse_lines(&run.stdout))), (3, vec![7, 9]));
    assert!(run.stderr.contains("line 2") && sandbox.path("w/rejected").read_dir().unwrap().count() == 1);
}

#[test]
fn an_open_pipe_is_acknowledged_line_by_line() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["usage", "set", "w", "--ack"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut acknowledgements = BufReader::new(child.stdout.take().unwrap()).lines();
    for (number, line) in (1..).zip(UPDATES.lines()) {
        writeln!(child.stdin.as_ref().unwrap(), "{line}").unwrap();
        assert_eq!(acknowledgements.next().unwrap().unwrap(), number.to_string());
        assert_eq!(sandbox.ask("usage pages w Q20").lines().count(), number);
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(sandbox.ask("usage pages w Q20").lines().count(), 3);
}

#[test]
fn mistakes_leave_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "hello");
    assert!(sandbox.fails(1, &["import", "w", "notes.txt"]).contains("notes.txt, line 1"));
    assert!(sandbox.fails(1, &["usage", "set", "w", "missing.jsonl"]).contains("missing.jsonl"));
    assert!(sandbox.fails(1, &["usage", "set", "."]).contains("holds other files"));
    assert!(sandbox.fails(1, &["usage", "pages", "w", "Q1"]).contains("no wikis directory"));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
    sandbox.feed("usage set w", UPDATES);
    assert!(sandbox.fails(1, &["usage", "pages", "w", "Q1", "--wiki", "enwik"]).contains("no wiki named"));
    assert!(sandbox.fails(2, &["usage", "pages", "w", "Q1", "--aspect", "label"]).contains("L.en"));
}

#[test]
fn a_directory_without_usage_says_so() {
    let sandbox = Sandbox::new();
    sandbox.import_table("w", "enwiki", "page", "(1,0,'Oslo',0)");
    sandbox.write("changes.jsonl", label_change("Q20").to_string());
    assert!(sandbox.fails(1, &["dispatch", "w", "changes.jsonl"]).contains("holds no usage"));
    assert!(sandbox.run(&["usage", "pages", "w", "Q20"]).stderr.contains("holds no usage"));
}

#[test]
fn an_undated_dump_does_not_let_an_older_one_in() {
    let sandbox = Sandbox::new();
    for (run, code) in [("20250301", 0), ("latest", 0), ("20240301", 1), ("20250401", 0)] {
        let file = format!("enwiki-{run}-wbc_entity_usage.sql");
        sandbox.write(&file, usage_dump("enwiki", [("Q1".into(), "S".into(), 7)]));
        assert_eq!(sandbox.run(&["import", "w", &file]).code, code, "{run}");
        sandbox.ask("usage compact w");
    }
}

#[test]
fn an_older_dump_replaces_a_newer_one_only_by_force() {
    let dump = |entity: &str, completed: &str| {
        usage_dump("enwiki", [(entity.into(), "S".into(), 7)]).replace("completed", &format!("completed{completed}"))
    };
    for (held, given, is_older) in [
        (("20250301", ""), ("20250201", ""), true),
        (("latest", " on 2025-03-01 10:00:00"), ("latest", " on 2025-03-01  9:59:59"), true),
        (("20250301", ""), ("latest", " on 2025-02-21 10:00:00"), true),
        (("latest", " on 2025-03-02 10:00:00"), ("20250201", ""), true),
        (("20250301", " on 2025-03-02 10:00:00"), ("20250301", ""), false),
        (("latest", " on 2025-03-02 10:00:00"), ("20250301", " on 2025-03-02 10:00:00"), false),
        (("20250301", " on 2025-03-02 10:00:00"), ("20250401", " on 2025-04-01  8:00:00"), false),
        (("20250301", ""), ("latest", ""), false),
    ] {
        let sandbox = Sandbox::new();
        let import = |entity, (run, completed), options: &[&str]| {
            let file = format!("enwiki-{run}-wbc_entity_usage.sql");
            sandbox.write(&file, dump(entity, completed));
            sandbox.run(&[&["import", "w", &file], options].concat())
        };
        assert_eq!(import("Q1", held, &[]).code, 0);
        sandbox.feed("usage set w", r#"{"wiki":"enwiki","page":7,"title":"Oslo"}"#);
        sandbox.ask("usage compact w");
        let run = import("Q2", given, &[]);
        assert_eq!((run.code == 1, run.stderr.contains("--force")), (is_older, is_older), "{held:?} {given:?}");
        assert_eq!(sandbox.ask("usage entities w 7 --wiki enwiki"), if is_older { "Q1\tS\n" } else { "Q2\tS\n" });
        assert_eq!(import("Q3", given, &["--force"]).code, 0);
        assert_eq!(sandbox.ask("usage entities w 7 --wiki enwiki"), "Q3\tS\n");
    }
}

#[test]
fn real_dumps_give_titles_and_items() {
    let Some(directory) = shared("data/sql") else { return };
    let sandbox = Sandbox::new();
    let files: Vec<_> =
        std::fs::read_dir(&directory).unwrap().map(|file| file.unwrap().path().display().to_string()).collect();
    sandbox.ok(&[&["import", "w"][..], &files.iter().map(String::as_str).collect::<Vec<_>>()].concat());
    let info = &parse_lines(&sandbox.ask("info w --json"))[0]["wikis"];
    assert_eq!((&info[0]["wiki"], &info[0]["page_props"]), (&json!("loginwiki"), &json!(0)));
    assert_eq!(["pages", "redirects", "page_props"].map(|table| info[1][table].as_u64().unwrap()), [7, 3, 3]);
    sandbox.feed("import w", &usage_dump("rmwiki", [799, 1, 5].map(|page| ("Q72".into(), "S".into(), page))));
    assert_eq!(
        sandbox.ask("usage pages w Q72"),
        "rmwiki\t1\tProject:Pagina principala\nrmwiki\t5\t\nrmwiki\t799\tTuritg\n"
    );
    let change =
        json!({"type": "wikibase-item~update", "object_id": "Q662541", "compactDiff": {"descriptionChanges": ["rm"]}});
    assert_eq!(pages_of(&parse_lines(&sandbox.feed("dispatch w", &change.to_string()))), [3824]);

    let whole = std::fs::read(format!("{directory}/rmwiki-20240301-page.sql.gz")).unwrap();
    sandbox.write("rmwiki-latest-page.sql.gz", &whole[..whole.len() - 3]);
    assert!(sandbox.fails(1, &["import", "w", "rmwiki-latest-page.sql.gz"]).contains("cut short"));
}

#[test]
fn an_update_during_an_import_builds_on_the_imported_rows() {
    let (sandbox, dump) = (Sandbox::new(), |entity: &str| usage_dump("enwiki", [(entity.into(), "S".into(), 7)]));
    sandbox.feed("import w -", &dump("Q1"));
    let mut import = sandbox.command(&["import", "w", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    let lock = std::fs::File::open(sandbox.path("w/replace.lock")).unwrap();
    while lock.try_lock_shared().is_ok() {
        lock.unlock().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| sandbox.feed("usage set w", r#"{"wiki":"enwiki","page":7,"op":"add","usages":["Q3#S"]}"#));
        std::thread::sleep(std::time::Duration::from_millis(300));
        import.stdin.take().unwrap().write_all(dump("Q2").as_bytes()).unwrap();
    });
    assert!(import.wait().unwrap().success());
    assert_eq!(sandbox.ask("usage export w"), "enwiki\t7\tQ2\tS\nenwiki\t7\tQ3\tS\n");
}
