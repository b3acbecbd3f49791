//! One JSON object a row. Numbers keep all their digits.

use super::room_for;
use wikimill_query::{Batch, Cell, Error, Field, Records, Result, Value};

/// Writes the rows of batches as objects.
pub struct Objects<'a> {
    /// Each field with what precedes its value.
    fields: Vec<(&'a Field, Vec<u8>)>,
    /// For the records in the last column.
    records: Option<Box<Self>>,
}

impl<'a> Objects<'a> {
    pub fn new(fields: &'a [Field]) -> Result<Self> {
        let mut keyed = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let mut key = if index == 0 { Vec::new() } else { vec![b','] };
            write_string(&field.name, &mut key)?;
            key.push(b':');
            keyed.push((field, key));
        }
        let record_fields = fields.last().map(|last| &last.record_fields).filter(|fields| !fields.is_empty());
        Ok(Self { fields: keyed, records: record_fields.map(|fields| Self::new(fields).map(Box::new)).transpose()? })
    }

    /// Room for the batch, so that the buffer seldom grows.
    pub fn buffer_for(&self, batch: &Batch) -> Vec<u8> {
        let mut out = Vec::with_capacity(room_for(batch));
        out.reserve(out.capacity() + batch.len() * self.fields.iter().map(|(_, key)| key.len()).sum::<usize>());
        out
    }

    #[inline]
    pub fn write(&self, batch: &Batch, row: usize, out: &mut Vec<u8>) -> Result<()> {
        out.push(b'{');
        for ((field, key), cell) in self.fields.iter().zip(batch.row(row)) {
            out.extend_from_slice(key);
            match batch.records().filter(|_| !field.record_fields.is_empty()) {
                Some(records) => self.write_records(records, row, out)?,
                None => write_json_cell(cell, field.is_list, out)?,
            }
        }
        out.push(b'}');
        Ok(())
    }

    fn write_records(&self, records: &Records, row: usize, out: &mut Vec<u8>) -> Result<()> {
        out.push(b'[');
        for (index, record) in records.of_row(row).enumerate() {
            out.extend((index > 0).then_some(b','));
            self.records.iter().try_for_each(|objects| objects.write(&records.batch, record, out))?;
        }
        out.push(b']');
        Ok(())
    }
}

pub fn lines(fields: &[Field], batch: &Batch) -> Result<Vec<u8>> {
    let objects = Objects::new(fields)?;
    let mut out = objects.buffer_for(batch);
    for row in 0..batch.len() {
        objects.write(batch, row, &mut out)?;
        out.push(b'\n');
    }
    Ok(out)
}

/// For a format without lists of records: the batch with each such list as one JSON text.
pub fn flattened(fields: &[Field], mut batch: Batch) -> Result<Batch> {
    if batch.records().is_some() {
        let objects = Objects::new(fields)?;
        batch.spell_records(|records, row| -> Result<String> {
            let mut json = Vec::new();
            objects.write_records(records, row, &mut json)?;
            Ok(String::from_utf8(json).expect("JSON of UTF-8 is UTF-8"))
        })?;
    }
    Ok(batch)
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
