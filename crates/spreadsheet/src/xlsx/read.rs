//! The values of a workbook's sheet, as rows of text.

use std::fmt::Write;
use std::io::BufReader;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, Style, Xlsx, XlsxCellReader};
use quick_xml::events::{BytesStart, Event};
use wikimill_model::text::counted;
use zip::ZipArchive;

use super::sheet_xml::{MOST_COLUMNS, MOST_ROWS, attribute, name_prefix};
use crate::error::{Error, Result};
use crate::header::{Header, SEARCHED_ROWS};
use crate::input::{Input, SharedFile};
use crate::rows::{BATCH_BYTES, BATCH_ROWS, Line, RawCell, RowSource, Rows};

type Bytes = BufReader<SharedFile>;

/// The sheet that has the user's table.
pub struct Worksheet {
    file: String,
    workbook: Xlsx<Bytes>,
    name: String,
    /// The name of its XML within the archive.
    pub part: String,
    /// What stands before the names of that XML's elements, such as `x:`. Usually nothing.
    pub prefix: String,
    pub has_macros: bool,
    formulas_without_values: u64,
}

impl Worksheet {
    pub fn open(input: &Input, by: &str, wanted: Option<&str>, memory: usize) -> Result<(Self, Header)> {
        let file = input.name.clone();
        let mut archive = ZipArchive::new(input.file()?).map_err(|cause| Error::bad_workbook(&file, cause))?;
        check_size(&mut archive, &file, memory)?;
        let workbook = Xlsx::new(BufReader::new(input.file()?)).map_err(|cause| Error::bad_workbook(&file, cause))?;
        let (name, part, prefix) = Default::default();
        let has_macros = archive.index_for_name("xl/vbaProject.bin").is_some();
        let mut sheet = Self { file, workbook, name, part, prefix, has_macros, formulas_without_values: 0 };
        let mut header = sheet.choose(by, wanted)?.checked(&sheet.file, by)?;
        header.width = sheet.measure()?;
        let located = locate(&mut archive, &sheet.name);
        (sheet.part, sheet.prefix) = located.map_err(|cause| Error::bad_workbook(&sheet.file, cause))?;
        Ok((sheet, header))
    }

    /// Settles on the wanted sheet, or else on the only one that has the column.
    fn choose(&mut self, by: &str, wanted: Option<&str>) -> Result<Header> {
        let sheets = self.workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let all = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
        let (mut found, mut first_fault) = (Vec::new(), None);
        for name in all.iter().filter(|name| wanted.is_none_or(|wanted| name.to_lowercase() == wanted.to_lowercase())) {
            self.name.clone_from(name);
            let rows = self.rows()?.take(SEARCHED_ROWS)?;
            match Header::find(&rows, by) {
                Some(header) => found.push((name, header)),
                None if rows.is_empty() && all.len() > 1 && wanted.is_none() => {}
                None => _ = first_fault.get_or_insert_with(|| Header::missing(&self.file, &rows, by)),
            }
        }
        let file = &self.file;
        if found.len() > 1 {
            let names = Vec::from_iter(found.iter().map(|(name, _)| name));
            let what = format!("{file} has the column {by:?} in several sheets; choose one of {names:?} with --sheet");
            return Err(Error::Request(what));
        }
        let no_sheet = || Error::Request(format!("{file} has no such sheet with cells; its sheets are {all:?}"));
        let (name, header) = found.pop().ok_or_else(|| first_fault.unwrap_or_else(no_sheet))?;
        self.name.clone_from(name);
        Ok(header)
    }

    /// How many columns are in use anywhere in the sheet, so that no added cell replaces one of the user's.
    fn measure(&mut self) -> Result<usize> {
        let fault = |cause| Error::bad_workbook(&self.file, cause);
        let (mut cells, mut width) = (self.workbook.worksheet_cells_reader(&self.name).map_err(fault)?, 0);
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(fault)? {
            let has_value = cell.value != DataRef::Empty;
            self.formulas_without_values += u64::from(!has_value && cell.formula.is_some());
            if has_value || cell.formula.is_some() {
                width = width.max(cell.pos.1 as usize + 1);
            }
        }
        Ok(width)
    }

