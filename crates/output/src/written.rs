//! What a writer reports when it is done.

use wikimill_query::{Summary, Table};

#[derive(Clone, Debug, Default)]
pub struct Written {
    pub summary: Summary,
    /// The format's own notes, such as why a column of numbers became text.
    pub notes: Vec<String>,
}

impl Written {
    /// The notes on the table's rows and cells, and then the format's.
    pub fn notes_on(&self, table: &Table) -> Vec<String> {
        [table.notes(&self.summary), self.notes.clone()].concat()
    }
}
