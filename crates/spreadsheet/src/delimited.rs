//! Cuts CSV and TSV into rows and cells, without changing a byte.
//!
//! The `csv` crate cannot do this job. It skips blank lines, does not say where a cell lay, and reads an unclosed quote
//! as a cell that holds all later rows. The tests use it as the reference for well-formed files.

use std::io::Read;

use memchr::{memchr, memchr2, memchr3};

use crate::error::{Error, Result};
use crate::header::{Header, SEARCHED_ROWS};
use crate::rows::{BATCH_BYTES, BATCH_ROWS, Line, RawCell, RowSource, Rows};

/// The limit on one row, so that a file of another kind cannot fill the memory.
const ROW_BYTES: usize = 16 << 20;

/// The limit on the cells of one row. Excel has 16,384 columns.
const ROW_CELLS: usize = 100_000;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// Why a row cannot be cut from some text.
enum Stop {
    /// It may go on past the end of the text.
    Incomplete,
    StrayQuote,
    TooManyCells,
}

/// The text that has been read but not yet given as rows.
#[derive(Clone, Copy)]
struct Window<'a> {
    text: &'a [u8],
    /// Whether the file ends with it.
    is_last: bool,
    delimiter: u8,
}

impl Window<'_> {
    /// Adds the row at `start` to `rows`. Returns how many lines it takes.
    #[inline]
    fn cut_row(self, start: usize, number: u64, rows: &mut Rows) -> Result<u64, Stop> {
        let (first, mut at, mut lines) = (rows.cells.members.len(), start, 1);
        let end = loop {
            let quoted_end = self.quoted_end(at)?;
            let plain_end = || memchr3(self.delimiter, b'\n', b'\r', &self.text[at..]).map(|length| at + length);
            let end = quoted_end.or_else(plain_end).unwrap_or(self.text.len());
            if quoted_end.is_some() {
                lines += memchr::memchr_iter(b'\n', &self.text[at..end]).count() as u64;
            }
            rows.cells.members.push(RawCell { start: at as u32, end: end as u32, is_quoted: quoted_end.is_some() });
            if self.text.get(end) != Some(&self.delimiter) {
                break end;
            }
            if rows.cells.members.len() - first == ROW_CELLS {
                return Err(Stop::TooManyCells);
            }
            at = end + 1;
        };
        let next = match &self.text[end..] {
            [] | [b'\r'] if !self.is_last => return Err(Stop::Incomplete),
            [] => end,
            [b'\r', b'\n', ..] => end + 2,
            _ => end + 1,
        };
        if at == start && self.text[start..end].iter().all(|&byte| byte == b' ') {
            rows.cells.members.pop();
        }
        rows.cells.end_list();
        rows.lines.push(Line { number, start: start as u32, end: end as u32, next: next as u32 });
        Ok(lines)
    }

    /// Where the cell at `start` ends, if it is in quotes. Spaces may stand around those.
    ///
    /// Quotes that do not end with the cell are ordinary text, as in `"Weird Al" Yankovic`. In CSV that is refused if they
    /// enclose a delimiter or a line end, since it is then unclear where the cell ends, or if they are never closed,
    /// since they would enclose the added cells. Databases write TSV with no quoting at all, so there quotes are also
    /// ordinary text if they would enclose whole cells of several rows.
    #[inline]
    fn quoted_end(self, start: usize) -> Result<Option<usize>, Stop> {
        let after_spaces = |at: usize| at + self.text[at..].iter().take_while(|&&byte| byte == b' ').count();
        let open = after_spaces(start);
        if self.text.get(open) != Some(&b'"') {
            return Ok(None);
        }
        let mut at = open + 1;
        let close = loop {
            match memchr(b'"', &self.text[at..]).map(|length| at + length) {
                Some(quote) if self.text.get(quote + 1) == Some(&b'"') => at = quote + 2,
                close => break close,
            }
        };
        let enclosed = &self.text[open..close.unwrap_or(self.text.len())];
        let has_delimiter = || memchr(self.delimiter, enclosed).is_some();
        let has_line_end = || memchr2(b'\n', b'\r', enclosed).is_some();
        let is_tsv = self.delimiter == b'\t';
        if is_tsv && has_delimiter() && has_line_end() {
            return Ok(None);
        }
        let end = close.map(|close| after_spaces(close + 1));
        match end.map(|end| self.text.get(end).copied()) {
            None | Some(None) if !self.is_last => Err(Stop::Incomplete),
            Some(None | Some(b'\n' | b'\r')) => Ok(end),
            Some(Some(next)) if next == self.delimiter => Ok(end),
            _ if !is_tsv && (close.is_none() || has_delimiter() || has_line_end()) => Err(Stop::StrayQuote),
            _ => Ok(None),
        }
    }

    /// Cuts up to `most` rows, the first of which is on line `number`, and leaves that at the line after them.
    /// The second result says why the next row could not be cut.
    fn cut_rows(self, most: usize, number: &mut u64) -> (Rows, Option<Stop>) {
        let (mut rows, mut at) = (Rows::default(), 0);
        while rows.len() < most && at < self.text.len().min(BATCH_BYTES) {
            match self.cut_row(at, *number, &mut rows) {
                Ok(lines) => *number += lines,
                Err(stop) => return (rows, Some(stop)),
            }
            at = rows.lines[rows.len() - 1].next as usize;
        }
        (rows, None)
    }
}

