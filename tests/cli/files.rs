//! The user's own files: lists and specs as people save them, and outputs that must not destroy anything.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use wikimill_dump::container::Container;

use crate::support::Sandbox;

const UPDATE: &str = r#"{"wiki":"enwiki","page":7,"title":"Oslo","usages":["Q1#S"]}"#;

fn label(item: u32, text: &str) -> String {
    format!("<http://www.wikidata.org/entity/Q{item}> <http://www.w3.org/2000/01/rdf-schema#label> \"{text}\"@en .\n")
}

/// The store `wd` with these labels on Q1 and onwards, and the wikis directory `wikis`.
fn with_labels(labels: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dump.nt", String::from_iter((1..).zip(labels).map(|(item, text)| label(item, text))));
    sandbox.write("updates.jsonl", UPDATE);
    sandbox.ok(&["convert", "dump.nt", "-o", "wd"]);
    sandbox.ok(&["usage", "set", "wikis", "updates.jsonl"]);
    sandbox
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// A text in each encoding and each compression.
fn savings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let mut all = Vec::new();
    for encoded in [text.into(), marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        for container in [Container::Plain, Container::Gzip, Container::Bzip2, Container::Zstd] {
            let mut bytes: Vec<u8> = Vec::clone(&encoded);
            container.pack(&mut bytes).unwrap();
            all.push(bytes);
        }
    }
    all
}

#[test]
fn text_files_may_be_compressed_or_in_utf_16() {
    let sandbox = with_labels(&["one", "two", "three"]);
    for (text, command, expected) in [
        ("név,id\r\n東京,Q3\r\nb,Q1\r\n", "extract wd -c id --ids saved", "id\nQ1\nQ3\n"),
        ("Q2\r\n", "extract wd -c id --ids -", "id\nQ2\n"),
        ("[t]\r\ncolumns = 'név=id'\r\nlimit = 1\r\noutput = '-'\r\n", "extract wd --spec saved", "név\nQ1\n"),
        ("Q2\r\n", "resolve --store wd --to label", "Q2\ttwo\n"),
        (UPDATE, "usage set wikis --ack", "1\n"),
    ] {
        for bytes in savings(text) {
            sandbox.write("saved", &bytes);
            let run = sandbox.run_with_input(&words(command), &bytes);
            assert_eq!((run.code, &*run.stdout), (0, expected), "{command} on {bytes:?}: {}", run.stderr);
        }
    }
    let gzipped = &savings("Q1\nQ2\n")[1];
    sandbox.write("cut.gz", &gzipped[..gzipped.len() - 4]);
    assert!(sandbox.fails(1, &words("extract wd -c id --ids cut.gz")).contains("cut short"));
    sandbox.write("ids.xlsx", b"PK\x03\x04\x14\0\0\0");
    assert!(sandbox.fails(1, &words("extract wd -c id --ids ids.xlsx")).contains("spreadsheet"));
}

