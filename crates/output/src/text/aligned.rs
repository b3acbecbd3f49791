//! Columns lined up for reading on a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{flattened, write_joined};
use wikimill_query::{Batch, Control, Error, Field, Result, Summary, Table, Type};

/// The first rows decide the widths, so that output starts at once.
const MEASURED_ROWS: usize = 1000;

/// A wider cell pushes the rest of its line along. Nothing is cut.
const WIDEST_COLUMN: usize = 60;

type Row = Vec<String>;

struct Printer<'a> {
    fields: &'a [Field],
    out: &'a mut (dyn Write + Send),
    waiting: Vec<Row>,
    widths: Option<Vec<usize>>,
}

pub fn write(table: &Table, header: bool, control: &Control<'_>, out: &mut (dyn Write + Send)) -> Result<Summary> {
    let fields = table.fields();
    let mut printer = Printer { fields, out, waiting: Vec::new(), widths: None };
    printer.waiting.extend(header.then(|| fields.iter().map(|field| printable(&field.name)).collect()));
    let summary = table.stream(
        control,
        |batch| Ok(rows_of(fields, &flattened(fields, batch)?)),
        |rows| {
            printer.waiting.extend(rows);
            let is_due = printer.widths.is_some() || printer.waiting.len() >= MEASURED_ROWS;
            if is_due { printer.flush().map_err(Error::Output) } else { Ok(()) }
        },
    )?;
    printer.flush().map_err(Error::Output)?;
    Ok(summary)
}

/// Writes rows that are all at hand, below the names of their columns.
pub fn write_rows(fields: &[Field], batch: &Batch, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let names = fields.iter().map(|field| printable(&field.name)).collect();
    Printer { fields, out, waiting: [vec![names], rows_of(fields, batch)].concat(), widths: None }.flush()
}

fn rows_of(fields: &[Field], batch: &Batch) -> Vec<Row> {
    let text_of = |(field, cell): (&Field, _)| {
        let mut text = Vec::new();
        write_joined(cell, field.is_list, &mut text);
        printable(&String::from_utf8_lossy(&text))
    };
    (0..batch.len()).map(|row| fields.iter().zip(batch.row(row)).map(text_of).collect()).collect()
}

/// Text from a dump must not move the cursor, send commands to the terminal or turn the line around.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if wikimill_model::text::is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

impl Printer<'_> {
    fn flush(&mut self) -> io::Result<()> {
        let widest = |column: usize| {
            let widths = self.waiting.iter().take(MEASURED_ROWS).map(|row| row[column].width());
            widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(WIDEST_COLUMN)
        };
        let widths = self.widths.get_or_insert_with(|| (0..self.fields.len()).map(widest).collect());
        for row in self.waiting.drain(..) {
            let (mut line, mut used, mut start) = (String::new(), 0, 0);
            for ((text, &width), field) in row.iter().zip(&*widths).zip(self.fields) {
                let is_number = matches!(field.value_type, Type::Decimal | Type::Integer | Type::Float);
                let wanted = start + if is_number { width.saturating_sub(text.width()) } else { 0 };
                if !text.is_empty() {
                    let gap = wanted.saturating_sub(used).max(if used > 0 { 2 } else { 0 });
                    line.extend(std::iter::repeat_n(' ', gap));
                    line.push_str(text);
                    used += gap + text.width();
                }
                start += width + 2;
            }
            writeln!(self.out, "{line}")?;
        }
        Ok(())
    }
}
