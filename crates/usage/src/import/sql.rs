//! Reads a dump a table at a time, on every core.

use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Mutex;

use memchr::{memchr_iter, memmem, memrchr_iter};
use wikimill_disk::{lock, run_ordered};

use super::pairs::Pairs;
use super::scanner::{Field, Item, ScanError, Scanner};
use super::{ImportEvent, Listener, Rejected};
use crate::dump_date::DumpDate;
use crate::{Error, Invalid, Result};

/// How much text a worker takes at a time. It is twice the longest line in real dumps. No row or header may be longer.
pub const CHUNK_BYTES: usize = 2 << 20;

/// What a worker does with the rows of its chunks.
pub trait RowSink {
    type Output: Send;
    /// Takes one row. [`Error::Invalid`] rejects only that row, and any other error ends the import.
    fn row(&mut self, fields: &[Field]) -> Result<()>;
    /// Returns what was built from the rows since the last call.
    fn take_output(&mut self) -> Self::Output;
}

/// A dump that was read up to the end of its `CREATE TABLE`.
pub struct Dump<'a> {
    path: &'a Path,
    pub table: String,
    pub columns: Vec<String>,
    /// The database that the header names.
    pub database: Option<String>,
    /// Whether the header names a program that ends its dumps with `-- Dump completed`.
    promises_end: bool,
    /// Whether the header has comments. Comments that do not name a dump program mark a file as made by hand.
    has_comments: bool,
    /// The paired statements, such as `LOCK TABLES`, that are open before the table's rows.
    pairs: Pairs,
    reader: Box<dyn Read + Send>,
    /// Text read and not yet given to a worker.
    rest: Chunk,
    /// Whether that starts with the next table.
    is_at_table: bool,
    /// See [`DumpDate::completed`].
    pub completed: Option<u64>,
}

/// Dumps have no raw line breaks within strings, so this is never part of a row.
const NEXT_TABLE: &[u8] = b"\nCREATE TABLE";

#[derive(Default)]
struct Chunk {
    text: Vec<u8>,
    first_line: u64,
    starts_in_rows: bool,
    ends_in_rows: bool,
    is_last: bool,
}

fn count_lines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// Whether `end`, the rest of the last chunk, is a keyword or comment mark that was cut off. It includes the line break
/// that every chunk gets.
fn is_cut_word(end: &[u8]) -> bool {
    end.strip_suffix(b"\n")
        .is_some_and(|word| word.iter().all(|byte| byte.is_ascii_alphabetic() || b"-/".contains(byte)))
}

fn fault(path: &Path, line: u64, what: impl ToString) -> Error {
    Error::Input { path: path.to_owned(), line: Some(line), what: what.to_string() }
}

const TRUNCATED: &str = "the dump is cut short; finish or repeat its download";
const DUMP_COMPLETED: &[u8] = b"-- Dump completed";

/// Why a dump that ends without its closing line must be cut short, if it must.
fn sign_of_cut(promises_end: bool, pairs: Pairs, has_comments: bool) -> Option<String> {
    let last_line = promises_end.then(|| "there is no `-- Dump completed` line".to_owned());
    last_line.or(pairs.missing(has_comments)).map(|missing| format!("{missing}, so {TRUNCATED}"))
}

impl Chunk {
    fn fault_at(&self, path: &Path, offset: usize, what: impl ToString) -> Error {
        fault(path, self.first_line + count_lines(&self.text[..offset]), what)
    }

    fn syntax_error(&self, path: &Path, offset: usize, expected: &str) -> Error {
        let found = String::from_utf8_lossy(&self.text[offset..self.text.len().min(offset + 24)]);
        self.fault_at(path, offset, format!("expected {expected}, and found {found:?}; is this a whole MySQL dump?"))
    }

    /// The offset of the last line break after a row, and whether more rows of that `INSERT` follow. Dumps have no raw
    /// line breaks within strings, so a chunk can end there.
    fn last_break(&self) -> Option<(usize, bool)> {
        memrchr_iter(b'\n', &self.text).find_map(|at| match self.text[at.saturating_sub(8)..at].trim_ascii_end() {
            [.., b')', mark @ (b',' | b';')] => Some((at, *mark == b',')),
            _ => None,
        })
    }
}

