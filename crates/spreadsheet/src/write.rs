//! Writes a user's rows back, each followed by its added cells.

use std::io::Write;
use std::str::FromStr;

use wikimill_output::text::{FORMULA_STARTS, write_csv_field, write_guarded};
use wikimill_query::{Batch, Field};

use crate::error::{Error, Result};
use crate::header::{Header, Role};
use crate::rows::Rows;
use crate::sheet::{Kind, Sheet};
use crate::xlsx::{Package, RowsXml, XmlEncoder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// With commas, or with the semicolons or bars that the input has.
    Csv,
    Tsv,
    Xlsx,
}

impl FromStr for Format {
    type Err = Error;

    /// From its name or its extension, in any case.
    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "xlsx" => Ok(Self::Xlsx),
            _ => Err(Error::Request(format!("an enriched table is written as csv, tsv or xlsx, not as {name:?}"))),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// By default, text keeps its delimiter and a workbook becomes CSV.
    pub format: Option<Format>,
    /// Leave text that a spreadsheet would run as a formula as it is.
    pub verbatim: bool,
    /// Leave out the byte order mark even if the input has one. Excel needs it to recognise UTF-8.
    pub omits_byte_order_mark: bool,
}

/// Joins rows with their added cells. Threads can share it.
pub struct Encoder<'a>(Encoding<'a>);

enum Encoding<'a> {
    Text(TextEncoder<'a>),
    Xml(XmlEncoder<'a>),
}

/// A batch of rows, ready for the [`Writer`].
pub struct Encoded(Content);

enum Content {
    /// With the number of cells that got an apostrophe.
    Text(Vec<u8>, u64),
    Xml(RowsXml),
}

/// Takes encoded batches in order.
pub struct Writer<'a> {
    out: &'a mut (dyn Write + Send),
    /// What goes before the first row. It waits for that, so that a job which fails at once writes nothing.
    prefix: &'static str,
    package: Option<Package>,
    guarded_cells: u64,
}

impl Sheet {
    /// Prepares to write the table to `out` with `fields` added.
    pub fn writer<'a>(
        &self,
        fields: &'a [Field],
        style: Style,
        out: &'a mut (dyn Write + Send),
    ) -> Result<(Encoder<'a>, Writer<'a>)> {
        let (header, mut writer) = (self.header.clone(), Writer { out, prefix: "", package: None, guarded_cells: 0 });
        let (worksheet, text) = match &self.kind {
            Kind::Workbook(worksheet) => (Some(&**worksheet), None),
            Kind::Text(text) => (None, Some(text)),
        };
        let delimiter = match (style.format, text.map_or(b',', |text| text.output_delimiter)) {
            (Some(Format::Xlsx), _) => {
                let encoder = XmlEncoder::new(header, fields, worksheet)?;
                writer.package = Some(Package::new(&self.input, worksheet, encoder.columns())?);
                return Ok((Encoder(Encoding::Xml(encoder)), writer));
            }
            (Some(Format::Tsv), _) => b'\t',
            (Some(Format::Csv), b'\t') => b',',
            (_, own) => own,
        };
        if self.input.has_byte_order_mark() && !style.omits_byte_order_mark {
            writer.prefix = "\u{feff}";
        }
        let encoder = TextEncoder {
            header,
            fields,
            delimiter,
            line_end: text.map_or("\n", |text| text.line_end),
            copies_rows: text.is_some_and(|text| text.delimiter == delimiter),
            guards_added_cells: !style.verbatim,
            guards_own_cells: !style.verbatim && worksheet.is_some(),
        };
        Ok((Encoder(Encoding::Text(encoder)), writer))
    }
}

impl Encoder<'_> {
    /// `added` has a row for each of the [keys](Header::keys) of `rows`.
    pub fn encode(&self, rows: &Rows, added: &Batch) -> Result<Encoded> {
        Ok(Encoded(match &self.0 {
            Encoding::Text(encoder) => encoder.encode(rows, added),
            Encoding::Xml(encoder) => Content::Xml(encoder.encode(rows, added)?),
        }))
    }
}

