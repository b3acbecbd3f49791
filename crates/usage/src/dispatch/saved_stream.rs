//! Server-sent events among lines of changes, as `curl` saves or pipes them.
//!
//! An event's data may span several `data:` lines. An ordinary decoder would not do here: events are mixed with JSON
//! lines, and `grep ^data:` removes the blank lines between them. So an event also ends when its JSON is complete.

use crate::feed::{LineBatch, MAX_LINE_BYTES};
use serde::de::IgnoredAny;

const FIELDS: [&str; 5] = ["data:", "event:", "id:", "retry:", ":"];

/// An event with more lines is parsed only at its end, which keeps the work linear.
const LINES_CHECKED: usize = 64;

/// Makes one line of each event, and passes other lines through.
#[derive(Default)]
pub struct EventJoiner {
    last_number: u64,
    /// From the `event:` field. Empty for an ordinary message.
    kind: Vec<u8>,
    /// The unfinished event: its lines, their number and size, and their data.
    lines: LineBatch,
    line_count: usize,
    bytes: usize,
    data: Vec<u8>,
    /// The text of each `error` event so far, for the caller to take and show.
    pub errors: Vec<String>,
}

impl EventJoiner {
    /// Takes numbered lines, and returns the changes that are complete. A gap in the numbers stands for a blank line.
    pub fn join<'a>(&mut self, lines: impl IntoIterator<Item = (u64, &'a [u8])>) -> LineBatch {
        let mut changes = LineBatch::default();
        for (number, text) in lines {
            if number > std::mem::replace(&mut self.last_number, number) + 1 {
                self.end_event(&mut changes);
            }
            if text.len() > MAX_LINE_BYTES || !FIELDS.iter().any(|field| text.starts_with(field.as_bytes())) {
                self.end_event(&mut changes);
                changes.push(number, text);
                continue;
            }
            // One text holds several lines if a program passes whole events, or if lines end in a carriage return.
            let lines = text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
            for line in lines.flat_map(|line| line.split(|&byte| byte == b'\r')) {
                self.add_field(number, line, &mut changes);
            }
        }
        changes
    }

    /// Returns the unfinished event, if any, at the end of the input.
    pub fn finish(&mut self) -> LineBatch {
        let mut changes = LineBatch::default();
        self.end_event(&mut changes);
        changes
    }

    fn add_field(&mut self, number: u64, line: &[u8], changes: &mut LineBatch) {
        if line.is_empty() {
            self.end_event(changes);
        } else if let Some(kind) = line.strip_prefix(b"event:").map(<[u8]>::trim_ascii) {
            self.kind = if kind == b"message" { Vec::new() } else { kind.to_vec() };
        } else if let Some(data) = line.strip_prefix(b"data:") {
            self.add_data(number, line, data, changes);
        } else if !FIELDS.iter().any(|field| line.starts_with(field.as_bytes())) {
            changes.push(number, line);
        }
    }

    fn add_data(&mut self, number: u64, line: &[u8], data: &[u8], changes: &mut LineBatch) {
        if self.kind == b"error" {
            let text = String::from_utf8_lossy(data.trim_ascii());
            self.errors.push(text.chars().take(400).collect::<String>().replace(char::is_control, " "));
        }
        if !self.kind.is_empty() || data.trim_ascii().is_empty() {
            return;
        }
        self.lines.push(number, line);
        (self.line_count, self.bytes) = (self.line_count + 1, self.bytes + line.len());
        self.data.extend_from_slice(data);
        self.data.push(b' ');
        if self.line_count <= LINES_CHECKED || self.bytes > MAX_LINE_BYTES {
            match serde_json::from_slice::<IgnoredAny>(&self.data) {
                Err(error) if error.is_eof() && self.bytes <= MAX_LINE_BYTES => {}
                parsed => self.pass_on(parsed.is_ok(), changes),
            }
        }
    }

    fn end_event(&mut self, changes: &mut LineBatch) {
        self.kind.clear();
        if self.line_count > 0 {
            self.pass_on(serde_json::from_slice::<IgnoredAny>(&self.data).is_ok(), changes);
        }
    }

    /// Emits the buffered event as one line if it is valid JSON. Otherwise emits its lines one by one, so that a
    /// truncated event does not spoil a whole one that follows it.
    fn pass_on(&mut self, is_json: bool, changes: &mut LineBatch) {
        for (number, line) in std::mem::take(&mut self.lines).lines() {
            changes.push(number, if is_json { self.data.trim_ascii() } else { line });
            if is_json {
                break;
            }
        }
        (self.line_count, self.bytes) = (0, 0);
        self.data.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the joiner one line at a time, as if each were a batch.
    fn joined(text: &str) -> Vec<String> {
        let mut joiner = EventJoiner::default();
        let lines = (1..).zip(text.split('\n').map(str::as_bytes)).filter(|(_, line)| !line.is_empty());
        let mut batches: Vec<_> = lines.map(|line| joiner.join([line])).collect();
        batches.push(joiner.finish());
        let lines = batches.iter().flat_map(LineBatch::lines);
        lines.map(|(number, line)| format!("{number} {}", str::from_utf8(line).unwrap())).chain(joiner.errors).collect()
    }

    #[test]
    fn each_event_becomes_one_line() {
        for (text, expected) in [
            (":ok\n\nevent: message\ndata:[1,\n: wait\nid: 5\ndata:2]\n\n{}", &["4 [1, 2]", "9 {}"][..]),
            ("data:[1]\ndata:[2,\ndata:\ndata:3]\ndata:[4]", &["1 [1]", "2 [2, 3]", "5 [4]"]),
            ("data:[1,\n\ndata:2]", &["1 data:[1,", "3 data:2]"]),
            ("data:[1\ndata:[2]\ndata:[3]\ndata:[4", &["1 data:[1", "2 data:[2]", "3 [3]", "4 data:[4"]),
            ("event: ping\ndata: 1\n\ndata: 2\n\nevent: error\ndata: lag\x1b!", &["4 2", "lag !"]),
            (":ok\r\rdata:[1,\rdata:2]\r\rdata:[3]\r", &["1 [1, 2]", "1 [3]"]),
        ] {
            assert_eq!(joined(text), expected, "{text:?}");
        }
        let long = format!("data:[\n{}data:1]", "data:1,\n".repeat(2 * LINES_CHECKED));
        assert_eq!(joined(&long), [format!("1 [ {}1]", "1, ".repeat(2 * LINES_CHECKED))]);
    }
}