impl<'a> Dump<'a> {
    /// `start` is the first [`CHUNK_BYTES`] of the text, and `reader` has the rest.
    pub fn open(path: &'a Path, start: Vec<u8>, reader: Box<dyn Read + Send>) -> Result<Self> {
        let mut rest = Chunk { text: start, first_line: 1, ..Chunk::default() };
        let (mut scanner, mut database, mut promises_end) = (Scanner::new(&rest.text, false), None, false);
        let (mut has_comments, mut pairs) = (false, Pairs::default());
        let (table, columns) = loop {
            match scanner.next() {
                Ok(Item::Create { table, columns }) => break (table, columns),
                Ok(Item::Comment(line)) => {
                    has_comments = true;
                    promises_end |= line.starts_with(b"-- MySQL dump") || line.starts_with(b"-- MariaDB dump");
                    if let (true, Some(at)) = (line.starts_with(b"-- Host:"), memmem::find(line, b"Database:")) {
                        let name = String::from_utf8_lossy(line[at + "Database:".len()..].trim_ascii());
                        database = Some(name.into_owned()).filter(|name| !name.is_empty());
                    }
                }
                Ok(Item::Other(statement)) => pairs.read(statement),
                Err(ScanError::Syntax { offset, expected }) => return Err(rest.syntax_error(path, offset, expected)),
                Err(ScanError::End) if promises_end => return Err(rest.fault_at(path, rest.text.len(), TRUNCATED)),
                _ => {
                    let what = "no CREATE TABLE names the columns; give a whole dump, made without --no-create-info";
                    return Err(rest.fault_at(path, scanner.consumed, what));
                }
            }
        };
        let consumed = scanner.consumed;
        rest.first_line += count_lines(rest.text.drain(..consumed).as_slice());
        Ok(Self {
            path,
            table,
            columns,
            database,
            promises_end,
            has_comments,
            pairs,
            reader,
            rest,
            is_at_table: false,
            completed: None,
        })
    }

    /// Goes on to the next table, once this one's rows are read or skipped. `false` at the end of the dump.
    pub fn next_table(&mut self) -> Result<bool> {
        if !std::mem::take(&mut self.is_at_table) {
            return Ok(false);
        }
        let rest = &mut self.rest;
        let wanted = CHUNK_BYTES.saturating_sub(rest.text.len());
        self.reader.by_ref().take(wanted as u64).read_to_end(&mut rest.text).map_err(Error::Read)?;
        let mut scanner = Scanner::new(&rest.text, false);
        match scanner.next() {
            Ok(Item::Create { table, columns }) => (self.table, self.columns) = (table, columns),
            Err(ScanError::Syntax { offset, expected }) => return Err(rest.syntax_error(self.path, offset, expected)),
            _ => return Err(rest.fault_at(self.path, rest.text.len(), TRUNCATED)),
        }
        let consumed = scanner.consumed;
        rest.first_line += count_lines(rest.text.drain(..consumed).as_slice());
        Ok(true)
    }