impl Writer<'_> {
    pub fn write(&mut self, Encoded(content): Encoded) -> Result<()> {
        match (content, &mut self.package) {
            (Content::Xml(rows), Some(package)) => package.add(&rows),
            (Content::Xml(_), None) => unreachable!("an encoder and its writer have one format"),
            (Content::Text(bytes, guarded), _) => {
                self.guarded_cells += guarded;
                let prefix = std::mem::take(&mut self.prefix).as_bytes();
                self.out.write_all(prefix).and_then(|()| self.out.write_all(&bytes)).map_err(Error::Write)
            }
        }
    }

    /// Returns how many cells got an apostrophe so as not to run as formulas.
    pub fn finish(self) -> Result<u64> {
        self.package.map_or(Ok(()), |package| package.finish(self.out))?;
        Ok(self.guarded_cells)
    }
}

struct TextEncoder<'a> {
    header: Header,
    fields: &'a [Field],
    delimiter: u8,
    /// For a row that has none of its own.
    line_end: &'static str,
    /// The input has the same delimiter, so the user's rows need no rewriting.
    copies_rows: bool,
    guards_added_cells: bool,
    /// The user's cells come from a workbook, where text cannot be taken for a formula.
    guards_own_cells: bool,
}

impl TextEncoder<'_> {
    fn encode(&self, rows: &Rows, added: &Batch) -> Content {
        let room = rows.text.len().min(rows.len() << 10) + added.text_bytes() + rows.len() * (16 + added.width() * 4);
        let (mut out, mut buffer, mut guarded, mut next_added) = (Vec::with_capacity(room), Vec::new(), 0, 0);
        let mut append = |batch: &Batch, row, has_lists: bool, out: &mut Vec<u8>| {
            let mut guarded = 0;
            for (field, cell) in self.fields.iter().zip(batch.row(row)) {
                out.push(self.delimiter);
                let (is_list, write) =
                    (has_lists && field.is_list, |text: &[u8], out: &mut _| self.write_field(text, out));
                guarded += u64::from(write_guarded(cell, is_list, !self.guards_added_cells, &mut buffer, write, out));
            }
            guarded
        };
        for (row, line) in rows.lines.iter().enumerate() {
            let role = self.header.role(rows, row);
            if !self.copies_rows && line.number == 1 && role == Role::Outside && rows.text.starts_with("sep=") {
                // This line tells Excel the input's delimiter, which is not the output's.
                continue;
            }
            guarded += self.write_own_cells(rows, row, role, &mut out);
            guarded += match role {
                Role::Outside => 0,
                Role::Header => {
                    append(&Batch::row_of_texts(self.fields.iter().map(|it| &*it.name)), 0, false, &mut out)
                }
                Role::Data => {
                    next_added += 1;
                    append(added, next_added - 1, true, &mut out)
                }
            };
            let line_end = if line.next > line.end { rows.slice(line.end, line.next) } else { self.line_end };
            out.extend_from_slice(line_end.as_bytes());
        }
        Content::Text(out, guarded)
    }

    /// A row of the table gets exactly the header's width. Returns how many cells got an apostrophe.
    #[inline]
    fn write_own_cells(&self, rows: &Rows, row: usize, role: Role, out: &mut Vec<u8>) -> u64 {
        let (line, cells, mut guarded) = (rows.lines[row], rows.cells.get(row), 0);
        let width = if role == Role::Outside { cells.len() } else { self.header.width };
        let cells = &cells[..cells.len().min(width)];
        if self.copies_rows {
            out.extend_from_slice(rows.slice(line.start, cells.last().map_or(line.end, |cell| cell.end)).as_bytes());
        } else {
            for (index, &cell) in cells.iter().enumerate() {
                out.extend((index > 0).then_some(self.delimiter));
                let mut text = rows.value(cell);
                if self.guards_own_cells && could_run(&text) {
                    (text, guarded) = (format!("'{text}").into(), guarded + 1);
                }
                self.write_field(text.as_bytes(), out);
            }
        }
        out.extend(std::iter::repeat_n(self.delimiter, width - cells.len()));
        guarded
    }

    /// TSV is quoted only where no reader could do without, since some know no quotes.
    #[inline]
    fn write_field(&self, text: &[u8], out: &mut Vec<u8>) {
        if self.delimiter == b'\t' && !text.starts_with(b"\"") && memchr::memchr3(b'\t', b'\n', b'\r', text).is_none() {
            out.extend_from_slice(text);
        } else {
            write_csv_field(text, self.delimiter, true, out);
        }
    }
}

/// Whether a spreadsheet would run one of the user's own cells. Negative numbers and telephone numbers must stay as
/// they are, and without a letter they can call nothing.
fn could_run(text: &str) -> bool {
    text.starts_with('=') || text.starts_with(FORMULA_STARTS) && text.contains(char::is_alphabetic)
}
