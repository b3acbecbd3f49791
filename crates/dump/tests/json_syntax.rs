//! The JSON parser against `serde_json`, and what it says about text that is not JSON.

#[allow(dead_code, reason = "other tests use the rest")]
mod common;

use common::*;
use fastrand::Rng;
use serde_json::Value;
use wikimill_dump::json::Scanner;

/// The text and reason of each reject.
fn rejects(text: &[u8]) -> Vec<(String, String)> {
    let mut scanner = Scanner::default();
    let scanned = scan(text, None, &mut |lines, last, graph, reject| scanner.scan(lines, last, graph, reject));
    scanned.rejects.into_iter().map(|(_, text, reason)| (text, reason)).collect()
}

/// An entity whose revision is a list. That list is rejected as compact JSON, which shows how it was parsed.
fn entity_with(value: &[u8]) -> Vec<u8> {
    [br#"{"id":"Q1","l\u0061strevid":["#, value, b"]}"].concat()
}

fn write_string(rng: &mut Rng, out: &mut String) {
    let pieces =
        ["a", " ", "é", "😀", "\\/", "\\\"", "\\\\", "\\b\\f\\n\\r\\t", "\\u0416", "\\uD83D\\ude00", "\\\":", "},"];
    out.push('"');
    for _ in 0..rng.usize(..4) {
        // Lengths vary around the 56 bytes that the parser sees at once.
        out.push_str(&"x".repeat(rng.usize(..2) * rng.usize(..70)));
        out.push_str(pieces[rng.usize(..pieces.len())]);
    }
    out.push('"');
}

fn write_value(rng: &mut Rng, depth: usize, out: &mut String) {
    let space = |rng: &mut Rng| ["", "", "", "", " ", "\t \r"][rng.usize(..6)];
    let scalars = ["null", "true", "false", "0", "-12", "1.5", "25e-1", "-0.5E+0", "18446744073709551615"];
    out.push_str(space(rng));
    match rng.usize(..if depth < 4 { 5 } else { 2 }) {
        0 => out.push_str(scalars[rng.usize(..scalars.len())]),
        1 => write_string(rng, out),
        kind => {
            out.push(if kind == 2 { '[' } else { '{' });
            for index in 0..rng.usize(..4) {
                out.extend([if index > 0 { "," } else { "" }, space(rng)]);
                if kind > 2 {
                    write_string(rng, out);
                    out.extend([space(rng), ":"]);
                }
                write_value(rng, depth + 1, out);
            }
            out.push(if kind == 2 { ']' } else { '}' });
        }
    }
    out.push_str(space(rng));
}

/// Makes all numbers floats, since `1.0` is written back as `1`.
fn with_floats(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(values) => values.into_iter().map(with_floats).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, with_floats(value))).collect(),
        other => other,
    }
}

#[test]
fn it_agrees_with_serde_json_on_random_and_mangled_values() {
    let (rng, mut valid) = (&mut Rng::with_seed(1), 0);
    for _ in 0..6000 {
        let mut value = String::new();
        write_value(rng, 0, &mut value);
        let value = if rng.bool() { mangled(rng, format!("{value}   ").as_bytes()) } else { value.into_bytes() };
        let (text, shown) = (entity_with(&value), String::from_utf8_lossy(&value));
        let found = rejects(&text);
        let is_malformed = found.iter().any(|(_, reason)| reason.starts_with("not valid JSON"));
        match serde_json::from_slice::<Value>(&text) {
            // A `{` at the start of a line is taken to begin the next entity.
            _ if shown.contains("\n{") => {}
            // `serde_json` rounds an integer of more than 64 bits.
            Ok(_) if is_malformed => assert!(found[0].1.contains("InvalidNumber") && shown.contains("551"), "{shown}"),
            Ok(expected) => {
                let parsed = with_floats(serde_json::from_str(&found[0].0).unwrap());
                assert_eq!(parsed, with_floats(expected["lastrevid"].clone()), "{shown}");
                valid += 1;
            }
            Err(_) => assert!(is_malformed, "{shown}"),
        }
    }
    assert!((3000..5000).contains(&valid), "{valid}");
}

#[test]
fn a_fault_is_named_and_placed() {
    for (text, cause, line, byte) in [
        (&br#"{"a":1,}"#[..], "ExpectedObjectKey", 1, 8),
        (br#"{"a" 1}"#, "ExpectedObjectColon", 1, 6),
        (b"{\n \"a\":1\n \"b\":2\n}", "ExpectedObjectContent", 3, 2),
        (br#"{"a":[1 2]}"#, "ExpectedArrayContent", 1, 9),
        (br#"{"a":nul}"#, "ExpectedNull", 1, 6),
        (br#"{"a":01}"#, "InvalidNumber", 1, 7),
        (br#"{"a":1e999}"#, "InvalidNumber", 1, 6),
        (br#"{"a":18446744073709551616}"#, "InvalidNumber", 1, 25),
        (br#"{"a":"b\q"}"#, "InvalidEscape", 1, 8),
        (br#"{"a":"b\ud83d"}"#, "InvalidUnicodeCodepoint", 1, 8),
        (b"{\"a\":\"\xff\"}", "InvalidUtf8", 1, 1),
        (b"{\"a\":\"\t\"}", "Syntax", 1, 1),
        (br#"{"a:1,"b":2}"#, "Syntax", 1, 1),
        (br#"{"a":["b""#, "Syntax", 1, 7),
        (b"1 2", "TrailingData", 1, 1),
    ] {
        let reason = format!("not valid JSON: {cause} at line {line}, byte {byte} of the value");
        assert_eq!(rejects(text), [(String::from_utf8_lossy(text).into(), reason)]);
    }
}

#[test]
fn nesting_has_a_limit() {
    for (depth, reason) in [(1022, "no whole number"), (1023, "DepthLimitExceeded"), (500_000, "DepthLimitExceeded")] {
        let text = entity_with(format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth)).as_bytes());
        assert!(rejects(&text)[0].1.contains(reason), "{depth}");
    }
}
