//! One JSON object a row. Numbers keep all their digits.

use super::buffer_for;
use wikimill_query::{Batch, Cell, Error, Field, Result, Value};

pub fn lines(fields: &[Field], batch: &Batch) -> Result<Vec<u8>> {
    let mut keys = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let mut key = vec![if index == 0 { b'{' } else { b',' }];
        write_string(&field.name, &mut key)?;
        key.push(b':');
        keys.push(key);
    }
    let mut out = buffer_for(batch);
    out.reserve(out.capacity() + batch.len() * keys.iter().map(Vec::len).sum::<usize>());
    for row in 0..batch.len() {
        for ((field, key), cell) in fields.iter().zip(&keys).zip(batch.row(row)) {
            out.extend_from_slice(key);
            write_json_cell(cell, field.is_list, &mut out)?;
        }
        out.extend_from_slice(b"}\n");
    }
    Ok(out)
}

/// Appends an array for a list, and otherwise the value or `null`.
#[inline]
pub fn write_json_cell(cell: Cell<'_>, is_list: bool, out: &mut Vec<u8>) -> Result<()> {
    if is_list {
        out.push(b'[');
    } else if cell.is_empty() {
        out.extend_from_slice(b"null");
    }
    for (index, member) in cell.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        match member {
            Value::Number(_) => member.write(out),
            Value::Entity(id) => {
                out.push(b'"');
                id.write(out);
                out.push(b'"');
            }
            Value::Date(text) | Value::Literal(text) | Value::Text(text) => write_string(text, out)?,
        }
    }
    out.extend(is_list.then_some(b']'));
    Ok(())
}

fn write_string(text: &str, out: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(out, text).map_err(|error| Error::Output(error.into()))
}
