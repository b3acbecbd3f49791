//! A user's table in any of the formats that are read.

use wikimill_dump::container::read_user_text;

use crate::delimited::Splitter;
use crate::error::{Error, Result};
use crate::header::Header;
use crate::input::Input;
use crate::rows::RowSource;
use crate::xlsx::Worksheet;

/// A table whose header has been found.
pub struct Sheet {
    pub(crate) input: Input,
    pub(crate) header: Header,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    Text(Text),
    Workbook(Box<Worksheet>),
}

pub(crate) struct Text {
    /// What sets the cells apart.
    pub delimiter: u8,
    /// What would set more cells apart. It differs for a file of one column that is not called TSV.
    pub output_delimiter: u8,
    pub line_end: &'static str,
    /// The reader that found the header, until it has been used. A pipe cannot be opened again.
    first_reader: Option<Box<Splitter>>,
}

impl Sheet {
    /// Finds the header that has the column `by`. `sheet` names one of a workbook's sheets, which is needed only if
    /// several have that column. A workbook whose texts would pass half of `memory` is refused.
    pub fn open(mut input: Input, by: &str, sheet: Option<&str>, memory: usize) -> Result<Self> {
        if input.is_workbook() {
            input.keep()?;
            let (worksheet, header) = Worksheet::open(&input, by, sheet, memory)?;
            return Ok(Self { input, header, kind: Kind::Workbook(worksheet.into()) });
        }
        if sheet.is_some() {
            return Err(Error::Request(format!("{} is no workbook and has no sheets; leave out --sheet", input.name)));
        }
        let mut reader = splitter(&mut input, b',', None)?;
        let mut header = reader.find_header(by)?;
        let is_called_tsv = input.name.to_lowercase().split('.').skip(1).any(|part| matches!(part, "tsv" | "tab"));
        let output_delimiter = if header.width == 1 && !is_called_tsv { b',' } else { reader.delimiter };
        header.keeps_quotes = output_delimiter == b'\t' && !header.is_quoted;
        reader.header = Some(header.clone());
        let (delimiter, line_end) = (reader.delimiter, reader.line_end());
        let text = Text { delimiter, output_delimiter, line_end, first_reader: Some(reader.into()) };
        Ok(Self { input, header, kind: Kind::Text(text) })
    }

    /// Makes the header's [keys](Header::keys) be followed by their cells of this column.
    pub fn add_column(&mut self, name: &str) -> Result<()> {
        self.header.add_column(&self.input.name, name)
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What the user should know about how the file was read.
    pub fn notes(&self) -> Vec<String> {
        let Header { number, rows_above, .. } = self.header;
        let title =
            (rows_above > 0).then(|| format!("row {number} is taken as the header; what is above it was copied"));
        let formulas = match &self.kind {
            Kind::Workbook(worksheet) => worksheet.note_on_formulas(),
            Kind::Text(_) => None,
        };
        title.into_iter().chain(formulas).collect()
    }

    /// Lets `pass` read all rows from the start. For a second pass, a pipe must have been [kept](Input::keep).
    pub fn read<T, E: From<Error>>(&mut self, pass: impl FnOnce(&mut dyn RowSource) -> Result<T, E>) -> Result<T, E> {
        match &mut self.kind {
            Kind::Workbook(worksheet) => pass(&mut worksheet.rows()?),
            Kind::Text(text) => match text.first_reader.take() {
                Some(mut reader) => pass(&mut *reader),
                None => pass(&mut splitter(&mut self.input, text.delimiter, Some(self.header.clone()))?),
            },
        }
    }
}

fn splitter(input: &mut Input, delimiter: u8, header: Option<Header>) -> Result<Splitter> {
    let bytes = input.read()?;
    let text = read_user_text(&input.name, bytes).map_err(Error::Read)?;
    Ok(Splitter::new(&input.name, Box::new(text), delimiter, header))
}
