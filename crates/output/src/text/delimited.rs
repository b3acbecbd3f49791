//! CSV and TSV, in which a list is its members joined with `|`.

use super::buffer_for;
use wikimill_query::{Batch, Cell, Field, Value};

/// A spreadsheet runs a cell that starts with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Appends a cell as one text. In a list, `|` and `\` within a member get a `\` before them.
#[inline]
pub fn write_joined(cell: Cell<'_>, is_list: bool, out: &mut Vec<u8>) {
    for (index, member) in cell.enumerate() {
        if index > 0 {
            out.push(b'|');
        }
        match member {
            Value::Text(text) if is_list => {
                write_escaped(text.as_bytes(), |byte| matches!(byte, b'|' | b'\\'), |byte| byte, out);
            }
            _ => member.write(out),
        }
    }
}

/// Appends text as a field of PostgreSQL's `COPY`.
#[inline]
pub fn write_tsv_cell(text: &[u8], out: &mut Vec<u8>) {
    let letter = |byte| match byte {
        b'\t' => b't',
        b'\n' => b'n',
        b'\r' => b'r',
        other => other,
    };
    write_escaped(text, |byte| matches!(byte, b'\t' | b'\n' | b'\r' | b'\\'), letter, out);
}

#[inline]
fn write_escaped(text: &[u8], is_special: impl Fn(u8) -> bool, letter: impl Fn(u8) -> u8, out: &mut Vec<u8>) {
    // Without an early exit, this compiles to vector instructions.
    if !text.iter().fold(false, |found, &byte| found | is_special(byte)) {
        return out.extend_from_slice(text);
    }
    for &byte in text {
        if is_special(byte) { out.extend([b'\\', letter(byte)]) } else { out.push(byte) }
    }
}

/// The lines, and how many cells got an apostrophe.
pub fn csv(fields: &[Field], batch: &Batch, verbatim: bool) -> (Vec<u8>, u64) {
    let (mut out, mut guarded) = (buffer_for(batch), 0);
    for row in 0..batch.len() {
        let line = out.len();
        for (field, cell) in fields.iter().zip(batch.row(row)) {
            match (cell.len(), cell.clone().next()) {
                (_, None) => {}
                (1, Some(Value::Entity(id))) => id.write(&mut out),
                (_, Some(first)) => {
                    let start = out.len();
                    if !verbatim && matches!(first, Value::Text(text) if text.starts_with(FORMULA_STARTS)) {
                        out.push(b'\'');
                        guarded += 1;
                    }
                    write_joined(cell, field.is_list, &mut out);
                    quote_if_needed(&mut out, start);
                }
            }
            out.push(b',');
        }
        out.pop();
        // Readers skip an empty line.
        if out.len() == line {
            out.extend_from_slice(b"\"\"");
        }
        out.push(b'\n');
    }
    (out, guarded)
}

/// Quotes the field at the end of `out`, which begins at `start`.
#[inline]
fn quote_if_needed(out: &mut Vec<u8>, start: usize) {
    const IS_SPECIAL: [bool; 256] = {
        let mut table = [false; 256];
        (table[b',' as usize], table[b'"' as usize], table[b'\n' as usize], table[b'\r' as usize]) =
            (true, true, true, true);
        table
    };
    if out[start..].iter().fold(false, |found, &byte| found | IS_SPECIAL[usize::from(byte)]) {
        let field = out.split_off(start);
        out.push(b'"');
        for piece in field.split_inclusive(|&byte| byte == b'"') {
            out.extend_from_slice(piece);
            out.extend(piece.last().filter(|&&last| last == b'"'));
        }
        out.push(b'"');
    }
}

/// The lines, and how many NULs became U+FFFD.
pub fn tsv(fields: &[Field], batch: &Batch) -> (Vec<u8>, u64) {
    let (mut out, mut text) = (buffer_for(batch), Vec::new());
    for row in 0..batch.len() {
        for (field, cell) in fields.iter().zip(batch.row(row)) {
            if cell.is_empty() {
                out.extend_from_slice(b"\\N");
            } else {
                text.clear();
                write_joined(cell, field.is_list, &mut text);
                write_tsv_cell(&text, &mut out);
            }
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    replace_nuls(out)
}

/// The text with U+FFFD for each NUL, and their number. PostgreSQL's text cannot hold a NUL, however it is escaped.
pub fn replace_nuls(out: Vec<u8>) -> (Vec<u8>, u64) {
    if !out.contains(&0) {
        return (out, 0);
    }
    let pieces: Vec<&[u8]> = out.split(|&byte| byte == 0).collect();
    (pieces.join("\u{fffd}".as_bytes()), pieces.len() as u64 - 1)
}
