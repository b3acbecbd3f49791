//! The rows of a CSV or TSV file, with no row lost to a stray quote.
//!
//! The `csv` crate cannot be used here: it reads an unclosed quote as a cell that holds the rest of the file.

use std::collections::VecDeque;
use std::io::BufRead;

use wikimill_model::EntityId;

/// Limits on one row, so that a file of another kind cannot fill the memory.
const ROW_BYTES: usize = 16 << 20;
const ROW_LINES: usize = 100_000;
const ROW_CELLS: usize = 1_000_000;

const DELIMITERS: [char; 3] = [';', ',', '\t'];

/// The delimiter is judged by so many lines, or by fewer if they are long.
const SAMPLE_LINES: usize = 100;
const SAMPLE_BYTES: usize = 1 << 20;

/// The number of a row's first line, and its cells without the spaces around them.
pub type Row = (u64, Vec<String>);

/// An error is the text that follows the file's name in a message.
type Result<T> = std::result::Result<T, String>;

pub struct Rows<R> {
    input: R,
    /// Lines that were read but not yet given as rows.
    ahead: VecDeque<String>,
    /// The number of the first of them.
    line: u64,
    /// Whether the last line ended in a carriage return, so that a line feed after it ends no further line.
    follows_return: bool,
    delimiter: char,
    /// How many cells the table's first line has.
    width: usize,
}

/// Where in a cell the next character falls.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Start,
    Unquoted,
    InQuotes,
    /// Either the closing quote or the first of a doubled one.
    AtQuote,
    AfterQuotes,
}

impl<R: BufRead> Rows<R> {
    pub fn new(input: R) -> Result<Self> {
        let mut rows =
            Self { input, ahead: VecDeque::new(), line: 1, follows_return: false, delimiter: '\t', width: 1 };
        while rows.ahead.len() < SAMPLE_LINES
            && rows.ahead.iter().map(String::len).sum::<usize>() < SAMPLE_BYTES
            && rows.read_line()?
        {}
        if let Some(first) = rows.ahead.front_mut() {
            if first.contains('\0') {
                return Err(" is not text, or is UTF-16 with no byte order mark; save it as CSV in UTF-8".to_owned());
            }
            *first = first.trim_start_matches('\u{feff}').to_owned();
        }
        rows.delimiter = delimiter_of(&rows.ahead);
        let split_lines = rows.ahead.iter().filter(|line| line.contains(rows.delimiter));
        let first = split_lines.min_by_key(|line| line.starts_with('#'));
        rows.width = first.map_or(1, |line| line.split(rows.delimiter).count());
        Ok(rows)
    }

    /// Adds a line, which ends in LF, CRLF or CR, to those ahead. False at the end of the input.
    fn read_line(&mut self) -> Result<bool> {
        let (mut line, number) = (Vec::new(), self.line + self.ahead.len() as u64);
        loop {
            let bytes = self.input.fill_buf().map_err(|error| format!(":{number}: {error}"))?;
            if std::mem::take(&mut self.follows_return) && bytes.starts_with(b"\n") {
                self.input.consume(1);
                continue;
            }
            if bytes.is_empty() && line.is_empty() {
                return Ok(false);
            }
            let end = bytes.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            line.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
            if line.len() > ROW_BYTES {
                return Err(format!(":{number}: the line is longer than {} MiB; put one id on each", ROW_BYTES >> 20));
            }
            self.follows_return = end.is_some_and(|end| bytes[end] == b'\r');
            let used = end.map_or(bytes.len(), |end| end + 1);
            self.input.consume(used);
            if end.is_some() || used == 0 {
                self.ahead.push_back(String::from_utf8_lossy(&line).into_owned());
                return Ok(true);
            }
        }
    }

