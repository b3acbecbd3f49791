//! Help, completions and man pages, and that every command line in them and in the docs would be accepted.

use std::fs;

use wikimill::cli::definition;

use crate::support::{Sandbox, repository};

/// Every command, as the words after `wikimill`.
fn commands(command: &clap::Command, words: Vec<String>) -> Vec<Vec<String>> {
    let own = command.get_subcommands().filter(|sub| sub.get_name() != "help");
    let below = own.flat_map(|sub| commands(sub, [&words[..], &[sub.get_name().into()]].concat()));
    std::iter::once(words.clone()).chain(below).collect()
}

/// The calls of wikimill in a line of shell, after checking that each parses.
fn calls_in(line: &str) -> Vec<Vec<String>> {
    if let Some((before, (inner, after))) =
        line.split_once("$(").and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
    {
        return [calls_in(inner), calls_in(&format!("{before}substituted{after}"))].concat();
    }
    let words = shlex::split(line).unwrap_or_else(|| panic!("{line}"));
    let call = |words: &[String]| Some(words[words.iter().position(|word| word == "wikimill")?..].to_vec());
    let calls =
        Vec::from_iter(words.split(|word| ["|", ";", "<", ">", ">>", "&"].contains(&word.as_str())).filter_map(call));
    for call in &calls {
        let error = definition().try_get_matches_from(call).err().filter(clap::Error::use_stderr);
        assert!(error.is_none(), "{line}\n{}", error.unwrap());
    }
    calls
}

#[test]
fn every_help_has_an_example_of_its_command() {
    let sandbox = Sandbox::new();
    for words in commands(&definition(), Vec::new()) {
        let help = sandbox.ok(&Vec::from_iter(words.iter().map(String::as_str).chain(["--help"])));
        let examples = help.rsplit_once("\nExample").unwrap_or_else(|| panic!("{words:?} has no example")).1;
        let calls = Vec::from_iter(examples.lines().filter(|line| line.starts_with("  ")).flat_map(calls_in));
        assert!(calls.iter().any(|call| call[1..].starts_with(&words)), "{words:?}: {examples}");
    }
}

/// The second tier runs the `sh` blocks. A `console` block needs a real dump or a network.
#[test]
fn the_docs_show_valid_commands_and_list_them_all() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for page in pages.filter(|path| path.is_file()).chain([repository().join("README.md")]) {
        let text = fs::read_to_string(page).unwrap().replace("\\\n", "");
        let lines = text.lines().filter_map(|line| line.strip_prefix("$ ")).filter(|line| !line.contains("cargo "));
        checked += lines.flat_map(calls_in).count();
    }
    assert!(checked > 15, "{checked}");
    let reference = fs::read_to_string(repository().join("docs/commands.md")).unwrap();
    for words in &commands(&definition(), Vec::new())[1..] {
        assert!(reference.contains(&format!("`{}", words.join(" "))), "{words:?}");
    }
}

#[test]
fn completions_and_man_pages_know_every_command() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = sandbox.ok(&["completions", shell]);
        assert!(script.contains("subscribers") && script.contains("allow-truncated"), "{shell}");
    }
    sandbox.ok(&["man", "-o", "man/man1"]);
    assert_eq!(sandbox.ok(&["man"]), sandbox.read("man/man1/wikimill.1"));
    for words in &commands(&definition(), Vec::new())[1..] {
        assert!(sandbox.read(&format!("man/man1/wikimill-{}.1", words.join("-"))).contains("Example"), "{words:?}");
    }
}

#[test]
fn no_color_turns_colour_off() {
    let sandbox = Sandbox::new();
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        for arguments in [&["--help"][..], &["convert", "--mistyped"]] {
            let output =
                sandbox.command(arguments).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
            assert_eq!([output.stdout, output.stderr].concat().contains(&0x1b), is_coloured, "{arguments:?}");
        }
    }
}