/// Reads the rows of a text file.
pub struct Splitter {
    name: String,
    input: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// How much of the buffer has been given as rows.
    used: usize,
    is_at_end: bool,
    /// The number of the next line.
    line: u64,
    pub delimiter: u8,
    /// If it is known, no row below it may be wider.
    pub header: Option<Header>,
}

impl Splitter {
    pub fn new(name: &str, input: Box<dyn Read + Send>, delimiter: u8, header: Option<Header>) -> Self {
        Self { name: name.into(), input, buffer: Vec::new(), used: 0, is_at_end: false, line: 1, delimiter, header }
    }

    /// Finds the header, and with it the delimiter: the one that sets `by` apart in it.
    ///
    /// A header of one column has no delimiter. Each line is then one cell, so a comma in a title needs no quotes.
    pub fn find_header(&mut self, by: &str) -> Result<Header> {
        self.fill(BATCH_BYTES)?;
        if self.buffer.iter().take_while(|&&byte| byte != b'\n').any(|&byte| byte == 0) {
            let what = "is not text, or is UTF-16 with no byte order mark";
            return Err(Error::Input(format!("{} {what}; save it as CSV in UTF-8", self.name)));
        }
        if !self.is_at_end && memchr2(b'\n', b'\r', &self.buffer).is_none() {
            return Err(self.fault(1, "the line is longer than 1 MiB, which no header is; is this a table?"));
        }
        let mut readings = Vec::new();
        for delimiter in DELIMITERS {
            let (rows, _) = Window { delimiter, ..self.window() }.cut_rows(SEARCHED_ROWS, &mut 1);
            readings.push((delimiter, self.with_text(rows)?));
        }
        let headers = readings.iter().filter_map(|(delimiter, rows)| Some((*delimiter, Header::find(rows, by)?)));
        // One column is read with tabs, so its header must be what that reading gives.
        let headers = headers.filter(|(delimiter, header)| header.width > 1 || *delimiter == b'\t');
        let by_position = headers.clone().filter(|(_, header)| header.looseness == 2 && header.width > 1);
        if let [(first, header), (second, other), ..] = &Vec::from_iter(by_position)[..]
            && header.number == other.number
        {
            let marks = format!("{:?} or {:?}", char::from(*first), char::from(*second));
            return Err(
                self.fault(header.number, &format!("the columns may end at {marks}; give --by a column's name"))
            );
        }
        let Some((delimiter, header)) = headers.min_by_key(|(_, header)| header.unlikelihood()) else {
            let most_cells = readings.iter().rev().max_by_key(|(_, rows)| rows.cells.members.len());
            return Err(Header::missing(&self.name, most_cells.map_or(&readings[0].1, |reading| &reading.1), by));
        };
        self.delimiter = delimiter;
        header.checked(&self.name, by)
    }

    /// The line end of the first line.
    pub fn line_end(&self) -> &'static str {
        match memchr2(b'\n', b'\r', &self.buffer).map(|at| &self.buffer[at..]) {
            Some([b'\r', b'\n', ..]) => "\r\n",
            Some([b'\r', ..]) => "\r",
            _ => "\n",
        }
    }

    fn window(&self) -> Window<'_> {
        Window { text: &self.buffer[self.used..], is_last: self.is_at_end, delimiter: self.delimiter }
    }

    /// Drops what has been used, and reads this many more bytes.
    fn fill(&mut self, bytes: usize) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.used));
        let read = self.input.by_ref().take(bytes as u64).read_to_end(&mut self.buffer);
        self.is_at_end = read.map_err(|cause| Error::unreadable(&self.name, cause))? < bytes;
        Ok(())
    }

    /// Gives rows that were cut from the window their text.
    fn with_text(&self, mut rows: Rows) -> Result<Rows> {
        let length = rows.lines.last().map_or(0, |line| line.next as usize);
        let text = str::from_utf8(&self.window().text[..length]).map_err(|error| {
            let row = rows.lines.partition_point(|line| line.next as usize <= error.valid_up_to());
            self.fault(rows.lines[row].number, "the text is not UTF-8; save the file as \"CSV UTF-8\", or as .xlsx")
        })?;
        rows.text = text.to_owned().into();
        Ok(rows)
    }

    /// Refuses a row with text beyond the header's last column. Its cells may have slipped, and so may its key.
    fn check_widths(&self, rows: &Rows) -> Result<()> {
        let Some(Header { number, width, .. }) = self.header else { return Ok(()) };
        for (line, cells) in rows.lines.iter().zip(rows.cells.iter()).filter(|(_, cells)| cells.len() > width) {
            if line.number > number && cells[width..].iter().any(|&cell| !rows.value(cell).trim().is_empty()) {
                let (count, delimiter) = (cells.len(), char::from(self.delimiter));
                let remedy = format!("put quotes around a cell that holds {delimiter:?}, or name every column");
                let what = format!("the row has {count} cells, but the header on line {number} has {width}; {remedy}");
                return Err(self.fault(line.number, &what));
            }
        }
        Ok(())
    }

    fn fault(&self, line: u64, what: &str) -> Error {
        Error::Input(format!("{}:{line}: {what}", self.name))
    }
}