    /// Programs that write formulas without computing them leave no value to read.
    pub fn note_on_formulas(&self) -> Option<String> {
        let formulas = (self.formulas_without_values > 0).then(|| counted(self.formulas_without_values, "formula"))?;
        Some(format!("{formulas} with no stored value read as empty; saving the workbook in a spreadsheet stores them"))
    }

    pub fn rows(&mut self) -> Result<CellRows<'_>> {
        let cells = self.workbook.worksheet_cells_reader(&self.name);
        let cells = cells.map_err(|cause| Error::bad_workbook(&self.file, cause))?;
        Ok(CellRows { file: &self.file, cells, ahead: None, is_at_end: false, next_row: 0 })
    }
}

/// The texts and styles of a workbook are held in memory. Its sheets are streamed.
fn check_size(archive: &mut ZipArchive<SharedFile>, file: &str, memory: usize) -> Result<()> {
    let mut bytes = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(|cause| Error::bad_workbook(file, cause))?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        if ["sharedstrings.xml", "styles.xml", "workbook.xml", ".rels"].iter().any(|held| name.ends_with(held)) {
            bytes = bytes.saturating_add(part.size());
        }
    }
    if bytes > memory as u64 / 2 {
        let (size, remedy) = (bytes >> 20, "raise --memory to twice that, or save the table as CSV");
        return Err(Error::Input(format!("the texts and styles of {file} take {size} MiB; {remedy}")));
    }
    Ok(())
}

type Cause = Box<dyn std::error::Error>;

/// The part that holds the sheet `name`, and the prefix of its elements.
fn locate(archive: &mut ZipArchive<SharedFile>, name: &str) -> Result<(String, String), Cause> {
    let target_if = |element: &BytesStart<'_>, is_it: bool| attribute(element, "Target").filter(|_| is_it);
    let workbook = first_in(archive, "_rels/.rels", |element| {
        target_if(element, attribute(element, "Type")?.ends_with("/officeDocument"))
    })?;
    let workbook = workbook.trim_start_matches('/');
    let (directory, file) = workbook.split_at(workbook.rfind('/').map_or(0, |slash| slash + 1));
    let id = first_in(archive, workbook, |element| {
        let is_it = element.local_name().as_ref() == "sheet" && attribute(element, "name")? == name;
        attribute(element, "id").filter(|_| is_it)
    })?;
    let relationships = format!("{directory}_rels/{file}.rels");
    let target = first_in(archive, &relationships, |element| target_if(element, attribute(element, "Id")? == id))?;
    let part = target.strip_prefix('/').map_or_else(|| format!("{directory}{target}"), String::from);
    let prefix = first_in(archive, &part, |root| Some(name_prefix(root)))?;
    Ok((part, prefix))
}

/// The first thing that `find` makes of an element in one XML part.
fn first_in(
    archive: &mut ZipArchive<SharedFile>,
    part: &str,
    find: impl Fn(&BytesStart<'_>) -> Option<String>,
) -> Result<String, Cause> {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(archive.by_name(part)?)), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) if let Some(found) = find(&element) => return Ok(found),
            Event::Eof => return Err(format!("{part} does not lead to the sheet").into()),
            _ => {}
        }
    }
}

/// Gathers a sheet's cells into rows. A row that the sheet leaves out is given as a blank one.
pub struct CellRows<'a> {
    file: &'a str,
    cells: XlsxCellReader<'a, Bytes>,
    /// The row, column and text of a cell that was read but not yet given.
    ahead: Option<(u32, u32, String)>,
    is_at_end: bool,
    next_row: u32,
}