    /// Passes over the table's rows without parsing them, so they may be of any length.
    pub fn skip_rows(&mut self) -> Result<()> {
        const LONGEST_STATEMENT: u64 = 4096;
        let mut text = BufReader::new(Cursor::new(std::mem::take(&mut self.rest.text)).chain(&mut self.reader));
        let (mut line, mut has_ended) = (Vec::new(), false);
        while text.by_ref().take(LONGEST_STATEMENT).read_until(b'\n', &mut line).map_err(Error::Read)? > 0 {
            if line.starts_with(&NEXT_TABLE[1..]) {
                line.extend_from_slice(text.buffer());
                text.into_inner().into_inner().0.read_to_end(&mut line).map_err(Error::Read)?;
                (self.rest.text, self.is_at_table) = (line, true);
                return Ok(());
            }
            if !line.ends_with(b"\n") {
                text.skip_until(b'\n').map_err(Error::Read)?;
                line.push(b'\n');
            }
            match Scanner::new(&line, false).next() {
                Ok(Item::Other(statement)) => self.pairs.read(statement),
                Ok(Item::Comment(line)) if line.starts_with(DUMP_COMPLETED) => {
                    (has_ended, self.completed) = (true, DumpDate::completion_time(line));
                }
                _ => {}
            }
            self.rest.first_line += 1;
            line.clear();
        }
        match sign_of_cut(self.promises_end, self.pairs, self.has_comments).filter(|_| !has_ended) {
            Some(sign) => Err(fault(self.path, self.rest.first_line, sign)),
            None => Ok(()),
        }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    pub fn required<const N: usize>(&self, names: [&str; N]) -> Result<[usize; N]> {
        match names.iter().find(|name| self.column(name).is_none()) {
            Some(name) => {
                Err(fault(self.path, self.rest.first_line, format!("`{}` has no column `{name}`", self.table)))
            }
            None => Ok(names.map(|name| self.column(name).unwrap_or_default())),
        }
    }

    /// Reads the next chunk, which ends after a row. `spare` is reused as the buffer for the text after it.
    fn next_chunk(&mut self, mut spare: Vec<u8>) -> Result<Option<Chunk>> {
        let rest = &mut self.rest;
        if rest.is_last || self.is_at_table {
            return Ok(None);
        }
        let wanted = CHUNK_BYTES.saturating_sub(rest.text.len());
        rest.text.reserve_exact(wanted + 1);
        rest.is_last =
            self.reader.by_ref().take(wanted as u64).read_to_end(&mut rest.text).map_err(Error::Read)? < wanted;
        let (cut, ends_in_rows) = if let Some(at) = memmem::find(&rest.text, NEXT_TABLE) {
            (self.is_at_table, rest.is_last) = (true, false);
            (at, false)
        } else if rest.is_last {
            (rest.text.len(), false)
        } else if let Some(found) = rest.last_break() {
            found
        } else {
            // No line ends in this chunk, which `mysqldump` would not write. Scan it here to find the end of a row.
            let mut scanner = Scanner::new(&rest.text, rest.starts_in_rows);
            match std::iter::repeat_with(|| scanner.next()).find_map(Result::err) {
                Some(ScanError::Syntax { offset, expected }) => {
                    return Err(rest.syntax_error(self.path, offset, expected));
                }
                _ if scanner.consumed == 0 => {
                    let what = format!("a row is longer than {} MiB, or a quote is missing", CHUNK_BYTES >> 20);
                    return Err(rest.fault_at(self.path, 0, what));
                }
                _ => (scanner.consumed, scanner.in_rows),
            }
        };
        rest.text[cut..].clone_into(&mut spare);
        rest.text.truncate(cut);
        rest.ends_in_rows = ends_in_rows;
        let first_line = rest.first_line + count_lines(&rest.text);
        // The line break tells the scanner that the last word or comment is complete.
        rest.text.push(b'\n');
        let next = Chunk { text: spare, first_line, starts_in_rows: ends_in_rows, ..*rest };
        Ok(Some(std::mem::replace(rest, next)))
    }

    /// Passes every row to a worker's sink, and the output of each chunk to `commit`, in order. Returns how many
    /// rows were rejected.
    pub fn read_rows<S: RowSink>(
        &mut self,
        threads: usize,
        new_sink: impl Fn() -> S + Sync,
        mut commit: impl FnMut(S::Output) -> Result<()> + Send,
        listener: &mut Listener,
    ) -> Result<u64> {
        let chunk_scanner = ChunkScanner { path: self.path, table: self.table.clone(), columns: self.columns.clone() };
        let (promises_end, spares) = (self.promises_end, Mutex::new(Vec::new()));
        let (mut total, has_comments) = (Tally { pairs: self.pairs, ..Tally::default() }, self.has_comments);
        let next_chunk = || {
            let spare = lock(&spares).pop().unwrap_or_default();
            self.next_chunk(spare)
        };
        let scan = |sink: &mut S, chunk: Chunk| Ok((chunk_scanner.scan(&chunk, sink)?, sink.take_output(), chunk));
        run_ordered(threads, next_chunk, new_sink, scan, |(tally, batch, chunk): (Tally, S::Output, Chunk)| {
            total.has_ended = tally.has_ended || (total.has_ended && tally.rows == 0);
            total.completed = tally.completed.or(total.completed);
            total.pairs.append(tally.pairs);
            if chunk.is_last
                && !total.has_ended
                && let Some(sign) = sign_of_cut(promises_end, total.pairs, has_comments)
            {
                return Err(chunk.fault_at(chunk_scanner.path, chunk.text.trim_ascii_end().len(), sign));
            }
            total.rows += tally.rows;
            for (line, row, Invalid(reason)) in tally.rejected {
                listener(ImportEvent::Rejected(Rejected {
                    path: chunk_scanner.path,
                    line,
                    reason: &reason,
                    text: &chunk.text[row],
                }))?;
                total.rejected_rows += 1;
                total.rejected.extend(total.rejected.is_empty().then_some((line, 0..0, Invalid(reason))));
            }
            lock(&spares).push(chunk.text);
            listener(ImportEvent::Progress { path: chunk_scanner.path, rows: total.rows })?;
            commit(batch)
        })?;
        (self.pairs, self.completed) = (total.pairs, total.completed);
        match total.rejected.first() {
            Some((line, _, reason)) if total.rejected_rows == total.rows => Err(fault(
                chunk_scanner.path,
                *line,
                format!("no row is usable, so nothing was imported; the first: {reason}"),
            )),
            _ => Ok(total.rejected_rows),
        }
    }
}

#[derive(Default)]
struct Tally {
    rows: u64,
    rejected_rows: u64,
    /// The line number, byte range in the chunk and reason of each rejected row.
    rejected: Vec<(u64, std::ops::Range<usize>, Invalid)>,
    /// Whether the dump's closing line follows the last row.
    has_ended: bool,
    completed: Option<u64>,
    pairs: Pairs,
}

struct ChunkScanner<'a> {
    path: &'a Path,
    table: String,
    columns: Vec<String>,
}