    /// Takes the next lines for as long as each is just an id, which is several times as quick as making rows of them.
    pub fn take_bare_ids(&mut self, mut take: impl FnMut(EntityId)) {
        // An error in reading comes again with the next row.
        let Some(bytes) = self.input.fill_buf().ok().filter(|_| self.ahead.is_empty()) else { return };
        let start = usize::from(self.follows_return && bytes.starts_with(b"\n"));
        let mut used = 0;
        for line in bytes[start..].split_inclusive(|&byte| byte == b'\n') {
            let Some(text) = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) else { break };
            let text = str::from_utf8(text).ok().filter(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()));
            let Some(id) = text.and_then(|text| text.parse().ok()) else { break };
            take(id);
            (used, self.line) = (used + line.len(), self.line + 1);
        }
        if used > 0 {
            self.input.consume(start + used);
            self.follows_return = false;
        }
    }

    fn read_row(&mut self) -> Result<Option<Row>> {
        if self.ahead.is_empty() && !self.read_line()? {
            return Ok(None);
        }
        let (number, has_quotes) = (self.line, self.ahead[0].contains('"'));
        let quoted = if has_quotes { self.split_quoted()? } else { None };
        if has_quotes && quoted.is_none() && self.delimiter != '\t' {
            return Err(format!(
                ":{number}: a cell opens a quote and does not close it at its end; \
                 remove the quote, or write it twice and put the whole cell in quotes"
            ));
        }
        if let Some(id) = quoted.iter().flat_map(|(cells, _)| cells).find_map(|cell| self.enclosed_id(cell)) {
            return Err(format!(
                ":{number}: a quoted cell runs over several lines and encloses {id}, which may be text or the id of \
                 another row; remove the stray quotes, or the line breaks in the cell"
            ));
        }
        let (cells, lines) = quoted.unwrap_or_else(|| {
            let cells = self.ahead[0].split(self.delimiter).take(ROW_CELLS + 1);
            (cells.map(|cell| cell.trim().to_owned()).collect(), 1)
        });
        if cells.len() > ROW_CELLS {
            return Err(format!(":{number}: the row has more than a million cells; put one id on each line"));
        }
        self.ahead.drain(..lines);
        self.line += lines as u64;
        Ok(Some((number, cells)))
    }

    /// An id that would be a cell of its own if the quotes around `cell` were two stray ones on different rows.
    fn enclosed_id<'a>(&self, cell: &'a str) -> Option<&'a str> {
        let may_be_rows = cell.contains('\n') && cell.contains(self.delimiter);
        may_be_rows.then(|| cell.split(['\n', self.delimiter]).skip(1).find(|piece| is_only_ids(piece)))?
    }

    /// The next row's cells by CSV's rules for quotes, and how many lines it takes. `None` if a quote is stray.
    ///
    /// In TSV, spreadsheets quote cells, while wikimill and databases write a quote as ordinary text. So there,
    /// quotes count only if they leave the row as wide as the table and enclose nothing that looks like another row.
    fn split_quoted(&mut self) -> Result<Option<(Vec<String>, usize)>> {
        use Position::*;
        let is_tsv = self.delimiter == '\t';
        let (mut cells, mut cell, mut position) = (Vec::new(), String::new(), Start);
        let (mut holds_delimiter, mut holds_line_end, mut has_joined) = (false, false, false);
        let (mut lines, mut bytes) = (0, 0);
        loop {
            for character in self.ahead[lines].chars() {
                match (position, character) {
                    (Start, '"') => position = InQuotes,
                    (InQuotes, '"') => position = AtQuote,
                    (InQuotes, _) | (AtQuote, '"') => {
                        holds_delimiter |= character == self.delimiter;
                        has_joined |= holds_delimiter;
                        cell.push(character);
                        position = InQuotes;
                    }
                    _ if character == self.delimiter => {
                        if is_tsv && holds_delimiter && holds_line_end {
                            return Ok(None);
                        }
                        cells.push(std::mem::take(&mut cell).trim().to_owned());
                        if cells.len() > ROW_CELLS {
                            return Ok(Some((cells, lines + 1)));
                        }
                        (position, holds_delimiter, holds_line_end) = (Start, false, false);
                    }
                    // Text after the quotes, as in `"Weird Al" Yankovic`, is harmless unless they joined cells.
                    (AtQuote | AfterQuotes, _) if (holds_delimiter || holds_line_end) && character != ' ' => {
                        return Ok(None);
                    }
                    _ => {
                        cell.push(character);
                        position = if matches!(position, Start | Unquoted) { Unquoted } else { AfterQuotes };
                    }
                }
            }
            (lines, bytes) = (lines + 1, bytes + self.ahead[lines].len());
            holds_line_end |= position == InQuotes;
            has_joined |= holds_line_end;
            if is_tsv && holds_line_end && (holds_delimiter || self.width == 1) {
                return Ok(None);
            }
            if position != InQuotes {
                cells.push(cell.trim().to_owned());
                return Ok((!is_tsv || !has_joined || cells.len() == self.width).then_some((cells, lines)));
            }
            cell.push('\n');
            if lines == ROW_LINES || bytes > ROW_BYTES || lines == self.ahead.len() && !self.read_line()? {
                return Ok(None);
            }
        }
    }
}

impl<R: BufRead> Iterator for Rows<R> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_row().transpose()
    }
}

/// The one that sets ids apart on the most lines, or else the one that the most lines have. Lines that may be comments
/// count last, and a tab wins a tie, as text seldom has one.
fn delimiter_of(lines: &VecDeque<String>) -> char {
    let score = |&delimiter: &char| {
        let count = |line: &String| match delimiter {
            '\t' => line.matches('\t').count(),
            _ => line.split('"').step_by(2).map(|unquoted| unquoted.matches(delimiter).count()).sum(),
        };
        let having = lines.iter().filter(|line| count(line) > 0);
        let plain = having.clone().filter(|line| !line.starts_with('#')).count();
        let rows = lines.iter().filter(|line| !line.starts_with('#') && line.contains(delimiter));
        let with_ids = rows.filter(|line| line.split(delimiter).any(is_only_ids)).count();
        (with_ids, plain, having.count(), delimiter == '\t', lines.iter().map(count).sum::<usize>())
    };
    DELIMITERS.into_iter().max_by_key(score).unwrap_or('\t')
}

fn is_only_ids(piece: &str) -> bool {
    let piece = piece.trim_matches([' ', '"']);
    !piece.starts_with(DELIMITERS) && !piece.ends_with(DELIMITERS) && super::holds_ids(piece)
}