impl CellRows<'_> {
    /// Reads on to the next cell with text, unless one is waiting. Returns its row.
    fn peek(&mut self) -> Result<Option<u32>> {
        while self.ahead.is_none() && !self.is_at_end {
            let next = self.cells.next_cell_with_style_id().map_err(|cause| Error::bad_workbook(self.file, cause))?;
            self.is_at_end = next.is_none();
            if let Some((cell, style)) = next {
                let ((row, column), text) =
                    (cell.get_position(), text_of(cell.get_value(), self.cells.styles().get(style)));
                self.ahead = (!text.is_empty()).then_some((row, column, text));
            }
        }
        Ok(self.ahead.as_ref().map(|ahead| ahead.0))
    }

    fn take(&mut self, most: usize) -> Result<Rows> {
        let (mut rows, mut text) = (Rows::default(), String::new());
        while rows.len() < most && text.len() + rows.cells.bytes() < BATCH_BYTES && self.peek()?.is_some() {
            let (start, mut width) = (text.len() as u32, 0);
            while self.peek()?.is_some_and(|row| row <= self.next_row)
                && let Some((row, column, cell)) = self.ahead.take()
            {
                if row < self.next_row || column < width || column as usize >= MOST_COLUMNS {
                    return Err(Error::bad_workbook(self.file, format!("a cell of row {} is out of place", row + 1)));
                }
                let start = text.len() as u32;
                text.push_str(&cell);
                let end =
                    u32::try_from(text.len()).map_err(|_| Error::bad_workbook(self.file, "a row passes 4 GiB"))?;
                let gap = RawCell { start, end: start, is_quoted: false };
                rows.cells.members.extend(std::iter::repeat_n(gap, (column - width) as usize));
                rows.cells.members.push(RawCell { end, ..gap });
                width = column + 1;
            }
            self.next_row += 1;
            if u64::from(self.next_row) > MOST_ROWS {
                return Err(Error::bad_workbook(self.file, "it has more rows than Excel allows"));
            }
            let end = text.len() as u32;
            rows.cells.end_list();
            rows.lines.push(Line { number: self.next_row.into(), start, end, next: end });
        }
        rows.text = text.into();
        Ok(rows)
    }
}

impl RowSource for CellRows<'_> {
    fn next_rows(&mut self) -> Result<Option<Rows>> {
        Ok(Some(self.take(BATCH_ROWS)?).filter(|rows| !rows.is_empty()))
    }
}

/// A value as a key or a cell of CSV. Numbers keep all their digits, and the leading zeros that their format shows.
fn text_of(value: &DataRef<'_>, style: Option<&Style>) -> String {
    let format = style.and_then(|style| style.number_format.as_ref()).map_or("", |format| &format.format_code);
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Int(number) => with_zeros(number.to_string(), format),
        DataRef::Float(number) => with_zeros(number.to_string(), format),
        DataRef::Bool(is_true) => if *is_true { "TRUE" } else { "FALSE" }.to_owned(),
        DataRef::DateTime(moment) => iso_8601(moment),
        DataRef::Error(error) => error.to_string(),
    }
}

/// Lays a whole number out in a format of zeros, as for postcodes and ids: `00000` or `000\-00\-0000`.
fn with_zeros(number: String, format: &str) -> String {
    let pattern = format.replace('\\', "");
    let is_pattern = pattern.starts_with('0') && pattern.bytes().all(|byte| matches!(byte, b'0' | b'-' | b' '));
    let places = pattern.matches('0').count();
    if !is_pattern || number.len() > places || !number.bytes().all(|byte| byte.is_ascii_digit()) {
        return number;
    }
    let mut digits = std::iter::repeat_n('0', places - number.len()).chain(number.chars());
    pattern.chars().filter_map(|place| if place == '0' { digits.next() } else { Some(place) }).collect()
}

fn iso_8601(moment: &ExcelDateTime) -> String {
    const SECONDS_A_DAY: f64 = 86_400.0;
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * SECONDS_A_DAY).round() as u64);
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, millisecond) = moment.to_ymd_hms_milli();
    let mut text = format!("{year:04}-{month:02}-{day:02}");
    if days.fract() != 0.0 {
        _ = write!(text, " {hour:02}:{minute:02}:{second:02}");
    }
    if millisecond > 0 {
        _ = write!(text, ".{millisecond:03}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_format_of_zeros_pads_a_number() {
        let cases = [("1067", "00000", "01067"), ("78051120", r"000\-00\-0000", "078-05-1120"), ("123", "0", "123")];
        let unpadded = [("1.5", "00000", "1.5"), ("-7", "000", "-7"), ("7", "0.00", "7"), ("7", "General", "7")];
        for (number, format, shown) in cases.into_iter().chain(unpadded) {
            assert_eq!(with_zeros(number.into(), format), shown);
        }
    }
}
