//! Tables as text: CSV, TSV, JSON lines, and aligned columns for a terminal.

mod aligned;
mod delimited;
mod json;

use std::io::Write;

pub use delimited::{FORMULA_STARTS, write_csv_field, write_guarded, write_joined, write_tsv_cell};
pub use json::write_json_cell;
pub(crate) use json::{Objects, flattened};

use wikimill_query::{Batch, Control, Error, Field, Result, Summary, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    /// PostgreSQL's `COPY` text format.
    Tsv,
    JsonLines,
    Aligned,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub format: Format,
    /// Start with the names of the columns. JSON lines have them in every row.
    pub header: bool,
    /// In CSV, leave text that a spreadsheet would run as a formula as it is.
    pub verbatim: bool,
    /// In CSV, write U+FFFD for a NUL, as TSV always does.
    pub for_postgres: bool,
}

impl From<Format> for Options {
    fn from(format: Format) -> Self {
        Self { format, header: true, verbatim: false, for_postgres: false }
    }
}

/// From a batch and [`Options::verbatim`] to its lines and how often text was altered: formulas in CSV, NULs in TSV.
type Encode = fn(&[Field], &Batch, bool) -> Result<(Vec<u8>, u64)>;

/// Streams a table to `out`, a batch of whole lines at a time.
pub fn write(table: &Table, options: Options, control: &Control<'_>, out: &mut (dyn Write + Send)) -> Result<Summary> {
    let fields = table.fields();
    // A database would keep the apostrophe that guards a spreadsheet.
    let verbatim = options.verbatim || options.for_postgres;
    let encode: Encode = match options.format {
        Format::Aligned => return aligned::write(table, options.header, control, out),
        Format::Csv => |fields, batch, verbatim| Ok(delimited::csv(fields, batch, verbatim)),
        Format::Tsv => |fields, batch, _| Ok(delimited::tsv(fields, batch)),
        Format::JsonLines => |fields, batch, _| Ok((json::lines(fields, batch)?, 0)),
    };
    // The header waits for the first rows, so that a table that fails at once prints nothing.
    let mut header = Vec::new();
    if options.header && options.format != Format::JsonLines {
        let (fields, names) = names_as_row(fields);
        header = encode(&fields, &names, verbatim)?.0;
    }
    let (mut altered, mut csv_nuls) = (0, 0);
    let summary = table.stream(
        control,
        |batch| {
            let batch = if options.format == Format::JsonLines { batch } else { flattened(fields, batch)? };
            encode(fields, &batch, verbatim)
        },
        |(bytes, count)| {
            let is_loaded = options.for_postgres && options.format == Format::Csv;
            let (bytes, nuls) = if is_loaded { delimited::replace_nuls(bytes) } else { (bytes, 0) };
            (altered, csv_nuls) = (altered + count, csv_nuls + nuls);
            out.write_all(&std::mem::take(&mut header)).and_then(|()| out.write_all(&bytes)).map_err(Error::Output)
        },
    )?;
    out.write_all(&header).map_err(Error::Output)?;
    Ok(match options.format {
        Format::Tsv => Summary { replaced_nuls: altered, ..summary },
        _ => Summary { guarded_cells: altered, replaced_nuls: csv_nuls, ..summary },
    })
}

/// Writes a small table that is all in one batch, with its header.
pub fn write_rows(fields: &[Field], batch: &Batch, format: Format, out: &mut (dyn Write + Send)) -> Result<()> {
    let (name_fields, names) = names_as_row(fields);
    let lines = match format {
        Format::Aligned => return aligned::write_rows(fields, batch, out).map_err(Error::Output),
        Format::Csv => [delimited::csv(&name_fields, &names, false).0, delimited::csv(fields, batch, false).0].concat(),
        Format::Tsv => [delimited::tsv(&name_fields, &names).0, delimited::tsv(fields, batch).0].concat(),
        Format::JsonLines => json::lines(fields, batch)?,
    };
    out.write_all(&lines).map_err(Error::Output)
}

fn names_as_row(fields: &[Field]) -> (Vec<Field>, Batch) {
    let names = Batch::row_of_texts(fields.iter().map(|field| &*field.name));
    (fields.iter().map(|field| Field { is_list: false, ..field.clone() }).collect(), names)
}

/// Room for a batch as text, so that its buffer seldom grows.
fn room_for(batch: &Batch) -> usize {
    batch.text_bytes() + batch.len() * batch.width() * 12
}
