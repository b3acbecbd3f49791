//! Cells as a sheet's XML. Text is always an inline string, which no spreadsheet takes for a formula or a number.

use std::fmt::Write;

use wikimill_output::text::write_joined;
use wikimill_query::scalar::survives_as_float;
use wikimill_query::{Batch, Cell, Field, Value};

use super::read::Worksheet;
use super::sheet_xml::{MOST_COLUMNS, MOST_ROWS, column_letters};
use crate::error::{Error, Result};
use crate::header::{Header, Role};
use crate::rows::Rows;

/// Excel's limit on a cell, in UTF-16 units.
const MOST_CHARACTERS: usize = 32_767;

/// Excel shows no more digits of a number, and writes a longer one with an exponent.
const PLAIN_DIGITS: usize = 11;

/// The number of each row that gets cells, and the XML of those.
pub type RowsXml = Vec<(u64, String)>;

pub struct XmlEncoder<'a> {
    header: Header,
    fields: &'a [Field],
    prefix: String,
    /// The input is text, so the user's cells are written too.
    is_new_workbook: bool,
}

impl<'a> XmlEncoder<'a> {
    pub fn new(header: Header, fields: &'a [Field], sheet: Option<&Worksheet>) -> Result<Self> {
        if header.width + fields.len() > MOST_COLUMNS {
            return Err(too_much(&format!("the table would have more than {MOST_COLUMNS} columns")));
        }
        let prefix = sheet.map(|sheet| sheet.prefix.clone()).unwrap_or_default();
        Ok(Self { header, fields, prefix, is_new_workbook: sheet.is_none() })
    }

    /// Where the added columns lie.
    pub fn columns(&self) -> std::ops::Range<usize> {
        self.header.width..self.header.width + self.fields.len()
    }

    pub fn encode(&self, rows: &Rows, added: &Batch) -> Result<RowsXml> {
        let (mut encoded, mut added_rows) = (RowsXml::new(), 0..);
        for (row, line) in rows.lines.iter().enumerate() {
            let mut xml = RowXml { prefix: &self.prefix, number: line.number, xml: String::new() };
            if self.is_new_workbook {
                let own = rows.values(row).take(MOST_COLUMNS).enumerate().filter(|(_, text)| !text.trim().is_empty());
                for (column, text) in own {
                    if is_plain_number(&text) { xml.number(column, &text) } else { xml.text(column, &text)? }
                }
            }
            let mut places = self.columns().zip(self.fields);
            match self.header.role(rows, row) {
                Role::Outside => {}
                Role::Header => places.try_for_each(|(column, field)| xml.text(column, &field.name))?,
                Role::Data => places
                    .zip(added.row(added_rows.next().unwrap_or_default()))
                    .try_for_each(|((column, field), cell)| xml.cell(column, cell, field.is_list))?,
            }
            if line.number > MOST_ROWS {
                return Err(too_much(&format!("the table has more than {MOST_ROWS} rows")));
            }
            encoded.extend((!xml.xml.is_empty()).then_some((line.number, xml.xml)));
        }
        Ok(encoded)
    }
}

fn too_much(what: &str) -> Error {
    Error::Request(format!("{what}, which is Excel's limit; write CSV instead"))
}

/// Whether a spreadsheet shows the number just as the text has it. `007` and `1.50` must stay text.
fn is_plain_number(text: &str) -> bool {
    text.len() <= PLAIN_DIGITS && text.parse::<f64>().is_ok_and(|it| it.is_finite() && it.to_string() == text)
}

struct RowXml<'a> {
    prefix: &'a str,
    number: u64,
    xml: String,
}

impl RowXml<'_> {
    fn cell(&mut self, column: usize, cell: Cell<'_>, is_list: bool) -> Result<()> {
        match (cell.len(), cell.clone().next()) {
            (_, None) => {}
            (1, Some(value @ Value::Number(digits))) if survives_as_float(value) => self.number(column, digits),
            _ => {
                let mut joined = Vec::new();
                write_joined(cell, is_list, &mut joined);
                self.text(column, &String::from_utf8_lossy(&joined))?;
            }
        }
        Ok(())
    }

    fn number(&mut self, column: usize, digits: &str) {
        let (x, column, row) = (self.prefix, column_letters(column), self.number);
        _ = write!(self.xml, r#"<{x}c r="{column}{row}"><{x}v>{digits}</{x}v></{x}c>"#);
    }

    fn text(&mut self, column: usize, text: &str) -> Result<()> {
        let (x, column, row) = (self.prefix, column_letters(column), self.number);
        if text.len() > MOST_CHARACTERS && text.encode_utf16().count() > MOST_CHARACTERS {
            return Err(too_much(&format!("the cell {column}{row} would have more than {MOST_CHARACTERS} characters")));
        }
        let text = quick_xml::escape::partial_escape(with_excel_escapes(text));
        _ = write!(
            self.xml,
            r#"<{x}c r="{column}{row}" t="inlineStr"><{x}is><{x}t xml:space="preserve">{text}</{x}t></{x}is></{x}c>"#
        );
        Ok(())
    }
}

/// XML cannot hold most control characters, so Excel spells them like `_x001B_`. Text that looks like such an escape
/// gets its underscore escaped.
fn with_excel_escapes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let needs_escape = match character {
            '\t' | '\n' => false,
            '_' => matches!(&text.as_bytes()[at..], [_, b'x', _, _, _, _, b'_', ..]),
            other => other < ' ' || matches!(other, '\u{fffe}' | '\u{ffff}'),
        };
        if needs_escape { _ = write!(escaped, "_x{:04X}_", u32::from(character)) } else { escaped.push(character) }
    }
    escaped
}
