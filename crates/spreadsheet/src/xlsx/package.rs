//! The zip archive of an output workbook: a copy of the user's, or a new one around a table that was text.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::ops::Range;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::cells::RowsXml;
use super::read::Worksheet;
use super::sheet_xml::SheetCopier;
use crate::error::{Error, Result};
use crate::input::{Input, SharedFile};

const NEW_SHEET: &str = "xl/worksheets/sheet1.xml";
const NEW_SHEET_START: &str =
    r#"<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>"#;
const NEW_SHEET_END: &str = "</sheetData></worksheet>";

/// The other parts of the least workbook that has one sheet.
const NEW_PARTS: [(&str, &str); 4] = [
    (
        "[Content_Types].xml",
        r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="application/xml"/>
<Override PartName="/xl/workbook.xml"
 ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/>
<Override PartName="/xl/worksheets/sheet1.xml"
 ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"/>
</Types>"#,
    ),
    (
        "_rels/.rels",
        r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Target="xl/workbook.xml"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>
</Relationships>"#,
    ),
    (
        "xl/workbook.xml",
        r#"<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"
 xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets>
</workbook>"#,
    ),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Target="worksheets/sheet1.xml"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>
</Relationships>"#,
    ),
];

/// A workbook being written, whose last part is the sheet. Writing a zip archive takes seeking, so it goes to a
/// temporary file first.
pub struct Package {
    sheet: BufWriter<ZipWriter<File>>,
    /// The XML of the user's sheet. Absent for a new workbook.
    original: Option<SheetCopier<BufReader<File>>>,
}

impl Package {
    /// `columns` is where the added cells lie.
    pub fn new(input: &Input, worksheet: Option<&Worksheet>, columns: Range<usize>) -> Result<Self> {
        if worksheet.is_some_and(|worksheet| worksheet.has_macros) {
            let what = "has macros, which Excel refuses in an .xlsx file; save it as .xlsx first, or write CSV";
            return Err(Error::Request(format!("{} {what}", input.name)));
        }
        let zip = ZipWriter::new(input.temp_file()?);
        match worksheet {
            Some(worksheet) => Self::copy_of(input.file()?, &worksheet.part, input.temp_file()?, zip, columns),
            None => Self::blank(zip),
        }
        .map_err(Error::Write)
    }

    fn blank(mut zip: ZipWriter<File>) -> io::Result<Self> {
        for (name, xml) in NEW_PARTS.into_iter().chain([(NEW_SHEET, NEW_SHEET_START)]) {
            zip.start_file(name, deflated())?;
            writeln!(zip, r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#)?;
            zip.write_all(xml.as_bytes())?;
        }
        Ok(Self { sheet: BufWriter::new(zip), original: None })
    }

    /// Copies all parts but `sheet`, which is unpacked to `xml` to be copied row by row.
    fn copy_of(
        workbook: SharedFile,
        sheet: &str,
        mut xml: File,
        mut zip: ZipWriter<File>,
        columns: Range<usize>,
    ) -> io::Result<Self> {
        let mut archive = ZipArchive::new(workbook)?;
        let sheet_index = archive.index_for_name(sheet);
        for index in (0..archive.len()).filter(|&index| Some(index) != sheet_index) {
            zip.raw_copy_file(archive.by_index_raw(index)?)?;
        }
        io::copy(&mut archive.by_name(sheet)?, &mut xml)?;
        xml.rewind()?;
        zip.start_file(sheet, deflated())?;
        Ok(Self { sheet: BufWriter::new(zip), original: Some(SheetCopier::new(BufReader::new(xml), columns)) })
    }

    pub fn add(&mut self, rows: &RowsXml) -> Result<()> {
        let add_row = |(number, cells): &(u64, String)| match &mut self.original {
            Some(original) => original.copy(Some((*number, cells)), &mut self.sheet),
            None => write!(self.sheet, r#"<row r="{number}">{cells}</row>"#),
        };
        rows.iter().try_for_each(add_row).map_err(Error::Write)
    }

    pub fn finish(mut self, out: &mut (dyn Write + Send)) -> Result<()> {
        let finish = || {
            match &mut self.original {
                Some(original) => original.copy(None, &mut self.sheet)?,
                None => self.sheet.write_all(NEW_SHEET_END.as_bytes())?,
            }
            let mut archive = self.sheet.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
            archive.rewind()?;
            io::copy(&mut archive, out).map(drop)
        };
        finish().map_err(Error::Write)
    }
}

fn deflated() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_method(CompressionMethod::Deflated)
}