impl RowSource for Splitter {
    fn next_rows(&mut self) -> Result<Option<Rows>> {
        // Short rows are filled up to the header's width when they are written.
        let most = self.header.as_ref().map_or(BATCH_ROWS, |header| (BATCH_BYTES / header.width).clamp(1, BATCH_ROWS));
        loop {
            let waiting = self.buffer.len() - self.used;
            let mut line = self.line;
            let (rows, stop) = self.window().cut_rows(most, &mut line);
            if let Some(last) = rows.lines.last().copied() {
                let rows = self.with_text(rows)?;
                self.check_widths(&rows)?;
                (self.used, self.line) = (self.used + last.next as usize, line);
                return Ok(Some(rows));
            }
            let what = match stop {
                None if self.is_at_end => return Ok(None),
                None | Some(Stop::Incomplete) if waiting <= ROW_BYTES => {
                    self.fill(waiting.max(BATCH_BYTES))?;
                    continue;
                }
                None | Some(Stop::Incomplete) => {
                    format!("the row is longer than {} MiB, the limit; look for an unclosed quote", ROW_BYTES >> 20)
                }
                Some(Stop::TooManyCells) => format!("the row has more than {ROW_CELLS} cells, the limit"),
                Some(Stop::StrayQuote) => "a cell opens a quote and does not close it at its end; \
                    remove the quote, or write it twice and put the whole cell in quotes"
                    .to_owned(),
            };
            return Err(self.fault(line, &what));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &[u8], delimiter: u8) -> Result<(Vec<Vec<String>>, String)> {
        let mut splitter = Splitter::new("t", Box::new(std::io::Cursor::new(text.to_vec())), delimiter, None);
        let (mut cells, mut whole) = (Vec::new(), String::new());
        while let Some(rows) = splitter.next_rows()? {
            cells.extend((0..rows.len()).map(|row| Vec::from_iter(rows.values(row).map(String::from))));
            whole += &rows.text;
        }
        Ok((cells, whole))
    }

    #[test]
    fn reads_what_the_csv_crate_writes_across_many_buffers() {
        let mut random = fastrand::Rng::with_seed(4);
        for (delimiter, terminator) in [(b',', csv::Terminator::CRLF), (b';', csv::Terminator::Any(b'\n'))] {
            let pieces = ["\"", ",", ";", "\n", "\r", " ", "é", "007", "", "a long stretch of plain text, for bulk"];
            let mut cell = || String::from_iter((0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]));
            let table = Vec::from_iter((0..50_000).map(|_| vec![cell(), cell(), cell()]));
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).terminator(terminator).from_writer(vec![]);
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = writer.into_inner().unwrap();
            assert!(text.len() > BATCH_BYTES);
            let (cells, whole) = split(&text, delimiter).unwrap();
            assert!(cells == table && whole.as_bytes() == text);
        }
    }

    #[test]
    fn a_header_is_as_wide_as_its_row_is_read() {
        let width = |text: &'static str, by| {
            let mut splitter = Splitter::new("t", Box::new(text.as_bytes()), b',', None);
            let header = splitter.find_header(by).ok()?;
            assert_eq!(splitter.next_rows().unwrap().unwrap().values(0).count(), header.width);
            Some(header.width)
        };
        assert_eq!([width("a\tb\n", "a\tb"), width("a\tb\n", "b")], [None, Some(2)]);
        assert_eq!([width("\"a\tb\"\n", "a\tb"), width("a,b\n", "a,b"), width("a\n1,2\n", "1")], [Some(1); 3]);
    }

    #[test]
    fn a_stray_quote_loses_no_row() {
        let cells = |text: &str, delimiter| split(text.as_bytes(), delimiter).map(|(cells, _)| cells);
        assert_eq!(cells("\"Weird Al\" Y,5\"\n", b',').unwrap(), [["\"Weird Al\" Y", "5\""]]);
        assert_eq!(cells("a, \"b, c\" \n", b',').unwrap(), [["a", "b, c"]]);
        assert_eq!(cells("\"a\t1\nb\"\t2\n", b'\t').unwrap(), [["\"a", "1"], ["b\"", "2"]]);
        for text in ["x,0\n\"a,1\nb,2\n", "x,0\n\"a,1\n\"b,2\n", "x,0\na,\"1"] {
            assert!(cells(text, b',').unwrap_err().to_string().starts_with("t:2: a cell opens a quote"));
        }
    }
}
