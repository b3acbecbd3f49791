//! Runs the real binary in a scratch directory.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the checkout.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// A file under `../shared/`. Where that is absent the test is skipped visibly, except in CI.
pub fn shared(relative: &str) -> Option<String> {
    let path = repository().join("../shared").join(relative);
    if !path.exists() {
        assert!(std::env::var_os("WIKIMILL_REQUIRE_SHARED").is_none(), "{} is missing", path.display());
        // Not `eprintln!`, which the test harness would hide.
        let _ = writeln!(std::io::stderr(), "SKIPPED: needs ../shared/{relative}");
        return None;
    }
    Some(path.to_str().unwrap().to_owned())
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Imports one table into `directory`. `rows` are SQL values for the few columns that the table needs.
    #[track_caller]
    pub fn import_table(&self, directory: &str, wiki: &str, table: &str, rows: &str) {
        let columns = match table {
            "page" => "page_id x, page_namespace x, page_title x, page_is_redirect x",
            "page_props" => "pp_page x, pp_propname x, pp_value x",
            "redirect" => "rd_from x, rd_namespace x, rd_title x, rd_interwiki x, rd_fragment x",
            _ => "eu_page_id x, eu_entity_id x, eu_aspect x",
        };
        self.write("table.sql", format!("CREATE TABLE {table} ({columns});\nINSERT INTO {table} VALUES {rows};\n"));
        self.ok(&["import", directory, "table.sql", "--wiki", wiki]);
    }

    /// Standard output of a command that must succeed on this input.
    #[track_caller]
    pub fn feed(&self, command: &str, input: &str) -> String {
        let run = self.run_with_input(&command.split(' ').collect::<Vec<_>>(), input.as_bytes());
        assert_eq!(run.code, 0, "{command}: {}", run.stderr);
        run.stdout
    }

    #[track_caller]
    pub fn ask(&self, command: &str) -> String {
        self.feed(command, "")
    }

    pub fn unpack(&self, archive: &str) {
        assert!(Command::new("tar").args(["xzf", archive]).current_dir(self.0.path()).status().unwrap().success());
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wikimill"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command that fails early stops reading, which is not this thread's failure.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(run.code, 0, "{arguments:?}: {}", run.stderr);
        run.stdout
    }

    /// Standard error of a command that must end with `code`.
    #[track_caller]
    pub fn fails(&self, code: i32, arguments: &[&str]) -> String {
        let run = self.run(arguments);
        assert_eq!(run.code, code, "{arguments:?}: {}", run.stderr);
        run.stderr
    }
}

pub fn json_lines(values: impl IntoIterator<Item = serde_json::Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

pub fn parse_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
