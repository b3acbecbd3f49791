//! A table is refused, or is written back with the added cell in each of its rows. The first line names the column of
//! keys, and the rest is text or a sheet's XML. After that XML and a form feed each may come its texts and its styles.
#![no_main]

use std::io::{Cursor, Write};

use wikimill_fuzz::{shown, split};
use wikimill_query::{Batch, Field, Type};
use wikimill_spreadsheet::{Encoder, Format, Input, Result, Rows, Sheet, Style, Writer};
use zip::write::{SimpleFileOptions, ZipWriter};

/// The added column's name and its cells.
const ADDED: [&str; 2] = ["the \"added\" column", "a, b;\t<c>|"];

/// A row's number alone can make a million blank ones.
const MOST_ROWS: usize = 2000;

fn workbook(parts: &[u8]) -> Vec<u8> {
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="r" Type="{kind}" Target="{target}"/></Relationships>"#).into_bytes()
    };
    let fixed = [
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", br#"<workbook><sheets><sheet name="S" sheetId="1" r:id="r"/></sheets></workbook>"#.into()),
    ];
    let names = ["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in fixed.into_iter().chain(names.into_iter().zip(parts.split(|&byte| byte == 0x0c).map(Vec::from)))
    {
        zip.start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored)).unwrap();
        zip.write_all(&xml).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn open(bytes: &[u8], by: &str) -> Result<Sheet> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    Sheet::open(Input::open(file.path(), &std::env::temp_dir())?, by, None, 64 << 20)
}

/// All rows, unless there are too many.
fn rows_of(sheet: &mut Sheet) -> Result<Option<Vec<Rows>>> {
    sheet.read(|source| {
        let mut all = Vec::new();
        while let Some(rows) = source.next_rows()? {
            if rows.len() > MOST_ROWS {
                return Ok(None);
            }
            all.push(rows);
        }
        Ok(Some(all))
    })
}

/// Returns how many rows got a cell.
fn write(sheet: &Sheet, rows: &Rows, encoder: &Encoder<'_>, writer: &mut Writer<'_>) -> Result<usize> {
    let keys = sheet.header().keys(rows).len();
    if keys > 1 {
        return rows.halves().iter().map(|half| write(sheet, half, encoder, writer)).sum();
    }
    writer.write(encoder.encode(rows, &Batch::row_of_texts([ADDED[1]].into_iter()))?).map(|()| keys)
}

fn check(bytes: &[u8], by: &str, format: Option<Format>) -> Result<()> {
    let (mut sheet, fields, mut out) = (open(bytes, by)?, [Field::new(ADDED[0], Type::Text)], Vec::new());
    let Some(all) = rows_of(&mut sheet)? else { return Ok(()) };
    let (encoder, mut writer) = sheet.writer(&fields, Style { format, ..Style::default() }, &mut out)?;
    let written = all.iter().map(|rows| write(&sheet, rows, &encoder, &mut writer)).sum::<Result<usize>>()?;
    writer.finish()?;
    // With one more column and perhaps another delimiter, a title may look like the header. Text has no NUL in its header.
    if sheet.header().rows_above > 0
        || sheet.header().names.iter().any(|name| name.contains("added") || name.contains('\0'))
    {
        return Ok(());
    }

    // In TSV, quotes around both a tab and a line end are taken for text.
    let mut cells = all.iter().flat_map(|rows| (0..rows.len()).flat_map(|row| rows.values(row)));
    if format != Some(Format::Xlsx) && cells.any(|cell| cell.contains('\t') && cell.contains(['\n', '\r'])) {
        return Ok(());
    }

    let read_back = open(&out, ADDED[0]).and_then(|mut sheet| {
        let all = rows_of(&mut sheet)?.unwrap_or_default();
        Ok(Vec::from_iter(all.iter().flat_map(|rows| sheet.header().keys(rows)).map(String::from)))
    });
    let is_right = |cells: &Vec<String>| cells.len() == written && cells.iter().all(|cell| cell.contains("<c>"));
    match format {
        Some(Format::Xlsx) => assert!(read_back.as_ref().is_ok_and(is_right), "{written} rows: {read_back:?}"),
        _ => assert!(read_back.as_ref().is_ok_and(is_right), "{read_back:?} in {:?}", String::from_utf8_lossy(&out)),
    }
    Ok(())
}

wikimill_fuzz::target!(|input| {
    let (by, table) = split(input, b'\n');
    let format = [None, Some(Format::Csv), Some(Format::Tsv), Some(Format::Xlsx)][input.len() % 4];
    let bytes = if table.starts_with(b"<") { workbook(table) } else { table.to_vec() };
    shown(check(&bytes, &String::from_utf8_lossy(by), format));
});
