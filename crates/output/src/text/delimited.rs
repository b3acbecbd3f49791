//! CSV and TSV, in which a list is its members joined with `|`.

use std::ops::Range;

use wide::u8x16;
use wikimill_model::Span;
use wikimill_query::{Batch, Cell, Field, Value};

use super::room_for;
use crate::filler::Filler;

/// A spreadsheet runs a cell that starts with one of these.
pub const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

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
    let (mut out, mut buffers, mut guarded) = (Filler::after(Vec::new(), room_for(batch)), Default::default(), 0);
    let texts = batch.texts().as_bytes();
    let marks = match fields.iter().any(|field| field.is_list) {
        true => Marks::new(*b",\"\n\r|\\", texts),
        false => Marks::new(*b",\"\n\r", texts),
    };
    let columns = Vec::from_iter(fields.iter().enumerate().map(|(column, field)| (batch.spans(column), field.is_list)));
    let is_formula = |span: Span| {
        !verbatim && texts[span.range()].first().is_some_and(|&first| FORMULA_STARTS.contains(&first.into()))
    };
    for row in 0..batch.len() {
        let line = out.len();
        for (column, &(cells, is_list)) in columns.iter().enumerate() {
            match *cells.get(row) {
                [] => {}
                [Value::Entity(id)] => out.push_id(id),
                [Value::Text(span)] if !marks.has_any(span) && !is_formula(span) => out.push_part(texts, span.range()),
                [Value::Number(span) | Value::Date(span)] if !marks.has_any(span) => out.push_part(texts, span.range()),
                _ => {
                    let (field, is_guarded) = csv_field(batch.cell(row, column), is_list, verbatim, &mut buffers);
                    guarded += u64::from(is_guarded);
                    out.push(field);
                }
            }
            out.push(b",");
        }
        // Readers skip an empty line.
        if out.len() == line + 1 {
            out.push(b"  ");
            out.replace(line, b"\"\"");
        }
        out.replace(out.len() - 1, b"\n");
    }
    (out.finish(), guarded)
}

/// Any cell as a field, and whether it got an apostrophe.
#[inline(never)]
fn csv_field<'b>(cell: Cell<'_>, is_list: bool, verbatim: bool, buffers: &'b mut [Vec<u8>; 2]) -> (&'b [u8], bool) {
    let ([joined, field], write) = (buffers, |text: &[u8], out: &mut _| write_csv_field(text, b',', true, out));
    field.clear();
    let is_guarded = write_guarded(cell, is_list, verbatim, joined, write, field);
    (field, is_guarded)
}

/// A bit for each byte of a batch's texts, set for those that need quotes or an escape. It is empty if none does.
struct Marks(Vec<[u8; 2]>);

impl Marks {
    /// One load covers a text of so many bytes, wherever it starts.
    const WINDOW: usize = 120;

    fn new<const N: usize>(marks: [u8; N], texts: &[u8]) -> Self {
        let marks = marks.map(u8x16::splat);
        let hits = |bytes: &[u8; 16]| {
            let same = marks.iter().fold(u8x16::ZERO, |same, &mark| same | u8x16::from_array(*bytes).simd_eq(mark));
            (same.to_bitmask() as u16).to_le_bytes()
        };
        let ((chunks, rest), mut last) = (texts.as_chunks(), [0; 16]);
        last[..rest.len()].copy_from_slice(rest);
        let mut bits = Vec::with_capacity(chunks.len() + 9);
        bits.extend(chunks.iter().map(hits));
        bits.push(hits(&last));
        let has_any = bits.as_flattened().iter().fold(0, |all, byte| all | byte) != 0;
        bits.resize(if has_any { bits.len() + 8 } else { 0 }, [0; 2]);
        Self(bits)
    }