#[test]
fn a_pipe_is_answered_line_by_line_however_it_starts() {
    let sandbox = with_labels(&["one"]);
    for key in ["C", "Berlin", "Paris", "(x)"] {
        let mut child = sandbox.command(&["get", "wd"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(child.stdin.as_ref().unwrap(), "{key}").unwrap();
        let answer = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(answer.contains(key) && child.wait().unwrap().success());
    }
}

#[test]
fn a_table_that_wikimill_wrote_is_read_back_whole() {
    let labels = [r#"\"open"#, "a, b, c, d; e", r#"close\""#, r#"\"Al\" Y"#, r"two\nQ9\tlines", r#"\""#, r#"\"\""#];
    let sandbox = with_labels(&labels);
    let all = sandbox.ok(&words("extract wd -c id"));
    for file in ["list.csv", "list.tsv"] {
        for columns in ["id,label", "label,id", "label,id,again=label", "id,label --no-header"] {
            sandbox.ok(&words(&format!("extract wd -o {file} -c {columns}")));
            assert_eq!(sandbox.ok(&["extract", "wd", "-c", "id", "--ids", file]), all, "{}", sandbox.read(file));
        }
    }
}

#[test]
fn a_long_line_is_refused_and_not_echoed() {
    let sandbox = with_labels(&["one"]);
    for (command, start, length, code, cause) in [
        ("extract wd -c id --ids long", "", 17 << 20, 1, "long:1: the line is longer than 16 MiB"),
        ("extract wd -c id --ids long", "Q1\n", 100_000, 1, "is not an entity id"),
        ("extract wd -c id --ids long", "", 100_000, 1, "has no entity id"),
        ("extract wd --spec long", "", 2 << 20, 2, "larger than 1 MiB"),
        ("extract wd --spec long", "[t]\ncolumns = ", 100_000, 2, "line 2"),
    ] {
        sandbox.write("long", start.to_owned() + &"x".repeat(length));
        let message = sandbox.fails(code, &words(command));
        assert!(message.contains(cause) && message.len() < 3000, "{command}: {message:.3000}");
    }
    for (command, code) in [("get wd", 1), ("resolve --store wd", 1), ("usage set wikis", 3), ("dispatch wikis", 3)] {
        let run = sandbox.run_with_input(&words(command), &vec![b'x'; 17 << 20]);
        assert_eq!(run.code, code, "{command}");
        assert!(run.stderr.contains("longer than") && run.stdout.len() + run.stderr.len() < 3000, "{command}");
    }
}

#[test]
fn a_nul_stays_everywhere_but_in_what_postgres_loads() {
    let sandbox = with_labels(&[r"a\u0000b\u001b"]);
    let run = sandbox.run(&words("extract wd -c label --format tsv"));
    assert_eq!(run.stdout, "label\na\u{fffd}b\u{1b}\n");
    assert!(run.stderr.contains("1 NUL written as U+FFFD"), "{}", run.stderr);
    assert_eq!(sandbox.ok(&words("extract wd -c label")), "label\na\0b\u{1b}\n");
    let run = sandbox.run(&words("extract wd -c label --ddl postgres -o pg.csv"));
    assert!(run.stderr.contains("1 NUL written as U+FFFD"), "{}", run.stderr);
    assert_eq!(std::fs::read_to_string(sandbox.path("pg.csv")).unwrap(), "label\na\u{fffd}b\u{1b}\n");
}

#[test]
fn names_that_a_database_refuses_are_refused_before_the_dump_is_opened() {
    let sandbox = Sandbox::new();
    let columns = |count: usize| Vec::from_iter((0..count).map(|column| format!("c{column}=id"))).join(",");
    let mut cases = vec![
        (format!("--ddl postgres -c {}", columns(1600)), "absent.nt"),
        (format!("--ddl postgres -c {}", columns(1601)), "at most 1600 columns"),
        (format!("--ddl postgres -c {} --changed-since old", columns(1600)), "at most 1600 columns"),
        (format!("--ddl postgres -c {}=id", "é".repeat(32)), "63 bytes"),
        (format!("--ddl postgres -c id -o {}.tsv", "t".repeat(64)), "63 bytes"),
        ("--ddl postgres -c xmin=id".into(), "for itself"),
        ("--ddl postgres -c id --table-name pg_class".into(), "pg_"),
        ("--ddl postgres --spec nul.toml".into(), "NUL"),
    ];
    if cfg!(feature = "sqlite") {
        cases.extend([
            (format!("-o t.db -c {}", columns(2000)), "absent.nt"),
            (format!("-o t.db -c {}", columns(2001)), "at most 2000 columns"),
            ("-o t.db -c id,ID=label".into(), "differ only in case"),
            ("-o t.db -c id,OP=label --changed-since old".into(), "differ only in case"),
            ("-o SQLite_cities.db -c id".into(), "sqlite_"),
            ("-o t.db --spec nul.toml".into(), "NUL"),
        ]);
    }
    sandbox.write("nul.toml", "[t]\ncolumns = \"a\\u0000b=id\"");
    for (options, cause) in cases {
        let message = sandbox.fails(1, &words(&format!("extract absent.nt {options}")));
        assert!(message.contains(cause), "{options:.80}: {message}");
    }
}

#[cfg(unix)]
mod outputs {
    use std::collections::BTreeMap;
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::path::{Path, PathBuf};

    use super::*;

    fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths =
            fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.is_symlink());
        paths
            .flat_map(
                |path| if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() },
            )
            .collect()
    }

    #[test]
    fn no_output_replaces_an_input_or_part_of_a_store_by_any_path() {
        let sandbox = with_labels(&["one"]);
        sandbox.ok(&words("convert dump.nt -o other"));
        sandbox.write("ids.csv", "Q1\n");
        sandbox.write("to-ids.toml", "[a]\ncolumns = 'id'\noutput = 'ids.csv'\n[b]\ncolumns = 'id'\nids = 'ids.csv'");
        sandbox.write("spec.txt", "[a]\ncolumns = 'id'\noutput = 'spec.txt'");
        for (target, link) in [("ids.csv", "soft.csv"), ("wd", "alias"), ("wikis/journal-9", "dangling.db")] {
            symlink(target, sandbox.path(link)).unwrap();
        }
        for (target, link) in
            [("ids.csv", "hard.csv"), ("ids.csv", "hard"), ("wikis/write.lock", "lock"), ("wikis/journal-0", "log")]
        {
            fs::hard_link(sandbox.path(target), sandbox.path(link)).unwrap();
        }
        let before = contents(&sandbox.path(""));
        for command in [
            "extract wd -c id --ids ids.csv -o ids.csv",
            "extract wd -c id --ids ids.csv -o soft.csv",
            "extract wd -c id --ids soft.csv -o hard.csv",
            "extract wd -c id --ids ids.csv -o wd/../ids.csv",
            "extract wd -c id --ids ids.csv --report ids.csv",
            "extract dump.nt -c id --format csv -o dump.nt",
            "extract wd -c id -o other/manifest",
            "extract wd -c id -o alias/manifest",
            "extract wd -c id -o dangling.db",
            "extract wd -c id -o wikis/tables/mine.csv",
            "extract wd --spec to-ids.toml",
            "extract wd --spec spec.txt",
            "extract wd --spec to-ids.toml -o wikis/outbox",
            "export wd -o wd/manifest",
            "export wd --ids ids.csv -o hard",
            "get wd Q1 -o wd/manifest",
            "resolve --store wd --wikis wikis Q1 -o lock",
            "diff wd other -o other/manifest",
            "generate --entities 1 -o wikis/head",
            "usage export wikis -o wikis/head",
            "usage top wikis -o log",
            "usage set wikis updates.jsonl --rejects updates.jsonl",
            "usage set wikis updates.jsonl --rejects log",
            "usage set wikis updates.jsonl --rejects absent/../wd/manifest",
            "usage set fresh updates.jsonl --rejects log",
            "usage set wd/inner updates.jsonl",
            "dispatch wikis updates.jsonl -o updates.jsonl",
            "convert dump.nt -o wikis/tables",
            "man -o wikis/tables",
        ] {
            let message = sandbox.fails(2, &words(command));
            assert!(message.contains("will not write"), "{command}: {message}");
            assert!(contents(&sandbox.path("")) == before, "{command} changed a file");
        }
        sandbox.ok(&words("extract wd -c id -o wd/mine.csv"));
        sandbox.ok(&words("extract wd -c label -o wd/mine.csv"));
        #[cfg(feature = "sqlite")]
        sandbox.ok(&words("extract wd -c id --format sqlite -o lock"));
        assert_eq!(sandbox.read("wikis/write.lock"), "");
        sandbox.write("bad.jsonl", "?");
        sandbox.fails(3, &words("usage set wikis bad.jsonl --rejects wikis/rejected/mine.txt"));
    }

    #[test]
    fn files_that_the_shell_opened_are_safe_too() {
        let sandbox = with_labels(&["one"]);
        sandbox.write("keys.tsv", "Q1\n");
        let open = || File::options().read(true).append(true).open(sandbox.path("keys.tsv")).unwrap();
        let code = |command: &str, stdin: Stdio, stdout: Stdio| {
            sandbox.command(&words(command)).stdin(stdin).stdout(stdout).output().unwrap().status.code()
        };
        assert_eq!(code("resolve --store wd -o keys.tsv", open().into(), Stdio::null()), Some(2));
        assert_eq!(code("extract wd -c id --ids - -o keys.tsv", open().into(), Stdio::null()), Some(2));
        assert_eq!(code("resolve --store wd", open().into(), open().into()), Some(2));
        assert_eq!(code("extract wd -c label -o /dev/stdout", Stdio::null(), open().into()), Some(0));
        assert_eq!(sandbox.read("keys.tsv"), "Q1\nlabel\none\n");
    }

    #[test]
    fn two_outputs_cannot_share_a_file() {
        let sandbox = with_labels(&["one"]);
        symlink("a.csv", sandbox.path("b.csv")).unwrap();
        sandbox.write("spec.toml", "[a]\ncolumns = 'id'\n[b]\ncolumns = 'label'");
        assert!(sandbox.fails(2, &words("extract wd --spec spec.toml")).contains("two tables"));
        assert!(sandbox.fails(2, &words("extract wd -c id -o a.csv --report b.csv")).contains("same place"));
        assert!(sandbox.fails(2, &words("dispatch wikis -o a.csv --rejects b.csv")).contains("rejected lines"));
    }

    #[test]
    fn mended_rejects_are_not_replaced_by_new_ones() {
        let sandbox = with_labels(&["one"]);
        let mended = label(2, "two") + "still broken\n";
        sandbox.write("wd.rejects", &mended);
        assert!(sandbox.fails(3, &words("convert dump.nt wd.rejects -o wd --force")).contains("wd.rejects.new"));
        assert_eq!(sandbox.read("wd.rejects"), mended);
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions() {
        let sandbox = with_labels(&["one"]);
        let mode = |name: &str| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
        symlink("private", sandbox.path("link")).unwrap();
        for (command, wanted) in [
            ("extract wd -c id -o private", 0o600),
            ("extract wd -c id -o link", 0o640),
            ("extract wd -c id --report private", 0o666),
            ("export wd -o private", 0o600),
            ("usage export wikis -o private", 0o660),
        ] {
            sandbox.write("private", "");
            fs::set_permissions(sandbox.path("private"), Permissions::from_mode(wanted)).unwrap();
            sandbox.ok(&words(command));
            assert!(mode("private") == wanted && !sandbox.read("private").is_empty(), "{command}");
        }
        fs::create_dir(sandbox.path("store")).unwrap();
        fs::set_permissions(sandbox.path("store"), Permissions::from_mode(0o700)).unwrap();
        sandbox.ok(&words("convert dump.nt -o store"));
        fs::set_permissions(sandbox.path("store/manifest"), Permissions::from_mode(0o600)).unwrap();
        sandbox.ok(&words("convert dump.nt -o store --force"));
        assert_eq!(mode("store"), 0o700);
        assert!(contents(&sandbox.path("store")).keys().all(|file| mode(file.to_str().unwrap()) == 0o600));
    }
}