impl ChunkScanner<'_> {
    fn scan(&self, chunk: &Chunk, sink: &mut impl RowSink) -> Result<Tally> {
        let (mut scanner, mut tally) = (Scanner::new(&chunk.text, chunk.starts_in_rows), Tally::default());
        let (mut line, mut counted) = (chunk.first_line, 0);
        loop {
            let start = scanner.consumed;
            let start = || chunk.text.len() - chunk.text[start..].trim_ascii_start().len();
            let refuse = |what: &str| Err(chunk.fault_at(self.path, start(), what));
            match scanner.next() {
                Ok(Item::Row(row)) => {
                    tally.rows += 1;
                    let (found, expected) = (scanner.fields.len(), self.columns.len());
                    let reason = match (found == expected).then(|| sink.row(&scanner.fields)) {
                        Some(Ok(())) => continue,
                        Some(Err(Error::Invalid(reason))) => reason,
                        Some(Err(error)) => return Err(error),
                        None => Invalid(format!("the row has {found} values for {expected} columns")),
                    };
                    line += count_lines(&chunk.text[std::mem::replace(&mut counted, start())..start()]);
                    tally.rejected.push((line, start()..start() + row.len(), reason));
                }
                Ok(Item::Insert { table, columns }) if table == self.table => {
                    if !columns.is_empty() && columns != self.columns {
                        return refuse("this INSERT names other columns than CREATE TABLE does");
                    }
                    tally.has_ended = false;
                }
                Ok(Item::Insert { .. } | Item::Create { .. }) => {
                    return refuse("a second table starts here without a line of CREATE TABLE; give a whole dump");
                }
                Ok(Item::Comment(line)) if line.starts_with(DUMP_COMPLETED) => {
                    (tally.has_ended, tally.completed) = (true, DumpDate::completion_time(line));
                }
                Ok(Item::Comment(_)) => {}
                Ok(Item::Other(statement)) => tally.pairs.read(statement),
                Err(ScanError::Syntax { offset, .. }) if chunk.is_last && is_cut_word(&chunk.text[offset..]) => {
                    return refuse(TRUNCATED);
                }
                Err(ScanError::Syntax { offset, expected }) => {
                    return Err(chunk.syntax_error(self.path, offset, expected));
                }
                Err(ScanError::End) if scanner.is_finished() && scanner.in_rows == chunk.ends_in_rows => {
                    return Ok(tally);
                }
                Err(ScanError::End) if chunk.is_last => {
                    return Err(chunk.fault_at(self.path, chunk.text.trim_ascii_end().len(), TRUNCATED));
                }
                Err(ScanError::End) => return refuse("a string holds a raw line break, or a quote is missing"),
            }
        }
    }
}