    #[inline(always)]
    fn has_any(&self, span: Span) -> bool {
        let Range { mut start, end } = span.range();
        while let Some(window) = self.0.as_flattened().get(start / 8..).and_then(<[u8]>::first_chunk) {
            let first = (u128::from_le_bytes(*window) >> (start % 8)).trailing_zeros() as usize;
            if first < Self::WINDOW || start + Self::WINDOW >= end {
                return start + first < end;
            }
            start += Self::WINDOW;
        }
        false
    }
}

/// Appends a cell as one text, through `write_field` unless it is an id. Text that a spreadsheet would run as a formula
/// gets an apostrophe unless `verbatim`, and the result says whether it did. `buffer` is scratch space.
#[inline(always)]
pub fn write_guarded(
    cell: Cell<'_>,
    is_list: bool,
    verbatim: bool,
    buffer: &mut Vec<u8>,
    write_field: impl FnOnce(&[u8], &mut Vec<u8>),
    out: &mut Vec<u8>,
) -> bool {
    let first = cell.clone().next();
    let is_formula = !verbatim && matches!(first, Some(Value::Text(text)) if text.starts_with(FORMULA_STARTS));
    match (cell.len(), first) {
        (_, None) => {}
        (1, Some(Value::Entity(id))) => id.write(out),
        (1, Some(Value::Text(text))) if !is_list && !is_formula => write_field(text.as_bytes(), out),
        _ => {
            buffer.clear();
            buffer.extend(is_formula.then_some(b'\''));
            write_joined(cell, is_list, buffer);
            write_field(buffer, out);
        }
    }
    is_formula
}

/// Most cells are shorter than it takes `memchr` to get going. Loads that overlap cover them without a loop of bytes.
#[inline(always)]
fn has_any_of(marks: [u8; 3], text: &[u8]) -> bool {
    let hits = |bytes: [u8; 16]| {
        let [a, b, c] = marks.map(|mark| u8x16::from_array(bytes).simd_eq(u8x16::splat(mark)));
        (a | b | c).to_bitmask() != 0
    };
    if let Some(&last) = text.last_chunk() {
        return text.as_chunks().0.iter().fold(hits(last), |found, &chunk| found | hits(chunk));
    }
    match text.first_chunk::<8>().zip(text.last_chunk::<8>()) {
        Some((&first, &last)) => {
            hits((u128::from(u64::from_le_bytes(first)) << 64 | u128::from(u64::from_le_bytes(last))).to_le_bytes())
        }
        None => text.iter().any(|byte| marks.contains(byte)),
    }
}

/// In quotes if it needs them. Carriage returns are rare, so the caller says whether to look for one.
#[inline(always)]
pub fn write_csv_field(text: &[u8], delimiter: u8, may_have_returns: bool, out: &mut Vec<u8>) {
    if !(has_any_of([delimiter, b'"', b'\n'], text) || may_have_returns && text.contains(&b'\r')) {
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    let mut start = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        // The quote ends one piece and starts the next, and so is written twice.
        out.extend_from_slice(&text[start..=quote]);
        start = quote;
    }
    out.extend_from_slice(&text[start..]);
    out.push(b'"');
}

/// The lines, and how many NULs became U+FFFD.
pub fn tsv(fields: &[Field], batch: &Batch) -> (Vec<u8>, u64) {
    let (mut out, mut text) = (Vec::with_capacity(room_for(batch)), Vec::new());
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

#[cfg(test)]
mod tests {
    use wikimill_model::Arena;

    use super::*;

    #[test]
    fn marks_are_found_at_every_place_of_a_text_and_nowhere_beside_it() {
        for (place, mark) in (0..300).zip([",", "\"", "\n", "\r"].into_iter().cycle()) {
            let mut arena = Arena::default();
            let all = arena.push(&["a".repeat(place), mark.into(), "b".repeat(299 - place)].concat());
            let marks = Marks::new(*b",\"\n\r", arena.all().as_bytes());
            for part in [0, 7, 8, 131].into_iter().flat_map(|start| (start..=300).map(move |end| start..end)) {
                assert_eq!(marks.has_any(all.part(part.clone())), part.contains(&place), "{place} in {part:?}");
            }
        }
    }
}
