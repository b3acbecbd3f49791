//! Copies a sheet's XML, and adds cells to the ends of its rows on the way.

use std::io::{self, BufRead, Write};
use std::ops::Range;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer, XmlVersion};

/// Excel's limits on a sheet.
pub const MOST_ROWS: u64 = 1 << 20;
pub const MOST_COLUMNS: usize = 1 << 14;

/// `A` for 0, `Z` for 25, `AA` for 26.
pub fn column_letters(column: usize) -> String {
    let before = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// The column of a reference such as `AA7`.
fn column_of(reference: &str) -> Option<usize> {
    let letters = reference.bytes().take_while(u8::is_ascii_alphabetic).take(3);
    letters.fold(0, |column, letter| column * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1).checked_sub(1)
}

fn row_of(reference: &str) -> Option<u64> {
    reference.trim_start_matches(char::is_alphabetic).parse().ok()
}

fn out_of_place(row: u64) -> io::Error {
    io::Error::other(format!("row {row} of the workbook is out of place; save it again as .xlsx, or write CSV"))
}

/// The value of an attribute, whatever its namespace.
pub fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    found.normalized_value(XmlVersion::Implicit1_0).ok().map(String::from)
}

/// `x:` for `<x:row>`, and nothing for `<row>`.
pub fn name_prefix(element: &BytesStart<'_>) -> String {
    element.name().prefix().map(|prefix| format!("{}:", prefix.as_ref())).unwrap_or_default()
}

pub struct SheetCopier<R> {
    xml: Reader<R>,
    buffer: Vec<u8>,
    /// Where the added cells lie. The sheet has no values from there on.
    columns: Range<usize>,
    /// The number of the row being copied, and the column after its last cell so far.
    row: u64,
    next_column: usize,
}

impl<R: BufRead> SheetCopier<R> {
    pub fn new(xml: R, columns: Range<usize>) -> Self {
        Self { xml: Reader::from_reader(xml), buffer: Vec::new(), columns, row: 0, next_column: 0 }
    }

    /// Copies up to the end of a row, and puts some cells' XML there. With `None`, it copies all the rest.
    pub fn copy(&mut self, addition: Option<(u64, &str)>, out: &mut impl Write) -> io::Result<()> {
        let (mut out, target) = (Writer::new(out), addition.map(|(row, _)| row));
        loop {
            self.buffer.clear();
            let mut event = self.xml.read_event_into(&mut self.buffer).map_err(io::Error::other)?;
            let has_content = matches!(event, Event::Start(_));
            match &mut event {
                Event::Start(element) | Event::Empty(element) => match element.local_name().as_ref() {
                    "dimension" => {
                        let widened = attribute(element, "ref").and_then(|range| widened(&range, self.columns.end - 1));
                        if let Some(range) = widened {
                            element.clear_attributes().push_attribute(("ref", &*range));
                        }
                    }
                    "row" => {
                        let row = attribute(element, "r").and_then(|row| row.parse().ok()).unwrap_or(self.row + 1);
                        if !(self.row + 1..=MOST_ROWS).contains(&row) {
                            return Err(out_of_place(row));
                        }
                        (self.row, self.next_column) = (row, 0);
                        // This optional hint says which columns the row has, and would be wrong.
                        let whole = element.to_owned();
                        let others = whole.attributes().flatten().filter(|it| it.key.as_ref() != "spans");
                        element.clear_attributes().extend_attributes(others);
                    }
                    "c" => {
                        let reference = attribute(element, "r");
                        // The values were read by their cells' references, and cells are added by the rows' numbers.
                        if let Some(row) = reference.as_deref().and_then(row_of).filter(|&row| row != self.row) {
                            return Err(out_of_place(row));
                        }
                        let column = reference.as_deref().and_then(column_of).unwrap_or(self.next_column);
                        self.next_column = column + 1;
                        // A cell that has only a style makes way for the added ones.
                        if column >= self.columns.start && Some(self.row) == target {
                            if has_content {
                                self.xml.read_to_end_into(element.name(), &mut Vec::new()).map_err(io::Error::other)?;
                            }
                            continue;
                        }
                    }
                    _ => {}
                },
                Event::End(element) if element.local_name().as_ref() == "row" && Some(self.row) == target => {
                    out.get_mut().write_all(addition.map_or("", |(_, cells)| cells).as_bytes())?;
                    return out.write_event(event);
                }
                Event::Eof => {
                    return target.map_or(Ok(()), |row| Err(out_of_place(row)));
                }
                _ => {}
            }
            out.write_event(event)?;
        }
    }
}

/// A range such as `A1:C9`, made to reach at least to `column`.
fn widened(range: &str, column: usize) -> Option<String> {
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let row = last.trim_start_matches(char::is_alphabetic);
    Some(format!("{first}:{}{row}", column_letters(column.max(column_of(last)?))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_is_read_back_from_its_letters() {
        assert_eq!([0, 25, 26, MOST_COLUMNS - 1].map(column_letters), ["A", "Z", "AA", "XFD"]);
        assert!((0..MOST_COLUMNS).all(|column| column_of(&format!("{}7", column_letters(column))) == Some(column)));
    }

    #[test]
    fn no_cell_is_added_among_rows_out_of_order() {
        let last = format!(r#"<row r="{}"/><row/>"#, u64::MAX);
        for rows in [r#"<row r="1"><c r="B3"/></row>"#, r#"<row r="1"><c/></row><row r="1"><c/></row>"#, &last] {
            let mut copier = SheetCopier::new(rows.as_bytes(), 2..3);
            let copied = [Some((1, "<added/>")), None].into_iter().try_for_each(|it| copier.copy(it, &mut io::sink()));
            assert!(copied.unwrap_err().to_string().contains("out of place"), "{rows}");
        }
    }

    #[test]
    fn cells_are_added_in_place_of_empty_ones_and_all_else_is_kept() {
        let sheet = |last, spans, second| {
            format!(
                "<x:ws><x:dimension ref=\"A1:{last}3\"/><x:row r=\"1\"{spans} ht=\"9\"><x:c><x:f>1&lt;2</x:f></x:c>\
                 <x:c s=\"2\"/></x:row><x:row><x:c r=\"A2\"><x:v>7</x:v></x:c>{second}</x:row><x:row r=\"3\"/></x:ws>"
            )
        };
        let before = sheet("C", " spans=\"1:3\"", "<x:c s=\"2\"/><x:c r=\"C2\" s=\"2\"></x:c>");
        let (mut copier, mut after) = (SheetCopier::new(before.as_bytes(), 1..5), Vec::new());
        copier.copy(Some((2, "<added/>")), &mut after).unwrap();
        copier.copy(None, &mut after).unwrap();
        assert_eq!(String::from_utf8(after).unwrap(), sheet("E", "", "<added/>"));
    }
}
